"""`read` and `search`."""

import re
from collections.abc import Callable, Sequence
from typing import Protocol

from ..source.outline import definitions
from ..state.paths import inside_project, is_test_file
from ..state.text import counted, shorten

_ROOM_FOR_SOURCE = 12_000
_ROOM_ON_REQUEST = 60_000
"""For a range of lines, and for a document."""
_MOST_FILES = 3_000
_MOST_HITS = 60
_MOST_HITS_WITH_CONTEXT = 12


class Folder(Protocol):
    def under(self, path: str) -> list[str]: ...

    def text(self, path: str) -> str: ...


def located(path: str, project: Folder, libraries: Callable[[], Folder]) -> tuple[Folder, list[str]]:
    """The files at or under a path, which may be a traceback's or a module's dotted name. Raises ValueError."""
    name = re.sub(r"^<site-packages>/|^<python>/(python[\d.]+/)?|^\./", "", path.strip()).rstrip("/")
    if name in ("", "."):
        return project, project.under("")
    if not path.startswith("<") and (found := project.under(inside_project(name))):
        return project, found
    folder, module = libraries(), inside_project(name).replace(".", "/")
    for candidate in (name, module, f"{module}.py"):
        if found := folder.under(candidate):
            return folder, found
    raise ValueError(f"there is no {path}")


def read(folder: Folder, paths: Sequence[str], lines: str) -> str:
    if len(paths) != 1:
        return shorten("\n".join(paths), _ROOM_FOR_SOURCE // 2) or "There are no files yet."
    path, text = paths[0], folder.text(paths[0])
    all_lines, numbers = text.removesuffix("\n").split("\n"), [int(one) for one in re.findall(r"\d{1,9}", lines)]
    parts = definitions(text) if path.endswith((".py", ".pyi", ".ipynb")) else []
    if not numbers and parts and len(text) > _ROOM_FOR_SOURCE:
        listed = "\n".join(f"{span[0]}-{span[-1]} {name}" for name, span in parts)
        head = _passage(path, all_lines, 1, max(min(parts[0][1][0] - 1, 60), 1))
        return f"{head}\nIt is long, so ask for lines:\n{shorten(listed, _ROOM_FOR_SOURCE // 2)}"
    first = max(min(numbers, default=1), 1)
    if first > len(all_lines):
        raise ValueError(f"{path} has only {counted(len(all_lines), 'line')}")
    return _passage(path, all_lines, first, max(numbers) if numbers[1:] else len(all_lines))


def _passage(path: str, lines: list[str], first: int, last: int) -> str:
    kept: list[str] = []
    room = _ROOM_ON_REQUEST
    for line in lines[first - 1 : last]:
        if kept and len(line) > room:
            break
        kept.append(shorten(line, _ROOM_ON_REQUEST))
        room -= len(line) + 1
    return "\n".join([f"{path}, lines {first}-{first + len(kept) - 1} of {len(lines)}:", *kept])


def search(folder: Folder, paths: Sequence[str], wanted: str) -> str:
    """For plain text, since a model's regular expression could run for ever."""
    if not wanted.strip():
        raise ValueError("text is empty")
    source_first = sorted(paths, key=lambda path: (not path.endswith(".py"), is_test_file(path)))
    texts = {path: text for path in source_first[:_MOST_FILES] if wanted in (text := folder.text(path))}
    hits = []
    for path, text in texts.items():
        hits += [(path, text.count("\n", 0, found.start())) for found in re.finditer(re.escape(wanted), text)][:500]
    hits = list(dict.fromkeys(hits))
    reach = 2 if len(hits) <= _MOST_HITS_WITH_CONTEXT else 0
    shown: dict[str, set[int]] = {}
    for path, row in hits[:_MOST_HITS]:
        shown.setdefault(path, set()).update(range(max(row - reach, 0), row + reach + 1))
    found = []
    for path, rows in shown.items():
        lines = texts[path].split("\n")
        found += [path, *(f"{row + 1}:{lines[row][:200]}" for row in sorted(rows) if row < len(lines))]
    if rest := hits[_MOST_HITS:]:
        found.append(f"and {len(rest)} more, in {shorten(', '.join(dict.fromkeys(path for path, _ in rest)), 600)}")
    if paths[_MOST_FILES:]:
        found.append(f"Only {_MOST_FILES} of {len(paths)} files were searched; give a narrower path.")
    return "\n".join(found) or "It does not occur."
