"""Opens a Streamlit app under AppTest, and tries each option of each widget. Arguments: time limit, script, its own."""

from __future__ import annotations

import runpy
import sys
import threading
import time
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

import sage_smoke as smoke
from sage_widgets import Choice, choices_on, choose, shown_on

_MOST_CHOICES = 200
_DEEPEST = 4
_OPTIONS_IN_A_TURN = 10
_OPENS = "opens"


class _Session:
    """One browser session. An app that hangs as it opens is left to the time limit, which shows where."""

    def __init__(self, script: Path, limit: float, errors: list[BaseException]) -> None:
        self._script, self._limit, self._errors = script, limit, errors
        self._open()

    def _open(self) -> None:
        testing = import_module("streamlit.testing.v1")
        self.app = testing.AppTest.from_file(str(self._script), default_timeout=self._limit * 2).run()
        self._made: tuple[Choice, ...] = ()
        if self._errors:
            _crash(_OPENS, "before any choice", self._errors[0])

    def follow(self, path: tuple[Choice, ...]) -> bool:
        """False if a choice is no longer there, as when a button has deleted its row."""
        is_next_option = bool(self._made) and self._made[:-1] == path[:-1] and self._made[-1].widget == path[-1].widget
        if is_next_option and self._make(path):
            return True
        if self._made:
            self._open()
        return all(self._make(path[:length]) for length in range(1, len(path) + 1))

    def _make(self, path: tuple[Choice, ...]) -> bool:
        self._made, choice, steps = path, path[-1], ", then ".join(map(str, path))
        try:
            is_offered = choose(self.app, choice, self._limit * 0.35)
        except RuntimeError as error:
            if "timed out" not in str(error):
                raise
            if choice.option:
                smoke.fail(f"takes {choice.widget.name}", f"it never finishes drawing after {steps}")
            smoke.remark("gap", f"The app was still at work after {steps}, and was not waited for.")
            return False
        if self._errors:
            _crash(f"takes {choice.widget.name}", steps, self._errors[0])
        if is_offered:
            smoke.transcribe(f"> {steps}")
        return is_offered


def _try_every_option(session: _Session, deadline: float) -> None:
    """Also of the widgets that a choice reveals. A long list of options takes turns with the other widgets."""
    waiting: list[tuple[int, tuple[Choice, ...]]] = [(0, ())]
    seen: set[Choice] = set()
    for _ in range(_MOST_CHOICES + 1):
        _, path = waiting.pop(0)
        if session.follow(path):
            for position, choice in choices_on(session.app):
                if choice not in seen and len(path) < _DEEPEST:
                    seen.add(choice)
                    waiting.append((position // _OPTIONS_IN_A_TURN + len(path), (*path, choice)))
            waiting.sort(key=lambda entry: entry[0])
            if path and path[-1].widget.name not in {untried[-1].widget.name for _, untried in waiting}:
                smoke.passed(f"takes {path[-1].widget.name}")
        if not waiting or time.monotonic() > deadline:
            break
    if waiting:
        smoke.remark("gap", f"Time or count ran out with {len(waiting)} choices untried, such as {waiting[0][1][-1]}.")


def _collected_errors() -> list[BaseException]:
    """AppTest gives only the text of an exception, and diagnosis needs its frames."""
    errors: list[BaseException] = []
    element: Any = import_module("streamlit.elements.exception")
    marshall = element.marshall

    def record(proto: Any, exception: BaseException, *arguments: Any, **options: Any) -> None:
        if exception.__traceback__ and not isinstance(exception, Warning):
            errors.append(exception)
        marshall(proto, exception, *arguments, **options)

    def record_exit(ended: threading.ExceptHookArgs) -> None:
        if isinstance(ended.exc_value, SystemExit) and ended.exc_value.code:
            errors.append(ended.exc_value)
        usual_hook(ended)

    usual_hook, threading.excepthook = threading.excepthook, record_exit
    element.marshall = record
    return errors


def _crash(name: str, detail: str, error: BaseException) -> NoReturn:
    trace = error.__traceback__
    # Streamlit's own frames above the script would make it the suspect in every crash.
    while trace and trace.tb_next and "/streamlit/runtime/" in trace.tb_frame.f_code.co_filename:
        trace = trace.tb_next
    sys.excepthook(type(error), error.with_traceback(trace), trace)
    smoke.fail(name, detail)


def main() -> None:
    started, limit, script = time.monotonic(), float(sys.argv[1]), Path(sys.argv[2]).resolve()
    sys.argv = sys.argv[2:]
    sys.path[0] = str(script.parent)
    compile(script.read_bytes(), str(script), "exec", dont_inherit=True)  # AppTest only logs a syntax error
    if not (Path(import_module("streamlit").__path__[0]) / "testing/v1").is_dir():
        smoke.remark("gap", "This Streamlit is older than AppTest (1.28), so the app ran once and no widget was tried.")
        runpy.run_path(str(script), run_name="__main__")
        smoke.passed(_OPENS)
        return
    session = _Session(script, limit, _collected_errors())
    shown = shown_on(session.app)
    if not shown:
        smoke.fail(_OPENS, "the page is empty")
    smoke.passed(_OPENS)
    smoke.transcribe("\n".join(shown[:60]))
    smoke.result("\n".join(shown))
    for error in session.app.error[:1]:
        smoke.remark("doubt", f"The page opens with an error message: {' '.join(error.value.split())[:200]}")
    _try_every_option(session, deadline=started + limit * 0.5)


if __name__ == "__main__":
    main()
