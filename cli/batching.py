"""`sage batch`."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import typer

from ..config import Config
from ..runs.batch.goals import RESULTS, Batch, opened, requests_for
from ..runs.batch.jobs import Parallelism
from ..runs.batch.pool import check_parallelism, open_pool
from ..runs.batch.rows import read_sheet
from ..runs.requests import checked_settings
from ..runs.runner import Runner
from ..state.errors import UnavailableError, sentence_for
from ..state.options import Settings
from ..state.run import RunState
from ..state.text import shorten
from ..store.store import open_store
from .exits import ExitCode
from .progress import Progress
from .requests import Order
from .terminal import console, say

_STYLES = {"verified": "green", "failed": "red"}


def run_batch(file: Path, order: Order, output: Path | None, spread: Parallelism, as_json: bool) -> None:
    config, sheet, err = Config.load(), read_sheet(file), console(stderr=True)
    common = order.request(config)
    checked_settings(common.settings, RunState())
    requests = requests_for(sheet, common)
    check_parallelism(spread, common.settings, config)
    for warning in [*common.warnings, *(f"{name!r} is not a field, and is ignored." for name in sorted(sheet.ignored))]:
        say(err, f"warning: {warning}", "yellow")
    folder = (output or Path(f"{file.stem}-projects")).expanduser().resolve()
    with open_store(config) as store, opened(sheet, requests, folder, Runner(config, store)) as batch:
        with stopping_early() as stops:
            _run_unfinished(batch, common.settings, spread)
        rows = batch.summary()
    counts = Counter(str(row["status"]) for row in rows)
    left = len(rows) - counts["verified"] - counts["failed"]
    tally = (
        f"{counts['verified']} of {len(rows)} verified, {counts['failed']} not solved"
        + f", {left} unfinished" * bool(left)
    )
    say(console(stderr=as_json), f"{tally}. The projects and {RESULTS} are in {folder}.", "bold")
    if as_json:
        print(json.dumps({"output_dir": str(folder), "runs": rows}))
    raise typer.Exit(unfinished_code(stops) if left else ExitCode.NOT_SOLVED if counts["failed"] else ExitCode.VERIFIED)


def _run_unfinished(batch: Batch, settings: Settings, spread: Parallelism) -> None:
    if not (goals := batch.unfinished()):
        return
    total, config = len(batch.goals), batch.runner.config
    with Progress(doing="batch") as progress, open_pool(spread, settings, config, progress) as workers:
        for done, (goal, trouble) in enumerate(workers.run(map(batch.stored, goals)), total - len(goals) + 1):
            result = batch.collect(goal)
            why = shorten(" ".join((trouble or next(iter(result.unmet), "")).split()), 300)
            line = f"[{done}/{total}] {result.status:<11} {goal.run_id}  {goal.name}  {why}"
            progress.line(line.rstrip(), _STYLES.get(result.status, "yellow"))


@contextmanager
def stopping_early() -> Iterator[list[BaseException]]:
    """What has finished is still reported after Ctrl-C or an outage."""
    stops: list[BaseException] = []
    try:
        yield stops
    except (KeyboardInterrupt, UnavailableError) as error:
        stops.append(error)
        say(console(stderr=True), f"error: {error}" if isinstance(error, UnavailableError) else sentence_for(error))


def unfinished_code(stops: list[BaseException]) -> ExitCode:
    say(console(stderr=True), "Nothing is lost. The same command goes on from here.")
    return ExitCode.INTERRUPTED if any(isinstance(stop, KeyboardInterrupt) for stop in stops) else ExitCode.RESUMABLE
