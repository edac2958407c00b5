"""The client that waits for one call."""

import itertools
import time
from typing import Any

from anyio import from_thread
from mcp.server.mcpserver import Context

_SECONDS_BETWEEN_SIGNS_OF_LIFE = 5


class Caller:
    """The call that is waiting, as the thread that does its work sees it."""

    def __init__(self, context: Context[Any, Any], seconds: float) -> None:
        self.is_over = False
        self._context = context
        self._told_at = time.monotonic()
        self._deadline = self._told_at + seconds
        self._count = itertools.count(1)

    def tell(self, message: str) -> None:
        self._told_at = time.monotonic()
        if not self.is_over:
            from_thread.run(self._context.report_progress, next(self._count), None, message)

    def has_waited_enough(self) -> bool:
        if time.monotonic() - self._told_at > _SECONDS_BETWEEN_SIGNS_OF_LIFE:
            self.tell("still at work")
        return self.is_over or time.monotonic() > self._deadline
