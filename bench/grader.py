"""The benchmark's verdict on a delivered folder. It shares the sandbox with the loop, and none of its judgement."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from ..dependencies.manifests import Declared, read_declared
from ..sandbox.cache_lock import using_cache
from ..sandbox.environments import Environments
from ..sandbox.executor import Executor
from ..sandbox.workdir import Program
from ..state.attempt import Execution
from ..state.errors import InputError
from ..state.observer import Observer
from ..state.options import Settings
from ..state.project import Frozen, digest_of
from ..state.requirements import name_of, names_of
from ..state.text import shorten, visible
from ..state.trust import RECORD_NAME
from ..workspace.handover import read_record
from .contents import SQLITE_ENDINGS, file_fault
from .expectations import Checks, HiddenTests
from .matching import holds_exactly, same_line
from .releases import Release
from .task import ENTRY_POINT, Task
from .witness import WITNESS_FOLDER, usage_faults, witness_files

_LEFT_OUT = ("sample-output", WITNESS_FOLDER)
_SOURCE_FOLDERS = (".", "src")
_CHECKER = Path(__file__).with_name("function_checker.py")
_EVERY_TEST = "--continue-on-collection-errors --maxfail=0"


class Grade(Frozen):
    passed: bool
    reason: str = ""
    """Why it failed. This can quote an expected value, so it must never reach a prompt."""
    tests_passed: int | None = None
    """Only for a release."""


class _CannotRun(Exception):
    """The message says why."""


def grade(task: Task | Release, files: Mapping[str, bytes], settings: Settings, cache: Path) -> Grade:
    """Install what the folder declares, and run it once. Trouble with the machine is raised, and is no verdict."""
    with using_cache(cache):
        if isinstance(task, Release):
            return _grade_release(task, files, task.on_its_python(settings), cache)
        if isinstance(task.checks, HiddenTests):
            return _grade_function(task.checks, files, settings, cache)
        return _grade_checks(task.checks, files, settings, cache)


def _grade_function(tests: HiddenTests, files: Mapping[str, bytes], settings: Settings, cache: Path) -> Grade:
    """The exit code and the output are the checker's own, and never the program's."""
    own = {name: body for name, body in files.items() if name.split("/")[0] not in _LEFT_OUT}
    checker = f"{WITNESS_FOLDER}/check.py"
    added = {checker: _CHECKER.read_bytes(), f"{WITNESS_FOLDER}/tests.json": tests.model_dump_json().encode()}
    try:
        execution, _ = _run(Program(own | added, checker), _declared(Program(own, ENTRY_POINT)), (), settings, cache)
    except _CannotRun as refusal:
        return _failed(str(refusal))
    if execution.exit_code or execution.limit:
        return _failed(execution.stdout or _ending(execution))
    return Grade(passed=True)


def _grade_checks(checks: Checks, files: Mapping[str, bytes], settings: Settings, cache: Path) -> Grade:
    try:
        program = _program(checks, files)
        execution, written = _run(program, _declared(program), checks.writes, settings, cache)
    except _CannotRun as refusal:
        return _failed(str(refusal))
    if execution.exit_code or execution.limit:
        return _failed(_ending(execution))
    faults = output_faults(checks, execution.stdout)
    for name, expected in checks.writes.items():
        if fault := file_fault(name, expected, written):
            faults.append(fault)
    faults += usage_faults(checks, program.files, written)
    return _failed("; ".join(faults[:3])) if faults else Grade(passed=True)


def _grade_release(release: Release, files: Mapping[str, bytes], settings: Settings, cache: Path) -> Grade:
    """The exit code does not count, since some tests may have failed in the release's own time too."""
    program = Program(files, command=release.command, python_path=_SOURCE_FOLDERS, pytest_options=_EVERY_TEST)
    if "PKG-INFO" in release.project:  # as if it were installed, since it may ask for its own version
        folder = f"{release.name.replace('-', '_')}-{release.version}.dist-info"
        program = replace(program, installed={f"{folder}/METADATA": release.project["PKG-INFO"]})
    try:
        execution, _ = _run(program, _declared_for_tests(release, files), (), settings, cache)
    except _CannotRun as refusal:
        return _failed(str(refusal), tests_passed=0)
    passed, wanted = execution.tests.passed if execution.tests else 0, release.own_time.passed
    if passed >= wanted:
        return Grade(passed=True, tests_passed=passed)
    return _failed(f"it passes {passed} tests, and passed {wanted} in its own time; {_ending(execution)}", passed)


