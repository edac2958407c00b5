"""A web application's pages in headless Chromium: none is blank, and none has a script error."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import sage_server
import sage_smoke as smoke

_MOST_PAGES = 6
_SHOWS_SOMETHING = """() => {
    if (!document.body) return false;
    const drawn = "img, svg, canvas, video, iframe, input, button, select, textarea";
    const shows = (element) => {
        const box = element.getBoundingClientRect(), style = getComputedStyle(element);
        if (!box.width || !box.height || style.visibility === "hidden") return false;
        const painted = style.backgroundColor !== "rgba(0, 0, 0, 0)" || style.backgroundImage !== "none";
        return element.matches(drawn) || element.shadowRoot || painted;
    };
    const text = document.body.getClientRects().length ? document.body.innerText.trim() : "";
    return Boolean(text) || [...document.body.querySelectorAll("*")].some(shows);
}"""


class _Visit:
    """What went wrong while one page loaded."""

    def __init__(self, server: sage_server.Server, page: Any) -> None:
        self.server = server
        self.script_errors: list[str] = []
        self.bad_replies: list[str] = []
        self.outside_scripts: list[str] = []
        page.on("pageerror", self._on_error)
        page.on("response", self._on_response)
        if not server.job["browser"]["network"]:
            page.route(lambda url: not self._is_local(url), self._refuse)

    def _is_local(self, url: str) -> bool:
        return url.startswith((f"{self.server.url}/", f"http://localhost:{self.server.port}/"))

    def _refuse(self, route: Any) -> None:
        if route.request.resource_type == "script":
            self.outside_scripts.append(route.request.url)
        route.abort()

    def _on_error(self, error: Any) -> None:
        text = error.stack or f"{error.name}: {error.message}"
        self.script_errors.append(" ".join(text.replace(self.server.url, "").split()))

    def _on_response(self, response: Any) -> None:
        if not self._is_local(response.url) or response.url.endswith("/favicon.ico") or response.status < 400:
            return
        said = f"{response.request.method} {response.url.replace(self.server.url, '')} replied {response.status}"
        if response.status >= 500 or response.request.resource_type in ("script", "stylesheet"):
            self.bad_replies.append(said)
        elif response.status in (404, 405):
            is_from_a_script = response.request.resource_type in ("fetch", "xhr")
            smoke.remark("doubt" if is_from_a_script else "gap", f"In the browser, {said}.")


def look_at(server: sage_server.Server, pages: list[str]) -> None:
    settings = server.job["browser"]
    if not pages and settings["needs_a_page"]:
        server.fail("shows the page /", "no GET route replied with an HTML page")
    if not pages:
        smoke.remark("shallow", "No GET route replied with an HTML page, so none was opened in a browser.")
        return
    api = sage_server.import_tool(settings["playwright"], "playwright.sync_api")
    with api.sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(
                executable_path=settings["chromium"],
                args=["--disable-background-networking"],
                timeout=server.seconds_left * 1000,
            )
        except api.Error as error:
            reason = error.message.partition("\n")[0][:200]
            smoke.remark("gap", f"Its pages were not opened in a browser: Chromium did not start ({reason}).")
            return
        for number, path in enumerate(pages):
            if number >= _MOST_PAGES or (number and server.seconds_left < server.job["seconds"] / 4):
                smoke.remark("gap", f"Only {number} of its {len(pages)} pages were opened in a browser.")
                break
            page = browser.new_page(viewport={"width": 1280, "height": 720})
            _look(server, api, page, path, is_first=number == 0)
            page.close()
        browser.close()


def _look(server: sage_server.Server, api: Any, page: Any, path: str, is_first: bool) -> None:
    name, visit, is_blank = f"shows the page {path}", _Visit(server, page), False
    server.forget_exceptions()
    smoke.transcribe(f"> open {path} in Chromium")
    try:
        page.goto(server.url + path, timeout=server.seconds_left * 1000)
    except api.Error as error:
        reason = error.message.partition("\n")[0].replace(server.url, "")
        server.fail(name, f"it did not load: {reason}")
    with suppress(api.Error):  # a page that polls is never idle
        page.wait_for_load_state("networkidle", timeout=3000)
    try:
        page.wait_for_function(_SHOWS_SOMETHING, timeout=5000, polling=100)
    except api.Error:
        is_blank = not page.evaluate(_SHOWS_SOMETHING)
    with suppress(api.Error):
        if is_first or is_blank or visit.script_errors:
            page.screenshot(path=str(smoke.REPORTS / "screenshot.png"), timeout=server.seconds_left * 1000)
    if visit.bad_replies:
        server.fail(name, f"in the browser, {visit.bad_replies[0]}", await_exception=True)
    errors = visit.script_errors
    if visit.outside_scripts:
        script = visit.outside_scripts[0][:200]
        smoke.remark("gap", f"The pages that load {script} were not fully checked, since they had no network.")
        # Those could be for want of that script.
        errors, is_blank = [error for error in errors if not error.startswith("ReferenceError")], False
    if errors:
        server.fail(name, f"it has a script error: {errors[0]}")
    if is_blank:
        server.fail(name, "the page is blank")
    smoke.transcribe(f"< {page.title() or 'a page with no title'}\n")
    smoke.passed(name)
