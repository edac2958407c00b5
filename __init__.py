"""SAGE turns a goal in plain words into a Python project that runs. docs/python-api.md describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING

# pytest loads this file outside the package, so it may hold no relative import.
if TYPE_CHECKING:
    from sagecode.runs.api import history, resume, run
    from sagecode.state.errors import InputError, SageError, UnavailableError
    from sagecode.state.options import Options
    from sagecode.state.run import Result, RunState

__all__ = ["InputError", "Options", "Result", "RunState", "SageError", "UnavailableError", "history", "resume", "run"]

_HOMES = {
    "runs.api": ("history", "resume", "run"),
    "state.errors": ("InputError", "SageError", "UnavailableError"),
    "state.options": ("Options",),
    "state.run": ("Result", "RunState"),
}


def __getattr__(name: str) -> object:
    """Each name is imported on first use, so that the command line starts quickly."""
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"sagecode.{module}"), name)
    raise AttributeError(f"module 'sagecode' has no attribute {name!r}")
