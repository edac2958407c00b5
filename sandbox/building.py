"""Building a dependency's wheel in the sandbox, once its source and its build requirements have been fetched."""

import re
import tomllib
import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from email.parser import BytesParser
from pathlib import Path

from packaging.utils import parse_wheel_filename
from packaging.version import Version
from pydantic import BaseModel, Field, TypeAdapter

from ..state.options import Isolation
from .archives import BuildFailed
from .interpreter import Interpreter
from .invocation import Invocation, Limits
from .isolation import run_isolated
from .uv import certificates_in
from .workdir import read_plain_file

BUILD_DRIVER = Path(__file__).resolve().parent / "probe" / "sage_build.py"

_COMPILED = {".c", ".cc", ".cpp", ".cxx", ".pyx", ".rs", ".f", ".f90"}
_MOST_BYTES_TO_COMPILE = 3 * 2**20
_MOST_CYTHON_MODULES = 20
_OFFLINE_LIMITS = Limits(seconds=120)
_ONLINE_LIMITS = Limits(seconds=1200)
_LONGEST_FILE = 2**30


class BuildSystem(BaseModel):
    requires: list[str] = ["setuptools"]
    backend: str = Field("setuptools.build_meta:__legacy__", alias="build-backend")
    paths: list[str] = Field([], alias="backend-path")


@dataclass(frozen=True)
class BuiltWheel:
    path: Path
    """Alone in its folder."""
    name: str
    version: str
    requires_dist: tuple[str, ...]

    @classmethod
    def at(cls, path: Path) -> "BuiltWheel":
        """Raises BuildFailed."""
        try:
            name, version, _, _ = parse_wheel_filename(path.name)
            with zipfile.ZipFile(path) as wheel:
                (about,) = filter(re.compile(r"[^/]+\.dist-info/METADATA").fullmatch, wheel.namelist())
                metadata = BytesParser().parsebytes(wheel.read(about), headersonly=True)
        except (ValueError, zipfile.BadZipFile) as error:
            raise BuildFailed(f"it made {path.name}, which is not a valid wheel") from error
        return cls(path, name, str(version), tuple(map(str, metadata.get_all("Requires-Dist", []))))

    def is_of(self, name: str, version: str) -> bool:
        return self.name == name and (not version or Version(self.version).public == Version(version).public)


@dataclass(frozen=True)
class Builder:
    interpreter: Interpreter
    isolation: Isolation
    provide_tools: Callable[[Sequence[str]], Path]
    """The environment of these requirements. Raises BuildFailed."""
    connection: Mapping[str, str] | None
    """The variables of the user's proxy and certificates, for a build that may use the network."""

    def build(self, source: Path, scratch: Path) -> BuiltWheel:
        """From a folder inside `scratch`, into `scratch`. Raises BuildFailed."""
        if self.connection is None and _is_slow_to_compile(source):
            raise BuildFailed("it has too much code to compile by default")
        try:
            settings = tomllib.loads(_text_of(source / "pyproject.toml"))
            system = BuildSystem.model_validate(settings.get("build-system", {}))
            self._call("requires", system, system.requires, source, scratch)
            wanted = TypeAdapter(list[str]).validate_json(_text_of(scratch / "requires.json"))
        except ValueError as error:
            raise BuildFailed(f"its build settings are not valid: {' '.join(str(error).split())[:300]}") from error
        self._call("archive", system, [*system.requires, *wanted], source, scratch)
        for wheel in (scratch / "archive").glob("*.whl"):
            if wheel.is_file() and wheel.resolve().is_relative_to(scratch):
                return BuiltWheel.at(wheel)
        raise BuildFailed("it made no wheel")

    def _call(self, what: str, system: BuildSystem, requirements: list[str], source: Path, scratch: Path) -> None:
        tools, variables = self.provide_tools(requirements), dict(self.connection or {})
        limits = _OFFLINE_LIMITS if self.connection is None else _ONLINE_LIMITS
        driver = [str(BUILD_DRIVER), what, str(scratch / what), system.backend, *system.paths]
        invocation = Invocation(
            argv=[str(tools / "bin" / "python"), *driver],
            workdir=source,
            scratch=scratch,
            readable=[tools, self.interpreter.prefix, BUILD_DRIVER, *certificates_in(variables)],
            env=variables | {"PATH": f"{tools}/bin:/usr/local/bin:/usr/bin:/bin", "LANG": "C.UTF-8"},
            limits=limits,
            network=self.connection is not None,
        )
        outcome = run_isolated(invocation, self.isolation)
        if outcome.limit:
            raise BuildFailed(f"it met {limits.describe(outcome.limit)}")
        if outcome.exit_code:
            last_line = (outcome.stderr.strip() or outcome.stdout.strip()).rpartition("\n")[2]
            raise BuildFailed(last_line.strip()[:300] or f"exit code {outcome.exit_code}")


def _is_slow_to_compile(source: Path) -> bool:
    """Each Cython module, however short, becomes a long file of C."""
    files = [file for file in source.rglob("*") if file.suffix.lower() in _COMPILED]
    files = [file for file in files if {"test", "tests"}.isdisjoint(file.relative_to(source).parts)]
    size, modules = sum(file.lstat().st_size for file in files), sum(file.suffix == ".pyx" for file in files)
    return size > _MOST_BYTES_TO_COMPILE or modules > _MOST_CYTHON_MODULES


def _text_of(path: Path) -> str:
    return (read_plain_file(path, _LONGEST_FILE) or b"").decode("utf-8")
