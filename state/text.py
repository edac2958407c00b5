"""Bytes and untrusted text, made safe to store and show."""

import codecs
import difflib
import io
import re
import tokenize
from collections.abc import Iterable, Sequence
from functools import lru_cache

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
    if _is_utf8(data):  # which is never a guess, and spares most commands the import
        return "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"

    import chardet

    found = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        exclude_encodings=["shift_jis_2004"],  # which, unlike cp932, reads a backslash as a yen sign
        max_bytes=len(data),
        prefer_superset=True,
        compat_names=False,
    )
    return codecs.lookup(found["encoding"] or "latin-1").name  # it names none for what is not text


def _is_utf8(data: bytes) -> bool:
    """UTF-16 is often valid UTF-8 too, but then it holds NUL."""
    try:
        return "\0" not in data.decode()
    except UnicodeDecodeError:
        return False


def decode(data: bytes, path: str = "") -> str:
    """A text file as people save it, read the same as clean UTF-8 with LF line ends."""
    return with_lf(data.decode(encoding_of(data, path), "replace"))


def warning_of_a_guess(name: object, data: bytes) -> str | None:
    if (encoding := encoding_of(data)).startswith("utf"):
        return None
    return f"{name} is read as {encoding}, which is a guess. If letters look wrong, save it as UTF-8."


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
    before, after = split_lines(original.decode(encoding, "replace")), split_lines(text)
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
