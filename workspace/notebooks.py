"""A notebook's file, to and from its view. An edit keeps each cell's id, metadata and outputs."""

import json
import re
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import product
from typing import Any

from ..state.project import digest_of
from ..state.text import split_lines, storable, with_lf
from .cells import Cell, cells_in, view_of

_KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
_DECODER = json.JSONDecoder(strict=False)


@lru_cache(maxsize=16)
def notebook_view(data: bytes) -> str | None:
    """None unless this is a Python notebook of format 4."""
    try:
        notebook = _DECODER.decode(data.decode())
        language = notebook.get("metadata", {}).get("kernelspec", {}).get("language", "python")
        return view_of(map(_cell, notebook["cells"])) if language.lower().startswith("python") else None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def as_view(text: str) -> str:
    """What a model wrote, be it a loose view or JSON. Broken JSON stays as it is, and fails when it is opened."""
    if _is_json(text):
        return notebook_view(text.encode()) or text
    return view_of(cells_in(text))


def notebook_from(view: str, original: bytes | None) -> bytes:
    if _is_json(view):
        return view.encode()
    cells = cells_in(view)
    if original is not None:
        return _edited(original.decode(), cells).encode(errors="backslashreplace")  # JSON allows a lone surrogate
    notebook = {
        "cells": [_new_cell(cell, number, with_id=True) for number, cell in enumerate(cells)],
        "metadata": {"kernelspec": _KERNEL, "language_info": {"name": "python"}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return (json.dumps(notebook, indent=1, ensure_ascii=False) + "\n").encode()


def _is_json(text: str) -> bool:
    return text.lstrip().startswith("{")


def _cell(stored: dict[str, Any]) -> Cell:
    return Cell(stored["cell_type"], storable(with_lf("".join(stored["source"]))).rstrip("\n"))


def _new_cell(cell: Cell, number: int, with_id: bool) -> dict[str, Any]:
    stored: dict[str, Any] = {"cell_type": cell.type, "metadata": {}, "source": split_lines(cell.source)}
    if with_id:
        stored["id"] = digest_of(f"{number} {cell.source}".encode())[:8]
    if cell.type == "code":
        stored |= {"execution_count": None, "outputs": []}
    return dict(sorted(stored.items()))


def _edited(text: str, cells: list[Cell]) -> str:
    notebook = _DECODER.decode(text)
    origins = _origins([_cell(stored) for stored in notebook["cells"]], cells)
    edited = []
    for number, cell in enumerate(cells):
        if number in origins:
            edited.append(_with_source(notebook["cells"][origins[number]], cell))
        else:
            edited.append(_new_cell(cell, number, with_id=notebook.get("nbformat_minor", 0) >= 5))
    return _dumped_like(text, notebook | {"cells": edited})


def _with_source(stored: dict[str, Any], cell: Cell) -> dict[str, Any]:
    if _cell(stored) == cell:
        return stored
    old = with_lf("".join(stored["source"]))
    source = cell.source + old.removeprefix(old.rstrip("\n"))
    return stored | {"source": source if isinstance(stored["source"], str) else split_lines(source)}


def _origins(old: list[Cell], new: list[Cell]) -> dict[int, int]:
    """For each new cell that continues an old one, that one's position."""

    def likeness(pair: tuple[int, int]) -> float:
        return SequenceMatcher(None, old[pair[0]].source.split(), new[pair[1]].source.split()).ratio()

    origins: dict[int, int] = {}
    for _, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        before, after = range(old_start, old_end), range(new_start, new_end)
        if len(before) == len(after):
            pairs = list(zip(before, after, strict=True))
        else:
            pairs = sorted(product(before, after), key=likeness, reverse=True)
        for was, now in pairs:
            if old[was].type == new[now].type and now not in origins and was not in origins.values():
                origins[now] = was
    return origins


def _dumped_like(text: str, notebook: dict[str, Any]) -> str:
    """With the indentation, line ends and escapes of `text`, so that a diff shows little but the edit."""
    indented = re.match(r"\s*\{\r?\n([ \t]*)", text)
    dumped = json.dumps(notebook, indent=indented[1] if indented else None, ensure_ascii=text.isascii())
    return dumped.replace("\n", "\r\n" if "\r\n" in text else "\n") + text.removeprefix(text.rstrip())
