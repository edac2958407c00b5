"""The closing summary: what was verified, what was not, where the project is and how to run it."""

import shlex
from collections.abc import Mapping, Sequence

import typer
from rich.console import Console

from ..llm.prices import list_price
from ..runs.exports import delivered_diff, line_for_tests, lines_to_run
from ..runs.rulings import unsettled_tests
from ..runs.summary import apart_from_locks
from ..runs.timeline import author_of
from ..runs.upgrade_summary import summary_of
from ..runs.wording import (
    CLAUSE_TONES,
    Note,
    Wording,
    evidence_for,
    gave_no_usable_repair,
    has_passed,
    how_to_rule,
    larger_budgets,
    use_of,
    worded,
)
from ..state.account import as_lines, tally_of
from ..state.attempt import Attempt
from ..state.diagnosis import Diagnosis
from ..state.execution import Execution
from ..state.replies import Plan
from ..state.run import Result, RunState
from ..state.shown import Clause
from ..state.text import counted, shorten, some_of, without_colours
from ..store.runs import StoredRun
from .exits import ExitCode
from .terminal import TONES, console, say, say_lines, show_diff, text

_OUTPUT_LINES = 25


def finish(result: Result, as_json: bool) -> None:
    if as_json:
        print(result.as_json())
    codes = {"verified": ExitCode.VERIFIED, "failed": ExitCode.NOT_SOLVED}
    raise typer.Exit(codes.get(result.status, ExitCode.RESUMABLE))


def report_run(run: StoredRun, result: Result, as_json: bool) -> None:
    """With `--json` it goes to stderr, because stdout is for the one object."""
    out, state = console(stderr=as_json), run.state()
    if result.status in ("waiting", "interrupted", "running"):
        _unfinished(out, run, result, state)
        return
    attempt, changes = state.delivered, delivered_diff(state, run.blobs)
    if changes:
        say(out)
        _diff(out, changes)
    if summary := summary_of(state, run.blobs):
        _heading(out, worded(result, attempt, state))
        say_lines(out, f"\n{summary}")
        say(out, f"For a pull request: sage export {run.id} --format summary", "dim")
        if result.status != "verified":
            say(out, " ".join(result.unmet), "red")
    else:
        report_outcome(out, result, attempt, state)
    _whereabouts(out, run, result, state, bool(changes))
    _next_steps(out, run, result, state)
    price = list_price(run.calls())
    tokens = result.prompt_tokens + result.completion_tokens
    spent = f"{counted(result.model_calls, 'model call')}, {tokens:,} tokens"
    if result.cached_tokens:
        spent += f" ({result.cached_tokens:,} cached)"
    if price:
        spent += f", about ${price:.4f} at list price"
    say(out, f"{spent}. Details: sage show {run.id}", "dim")


def _unfinished(out: Console, run: StoredRun, result: Result, state: RunState) -> None:
    if result.status == "running":
        say(out, "It is still running.")
    elif result.status == "interrupted":
        say(out, f"It was interrupted. {run.activity().error}".strip() + f" To go on: sage resume {run.id}")
    elif state.plan and state.awaits_answers:
        for question in state.plan.questions:
            say(out, f"  - {' '.join(question.split())}")
        say(out, f"These questions await your answers. To give them, at a terminal: sage resume {run.id}", "bold")
    elif state.plan:
        show_for_review(out, state.plan, state.suite.files)
        say(out, f"The plan awaits your review. To approve it: sage resume {run.id}", "bold")
        say(out, "Add --plan FILE to go on with an edited copy, or --reject.")
        if state.suite.files:
            copy = f"sage export {run.id} -o review"
            say(out, f"To change the tests: {copy}, edit them, and add --tests review/{state.suite.folder}")


def report_outcome(out: Console, result: Result, attempt: Attempt | None, state: RunState) -> None:
    say(out)
    if attempt and attempt.execution:
        _output(out, attempt.execution)
    verdict = worded(result, attempt, state)
    _heading(out, verdict)
    if not verdict.passed:
        _faults(out, result, verdict, state.diagnosis(attempt.number) if attempt else None)
    if attempt and state.job.delivers:
        _what_changed(out, result, attempt, state)
    _clauses(out, verdict.clauses)
    if verdict.setting:
        say(out, verdict.setting)
    for claim in verdict.claims:
        say(out, f"  - it {claim}")
    _what_is_open(out, verdict)


def _what_is_open(out: Console, verdict: Wording) -> None:
    for note in verdict.notes:
        _note(out, note, "  - ", TONES[note.tone])
    for note in verdict.updated:
        _note(out, note, "! ", "bold magenta")
    for line in as_lines(verdict.account):
        say(out, line)
    if verdict.advice:
        say(out, verdict.advice)
    for warning in verdict.warnings:
        say(out, f"warning: {warning}", "yellow")


def _output(out: Console, execution: Execution) -> None:
    if execution.use and execution.use.transcript.strip():
        lines = execution.use.transcript.rstrip().split("\n")
        say(out, "The transcript:" if len(lines) <= _OUTPUT_LINES else "The end of the transcript:")
    elif execution.stdout.strip():
        lines = execution.stdout.rstrip().split("\n")
        say(out, "It printed:" if len(lines) <= _OUTPUT_LINES else f"The last of the {len(lines)} lines it printed:")
    else:
        return
    say_lines(out, "\n".join(f"  {shorten(without_colours(line), 200)}" for line in lines[-_OUTPUT_LINES:]), "dim")


def _diff(out: Console, changes: str) -> None:
    code, locks = apart_from_locks(changes)
    show_diff(out, code)
    for line in locks:
        say(out, line, "dim")


