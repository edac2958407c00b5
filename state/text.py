"""Bytes and untrusted text, made safe to store and show."""

import codecs
import difflib
import io
import math
import re
import tokenize
from collections.abc import Iterable, Sequence
from functools import lru_cache

# The candidates, each with what is added to charset-normalizer's measure of mess, less a share of
# its measure of likeness to a language. Short text fits many equally well, and the library would then read "£20" in
# UTF-8 as Japanese, and "Crème" in cp1252 as Czech.
_HANDICAPS = {
    **dict.fromkeys(("utf_8", "utf_16", "utf_32"), -3.0),
    "cp1252": 0.0,
    **dict.fromkeys(("cp1250", "cp1251", "cp1253", "cp932"), 0.007),
    **dict.fromkeys(("koi8_r", "cp1256", "cp866", "cp874", "gb18030", "cp949", "big5"), 0.05),
    **dict.fromkeys(("utf_16_le", "utf_16_be"), 0.3),
    "latin_1": 9.0,  # reads any bytes
}
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def source_encoding(source: bytes) -> str | None:
    """The encoding in which Python reads this source, or None if it cannot."""
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(source).readline)
        return None if "\0" in source.decode(encoding) else encoding
    except (SyntaxError, UnicodeError, LookupError):
        return None


def encoding_of(data: bytes, path: str = "") -> str:
    """Named as `open()` needs it. Source that Python cannot read counts as data."""
    if path.endswith(".py") and (encoding := source_encoding(data)):
        return encoding
    if data.isascii() and b"\0" not in data:  # spares every command that reads a .env the import
        return "utf-8"

    from charset_normalizer import from_bytes

    # With no threshold, every candidate that can decode the bytes is measured.
    matches = from_bytes(data, cp_isolation=list(_HANDICAPS), threshold=math.inf, preemptive_behaviour=False)
    mess = {name: match.chaos - match.coherence / 3 for match in matches for name in match.could_be_from_charset}
    best = min(_HANDICAPS, key=lambda name: mess.get(name, math.inf) + _HANDICAPS[name])
    return "utf-8-sig" if best == "utf_8" and matches[best].bom else codecs.lookup(best).name


def decode(data: bytes, path: str = "") -> str:
    """A text file as people save it, read the same as clean UTF-8 with LF line ends."""
    return with_lf(data.decode(encoding_of(data, path)))


def is_binary(data: bytes) -> bool:
    return bool(re.search("[\x00-\x08]", decode(data[:4096])))


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike `str.splitlines`, it counts them as Python's compiler and git do."""
    return _LINE.findall(text)


@lru_cache(maxsize=16)  # an edited file is read many times, and matching the lines of a large one takes seconds
def encode_like(original: bytes, text: str, path: str = "") -> bytes:
    """Encode an edited file as the original was, so that untouched lines keep every byte."""
    encoding = encoding_of(original, path)
    before, after = split_lines(original.decode(encoding)), split_lines(text)
    ends = [line[len(line.rstrip("\r\n")) :] for line in before]
    newline = max(("\n", "\r\n", "\r"), key=ends.count)
    lines = [line.replace("\n", newline) for line in after]
    matcher = difflib.SequenceMatcher(None, [with_lf(line) for line in before], after)
    for old, new, size in matcher.get_matching_blocks():
        lines[new : new + size] = before[old : old + size]
    if encoding == "utf-16" and original.startswith(codecs.BOM_UTF16_BE):  # Python would write its own byte order
        return codecs.BOM_UTF16_BE + "".join(lines).encode("utf-16-be")
    try:
        return "".join(lines).encode(encoding)
    except UnicodeEncodeError:
        return "".join(lines).encode()


def storable(text: str) -> str:
    """Without NUL and lone surrogates, which databases refuse or mangle."""
    return text.encode("utf-8", "replace").decode().replace("\0", "\ufffd")


def visible(text: str) -> str:
    """With control characters spelled out, so that a terminal shows them instead of obeying them."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], storable(text).replace("\r\n", "\n"))


def one_line(text: str) -> str:
    """Visible, and with its line breaks spelled out too, so that no part of it passes for a message of its own."""
    return visible(text.replace("\r", "\\r").replace("\n", "\\n"))


def without_colours(text: str) -> str:
    """Without a terminal's control sequences: colours and moves, links and titles, and choices of character set."""
    return re.sub(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|[()][0-~])", "", text)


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


def some_of(names: Sequence[object], most: int) -> str:
    rest = f" and {len(names) - most} more" if names[most:] else ""
    return ", ".join(map(str, names[:most])) + rest


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
