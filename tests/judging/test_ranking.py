"""Which attempt is best, over arbitrary histories."""

from hypothesis import given
from support.histories import PASSING, histories, merit, seeded

from sagecode.judging.ranking import best, is_regression


def deliverable(attempts):
    """Neither rejected nor disproved. A confirming run that failed comes straight after the pass that it disproves."""
    disproved = {attempt.number - 1 for attempt in attempts if attempt.confirmation}
    return [attempt for attempt in attempts if not attempt.rejected and attempt.number not in disproved]


@seeded
@given(histories())
def test_the_best_has_the_most_merit_and_is_never_rejected_or_disproved(attempts):
    leader = best(attempts)
    most = max(merit(attempt) for attempt in deliverable(attempts))
    assert leader in deliverable(attempts)
    assert merit(leader) == most
    assert leader.passed == (most == PASSING)


@seeded
@given(histories())
def test_the_best_gets_worse_only_when_a_confirming_run_disproves_it(attempts):
    for count, latest in enumerate(attempts[1:], start=1):
        before, after = best(attempts[:count]), best(attempts[: count + 1])
        disproved = latest.confirmation and latest.project == before.project
        assert merit(after) >= merit(before) or disproved
        assert after != before or not disproved


@seeded
@given(histories())
def test_of_equals_the_latest_is_best_but_a_rule_or_a_lesson_wins_no_tie(attempts):
    leader = best(attempts)
    equals = [attempt for attempt in deliverable(attempts) if merit(attempt) == merit(leader)]
    preferred = [attempt for attempt in equals if not attempt.repair or attempt.repair.origin == "model"]
    assert leader == (preferred or equals)[-1]


@seeded
@given(histories())
def test_an_attempt_that_takes_the_lead_is_no_regression(attempts):
    for attempt in attempts:
        if best(attempts[: attempt.number]) == attempt:
            assert not is_regression(attempt, attempts)


@seeded
@given(histories(origins=("model", "user")))
def test_nothing_from_before_the_users_edit_is_best_and_only_what_is_deliverable_passes(attempts):
    leader = best(attempts)
    edits = [attempt.number for attempt in attempts if attempt.origin == "user" and not attempt.confirmation]
    assert leader.number >= max(edits, default=1)
    assert not leader.passed or leader in deliverable(attempts)
