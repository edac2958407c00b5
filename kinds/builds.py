"""One build for each state of a project's packaging, which all that need it share, and which runs beside the tests."""

import re
import threading
from collections.abc import Collection, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field, replace

from ..dependencies.distribution import NO_VERSION, PYPROJECT, Packaging, is_meant_to_build
from ..sandbox.executor import Executor
from ..sandbox.workdir import Program
from ..source.imports import reachable
from ..state.paths import is_test_file
from ..state.project import digest_of
from ..threads import in_background
from ..workspace.files import ProjectFiles
from .wheels import NoWheel, Wheel, build

_COMPILED = (".c", ".cc", ".cpp", ".cxx", ".pyx", ".rs", ".f", ".f90")
_VERSION_VARIABLES = (
    "SETUPTOOLS_SCM_PRETEND_VERSION",
    "PBR_VERSION",
    "PDM_BUILD_SCM_VERSION",
    "UV_DYNAMIC_VERSIONING_BYPASS",
    "POETRY_DYNAMIC_VERSIONING_BYPASS",
)
_READS_THE_MODULES = re.compile(rb"(?i)\battr\b|cython|mypyc|import_module|__import__")
_REMEMBERED = 16


@dataclass(frozen=True)
class Build:
    wheel: Wheel = field(default_factory=Wheel)
    """After a failure it holds only the metadata, or nothing."""
    failure: NoWheel | None = None


@dataclass(frozen=True)
class _Started:
    build: Future[Build]
    files: ProjectFiles


_started: dict[str, _Started] = {}
_lock = threading.Lock()


def has_code_to_compile(files: ProjectFiles) -> bool:
    return any(path.endswith(_COMPILED) for path in files)


def needs_its_backend(files: ProjectFiles) -> bool:
    """Whether it takes a build to know what installing it gives. A whole [project] table says that by itself."""
    project = Packaging.if_valid(files).project
    is_whole = "version" in project and not project.get("dynamic")
    return is_meant_to_build(files) and (not is_whole or "setup.py" in files or has_code_to_compile(files))


@dataclass(frozen=True)
class Builder:
    executor: Executor
    folders: Collection[str]
    """Those of the project that hold no file."""
    from_scratch: bool = False

    def on(self, python: str) -> "Builder":
        return replace(self, executor=replace(self.executor, environments=self.executor.environments.on(python)))

    def start(self, files: ProjectFiles) -> None:
        self._shared(files.of(files.project), _inputs(files))

    def built(self, files: ProjectFiles) -> Build:
        """A wheel that holds plain copies of the modules serves again after they are edited."""
        files = files.of(files.project)  # without what a run wrote
        started = self._shared(files, _inputs(files))
        earlier, found = started.files, started.build.result()
        edited = {path for path in files.changed_from(earlier) if path.endswith(".py") and not is_test_file(path)}
        if not edited:
            return found
        folder, shipped = found.wheel.folder_in(earlier), found.wheel.files
        if all(shipped.get(path.removeprefix(folder)) == earlier.get(path) for path in edited) and not found.failure:
            return Build(Wheel({**shipped, **{path.removeprefix(folder): files[path] for path in edited}}))
        return self._shared(files, files.project.files).build.result()

    def described(self, files: ProjectFiles, member: str) -> Wheel:
        """The metadata of the package in a folder, or of the project's own. Empty if its backend gives none."""
        if not member:
            return self.built(files).wheel
        edits = {path: text for path, text in files.project.files.items() if path.startswith(f"{member}/")}
        return self._shared(files.of(files.project), edits, member).build.result().wheel

    def _shared(self, files: ProjectFiles, inputs: Mapping[str, str], member: str = "") -> _Started:
        project, python = files.project, self.executor.environments.interpreter.version
        store = id(files.bodies)  # no run inherits another's trouble with an index
        parts = [store, python, self.from_scratch, project.base, sorted(project.deleted), sorted(inputs.items())]
        given = {path: file.digest for path, file in project.replaced.items() if not is_test_file(path)}
        key = digest_of(ascii([member, *parts, sorted(given.items())]).encode())
        with _lock:
            if key not in _started:
                if len(_started) >= _REMEMBERED:
                    del _started[next(iter(_started))]
                _started[key] = _Started(in_background(lambda: self._build(files, member)), files)
            return _started[key]

    def _build(self, files: ProjectFiles, member: str) -> Build:
        program = Program(files, executable=files.executable, symlinks=files.symlinks, folders=self.folders)
        if self.from_scratch:
            program = replace(program, files={"README.md": b"Written when the project is delivered.\n", **files})
        elif "PKG-INFO" not in files:  # the sandbox's copy has no git history to take a version from
            program = replace(program, variables=dict.fromkeys(_VERSION_VARIABLES, NO_VERSION))
        try:
            return Build(build("metadata" if member else "wheel", files, program, self.executor, member))
        except NoWheel as error:
            failure = error
        if failure.execution and not failure.execution.limit and needs_its_backend(files) and not member:
            with suppress(NoWheel):
                return Build(build("metadata", files, program, self.executor), failure)
        return Build(failure=failure)


def _inputs(files: ProjectFiles) -> dict[str, str]:
    """The edits that a build may depend on: all but those to tests, and to modules that it only copies."""
    packaging = b"\n".join(files.get(name, b"") for name in (PYPROJECT, "setup.py", "setup.cfg"))
    edits = {path: text for path, text in files.project.files.items() if not is_test_file(path)}
    if _READS_THE_MODULES.search(packaging):
        return edits
    run = reachable(files, ["setup.py"]) if "setup.py" in files else []

    def is_only_copied(path: str) -> bool:
        name = path.rpartition("/")[2]
        may_hold_the_version = needs_its_backend(files) and "version" in f"{name} {edits[path]}".lower()
        return name.endswith(".py") and not (path in run or name.encode() in packaging or may_hold_the_version)

    copied = set(filter(is_only_copied, edits))
    new = {path: "" for path in copied if path not in files.stored}
    return new | {path: text for path, text in edits.items() if path not in copied}
