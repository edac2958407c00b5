"""Checking the files that a program wrote. They may hold anything, so every reader here has limits."""

import io
import json
import sqlite3
import warnings
import zipfile
from collections.abc import Mapping
from contextlib import closing
from decimal import Decimal
from pathlib import PurePosixPath

import openpyxl
from PIL import Image

from ..sandbox.scratch import scratch_folder
from ..state.text import decode
from .expectations import ExpectedFile
from .matching import json_difference, rows_in, same_line, table_difference, tokens, trimmed

SQLITE_ENDINGS = ("", "-wal", "-shm", "-journal")

_MOST_BYTES = 20 * 2**20
_MOST_PIXELS = 40_000_000
_MOST_ROWS = 10_000
_MOST_COLUMNS = 200
_MOST_QUERY_STEPS = 20_000_000


def file_fault(name: str, expected: ExpectedFile, written: Mapping[str, bytes]) -> str:
    """What is wrong with one file, or nothing."""
    if name not in written:
        return f"{name} was not written"
    body, suffix = written[name], PurePosixPath(name).suffix.lower()
    if not body.strip():
        return f"{name} is empty"
    if len(body) > _MOST_BYTES:
        return f"{name} is larger than {_MOST_BYTES >> 20} MB"
    if expected.queries or suffix in (".db", ".sqlite", ".sqlite3"):
        fault = _database_fault(expected, name, written)
    else:
        try:
            with warnings.catch_warnings(action="ignore"):
                fault = _format_fault(expected, body, suffix)
        except Exception as error:  # parsers raise errors of every kind on a damaged file
            fault = f"cannot be read ({type(error).__name__})"
    return f"{name} {fault}" if fault else ""


def _format_fault(expected: ExpectedFile, body: bytes, suffix: str) -> str:
    if expected.lines:
        return _text_fault(expected, body)
    if expected.rows:
        return table_difference(rows_in(expected.rows), rows_in(decode(body)), expected.ordered)
    if expected.value or suffix == ".json":
        actual = _exact_json(decode(body))
        return json_difference(_exact_json(expected.value), actual) if expected.value else ""
    if expected.sheets or suffix == ".xlsx":
        return _workbook_fault(expected, body)
    if expected.size or expected.pixels or suffix == ".png":
        return _png_fault(expected, body)
    if suffix == ".pdf" and not (body.startswith(b"%PDF-") and b"%%EOF" in body[-1024:]):
        return "is not a PDF"
    if suffix == ".parquet" and not (body.startswith(b"PAR1") and body[4:].endswith(b"PAR1")):
        return "is not a Parquet file"
    return ""


def _text_fault(expected: ExpectedFile, body: bytes) -> str:
    lines = [line for line in decode(body).split("\n") if tokens(line)]
    if len(lines) != len(expected.lines):
        return f"has {len(lines)} lines of text, not {len(expected.lines)}"
    for wanted, found in zip(expected.lines, lines, strict=True):
        if not same_line(wanted, found):
            return f"has {found!r} in place of {wanted!r}"
    return ""


def _exact_json(text: str) -> object:
    return json.loads(text, parse_float=Decimal, parse_int=Decimal)


def _workbook_fault(expected: ExpectedFile, body: bytes) -> str:
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
            return f"unpacks to more than {_MOST_BYTES >> 20} MB"
    with closing(openpyxl.load_workbook(io.BytesIO(body), read_only=True, data_only=True)) as book:
        for name, table in expected.sheets.items():
            if name not in book.sheetnames:
                return f"has no sheet {name!r}"
            rows = book[name].iter_rows(max_row=_MOST_ROWS, max_col=_MOST_COLUMNS, values_only=True)
            if difference := table_difference(rows_in(table), trimmed(rows), expected.ordered):
                return f"{difference} in the sheet {name!r}"
    return ""


def _png_fault(expected: ExpectedFile, body: bytes) -> str:
    with Image.open(io.BytesIO(body), formats=["PNG"]) as image:
        if image.width * image.height > _MOST_PIXELS:
            return f"has more than {_MOST_PIXELS:,} pixels"
        if expected.size and image.size != expected.size:
            return "is {}x{} pixels, not {}x{}".format(*image.size, *expected.size)
        seen = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")
    if seen.getcolors(1):
        return "is blank"
    for pixel in expected.pixels:
        if (colour := seen.getpixel(pixel.at)) != pixel.rgb:
            return f"has the colour {colour} at {pixel.at}, not {pixel.rgb}"
    return ""


def _database_fault(expected: ExpectedFile, name: str, written: Mapping[str, bytes]) -> str:
    with scratch_folder() as folder:
        for ending in SQLITE_ENDINGS:
            if name + ending in written:
                (folder / f"data{ending}").write_bytes(written[name + ending])
        with closing(sqlite3.connect(folder / "data")) as database:
            # A view can compute for ever, or build a value of any size.
            database.set_progress_handler(lambda: 1, _MOST_QUERY_STEPS)
            database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 100_000)
            try:
                return _query_fault(expected, database)
            except (sqlite3.Error, UnicodeError) as error:
                return f"cannot be queried ({error})"


def _query_fault(expected: ExpectedFile, database: sqlite3.Connection) -> str:
    database.execute("PRAGMA trusted_schema = OFF")
    database.execute("PRAGMA query_only = ON")
    if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
        return "has no tables"
    for query, table in expected.queries.items():
        wanted = rows_in(table)
        actual = trimmed(database.execute(query).fetchmany(len(wanted) + 1))
        if len(actual) > len(wanted):
            return f"has more than {len(wanted)} rows for {query}"
        if difference := table_difference(wanted, actual, ordered=True):
            return f"{difference} for {query}"
    return ""
