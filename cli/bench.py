"""The `sage bench` commands."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from .exits import reporting_errors
from .options import CheckFlags, LoopFlags, ModelFlags, SandboxFlags, SpreadFlags, with_flag_groups

bench = typer.Typer(help="Measure repair loops on tasks with an independent grader.", no_args_is_help=True)

Suite = Annotated[Literal["build", "repair"], Option(help="Goals to build, or broken projects to fix.")]
Folder = Annotated[Path | None, Option("--tasks", metavar="DIR", help="Your own task folder.")]
Only = Annotated[list[str] | None, Option("--task", metavar="NAME", help="Only this task or tier. Repeats.")]
_ARMS = (
    "one-shot, paper-exit-code, paper-criteria, adaptive, resample, without-MECHANISM, with-lessons, "
    "or no-model in the repair suite. Repeats."
)


@bench.command()
@with_flag_groups
def run(
    model: ModelFlags,
    spread: SpreadFlags,
    sandbox: SandboxFlags,
    suite: Suite = "build",
    folder: Folder = None,
    only: Only = None,
    arms: Annotated[list[str] | None, Option("--arm", metavar="NAME", help=_ARMS)] = None,
    samples: Annotated[int, Option(min=1, max=1000, help="Trials of each task and arm.")] = 1,
    name: Annotated[str | None, Option(help="Start, resume or extend the benchmark of this name.")] = None,
    json: Annotated[bool, Option("--json", help="Print the report as one JSON object.")] = False,
) -> None:
    """Run a benchmark. The same command goes on where it stopped."""
    with reporting_errors(json):
        from ..bench.task import load_tasks
        from ..runs.batch.jobs import Parallelism
        from .benchmarking import Experiment, run_benchmark
        from .requests import Order

        experiment = Experiment(name, suite, load_tasks(suite, folder, only or []), arms or [], samples)
        order = Order("run", CheckFlags(), sandbox, LoopFlags(**asdict(model)))
        run_benchmark(experiment, order, Parallelism(**asdict(spread)), json)


@bench.command()
def report(
    source: Annotated[
        str | None,
        Argument(metavar="[NAME|FILE]", help="A stored benchmark, by default the latest, or a records file."),
    ] = None,
    format: Annotated[
        Literal["table", "json", "csv", "records"], Option(help="records is every trial, to keep or share.")
    ] = "table",
    json: Annotated[bool, Option("--json", help="The same as --format json.")] = False,
) -> None:
    """Report on a benchmark."""
    with reporting_errors(json):
        from ..bench.formats import read_records
        from ..bench.ledger import Ledger
        from ..config import Config
        from ..store.store import open_store
        from .bench_report import show_report

        if source and (Path(source).is_file() or "/" in source):
            records = read_records(Path(source))
        else:
            with open_store(Config.load()) as store:
                records = Ledger(store.database).records(source)
        show_report(records, "json" if json else format)


@bench.command()
@with_flag_groups
def verify(sandbox: SandboxFlags, suite: Suite = "build", folder: Folder = None, only: Only = None) -> None:
    """Check that each task's reference passes, and that a program which only echoes its goal fails."""
    with reporting_errors():
        from .benchmarking import verify_tasks
        from .requests import Order

        verify_tasks(suite, folder, only or [], Order("check", CheckFlags(), sandbox, LoopFlags(), use_model=False))
