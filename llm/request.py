"""One question for a model."""

from dataclasses import dataclass

from pydantic import BaseModel

from ..state.errors import UnavailableError
from ..state.options import Role
from .prompt import Prompt


@dataclass(frozen=True)
class ModelRequest:
    role: Role
    prompt: Prompt
    schema: type[BaseModel] | None = None
    temperature: float | None = None
    strong: bool = False
    reply_cap: int = 16_384


class RequestRefused(UnavailableError):
    """The endpoint works, and will not take this request."""
