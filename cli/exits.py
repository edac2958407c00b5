"""Exit codes, and errors as one sentence."""

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

import typer

from ..state.errors import InputError, sentence_for


class ExitCode(IntEnum):
    VERIFIED = 0
    NOT_SOLVED = 1
    BAD_INPUT = 2
    RESUMABLE = 3
    INTERRUPTED = 130


@contextmanager
def reporting_errors(as_json: bool) -> Iterator[None]:
    try:
        yield
    except (typer.Exit, BrokenPipeError):
        raise
    except (Exception, KeyboardInterrupt) as error:
        if os.environ.get("SAGE_DEBUG"):
            traceback.print_exc()
        raise typer.Exit(_report(error, as_json)) from None


def warn_of_ignored_settings() -> None:
    from ..config import Config
    from ..state.text import visible

    for warning in Config.load().warnings:
        print(f"warning: {visible(warning)}", file=sys.stderr)


def _report(error: BaseException, as_json: bool) -> ExitCode:
    from ..state.run import Result
    from ..state.text import one_line

    if isinstance(error, KeyboardInterrupt):
        code, result = ExitCode.INTERRUPTED, Result(status="interrupted", stop_reason="interrupted")
    elif isinstance(error, InputError):
        code, result = ExitCode.BAD_INPUT, Result(status="failed", stop_reason="bad_input")
    else:
        code, result = ExitCode.RESUMABLE, Result(status="interrupted", stop_reason="unavailable")
    sentence = one_line(sentence_for(error))
    print(sentence if code is ExitCode.INTERRUPTED else f"error: {sentence}", file=sys.stderr)
    if resumable := getattr(error, "result", None):
        result = resumable
        print(f"Nothing is lost. To go on: sage resume {result.run_id}", file=sys.stderr)
    if as_json:
        print(result.model_copy(update={"warnings": [*result.warnings, sentence]}).as_json())
    return code
