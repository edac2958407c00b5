"""What the values of a column look like, in memory that does not grow with their number."""

import re
import string
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from .excerpts import listing

BLANK, TEXT, OTHER = "", "a", "other"
_MOST_VALUES, _FEW_VALUES, _MOST_FORMATS, _LONGEST_VALUE = 1000, 25, 40, 200
_DIGITS_AS_NINES = str.maketrans(string.digits, "9" * 10)
_WORDS = re.compile(r"[^\W\d]+(?: [^\W\d]+)*")
_DIGITS = re.compile("[0-9]+")
_LIKE_A_DATE = re.compile(r'"?(?:9-9-9|9/9/9|9\.9\.9)(?![-/.]9)')

Show = Callable[[str], str]


@dataclass
class Format:
    """Values that differ only in their digits and their words, as "$1.50" and "$27.99" do."""

    count: int = 0
    least: str = ""
    greatest: str = ""
    parts: list[tuple[int, int]] = field(default_factory=list)
    """The range of each of three numbers, which shows whether a date has its day or its month first."""

    def add(self, name: str, values: list[str], count: int) -> None:
        known = [self.least, self.greatest] if self.count else []
        self.count += count
        self.least = min(values + known, key=_length_and_text)
        self.greatest = max(values + known, key=_length_and_text)
        if _LIKE_A_DATE.match(name):
            self._widen_parts(values)

    def _widen_parts(self, values: list[str]) -> None:
        parts = zip(*(_DIGITS.findall(value)[:3] for value in values), strict=True)
        numbers = [{int(digits) for digits in set(part)} for part in parts]
        for seen, known in zip(numbers, self.parts, strict=False):
            seen.update(known)
        self.parts = [(min(seen), max(seen)) for seen in numbers]

    def describe(self, name: str, show: Show) -> str:
        if name == BLANK:
            return f"{self.count:,} blank"
        if self.least == self.greatest:
            return f"{self.count:,} of {show(self.least)}"
        if self.parts:
            ranges = ", ".join(f"{low}..{high}" for low, high in self.parts)
            if all(12 < high <= 31 for _, high in self.parts[:2]):
                ranges += "; neither of the first two is always a month"
            return f"{self.count:,} like {show(self.least)} (parts {ranges})"
        kind = {TEXT: "texts like", OTHER: "in other formats, such as"}.get(name, "like")
        return f"{self.count:,} {kind} {show(self.least)} and {show(self.greatest)}"


class Column:
    def __init__(self) -> None:
        self.formats: dict[str, Format] = {}
        self._values: Counter[str] | None = Counter()
        """None once they are too many to keep."""

    def add(self, values: Sequence[str]) -> dict[str, str]:
        """Gives the format of each value."""
        counts = Counter(values)
        formats = _formats_of(list(counts))
        grouped: dict[str, list[str]] = {}
        for value, name in formats.items():
            grouped.setdefault(name, []).append(value)
        for name, alike in grouped.items():
            kept = name if name in self.formats or len(self.formats) < _MOST_FORMATS or name == BLANK else OTHER
            clipped = [value[:_LONGEST_VALUE] for value in alike]
            self.formats.setdefault(kept, Format()).add(kept, clipped, sum(map(counts.__getitem__, alike)))
        if self._values is not None:
            self._values.update(counts)
            if len(self._values) > _MOST_VALUES or sum(map(len, self._values)) > 100_000:
                self._values = None
        return formats

    def is_usual(self, value: str) -> bool:
        return _formats_of([value])[value] in self.formats

    def describe(self, show: Show, room: int) -> str:
        values = self._values
        if values and len(values) <= _FEW_VALUES:
            listed = ", ".join(f"{show(value) if value else 'blank'} ({n:,})" for value, n in values.most_common())
            if len(listed) <= room:
                return listed
        commonest = sorted(self.formats.items(), key=lambda item: -item[1].count)
        formats = listing([each.describe(name, show) for name, each in commonest], room, "; ")
        return f"{formats}; {len(values):,} different" if values else formats


def _length_and_text(value: str) -> tuple[int, str]:
    """Puts numbers of one format in order without reading them, which would need to know the decimal mark."""
    return len(value), value


def _formats_of(values: list[str]) -> dict[str, str]:
    outlines = [value[:_LONGEST_VALUE].translate(_DIGITS_AS_NINES) for value in values]
    names = {outline: _format_of(outline) for outline in set(outlines)}
    formats = dict(zip(values, map(names.__getitem__, outlines), strict=True))
    padded = [value for value in values if value.startswith("0") and len(value) > 1 and formats[value] == "9"]
    return formats | dict.fromkeys(padded, "09")


def _format_of(outline: str) -> str:
    if not outline.strip():
        return BLANK
    if "9" not in outline and _WORDS.search(outline):
        return TEXT
    name = _WORDS.sub("a", _DIGITS.sub("9", outline))
    if _LIKE_A_DATE.match(name) and "9999" in outline[:11]:
        name += " 9999"  # apart from the dates whose year has two digits
    return name if name.count("a") <= 2 and len(name) <= 30 else TEXT


def describe_columns(columns: Sequence[tuple[str, Column]], show: Show, room: int) -> str:
    """Each in as much detail as leaves room for all the names."""
    for each in (500, 320, 200, 120, 60, 1):
        described = "\n".join(f"{name}: {column.describe(show, each)}" for name, column in columns)
        if len(described) <= room:
            return described
    mixed = [f"{name}: {column.describe(show, 120)}" for name, column in columns if len(column.formats) > 1]
    names = listing([name for name, _ in columns], room - 200 if mixed else room)
    return "\n".join([names, listing(mixed, room - len(names), "\n")]).strip()
