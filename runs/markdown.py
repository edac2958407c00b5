"""Text from programs and models, made to stay text in Markdown."""

import re

from ..state.text import shorten, visible


def code(text: str) -> str:
    line = shorten(" ".join(visible(text).split()), 400)
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"


def prose(text: str) -> str:
    """Nothing in it may become markup, a link or a mention. What it has between backticks stays code."""
    pieces = re.split(r"`([^`]+)`", shorten(" ".join(visible(text).split()), 1500))
    return "".join(code(piece) if number % 2 else _escaped(piece) for number, piece in enumerate(pieces))


def _escaped(text: str) -> str:
    """A forge links addresses, names and numbers even when they are escaped, but not in code."""
    return re.sub(r"\S*(?:[\\`*_\[\]<>&|~@#$]|://|www\.)\S*?(?=[.,;:]?(?:\s|$))", lambda word: code(word[0]), text)


def code_block(text: str, language: str = "") -> str:
    fence = "`" * max(max(map(len, re.findall("`+", text)), default=0) + 1, 3)
    return f"{fence}{language}\n{visible(text).rstrip()}\n{fence}"
