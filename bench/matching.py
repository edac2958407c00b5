"""Comparing what a program gave with what was expected: loose about layout, strict about values.

An expected number sets its own tolerance: 12.50 is met by whatever rounds to it, and 12 by nothing but 12.
"""

import csv
import io
import re
from collections.abc import Iterable
from decimal import Decimal

Row = list[str]

_NUMBER = r"(?:[0-9]+(?:\.[0-9]+)?|(?<![\w.])\.[0-9]+)(?:e[-+]?[0-9]{1,3}(?![0-9]))?"
# A hyphen after a word or a digit is no sign, as in 2024-03.
_TOKEN = re.compile(rf"(?:(?<![\w-])-)?{_NUMBER}|[^\W\d_][^\W_]*")
_CELL_NUMBER = re.compile(rf"[-+]?{_NUMBER}", re.IGNORECASE)
_CODE = re.compile(r"0[0-9]+")
_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}(?:,\d{3})+(?!\d)")
_SIGN_BEFORE_CURRENCY = re.compile("-[$\u00a3\u20ac]")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_FLOAT_ERROR = Decimal("1e-9")


def tokens(line: str) -> list[str]:
    """Its words and numbers."""
    plain = _COLOUR.sub("", line).replace("\u2212", "-").casefold()
    return _TOKEN.findall(_SIGN_BEFORE_CURRENCY.sub("-", plain))


def is_number(text: str) -> bool:
    return bool(_CELL_NUMBER.fullmatch(text))


def is_close(expected: Decimal, actual: Decimal) -> bool:
    exponent = int(expected.as_tuple().exponent)
    slack = _FLOAT_ERROR + (Decimal(5).scaleb(exponent - 1) if exponent < 0 else 0)
    return expected - slack <= actual <= expected + slack


def same_value(expected: str, actual: str) -> bool:
    if is_number(expected) and is_number(actual):
        return is_close(Decimal(expected), Decimal(actual))
    return expected == actual


def same_line(expected: str, actual: str) -> bool:
    """A unit may follow a final number. 1,234 may be one number or two."""
    wanted = tokens(expected)
    for reading in {actual, _THOUSANDS.sub(lambda number: number[0].replace(",", ""), actual)}:
        found = tokens(reading)
        rest = found[len(wanted) :]
        ends_well = not rest or (is_number(wanted[-1]) and not any(map(is_number, rest)))
        if len(found) >= len(wanted) and ends_well and all(map(same_value, wanted, found)):
            return True
    return False


def holds_exactly(expected: str, output: str) -> bool:
    """Character for character but for the width of spaces, and not as a part of a longer word or number."""
    text = r"\s+".join(map(re.escape, expected.split()))
    before = r"(?<![\w-])(?<!\d[.,])" if re.match(r"\s*\w", expected) else ""
    after = r"(?!\w|[.,]\d)" if re.search(r"\w\s*$", expected) else ""
    return bool(re.search(before + text + after, output))


def trimmed(rows: Iterable[Iterable[object]]) -> list[Row]:
    """As text, without spaces around cells, empty cells at the end of a row, and empty rows."""
    kept = []
    for row in rows:
        cells = ["" if cell is None else str(cell).strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            kept.append(cells)
    return kept


def rows_in(text: str) -> list[Row]:
    try:
        return trimmed(csv.reader(io.StringIO(text), skipinitialspace=True))
    except csv.Error as error:
        raise ValueError(str(error)) from error


def _same_cell(expected: str, actual: str) -> bool:
    """A cell such as 007 is a code, whose zeros count."""
    return expected == actual if _CODE.fullmatch(expected) else same_value(expected, actual)


def _same_row(expected: Row, actual: Row) -> bool:
    return len(expected) == len(actual) and all(map(_same_cell, expected, actual))


def table_difference(expected: list[Row], actual: list[Row], ordered: bool) -> str:
    """Empty if there is none. The first row always keeps its place."""
    if len(expected) != len(actual):
        return f"has {len(actual)} rows, not {len(expected)}"
    left = list(actual)
    for number, row in enumerate(expected, 1):
        keeps_place = ordered or number == 1
        candidates = left[:1] if keeps_place else left
        match = next((found for found in candidates if _same_row(row, found)), None)
        if match is None:
            place = f" as row {number}" if keeps_place else ""
            return f"lacks {','.join(row)!r}{place}"
        left.remove(match)
    return ""


def json_difference(expected: object, actual: object, place: str = "$") -> str:
    """Empty if there is none. Both hold their numbers as Decimal, so that neither true nor "1" is taken for 1."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        if expected.keys() != actual.keys():
            return f"has the keys {sorted(actual)} at {place}, not {sorted(expected)}"
        parts = [(value, actual[key], f"{place}.{key}") for key, value in expected.items()]
    elif isinstance(expected, list) and isinstance(actual, list):
        if len(expected) != len(actual):
            return f"has {len(actual)} items at {place}, not {len(expected)}"
        parts = [(value, actual[index], f"{place}[{index}]") for index, value in enumerate(expected)]
    else:
        if isinstance(expected, Decimal) and isinstance(actual, Decimal):
            same = is_close(expected, actual)
        else:
            same = type(expected) is type(actual) and expected == actual
        return "" if same else f"has {_shown(actual)} at {place}, not {_shown(expected)}"
    return next(filter(None, (json_difference(*part) for part in parts)), "")


def _shown(value: object) -> str:
    return repr(value) if isinstance(value, str) else str(value)
