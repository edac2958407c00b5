"""Describes a table: how to read it, its columns, some rows, and what to beware of."""

from ...state.text import counted
from .cells import Columns, Native, Row, value_advice
from .excerpts import listing, literal
from .layout import COLUMNS_EXAMINED, LOOKAHEAD, TOTAL, Table, column, filled, first_filled, is_total, labels_values


def describe_table(table: Table, opening: str, options: dict[str, str], notes: list[str], limit: int) -> str:
    """`opening` ends inside the pandas call that takes the options. Sample rows give way when space is short."""
    records = table.records
    width = len(table.header) if table.header else max(map(len, records[:LOOKAHEAD]))
    values = [row for row in records if row != table.header]
    value_options, value_notes = value_advice(_columns(table.header, values, width))
    options = options | _layout_options(table) | value_options
    if "sep" in options and options.get("thousands", "") in map(literal, "\u00a0\u202f\u2019"):
        options["engine"] = '"python"'  # The default parser takes only a separator of one byte.
    lines = [", ".join([opening, *(f"{key}={value}" for key, value in options.items())]) + ")"]
    if table.header:
        names = listing([literal(name) for name in table.header], limit // 2 - 100)
        lines.append(f"{counted(width, 'column')}: [{names}]")
    else:
        lines.append(f"{counted(width, 'column')}, no header")
    room = limit - sum(len(line) + 1 for line in lines)
    kept_notes = _fitting(notes + _layout_notes(table) + value_notes, room - 150)
    room -= sum(len(note) + 1 for note in kept_notes)
    return "\n".join(lines + _fitting([_sample(row) for row in records[:3]], room) + kept_notes)


def _fitting(lines: list[str], room: int) -> list[str]:
    kept = []
    for line in lines:
        if len(line) < room:
            kept.append(line)
            room -= len(line) + 1
    return kept


def _sample(row: Row, limit: int = 120) -> str:
    return "[" + listing([cell if isinstance(cell, Native) else literal(cell, 32) for cell in row], limit) + "]"


def _columns(header: Row | None, records: list[Row], width: int) -> Columns:
    return {
        (literal(header[index] or f"Unnamed: {index}") if header else str(index)): list(
            dict.fromkeys(column(records, index))
        )
        for index in range(min(width, COLUMNS_EXAMINED))
        if header is None or header[index].strip() or any(column(records, index))
    }


def _layout_options(table: Table) -> dict[str, str]:
    options = {"skiprows": str(table.skipped)} if table.skipped else {}
    if table.has_units:
        above = f"*range({table.skipped}), " if table.skipped else ""
        options["skiprows"] = f"[{above}{table.skipped + 1}]"
    if table.header is None:
        options["header"] = "None"
    if table.footer:
        options["skipfooter"] = str(len(table.footer))
    return options


def _layout_notes(table: Table) -> list[str]:
    records, notes = table.records, []
    if table.footer:
        notes.append(f"The footer is not data: {_sample(table.footer[first_filled(table.footer)], 70)}")
    if any(len(row) > 1 and not filled(row) for row in table.body):
        notes.append('Has blank rows: dropna(how="all").')
    elif len(records) < len(table.body):
        notes.append("Has blank lines.")
    if table.header in records:
        notes.append("The header is repeated among the rows.")
    if total := next((row for row in records if TOTAL.match(row[0][:40]) and is_total(row)), None):
        notes.append(f"Has totals among the rows: {_sample(total, 70)}")
    names = [name for name in table.header or [] if name]
    if len(set(names)) < len(names):
        notes.append('Column names repeat: pandas adds ".1".')
    if table.header and len(records) > 2 and labels_values(records[0], records[1:LOOKAHEAD]):
        notes.append("The first row may be a second header or units.")
    return notes
