"""Noticing that a server cut a prompt and said nothing, as Ollama does."""

import re
from dataclasses import dataclass

from ..state.call import Message
from .prompt import size_of

# English and code come to 3 to 5 characters a token. Beyond this, the server cannot have read it all.
_TOO_MANY_CHARACTERS_A_TOKEN = 6
_SMALLEST_REAL_CONTEXT = 1024
_TOKENS_OF_SLACK = 4


@dataclass(frozen=True)
class Truncation:
    warning: str
    prompt_limit: int | None
    """In characters. None when the server's count is too low to go by."""


def truncation_of(sent: list[Message], counted: int, ollama_context: int | None) -> Truncation | None:
    """`counted` is the server's count of the prompt's tokens."""
    if ollama_context:
        # Ollama cuts a prompt to the whole context or, in later releases, to half of it.
        half = ollama_context // 2
        if counted < ollama_context - _TOKENS_OF_SLACK and not half <= counted <= half + _TOKENS_OF_SLACK:
            return None
        warning = (
            f"Ollama seems to truncate prompts: this model's context is only {ollama_context:,} tokens. "
            "Raise it with OLLAMA_CONTEXT_LENGTH, or with num_ctx in the Modelfile."
        )
        return Truncation(warning, min(ollama_context * 2, size_of(sent) * 2 // 3))
    # Runs of spaces and rules of dashes pack far more into a token than other text does.
    dense = sum(len(re.sub(r"(.)\1{2,}", r"\1", message.content)) for message in sent)
    if dense < 4000 or not 0 < counted * _TOO_MANY_CHARACTERS_A_TOKEN < dense:
        return None
    warning = (
        f"The server seems to truncate prompts: it counted {counted} tokens in {size_of(sent)} characters. "
        "Raise its context length."
    )
    return Truncation(warning, counted * 3 if counted >= _SMALLEST_REAL_CONTEXT else None)
