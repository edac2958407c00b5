"""A project's wheel, built in the sandbox with only the tools that the project declares."""

import configparser
import tomllib
from contextlib import suppress
from dataclasses import dataclass, replace
from email.message import Message
from email.parser import BytesParser
from functools import cached_property

from pydantic import BaseModel, Field, TypeAdapter

from ..dependencies.manifests import read_declared
from ..sandbox.workdir import MAX_COLLECTED_FILES, Program
from ..state.attempt import Execution
from ..state.requirements import is_requirement, names_of
from ..workspace.files import ProjectFiles
from .kind import DRIVERS, Tryout

PYPROJECT = "pyproject.toml"

_UNPACKED = ".sage-wheel"
_BUILD_SECONDS = 120
_COMPILED = (".c", ".cc", ".cpp", ".pyx", ".rs", ".f", ".f90")
_PLAIN_TOOLS = {"setuptools", "wheel", "hatchling", "flit-core", "poetry-core", "uv-build"}


class NoWheel(Exception):
    """The message says why."""

    def __init__(self, reason: str, execution: Execution | None = None) -> None:
        super().__init__(reason)
        self.execution = execution


class _BuildSystem(BaseModel):
    requires: list[str] = ["setuptools"]
    backend: str = Field("setuptools.build_meta:__legacy__", alias="build-backend")
    paths: list[str] = Field([], alias="backend-path")


class Packaging(BaseModel):
    """What pyproject.toml says about building."""

    build_system: _BuildSystem | None = Field(None, alias="build-system")
    project: dict[str, object] = {}
    tool: dict[str, dict[str, object]] = {}

    @classmethod
    def of(cls, files: ProjectFiles) -> "Packaging":
        """Raises ValueError."""
        return cls.model_validate(tomllib.loads(files.text(PYPROJECT)) if PYPROJECT in files else {})


def is_meant_to_build(files: ProjectFiles) -> bool:
    """A pyproject.toml or setup.cfg may hold only the settings of tools, or the dependencies of an application."""
    try:
        packaging = Packaging.of(files)
    except ValueError:
        return "setup.py" in files
    switches = [packaging.tool.get("poetry", {}).get("package-mode"), packaging.tool.get("uv", {}).get("package")]
    return False not in switches and bool("setup.py" in files or packaging.build_system or packaging.project)


def builds_anywhere(files: ProjectFiles) -> bool:
    """Whether a failed build is surely the project's fault. A setup.py or a plugin may need git or the network."""
    try:
        system = Packaging.of(files).build_system
    except ValueError:
        return False
    if system is None or system.paths or "setup.py" in files or not is_meant_to_build(files):
        return False
    return names_of(filter(is_requirement, system.requires)) <= _PLAIN_TOOLS


def obstacle_to_building(files: ProjectFiles) -> str:
    if not is_meant_to_build(files):
        return "it declares no package"
    if compiled := next((path for path in files if path.endswith(_COMPILED)), None):
        return f"it has code to compile, such as {compiled}"
    declared = read_declared(files)
    if declared.unsupported or set(declared.local_paths) - {"."}:
        return "some of its dependencies do not come from the package index"
    return ""


@dataclass(frozen=True)
class Wheel:
    files: dict[str, bytes]

    def _about(self, name: str) -> bytes:
        return next((body for path, body in self.files.items() if path.endswith(f".dist-info/{name}")), b"")

    @cached_property
    def metadata(self) -> Message:
        return BytesParser().parsebytes(self._about("METADATA"), headersonly=True)

    def requirements(self, of_extras: bool = False) -> list[str]:
        lines = map(str, self.metadata.get_all("Requires-Dist", []))
        return [line for line in lines if ("extra" in line.partition(";")[2]) == of_extras]

    @property
    def commands(self) -> dict[str, str]:
        parser = configparser.ConfigParser(delimiters=["="], interpolation=None)
        with suppress(configparser.Error):
            parser.read_string(self._about("entry_points.txt").decode("utf-8", "replace"))
        return dict(parser["console_scripts"]) if "console_scripts" in parser else {}


def build_wheel(tryout: Tryout) -> Wheel:
    """Raises NoWheel."""
    files = tryout.files
    if PYPROJECT not in files and "setup.py" not in files:
        raise NoWheel(f"it has no {PYPROJECT}")
    try:
        system = Packaging.of(files).build_system or _BuildSystem.model_validate({})
    except ValueError as error:
        raise NoWheel(f"{PYPROJECT} is not valid: {' '.join(str(error).split())}") from error
    built = _build(tryout, system, [])
    if built.exit_code and (wanted := _also_wanted(built, files)):
        built = _build(tryout, system, wanted)
    if built.exit_code:
        last = built.limit or built.stderr.strip().rpartition("\n")[2]
        raise NoWheel(f"{system.backend} stopped: {last[:300]}", built.model_copy(update={"written": {}}))
    if len(built.written) >= MAX_COLLECTED_FILES:
        raise NoWheel("it has more files than SAGE keeps", built.model_copy(update={"written": {}}))
    unpacked = {path: file for path, file in built.written.items() if path.startswith(f"{_UNPACKED}/")}
    return Wheel({path.partition("/")[2]: files.bodies.get(file.digest) for path, file in unpacked.items()})


def _build(tryout: Tryout, system: _BuildSystem, wanted: list[str]) -> Execution:
    executor = tryout.executor
    tools = replace(executor.environments, allow_build=False).prepare([*system.requires, *wanted], ())
    if tools.error:
        raise NoWheel(f"what [build-system] requires does not install: {' '.join(tools.error.split())[:300]}")
    files = dict(tryout.files)
    if tryout.generated:
        files.setdefault("README.md", b"Written when the project is delivered.\n")
    program = Program(
        files,
        driver=[str(DRIVERS / "sage_build.py"), _UNPACKED, system.backend, *system.paths],
        executable=tryout.program.executable,
        folders=tryout.program.folders,
        seconds=max(executor.settings.timeout, _BUILD_SECONDS),
    )
    return executor.execute(program, tools)


def _also_wanted(built: Execution, files: ProjectFiles) -> list[str]:
    """What the backend asked for, beyond the declared tools."""
    with suppress(KeyError, ValueError):
        return TypeAdapter(list[str]).validate_json(files.bodies.get(built.written[f"{_UNPACKED}.json"].digest))
    return []
