"""The fixtures of hidden tests. bench/tasks/README.md describes them."""

from __future__ import annotations

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, Iterator, NoReturn

import pytest

_JOB = json.loads(sys.argv[1])
_SECONDS: float = _JOB["seconds"]
_DELIVERED = Path.cwd()
_HOST = Path(__file__).with_name("sage_host.py")
_MACHINE_TROUBLE = 75  # as in __init__.py, which a script in this folder cannot import


class Process:
    """With its children. What it prints goes to a file, so that it never waits for a reader."""

    def __init__(self, project: Project, arguments: list[str], **options: Any) -> None:
        descriptor, name = tempfile.mkstemp()
        self._log = Path(name)
        variables = {**project.variables, **options.pop("variables", {})}
        self._process = subprocess.Popen(
            [_JOB["python"], *arguments],
            cwd=project.folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=descriptor,
            stderr=descriptor,
            start_new_session=True,
            **options,
        )
        os.close(descriptor)
        project.processes.append(self)

    @property
    def printed(self) -> str:
        return self._log.read_text("utf-8", "replace")

    def kill(self) -> None:
        """With no warning, as a power cut would."""
        if self._process.poll() is None:
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def _fail(self, what: str) -> NoReturn:
        last_line = self.printed.strip().rpartition("\n")[2]
        pytest.fail(f"{what}; it last printed {last_line[-200:]!r}" if last_line else what)


class Server(Process):
    def __init__(self, project: Project) -> None:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        super().__init__(project, [_JOB["entry_point"]], variables={"PORT": str(port)})
        self.url = f"http://127.0.0.1:{port}"
        deadline = time.monotonic() + _SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
                return
            time.sleep(0.05)
        self._fail("it did not listen on PORT")

    def request(self, method: str, path: str, **options: Any) -> Any:
        options = {"timeout": _SECONDS, "allow_redirects": False, **options}
        return import_module("requests").request(method, self.url + path, **options)


class _Hosted(Process):
    """The project under sage_host.py, which takes requests and can send back only JSON."""

    def __init__(self, project: Project, mode: str) -> None:
        ours, theirs = socket.socketpair()
        with ours, theirs:
            arguments = [str(_HOST), mode, str(theirs.fileno()), _JOB["entry_point"], os.environ["SAGE_HOOKS"]]
            super().__init__(project, arguments, pass_fds=[theirs.fileno()])
            ours.settimeout(_SECONDS)
            self._channel = ours.makefile("rwb")

    def _send(self, request: object) -> None:
        try:
            self._channel.write(f"{json.dumps(request)}\n".encode())
            self._channel.flush()
        except OSError:
            self._fail("it has ended")

    def _receive(self, may_end: bool = False) -> Any:
        try:
            line = self._channel.readline()
        except socket.timeout:
            self._fail(f"it gave no answer in {_SECONDS:g} s")
        except ConnectionError:
            line = b""
        if not line and (self._process.wait(_SECONDS) or not may_end):
            self._fail(f"it ended with exit code {self._process.returncode}")
        return json.loads(line) if line else None

    def _ask(self, request: object) -> Any:
        self._send(request)
        return self._receive()


class Conversation(_Hosted):
    def __init__(self, project: Project) -> None:
        super().__init__(project, "keyboard")
        self.has_ended = False
        self._receive()
        self.greeting = self.printed

    def say(self, line: str) -> str:
        """Gives what it prints until it next waits for the keyboard, or ends with exit code 0."""
        before = len(self.printed)
        self._send(line)
        self.has_ended = self._receive(may_end=True) is None
        return self.printed[before:]


class Prompt(_Hosted):
    """A Python prompt, where the library is installed."""

    def __init__(self, project: Project) -> None:
        super().__init__(project, "prompt")

    def __call__(self, code: str) -> Any:
        """Gives the value of a last expression as JSON data, with `str` of whatever has no such form."""
        reply = self._ask(code)
        if reply["raised"]:
            pytest.fail(f"it raised {reply['raised'][0]}: {reply['value']}")
        return reply["value"]

    def raised(self, code: str) -> list[str]:
        """The names of the exception's class and its bases. Empty if there was none."""
        return list(self._ask(code)["raised"])


