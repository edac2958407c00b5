"""One project, run once, and what came of it."""

from typing import Literal

from pydantic import Field

from .project import Environment, Frozen, Project, StoredFile, Tree
from .replies import FeedbackResult

Origin = Literal["lesson", "rule", "model", "user"]
Stage = Literal["install", "compile", "run", "finished"]
CheckSource = Literal["user", "goal", "generated", "smoke"]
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


class Criterion(Frozen):
    kind: Literal[
        "file",
        "output",
        "any-output",
        "tests",
        "inputs",
        "threads",
        "reference",
        "test",
        "function",
        "result",
        "errors",
        "names",
        "own files",
        "releases",
        "removals",
        "idle code",
        "setup",
        "example",
        "picture",
        "looks",
        "data",
        "old test",
        "dependency",
        "installed",
    ]
    """'tests' is about the user's tests as a whole, and 'test' is one acceptance test."""
    subject: str = ""
    binding: bool = True
    source: CheckSource = "goal"
    disputable: bool = False
    """Whether it may itself be wrong, so that a failure goes to the judge first."""

    def __str__(self) -> str:
        return {
            "file": f"writes {self.subject}",
            "output": f'prints "{self.subject}"',
            "any-output": "prints something",
            "tests": "runs all its tests",
            "test": f"passes {self.subject}",
            "function": f"defines {self.subject}",
            "result": f"gets a result from {self.subject}",
            "inputs": "leaves the protected files unchanged",
            "threads": "has no thread that crashes",
            "errors": "has no error that its exit code hides",
            "names": "uses only names and arguments that exist" if self.subject else "uses no undefined name",
            "releases": "uses nothing that the new releases have dropped",
            "setup": "builds with `pip install .`",
            "removals": "relies on nothing that the old releases said would be removed",
            "idle code": "still runs the code that ran under the old releases",
            "example": f"runs `{self.subject}`",
            "picture": f"shows something in {self.subject}",
            "looks": f"looks as asked in {self.subject}",
            "data": self.subject,
            "old test": f"keeps {self.subject}",
            "dependency": f"declares a real package for {self.subject}",
            "installed": "works from its wheel as well as before",
            "own files": "destroys none of its own files",
            "reference": f"gives the same output as under {self.subject}",
        }[self.kind]


def expected_that(it_does: str, instead: str = "") -> str:
    return f"Expected that it {it_does}" + (f"; instead: {instead}" if instead else ", which is not so.")


class Check(Frozen):
    criterion: Criterion
    met: bool
    detail: str = ""
    evidence: str = ""
    """What happened in a test that failed."""
    places: list[Frame] = []
    """The lines that it is about."""
    skipped: bool = False
    needs_network: bool = False
    """A model's test that counts as not run, since such a test never has the network."""
    disputed: bool = False
    """It failed, and the judge has not yet said whether the program or the check is wrong."""
    strength: Literal["empty", "guard", "proof"] = "guard"
    """What a pass shows. A program that does nothing passes an empty test. Only a proof earns 'tested'."""

    @property
    def name(self) -> str:
        return self.criterion.subject if self.criterion.kind in ("test", "old test") else str(self.criterion)

    @property
    def is_example(self) -> bool:
        """A generated test that repeats one of the goal's own examples."""
        return (self.criterion.kind, self.criterion.source) == ("test", "goal")

    @property
    def is_specific(self) -> bool:
        """One test or expectation, and not a rule that every run must keep."""
        return self.criterion.kind in ("file", "output", "any-output", "test")

    @property
    def complaint(self) -> str:
        """Of one that is not met."""
        return expected_that(str(self.criterion), self.detail)

    def __str__(self) -> str:
        return f"{self.criterion} ({self.detail})" if self.detail else str(self.criterion)


class Repair(Frozen):
    origin: Origin
    author: str = ""
    """The rule's name, the lesson's id or the model's name."""
    base: int
    """The number of the attempt that it changes."""
    result: FeedbackResult
    redraft: bool = False
    hot: bool = False
    """Whether a stall raised the temperature."""
    strong: bool = False
    cause: str = ""
    """The key of the cause that it is meant for, where tests fail."""
    guess: bool = False
    """Whether a rule made it without knowing that it keeps the code's meaning."""
    undoes: list[int] = []
    """The attempts whose repairs it takes out again. Only runs of earlier releases hold any."""
    looks: list[dict[str, str]] = []
    """What the model asked to see. Only runs of earlier releases hold any."""
    unlocks: list[str] = []
    """Packages that it frees from the project's lock."""

    for_tests: bool = False
    """Whether its bounds are for the tests alone."""

    @property
    def is_from_python_2(self) -> bool:
        return self.origin == "rule" and self.author == "python 2"

    @property
    def is_pin(self) -> bool:
        return self.origin == "rule" and self.author == "pin"


