"""Web applications, opened in Chromium in the sandbox. The drafts are model-written."""

import shutil
from pathlib import Path

import pytest
from support import missing, write
from support.acceptance import gaps, outcomes, roles, suite
from support.scripted import code, edit, plan, repair

from sagecode.config import Config

GOAL = "A page with a button that counts its clicks"
SERVER = """\
import os
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
handler = partial(SimpleHTTPRequestHandler, directory="static")
ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", 8000))), handler).serve_forever()
"""
PAGE = """\
<button id="count">0</button>
<script>
const button = document.getElementById("count");
button.onclick = () => button.textContent++;
</script>
"""
CLICK = 'def test_click(page):\n    page.click("button")\n    assert page.inner_text("button") == "1"\n'


@pytest.fixture
def chromium():
    return shutil.which("chromium") or missing("Chromium is not installed.")


def build(sage, endpoint, page, *flags, **answers):
    files = {"main.py": SERVER, "static/index.html": page}
    endpoint.script(planner=plan(*files) | {"kind": "web"}, coder=code(files), **answers)
    return sage("run", GOAL, "-o", "out", "--json", *flags)


@pytest.mark.slow
def test_a_script_error_is_repaired(sage, endpoint, chromium):
    mend = repair(edit('"counter"', '"count"', path="static/index.html"))
    ran = build(sage, endpoint, PAGE.replace('Id("count")', 'Id("counter")'), "--without", "tests", feedback=mend)
    assert ran.code == 0, ran.said
    asked = next(request.prompt for request in endpoint.seen if request.role == "feedback")
    assert "Cannot set properties of null" in asked
    assert 'getElementById("counter")' in asked


@pytest.mark.slow
def test_a_right_page_is_tested_in_the_browser(sage, endpoint, chromium):
    ran = build(sage, endpoint, PAGE, tester=suite(CLICK))
    assert ran.json["assurance"] == "tested", ran.said
    assert "feedback" not in roles(endpoint)
    checked = sage("check", "out", "--json")
    assert checked.json["assurance"] == "tested", checked.said
    assert outcomes(checked, "smoke")["shows the page /"] == "passed"


@pytest.mark.slow
def test_a_users_blank_page_is_detected_and_fails(sage, chromium):
    ran = sage("check", write("site", {"main.py": SERVER, "static/index.html": "<div id=root></div>"}), "--json")
    assert outcomes(ran, "smoke")["shows the page /"] == "failed"
    assert "the page is blank" in ran.said


@pytest.mark.slow
def test_without_chromium_it_gets_the_services_check_and_a_warning(sage, endpoint, monkeypatch):
    monkeypatch.setattr("sagecode.sandbox.chromium._BROWSERS", ())
    ran = build(sage, endpoint, PAGE, "--without", "tests")
    assert ran.code == 0, ran.said
    assert "Chromium was not found" in gaps(ran)


def test_the_browser_is_chosen_by_the_shell_and_never_by_a_dotenv_file(monkeypatch):
    Path(".env").write_text("SAGE_CHROMIUM=./from-a-file\n")
    assert Config.load().settings().chromium is None
    monkeypatch.setenv("SAGE_CHROMIUM", "from-the-shell")
    assert Config.load().settings().chromium == "from-the-shell"
