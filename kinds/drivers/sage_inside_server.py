"""A server's sitecustomize. It reports the application's routes, and the exceptions that it logs and survives."""

from __future__ import annotations

import gc
import json
import os
import sys
import threading
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any, Iterator

REPORTS = Path(os.environ["SAGE_REPORTS"])
_recording = threading.Lock()


def _instances(module: str, name: str) -> list[Any]:
    wanted = getattr(sys.modules.get(module), name, None)
    return [found for found in gc.get_objects() if issubclass(type(found), wanted)] if wanted else []


def _routes() -> Iterator[str]:
    for app in _instances("flask", "Flask") + _instances("quart", "Quart"):
        yield from (rule.rule for rule in app.url_map.iter_rules() if "GET" in (rule.methods or ["GET"]))
    for app in _instances("bottle", "Bottle"):
        yield from (route.rule for route in app.routes if route.method == "GET")
    for app in _instances("aiohttp.web", "Application"):
        yield from (route.resource.canonical for route in app.router.routes() if route.method == "GET")
    if "django.urls" in sys.modules:
        for _, entries in sys.modules["django.urls"].get_resolver().reverse_dict.lists():
            yield from (f"/{path}" for entry in entries for path, parameters in entry[0] if not parameters)
    if "fastapi" not in sys.modules:
        for app in _instances("starlette.applications", "Starlette"):
            yield from (route.path for route in app.routes if "GET" in (getattr(route, "methods", None) or ()))


def _on_event(event: str, _: object) -> None:
    if event == "socket.bind":
        with suppress(Exception):
            if routes := list(_routes()):
                (REPORTS / "routes.json").write_text(json.dumps(routes))
        if "django.core.signals" in sys.modules:
            sys.modules["django.core.signals"].got_request_exception.connect(_on_django_exception)


def _on_django_exception(**_: object) -> None:
    """Without DEBUG, Django logs no traceback. Formatting one has it recorded."""
    traceback.format_exc()


def _watch_tracebacks() -> None:
    """Every framework logs in its own way, but each has the traceback module format the exception."""
    original = traceback.TracebackException.__init__

    def watched(self: Any, kind: Any, error: Any, *arguments: Any, **keywords: Any) -> None:
        original(self, kind, error, *arguments, **keywords)
        is_a_cause = keywords.get("_seen") is not None
        if getattr(error, "__traceback__", None) and not is_a_cause and _recording.acquire(blocking=False):
            with suppress(Exception):
                _record(error)
            _recording.release()

    traceback.TracebackException.__init__ = watched  # type: ignore[assignment, method-assign]


def _record(error: BaseException) -> None:
    text = "".join(traceback.format_exception(type(error), error, error.__traceback__))
    if "sage_probe" in sys.modules:
        (REPORTS / "crash.json").unlink(missing_ok=True)
        sys.modules["sage_probe"].record_crash(error)
    (REPORTS / "raised.part").write_text(text, "utf-8", "replace")
    (REPORTS / "raised.part").replace(REPORTS / "raised.txt")


if __name__ == "sitecustomize":
    sys.addaudithook(_on_event)
    _watch_tracebacks()
