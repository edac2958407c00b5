"""What a run showed about the project that it delivers."""

from typing import Literal

from .check import CheckSource
from .project import Frozen

Assurance = Literal["none", "ran", "agreed", "partial", "tested"]


class ReportedCheck(Frozen):
    name: str
    source: CheckSource
    outcome: Literal["passed", "failed", "withdrawn", "skipped"]
    reason: str = ""


class Clause(Frozen):
    """One thing that the user asked for, in their own words."""

    text: str
    checks: list[str]
    outcome: Literal["passed", "failed", "untested"]


class Survivor(Frozen):
    """A planted fault that no test noticed."""

    where: str
    change: str


class Mutants(Frozen):
    tried: int = 0
    caught: int = 0
    survivors: list[Survivor] = []


class Shown(Frozen):
    assurance: Assurance
    checks: list[ReportedCheck]
    clauses: list[Clause] = []
    mutants: Mutants = Mutants()
    assumptions: list[str] = []
    gaps: list[str] = []
