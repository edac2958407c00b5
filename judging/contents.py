"""Whether a file holds what two earlier runs wrote, apart from what differed between those two."""

import gzip
import io
import math
import re
import zipfile
from collections import Counter
from collections.abc import Mapping
from contextlib import closing
from datetime import date, timedelta
from itertools import zip_longest
from pathlib import PurePosixPath
from xml.etree import ElementTree

from ..state.text import decode, is_binary, shorten
from .file_formats import SQLITE_HEADER, UNPACKED_LIMIT, in_memory, is_safe_to_unpack

_WORD = re.compile(r"[\w-]+(?:[.:+]\w[\w-]*)*|\S")
_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff")
_THE_LIBRARYS_OWN_TEXT = (".svg", ".eps", ".ps", ".pdf", ".log")
_THUMBNAIL, _CLEARLY_ANOTHER_SHADE = (16, 16), 64
_LINES_OF_A_RANDOM_COLUMN = 5


class NotComparable(Exception):
    """It differs in a way that may or may not matter."""


def difference_in(name: str, first: bytes, second: bytes, now: bytes, old_versions: Mapping[str, str]) -> str:
    """Empty if there is none. `old_versions` has, for each new release's number, the earlier one."""
    suffix = PurePosixPath(name).suffix.lower()
    try:
        if suffix in _IMAGES:
            return _difference_in_pictures(first, second, now)
        one, two, new = (lines_of(_as_text(suffix, body)) for body in (first, second, now))
    except Exception as error:  # Parsers raise nearly anything on damaged bytes.
        raise NotComparable from error
    return _difference_in_lines(one, two, new, old_versions)


def _as_text(suffix: str, body: bytes) -> str:
    if body.startswith(SQLITE_HEADER):
        with closing(in_memory(body)) as database:
            # A library may word the same schema anew, so only the rows count.
            return "\n".join(line for line in database.iterdump() if line.startswith("INSERT"))
    if suffix == ".gz":
        with gzip.open(io.BytesIO(body)) as stream:
            return _as_text("", stream.read(UNPACKED_LIMIT))
    if suffix in (".xlsx", ".xlsm", ".docx", ".pptx", ".zip") and is_safe_to_unpack(zipfile.ZipFile(io.BytesIO(body))):
        return _cells(body) if suffix.startswith(".xls") else _members(zipfile.ZipFile(io.BytesIO(body)), suffix)
    if is_binary(body) or suffix in _THE_LIBRARYS_OWN_TEXT:
        raise NotComparable
    return decode(body)


def _cells(body: bytes) -> str:
    from openpyxl import load_workbook

    with closing(load_workbook(io.BytesIO(body), read_only=True, keep_links=False)) as book:
        return "\n".join(f"{sheet.title}: {' | '.join(map(str, row))}" for sheet in book for row in sheet.values)


def _members(archive: zipfile.ZipFile, suffix: str) -> str:
    """Of a document, only its words."""
    names = sorted(archive.namelist())
    if suffix == ".zip":
        return "\n".join(f"{name}\n{_as_text(PurePosixPath(name).suffix, archive.read(name))}" for name in names)
    parts = [name for name in names if name.endswith(".xml") and not name.startswith("docProps/")]
    return "\n".join(text for name in parts for text in ElementTree.fromstring(archive.read(name)).itertext())


def _difference_in_pictures(first: bytes, second: bytes, now: bytes) -> str:
    """Releases draw text and edges a little differently, so only a thumbnail's difference is sure to matter."""
    from PIL import Image

    pictures = [Image.open(io.BytesIO(body)).convert("RGB") for body in (first, second, now)]
    if (pictures[0].size, pictures[0].tobytes()) == (pictures[2].size, pictures[2].tobytes()):
        return ""
    one, two, new = (picture.resize(_THUMBNAIL, Image.Resampling.BOX).tobytes() for picture in pictures)
    if one == two and max(abs(then - shade) for then, shade in zip(one, new, strict=True)) > _CLEARLY_ANOTHER_SHADE:
        return "another picture than this does"
    raise NotComparable


def _difference_in_lines(first: list[str], second: list[str], now: list[str], old_versions: Mapping[str, str]) -> str:
    if len(first) != len(second):
        raise NotComparable
    days = "|".join(str(date.today() + timedelta(days)) for days in (-1, 0, 1))
    clock = re.compile(rf"({days})[ T_]\d\d[\d:.]*")  # two runs may fall in one second

    def words(line: str) -> list[str]:
        return _WORD.findall(clock.sub("now", line))

    pairs = ((words(one), words(two)) for one, two in zip(first, second, strict=True) if one != two)
    varying = Counter((len(one), place) for one, two in pairs for place in _places_that_differ(one, two))
    # Rows in no fixed order vary in every place, and yet the words that both runs have should still be there.
    stable = Counter(words("\n".join(first))) & Counter(words("\n".join(second))) if varying else Counter()
    present = words("\n".join(now)) if varying else []
    is_unsure = bool(stable - Counter([*present, *filter(None, map(old_versions.get, present))]))
    may_be_shuffled = bool(varying) and not is_unsure and len(present) == len(words("\n".join(first)))
    for one, two, line in zip_longest(first, second, now, fillvalue=""):
        if line == one:
            continue
        wanted, again, found = words(one), words(two), [old_versions.get(word, word) for word in words(line)]
        if len(wanted) != len(again):
            is_unsure = True
            continue
        places = _places_that_differ(wanted, found) & _places_that_differ(wanted, words(line))
        places -= _places_that_differ(wanted, again)
        # In a column of random values, some are the same twice by chance.
        if len(found) != len(wanted) or any(varying[len(wanted), at] < _LINES_OF_A_RANDOM_COLUMN for at in places):
            if may_be_shuffled:
                raise NotComparable
            return quoted(one, line)
        is_unsure = is_unsure or bool(places)
    if is_unsure:
        raise NotComparable
    return ""


def _places_that_differ(one: list[str], other: list[str]) -> set[int]:
    return {place for place, pair in enumerate(zip(one, other, strict=False)) if not same_word(*pair)}


def lines_of(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def quoted(then: str, now: str) -> str:
    """Long lines are quoted from shortly before the place where they part."""
    alike = next((place for place, (one, other) in enumerate(zip_longest(then, now)) if one != other), 0)
    start = max(alike - 60, 0)
    then, now = (shorten(f"...{line[start:]}" if start else line, 120) for line in (then, now))
    return f"{then!r} where this gives {repr(now) if now else 'nothing'}"


def same_word(wanted: str | None, word: str) -> bool:
    """The last digits of a float follow the order of arithmetic, which releases change."""
    try:
        return wanted in (None, word) or ("." in word and math.isclose(float(str(wanted)), float(word), rel_tol=1e-11))
    except ValueError:
        return False
