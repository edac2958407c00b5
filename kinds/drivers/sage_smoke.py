"""What a driver reports. It fails by exiting 1, with the program's own traceback as the last thing on stderr."""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from typing import Literal, NoReturn

REPORTS = Path(os.environ["SAGE_REPORTS"])


def _append(name: str, text: str) -> None:
    with (REPORTS / name).open("ab") as report:
        report.write(f"{text}\n".encode("utf-8", "replace"))


def transcribe(text: str) -> None:
    _append("transcript.txt", text)


def result(text: str) -> None:
    """Once this is called, even with no text, stdout no longer counts as the program's result."""
    _append("results.txt", text)


def replied(path: str, status: int) -> None:
    _append("statuses.txt", f"{status} {path}")


def warn(sentence: str) -> None:
    """Only for what casts no doubt on the program."""
    _append("notes.txt", sentence)


def remark(kind: Literal["doubt", "gap", "shallow"], sentence: str, flaws: dict[str, str] | None = None) -> None:
    """The kinds are those of `Remark` in the state."""
    _append("remarks.jsonl", json.dumps({"kind": kind, "text": sentence, "flaws": list((flaws or {}).items())}))


def passed(name: str) -> None:
    """A check's name reads on from "it", as "answers GET /" does."""
    _append("smoke.jsonl", json.dumps({"name": name, "passed": True}))


def fail(name: str, detail: str, stderr: str = "") -> NoReturn:
    """`stderr` is the program's."""
    _append("smoke.jsonl", json.dumps({"name": name, "passed": False, "detail": detail[:600]}))
    sys.stderr.write(stderr[-20_000:])
    sys.exit(1)
