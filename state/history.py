"""How a run has gone so far."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from .attempt import Attempt, Refusal, Repair
from .diagnosis import Diagnosis, Reference


@dataclass(frozen=True)
class History:
    """A view of the state's fields of the same names."""

    attempts: Sequence[Attempt] = ()
    refusals: Sequence[Refusal] = ()
    diagnoses: Sequence[Diagnosis] = ()
    references: Sequence[Reference] = ()

    def attempt(self, number: int) -> Attempt:
        return self.attempts[number - 1]

    def diagnosis(self, number: int) -> Diagnosis | None:
        return next((found for found in reversed(self.diagnoses) if found.attempt == number), None)

    def lineage(self, attempt: Attempt) -> list[Attempt]:
        """The attempts that led to this one, from its draft onwards."""
        chain = [attempt]
        while (repair := chain[-1].repair) and not repair.redraft:
            chain.append(self.attempt(repair.base))
        return chain[::-1]

    def repairs(self, attempt: Attempt) -> list[Attempt]:
        """The steps of its lineage whose repairs it still holds."""
        steps = [(step, step.repair) for step in self.lineage(attempt) if step.repair]
        undone = {number for _, repair in steps for number in repair.undoes}
        held = [(step, repair) for step, repair in steps if not repair.undoes and step.number not in undone]
        return [step for step, repair in held if not self._only_ran_again(step, repair)]

    def _only_ran_again(self, step: Attempt, repair: Repair) -> bool:
        return repair.origin == "user" and step.project.files == self.attempt(repair.base).project.files

    def tries(self) -> list[Attempt | Refusal]:
        """Every repair in the order it was made, whether it ran or was refused."""
        ran = [attempt for attempt in self.attempts if attempt.repair and not attempt.confirmation]
        return sorted([*ran, *self.refusals], key=lambda item: item.number if isinstance(item, Attempt) else item.after)

    def references_for(self, attempt: Attempt) -> list[Reference]:
        """Those from the same draft, since the output last changed on purpose: by the user, or for a failing test."""
        chain = self.lineage(attempt)
        last_edit = 0
        for base, step in pairwise(chain):
            if step.origin == "user" or any(check.criterion.kind == "test" for check in base.unmet):
                last_edit = step.number
        later = [reference for reference in self.references if reference.attempt >= last_edit]
        return [found for found in later if self.lineage(self.attempt(found.attempt))[0].number == chain[0].number]

    @property
    def drafts(self) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.is_draft]
