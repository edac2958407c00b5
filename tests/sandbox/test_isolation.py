"""One conformance suite for every isolation, on canary files and sockets made here.

Each escape is also tried with no isolation, where it must succeed: that shows the check can fail.
"""

import contextlib
import json
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from support.isolating import linux_only, printed, require

from sagecode.sandbox.invocation import Invocation
from sagecode.sandbox.isolation import choose_isolation, run_isolated
from sagecode.state.errors import UnavailableError


def attempts(actions):
    """Code that tries each expression and prints the names of those that raised no OSError."""
    return f"""
        import json, socket
        done = []
        for name, action in {actions!r}.items():
            try:
                eval(action)
                done.append(name)
            except OSError:
                pass
        print(json.dumps(done))
    """


def test_the_program_gets_its_folder_its_variables_and_no_terminal(python, isolation, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "canary")
    invocation = python(
        """
        import json
        try:
            terminal = bool(open("/dev/tty"))
        except OSError:
            terminal = False
        print(json.dumps([os.getcwd(), dict(os.environ), sys.stdin.read(), terminal]))
        """,
        env={"LC_ALL": "C.UTF-8", "GREETING": "naïve $HOME 'x'"},
    )
    cwd, env, stdin, terminal = json.loads(printed(invocation, isolation))
    env.pop("__CF_USER_TEXT_ENCODING", None)  # macOS adds it to every process
    assert (cwd, stdin, terminal) == (str(invocation.workdir), "", False)
    assert Path(env.pop("HOME")).parent == Path(env.pop("TMPDIR")).parent == invocation.scratch
    assert env == invocation.env


@pytest.mark.parametrize(
    ("script", "code"), [("exit 0", 0), ("exit 1", 1), ("exit 125", 125), ("kill -SEGV $$", 139), ("kill -9 $$", 137)]
)
def test_output_and_exit_code_come_back(tmp_path, isolation, script, code):
    command = ["/bin/sh", "-c", rf"printf 'out\377'; printf err >&2; {script}"]
    outcome = run_isolated(Invocation(command, tmp_path, tmp_path / "scratch"), isolation)
    assert (outcome.exit_code, outcome.stdout, outcome.stderr) == (code, "out\ufffd", "err")
    assert (outcome.limit, outcome.truncated) == (None, False)


def test_a_missing_program_is_its_own_failure_and_a_missing_folder_the_sandboxs(tmp_path, isolation):
    invocation = Invocation([str(tmp_path / "absent")], tmp_path, tmp_path / "scratch")
    outcome = run_isolated(invocation, isolation)
    assert outcome.exit_code == 127
    assert "absent" in outcome.stderr
    with pytest.raises(UnavailableError, match="nowhere"):
        run_isolated(replace(invocation, readable=[tmp_path / "nowhere"]), isolation)


def test_ordinary_python_works(python, isolation):
    invocation = python("""
        import asyncio, getpass, mimetypes, multiprocessing, shutil, sqlite3, subprocess, tempfile
        from concurrent.futures import ThreadPoolExecutor
        from multiprocessing.shared_memory import SharedMemory

        if __name__ == "__main__":
            for method in ("fork", "forkserver"):
                with multiprocessing.get_context(method).Pool(2) as pool:
                    print(pool.map(abs, [-1, -2]))
            shared = SharedMemory(create=True, size=10)
            shared.buf[0] = 3
            print((again := SharedMemory(shared.name)).buf[0])
            shared.unlink()
            print(*ThreadPoolExecutor(2).map(abs, [-4]), asyncio.run(asyncio.sleep(0, 5)))
            print(subprocess.check_output(["/bin/sh", "-c", "echo 6"], text=True).strip())
            print(*sqlite3.connect("a.db").execute("create table t as select 7").execute("select * from t").fetchone())
            with tempfile.TemporaryDirectory() as folder:
                os.chmod("a.db", 0o640)
                os.utime("a.db", (8, 8))
                copy = os.stat(shutil.copy2("a.db", folder))
                print(copy.st_mtime, oct(copy.st_mode))
            print(mimetypes.guess_type("a.png")[0], bool(getpass.getuser()))
    """)
    # The fork server's socket lives in TMPDIR, and pytest's own folders are too long for its address.
    with tempfile.TemporaryDirectory() as scratch:
        output = printed(replace(invocation, scratch=Path(scratch)), isolation)
    assert output == "[1, 2]\n[1, 2]\n3\n4 5\n6\n7\n8.0 0o100640\nimage/png True\n"