class Dashboard(_Hosted):
    def __init__(self, project: Project) -> None:
        super().__init__(project, "dashboard")
        self._look(self._receive())

    def choose(self, label: str, option: str) -> None:
        if option not in self.options.get(label, []):
            pytest.fail(f"it offers no {option!r} under {label!r}, but {self.options}")
        self._look(self._ask([label, option]))

    def reload(self) -> None:
        self._look(self._ask([]))

    def _look(self, page: dict[str, Any]) -> None:
        if page["exceptions"]:
            pytest.fail(f"the page shows an exception: {page['exceptions'][0]}")
        self.options: dict[str, list[str]] = page["options"]
        self.metrics: dict[str, str] = page["metrics"]
        self.tables: list[list[dict[str, Any]]] = page["tables"]
        self.text: str = page["text"]


class Game(_Hosted):
    """It stands still between two key presses."""

    def __init__(self, project: Project) -> None:
        super().__init__(project, "game")
        self.title: str = self._receive()

    def press(self, keys: str) -> None:
        """By pygame's names for them, with spaces between."""
        for key in keys.split():
            self.title = self._ask(["press", key])

    def colours(self, points: list[tuple[int, int]]) -> list[tuple[int, ...]]:
        """In the last frame that it showed."""
        found = self._ask(["look", points])
        if found is None:
            pytest.fail("it has shown no frame that is large enough")
        return [tuple(colour) for colour in found]

    def close(self) -> None:
        self._send(["close", None])
        if self._receive(may_end=True) is not None:
            pytest.fail("it goes on after its window is closed")


class Project:
    """One test's own copy of the project, with a home folder of its own."""

    def __init__(self, place: Path) -> None:
        self.folder = Path(shutil.copytree(_DELIVERED, place / "project"))
        (place / "home").mkdir()
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("SAGE_", "PYTEST_"))}
        path = f"{Path(_JOB['python']).parent}:/usr/local/bin:/usr/bin:/bin"
        self.variables = {**kept, "HOME": str(place / "home"), "PATH": path}
        self.processes: list[Process] = []
        self._places = dict.fromkeys([(self.folder / _JOB["entry_point"]).parent, self.folder])

    def write(self, name: str, content: str | bytes) -> None:
        """In the project's folder, and also beside an entry point that lies deeper."""
        for place in self._places:
            (place / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def read(self, name: str) -> str:
        for place in self._places:
            if (place / name).is_file():
                return (place / name).read_text("utf-8-sig")
        pytest.fail(f"there is no {name}")

    def run(self, *arguments: object, stdin: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [_JOB["python"], _JOB["entry_point"], *map(str, arguments)],
            cwd=self.folder,
            env=self.variables,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_SECONDS,
        )

    def talk(self) -> Conversation:
        return Conversation(self)

    def python(self) -> Prompt:
        return Prompt(self)

    def serve(self) -> Server:
        return Server(self)

    def dashboard(self) -> Dashboard:
        return Dashboard(self)

    def play(self) -> Game:
        return Game(self)

    def notebook(self) -> str:
        """Runs every cell, and gives the text that they show."""
        return str(_Hosted(self, "notebook")._receive())


@pytest.fixture
def project(tmp_path: Path) -> Iterator[Project]:
    copy = Project(tmp_path)
    yield copy
    for process in copy.processes:
        process.kill()


@pytest.fixture(scope="session")
def chromium() -> Iterator[Any]:
    api = import_module("playwright.sync_api")
    api.expect.set_options(timeout=_SECONDS * 250)
    with api.sync_playwright() as playwright:
        try:
            started = playwright.chromium.launch(
                executable_path=_JOB["chromium"], args=["--disable-background-networking"]
            )
        except api.Error as error:
            pytest.exit(f"Chromium did not start: {error.message.splitlines()[0]}", _MACHINE_TROUBLE)
        yield started
        started.close()


@pytest.fixture
def browse(chromium: Any) -> Iterator[Any]:
    """Opens a Playwright page at an address, as one more visitor. It answers OK to any dialog."""
    pages = []

    def visit(url: str) -> Any:
        page = chromium.new_page()
        pages.append(page)
        page.set_default_timeout(_SECONDS * 500)
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(url)
        return page

    yield visit
    for page in pages:
        page.close()
