"""What a run showed about the project that it delivers."""

from typing import Literal

from .attempt import CheckSource
from .project import Frozen

Assurance = Literal["none", "ran", "agreed", "tested"]


class ReportedCheck(Frozen):
    name: str
    source: CheckSource
    outcome: Literal["passed", "failed", "withdrawn", "skipped"]
    reason: str = ""


class Shown(Frozen):
    assurance: Assurance
    checks: list[ReportedCheck]