def _declared_for_tests(release: Release, files: Mapping[str, bytes]) -> Declared:
    """Of a developer's list, only the tools of the command and what a repair put there: no linter of long ago."""
    declared = read_declared(files, None, True)
    needed = names_of([*read_declared(files).requirements, *release.tools])
    as_it_came = read_declared(release.project, None, True).requirements
    kept = [text for text in declared.requirements if name_of(text) in needed or text not in as_it_came]
    return replace(declared, requirements=[*kept, *release.tools])


def output_faults(checks: Checks, output: str) -> list[str]:
    lines = set(output.splitlines())
    absent = [wanted for wanted in checks.prints if not any(same_line(wanted, line) for line in lines)]
    absent += [wanted for wanted in checks.prints_exactly if not holds_exactly(wanted, output)]
    return [f"it does not print {wanted!r}" for wanted in absent]


def _failed(reason: str, tests_passed: int | None = None) -> Grade:
    return Grade(passed=False, reason=shorten(visible(" ".join(reason.split())), 400), tests_passed=tests_passed)


def _program(checks: Checks, files: Mapping[str, bytes]) -> Program:
    """Without the outputs of earlier runs, which the program could otherwise read, copy or append to."""
    try:
        entry_point = read_record(files.get(RECORD_NAME)).entry_point or ENTRY_POINT
    except InputError as error:
        raise _CannotRun(str(error)) from error
    stale = {name + ending for name in checks.writes for ending in SQLITE_ENDINGS}
    fresh = {name: files[name] for name in files if name not in stale and name.split("/")[0] not in _LEFT_OUT}
    if entry_point not in fresh:
        raise _CannotRun(f"there is no {entry_point} to run")
    witness = witness_files(checks)
    return Program(fresh | witness, entry_point, python_path=[WITNESS_FOLDER] if witness else [])


def _declared(program: Program) -> Declared:
    """A generated project's README tells its user to install one file, whatever else the model wrote."""
    if RECORD_NAME in program.files:
        for name in ("requirements.sage.txt", "requirements.txt"):
            if name in program.files:
                return read_declared({"requirements.txt": program.files[name]})
    return read_declared(program.files, program.entry_point)


def _run(
    program: Program, declared: Declared, expected: Collection[str], settings: Settings, cache: Path
) -> tuple[Execution, dict[str, bytes]]:
    if faults := [*declared.unreadable, *declared.unsupported]:
        raise _CannotRun(f"its requirements cannot be installed: {faults[0]}")
    if declared.sourcing.sources:
        raise _CannotRun("its requirements do not all come from the package index")
    environments = Environments.open(cache, settings.model_copy(update={"sourcing": declared.sourcing}), Observer())
    environment = environments.prepare(declared.requirements, declared.constraints)
    if environment.error:
        raise _CannotRun(f"its requirements cannot be installed: {environment.error}")
    bodies: dict[str, bytes] = {}

    def keep(body: bytes) -> str:
        digest = digest_of(body)
        bodies[digest] = body
        return digest

    execution = Executor(environments, settings, keep).execute(program, environment, expected=expected)
    return execution, {name: bodies[file.digest] for name, file in execution.written.items()}


def _ending(execution: Execution) -> str:
    if execution.limit:
        return f"it was stopped: {execution.limit}"
    if execution.crash and execution.crash.exception:
        return f"it crashed with {execution.crash.exception}: {execution.crash.message}"
    return f"it ended with exit code {execution.exit_code}"
