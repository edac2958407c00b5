import gzip
import io
import random
import sqlite3
import struct
import wave
import zipfile
import zlib
from contextlib import closing

import openpyxl
import pytest
from PIL import Image

from sagecode.judging.file_formats import why_invalid


def image(kind):
    buffer = io.BytesIO()
    Image.effect_noise((64, 64), 60).save(buffer, kind)
    return buffer.getvalue()


def workbook(*cells):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.create_sheet("second").append(cells)
    book.save(buffer)
    return buffer.getvalue()


def archive(*names):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name in names:
            zipped.writestr(name, "<a>text</a>")
    return buffer.getvalue()


def database():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE parts (name TEXT)")
        return connection.serialize()


def sound(frames):
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as writer:
        writer.setparams((1, 2, 8000, 0, "NONE", ""))
        writer.writeframes(b"\1\0" * frames)
    return buffer.getvalue()


STRUCTURED = {
    "a.png": image("PNG"),
    "a.JPG": image("JPEG"),
    "a.gif": image("GIF"),
    "a.webp": image("WEBP"),
    "a.bmp": image("BMP"),
    "a.tiff": image("TIFF"),
    "out/a.json": b'{"total": NaN, "names": ["a", "b"]}',
    "a.jsonl": b'{"a": 1}\n\n{"a": 2, "name": "second"}\n',
    "a.xlsx": workbook(0),
    "a.docx": archive("word/document.xml"),
    "a.pptx": archive("ppt/presentation.xml"),
    "a.zip": archive("a.txt"),
    "a.pdf": b"%PDF-1.4\n1 0 obj\n<<>>\nendobj\n%%EOF\n",
    "a.svg": b'<svg xmlns="http://www.w3.org/2000/svg"><rect/></svg>',
    "a.xml": b"<?xml version='1.0'?><a><b/></a>",
    "a.sqlite3": database(),
    "a.toml": b'name = "a long enough value"\n',
    "a.csv.gz": gzip.compress(b"a,b\n1,2\n"),
    "a.wav": sound(10),
}


@pytest.mark.parametrize("name", STRUCTURED)
def test_a_whole_file_is_valid_and_half_of_it_or_a_placeholder_is_not(name):
    body = STRUCTURED[name]
    assert why_invalid(name, body) is None
    assert why_invalid(name, body[: len(body) // 2]).startswith("is not ")
    assert why_invalid(name, b"placeholder").startswith("is not ")
    assert why_invalid(name, b"") == "is empty"


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("ragged.csv", b"a,b\n1\n1,2,3\n"),
        ("header.tsv", b"a\tb\n"),
        ("excel.csv", "dish;prix\r\ncrème;3\r\n".encode("cp1252")),
        ("wide.csv", "a,b\n".encode("utf-16")),
        ("field.csv", b"a\n" + b"x" * 500_000),
        ("marked.json", b'\xef\xbb\xbf{"a": 1}'),
        ("factorial.json", b"9" * 6000),
        ("japanese.xml", '<?xml version="1.0" encoding="shift_jis"?><a>日本</a>'.encode("shift_jis")),
        ("shelf.db", b"another format"),
        ("notes", b"x"),
        ("zeros.bin", bytes(100)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusual_files_are_valid(name, body):
    assert why_invalid(name, body) is None


@pytest.mark.parametrize(
    ("name", "body", "reason"),
    [
        ("a.txt", b" \r\n\t", "holds only whitespace"),
        ("a.csv", b"\xef\xbb\xbf\r\n", "holds only whitespace"),
        ("a.csv", b'""\n', "is not valid CSV: every cell is empty"),
        ("a.csv", STRUCTURED["a.xlsx"], "is not valid CSV: it is not text"),
        ("a.png", STRUCTURED["a.JPG"], "is not a valid PNG: it lacks that format's header"),
        ("a.jsonl", b"{}\n{'a': 1}\n", "is not valid JSON Lines: line 2"),
        ("a.xlsx", workbook(), "is not a valid workbook: it has no filled cell"),
        ("a.docx", archive("a.txt"), "is not a valid Word document: it has no word/document part"),
        ("a.zip", archive(), "is not a valid ZIP archive: it holds no files"),
        ("a.svg", b"<html/>", "is not valid SVG: its root element is not <svg>"),
        ("a.db", database()[:200], "is not a valid SQLite database"),
        ("a.gz", gzip.compress(b""), "is not a valid gzip file: it holds no data"),
        ("a.wav", sound(0), "is not a valid WAV file: it holds no samples"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_reason_names_the_fault(name, body, reason):
    assert why_invalid(name, body).startswith(reason)


def test_a_blank_image_is_valid():
    buffer = io.BytesIO()
    Image.new("RGB", (9, 9), "white").save(buffer, "PNG")
    assert why_invalid("a.png", buffer.getvalue()) is None


def test_a_database_in_write_ahead_mode_is_valid(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db")) as connection:
        connection.executescript("PRAGMA journal_mode=WAL; CREATE TABLE parts (name TEXT)")
    assert why_invalid("a.db", (tmp_path / "a.db").read_bytes()) is None


def test_an_image_of_ten_billion_pixels_is_judged_without_decoding_it():
    header = b"IHDR" + struct.pack(">IIBBBBB", 100_000, 100_000, 8, 0, 0, 0, 0)
    small = STRUCTURED["a.png"]
    bomb = small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]
    assert why_invalid("a.png", bomb) is None
    assert why_invalid("a.png", bomb[:-20]) == "is not a valid PNG: it is cut off"


@pytest.mark.parametrize(
    ("name", "start", "item", "end"),
    [("a.json", b"[", '{"café": true, "n": 1.5},'.encode(), b"{}]"), ("a.xml", b"<all>", b"<b>text</b>", b"</all>")],
)
def test_a_large_file_is_read_whole(name, start, item, end):
    middle = item * 500_000
    assert why_invalid(name, start + middle + end) is None
    assert why_invalid(name, start + middle).startswith("is not valid")
    assert why_invalid(name, start + middle + b"<<" + middle + end).startswith("is not valid")
    assert why_invalid(name, start + b"<<" + middle + end).startswith("is not valid")


@pytest.mark.parametrize("name", STRUCTURED)
def test_damaged_bytes_get_a_short_answer_and_never_an_exception(name):
    chance = random.Random(1)
    for _ in range(30):
        body = bytearray(STRUCTURED[name])
        for _ in range(3):
            body[chance.randrange(min(len(body), 200))] = chance.randrange(256)
        assert len(why_invalid(name, bytes(body)) or "") < 300
