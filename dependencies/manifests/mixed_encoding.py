"""Text in which UTF-8 and UTF-16 lines alternate, as `>>` leaves it when two shells write to one file."""

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

from ...state.text import detect_encoding, split_lines

_MARKS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_WIDE_START = re.compile(rb"\xff\xfe|\xfe\xff|(?:[^\0]\0){2}")
_WIDE_LINE = {
    "utf-16-le": re.compile(rb"(?:..)*?\n\0", re.DOTALL),
    "utf-16-be": re.compile(rb"(?:..)*?\0\n", re.DOTALL),
}


class Decoded(NamedTuple):
    text: str
    """With its own line ends."""
    fault: str = ""
    line: int = 1


def decode_mixed(data: bytes) -> Decoded:
    """The text, and why pip would not read it so."""
    encoding = detect_encoding(data)
    if b"\0" not in data or encoding.codec.startswith("utf-32"):
        return Decoded(data[len(encoding.mark) :].decode(encoding.codec, "replace"))
    pieces = [(wide, text) for wide, text in _pieces(data) if text]
    newline = "\r\n" if any(text.endswith("\r\n") for _, text in pieces) else "\n"
    # A change of encoding starts another write, and so another line.
    texts = [text if text.endswith(("\n", "\r")) else text + newline for _, text in pieces[:-1]]
    text = "".join(texts + [text for _, text in pieces[-1:]])
    for index, (wide, _) in enumerate(pieces):
        if wide != pieces[0][0]:
            first, second = ("UTF-8", "UTF-16") if wide else ("UTF-16", "UTF-8")
            line = len(split_lines("".join(texts[:index]))) + 1
            return Decoded(text, f"{second} text was appended to a {first} file.", line)
    if pieces and pieces[0][0] and not encoding.mark:
        return Decoded(text, "the file is UTF-16 without a byte order mark.")
    return Decoded(text)


def _pieces(data: bytes) -> Iterator[tuple[bool, str]]:
    """Each line, and whether it is UTF-16."""
    codec = "utf-16-be" if re.match(rb"(?:\0[^\0]){2}", data) else "utf-16-le"
    position, wide = 0, codec == "utf-16-be"
    while position < len(data):
        if mark := _MARKS.get(data[position : position + 2]):
            codec, position, wide = mark, position + 2, True
        end = _narrow_end(data, position, wide)
        wide = end == position
        if wide:
            end = _wide_end(data, position, codec)
            yield True, data[position:end].decode(codec, "replace")
        else:
            line = data[position:end].removeprefix(codecs.BOM_UTF8)
            yield False, line.decode("utf-8" if b"\0" in line else detect_encoding(line).codec, "replace")
        position = end


def _narrow_end(data: bytes, position: int, after_wide: bool) -> int:
    """Where the 8-bit text that starts here ends; `position` itself if there is none."""
    end = data.find(b"\n", position) + 1 or len(data)
    if b"\0" not in data[position : end + 1]:
        return end
    if after_wide or data[position : position + 2] == b"\n\0":
        return position
    start = _WIDE_START.search(data, position, end + 1)
    return start.start() if start else end


def _wide_end(data: bytes, position: int, codec: str) -> int:
    if line := _WIDE_LINE[codec].match(data, position):
        return line.end()
    # An unfinished last line can have 8-bit text stuck to it, which in a comment looks just like Chinese.
    end = data.rfind(b"\0") + 1
    end += (end - position) % 2
    in_comment = "#" in data[position:end].decode(codec, "replace")
    appended = re.fullmatch(rb"[\t\r\n -~]{3,}", data[end:]) and (data.endswith(b"\n") or not in_comment)
    return end if appended and end > position else len(data)
