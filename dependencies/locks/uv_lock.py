"""uv.lock, the files that are exported from it, and pylock.toml: all written by uv."""

import re
import tomllib
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import tomlkit

from ...sandbox.locking import CannotLock, NoSolution, built_metadata, lock_folder
from ...state.requirements import names_of
from ...state.sources import PUBLIC_INDEX, is_public
from ..base import Dependencies
from ..manifests.compiled_from import Header
from ..manifests.toml_entries import as_list, at, load, table_at
from .dynamic_metadata import MetadataOf, with_metadata_written, without_versions
from .installing import unlike_the_lock
from .origins import users_address
from .reading import Lock, compiled_lock, parse_lock
from .tool import LockTool, departures, lacking

_PUBLIC_FILES = "files.pythonhosted.org"
_EXPORT_SWITCH = re.compile(r"--(?:all-\w+|(?:no-|only-)?dev|no-(?:default-groups|hashes|annotate|editable|emit-\w+))")
_EXPORT_OPTIONS = ("--format", "--extra", "--no-extra", "--group", "--no-group", "--only-group", "--package", "--prune")


@dataclass(frozen=True)
class UvLock(LockTool):
    metadata_of: MetadataOf
    staleness_stops_an_install = False  # `uv run` locks again

    def staleness(self) -> str:
        return lacking(unlike_the_lock(self.dependencies, self.verified.python))

    def command(self) -> list[str]:
        return ["uv", "lock", *(word for pin in self.moved() for word in ("-P", pin))]

    def locked_again(self) -> str:
        index = self._index()
        texts, unversioned = with_metadata_written(self.manifests(), self.metadata_of)
        texts["pyproject.toml"], lent = self._with_metadata(texts["pyproject.toml"])
        with lock_folder(texts, self.environments) as folder:
            for pins in self.pins_to_try():
                with suppress(NoSolution):
                    folder.uv(["lock", *(f"--upgrade-package={pin}" for pin in pins)], index)
                    text = without_versions(_without_metadata(folder.read(self.path), lent), unversioned)
                    if not departures(parse_lock(self.path, text), self.verified):
                        return text
                folder.write(texts)
            folder.uv(["lock"], index)  # it raises if the project does not lock at all
        raise CannotLock("the project's other groups or platforms rule out the releases that were verified")

    def _index(self) -> str:
        """The user's address of the one index that is in the lock already. Empty for the public one."""
        settings = [
            table_at(load(text), ("tool", "uv")) for path, text in self.manifests().items() if path != self.path
        ]
        indexes = {package.index for package in self.lock.packages if not package.is_folder} or {PUBLIC_INDEX}
        # uv would fetch from wherever the project says, and a project does not choose what SAGE connects to.
        if len(indexes) == 1 and not _name_a_place(settings) and (index := indexes.pop()):
            if self.environments.has_private(self.verified.pins):
                raise CannotLock("the project uses a private package")
            if index == PUBLIC_INDEX:
                return ""
            if address := users_address(index, self.environments):
                return address
        raise CannotLock("the project names indexes or repositories of its own")

    def _with_metadata(self, pyproject: str) -> tuple[str, set[str]]:
        """What a build with no network has shown of an archive, so that uv need not build it. Also gives the names."""
        document = tomlkit.parse(pyproject)
        own = {entry.get("name") for entry in table_at(document, ("tool", "uv")).get("dependency-metadata", [])}
        lent = [entry for entry in built_metadata(self.environments) if entry["name"] not in own]
        if not lent:
            return pyproject, set()
        plain = document.unwrap()
        plain.setdefault("tool", {}).setdefault("uv", {}).setdefault("dependency-metadata", []).extend(lent)
        return tomlkit.dumps(plain), {entry["name"] for entry in lent}


