"""One question for a model."""

from dataclasses import dataclass

from pydantic import BaseModel

from ..state.conversation import Desk
from ..state.errors import UnavailableError
from ..state.options import Role
from .prompt import Prompt

USUAL_REPLY_CAP = 16_384
LARGEST_REPLY_CAP = 128_000
MOST_CHOICES = 4
"""Replies to one request. The built-in server writes this many side by side."""


@dataclass(frozen=True)
class ModelRequest:
    role: Role
    prompt: Prompt
    schema: type[BaseModel] | None = None
    temperature: float | None = None
    strong: bool = False
    reply_cap: int = USUAL_REPLY_CAP
    wanted_files: tuple[str, ...] = ()
    """When there are any, the reply may be stopped after the last of them."""
    explains_first: bool = False
    """Whether its one file is to follow some words, and not open the reply."""
    longest_reply: int = LARGEST_REPLY_CAP
    """In tokens. Unlike `reply_cap`, it does not grow for a model that thinks."""
    choices: int = 1
    """More replies than one are a wish, which many servers ignore."""
    desk: Desk | None = None
    """Where its tools would work. With none, it gets no tools."""
    tools: tuple[str, ...] = ()
    """The names of those that it is offered, which the caller fills in."""
    must_reply: bool = False
    """Whether it may call no more of them."""


class ToolsRefused(Exception):
    """The endpoint takes no tools, which is now remembered."""


class RequestRefused(UnavailableError):
    """The endpoint works, and will not take this request."""
