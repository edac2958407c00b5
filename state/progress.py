"""Where the work on one part of a large project stands."""

from .attempt import Attempt, Refusal, Repair
from .challenge import Challenge
from .diagnosis import Diagnosis, Reference
from .project import Frozen, Project
from .suite import Suite


class Progress(Frozen):
    """The state's fields of the same names. Each part goes through the loop as a project does, from these defaults."""

    part: int
    project: Project
    suite: Suite
    iterations: int = 0
    steered_at: int = 0
    attempts: list[Attempt] = []
    refusals: list[Refusal] = []
    diagnoses: list[Diagnosis] = []
    references: list[Reference] = []
    repair: Repair | None = None
    challenge: Challenge = Challenge()
    spare_drafts: list[Project] = []
