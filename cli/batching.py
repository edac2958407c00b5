"""`sage batch`."""

import json
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

import typer

from ..config import Config
from ..runs.batch.goals import RESULTS, Batch, opened, requests_for
from ..runs.batch.pool import check_parallelism, open_pool
from ..runs.batch.rows import read_sheet
from ..runs.batch.worker import Parallelism
from ..runs.requests import RunRequest, checked_settings
from ..runs.runner import Runner
from ..runs.wording import graded_status
from ..state.account import HEADINGS, account_of
from ..state.errors import UnavailableError, sentence_for
from ..state.options import Settings
from ..state.run import RunState
from ..state.text import shorten
from ..store.store import open_store
from .exits import ExitCode
from .flags import ParallelismFlags
from .progress import Progress
from .terminal import TONES, console, say


def run_batch(file: Path, common: RunRequest, output: Path | None, flags: ParallelismFlags, as_json: bool) -> None:
    config, sheet, err = Config.load(), read_sheet(file), console(stderr=True)
    parallelism = Parallelism(**vars(flags))
    checked_settings(common.settings, RunState())
    requests = requests_for(sheet, common)
    check_parallelism(parallelism, common.settings, config)
    for warning in [*common.warnings, *sorted(sheet.warnings)]:
        say(err, f"warning: {warning}", "yellow")
    folder = (output or Path(f"{file.stem}-projects")).expanduser().resolve()
    with open_store(config) as store, opened(sheet, requests, folder, Runner(config, store)) as batch:
        interrupted = until_stopped(lambda: _run_unfinished(batch, common.settings, parallelism))
        rows = batch.summary()
    counts = Counter(str(row["status"]) for row in rows)
    left = len(rows) - counts["verified"] - counts["failed"]
    tally = f"{counts['verified']} of {len(rows)} passed, {counts['failed']} not solved"
    if left:
        tally += f", {left} unfinished"
    say(console(stderr=as_json), f"{tally}. The projects and {RESULTS} are in {folder}.", "bold")
    grades = Counter(row["assurance"] for row in rows if row["status"] == "verified")
    if grades:
        shown = [f"{heading}: {grades[grade]}." for grade, heading in reversed(HEADINGS.items()) if grades[grade]]
        say(console(stderr=as_json), " ".join(shown))
    if as_json:
        print(json.dumps({"output_dir": str(folder), "runs": rows}))
    if left:
        exit_unfinished(interrupted)
    raise typer.Exit(ExitCode.NOT_SOLVED if counts["failed"] else ExitCode.VERIFIED)


def _run_unfinished(batch: Batch, settings: Settings, parallelism: Parallelism) -> None:
    if not (goals := batch.unfinished()):
        return
    total, config = len(batch.goals), batch.runner.config
    with Progress(doing="batch") as progress, open_pool(parallelism, settings, config, progress) as workers:
        for done, (goal, trouble) in enumerate(workers.run(map(batch.stored, goals)), total - len(goals) + 1):
            result = batch.collect(goal)
            why = shorten(" ".join((trouble or next(iter(result.unmet), "")).split()), 300)
            status, tone = graded_status(result)
            line = f"[{done}/{total}] {status:<23} {goal.run_id}  {goal.name}  {why}"
            progress.line(line.rstrip(), TONES[tone])
            for statement in account_of(result):
                progress.note(shorten(" ".join(f"{statement.sentence} {' | '.join(statement.items)}".split()), 300))


def until_stopped(work: Callable[[], None]) -> bool:
    """Whether Ctrl-C ended the work. After that, or an outage, what has finished is still reported."""
    try:
        work()
    except KeyboardInterrupt as error:
        say(console(stderr=True), sentence_for(error))
        return True
    except UnavailableError as error:
        say(console(stderr=True), f"error: {error}")
    return False


def exit_unfinished(interrupted: bool) -> NoReturn:
    say(console(stderr=True), "Nothing is lost. The same command goes on from here.")
    raise typer.Exit(ExitCode.INTERRUPTED if interrupted else ExitCode.RESUMABLE)
