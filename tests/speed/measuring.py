"""Timing whole processes."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil
from support.scripted import Endpoint

SAGE = Path(sys.executable).with_name("sage")
NO_TESTER = ("--without", "tests")
"""What a run is compared with runs the program and no tests."""
# PYTHONDONTWRITEBYTECODE, for one, would have a clone compile itself at every start, which no installed peer does.
_NOT_INHERITED = ("SAGE_", "OPENAI_", "PYTHON")


@dataclass
class Measured:
    seconds: float = 0
    megabytes: list[float] = field(default_factory=list)
    """The process's own resident memory, every 20 ms."""
    said: str = ""


@dataclass
class Lab:
    """A scripted endpoint, and a folder that holds everything which SAGE stores."""

    folder: Path
    endpoint: Endpoint
    most_rounds: int | None = None

    def rounds(self, usual: int) -> int:
        return min(usual, self.most_rounds or usual)

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    def variables(self) -> dict[str, str]:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)}
        folders = {"SAGE_HOME": str(self.new_folder()), "SAGE_CACHE": str(self.folder / "cache")}
        return inherited | folders | {"SAGE_MODEL": "scripted", "OPENAI_BASE_URL": self.endpoint.url}

    def measure(self, *command: object, cwd: Path | None = None, exits: int = 0, **variables: object) -> Measured:
        environment = self.variables() | {name: str(value) for name, value in variables.items()}
        measured, began = Measured(), time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=cwd or self.new_folder(),
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        threading.Thread(target=_watch, args=(process.pid, measured.megabytes), daemon=True).start()
        measured.said = process.communicate()[0].decode(errors="replace")
        measured.seconds = time.perf_counter() - began
        if process.returncode != exits:
            raise SystemExit(f"{command} exited with {process.returncode}:\n{measured.said[-3000:]}")
        return measured


def _watch(pid: int, megabytes: list[float]) -> None:
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        while resident := process.memory_info().rss:
            megabytes.append(resident / 1e6)
            time.sleep(0.02)


@contextmanager
def open_lab(most_rounds: int | None = None) -> Iterator[Lab]:
    with tempfile.TemporaryDirectory() as folder, Endpoint() as endpoint:
        yield Lab(Path(folder), endpoint, most_rounds)


def show(work: str, ours: str, against: str, target: str, met: bool) -> None:
    print(f"| {work} | {ours} | {against} | {target} | {'met' if met else '**missed**'} |", flush=True)


def show_header() -> None:
    print("| Work | SAGE | Against | Target | |\n|---|---|---|---|---|")
