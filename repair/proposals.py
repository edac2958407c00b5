"""Choosing the next repair that needs no model: a lesson's, else a rule's, and last of all a pin."""

from collections.abc import Callable, Iterator, Sequence

from ..judging.history import lineage, tries
from ..judging.oracle import judged_by_tests
from ..judging.ranking import current, rank, standing
from ..judging.references import references_for
from ..state.attempt import Attempt, Repair
from ..state.replies import Edit
from ..state.run import RunState
from ..store.lessons import RatedLesson
from ..workspace.files import Bodies, ProjectFiles
from .edits import Refused, apply_repair
from .lesson_reuse import proposals_from
from .rules import dependencies, mechanical, migrations, pins
from .rules.advice import mentions
from .rules.case import Case, Proposal

MAX_MODEL_FREE_REPAIRS = 25

# In order of priority. Stored runs hold these names as a repair's author.
RULES: dict[str, Callable[[Case], Iterator[Proposal]]] = {
    "unreadable requirements": dependencies.unreadable_requirements,
    "misnamed requirements": dependencies.misnamed_requirements,
    "other requirements": dependencies.other_requirements,
    "missing module": dependencies.missing_module,
    "pin": pins.pin,
    "named replacement": migrations.named_replacement,
    "likely replacement": migrations.likely_replacement,
    "unreadable source": mechanical.unreadable_source,
    "missing import": mechanical.missing_import,
    "misspelt name": mechanical.misspelt_name,
    "circular import": mechanical.circular_import,
    "array values in json": mechanical.array_values_in_json,
    "missing output folder": mechanical.missing_output_folder,
    "wrong encoding": mechanical.wrong_encoding,
    "figure never saved": mechanical.figure_never_saved,
}


def model_free_repair(state: RunState, bodies: Bodies, lessons: Sequence[RatedLesson]) -> Repair | None:
    made = sum(item.repair is not None and item.repair.origin in ("rule", "lesson") for item in tries(state))
    if made >= MAX_MODEL_FREE_REPAIRS:
        return None
    guesses: list[Repair] = []
    for case in _cases(state, bodies):
        held = []
        for repair, is_guess in _repairs(case, lessons):
            if is_guess and _can_confirm(case.attempt, state):
                held.append(repair)
            elif not is_guess and _is_new(repair, state, bodies):
                return repair
        guesses = held + guesses
    return next((repair for repair in guesses if _is_new(repair, state, bodies)), None)


def fallback_pin(state: RunState, bodies: Bodies) -> Repair | None:
    """On the code as it was before any migration, since that is what the older release ran."""
    for reference in sorted(state.references, key=lambda found: (not found.passed, -found.attempt)):
        repair = Repair(origin="rule", author="pin", base=reference.attempt, result=pins.pin_for(reference).result)
        if reference.bounds and _is_new(repair, state, bodies):
            return repair
    return None


def _cases(state: RunState, bodies: Bodies) -> Iterator[Case]:
    """The best attempts, latest first. A rule's repair may leave a second fault on the same line, and so only tie."""
    leader = current(state)
    rivals = standing(state.attempts) if state.options.uses("ratchet") else [leader]
    tied = [attempt for attempt in reversed(rivals) if rank(attempt) == rank(leader)]
    # Another way out of a version conflict may suit the code better than the one that was taken.
    conflicts = [
        step for step in lineage(leader, state)[:-1] if (found := state.diagnosis(step.number)) and found.workable
    ]
    for attempt in (*tied, *conflicts):
        diagnosis = state.diagnosis(attempt.number)
        if diagnosis and not attempt.rejected and not _trips_over_its_own_repair(attempt, state, bodies):
            yield Case(attempt, diagnosis, ProjectFiles(attempt.project, bodies), state)


def _trips_over_its_own_repair(attempt: Attempt, state: RunState, bodies: Bodies) -> bool:
    missing, crash = attempt.observations.missing_name, attempt.crash
    if not (missing and crash and attempt.repair and attempt.repair.origin in ("rule", "lesson")):
        return False
    before = ProjectFiles(state.attempt(attempt.repair.base).project, bodies)
    own = [frame.path for frame in crash.frames[-1:] if frame.path in before]
    return any(not mentions(before.text(path), missing) for path in own)


def _repairs(case: Case, lessons: Sequence[RatedLesson]) -> Iterator[tuple[Repair, bool]]:
    base = case.attempt.number
    for rated in lessons:
        for proposal in proposals_from(rated.lesson, case):
            yield Repair(origin="lesson", author=rated.id, base=base, result=proposal.result), False
    for name, rule in RULES.items() if case.state.options.uses("rules") else ():
        for proposal in rule(case):
            yield (
                Repair(origin="rule", author=name, base=base, result=proposal.result),
                proposal.guess,
            )


def _can_confirm(attempt: Attempt, state: RunState) -> bool:
    """An expectation that the failing run already met says nothing about the line that failed."""
    tests = attempt.execution.tests if attempt.execution else None
    # Only the user's own count: a label that a goal quotes is printed whatever the value after it.
    expects = any(
        c.criterion.kind == "output" and c.criterion.subject in state.options.expect_output for c in attempt.unmet
    )
    tests_fail = bool(tests.failures) if tests else judged_by_tests(state)
    return expects or tests_fail or any(ref.confirms for ref in references_for(attempt, state))


def _is_new(repair: Repair, state: RunState, bodies: Bodies) -> bool:
    if any(refusal.repair == repair for refusal in state.refusals):
        return False
    try:
        project = apply_repair(repair, state.attempt(repair.base).project, state, bodies, _no_model)
    except Refused:
        return False
    return all(project.fingerprint != attempt.project.fingerprint for attempt in state.attempts)


def _no_model(edit: Edit, files: ProjectFiles) -> str:
    raise Refused("it needs a model")
