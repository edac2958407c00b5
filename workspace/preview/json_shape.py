"""Describes JSON and JSON Lines."""

import json
import re
from collections.abc import Sequence

from ...state.text import counted
from .excerpts import Text, clip, count_lines, first_lines, listing, literal, printable

_PARSED_CHARACTERS = 10_000_000
_ITEMS_EXAMINED = 2000
_SHAPE_LIMIT = 700
_GAP = re.compile(r"[\s,]*")


def describe_json(text: Text, *, one_per_line: bool) -> str:
    try:
        return _describe_lines(text) if one_per_line else _describe_document(text)
    except json.JSONDecodeError as error:
        cause = f"{error.msg}, line {error.lineno}"
    except (ValueError, RecursionError):
        cause = "a value is too long or too deeply nested"
    return f"Not valid JSON ({cause}), {text.options}. It starts:\n{first_lines(text.content)}"


def _describe_document(text: Text) -> str:
    if len(text.content) > _PARSED_CHARACTERS:
        return _describe_large(text)
    try:
        value = json.loads(text.content)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise
        return _describe_lines(text)
    sample = _sample(value[:2] if isinstance(value, list) else value)
    return f"JSON, {text.options}: {_fitted_shape([value])}\nSample: {sample}"


def _describe_large(text: Text) -> str:
    head = text.content[:_PARSED_CHARACTERS].lstrip()
    if re.match(r"\{[^\n]*\}\s*\n\{", head):
        return _describe_lines(text)
    items: list[object] = []
    decoder, position = json.JSONDecoder(), 1
    while head.startswith("[") and len(items) < _ITEMS_EXAMINED and (gap := _GAP.match(head, position)):
        try:
            item, position = decoder.raw_decode(head, gap.end())
        except json.JSONDecodeError:
            break
        items.append(item)
    if not items:
        return f"Large JSON, {text.options}. It starts:\n{clip(printable(' '.join(head[:5000].split())), 400)}"
    return f"Large JSON, {text.options}: list of {_fitted_shape(items)}\nSample: {_sample(items[:2])}"


def _describe_lines(text: Text) -> str:
    lines = re.split(r"\r\n?|\n", text.content[:_PARSED_CHARACTERS])
    is_whole = len(text.content) <= _PARSED_CHARACTERS
    used = [line for line in (lines if is_whole else lines[:-1]) if line.strip()]
    values, invalid = [], []
    for line in used[:_ITEMS_EXAMINED]:
        try:
            values.append(json.loads(line))
        except json.JSONDecodeError:
            invalid.append(line)
    if len(invalid) >= len(values):
        return _describe_document_instead(text)
    size = counted(len(used) - len(invalid), "record") if is_whole else counted(count_lines(text.content), "line")
    described = f"JSON Lines (json.loads each line), {size}, {text.options}: {_fitted_shape(values)}"
    notes = ["Skip blank lines."] if any(not line.strip() for line in lines[:-1]) else []
    notes += [f"Some lines are not JSON, such as {literal(line, 40)}" for line in invalid[:1]]
    return "\n".join([described, f"Sample: {_sample(values[0])}", *notes])


def _describe_document_instead(text: Text) -> str:
    """For a document that is named as JSON Lines. Raises if it is neither."""
    value = json.loads(text.content)
    return f"JSON (one document), {text.options}: {_fitted_shape([value])}\nSample: {_sample(value)}"


def _sample(value: object) -> str:
    return clip(printable(json.dumps(_abridged(value), ensure_ascii=False)[:300]), 200)


def _abridged(value: object) -> object:
    if isinstance(value, dict):
        return {key: _abridged(value[key]) for key in list(value)[:30]}
    if isinstance(value, list):
        return [_abridged(item) for item in value[:2]]
    return clip(value, 32) if isinstance(value, str) else value


def _fitted_shape(values: Sequence[object]) -> str:
    """As deep as fits."""
    for depth in range(6, 0, -1):
        shape = _shape(values, depth)
        if len(shape) <= _SHAPE_LIMIT:
            break
    return clip(shape, _SHAPE_LIMIT)


def _shape(values: Sequence[object], depth: int) -> str:
    """The type that covers all the values."""
    shapes = []
    if objects := [value for value in values if isinstance(value, dict)]:
        shapes.append(_object_shape(objects, depth) if depth else "dict")
    if lists := [value for value in values if isinstance(value, list)]:
        items = [item for each in lists for item in each[:_ITEMS_EXAMINED]][:_ITEMS_EXAMINED]
        size = f"{len(lists[0])} " if len(values) == 1 else ""
        inner = depth - any(isinstance(item, list) for item in items)
        shapes.append(f"list of {size}{_shape(items, inner)}" if items and depth else "list")
    scalars = {"None" if v is None else type(v).__name__ for v in values if not isinstance(v, dict | list)}
    return "|".join(shapes + sorted(scalars, key=str.lower))


def _object_shape(objects: list[dict[str, object]], depth: int) -> str:
    fields: dict[str, list[object]] = {}
    for each in objects:
        for key, value in each.items():
            fields.setdefault(key, []).append(value)
    firsts = [values[0] for values in fields.values()][:_ITEMS_EXAMINED]
    if (
        len(fields) > 3
        and all(isinstance(value, dict) for value in firsts)
        and _shape(firsts[:1], 1) == _shape(firsts, 1)
    ):
        return f"dict of {len(fields)} keys like {literal(next(iter(fields)))}, each {_shape(firsts, depth - 1)}"
    shapes = [
        f"{literal(key)}{' (optional)' if len(values) < len(objects) else ''}: "
        + (_shape(values, depth - 1) if position < 100 else "")
        for position, (key, values) in enumerate(fields.items())
    ]
    # Only the shallowest shape leaves keys out: a deeper one that is too long gives way to it.
    return "{" + (listing(shapes, _SHAPE_LIMIT - 50) if depth == 1 else ", ".join(shapes)) + "}"
