"""Facts about all the rows of a table. Which of them are data is for the reader to decide."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from ...masking.names import names_a_secret
from ...state.text import counted
from .columns import BLANK, Column, Show, describe_columns
from .excerpts import WITHHELD, listing, numbered

_SAMPLED_ROWS, _FIRST_ROWS, _LAST_ROWS, _WHOLE_ROWS = 40, 4, 4, 12
_MOST_COLUMNS, _BATCH_CHARACTERS, _ROWS_COMPARED = 300, 500_000, 100_000


class Row(NamedTuple):
    number: int
    cells: Sequence[str]
    text: str

    @property
    def has_values(self) -> bool:
        return any(map(str.strip, self.cells))

    def without(self, columns: Sequence[int]) -> "Row":
        """The values of these columns are withheld. A count, such as one of tokens, is no secret."""
        cells, text = list(self.cells), self.text
        for index in columns:
            if index < len(cells) and len(value := cells[index].strip('"')) > 3 and not value.isdigit():
                cells[index], text = WITHHELD, text.replace(value.replace('"', '""'), WITHHELD).replace(value, WITHHELD)
        return Row(self.number, cells, text)


class Profile:
    """Of the rows below the header."""

    def __init__(self, width: int) -> None:
        self.columns = [Column() for _ in range(min(width, _MOST_COLUMNS))]
        self.count = 0
        self.last: deque[Row] = deque(maxlen=_LAST_ROWS)
        self._width = width
        self._marked: Counter[str] = Counter()
        self._first_marked: dict[str, Row] = {}
        self._first_in_format: dict[tuple[int, str], Row] = {}
        self._seen: set[int] = set()

    def read(self, rows: Iterator[Row]) -> None:
        batch, size = [], 0
        for row in rows:
            if not row.has_values:
                self._mark(row, "blank")
                continue
            self.last.append(row)
            self._compare(row)
            batch.append(row)
            size += len(row.text) + len(self.columns)
            if size > _BATCH_CHARACTERS:
                self._add(batch)
                batch, size = [], 0
        self._add(batch)

    def _compare(self, row: Row) -> None:
        self.count += 1
        if len(row.cells) != self._width:
            self._mark(row, f"with {'more' if len(row.cells) > self._width else 'fewer'} cells than the header")
        if "\n" in row.text[:-1]:
            self._mark(row, "with a line break inside quotes")
        if self.count <= _ROWS_COMPARED:
            key = hash(tuple(row.cells))
            if key in self._seen:
                self._mark(row, "the same as an earlier row")
            self._seen.add(key)

    def _mark(self, row: Row, reason: str) -> None:
        self._marked[reason] += 1
        self._first_marked.setdefault(reason, row)

    def _add(self, batch: list[Row]) -> None:
        for index, column in enumerate(self.columns):
            values = [row.cells[index] if index < len(row.cells) else "" for row in batch]
            known = set(column.formats)
            formats = column.add(values)
            for name in column.formats.keys() - known:
                firsts = (row for row, value in zip(batch, values, strict=True) if formats[value] == name)
                if first := next(firsts, None):
                    self._first_in_format[index, name] = first

    def differing(self, names: Sequence[str]) -> list[str]:
        """The first row of each sort, with how many there are. Those that differ in most ways come first."""
        sorts = [
            (row, f"{counted(self._marked[reason], 'row')} {reason}") for reason, row in self._first_marked.items()
        ]
        for (index, name), row in sorted(self._first_in_format.items()):
            formats = self.columns[index].formats
            if formats[name].count * 3 <= max(other.count for other in formats.values()):
                way = "blank" if name == BLANK else "in this format"
                sorts.append((row, f"{counted(formats[name].count, 'row')} with {names[index]} {way}"))
        reasons: dict[str, list[str]] = {}
        for row, reason in sorts:
            reasons.setdefault(numbered(row.number, row.text, 100), []).append(reason)
        ordered = sorted(reasons.items(), key=lambda item: -len(item[1]))
        return [f"{line}  <- {listing(ways, 110, '; ')}" for line, ways in ordered]


def describe_table(rows: Iterator[Row], show: Show, room: int, *, unit: str = "line") -> str:
    sample = list(islice(rows, _SAMPLED_ROWS))
    if not any(row.has_values for row in sample):
        sample += islice((row for row in rows if row.has_values), 1)
    if not any(row.has_values for row in sample):
        return "It has no values."
    at = _header_index(sample)
    header = sample[at]
    if secret := [index for index, name in enumerate(header.cells) if names_a_secret(name)]:
        sample[at + 1 :] = [row.without(secret) for row in sample[at + 1 :]]
        rows = (row.without(secret) for row in rows)
    profile = Profile(len(header.cells))
    profile.read(chain(sample[at + 1 :], rows))
    names = [show(cell) if cell else f"(column {number})" for number, cell in enumerate(header.cells, start=1)]
    below = counted(profile.count, "row")
    lines = [f"Taking {unit} {header.number} as the header: {below} below it, not counting blank ones."]
    if len(sample) <= _WHOLE_ROWS and sum(len(row.text) for row in sample) <= room // 2:
        return "\n".join([*lines, f"All {unit}s:", *(numbered(row.number, row.text, room) for row in sample)])
    cells = list(zip(header.cells, profile.columns, strict=False))
    if any(map(str.isdigit, header.text)) and all(column.is_usual(cell) for cell, column in cells):
        lines.append("Its cells have the same formats as those below, so there may be no header, and one row more.")
    above = [row for row in sample[:at] if row.has_values][:6]
    first = [*above, *sample[at : at + _FIRST_ROWS]]
    last = [row for row in profile.last if row.number > first[-1].number]
    width = max(room * 2 // 5 // len(first + last), 40)
    lines += [f"First and last {unit}s:", *(numbered(row.number, row.text, width) for row in first)]
    lines += ["…"] if last and len(sample) > at + _FIRST_ROWS + len(last) else []
    lines += [numbered(row.number, row.text, width) for row in last]
    if differing := profile.differing(names):
        lines += ["The first row of each sort that differs from the rest:", listing(differing, room // 4, "\n")]
    if profile.count > _ROWS_COMPARED:
        lines.append(f"Only the first {_ROWS_COMPARED:,} rows were searched for repeats.")
    lines.append(f"{counted(len(names), 'column')}, over all those rows:")
    columns = list(zip(names, profile.columns, strict=False))
    return "\n".join([*lines, describe_columns(columns, show, room - sum(len(line) + 1 for line in lines) - 20)])


def _header_index(sample: Sequence[Row]) -> int:
    """The first row that fills most of the usual width, as a title does not. Its first cell may be blank."""
    filled = [1 + sum(map(bool, row.cells[1:])) if row.has_values else 0 for row in sample]
    counts = Counter(count for count in filled if count)
    usual = max(counts, key=lambda count: (counts[count], count))
    return next(index for index, count in enumerate(filled) if count * 3 > usual * 2)
