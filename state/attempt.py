"""One project, the repair that led to it, and what came of running it."""

from typing import Literal

from .check import Check
from .execution import Cause, Crash, Execution, Observations, RemarkKind, TestCounts, Use
from .project import Environment, Frozen, Project, StoredFile, Tree
from .replies import FeedbackResult

Origin = Literal["lesson", "rule", "model", "user"]
Stage = Literal["install", "compile", "run", "finished"]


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
