"""How the grader installs a delivered folder, and runs something in the sandbox."""

from collections.abc import Collection, Mapping
from pathlib import Path

from ..dependencies.manifests import Declared, read_declared
from ..sandbox.environments import Environments
from ..sandbox.executor import Executor
from ..sandbox.workdir import Program
from ..state.errors import InputError
from ..state.execution import Execution
from ..state.observer import Observer
from ..state.options import Settings
from ..state.project import Environment, digest_of
from ..state.trust import RECORD_NAME
from ..workspace.handover import read_record


class CannotRun(Exception):
    """By the project's own fault. The message says why."""


def recorded_entry_point(files: Mapping[str, bytes]) -> str:
    try:
        return read_record(files.get(RECORD_NAME)).entry_point
    except InputError as error:
        raise CannotRun(str(error)) from error


def declared_by(program: Program) -> Declared:
    """A generated project's README tells its user to install one file, whatever else the model wrote."""
    if RECORD_NAME in program.files:
        for name in ("requirements.sage.txt", "requirements.txt"):
            if name in program.files:
                return read_declared({"requirements.txt": program.files[name]})
    return read_declared(program.files, program.entry_point)


def install(declared: Declared, settings: Settings, cache: Path) -> tuple[Environments, Environment]:
    if faults := [*declared.unreadable, *declared.unsupported]:
        raise CannotRun(f"its requirements cannot be installed: {faults[0]}")
    if declared.sourcing.sources:
        raise CannotRun("its requirements do not all come from the package index")
    environments = Environments.open(cache, settings.model_copy(update={"sourcing": declared.sourcing}), Observer())
    environment = environments.prepare(declared.requirements, declared.constraints)
    if environment.error:
        raise CannotRun(f"its requirements cannot be installed: {environment.error}")
    return environments, environment


def run_once(
    program: Program, declared: Declared, expected: Collection[str], settings: Settings, cache: Path
) -> tuple[Execution, dict[str, bytes]]:
    """With the files that it wrote."""
    environments, environment = install(declared, settings, cache)
    bodies: dict[str, bytes] = {}

    def keep(body: bytes) -> str:
        digest = digest_of(body)
        bodies[digest] = body
        return digest

    execution = Executor(environments, settings, keep).execute(program, environment, expected=expected)
    return execution, {name: bodies[file.digest] for name, file in execution.written.items()}


def ending_of(execution: Execution) -> str:
    if execution.limit:
        return f"it was stopped: {execution.limit}"
    if execution.crash and execution.crash.exception:
        return f"it crashed with {execution.crash.exception}: {execution.crash.message}"
    return f"it ended with exit code {execution.exit_code}"
