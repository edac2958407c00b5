"""Choosing the lines of a large project to quote: where it fails, what that code uses, and what the topic speaks of."""

import math
import re
import tokenize
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from ..source.outline import Part, only_lines, part_at, parts_of
from ..workspace.files import ProjectFiles

_LONGEST_WHOLE_PART = 60
_LONGEST_WHOLE_FILE = 1_500
_LONGEST_IMPORTS = 30
_REACH = 12
_MOST_NAMESAKES = 3
_MOST_MENTIONS = 12
_MARK_SIZE = 40


def names_in(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d]\w*", text))


def names_used(code: str) -> set[str]:
    """Outside strings and comments. `code` may be any run of lines, so it is read as far as it can be."""
    names = set()
    lines = (f"{line.strip()}\n" for line in code.split("\n"))
    with suppress(tokenize.TokenError, SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
        for token in tokenize.generate_tokens(partial(next, lines, "")):
            if token.type == tokenize.NAME:
                names.add(token.string)
    return names


def words_in(text: str) -> set[str]:
    """Whole names, numbers, and the stems of the words in each name: `maximum fine` then meets `MAX_FINES`."""
    words = re.findall(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])", text)
    stems = {word.lower().removesuffix("s")[:length] for word in words for length in (3, 6)}
    names = set(re.findall(r"\w{2,}", text.lower()))
    return stems | names | {piece for name in names for piece in name.split("_") if len(piece) > 1}


@dataclass(frozen=True)
class Passage:
    path: str
    part: Part
    text: str


