"""What every tool that keeps a lock is asked."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from packaging.version import Version

from ...sandbox.environments import Environments
from ...state.project import Environment
from ...workspace.files import ProjectFiles
from ..base import Dependencies
from ..manifests.formats import PACKAGE_FILES
from .reading import Lock, parse_lock


@dataclass(frozen=True)
class LockTool(ABC):
    path: str
    dependencies: Dependencies
    original: ProjectFiles
    verified: Environment
    environments: Environments

    @abstractmethod
    def locked_again(self) -> str:
        """The lock's text, with the verified releases and all else kept. Raises CannotLock."""

    @abstractmethod
    def command(self) -> list[str]:
        """What the user runs, if SAGE cannot."""

    def staleness(self) -> str:
        """Why it does not fit the files beside it, if that can be told without the tool."""
        return ""

    @property
    def staleness_stops_an_install(self) -> bool:
        return True

    @property
    def files(self) -> ProjectFiles:
        return self.dependencies.files

    @property
    def lock(self) -> Lock:
        return parse_lock(self.path, self.files.text(self.path))

    def is_due(self) -> bool:
        return bool(self.is_asked_otherwise or self.moved() or self.staleness())

    @property
    def is_asked_otherwise(self) -> bool:
        changed = self.files.changed_from(self.original)
        return any(path.endswith((*PACKAGE_FILES, ".in", "uv.lock")) for path in changed)

    def moved(self) -> list[str]:
        return departures(self.lock, self.verified)

    def pins_to_try(self) -> Iterator[list[str]]:
        """A release may have dropped an older Python that the project supports, which then gets one of its own."""
        locked = self.lock.versions(self.verified.python)
        # A tool that SAGE added for the tests is not declared, and does not get locked.
        declared = self.environments.resolve(self.dependencies.to_run(), self.verified.pins).versions
        pins = [*self.moved(), *(pin_of(name, version) for name, version in declared.items() if name not in locked)]
        yield pins
        minor = ".".join(self.verified.python.split(".")[:2])
        yield [f"{pin}; python_version >= '{minor}'" for pin in pins]
        yield [f"{pin}; python_full_version >= '{self.verified.python}'" for pin in pins]
        yield [f"{pin}; python_version == '{minor}'" for pin in pins]

    def manifests(self) -> dict[str, str]:
        paths = [path for path in self.files if path.rpartition("/")[2] == "pyproject.toml"]
        return {path: self.files.text(path) for path in (*paths, self.path)}


def lacking(requirements: Iterable[str]) -> str:
    """The staleness of a lock that does not meet these."""
    listed = ", ".join(list(requirements)[:5])
    return listed and f"it has no release for {listed}"


def pin_of(name: str, version: str) -> str:
    """A build for some hardware, such as 2.1+cpu, is that release."""
    return f"{name}=={Version(version).public}"


def departures(lock: Lock, verified: Environment) -> list[str]:
    """The verified releases that the lock has others for."""
    locked = lock.versions(verified.python)
    return [
        pin_of(name, version)
        for name, version in verified.versions.items()
        if name in locked
        and {Version(version), Version(Version(version).public)}.isdisjoint(map(Version, locked[name]))
    ]
