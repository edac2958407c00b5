"""What an endpoint sent back for one request."""

from dataclasses import dataclass, field
from typing import Any

from ..state.call import ToolCall


@dataclass(frozen=True)
class Answer:
    text: str
    finish_reason: str
    prompt_tokens: int
    completion_tokens: int
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    refusal: str = ""
    from_ollama: bool = False
    from_llama_cpp: bool = False
    others: tuple[str, ...] = ()
    """Further whole replies, where several were asked for."""
    tool_calls: tuple[ToolCall, ...] = ()
    native: dict[str, Any] = field(default_factory=dict)
