"""Facts about a user's file, for a model that must write Python to read it. They give no orders."""

import re
from pathlib import PurePath

from ...state.paths import is_prose
from ...state.text import counted, decode, is_binary, visible
from .database import describe_database
from .delimited import describe_delimited
from .documents import describe_document, is_pdf
from .excel import describe_workbook
from .excerpts import LIMIT, clip
from .json_values import describe_json
from .text import Text, describe_lines, read_text

_JSON = (".json", ".geojson", ".jsonl", ".ndjson")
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
    rb"PK\x03\x04|PK\x05\x06": "ZIP archive",
    rb"\x1f\x8b": "gzip archive",
    rb"PAR1\x15": "Parquet table",
    rb"\x93NUMPY": "NumPy array",
    rb"\x89HDF": "HDF5 file",
}


def preview(name: str, data: bytes) -> str:
    """At most 2,400 characters, but for a short document. Bad content is described, never refused."""
    if not data:
        return "Empty file."
    if is_pdf(data) or (is_prose(name) and not is_binary(data)):
        return describe_document(data)
    return clip(_describe_binary(name, data) or _describe_text(name, read_text(data)), LIMIT)


def _describe_binary(name: str, data: bytes) -> str | None:
    suffix = PurePath(name).suffix.lower()
    size = counted(len(data), "byte")
    if data.startswith(b"SQLite format 3\0"):
        return describe_database(data)
    if data.startswith(_OFFICE_CONTAINER):
        if "EncryptedPackage".encode("utf-16-le") in data:
            return f"Encrypted Office file, {size}: it cannot be read without its password."
        if suffix in (".xls", *_WORKBOOKS):
            return f"Excel 97-2003 workbook, {size}: it needs xlrd, not openpyxl."
    if data.startswith(b"PK\x03\x04") and (suffix in _WORKBOOKS or b"xl/workbook.xml" in data[-100_000:]):
        return describe_workbook(data)
    for signature, kind in _BINARY_KINDS.items():
        if re.match(signature, data, re.DOTALL):
            return f"{kind}, {size}."
    head = decode(data[:4096])
    # Exports from databases can have a stray control character in a cell.
    if len(re.findall("[\x00-\x08]", head)) > (len(head) // 50 if suffix in _TABLES else 0):
        return describe_workbook(data) if suffix in _WORKBOOKS else f"Binary data, {size}."
    return None


def _describe_text(name: str, text: Text) -> str:
    suffix = PurePath(name).suffix.lower()
    first = next((line for line in text.lines() if line.strip()), "")
    if not first:
        return "Empty file, but for white space."
    if suffix in (".py", ".pyi", ".pyw"):
        return "Python source:\n" + visible(decode(text.data, name)[: 2 * LIMIT]).rstrip()
    if suffix in _JSON or (suffix in _PERHAPS_TABLES and first.lstrip("[ ").startswith('{"')):
        return describe_json(text)
    if suffix not in _TABLES + _PERHAPS_TABLES:
        return describe_lines(text, "Text")
    warning = "Corrupt or misnamed: not an Excel workbook.\n" if suffix in (".xls", *_WORKBOOKS) else ""
    return warning + describe_delimited(text, surely_a_table=suffix in _TABLES)
