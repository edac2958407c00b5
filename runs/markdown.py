"""Text from programs and models, made to stay text in Markdown."""

import re
from collections.abc import Iterable

from ..state.account import Statement
from ..state.text import shorten, visible


def code(text: str) -> str:
    line = shorten(" ".join(visible(text).split()), 400)
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    padding = " " if "`" in line or not line else ""
    return f"{fence}{padding}{line}{padding}{fence}"


def prose(text: str) -> str:
    """Nothing in it may become markup, a link or a mention. What it has between backticks stays code."""
    pieces = re.split(r"`([^`]+)`", shorten(" ".join(visible(text).split()), 1500))
    parts = [code(piece) if number % 2 else _escaped(piece) for number, piece in enumerate(pieces)]
    joined = ""
    for part in parts:
        joined += f" {part}" if joined.endswith("`") and part.startswith("`") else part  # or two fences become one
    return joined


def _escaped(text: str) -> str:
    """A forge links addresses, names and numbers even when they are escaped, but not in code."""
    active = r"(?i)\S*(?:[\\`*_\[\]<>&|~@#$]|://|www\.|gh-\d)\S*?(?=[.,;:]?(?:\s|$))"
    return re.sub(active, lambda word: code(word[0]), text)


def statements(account: Iterable[Statement]) -> str:
    blocks = ["\n".join([one.sentence, *(f"- {prose(item)}" for item in one.items)]) for one in account]
    return "\n\n".join(blocks)


def code_block(text: str, language: str = "") -> str:
    fence = "`" * max(max(map(len, re.findall("`+", text)), default=0) + 1, 3)
    return f"{fence}{language}\n{visible(text).rstrip()}\n{fence}"
