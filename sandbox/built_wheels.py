"""The wheels that a run has built: of archives, which are cached by their hash, and of repositories and folders."""

import shutil
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from filelock import FileLock
from packaging.utils import canonicalize_name

from ..state.observer import Observer
from ..state.options import Isolation
from ..state.project import digest_of
from ..state.sources import Source, masked
from .archives import Archive, BuildFailed, clone, subfolder, unpack
from .building import Builder, BuiltWheel
from .interpreter import Interpreter
from .project_sources import ProjectSources
from .scratch import scratch_folder
from .uv import Uv, connection_variables


@dataclass(frozen=True)
class BuildRecord:
    """What one run has built and failed to build."""

    from_indexes: dict[tuple[str, str], BuiltWheel] = field(default_factory=dict)
    """By Python and pin. A later run starts with none, since it may take these names from other places."""
    direct: dict[tuple[str, Source], BuiltWheel] = field(default_factory=dict)
    """By Python and source. A branch or a folder can change, so each run builds its own."""
    failures: dict[Path, str] = field(default_factory=dict)
    """By the folder that the wheel would have had."""


@dataclass(frozen=True)
class BuiltWheels:
    uv: Uv
    interpreter: Interpreter
    isolation: Isolation
    allow_build: bool
    observer: Observer
    sources: ProjectSources
    record: BuildRecord
    provide_tools: Callable[[str, Sequence[str]], Path]
    """The environment in which to build this package, of these requirements."""
    under_way: tuple[str, ...]
    """The packages whose builds wait for this one."""

    def from_indexes(self) -> list[BuiltWheel]:
        built = list(self.record.from_indexes.items())
        return [wheel for (python, _), wheel in built if python == self.interpreter.version]

    def may_have(self, name: str) -> bool:
        """Whether the cache has any wheel of this name, which is quicker to tell than which archive is meant."""
        return any(
            canonicalize_name(path.name.partition("-")[0]) == name for path in self.uv.folder.glob("built/*/*.whl")
        )

    def cached(self, archive: Archive) -> BuiltWheel | None:
        wheel = _wheel_in(self._folder_of(archive))
        if wheel:
            self.record.from_indexes[self.interpreter.version, f"{wheel.name}=={wheel.version}"] = wheel
        return wheel

    def of_archive(self, archive: Archive, places: Sequence[Source]) -> BuiltWheel:
        """`places` may have the login for its URL. Raises BuildFailed."""
        search = self.sources.search()
        search = replace(search, places=[*places, *search.places])

        def fetch(scratch: Path) -> Path:
            return unpack(archive, self.uv, search, self.interpreter.path, scratch)

        wheel = self._build(archive.name, archive.version, fetch, self._folder_of(archive), self.allow_build)
        self.record.from_indexes[self.interpreter.version, f"{wheel.name}=={wheel.version}"] = wheel
        return wheel

    def of_source(self, source: Source) -> BuiltWheel:
        """One from outside the project was admitted by --allow-sources, and has the network. Raises BuildFailed."""
        key, address = (self.interpreter.version, source), self.sources.address(source)
        if key not in self.record.direct:
            is_inside = address.startswith("/") and Path(address).is_relative_to(self.sources.folder.resolve())
            with scratch_folder() as scratch:
                online = self.allow_build or not is_inside
                wheel = self._build(source.package, "", partial(self._fetch, source), scratch / "wheel", online)
                folder = self.uv.folder / "built" / digest_of(wheel.path.read_bytes())[:20]
                self.record.direct.setdefault(key, _wheel_in(folder) or _keep(wheel, folder))
        return self.record.direct[key]

    def _fetch(self, source: Source, scratch: Path) -> Path:
        address = self.sources.address(source)
        if address.startswith("/") and Path(address).is_dir():
            # A copy, since a build writes into its folder, and may have the network.
            ignore = shutil.ignore_patterns(".env*", ".venv", "venv", ".tox")
            return shutil.copytree(address, scratch / "source", symlinks=True, ignore=ignore)
        if not address.startswith("git+"):
            archive = Archive(source.package, "", Path(address).as_uri() if address.startswith("/") else address, [])
            return subfolder(unpack(archive, self.uv, self.sources.search(), self.interpreter.path, scratch), address)
        clone(source.package, address, self.sources.search().user, self.interpreter, self.isolation, scratch / "source")
        return subfolder(scratch / "source", address)

    def _folder_of(self, archive: Archive) -> Path:
        """The places count, since they serve the build requirements."""
        places = [masked(place.location) for place in [*self.sources.search().places, *self.sources.sourcing.sources]]
        python = [str(self.interpreter.path), self.interpreter.version]
        content = archive.hashes or [uuid.uuid4().hex]
        identity = [archive.name, archive.version, *content, *python, str(self.allow_build), *places]
        return self.uv.folder / "built" / digest_of("\n".join(identity).encode())[:20]

    def _build(self, name: str, version: str, fetch: Callable[[Path], Path], folder: Path, online: bool) -> BuiltWheel:
        if name in self.under_way:
            raise BuildFailed("it is needed to build itself")
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"), scratch_folder() as scratch:
            if wheel := _wheel_in(folder):
                return wheel
            if folder not in self.record.failures:
                self.observer.note(f"Building {name} from source, inside the sandbox.")
                connection = connection_variables(self.sources.search().user, scratch) if online else None
                builder = Builder(self.interpreter, self.isolation, partial(self.provide_tools, name), connection)
                try:
                    wheel = builder.build(fetch(scratch), scratch)
                    if not wheel.is_of(name, version):
                        raise BuildFailed(f"it made {wheel.path.name}, which is another package or release")
                    return _keep(wheel, folder)
                except BuildFailed as error:
                    self.record.failures[folder] = self.sources.redacted(str(error))
            raise BuildFailed(self.record.failures[folder])


def _wheel_in(folder: Path) -> BuiltWheel | None:
    """None also for one that is damaged."""
    with suppress(StopIteration, BuildFailed):
        return BuiltWheel.at(next(folder.glob("*.whl")))
    return None


def _keep(wheel: BuiltWheel, folder: Path) -> BuiltWheel:
    folder.mkdir(parents=True, exist_ok=True)
    unfinished = Path(shutil.copyfile(wheel.path, folder / uuid.uuid4().hex))
    return replace(wheel, path=unfinished.replace(folder / wheel.path.name))
