"""The benchmark's verdict on a delivered folder. It shares the sandbox with the loop, and none of its judgement."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ..dependencies.manifests import Declared, read_declared
from ..sandbox.cache_lock import using_cache
from ..sandbox.workdir import Program
from ..state.options import Settings
from ..state.project import Frozen
from ..state.requirements import name_of, names_of
from ..state.text import shorten, visible
from .applications import application_fault
from .contents import SQLITE_ENDINGS, file_fault
from .expectations import ApplicationTests, Checks, HiddenTests
from .matching import holds_exactly, same_line
from .releases import Release
from .running import CannotRun, declared_by, ending_of, recorded_entry_point, run_once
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


def grade(task: Task | Release, files: Mapping[str, bytes], settings: Settings, cache: Path) -> Grade:
    """Install what the folder declares, and run it once. Trouble with the machine is raised, and is no verdict."""
    with using_cache(cache):
        if isinstance(task, Release):
            return _grade_release(task, files, task.on_its_python(settings), cache)
        if isinstance(task.checks, HiddenTests):
            return _grade_function(task.checks, files, settings, cache)
        if isinstance(task.checks, ApplicationTests):
            fault = application_fault(task.checks, files, settings, cache)
            return _failed(fault) if fault else Grade(passed=True)
        return _grade_checks(task.checks, files, settings, cache)


def _grade_function(tests: HiddenTests, files: Mapping[str, bytes], settings: Settings, cache: Path) -> Grade:
    """The exit code and the output are the checker's own, and never the program's."""
    own = {name: body for name, body in files.items() if name.split("/")[0] not in _LEFT_OUT}
    checker = f"{WITNESS_FOLDER}/check.py"
    added = {checker: _CHECKER.read_bytes(), f"{WITNESS_FOLDER}/tests.json": tests.model_dump_json().encode()}
    try:
        declared = declared_by(Program(own, ENTRY_POINT))
        execution, _ = run_once(Program(own | added, checker), declared, (), settings, cache)
    except CannotRun as refusal:
        return _failed(str(refusal))
    if execution.exit_code or execution.limit:
        return _failed(execution.stdout or ending_of(execution))
    return Grade(passed=True)


def _grade_checks(checks: Checks, files: Mapping[str, bytes], settings: Settings, cache: Path) -> Grade:
    try:
        program = _program(checks, files)
        execution, written = run_once(program, declared_by(program), checks.writes, settings, cache)
    except CannotRun as refusal:
        return _failed(str(refusal))
    if execution.exit_code or execution.limit:
        return _failed(ending_of(execution))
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
        execution, _ = run_once(program, _declared_for_tests(release, files), (), settings, cache)
    except CannotRun as refusal:
        return _failed(str(refusal), tests_passed=0)
    passed, wanted = execution.tests.passed if execution.tests else 0, release.own_time.passed
    if passed >= wanted:
        return Grade(passed=True, tests_passed=passed)
    return _failed(f"it passes {passed} tests, and passed {wanted} in its own time; {ending_of(execution)}", passed)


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
    entry_point = recorded_entry_point(files) or ENTRY_POINT
    stale = {name + ending for name in checks.writes for ending in SQLITE_ENDINGS}
    fresh = {name: files[name] for name in files if name not in stale and name.split("/")[0] not in _LEFT_OUT}
    if entry_point not in fresh:
        raise CannotRun(f"there is no {entry_point} to run")
    witness = witness_files(checks)
    return Program(fresh | witness, entry_point, python_path=[WITNESS_FOLDER] if witness else [])
