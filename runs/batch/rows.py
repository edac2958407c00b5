"""A batch file: text lines, JSON Lines or CSV. Every row is checked before any runs."""

import csv
import difflib
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ValidationError

from ...llm.structured import describe_invalid
from ...reading import read_file
from ...state.errors import InputError
from ...state.paths import inside_project
from ...state.run import clean_goal
from ...state.text import decode, is_binary, storable, warning_of_a_guess

_LISTS = ("inputs", "expect_files", "expect_output")
_FIELDS = {name: name for name in ("goal", "name", "command", *_LISTS)}
_FIELDS |= {"goals": "goal", "input": "inputs", "expect_file": "expect_files", "expect_outputs": "expect_output"}
_MOST_GOALS = 100_000
_NO_SEPARATOR = "\x1f"
_MOST_NAMED = 10
_FENCED = re.compile(r"(?P<above>\s*)```\w*(?P<content>\n.*\n)```\s*", re.DOTALL)


def _folder_name(name: str) -> str:
    if name and not (name.isprintable() and re.fullmatch(r"\w[^/\\]{0,59}", name)):
        raise ValueError(
            "it names the project's folder, so give up to 60 characters, a letter or digit first, and no slash"
        )
    return name


Text = Annotated[str, AfterValidator(lambda text: storable(text).strip())]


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
    warnings: set[str] = field(default_factory=set)
    faults: dict[int, str] = field(default_factory=dict)

    def add(self, number: int, cells: Iterable[tuple[str, Any]]) -> None:
        if len(self.rows) + len(self.faults) >= _MOST_GOALS:
            raise InputError(f"{self.path} holds more than the limit of {_MOST_GOALS:,} goals; split it.")
        try:
            self.rows[number] = Row.model_validate(self._fields(cells))
        except ValidationError as error:
            self.faults[number] = describe_invalid(error)
        except ValueError as error:
            self.faults[number] = str(error)

    def _fields(self, cells: Iterable[tuple[str, Any]]) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for heading, value in cells:
            name = _field_for(heading)
            if value is None or not str(value).strip():
                continue
            if not heading.strip():
                raise ValueError("it has a cell under no heading; a goal that holds the separator needs quotes")
            if name is None:
                self.warnings.add(f"{heading!r} is not a field, and is ignored.")
            elif name in _LISTS:
                fields.setdefault(name, []).extend(_items(value))
            elif fields.setdefault(name, value) != value:
                raise ValueError(f"it gives {name} twice")
        if "goal" not in fields:
            raise ValueError("it has no goal")
        return fields

    def refuse_faults(self) -> None:
        named = [f"{self.unit} {number}: {fault.rstrip('.')}" for number, fault in sorted(self.faults.items())]
        if len(named) > _MOST_NAMED:
            named[_MOST_NAMED:] = [f"and {len(named) - _MOST_NAMED} more"]
        if named:
            raise InputError(f"Nothing was run. In {self.path}, {'; '.join(named)}.")


def _items(value: object) -> list[object]:
    if isinstance(value, str):
        value = value.split("\n")
    return [item for item in value if str(item).strip()] if isinstance(value, list) else [value]


def _plain(heading: str) -> str:
    return re.sub(r"[\s-]+", "_", heading.strip(" \t\ufeff\xa0-").lower())


def _field_for(heading: str) -> str | None:
    """A misspelt expectation must not be dropped as if it were a column of notes."""
    name = _plain(heading)
    if name not in _FIELDS and (near := difflib.get_close_matches(name, _FIELDS, n=1, cutoff=0.8)):
        raise ValueError(f"{heading!r} is not a field; did you mean {_FIELDS[near[0]]}?")
    return _FIELDS.get(name)


def read_sheet(path: Path) -> Sheet:
    body = read_file(path)
    if is_binary(body):
        raise InputError(f"The batch file {path} is not text. Save a spreadsheet as CSV.")
    sheet, suffix = Sheet(path), path.suffix.lower()
    if guess := warning_of_a_guess(path, body):
        sheet.warnings.add(guess)
    text = decode(body).replace("\ufeff", "").rstrip("\x1a\0")
    if fenced := _FENCED.fullmatch(text):  # as copied from a chat
        text = fenced["above"] + fenced["content"]
    if suffix in (".csv", ".tsv"):
        _read_table(text, sheet)
    elif suffix in (".jsonl", ".ndjson", ".json") or re.match(r'\s*(\[\s*)?\{\s*"|\s*\[\s*"', text):
        _read_json(text, sheet)
    else:
        _read_text(text, sheet)
    _check_rows(sheet)
    if not sheet.rows and not sheet.faults:
        raise InputError(f"The batch file {path} holds no goals.")
    return sheet


