"""A text file's lines, and what is known of its encoding."""

import codecs
import io
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ...state.text import counted, encoding_of
from .excerpts import literal, numbered

_OTHER_CODE_PAGES = ("cp1252", "cp1250", "cp1251")


class Text(NamedTuple):
    data: bytes
    codec: str
    doubt: str = ""

    def lines(self, errors: str = "replace", longest: int = 1_000_000) -> Iterator[str]:
        """With their ends. A line too long to hold comes in pieces."""
        with io.TextIOWrapper(io.BytesIO(self.data), self.codec, errors, newline="") as stream:
            while line := stream.readline(longest):
                yield line

    @property
    def encoding(self) -> str:
        return f'encoding="{self.codec}"{self.doubt}'


def read_text(data: bytes) -> Text:
    if b"\0" in data[:4096] and (codec := encoding_of(data[:4096])).startswith(("utf-16", "utf-32")):
        return Text(data, codec)
    as_utf8 = Text(data, "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8")
    if data.isascii():
        return as_utf8
    valid, invalid, first_invalid, sample = 0, 0, 0, bytearray()
    for number, line in enumerate(as_utf8.lines("surrogateescape"), start=1):
        if line.isascii():
            sample += line[:200].encode() if number <= 3 else b""
            continue
        try:
            line.encode()
            valid += 1
        except UnicodeEncodeError:
            invalid += 1
            first_invalid = first_invalid or number
            if len(sample) < 100_000:
                sample += line.encode(errors="surrogateescape")
    if not invalid:
        return as_utf8
    if valid >= invalid:
        where = f"{counted(invalid, 'line')}, first line {first_invalid}"
        return as_utf8._replace(doubt=f" (but bytes that are not UTF-8 occur in {where})")
    return _guessed(data, bytes(sample))


def _guessed(data: bytes, sample: bytes) -> Text:
    """Bytes do not say which code page they are in, but a reader who knows the words can tell."""
    guess = encoding_of(sample)
    spaced = sample.replace(b",", b" ").replace(b";", b" ")
    words = list(dict.fromkeys(word for word in spaced.split() if not word.isascii()))
    excerpt = b" ".join(words[:4])
    start = max(next(index for index, byte in enumerate(excerpt) if byte > 127) - 10, 0)
    readings: dict[str, str] = {}
    for codec in (guess, *_OTHER_CODE_PAGES):
        readings.setdefault(excerpt.decode(codec, "replace")[start:], codec)
    shown = ", ".join(f"{codec} reads {literal(reading, 50)}" for reading, codec in readings.items())
    return Text(data, guess, f" (a guess: it is not UTF-8; {shown})")


def describe_lines(text: Text, kind: str, first: int = 8, last: int = 3, width: int = 160) -> str:
    lines = _numbered_lines(text, width + 2)
    head = list(islice(lines, first))
    tail = list(deque(lines, maxlen=last))
    count = (head + tail)[-1][0]
    shown = [numbered(number, line, width) for number, line in head + tail]
    if count > len(shown):
        shown.insert(first, "…")
    return "\n".join([f"{kind}, {counted(count, 'line')}, {text.encoding}.", *shown])


def _numbered_lines(text: Text, width: int) -> Iterator[tuple[int, str]]:
    number, is_new = 0, True
    for piece in text.lines():
        if is_new:
            number += 1
            yield number, piece[:width]
        is_new = piece.endswith(("\n", "\r"))
