"""What a run is asked to do, apart from how it has gone so far."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from .attempt import Criterion
from .options import KindName, Options
from .paths import is_test_file
from .project import Frozen, InputFile
from .replies import Plan
from .suite import Suite

Task = Literal["run", "fix", "change", "check", "upgrade"]

_DRAFTS_OF_A_TINY_MODEL = 5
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
    """A view of the state's fields of the same names, and the one place that says what each task means."""

    task: Task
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
    open_files: Sequence[str] = ()
    """Tests and their settings that the coder may write all the same."""

    @property
    def generated(self) -> bool:
        """SAGE writes the project. Otherwise it is the user's, and attempt 1 is the project as it came."""
        return self.task == "run"

    @property
    def changes_behaviour(self) -> bool:
        """The goal asks for something that the user's project does not do yet, or describes a bug in it."""
        return self.plans_a_change or (self.only_repairs and bool(self.goal))

    @property
    def plans_a_change(self) -> bool:
        """The planner and the coder make the first try. A described bug goes to feedback, like any failure."""
        return self.task == "change"

    @property
    def has_tester(self) -> bool:
        return self.options.uses("tests") and self.options.use_model

    @property
    def functions(self) -> list[str]:
        """Their names, if a tiny model found that the goal asks for functions and nothing else."""
        return self.plan.functions if self.plan and self.generated and self.options.adaptive else []

    @property
    def most_drafts(self) -> int:
        if not self.options.uses("candidates"):
            return 1
        is_unset = self.options.candidates == 1
        return _DRAFTS_OF_A_TINY_MODEL if is_unset and self.tiny_model else self.options.candidates

    def for_first_draft(self) -> "Spec":
        """The coder writes what the plan lists. Of a user's tests, only where the request asks for that."""
        if self.plan is None or not (self.generated or self.plan.edits_tests):
            return self
        given = {file.path for file in self.inputs}
        planned = [file.path for file in self.plan.files if file.path not in given]
        return replace(self, open_files=list(filter(is_test_file, planned)))

    @property
    def only_repairs(self) -> bool:
        """The user's project is to do what it was written to do, and no more."""
        return self.task in ("fix", "upgrade")

    @property
    def upgrades(self) -> bool:
        """Attempt 1 must work, and is the standard. Attempt 2 is the same code with its bounds raised."""
        return self.task == "upgrade"

    @property
    def may_describe_a_bug(self) -> bool:
        return self.task == "fix"

    @property
    def excuses_old_failures(self) -> bool:
        """Tests that fail on the project as it came may go on failing."""
        return self.changes_behaviour or self.upgrades

    @property
    def runs_once(self) -> bool:
        """No model is asked, and no confirming run follows."""
        return self.task == "check"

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
