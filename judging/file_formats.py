"""Whether a file that a program wrote is what its name says.

Large files are judged by their beginning and their end, so the cost does not grow with the size.
"""

import csv
import gzip
import io
import json
import re
import sqlite3
import struct
import tomllib
import warnings
import zipfile
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import PurePosixPath
from xml.parsers import expat

from ..state.text import decode, is_binary, shorten, visible

_READ_LIMIT = 4 * 1024 * 1024
_PIXEL_LIMIT = 25_000_000
_MEMBER_LIMIT = 200
_SQLITE_HEADER = b"SQLite format 3\0"
_IMAGE_ENDS = {"PNG": b"IEND", "JPEG": b"\xff\xd9", "GIF": b";"}
_FILLED_CELL = re.compile(rb"<(?:\w+:)?(?:v|is|f)(?:\s[^>]*)?(?<!/)>")


def why_invalid(name: str, body: bytes) -> str | None:
    """A reason that reads on from the file's name, or None for a valid file."""
    if not body:
        return "is empty"
    if body.isspace() or (len(body) <= 4096 and not decode(body).strip(" \t\n")):
        return "holds only whitespace"
    suffix = PurePosixPath(name).suffix.lower()
    if suffix == ".db" and body.startswith(_SQLITE_HEADER):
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
            if image.width * image.height <= _PIXEL_LIMIT and len(body) <= 4 * _READ_LIMIT:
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


def _head(body: bytes) -> str:
    head = body[:_READ_LIMIT]
    _require(not is_binary(head), "it is not text")
    return decode(head)


def _json(body: bytes) -> None:
    text = _head(body)
    if len(body) <= _READ_LIMIT:
        json.loads(text, parse_int=str)  # Python refuses to convert very long integers, which JSON allows.
        return
    closer = {"{": "}", "[": "]", '"': '"'}.get(text.lstrip()[:1])
    _require(closer, "it does not begin with an object or an array")
    tail = body[-1024:].replace(b"\0", b"").decode("latin-1")
    _require(tail.rstrip()[-1:] == closer, "it is cut off")
    try:
        json.loads(text, parse_int=str)
    except json.JSONDecodeError as error:
        if error.pos < len(text) - 16 and not error.msg.startswith("Unterminated string"):
            raise


def _json_lines(body: bytes) -> None:
    lines = _head(body).split("\n")
    for number, line in enumerate(lines if len(body) <= _READ_LIMIT else lines[:-1], 1):
        try:
            json.loads(line.strip() or "0", parse_int=str)
        except json.JSONDecodeError as error:
            raise ValueError(f"line {number}: {error.msg}") from None


def _table(delimiter: str, body: bytes) -> None:
    # The reader's limit on a field is global, so the sample stays under it.
    sample = _head(body)[: csv.field_size_limit()]
    rows = csv.reader(io.StringIO(sample), delimiter=delimiter)
    _require(any(cell.strip() for row in rows for cell in row), "every cell is empty")


def _archive(part: str, body: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        members = archive.infolist()
        _require(members, "it holds no files")
        _require(any(member.filename.startswith(part) for member in members), f"it has no {part} part")
        for member in members[:_MEMBER_LIMIT]:
            encrypted = member.flag_bits & 1
            # Reading a bzip2 or LZMA member expands a whole block at once, however little is asked for.
            if not encrypted and member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                _beginning(archive, member, _READ_LIMIT // min(len(members), _MEMBER_LIMIT))


def _beginning(archive: zipfile.ZipFile, member: zipfile.ZipInfo, size: int) -> bytes:
    _require(member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), "its compression is unknown")
    with archive.open(member) as stream:
        return stream.read(size)


def _workbook(body: bytes) -> None:
    """Read as a ZIP, because openpyxl loads every shared string before it shows a cell."""
    _archive("xl/workbook", body)
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        sheets = [member for member in archive.infolist() if re.fullmatch(r"xl/worksheets/[^/]+", member.filename)]
        for sheet in sheets[:_MEMBER_LIMIT]:
            content = _beginning(archive, sheet, _READ_LIMIT // 8)
            _parse_xml(content, whole=len(content) == sheet.file_size)
            if _FILLED_CELL.search(content):
                return
    raise ValueError("it has no filled cell")


def _pdf(body: bytes) -> None:
    _require(b"%PDF-" in body[:1024], "it lacks the %PDF header")
    _require(b"%%EOF" in body[-2048:], "it is cut off")
    _require(b"obj" in body, "it holds no objects")


def _parse_xml(content: bytes, *, whole: bool) -> str:
    """The name of the root element."""
    names: list[str] = []

    def note_root(name: str, _attributes: object) -> None:
        names.append(name)
        parser.StartElementHandler = None

    parser = expat.ParserCreate()
    parser.StartElementHandler = note_root
    parser.DefaultHandler = lambda _text: None  # With a default handler, expat leaves entities in text unexpanded.
    parser.Parse(content, whole)
    return names[0] if names else ""


def _xml(root: str, body: bytes) -> None:
    whole = len(body) <= _READ_LIMIT
    try:
        found = _parse_xml(body[:_READ_LIMIT], whole=whole)
    except ValueError:  # expat reads no multi-byte encoding but Unicode's.
        found = _parse_xml(re.sub(r"\A<\?xml.*?\?>", "", _head(body)).encode(), whole=whole)
    _require(not root or found.rpartition(":")[2] == root, f"its root element is not <{root}>")
    closing_tag = found.encode("ascii", "ignore") + b">"
    _require(whole or closing_tag in body[-4096:].replace(b"\0", b""), "it is cut off")


def _sqlite(body: bytes) -> None:
    _require(body.startswith(_SQLITE_HEADER), "it lacks that format's header")
    image = bytearray(body)
    image[18:20] = b"\1\1"  # A database in write-ahead mode does not open from memory.
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.deserialize(image)
        connection.execute("SELECT count(*) FROM sqlite_master").fetchone()


def _toml(body: bytes) -> None:
    text = _head(body)
    if len(body) <= _READ_LIMIT // 4:
        tomllib.loads(text)


def _gzip(body: bytes) -> None:
    with gzip.open(io.BytesIO(body)) as stream:
        _require(stream.read(8 * _READ_LIMIT), "it holds no data")


def _wav(body: bytes) -> None:
    """The `wave` module refuses floating-point samples, which are valid."""
    _require(body[:4] in (b"RIFF", b"RIFX", b"RF64") and body[8:12] == b"WAVE", "it lacks that format's header")
    described = body.find(b"fmt ", 12, _READ_LIMIT)
    samples = body.find(b"data", described, _READ_LIMIT)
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
