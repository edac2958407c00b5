"""What SAGE tells the supervisor. The supervisor imports this at every start, so it is no dataclass."""

from types import SimpleNamespace

STATUS_FD = 3
"""Where a sandbox says that it has started the program."""
MOST_SECONDS_WITH_PROGRESS = 3600


class Instructions(SimpleNamespace):
    """SAGE writes these fields to the supervisor's stdin, and closes it to stop the program."""

    isolation: str
    argv: list[str]
    env: dict[str, str]
    workdir: str
    scratch: str
    readable: list[str]
    writable: list[str]
    network: bool
    seconds: float
    progress_file: str
    memory_bytes: int
    processes: int
    file_bytes: int
    caller_pid: int
    report_fd: int