def _name_a_place(settings: list[dict[str, Any]]) -> bool:
    """An explicit index that no package is taken from is only published to."""
    sources = [
        one for table in settings for source in table_at(table, ("sources",)).values() for one in as_list(source)
    ]
    chosen = {at(source, ("index",)) for source in sources}
    indexes = [index for table in settings for index in as_list(table.get("index"))]
    asked = [index for index in indexes if not at(index, ("explicit",)) or at(index, ("name",)) in chosen]
    places = [at(index, ("url",)) for index in asked]
    for table in settings:
        places += [url for key in ("index-url", "extra-index-url", "find-links") for url in as_list(table.get(key))]
    return not all(map(is_public, places))


def _without_metadata(lock: str, names: set[str]) -> str:
    def kept(table: re.Match[str]) -> str:
        return "" if tomllib.loads(table[1])["name"] in names else table[0]

    lock = re.sub(r"^\[\[manifest\.dependency-metadata\]\]\n((?:.+\n)+)\n", kept, lock, flags=re.MULTILINE)
    return re.sub(r"^\[manifest\]\n\n(?=\[\[package\]\])", "", lock, flags=re.MULTILINE)


class UvExport(LockTool):
    """Exported again with the options that its header gives."""

    staleness_stops_an_install = False

    @property
    def lock(self) -> Lock:
        return super().lock if self.path == "pylock.toml" else compiled_lock(self.files, [self.path])

    @property
    def header(self) -> Header:
        return Header.of(self.files.text(self.path))

    def command(self) -> list[str]:
        options = [
            f"{name}={value}" for name in (*_EXPORT_OPTIONS, "--no-emit-package") for value in self.header.values(name)
        ]
        switches = [
            word for word in self.header.words if _EXPORT_SWITCH.fullmatch(word) and word != "--no-emit-package"
        ]
        return ["uv", "export", *switches, *options, "-o", self.path]

    def locked_again(self) -> str:
        with lock_folder(self.manifests() | {"uv.lock": self.files.text("uv.lock")}, self.environments) as folder:
            folder.uv([*self.command()[1:], "--frozen", "--no-header"])
            return self.header.text + folder.read(self.path)


class Pylock(LockTool):
    @property
    def _program(self) -> Dependencies:
        """It need not have the packages of the tests."""
        return replace(self.dependencies, spec=self.dependencies.spec.program_only())

    def staleness(self) -> str:
        return lacking(unlike_the_lock(self._program, self.verified.python))

    def command(self) -> list[str]:
        source = self.dependencies.declared.sources[:1]
        upgrades = [word for pin in self.moved() for word in ("-P", pin)]
        return ["uv", "pip", "compile", *source, "--universal", "-o", self.path, *upgrades]

    def is_due(self) -> bool:
        return super().is_due() or self.files.project.requirements != self.original.project.requirements

    def locked_again(self) -> str:
        text = self.files.text(self.path)
        document = tomllib.loads(text)
        is_all_public = all(one.index == PUBLIC_INDEX or one.file_host == _PUBLIC_FILES for one in self.lock.packages)
        if not is_all_public or self.environments.has_private(self.verified.pins):
            raise CannotLock("the project takes packages from places of its own")
        if document.get("extras") or document.get("dependency-groups"):
            raise CannotLock("uv does not write a lock with extras or groups")
        dropped = names_of(self.original.project.requirements) - self.verified.versions.keys()
        wanted = [entry for entry in self.lock.everything if not names_of([entry]) & dropped]
        wanted += [*self._program.to_run(), *("-e ." for entry in document["packages"] if "directory" in entry)]
        arguments = ["pip", "compile", "wanted.in", "--universal", "--no-header", "-o", self.path]
        if oldest := re.match(r">= ?([\d.]+)", document.get("requires-python", "")):
            arguments.append(f"--python-version={oldest[1]}")
        settings = tomlkit.dumps({"dependency-metadata": built_metadata(self.environments)})
        texts = self.manifests() | {"wanted.in": "\n".join(wanted), "uv.toml": settings}
        with lock_folder(texts, self.environments) as folder:
            for pins in self.pins_to_try():
                with suppress(NoSolution):
                    folder.uv([*arguments, "--config-file=uv.toml", *(f"--upgrade-package={pin}" for pin in pins)])
                    return Header.of(text).text + folder.read(self.path)
        raise CannotLock("its other packages rule out the releases that were verified")
