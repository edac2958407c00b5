"""Runs a command-line tool, and asks it and each of its subcommands for help.

Arguments: the time limit, the user's own command or "", and what follows `python`.
"""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

import sage_smoke as smoke

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from typing import Any, NoReturn

_HOST = Path(__file__).with_name("sage_parsers.py")
_REPORT = smoke.REPORTS / "parser.json"
_USAGE_ERROR = 2
_MOST_COMMANDS = 60


class Call:
    """One run of the tool."""

    def __init__(self, line: str, command: list[str], **variables: str) -> None:
        _REPORT.write_text("{}", encoding="utf-8")
        started = time.monotonic()
        ran = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env={**os.environ, **variables},
        )
        self.seconds = time.monotonic() - started
        self.code, self.stdout, self.stderr = ran.returncode, ran.stdout, ran.stderr
        self.said = (ran.stdout + ran.stderr).strip()
        report = json.loads(_REPORT.read_bytes())
        self.parser: dict[str, Any] = report.get("parser") or {}
        shows_a_traceback = "Traceback (most recent call last):" in self.said
        self.crashed = report.get("crashed") or self.code < 0 or (self.code != 0 and shows_a_traceback)
        smoke.transcribe(f"$ {line}\n{self.said[:4000]}\n")

    @classmethod
    def of(cls, start: list[str], *words: str) -> Call:
        command = [sys.executable, str(_HOST), str(_REPORT), *start, *words]
        return cls(shlex.join(["python", *start, *words]), command)

    @property
    def is_usage_error(self) -> bool:
        if self.crashed or self.code == 0:
            return False
        return self.code == _USAGE_ERROR or bool(self.parser) or "usage:" in self.said.lower()

    def pass_on(self) -> None:
        sys.stdout.write(self.stdout)
        sys.stderr.write(self.stderr)

    def fail(self, check: str) -> NoReturn:
        detail = "it crashed" if self.crashed else f"it exited with code {self.code}: {self.said[-300:] or 'no output'}"
        smoke.fail(check, detail, self.stderr)


def _run_own(command: str) -> None:
    """The user chose these arguments, so a refusal of them is a failure."""
    call, check = Call(command, ["/bin/sh", "-c", command], SAGE_RECORD_DEATH="1"), f"runs {command}"
    if call.code:
        sys.stdout.write(call.stdout)
        call.fail(check)
    call.pass_on()
    smoke.passed(check)


def _run_bare(start: list[str]) -> None:
    call, check = Call.of(start), "starts with no arguments"
    if call.crashed or (call.code and not call.said):
        sys.stdout.write(call.stdout)
        call.fail(check)
    if call.code and not call.is_usage_error:
        smoke.remark(
            "shallow", f"With no arguments it exits with code {call.code}, saying: {call.said.splitlines()[-1][:200]}"
        )
    if call.is_usage_error or call.said.lower().startswith("usage:"):
        smoke.result("")
    call.pass_on()
    smoke.passed(check)


def _ask_for_help(start: list[str], deadline: float) -> None:
    waiting: list[tuple[list[str], dict[str, Any]]] = [([], {})]
    for number, (words, parent) in enumerate(waiting, 1):
        call, check = Call.of(start, *words, "--help"), f"answers {shlex.join([*words, '--help'])}"
        # In `tool FILE add`, the word `add` alone never gets to its subcommand.
        is_out_of_reach = parent.get("needs_values") and not call.crashed and (call.code or call.parser == parent)
        has_no_help = call.is_usage_error and call.parser.get("has_help") is False
        if is_out_of_reach or has_no_help:
            smoke.remark(
                "shallow", f"`{shlex.join([*words, '--help'])}` was not checked: the tool does not take that by itself."
            )
        elif call.code or not call.said:
            call.fail(check)
        else:
            smoke.passed(check)
            waiting.extend(([*words, name], call.parser) for name in call.parser.get("commands", []))
        left = len(waiting) - number
        if left and (number >= _MOST_COMMANDS or time.monotonic() + 2 * call.seconds > deadline):
            smoke.remark(
                "shallow", f"The help of {left} more subcommands was not checked, to keep within the time limit."
            )
            return


def main(seconds: float, command: str, start: list[str]) -> None:
    deadline = time.monotonic() + seconds * 0.8
    # First, so that it finds the project's files as they were given.
    if command:
        _run_own(command)
    else:
        _run_bare(start)
    _ask_for_help(start, deadline)


if __name__ == "__main__":
    main(float(sys.argv[1]), sys.argv[2], sys.argv[3:])
