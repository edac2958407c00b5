"""A requirements file that is compiled from the `.in` file beside it. Compiling it again must undo nothing."""

from collections.abc import Iterator
from dataclasses import dataclass

from packaging.requirements import Requirement
from packaging.version import Version

from ...sandbox.environments import Environments
from ...state.project import Environment
from ...state.requirements import name_of, names_of, parse_requirement
from ...workspace.files import ProjectFiles
from ..bounds import raised, with_range
from ..manifests import Declared, listed_in, requirements_txt
from ..manifests.declarations import Fact
from ..manifests.formats import open_manifest
from .reading import holds

_LEFT_OUT_BY_PIP_COMPILE = {"pip", "setuptools"}


@dataclass(frozen=True)
class CompiledList:
    path: str
    files: ProjectFiles
    original: ProjectFiles
    verified: Environment
    environments: Environments

    def in_step(self) -> dict[str, str]:
        """The new text of both files. A range or an addition goes to the `.in` file, and this one pins everything."""
        pins = self._pins()
        return {_input_of(self.path): self._input_text(pins), self.path: self._pinned_text(pins)}

    def _entries(self, files: ProjectFiles, path: str) -> dict[str, Fact]:
        entries = {}
        for fact in _requirements(files, path):
            if holds(parse_requirement(fact.value).marker, self.verified.python):
                entries[name_of(fact.value)] = fact
        return entries

    def _pins(self) -> dict[str, str]:
        """The release of everything that the file installs. A tool that the run left out keeps its own."""
        listed = listed_in(self.files, self.path)
        fixed = names_of(filter(_is_exact, listed))
        constraints = [pin for pin in self.verified.pins if name_of(pin) not in fixed]
        return self.environments.resolve(listed, constraints).versions

    def _pinned_text(self, pins: dict[str, str]) -> str:
        narrowed = {}
        for name, fact in self._entries(self.files, self.path).items():
            if name in pins and not _is_exact(fact.value):
                narrowed[fact] = Requirement(with_range(fact.value, [f"=={pins[name]}"]))
        unlisted = pins.keys() - names_of(listed_in(self.files, self.path)) - _LEFT_OUT_BY_PIP_COMPILE
        append = [Requirement(f"{name}=={pins[name]}") for name in sorted(unlisted)]
        return _edited(self.files, self.path, dict(narrowed), append)

    def _input_text(self, pins: dict[str, str]) -> str:
        then, now = self._entries(self.original, self.path), self._entries(self.files, self.path)
        asked = self._entries(self.files, _input_of(self.path))
        changes: dict[Fact, Requirement | None] = {
            asked[name]: None for name in asked.keys() & then.keys() - now.keys()
        }
        append = []
        for name, fact in now.items():
            old = then[name].value if name in then else None
            if fact.value == old:
                continue
            if name in asked:
                wanted = Requirement(_following(asked[name].value, old, fact.value, pins.get(name)))
                if wanted != Requirement(asked[name].value):
                    changes[asked[name]] = wanted
            elif old is None or not _is_exact(fact.value):
                append.append(Requirement(fact.value))
        return _edited(self.files, _input_of(self.path), changes, append)


def compiled_lists(declared: Declared, files: ProjectFiles, original: ProjectFiles) -> Iterator[str]:
    """Those that were edited, each after those that it includes."""
    for path in dict.fromkeys(reversed([*declared.sources, *declared.also_listed])):
        if not path.endswith(".txt") or path not in original or _input_of(path) not in files:
            continue
        pins_everything = all(_is_exact(fact.value) for fact in _requirements(original, path))
        if pins_everything and files[path] != original[path]:
            yield path


def _following(asked: str, old: str | None, new: str, version: str | None) -> str:
    """What the `.in` file asks for, once the compiled file's entry has gone from `old` to `new`."""
    specifier = parse_requirement(new).specifier
    if _is_exact(new):
        version = _release(new)
        if old and Version(version) > Version(_release(old)):
            return raised(asked, Version(version), Version(version))
        if parse_requirement(asked).specifier.contains(version, prereleases=True):
            return asked
    clauses = [str(clause) for clause in specifier]
    for clause in parse_requirement(asked).specifier:
        is_replaced = any(other.operator[0] in (clause.operator[0], "=") for other in specifier)
        if not is_replaced and version and clause.contains(version, prereleases=True):
            clauses.append(str(clause))
    return with_range(asked, clauses)


def _input_of(path: str) -> str:
    return path.removesuffix(".txt") + ".in"


def _requirements(files: ProjectFiles, path: str) -> list[Fact]:
    return [fact for fact in open_manifest(path, files[path]).manifest.facts if fact.kind == "requirement"]


def _release(text: str) -> str:
    """Empty unless it pins one release."""
    clauses = parse_requirement(text).specifier
    return next((clause.version for clause in clauses if clause.operator == "==" and "*" not in clause.version), "")


def _is_exact(text: str) -> bool:
    return bool(_release(text))


def _edited(files: ProjectFiles, path: str, changes: dict[Fact, Requirement | None], append: list[Requirement]) -> str:
    if not (changes or append):
        return files.text(path)
    text = open_manifest(path, files[path]).text
    if text and not text.endswith("\n"):
        text += "\n"
    return requirements_txt.edit(text, changes, append)
