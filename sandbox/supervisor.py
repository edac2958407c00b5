"""The helper process that starts one program, enforces its limits and ends everything it started.

It is a process of its own so that it can still clean up after SAGE is killed. It starts once for every execution,
under `python -I -S`, so it imports only a few quick modules and nothing from outside this folder.
"""

import marshal
import os
import resource
import select
import signal
import sys
import time
from contextlib import suppress

from .instructions import MOST_SECONDS_WITH_PROGRESS, STATUS_FD, Instructions
from .process_tree import LinuxTree, PortableTree, prctl

_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024
_POLL_SECONDS = 0.02
_PR_SET_PDEATHSIG = 1
_THREAD_ALLOWANCE = 4096
_SANDBOX_OWN_PROCESSES = {"bubblewrap": 2, "landlock": 1, "none": 0}


class _Watcher:
    def __init__(self, instructions: Instructions, tree: LinuxTree | PortableTree, pid: int) -> None:
        self.instructions, self.tree, self.pid = instructions, tree, pid
        self.exit_code: int | None = None
        self.peak_bytes = 0
        self._was_over = False
        self._progress_bytes = 0

    def watch(self, signals: int) -> str | None:
        """Wait until the program ends, SAGE stops it or is gone, or a limit is passed, which is then named."""
        began = time.monotonic()
        deadline = began + self.instructions.seconds
        while True:
            ready = select.select([0, signals], [], [], _POLL_SECONDS)[0]
            terminated = signals in ready and signal.SIGTERM in os.read(signals, 4096)
            self.reap()
            caller_left = 0 in ready or os.getppid() != self.instructions.caller_pid
            if self.exit_code is not None or terminated or caller_left:
                return None
            if self._made_progress():
                deadline = min(time.monotonic() + self.instructions.seconds, began + MOST_SECONDS_WITH_PROGRESS)
            if time.monotonic() > deadline:
                return "time"
            if limit := self._passed_limit():
                return limit

    def _made_progress(self) -> bool:
        before = self._progress_bytes
        with suppress(OSError):
            self._progress_bytes = os.lstat(self.instructions.progress_file).st_size
        return self._progress_bytes > before

    def _passed_limit(self) -> str | None:
        resident = self.tree.scan()
        if len(resident) - _SANDBOX_OWN_PROCESSES[self.instructions.isolation] > self.instructions.processes:
            return "processes"
        allowed = self.instructions.memory_bytes
        # The plain sum is an upper bound, and far quicker than the exact figure.
        over = sum(resident.values()) > allowed and self.tree.memory(resident) > allowed
        # One reading can count shared pages twice, if a process forks or ends while it is taken.
        confirmed, self._was_over = over and self._was_over, over
        return "memory" if confirmed else None

    def reap(self) -> bool:
        """Collect the children that have ended, and say whether any is left."""
        with suppress(ChildProcessError):
            while True:
                pid, status, usage = os.wait4(-1, os.WNOHANG)
                if not pid:
                    return True
                self.peak_bytes = max(self.peak_bytes, usage.ru_maxrss * _MAXRSS_UNIT)
                if pid == self.pid:
                    code = os.waitstatus_to_exitcode(status)
                    self.exit_code = code if code >= 0 else 128 - code
        return False

    def end(self) -> None:
        """Repeats, because a process may fork between the scan and the signal."""
        if self.exit_code is None:
            _kill(-self.pid)
        while self.reap() or self.tree.scan():
            for pid in sorted(self.tree.scan()):
                _kill(pid)
            time.sleep(0.001)


def _kill(pid: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.kill(pid, signal.SIGKILL)


def _lower_limit(kind: int, value: int) -> None:
    current = resource.getrlimit(kind)[0]
    value = value if current == resource.RLIM_INFINITY else min(value, current)
    resource.setrlimit(kind, (value, value))


def _restrict(instructions: Instructions) -> None:
    _lower_limit(resource.RLIMIT_CORE, 0)
    _lower_limit(resource.RLIMIT_FSIZE, instructions.file_bytes)
    if sys.platform == "linux":
        prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        # If the machine runs out of memory before the limit is reached, the kernel ends the program first.
        if os.access("/proc/self/oom_score_adj", os.W_OK):
            os.write(os.open("/proc/self/oom_score_adj", os.O_WRONLY), b"1000")
        # Only a backstop between two scans: the kernel counts the user's other processes and threads too.
        tasks = int(os.read(os.open("/proc/loadavg", os.O_RDONLY), 200).split()[3].split(b"/")[1])
        _lower_limit(resource.RLIMIT_NPROC, tasks + instructions.processes + _THREAD_ALLOWANCE)


def _become_program(instructions: Instructions, status: int) -> int:
    """In the forked child. Returns an exit code, unless the program replaces this process."""
    signal.set_wakeup_fd(-1)
    for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
        signal.signal(number, signal.SIG_DFL)
    os.setpgid(0, 0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.close(instructions.report_fd)
    os.dup2(status, STATUS_FD, inheritable=instructions.isolation == "bubblewrap")
    os.chdir(instructions.workdir)
    _restrict(instructions)
    if instructions.isolation == "landlock":
        from .landlock import run_confined  # sandlock is slow to import, and exists only on Linux

        return run_confined(instructions)
    if instructions.isolation == "none":
        os.write(STATUS_FD, b"started")
    try:
        os.execve(instructions.argv[0], instructions.argv, instructions.env)
    except OSError as error:
        os.write(2, os.fsencode(f"{instructions.argv[0]}: {error.strerror}\n"))
        return 127 if isinstance(error, FileNotFoundError) else 126


def _start(instructions: Instructions, status: int) -> int:
    if pid := os.fork():
        return pid
    code = 1
    try:
        code = _become_program(instructions, status)
    except Exception as error:
        os.write(2, os.fsencode(f"{error}\n"))
    finally:
        os._exit(code)


def _signal_pipe() -> int:
    """Readable as soon as a child ends or this process is told to."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    return reader


def main() -> None:
    """Reports (started, exit code, limit, seconds)."""
    instructions = Instructions(**marshal.load(sys.stdin.buffer))
    signals = _signal_pipe()
    tree = LinuxTree() if sys.platform == "linux" else PortableTree(instructions.env["TMPDIR"])
    status_reader, status_writer = os.pipe()
    began = time.monotonic()
    watcher = _Watcher(instructions, tree, _start(instructions, status_writer))
    os.close(status_writer)
    try:
        limit = watcher.watch(signals)
        seconds, stopped = time.monotonic() - began, watcher.exit_code is None
    finally:
        watcher.end()
    if limit is None and watcher.peak_bytes > instructions.memory_bytes:
        limit = "memory"
    status = os.read(status_reader, 4096)
    # bwrap writes a line about the child first, and the exit code only if it got as far as the command.
    started = stopped or b"started" in status or b"exit-code" in status
    os.write(instructions.report_fd, marshal.dumps((started, watcher.exit_code, limit, seconds)))
    os._exit(0)
