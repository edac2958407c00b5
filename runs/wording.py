"""The words of a verdict, which the terminal and the app share."""

import shlex
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from ..state.account import HEADINGS, MEANINGS, Statement, account_of
from ..state.attempt import Attempt
from ..state.check import Check, CheckSource, expected_that
from ..state.execution import Use
from ..state.options import Options
from ..state.run import Result, RunState
from ..state.shown import Assurance, Clause, ReportedCheck
from ..state.suite import Suite
from ..state.text import counted, shorten, some_of, without_colours
from ..workspace.handover import ASIDE
from .rulings import unsettled_tests

Tone = Literal["plain", "good", "fair", "bad", "setback"]
"""A setback is a rollback, a rejection, a refused repair, or a pass that proves little."""

GRADE_TONES: dict[Assurance, Tone] = {
    "none": "bad",
    "ran": "setback",
    "agreed": "fair",
    "partial": "fair",
    "tested": "good",
}
_SOURCES: dict[CheckSource, str] = {
    "user": "of yours",
    "goal": "from the goal",
    "generated": "generated",
    "smoke": "that any run must pass",
}
CLAUSE_TONES: dict[str, Tone] = {"passed": "good", "failed": "bad", "untested": "setback"}
_OWN_LEADS = {
    "check_failed": "It does not pass as it is.",
    "in_doubt": "It runs, but something shows that it may well be wrong.",
}
PLAN_REJECTED = "Plan rejected"
_MOST_NOTES = 20
_MOST_NAMED_SMOKE_CHECKS = 4

STOP_REASONS = {
    "verified": "it passed",
    "already_works": "it works as it is",
    "max_iterations": "the iteration budget is spent",
    "max_tokens": "the token budget is spent",
    "no_usable_reply": "the model gave no usable reply",
    "plan_rejected": "the plan was rejected",
    "no_repair_found": "no rule or lesson repairs it",
    "gave_up": "the model gave up",
    "stalled": "repairs stopped making progress",
    "needs_permission": "the sandbox is what stops it",
    "check_failed": "it failed",
    "does_not_work": "it does not work as it is",
    "assurance_too_low": "it passed, but less was shown than is required",
    "in_doubt": "it runs, but something shows that it may well be wrong",
    "changed_meanwhile": "the folder changed meanwhile",
    "awaiting_review": "the plan awaits your review",
    "awaiting_answers": "the planner's questions await your answers",
    "interrupted": "it was interrupted",
    "unavailable": "the endpoint, index, sandbox or disk failed",
}


@dataclass(frozen=True)
class Note:
    """A check that is worth reading about in full."""

    outcome: str
    name: str
    reason: str
    tone: Tone


@dataclass(frozen=True)
class Wording:
    """Each fact is in one field alone."""

    title: str
    tone: Tone
    passed: bool
    """Also when the run failed, because its assurance is below the required one."""
    lead: str
    """What the grade means, or what was expected and what happened."""
    notes: list[Note]
    updated: list[Note]
    """The user's tests that the request contradicted."""
    warnings: list[str]
    account: list[Statement]
    setting: str = ""
    """Where the claims held, or which checks a failed attempt passed."""
    claims: tuple[str, ...] = ()
    advice: str = ""
    """How to get a higher grade."""
    clauses: tuple[Clause, ...] = ()
    """For a table, in whose place `account` says nothing of them."""
    faults: tuple[str, ...] = ()
    """What else a failed attempt does not do."""
    ending: str = ""
    """Why a run that failed stopped trying."""


def worded(result: Result, attempt: Attempt | None, state: RunState) -> Wording:
    warnings = _other_warnings(result.warnings, state.suite)
    warnings = [text for text in warnings if not any(text in fault for fault in result.unmet)]
    notes, updated = _notes(result, attempt, warnings), _updated(state.suite)
    is_worth_a_table = result.clauses[1:] and any(clause.outcome != "untested" for clause in result.clauses)
    clauses = tuple(result.clauses) if is_worth_a_table else ()
    account = account_of(result, with_clauses=not clauses)
    if result.stop_reason == "plan_rejected":
        return Wording(PLAN_REJECTED, "plain", False, "You rejected the plan, so no code was written.", [], [], [], [])
    if attempt is None or not has_passed(result):
        lead, faults, ending = _failure(result, attempt, state)
        return Wording(
            HEADINGS["none"],
            "bad",
            False,
            lead,
            notes,
            updated,
            warnings,
            account,
            _passes(result.checks) if state.job.delivers else "",
            clauses=clauses,
            faults=faults,
            ending=(ending + _network(result, state)).strip(),
        )
    title, tone, lead = HEADINGS[result.assurance], GRADE_TONES[result.assurance], MEANINGS[result.assurance]
    if result.stop_reason == "already_works":
        lead = f"{state.job.if_unchanged}. {lead}"
    place = "with no isolation" if result.isolation == "none" else f"isolated by {result.isolation}"
    setting = f"In a clean run on Python {attempt.environment.python}, {place}:"
    claims = (*smoke_claims(attempt), *confirmed_by(attempt), *_mended(attempt, state))
    advice = _advice(result.assurance, attempt, state)
    if result.stop_reason == "assurance_too_low":
        tone, advice = "bad", " ".join(result.unmet)
    lead += _network(result, state)
    return Wording(title, tone, True, lead, notes, updated, warnings, account, setting, claims, advice, clauses)


