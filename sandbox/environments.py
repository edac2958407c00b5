"""Environments, cached by the set of packages that they resolve to."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from importlib.metadata import distributions
from pathlib import Path

from filelock import FileLock
from packaging.utils import canonicalize_name

from ..state.errors import UnavailableError
from ..state.observer import Observer
from ..state.options import Isolation, Settings
from ..state.project import Environment, digest_of
from ..state.requirements import is_requirement, name_of, names_of
from ..state.sources import Source, Sourcing
from ..state.text import counted
from ..threads import in_background
from .archives import BuildFailed
from .building import BuiltWheel
from .built_wheels import BuildRecord, BuiltWheels
from .checksums import SEAL, is_intact, looks_intact, seal, unlike_their_wheels
from .installer import Installer
from .interpreter import Interpreter, find_interpreter, minor_of
from .isolation import choose_isolation
from .precompiling import COMPILED, borrow_bytecode, precompile, site_packages
from .project_sources import ProjectSources
from .scratch import remove_tree
from .uv import NotInstallable as NotInstallable
from .uv import Refused, Uv, complaint

PROBE_FOLDER = Path(__file__).resolve().parent / "probe"

# Unlike PYTHONPATH, a .pth file is not lost when a command sets that variable for itself.
_HOOK_FILE = "sage-hooks.pth"
_HOOK = (
    'import os, sys; "SAGE_HOOKS" in os.environ and "sage_startup" not in sys.modules'
    ' and (sys.path.append(os.environ["SAGE_HOOKS"]), __import__("sage_startup"))\n'
)


@dataclass
class Environments:
    folder: Path
    uv: Uv
    interpreter: Interpreter
    isolation: Isolation
    allow_build: bool
    observer: Observer
    sources: ProjectSources = field(default_factory=ProjectSources)
    lockable: dict[tuple[str, ...], dict[str, list[str]]] = field(default_factory=dict)
    """What a lock's own tool has said that it can move to, which takes long to ask."""
    _built: BuildRecord = field(default_factory=BuildRecord)
    _under_way: tuple[str, ...] = ()
    _private: dict[str, Source | None] = field(default_factory=dict)
    _resolved: dict[tuple[str, ...], Environment] = field(default_factory=dict)
    _others: dict[str, "Environments"] = field(default_factory=dict)
    _trusted: set[Path] = field(default_factory=set)

    @classmethod
    def open(cls, cache: Path, settings: Settings, observer: Observer) -> "Environments":
        uv, isolation = Uv(cache / "uv"), choose_isolation(settings.isolation)
        interpreter = find_interpreter(settings.python, uv)
        sources = ProjectSources(settings.sourcing, Path(settings.source_dir or ""))
        return cls(cache / "environments", uv, interpreter, isolation, settings.allow_build, observer, sources)

    def _installer(self, requirements: Sequence[str] = ()) -> Installer:
        installer = Installer(self.uv, self.interpreter, self.sources, self._built_wheels(), self._private)
        return installer.knowing(names_of(requirements))

    def _built_wheels(self) -> BuiltWheels:
        settings = (self.uv, self.interpreter, self.isolation, self.allow_build, self.observer, self.sources)
        return BuiltWheels(*settings, self._built, self._tools_to_build, self._under_way)

    def _tools_to_build(self, package: str, requirements: Sequence[str]) -> Path:
        """They come from the project's places, but its overrides, hashes and locks are not for them."""
        sources = replace(self.sources, sourcing=Sourcing(sources=self.sources.sourcing.sources))
        under_way = (*self._under_way, package)
        tools = replace(self, sources=sources, observer=Observer(), _under_way=under_way, _resolved={}, _others={})
        environment = tools.prepare(requirements, (), bytecode=False)
        if environment.error:
            raise BuildFailed(f"its build requirements do not install: {' '.join(environment.error.split())}")
        return tools.provide(environment, bytecode=False)

    def built_from_source(self) -> list[BuiltWheel]:
        """The wheels that this run has needed, on this Python, for releases that an index has only as archives."""
        return self._built_wheels().from_indexes()

    def has_private(self, pins: Sequence[str]) -> bool:
        return bool(self._installer(pins).sources.of(names_of(pins)))

    def on(self, python: str) -> "Environments":
        """The same cache, for another minor version of Python. Raises InputError if that cannot be had."""
        minor = minor_of(python)
        if minor in ("", minor_of(self.interpreter.version)):
            return self
        if minor not in self._others:
            self._others[minor] = replace(self, interpreter=find_interpreter(minor, self.uv), _resolved={}, _others={})
        return self._others[minor]

    def resolve(self, requirements: Sequence[str], constraints: Sequence[str] = (), *flags: str) -> Environment:
        """With flags it is a search among releases, which starts no build unless `allow_build` is set."""
        key = (*sorted(requirements), "-c", *constraints, *flags)
        if key not in self._resolved:
            try:
                pins = self._installer().pins(requirements, constraints, flags) if requirements else []
                self._resolved[key] = Environment(python=self.interpreter.version, pins=pins)
            except (NotInstallable, ValueError) as error:
                self._resolved[key] = self._failed(error)
        return self._resolved[key]

    def published_hashes(self, pins: Sequence[str]) -> dict[str, list[str]]:
        """Raises NotInstallable."""
        return self._installer(pins).published_hashes(pins)

    def prepare(self, requirements: Sequence[str], constraints: Sequence[str], bytecode: bool = True) -> Environment:
        return self.installed(self.resolve(requirements, constraints), bytecode)

    def installed(self, environment: Environment, bytecode: bool = True) -> Environment:
        """A wheel can resolve and still fail to install."""
        try:
            if not environment.error:
                self.provide(environment, bytecode)
        except NotInstallable as error:
            return self._failed(error)
        return environment

    @contextmanager
    def preparing(self, requirements: Sequence[str], for_tests: Sequence[str] = ()) -> Iterator[None]:
        """Install a guess while the block runs. Any trouble shows again when an environment is really needed."""
        quiet = replace(self, observer=Observer(), allow_build=False, _resolved=dict(self._resolved))

        def install() -> None:
            program = quiet.prepare(requirements, ())
            if for_tests and not program.error:
                quiet.prepare([*program.pins, *for_tests], ())

        guess = in_background(lambda: install() if requirements or for_tests else None)
        yield
        with suppress(UnavailableError, OSError):
            guess.result()
        self._resolved |= {key: found for key, found in quiet._resolved.items() if not found.error}

    def _failed(self, error: Exception) -> Environment:
        return Environment(python=self.interpreter.version, error=str(error), refused=isinstance(error, Refused))

    def provide(self, environment: Environment, bytecode: bool = True, copies: bool = False) -> Path:
        """The folder that holds exactly these pins. It is checked at its first use, and rebuilt if damaged."""
        if (other := self.on(environment.python)) is not self:
            return other.provide(environment, bytecode, copies)
        # A program with no isolation can write its environment, so it gets copies that nothing else shares.
        link_flags = ["--link-mode=copy"] if copies or self.isolation == "none" else []
        identity = [str(self.interpreter.path), self.interpreter.version, _HOOK, *link_flags, *sorted(environment.pins)]
        identity += self._installer(environment.pins).identity(environment.pins) if environment.pins else []
        path = self.folder / digest_of("\n".join(identity).encode())[:20]
        if path not in self._trusted and looks_intact(path):
            self._trusted.add(path)
        if not (path in self._trusted and (path / SEAL).exists() and ((path / COMPILED).exists() or not bytecode)):
            self.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{path}.lock"):
                self._complete(path, environment.pins, link_flags, bytecode)
            self._trusted.add(path)
        return path

    def was_damaged(self, path: Path) -> bool:
        """Whether an environment has changed since `provide` gave it, which will then rebuild it."""
        if looks_intact(path):
            return False
        with FileLock(f"{path}.lock"):  # another run may be compiling it
            if is_intact(path):
                return False
        self._trusted.discard(path)
        return True

    def _complete(self, path: Path, pins: list[str], link_flags: list[str], bytecode: bool) -> None:
        """For the holder of its lock. Until it is sealed again, nothing trusts it."""
        unchanged = looks_intact(path)
        must_compile = bytecode and not (path / COMPILED).exists()
        if unchanged and not must_compile:
            return
        usable = unchanged or is_intact(path)  # a copied cache has new times and the same bytes
        if not usable and (path / SEAL).exists():
            self.observer.note("A cached environment is damaged, so it is built again.")
        (path / SEAL).unlink(missing_ok=True)
        if not usable:
            self._install(path, pins, link_flags)
            borrow_bytecode(path)
            (site_packages(path) / _HOOK_FILE).write_text(_HOOK, encoding="utf-8")
        if bytecode and not (path / COMPILED).exists():
            if pins:
                precompile(path, self.interpreter, self.isolation)
            (path / COMPILED).touch()
        seal(path)

    def _install(self, path: Path, pins: list[str], link_flags: list[str]) -> None:
        """uv takes the files from its own cache unchecked, and damage to a hard link reaches that cache too."""
        self._create(path)
        if not pins:
            return
        self.observer.note(f"Installing {counted(len(pins), 'package')}.")
        try:
            self._installer(pins).install(path, pins, link_flags)
            if not unlike_their_wheels(site_packages(path)):
                return
        except NotInstallable as error:
            if isinstance(error, Refused) or "Failed to build" in str(error):
                raise
        self.observer.note("uv's cache may be damaged, so the packages are fetched afresh. `uv cache clean` mends it.")
        self._create(path)  # uv starts the environment's Python, which must have no package yet
        self._installer(pins).install(path, pins, [*link_flags, "--no-cache"])

    def _create(self, path: Path) -> None:
        remove_tree(path)
        made = self.uv.run(["venv", "--no-project", "--python", str(self.interpreter.path), str(path)])
        if made.returncode:
            raise UnavailableError(f"uv could not create an environment: {complaint(made)}")

    def providers(self, environment: Environment) -> dict[str, str]:
        """The installed distribution behind each top-level module, read from metadata without importing any."""
        found: dict[str, str] = {}
        for record in sorted(site_packages(self.provide(environment, bytecode=False)).glob("*.dist-info/RECORD")):
            # The folder is NAME-VERSION.dist-info. Parsing METADATA for the name would take ten times as long.
            name = canonicalize_name(record.parent.stem.rpartition("-")[0])
            for module in set(re.findall(r"^(\w+)[/.]", record.read_text("utf-8", "replace"), re.MULTILINE)):
                found.setdefault(module, name)
        return found


def optional_dependencies(environment: Path, libraries: Collection[str]) -> set[str]:
    """The packages that these installed libraries list under their extras."""
    lines: list[str] = []
    for library in distributions(path=[str(site_packages(environment))]):
        if canonicalize_name(library.name) in libraries:
            lines += library.requires or []
    return {name_of(line) for line in lines if "extra ==" in line and is_requirement(line)}
