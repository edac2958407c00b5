"""Limits hold and no process is left behind, under every isolation."""

import pickle
import signal
import subprocess
import sys
import textwrap

import psutil
import pytest
from support import wait_for
from support.isolating import linux_only, printed

from sagecode.sandbox.capture import Capture
from sagecode.sandbox.invocation import Invocation, Limits
from sagecode.sandbox.isolation import run_isolated

with_macos_path = pytest.mark.parametrize("isolation", ["bubblewrap", "landlock", "none", "no /proc"], indirect=True)


def survivors(tmp_path):
    processes = psutil.process_iter(["cmdline"])
    return [process for process in processes if f"{tmp_path}/" in " ".join(process.info["cmdline"] or [])]


# The grandchild leaves the session, ignores SIGTERM and keeps the output pipes open.
DETACH = """
import signal
if not os.fork():
    os.setsid()
    if os.fork():
        os._exit(0)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    open("detached", "w").close()
    time.sleep(40)
    open("outlived", "w").close()
    os._exit(0)
while not os.path.exists("detached"):
    time.sleep(0.01)
"""
HOLD = "data = b'x' * (60 << 20)\n"
FORK = "for _ in range({}):\n    if not os.fork():\n        {}; time.sleep({}); os._exit(0)\n"
WAIT = "time.sleep(20)\n"
WRITE = "open('big', 'wb').write(bytes(3 << 20))"


@with_macos_path
@pytest.mark.parametrize(
    ("code", "limits", "limit"),
    [
        (DETACH + "os.close(1); os.close(2)\n" + WAIT, Limits(seconds=0.5), "time"),
        (FORK.format(4, HOLD.strip(), 20) + WAIT, Limits(memory_mb=150), "memory"),
        ("bytearray(1 << 50)", Limits(), "memory"),
        (FORK.format(20, "os.setsid()", 20) + WAIT, Limits(processes=10), "processes"),
        (WRITE, Limits(file_mb=1), "file size"),
        (f"try: {WRITE}\nexcept OSError: pass", Limits(file_mb=1), "file size"),
    ],
    ids=["time", "memory in total", "one allocation", "processes", "file", "file error swallowed"],
)
def test_a_limit_is_named_and_leaves_no_process(python, isolation, tmp_path, code, limits, limit):
    outcome = run_isolated(python(code, limits=limits), isolation)
    assert outcome.limit == limit
    assert outcome.exit_code != 0
    assert survivors(tmp_path) == []


def test_a_brief_peak_of_memory_is_named(python, isolation):
    assert run_isolated(python(HOLD + "os._exit(0)", limits=Limits(memory_mb=60)), isolation).limit == "memory"


@linux_only
def test_use_within_the_limits_is_not_named(python, isolation):
    """Shared pages count once, and neither threads nor untouched address space count at all."""
    code = HOLD + FORK.format(4, "pass", 0.3) + textwrap.dedent("""
        import mmap, threading
        reserved = mmap.mmap(-1, 1 << 30, mmap.MAP_PRIVATE)
        open("fits", "wb").write(bytes(1 << 20))
        for _ in range(20):
            threading.Thread(target=time.sleep, args=[0.3]).start()
    """)  # fmt: skip
    printed(python(code, limits=Limits(memory_mb=150, processes=5, file_mb=1)), isolation)


def test_long_output_keeps_its_head_and_tail(python, isolation):
    code = "print('first'); [print('x' * 99_999) for _ in range(200)]; print('last')"
    outcome = run_isolated(python(code, limits=Limits(output_bytes=20)), isolation)
    gap = "[19999991 bytes left out: over the output limit of 20 bytes]"
    assert (outcome.stdout, outcome.truncated, outcome.exit_code) == (f"first\nxxxx\n{gap}\nxxxx\nlast\n", True, 0)


def test_endless_output_ends_at_the_time_limit(tmp_path, isolation):
    outcome = run_isolated(Invocation(["/usr/bin/yes"], tmp_path, tmp_path, limits=Limits(seconds=0.5)), isolation)
    assert outcome.limit == "time"
    assert len(outcome.stdout) < 64_100


def test_output_that_just_fits_is_whole_even_with_a_character_across_the_middle():
    capture = Capture(6)
    for byte in "ééé".encode():
        capture.add(bytes([byte]))
    assert (capture.text(), capture.truncated) == ("ééé", False)


def test_limits_describe_themselves():
    assert Limits().describe("time") == "the time limit of 60 s"
    assert Limits(memory_mb=512).describe("memory") == "the memory limit of 512 MB"


@with_macos_path
def test_a_detached_child_ends_with_the_program(python, isolation, tmp_path):
    invocation = python(DETACH + "print('done')")
    assert printed(invocation, isolation) == "done\n"
    assert survivors(tmp_path) == []
    assert not (invocation.workdir / "outlived").exists()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=["interrupted", "killed"])
def test_no_process_outlives_sage(python, isolation, tmp_path, how):
    invocation = python(DETACH + "time.sleep(40)")
    caller = """
        import pickle, signal, sys
        from sagecode.sandbox.isolation import run_isolated
        signal.signal(signal.SIGINT, signal.default_int_handler)
        run_isolated(*pickle.load(sys.stdin.buffer))
    """
    with subprocess.Popen([sys.executable, "-c", textwrap.dedent(caller)], stdin=subprocess.PIPE) as sage:
        sage.stdin.write(pickle.dumps((invocation, isolation)))
        sage.stdin.flush()
        wait_for((invocation.workdir / "detached").exists)
        assert len(survivors(tmp_path)) >= 2
        sage.send_signal(how)
        assert sage.wait(20) == -how
    wait_for(lambda: not survivors(tmp_path))
