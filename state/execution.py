"""What was seen of one run of a program."""

from typing import Literal

from pydantic import Field

from .project import Frozen, StoredFile, Tree

RemarkKind = Literal["doubt", "gap", "shallow"]
Limit = Literal["time", "memory", "processes", "file size"]


class Frame(Frozen):
    path: str
    """Relative for the project's own files; `<site-packages>/...` or `<python>/...` for the rest."""
    line: int
    function: str = ""

    @property
    def own(self) -> bool:
        return not self.path.startswith(("<", "/"))


class Crash(Frozen):
    """An exception, or the place where a program was stuck. Frames run from the outermost to the innermost."""

    exception: str = ""
    message: str = ""
    frames: list[Frame] = []
    causes: list[str] = []
    raised_as: str = ""
    """The exception that the project raised in its place, having caught it."""

    @property
    def own_frames(self) -> list[Frame]:
        return [frame for frame in self.frames if frame.own]

    @property
    def place(self) -> Frame | None:
        """The project's own failing line."""
        return self.own_frames[-1] if self.own_frames else None

    @property
    def in_full(self) -> str:
        return "\n".join([f"{self.exception}: {self.message}", *self.causes, self.raised_as]).removesuffix("\n")


class LibraryWarning(Frozen):
    category: str
    message: str
    module: str = ""
    """The top-level module that warned."""
    frame: Frame | None = None
    blames_the_project: bool = False
    """Whether the library itself points to a line of the project's, and not to another library."""

    @property
    def announces_a_removal(self) -> bool:
        return self.is_advice and "remov" in f"{self.category} {self.message}".lower()

    @property
    def is_advice(self) -> bool:
        """From a library, or from Python about what a line of the project's uses."""
        return bool(self.module or (self.frame and "Deprecat" in self.category))


class Observations(Frozen):
    """What the probe saw from inside the program."""

    variables: dict[str, str] = {}
    modules: list[str] = []
    """Top-level library modules that the failing line used, the likeliest culprit first."""
    api: list[str] = []
    """The real signatures of what the failing line calls."""
    callees: list[str] = []
    """The absolute names of the functions and methods that the failing line calls."""
    missing_name: str = ""
    owner: str = ""
    """The module or class that lacks `missing_name`."""
    near_names: list[str] = []
    """Close to `missing_name`."""
    found_in: list[str] = []
    """Other modules of the same library that do have `missing_name`."""
    warnings: list[LibraryWarning] = []
    # Only runs of earlier releases hold these.
    refused_value: str = ""
    setters: list[str] = []


class Cause(Frozen):
    """Tests that fail in the same way, and what was seen of the first."""

    key: str
    """The same in every attempt that has this fault."""
    tests: list[str]
    """Their ids. A file that does not load counts as one."""
    failures: list[str] = []
    """The first few, as "name: message"."""
    crash: Crash | None = None
    observations: Observations = Observations()
    """Without the warnings, which belong to the whole execution."""


class TestCounts(Frozen):
    __test__ = False

    collected: int = 0
    passed: int = 0
    skipped: int = 0
    failures: list[str] = []
    """As "name: message", the first failure first."""
    outcomes: dict[str, Literal["passed", "failed", "skipped"]] = {}
    """By id, as in `tests/test_shop.py::Prices::test_total[2]`. A file or class that never ran has one entry."""
    details: dict[str, str] = {}
    """What happened in each of the first failed ids, without what differs between two runs."""
    own_skips: list[str] = []
    """Ids skipped by a call in the tests' own code, and not by a marker, a decorator or the code under test."""
    missed: dict[str, str] = {}
    """Where each acceptance test tried in vain to connect, "outside" or "loopback", under bubblewrap."""

    @property
    def tally(self) -> str:
        """What follows "passes"."""
        ran = self.collected - self.skipped
        return f"{self.passed} of {ran} tests" + (f", and skips {self.skipped}" if self.skipped else "")

    def having(self, outcome: str) -> set[str]:
        return {test for test, found in self.outcomes.items() if found == outcome}


