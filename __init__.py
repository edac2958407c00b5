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


def __getattr__(name: str) -> object:
    """Each name is imported on first use, so that the command line starts quickly."""
    if name in __all__:
        for home in ("state.errors", "state.options", "state.run", "runs.api"):
            module = import_module(f"sagecode.{home}")
            if hasattr(module, name):
                return getattr(module, name)
    raise AttributeError(f"module 'sagecode' has no attribute {name!r}")
