"""What a run is asked to do, apart from how it has gone so far."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from .check import Criterion
from .jobs import job_named
from .manual import Manual
from .options import KindName, Options, Required
from .paths import is_test_file
from .policy import Policy
from .profile import Profile, stored_coder, stored_tester
from .progress import Progress
from .project import Frozen, InputFile
from .replies import Part, Plan
from .stand_ins import StandIns
from .suite import Suite

if TYPE_CHECKING:
    from ..jobs.job import Job

PYTEST = "python -m pytest -q"
TESTS_AFTER = f" && {PYTEST}"


class Facts(Frozen):
    """What is true of this run, for the prompts to state."""

    python: str = ""
    network: bool = False
    versions: list[str] = []
    """What the plan's packages resolve to."""


@dataclass(frozen=True)
class Spec:
    """A view of the state's fields of the same names, with the job, the policy and the profiles that they name."""

    task: str
    goal: str
    options: Options
    hints: Sequence[str]
    inputs: Sequence[InputFile]
    plan: Plan | None
    criteria: Sequence[Criterion]
    command: str
    protected: Sequence[str]
    left_out: Sequence[str]
    folder_modes: Mapping[str, int]
    vouched_for: Sequence[str]
    kind: KindName
    facts: Facts
    reviewed_requirements: Sequence[str]
    suite: Suite
    small_model: bool
    tiny_model: bool
    judged_by_tests: bool
    """Also when a script or a Makefile starts them, which only shows once they have run."""
    missed_tools: Sequence[str] = ()
    unchecked: Sequence[str] = ()
    stand_ins: StandIns = field(default_factory=StandIns)
    earlier_manual: Manual = field(default_factory=Manual)
    specification: str = ""
    part: int = 0
    kept: Progress | None = None
    open_files: Sequence[str] = ()
    """Tests and their settings that the coder may write all the same."""

    @property
    def job(self) -> "Job":
        return job_named(self.task).given(self.goal)

    @property
    def policy(self) -> Policy:
        return self.options.policy

    @property
    def tester(self) -> Profile:
        return stored_tester(self.small_model)

    @property
    def coder(self) -> Profile:
        return stored_coder(self.tiny_model)

    @property
    def has_tester(self) -> bool:
        return self.policy.has_tester and self.options.use_model

    @property
    def required(self) -> Required:
        needs_evidence = self.job.writes_behaviour and self.policy.has_tester and not self.job.change_is_given
        return self.options.require or ("partial" if needs_evidence else "ran")

    @property
    def clauses(self) -> Sequence[str]:
        """What the user asked for, up to the part in hand. Tests name them by number, counted from 1."""
        if not (self.job.writes_behaviour and self.goal and self.options.use_model):
            return []
        if self.parts:
            return [clause for part in self.parts[: self.part + 1] for clause in part.clauses]
        return self.plan.clauses if self.plan and self.plan.clauses else [self.goal]

    @property
    def manual(self) -> Manual:
        """Examples are about the whole project, so they wait for its last part."""
        planned = self.plan.manual if self.plan else Manual()
        return self.earlier_manual.followed_by(planned.model_copy(update={"examples": []} if self.later_parts else {}))

    @property
    def words(self) -> str:
        """All that a clause may quote."""
        return f"{self.goal}\n\n{self.specification}".strip()

    @property
    def parts(self) -> list[Part]:
        return self.plan.parts if self.plan else []

    @property
    def later_parts(self) -> list[Part]:
        return self.parts[self.part + 1 :]

    @property
    def own_clauses(self) -> range:
        """The numbers of those that the part in hand adds."""
        return range(sum(len(part.clauses) for part in self.parts[: self.part]) + 1, len(self.clauses) + 1)

    @property
    def files_so_far(self) -> list[str]:
        """Those that are planned, up to the part in hand."""
        paths = [file.path for file in self.plan.files] if self.plan else []
        due = {path for part in self.parts[: self.part + 1] for path in part.files}
        return [path for path in paths if path in due or not self.parts]

    @property
    def functions(self) -> list[str]:
        """Their names, if the planner found that the goal asks for functions and nothing else."""
        return self.plan.functions if self.plan and self.job.from_scratch and self.policy.knows_kinds else []

    @property
    def most_drafts(self) -> int:
        if not self.policy.allows_candidates:
            return 1
        return self.coder.drafts if self.options.candidates == 1 else self.options.candidates

    @property
    def may_compare_drafts(self) -> bool:
        return self.job.from_scratch and self.policy.compares_attempts

    def for_first_draft(self) -> "Spec":
        """The coder writes what the plan lists. Of a user's tests, only where the request asks for that."""
        if self.plan is None or not (self.job.from_scratch or self.plan.edits_tests):
            return self
        given = {file.path for file in self.inputs}
        planned = [file.path for file in self.plan.files if file.path not in given]
        return replace(self, open_files=list(filter(is_test_file, planned)))

    @property
    def empty_folders(self) -> list[str]:
        """Those of the user's project, which its code may expect to find."""
        return [name for name in self.left_out if name.endswith("/")]

    def binding(self, kind: str) -> list[str]:
        """The subjects of the criteria of this kind that must be met."""
        return [criterion.subject for criterion in self.criteria if criterion.binding and criterion.kind == kind]

    def left_out_as(self, path: str) -> str | None:
        """The file or folder of the user's that SAGE did not take, and that `path` is or lies in."""
        return next((name for name in self.left_out if path == name or path.startswith(f"{name}/")), None)

    @property
    def adds_tests(self) -> bool:
        """SAGE runs the project's tests after its program, though no command asked for them."""
        return self.command.endswith(TESTS_AFTER) and self.options.command is None

    def program_only(self) -> "Spec":
        """Without the tests that SAGE adds."""
        if not self.adds_tests:
            return self
        return replace(self, command=self.command.removesuffix(TESTS_AFTER), judged_by_tests=False)
