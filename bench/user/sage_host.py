"""Runs on the project's Python, and works its keyboard, prompt, dashboard, notebook or game for the hidden tests.

Arguments: the mode, the descriptor of a socket to sage_fixtures.py, the entry point, and the probe's folder.
"""

from __future__ import annotations

import ast
import io
import json
import os
import runpy
import socket
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Any, Callable, Iterator

_MODE, _DESCRIPTOR, _ENTRY_POINT, _PROBE_FOLDER = sys.argv[1:]
_CHANNEL = socket.socket(fileno=int(_DESCRIPTOR)).makefile("rwb")
_NO_LIMIT = 10**6  # the tests keep the time
_READS_TO_START = 12  # a new window's own events may be read one at a time
_READS_TO_SETTLE = 3


def _send(value: object) -> None:
    _CHANNEL.write(f"{json.dumps(value, default=str)}\n".encode())
    _CHANNEL.flush()


def _ask(reply: object) -> Any:
    _send(reply)
    return json.loads(_CHANNEL.readline())


def _start_the_program() -> None:
    script = Path(_ENTRY_POINT).resolve()
    sys.argv, sys.path[0] = [_ENTRY_POINT], str(script.parent)
    runpy.run_path(str(script), run_name="__main__")


class _Keyboard(io.RawIOBase):
    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 0

    def readinto(self, buffer: Any) -> int:
        sys.stdout.flush()
        typed = f"{_ask('waiting')}\n".encode()
        buffer[: len(typed)] = typed
        return len(typed)


def keyboard() -> None:
    sys.stdin = io.TextIOWrapper(io.BufferedReader(_Keyboard()), "utf-8")
    _start_the_program()


def prompt() -> None:
    sys.argv, sys.path[0] = [""], str(Path.cwd())
    scope: dict[str, Any] = {"__name__": "__main__"}
    for line in _CHANNEL:
        try:
            statements = ast.parse(json.loads(line))
            last = statements.body[-1]
            if isinstance(last, ast.Expr):
                statements.body.pop()
            exec(compile(statements, "<stdin>", "exec"), scope)
            expression = last.value if isinstance(last, ast.Expr) else None
            value = expression and eval(compile(ast.Expression(expression), "<stdin>", "eval"), scope)
            _send({"raised": [], "value": value})
        except Exception as error:
            _send({"raised": [kind.__name__ for kind in type(error).__mro__], "value": str(error)})


def dashboard() -> None:
    script = Path(_ENTRY_POINT).resolve()
    sys.argv, sys.path[0] = [_ENTRY_POINT], str(script.parent)
    sys.path.append(_PROBE_FOLDER)
    widgets, testing = import_module("sage_widgets"), import_module("streamlit.testing.v1")
    request: list[str] = []
    while True:
        if not request:
            app = testing.AppTest.from_file(str(script), default_timeout=_NO_LIMIT).run()
        else:
            label, option = request
            choices = (choice for _, choice in widgets.choices_on(app) if choice.widget.label == label)
            widgets.choose(app, next(choice for choice in choices if choice.option == repr(option)), _NO_LIMIT)
        lists = [*app.selectbox, *app.radio, *app.multiselect]
        page = {
            "exceptions": [exception.message for exception in app.exception],
            "options": {widget.label: list(widget.options) for widget in lists},
            "metrics": {metric.label: metric.value for metric in app.metric},
            "tables": [_rows(table.value) for table in (*app.dataframe, *app.table)],
            "text": "\n".join(widgets.shown_on(app)),
        }
        request = _ask(page)


def _rows(frame: Any) -> list[dict[str, object]]:
    """A named index is shown as a column."""
    whole = frame.reset_index(drop=not any(frame.index.names))
    return [{str(name): value for name, value in row.items()} for row in whole.to_dict("records")]


def notebook() -> None:
    path = Path(_ENTRY_POINT).resolve()
    book = import_module("nbformat").read(path, as_version=4)
    os.environ["PIP_NO_INDEX"] = "1"  # a cell's `pip install` must not wait for a network
    with tempfile.TemporaryDirectory() as sockets:
        manager = import_module("jupyter_client").AsyncKernelManager(
            kernel_name="python3", transport="ipc", ip=f"{sockets}/k"
        )
        client = import_module("nbclient").NotebookClient(book, km=manager, startup_timeout=_NO_LIMIT)
        client.execute(cwd=path.parent, cleanup_kc=True)
    shown = []
    for cell in book.cells:
        for output in cell.get("outputs", []):
            data = output.get("data", {})
            shown.append(output.get("text") or f"{data.get('text/markdown') or data.get('text/plain', '')}\n")
    _send("".join(shown))


class _Player:
    """Takes one step whenever the game reads its events, so a slow machine changes nothing."""

    def __init__(self, pygame: Any) -> None:
        self.pygame = pygame
        self.frame: Any = None
        self.held: int | None = None
        self.steps = self._play()

    def __getitem__(self, key: int) -> bool:
        """It is also what pygame.key.get_pressed() gives."""
        return key == self.held

    def reading(self, read: Callable[..., Any]) -> Callable[..., Any]:
        def stepped(*arguments: Any, **keywords: Any) -> Any:
            next(self.steps)
            return read(*arguments, **keywords)

        return stepped

    def showing(self, show: Callable[..., Any]) -> Callable[..., Any]:
        def seen(*arguments: Any, **keywords: Any) -> Any:
            self.frame = self.pygame.display.get_surface().copy()
            return show(*arguments, **keywords)

        return seen

    def _play(self) -> Iterator[int]:
        pygame = self.pygame
        yield from range(_READS_TO_START)
        reply = pygame.display.get_caption()[0]
        while True:
            action, subject = _ask(reply)
            if action == "look":
                is_drawn = self.frame and all(map(self.frame.get_rect().collidepoint, subject))
                reply = [list(self.frame.get_at(point))[:3] for point in subject] if is_drawn else None
                continue
            if action == "close":
                yield from self._after(pygame.QUIT)
            else:
                self.held = key = pygame.key.key_code(subject)
                details = {"key": key, "mod": 0, "unicode": chr(key) if key < 128 else "", "scancode": 0}
                yield from self._after(pygame.KEYDOWN, **details)
                self.held = None
                yield from self._after(pygame.KEYUP, **details)
            reply = pygame.display.get_caption()[0]

    def _after(self, kind: int, **details: object) -> Iterator[int]:
        self.pygame.event.post(self.pygame.event.Event(kind, details))
        yield from range(_READS_TO_SETTLE)


def game() -> None:
    os.environ.update(SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy")
    pygame: Any = import_module("pygame")
    player, events, display = _Player(pygame), pygame.event, pygame.display
    events.get, events.poll = player.reading(events.get), player.reading(events.poll)
    events.wait = lambda timeout=0: events.poll()  # a wait would otherwise outlast the player's turn
    display.flip, display.update = player.showing(display.flip), player.showing(display.update)
    pygame.key.get_pressed = lambda: player
    _start_the_program()


if __name__ == "__main__":
    {"keyboard": keyboard, "prompt": prompt, "dashboard": dashboard, "notebook": notebook, "game": game}[_MODE]()
