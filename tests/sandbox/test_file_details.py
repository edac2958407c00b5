"""What a program can learn of, or do to, a file that it cannot read or write. The files are made here.

With no isolation each action must succeed: that shows the check can fail.
"""

import fcntl
import os
import struct

import pytest
from support.isolating import linux_only, printed

pytestmark = linux_only

GET_FLAGS, SET_FLAGS, NO_DUMP = 0x80086601, 0x40086602, 0x40
WATCH = """
    import ctypes, threading
    libc = ctypes.CDLL(None)
    watcher = libc.inotify_init()

    def watch(folder):
        print(libc.inotify_add_watch(watcher, folder.encode(), 0x100) > 0)  # for new files
"""


def test_only_its_own_folders_can_be_watched(python, isolation, tmp_path):
    (tmp_path / "private").mkdir()
    code = f"""{WATCH}
    watch("{tmp_path}/private")
    os.symlink("{tmp_path}/private", "link")
    watch("link")
    thread = threading.Thread(target=watch, args=["."])
    thread.start()
    thread.join()
    open("news", "w").close()
    print(b"news" in os.read(watcher, 1000))
    """
    assert printed(python(code), isolation).split() == [str(isolation == "none")] * 2 + ["True", "True"]


def test_extended_attributes_are_hidden_and_only_landlock_shows_where_a_link_leads(python, isolation, tmp_path):
    secret = tmp_path / "secret"
    secret.touch()
    (tmp_path / "link").symlink_to("target")
    try:
        os.setxattr(secret, "user.origin", b"canary")
    except OSError:
        pytest.skip("this file system has no extended attributes")
    code = f"""
    import contextlib
    for follow in (True, False):
        with contextlib.suppress(OSError):
            print(os.getxattr("{secret}", "user.origin", follow_symlinks=follow).decode())
        with contextlib.suppress(OSError):
            print(*os.listxattr("{secret}", follow_symlinks=follow))
    with contextlib.suppress(OSError):
        print(os.readlink("{tmp_path}/link"))
    """
    seen = set(printed(python(code), isolation).split()) & {"canary", "user.origin", "target"}
    assert seen == {"bubblewrap": set(), "landlock": {"target"}, "none": {"canary", "user.origin", "target"}}[isolation]


def test_the_flags_of_a_read_only_file_stay(python, isolation, tmp_path):
    (folder := tmp_path / "shown").mkdir()
    (folder / "file").touch()

    def flags():
        with (folder / "file").open() as file:
            return struct.unpack("l", fcntl.ioctl(file, GET_FLAGS, bytes(8)))[0]

    try:
        wanted = struct.pack("l", flags() | NO_DUMP)
    except OSError:
        pytest.skip("this file system has no inode flags")
    code = f"""
    import contextlib, fcntl
    with contextlib.suppress(OSError):
        fcntl.ioctl(os.open("{folder}/file", os.O_RDONLY), {SET_FLAGS}, {wanted!r})
    """
    printed(python(code, readable=[folder]), isolation)
    assert bool(flags() & NO_DUMP) == (isolation == "none")
