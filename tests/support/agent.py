"""The official MCP client on real stdio, for tests that are not asynchronous."""

import os
from contextlib import contextmanager
from functools import partial

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from . import SAGE


class Agent:
    def __init__(self, portal, client):
        self._portal, self._client = portal, client
        self.progress = []

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self._client.list_tools).tools}

    def once(self, tool, **arguments):
        result = self._raw(tool, arguments)
        assert not result.is_error, result.content
        return result.structured_content

    def call(self, tool, **arguments):
        """Waits for the end, as an agent is told to."""
        report = self.once(tool, **arguments)
        while report["status"] == "running":
            report = self.once("status", run_id=report["run_id"])
        return report

    def refusal(self, tool, **arguments):
        result = self._raw(tool, arguments)
        assert result.is_error, result.structured_content
        return result.content[0].text

    def _raw(self, tool, arguments):
        async def note(done, total, message):
            self.progress.append((done, message))

        return self._portal.call(partial(self._client.call_tool, tool, arguments, progress_callback=note))


@contextmanager
def serving(*flags, command=SAGE):
    arguments = [*command[1:], "mcp", *map(str, flags)]
    server = StdioServerParameters(command=command[0], args=arguments, env=dict(os.environ))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:
        yield Agent(portal, client)
