"""The processes below the supervisor, and the memory they use. It runs in the supervisor, so it imports little."""

# Importing pathlib would slow every run.
# ruff: noqa: PTH123, PTH208

import ctypes
import os

_PR_SET_CHILD_SUBREAPER = 36


def prctl(option: int, value: int) -> None:
    if ctypes.CDLL(None, use_errno=True).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0))):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _read(path: str) -> bytes:
    """Empty once the process has gone."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""


class LinuxTree:
    """Exact: the kernel hands every orphan to this process, so none can leave the tree."""

    def __init__(self) -> None:
        prctl(_PR_SET_CHILD_SUBREAPER, 1)
        self._strangers: set[int] = set()

    def scan(self) -> dict[int, int]:
        """Resident bytes by process id."""
        pids = {int(name) for name in os.listdir("/proc") if name.isdigit()}
        # A stranger never becomes a descendant, so each is read only once.
        self._strangers &= pids
        children: dict[int, dict[int, int]] = {}
        for pid in pids - self._strangers - {os.getpid()}:
            if fields := _read(f"/proc/{pid}/stat").rpartition(b")")[2].split():
                children.setdefault(int(fields[1]), {})[pid] = int(fields[21]) * os.sysconf("SC_PAGE_SIZE")
        self._strangers.update(_descendants([0, *self._strangers], children))
        return _descendants([os.getpid()], children)

    def memory(self, resident: dict[int, int]) -> int:
        """With each shared page counted once: forked workers hold the same pages as their parent."""
        return sum(map(_share_of_memory, resident))


def _share_of_memory(pid: int) -> int:
    # A process can close its smaps to others, but not its status. One that has just ended has neither figure.
    for file, label in (("smaps_rollup", b"\nPss:"), ("status", b"\nVmRSS:")):
        if figure := _read(f"/proc/{pid}/{file}").partition(label)[2]:
            return int(figure.split()[0]) * 1024
    return 0


def _descendants(roots: list[int], children: dict[int, dict[int, int]]) -> dict[int, int]:
    found: dict[int, int] = {}
    while roots:
        generation = children.pop(roots.pop(), {})
        found |= generation
        roots += generation
    return found


class PortableTree:
    """For systems without /proc. An orphan is known by its session or by the program's own TMPDIR."""

    def __init__(self, tmpdir: str) -> None:
        import psutil

        self._tmpdir = tmpdir
        self._members: set[psutil.Process] = set()
        self._seen = set(psutil.process_iter())

    def scan(self) -> dict[int, int]:
        """Resident bytes by process id."""
        import psutil

        running = set(psutil.process_iter())
        resident = {}
        for process in (running - self._seen) | (running & self._members):
            try:
                if process in self._members or self._belongs(process.pid):
                    self._members.add(process)
                    if process.status() != psutil.STATUS_ZOMBIE:
                        resident[process.pid] = process.memory_info().rss
            except (psutil.Error, OSError):
                continue
        self._seen = running
        return resident

    def _belongs(self, pid: int) -> bool:
        import psutil

        process = psutil.Process(pid)
        return (
            os.getsid(pid) == os.getpid()
            or not {psutil.Process(), *self._members}.isdisjoint(process.parents())
            or process.environ().get("TMPDIR") == self._tmpdir
        )

    def memory(self, resident: dict[int, int]) -> int:
        return sum(resident.values())
