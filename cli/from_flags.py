"""From flags to the user's choices."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from ..runs.choices import Choices
from ..state.errors import InputError
from ..state.paths import inside_project
from ..state.run import MAX_GOAL_BYTES
from ..state.text import decode, is_binary, one_line, storable, warning_of_a_guess
from .flags import given


def read_goal(goal: str | None, file: str | None) -> str:
    if (goal is None) == (file is None):
        raise InputError(
            'Give one goal: either in words, as in sage run "Print the first ten primes", or with -f FILE.'
        )
    if file is None:
        return str(goal)
    enough = 4 * MAX_GOAL_BYTES + 8  # even as UTF-32, more than this is over the limit
    try:
        with nullcontext(sys.stdin.buffer) if file == "-" else Path(file).open("rb") as source:
            body = source.read(enough)
    except OSError as error:
        raise InputError(f"The goal file {file} cannot be read: {error.strerror}.") from error
    if is_binary(body):
        raise InputError(f"The goal file {file} is not plain text.")
    if guess := warning_of_a_guess(file, body):
        print(f"warning: {one_line(guess)}", file=sys.stderr)
    return decode(body)


def choices_from(*groups: object, output: Path | None = None, **others: Any) -> Choices:
    named = given(*groups) | others
    if any(not text.strip() for text in named.get("expect_output", [])):
        raise InputError("--expect-output needs some text.")
    named["expect_output"] = [storable(text) for text in named.get("expect_output", [])]
    named["expect_files"] = [_expected_file(path) for path in named.get("expect_files", [])]
    named["bug"] = described(named.get("bug"))
    return Choices.of(**named, output_dir=str(output) if output else None)


def described(bug: str | None) -> str | None:
    if bug is not None and not bug.strip():
        raise InputError("--bug needs some words: what you did, what happened and what should have.")
    return bug and bug.strip()


def _expected_file(path: str) -> str:
    try:
        return inside_project(storable(Path(path).as_posix()))
    except ValueError as error:
        raise InputError(f"--expect-file {error}.") from error
