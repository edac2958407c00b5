"""A prompt made of sections, which shrinks by priority when a model's context is too small."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from importlib.resources import files

from ..masking.mask import Mask
from ..state.call import Message
from ..state.paths import PYTHON_SUFFIXES
from ..state.text import shorten, storable, without_colours

_SMALLEST_USEFUL_SECTION = 300
_DROPPED = "(Dropped to fit the context. Call the tool again if you need it.)"
_ABOUT_PLACEHOLDERS = "Each <secret-N> stands for a value that is kept from you. Where you need it, copy it exactly."


class Priority(IntEnum):
    BACKGROUND = 0
    USEFUL = 1
    IMPORTANT = 2
    REQUIRED = 3
    """Never trimmed: a file that is to be rewritten, for one, must be seen whole."""


@dataclass(frozen=True)
class Section:
    text: str
    priority: Priority = Priority.REQUIRED
    with_tools: bool | None = None
    """Whether it is only for a model that has tools, or only for one that has none."""


@dataclass(frozen=True)
class Prompt:
    instructions: str
    """The name of a file under prompts/. It never changes, so it goes first, where servers can cache it."""
    sections: tuple[Section, ...]
    turns: tuple[Message, ...] = ()
    """What has been said since. It only ever grows, so that a server can reuse what it has read."""
    images: tuple[str, ...] = ()
    """As data URLs, which follow the sections."""

    def suited(self, has_tools: bool) -> "Prompt":
        return replace(self, sections=tuple(one for one in self.sections if one.with_tools in (None, has_tools)))

    def followed_by(self, *turns: Message) -> "Prompt":
        return replace(self, turns=(*self.turns, *turns))

    def plus(self, text: str) -> "Prompt":
        return replace(self, sections=(*self.sections, Section(text)))

    def masked(self, mask: Mask) -> "Prompt":
        texts = [section.text for section in self.sections]
        hidden = mask.hide(texts)
        sections = [replace(section, text=text) for section, text in zip(self.sections, hidden, strict=True)]
        turns = [turn if turn.role == "assistant" else mask.hide(turn) for turn in self.turns]
        is_masked = hidden != texts or any("<secret-" in turn.content for turn in turns)
        about = [Section(_ABOUT_PLACEHOLDERS)] if is_masked else []
        return replace(self, sections=(*about, *sections), turns=tuple(turns))

    def messages(self, limit: int | None = None) -> list[Message]:
        """Within `limit` characters, unless the required sections alone are longer."""
        system = files(__package__).joinpath(f"prompts/{self.instructions}.txt").read_text("utf-8").strip()
        texts = [self._as_sent(section.text) for section in self.sections]
        turns = self.turns if limit is None else _fitted(self.turns, limit - len(system) - sum(map(len, texts)), limit)
        expendable_first = sorted(range(len(texts)), key=lambda index: (self.sections[index].priority, -index))
        for index in expendable_first:
            excess = 0 if limit is None else len(system) + sum(len(text) + 2 for text in texts) + size_of(turns) - limit
            if excess <= 0 or self.sections[index].priority == Priority.REQUIRED:
                break
            room = len(texts[index]) - excess - 50
            texts[index] = shorten(texts[index], room) if room >= _SMALLEST_USEFUL_SECTION else ""
        user = storable("\n\n".join(filter(None, texts)))
        question = Message(role="user", content=user, images=list(self.images))
        return [Message(role="system", content=system), question, *turns]

    def _as_sent(self, text: str) -> str:
        """Quoted source keeps every character, since it may be written back. So do the published method's prompts."""
        is_source = text.partition("\n")[2].startswith("```")
        return text if is_source or self.instructions.startswith("paper-") else without_colours(text)


def _fitted(turns: tuple[Message, ...], room: int, limit: int) -> tuple[Message, ...]:
    """Without the oldest tool results. They go a quarter of the limit at a time, since each change voids the cache."""
    step = limit // 4 + 1
    excess = math.ceil((size_of(turns) - room) / step) * step
    latest = max((index for index, turn in enumerate(turns) if turn.tool_calls), default=0)
    kept = list(turns)
    for index, turn in enumerate(turns):
        if turn.role == "tool" and excess > 0 and len(turn.content) > len(_DROPPED):
            text = _DROPPED if index < latest else shorten(turn.content, step // (len(turns) - latest) + 100)
            kept[index] = turn.model_copy(update={"content": text})
            excess -= len(turn.content) - len(text)
    return tuple(kept)


def size_of(messages: Sequence[Message]) -> int:
    return sum(len(one.content) + sum(len(call.arguments) for call in one.tool_calls) for one in messages)


def estimated_tokens(characters: int) -> int:
    """A little high for English and code, which is the safe side for a budget."""
    return characters * 2 // 7 + 1


def fenced(path: str, text: str) -> str:
    fence = "```"
    while fence in text:
        fence += "`"
    return f"{path}\n{fence}{'python' if path.endswith(PYTHON_SUFFIXES) else ''}\n{text.rstrip()}\n{fence}"
