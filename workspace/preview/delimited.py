"""Describes a table kept as text."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from .excerpts import LIMIT, literal
from .tables import Row, describe_table
from .text import Text, describe_lines

# A comma comes last, because in a tie it is likelier to be a decimal mark.
_SEPARATORS = "\t;|,"
_NO_SEPARATOR = "\x1f"
_WITH_A_DECIMAL_COMMA = re.compile(r"(-?[\d.]+(,\d+)?)?\s*")


def describe_delimited(text: Text, *, surely_a_table: bool) -> str:
    try:
        sample = list(islice(text.lines(), 60))
        separator = max(_SEPARATORS, key=lambda candidate: _share_split_alike(sample, candidate))
        share = _share_split_alike(sample, separator)
        if share < 0.8 and not surely_a_table:
            return describe_lines(text, "Text")
        if share == 0 or _is_one_column_of_numbers(sample):
            separator = _NO_SEPARATOR
        separated = "no separator" if separator == _NO_SEPARATOR else f"separator {literal(separator)}"
        title = f"{'Table' if surely_a_table else 'Text that may be a table'}, {separated}, {text.encoding}."
        return f"{title}\n{describe_table(_rows(text, separator), literal, LIMIT - len(title))}"
    except csv.Error as error:
        unreadable = f"Text that Python's csv module cannot read ({error})"
        return describe_lines(text, unreadable if surely_a_table else "Text")


def _share_split_alike(lines: list[str], separator: str) -> float:
    """csv.Sniffer is not asked, since a title line or an apostrophe misleads it."""
    widths = [len(row) for row in csv.reader(lines, delimiter=separator) if row]
    return max(Counter(width for width in widths if width > 1).values(), default=0) / max(len(widths), 1)


def _is_one_column_of_numbers(lines: list[str]) -> bool:
    return not set(lines[0]) & set(_SEPARATORS) and all(map(_WITH_A_DECIMAL_COMMA.fullmatch, lines[1:]))


def _rows(text: Text, separator: str) -> Iterator[Row]:
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for line in text.lines():
            taken.append(line)
            yield line

    reader = csv.reader(lines(), delimiter=separator)
    for cells in reader:
        yield Row(reader.line_num - len(taken) + 1, cells, "".join(taken))
        taken.clear()
