"""Settling the tests that a run left undecided: by the user's word, or by another judge."""

from collections.abc import Sequence
from dataclasses import replace

from ..judging.assurance import undecided
from ..judging.disputes import after_ruling, graded
from ..judging.ranking import current
from ..state.errors import InputError
from ..state.run import RunState
from ..state.suite import Ruling

_FINDINGS = {
    "program": {"outcome": "withdrawn", "reason": "The user found the program right."},
    "test": {"outcome": "upheld", "reason": "The user found the test right."},
}


def unsettled_tests(state: RunState) -> list[Ruling]:
    rulings = undecided(current(state.attempts, state.options), state.suite, state.history) if state.attempts else []
    return [ruling for ruling in rulings if ruling.about == "test"]


def with_users_rulings(answers: Sequence[str], state: RunState) -> RunState:
    """Each answer is 'program' or 'test', after the test's name and '=' where several are unsettled."""
    spec, history, unsettled = state.spec, state.history, unsettled_tests(state)
    if not unsettled:
        raise InputError("--right is for a run that left a test unsettled, and this one has none.")
    for answer in answers:
        name, _, side = answer.rpartition("=")
        named = [one for one in unsettled if not name or f"::{one.check}".endswith(f"::{name}")]
        if side not in _FINDINGS or len(named) != 1:
            tests = ", ".join(one.check for one in unsettled)
            raise InputError(f"--right takes TEST=program or TEST=test, where TEST is one of: {tests}.")
        ruling = named[0].model_copy(update=_FINDINGS[side] | {"by": "user", "step": state.step + 1})
        spec, history = after_ruling(ruling, spec, history)
    return state.model_copy(update={"suite": spec.suite, "attempts": history.attempts, "diagnoses": history.diagnoses})


def for_another_judge(state: RunState) -> RunState:
    """A failing test that has no ruling is in dispute again."""
    names = {ruling.check for ruling in unsettled_tests(state)}
    suite = state.suite.model_copy(update={"rulings": [one for one in state.suite.rulings if one.check not in names]})
    attempts = [graded(attempt, replace(state.spec, suite=suite), state.history) for attempt in state.attempts]
    return state.model_copy(update={"suite": suite, "attempts": attempts})
