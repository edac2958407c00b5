"""Describes JSON and JSON Lines, by the values at each path."""

import json

import ijson  # type: ignore[import-untyped]

from ...masking.names import names_a_secret
from ...state.text import counted
from .columns import Column, describe_columns
from .excerpts import LIMIT, WITHHELD, as_written, clip, literal, printable
from .text import Text, describe_lines

_MOST_PATHS, _LONGEST_PATH, _BATCH = 80, 500, 2000
_CONTAINERS = {"start_map": "{…}", "start_array": "[…]"}


def describe_json(text: Text) -> str:
    columns: dict[str, Column] = {}
    try:
        documents, has_more = _read(text, columns)
    except (ijson.JSONError, ValueError, ArithmeticError) as error:
        cause = clip(printable(" ".join(str(error).split())), 160)
        return describe_lines(text, f"Not strict JSON ({cause})")
    kind = "JSON" if documents == 1 else f"JSON Lines or the like: {counted(documents, 'document')} in a row"
    start = describe_lines(text, kind, first=4, last=2, width=140)
    which = f"the first {_MOST_PATHS} paths" if has_more else "each path"
    heading = f'{start}\nThe values at {which}, over the whole file ("item" is an element of a list):'
    named = [(literal(path, 80) if path else "top", column) for path, column in columns.items()]
    return f"{heading}\n{describe_columns(named, as_written, LIMIT - len(heading) - 20)}"


def _read(text: Text, columns: dict[str, Column]) -> tuple[int, bool]:
    """Gives the number of documents, and whether there are more paths than columns."""
    as_utf8 = ijson.from_iter(piece.encode() for piece in text.lines(longest=4096))
    waiting: dict[str, list[str]] = {}
    documents, has_more = 0, False
    for path, event, value in ijson.parse(as_utf8, multiple_values=True):
        if event in ("map_key", "end_map", "end_array"):
            continue
        if len(path) > _LONGEST_PATH:
            raise ValueError("it is nested too deeply to describe")
        documents += not path
        if path not in columns:
            if len(columns) == _MOST_PATHS:
                has_more = True
                continue
            columns[path], waiting[path] = Column(), []
        if event == "string" and names_a_secret(path.rpartition(".")[2]):
            value = WITHHELD
        waiting[path].append(_CONTAINERS.get(event) or _as_json(event, value))
        if len(waiting[path]) == _BATCH:
            columns[path].add(waiting[path])
            waiting[path].clear()
    for path, values in waiting.items():
        columns[path].add(values)
    return documents, has_more


def _as_json(event: str, value: object) -> str:
    if isinstance(value, str):
        return json.dumps(value[:200], ensure_ascii=False)
    return str(value) if event == "number" else json.dumps(value)
