"""Text in which UTF-8 and UTF-16 lines alternate, as `>>` leaves it when two shells write to one file."""

import re
from typing import NamedTuple

from ...state.text import encoding_of, split_lines

# A line of UTF-16, or the unfinished line that 8-bit text is stuck to. One stray NUL starts neither.
_WIDE_LINE = {
    "utf-16-le": rb"(?s)(?=[#\n]\0|(?:[^\0]\0){2})((?:..)*?(?:\n\0|(?<!\n)\Z)|(?:[^\0]\0)+)",
    "utf-16-be": rb"(?s)(?=\0[^\0])((?:..)*?\0\n|(?:\0[^\0])+)",
}


class Decoded(NamedTuple):
    text: str
    """With its own line ends."""
    fault: str = ""
    line: int = 1


def decode_mixed(data: bytes) -> Decoded:
    """The text, and why pip would not read it so."""
    encoding = encoding_of(data)
    ends_in_8_bits = re.search(rb"[^\0]\n\Z", data)
    if b"\0" not in data or (encoding in ("utf-16", "utf-32") and not ends_in_8_bits):
        return Decoded(data.decode(encoding, "replace"))
    wide = "utf-16-be" if data.startswith((b"\xfe\xff", b"\0")) else "utf-16-le"
    pieces = re.split(_WIDE_LINE[wide], data.replace("\ufeff".encode(wide), b""))
    text = ""
    starts: dict[str, int] = {}
    for index, piece in enumerate(pieces):  # 8-bit text and UTF-16 by turns
        if not piece:
            continue
        if text and not text.endswith("\n"):  # a change of encoding starts another write, and so another line
            text += "\r\n" if b"\r" in data else "\n"
        name, codec = ("UTF-16", wide) if index % 2 else ("UTF-8", encoding_of(piece))
        starts.setdefault(name, len(split_lines(text)) + 1)
        text += piece.decode(codec, "replace")
    if "UTF-16" not in starts:
        return Decoded(text)
    if "UTF-8" not in starts:
        return Decoded(text, "the file is UTF-16 without a byte order mark.")
    first, second = starts
    return Decoded(text, f"{second} text was appended to a {first} file.", starts[second])
