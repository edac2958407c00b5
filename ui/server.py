"""`sage ui`: the app's server, for this machine alone."""

import os
import socket
import sys
import threading
import time
import webbrowser
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

import streamlit as st
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from ..config import Config
from ..state.errors import InputError
from ..store.store import open_store

ADDRESS = "127.0.0.1"
_LOOPBACK_NAMES = (ADDRESS, "localhost")
_USUAL_PORTS = range(8501, 8521)
_CONTENT_POLICY = (
    "default-src 'self' data: blob:; script-src 'self' 'unsafe-inline' 'wasm-unsafe-eval'; "
    "style-src 'self' 'unsafe-inline'; object-src 'none'; frame-ancestors 'none'"
)
_OPTIONS = {
    "server.address": ADDRESS,
    "server.baseUrlPath": "",
    "server.headless": True,
    "server.fileWatcherType": "none",
    "server.enableAgentApi": False,
    "browser.gatherUsageStats": False,
    # Streamlit copies a secrets file in the working folder into the environment, where it could weaken the sandbox.
    "secrets.files": [],
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "client.toolbarMode": "viewer",
    "logger.hideWelcomeMessage": True,
    "logger.level": "warning",
    "runner.magicEnabled": False,
    "theme.baseFontSize": 15,
    "theme.baseRadius": "8px",
    "theme.light.primaryColor": "#1f7a5c",
    "theme.light.backgroundColor": "#fcfdfc",
    "theme.light.secondaryBackgroundColor": "#eff3f1",
    "theme.light.textColor": "#1b2622",
    "theme.dark.primaryColor": "#2a936f",
    "theme.dark.backgroundColor": "#101514",
    "theme.dark.secondaryBackgroundColor": "#1c2422",
    "theme.dark.textColor": "#e4ebe8",
}


class LoopbackOnly:
    """Refuses other sites' pages, and host names that were pointed at this machine.

    Streamlit checks only its socket, and on seeing a foreign origin asks an outside service for this machine's address.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = _CONTENT_POLICY
            await send(message)

        if scope["type"] == "lifespan" or _is_own(Headers(scope=scope)):
            await self._app(scope, receive, send_with_policy)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            await PlainTextResponse("SAGE answers only its own pages, on this machine.", 403)(scope, receive, send)


def _is_own(headers: Headers) -> bool:
    host = headers.get("host", "")
    return host.partition(":")[0] in _LOOPBACK_NAMES and headers.get("origin") in (None, f"http://{host}")


def serve(port: int | None, open_browser: bool) -> None:
    """Runs inherit this process's folder and environment, so they find the same store, cache and .env."""
    open_store(Config.load()).database.close()  # a store that cannot be opened is named here, not on every page
    port = _free_port(_USUAL_PORTS if port is None else [port])
    import_module("sagecode.runs.background")  # seconds of imports, which the first page should not wait for
    threading.Thread(target=_announce, args=(port, open_browser), daemon=True).start()
    script = Path(__file__).with_name("app.py")
    sys.argv = [str(script)]  # Streamlit puts the folder of this name on the import path
    st.App(script, middleware=[Middleware(LoopbackOnly)]).run(config=_OPTIONS | {"server.port": port})


def _free_port(candidates: Iterable[int]) -> int:
    for port in candidates:
        try:
            socket.create_server((ADDRESS, port)).close()
        except OSError as error:
            reason = os.strerror(error.errno or 0).lower()
        else:
            return port
    raise InputError(f"Port {port} cannot be used ({reason}); choose another with --port.")


def _announce(port: int, open_browser: bool) -> None:
    while True:
        with socket.socket() as probe:
            if probe.connect_ex((ADDRESS, port)) == 0:
                break
        time.sleep(0.1)
    url = f"http://{ADDRESS}:{port}"
    print(f"SAGE is at {url}. Ctrl-C ends the app; its runs go on.", file=sys.stderr, flush=True)
    if open_browser:
        webbrowser.open(url)
