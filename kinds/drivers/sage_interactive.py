"""Starts a program, and sees that it shows a question and waits for the answer.

Arguments: the time limit, `must-ask` or `may-ask`, and what follows `python`.
"""

from __future__ import annotations

import sys
import threading
import time

import sage_hosting as hosting
import sage_smoke as smoke

ASKS = "starts and asks"
GOES_ON = "goes on without an answer"
_MOST_READS = 100
_SECONDS_OF_ASKING_AGAIN = 3
_LONGEST_TRANSCRIPT = 20_000


class Terminal:
    def __init__(self, seconds: float) -> None:
        self.deadline = time.monotonic() + seconds * 0.7
        self.shown = b""
        self.reads = 0
        self.asked_at: float | None = None
        self.read_a_blank = False
        """Unlike input(), sys.stdin gives "" at its end, which a program takes for an answer."""

    def on_write(self, data: bytes) -> None:
        if len(self.shown) < _LONGEST_TRANSCRIPT:
            self.shown += data

    def on_read(self) -> None:
        self.reads += 1
        caller = sys._getframe(2)
        self.read_a_blank |= "input" not in caller.f_code.co_names
        if self.asked_at is None and self.shown.strip():
            self._note_the_question()
        keeps_asking = self.asked_at is not None and time.monotonic() - self.asked_at > _SECONDS_OF_ASKING_AGAIN
        if self.asked_at is not None and (keeps_asking or self.reads > _MOST_READS):
            hosting.leave(0)
        if self.reads > _MOST_READS:
            smoke.fail(ASKS, "it reads the keyboard again and again, and shows no question")

    def _note_the_question(self) -> None:
        self.asked_at = time.monotonic()
        smoke.transcribe(self.shown.decode("utf-8", "replace"))
        smoke.passed(ASKS)
        timer = threading.Timer(max(self.deadline - self.asked_at, 0), self._stop)
        timer.daemon = True
        timer.start()

    def _stop(self) -> None:
        smoke.remark("shallow", "It was still running long after its input had ended, and was stopped.")
        hosting.leave(0)


def main(seconds: float, must_ask: bool, arguments: list[str]) -> None:
    terminal = Terminal(seconds)
    hosting.watch_screen(terminal.on_write)
    hosting.watch_keyboard(terminal.on_read)
    ending = hosting.host(arguments)
    if terminal.asked_at is not None:
        ran_out = terminal.read_a_blank or isinstance(ending, (EOFError, SystemExit))
        if ending and not ran_out and not isinstance(ending.__context__, EOFError):
            hosting.fail_with(GOES_ON, ending)
        return
    smoke.transcribe(terminal.shown.decode("utf-8", "replace"))
    if must_ask and terminal.reads:
        smoke.fail(ASKS, "it waits for the keyboard before it has shown any question")
    if ending:
        hosting.fail_with(ASKS, ending)
    if must_ask:
        smoke.fail(ASKS, "it ended without reading the keyboard; it must ask even when stdin is not a terminal")


if __name__ == "__main__":
    main(float(sys.argv[1]), sys.argv[2] == "must-ask", sys.argv[3:])
