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
from ..sandbox.building import BUILD_DRIVER
from ..sandbox.executor import Executor
from ..sandbox.workdir import MAX_COLLECTED_FILES, Program
from ..state.attempt import Execution
from ..state.requirements import is_requirement, names_of
from ..workspace.files import ProjectFiles
from .kind import Tryout

PYPROJECT = "pyproject.toml"

_UNPACKED = ".sage-wheel"
_BUILD_SECONDS = 120
_COMPILED = (".c", ".cc", ".cpp", ".pyx", ".rs", ".f", ".f90")
_VERSION_VARIABLES = ("SETUPTOOLS_SCM_PRETEND_VERSION", "PBR_VERSION", "PDM_BUILD_SCM_VERSION")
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


def is_a_distribution(files: ProjectFiles) -> bool:
    """It says how it is built. An application may have a [project] table only to list what it needs."""
    with suppress(ValueError):
        if Packaging.of(files).build_system:
            return is_meant_to_build(files)
    return "setup.py" in files and is_meant_to_build(files)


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
    if declared.unsupported or declared.sourcing.sources or set(declared.local_paths) - {"."}:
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
        return entry_points_in(self._about("entry_points.txt"), "console_scripts")


def entry_points_in(text: bytes, group: str) -> dict[str, str]:
    parser = configparser.ConfigParser(delimiters=["="], interpolation=None)
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    with suppress(configparser.Error):
        parser.read_string(text.decode("utf-8", "replace"))
    return dict(parser[group]) if group in parser else {}


def build_wheel(tryout: Tryout) -> Wheel:
    """Raises NoWheel."""
    files = dict(tryout.files)
    if tryout.from_scratch:
        files.setdefault("README.md", b"Written when the project is delivered.\n")
    program = Program(files, executable=tryout.program.executable, folders=tryout.program.folders)
    return Wheel(_built("wheel", tryout.files, program, tryout.executor)[0])


def build_metadata(files: ProjectFiles, like: Program, executor: Executor) -> tuple[dict[str, bytes], dict[str, bytes]]:
    """The files of its .dist-info folder, and those that the backend wrote into the project. Raises NoWheel."""
    # The sandbox's copy has no git history to take a version from.
    variables = {} if "PKG-INFO" in files else dict.fromkeys(_VERSION_VARIABLES, "0.0.0")
    program = Program(files, executable=like.executable, folders=like.folders, variables=variables)
    return _built("metadata", files, program, executor)


def _built(
    what: str, files: ProjectFiles, program: Program, executor: Executor
) -> tuple[dict[str, bytes], dict[str, bytes]]:
    if PYPROJECT not in files and "setup.py" not in files:
        raise NoWheel(f"it has no {PYPROJECT}")
    try:
        system = Packaging.of(files).build_system or _BuildSystem.model_validate({})
    except ValueError as error:
        raise NoWheel(f"{PYPROJECT} is not valid: {' '.join(str(error).split())}") from error
    driver = [str(BUILD_DRIVER), what, _UNPACKED, system.backend, *system.paths]
    program = replace(program, driver=driver, seconds=max(executor.settings.timeout, _BUILD_SECONDS))
    built = _build(program, system.requires, executor)
    if built.exit_code and (wanted := _also_wanted(built, files)):
        built = _build(program, [*system.requires, *wanted], executor)
    if built.exit_code:
        last = built.limit or built.stderr.strip().rpartition("\n")[2]
        raise NoWheel(f"{system.backend} stopped: {last[:300]}", built.model_copy(update={"written": {}}))
    if len(built.written) >= MAX_COLLECTED_FILES:
        raise NoWheel("it has more files than SAGE keeps", built.model_copy(update={"written": {}}))
    made, others = {}, {}
    for path, file in built.written.items():
        if path.startswith(f"{_UNPACKED}/"):
            made[path.partition("/")[2]] = files.bodies.get(file.digest)
        else:
            others[path] = files.bodies.get(file.digest)
    return made, others


def _build(program: Program, requirements: list[str], executor: Executor) -> Execution:
    tools = replace(executor.environments, allow_build=False).prepare(requirements, ())
    if tools.error:
        raise NoWheel(f"what [build-system] requires does not install: {' '.join(tools.error.split())[:300]}")
    return executor.for_tools().execute(program, tools)


def _also_wanted(built: Execution, files: ProjectFiles) -> list[str]:
    """What the backend asked for, beyond the declared tools."""
    with suppress(KeyError, ValueError):
        return TypeAdapter(list[str]).validate_json(files.bodies.get(built.written[f"{_UNPACKED}.json"].digest))
    return []
