"""The app, served by `sage ui`, and a page of it in Chromium. support/browser.py has the means to use the page."""

import shutil
from concurrent.futures import Future
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright
from support import free_port, missing
from support.browser import served

from sagecode.config import Config
from sagecode.runs import background
from sagecode.store.store import open_store

PATIENCE_MS = 30_000


@pytest.fixture
def store():
    with open_store(Config.load()) as opened:
        yield opened
        for listing in opened.listings():
            background.stop(opened.find(listing.result.run_id))


@pytest.fixture
def jobs(monkeypatch):
    """What the forms hand to a background process, which is not started."""
    launched = []

    def launch(job):
        launched.append(job)
        started = Future()
        started.set_result("none")
        return SimpleNamespace(started=started)

    monkeypatch.setattr(background, "RunProcess", launch)
    return launched


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def address(store, port):
    """As `sage ui` prints it. Ask for `endpoint` first, so that the server inherits it."""
    with served(port, "--no-browser") as printed:
        yield printed


@pytest.fixture
def browser():
    chromium = shutil.which("chromium") or missing("Chromium is not installed.")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser
        browser.close()


@pytest.fixture
def page(port, address, browser):
    """Whatever a test does on it, the page must ask only its own server, and render nothing that was planted."""
    requested, trouble = [], []
    page = browser.new_page(base_url=f"http://127.0.0.1:{port}", viewport={"width": 1280, "height": 720})
    page.set_default_timeout(PATIENCE_MS)
    page.on("request", lambda request: requested.append(request.url))
    page.on("websocket", lambda connection: requested.append(connection.url))
    page.on("dialog", lambda dialog: (trouble.append("a script ran"), dialog.dismiss()))
    page.on("console", lambda line: "Content Security Policy" in line.text and trouble.append(line.text))
    page.goto(address)
    yield page
    assert {urlsplit(url).netloc for url in requested if not url.startswith(("data:", "blob:"))} == {
        f"127.0.0.1:{port}"
    }
    assert [url for url in requested if "planted" in url] + trouble == []
