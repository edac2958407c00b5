"""A batch file: text lines, JSON Lines or CSV. Every row is checked before any runs."""

import csv
import difflib
import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ValidationError

from ...llm.structured import describe_invalid
from ...state.errors import InputError
from ...state.paths import inside_project
from ...state.run import clean_goal
from ...state.text import decode, is_binary, storable

_FIELDS = {
    **{name: name for name in ("goal", "name", "command", "inputs", "expect_files", "expect_output")},
    **{"goals": "goal", "input": "inputs", "expect_file": "expect_files", "expect_outputs": "expect_output"},
}
_LISTS = ("inputs", "expect_files", "expect_output")
_NO_SEPARATOR = "\x1f"
_MOST_NAMED = 10

Cells = list[tuple[str, Any]]


def _folder_name(name: str) -> str:
    if name and not (name.isprintable() and re.fullmatch(r"\w[^/\\]{0,59}", name)):
        raise ValueError(
            "it names the project's folder, so give up to 60 characters, a letter or digit first, and no slash"
        )
    return name


Text = Annotated[str, BeforeValidator(lambda value: storable(value).strip() if isinstance(value, str) else value)]


class Row(BaseModel, coerce_numbers_to_str=True):
    goal: Annotated[Text, AfterValidator(clean_goal)]
    name: Annotated[Text, AfterValidator(_folder_name)] = ""
    command: Text = ""
    inputs: list[Text] = []
    expect_files: list[Annotated[Text, AfterValidator(inside_project)]] = []
    expect_output: list[Text] = []


@dataclass
class Sheet:
    path: Path
    rows: dict[int, Row] = field(default_factory=dict)
    """By the line, or the spreadsheet's row, that holds each."""
    inputs: dict[int, dict[str, str]] = field(default_factory=dict)
    """Each row's input files and their digests, once it has been checked."""
    unit: str = "line"
    ignored: set[str] = field(default_factory=set)
    faults: dict[int, str] = field(default_factory=dict)

    def add(self, number: int, cells: Cells) -> None:
        try:
            self.rows[number] = Row.model_validate(self._fields(cells))
        except ValidationError as error:
            self.faults[number] = describe_invalid(error)
        except ValueError as error:
            self.faults[number] = str(error)

    def _fields(self, cells: Cells) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for heading, value in cells:
            name = _field_for(heading)
            if value is None or (isinstance(value, str) and not value.strip()):
                continue
            if name is None:
                self.ignored.add(heading)
            elif name in _LISTS:
                items = value.split("\n") if isinstance(value, str) else value if isinstance(value, list) else [value]
                fields.setdefault(name, []).extend(item for item in items if str(item).strip())
            elif fields.setdefault(name, value) != value:
                raise ValueError(f"it gives {name} twice")
        if "goal" not in fields:
            raise ValueError("it has no goal")
        return fields

    def refuse_faults(self) -> None:
        if self.faults:
            named = [f"{self.unit} {number}: {fault.rstrip('.')}" for number, fault in sorted(self.faults.items())]
            more = f"; and {len(named) - _MOST_NAMED} more" * (len(named) > _MOST_NAMED)
            raise InputError(f"Nothing was run. In {self.path}, {'; '.join(named[:_MOST_NAMED])}{more}.")


def _plain(heading: str) -> str:
    return re.sub(r"[\s-]+", "_", heading.strip(" \t\ufeff\xa0-").lower())


def _field_for(heading: str) -> str | None:
    """A misspelt expectation must not be dropped as if it were a column of notes."""
    name = _plain(heading)
    if name not in _FIELDS and (near := difflib.get_close_matches(name, _FIELDS, n=1, cutoff=0.8)):
        raise ValueError(f"{heading!r} is not a field; did you mean {_FIELDS[near[0]]}?")
    return _FIELDS.get(name)


def read_sheet(path: Path) -> Sheet:
    try:
        body = path.read_bytes()
    except OSError as error:
        raise InputError(f"The batch file {path} cannot be read: {error.strerror}.") from error
    if is_binary(body):
        raise InputError(f"The batch file {path} is not text. Save a spreadsheet as CSV.")
    text, sheet, suffix = decode(body).replace("\ufeff", "").rstrip("\x1a\0"), Sheet(path), path.suffix.lower()
    if suffix in (".csv", ".tsv") or _header_of(text.partition("\n")[0]):
        _read_table(text, sheet)
    elif suffix in (".jsonl", ".ndjson", ".json") or text.lstrip().startswith('{"'):
        _read_json(text, sheet)
    else:
        for number, line in _lines(text):
            sheet.add(number, [("goal", line)])
    names = Counter(row.name.lower() for row in sheet.rows.values() if row.name)
    sheet.faults |= {
        number: f"another has the name {row.name!r} too"
        for number, row in sheet.rows.items()
        if names[row.name.lower()] > 1
    }
    if not sheet.rows and not sheet.faults:
        raise InputError(f"The batch file {path} holds no goals.")
    return sheet


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip().strip("\u200b") and not line.lstrip().startswith("#"):
            yield number, line


def _read_json(text: str, sheet: Sheet) -> None:
    whole = text.lstrip().startswith("[")
    sheet.unit = "item" if whole else "line"
    for number, line in [(1, text)] if whole else _lines(text):
        try:
            value = json.loads(line)
        except (json.JSONDecodeError, RecursionError) as error:
            sheet.unit = "line"
            sheet.faults[number + getattr(error, "lineno", 1) - 1] = (
                f"it is not JSON ({getattr(error, 'msg', 'too deep')})"
            )
            continue
        for place, item in enumerate(value, 1) if whole else [(number, value)]:
            if isinstance(item, dict | str):
                sheet.add(place, list(item.items()) if isinstance(item, dict) else [("goal", item)])
            else:
                sheet.faults[place] = 'it must look like {"goal": "..."}'


def _header_of(line: str) -> str | None:
    """The separator, if this line is the header. With one column, commas belong to the goals."""
    for separator in (_NO_SEPARATOR, "\t", ";", ",", "|"):
        if any(_FIELDS.get(_plain(cell.strip().strip('"'))) == "goal" for cell in line.split(separator)):
            return separator
    return None


def _read_table(text: str, sheet: Sheet) -> None:
    """Lines above the header, such as a title or Excel's `sep=;`, are skipped."""
    lines = text.split("\n")
    start = next((number for number, line in enumerate(lines[:20]) if _header_of(line)), None)
    if start is None:
        raise InputError(f'The batch file {sheet.path} needs a header row with a column named "goal".')
    sheet.unit, number = "row", start + 1
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    body = io.StringIO("\n".join(lines[start:]))
    records = csv.reader(body, delimiter=str(_header_of(lines[start])), skipinitialspace=True, strict=True)
    try:
        header = next(records)
        for number, cells in enumerate(records, start + 2):
            if any(
                cell.strip() and not heading.strip()
                for cell, heading in zip(cells, header + [""] * len(cells), strict=False)
            ):
                sheet.faults[number] = "it has a cell under no heading; a goal that holds the separator needs quotes"
            elif any(map(str.strip, cells)) and cells != header:
                sheet.add(number, list(zip(header, cells, strict=False)))
    except csv.Error:
        sheet.faults[number + 1] = "a quote is not closed, or is not doubled inside a quoted cell"
