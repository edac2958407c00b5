"""How an existing project is run."""

import re
import shlex
from pathlib import PurePosixPath
from typing import NamedTuple

from ..dependencies.distribution import is_a_distribution
from ..dependencies.runners import files_with_tests, maintainers_command, uses_djangos_runner
from ..source.imports import imports_in, local_files
from ..state.errors import InputError
from ..state.options import KindName, Options
from ..state.paths import is_test_file, is_test_module, runs_tests
from ..state.spec import TESTS_AFTER
from ..state.trust import RECORD_NAME
from ..workspace.files import ProjectFiles
from ..workspace.handover import read_record, run_line
from .catalogue import KINDS

_USUAL = ("main.py", "__main__.py", "app.py", "run.py", "src/main.py")
_NEVER = ("setup.py", "noxfile.py", "conf.py", "__init__.py", "versioneer.py")
_ASIDES = re.compile(r"(^|/)(examples?|docs?|bench\w*|demos?)/")


class Opening(NamedTuple):
    kind: KindName
    entry_point: str
    command: str


def how_to_run(files: ProjectFiles, options: Options, with_tests: bool, expects: bool) -> Opening:
    """The entry point or the command may be empty. `with_tests` also runs the project's tests.

    `expects` says that it must print or write something.
    """
    record = read_record(files.get(RECORD_NAME))
    has_tests = any(files.text(path).strip() for path in files.python if is_test_file(path))
    if record.command or record.entry_point in files or record.kind != "script":
        kind, entry_point, command = options.kind or record.kind, record.entry_point, record.command
    else:
        is_library = has_tests and _is_a_library(files)
        script = "" if is_library else files.project.entry_point or _find_entry_point(files)
        kind, entry_point = _kind_of(files, script, options, expects)
        command = maintainers_command(files) if is_library and not entry_point else _as_a_module(entry_point)
    is_beyond_plain_pytest = uses_djangos_runner(files) or not any(map(is_test_module, files.python))
    if with_tests and kind != "script" and not command and is_beyond_plain_pytest and files_with_tests(files):
        command = maintainers_command(files)  # its smoke check starts the program
    if with_tests and any(map(is_test_module, files.python)) and not runs_tests(command):
        command = run_line(entry_point, command) + TESTS_AFTER if entry_point or command else maintainers_command(files)
    if not entry_point and not command and KINDS[kind].entry_suffix:
        example = "pytest -q" if has_tests else "python your_script.py"
        raise InputError(f'No single entry point was found; say how to run the project, as in --command "{example}".')
    return Opening(kind, entry_point, command)


def with_command(files: ProjectFiles, options: Options) -> Opening:
    """A user's command is all that runs, unless they name the kind, or it runs tests that need a recorded one."""
    command, entry_point = (options.command or "").strip(), files.project.entry_point
    record = read_record(files.get(RECORD_NAME))
    if options.kind is None and record.kind != "script" and runs_tests(command):
        return Opening(record.kind, record.entry_point, command)
    if options.kind is None:
        return Opening("script", entry_point, command)
    return Opening(*_kind_of(files, entry_point or _find_entry_point(files), options), command)


def _kind_of(files: ProjectFiles, script: str, options: Options, expects: bool = False) -> tuple[KindName, str]:
    # Python cannot run a notebook, so no option makes a script of one.
    notebook = KINDS["notebook"].detect(files, script)
    if options.kind == "notebook":
        return "notebook", notebook or next(filter(files.is_notebook, files), "")
    if notebook and (notebook == script or not options.kind):
        return "notebook", notebook
    if options.kind:
        found = KINDS[options.kind].detect(files, script)
        return options.kind, script if found is None else found
    # What it must print or write is about a plain run.
    if options.policy.knows_kinds and not (script and expects):
        for name, kind in KINDS.items():
            if (found := kind.detect(files, script)) is not None:
                return name, found
    return "script", script


def _as_a_module(entry_point: str) -> str:
    if not entry_point.endswith("/__main__.py"):
        return ""
    package = PurePosixPath(entry_point).parent.as_posix()
    return shlex.join(["python", "-m", package.removeprefix("src/").replace("/", ".")])


def _is_a_library(files: ProjectFiles) -> bool:
    """Packaged, with no program in a usual place. A module's `__main__` block there is a demo or a self-test.

    A distribution's tests come before its `__main__.py`, which may well do nothing without input.
    """
    programs = [path for path in files.python if path in _USUAL]
    if not (is_a_distribution(files) and files_with_tests(files)):
        programs += [path for path in files.python if path == "manage.py" or path.endswith("/__main__.py")]
    return files.is_packaged and not files.project.entry_point and not programs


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
