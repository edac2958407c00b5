"""Plays a pygame game for some seconds, and then closes its window.

Arguments: the time limit, `must-play`, `may-end` or `close-at-once`, and what follows `python`.
"""

from __future__ import annotations

import importlib
import subprocess
import sys
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from typing import Any, Callable

    from . import sage_hosting as hosting
    from . import sage_smoke as smoke
else:
    import sage_hosting as hosting
    import sage_smoke as smoke

DRAWS = "draws something"
PLAYS = "takes key presses"
QUITS = "quits when asked"

# Return and space leave a title screen, and the second space undoes a pause. Each turn is a quarter, as a snake needs.
_KEYS = ["RETURN", "SPACE", "UP", "LEFT", "DOWN", "RIGHT", "w", "a", "s", "d"] * 2
_SECONDS_PER_KEY = 0.2
_KEYS_OF_REAL_PLAY = 3
_KEYS_BEFORE_SCREENSHOT = 6
_REQUESTS_TO_QUIT = 3


class Player:
    """Its hooks run in the game's thread, and `_play` in another, since a game may block while it waits for events."""

    def __init__(self, pygame: Any, seconds: float, keys: list[str]) -> None:
        self.pygame, self.keys = pygame, keys
        self.deadline = time.monotonic() + seconds * 0.5
        self.patience = min(seconds * 0.3, 12)
        self.frames = 0
        self.has_drawn = False
        self.held: int | None = None
        self.pressed = 0
        self.taken: set[int] = set()
        """The numbers of the presses that the game saw."""
        self.requests_to_quit = 0
        self.started, self.polled, self.ended = threading.Event(), threading.Event(), threading.Event()
        self._looked_at = -1
        self._verdict = threading.Lock()

    def sit_down(self) -> None:
        for name in ("flip", "update"):
            _after(self.pygame.display, name, self._on_frame)
        for name in ("get", "poll", "wait", "peek", "pump"):
            _after(self.pygame.event, name, self._on_events, before=self._on_poll)
        _after(self.pygame.key, "get_pressed", self._with_held_key)
        threading.Thread(target=self._play, daemon=True).start()

    def get_up(self) -> None:
        self.ended.set()
        self._verdict.acquire()

    def _on_frame(self, result: Any) -> Any:
        self.frames += 1
        self.started.set()
        is_due = self._looked_at < self.pressed <= _KEYS_BEFORE_SCREENSHOT
        surface = self.pygame.display.get_surface()
        if surface is not None and (is_due or not self.has_drawn):
            pixels = self.pygame.image.tostring(surface, "RGB")
            if pixels != pixels[:3] * (len(pixels) // 3):
                self.has_drawn, self._looked_at = True, self.pressed
                if self.keys:
                    picture = self.pygame.image.fromstring(pixels, surface.get_size(), "RGB")
                    self.pygame.image.save(picture, f"{smoke.REPORTS}/screenshot.png")
        return result

    def _on_poll(self) -> None:
        self.started.set()
        self.polled.set()

    def _on_events(self, result: Any) -> Any:
        events = result if isinstance(result, list) else [result]
        if any(getattr(event, "type", None) == self.pygame.KEYDOWN for event in events):
            self.taken.add(self.pressed)
        return result

    def _with_held_key(self, real: Any) -> Any:
        if self.held is None:
            return real
        self.taken.add(self.pressed)
        return _HeldKeys(real, self.held)

    def _post(self, kind: int, **attributes: object) -> None:
        self.polled.clear()
        with suppress(self.pygame.error):  # the game may be between two windows
            self.pygame.event.post(self.pygame.event.Event(kind, attributes))

    def _press(self, name: str) -> None:
        key = getattr(self.pygame, f"K_{name}")
        text = chr(key) if key < 128 else ""
        scancode = getattr(self.pygame, f"KSCAN_{name.upper()}", 0)
        attributes = {"key": key, "mod": 0, "unicode": text, "scancode": scancode, "window": None}
        self.pressed += 1
        self.held = key
        self._post(self.pygame.KEYDOWN, **attributes)
        time.sleep(_SECONDS_PER_KEY)
        if self.pressed not in self.taken:
            self.polled.wait(self.patience / 4)
        self.held = None
        self._post(self.pygame.KEYUP, **attributes)

    def _play(self) -> None:
        self.started.wait()
        if not self.polled.wait(self.patience):
            self._give_up(PLAYS, "it never reads pygame's events, so its window does not respond")
        for name in self.keys:
            if self.ended.is_set() or (self.pressed >= _KEYS_OF_REAL_PLAY and time.monotonic() > self.deadline):
                break
            self._press(name)
        while self.requests_to_quit < _REQUESTS_TO_QUIT and not self.ended.is_set():
            self.requests_to_quit += 1
            self._post(self.pygame.QUIT)
            self.ended.wait(self.patience / _REQUESTS_TO_QUIT)
        self._give_up(QUITS, "it goes on running after a pygame.QUIT event")

    def _give_up(self, check: str, detail: str) -> None:
        """Shows where the game is, as a traceback. Waits for ever if the game has ended."""
        self._verdict.acquire()
        stack = traceback.extract_stack(sys._current_frames()[threading.main_thread().ident or 0])
        lines = traceback.format_list([frame for frame in stack if frame.filename != __file__])
        if check == QUITS and self.keys:
            self.report_play()
        with suppress(SystemExit):
            smoke.fail(check, detail, f"Traceback (most recent call last):\n{''.join(lines)}TimeoutError: {detail}\n")
        hosting.leave(1)

    def report_play(self) -> None:
        smoke.transcribe(f"Pressed: {' '.join(self.keys[: self.pressed]).lower()}\nFrames shown: {self.frames}")
        if self.has_drawn:
            smoke.passed(DRAWS)
        if len(self.taken) >= _KEYS_OF_REAL_PLAY:
            smoke.passed(PLAYS)


class _HeldKeys:
    """What pygame.key.get_pressed() gives while one key is down."""

    def __init__(self, real: Any, held: int) -> None:
        self._real, self._held = real, held

    def __getitem__(self, key: int) -> bool:
        return bool(self._real[key]) or key == self._held

    def __len__(self) -> int:
        return len(self._real)

    def __iter__(self) -> Any:
        return (index == self._held % len(self) for index in range(len(self)))


def _after(module: Any, name: str, hook: Callable[[Any], Any], before: Callable[[], None] | None = None) -> None:
    original = getattr(module, name)

    def watched(*arguments: Any, **keywords: Any) -> Any:
        if before:
            before()
        return hook(original(*arguments, **keywords))

    setattr(module, name, watched)


def _judge_play(player: Player, must_play: bool) -> None:
    player.report_play()
    if not player.has_drawn:
        blank = "every frame that it showed is one flat colour"
        smoke.fail(DRAWS, blank if player.frames else "it ended without showing a frame with pygame.display.flip()")
    if len(player.taken) >= _KEYS_OF_REAL_PLAY:
        return
    if player.requests_to_quit:
        fault = "it reads neither KEYDOWN events nor pygame.key.get_pressed()"
    else:
        fault = f"it ended by itself after {player.frames} frames, before it could be played"
    if must_play:
        smoke.fail(PLAYS, fault)
    smoke.warn(f"The game was not really played: {fault}.")


def _fail_where_it_stopped(player: Player, ending: BaseException) -> None:
    if player.requests_to_quit:
        if player.keys:
            player.report_play()
        hosting.fail_with(QUITS, ending)
    if player.has_drawn and player.keys:
        smoke.passed(DRAWS)
    hosting.fail_with(PLAYS if player.has_drawn else DRAWS, ending)


def main(seconds: float, mode: str, arguments: list[str]) -> None:
    started, project = time.monotonic(), Path.cwd()
    try:
        pygame = importlib.import_module("pygame")
    except ImportError:
        # The program's own import names the line and the package.
        if ending := hosting.host(arguments):
            hosting.fail_with(DRAWS, ending)
        smoke.fail(DRAWS, "it does not use pygame")
    player = Player(pygame, seconds, [] if mode == "close-at-once" else _KEYS)
    player.sit_down()
    ending = hosting.host(arguments)
    player.get_up()
    if ending:
        _fail_where_it_stopped(player, ending)
    if player.keys:
        _judge_play(player, mode == "must-play")
    if player.requests_to_quit > 1:
        smoke.warn(f"The game ended only after its window had been closed {player.requests_to_quit} times.")
    if player.requests_to_quit:
        smoke.passed(QUITS)
    elif len(player.taken) >= _KEYS_OF_REAL_PLAY:
        # The game was over before its window could be closed.
        left = seconds - (time.monotonic() - started)
        again = [sys.executable, __file__, str(left), "close-at-once", *arguments]
        sys.exit(subprocess.run(again, stdout=subprocess.DEVNULL, cwd=project).returncode)


if __name__ == "__main__":
    main(float(sys.argv[1]), sys.argv[2], sys.argv[3:])
