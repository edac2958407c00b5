"""Finds the table among a file's titles and footers. Serves both CSV and Excel."""

import re
from dataclasses import dataclass
from itertools import pairwise, takewhile
from statistics import median_low

from .cells import Row, column_kind, kind

LOOKAHEAD = 60
COLUMNS_EXAMINED = 600
TOTAL = re.compile(
    r"\W*(?:grand |sub-?)?(?:totals?|totale|totaal|totalt|sum|summe|suma|somme|gesamt(?:summe)?"
    r"|razem|итого|всего|合计|合計)(?: général| general| geral)?\W*",
    re.IGNORECASE,
)
_REMARK = re.compile(
    r"[#*©]\s|\w[\w ]*: |\(?\d+ (?:rows|records)|(?:generated|exported|printed|end of)\b", re.IGNORECASE
)


@dataclass(frozen=True)
class Table:
    skipped: int
    header: Row | None
    has_units: bool
    """Whether a row of units lies between the header and the body."""
    body: list[Row]
    """With the blank rows inside it."""
    footer: list[Row]
    """Every row after the body, or none if they are all blank."""

    @property
    def records(self) -> list[Row]:
        return [row for row in self.body if filled(row)]


def filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def reach(row: Row) -> int:
    """The row's width without the empty cells that pad it."""
    return next((index for index in range(len(row), 0, -1) if row[index - 1].strip()), 0)


def column(rows: list[Row], index: int) -> list[str]:
    return [row[index] if index < len(row) else "" for row in rows]


def find_table(rows: list[Row]) -> Table:
    """`rows` must have a cell that is not blank."""
    start = _first_row(rows)
    has_header = _is_header(rows[start], [row for row in rows[start + 1 : start + LOOKAHEAD] if filled(row)])
    has_units = has_header and _starts_with_units(rows[start + 1 : start + LOOKAHEAD])
    rest = rows[start + has_header + has_units :]
    end = _end_of_body(rest, filled(rows[start]))
    footer = rest[end:] if any(map(filled, rest[end:])) else []
    return Table(start, rows[start] if has_header else None, has_units, rest[: len(rest) - len(footer)], footer)


def _first_row(rows: list[Row]) -> int:
    used = [index for index, row in enumerate(rows[:2000]) if filled(row)] or [first_filled(rows)]
    used = ([index for index in used if not _is_comment(rows, index)] or used)[:LOOKAHEAD]
    for position, index in enumerate(used):
        if not _is_title(rows[index], [rows[later] for later in used[position + 1 :]]):
            break
    else:
        return used[0]
    # Lines such as "Account,123" can be as wide as the table, but a blank row parts them from its header.
    for before, after in pairwise(used[position : position + 12]):
        below = [rows[later] for later in used if later > after]
        if after > before + 1 and labels_values(rows[after], below) and filled(rows[after]) >= filled(rows[index]):
            is_proper = labels_values(rows[index], [rows[later] for later in used if index < later < after])
            return index if is_proper or rows[after] == rows[index] else after
    return used[position + _notes_above_header([rows[later] for later in used[position:]])]


def _notes_above_header(rows: list[Row]) -> int:
    """Notes can spread over many cells, but leave gaps where the header right above the values has none."""
    *notes, header = list(takewhile(_is_labels, rows)) or rows[:1]
    if not notes or not labels_values(header, rows[len(notes) + 1 :]) or any(c[:1] in "([" for c in header if c):
        return 0
    # One gap in one row is more likely a header that leaves its first column unnamed.
    gaps = [filled(header) - filled(note) for note in notes]
    return len(notes) if min(gaps) > 0 and sum(gaps) > 1 else 0


def first_filled(rows: list[Row]) -> int:
    return next(index for index, row in enumerate(rows) if filled(row))


def _is_comment(rows: list[Row], index: int) -> bool:
    """Unlike the header "# x,y" or "#,name", which sits right on top of values."""
    row, below = rows[index], rows[index + 1 : index + 2]
    if not re.match(r"#+\s|##|//", row[0]):
        return False
    return not (below and len(below[0]) == filled(row) > 1 and below[0][0][:1] != "#" and labels_values(row, below))


