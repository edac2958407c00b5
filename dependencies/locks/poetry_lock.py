"""poetry.lock, written by Poetry."""

import json
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from packaging.version import Version

from ...sandbox.locking import CannotLock, NoSolution, lock_folder
from ...state.project import digest_of
from ...state.requirements import name_of
from ..manifests.toml_entries import at, load, table_at
from .reading import DEFAULT_INDEX, parse_lock
from .tool import LockTool, departures

_POETRY = {1: "1.8.5", 2: "2.5.4"}
_SECONDS_TO_ASK = 300
_ALWAYS_HASHED = ("dependencies", "source", "extras", "dev-dependencies")


class PoetryLock(LockTool):
    def command(self) -> list[str]:
        names = list(map(name_of, self.moved()))
        return ["poetry", "update", "--lock", *names] if names else ["poetry", "lock"]

    def staleness(self) -> str:
        """Installing and starting Poetry to ask it would take longer than most checks."""
        recorded = at(tomllib.loads(self.files.text(self.path)), ("metadata", "content-hash"))
        return (
            "" if recorded in self._content_hashes() else "`poetry install` refuses it, as pyproject.toml has changed"
        )

    def locked_again(self) -> str:
        self._check_it_is_all_public()
        texts, poetry = self.manifests(), _POETRY[self._major]
        with lock_folder(texts, self.environments) as folder:
            for pins in self.pins_to_try():
                with suppress(NoSolution):
                    folder.poetry_lock(poetry, pins)
                    if not departures(parse_lock(self.path, folder.read(self.path)), self.verified):
                        return folder.read(self.path)
                folder.write(texts)
            folder.poetry_lock(poetry, [])  # it raises if the project does not lock at all
        raise CannotLock("the project's other groups or Pythons rule out the releases that were verified")

    def newest(self) -> dict[str, list[str]]:
        """What `poetry update` gives for the packages of `verified`, up to those releases. Raises CannotLock."""
        self._check_it_is_all_public()
        locked, ranges = self.lock.versions(self.verified.python), []
        for name, version in self.verified.versions.items():
            # Without both ends, it would download every release in between.
            floor, ceiling = min(Version(version), Version(locked.get(name, ["0"])[-1])), Version(version)
            ranges.append(f"{name}>={floor.public},<={ceiling.public}")
        with lock_folder(self.manifests(), self.environments, _SECONDS_TO_ASK) as folder:
            folder.poetry_lock(_POETRY[self._major], ranges)
            return parse_lock(self.path, folder.read(self.path)).versions(self.verified.python)

    def _check_it_is_all_public(self) -> None:
        sources = table_at(self._pyproject, ("tool", "poetry")).get("source", [])
        is_public = all(package.index == DEFAULT_INDEX for package in self.lock.packages)
        if not is_public or any("url" in source for source in sources) or self.environments.sources.sourcing.sources:
            raise CannotLock("the project names indexes, repositories or folders of its own")
        if self.environments.has_private(self.verified.pins):
            raise CannotLock("the project uses a private package")

    @property
    def _pyproject(self) -> Any:
        return load(self.files.text("pyproject.toml"))

    @property
    def _major(self) -> int:
        """Of the Poetry that its owner uses."""
        return 1 if "Poetry 1." in self.files.text(self.path).partition("\n")[0] else 2

    def _content_hashes(self) -> Iterator[str]:
        """As Poetry works it out, since 2.3, since 2.0 and before."""
        standard, own = table_at(self._pyproject, ("project",)), table_at(self._pyproject, ("tool", "poetry"))
        project = {
            key: standard[key]
            for key in ("requires-python", "dependencies", "optional-dependencies")
            if key in standard
        }
        poetry = {key: own[key] for key in (*_ALWAYS_HASHED, "group") if key in own}
        contents = [dict.fromkeys(_ALWAYS_HASHED) | poetry] if self._major == 1 or not project else []
        for groups in (table_at(self._pyproject, ("dependency-groups",)), {}):
            tables = {name: table for name, table in (("project", project), ("dependency-groups", groups)) if table}
            contents.append(tables | {"tool": {"poetry": poetry}})
        for content in contents:
            yield digest_of(json.dumps(content, sort_keys=True, default=str).encode())
