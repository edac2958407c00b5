"""`sage show`."""

import json
from itertools import pairwise

from rich.console import Console

from ..bench.membership import Disagreement, disagreements
from ..config import Config
from ..runs.exports import project_texts, step_record
from ..runs.masked import MaskedRun
from ..runs.timeline import actor_of, rulings_of_step, step_diff
from ..runs.wording import graded_status, remark_on
from ..source.testcases import case_name, only_cases
from ..state.check import Check
from ..state.execution import Use
from ..state.run import Result, RunState
from ..state.suite import Suite
from ..state.text import one_line
from ..store.runs import StoredRun
from ..store.store import open_store
from .progress import cost_of_step, show_entry
from .report import report_run
from .terminal import TONES, console, say, say_lines, show_diff


def show(run_id: str, step: int | None, as_json: bool) -> None:
    with open_store(Config.load()) as store:
        run = MaskedRun(store.find(run_id))
        if step is None:
            result = run.result()
            grader = disagreements(store, [result]).get(run.id)
            if as_json:
                print(json.dumps(result.model_dump() | ({"grader": vars(grader)} if grader else {})))
            else:
                _timeline(run, result, grader)
        elif as_json:
            print(json.dumps(step_record(run, run.state(step), run.calls())))
        else:
            _step(run, run.state(step))


def _timeline(run: StoredRun, result: Result, grader: Disagreement | None) -> None:
    out, start = console(), run.start()
    say(out, f"run {run.id}: {graded_status(result)[0]}", "bold")
    if start.goal:
        say_lines(out, f"{start.task}: {start.goal}")
    else:
        say(out, f"{start.task}: {run.settings().source_dir}")
    say(out)
    for before, after in pairwise(run.steps()):
        state = after.state
        spent = cost_of_step(state.seconds - before.state.seconds, state.usage.tokens - before.state.usage.tokens)
        show_entry(out, state, f"{state.step:>3}  {actor_of(state):<11}", spent)
    report_run(run, result, as_json=False)
    if grader:
        verdict = "passed it" if grader.passed else f"failed it: {grader.reason.rstrip('.')}"
        words = f"That is SAGE's own verdict. The grader of the benchmark {grader.benchmark} {verdict}."
        say(out, words, TONES["setback" if grader.passed else "bad"])


def _step(run: StoredRun, state: RunState) -> None:
    out = console()
    show_entry(out, state, f"step {state.step}, {actor_of(state)}: ")
    for path, source in project_texts(state, run.blobs).items():
        _section(out, f"file {path}", source)
    if changes := step_diff(state, run.blobs):
        say_lines(out, "\n== diff", "bold")
        show_diff(out, changes)
    _findings(out, state)
    for call in run.calls():
        if call.step == state.step:
            for message in call.messages:
                _section(out, f"{call.role} prompt ({message.role})", message.content)
            _section(out, f"reply from {call.model} ({call.finish_reason})", call.reply)
            for one in call.tool_calls:
                _section(out, f"tool call ({one.name})", one.arguments)
            for reply in call.other_replies:
                _section(out, f"another reply from {call.model}", reply)


def _findings(out: Console, state: RunState) -> None:
    if state.node == "sandbox":
        _section(out, "packages", state.environment.error or "\n".join(state.environment.pins))
    if state.node in ("validator", "analyser") and (execution := state.latest.execution):
        if execution.use:
            _use(out, execution.use)
        _section(out, "stdout", execution.stdout)
        _section(out, "stderr", execution.stderr)
        _section(out, "checks", "\n".join(_check_line(check, state.suite) for check in state.latest.checks))
    if state.node == "tester":
        for test, proposed in state.suite.proposals.items():
            _section(out, f"proposed for {test}", only_cases(proposed, [case_name(test)]))
    if state.node == "challenger":
        faults = [f"{mutant.outcome}: {mutant.where}: {mutant.change}" for mutant in state.challenge.mutants]
        _section(out, "planted faults", "\n".join(map(one_line, faults)))
    if state.node == "judge":
        for ruling in rulings_of_step(state):
            _section(out, f"what was ruled on: {ruling.check}", ruling.evidence)
    if state.node == "analyser":
        _section(out, "evidence", "\n".join([state.diagnoses[-1].failure.detail, *state.diagnoses[-1].evidence]))


def _use(out: Console, use: Use) -> None:
    lines = [f"met: {check.name}" if check.passed else f"unmet: {check.name} ({check.detail})" for check in use.checks]
    _section(out, "smoke checks", "\n".join(map(one_line, lines)))
    _section(out, "transcript", use.transcript)


def _check_line(check: Check, suite: Suite) -> str:
    line, remark = f"{'met' if check.met else 'unmet'}: {check}", remark_on(check, suite)
    return one_line(f"{line} [{remark}]" if remark else line)


def _section(out: Console, title: str, content: str) -> None:
    if content.strip():
        say(out)
        say(out, f"== {title}", "bold")
        say_lines(out, content.strip("\n"))
