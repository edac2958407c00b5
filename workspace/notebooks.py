"""A notebook's file, to and from its view. An edit is spliced into the JSON, so that the rest keeps every byte."""

import json
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

from ..state.project import digest_of
from ..state.text import split_lines, storable, with_lf
from .cells import Cell, cells_in, view_of

_KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
_DECODER = json.JSONDecoder(strict=False)


class _Span(NamedTuple):
    start: int
    end: int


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
        return _edited(original.decode(), cells).encode()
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
    array = _member(text, "cells")
    old_texts = [text[start:end] for start, end in _parts(text, array.start)]
    old_cells = [_cell(stored) for stored in notebook["cells"]]
    origins = _origins(old_cells, cells)
    margin = _margin(text, array)
    texts = []
    for number, cell in enumerate(cells):
        if number not in origins:
            stored = _new_cell(cell, number, with_id=notebook.get("nbformat_minor", 0) >= 5)
            step = margin.lstrip("\r\n")[::2] if "\n" in margin else None  # a cell is two levels deep
            texts.append(json.dumps(stored, indent=step, ensure_ascii=False).replace("\n", margin))
        elif old_cells[origins[number]] == cell:
            texts.append(old_texts[origins[number]])
        else:
            texts.append(_with_source(old_texts[origins[number]], cell.source))
    return _with_items(text, array, texts)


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


def _with_source(cell: str, source: str) -> str:
    span = _member(cell, "source")
    old = _DECODER.decode(cell[span.start : span.end])
    whole = with_lf("".join(old))
    source += whole.removeprefix(whole.rstrip("\n"))
    if isinstance(old, str):
        return cell[: span.start] + json.dumps(source, ensure_ascii=cell.isascii()) + cell[span.end :]
    spelled = {with_lf(line): cell[start:end] for line, (start, end) in zip(old, _parts(cell, span.start), strict=True)}
    lines = [spelled.get(line) or json.dumps(line, ensure_ascii=False) for line in split_lines(source)]
    return _with_items(cell, span, lines)


def _parts(text: str, opening: int) -> list[_Span]:
    """Where an array's items are, or an object's keys and values in turn."""
    spans, position = [], opening + 1
    while text[position] not in "]}":
        if text[position] in " \t\r\n,:":
            position += 1
        else:
            spans.append(_Span(position, _DECODER.raw_decode(text, position)[1]))
            position = spans[-1].end
    return spans


def _member(text: str, key: str) -> _Span:
    parts = _parts(text, text.index("{"))
    keys = [_DECODER.decode(text[start:end]) for start, end in parts[::2]]
    return dict(zip(keys, parts[1::2], strict=True))[key]


def _margin(text: str, array: _Span) -> str:
    """The white space before an array's first item."""
    inside = text[array.start + 1 : array.end]
    return inside.removesuffix(inside.lstrip())


def _with_items(text: str, array: _Span, items: list[str]) -> str:
    old, margin = _parts(text, array.start), _margin(text, array)
    separator = text[old[0].end : old[1].start] if len(old) > 1 else f",{margin}"
    rest = text[old[-1].end :] if old else text[array.end - 1 :]
    return text[: array.start + 1] + margin + separator.join(items) + rest
