"""Shortening the start of a command that runs a project, most of which goes on imports."""

from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from importlib import import_module

from pydantic import BaseModel

from ..sandbox.isolation import choose_isolation
from ..threads import in_background


@contextmanager
def starting_fast() -> Iterator[None]:
    """For a process of SAGE's own, and never a caller's."""
    # The answer is kept, and any trouble shows when the run asks again.
    trying_the_sandbox = in_background(choose_isolation)
    import_module("..state.run", __package__)  # every run uses these models
    # LangGraph's libraries define hundreds more, and each of those is now built only if it is used.
    BaseModel.model_config["defer_build"] = True
    try:
        yield
    finally:
        BaseModel.model_config.pop("defer_build", None)
        wait([trying_the_sandbox])
