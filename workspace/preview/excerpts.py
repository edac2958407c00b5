"""Pieces of a user's file, cut to size and safe to put in a prompt."""

import json
from collections.abc import Sequence

LIMIT = 2400
"""Characters in one file's preview."""
WITHHELD = "[secret]"
"""For a column of secrets, whose samples come from further into a large file than is searched."""


def printable(text: str) -> str:
    """On one line, with everything invisible spelled out as Python would, but for spaces."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def literal(text: str, limit: int = 60) -> str:
    """A Python string literal, in which stray spaces and control characters show."""
    return printable(json.dumps(clip(text, limit), ensure_ascii=False))


def as_written(value: str) -> str:
    """For a value that has its own quotes if it is text."""
    return printable(clip(value, 60))


def numbered(number: int, line: str, limit: int = 160) -> str:
    return f"{number}: " + clip(printable(line[: limit + 2].rstrip("\r\n")), limit)


def listing(items: Sequence[str], limit: int, separator: str = ", ") -> str:
    """As many whole items as fit, and how many do not."""
    length = 0
    for index, item in enumerate(items):
        length += len(item) + len(separator)
        if index and length > limit:
            return separator.join([*items[:index], f"… {len(items) - index} more"])
    return separator.join(items)
