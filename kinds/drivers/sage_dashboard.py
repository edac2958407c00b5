"""Opens a Streamlit app under AppTest, and tries each option of each widget. Arguments: time limit, script, its own."""

from __future__ import annotations

import heapq
import runpy
import sys
import threading
import time
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

if TYPE_CHECKING:
    from ...sandbox.probe.sage_widgets import Choice, choices_on, choose, shown_on
    from . import sage_smoke as smoke
else:
    import sage_smoke as smoke
    from sage_widgets import Choice, choices_on, choose, shown_on

_MOST_CHOICES = 200
_DEEPEST = 4
_OPTIONS_IN_A_TURN = 10
_OPENS = "opens"


class _Waiting(NamedTuple):
    """Ordered so that a long list of options takes turns with the other widgets."""

    turn: int
    number: int
    path: tuple[Choice, ...]


class _Visit:
    def __init__(self, script: Path, limit: float, started: float) -> None:
        self.script = script
        self.limit = limit
        self.started = started
        self.errors = _collected_errors()
        self.waiting: list[_Waiting] = []
        self.seen: set[Choice] = set()
        self.tried: dict[str, None] = {}
        self.app: Any = None
        self.path: tuple[Choice, ...] = ()

    def open(self) -> None:
        """A new browser session. One that hangs is left to the time limit, which shows where."""
        testing = import_module("streamlit.testing.v1")
        self.app = testing.AppTest.from_file(str(self.script), default_timeout=self.limit * 2)
        self.app.run()
        self.path = ()
        if self.errors:
            _crash(_OPENS, "before any choice", self.errors[0])

    def explore(self) -> None:
        self._note_choices()
        for _ in range(_MOST_CHOICES):
            if not self.waiting or time.monotonic() - self.started > self.limit * 0.5:
                break
            if self._follow(heapq.heappop(self.waiting).path):
                self._note_choices()
        self._report_widgets()
        if self.waiting:
            example = self.waiting[0].path[-1]
            smoke.warn(f"Time or count ran out with {len(self.waiting)} choices untried, such as {example}.")

    def _note_choices(self) -> None:
        if len(self.path) >= _DEEPEST:
            return
        for position, choice in choices_on(self.app):
            if choice not in self.seen:
                self.seen.add(choice)
                turn = position // _OPTIONS_IN_A_TURN + len(self.path)
                heapq.heappush(self.waiting, _Waiting(turn, len(self.seen), (*self.path, choice)))

    def _follow(self, path: tuple[Choice, ...]) -> bool:
        """False if a choice is no longer there, as when a button has deleted its row."""
        is_next_option = bool(self.path) and self.path[:-1] == path[:-1] and self.path[-1].widget == path[-1].widget
        if is_next_option and self._make(path):
            return True
        if self.path:
            self.open()
        return all(self._make(path[:length]) for length in range(1, len(path) + 1))

    def _make(self, path: tuple[Choice, ...]) -> bool:
        choice, steps = path[-1], ", then ".join(map(str, path))
        try:
            if not choose(self.app, choice, self.limit * 0.35):
                return False
        except RuntimeError as error:
            if "timed out" not in str(error):
                raise
            if choice.option:
                smoke.fail(f"takes {choice.widget.name}", f"it never finishes drawing after {steps}")
            smoke.warn(f"The app was still at work after {steps}, and was not waited for.")
            self.path = path
            return False
        self.path = path
        if self.errors:
            self.tried.pop(choice.widget.name, None)
            self._report_widgets()
            _crash(f"takes {choice.widget.name}", steps, self.errors[0])
        self.tried[choice.widget.name] = None
        smoke.transcribe(f"> {steps}")
        return True

    def _report_widgets(self) -> None:
        unfinished = {waiting.path[-1].widget.name for waiting in self.waiting}
        for name in self.tried:
            if name not in unfinished:
                smoke.passed(f"takes {name}")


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
        smoke.warn("This Streamlit is older than AppTest (1.28), so the app ran once and no widget was tried.")
        runpy.run_path(str(script), run_name="__main__")
        return
    visit = _Visit(script, limit, started)
    visit.open()
    shown = shown_on(visit.app)
    if not shown:
        smoke.fail(_OPENS, "the page is empty")
    smoke.passed(_OPENS)
    smoke.transcribe("\n".join(shown[:60]))
    smoke.result("\n".join(shown))
    for error in visit.app.error[:1]:
        smoke.warn(f"The page opens with an error message: {' '.join(error.value.split())[:200]}")
    visit.explore()


if __name__ == "__main__":
    main()
