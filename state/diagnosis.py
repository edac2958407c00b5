"""What the analyser makes of a failed attempt."""

from typing import Literal

from .api import ApiChange
from .execution import Frame, LibraryWarning
from .project import Environment, Frozen, StoredFile, Tree

FailureKind = Literal[
    "install", "syntax", "import", "exception", "tests", "timeout", "limit", "network", "exit", "unmet", "rejected"
]


class Failure(Frozen):
    kind: FailureKind
    summary: str
    signature: str
    """The same for the same fault, whatever the line numbers, addresses and variable names."""
    frames: list[Frame] = []
    """The project's own, the innermost last."""
    source_line: str = ""
    detail: str = ""
    remedy: str = ""
    """What lifts it, when only the sandbox caused it."""


class Diagnosis(Frozen):
    attempt: int
    failure: Failure
    evidence: list[str] = []
    changes: list[ApiChange] = []
    """How the names behind the failure differ from those of a reference's environment."""
    workable: list[list[str]] = []
    """Sets of pins, each of which would make uninstallable requirements resolve."""
    locked_behind: list[str] = []
    """Packages at fault that only the lock keeps from a newer release."""
    raised_pins: list[str] = []
    """Newer bounds for a library that the project holds back, and that trips over its neighbour."""
    cause: str = ""
    """Where tests fail, the key of the cause that this is about. `Attempt.focused` takes it."""
    others: list["Diagnosis"] = []
    """One for each further cause."""

    @property
    def each(self) -> list["Diagnosis"]:
        return [self, *self.others]

    def of(self, cause: str) -> "Diagnosis":
        return next((found for found in self.others if found.cause == cause), self)


class Reference(Frozen):
    """How a project behaved under older releases of its libraries, or of Python."""

    attempt: int
    libraries: list[str]
    """Those that were searched, found or not."""
    bounds: list[str] = []
    """The loosest version bounds that get past the failure. Empty when none was found, or looked for."""
    releases: list[str] = []
    warnings: list[LibraryWarning] = []
    passed: bool = False
    """Whether the project passed there twice. Only then do the fields below hold."""
    stdout: list[list[str | None]] | None = None
    """The words of each line of its results, with None for a word that differed between the two runs."""
    lines: list[str] = []
    """The same lines as the first run gave them, for quoting."""
    printed: list[StoredFile] = []
    """All that each run printed, where `stdout` lacks the middle of it."""
    statuses: dict[str, int] = {}
    written: Tree = {}
    """As the first run wrote them."""
    written_again: Tree = {}
    """Those that the second run wrote otherwise."""
    written_paths: list[str] = []
    environment: Environment | None = None
    """The Python and the packages under which it got furthest. None when nothing got further."""
    on_the_way: Environment | None = None
    """A later environment, in which it got past this failure and met another."""
    passing: list[str] = []
    failing: list[str] = []
    """The ids of the tests that passed there, and of those that failed."""
    for_a_pin: int = 0
    """The attempt that needed a pin, when only `bounds` were looked for, with the help of another reference."""
    before_upgrade: bool = False
    """Whether this is the project as it came, which is known to work."""
    seconds: float = 0

    @property
    def confirms(self) -> bool:
        return self.has_a_result or (self.passed and any(path not in self.written_again for path in self.written))

    @property
    def has_a_result(self) -> bool:
        """Whether it printed a result to compare with, and not just the labels around values that vary."""
        words = [word for line in self.stdout or () for word in line]
        has_result = any(word and word[-1].isdigit() for word in words) or (bool(words) and None not in words)
        return self.passed and has_result
