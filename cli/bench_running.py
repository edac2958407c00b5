"""The work of `sage bench run`, `sage bench verdicts` and `sage bench verify`."""

from collections.abc import Sequence

import typer

from ..bench.arms import check_candidates, chosen_arms, uses_model
from ..bench.ledger import Ledger
from ..bench.records import VERSION_ARMS, Suite, Trial
from ..bench.releases import Release, load_releases
from ..bench.setups import extended, setup_for, unfinished
from ..bench.task import Task, load_tasks
from ..bench.trials import Sample
from ..bench.verdict_report import grade_of
from ..bench.verifying import verify
from ..config import Config, key_for
from ..llm.sharing import model_name
from ..runs.batch.pool import check_parallelism, open_pool
from ..runs.batch.worker import Parallelism
from ..runs.requests import RunRequest, checked_settings
from ..state.errors import InputError
from ..state.options import Settings
from ..state.run import RunState
from ..store.store import open_store
from .batching import exit_unfinished, until_stopped
from .bench_report import show_report
from .exits import ExitCode
from .flags import ParallelismFlags, TaskFlags, TrialFlags
from .progress import Progress
from .terminal import console, say


def run_benchmark(flags: TrialFlags, request: RunRequest, parallelism_flags: ParallelismFlags, as_json: bool) -> None:
    tasks, settings = _tasks(flags, request.settings, Config.load()), request.settings
    arms = chosen_arms(flags.suite, flags.arms or [])
    check_candidates(flags.suite, arms, request.options.candidates, is_built_in=not settings.endpoint.base_url)
    _benchmark(flags.name, flags.suite, tasks, arms, flags.samples, request, parallelism_flags, as_json)


def run_verdicts(
    name: str | None, tasks: Sequence[Task], samples: int, request: RunRequest, flags: ParallelismFlags, as_json: bool
) -> None:
    arms = list(VERSION_ARMS[: max(len(task.versions) for task in tasks)])
    _benchmark(name, "verdicts", tasks, arms, samples, request, flags, as_json)


def _benchmark(
    name: str | None,
    suite: Suite,
    tasks: Sequence[Task | Release],
    arms: list[str],
    samples: int,
    request: RunRequest,
    parallelism_flags: ParallelismFlags,
    as_json: bool,
) -> None:
    config, parallelism, settings = Config.load(), Parallelism(**vars(parallelism_flags)), request.settings
    needs_model = arms != ["no-model"]
    checked_settings(settings, RunState(options=request.options.model_copy(update={"use_model": needs_model})))
    check_parallelism(parallelism, settings, config, needs_model)
    with Progress() as progress:
        model = model_name(settings.endpoint, key_for(settings.endpoint), config.cache, progress) if needs_model else ""
    if settings.endpoint.base_url and needs_model:
        settings.endpoint.model = model
    setup = setup_for(name, suite, tasks, arms, samples, model, request.options, settings)

    with open_store(config) as store, store.database.sole_runner(f"bench-{setup.name}", f"The benchmark {setup.name}"):
        ledger = Ledger(store.database)
        earlier = next((known for known in ledger.setups() if known.name == setup.name), None)
        ledger.save(extended(earlier, setup))
        say(console(stderr=True), f"benchmark {setup.name}", "dim")
        interrupted = until_stopped(
            lambda: _run(list(unfinished(setup, tasks, settings, ledger)), parallelism, config, ledger)
        )
        left = any(unfinished(setup, tasks, settings, ledger))
        show_report(ledger.records(setup.name), "json" if as_json else "table")
    if left:
        exit_unfinished(interrupted)


def _tasks(flags: TaskFlags, settings: Settings, config: Config) -> Sequence[Task | Release]:
    if flags.suite != "releases":
        return load_tasks(flags.suite, flags.source, flags.only or [])
    if settings.python:
        raise InputError("Each release names the Python that it is repaired for; leave out --python.")
    with Progress(doing="fetching the releases"):
        return load_releases(config.cache, flags.source, flags.only or [])


def _run(samples: list[Sample], parallelism: Parallelism, config: Config, ledger: Ledger) -> None:
    if not samples:
        return
    setup, settings = samples[0].setup, samples[0].settings
    with (
        Progress(doing="benchmark") as progress,
        open_pool(parallelism, settings, config, progress, uses_model(setup)) as pool,
    ):
        for done, (sample, trouble) in enumerate(pool.run(samples), 1):
            trials = sample.recorded(ledger)
            marks = [_mark(trials[arm], sample) for arm in setup.arms if arm in trials]
            line = f"[{done}/{len(samples)}] {sample.task.name}, sample {sample.number}: {', '.join(marks)} {trouble}"
            progress.line(line.rstrip(), "yellow" if trouble else "")


def _mark(trial: Trial, sample: Sample) -> str:
    if sample.setup.suite == "verdicts":
        return f"{sample.task.label.versions[trial.arm]} {grade_of(trial)}"
    return f"{trial.arm} {'passed' if trial.passed else 'failed'}"


def verify_tasks(flags: TaskFlags, settings: Settings) -> None:
    verify_each(_tasks(flags, settings, Config.load()), settings)


def verify_each(tasks: Sequence[Task | Release], settings: Settings) -> None:
    config, out = Config.load(), console()
    unsound = 0
    for name, problems in verify(tasks, settings, config.cache):
        if problems:
            unsound += 1
            say(out, f"unsound  {name}", "red")
        else:
            say(out, f"sound    {name}")
        for problem in problems:
            say(out, f"         {problem}")
    say(out, f"{len(tasks) - unsound} of {len(tasks)} tasks are sound.", "bold")
    raise typer.Exit(ExitCode.NOT_SOLVED if unsound else 0)
