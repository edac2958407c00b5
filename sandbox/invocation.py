"""One isolated execution: what to run, within which limits, and how it ended."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..state.execution import Limit
from .instructions import MOST_SECONDS_WITH_PROGRESS


@dataclass(frozen=True)
class Limits:
    seconds: float = 60
    memory_mb: int = 4096
    """Memory really in use, over all the program's processes."""
    processes: int = 256
    """Processes at one time. Threads do not count."""
    file_mb: int = 1024
    """The size of any one file."""
    output_bytes: int = 64_000
    """How much of stdout is kept, and as much of stderr."""
    progress: Path | None = None
    """A file. Whenever it grows, `seconds` start again, up to `MOST_SECONDS_WITH_PROGRESS` in all."""

    def describe(self, limit: Limit, seconds_taken: float = 0) -> str:
        if limit == "time" and self.progress and self.progress.exists():
            is_used_up = seconds_taken >= MOST_SECONDS_WITH_PROGRESS
            return "the time limit of " + ("an hour" if is_used_up else f"{self.seconds:g} s with no test ending")
        return {
            "time": f"the time limit of {self.seconds:g} s",
            "memory": f"the memory limit of {self.memory_mb} MB",
            "processes": f"the limit of {self.processes} processes",
            "file size": f"the file size limit of {self.file_mb} MB",
        }[limit]


@dataclass(frozen=True)
class Invocation:
    """Paths are the same inside the sandbox as on the host."""

    argv: Sequence[str]
    """The command. Its first item is an absolute path."""
    workdir: Path
    """The working folder, writable."""
    scratch: Path
    """Writable. It holds HOME and TMPDIR, and the caller removes it. Keep its path short: sockets are made in it."""
    readable: Sequence[Path] = ()
    writable: Sequence[Path] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    """The only variables besides HOME and TMPDIR."""
    limits: Limits = Limits()
    network: bool = False
    never_as_root: bool = False


@dataclass(frozen=True)
class Outcome:
    exit_code: int
    """128 + N after signal N. Never 0 when `limit` is set."""
    stdout: str
    stderr: str
    seconds: float
    limit: Limit | None = None
    truncated: bool = False
    """Whether the middle of stdout or stderr was left out."""
    whole_stdout: str = ""
    """With its middle, if that was left out and is not too long."""
