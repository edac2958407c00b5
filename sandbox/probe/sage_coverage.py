"""Records the lines that a process runs. As a script, it turns such lines into the statements that never ran."""

from __future__ import annotations

import atexit
import os
import signal
import sys

import sage_records as records

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from typing import Any

_QUIET = ["no-data-collected", "trace-changed", "already-imported"]


def install(library: str) -> None:
    try:
        measurement = _Measurement(library)
    except Exception:
        records.append("lines.jsonl", {"failed": True})
        return
    leave = os._exit

    def save_and_leave(status: int) -> Any:
        """How a child of multiprocessing ends."""
        measurement.save()
        leave(status)

    def save_and_die(*_: object) -> None:
        """How a server ends."""
        if not measurement.saving:
            measurement.save()
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            os.kill(os.getpid(), signal.SIGTERM)

    atexit.register(measurement.save)
    os._exit = save_and_leave
    if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, save_and_die)


class _Measurement:
    def __init__(self, library: str) -> None:
        self.saving = False
        sys.path.insert(0, library)
        try:
            include = [f"{records.PROJECT}/*", f"{records.REPORTS}/*"]
            self.coverage = __import__("coverage").Coverage(data_file=None, config_file=False, include=include)
            self.coverage.set_option("run:disable_warnings", _QUIET)
            self.coverage.start()
        finally:
            # The project may have a module of this name, or another release.
            sys.path.remove(library)
            for name in list(sys.modules):
                if name.partition(".")[0] == "coverage":
                    del sys.modules[name]
        self.tracer = type(sys.gettrace())

    def save(self) -> None:
        self.saving = True
        try:
            # A debugger or the project's own coverage tool has taken over, so lines were missed.
            displaced = not isinstance(sys.gettrace(), self.tracer)
            data = self.coverage.get_data()
            lines: dict[str, list[int]] = {}
            for path in data.measured_files():
                lines.setdefault(_original_of(path), []).extend(data.lines(path))
            modules = sorted({name.partition(".")[0] for name in list(sys.modules)})
            records.append("lines.jsonl", {"lines": lines, "modules": modules, "failed": displaced})
        except Exception:
            records.append("lines.jsonl", {"failed": True})


def _original_of(path: str) -> str:
    """The project's file that this is, or is an unchanged copy of. Empty if there is none."""
    import filecmp

    if records.is_own(path):
        return records.relative(path)
    parts = path.split("/")
    for start in range(1, len(parts)):
        name = "/".join(parts[start:])
        if filecmp.cmpfiles(records.PROJECT, "/".join(parts[:start]), [name], shallow=False)[0]:
            return name
    return ""


def _write_unexecuted(request: str, answer: str) -> None:
    import json
    from pathlib import Path

    executed = json.loads(Path(request).read_bytes())
    coverage = __import__("coverage").Coverage(data_file=None, config_file=False)
    coverage.clear_exclude()
    coverage.get_data().add_lines({os.path.realpath(name): lines for name, lines in executed.items()})
    Path(answer).write_text(json.dumps({name: coverage.analysis2(name)[3] for name in executed}), encoding="utf-8")


if __name__ == "__main__":
    _write_unexecuted(*sys.argv[1:])
