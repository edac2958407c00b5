"""The source of an environment's libraries, for a model to read. Nothing is run."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..sandbox.environments import Environments, NotInstallable
from ..sandbox.interpreter import minor_of
from ..sandbox.precompiling import site_packages
from ..state.errors import InputError, UnavailableError
from ..state.project import Environment
from ..state.text import decode
from ..workspace.folders import is_plain_member

_LARGEST_FILE = 2_000_000
_SOURCE_SUFFIXES = (".py", ".pyi")


@dataclass(frozen=True)
class Libraries:
    """Paths are as imports have them, such as `werkzeug/urls.py` or `json/decoder.py`."""

    roots: tuple[Path, ...]

    @classmethod
    def of(cls, environment: Environment, environments: Environments) -> "Libraries":
        """Raises ValueError."""
        try:
            interpreter = environments.on(environment.python).interpreter
            packages = site_packages(environments.provide(environment, bytecode=False))
        except (NotInstallable, InputError, UnavailableError) as error:
            raise ValueError("those libraries cannot be installed") from error
        standard = sorted(interpreter.prefix.glob(f"lib*/python{minor_of(interpreter.version)}*/os.py"))
        return cls((packages.resolve(), *(file.parent.resolve() for file in standard[:1])))

    def under(self, path: str) -> list[str]:
        if not path:
            raise ValueError("path must name the library's package")
        for root in self.roots:
            if found := sorted(self._sources(root, root / path)):
                return found
        return []

    def _sources(self, root: Path, start: Path) -> Iterator[str]:
        if not is_plain_member(root, start.resolve()):
            return
        walked = (Path(folder, name) for folder, _, names in os.walk(start) for name in names)
        yield from (file.relative_to(root).as_posix() for file in (start, *walked) if _is_readable(root, file))

    def text(self, path: str) -> str:
        return next(
            (decode((root / path).read_bytes(), path) for root in self.roots if _is_readable(root, root / path)), ""
        )


def _is_readable(root: Path, file: Path) -> bool:
    """A package could hold a link to any file of the user's."""
    if file.suffix not in _SOURCE_SUFFIXES or not is_plain_member(root, file.resolve()):
        return False
    return file.is_file() and file.stat().st_size <= _LARGEST_FILE
