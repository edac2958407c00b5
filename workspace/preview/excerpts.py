"""Pieces of a user's file, cut to size and safe to put in a prompt."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from ...state.text import with_lf

LIMIT = 1200
"""Characters in one file's preview."""


class Text(NamedTuple):
    content: str
    codec: str

    @property
    def options(self) -> str:
        """Keyword arguments for `open()`."""
        return f'encoding="{self.codec}"'


def printable(text: str) -> str:
    """With everything invisible spelled out as Python would, but for spaces and line ends."""
    return "".join(char if char.isprintable() or char == "\n" else ascii(char)[1:-1] for char in text)


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def literal(text: str, limit: int = 80) -> str:
    """A Python string literal, in which stray spaces and control characters show."""
    return printable(json.dumps(clip(text, limit), ensure_ascii=False))


def listing(items: Sequence[str], limit: int) -> str:
    """As many whole items as fit, and how many do not."""
    length = 0
    for index, item in enumerate(items):
        length += len(item) + 2
        if index and length > limit:
            return ", ".join(items[:index]) + f", … {len(items) - index} more"
    return ", ".join(items)


def count_lines(text: str) -> int:
    ends = text.count("\n")
    if "\r" in text:
        ends += text.count("\r") - text.count("\r\n")
    return ends + (not text.endswith(("\n", "\r")))


def first_lines(text: str) -> str:
    lines = [line for line in with_lf(text[:20_000]).split("\n") if line.strip()]
    return clip("\n".join(clip(printable(line[:200]), 120) for line in lines[:5]), 320)
