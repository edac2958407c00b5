"""The work of `sage bench run` and `sage bench verify`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import typer

from ..bench.arms import chosen_arms, uses_model
from ..bench.ledger import Ledger
from ..bench.records import Setup, Suite
from ..bench.setups import extended, setup_for, unfinished
from ..bench.task import Task, load_tasks
from ..bench.trials import Sample
from ..bench.verifying import verify
from ..config import Config, key_for
from ..llm.sharing import model_name
from ..runs.batch.goals import alone
from ..runs.batch.jobs import Parallelism
from ..runs.batch.pool import check_parallelism, open_pool
from ..runs.requests import RunRequest, checked_settings
from ..state.run import RunState
from ..store.store import open_store
from .batching import stopping_early, unfinished_code
from .bench_report import show_report
from .exits import ExitCode
from .progress import Progress
from .requests import Order
from .terminal import console, say


@dataclass(frozen=True)
class Experiment:
    name: str | None
    suite: Suite
    tasks: Sequence[Task]
    arms: Sequence[str]
    samples: int


def run_benchmark(experiment: Experiment, order: Order, spread: Parallelism, as_json: bool) -> None:
    config = Config.load()
    request = order.request(config)
    setup = _setup(experiment, request, spread, config)
    with open_store(config) as store, alone(store, f"bench-{setup.name}", f"The benchmark {setup.name}"):
        ledger = Ledger(store.database)
        ledger.save(extended(next((known for known in ledger.setups() if known.name == setup.name), None), setup))
        say(console(stderr=True), f"benchmark {setup.name}", "dim")
        with stopping_early() as stops:
            _run(list(unfinished(setup, experiment.tasks, request.settings, ledger)), spread, config, ledger)
        left = any(unfinished(setup, experiment.tasks, request.settings, ledger))
        show_report(ledger.records(setup.name), "json" if as_json else "table")
    raise typer.Exit(unfinished_code(stops) if left else 0)


def _setup(experiment: Experiment, request: RunRequest, spread: Parallelism, config: Config) -> Setup:
    arms, settings = chosen_arms(experiment.suite, experiment.arms), request.settings
    needs_model = arms != ["no-model"]
    checked_settings(settings, RunState(options=request.options.model_copy(update={"use_model": needs_model})))
    check_parallelism(spread, settings, config, needs_model)
    with Progress() as progress:
        model = model_name(settings.endpoint, key_for(settings.endpoint), config.cache, progress) if needs_model else ""
    if settings.endpoint.base_url and needs_model:
        settings.endpoint.model = model
    name, suite, tasks = experiment.name, experiment.suite, experiment.tasks
    return setup_for(name, suite, tasks, arms, experiment.samples, model, request.options, settings)


def _run(samples: list[Sample], spread: Parallelism, config: Config, ledger: Ledger) -> None:
    if not samples:
        return
    setup, settings = samples[0].setup, samples[0].settings
    with (
        Progress(doing="benchmark") as progress,
        open_pool(spread, settings, config, progress, uses_model(setup)) as pool,
    ):
        for done, (sample, trouble) in enumerate(pool.run(samples), 1):
            trials = sample.recorded(ledger)
            marks = [f"{arm} {'passed' if trials[arm].passed else 'failed'}" for arm in setup.arms if arm in trials]
            line = f"[{done}/{len(samples)}] {sample.task.name}, sample {sample.number}: {', '.join(marks)} {trouble}"
            progress.line(line.rstrip(), "yellow" if trouble else "")


def verify_tasks(suite: Suite, folder: Path | None, only: Sequence[str], order: Order) -> None:
    config, tasks, out = Config.load(), load_tasks(suite, folder, only), console()
    unsound = 0
    for name, problems in verify(tasks, order.request(config).settings, config.cache):
        say(out, f"{'unsound' if problems else 'sound':<8} {name}", "red" if problems else "")
        for problem in problems:
            say(out, f"         {problem}")
        unsound += bool(problems)
    say(out, f"{len(tasks) - unsound} of {len(tasks)} tasks are sound.", "bold")
    raise typer.Exit(ExitCode.NOT_SOLVED if unsound else 0)
