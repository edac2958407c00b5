"""Services, started and asked in the sandbox. The drafts are model-written."""

from pathlib import Path
from types import SimpleNamespace

import pytest
from support import write
from support.acceptance import outcomes, roles, suite, warnings
from support.scripted import code, edit, plan, repair

from sagecode.kinds.catalogue import KINDS
from sagecode.state.execution import SmokeCheck, Use
from sagecode.state.options import Settings
from sagecode.state.project import Project
from sagecode.workspace.files import ProjectFiles

GOAL = "An HTTP service whose GET /total gives the total price of the stock"
FLASK = """\
from flask import Flask
app = Flask(__name__)
STOCK = [{"price": 2}, {"price": 3}]

@app.get("/total")
def total():
    return {"total": sum(item["price"] for item in STOCK)}

if __name__ == "__main__":
    app.run(port=5000, debug=True)
"""
FASTAPI = FLASK.partition("if __name__")[0].replace("flask import Flask", "fastapi import FastAPI")
FASTAPI = FASTAPI.replace("Flask(__name__)", "FastAPI()")
PLAIN = """\
import os
from http.server import HTTPServer, SimpleHTTPRequestHandler
HTTPServer(("127.0.0.1", int(os.environ["PORT"])), SimpleHTTPRequestHandler).serve_forever()
"""
TOTAL = """\
import json, urllib.request
def test_total(server):
    assert json.load(urllib.request.urlopen(server + "/total")) == {"total": 5}
"""


def build(sage, endpoint, draft, *flags, **answers):
    endpoint.script(planner=plan() | {"kind": "service"}, coder=code(draft), **answers)
    return sage("run", GOAL, "-o", "out", "--json", *flags)


@pytest.mark.slow
def test_a_route_that_crashes_behind_a_reloader_is_repaired(sage, endpoint):
    slipped = FLASK.replace('item["price"]', 'item["cost"]')
    ran = build(sage, endpoint, slipped, tester=suite(TOTAL), feedback=repair(edit('"cost"', '"price"')))
    assert ran.code == 0, ran.said
    asked = next(request.prompt for request in endpoint.seen if request.role == "feedback")
    assert "answers GET /total" in asked
    assert "KeyError: 'cost'" in asked
    assert outcomes(ran) == {"test_total": "passed"}
    assert outcomes(ran, "smoke")["listens on port 5000"] == "passed"


@pytest.mark.slow
def test_a_module_that_only_defines_an_app_is_served_with_uvicorn(sage, endpoint):
    ran = build(sage, endpoint, FASTAPI, tester=suite(TOTAL))
    assert ran.json["assurance"] == "tested", ran.said
    assert "feedback" not in roles(endpoint)
    assert "uvicorn" in Path("out/requirements.txt").read_text()
    checked = sage("check", "out", "--json")
    assert checked.code == 0, checked.said
    assert outcomes(checked, "smoke")["answers GET /total"] == "passed"


def test_a_server_that_quits_after_one_request_fails(sage):
    write("shop", {"main.py": PLAIN.replace("serve_forever", "handle_request")})
    ran = sage("check", "shop", "--kind", "service", "--json")
    assert ran.code == 1
    assert outcomes(ran, "smoke")["stays up"] == "failed"


def test_a_users_server_is_detected_and_its_links_are_followed(sage):
    write("shop", {"main.py": PLAIN, "index.html": '<a href="prices.txt">Prices</a>', "prices.txt": "2"})
    ran = sage("check", "shop", "--json")
    assert ran.code == 0, ran.said
    assert outcomes(ran, "smoke")["answers GET /prices.txt"] == "passed"


def test_a_script_that_only_sometimes_serves_stays_a_script(sage):
    sometimes = PLAIN.replace("HTTPServer((", 'print("done")\nif "SERVE" in os.environ: HTTPServer((')
    ran = sage("check", write("shop", {"main.py": sometimes}), "--json")
    assert outcomes(ran, "smoke") == {"exits 0": "passed"}


@pytest.mark.slow
def test_a_users_app_in_a_package_is_served_though_it_declares_no_server(sage):
    slipped = FASTAPI.replace('item["price"]', 'item["cost"]')
    write("shop", {"api/__init__.py": "", "api/main.py": slipped, "requirements.txt": "fastapi\n"})
    ran = sage("check", "shop", "--json")
    assert outcomes(ran, "smoke")["answers GET /total"] == "failed"
    assert "KeyError: 'cost'" in ran.said
    assert "uvicorn" in warnings(ran)


@pytest.mark.parametrize(
    ("draft", "listens", "start", "port"),
    [
        (FLASK, "listens on port 5000", "python main.py", 5000),
        (PLAIN, "listens on PORT", "PORT=8000 python main.py", 8000),
        (FASTAPI, "listens on PORT", "python -m uvicorn main:app --port 8000", 8000),
    ],
    ids=["its own port", "the offered port", "only an app"],
)
def test_its_usage_follows_what_the_smoke_check_saw(draft, listens, start, port):
    use = Use(checks=[SmokeCheck(name=name, passed=True) for name in (listens, "answers GET /total")])
    nothing_stored = SimpleNamespace(tree=lambda digest: {})
    files = ProjectFiles(Project(files={"main.py": draft}, entry_point="main.py"), nothing_stored)
    lines = KINDS["service"].usage(files, use)
    assert lines[0] == start
    assert lines[-1] == f"curl http://127.0.0.1:{port}/total"


def test_landlock_alone_is_an_obstacle_with_a_remedy():
    assert "Install bubblewrap" in KINDS["service"].obstacle(Settings(), "landlock")
    assert KINDS["service"].obstacle(Settings(allow_network=True), "landlock") == ""
