"""Answering the repair model when it asks to see a file, a definition or a search."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..llm.prompt import fenced
from ..sandbox.environments import Environments
from ..source.outline import Part, only_lines, parts_of
from ..state.paths import inside_project, is_test_file
from ..state.project import Environment
from ..state.replies import Look
from ..workspace.files import ProjectFiles
from .shelves import LibraryShelf, ProjectShelf, Shelf

_ANSWER_SIZE = 5_000
_MOST_FILES = 3_000
_MOST_DEFINITIONS = 3
_MOST_HITS = 25
_MOST_HITS_WITH_CONTEXT = 6


@dataclass(frozen=True)
class Reader:
    """The same look always gets the same answer, so a resumed step finds its calls in the journal."""

    files: ProjectFiles
    installed: Environment
    old: Environment | None
    environments: Environments

    def answer(self, look: Look) -> str:
        try:
            found = _answer(look, self._shelf(look.source))
        except (ValueError, OSError) as error:
            found = f"Nothing to show: {error.strerror if isinstance(error, OSError) else error}."
        return f"You asked for {look}:\n{found}"

    def _shelf(self, source: str) -> Shelf:
        if source == "project":
            return ProjectShelf(self.files)
        environment = self.old if source == "old" else self.installed
        if environment is None:
            raise ValueError("no older releases are known to work")
        return LibraryShelf.of(environment, self.environments)


def _answer(look: Look, shelf: Shelf) -> str:
    path = look.path.strip().removeprefix("<site-packages>/").removeprefix("<python>/").removeprefix("./").rstrip("/")
    path = "" if path == "." else path
    text = look.text.strip()
    if look.action == "read":
        return _read(shelf, _files_at(shelf, path), look.lines)
    if not text:
        raise ValueError("text is empty")
    if not path and look.action == "definition" and look.source != "project":
        path = text.partition(".")[0]
    paths = sorted(_files_at(shelf, path), key=lambda name: (is_test_file(name), not name.endswith(".py")))
    found = _definitions(shelf, paths[:_MOST_FILES], text) if look.action == "definition" else ""
    if not found:
        found = _search(shelf, paths[:_MOST_FILES], text.rpartition(".")[2] if look.action == "definition" else text)
    if len(paths) > _MOST_FILES:
        found += f"\nOnly {_MOST_FILES} of {len(paths)} files were searched; give a narrower path."
    return found


def _files_at(shelf: Shelf, path: str) -> list[str]:
    """A module may be given by its dotted name."""
    if not path:
        return shelf.under("")
    module = inside_project(path).replace(".", "/").strip("/")
    for candidate in (path, module, f"{module}.py", f"src/{module}", f"src/{module}.py"):
        if candidate and (found := shelf.under(candidate)):
            return found
    raise ValueError(f"there is no {path} that may be read")


def _read(shelf: Shelf, paths: Sequence[str], lines: str) -> str:
    if len(paths) != 1:
        return _within("\n".join(paths), _ANSWER_SIZE // 2)
    path, text = paths[0], shelf.text(paths[0])
    if not text:
        raise ValueError(f"{path} is empty, too large or not text")
    count = text.rstrip("\n").count("\n") + 1
    numbers = [int(number) for number in re.findall(r"\d{1,9}", lines)]
    if not numbers and len(text) > _ANSWER_SIZE:
        parts = [part for part in parts_of(path, text) if part.kind in ("function", "class")]
        if parts:
            listed = "\n".join(f"{part.lines[0]}-{part.lines[-1]} {part.name}" for part in parts)
            head = _excerpt(path, text, range(1, parts[0].lines[0]), _ANSWER_SIZE // 3)
            return f"{head}\nIt is long, so ask for lines or a definition:\n{_within(listed, _ANSWER_SIZE // 2)}"
    first, last = (min(numbers), max(numbers)) if numbers else (1, count)
    if len(numbers) == 1:
        first, last = first - 10, first + 40
    if first > count:
        raise ValueError(f"{path} has only {count} lines")
    return _excerpt(path, text, range(max(first, 1), min(last, count) + 1), _ANSWER_SIZE)


def _definitions(shelf: Shelf, paths: Sequence[str], name: str) -> str:
    """Those that match most of the dotted name. An import counts where nothing else does."""
    *qualifiers, short_name = name.split(".")
    found: list[tuple[tuple[bool, int], str, Part]] = []
    for path in paths:
        if path.endswith((".py", ".pyi", ".ipynb")) and short_name in (text := shelf.text(path)):
            for part in parts_of(path, text):
                if part.short_name == short_name:
                    shared = set(qualifiers) & set(re.split(r"[./]", f"{path}.{part.name}"))
                    found.append(((part.kind != "import", len(shared)), path, part))
    best = max((rank for rank, _, _ in found), default=None)
    matches = [(path, part) for rank, path, part in found if rank == best]
    shown = matches[:_MOST_DEFINITIONS]
    answers = [_definition(path, shelf.text(path), part, _ANSWER_SIZE // len(shown)) for path, part in shown]
    if others := [f"{path}:{part.lines[0]}" for path, part in matches[_MOST_DEFINITIONS:]]:
        answers.append(f"Also at: {', '.join(others[:_MOST_HITS])}")
    return "\n".join(answers)


def _definition(path: str, text: str, part: Part, room: int) -> str:
    """Of a long class, the first line of each member."""
    numbers = list(part.lines)
    size = sum(map(len, text.split("\n")[part.lines.start - 1 : part.lines.stop - 1]))
    if part.kind == "class" and size > room:
        members = [other for other in parts_of(path, text) if other.name.rpartition(".")[0] == part.name]
        numbers = [*part.lines[:5], *(member.lines.start for member in members)]
    return _excerpt(path, text, [*part.headers, *numbers], room)


def _search(shelf: Shelf, paths: Sequence[str], wanted: str) -> str:
    hits = list(_hits(shelf, paths, wanted))
    if not hits:
        return f"{wanted!r} does not occur there."
    if len(hits) <= _MOST_HITS_WITH_CONTEXT:
        around: dict[str, list[int]] = {}
        for path, number, _ in hits:
            around.setdefault(path, []).extend(range(max(number - 3, 1), number + 4))
        room = _ANSWER_SIZE // len(around)
        return "\n".join(_excerpt(path, shelf.text(path), numbers, room) for path, numbers in around.items())
    lines = [f"{path}:{number}: {line.strip()[:140]}" for path, number, line in hits[:_MOST_HITS]]
    if len(hits) > _MOST_HITS:
        lines.append(f"and {len(hits) - _MOST_HITS} more")
    return fenced("Found:", "\n".join(lines))


def _hits(shelf: Shelf, paths: Sequence[str], wanted: str) -> Iterator[tuple[str, int, str]]:
    """Plain text, since a model's regular expression could run for ever."""
    for path in paths:
        if wanted in (text := shelf.text(path)):
            yield from ((path, number, line) for number, line in enumerate(text.split("\n"), 1) if wanted in line)


def _excerpt(path: str, text: str, numbers: Sequence[int], room: int) -> str:
    lines, kept = text.split("\n"), set()
    for number in numbers:
        room -= len("".join(lines[number - 1 : number])[:400]) + (1 if number - 1 in kept else 40)
        if room < 0:
            break
        kept.add(number)
    return fenced(path, only_lines(text, kept))


def _within(listing: str, room: int) -> str:
    if len(listing) <= room:
        return listing
    kept = listing[:room].rpartition("\n")[0]
    left = listing.count("\n") - kept.count("\n")
    return f"{kept}\nand {left} more"
