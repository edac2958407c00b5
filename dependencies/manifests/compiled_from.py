"""Which requirements files are locks, and what each was compiled from."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from ...state.requirements import name_of, names_of, release_of
from .formats import PACKAGE_FILES
from .toml_entries import at, load
from .walk import Walk

LISTS = r"(?:[^/]+/)?[^/]*(?:requirements|constraints)[^/]*\.txt|requirements/[^/]+\.txt"
_COMMAND = re.compile(r"#\s+(pip-compile|uv pip compile|uv export)( .*)?")


@dataclass(frozen=True)
class Header:
    """The comment in which a tool says how it wrote a file."""

    text: str
    tool: str
    words: Sequence[str]

    @classmethod
    def of(cls, text: str) -> "Header":
        lines = list(takewhile(lambda line: line.startswith("#"), text.splitlines(keepends=True)))
        commands = [found for line in lines if (found := _COMMAND.match(line))]
        tool, arguments = commands[-1].groups("") if commands else ("", "")
        return cls("".join(lines), tool, [word.strip("'\"") for word in arguments.replace("=", " ").split()])

    def values(self, *options: str) -> list[str]:
        return [value for option, value in pairwise(self.words) if option in options]

    @property
    def python(self) -> str:
        found = re.search(r"pip-compile with [Pp]ython (3\.\d+)", " ".join(self.text.split()))
        return found[1] if found else ""


@dataclass(frozen=True)
class Compiled:
    header: Header
    sources: Sequence[str]

    @property
    def is_a_freeze(self) -> bool:
        """Nothing says that it follows from its source."""
        return not self.header.tool and not self.sources[0].endswith(".in")

    def visit_sources(self, walk: Walk) -> None:
        for source in self.sources:
            groups = [name for value in self.header.values("--extra", "--group") for name in value.split(",")]
            if "--all-extras" in self.header.words:
                facts = walk.open(source).manifest.facts
                groups += [fact.group for fact in facts if fact.place[:1] != ("dependency-groups",)]
            for group in dict.fromkeys(["", *groups]):
                walk.visit(source, group)


def compiled_files(files: Mapping[str, bytes]) -> dict[str, Compiled]:
    """By path. The program's own comes first."""
    walk = Walk(files)
    found = {}
    for path in sorted(walk.matching(LISTS), key=lambda path: (not _is_the_programs(path), len(path))):
        facts = walk.facts(path)
        entries = [fact.value for fact in facts if fact.kind == "requirement"]
        kinds = {fact.kind for fact in facts}
        # pip-compile-multi writes a file's includes into it, in place of their pins.
        may_include = walk.find(path.removesuffix(".txt") + ".in")
        is_plain = kinds.isdisjoint({"unreadable", "variable-bound"}) and (may_include or "include" not in kinds)
        if entries and is_plain and all(map(release_of, entries)):
            header = Header.of(walk.open(path).text)
            if sources := _sources(path, header, walk) or _frozen_from(path, names_of(entries), walk):
                found[path] = Compiled(header, sources)
    return found


def _is_the_programs(path: str) -> bool:
    return bool(re.fullmatch(r"requirements(?:[-_./](?:base|common|main|default|prod\w*))?\.txt", path))


def _sources(path: str, header: Header, walk: Walk) -> list[str]:
    folder = posixpath.dirname(path)
    not_inputs = header.values("-o", "--output-file", "-c", "--constraint", "--constraints", "--override", "--config")
    named = [word for word in header.words if word.endswith((".in", *PACKAGE_FILES)) and word not in not_inputs]
    sources = [source for word in named if (source := _in_the_project(word, folder, walk))]
    sources = sources or walk.existing("", [path.removesuffix(".txt") + ".in"])
    if header.tool and not (sources or named):
        sources = [source for source in walk.existing(folder, PACKAGE_FILES) if _listed(source, walk)][:1]
    return sources if all(source.endswith(".in") or _listed(source, walk) for source in sources) else []


def _in_the_project(written: str, folder: str, walk: Walk) -> str | None:
    """The path may be one of its author's machine."""
    parts = written.replace("\\", "/").split("/")
    endings = ["/".join(parts[start:]) for start in range(len(parts))]
    paths = (posixpath.normpath(posixpath.join(base, ending)) for ending in endings for base in (folder, ""))
    return next(filter(None, map(walk.find, paths)), None)


def _frozen_from(path: str, pinned: set[str], walk: Walk) -> list[str]:
    """An application builds no package, so it is installed from the requirements.txt that pins its list."""
    if path != "requirements.txt" or "pyproject.toml" not in walk.files or walk.find("setup.py"):
        return []
    document = load(walk.open("pyproject.toml").text)
    opts_out = False in (at(document, ("tool", "uv", "package")), at(document, ("tool", "poetry", "package-mode")))
    is_an_application = opts_out or not at(document, ("build-system",))
    return ["pyproject.toml"] if is_an_application and pinned & _listed("pyproject.toml", walk) else []


def _listed(path: str, walk: Walk) -> set[str]:
    return {name_of(fact.value) for fact in walk.facts(path) if fact.kind == "requirement"}
