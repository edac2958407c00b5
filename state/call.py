"""A finished model call, as it is journalled."""

from typing import Any

from pydantic import Field

from .options import Role
from .project import Frozen

CUT_OFF = ("length", "content_filter", "error", "dropped")


class ToolCall(Frozen):
    id: str
    name: str
    arguments: str
    """In JSON, as the model wrote it."""


class Message(Frozen):
    role: str
    content: str
    tool_calls: list[ToolCall] = []
    tool_call_id: str = ""
    """Of the call that a tool's message answers."""
    images: list[str] = Field([], exclude=True)
    """As data URLs. They are not stored, since the attempt has their files."""
    native: dict[str, Any] = {}
    """What else the provider must be sent back with a reply, such as its signed thoughts."""


class Call(Frozen):
    step: int
    index: int
    """Its place among the calls of that step."""
    request: str
    """A digest of what was asked, so that a resumed step reuses the reply only for the same question."""
    role: Role
    model: str
    local: bool = False
    """Whether SAGE served the model itself."""
    messages: list[Message]
    """Those since its last reply."""
    reply: str
    finish_reason: str
    prompt_tokens: int
    completion_tokens: int
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    """These two are among `prompt_tokens`."""
    seconds: float
    warnings: list[str] = []
    reply_cap: int = 0
    """As it was sent. 0 in calls that were stored without it."""
    other_replies: list[str] = []
    """Further whole replies to the same request. `completion_tokens` counts them too."""
    tool_calls: list[ToolCall] = []
    lost_tool_calls: bool = False
    """Whether it was cut off among its calls, of which none is then carried out."""
    native: dict[str, Any] = {}

    @property
    def as_message(self) -> Message:
        return Message(role="assistant", content=self.reply, tool_calls=self.tool_calls, native=self.native)

    @property
    def cut_off(self) -> bool:
        return self.finish_reason in CUT_OFF
