"""A project's wheel, built in the sandbox by its own backend, with only the tools that the project declares."""

import configparser
import posixpath
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from email.message import Message
from email.parser import BytesParser
from functools import cached_property

from pydantic import TypeAdapter

from ..dependencies.distribution import PYPROJECT, Packaging
from ..sandbox.building import BUILD_DRIVER, BuildSystem
from ..sandbox.executor import Executor
from ..sandbox.workdir import MAX_COLLECTED_FILES, Program
from ..state.errors import UnavailableError
from ..state.execution import Execution
from ..state.observer import Observer
from ..workspace.files import ProjectFiles

_UNPACKED = ".sage-wheel"
_BUILD_SECONDS = 300
_MISSING_HEADER = re.compile(r"fatal error: '?([\w./+-]+)'?(?:: No such file| file not found)")
_SANDBOX_LACKS = re.compile(
    r"name resolution|Name or service not known|Network is unreachable|URLError|ConnectionError"
    r"|\b[Gg]it\b|No such file or directory: '\.\./"
    r"|command '[^']+' failed: No such file|cannot (?:find -l|execute)|pkg-config|[Cc]ompiler.* not |find .*compiler"
    r"|: (?:command )?not found"
)


class NoWheel(Exception):
    """The message says why."""

    def __init__(self, reason: str, execution: Execution | None = None, is_a_fault: bool = False) -> None:
        super().__init__(reason)
        self.execution = execution
        self.is_a_fault = is_a_fault
        """Whether the owner's `pip install .` stops too. Otherwise the sandbox lacks something."""


@dataclass(frozen=True)
class Wheel:
    files: Mapping[str, bytes] = field(default_factory=dict)

    def about(self, name: str) -> bytes:
        return next((body for path, body in self.files.items() if path.endswith(f".dist-info/{name}")), b"")

    @cached_property
    def metadata(self) -> Message:
        return BytesParser().parsebytes(self.about("METADATA"), headersonly=True)

    @property
    def requires_dist(self) -> list[str]:
        return list(map(str, self.metadata.get_all("Requires-Dist", [])))

    def requirements(self, of_extras: bool = False) -> list[str]:
        return [line for line in self.requires_dist if ("extra" in line.partition(";")[2]) == of_extras]

    def entry_points(self, group: str) -> dict[str, str]:
        parser = configparser.ConfigParser(delimiters=["="], interpolation=None)
        parser.optionxform = str  # type: ignore[assignment, method-assign]
        with suppress(configparser.Error):
            parser.read_string(self.about("entry_points.txt").decode("utf-8", "replace"))
        return dict(parser[group]) if group in parser else {}

    def folder_in(self, files: ProjectFiles) -> str:
        """Where its modules came from, such as "src/"."""
        for path in self.files:
            if origins := [source for source in files.python if f"/{source}".endswith(f"/{path}")]:
                return min(origins, key=len).removesuffix(path)
        return ""


def build(what: str, files: ProjectFiles, program: Program, executor: Executor, member: str = "") -> Wheel:
    """`what` is "wheel", or "metadata" for its .dist-info folder alone. `member` is a folder. Raises NoWheel."""
    pyproject = posixpath.join(member, PYPROJECT)
    if pyproject not in files and "setup.py" not in files:
        raise NoWheel(f"it has no {PYPROJECT}")
    try:
        system = Packaging.of(files, pyproject).build_system or BuildSystem.model_validate({})
    except ValueError as error:
        raise NoWheel(f"{PYPROJECT} is not valid: {' '.join(str(error).split())}", is_a_fault=True) from error
    driver = [str(BUILD_DRIVER), what, _UNPACKED, system.backend, *system.paths]
    seconds, variables = max(executor.settings.timeout, _BUILD_SECONDS), {**program.variables, "SAGE_MEMBER": member}
    program = replace(program, driver=driver, seconds=seconds, variables=variables)
    built = _run(program, system.requires, executor)
    # Without a plugin that it asked for, setuptools carries on and makes up its metadata.
    if wanted := _also_wanted(built, files):
        built = _run(program, [*system.requires, *wanted], executor)
    if built.exit_code:
        stopped = built.model_copy(update={"written": {}})
        raise NoWheel(f"{system.backend} stopped: {_complaint(built)}", stopped, _is_its_own_fault(built, files))
    if len(built.written) >= MAX_COLLECTED_FILES:
        raise NoWheel("it has more files than SAGE keeps")
    folder = "built.dist-info/" if what == "metadata" else ""
    made = {path: file for path, file in built.written.items() if path.startswith(f"{_UNPACKED}/")}
    return Wheel({folder + path.partition("/")[2]: files.bodies.get(file.digest) for path, file in made.items()})


def _run(program: Program, requirements: list[str], executor: Executor) -> Execution:
    try:
        tools = replace(executor.environments, observer=Observer(), allow_build=False).prepare(requirements, ())
        if not tools.error:
            return executor.for_tools().execute(program, tools)
    except UnavailableError as error:
        raise NoWheel(str(error)) from error
    reason = f"what its build requires does not install: {' '.join(tools.error.split())[:300]}"
    raise NoWheel(reason, is_a_fault="No solution found" in reason and "wheels" not in tools.error)


def _also_wanted(built: Execution, files: ProjectFiles) -> list[str]:
    """What the backend asked for, beyond the declared tools."""
    with suppress(KeyError, ValueError):
        return TypeAdapter(list[str]).validate_json(files.bodies.get(built.written[f"{_UNPACKED}.json"].digest))
    return []


def _complaint(built: Execution) -> str:
    """A compiler's own errors say more than the backend's last line."""
    lines = built.stderr.strip().splitlines()
    located = [line for line in lines if re.match(r"\S+:\d+:\d+: (?!warning|note)", line)]
    place = built.crash.place if built.crash else None
    where = f" ({place.path}, line {place.line})" if place else ""
    errors = [index for index, line in enumerate(lines) if line.lower().startswith("error")] or [-1]
    said = built.crash.in_full if built.crash and built.crash.exception else " ".join(lines[errors[-1] :])
    return built.limit or " ".join(" ".join(located[:3] or [said]).split())[:400] + where


def _is_its_own_fault(built: Execution, files: ProjectFiles) -> bool:
    """The sandbox has no network and no git history, and may lack a compiler, another tool or a system's header."""
    if header := _MISSING_HEADER.search(built.stderr):
        return posixpath.basename(header[1]) in map(posixpath.basename, files.bodies.tree(files.project.base))
    crash = built.crash
    if crash and crash.exception == "FileNotFoundError" and any("subprocess" in frame.path for frame in crash.frames):
        return False
    last_words = "\n".join([*built.stderr.strip().splitlines()[-4:], crash.in_full if crash else ""])
    return not built.limit and not _SANDBOX_LACKS.search(last_words)
