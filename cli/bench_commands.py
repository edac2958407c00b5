"""The `sage bench` commands."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from ..state.errors import InputError
from .flags import ModelFlags, ParallelismFlags, SandboxFlags, TaskFlags, TrialFlags, command

bench = typer.Typer(help="Measure repair loops on tasks with an independent grader.", no_args_is_help=True)


@command(bench)
def run(
    trials: TrialFlags,
    model: ModelFlags,
    parallelism: ParallelismFlags,
    sandbox: SandboxFlags,
    json: Annotated[bool, Option("--json", help="Print the report as one JSON object.")] = False,
) -> None:
    """Run a benchmark. The same command goes on where it stopped."""
    from . import bench_running, from_flags

    request = from_flags.choices_from(model, sandbox, candidates=trials.candidates).request("run")
    bench_running.run_benchmark(trials, request, parallelism, json)


@command(bench)
def verdicts(
    model: ModelFlags,
    parallelism: ParallelismFlags,
    sandbox: SandboxFlags,
    source: Annotated[Path | None, Option("--tasks", metavar="PATH", help="Your own task folder.")] = None,
    only: Annotated[list[str] | None, Option("--task", metavar="NAME", help="Only this task or tier. Repeats.")] = None,
    samples: Annotated[int, Option(min=1, max=1000, help="Verdicts on each version.")] = 1,
    name: Annotated[str | None, Option(help="Start, resume or extend the benchmark of this name.")] = None,
    verify: Annotated[
        bool, Option("--verify", help="Only check that the grader passes each reference and fails each slip.")
    ] = False,
    json: Annotated[bool, Option("--json", help="Print the report as one JSON object.")] = False,
) -> None:
    """Count the grades that SAGE gives to right and subtly wrong versions of the applications."""
    from ..bench.task import load_tasks
    from . import bench_running, from_flags

    tasks = load_tasks("verdicts", source, only or [])
    if verify:
        bench_running.verify_each(tasks, from_flags.choices_from(sandbox).request("check").settings)
        return
    if model.max_iterations not in (None, 1):
        raise InputError("Nothing is repaired in this suite; leave out --max-iterations.")
    request = from_flags.choices_from(replace(model, max_iterations=1), sandbox).request("run")
    bench_running.run_verdicts(name, tasks, samples, request, parallelism, json)


@command(bench)
def report(
    source: Annotated[
        str | None,
        Argument(metavar="[NAME|FILE]", help="A stored benchmark, by default the latest, or a records file."),
    ] = None,
    format: Annotated[
        Literal["table", "json", "csv", "records"], Option(help="records is every trial, to keep or share.")
    ] = "table",
    json: Annotated[bool, Option("--json", help="The same as --format json.")] = False,
    tasks: Annotated[
        Path | None, Option(metavar="PATH", help="Report only on the tasks in this folder or HumanEval file.")
    ] = None,
) -> None:
    """Report on a benchmark."""
    from .bench_report import find_records, narrowed, show_report

    records = find_records(source)
    show_report(narrowed(records, tasks) if tasks else records, "json" if json else format)


@command(bench)
def verify(tasks: TaskFlags, sandbox: SandboxFlags) -> None:
    """Check the tasks: a reference passes, and a broken project, or one that does no work, fails."""
    from . import bench_running, from_flags

    request = from_flags.choices_from(sandbox).request("check")
    bench_running.verify_tasks(tasks, request.settings)
