"""Describes an Excel workbook."""

import datetime
import io
import json
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from ...state.text import counted
from .excerpts import LIMIT, as_written, listing, literal
from .tables import Row, describe_table

_SHEETS_DESCRIBED = 3
# A small file can unpack to any size. openpyxl streams the sheets, but loads all other XML at once.
_MOST_CELLS, _LOADED_BYTES = 5_000_000, 50_000_000


def describe_workbook(data: bytes) -> str:
    try:
        with warnings.catch_warnings(action="ignore"):
            return _describe(data)
    except Exception:  # openpyxl passes on whatever its zip and XML readers raise.
        return f"Corrupt Excel workbook, {counted(len(data), 'byte')}: openpyxl cannot read it."


def _describe(data: bytes) -> str:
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
        lines = [f"Excel workbook, {counted(len(names), 'sheet')}: {listing(names, 240)}. Text cells are in quotes."]
        if _has_unsaved_formulas(archive):
            lines.append("Formulas have no saved values and read as empty.")
        shown = sorted(sheets, key=lambda sheet: sheet.sheet_state != "visible")[:_SHEETS_DESCRIBED]
        for position, sheet in enumerate(shown):
            room = LIMIT - sum(len(line) + 1 for line in lines)
            described = _describe_sheet(sheet, room if position == len(shown) - 1 else room * 3 // 5)
            if position == 0 or len(described) <= room:
                lines.append(described)
    return "\n".join(lines)


def _describe_sheet(sheet: Any, room: int) -> str:
    unread: list[str] = []
    table = describe_table(_rows(sheet, unread), as_written, room - 100, unit="row")
    return " ".join([f"Sheet {literal(sheet.title)}.", *unread, table])


def _rows(sheet: Any, unread: list[str]) -> Iterator[Row]:
    """Without the empty rows at the end, which formatting leaves."""
    sheet.reset_dimensions()  # Many programs record a wrong size.
    read, last_filled, width = 0, 0, 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
        read += len(values) + 1
        if read > _MOST_CELLS:
            unread.append(f"It is too large to read whole: these facts end before row {number:,}.")
            return
        cells = [_cell(value) for value in values]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield from (Row(blank, (), "") for blank in range(last_filled + 1, number))
            last_filled, width = number, max(width, len(cells))
            cells += [""] * (width - len(cells))
            yield Row(number, cells, ", ".join(cells))


def _cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else str(value)


def _has_unsaved_formulas(archive: zipfile.ZipFile) -> bool:
    """As in a workbook that a program wrote and Excel never opened."""
    for name in [name for name in archive.namelist() if "worksheets/" in name][:50]:
        with archive.open(name) as part:
            if re.search(rb'<c (?![^>]*t="str")[^>]*><f[^<]*</f>(?:<v ?/>|<v></v>)?</c>', part.read(1_000_000)):
                return True
    return False