def _heading(out: Console, verdict: Wording) -> None:
    colour = TONES[verdict.tone]
    out.print(text(f" {verdict.title} ", f"bold reverse {colour}") + text(f" {verdict.lead}", colour))


def _faults(out: Console, result: Result, verdict: Wording, diagnosis: Diagnosis | None) -> None:
    if diagnosis and not (result.findings or result.stop_reason == "in_doubt"):
        for fact in diagnosis.evidence:
            say(out, f"    {shorten(' '.join(fact.split()), 500)}", "dim")
    for fault in (*map(str, result.findings), *verdict.faults):
        say_lines(out, "  - " + fault.strip().replace("\n", "\n    "))
    if verdict.ending:
        say(out, verdict.ending)


def _clauses(out: Console, clauses: Sequence[Clause]) -> None:
    if not clauses:
        return
    say(out, f"{tally_of(clauses)}:")
    for clause in clauses:
        words = text(shorten(" ".join(clause.text.split()), 300)) + text(f"  {evidence_for(clause)}".rstrip(), "dim")
        out.print(text(f"  {clause.outcome:<10}", TONES[CLAUSE_TONES[clause.outcome]]) + words)


def _note(out: Console, note: Note, mark: str, style: str) -> None:
    say(out, f"{mark}{note.outcome} {' '.join(note.name.split())}", style)
    if note.reason:
        say(out, f"    {' '.join(note.reason.split())}")


def _what_changed(out: Console, result: Result, attempt: Attempt, state: RunState) -> None:
    if result.changed_files:
        say(out, f"Changed: {some_of(result.changed_files, 12)}")
    repairs = [step.repair for step in state.history.repairs(attempt) if step.repair and not step.repair.redraft]
    for repair in repairs:
        what = "Change" if state.job.plans_first_try and repair.base == 1 else "Repair"
        say(out, f"{what} by {author_of(repair)}: {shorten(' '.join(repair.result.root_cause.split()), 300)}")
    if repairs and state.assurance not in ("partial", "tested"):
        only = "its smoke checks" if use_of(attempt) else "a clean run that exits 0"
        say(out, "  not confirmed" if state.assurance == "none" else f"  confirmed only by {only}", "dim")


def _whereabouts(out: Console, run: StoredRun, result: Result, state: RunState, changed: bool) -> None:
    if state.job.from_scratch and result.output_dir and state.delivery:
        delivered = "project" if has_passed(result) else "best attempt"
        say(out, f"The {delivered} is in {result.output_dir}. To run it:")
        steps = [f"cd {shlex.quote(result.output_dir)}", *lines_to_run(state, run.blobs)]
        # A kind's usage may hold comments, or a server that never gives the shell back, and settings need editing.
        for line in [" && ".join(steps)] if state.kind == "script" and not state.spec.manual.settings else steps:
            say(out, f"  {line}", "bold")
    elif state.job.from_scratch and state.delivery:
        say(out, f"The project is in the store. To write it to a folder: sage export {run.id}")
    elif result.branch:
        say(out, f"It is on the new branch {result.branch}, and your files are as they were. To take it:")
        say(out, f"  git merge {shlex.quote(result.branch)}", "bold")
    elif result.output_dir and (changed or not run.settings().apply):
        say(out, f"Written to {result.output_dir}.")
    elif changed and not state.job.delivers:
        say(out, f"To keep the new tests: sage export {run.id} --format patch | patch -p1 --binary", "bold")
    elif changed and not run.settings().apply:
        say(out, "Your folder is unchanged. --apply writes a verified result; so does, in that folder:")
        say(out, f"  sage export {run.id} --format patch | patch -p1 --binary", "bold")


def _next_steps(out: Console, run: StoredRun, result: Result, state: RunState) -> None:
    if tests := line_for_tests(state, run.blobs):
        say(out, "To run its tests:" if state.job.from_scratch else "To run the tests in the diff:")
        say(out, f"  {tests}", "bold")
    budgets = {name: f"--{name.replace('_', '-')} {size}" for name, size in larger_budgets(state.options).items()}
    budgets["stalled"] = budgets["gave_up"] = '--hint "..."  (or --model)'
    if not state.options.use_model:
        budgets["no_repair_found"] = "--model NAME  (to let a model try)"
    if result.stop_reason == "needs_permission" and any(" --" in fault for fault in result.unmet):
        budgets["needs_permission"] = "FLAG  (with the flag that is named above)"
    if result.stop_reason == "no_usable_reply" or gave_no_usable_repair(state):
        budgets[result.stop_reason] = f"--model NAME --max-iterations {state.iterations + 5}  (with another model)"
    if result.stop_reason in budgets:
        say(out, f"To go on: sage resume {run.id} {budgets[result.stop_reason]}")
    if state.delivered and (lost := [one for one in state.delivered.unmet if one.criterion.kind == "old test"]):
        flags = shlex.join(word for one in lost[:10] for word in ("--accept", one.name))
        say(out, f"If a test is meant to go or change, accept it by its name or its file: {flags}")
    if commands := how_to_rule(run.id, state):
        say(out, f"If the program is right, drop the test: {commands[0]}")
        say(out, f"If the test is right, repair the program: {commands[1]}")
        if unsettled_tests(state)[1:]:
            say(out, "Give one --right for each of the tests above.")
        say(out, f"Or let another model decide: sage resume {run.id} --judge-model NAME")


def show_for_review(out: Console, plan: Plan, tests: Mapping[str, str]) -> None:
    say_lines(out, plan.model_dump_json(indent=2, exclude_defaults=True))
    for path, source in tests.items():
        if source.strip():
            say(out)
            say(out, f"== {path}", "bold")
            say_lines(out, source.strip("\n") + "\n")