class SmokeCheck(Frozen):
    name: str
    """Such as "answers GET /items"."""
    passed: bool
    detail: str = ""


class Use(Frozen):
    """What happened when a project was used as its kind is used."""

    checks: list[SmokeCheck] = []
    transcript: str = ""
    """The terminal's lines, or the requests and replies."""
    results: str | None = None
    """What it showed its user, where stdout is only a log or a help text."""
    statuses: dict[str, int] = {}
    """Of a service's replies, by path."""
    screenshot: StoredFile | None = None
    notebook: StoredFile | None = None
    """With the outputs of this run."""


class Remark(Frozen):
    """What an execution that passed leaves open."""

    kind: RemarkKind
    """A doubt fails the run, or is a gap where tests pass. Tests make up for a shallow check, and for no other gap."""
    text: str
    flaws: tuple[tuple[str, str], ...] = Field((), exclude_if=lambda flaws: not flaws)
    """Each a module or file, with a fault that a project may have lived with, and no change may bring in."""


class Death(Frozen):
    """A Python process that the command's shell started, and that failed."""

    script: str = ""
    exit_code: int = 1
    """Negative if a signal killed it."""
    crash: Crash | None = None
    """None if it chose to exit."""


class Execution(Frozen):
    exit_code: int
    stdout: str = ""
    whole_stdout: StoredFile | None = None
    """Only where `stdout` lacks its middle."""
    stderr: str = ""
    seconds: float = 0
    limit: str = ""
    """The limit that ended it, in words."""
    limit_kind: Limit | None = None
    written: Tree = {}
    too_large: list[str] = []
    """Expected files that it wrote, and that were too large to keep in `written`."""
    tampered: list[str] = []
    """Read-only files that it changed or removed all the same."""
    removed: list[str] = []
    empty_charts: list[str] = []
    is_left_to_the_tests: bool = False
    """Whether the program was not started, as it needs a service that only its tests stand in for."""
    crash: Crash | None = None
    tests: TestCounts | None = None
    runner_exit_codes: list[int | None] = []
    """How the command's test runners ended. None is one that stopped before it had an exit code."""
    unexecuted: dict[str, list[int]] | None = None
    """For each measured file, the lines of the statements that never ran. None without a whole measurement."""
    loaded: list[str] = Field([], exclude=True)
    """The top-level modules that a measured run imported. They are not stored."""
    use: Use | None = None
    observations: Observations = Observations()
    notes: list[str] = []
    """Warnings, which cast no doubt on it."""
    remarks: list[Remark] = []
    deaths: list[Death] = []
    """Test runners, and what they start, are not among them."""
    causes: list[Cause] = []
    """Of the tests that failed. `crash` and `observations` are those of the first."""

    @property
    def results(self) -> str:
        """What is compared with a reference."""
        return self.stdout if self.use is None or self.use.results is None else self.use.results

    def with_findings_of(self, earlier: "Execution") -> "Execution":
        """For two executions that count as one."""
        names = ("notes", "remarks", "deaths", "tampered", "loaded")
        return self.model_copy(update={name: getattr(earlier, name) + getattr(self, name) for name in names})

    def focused(self, cause: Cause) -> "Execution":
        """As if this cause had been the first."""
        update: dict[str, object] = {
            "crash": cause.crash,
            "observations": cause.observations.model_copy(update={"warnings": self.observations.warnings}),
            "causes": [cause, *(other for other in self.causes if other.key != cause.key)],
        }
        if self.tests:
            update["tests"] = self.tests.model_copy(update={"failures": cause.failures})
        if cause.crash and cause.crash.exception:  # it came before the limit was reached
            update |= {"limit": "", "limit_kind": None}
        return self.model_copy(update=update)
