"""What LangGraph's server loads, so that only the user who started it can spend their key.

Studio's page has no way to be handed a token, so the system is asked who is calling.
"""

import os
import sys

import psutil
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.types import ASGIApp, Receive, Scope, Send

from ..ui.peers import client_of, is_from_own_page, refusal, user_of
from .studio import STUDIO_ORIGIN

_ROOT = 0


class OwnUserOnly:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # The server calls itself in memory under that root, which no request can set.
        is_internal = scope["type"] == "lifespan" or scope.get("root_path") == "/noauth"
        if is_internal or (is_from_own_page(scope, STUDIO_ORIGIN) and await run_in_threadpool(_is_own_user, scope)):
            await self._app(scope, receive, send)
        else:
            await refusal(scope, "This server answers only the user who started it.")(scope, receive, send)


def _is_own_user(scope: Scope) -> bool:
    if sys.platform == "linux":
        return user_of(scope) in (os.getuid(), _ROOT)
    ends = (client_of(scope), scope["server"])
    for process in psutil.process_iter(["uids", "net_connections"]):
        is_own = process.info["uids"] and process.info["uids"].real == os.getuid()
        if is_own and ends in [(held.laddr, held.raddr) for held in process.info["net_connections"] or []]:
            return True
    return False


app = Starlette(middleware=[Middleware(OwnUserOnly)])
