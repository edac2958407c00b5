"""What Landlock leaves open, closed by answering the program's system calls from outside the sandbox.

A guard never checks a path and then lets the call go on, because another thread could swap the path in between.
It either does the work itself, or leaves a call to Landlock, which then judges it in full.
"""

# These are system calls on raw paths, which pathlib would tidy.
# ruff: noqa: PTH101, PTH115, PTH118

import contextlib
import ctypes
import errno
import os
import struct
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from sandlock import ExceptionPolicy, Handler, HandlerCtx, NotifAction  # type: ignore[import-untyped]

from .instructions import STATUS_FD

_AF_UNIX = 1
_AT_FDCWD = -100
_AT_SYMLINK_NOFOLLOW = 0x100
_IN_DONT_FOLLOW = 0x2000000
# FS_IOC_SETFLAGS, FS_IOC_FSSETXATTR, FS_IOC_SETVERSION, EXT4_IOC_SETVERSION, FS_IOC_SET_ENCRYPTION_POLICY and
# FS_IOC_ENABLE_VERITY, each by its type and number.
_INODE_CHANGES = (0x6602, 0x5820, 0x7602, 0x6604, 0x6613, 0x6685)
_LIBC = ctypes.CDLL(None, use_errno=True)
_PATH_MAX = 4096
_PIDFD_GETFD = 438
_SHM = "/dev/shm/"

Answer = Callable[..., NotifAction]
"""Takes the call, then its arguments in order."""


def output_path(fd: int) -> str:
    """Opening this made-up path gives the program a copy of the supervisor's descriptor."""
    return f"/dev/sage-{fd}"


class _Guard(Handler):  # type: ignore[misc]
    on_exception = ExceptionPolicy.DENY_EPERM

    def __init__(self, answer: Answer) -> None:
        self._answer = answer

    def handle(self, call: HandlerCtx) -> NotifAction:
        try:
            return self._answer(call, *call.args)
        except OSError as error:
            return NotifAction.errno(error.errno or errno.EPERM)


