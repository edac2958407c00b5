"""A short, correct description of a user's file, for a model that must write Python to read it."""

import io
import re
import sqlite3
from contextlib import closing
from pathlib import PurePath

from ...state.text import counted, decode, encoding_of, visible, with_lf
from .delimited import describe_delimited
from .excel import describe_workbook
from .excerpts import LIMIT, Text, clip, count_lines, first_lines, listing, literal
from .json_shape import describe_json

_TABLES = (".csv", ".tsv", ".tab", ".psv")
_PERHAPS_TABLES = (".txt", ".dat", ".data", ".xls", ".xlsx", "")
_WORKBOOKS = (".xlsx", ".xlsm")
_OFFICE_CONTAINER = b"\xd0\xcf\x11\xe0"
_BINARY_KINDS = {
    rb"\x89PNG": "PNG image",
    rb"\xff\xd8\xff": "JPEG image",
    rb"GIF8[79]a": "GIF image",
    rb"II\*\x00|MM\x00\*": "TIFF image",
    rb"RIFF....WEBP": "WebP image",
    rb"RIFF....WAVE": "WAV audio",
    rb"%PDF-": "PDF document",
    rb"PK\x03\x04|PK\x05\x06": "ZIP archive",
    rb"\x1f\x8b": "gzip archive",
    rb"PAR1\x15": "Parquet table",
    rb"\x93NUMPY": "NumPy array",
    rb"\x89HDF": "HDF5 file",
}


def preview(name: str, data: bytes) -> str:
    """At most 1,200 characters. Bad content is described, never refused."""
    if not data:
        return "Empty file."
    return clip(_describe_binary(name, data) or _describe_text(name, _read_text(name, data)), LIMIT)


def _read_text(name: str, data: bytes) -> Text:
    # The library looks at a few chunks, which in a long table would miss the only lines that show its code page.
    telling = (line for number, line in enumerate(io.BytesIO(data)) if number < 3 or not line.isascii())
    codec = encoding_of(data if b"\0" in data else b"".join(telling), name)
    return Text(data.decode(codec), codec)


def _describe_binary(name: str, data: bytes) -> str | None:
    suffix = PurePath(name).suffix.lower()
    size = counted(len(data), "byte")
    if data.startswith(b"SQLite format 3\0"):
        return _describe_database(data)
    if data.startswith(_OFFICE_CONTAINER):
        if "EncryptedPackage".encode("utf-16-le") in data:
            return f"Encrypted Office file, {size}: it cannot be read without its password."
        if suffix in (".xls", *_WORKBOOKS):
            return f"Excel 97-2003 workbook, {size}: it needs xlrd, not openpyxl."
    if data.startswith(b"PK\x03\x04") and (suffix in _WORKBOOKS or b"xl/workbook.xml" in data[-100_000:]):
        return describe_workbook(name, data)
    for signature, kind in _BINARY_KINDS.items():
        if re.match(signature, data, re.DOTALL):
            return f"{kind}, {size}."
    head = decode(data[:4096])
    # Exports from databases can have a stray control character in a cell.
    if len(re.findall("[\x00-\x08]", head)) > (len(head) // 50 if suffix in _TABLES else 0):
        return describe_workbook(name, data) if suffix in _WORKBOOKS else f"Binary data, {size}."
    return None


def _describe_text(name: str, text: Text) -> str:
    suffix = PurePath(name).suffix.lower()
    if not text.content or text.content.isspace():
        return "Empty file, but for white space."
    if suffix in (".py", ".pyi", ".pyw"):
        return "Python source:\n" + visible(with_lf(text.content[: 2 * LIMIT])).rstrip()
    if suffix in (".json", ".geojson", ".jsonl", ".ndjson"):
        return describe_json(text, one_per_line=suffix in (".jsonl", ".ndjson"))
    if suffix in _PERHAPS_TABLES and re.match(r'\s*(?:\[\s*)?\{\s*"', text.content):
        return describe_json(text, one_per_line=False)
    warning = "Corrupt or misnamed: not an Excel workbook.\n" if suffix in (".xls", *_WORKBOOKS) else ""
    if suffix in _TABLES + _PERHAPS_TABLES and (
        table := describe_delimited(name, text, surely_a_table=suffix in _TABLES)
    ):
        return warning + table
    lines = counted(count_lines(text.content), "line")
    return f"{warning}Text, {lines}, {text.options}. It starts:\n{first_lines(text.content)}"


def _describe_database(data: bytes) -> str:
    # Bytes 18 and 19 mark write-ahead logging, which neither a database in memory nor a read-only one can use.
    is_logged = data[18:20] == b"\2\2"
    try:
        with closing(sqlite3.connect(":memory:")) as database:
            database.deserialize(data[:18] + b"\1\1" + data[20:] if is_logged else data)
            database.text_factory = lambda raw: raw.decode(errors="replace")
            found = database.execute(
                "SELECT type, name FROM sqlite_master"
                " WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY type"
            ).fetchall()
            room = max(900 // max(len(found), 1), 150)
            tables = [_describe_relation(database, kind, name, room) for kind, name in found]
    except (sqlite3.Error, ValueError):
        return f"Corrupt SQLite database, {counted(len(data), 'byte')}."
    advice = ' (connect to "file:PATH?immutable=1" with uri=True)' if is_logged else ""
    return f"SQLite database{advice}: {listing(tables, LIMIT - 100) or 'no tables'}"


def _describe_relation(database: sqlite3.Connection, kind: str, name: str, room: int) -> str:
    quoted = '"' + name.replace('"', '""') + '"'
    try:
        columns = database.execute(f"PRAGMA table_info({quoted})").fetchall()
        # A view can be a query that never ends.
        rows = database.execute(f"SELECT count(*) FROM {quoted}").fetchone()[0] if kind == "table" else None
    except sqlite3.OperationalError:
        return f"{kind} {literal(name)} (unreadable)"
    described = listing([f"{literal(column[1])} {literal(column[2], 20)[1:-1]}".strip() for column in columns], room)
    return f"{kind} {literal(name)} ({described})" + ("" if rows is None else f" with {counted(rows, 'row')}")