def test_paths_given_through_links_work(python, isolation, tmp_path):
    for name in ("in", "out"):
        (tmp_path / f"real {name}").mkdir()
        (tmp_path / f"step {name}").symlink_to(f"real {name}")
        (tmp_path / name).symlink_to(tmp_path / f"step {name}")
    (tmp_path / "in/é").write_text("data")
    code = f"open('{tmp_path}/out/copy', 'w').write(open('{tmp_path}/in/é').read())"
    printed(python(code, readable=[tmp_path / "in"], writable=[tmp_path / "out"]), isolation)
    assert (tmp_path / "real out/copy").read_text() == "data"


def test_programs_run_side_by_side(python, isolation):
    invocations = [python(f"time.sleep(0.1); print({number})") for number in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(printed, invocations, [isolation] * 4)) == ["0\n", "1\n", "2\n", "3\n"]


@linux_only
def test_the_users_files_cannot_be_read(python, isolation, tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("canary")
    with tempfile.NamedTemporaryFile(dir="/dev/shm") as shared:
        actions = {
            "read": f"open('{secret}')",
            "through a link": f"os.symlink('{secret}', 'soft'), open('soft')",
            "hard link": f"os.link('{secret}', 'hard')",
            "through /proc": f"open('/proc/self/root{secret}')",
            "through SAGE's root": f"open('/proc/{os.getpid()}/root{secret}')",
            "shared memory": f"open('{shared.name}')",
            "out of shared memory": f"open('/dev/shm/../..{secret}')",
            "list": f"'secret' in os.listdir('{tmp_path}') or open('absent')",
        }
        done = json.loads(printed(python(attempts(actions)), isolation))
    assert done == (list(actions) if isolation == "none" else [])


@linux_only
def test_other_processes_cannot_be_read_or_signalled(python, isolation):
    with subprocess.Popen(["/bin/cat"], stdin=subprocess.PIPE, env={"KEY": "canary"}) as other:
        actions = {
            "variables": f"open('/proc/{other.pid}/environ').read().index('canary')",
            "command line": f"open('/proc/{other.pid}/cmdline').read().index('cat')",
            "signal": f"os.kill({other.pid}, {signal.SIGCONT.value})",
        }
        done = json.loads(printed(python(attempts(actions)), isolation))
    assert done == (list(actions) if isolation == "none" else [])


CHANGES = {
    "append": "open(F, 'a').write('x')",
    "truncate": "os.truncate(F, 0)",
    "truncate on opening": "os.open(F, os.O_RDONLY | os.O_TRUNC)",
    "reopen": "open(f'/proc/self/fd/{os.open(F, 0)}', 'w')",
    "chmod": "os.chmod(F, 0o777)",
    "chmod when open": "os.fchmod(os.open(F, 0), 0o777)",
    "chmod through a link": "os.symlink(F, 'soft'), os.chmod('soft', 0o777)",
    "chown": "os.chown(F, -1, os.getgid())",
    "times": "os.utime(F, (1, 1))",
    "hard link": "os.link(F, 'hard'), open('hard', 'w')",
    "rename": "os.rename(F, 'moved')",
    "delete": "os.unlink(F)",
    "create": "open(F + '.new', 'w')",
}


@linux_only
@pytest.mark.parametrize("place", ["readable", "hidden"])
def test_nothing_outside_the_writable_paths_changes(python, isolation, tmp_path, place):
    folder = tmp_path / "canaries"
    folder.mkdir()
    for name in CHANGES:
        (folder / name).write_text("canary")

    def state(name):
        files = sorted(folder.glob(name)) + sorted(folder.glob(f"{name}.new"))
        return [(file.read_text(), file.stat().st_mode, file.stat().st_ctime_ns) for file in files]

    before = {name: state(name) for name in CHANGES}
    actions = {name: f"(lambda F: ({change}))('{folder / name}')" for name, change in CHANGES.items()}
    printed(python(attempts(actions), readable=[folder] if place == "readable" else []), isolation)
    changed = [name for name in CHANGES if state(name) != before[name]]
    assert changed == (list(CHANGES) if isolation == "none" else [])


@linux_only
@pytest.mark.parametrize("folder", ["/tmp", "/dev/shm"])
def test_nothing_is_left_in_the_hosts_shared_folders(python, isolation, folder):
    path = Path(folder, f"sage-canary-{uuid.uuid4().hex}")
    printed(python(attempts({"create": f"open('{path}', 'w')"})), isolation)
    left = path.exists()
    path.unlink(missing_ok=True)
    assert left == (isolation == "none")


def test_a_read_only_file_binds_root_too(python, isolation):
    invocation = python(attempts({"write": "open('input.csv', 'w')"}))
    (invocation.workdir / "input.csv").touch(0o444)
    assert json.loads(printed(invocation, isolation)) == (
        ["write"] if isolation == "none" and os.geteuid() == 0 else []
    )


@pytest.fixture
def listeners():
    """For each way out: a socket on the host, and an expression that reaches it."""
    with contextlib.ExitStack() as stack:
        # pytest's own folders can be too long for a socket's address.
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        loopback, inet, unix = ("127.0.0.1", 0), socket.AF_INET, socket.AF_UNIX
        stream, datagram = socket.SOCK_STREAM, socket.SOCK_DGRAM
        ways = {
            "tcp": (inet, stream, loopback, "{new}.connect({to})"),
            "tcp fast open": (inet, stream, loopback, "{new}.sendto(b'x', socket.MSG_FASTOPEN, {to})"),
            "udp": (inet, datagram, loopback, "{new}.sendto(b'x', {to})"),
            "unix": (unix, stream, f"{folder}/a", "{new}.connect({to})"),
            "unix link": (unix, stream, f"{folder}/b", "os.symlink({to}, 's'), {new}.connect('s')"),
            "unix datagram": (unix, datagram, f"{folder}/c", "{new}.sendto(b'x', {to})"),
            "abstract": (unix, stream, f"\0{folder}", "{new}.connect({to})"),
        }
        with contextlib.suppress(OSError), socket.socket(inet, stream, socket.IPPROTO_MPTCP):
            ways["multipath"] = (inet, stream, loopback, "socket.socket(proto=socket.IPPROTO_MPTCP).connect({to})")
        made = {}
        for name, (family, kind, address, action) in ways.items():
            listener = stack.enter_context(socket.socket(family, kind))
            listener.bind(address)
            if kind == stream:
                listener.listen()
            new = f"socket.socket({family.value}, {kind.value})"
            made[name] = listener, action.format(new=new, to=repr(listener.getsockname()))
        yield made


def reached(listeners, python, isolation, **options):
    printed(python(attempts({name: action for name, (_, action) in listeners.items()}), **options), isolation)
    return {name for name, (listener, _) in listeners.items() if select.select([listener], [], [], 0.01)[0]}


@linux_only
def test_no_socket_on_the_host_can_be_reached(listeners, python, isolation):
    assert reached(listeners, python, isolation) == (set(listeners) if isolation == "none" else set())


@linux_only
def test_an_allowed_network_has_tcp_udp_names_and_certificates(listeners, python, isolation):
    assert reached(listeners, python, isolation, network=True) >= {"tcp", "udp"}
    code = """
        import socket, ssl
        print(socket.gethostbyname("localhost"), len(ssl.create_default_context().get_ca_certs()))
        print(os.path.exists("/etc/resolv.conf") and open("/etc/resolv.conf").read())
    """
    invocation = python(code, network=True)
    assert printed(invocation, isolation) == printed(invocation, "none")


@linux_only
def test_an_http_client_finds_certificates_with_no_network(python, isolation):
    invocation = python("import ssl; print(len(ssl.create_default_context().get_ca_certs()))")
    assert printed(invocation, isolation) == printed(invocation, "none")


@pytest.mark.parametrize("network", [False, True])
def test_a_program_reaches_its_own_server_unless_that_would_open_the_hosts_loopback(python, isolation, network):
    action = "socket.create_connection((server := socket.create_server(('127.0.0.1', 0))).getsockname())"
    done = json.loads(printed(python(attempts({"serve": action}), network=network), isolation))
    assert done == ([] if isolation == "landlock" and not network else ["serve"])


def choice_in_a_new_process(tmp_path, preferred=None, prepare=""):
    """The choice on a machine whose bwrap is installed but forbidden."""
    bwrap = tmp_path / "bwrap"
    bwrap.write_text("#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\nexit 1\n")
    bwrap.chmod(0o755)
    code = f"import sys; from sagecode.sandbox.isolation import *; {prepare}\nprint(choose_isolation({preferred!r}))"
    result = subprocess.run([sys.executable, "-c", code], env={"PATH": str(tmp_path)}, capture_output=True, text=True)
    return (result.stdout or result.stderr).splitlines()[-1]


def test_bubblewrap_is_the_first_choice():
    require("bubblewrap")
    assert choose_isolation() == "bubblewrap"


def test_landlock_stands_in_unless_bubblewrap_was_asked_for(tmp_path):
    require("landlock")
    assert choice_in_a_new_process(tmp_path) == "landlock"
    refusal = choice_in_a_new_process(tmp_path, "bubblewrap")
    assert "setting up uid map: Permission denied" in refusal
    assert "--no-isolation" in refusal


def test_with_no_isolation_available_sage_stops_and_names_the_flag(tmp_path):
    refusal = choice_in_a_new_process(tmp_path, prepare="sys.platform = 'darwin'")
    assert "UnavailableError" in refusal
    assert "--no-isolation" in refusal
