"""Plays a pygame game for some seconds, and then closes its window.

Arguments: the time limit, `must-play`, `may-end` or `close-at-once`, and what follows `python`.
"""

from __future__ import annotations

import importlib
import subprocess
import sys
import time
import traceback
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import sage_hosting as hosting
import sage_smoke as smoke

DRAWS = "draws something"
PLAYS = "takes key presses"
QUITS = "quits when asked"

# Return and space leave a title screen, and the second space undoes a pause. Each turn is a quarter, as a snake needs.
_KEYS = ["RETURN", "SPACE", "UP", "LEFT", "DOWN", "RIGHT", "w", "a", "s", "d"] * 2
_SECONDS_PER_KEY = 0.2
_MILLISECONDS_OF_A_WAIT = 10
_KEYS_OF_REAL_PLAY = 3
_KEYS_BEFORE_SCREENSHOT = 6
_REQUESTS_TO_QUIT = 3


class Player:
    """Makes its next move when the game asks for events. One that stops asking is left to the time limit."""

    def __init__(self, pygame: Any, seconds: float, keys: list[str]) -> None:
        self.pygame, self.keys = pygame, keys
        self.pressed = self.requests_to_quit = 0
        self._taken: set[int] = set()
        """The numbers of the presses that the game saw."""
        self.has_drawn = False
        self._held: dict[str, Any] = {}
        self._next_move, self._last_press = 0.0, time.monotonic() + seconds * 0.5
        self._patience = min(seconds * 0.3, 12)
        self._first_frame = 0.0
        for module, names, hook in (
            (pygame.display, ("flip", "update"), self._show_frame),
            (pygame.event, ("get", "poll", "wait", "peek", "pump"), self._read_events),
            (pygame.key, ("get_pressed",), self._read_keys),
        ):
            for name in names:
                setattr(module, name, partial(hook, getattr(module, name)))

    @property
    def was_played(self) -> bool:
        return len(self._taken) >= _KEYS_OF_REAL_PLAY

    def _show_frame(self, original: Any, *arguments: Any, **keywords: Any) -> None:
        original(*arguments, **keywords)
        self._first_frame = self._first_frame or time.monotonic()
        if not self._next_move and time.monotonic() - self._first_frame > self._patience:
            _give_up(PLAYS, "it never reads pygame's events, so its window does not respond")
        surface = self.pygame.display.get_surface()
        if surface is not None and not self.has_drawn:
            pixels = self.pygame.image.tostring(surface, "RGB")
            self.has_drawn = pixels != pixels[:3] * (len(pixels) // 3)
            if self.has_drawn and self.keys:
                smoke.passed(DRAWS)
                self._take_screenshot()

    def _take_screenshot(self) -> None:
        if (surface := self.pygame.display.get_surface()) is not None:
            pixels = self.pygame.image.tostring(surface, "RGB")
            picture = self.pygame.image.fromstring(pixels, surface.get_size(), "RGB")
            self.pygame.image.save(picture, f"{smoke.REPORTS}/screenshot.png")

    def _read_events(self, original: Any, *arguments: Any, **keywords: Any) -> Any:
        self._move_if_due()
        if original.__name__ == "wait" and not any([*arguments, *keywords.values()]):
            # It would wait for ever for the next move. And to peek at a posted event takes its attributes away.
            while (result := original(_MILLISECONDS_OF_A_WAIT)).type == self.pygame.NOEVENT:
                self._move_if_due()
        else:
            result = original(*arguments, **keywords)
        events = result if isinstance(result, list) else [result]
        if any(getattr(event, "type", None) == self.pygame.KEYDOWN for event in events):
            self._taken.add(self.pressed)
        return result

    def _read_keys(self, original: Any) -> Any:
        if not self._held:
            return original()
        self._taken.add(self.pressed)
        return _HeldKeys(original(), self._held["key"])

    def _move_if_due(self) -> None:
        now = time.monotonic()
        if now < self._next_move:
            return
        if self._held:
            self._post(self.pygame.KEYUP, self._held)
            self._held = {}
        is_out_of_time = self.pressed >= _KEYS_OF_REAL_PLAY and now > self._last_press
        if self.pressed < len(self.keys) and not is_out_of_time:
            self._press(self.keys[self.pressed])
            self._next_move = now + _SECONDS_PER_KEY
        elif self.requests_to_quit < _REQUESTS_TO_QUIT:
            if not self.requests_to_quit and self.was_played:
                smoke.passed(PLAYS)
            self.requests_to_quit += 1
            self._post(self.pygame.QUIT, {})
            self._next_move = now + self._patience / _REQUESTS_TO_QUIT
        else:
            _give_up(QUITS, "it goes on running after a pygame.QUIT event")

    def _press(self, name: str) -> None:
        key, scancode = getattr(self.pygame, f"K_{name}"), getattr(self.pygame, f"KSCAN_{name.upper()}", 0)
        text = chr(key) if key < 128 else ""
        self._held = {"key": key, "mod": 0, "unicode": text, "scancode": scancode, "window": None}
        self._post(self.pygame.KEYDOWN, self._held)
        self.pressed += 1
        smoke.transcribe(f"> {name.lower()}")
        if self.has_drawn and self.pressed <= _KEYS_BEFORE_SCREENSHOT:
            self._take_screenshot()

    def _post(self, kind: int, attributes: dict[str, Any]) -> None:
        self.pygame.event.post(self.pygame.event.Event(kind, dict(attributes)))


def _give_up(check: str, detail: str) -> None:
    """Shows where the game is, as a traceback."""
    lines = traceback.format_list([frame for frame in traceback.extract_stack() if frame.filename != __file__])
    with suppress(SystemExit):
        smoke.fail(check, detail, f"Traceback (most recent call last):\n{''.join(lines)}TimeoutError: {detail}\n")
    hosting.leave(1)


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


def _judge_play(player: Player, must_play: bool) -> None:
    if not player.has_drawn:
        smoke.fail(DRAWS, "it showed no frame with pygame.display.flip() that has more than one flat colour")
    if not player.was_played:
        fault = "it ended before it had read three keys, as KEYDOWN events or with pygame.key.get_pressed()"
        if must_play:
            smoke.fail(PLAYS, fault)
        smoke.remark("gap", f"The game was not really played: {fault}.")


def main(seconds: float, mode: str, arguments: list[str]) -> None:
    deadline, project = time.monotonic() + seconds, Path.cwd()
    try:
        pygame = importlib.import_module("pygame")
    except ImportError:
        # The program's own import names the line and the package.
        if ending := hosting.host(arguments):
            hosting.fail_with(DRAWS, ending)
        smoke.fail(DRAWS, "it does not use pygame")
    player = Player(pygame, seconds, [] if mode == "close-at-once" else _KEYS)
    if ending := hosting.host(arguments):
        hosting.fail_with(QUITS if player.requests_to_quit else PLAYS if player.has_drawn else DRAWS, ending)
    if player.keys:
        _judge_play(player, mode == "must-play")
    if player.requests_to_quit > 1:
        smoke.warn(f"The game ended only after its window had been closed {player.requests_to_quit} times.")
    if player.requests_to_quit:
        smoke.passed(QUITS)
    elif player.was_played:
        # The game was over before its window could be closed.
        smoke.passed(PLAYS)
        again = [sys.executable, __file__, str(deadline - time.monotonic()), "close-at-once", *arguments]
        sys.exit(subprocess.run(again, stdout=subprocess.DEVNULL, cwd=project).returncode)


if __name__ == "__main__":
    main(float(sys.argv[1]), sys.argv[2], sys.argv[3:])