def _is_title(row: Row, below: list[Row]) -> bool:
    if not below:
        return False
    widest = max(below, key=filled)
    usual = median_low([reach(later) for later in below[len(below) // 2 :]])
    if filled(row) == 1 and filled(widest) > 1:
        is_series = reach(row) == reach(widest) == 2 and not _is_labels(below[0])
        return not is_series and (
            usual > 1 or _is_labels(widest) or 2 * sum(filled(r) > 1 for r in below) >= len(below)
        )
    wider = next((later for later in below if filled(later) > filled(row)), None)
    if wider is None:
        return False
    if _is_labels(wider):
        return reach(row) < usual or (2 * filled(row) <= filled(wider) and wider is below[0])
    return reach(row) < usual - 1 and len(row) < usual


def _is_labels(row: Row) -> bool:
    return all(kind(cell) == "text" for cell in row if cell.strip())


def labels_values(row: Row, below: list[Row]) -> bool:
    """Whether the row is all words, and some stand above numbers or dates."""
    return _is_labels(row) and any(
        cell.strip() and column_kind(column(below, index)) in ("number", "date") for index, cell in enumerate(row)
    )


def _is_header(row: Row, below: list[Row]) -> bool:
    if _is_labels(row):
        return not any(re.fullmatch(r"\S+@\S+\.\w+|https?://\S+", cell[:200]) for cell in row)
    pairs = [(kind(cell), column_kind(column(below, index))) for index, cell in enumerate(row[:COLUMNS_EXAMINED])]
    if any(pair in (("text", "number"), ("text", "date"), ("date", "number")) for pair in pairs):
        return True
    if not any(own in ("number", "date") for own, _ in pairs):
        return True
    years = [int(cell) for cell in row if re.fullmatch(r"(?:19|20)\d\d", cell.strip())]
    steps = {later - earlier for earlier, later in pairwise(years)}
    return (
        len(steps) == 1
        and steps <= {1, -1, 5, 10}
        and len(years) == sum(own == "number" for own, _ in pairs)
        and (not all(re.fullmatch(r"(?:19|20)\d\d", cell) for cell in column(below, reach(row) - 1)))
    )


def _starts_with_units(rows: list[Row]) -> bool:
    """Words above columns of numbers: bracketed, several, or alone in the row. Otherwise they could be bad values."""
    if len(rows) < 2 or any(kind(cell) in ("number", "date") for cell in rows[0]):
        return False
    labels = [(index, cell) for index, cell in enumerate(rows[0]) if kind(cell) == "text"]
    units = [cell for index, cell in labels if column_kind(column(rows[1:], index)) == "number"]
    stand_alone = 0 < len(units) == len(labels) and not rows[0][0].strip()
    return stand_alone or len(set(units)) > 1 or any(cell[0] in "([" for cell in units)


def _end_of_body(rows: list[Row], width: int) -> int:
    rows = rows[: _start_of_scattered_notes(rows, width)]
    end = len(rows)
    for index in range(len(rows) - 1, 0, -1):
        if not filled(rows[index]):
            continue
        is_last_total = is_total(rows[index]) and not is_total(rows[0])
        if not (is_last_total or _is_remark(rows, index, width) or _is_bare_sum(rows, index)):
            return index + 1
        end = index
    return min(end, 1)


def _start_of_scattered_notes(rows: list[Row], width: int) -> int:
    """Words here and there under full rows of values. Unlike records with gaps, some lack the first cell."""
    tail = list(takewhile(lambda row: _is_labels(row) and 3 * filled(row) <= 2 * width, reversed(rows)))
    body = [row for row in rows[: len(rows) - len(tail)][-LOOKAHEAD:] if filled(row)]
    is_regular = len(body) > 2 and all(row[0].strip() and not _is_labels(row) for row in body)
    return len(rows) - len(tail) * (is_regular and any(filled(row) and not row[0].strip() for row in tail))


def is_total(row: Row) -> bool:
    words = [cell for cell in row if kind(cell) == "text"]
    return len(words) == 1 and filled(row) > 1 and bool(TOTAL.fullmatch(words[0][:40]))


def _is_remark(rows: list[Row], index: int, width: int) -> bool:
    row = rows[index]
    if width < 2 or filled(row) > (2 if width > 2 else 1) or kind(row[0]) != "text":
        return False
    if _REMARK.match(row[0][:100]) or TOTAL.fullmatch(row[0][:40]):
        return not _REMARK.match(next(iter(rows[0]), "")[:100])
    stands_apart = not filled(rows[index - 1]) and all(map(filled, rows[: min(index - 1, 5)]))
    return filled(row) == 1 and (stands_apart or column_kind(column(rows[:LOOKAHEAD][:index], 0)) in ("number", "date"))


def _is_bare_sum(rows: list[Row], index: int) -> bool:
    """A total without a label: nothing but a number, which is the sum of its column."""
    row = rows[index]
    if index < 2 or row[0].strip() or any(kind(cell) in ("text", "date") for cell in row):
        return False
    try:
        *parts, total = (float(cell.replace(",", ".") or 0) for cell in column(rows[: index + 1], reach(row) - 1))
    except ValueError:
        return False
    return total != 0 and abs(sum(parts) - total) < 0.005
