"""The coder's other form of reply: blocks of text to search for, each with its replacement."""

import re

from ..state.text import with_lf
from .structured import without_thoughts

_OPENING = re.compile(r"^<{5,9} ?SEARCH[ \t]*$", re.MULTILINE)
_BLOCK = re.compile(r"\n(.*?)^={7}[ \t]*\n(.*?)^>{5,9} ?REPLACE[ \t]*$", re.MULTILINE | re.DOTALL)


def has_replacements(reply: str) -> bool:
    return bool(_OPENING.search(with_lf(without_thoughts(reply))))


def parse_replacements(reply: str) -> list[tuple[str, str]]:
    """Empty for a reply of another form. Raises ValueError for an unfinished block, since half a change is none."""
    found = []
    for text in _OPENING.split(with_lf(without_thoughts(reply)))[1:]:
        block = _BLOCK.match(text)
        if block is None:
            raise ValueError("a block lacks its ======= or its >>>>>>> REPLACE line")
        found.append((block[1], block[2]))
    return found
