"""Finding the one place that an edit means, when its `find` is not quite what the file has."""

import difflib
import re
from collections.abc import Sequence

from ..llm.prompt import fenced
from ..source.syntax import compiles, is_too_large
from ..state.paths import PYTHON_SUFFIXES

_MOST_LINES_SHOWN = 20
_MOST_PLACES_SHOWN = 3
_LONGEST_TOKEN = 200
_TOKEN = re.compile(
    r"""\\[nrt]  # an escape is no part of the word after it
    | \d+(?:\.\d+)*[eE][-+]\d+ | \d+(?:\.\d+)+\w* | (?<!\w)\.\d+
    | \w+
    | (?:\*\*|//|<<|>>)=? | -> | [-+*/%&|^@<>=!:~]=+""",
    re.VERBOSE,
)
_HYPHENATED = re.compile(r"\w+(?:-\w+)+")


class NoSinglePlace(ValueError):
    """The message shows what the file really has."""


def replaced(path: str, text: str, find: str, replace: str) -> str:
    """Spaces and line breaks may differ from the file's, and nothing else. Raises NoSinglePlace."""
    if len(starts := occurrences(path, text, find)) == 1:
        return _exactly(path, text, starts[0], find, replace)
    places = _places(path, text, find)
    if len(places) == 1:
        return _put(text, places[0], find, replace)
    if places:
        raise NoSinglePlace(_several(path, text, places))
    raise NoSinglePlace(_nearest(path, text, find))


def occurrences(path: str, text: str, find: str) -> list[int]:
    """Where the text has exactly this, as whole tokens: `x = 1` is not in `max = 10`, nor in `x = 1.5`."""
    starts = []
    start = text.find(find)
    while start >= 0:
        if _is_whole(path, text, start, start + len(find)):
            starts.append(start)
        start = text.find(find, start + 1)
    return starts


def _is_whole(path: str, text: str, start: int, end: int) -> bool:
    """Outside Python, a hyphen joins words, as in the name of a package or of a CSS class."""
    patterns = [_TOKEN] if path.endswith(PYTHON_SUFFIXES) else [_TOKEN, _HYPHENATED]
    return not any(
        token.start() < edge < token.end()
        for edge in (start, end)
        for pattern in patterns
        for token in pattern.finditer(text, max(edge - _LONGEST_TOKEN, 0), edge + _LONGEST_TOKEN)
    )


def _exactly(path: str, text: str, start: int, find: str, replace: str) -> str:
    """A line that lacks its indentation is still found exactly, and its replacement then lacks it too."""
    exact = text[:start] + replace + text[start + len(find) :]
    if not path.endswith(".py") or is_too_large(exact) or compiles(exact.encode()):
        return exact
    places = _places(path, text, find)
    indented = _put(text, places[0], find, replace) if len(places) == 1 else exact
    return indented if compiles(indented.encode()) else exact


def _places(path: str, text: str, find: str) -> list[re.Match[str]]:
    """Any spaces may differ, as long as words stay apart."""
    pattern = ""
    previous_is_word = False
    for token in re.findall(r"\w+|\S", find):
        is_word = bool(re.match(r"\w", token))
        if pattern:
            pattern += r"\s+" if is_word and previous_is_word else r"\s*"
        pattern += re.escape(token)
        previous_is_word = is_word
    return [place for place in re.finditer(pattern, text) if _is_whole(path, text, *place.span())] if pattern else []


def _put(text: str, place: re.Match[str], find: str, replace: str) -> str:
    start, end = place.span()
    line_start = text.rfind("\n", 0, start) + 1
    before = text[line_start:start]
    real = (before + place[0]).split("\n")
    given = find.strip("\n").split("\n")
    if before.strip():
        return text[:start] + "\n".join(_reindented(replace, given, real)).strip() + text[end:]
    if not replace.strip() and text.startswith("\n", end):
        return text[:line_start] + text[end + 1 :]
    return text[:line_start] + "\n".join(_reindented(replace, given, real)) + text[end:]


def _reindented(replace: str, given: Sequence[str], real: Sequence[str]) -> list[str]:
    """The replacement is taken to be indented as wrongly as the `find` that came with it."""
    given, real = [line for line in given if line.strip()], [line for line in real if line.strip()]
    pairs = list(zip(map(_indent, given), map(_indent, real), strict=False))
    if len(given) != len(real):
        pairs = pairs[:1]
    depths = dict(reversed(pairs))
    lines = []
    for line in replace.rstrip().lstrip("\n").split("\n"):
        if not line.strip():
            lines.append("")
        elif not lines and _indent(line) == pairs[0][0]:
            lines.append(pairs[0][1] + line.lstrip())
        else:
            lines.append(_real_indent(_indent(line), depths) + line.lstrip())
    return lines


def _real_indent(indent: str, depths: dict[str, str]) -> str:
    nearest = min(depths, key=lambda known: abs(len(known) - len(indent)))
    real = depths[nearest]
    further = len(indent) - len(nearest)
    if "\t" in real and "\t" not in indent:
        return "\t" * (len(real) + further // 4)
    if further < 0:
        return real[:further]
    return real + indent[len(nearest) :]


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _several(path: str, text: str, places: Sequence[re.Match[str]]) -> str:
    lines = text.split("\n")
    parts = [f"the text to find occurs {len(places)} times in {path}, so add a line that tells them apart:"]
    for place in places[:_MOST_PLACES_SHOWN]:
        first = text.count("\n", 0, place.start())
        parts.append(_quoted(path, lines, first - 2, first + place[0].count("\n") + 2))
    return "\n".join(parts)


def _nearest(path: str, text: str, find: str) -> str:
    lines, wanted = text.split("\n"), find.strip().split("\n")
    bare = [line.strip() for line in lines]
    offset, longest = max(enumerate(wanted), key=lambda pair: len(pair[1].strip()))
    close = difflib.get_close_matches(longest.strip(), bare, n=1, cutoff=0.5)
    if not close or not find.strip():
        return f"{path} has nothing like the text to find"

    def likeness(start: int) -> float:
        return difflib.SequenceMatcher(None, bare[start : start + len(wanted)], list(map(str.strip, wanted))).ratio()

    first = max((max(number - offset, 0) for number, line in enumerate(bare) if line == close[0]), key=likeness)
    nearest = _quoted(path, lines, first - 2, first + len(wanted) + 2)
    return f"the text to find is not in {path}. The nearest is:\n{nearest}"


def _quoted(path: str, lines: Sequence[str], start: int, stop: int) -> str:
    start = max(start, 0)
    shown = [line[:300] for line in lines[start:stop][:_MOST_LINES_SHOWN]]
    return fenced(f"{path}, from line {start + 1}", "\n".join(shown))