def _failure(result: Result, attempt: Attempt | None, state: RunState) -> tuple[str, tuple[str, ...], str]:
    """The sentence that a failure opens with, its other faults, and why the run stopped."""
    ending = f"It stopped because {STOP_REASONS.get(result.stop_reason, 'it failed')}."
    if gave_no_usable_repair(state):
        ending = "It stopped because none of the model's repairs could be read. Another model may do better."
    unmet = [] if result.findings else result.unmet
    if attempt is None or not unmet or result.stop_reason in ("in_doubt", "changed_meanwhile"):
        return _OWN_LEADS.get(result.stop_reason, ending), tuple(unmet), ""
    expected = {str(check.criterion): expected_that(str(check.criterion)) for check in attempt.unmet}
    expected |= {str(check): check.complaint for check in attempt.unmet}
    first, *others = (without_colours(expected.get(fault, fault)) for fault in unmet)
    if attempt.tests and attempt.tests.failures and attempt.stage != "finished" and not attempt.rejected:
        first = expected_that("passes all its tests", first)
    elif attempt.crash and attempt.crash.exception and first.startswith(attempt.crash.exception):
        first = expected_that("runs without an error", first)
    lead, _, rest = first.partition("\n")
    lead = lead if lead.endswith((".", "?", "!", ":")) else f"{lead}."
    return lead, (*filter(None, [rest.strip()]), *others), "" if result.stop_reason in _OWN_LEADS else ending


def evidence_for(clause: Clause) -> str:
    return some_of([shorten(name.rpartition("::")[2], 80) for name in clause.checks], 3)


def _mended(attempt: Attempt, state: RunState) -> list[str]:
    """That a test failed first is what shows that it tests the change."""
    if not state.job.changes_behaviour or attempt.number == 1:
        return []
    failed = {check.name for check in state.attempt(1).checks if check.criterion.kind == "test" and not check.met}
    mended = [check for check in attempt.checks if check.met and check.name in failed]
    return [f"failed {len(mended)} of those tests before the change"] if mended else []


def how_to_rule(run_id: str, state: RunState) -> list[str]:
    """The two commands that answer "Which is right, the program or the test?", if the run ended on that."""
    tests = [ruling.check for ruling in unsettled_tests(state)] if state.stop_reason == "in_doubt" else []
    if not tests:
        return []
    name = f"{tests[0]}=" if tests[1:] else ""
    return [shlex.join(["sage", "resume", run_id, "--right", name + side]) for side in ("program", "test")]


def _network(result: Result, state: RunState) -> str:
    if not result.network_runs:
        return ""
    is_aside = any(path.startswith(f"{ASIDE}/") for path in state.delivery.outputs) if state.delivery else False
    aside = f" What it wrote is in {ASIDE}/." if is_aside else ""
    return f" It ran {counted(result.network_runs, 'time')} with the network.{aside}"


def gave_no_usable_repair(state: RunState) -> bool:
    """No reply since the user last changed anything held a repair, so a larger budget will not help."""
    if state.stop_reason not in ("max_iterations", "stalled"):
        return False
    tries = [item for item in state.history.tries() if item.origin == "model"]
    recent = tries[-max(state.iterations - max(state.steered_at, 1), 1) :]
    return bool(recent) and all(item.repair is None for item in recent)


def larger_budgets(options: Options) -> dict[str, int]:
    """What to suggest for each budget, once it is spent."""
    return {"max_iterations": min(options.max_iterations + 5, 1000), "max_tokens": max(options.max_tokens * 2, 20_000)}


def has_passed(result: Result) -> bool:
    return result.status == "verified" or result.stop_reason == "assurance_too_low"


def graded_status(result: Result) -> tuple[str, Tone]:
    """For a list of runs."""
    if result.status == "verified":
        return HEADINGS[result.assurance], GRADE_TONES[result.assurance]
    if result.stop_reason == "assurance_too_low":
        return f"Failed: only {result.assurance}", "bad"
    if result.stop_reason == "plan_rejected":
        return PLAN_REJECTED, "plain"
    return (HEADINGS["none"], "bad") if result.status == "failed" else (result.status, "plain")


def use_of(attempt: Attempt | None) -> Use | None:
    return attempt.use if attempt else None


