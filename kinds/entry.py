"""How an existing project is run."""

import re
import shlex
from pathlib import PurePosixPath

from ..source.imports import imports_in, local_files
from ..state.errors import InputError
from ..state.paths import is_test_file, is_test_module, runs_tests
from ..state.spec import PYTEST, TESTS_AFTER
from ..workspace.files import ProjectFiles
from ..workspace.handover import RECORD_NAME, read_record, run_line

_USUAL = ("main.py", "__main__.py", "app.py", "run.py", "src/main.py")
_NEVER = ("setup.py", "noxfile.py", "conf.py", "__init__.py", "versioneer.py")
_ASIDES = re.compile(r"(^|/)(examples?|docs?|bench\w*|demos?)/")


def how_to_run(files: ProjectFiles, with_tests: bool) -> tuple[str, str]:
    """The entry point and the command; one of them may be empty. `with_tests` also runs the project's tests."""
    record = read_record(files.get(RECORD_NAME))
    has_tests = any(map(is_test_file, files.python))
    if record.command or record.entry_point in files:
        entry_point, command = record.entry_point, record.command
    elif has_tests and _is_a_library(files):
        return "", PYTEST
    else:
        entry_point, command = files.project.entry_point or _find_entry_point(files), ""
        package = PurePosixPath(entry_point).parent.as_posix()
        if entry_point.endswith("/__main__.py"):
            command = shlex.join(["python", "-m", package.removeprefix("src/").replace("/", ".")])
    if with_tests and any(map(is_test_module, files.python)) and not runs_tests(command):
        command = run_line(entry_point, command) + TESTS_AFTER if entry_point or command else PYTEST
    if not entry_point and not command:
        example = "pytest -q" if has_tests else "python your_script.py"
        raise InputError(f'No single entry point was found; say how to run the project, as in --command "{example}".')
    return entry_point, command


def _is_a_library(files: ProjectFiles) -> bool:
    """Packaged, with no program in a usual place. A module's `__main__` block there is a demo or a self-test."""
    programs = (path for path in files.python if path in _USUAL or path.endswith("/__main__.py"))
    return files.is_packaged and not files.project.entry_point and not any(programs)


def _find_entry_point(files: ProjectFiles) -> str:
    if usual := next((name for name in _USUAL if name in files), None):
        return usual
    scripts = [path for path in files.python if not is_test_file(path) and PurePosixPath(path).name not in _NEVER]
    if files.is_packaged:
        scripts = [path for path in scripts if not _ASIDES.search(path)]
    top = [path for path in scripts if "/" not in path]
    guarded = [path for path in top or scripts if re.search(r"^if __name__ ?==", files.text(path), re.MULTILINE)]
    packages = [path for path in scripts if path.endswith("/__main__.py")]
    if len(guarded) > 1 and not packages:
        return ""
    imported = set()
    for path in files.python:
        for found in imports_in(files.text(path)):
            imported.update(local_files(files, path, found))
    unimported = [path for path in top if path not in imported]
    choices = [guarded, packages, unimported] if top else [packages, guarded]
    return next((choice[0] for choice in choices if len(choice) == 1), "")