class Refusal(Frozen):
    """A repair that was never run."""

    after: int
    """How many attempts there were at the time."""
    origin: Origin
    repair: Repair | None
    reason: str
    gave_up: bool = False
    """Whether the reason is the model's own, for making none."""


class Sign(Frozen):
    """What suggests that a repair hides the problem: the work that failed is no longer done."""

    text: str
    strong: bool
    """Enough to reject the repair when there is no reviewer. Only runs of earlier releases hold any that is not."""


class Hazard(Frozen):
    """What one of ruff's security rules found in code that a model wrote."""

    path: str
    line: int
    message: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.message}"


class Attempt(Frozen):
    number: int
    project: Project
    environment: Environment
    repair: Repair | None = None
    stage: Stage
    """The stage at which it failed, or 'finished' for exit code 0."""
    execution: Execution | None = None
    checks: list[Check] = []
    reach: int = 0
    """How far it ran: one more than its base for a later failure, one less for an earlier one."""
    rejected: str = ""
    """Why it may not be delivered or built on, whatever it achieved."""
    confirmation: bool = False
    """Whether this was the second, uninstrumented run of a project that had passed."""
    lost: list[str] = []
    """Checks that its base passed and it does not, which rules it out whatever it gained."""
    edit_digest: str = ""
    """Set for a model's repair that needs a review. Repairs with the same diff share it, and so their review."""
    signs: list[Sign] = []
    hazards: list[Hazard] = []
    agreement: int = 0
    """For a draft, how many differently written drafts gave its results, itself included."""
    tests_apart: TestCounts | None = None
    """Before a change, the tests of a program that fails before its command gets to them."""
    test_packages: list[str] = []
    """What the acceptance tests needed besides the project's own packages, pinned."""
    test_seconds: float = 0
    """How long they took."""
    pictures: dict[str, StoredFile] = {}
    """The images that it made, by name, for the judge to look at."""
    live: bool = False
    """Whether it, or one of its tests, behaves differently without the network. Then it is not run just to repeat."""

    @property
    def unmet(self) -> list[Check]:
        return [check for check in self.checks if check.criterion.binding and not check.met]

    @property
    def unmet_hopes(self) -> list[Check]:
        """Checks that failed, and that neither bind nor go to the judge."""
        return [one for one in self.checks if not (one.met or one.criterion.binding or one.criterion.disputable)]

    @property
    def passed(self) -> bool:
        return self.stage == "finished" and not self.unmet and not self.rejected

    @property
    def crash(self) -> Crash | None:
        return self.execution.crash if self.execution else None

    @property
    def observations(self) -> Observations:
        return self.execution.observations if self.execution else Observations()

    @property
    def tests(self) -> TestCounts | None:
        return self.execution.tests if self.execution else None

    @property
    def causes(self) -> list[Cause]:
        return self.execution.causes if self.execution else []

    def focused(self, key: str) -> "Attempt":
        """As if the cause with this key had been its first failure."""
        cause = next((cause for cause in self.causes[1:] if cause.key == key), None)
        if cause is None or self.execution is None:
            return self
        return self.model_copy(update={"execution": self.execution.focused(cause)})

    def remarks(self, kind: RemarkKind) -> list[str]:
        return [remark.text for remark in self.execution.remarks if remark.kind == kind] if self.execution else []

    def untested(self) -> "Attempt":
        """As it was before the acceptance tests ran."""
        checks = [check for check in self.checks if check.criterion.kind not in ("test", "result")]
        return self.model_copy(update={"checks": checks})

    @property
    def written(self) -> Tree:
        return self.execution.written if self.execution else {}

    @property
    def origin(self) -> Origin | None:
        """Who made the repair that led to it."""
        return self.repair.origin if self.repair else None

    @property
    def passing(self) -> set[str]:
        """The names of its tests and expectations that passed."""
        names = {check.name for check in self.checks if check.met and check.criterion.binding and check.is_specific}
        return names | self.tests.having("passed") if self.tests else names

    @property
    def is_draft(self) -> bool:
        """A first draft or a candidate beside it, or the user's project as it came."""
        return self.repair is None and not self.confirmation

    @property
    def baseline(self) -> TestCounts:
        return self.tests or self.tests_apart or TestCounts()

    @property
    def use(self) -> Use | None:
        return self.execution.use if self.execution else None