def smoke_claims(attempt: Attempt) -> list[str]:
    """The least that an attempt which passed has shown."""
    use = use_of(attempt) or Use()
    names = [" ".join(check.name.split()) for check in use.checks if check.passed]
    if len(names) > _MOST_NAMED_SMOKE_CHECKS:
        return [f"passes {counted(len(names), 'smoke check')}"]
    execution = attempt.execution
    if names or (execution and execution.is_left_to_the_tests):
        return names
    return ["fails nowhere that it did not fail before"] if execution and execution.exit_code else ["exits 0"]


def confirmed_by(attempt: Attempt) -> list[str]:
    """Everything that held in this attempt, beyond exit code 0 or its smoke checks."""
    claims = []
    if attempt.tests and attempt.tests.passed:
        claims.append(f"passes {attempt.tests.tally}")
    met = [check.criterion for check in attempt.checks if check.met and check.strength != "empty"]
    tests = Counter(criterion.source for criterion in met if criterion.kind == "test" and criterion.binding)
    if tests["user"]:
        claims.append(f"passes {counted(tests['user'], 'test')} of yours")
    if tests["goal"]:
        claims.append(f"passes {counted(tests['goal'], 'example')} from the goal")
    if tests["generated"]:
        claims.append(f"passes {counted(tests['generated'], 'generated test')}")
    if examples := sum(criterion.kind == "example" for criterion in met):
        claims.append(f"runs {counted(examples, 'example')} of its README")
    said_better = {"tests", "test", "old test", "example"}
    if any(criterion.kind == "output" for criterion in met):
        said_better.add("any-output")
    return claims + [str(criterion) for criterion in met if criterion.kind not in said_better]


def remark_on(check: Check, suite: Suite) -> str:
    """Why one of an attempt's checks counts for less than a plain pass or failure, if it does."""
    ruling = suite.ruling(check.name)
    if ruling and ruling.outcome == "withdrawn" and ruling.check not in suite.updated:
        return "withdrawn"
    if check.skipped:
        return "skipped"
    if check.disputed:
        return "for the judge"
    if check.met and check.strength == "empty":
        return "a program that does nothing passes it too"
    if ruling and ruling.outcome == "undecided" and not check.met:
        return "undecided"
    return "" if check.criterion.binding else "not required"


def _advice(assurance: Assurance, attempt: Attempt, state: RunState) -> str:
    if assurance in ("partial", "tested"):
        return ""
    # A help text or a server's log is no result, to expect or to compare.
    prints_results = use_of(attempt) is None
    advice = "For 'tested', give tests of your own"
    if prints_results:
        advice = "For 'tested', give text that it must print (--expect-output) or tests of your own"
    if state.job.takes_a_bug and not state.goal:
        advice += ", or describe what is wrong (--bug)"
    could_draw_more = state.spec.may_compare_drafts and state.spec.most_drafts == 1
    if assurance == "ran" and prints_results and could_draw_more:
        advice += "; for 'agreed', have drafts compared (--candidates 3)"
    return f"{advice}."


def _passes(checks: list[ReportedCheck]) -> str:
    counts = Counter(check.source for check in checks if check.outcome == "passed")
    parts = [f"{counts[source]} {words}" for source, words in _SOURCES.items() if counts[source]]
    return f"Checks that its best attempt passes: {', '.join(parts)}." if parts else ""


def _other_warnings(warnings: list[str], suite: Suite) -> list[str]:
    """Without those that tell of a ruling on a check, which has a note."""
    rulings = [ruling for ruling in suite.standing_rulings if ruling.about not in ("repair", "pictures")]
    return [text for text in warnings if not any(one.check in text and one.reason in text for one in rulings)]


def _notes(result: Result, attempt: Attempt | None, warnings: list[str]) -> list[Note]:
    """What is unmet, the exit code included, is told by the result's own `unmet`."""
    unmet = {"exits 0", *(check.name for check in attempt.unmet)} if attempt else set()
    for smoke in (use_of(attempt) or Use()).checks:
        if any(smoke.name in fault for fault in result.unmet):
            unmet.add(smoke.name)
    notes, told = [], [*warnings, *(result.unmet if result.stop_reason == "in_doubt" else ())]
    for check in result.checks:
        if check.outcome == "withdrawn":
            notes.append(Note("withdrawn", check.name, check.reason, "setback"))
        elif check.outcome == "failed" and check.name not in unmet and not any(check.name in text for text in told):
            notes.append(Note("failed", check.name, check.reason, "bad"))
    notes.sort(key=lambda note: note.outcome == "failed")
    if rest := notes[_MOST_NOTES:]:
        more = Note("and", counted(len(rest), "more check"), "--json lists them all.", "setback")
        return [*notes[:_MOST_NOTES], more]
    return notes


def _updated(suite: Suite) -> list[Note]:
    rulings = [ruling for ruling in suite.standing_rulings if ruling.check in suite.updated]
    return [Note("Your test was changed to fit the request:", one.check, one.reason, "setback") for one in rulings]
