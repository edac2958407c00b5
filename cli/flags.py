"""Flags that several commands share, under the names that `Choices` takes. `--help` waits for this import."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option, Typer

from ..state.jobs import JOBS
from .exits import reporting_errors, warn_of_ignored_settings

Json = Annotated[bool, Option("--json", help="Print the outcome as one JSON object.")]
Output = Annotated[Path | None, Option("--output", "-o", metavar="DIR", help="Deliver into this new or empty folder.")]
Source = Annotated[Path, Argument(metavar="DIR", help="A project's folder, or one script.")]
Bug = Annotated[str | None, Option(metavar="TEXT", help="A fault in words. A failing test comes first.")]
RunId = Annotated[str, Argument(metavar="RUN", help="A run's id, or a unique start of it.")]

_CHECKS, _MODEL, _LOOP, _SANDBOX, _SPREAD = "What counts as working", "Model", "Loop", "Sandbox", "Workers"
_RESEARCH = "Research: the published method, and ablations"
_ARMS = (
    "one-shot, paper-exit-code, paper-criteria, adaptive, resample, without-MECHANISM, without-candidates, "
    "with-lessons, or no-model in the repair suite. Repeats."
)


def _option(panel: str, text: str, *names: str, **settings: Any) -> Any:
    return Option(*names, help=text, rich_help_panel=panel, **settings)


Hint = Annotated[str | None, _option(_LOOP, "Advice for the model.", metavar="TEXT")]
Candidates = Annotated[
    int | None, _option(_LOOP, "Draw up to N drafts while the result is in doubt.", metavar="N", min=1, max=20)
]
MigrateTests = Annotated[bool, _option(_LOOP, "Let rules make mechanical migrations in your tests.", "--migrate-tests")]


@dataclass
class ReportFlags:
    json: Json = False
    junit: Annotated[Path | None, Option(metavar="FILE", help="Write the checks as JUnit XML.")] = None
    summary: Annotated[
        Path | None, Option(metavar="FILE", help="Write the verdict, the repairs and the diff as Markdown.")
    ] = None


@dataclass
class DeliveryFlags:
    """For a project that exists."""

    apply: Annotated[bool, Option("--apply", help="Write a verified result into the project's own folder.")] = False
    branch: Annotated[
        str | None, Option(metavar="NAME", help="Commit a verified result on this new git branch. Your files stay.")
    ] = None


@dataclass
class RequestFlags:
    inputs: Annotated[
        list[Path] | None,
        _option(_CHECKS, "A file or folder for the program to read. Repeats.", "--input", metavar="PATH"),
    ] = None
    command: Annotated[str | None, _option(_CHECKS, "Run this instead of the entry point.", metavar="CMD")] = None
    expect_files: Annotated[
        list[str] | None, _option(_CHECKS, "It must write this. Repeats.", "--expect-file", metavar="PATH")
    ] = None
    expect_output: Annotated[list[str] | None, _option(_CHECKS, "It must print this. Repeats.", metavar="TEXT")] = None
    require: Annotated[
        Literal["ran", "agreed", "partial", "tested"] | None,
        _option(_CHECKS, "Exit 1 when the assurance is lower. By default partial for new behaviour, otherwise ran."),
    ] = None


@dataclass
class CheckFlags(RequestFlags):
    oracle: Annotated[
        Literal["grounded", "criteria", "exit-code"] | None, _option(_RESEARCH, "How far the planner's criteria bind.")
    ] = None
    kind: Annotated[
        Literal["script", "cli", "interactive", "library", "service", "web", "dashboard", "notebook", "game"] | None,
        _option(_CHECKS, "How it is used; by default planned or detected.", metavar="KIND"),
    ] = None


@dataclass
class SandboxFlags:
    timeout: Annotated[float | None, _option(_SANDBOX, "Seconds for one execution; else 60, or 60 a test.")] = None
    memory_mb: Annotated[
        int | None, _option(_SANDBOX, "Memory for one execution; a new run has 4096.", "--memory", metavar="MB", min=32)
    ] = None
    max_processes: Annotated[int | None, _option(_SANDBOX, "Processes at one time; a new run has 256.", min=4)] = None
    max_file_mb: Annotated[
        int | None,
        _option(_SANDBOX, "The largest file it may write; a new run has 1024.", "--max-file-size", metavar="MB", min=1),
    ] = None
    python: Annotated[str | None, _option(_SANDBOX, "The Python version or path to run on.")] = None
    pass_env: Annotated[
        list[str] | None, _option(_SANDBOX, "Pass this variable in. Repeats.", "--env", metavar="NAME")
    ] = None
    allow_network: Annotated[bool, _option(_SANDBOX, "Let the program use the network.", "--allow-network")] = False
    allow_build: Annotated[bool, _option(_SANDBOX, "Give builds the network and more time.", "--allow-build")] = False
    allow_sources: Annotated[
        bool, _option(_SANDBOX, "Install from the indexes, URLs and paths that the project names.", "--allow-sources")
    ] = False
    no_isolation: Annotated[bool, _option(_SANDBOX, "Run it with your files and network.", "--no-isolation")] = False


@dataclass
class ModelFlags:
    model: Annotated[str | None, _option(_MODEL, "A model's name, or a .gguf file.")] = None
    base_url: Annotated[str | None, _option(_MODEL, "An OpenAI-compatible endpoint.", metavar="URL")] = None
    max_iterations: Annotated[
        int | None, _option(_LOOP, "The draft plus model repairs; a new run has 5.", min=1, max=1000)
    ] = None
    max_tokens: Annotated[
        int | None, _option(_LOOP, "In all; a new run has 2,000,000, and a trial 200,000.", min=1, max=10**12)
    ] = None
    planner_model: Annotated[str | None, _option(_MODEL, "Another model for planning.")] = None
    coder_model: Annotated[str | None, _option(_MODEL, "Another model for writing files.")] = None
    feedback_model: Annotated[str | None, _option(_MODEL, "Another model for repairs.")] = None
    tester_model: Annotated[str | None, _option(_MODEL, "Another model for writing tests.")] = None
    judge_model: Annotated[str | None, _option(_MODEL, "Another model for disputes and reviewing repairs.")] = None
    strong_model: Annotated[str | None, _option(_MODEL, "Used once repairs stall, and as a small model's judge.")] = (
        None
    )
    strong_base_url: Annotated[str | None, _option(_MODEL, "The strong model's endpoint.", metavar="URL")] = None
    temperature: Annotated[float | None, _option(_MODEL, "Not sent unless given.", min=0, max=2)] = None
    reasoning_effort: Annotated[
        Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None,
        _option(_MODEL, "How long a model thinks, from none to max.", metavar="LEVEL"),
    ] = None
    request_timeout: Annotated[float | None, _option(_MODEL, "Seconds for one model call; a new run has 1800.")] = None


@dataclass
class LoopFlags(ModelFlags):
    hint: Hint = None
    strategy: Annotated[Literal["adaptive", "paper"], _option(_RESEARCH, "'paper' is the published method.")] = (
        "adaptive"
    )
    candidates: Candidates = None
    no_lessons: Annotated[bool, _option(_LOOP, "Neither read nor write lessons.", "--no-lessons")] = False
    without: Annotated[
        list[str] | None,
        _option(
            _RESEARCH,
            "Switch off tests, evidence, older-releases, rules, ratchet, integrity, stalls, lessons, candidates "
            "or mutants.",
            metavar="NAME",
        ),
    ] = None


@dataclass
class RepairFlags:
    """For a project that exists."""

    no_model: Annotated[bool, _option(_LOOP, "Repair only by lessons, rules and older releases.", "--no-model")] = False
    migrate_tests: MigrateTests = False
    search_seconds: Annotated[
        float | None,
        _option(
            _LOOP, "Seconds for trying older releases; 180, or 1800 to upgrade.", "--search-time", metavar="SECONDS"
        ),
    ] = None


@dataclass
class AuditFlags:
    model: Annotated[str | None, _option(_MODEL, "A model's name, or a .gguf file.")] = None
    base_url: Annotated[str | None, _option(_MODEL, "An OpenAI-compatible endpoint.", metavar="URL")] = None
    tester_model: Annotated[str | None, _option(_MODEL, "Another model for writing tests.")] = None
    judge_model: Annotated[str | None, _option(_MODEL, "Another model for disputes and the review.")] = None
    max_tokens: Annotated[int | None, _option(_MODEL, "In all; by default 2,000,000.", min=1, max=10**12)] = None
    no_model: Annotated[bool, _option(_MODEL, "Go only by what running the tests shows.", "--no-model")] = False
    accept: Annotated[
        list[str] | None,
        _option(_CHECKS, "The change may break, skip or delete this test, or those of this file.", metavar="TEST"),
    ] = None
    without: Annotated[list[str] | None, _option(_RESEARCH, "Switch off tests or mutants.", metavar="NAME")] = None


@dataclass
class ResumeFlags(DeliveryFlags, SandboxFlags, ModelFlags, RequestFlags):
    """For `resume` and `fork`: every flag that a message about a run can name."""

    hint: Hint = None
    candidates: Candidates = None
    migrate_tests: MigrateTests = False
    bug: Bug = None
    right: Annotated[
        list[str] | None,
        _option(_CHECKS, "Settle an unsettled test: program or test. Repeats.", metavar="[TEST=]SIDE"),
    ] = None


@dataclass
class ParallelismFlags:
    jobs: Annotated[
        int | None, _option(_SPREAD, "Runs at one time; 1, or a Ray cluster's CPUs.", metavar="N", min=1, max=1000)
    ] = None
    ray: Annotated[str | None, _option(_SPREAD, "Use this Ray cluster.", metavar="ADDRESS")] = None
    max_calls: Annotated[int, _option(_SPREAD, "Calls to the endpoint at one time.", metavar="N", min=1, max=1000)] = 16


@dataclass
class TaskFlags:
    suite: Annotated[
        Literal["build", "repair", "releases"], Option(help="Goals to build, or projects or old releases to fix.")
    ] = "build"
    source: Annotated[
        Path | None, Option("--tasks", metavar="PATH", help="Your own task folder, or a file in HumanEval's format.")
    ] = None
    only: Annotated[
        list[str] | None,
        Option("--task", metavar="NAME", help="Only this task or tier; app picks the applications. Repeats."),
    ] = None


@dataclass
class TrialFlags(TaskFlags):
    arms: Annotated[list[str] | None, Option("--arm", metavar="NAME", help=_ARMS)] = None
    samples: Annotated[int, Option(min=1, max=1000, help="Trials of each task and arm.")] = 1
    candidates: Annotated[
        int | None, Option(metavar="N", min=1, max=20, help="Let adaptive and its variants draw up to N drafts.")
    ] = None
    name: Annotated[str | None, Option(help="Start, resume or extend the benchmark of this name.")] = None


def given(*groups: object) -> dict[str, Any]:
    """The flags that were given, under the names that `Choices` takes."""
    values = {name: value for group in groups for name, value in vars(group).items()}
    roles = {role: values.pop(f"{role}_model", None) for role in ("planner", "coder", "feedback", "tester", "judge")}
    values["role_models"] = {role: model for role, model in roles.items() if model} or None
    values["isolation"] = "none" if values.pop("no_isolation", False) else None
    named = {name: value for name, value in values.items() if value is not None and value is not False}
    if named.pop("no_model", False):
        named["use_model"] = False
    if named.pop("no_lessons", False):
        named["without"] = [*named.get("without", []), "lessons"]
    if "/" in named.get("python", ""):
        named["python"] = str(Path(named["python"]).absolute())
    return named


def command(app: Typer, panel: str | None = None) -> Callable[[Callable[..., None]], None]:
    """Adds a command whose errors end as one sentence and an exit code.

    Typer has no option groups, so it is shown each dataclass parameter as that class's fields.
    """

    def add(function: Callable[..., None]) -> None:
        groups: dict[str, Any] = {}
        flags: list[inspect.Parameter] = []
        for name, parameter in inspect.signature(function).parameters.items():
            if dataclasses.is_dataclass(parameter.annotation):
                groups[name] = parameter.annotation
                flags += inspect.signature(groups[name]).parameters.values()
            else:
                flags.append(parameter)

        @functools.wraps(function)
        def call(**values: Any) -> None:
            as_json = values.get("json", False)
            for name, group in groups.items():
                values[name] = group(**{field.name: values.pop(field.name) for field in dataclasses.fields(group)})
            with reporting_errors(as_json), ExitStack() as guards:
                if reports := values.get("reports"):
                    from ..runs.fast_start import starting_fast

                    guards.enter_context(starting_fast())
                    from .report_files import also_after_an_error

                    guards.enter_context(also_after_an_error(reports))
                warn_of_ignored_settings()
                function(**values)

        vars(call)["__signature__"] = inspect.Signature([flag.replace(kind=flag.KEYWORD_ONLY) for flag in flags])
        call.__annotations__ = {flag.name: flag.annotation for flag in flags}
        about = function.__doc__ or JOBS[function.__name__]
        app.command(function.__name__, help=about, rich_help_panel=panel)(call)

    return add
