"""Live progress on stderr: a spinner at a terminal, plain lines when piped."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from rich.console import Console, RenderableType
from rich.live import Live
from rich.spinner import Spinner

from ..runs.masked import MaskedRun
from ..runs.timeline import entry_for, step_diff
from ..state.observer import Observer
from ..state.run import RunState
from ..store.runs import StoredRun
from ..store.store import Store
from .terminal import TONES, console, say, show_diff, text

_INDENT = " " * 12
_DIFF_LINES = 14


def show_entry(out: Console, state: RunState, prefix: str, cost: str = "") -> None:
    entry = entry_for(state)
    headline = " ".join(entry.headline.split())
    out.print(text(prefix, "bold") + text(headline, TONES[entry.tone]) + text(cost, "dim"))
    for detail in entry.details:
        say(out, " " * len(prefix) + " ".join(detail.split()), "dim")


def cost_of_step(seconds: float, tokens: int) -> str:
    return f"  ({seconds:.1f} s, {tokens:,} tokens)" if tokens else f"  ({seconds:.1f} s)"


class Progress(Observer):
    def __init__(self, store: Store | None = None, doing: str = "starting") -> None:
        self._store = store
        self._out = console(stderr=True)
        self._run: StoredRun | None = None
        self._node, self._doing, self._since, self._tokens = doing, "", time.monotonic(), 0
        self._tenths_shown: dict[str, int] = {}
        self._spinner = Spinner("dots")
        self._live = Live(console=self._out, get_renderable=self._status, transient=True, redirect_stdout=False)
        self.wants_text = self._out.is_terminal

    def __enter__(self) -> Self:
        if self._out.is_terminal:
            self._live.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._live.stop()

    @contextmanager
    def paused(self) -> Iterator[Console]:
        self.__exit__()
        yield self._out
        self.__enter__()

    def _status(self) -> RenderableType:
        status = f"{self._node}  {time.monotonic() - self._since:.0f} s  {self._doing}"
        self._spinner.update(text=text(status)[: self._out.width - 4])
        return self._spinner

    def began(self, run_id: str) -> None:
        assert self._store is not None
        self._run = self._store.find(run_id)
        self._tokens = self._run.state().usage.tokens
        say(self._out, f"run {run_id}", "dim")

    def started(self, node: str) -> None:
        self._node, self._doing, self._since = node, "", time.monotonic()

    def finished(self, state: RunState) -> None:
        spent, self._tokens = state.usage.tokens - self._tokens, state.usage.tokens
        if state.node == "deliver" or (state.node == "knowledge" and not state.learnt):
            return
        show_entry(self._out, state, f"{state.node:<12}", cost_of_step(time.monotonic() - self._since, spent))
        if self._run and state.repair and not state.repair.redraft:
            show_diff(self._out, step_diff(state, MaskedRun(self._run).blobs, context=0), _INDENT, _DIFF_LINES)

    def line(self, text: str, style: str = "") -> None:
        say(self._out, text, style)

    def note(self, text: str) -> None:
        say(self._out, _INDENT + text, "dim")

    def progress(self, label: str, done: int, total: int) -> None:
        share = done / max(total, 1)
        self._doing = f"{label} {share:.0%}"
        if not self._out.is_terminal and self._tenths_shown.get(label) != int(share * 10):
            self._tenths_shown[label] = int(share * 10)
            self.note(self._doing)

    def text(self, reply_so_far: str) -> None:
        self._doing = " ".join(reply_so_far[-200:].split())[-60:]
