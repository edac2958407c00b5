"""Who is at the other end of a connection to one of SAGE's servers."""

import socket
import sys
from contextlib import suppress
from pathlib import Path

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Scope
from starlette.websockets import WebSocketClose

ADDRESS = "127.0.0.1"
_TABLES = {"/proc/net/tcp": "", "/proc/net/tcp6": "::ffff:"}
_NO_PROCESS = "0"


def is_from_own_page(scope: Scope, *other_origins: str) -> bool:
    """False for other sites' pages, and for host names that were pointed at this machine."""
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    origins = (None, f"http://{host}", *other_origins)
    return host.partition(":")[0] in (ADDRESS, "localhost") and headers.get("origin") in origins


def client_of(scope: Scope) -> tuple[str, int] | None:
    """None behind a proxy's header, which uvicorn believes of any local client."""
    return None if "x-forwarded-for" in Headers(scope=scope) else scope.get("client")


def user_of(scope: Scope) -> int | None:
    """The id of the user who holds the client's socket, where Linux tells it."""
    if (client := client_of(scope)) is None:
        return None
    for table, prefix in _TABLES.items():
        with suppress(OSError):
            ends = [_as_listed(prefix + host, port) for host, port in (client, scope["server"])]
            for row in map(str.split, Path(table).read_text().splitlines()):
                if row[1:3] == ends and row[9] != _NO_PROCESS:  # a socket that was closed is listed as root's
                    return int(row[7])
    return None


def _as_listed(host: str, port: int) -> str:
    packed = socket.inet_pton(socket.AF_INET6 if ":" in host else socket.AF_INET, host)
    words = [int.from_bytes(packed[start : start + 4], sys.byteorder) for start in range(0, len(packed), 4)]
    return "".join(f"{word:08X}" for word in words) + f":{port:04X}"


def refusal(scope: Scope, reason: str) -> ASGIApp:
    return WebSocketClose() if scope["type"] == "websocket" else PlainTextResponse(reason, 403)