def _check_rows(sheet: Sheet) -> None:
    names = Counter(row.name.lower() for row in sheet.rows.values() if row.name)
    for number, row in sheet.rows.items():
        if names[row.name.lower()] > 1:
            sheet.faults[number] = f"another has the name {row.name!r} too"
        if re.fullmatch(r"[A-Za-z]+:?", row.goal):
            sheet.warnings.add(f"{row.goal!r} in {sheet.unit} {number} is run as a goal, though it is only one word.")


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip().strip("\u200b") and not line.lstrip().startswith("#"):
            yield number, line


def _read_text(text: str, sheet: Sheet) -> None:
    """A goal may well list "wins, goals, and points", so only a line that could be no sentence makes this a table."""
    lines = list(_lines(text))
    number, first = lines[0] if lines else (0, "")
    header = _header_in(number - 1, first)
    if header and (header.separator == "\t" or header.has_only_fields):
        _read_rows(text, header, sheet)
        return
    if header and f"{header.separator} " not in first:
        sheet.warnings.add(f"Line {number} is taken for a goal. If it is a header, end the file's name in .csv.")
    for number, line in lines:
        sheet.add(number, [("goal", line)])


def _read_json(text: str, sheet: Sheet) -> None:
    is_array = text.lstrip().startswith("[")
    items = {}
    for number, document in [(1, text)] if is_array else _lines(text):
        try:
            # As a float, an expected 12.50 would lose its zero. As a dict, an object would lose a repeated key.
            items[number] = json.loads(document, parse_float=str, object_pairs_hook=tuple)
        except json.JSONDecodeError as error:
            sheet.faults[number + error.lineno - 1] = f"it is not JSON ({error.msg})"
        except RecursionError:
            sheet.faults[number] = "it is not JSON (too deep)"
    if is_array and items:
        sheet.unit, items = "item", dict(enumerate(items[1], 1))
    for number, item in items.items():
        if isinstance(item, tuple):
            sheet.add(number, item)
        elif isinstance(item, str):
            sheet.add(number, [("goal", item)])
        else:
            sheet.faults[number] = 'it must look like {"goal": "..."}'


@dataclass(frozen=True)
class _Header:
    """A line that could be one."""

    index: int
    separator: str
    names: list[str]

    @property
    def has_only_fields(self) -> bool:
        return all(name in _FIELDS for name in self.names)

    @property
    def fields(self) -> int:
        return sum(name in _FIELDS for name in self.names)


def _header_in(index: int, line: str) -> _Header | None:
    """With one column, commas belong to the goals."""
    for separator in (_NO_SEPARATOR, "\t", ";", ",", "|"):
        cells = next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True), [])
        names = [_plain(cell) for cell in cells if cell.strip()]
        header = _Header(index, separator, names)
        is_a_sentence = "goal" not in names and f"{separator} " in line and header.fields == 1
        if any(_FIELDS.get(name) == "goal" for name in names) and not is_a_sentence:
            return header
    return None


def _read_table(text: str, sheet: Sheet) -> None:
    """A title, which may itself be "Goals", or Excel's `sep=;` may stand above the header."""
    lines = text.split("\n", 20)[:20]
    headers = [header for index, line in enumerate(lines) if (header := _header_in(index, line))]
    if not headers:
        raise InputError(f'The batch file {sheet.path} needs a header row with a column named "goal".')
    header = headers[0]
    if len(header.names) == 1:
        header = next((later for later in headers if later.fields > 1 or "goal" in later.names), header)
    if any(line.strip(",;|\t ") and not line.startswith(("sep=", "#")) for line in lines[: header.index]):
        sheet.warnings.add(f"The header is taken to be row {header.index + 1}, and what is above it is ignored.")
    _read_rows(text, header, sheet)


def _read_rows(text: str, header: _Header, sheet: Sheet) -> None:
    lines = io.StringIO(text).readlines()[header.index :]
    records = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True)
    sheet.unit, number = "row", header.index + 1
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    try:
        headings = next(records)
        for number, cells in enumerate(records, header.index + 2):
            if "".join(cells).strip() and cells != headings:
                sheet.add(number, zip_longest(headings, cells, fillvalue=""))
    except csv.Error:
        sheet.faults[number + 1] = "a quote is not closed, or is not doubled inside a quoted cell"
