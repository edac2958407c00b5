"""The coder's other form of reply: blocks of text to search for, each with its replacement."""

import re
from typing import NamedTuple

from ..state.text import with_lf
from .structured import without_thoughts

_OPENING = re.compile(r"^<{5,9} ?SEARCH[ \t]*$", re.MULTILINE)
_BLOCK = re.compile(r"\n(.*?)^={7}[ \t]*\n(.*?)^>{5,9} ?REPLACE[ \t]*$", re.MULTILINE | re.DOTALL)


class Replacement(NamedTuple):
    find: str
    replace: str
    heading: str
    """The line above it, which may name its file."""


def has_replacements(reply: str) -> bool:
    return bool(_OPENING.search(with_lf(without_thoughts(reply))))


def parse_replacements(reply: str) -> list[Replacement]:
    """Empty for a reply of another form. Raises ValueError for an unfinished block, since half a change is none."""
    found = []
    before, *texts = _OPENING.split(with_lf(without_thoughts(reply)))
    for text in texts:
        block = _BLOCK.match(text)
        if block is None:
            raise ValueError("a block lacks its ======= or its >>>>>>> REPLACE line")
        lines = [line for line in before.split("\n") if line.strip() and not line.startswith("```")]
        found.append(Replacement(block[1], block[2], lines[-1].strip("`*#: ").removeprefix("./") if lines else ""))
        before = text[block.end() :]
    return found
