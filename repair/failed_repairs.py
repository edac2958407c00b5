"""Repairs by rules and lessons that were in vain, and what is therefore not worth another run."""

from dataclasses import dataclass
from functools import cached_property

from ..judging.ranking import rank
from ..state.attempt import Attempt, Repair
from ..state.history import History

MOST_IN_VAIN = 25
"""For a failure that is not a test's."""
_MOST_IN_VAIN_FOR_A_CAUSE = 8
_SECONDS_FOR_WRONG_GUESSES = 60


@dataclass(frozen=True)
class FailedRepairs:
    history: History

    @cached_property
    def _in_vain(self) -> list[tuple[Repair, Attempt | None]]:
        """Each with its attempt, if it was run."""
        found: list[tuple[Repair, Attempt | None]] = []
        for item in self.history.tries():
            if item.repair is None or item.origin not in ("rule", "lesson"):
                continue
            if not isinstance(item, Attempt):
                found.append((item.repair, None))
            elif item.rejected or item.lost or rank(item) <= rank(self.history.attempt(item.repair.base)):
                found.append((item.repair, item))
        return found

    def has_given_up_on(self, cause: str) -> bool:
        count = sum(repair.cause == cause for repair, _ in self._in_vain)
        return count >= (_MOST_IN_VAIN_FOR_A_CAUSE if cause else MOST_IN_VAIN)

    def rules_out(self, repair: Repair) -> bool:
        """Repairing other causes does not make a repair right that did nothing for its own."""
        if repair.guess and self._seconds_on_wrong_guesses() >= _SECONDS_FOR_WRONG_GUESSES:
            return True
        for earlier, attempt in self._in_vain:
            if repair.cause and earlier.cause == repair.cause and _effect(earlier) == _effect(repair):
                # A sure repair that only uncovered the next fault on its line is needed again on a new base.
                if repair.guess or attempt is None or attempt.rejected or attempt.lost:
                    return True
                if repair.cause in {cause.key for cause in attempt.causes}:
                    return True
        return False

    def _seconds_on_wrong_guesses(self) -> float:
        ran = [attempt.execution for repair, attempt in self._in_vain if repair.guess and attempt]
        return sum(execution.seconds for execution in ran if execution)


def _effect(repair: Repair) -> set[tuple[str, str]]:
    """The lines and requirements that come or go, which are the same whatever else the files hold."""
    result = repair.result
    effect = {("add", text) for text in result.add_requirements}
    effect |= {("remove", text) for text in result.remove_requirements}
    effect |= {("unlock", name) for name in repair.unlocks}
    for edit in result.edits:
        effect |= {(edit.path, line) for line in set(edit.find.split("\n")) ^ set(edit.replace.split("\n"))}
    return effect
