"""Describes an Excel workbook."""

import datetime
import io
import re
import warnings
import zipfile
from contextlib import closing
from typing import Any

from ...state.text import counted
from .cells import Native, Row
from .excerpts import LIMIT, listing, literal
from .layout import filled, find_table, reach
from .tables import describe_table

_SHEETS_DESCRIBED = 3
_CELLS_READ = 30_000
# openpyxl streams the sheets, but loads all other XML at once.
_LOADED_BYTES = 50_000_000


def describe_workbook(name: str, data: bytes) -> str:
    try:
        with warnings.catch_warnings(action="ignore"):
            return _describe(name, data)
    except Exception:  # openpyxl passes on whatever its zip and XML readers raise.
        return f"Corrupt Excel workbook, {counted(len(data), 'byte')}: openpyxl cannot read it."


def _describe(name: str, data: bytes) -> str:
    from openpyxl import load_workbook

    archive = zipfile.ZipFile(io.BytesIO(data))
    loaded = [
        part for part in archive.infolist() if part.filename.endswith(".xml") and "worksheets/" not in part.filename
    ]
    if sum(part.file_size for part in loaded) > _LOADED_BYTES:
        return f"Excel workbook, {counted(len(data), 'byte')}: too large to preview."
    with closing(load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)) as book:
        sheets = book.worksheets
        names = [literal(sheet.title) + ("" if sheet.sheet_state == "visible" else " (hidden)") for sheet in sheets]
        lines = [f"Excel workbook, {counted(len(names), 'sheet')}: {listing(names, 240)}"]
        if _has_unsaved_formulas(archive):
            lines.append("Formulas have no saved values and read as empty.")
        shown = sorted(sheets, key=lambda sheet: sheet.sheet_state != "visible")[:_SHEETS_DESCRIBED]
        for position, sheet in enumerate(shown):
            room = LIMIT - sum(len(line) + 1 for line in lines)
            described = _describe_sheet(name, sheet, max(room // (len(shown) - position), min(room, 500)))
            if position == 0 or len(described) <= room:
                lines.append(described)
    return "\n".join(lines)


def _describe_sheet(name: str, sheet: Any, limit: int) -> str:
    rows, is_whole = _read(sheet)
    if not any(map(filled, rows)):
        return f"Sheet {literal(sheet.title)} is empty."
    table = find_table(rows)
    options = {"sheet_name": literal(sheet.title)}
    size = ("" if is_whole else "at least ") + counted(len(table.records), "row")
    return describe_table(
        table, f"Sheet, {size}. Read it with pandas.read_excel({literal(name, 200)}", options, [], limit
    )


def _read(sheet: Any) -> tuple[list[Row], bool]:
    """The first rows, equally wide, and whether they are all."""
    sheet.reset_dimensions()  # Many programs record a wrong size.
    rows: list[Row] = []
    cells = 0
    for values in sheet.iter_rows(values_only=True):
        row = [_cell(value) for value in values]
        rows.append(row[: reach(row)])
        cells += len(row) or 1
        if cells > _CELLS_READ:
            break
    while rows and not rows[-1]:
        rows.pop()
    width = max(map(len, rows), default=0)
    kept = rows[: 10 * _CELLS_READ // max(width, 1)]
    return [row + [""] * (width - len(row)) for row in kept], cells <= _CELLS_READ and len(kept) == len(rows)


def _cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return Native(value.date())
    return value if isinstance(value, str) else Native(value)


def _has_unsaved_formulas(archive: zipfile.ZipFile) -> bool:
    """As in a workbook that a program wrote and Excel never opened."""
    for name in [name for name in archive.namelist() if "worksheets/" in name][:50]:
        with archive.open(name) as part:
            if re.search(rb'<c (?![^>]*t="str")[^>]*><f[^<]*</f>(?:<v ?/>|<v></v>)?</c>', part.read(1_000_000)):
                return True
    return False
