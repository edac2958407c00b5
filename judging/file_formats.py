"""Whether a file that a program wrote is what its name says, by the parser of that format."""

import csv
import gzip
import io
import json
import sqlite3
import struct
import tomllib
import warnings
import zipfile
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import PurePosixPath
from xml.etree import ElementTree

from ..state.text import decode, encoding_of, is_binary, shorten, visible, with_lf

_ENCODING_SAMPLE = 4 * 2**20
_PIXEL_LIMIT = 25_000_000
UNPACKED_LIMIT = 256 * 2**20
"""A small file can unpack to any size, so past this many pixels or bytes only its structure is checked."""
SQLITE_HEADER = b"SQLite format 3\0"
# It keeps no object or number: a large file then takes little memory, and an integer may be of any length.
_JSON = json.JSONDecoder(object_pairs_hook=len, parse_int=len, parse_float=len)
_IMAGE_ENDS = {"PNG": b"IEND", "JPEG": b"\xff\xd9", "GIF": b";"}


def why_invalid(name: str, body: bytes) -> str | None:
    """A reason that reads on from the file's name, or None for a valid file."""
    if not body:
        return "is empty"
    if body.isspace() or (len(body) <= 4096 and not decode(body).strip(" \t\n")):
        return "holds only whitespace"
    suffix = PurePosixPath(name).suffix.lower()
    if suffix == ".db" and body.startswith(SQLITE_HEADER):
        suffix = ".sqlite"
    if suffix not in _FORMATS:
        return None
    kind, check = _FORMATS[suffix]
    try:
        with warnings.catch_warnings(action="ignore"):
            check(body)
    except Exception as error:  # Parsers raise nearly anything on damaged bytes.
        reason = " ".join(str(error).split()) or type(error).__name__
        return f"is not {kind}: {visible(shorten(reason, 120))}"
    return None


def _require(condition: object, otherwise: str) -> None:
    if not condition:
        raise ValueError(otherwise)


def _image(expected: str, body: bytes) -> None:
    from PIL import Image, UnidentifiedImageError

    try:
        with Image.open(io.BytesIO(body), formats=[expected]) as image:
            if image.width * image.height <= _PIXEL_LIMIT:
                image.load()
                return
    except UnidentifiedImageError:
        # Pillow does not know every TIFF that scientific libraries write, such as those with 64-bit samples.
        _require(expected == "TIFF" and _has_tiff_directory(body), "it lacks that format's header")
    except Image.DecompressionBombError:
        pass  # The header parsed, and a very large picture is still a picture.
    _require(_IMAGE_ENDS.get(expected, b"") in body[-1024:], "it is cut off")


def _has_tiff_directory(body: bytes) -> bool:
    order = {b"II*\0": "<I", b"MM\0*": ">I"}.get(body[:4])
    return order is not None and len(body) > 100 and 8 <= struct.unpack(order, body[4:8])[0] < len(body) - 100


def _text(body: bytes) -> str:
    _require(not is_binary(body), "it is not text")
    return with_lf(body.decode(encoding_of(body[:_ENCODING_SAMPLE]), "replace"))


def _json(body: bytes) -> None:
    _JSON.decode(_text(body))


def _json_lines(body: bytes) -> None:
    for number, line in enumerate(_text(body).split("\n"), 1):
        try:
            _JSON.decode(line.strip() or "0")
        except json.JSONDecodeError as error:
            raise ValueError(f"line {number}: {error.msg}") from None


def _table(delimiter: str, body: bytes) -> None:
    # The reader's limit on a field is global, so the sample stays under it.
    rows = csv.reader(io.StringIO(_text(body[: csv.field_size_limit()])), delimiter=delimiter)
    _require(any(cell.strip() for row in rows for cell in row), "every cell is empty")


def _archive(part: str, body: bytes) -> None:
    archive = zipfile.ZipFile(io.BytesIO(body))
    _require(archive.namelist(), "it holds no files")
    _require(any(name.startswith(part) for name in archive.namelist()), f"it has no {part} part")
    if is_safe_to_unpack(archive) and (damaged := archive.testzip()):
        raise ValueError(f"{damaged} is damaged")


def is_safe_to_unpack(archive: zipfile.ZipFile) -> bool:
    """A bzip2 or LZMA member expands a whole block at once, whatever size it declares."""
    members = archive.infolist()
    is_encrypted = any(member.flag_bits & 1 for member in members)
    is_plain = all(member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members)
    return is_plain and not is_encrypted and sum(member.file_size for member in members) <= UNPACKED_LIMIT


