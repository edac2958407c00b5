"""Which statements never ran, by coverage.py from an environment of its own."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from ..state.errors import UnavailableError
from ..state.observer import Observer
from .environments import PROBE_FOLDER, Environments, NotInstallable
from .invocation import Invocation
from .isolation import run_isolated
from .scratch import scratch_folder
from .workdir import Program, Workdir, read_plain_file

_LINES_BY_FILE = TypeAdapter(dict[str, list[int]])
_MOST_MODULES = 5000
_LONGEST_ANSWER = 20 * 2**20


class _Process(BaseModel):
    """What one process wrote as it ended."""

    lines: dict[str, list[int]] = {}
    modules: list[str] = []
    failed: bool = False


def coverage_environment(environments: Environments) -> Path | None:
    quiet = replace(environments, observer=Observer(), allow_build=False)
    try:
        environment = quiet.resolve(["coverage>=7.2,<8"])
        # Its C extension loads once for each file, so a hard link to the project's own would break that one.
        return None if environment.error else quiet.provide(environment, copies=True)
    except (UnavailableError, NotInstallable):
        return None


def unexecuted(program: Program, report: str, venv: Path, environments: Environments) -> dict[str, list[int]] | None:
    """The project's own Python finds the statements, in the files as they were before the program ran."""
    sources = {name: program.files[name] for name in program.measure if name in program.files}
    sources |= {name: view.encode() for name, view in program.views.items() if name in sources}
    executed = _executed(report)
    if executed is None:
        return None
    with scratch_folder() as folder:
        workdir = Workdir(folder / "project", Program(sources))
        workdir.lay_out()
        request, answer = folder / "request.json", folder / "answer.json"
        request.write_text(json.dumps({name: sorted(executed.get(name, ())) for name in sources}), encoding="utf-8")
        argv = [str(venv / "bin/python"), "-B", str(PROBE_FOLDER / "sage_coverage.py"), str(request), str(answer)]
        readable = [venv, environments.interpreter.prefix, PROBE_FOLDER]
        invocation = Invocation(argv, workdir.path, folder, readable, env={"PYTHONUTF8": "1"})
        run_isolated(invocation, environments.isolation)
        try:
            return _LINES_BY_FILE.validate_json(read_plain_file(answer, _LONGEST_ANSWER) or b"")
        except ValidationError:
            return None


def loaded_modules(report: str) -> list[str]:
    return sorted({module for process in _processes(report) for module in process.modules})[:_MOST_MODULES]


def _executed(report: str) -> dict[str, set[int]] | None:
    executed: dict[str, set[int]] = {}
    for process in _processes(report):
        if process.failed:
            return None
        for name, lines in process.lines.items():
            executed.setdefault(name, set()).update(number for number in lines if 0 < number < 10**6)
    return executed


def _processes(report: str) -> Iterator[_Process]:
    """The program could have written anything to the report."""
    for line in filter(None, report.split("\n")):
        try:
            yield _Process.model_validate_json(line)
        except ValidationError:
            yield _Process(failed=True)