@dataclass
class Selection:
    """Lines, by file, that together fit into `room` characters."""

    files: ProjectFiles
    room: int
    with_prose: bool = True
    """Whether long docstrings are quoted. A request may be about them, and a failure seldom is."""
    chosen: dict[str, set[int]] = field(default_factory=dict)
    _lines: dict[str, list[str]] = field(default_factory=dict)

    def lines(self, path: str) -> list[str]:
        if path not in self._lines:
            self._lines[path] = self.files.text(path).split("\n")
        return self._lines[path]

    def parts(self, path: str) -> Sequence[Part]:
        return parts_of(path, "\n".join(self.lines(path)))

    def passages(self, paths: Iterable[str]) -> list[Passage]:
        found = []
        for path in paths:
            lines = self.lines(path)
            for part in self.parts(path):
                if part.kind != "import":
                    found.append(Passage(path, part, "\n".join(lines[part.lines.start - 1 : part.lines.stop - 1])))
        return found

    def excerpts(self) -> dict[str, str]:
        return {path: only_lines("\n".join(self.lines(path)), numbers) for path, numbers in self.chosen.items()}

    def add(self, path: str, numbers: Iterable[int]) -> bool:
        """All of them, or none if they do not fit."""
        lines = self.lines(path)
        new = {number for number in numbers if 0 < number <= len(lines)} - self.chosen.get(path, set())
        size = sum(min(len(lines[number - 1]), 400) + 1 for number in new)
        size += _MARK_SIZE * sum(number - 1 not in new for number in new)
        if size > self.room:
            return False
        self.room -= size
        self.chosen.setdefault(path, set()).update(new)
        return True

    def add_file(self, path: str) -> bool:
        is_ordinary = all(len(line) <= 400 for line in self.lines(path))
        return is_ordinary and self.add(path, range(1, len(self.lines(path)) + 1))

    def add_start(self, path: str) -> None:
        """As much as there is room for, when nothing points to any part of it."""
        for number in range(1, len(self.lines(path)) + 1):
            if not self.add(path, [number]):
                return

    def add_imports(self, path: str) -> None:
        imports = [part for part in self.parts(path) if part.kind == "import" and not part.headers]
        self.add(path, sorted({number for part in imports for number in part.lines})[:_LONGEST_IMPORTS])

    def add_place(self, path: str, line: int, reach: int = _REACH) -> str:
        """The function around a line, or the nearest lines of a long one. Gives their text."""
        lines = self.lines(path)
        part = part_at(self.parts(path), line)
        numbers = set(range(line - reach, line + reach + 1))
        if part and part.kind == "function":
            is_short = len(part.lines) <= 5 * reach
            numbers = set(part.lines) if is_short else {part.lines.start, *(numbers & set(part.lines))}
        is_whole = sum(map(len, lines)) <= _LONGEST_WHOLE_FILE and self.add_file(path)
        if not is_whole and not self.add(path, [*numbers, *(part.headers if part else ())]):
            self.add(path, [line])
        return "\n".join(lines[number - 1] for number in sorted(numbers) if 0 < number <= len(lines))

    def add_twins(self, path: str, line: int) -> None:
        """Copies of a failing line will fail next, and a `find` must tell them apart."""
        lines = [text.strip() for text in self.lines(path)]
        twins = [number for number, text in enumerate(lines, 1) if [text] == lines[line - 1 : line] and number != line]
        if len(twins) <= _MOST_NAMESAKES:
            for number in twins:
                self.add_place(path, number, reach=3)

    def add_uses_of_import(self, path: str, line: int) -> None:
        """An import that fails is repaired together with the code that uses it."""
        imports = [part for part in self.parts(path) if part.kind == "import" and line in part.lines]
        names = {part.name.partition(".")[0] for part in imports}
        uses = [number for number, text in enumerate(self.lines(path), 1) if names & names_in(text)]
        for number in uses[:_MOST_MENTIONS]:
            self.add(path, range(number - 2, number + 3))

    def add_passage(self, passage: Passage, weights: dict[str, float]) -> bool:
        """Of a long one, the start and the lines around its weightiest."""
        part, lines = passage.part, self.lines(passage.path)
        code = [number for number in part.lines if number not in part.prose]
        if len(code) <= _LONGEST_WHOLE_PART:
            return self.add(passage.path, [*part.headers, *(part.lines if self.with_prose else code)])
        if part.kind == "class":
            members = [other for other in self.parts(passage.path) if other.name.rpartition(".")[0] == part.name]
            numbers = [member.lines.start for member in members[:_REACH]]
        else:
            best = max(part.lines, key=lambda number: _weight(words_in(lines[number - 1]), weights))
            numbers = [number for number in part.lines if abs(number - best) <= _REACH]
        return self.add(passage.path, [*part.headers, *part.lines[:2], *numbers])

    def add_used(self, wanted: set[str], passages: Sequence[Passage], weights: dict[str, float], depth: int) -> None:
        """The definitions of these names, then of those that they use. A name that many share says nothing."""
        by_name: dict[str, list[Passage]] = {}
        for passage in passages:
            by_name.setdefault(passage.part.short_name, []).append(passage)
        seen: set[str] = set()
        for _ in range(depth):
            names = sorted(wanted & by_name.keys() - seen)
            seen.update(names)
            used = [passage for name in names if len(by_name[name]) <= _MOST_NAMESAKES for passage in by_name[name]]
            used.sort(key=lambda passage: -_score(passage, weights))
            added = [passage for passage in used if self.add_passage(passage, weights)]
            whole = [passage for passage in added if len(passage.part.lines) <= _LONGEST_WHOLE_PART]
            wanted = {name for passage in whole for name in names_used(passage.text)}

    def add_relevant(self, passages: Sequence[Passage], weights: dict[str, float], most: int) -> list[Passage]:
        """Those that share the rarest words with the topic, down to a third of the best one's score."""
        scored = [(_score(passage, weights), passage) for passage in passages if passage.part.kind != "class"]
        scored.sort(key=lambda pair: -pair[0])
        best = [passage for score, passage in scored[:most] if score > scored[0][0] / 3]
        return [passage for passage in best if self.add_passage(passage, weights)]

    def add_mentions(self, passages: Sequence[Passage], topic: str) -> None:
        """The lines that have one of the topic's names, if few do: a setting's default may be far from its use."""
        places: dict[str, set[tuple[str, int]]] = {}
        wanted = {name.lower() for name in names_in(topic) if "_" in name or not name[1:].islower()}
        for passage in passages:
            for name in (name for name in wanted if len(name) > 3 and name in passage.text.lower()):
                numbered = zip(passage.part.lines, passage.text.lower().split("\n"), strict=False)
                places.setdefault(name, set()).update(
                    (passage.path, number) for number, line in numbered if name in line
                )
        for path, number in sorted(
            place for found in places.values() if len(found) <= _MOST_MENTIONS for place in found
        ):
            self.add(path, range(number - 1, number + 2))


def rarities(topic: str, texts: Collection[str]) -> dict[str, float]:
    """The inverse document frequency of each word of the topic that occurs at all."""
    wanted = words_in(topic)
    counts = Counter(word for text in texts for word in wanted & words_in(text))
    return {word: math.log(1 + len(texts) / count) ** 2 for word, count in counts.items()}


def _weight(words: set[str], weights: dict[str, float]) -> float:
    return math.fsum(weights[word] for word in words & weights.keys())


def _score(passage: Passage, weights: dict[str, float]) -> float:
    """A word counts for more in a name or a path, and for less in a long text, which has many by chance."""
    in_text = _weight(words_in(passage.text), weights) / math.log(20 + len(passage.part.lines), 20)
    return in_text + _weight(words_in(f"{passage.path} {passage.part.name}"), weights)
