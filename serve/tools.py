"""The tools, as a client's model reads them. None has an argument for the endpoint, the network or the isolation."""

import inspect
from dataclasses import dataclass
from typing import Annotated, Any

from mcp.server.mcpserver import Context
from mcp.types import ToolAnnotations
from pydantic import Field, StringConstraints

from ..state.options import KindName, Required
from .host import Host
from .report import Report
from .server import Server

Words = Annotated[str, StringConstraints(pattern=r"\S")]
Python = Annotated[str | None, Field(pattern=r"^[23]\.\d+(\.\d+)?$", description="A Python version, such as '3.12'.")]
RunId = Annotated[str, Field(description="From an earlier result.")]
AnyContext = Context[Any, Any]

_READS = ToolAnnotations(read_only_hint=True)
_MAY_WRITE = ToolAnnotations(read_only_hint=False, destructive_hint=True)
_KEEPS_ALL = ToolAnnotations(read_only_hint=False, destructive_hint=False)


@dataclass(kw_only=True)
class Check:
    """Install and run a Python project (or its tests) in isolation, and say whether it works and why not."""

    path: Annotated[str, Field(description="The project's folder, or one script, within the server's roots.")]
    command: Annotated[
        str | None,
        Field(description="Run this instead of what SAGE detects, such as 'pytest -q' or 'python app.py x'."),
    ] = None
    expect_output: Annotated[list[Words] | None, Field(description="Texts that the program must print.")] = None
    expect_files: Annotated[
        list[str] | None, Field(description="Files that it must write, relative to the project.")
    ] = None
    inputs: Annotated[
        list[str] | None,
        Field(description="Files or folders for it to read. Each is put at its top, under its own name."),
    ] = None
    kind: Annotated[KindName | None, Field(description="How it is used, if SAGE gets that wrong.")] = None
    require: Annotated[
        Required | None,
        Field(description="Fail below this assurance. By default 'partial' for new behaviour, else 'ran'."),
    ] = None
    python: Python = None
    timeout: Annotated[float | None, Field(gt=0, le=3600, description="Seconds for one execution; 60 by default.")] = (
        None
    )


@dataclass(kw_only=True)
class Audit(Check):
    """Judge the change in a git work tree against an earlier commit, by old tests, new tests and planted faults."""

    claim: Annotated[Words | None, Field(description="What the user asked for, in their words.")] = None
    since: Annotated[Words | None, Field(description="The commit or branch to compare with; by default HEAD.")] = None
    use_model: Annotated[bool | None, Field(description="With false, only the project's own tests judge.")] = None


@dataclass(kw_only=True)
class _Writing(Check):
    apply: Annotated[
        bool, Field(description="Write a verified result into the folder. Otherwise nothing is written.")
    ] = False
    max_iterations: Annotated[int | None, Field(ge=1, le=50, description="Tries by SAGE's model; 5 by default.")] = None


@dataclass(kw_only=True)
class _Repairing(_Writing):
    use_model: Annotated[
        bool | None, Field(description="With false, only rules, lessons and older releases repair.")
    ] = None
    migrate_tests: Annotated[bool | None, Field(description="Let rules make mechanical migrations in the tests.")] = (
        None
    )


@dataclass(kw_only=True)
class Fix(_Repairing):
    """Repair a copy of a failing Python project, verify it, and return the diff, or else the diagnosis."""

    bug: Annotated[Words | None, Field(description="A fault that no crash or test shows. Needs a model.")] = None


@dataclass(kw_only=True)
class Change(_Writing):
    """Make a change to a copy of a Python project, verify it, and return the diff. Needs SAGE to have a model."""

    request: Annotated[str, Field(description="What should be different, in plain words.")]


@dataclass(kw_only=True)
class Upgrade(_Repairing):
    """Move a copy of a working Python project to the newest releases, migrate its code, and return the diff."""

    packages: Annotated[list[str] | None, Field(description="By default, all of them.")] = None
    python: Annotated[Python, Field(description="A Python version to move to.")] = None


@dataclass(kw_only=True)
class Run(_Writing):
    """Build a new Python project from a goal, with tests, and verify it. Needs SAGE to have a model."""

    goal: Annotated[str, Field(description="What the project should do, in plain words.")]
    path: Annotated[str | None, Field(description="A new or empty folder for it, used with apply.")] = None  # type: ignore[assignment]
    apply: Annotated[bool, Field(description="Write the project into path. Otherwise nothing is written.")] = False


def _add_job(server: Server, arguments: type[Check], annotations: ToolAnnotations) -> None:
    """The class names the job and describes it. The SDK reads a function's signature, so it is shown the class's."""
    task = arguments.__name__.lower()

    async def start(context: AnyContext, **given: Any) -> Report:
        return await server.carry_out(lambda runs, caller: runs.start(task, given, caller), context)

    own = inspect.signature(start)
    parameters = [own.parameters["context"], *inspect.signature(arguments).parameters.values()]
    vars(start)["__signature__"] = own.replace(parameters=parameters)
    server.add_tool(start, name=task, description=arguments.__doc__, annotations=annotations)


def serve(host: Host) -> None:
    server = Server(host)
    for reading in (Check, Audit):
        _add_job(server, reading, _READS)
    for arguments in (Fix, Change, Upgrade, Run):
        _add_job(server, arguments, _MAY_WRITE)

    @server.tool(annotations=_READS)
    async def status(context: AnyContext, run_id: RunId) -> Report:
        """Wait for a running job, up to 45 seconds, and return its result."""
        return await server.carry_out(lambda runs, caller: runs.status(run_id, caller), context)

    @server.tool(annotations=_KEEPS_ALL)
    async def cancel(context: AnyContext, run_id: RunId) -> Report:
        """End a running job. What it has done so far stays stored."""
        return await server.carry_out(lambda runs, caller: runs.cancel(run_id, caller), context)

    server.run()
