"""A project, as the sandbox runs it."""

from dataclasses import replace

from ..dependencies.needs import dependencies_of
from ..sandbox.workdir import Program
from ..state.execution import Execution, Use
from ..state.paths import is_test_file, runs_tests
from ..state.spec import PYTEST, Spec
from ..workspace.files import ProjectFiles
from ..workspace.handover import run_line
from .catalogue import KINDS, kind_of
from .kind import Tryout

_PAST_EVERY_FAILURE = "--continue-on-collection-errors --maxfail=0"


def program_for(files: ProjectFiles, spec: Spec) -> Program:
    # What SAGE's own addition prints must not pass for the program's output.
    command = f"{spec.command} >&2" if spec.adds_tests else spec.command
    return Program(
        files=files,
        entry_point=files.project.entry_point,
        command=command,
        executable=files.executable,
        symlinks=files.symlinks,
        read_only=[path for path in spec.protected if path in files],
        openable={path for path in spec.protected if is_test_file(path) and not path.endswith(".py")},
        views={path: files.text(path) for path in files.notebooks},
        folders=spec.empty_folders,
        python_path=dependencies_of(files, spec).python_path,
        pytest_options=_PAST_EVERY_FAILURE if spec.policy.tells_causes_apart or spec.job.changes_behaviour else "",
        stand_ins=spec.stand_ins,
        settings=spec.manual.settings,
        watches_charts=spec.job.writes_behaviour,
        has_users_tests=spec.policy.finds_tests and not spec.job.from_scratch,
    )


def usage_of(files: ProjectFiles, use: Use | None, spec: Spec) -> list[str]:
    """Shell lines that show how to use it."""
    start = spec.program_only().command
    is_its_use = start not in ("", run_line(files.project.entry_point, "")) and not runs_tests(start)
    return [start] if is_its_use or (start and spec.job.from_scratch) else kind_of(spec).usage(files, use)


def execute_project(tryout: Tryout, spec: Spec) -> Execution:
    """A script's command is one shell line. Any other kind has a smoke check, and its tests."""
    if spec.kind == "script":
        return tryout.execute()
    start, tests = spec.program_only().command, PYTEST if spec.adds_tests else ""
    if runs_tests(start):
        start, tests = "", start
    if start == run_line(tryout.program.entry_point, ""):
        start = ""
    kind = KINDS[spec.kind]

    def run_tests() -> Execution:
        return replace(tryout, program=kind.for_tests(tryout.program, tryout.executor)).execute(command=tests)

    # A change is judged even where tests fail that failed before it.
    tested = run_tests() if tests and kind.waits_for_tests(tryout) and not spec.job.changes_behaviour else None
    if tested and tested.exit_code:
        return tested
    smoke = kind.run(replace(tryout, program=replace(tryout.program, command=start)))
    if smoke.exit_code or not tests:
        return smoke.model_copy(update={"tests": tested.tests}) if tested else smoke
    tested = tested or run_tests()
    own: dict[str, object] = {"use": smoke.use}
    if spec.adds_tests:
        own |= {"stdout": smoke.stdout, "written": smoke.written, "too_large": smoke.too_large}
    if smoke.unexecuted and tested.unexecuted:
        missed = {
            path: sorted(set(lines) & set(tested.unexecuted.get(path, lines)))
            for path, lines in smoke.unexecuted.items()
        }
        own |= {"unexecuted": missed}
    return tested.with_findings_of(smoke).model_copy(update=own)
