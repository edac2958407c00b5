"""Exit codes, and errors as one sentence."""

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import TYPE_CHECKING

import typer

from ..state.errors import InputError, sentence_for

if TYPE_CHECKING:
    from ..state.run import Result


class ExitCode(IntEnum):
    VERIFIED = 0
    NOT_SOLVED = 1
    BAD_INPUT = 2
    RESUMABLE = 3
    INTERRUPTED = 130


def finish(result: "Result", as_json: bool) -> None:
    if as_json:
        print(result.as_json())
    codes = {"verified": ExitCode.VERIFIED, "failed": ExitCode.NOT_SOLVED}
    raise typer.Exit(codes.get(result.status, ExitCode.RESUMABLE))


@contextmanager
def reporting_errors(as_json: bool = False) -> Iterator[None]:
    try:
        yield
    except (typer.Exit, BrokenPipeError):
        raise
    except (Exception, KeyboardInterrupt) as error:
        if os.environ.get("SAGE_DEBUG"):
            traceback.print_exc()
        raise typer.Exit(_report(error, as_json)) from None


def _report(error: BaseException, as_json: bool) -> ExitCode:
    from ..state.run import Result
    from ..state.text import visible

    interrupted, bad_input = isinstance(error, KeyboardInterrupt), isinstance(error, InputError)
    sentence = visible(sentence_for(error))
    print(sentence if interrupted else f"error: {sentence}", file=sys.stderr)
    result: Result | None = getattr(error, "result", None)
    if result is not None:
        print(f"Nothing is lost. To go on: sage resume {result.run_id}", file=sys.stderr)
    elif bad_input:
        result = Result(status="failed", stop_reason="bad_input")
    else:
        result = Result(status="interrupted", stop_reason="interrupted" if interrupted else "unavailable")
    if as_json:
        print(result.model_copy(update={"warnings": [*result.warnings, sentence]}).as_json())
    return ExitCode.INTERRUPTED if interrupted else ExitCode.BAD_INPUT if bad_input else ExitCode.RESUMABLE
