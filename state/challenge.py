"""The faults that were planted in an attempt which passed, to see whether its tests notice."""

from typing import Literal

from .paths import RelativePath
from .project import Frozen
from .text import shorten


class Mutant(Frozen):
    """One small edit that should make a test fail."""

    clause: int | None
    """The one that it breaks, counted from 1. None where that is not known."""
    path: RelativePath
    start: int
    """Where `find` starts in the file's text."""
    line: int
    find: str
    replace: str
    outcome: Literal["caught", "survived", "not run"] = "not run"

    @property
    def where(self) -> str:
        return f"{self.path}:{self.line}"

    @property
    def change(self) -> str:
        old, new = (shorten(" ".join(text.split()), 160) for text in (self.find, self.replace))
        return f"`{old}` becomes `{new}`" if new else f"`{old}` is removed"

    def applied_to(self, text: str) -> str:
        return text[: self.start] + self.replace + text[self.start + len(self.find) :]


class Challenge(Frozen):
    attempt: int = 0
    mutants: list[Mutant] = []
    gaps: list[str] = []
    """Why faults that should have been planted were not."""
    turn: Literal["tester", "challenger", "nobody"] = "nobody"
    """The tester answers the survivors with more tests, and the challenger then tries them again."""

    @property
    def survivors(self) -> list[Mutant]:
        return [mutant for mutant in self.mutants if mutant.outcome == "survived"]
