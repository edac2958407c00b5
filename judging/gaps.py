"""What was not checked. Any of it keeps the grade below 'tested'."""

from collections.abc import Iterator, Sequence

from ..kinds.catalogue import kind_of
from ..state.account import GUESSED, UNNOTICED, UNTESTED
from ..state.attempt import Attempt
from ..state.challenge import Challenge
from ..state.history import History
from ..state.shown import Clause
from ..state.spec import Spec
from ..state.text import counted, shorten, some_of
from .assurance import undecided
from .challenging import wants_a_challenge


def gaps_in_the_tests(attempt: Attempt, clauses: Sequence[Clause], spec: Spec, history: History) -> Iterator[str]:
    for clause in clauses:
        if clause.outcome == "untested":
            yield UNTESTED + shorten(" ".join(clause.text.split()), 300)
    if missing := kind_of(spec).untested(spec):
        yield f"The goal names these, and the tester wrote no test of them: {some_of(missing, 5)}."
    for ruling in spec.suite.standing_rulings:
        if ruling.by == "drafts":
            yield f"No judge ruled on the generated test {ruling.check}, which was dropped: {ruling.reason}"
    for ruling in undecided(attempt, spec.suite, history):
        if ruling.about == "repair":
            yield f"A model's edit was not reviewed, so read it. {ruling.reason}"


def gaps_in_the_challenge(attempt: Attempt, challenge: Challenge, spec: Spec) -> Iterator[str]:
    if challenge.attempt != attempt.number:
        if wants_a_challenge(attempt, challenge, spec):
            yield "No fault was planted in this attempt, so its tests were not tried."
        return
    yield from challenge.gaps
    for mutant in challenge.survivors:
        yield f"{UNNOTICED}{mutant.where}, where {mutant.change}."
    if left := [mutant for mutant in challenge.mutants if mutant.outcome == "not run"]:
        yield f"{counted(len(left), 'planted fault')} could not be tried within the limits, such as at {left[0].where}."


def unasked_questions(spec: Spec) -> Iterator[str]:
    for question in spec.plan.questions if spec.plan else ():
        yield GUESSED + question
