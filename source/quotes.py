"""A model reads the goal and quotes it. These check the quote."""

import re
from collections.abc import Iterable

_QUOTED = re.compile(r""""([^"\n]+)"|“([^”\n]+)”|`([^`\n]+)`|(?<!\w)['\u2018]([^'\u2019\n]+)['\u2019](?!\w)""")
_BETWEEN_CLAUSES = " \t\n.,;:"
_NUMBERING = re.compile(r"(?<=\n)\s*\(?\w{1,2}[.)](?=\s|$)", re.MULTILINE)
_JOINING_WORDS = {"and", "also", "then", "but", "please", "finally"}


def is_quoted(text: str, goal: str) -> bool:
    """Whether the goal has this text between quotation marks."""
    return any(text.strip() in quotation for groups in _QUOTED.findall(goal) for quotation in groups)


def has_words(goal: str, quote: str) -> bool:
    """Whole words only, so that "test" is not found in "latest"."""
    words = quote.strip(" \"'.").split()
    return bool(words) and bool(re.search(rf"(?<!\w){_in_any_spacing(words)}(?!\w)", goal, re.IGNORECASE))


def _in_any_spacing(words: list[str]) -> str:
    return r"\s+".join(map(re.escape, words))


def clauses_of(goal: str, quotes: Iterable[str]) -> list[str]:
    """The quotes that are in the goal, as the goal has them, and then each part of it that none of them covers."""
    spans: list[tuple[int, int]] = []
    for quote in quotes:
        pattern = _in_any_spacing(quote.strip().rstrip(".").split())
        places = (found.span() for found in re.finditer(pattern, goal, re.IGNORECASE)) if pattern else ()
        # Words that the goal has twice are quoted for the place that has no clause yet.
        new = [span for span in places if span not in spans]
        free = [span for span in new if all(span[1] <= start or end <= span[0] for start, end in spans)]
        spans += (free or new)[:1]
    left, position = [], 0
    for start, end in [*sorted(spans), (len(goal), len(goal))]:
        left.append(goal[position:start] if position else f"\n{goal[:start]}")
        position = max(position, end)
    uncovered = [text.strip(_BETWEEN_CLAUSES) for text in left if _says_something(text)]
    return [*(goal[start:end] for start, end in spans), *uncovered] if spans else []


def _says_something(text: str) -> bool:
    """More than the words, marks and list numbers that stand between clauses."""
    return bool(set(re.findall(r"\w+", _NUMBERING.sub("", text).lower())) - _JOINING_WORDS)


def names_file(goal: str, path: str) -> bool:
    """Not as a part of a longer name or path."""
    return bool(re.search(rf"(?<![\w/\\.~+@#-])(?:\./)?{re.escape(path)}(?![\w~+@#-]|[./\\]\w)", goal))
