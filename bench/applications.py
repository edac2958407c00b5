"""Grading an application: hidden tests use it as its user would, from a process and an environment of their own."""

import json
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from email.parser import BytesHeaderParser
from pathlib import Path

from ..dependencies.manifests import Declared, read_declared
from ..sandbox.chromium import PLAYWRIGHT, files_of, find_chromium
from ..sandbox.environments import Environments
from ..sandbox.executor import Executor
from ..sandbox.workdir import Program
from ..state.errors import UnavailableError
from ..state.observer import Observer
from ..state.options import Settings
from ..state.project import digest_of
from ..state.text import decode
from .expectations import ApplicationKind, ApplicationTests
from .running import CannotRun, declared_by, ending_of, install, recorded_entry_point, run_once
from .task import main_file
from .user import MACHINE_TROUBLE

# A driver's whole folder can be read in the sandbox, so it must not be the one that holds the tasks.
_DRIVER = Path(__file__).resolve().parent / "user" / "sage_examiner.py"
_TOOLS = ["pytest>=8", "requests"]
_JUPYTER = ["ipykernel", "nbclient"]
_TIMEOUTS_FOR_ALL_TESTS = 10
_TARGET = ".installed"
_PIP_INSTALL = f"python -I -m pip install --quiet --no-index --no-deps --no-build-isolation --no-compile -t {_TARGET} ."


def application_fault(tests: ApplicationTests, files: Mapping[str, bytes], settings: Settings, cache: Path) -> str:
    """Why it fails, or nothing. The exit code and the output are the driver's own, and never the program's."""
    environments = Environments.open(cache, settings, Observer())
    if tests.kind in ("service", "web") and environments.isolation == "landlock" and not settings.allow_network:
        raise UnavailableError("A server is graded on a private loopback network: install bubblewrap.")
    chromium = find_chromium(settings) if tests.kind == "web" else None
    if tests.kind == "web" and chromium is None:
        raise UnavailableError("A web task is graded in Chromium: install it, or set SAGE_CHROMIUM to its path.")
    try:
        program, declared = _as_its_user_has_it(tests.kind, files, settings, cache)
        installer, environment = install(declared, settings, cache)
    except CannotRun as refusal:
        return str(refusal)
    tools = environments.prepare([*_TOOLS, PLAYWRIGHT] if chromium else _TOOLS, ())
    if tools.error:
        raise UnavailableError(f"What hidden tests need could not be installed: {tools.error}")
    venv = installer.provide(environment)
    job = {
        "python": str(venv / "bin/python"),
        "entry_point": program.entry_point,
        "chromium": str(chromium or ""),
        "seconds": settings.timeout,
    }
    examination = replace(
        program,
        driver=[str(_DRIVER), json.dumps(job)],
        handed={"hidden_tests.py": tests.source.encode()},
        readable=[venv, *(files_of(chromium) if chromium else [])],
        seconds=settings.timeout * _TIMEOUTS_FOR_ALL_TESTS,
    )
    execution = Executor(environments, settings, digest_of).execute(examination, tools)
    if execution.exit_code == MACHINE_TROUBLE:
        raise UnavailableError(execution.stdout.strip())
    return (execution.stdout.strip() or ending_of(execution)) if execution.exit_code else ""


def _as_its_user_has_it(
    kind: ApplicationKind, files: Mapping[str, bytes], settings: Settings, cache: Path
) -> tuple[Program, Declared]:
    if kind == "library":
        return _installed_library(files, settings, cache)
    entry_point = recorded_entry_point(files) or main_file(kind)
    if kind == "notebook" and not entry_point.endswith(".ipynb"):
        entry_point = next((name for name in sorted(files) if name.endswith(".ipynb")), "notebook")
    if entry_point not in files:
        raise CannotRun(f"there is no {entry_point} to run")
    program = Program(files, entry_point)
    declared = declared_by(program)
    if kind == "notebook":  # its reader has Jupyter
        declared = replace(declared, requirements=[*declared.requirements, *_JUPYTER])
    return program, declared


def _installed_library(files: Mapping[str, bytes], settings: Settings, cache: Path) -> tuple[Program, Declared]:
    """What `pip install .` puts in place, and the dependencies that its metadata names."""
    try:
        packaging = tomllib.loads(decode(files.get("pyproject.toml", b"")))
        builders = ["pip", *packaging.get("build-system", {}).get("requires", ["setuptools"])]
        tools = _listing(builders)
    except (ValueError, AttributeError, TypeError) as error:
        raise CannotRun(f"its pyproject.toml is not valid: {error}") from error
    execution, written = run_once(Program(files, command=_PIP_INSTALL), tools, (), settings, cache)
    if execution.exit_code:
        raise CannotRun(f"pip cannot install it: {execution.limit or execution.stderr[-300:]}")
    installed = {name.partition("/")[2]: body for name, body in written.items() if name.startswith(f"{_TARGET}/")}
    metadata = next((body for name, body in installed.items() if name.endswith(".dist-info/METADATA")), b"")
    needs = map(str, BytesHeaderParser().parsebytes(metadata).get_all("Requires-Dist", []))
    return Program(installed), _listing([text for text in needs if "extra" not in text.partition(";")[2]])


def _listing(requirements: list[str]) -> Declared:
    return read_declared({"requirements.txt": "\n".join(requirements).encode()})
