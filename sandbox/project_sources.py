"""Telling uv where a project's packages come from. Logins and variables are filled in here, and only in memory."""

import os
import re
import shutil
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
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
from .user_indexes import as_the_user_names_it


def expanded(text: str) -> str:
    if unset := [name for name in variables_in(text) if not os.environ.get(name)]:
        raise InputError(f"The project's dependency files use the variable {unset[0]}, which is not set.")
    return VARIABLE.sub(lambda variable: os.environ[variable[1] or variable[2]], text)


@dataclass(frozen=True)
class ProjectSources:
    sourcing: Sourcing = field(default_factory=Sourcing)
    folder: Path = Path()
    """The user's own copy of the project."""

    @property
    def shared(self) -> list[Source]:
        """Those that any package may come from."""
        return [source for source in self.sourcing.sources if not source.package]

    def of(self, names: Collection[str]) -> list[Source]:
        return [source for source in self.sourcing.sources if source.package and source.package in names]

    def address(self, source: Source) -> str:
        """It may hold secrets."""
        location = source.location
        if MASK in location and (self.folder / source.file).is_file():
            location = unmasked(location, decode((self.folder / source.file).read_bytes()))
        location = expanded(location)
        users = None if source.kind == "direct" else as_the_user_names_it(location)
        if users and ("@" in users or MASK in location):
            return users
        return at_commit(location, source.commit) if source.commit else location

    def with_sources(self, more: Collection[Source]) -> "ProjectSources":
        sources = list(dict.fromkeys([*more, *self.sourcing.sources]))
        return replace(self, sourcing=self.sourcing.model_copy(update={"sources": sources}))

    def variables(self) -> dict[str, str]:
        """uv's, for the shared sources. A name that one of the project's indexes has is taken from no other."""
        variables = {}
        indexes = [source for source in self.shared if source.kind != "links"]
        if defaults := [source for source in indexes if source.kind == "index"]:
            variables["UV_DEFAULT_INDEX"] = self._named(defaults[-1])
        if indexes:
            first = [self._named(source) for source in indexes if source not in defaults[-1:]]
            variables["UV_INDEX"] = " ".join([*first, *os.environ.get("UV_INDEX", "").split()])
            variables["UV_INDEX_STRATEGY"] = "first-index"
        if links := [self.address(source) for source in self.shared if source.kind == "links"]:
            variables["UV_FIND_LINKS"] = ",".join(filter(None, [*links, os.environ.get("UV_FIND_LINKS")]))
        return {name: value for name, value in variables.items() if value}

    def _named(self, source: Source) -> str:
        address = self.address(source)
        return f"{source.index_name}={address}" if source.index_name else address

    def as_project(self, requirements: Sequence[str], wheels: dict[Source, str]) -> str:
        """A pyproject.toml, the one form in which uv ties a package to an index. `wheels` serve direct sources."""
        places: dict[str, dict[str, str]] = {}
        indexes: dict[str, dict[str, Any]] = {}
        urls: dict[str, str] = {}
        for source in self.of({name_of(text) for text in requirements}):
            if source.kind == "direct":
                urls[source.package] = Path(wheels[source]).as_uri() if wheels[source][0] == "/" else wheels[source]
                continue
            address = self.address(source)
            index = {"name": source.index_name or f"source-{len(indexes)}", "url": address, "explicit": True}
            index = indexes.setdefault(address, index | {"format": "flat" if source.kind == "links" else "simple"})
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
        return bounds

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


def copy_to_build(folder: Path, target: Path) -> None:
    """A build writes into its folder, and has the network."""
    shutil.copytree(folder, target, symlinks=True, ignore=shutil.ignore_patterns(".env*", ".venv", "venv", ".tox"))
