"""A finished model call, as it is journalled."""

from .options import Role
from .project import Frozen


class Message(Frozen):
    role: str
    content: str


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
    reply: str
    finish_reason: str
    prompt_tokens: int
    completion_tokens: int
    seconds: float
    warnings: list[str] = []
    reply_cap: int = 0
    """As it was sent. 0 in calls that were stored without it."""
    other_replies: list[str] = []
    """Further whole replies to the same request. `completion_tokens` counts them too."""

    @property
    def cut_off(self) -> bool:
        return self.finish_reason in ("length", "content_filter", "error", "dropped")
