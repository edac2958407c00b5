"""The coder's reply: for each file, its path on a line, then a fenced block."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..state.paths import PYTHON_SUFFIXES
from ..state.text import with_lf
from .replacements import has_replacements
from .structured import without_thoughts

_FENCE = re.compile(r"^( {0,4})(`{3,}|~{3,})\s*([^`]*?)\s*$")
_PATH = r"[\w./\\:~+@-]*(?:\w\.[A-Za-z]\w{0,9}|Makefile|Dockerfile|\.gitignore|\.env)"
_PATH_LINE = re.compile(
    rf"^[\s#*`>=_-]*?(?:\d+[.)]\s+)?[*`]*(?:(?:file(?: ?name)?|path)\W*?:[\s*]*)?[`'\"*]*({_PATH})[\s`'\"*:=-]*$",
    re.IGNORECASE,
)
_NOT_SOURCE = {"bash", "sh", "shell", "console", "output", "plaintext", "text"}
_PROSE_SUFFIXES = (".md", ".rst", ".txt")
_LONGEST_HEADING = 80


@dataclass(frozen=True)
class _Block:
    path: str
    info: str
    text: str
    closed: bool
    next_line: int


def parse_files(reply: str, wanted: Sequence[str], cut_off: bool = False) -> dict[str, str]:
    """The whole files in a reply, by path as the model wrote it. A file that was cut off is left out."""
    text = with_lf(without_thoughts(reply))
    blocks = list(_blocks(text.split("\n"), wanted))
    if not blocks:
        return {} if cut_off else _bare_source(text, wanted)
    files: dict[str, str] = {}
    unnamed = []
    for block in blocks:
        # A fence at the end of cut-off prose may have opened an example rather than closed the file.
        may_be_open = cut_off and block is blocks[-1] and block.path.endswith(_PROSE_SUFFIXES)
        if not block.closed or may_be_open:
            continue
        if block.path:
            files.setdefault(block.path, block.text)
        elif block.info.lower() not in _NOT_SOURCE:
            unnamed.append(block.text)
    if unnamed and len(wanted) == 1 and wanted[0] not in files and not cut_off:
        files[wanted[0]] = max(unnamed, key=len)
    return files


def has_moved_on(reply: str, wanted: Sequence[str], explains_first: bool = False) -> bool:
    """Whether an unfinished reply has closed every wanted file, and gone on to something that is not another file."""
    text = with_lf(without_thoughts(reply))
    lines = text.split("\n")
    blocks = list(_blocks(lines, wanted))
    # Only the fences that come later tell where a file of prose ends.
    if not blocks or has_replacements(text) or any(block.path.endswith(_PROSE_SUFFIXES) for block in blocks):
        return False
    written = {block.path.removeprefix("./") for block in blocks}
    # After an introduction, a block with no path may be the first of several steps.
    is_in_its_place = blocks[0].info == "python" if explains_first else text.lstrip().startswith("```python")
    is_the_one_file = len(wanted) == 1 and not blocks[0].path and is_in_its_place
    if not (is_the_one_file or written.issuperset(wanted)):
        return False
    after = lines[blocks[-1].next_line :]
    for number, line in enumerate(after, 1):
        if any(map(str.isalpha, line)):
            can_be_judged = number < len(after) or len(line) > _LONGEST_HEADING
            return can_be_judged and not _PATH_LINE.match(line)
    return False


def _blocks(lines: list[str], wanted: Sequence[str]) -> Iterator[_Block]:
    index, heading = 0, ""
    while index < len(lines):
        opening = _FENCE.match(lines[index])
        if opening is None:
            heading = lines[index].strip() or heading
            index += 1
            continue
        indent, fence, info = opening.groups()
        rest = [line.removeprefix(indent) for line in lines[index + 1 :]]
        path = _path_of(heading, info, rest[0] if rest else "", wanted)
        end = _closing_line(rest, fence, path)
        body = "\n".join(rest[:end])
        index, heading = len(lines) if end is None else index + end + 2, ""
        yield _Block(path, info, body + "\n" if body.strip() else "", end is not None, index)


def _closing_line(lines: list[str], fence: str, path: str) -> int | None:
    """Models nest fences of the same length, so the first one that could close a block often does not."""
    matches = ((number, _FENCE.match(line)) for number, line in enumerate(lines))
    fences = [(number, bool(match[3])) for number, match in matches if match and match[2].startswith(fence)]
    if path.endswith(PYTHON_SUFFIXES) or not path:
        bare = [number for number, has_info in fences if not has_info]
        return next((number for number in bare if not _ends_inside_string(lines[:number])), None)
    nested = False
    for position, (number, has_info) in enumerate(fences):
        if nested or has_info:
            nested = has_info
        elif path.endswith(_PROSE_SUFFIXES) and _opens_example(lines, fences[position:]):
            nested = True
        else:
            return number
    return None


def _opens_example(lines: list[str], fences: list[tuple[int, bool]]) -> bool:
    """A bare fence opens an example when a bare one follows, with no file heading between, and a third is left."""
    if len(fences) < 3 or fences[1][1]:
        return False
    between = [line for line in lines[fences[0][0] + 1 : fences[1][0]] if line.strip()]
    return bool(between) and not _PATH_LINE.match(between[-1])


def _syntax_error(source: str) -> str:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return str(error) or "unreadable"
    return ""


def _ends_inside_string(lines: list[str]) -> bool:
    return "unterminated triple-quoted" in _syntax_error("\n".join(lines))


def _path_of(heading: str, info: str, first_line: str, wanted: Sequence[str]) -> str:
    in_info = re.split(r"[\s:=]", info)[-1]
    comment = first_line if first_line.startswith("#") else ""
    for candidate in (heading, in_info, comment):
        if candidate.strip("#*`: ") in wanted:
            return candidate.strip("#*`: ")
        if match := _PATH_LINE.match(candidate):
            return match[1]
    mentioned = [path for path in wanted if re.search(rf"(?<![\w/.]){re.escape(path)}\b", heading)]
    return mentioned[0] if len(mentioned) == 1 and info.lower() not in _NOT_SOURCE else ""


def _bare_source(text: str, wanted: Sequence[str]) -> dict[str, str]:
    """A reply that is nothing but the one Python file asked for."""
    if len(wanted) != 1 or not wanted[0].endswith(PYTHON_SUFFIXES):
        return {}
    source = text.strip().removeprefix(wanted[0]).strip()
    is_code = "(" in source and not source.startswith(("{", "[")) and not _syntax_error(source)
    return {wanted[0]: source + "\n"} if is_code else {}
