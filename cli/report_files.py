"""The files of `--junit` and `--summary`. An earlier run's verdict never stays in one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

import typer

from ..runs.junit import junit
from ..runs.summary import summary, unfinished_summary
from ..runs.wording import STOP_REASONS
from ..state.errors import InputError, sentence_for
from ..state.run import Result, RunState
from ..workspace.files import Bodies, ProjectFiles
from ..workspace.modes import mode_for_quoting, modes_of, write_report


class ReportFlags(Protocol):
    junit: Path | None
    summary: Path | None


@contextmanager
def also_after_an_error(flags: ReportFlags) -> Iterator[None]:
    paths = [path for path in (flags.junit, flags.summary) if path]
    if len(paths) > len({path.resolve() for path in paths}):
        raise InputError("--junit and --summary name the same file.")
    for path in paths:
        _empty(path)
    try:
        yield
    except typer.Exit:
        raise
    except BaseException as error:
        with suppress(OSError):
            _write_unfinished(flags, getattr(error, "result", None) or Result(status="failed"), sentence_for(error))
        raise


def write_reports(flags: ReportFlags, result: Result, state: RunState, bodies: Bodies) -> None:
    if result.status not in ("verified", "failed"):
        _write_unfinished(flags, result, f"It stopped because {STOP_REASONS.get(result.stop_reason, 'it failed')}.")
        return
    modes = modes_of(ProjectFiles(state.project, bodies), state.spec)
    allowed = mode_for_quoting(modes, modes)  # a failure may quote any file
    if flags.junit:
        _write(flags.junit, junit(result, state.seconds), allowed)
    if flags.summary:
        _write(flags.summary, summary(result, state, bodies).encode(), allowed)


def _write_unfinished(flags: ReportFlags, result: Result, reason: str) -> None:
    if flags.junit:
        _write(flags.junit, junit(result, error=reason))
    if flags.summary:
        _write(flags.summary, unfinished_summary(reason).encode())


def _empty(path: Path) -> None:
    """A new file is not made yet, since it may lie in the project, or in an output folder that must be empty."""
    nearest = next(place for place in (path, *path.absolute().parents) if os.path.lexists(place))
    if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
        raise InputError(f"{path} cannot be written: name a file in a folder that you may write to.")
    if path.is_file():
        path.write_bytes(b"")


def _write(path: Path, body: bytes, allowed: int = 0o666) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_report(path, body, allowed, replace=True)
