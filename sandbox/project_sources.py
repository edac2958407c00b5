"""Telling uv where a project's packages come from. Logins and variables are filled in here, and only in memory."""

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

import tomlkit
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from ..state.errors import InputError
from ..state.requirements import is_requirement, name_of, parse_requirement, unpinned
from ..state.sources import MASK, VARIABLE, Source, Sourcing, at_commit, masked, unmasked, variables_in
from ..state.text import decode
from .search import Search, index_table
from .user_indexes import UserSettings, as_the_user_names_it


def expanded(text: str) -> str:
    if unset := [name for name in variables_in(text) if not os.environ.get(name)]:
        raise InputError(f"The project's dependency files use the variable {unset[0]}, which is not set.")
    return VARIABLE.sub(lambda variable: os.environ[variable[1] or variable[2]], text)


@dataclass(frozen=True)
class ProjectSources:
    sourcing: Sourcing = field(default_factory=Sourcing)
    folder: Path = Path()
    """The user's own copy of the project."""
    private: Sequence[Source] = ()
    """Private packages, each with the whole address of the place that has it."""

    @property
    def shared(self) -> list[Source]:
        """Those that any package may come from."""
        return [source for source in self.sourcing.sources if not source.package]

    def of(self, names: Collection[str]) -> list[Source]:
        sources = [*self.private, *self.sourcing.sources]
        return [source for source in sources if source.package and source.package in names]

    def address(self, source: Source) -> str:
        """It may hold secrets."""
        location = source.location
        if source in self.private:
            return location
        if MASK in location and (self.folder / source.file).is_file():
            location = unmasked(location, decode((self.folder / source.file).read_bytes()))
        location = expanded(location)
        users = None if source.kind == "direct" else as_the_user_names_it(location)
        if users and ("@" in users or MASK in location):
            return users
        return at_commit(location, source.commit) if source.commit else location

    def search(self) -> Search:
        usable = [source for source in self.shared if not source.refusal]
        projects = [source.model_copy(update={"location": self.address(source)}) for source in usable]
        return Search.of(projects, UserSettings.read())

    def as_project(self, requirements: Sequence[str], wheels: dict[Source, str]) -> str:
        """A pyproject.toml, the one form in which uv ties a package to an index.

        `wheels` has the wheel of each direct source, and the folder of a built wheel that serves in place of an index.
        """
        places: dict[str, dict[str, str]] = {}
        indexes: dict[str, dict[str, Any]] = {}
        urls: dict[str, str] = {}
        for source in self.of({name_of(text) for text in requirements}):
            if source.kind == "direct":
                urls[source.package] = Path(wheels[source]).as_uri() if wheels[source][0] == "/" else wheels[source]
                continue
            address = wheels.get(source) or self.address(source)
            place = Source(kind="links", location=address) if source in wheels else source
            table = index_table(place.model_copy(update={"location": address}), UserSettings.read())
            index = indexes.setdefault(address, {"name": f"source-{len(indexes)}"} | table | {"explicit": True})
            places[source.package] = {"index": str(index["name"])}
        by_url = [parse_requirement(text) for text in requirements if name_of(text) in urls]
        for requirement in by_url:
            requirement.url, requirement.specifier = urls[canonicalize_name(requirement.name)], SpecifierSet()
        project = {"name": "sage-environment", "version": "0", "dependencies": [*requirements, *map(str, by_url)]}
        return tomlkit.dumps({"project": project, "tool": {"uv": {"sources": places, "index": [*indexes.values()]}}})

    def overrides(self) -> list[str]:
        """uv would take an overridden package from the usual index, so one with a source is only constrained."""
        return [text for text in self.sourcing.overrides if not self.of({name_of(text)})]

    def constraints(self) -> list[str]:
        bounds = [text for text in self.sourcing.overrides if self.of({name_of(text)})]
        for text in self.sourcing.variable_bounds:
            if not is_requirement(expanded(text)):
                raise InputError(f"`{text}` is not a valid requirement with the value that its variable has.")
            bounds.append(expanded(text))
        return [*bounds, *self.sourcing.locked_above]

    def freed(self, requirements: Sequence[str]) -> list[str]:
        """Without the ranges that the override of a package with a source replaces."""
        overridden = {source.package for source in self.of(set(map(name_of, self.sourcing.overrides)))}
        return [unpinned(text) if name_of(text) in overridden else text for text in requirements]

    def redacted(self, text: str) -> str:
        """uv's words, with each variable's name in place of its value."""
        written = [*(source.location for source in self.sourcing.sources), *self.sourcing.variable_bounds]
        for name in variables_in(" ".join(written)):
            value = os.environ.get(name, "").rstrip("/")
            for form in filter(None, {value, quote(value, safe=""), re.sub(r"(?<=://)[^/]*@", "", value)}):
                pattern = rf"(?<![A-Za-z0-9]){re.escape(form)}(?![A-Za-z0-9])"
                text = re.sub(pattern, f"${{{name}}}", text, flags=re.IGNORECASE)
        return masked(text)
