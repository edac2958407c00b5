"""The tools, as a client's model reads them. None has an argument for the endpoint, the network or the isolation."""

from typing import Annotated, Any

from mcp.server.mcpserver import Context
from mcp.types import ToolAnnotations
from pydantic import Field, StringConstraints

from ..state.options import KindName, Options, Required
from .host import Host
from .order import Order
from .report import Report
from .server import Server

Words = Annotated[str, StringConstraints(pattern=r"\S")]
ProjectPath = Annotated[str, Field(description="The project's folder, or one script, within the server's roots.")]
Apply = Annotated[bool, Field(description="Write a verified result into the folder. Otherwise nothing is written.")]
Command = Annotated[
    str | None, Field(description="Run this instead of what SAGE detects, such as 'pytest -q' or 'python app.py x'.")
]
ExpectOutput = Annotated[list[Words] | None, Field(description="Texts that the program must print.")]
ExpectFiles = Annotated[list[str] | None, Field(description="Files that it must write, relative to the project.")]
Inputs = Annotated[
    list[str] | None, Field(description="Files or folders for it to read. Each is put at its top, under its own name.")
]
Kind = Annotated[KindName | None, Field(description="How it is used, if SAGE gets that wrong.")]
Require = Annotated[Required | None, Field(description="Fail when the assurance is lower.")]
Python = Annotated[str | None, Field(pattern=r"^[23]\.\d+(\.\d+)?$", description="A Python version, such as '3.12'.")]
Timeout = Annotated[float | None, Field(gt=0, le=3600, description="Seconds for one execution; 60 by default.")]
UseModel = Annotated[bool | None, Field(description="With false, only rules, lessons and older releases repair.")]
MigrateTests = Annotated[bool | None, Field(description="Let rules make mechanical migrations in the tests.")]
Iterations = Annotated[int | None, Field(ge=1, le=50, description="Tries by SAGE's model; 5 by default.")]
RunId = Annotated[str, Field(description="From an earlier result.")]
AnyContext = Context[Any, Any]

_READS = ToolAnnotations(read_only_hint=True)
_MAY_WRITE = ToolAnnotations(read_only_hint=False, destructive_hint=True)
_KEEPS_ALL = ToolAnnotations(read_only_hint=False, destructive_hint=False)


class Tools:
    """A method's docstring is its tool's description."""

    def __init__(self, server: Server) -> None:
        self._server = server

    async def check(
        self,
        context: AnyContext,
        path: ProjectPath,
        command: Command = None,
        expect_output: ExpectOutput = None,
        expect_files: ExpectFiles = None,
        inputs: Inputs = None,
        kind: Kind = None,
        require: Require = None,
        python: Python = None,
        timeout: Timeout = None,
    ) -> Report:
        """Install and run a Python project (or its tests) in isolation, and say whether it works and why not."""
        return await self._start("check", locals())

    async def fix(
        self,
        context: AnyContext,
        path: ProjectPath,
        bug: Annotated[Words | None, Field(description="A fault that no crash or test shows. Needs a model.")] = None,
        apply: Apply = False,
        command: Command = None,
        expect_output: ExpectOutput = None,
        expect_files: ExpectFiles = None,
        inputs: Inputs = None,
        kind: Kind = None,
        require: Require = None,
        python: Python = None,
        timeout: Timeout = None,
        use_model: UseModel = None,
        migrate_tests: MigrateTests = None,
        max_iterations: Iterations = None,
    ) -> Report:
        """Repair a copy of a failing Python project, verify it, and return the diff, or else the diagnosis."""
        return await self._start("fix", locals(), bug or "")

    async def change(
        self,
        context: AnyContext,
        path: ProjectPath,
        request: Annotated[str, Field(description="What should be different, in plain words.")],
        apply: Apply = False,
        command: Command = None,
        expect_output: ExpectOutput = None,
        expect_files: ExpectFiles = None,
        inputs: Inputs = None,
        kind: Kind = None,
        require: Require = None,
        python: Python = None,
        timeout: Timeout = None,
        max_iterations: Iterations = None,
    ) -> Report:
        """Make a change to a copy of a Python project, verify it, and return the diff. Needs SAGE to have a model."""
        return await self._start("change", locals(), request)

    async def upgrade(
        self,
        context: AnyContext,
        path: ProjectPath,
        packages: Annotated[list[str] | None, Field(description="By default, all of them.")] = None,
        python: Annotated[Python, Field(description="A Python version to move to.")] = None,
        apply: Apply = False,
        command: Command = None,
        expect_output: ExpectOutput = None,
        expect_files: ExpectFiles = None,
        inputs: Inputs = None,
        kind: Kind = None,
        require: Require = None,
        timeout: Timeout = None,
        use_model: UseModel = None,
        migrate_tests: MigrateTests = None,
        max_iterations: Iterations = None,
    ) -> Report:
        """Move a copy of a working Python project to the newest releases, migrate its code, and return the diff."""
        return await self._start("upgrade", locals())

    async def run(
        self,
        context: AnyContext,
        goal: Annotated[str, Field(description="What the project should do, in plain words.")],
        path: Annotated[str | None, Field(description="A new or empty folder for it, used with apply.")] = None,
        apply: Annotated[bool, Field(description="Write the project into path. Otherwise nothing is written.")] = False,
        command: Command = None,
        expect_output: ExpectOutput = None,
        expect_files: ExpectFiles = None,
        inputs: Inputs = None,
        kind: Kind = None,
        require: Require = None,
        python: Python = None,
        timeout: Timeout = None,
        max_iterations: Iterations = None,
    ) -> Report:
        """Build a new Python project from a goal, with tests, and verify it. Needs SAGE to have a model."""
        return await self._start("run", locals(), goal)

    async def status(self, context: AnyContext, run_id: RunId) -> Report:
        """Wait for a running job, up to 45 seconds, and return its result."""
        return await self._server.carry_out(lambda jobs, caller: jobs.status(run_id, caller), context)

    async def cancel(self, context: AnyContext, run_id: RunId) -> Report:
        """End a running job. What it has done so far stays stored."""
        return await self._server.carry_out(lambda jobs, caller: jobs.cancel(run_id, caller), context)

    async def _start(self, task: str, arguments: dict[str, Any], goal: str = "") -> Report:
        given = {name: value for name, value in arguments.items() if value is not None}
        order = Order(
            task,
            given.get("path"),
            goal,
            apply=given.get("apply", False),
            inputs=given.get("inputs", ()),
            packages=given.get("packages", ()),
            options={name: value for name, value in given.items() if name in Options.model_fields},
            limits={name: given[name] for name in ("python", "timeout") if name in given},
        )
        return await self._server.carry_out(lambda jobs, caller: jobs.start(order, caller), arguments["context"])


def serve(host: Host) -> None:
    server = Server(host)
    tools = Tools(server)
    server.add_tool(tools.check, annotations=_READS)
    for tool in (tools.fix, tools.change, tools.upgrade, tools.run):
        server.add_tool(tool, annotations=_MAY_WRITE)
    server.add_tool(tools.status, annotations=_READS)
    server.add_tool(tools.cancel, annotations=_KEEPS_ALL)
    server.run()
