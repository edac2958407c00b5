"""A tool's arguments, as they were given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Order:
    task: str
    path: str | None
    goal: str
    apply: bool
    inputs: Sequence[str]
    packages: Sequence[str]
    options: Mapping[str, Any]
    """Fields of `Options`."""
    limits: Mapping[str, Any]
    """The two fields of `Settings` that a call may choose: the Python version and the time limit."""
