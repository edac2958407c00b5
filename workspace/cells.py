"""A notebook's view: its cells as plain Python, between `# %%` marks. Rules and models read and edit that."""

import ast
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

_MARKS = {"code": "# %%", "markdown": "# %% [markdown]", "raw": "# %% [raw]"}
# Unlike "# ", this tells a magic that is in force from one that its author commented out.
_ESCAPE = "#> "
_ESCAPE_IN_BLOCK = f"pass  {_ESCAPE}"
_MAGICS_OVER_PYTHON = ("%%time", "%%capture", "%%prun")


@dataclass(frozen=True)
class Cell:
    type: str
    source: str
    """Without the line ends that follow its last line."""
    line: int = field(default=0, compare=False)
    """Where its source starts in the view."""


def view_of(cells: Iterable[Cell]) -> str:
    parts = []
    for cell in cells:
        lines = cell.source.split("\n")
        shown = _as_python(lines) if cell.type == "code" else map(_commented, lines)
        parts.append("\n".join([_MARKS.get(cell.type, _MARKS["raw"]), *shown]) + "\n")
    return "\n".join(parts)


def cells_in(view: str) -> list[Cell]:
    lines = view.split("\n")
    marks = [number for number, line in enumerate(lines) if _is_mark(line)]
    unmarked = lines[: marks[0]] if marks else lines
    cells = [_code(unmarked, 1)] if any(map(_is_statement, unmarked)) else []
    for mark, end in pairwise([*marks, len(lines)]):
        body, first = lines[mark + 1 : end], mark + 2
        if "[markdown]" in lines[mark] or "[md]" in lines[mark]:
            cells += _prose("markdown", body, first)
        elif "[raw]" in lines[mark]:
            cells += _prose("raw", body, first)
        else:
            cells.append(_code(body, first))
    return cells


def _is_mark(line: str) -> bool:
    return f"{line} ".startswith(("# %% ", "#%% "))


def _is_statement(line: str) -> bool:
    return line.startswith(_ESCAPE) or (bool(line.strip()) and not line.lstrip().startswith("#"))


def _code(lines: list[str], first: int) -> Cell:
    return Cell("code", "\n".join(map(_unescaped, lines)).rstrip("\n"), first)


def _prose(cell_type: str, lines: list[str], first: int) -> Iterator[Cell]:
    """Code that follows with no mark of its own must still run, so it becomes a cell."""
    whole = "\n".join(lines).strip()
    if whole.startswith('"""') and whole.endswith('"""') and whole.count('"""') == 2:
        yield Cell(cell_type, whole[3:-3].strip("\n"), first)
        return
    end = next((number for number, line in enumerate(lines) if line.strip() and line[0] != "#"), len(lines))
    yield Cell(cell_type, "\n".join(map(_uncommented, lines[:end])).rstrip("\n"), first)
    if lines[end:]:
        yield _code(lines[end:], first + end)


def _commented(line: str) -> str:
    if _is_mark(f"# {line}"):
        return _ESCAPE + line
    return f"# {line}" if line else "#"


def _uncommented(line: str) -> str:
    if line.startswith(_ESCAPE):
        return line.removeprefix(_ESCAPE)
    return "" if line == "#" else line.removeprefix("# ")


def _escaped(line: str) -> str:
    text = line.lstrip()
    indent = line.removesuffix(text)
    return indent + (_ESCAPE_IN_BLOCK if indent else _ESCAPE) + text


def _unescaped(line: str) -> str:
    text = line.lstrip()
    for escape in (_ESCAPE, _ESCAPE_IN_BLOCK):
        if text.startswith(escape):
            return line.removesuffix(text) + text.removeprefix(escape)
    return line


def _as_python(lines: list[str]) -> list[str]:
    """Only a line that the parser stops at is escaped, since `%` and `!` also start lines of strings and sums."""
    opening = "\n".join(lines).lstrip()
    if opening.startswith("%%") and not opening.startswith(_MAGICS_OVER_PYTHON):
        return [_ESCAPE + line for line in lines]
    shown = [_escaped(line) if _is_mark(line) or _unescaped(line) != line else line for line in lines]
    while (number := _faulty_line(shown)) is not None and shown[number] == lines[number] and _is_magic(lines[number]):
        shown[number] = _escaped(lines[number])
        while lines[number].endswith("\\") and number + 1 < len(lines):
            number += 1
            shown[number] = _ESCAPE + lines[number]
    return shown


def _faulty_line(lines: list[str]) -> int | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse("\n".join(lines))
    except SyntaxError as error:
        return min(error.lineno or 1, len(lines)) - 1
    except (ValueError, RecursionError, MemoryError):
        return None
    return None


def _is_magic(line: str) -> bool:
    text = line.strip()
    assigned = text.partition("=")[2].lstrip()
    is_help = text.startswith("?") or text.endswith("?")
    return is_help or text.startswith(("%", "!", "pip ", "cd ", "ls ")) or assigned.startswith(("%", "!"))
