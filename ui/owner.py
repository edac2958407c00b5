"""The app serves only a browser that has been shown its token.

The token lasts as long as the server. A browser trades it for two passes, which outlast a restart. A cookie opens the
pages and their files, but it is also sent to every other port of this machine. So the socket, which alone shows runs
and starts them, takes a pass from the page's local storage, which is kept apart by port. Both are tied to the user who
showed the token, since another could collect them by listening on the port while the app is down.
"""

import hmac
import os
import re
import secrets
import tempfile
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .peers import is_from_own_page, refusal, user_of

_KEY_LENGTH = 64
_COOKIE_SECONDS = 400 * 24 * 3600  # the most that browsers allow
_PAGE_PATH = re.compile(r"/[^/.]*/?")
_CONTENT_POLICY = (
    "default-src 'self' data: blob:; script-src 'self' 'unsafe-inline' 'wasm-unsafe-eval'; "
    "style-src 'self' 'unsafe-inline'; object-src 'none'; frame-ancestors 'none'"
)


def write_privately(path: Path, text: str) -> None:
    """As a new file, so that it inherits no mode, owner or link from an earlier one."""
    path.parent.mkdir(mode=0o700, exist_ok=True)
    descriptor, temporary = tempfile.mkstemp(dir=path.parent)
    with os.fdopen(descriptor, "w") as file:
        file.write(text)
    Path(temporary).replace(path)


def signing_key(folder: Path) -> bytes:
    """The one from the last start, unless another user could have read or written it."""
    path = folder / "app.key"
    with suppress(FileNotFoundError):
        status = path.lstat()
        if status.st_uid == os.getuid() and not status.st_mode & 0o077 and status.st_size == _KEY_LENGTH:
            return path.read_bytes()
    key = secrets.token_hex(_KEY_LENGTH // 2)
    write_privately(path, key)
    return key.encode()


class OwnerOnly:
    """Comes before Streamlit, which on seeing a foreign origin asks an outside service for this machine's address."""

    def __init__(self, app: ASGIApp, token: str, key: bytes) -> None:
        self._app, self._token, self._key = app, token, key
        self._html = (files("streamlit") / "static" / "index.html").read_text("utf-8")
        self._script = (files(__package__) / "assets" / "pass.js").read_text("utf-8")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = _CONTENT_POLICY
            await send(message)

        respond = self._app if scope["type"] == "lifespan" else self._responder(scope)
        await respond(scope, receive, send_with_policy)

    def _responder(self, scope: Scope) -> ASGIApp:
        if not is_from_own_page(scope):
            return refusal(scope, "SAGE answers only its own pages, on this machine.")
        request, user = HTTPConnection(scope), user_of(scope)
        cookie_name = f"sage-{scope['server'][1]}"
        cookie, socket_pass = self._pass("cookie", user), self._pass("socket", user)
        has_token = _is_same(request.query_params.get("token"), self._token)
        if scope["type"] == "websocket":
            has_pass = _is_same(request.query_params.get("pass"), socket_pass)
        else:
            has_pass = _is_same(request.cookies.get(cookie_name), cookie)
        if not (has_token or has_pass):
            return refusal(scope, "Open the address that `sage ui` printed, with its token.")
        if scope.get("method") != "GET" or not _PAGE_PATH.fullmatch(scope["path"]):
            return self._app
        script = self._script.replace("NEW_PASS", socket_pass if has_token else "")
        page = HTMLResponse(self._html.replace("</title>", f"</title><script>{script}</script>", 1))
        page.headers["Cache-Control"] = "no-store"
        page.set_cookie(cookie_name, cookie, max_age=_COOKIE_SECONDS, httponly=True)
        return page

    def _pass(self, purpose: str, user: int | None) -> str:
        return hmac.new(self._key, f"{purpose} {user}".encode(), "sha256").hexdigest()


def _is_same(given: str | None, secret: str) -> bool:
    return hmac.compare_digest((given or "").encode(), secret.encode())
