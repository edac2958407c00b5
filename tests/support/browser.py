"""Using the app through the `page` fixture of tests/ui/conftest.py."""

import re
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import psutil
from playwright.sync_api import expect

from . import spawn, wait_for


@contextmanager
def served(port, *flags):
    """Runs `sage ui`, and gives the address that it prints."""
    with tempfile.NamedTemporaryFile() as file:
        server, log = spawn("ui", "--port", port, *flags, stdout=file, stderr=file), Path(file.name)

        def printed():
            assert server.poll() is None, log.read_text()
            return re.search(r"(http://\S+)\s", log.read_text())

        try:
            address = wait_for(printed)[1]
            listening = {c.laddr.ip for c in psutil.Process(server.pid).net_connections() if c.status == "LISTEN"}
            assert listening == {"127.0.0.1"}
            yield address
        finally:
            server.kill()
            server.wait()
        assert "Traceback" not in log.read_text()


class Held:
    """A scripted answer that waits to be let go."""

    def __init__(self, answer):
        self.answer, self.asked, self.go = answer, threading.Event(), threading.Event()

    def __call__(self, request):
        self.asked.set()
        self.go.wait(300)
        return self.answer


def click(page, name):
    page.get_by_role("button", name=name).click()


def type_in(page, name, text):
    field = page.get_by_role("textbox", name=name, exact=True)
    field.fill(text)
    field.blur()


def view(page, name):
    page.locator(".st-key-view_switch").get_by_text(name).click()


def tab(page, name):
    page.get_by_role("tab", name=name, exact=True).click()


def sees(page, text):
    expect(page.get_by_text(text).locator("visible=true").first).to_be_visible()
    assert page.locator("#planted, [data-testid=stException]").count() == 0


def stands(page, standing):
    expect(page.locator(".st-key-masthead .badge")).to_have_text(standing, timeout=120_000)


def lit(page, node):
    expect(page.locator(".graph .lit")).to_have_attribute("data-node", node)


def run_id(page):
    return parse_qs(urlsplit(page.url).query)["run"][0]
