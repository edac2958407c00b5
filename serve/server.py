"""The MCP server on stdio. Listing its tools imports nothing of the loop, because a client waits only seconds."""

import threading
from collections.abc import Callable
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from anyio import to_thread
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError

from ..state.errors import sentence_for
from .caller import Caller
from .host import Host
from .report import Report

if TYPE_CHECKING:
    from .runs import Runs

_INSTRUCTIONS = (
    "SAGE installs and runs a Python project in an isolated copy, and says whether it really works. Call check after "
    "you edit one; call fix before repairing a crash or a broken dependency yourself, since its rules cost no tokens. "
    "Only the status 'verified' means that it passed, and `assurance` says how much that proves. Each result's `next` "
    "says what to do. A slow job returns 'running': call status with its run_id."
)


class Server(MCPServer):
    def __init__(self, host: Host) -> None:
        super().__init__("sage", instructions=_INSTRUCTIONS, version=version("sagecode"), log_level="WARNING")
        self._host = host
        self._runs: Runs | None = None
        self._first_use = threading.Lock()

    async def call_tool(self, name: str, arguments: dict[str, Any], *others: Any, **named: Any) -> Any:
        """The SDK drops an unknown argument, and a misspelt expectation would then pass unchecked."""
        for tool in await self.list_tools():
            known = tool.input_schema["properties"]
            if tool.name == name and (unknown := arguments.keys() - known.keys()):
                raise ToolError(f"{name} has no argument {', '.join(sorted(unknown))}; it takes {', '.join(known)}.")
        return await super().call_tool(name, arguments, *others, **named)

    async def carry_out(self, work: Callable[["Runs", Caller], Report], context: Context[Any, Any]) -> Report:
        """If the client gives up, only the waiting ends. The job goes on."""
        caller = Caller(context, self._host.seconds_to_wait)

        def blocking() -> Report:
            from .runs import Runs

            with self._first_use:
                self._runs = self._runs or Runs(self._host)
            return work(self._runs, caller)

        try:
            return await to_thread.run_sync(blocking, abandon_on_cancel=True)
        except Exception as error:
            raise ToolError(sentence_for(error)) from error
        finally:
            caller.is_over = True
