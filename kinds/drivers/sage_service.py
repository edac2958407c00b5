"""A service's smoke check: it listens, answers its parameterless GET routes with no 5xx, and stays up."""

from __future__ import annotations

import json
import sys
import time
from contextlib import suppress
from html.parser import HTMLParser
from http.client import HTTPException
from urllib.parse import quote, urldefrag, urljoin

import sage_browser
import sage_server
import sage_smoke as smoke

_MOST_ROUTES = 40
_MEANT_TO_END_IT = ("shutdown", "quit", "exit", "stop")


class _Links(HTMLParser):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.found: list[str] = []
        self.feed(text)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "a":
            self.found += [value for name, value in attrs if name == "href" and value]


def _local(server: sage_server.Server, base: str, links: list[str]) -> list[str]:
    paths = []
    for link in links:
        with suppress(ValueError):
            url = urldefrag(urljoin(server.url + base, link)).url
            if url.startswith(f"{server.url}/"):
                paths.append(url[len(server.url) :])
    return paths


def _declared_routes(server: sage_server.Server) -> list[str]:
    with suppress(OSError, ValueError):
        return list(json.loads((smoke.REPORTS / "routes.json").read_bytes()))
    with suppress(OSError, HTTPException, ValueError, LookupError, TypeError, AttributeError):
        paths = json.loads(server.get("/openapi.json").text)["paths"]
        return [path for path, operations in paths.items() if "get" in operations]
    return []


def _ask(server: sage_server.Server, path: str) -> sage_server.Reply:
    name = f"answers GET {path}"
    server.forget_exceptions()
    smoke.transcribe(f"> GET {path}")
    try:
        reply = server.get(quote(path, safe="/%?=&+:@,;"))
    except (OSError, HTTPException) as error:
        if not server.is_up():
            server.fail("stays up", f"it stopped listening at GET {path}, and must serve until stopped")
        server.fail(name, f"no whole reply came: {error}", await_exception=True)
    is_text = any(word in reply.content_type for word in ("text", "json", "xml")) or not reply.content_type
    body = reply.text[:600].strip() if is_text else ""
    smoke.transcribe(f"< {reply.status} {reply.reason}  {reply.content_type}\n{body}\n")
    smoke.replied(path, reply.status)
    # The page for an error or a redirect is the framework's, which words it anew from release to release.
    smoke.result(f"GET {path}\n{reply.text[:4000] if is_text else ''}" if reply.status < 300 else "")
    # http.server says 501 where others say 405, and Flask's debugger says 500 where Flask says 400.
    is_refusal = (reply.status == 501 and "Unsupported method" in reply.reason) or "BadRequestKeyError" in reply.text
    if reply.status >= 500 and not is_refusal:
        if server.job["excused"] is None or path in server.job["excused"]:
            smoke.remark("gap", f"GET {path} gave a server error {server.job['excuse']}, so that page is unchecked.")
            return reply
        said = "" if "html" in reply.content_type else " ".join(body.split())[:200]
        server.fail(name, f"it replied {reply.status} {said or reply.reason}", await_exception=True)
    if reply.status < 400:  # a refusal shows nothing
        smoke.passed(name)
    return reply


def _ask_all(server: sage_server.Server) -> list[str]:
    """Gives the paths that are pages."""
    declared = [path for path in _declared_routes(server) if path.startswith("/") and not {"<", "{"} & set(path)]
    paths, pages, statuses = list(dict.fromkeys(["/", *declared])), [], []
    for number, path in enumerate(paths):
        if number >= _MOST_ROUTES or (number and server.seconds_left < server.job["seconds"] / 10):
            smoke.remark("gap", f"Only {number} of its {len(paths)} GET routes were asked.")
            break
        if path.rstrip("/").rpartition("/")[2] in _MEANT_TO_END_IT:
            continue
        reply = _ask(server, path)
        statuses.append(reply.status)
        links = [reply.location] if reply.location else []
        if reply.status == 200 and "html" in reply.content_type:
            pages.append(path)
            if not declared:
                links += _Links(reply.text).found
        paths += [link for link in dict.fromkeys(_local(server, path, links)) if link not in paths]
    if min(statuses) >= 400:
        smoke.remark(
            "shallow", "It refused every GET without parameters, so the smoke check shows only that it listens."
        )
    return pages


def _check_it_stays_up(server: sage_server.Server) -> None:
    time.sleep(0.5)
    if not server.is_up():
        server.fail("stays up", "it stopped listening after it was asked, and must serve until stopped")
    try:
        server.get("/")
    except (OSError, HTTPException) as error:
        server.fail("stays up", f"a second GET / got no reply: {error}", await_exception=True)
    time.sleep(0.2)
    if not server.is_up():
        server.fail("stays up", "it stopped listening after it was asked, and must serve until stopped")
    smoke.passed("stays up")


def main() -> None:
    server = sage_server.Server(json.loads(sys.argv[1]))
    server.start()
    pages = _ask_all(server)
    if server.job["browser"]:
        sage_browser.look_at(server, pages)
    _check_it_stays_up(server)
    sys.stderr.write(server.stop())
    server.forget_exceptions()


if __name__ == "__main__":
    main()
