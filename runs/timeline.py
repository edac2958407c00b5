"""Each step of a run in words, for live progress, `sage show` and the app. It reads state and runs nothing."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from ..diagnosis.failures import where
from ..judging.ranking import current, is_regression
from ..source.testcases import cases_in
from ..state.attempt import Attempt, Repair
from ..state.conversation import Turn
from ..state.execution import Execution
from ..state.project import Project
from ..state.run import RunState
from ..state.suite import NO_TESTER, Ruling
from ..state.text import counted, shorten
from ..workspace.files import Bodies, ProjectFiles, diff
from .wording import STOP_REASONS, Tone, confirmed_by


@dataclass(frozen=True)
class Entry:
    headline: str
    tone: Tone = "plain"
    details: list[str] = field(default_factory=list)


def entry_for(state: RunState) -> Entry:
    """What the node `state.node` did."""
    if state.by_user:
        return Entry(state.by_user)
    if state.conversation:
        return _turn(state.conversation.turns[-1])
    if state.stop_reason in ("max_tokens", "no_usable_reply") and state.node == "planner":
        return Entry(f"stopped: {STOP_REASONS[state.stop_reason]}", "bad")
    if state.stop_reason and state.node in ("coder", "tester"):
        return Entry(f"stopped: {STOP_REASONS[state.stop_reason]}", "bad", state.unmet)
    if not state.node:
        return Entry(shorten(" ".join(state.goal.split()), 200) or state.task)
    return _ENTRIES[state.node](state)


def step_diff(state: RunState, bodies: Bodies, context: int = 3) -> str:
    """What the coder changed in this step."""
    if state.node not in ("coder", "upgrader") or state.refused or state.stop_reason or state.conversation:
        return ""
    if state.by_user and state.repair is None:
        return ""
    start = state.kept.project if state.kept else Project(base=state.project.base)
    before = state.attempt(state.repair.base).project if state.repair else start
    return diff(ProjectFiles(before, bodies), ProjectFiles(state.project, bodies), context)


def project_at(state: RunState) -> Project:
    """What the step wrote or ran. Once an attempt is judged, and perhaps rolled back, what the run goes on with."""
    if state.delivered:
        return state.delivered.project
    is_in_hand = state.node in ("coder", "upgrader", "sandbox", "validator") and not state.refused
    if is_in_hand or not state.attempts:
        return state.project
    return (state.attempt(state.repair.base) if state.repair else current(state.attempts, state.options)).project


def actor_of(state: RunState) -> str:
    return "you" if state.by_user else state.node or "request"


def author_of(repair: Repair) -> str:
    return {"rule": f"rule '{repair.author}'", "lesson": f"lesson {repair.author}", "user": "you"}.get(
        repair.origin, f"the model {repair.author}".strip()
    )


def _turn(turn: Turn) -> Entry:
    calls = [f"{call.name} {shorten(' '.join(call.arguments.split()), 120)}" for call in turn.call.tool_calls]
    if turn.results is None:
        return Entry(f"the {turn.call.role} calls {counted(len(calls), 'tool')}")
    errors = [result.partition("\n")[0] if result.startswith("Error: ") else "" for result in turn.results]
    details = [f"{call} {error}".strip() for call, error in zip(calls, errors, strict=True)]
    return Entry(details[0], details=details[1:])


def _planner(state: RunState) -> Entry:
    assert state.plan is not None
    if state.given_change:
        return Entry(f"the claim has {counted(len(state.spec.clauses), 'clause')}")
    musts = [f"must: {criterion}" for criterion in state.criteria if criterion.binding]
    headline = _with_kind(", ".join(file.path for file in state.plan.files), state)
    if state.stop_reason == "needs_permission":
        return Entry(f"{headline}; it cannot be run here", "bad", state.unmet)
    return Entry(headline, details=musts)


def _questions(state: RunState) -> Entry:
    if not state.answers:
        return Entry("nobody answered, so the guesses stand", "setback")
    details = [f"{question} You: {answer or 'yes'}" for question, answer in state.answers.items()]
    return Entry("you accepted the guesses" if state.plan else "you answered, so it plans again", details=details)


def _review(state: RunState) -> Entry:
    if state.stop_reason == "needs_permission":
        return Entry("the edited plan cannot be run here", "bad", state.unmet)
    return Entry("the plan was rejected" if state.stop_reason else "the plan was approved")


def _intake(state: RunState) -> Entry:
    if state.kind == "script":
        return Entry(f"runs as: {state.command or f'python {state.project.entry_point}'}")
    details = [f"command: {state.options.command}"] if state.options.command else []
    return Entry(_with_kind(state.project.entry_point or "the folder", state), details=details)


def _upgrader(state: RunState) -> Entry:
    if state.stop_reason == "already_works":
        return Entry("there is nothing to upgrade", "good")
    if state.repair is None:
        return Entry(state.attempt(1).rejected or f"stopped: {STOP_REASONS[state.stop_reason]}", "bad")
    return Entry(state.repair.result.root_cause, details=state.repair.result.add_requirements[:20])


def _with_kind(headline: str, state: RunState) -> str:
    return headline if state.kind == "script" else f"{headline} (kind: {state.kind})"


def _tester(state: RunState) -> Entry:
    suite = state.suite
    if state.challenge.turn == "challenger":
        path, text = list(suite.files.items())[-1]
        return Entry(f"added {counted(len(cases_in(text)), 'test')} in {path}, for what the first ones missed")
    if suite.had_second_round and state.repair is None:
        return Entry("added no test for what the first ones missed", "setback")
    if any(ruling.about == "old test" for ruling in suite.rulings):
        return Entry(f"updated {counted(len(suite.updated), 'old test')}", details=suite.updated)
    if not suite.files and not suite.proposals:
        was_asked = NO_TESTER not in state.warnings
        return Entry("gave no usable tests", "setback") if was_asked else Entry("is not asked: the model is too small")
    details = [f"proposes to update {test}" for test in suite.proposals]
    if state.attempts:
        failing = sum(check.criterion.kind == "test" for check in state.attempt(1).unmet)
        details.insert(0, f"failing on the project as it came: {failing}")
    if not suite.files:
        return Entry("wrote no new test", details=details)
    written = counted(sum(len(cases_in(text)) for text in suite.files.values()), "test")
    return Entry(f"wrote {written} in {', '.join(suite.files)}", details=details)


def _challenger(state: RunState) -> Entry:
    mutants, survivors = state.challenge.mutants, state.challenge.survivors
    if not mutants:
        return Entry("planted no fault", "setback", state.challenge.gaps)
    caught = sum(mutant.outcome == "caught" for mutant in mutants)
    headline = f"the tests caught {caught} of {counted(len(mutants), 'planted fault')}"
    details = [f"survives at {mutant.where}: {mutant.change}" for mutant in survivors[:10]]
    return Entry(headline, "good" if caught == len(mutants) else "setback", details)


def rulings_of_step(state: RunState) -> list[Ruling]:
    return [ruling for ruling in state.suite.rulings if ruling.step == state.step]


def _judge(state: RunState) -> Entry:
    rulings = rulings_of_step(state)
    details = [f"{words_for(ruling)}: {ruling.reason}" for ruling in rulings]
    if any(ruling.outcome == "upheld" and ruling.about == "repair" for ruling in rulings):
        return Entry("refused the repair", "setback", details)
    counts = Counter(ruling.outcome for ruling in rulings)
    tone: Tone = "bad" if counts["upheld"] else "plain"
    if len(rulings) == 1:
        return Entry(words_for(rulings[0]), tone, [rulings[0].reason])
    return Entry(", ".join(f"{count} {outcome}" for outcome, count in counts.items()), tone, details)


def words_for(ruling: Ruling) -> str:
    if ruling.about == "repair":
        findings = {"upheld": "is unsound", "withdrawn": "is sound", "undecided": "was not reviewed"}
        return f"the repair {findings[ruling.outcome]}"
    if ruling.about == "earlier test" and ruling.by == "nobody":
        return f"nothing allows the change to give up {ruling.check}"
    if ruling.about == "earlier test":
        return f"the claim {'asks' if ruling.outcome == 'withdrawn' else 'does not ask'} to give up {ruling.check}"
    if ruling.about == "pictures":
        findings = {"upheld": "break a clause", "withdrawn": "look as asked", "undecided": "were not looked at"}
        return f"its pictures {findings[ruling.outcome]}"
    if ruling.about == "old test":
        return f"{ruling.check} {'is to be updated' if ruling.outcome == 'withdrawn' else 'stays as it is'}"
    findings = {"upheld": "stands", "withdrawn": "is withdrawn", "undecided": "is undecided"}
    subject = ruling.check if ruling.about == "test" else f"that it {ruling.check}"
    return f"{subject} {findings[ruling.outcome]}"


def _coder(state: RunState) -> Entry:
    if state.given_change:
        return Entry(f"took the work tree, to compare with {state.given_change.commit[:12]}")
    if not state.refused and (state.repair is None or state.repair.redraft):
        lines = sum(text.count("\n") for text in state.project.files.values())
        return Entry(f"wrote {counted(len(state.project.files), 'file')}, {counted(lines, 'line')}")
    if state.refused:
        return Entry(f"refused the repair: {state.refusals[-1].reason}", "setback")
    assert state.repair is not None
    before, after = set(state.attempt(state.repair.base).project.requirements), set(state.project.requirements)
    changes = [*(f"- {name}" for name in sorted(before - after)), *(f"+ {name}" for name in sorted(after - before))]
    return Entry("applied the repair", details=[f"requirements: {', '.join(changes)}"] if changes else [])


def _sandbox(state: RunState) -> Entry:
    if state.environment.error:
        return Entry("the requirements do not install", "bad")
    wanted = ", ".join(state.project.requirements[:8])
    if len(state.project.requirements) > 8:
        wanted += ", ..."
    return Entry(f"Python {state.environment.python}" + (f" with {wanted}" if wanted else ", no packages"))


def _ending(execution: Execution) -> str:
    if execution.limit:
        return f"stopped at {execution.limit}"
    smoke = execution.use.checks if execution.use else []
    if failed := [check.name for check in smoke if not check.passed]:
        return f'fails the check "{shorten(" ".join(failed[0].split()), 200)}"'
    if smoke and not execution.exit_code:
        return f"passes {counted(len(smoke), 'smoke check')}"
    return f"exit {execution.exit_code}"


def _outcome(attempt: Attempt) -> str:
    execution = attempt.execution
    if execution is None or attempt.stage == "compile":
        return f"does not {attempt.stage}"
    tests = execution.tests
    outcome = _ending(execution)
    if tests:
        outcome += f", {tests.passed} of {tests.collected} tests pass" if tests.collected else ", no tests load"
    if acceptance := [check.met for check in attempt.checks if check.criterion.kind == "test"]:
        outcome += f", passes {sum(acceptance)} of {counted(len(acceptance), 'acceptance test')}"
    unmet = [check for check in attempt.unmet if check.criterion.kind != "test"]
    if unmet and not execution.exit_code:
        outcome += f", {counted(len(unmet), 'check')} unmet"
    return outcome


def _validator(state: RunState) -> Entry:
    attempt = state.latest
    if state.job.excuses_old_failures and attempt.number == 1:
        return Entry(f"before the change: {_outcome(attempt)}")
    headline = f"attempt {attempt.number}: {_outcome(attempt)}"
    if attempt.rejected:
        return Entry(f"{headline}, rejected", "setback")
    if attempt.signs:
        return Entry(f"{headline}, with signs of hiding", details=[sign.text for sign in attempt.signs])
    return Entry(headline, "good" if attempt.passed else "bad")


def _analyser(state: RunState) -> Entry:
    diagnosis = state.diagnoses[-1]
    attempt, failure = state.attempt(diagnosis.attempt), diagnosis.failure
    details = list(filter(None, [where(failure), failure.remedy]))
    for reference in state.references:
        if reference.attempt == attempt.number and reference.releases:
            details.append(f"it gets past this with {', '.join(reference.releases)}")
    if attempt.lost:
        details.append(f"it breaks {', '.join(attempt.lost[:5])}")
    worse = attempt.rejected or (state.options.policy.keeps_best and is_regression(attempt, state.attempts))
    kept = current(state.attempts, state.options).number
    if worse and kept != attempt.number:
        return Entry(failure.summary, "setback", [*details, f"rolled back to attempt {kept}"])
    return Entry(failure.summary, "bad", details)


def _feedback(state: RunState) -> Entry:
    if state.stop_reason == "verified":
        return Entry("the security risks stay, and will be reported", "setback")
    if state.stop_reason:
        return Entry(f"stopped: {STOP_REASONS[state.stop_reason]}", "bad")
    if state.refused:
        return Entry(state.refusals[-1].reason, "setback")
    assert state.repair is not None
    if state.repair.redraft:
        reason = "this model drafts better than it repairs" if state.spec.coder.redrafts else "repairs have stalled"
        return Entry(f"{reason}, so a fresh draft comes next")
    cause = shorten(" ".join(state.repair.result.root_cause.split()), 240)
    return Entry(f"{author_of(state.repair)}: {cause}")


def _confirm(state: RunState) -> Entry:
    if state.kept and (state.awaits_draft or state.unfinished):
        parts, number = state.spec.parts, state.kept.part + 1
        kept = f"part {number} of {len(parts)}, {parts[number - 1].name}, is kept"
        return Entry(f"{kept}, and the next is set aside", "bad") if state.unfinished else Entry(kept, "good")
    if state.delivery is None and (taken_out := state.taken_out):
        return Entry("edits are taken out again", "setback", taken_out)
    if state.delivery is None:
        return Entry("nothing to confirm" if state.awaits_draft else "it passed once, then failed a clean run", "bad")
    if not state.job.confirms:
        return Entry("the change passes", "good") if state.delivery.verified else Entry("the change fails", "bad")
    if not state.delivery.verified:
        return Entry(f"nothing passed; attempt {state.delivery.attempt} is the one to deliver", "bad")
    attempt = state.attempt(state.delivery.attempt)
    how = "passed, and is not run again: it uses the network" if attempt.live else "passed again in a clean run"
    return Entry(f"attempt {attempt.number} {how}", "good", confirmed_by(attempt))


_ENTRIES: dict[str, Callable[[RunState], Entry]] = {
    "planner": _planner,
    "questions": _questions,
    "tester": _tester,
    "judge": _judge,
    "challenger": _challenger,
    "review": _review,
    "intake": _intake,
    "upgrader": _upgrader,
    "coder": _coder,
    "sandbox": _sandbox,
    "validator": _validator,
    "analyser": _analyser,
    "feedback": _feedback,
    "confirm": _confirm,
    "knowledge": lambda state: Entry("; ".join(f"learnt: {text}" for text in state.learnt) or "nothing new to keep"),
    "deliver": lambda state: Entry(state.output_dir or "no folder was written"),
}