def _workbook(body: bytes) -> None:
    from openpyxl import load_workbook

    archive = zipfile.ZipFile(io.BytesIO(body))
    if not is_safe_to_unpack(archive):
        _require(archive.getinfo("xl/workbook.xml").compress_type == zipfile.ZIP_DEFLATED, "its compression is unknown")
        return
    with closing(load_workbook(io.BytesIO(body), read_only=True, keep_links=False)) as book:
        values = (value for sheet in book.worksheets for row in sheet.values for value in row)
        _require(any(value is not None for value in values), "it has no filled cell")


def _pdf(body: bytes) -> None:
    _require(b"%PDF-" in body[:1024], "it lacks the %PDF header")
    _require(b"%%EOF" in body[-2048:], "it is cut off")
    _require(b"obj" in body, "it holds no objects")


def _xml(root: str, body: bytes) -> None:
    try:
        found = _root_tag(io.BytesIO(body))
    except ValueError:  # expat reads no multi-byte encoding but Unicode's.
        found = _root_tag(io.StringIO(_text(body)))
    _require(not root or found.rpartition("}")[2] == root, f"its root element is not <{root}>")


def _root_tag(document: io.BytesIO | io.StringIO) -> str:
    for _, element in ElementTree.iterparse(document):
        element.clear()
    return str(element.tag)


def _sqlite(body: bytes) -> None:
    _require(body.startswith(SQLITE_HEADER), "it lacks that format's header")
    with closing(in_memory(body)) as connection:
        connection.execute("SELECT count(*) FROM sqlite_master").fetchone()


def in_memory(database: bytes) -> sqlite3.Connection:
    image = bytearray(database)
    image[18:20] = b"\1\1"  # A database in write-ahead mode does not open from memory.
    connection = sqlite3.connect(":memory:")
    connection.deserialize(image)
    return connection


def _toml(body: bytes) -> None:
    tomllib.loads(_text(body))


def _gzip(body: bytes) -> None:
    with gzip.open(io.BytesIO(body)) as stream:
        _require(stream.read(UNPACKED_LIMIT), "it holds no data")


def _wav(body: bytes) -> None:
    """The `wave` module refuses floating-point samples, which are valid."""
    _require(body[:4] in (b"RIFF", b"RIFX", b"RF64") and body[8:12] == b"WAVE", "it lacks that format's header")
    described = body.find(b"fmt ", 12)
    samples = body.find(b"data", described)
    _require(described > 0 and 0 < samples < len(body) - 8, "it holds no samples")


_Format = tuple[str, Callable[[bytes], None]]
_FORMATS: dict[str, _Format] = {
    ".png": ("a valid PNG", partial(_image, "PNG")),
    ".gif": ("a valid GIF", partial(_image, "GIF")),
    ".webp": ("a valid WebP image", partial(_image, "WEBP")),
    ".bmp": ("a valid BMP", partial(_image, "BMP")),
    **dict.fromkeys((".jpg", ".jpeg"), ("a valid JPEG", partial(_image, "JPEG"))),
    **dict.fromkeys((".tif", ".tiff"), ("a valid TIFF", partial(_image, "TIFF"))),
    **dict.fromkeys((".json", ".geojson", ".ipynb"), ("valid JSON", _json)),
    **dict.fromkeys((".jsonl", ".ndjson"), ("valid JSON Lines", _json_lines)),
    ".csv": ("valid CSV", partial(_table, ",")),
    ".tsv": ("valid TSV", partial(_table, "\t")),
    **dict.fromkeys((".xlsx", ".xlsm"), ("a valid workbook", _workbook)),
    ".docx": ("a valid Word document", partial(_archive, "word/document")),
    ".pptx": ("a valid presentation", partial(_archive, "ppt/presentation")),
    ".zip": ("a valid ZIP archive", partial(_archive, "")),
    ".pdf": ("a valid PDF", _pdf),
    ".svg": ("valid SVG", partial(_xml, "svg")),
    ".xml": ("valid XML", partial(_xml, "")),
    **dict.fromkeys((".sqlite", ".sqlite3"), ("a valid SQLite database", _sqlite)),
    ".toml": ("valid TOML", _toml),
    **dict.fromkeys((".gz", ".tgz"), ("a valid gzip file", _gzip)),
    ".wav": ("a valid WAV file", _wav),
}
