"""`sage ui`: the app's server, for its owner on this machine."""

import os
import secrets
import socket
import sys
import threading
import time
import webbrowser
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware

from ..config import Config
from ..state.errors import InputError, UnavailableError
from ..store.store import open_store
from .owner import OwnerOnly, signing_key, write_privately
from .peers import ADDRESS

_USUAL_PORTS = range(8501, 8521)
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


def serve(port: int | None, open_browser: bool) -> None:
    """Runs inherit this process's folder and environment, so they find the same store, cache and .env."""
    config = Config.load()
    open_store(config).database.close()  # a store that cannot be opened is named here, not on every page
    port = _free_port(_USUAL_PORTS if port is None else [port])
    token = secrets.token_urlsafe(32)
    url = f"http://{ADDRESS}:{port}/?token={token}"
    private = config.home / "credentials"  # a name that is never taken into a project, wherever the home is
    try:
        guard = Middleware(OwnerOnly, token, signing_key(private))
        opener = _page_that_opens(url, private / f"open-app-{port}.html") if open_browser else None
    except OSError as error:
        raise UnavailableError(f"The app's key cannot be kept in {private}: {error.strerror}.") from error
    import_module("sagecode.runs.background")  # seconds of imports, which the first page should not wait for
    threading.Thread(target=_announce, args=(port, url, opener), daemon=True).start()
    script = Path(__file__).with_name("app.py")
    sys.argv = [str(script)]  # Streamlit puts the folder of this name on the import path
    st.App(script, middleware=[guard]).run(config=_OPTIONS | {"server.port": port})


def _free_port(candidates: Iterable[int]) -> int:
    for port in candidates:
        try:
            socket.create_server((ADDRESS, port)).close()
        except OSError as error:
            reason = os.strerror(error.errno or 0).lower()
        else:
            return port
    raise InputError(f"Port {port} cannot be used ({reason}); choose another with --port.")


def _page_that_opens(url: str, path: Path) -> str:
    """The browser is given this file in place of the address, because every user can read a command line."""
    write_privately(path, f'<meta http-equiv="refresh" content="0; url={url}"><a href="{url}">Open SAGE</a>')
    return path.as_uri()


def _announce(port: int, url: str, opener: str | None) -> None:
    while True:
        with socket.socket() as probe:
            if probe.connect_ex((ADDRESS, port)) == 0:
                break
        time.sleep(0.1)
    print(f"SAGE is at {url}\nCtrl-C ends the app; its runs go on.", file=sys.stderr, flush=True)
    if opener:
        webbrowser.open(opener)
