"""SAGE turns a goal in plain words into a Python project that runs. docs/python-api.md describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING

# pytest loads this file outside the package, so it may hold no relative import.
if TYPE_CHECKING:
    from sagecode.runs.api import audit, change, check, fix, history, resume, run, upgrade
    from sagecode.runs.following import Progress
    from sagecode.state.errors import InputError, SageError, UnavailableError
    from sagecode.state.options import Options
    from sagecode.state.run import Result, RunState

__all__ = [
    "InputError",
    "Options",
    "Progress",
    "Result",
    "RunState",
    "SageError",
    "UnavailableError",
    "audit",
    "change",
    "check",
    "fix",
    "history",
    "resume",
    "run",
    "upgrade",
]


_HOMES = dict.fromkeys(__all__, "runs.api") | {
    "InputError": "state.errors",
    "SageError": "state.errors",
    "UnavailableError": "state.errors",
    "Options": "state.options",
    "Progress": "runs.following",
    "Result": "state.run",
    "RunState": "state.run",
}


def __getattr__(name: str) -> object:
    """Each name is imported on first use, so that the command line starts quickly."""
    if name in _HOMES:
        return getattr(import_module(f"sagecode.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'sagecode' has no attribute {name!r}")
