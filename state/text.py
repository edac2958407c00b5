"""Bytes and untrusted text, made safe to store and show."""

import codecs
import difflib
import re
from collections.abc import Iterable
from typing import NamedTuple

# UTF-32 LE begins with UTF-16 LE's mark, so it comes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_CODING_COMMENT = re.compile(rb"\A(?:[^\n]*\n)??[ \t\f]*#[^\n]*?coding[:=][ \t]*([-\w.]+)")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Encoding(NamedTuple):
    codec: str
    mark: bytes = b""


def detect_encoding(data: bytes) -> Encoding:
    """A byte order mark or coding comment decides; then UTF-16 by its zero bytes, UTF-8, and Windows-1252."""
    for mark, codec in _MARKS:
        if data.startswith(mark):
            return Encoding(codec, mark)
    declared = _CODING_COMMENT.match(data[:400])
    candidates = [declared[1].decode()] if declared else []
    if data[1:2000:2].count(0) > len(data[:2000]) / 4:
        candidates.append("utf-16-le")
    elif data[0:2000:2].count(0) > len(data[:2000]) / 4:
        candidates.append("utf-16-be")
    for codec in (*candidates, "utf-8", "cp1252"):
        try:
            data.decode(codec)
            data[:1].decode(codec, "replace")  # a few codecs, such as idna, are not for files
        except (UnicodeError, LookupError):
            continue
        return Encoding(codec)
    return Encoding("latin-1")


def _decode_verbatim(data: bytes, encoding: Encoding) -> str:
    return data[len(encoding.mark) :].decode(encoding.codec, "replace")


def decode(data: bytes) -> str:
    """A text file as people save it, read the same as clean UTF-8 with LF line ends."""
    return with_lf(_decode_verbatim(data, detect_encoding(data)))


def is_binary(data: bytes) -> bool:
    return bool(re.search("[\x00-\x08]", decode(data[:4096])))


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike `str.splitlines`, it counts them as Python's compiler and git do."""
    return _LINE.findall(text)


def encode_like(original: bytes, text: str) -> bytes:
    """Encode an edited file as the original was, so that untouched lines keep every byte."""
    encoding = detect_encoding(original)
    before = split_lines(_decode_verbatim(original, encoding))
    newline = max(("\n", "\r\n", "\r"), key=lambda end: sum(line[len(line.rstrip("\r\n")) :] == end for line in before))
    after = split_lines(text)
    lines = [line.replace("\n", newline) for line in after]
    for old, new, size in difflib.SequenceMatcher(
        None, [with_lf(line) for line in before], after
    ).get_matching_blocks():
        lines[new : new + size] = before[old : old + size]
    try:
        return encoding.mark + "".join(lines).encode(encoding.codec)
    except UnicodeEncodeError:
        return "".join(lines).encode()


def storable(text: str) -> str:
    """Without NUL and lone surrogates, which databases refuse or mangle."""
    return text.encode("utf-8", "replace").decode().replace("\0", "\ufffd")


def visible(text: str) -> str:
    """With control characters spelled out, so that a terminal shows them instead of obeying them."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], storable(text).replace("\r\n", "\n"))


def shorten(text: str, limit: int) -> str:
    """At most about `limit` characters, from the head and the tail."""
    if len(text) <= limit:
        return text
    half = max(limit // 2, 1)
    return f"{text[:half]} [... {len(text) - 2 * half} characters left out ...] {text[-half:]}"


def without_secrets(text: str, secrets: Iterable[str]) -> str:
    """Values such as "x" or "placeholder" are no secrets, and blanking them would mangle ordinary words."""
    for secret in secrets:
        if len(secret) >= (16 if secret.isalpha() else 8):
            text = text.replace(secret, "[secret]")
    return text


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
