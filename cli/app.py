"""The commands. Each imports its work when it is called, so that `sage --help` starts at once."""

import gc
import io
import os
import signal
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from ..state.jobs import JOBS
from .bench_commands import bench
from .flags import (
    AuditFlags,
    Bug,
    CheckFlags,
    DeliveryFlags,
    Json,
    LoopFlags,
    Output,
    ParallelismFlags,
    RepairFlags,
    ReportFlags,
    ResumeFlags,
    RunId,
    SandboxFlags,
    Source,
    command,
    given,
)

app = typer.Typer(
    help="Turn a goal into a Python project that is verified to run, or repair one that does not.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
_STORED, _MANY, _TOOLS = "Stored runs", "Many runs", "Tools"
app.add_typer(bench, name="bench", rich_help_panel=_MANY)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"sage {version('sagecode')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass


@command(app)
def run(
    checks: CheckFlags,
    loop: LoopFlags,
    sandbox: SandboxFlags,
    reports: ReportFlags,
    goal: Annotated[str | None, Argument(help="What the project should do.")] = None,
    file: Annotated[
        str | None, Option("--file", "-f", metavar="FILE", help="Read the goal from a file, or - for stdin.")
    ] = None,
    output: Output = None,
    review: Annotated[bool, Option("--review", help="Pause to approve or edit the plan and its tests.")] = False,
) -> None:
    from . import running
    from .from_flags import choices_from, read_goal

    goal = read_goal(goal, file)
    running.start(choices_from(checks, loop, sandbox, output=output, review=review).request("run", goal), reports)


@command(app)
def check(source: Source, checks: CheckFlags, sandbox: SandboxFlags, reports: ReportFlags) -> None:
    from ..config import Config
    from ..runs import checking
    from . import from_flags, progress, report, report_files, terminal

    request = from_flags.choices_from(checks, sandbox).request("check", source=source)
    with progress.Progress() as observer, checking.checked(request, Config.load(), observer) as (result, state, bodies):
        report_files.write_reports(reports, result, state, bodies)
    report.report_outcome(terminal.console(stderr=reports.json), result, state.latest, state)
    report.finish(result, reports.json)


@command(app)
def fix(
    source: Source,
    checks: CheckFlags,
    loop: LoopFlags,
    repairs: RepairFlags,
    sandbox: SandboxFlags,
    delivery: DeliveryFlags,
    reports: ReportFlags,
    output: Output = None,
    bug: Bug = None,
) -> None:
    from . import running
    from .from_flags import choices_from, described

    choices = choices_from(checks, loop, repairs, sandbox, delivery, output=output)
    running.start(choices.request("fix", described(bug) or "", source), reports)


@command(app)
def change(
    source: Source,
    request: Annotated[str, Argument(help="What should be different.")],
    checks: CheckFlags,
    loop: LoopFlags,
    sandbox: SandboxFlags,
    delivery: DeliveryFlags,
    reports: ReportFlags,
    output: Output = None,
) -> None:
    from . import running
    from .from_flags import choices_from

    choices = choices_from(checks, loop, sandbox, delivery, output=output)
    running.start(choices.request("change", request, source), reports)


@command(app)
def upgrade(
    source: Source,
    checks: CheckFlags,
    loop: LoopFlags,
    repairs: RepairFlags,
    sandbox: SandboxFlags,
    delivery: DeliveryFlags,
    reports: ReportFlags,
    packages: Annotated[list[str] | None, Argument(metavar="[PACKAGE]...", help="By default, all of them.")] = None,
    output: Output = None,
) -> None:
    from . import running
    from .from_flags import choices_from

    choices = choices_from(checks, loop, repairs, sandbox, delivery, output=output)
    running.start(choices.request("upgrade", "", source, packages or []), reports)


@command(app)
def audit(
    checks: CheckFlags,
    flags: AuditFlags,
    sandbox: SandboxFlags,
    reports: ReportFlags,
    source: Annotated[Path | None, Argument(metavar="[DIR]", help="A folder in a git work tree.")] = None,
    claim: Annotated[str | None, Argument(help="What the change is to do. By default its commits' messages.")] = None,
    file: Annotated[str | None, Option("--file", "-f", metavar="FILE", help="Read the claim from a file.")] = None,
    since: Annotated[str | None, Option(metavar="REF", help="The commit to compare with; by default HEAD.")] = None,
    hook: Annotated[bool, Option("--hook", help="Serve as a coding agent's Stop hook.")] = False,
) -> None:
    words = claim or ""
    if file or (claim and os.path.isfile(claim)):  # noqa: PTH113  (Path.is_file raises for a long claim)
        from .from_flags import read_goal

        words = read_goal(claim if file else None, file or claim)
    if hook:
        from .hook import stop_hook

        stop_hook(source, words, since, checks, flags, sandbox)
        return
    from . import running
    from .from_flags import choices_from

    running.start(choices_from(checks, flags, sandbox, since=since).request("audit", words, source or Path()), reports)


def _add_plain_command(job: str) -> None:
    """For a job that needs no flags of its own."""

    def start(
        source: Source,
        checks: CheckFlags,
        loop: LoopFlags,
        repairs: RepairFlags,
        sandbox: SandboxFlags,
        delivery: DeliveryFlags,
        reports: ReportFlags,
        words: Annotated[str, Argument(help="What you want of it.")] = "",
        output: Output = None,
    ) -> None:
        from . import running
        from .from_flags import choices_from

        choices = choices_from(checks, loop, repairs, sandbox, delivery, output=output)
        running.start(choices.request(job, words, source), reports)

    start.__name__ = job
    command(app)(start)


for _job in JOBS:
    if _job not in {info.name for info in app.registered_commands}:
        _add_plain_command(_job)


@command(app, _STORED)
def resume(
    flags: ResumeFlags,
    reports: ReportFlags,
    run: Annotated[str | None, Argument(help="By default, the latest unfinished run.")] = None,
    plan: Annotated[Path | None, Option(metavar="FILE", help="Go on from a review with this edited plan.")] = None,
    tests: Annotated[
        Path | None, Option(metavar="PATH", help="Go on from a review with this test file or folder as the tests.")
    ] = None,
    reject: Annotated[bool, Option("--reject", help="Reject the plan that awaits review.")] = False,
) -> None:
    """Go on with a run that was interrupted, awaits review, or needs a larger budget or other options."""
    from . import running

    running.resume(run, flags, plan, tests, reject, reports)


@command(app, _STORED)
def fork(
    run: RunId,
    step: Annotated[int, Option(metavar="N", help="The step to go on from, as `sage show` numbers them.")],
    flags: ResumeFlags,
    reports: ReportFlags,
    output: Output = None,
) -> None:
    """Start a new run from a step of another, which stays as it was."""
    from . import running

    running.fork(run, step, flags, output, reports)


@command(app, _STORED)
def runs(json: Annotated[bool, Option("--json", help="Print a JSON object that lists them.")] = False) -> None:
    """List stored runs, newest first."""
    from . import listing

    listing.list_runs(json)


@command(app, _STORED)
def show(
    run: RunId,
    step: Annotated[
        int | None, Option(metavar="N", help="That step's files, diff, output, prompts and replies.")
    ] = None,
    json: Json = False,
) -> None:
    """Show a run's timeline, or one step in full."""
    from . import showing

    showing.show(run, step, json)


@command(app, _STORED)
def export(
    run: RunId,
    format: Annotated[
        Literal["files", "patch", "jsonl", "summary"],
        Option(help="jsonl is the whole trajectory; summary describes an upgrade."),
    ] = "files",
    output: Annotated[
        Path | None, Option("--output", "-o", help="A new folder for files; otherwise a new file.")
    ] = None,
    step: Annotated[int | None, Option(metavar="N", help="The project as it was at that step.")] = None,
) -> None:
    """Export a run's files, its patch or its trajectory."""
    from . import exporting

    exporting.export(run, format, output, step)


@command(app, _STORED)
def rm(run: Annotated[list[str], Argument(metavar="RUN...", help="Ids, or unique starts of them.")]) -> None:
    """Remove stored runs. Delivered projects stay."""
    from . import listing

    listing.remove_runs(run)


@command(app, _MANY)
def batch(
    file: Annotated[Path, Argument(metavar="FILE", help="Goals as text lines, JSON Lines or CSV.")],
    checks: CheckFlags,
    loop: LoopFlags,
    parallelism: ParallelismFlags,
    sandbox: SandboxFlags,
    output: Annotated[Path | None, Option("--output", "-o", metavar="DIR", help="A folder for the projects.")] = None,
    json: Json = False,
) -> None:
    """Build a project for each goal in a file. The same command goes on where it stopped."""
    from . import batching, from_flags

    batching.run_batch(file, from_flags.choices_from(checks, loop, sandbox).request("run"), output, parallelism, json)


@command(app, _TOOLS)
def lessons(
    forget: Annotated[list[str] | None, Option(metavar="ID", help="Forget this lesson. Repeats.")] = None,
    forget_all: Annotated[bool, Option("--forget-all", help="Forget every lesson.")] = False,
    json: Annotated[bool, Option("--json", help="Print a JSON object that lists them.")] = False,
) -> None:
    """List what verified repairs have taught, or forget it."""
    from . import listing

    listing.lessons(forget or [], forget_all, json)


@command(app, _TOOLS)
def ui(
    port: Annotated[int | None, Option(min=1, max=65535, help="By default, the first free one from 8501.")] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Do not open the app.")] = False,
) -> None:
    """Serve the app, which starts, shows, replays and forks runs."""
    from ..ui.server import serve

    serve(port, open_browser=not no_browser)


@command(app, _TOOLS)
def mcp(
    sandbox: SandboxFlags,
    root: Annotated[
        list[Path] | None,
        Option(metavar="DIR", exists=True, file_okay=False, help="A folder for calls; by default this one. Repeats."),
    ] = None,
    model: Annotated[str | None, Option(help="A model's name, or a .gguf file.")] = None,
    base_url: Annotated[str | None, Option(metavar="URL", help="An OpenAI-compatible endpoint.")] = None,
    wait: Annotated[float, Option(min=0, max=45, help="Seconds before a call returns 'running'.")] = 43,
) -> None:
    """Serve check, audit, fix, change, upgrade and run to a coding agent, over MCP on stdio."""
    from ..serve.host import Host
    from ..serve.tools import serve

    choices = given(sandbox) | {"model": model, "base_url": base_url}
    serve(Host([folder.resolve() for folder in root or [Path()]], wait, choices))


@command(app, _TOOLS)
def studio(
    port: Annotated[int, Option(min=1, max=65535)] = 2024,
    no_browser: Annotated[bool, Option("--no-browser", help="Do not open Studio.")] = False,
    no_isolation: Annotated[bool, Option("--no-isolation", help="Run programs with your files and network.")] = False,
) -> None:
    """Serve the graph to LangGraph Studio."""
    from .studio import serve_studio

    serve_studio(port, no_browser, no_isolation)


@command(app, _TOOLS)
def doctor(
    model: Annotated[str | None, Option(help="The model to look for.")] = None,
    base_url: Annotated[str | None, Option(metavar="URL", help="The endpoint to try.")] = None,
) -> None:
    """Check the store, uv, the sandbox and the endpoint."""
    from .doctor import examine

    examine(base_url, model)


@command(app, _TOOLS)
def clean(models: Annotated[bool, Option("--models", help="Also remove downloaded models.")] = False) -> None:
    """Free cached environments. Runs and lessons stay."""
    from .cleaning import clean_caches

    clean_caches(models)


def main() -> None:
    # Being asked to stop is an interruption like Ctrl-C. A shell's background job starts with SIGINT ignored.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal may lack a goal's characters
    # Importing LangGraph and the model client makes 350,000 lasting objects, and no garbage worth looking for.
    gc.set_threshold(400_000)
    # pydantic would read the metadata of every installed package, and Typer would build the flags of every command.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    asked = [info for info in app.registered_commands if info.callback and info.callback.__name__ in sys.argv[1:2]]
    app.registered_commands = asked or app.registered_commands
    try:
        app(prog_name="sage")
    except SystemExit as ending:
        # To an agent, a hook's exit code 2 says to go on, and a mistake in its set-up would say so for ever.
        raise SystemExit(1) if "--hook" in sys.argv and ending.code == 2 else ending from None
    finally:
        gc.freeze()
