"""What a benchmark stores. Field names are part of the stored format."""

from typing import Literal

from pydantic import BaseModel, Field

from ..state.project import Frozen
from ..state.shown import Assurance

RECORDS_FORMAT = 1

Suite = Literal["build", "repair", "releases", "verdicts"]

MOST_SLIPS = 9
REFERENCE = "reference"
VERSION_ARMS = (REFERENCE, *(f"slip-{number}" for number in range(1, MOST_SLIPS + 1)))
"""The arms of the verdicts suite. Each is a stored version of the task, and a task has as many as it has versions."""


class TaskLabel(Frozen):
    name: str
    tier: str = ""
    kind: str = ""
    """The kind of fault that the task is built to cause, or the kind of application that it asks for."""
    digest: str = ""
    """Of the task's content, so that trials of an edited task are not pooled with earlier ones."""
    slips: list[str] = Field([], exclude_if=lambda names: not names)
    """The names of its wrong versions, in the verdicts suite."""

    @property
    def versions(self) -> dict[str, str]:
        """Their names, by arm."""
        return dict(zip(VERSION_ARMS, [REFERENCE, *self.slips], strict=False))


class Setup(Frozen):
    """What was to be run. Each task, sample and arm is one trial; one with no record is missing, not failed."""

    name: str
    suite: Suite = "build"
    model: str = ""
    max_iterations: int = 5
    max_tokens: int = 200_000
    samples: int = Field(1, ge=1)
    arms: list[str]
    tasks: list[TaskLabel]
    conditions: str = ""
    """A digest of the other settings that could change a result."""
    candidates: int = Field(1, ge=1, le=20)
    """The most drafts that adaptive and its variants may draw."""

    def arms_of(self, task: TaskLabel) -> list[str]:
        return [arm for arm in self.arms if self.suite != "verdicts" or arm in task.versions]


class Trial(Frozen):
    task: str
    sample: int
    """From 1."""
    arm: str
    run_id: str
    verified: bool
    """SAGE's own verdict."""
    passed: bool
    """The grader's verdict on what was delivered."""
    first_draft_passed: bool
    """The grader's verdict on this arm's first attempt."""
    reason: str = ""
    """Why the grader failed the delivery."""
    stop_reason: str = ""
    iterations: int = Field(ge=0)
    model_calls: int = Field(ge=0)
    prompt_tokens: int = Field(ge=0)
    completion_tokens: int = Field(ge=0)
    seconds: float = Field(ge=0)
    """Like the tokens, these include the plan and the first draft that the arms share."""
    pins: list[str] | None = None
    """Bounds in the delivery that hold a library back in place of a migration. None where that was not recorded."""
    tests_passed: int | None = None
    """Of a release's own tests, as the grader counted them."""
    tests_wanted: int | None = None
    """How many passed in the release's own time."""
    assurance: Assurance | None = None
    """How much SAGE said that it had shown. None where that was not recorded."""
    attempts: int | None = Field(None, ge=0)
    """Versions of the project that were run: drafts, and repairs by anyone. None where that was not recorded."""

    @property
    def identity(self) -> tuple[str, int, str]:
        return self.task, self.sample, self.arm

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens


class Records(BaseModel):
    """A whole benchmark, as `sage bench report --format records` prints it."""

    format: int = RECORDS_FORMAT
    setup: Setup
    trials: list[Trial] = []