class Guards:
    def __init__(self, writable: list[str], shm: str, network: bool) -> None:
        self._writable = tuple(os.path.realpath(path).rstrip("/") + "/" for path in writable)
        self._shm = os.open(shm, os.O_PATH)
        self._network = network
        self._outputs = {output_path(fd): fd for fd in (1, 2, STATUS_FD)}

    def handlers(self) -> list[tuple[str | int, Handler]]:
        answers: dict[str | int, Answer] = {
            "socket": self._socket,
            "openat": lambda call, _, *rest: self._open(call, *rest),
            "linkat": lambda call, _, old, __, new, *___: self._link(call, old, new),
            "unlinkat": lambda call, _, path, *__: self._unlink(call, path),
            "fchmod": lambda call, fd, mode, *_: self._chmod(call, fd, 0, mode),
            "fchmodat": self._chmod,
            "fchown": lambda call, fd, user, group, *_: self._chown(call, fd, 0, user, group, 0),
            "fchownat": self._chown,
            "utimensat": self._set_times,
            "inotify_add_watch": self._watch,
            "fanotify_mark": partial(_refuse, errno.EPERM),
            "ioctl": _ioctl,
        }
        for verb in ("set", "lset", "fset", "remove", "lremove", "fremove", "get", "lget", "list", "llist"):
            answers[f"{verb}xattr"] = partial(_refuse, errno.ENOTSUP)
        # fchmodat2, the four *xattrat calls and file_setattr: libc falls back on the older calls.
        answers |= dict.fromkeys((452, 463, 464, 465, 466, 469), partial(_refuse, errno.ENOSYS))
        if os.uname().machine == "x86_64":
            answers |= self._older_calls()
        return [(name, _Guard(answer)) for name, answer in answers.items()]

    def _older_calls(self) -> dict[str | int, Answer]:
        def chown(flags: int, call: HandlerCtx, path: int, user: int, group: int, *_: int) -> NotifAction:
            return self._chown(call, _AT_FDCWD, path, user, group, flags)

        return {
            "open": self._open,
            "link": self._link,
            "unlink": self._unlink,
            "chmod": lambda call, *rest: self._chmod(call, _AT_FDCWD, *rest),
            "chown": partial(chown, 0),
            "lchown": partial(chown, _AT_SYMLINK_NOFOLLOW),
            **dict.fromkeys(("utime", "utimes", "futimesat"), partial(_refuse, errno.ENOSYS)),
        }

    def _socket(self, call: HandlerCtx, family: int, *_: int) -> NotifAction:
        """Landlock's TCP rules miss Multipath TCP, Fast Open and a listen() with no bind()."""
        return NotifAction.continue_() if self._network or family == _AF_UNIX else NotifAction.errno(errno.EACCES)

    # multiprocessing keeps its locks in /dev/shm, which the host shares. These three redirect it to a private folder.

    def _open(self, call: HandlerCtx, path: int, flags: int, mode: int, *_: int) -> NotifAction:
        text = call.read_cstr(path, _PATH_MAX)
        if text in self._outputs:
            return NotifAction.inject_fd_send(os.dup(self._outputs.pop(text)))
        if name := _shm_name(text):
            fd = os.open(name, _int(flags) | os.O_NOFOLLOW | os.O_NONBLOCK, mode & 0o777, dir_fd=self._shm)
            return NotifAction.inject_fd_send(fd, flags & os.O_CLOEXEC)
        return NotifAction.continue_()

    def _link(self, call: HandlerCtx, old: int, new: int, *_: int) -> NotifAction:
        source, target = (_shm_name(call.read_cstr(path, _PATH_MAX)) for path in (old, new))
        if not (source and target):
            return NotifAction.continue_()
        os.link(source, target, src_dir_fd=self._shm, dst_dir_fd=self._shm, follow_symlinks=False)
        return NotifAction.returns(0)

    def _unlink(self, call: HandlerCtx, path: int, *_: int) -> NotifAction:
        if not (name := _shm_name(call.read_cstr(path, _PATH_MAX))):
            return NotifAction.continue_()
        os.unlink(name, dir_fd=self._shm)
        return NotifAction.returns(0)

    # Landlock has no rule for a file's mode, owner or times. These allow such changes in the writable paths only.

    def _chmod(self, call: HandlerCtx, folder: int, path: int, mode: int, *_: int) -> NotifAction:
        with self._writable_file(call, folder, path, 0) as file:
            os.chmod(file, mode & 0o7777)
        return NotifAction.returns(0)

    def _chown(
        self, call: HandlerCtx, folder: int, path: int, user: int, group: int, flags: int, *_: int
    ) -> NotifAction:
        with self._writable_file(call, folder, path, flags) as file:
            os.chown(file, _int(user), _int(group))
        return NotifAction.returns(0)

    def _set_times(self, call: HandlerCtx, folder: int, path: int, times: int, flags: int, *_: int) -> NotifAction:
        # Passed on as bytes, because os.utime cannot say "leave this time as it is".
        both_times = call.read(times, struct.calcsize("4l")) if times else None
        with self._writable_file(call, folder, path, flags) as file:
            _checked(_LIBC.utimensat(_AT_FDCWD, file.encode(), both_times, 0))
        return NotifAction.returns(0)

    def _watch(self, call: HandlerCtx, watcher: int, path: int, mask: int, *_: int) -> NotifAction:
        """A watch on any folder would tell the names of the files that are used in it."""
        flags = _AT_SYMLINK_NOFOLLOW if mask & _IN_DONT_FOLLOW else 0
        with self._writable_file(call, _AT_FDCWD, path, flags) as file, _borrowed(call, watcher) as fd:
            watch = _checked(_LIBC.inotify_add_watch(fd, file.encode(), _int(mask & ~_IN_DONT_FOLLOW)))
        return NotifAction.returns(watch)

    @contextlib.contextmanager
    def _writable_file(self, call: HandlerCtx, folder: int, path: int, flags: int) -> Iterator[str]:
        """A name for the file that the program means, which holds whatever is renamed meanwhile."""
        no_follow = os.O_NOFOLLOW if path and flags & _AT_SYMLINK_NOFOLLOW else 0
        fd = os.open(_as_the_program_sees(call, folder, path), os.O_PATH | no_follow)
        try:
            pinned = f"/proc/self/fd/{fd}"
            if not (os.readlink(pinned) + "/").startswith(self._writable):
                raise OSError(errno.EACCES, pinned)
            yield pinned
        finally:
            os.close(fd)


def _ioctl(call: HandlerCtx, fd: int, request: int, *_: int) -> NotifAction:
    """These change a file that is open only for reading."""
    return NotifAction.errno(errno.ENOTTY) if request & 0xFFFF in _INODE_CHANGES else NotifAction.continue_()


@contextlib.contextmanager
def _borrowed(call: HandlerCtx, fd: int) -> Iterator[int]:
    """A copy of one of the program's descriptors. The caller may be any thread, and a pidfd is of a process."""
    status = Path(f"/proc/{call.pid}/status").read_bytes()
    with contextlib.ExitStack() as stack:
        process = os.pidfd_open(int(status.partition(b"\nTgid:")[2].split()[0]))
        stack.callback(os.close, process)
        copy = _checked(_LIBC.syscall(_PIDFD_GETFD, process, _int(fd), 0))
        stack.callback(os.close, copy)
        yield copy


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def _as_the_program_sees(call: HandlerCtx, folder: int, path: int) -> str:
    text = call.read_cstr(path, _PATH_MAX) if path else ""
    if text is None:
        raise OSError(errno.EFAULT, "unreadable path")
    process = f"/proc/{call.pid}/"
    if text.startswith("/proc/self/"):
        return process + text.removeprefix("/proc/self/")
    base = process + ("cwd" if _int(folder) == _AT_FDCWD else f"fd/{_int(folder)}")
    return os.path.join(base, text) if text else base


def _shm_name(path: str | None) -> str | None:
    name = path.removeprefix(_SHM) if path and path.startswith(_SHM) else ""
    return None if name in ("", ".", "..") or "/" in name else name


def _int(register: int) -> int:
    return ctypes.c_int(register).value


def _refuse(code: int, *_: object) -> NotifAction:
    return NotifAction.errno(code)
