"""A model reads the goal and quotes it. These check the quote."""

import re

_QUOTED = re.compile(r""""([^"\n]+)"|“([^”\n]+)”|`([^`\n]+)`|(?<!\w)['\u2018]([^'\u2019\n]+)['\u2019](?!\w)""")


def is_quoted(text: str, goal: str) -> bool:
    """Whether the goal has this text between quotation marks."""
    return any(text.strip() in quotation for groups in _QUOTED.findall(goal) for quotation in groups)


def has_words(goal: str, quote: str) -> bool:
    """Whole words only, so that "test" is not found in "latest"."""
    words = quote.strip(" \"'.").split()
    pattern = r"\s+".join(map(re.escape, words))
    return bool(words) and bool(re.search(rf"(?<!\w){pattern}(?!\w)", goal, re.IGNORECASE))


def names_file(goal: str, path: str) -> bool:
    """Not as a part of a longer name or path."""
    return bool(re.search(rf"(?<![\w/\\.~+@#-])(?:\./)?{re.escape(path)}(?![\w~+@#-]|[./\\]\w)", goal))
