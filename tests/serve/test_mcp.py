"""`sage mcp`, through the SDK's own client."""

import json
import os
from pathlib import Path

import pytest
from support import contents, wait_for, write
from support.agent import serving
from support.pages import html_of, opened
from support.projects import BROKEN
from support.scripted import code, plan

NEEDS_AN_IMPORT = "print(math.sqrt(49))\n"
SLEEPS = "import time\ntime.sleep(500)\n"


def statuses(sage):
    return {run["run_id"]: run["status"] for run in sage("runs", "--json").json["runs"]}


@pytest.mark.slow
def test_an_agent_checks_and_fixes_with_no_model(sage):
    write(".", {"shop/main.py": BROKEN, "roots/main.py": NEEDS_AN_IMPORT})
    with serving() as agent:
        failed = agent.call("check", path="shop")
        assert (failed["status"], failed["stop_reason"], failed["assurance"]) == ("failed", "check_failed", "none")
        [finding] = failed["diagnosis"]
        assert (finding["summary"], finding["where"]) == (
            "KeyError: 'coffee'",
            "main.py:2: print(prices['coffee'] * 2)",
        )
        assert any("prices" in fact and "tea" in fact for fact in finding["evidence"])
        assert "call check again" in failed["next"]
        counts = [count for count, _ in agent.progress]
        assert any(message.startswith("validator: ") for _, message in agent.progress)
        assert counts[:3] == [1, 2, 3]

        unmended = agent.call("fix", path="shop")
        assert (unmended["stop_reason"], unmended["diagnosis"][0]["where"]) == ("no_repair_found", finding["where"])

        shown = agent.call("fix", path="roots", expect_output=["7.0"])
        assert (shown["status"], shown["assurance"], shown["model_calls"]) == ("verified", "tested", 0)
        assert "+import math" in shown["diff"]
        assert "No endpoint is configured" in shown["warnings"][0]
        assert contents("roots") == {"main.py": NEEDS_AN_IMPORT.encode()}

        assert agent.call("fix", path="roots", apply=True)["output_dir"] == str(Path("roots").resolve())
        assert contents("roots")["main.py"].startswith(b"import math")
    assert statuses(sage)[failed["run_id"]] == "failed"
    assert "KeyError" in sage("show", failed["run_id"]).out
    assert "KeyError" in html_of(opened("run", run=failed["run_id"]))


@pytest.mark.slow
def test_no_call_leaves_the_roots_lifts_the_sandbox_or_starts_a_download(sage, tmp_path):
    outside = write(tmp_path, {"main.py": "print(1)", "data.csv": "a\n"})
    others = sage("fix", outside, "--no-model", "--json").id
    write(".", {"p/main.py": "print(1)"})
    Path("link").symlink_to(outside)
    with serving() as agent:
        tools = agent.tools()
        assert list(tools) == ["check", "audit", "fix", "change", "upgrade", "run", "status", "cancel"]
        names = {name for tool in tools.values() for name in tool.input_schema["properties"]}
        assert not [name for name in names if any(word in name for word in ("url", "allow", "isol", "env", "key"))]
        assert "diagnosis" in tools["check"].output_schema["properties"]
        for path in (str(outside), "link", "p/../.."):
            assert "outside the folders" in agent.refusal("check", path=path)
        assert "outside the folders" in agent.refusal("check", path="p", inputs=["link/data.csv"])
        assert "outside the folders" in agent.refusal("run", goal="Go", path="link/new", apply=True)
        assert "may not use" in agent.refusal("status", run_id=others)
        assert "no argument allow_network" in agent.refusal("check", path="p", allow_network=True)
        assert "pattern" in agent.refusal("check", path="p", python="p/python")
        assert "expect_files" in agent.refusal("check", path="p", expect_files=["../x"])
        assert "no endpoint is configured" in agent.refusal("change", path="p", request="Print 2")
        assert "no endpoint is configured" in agent.refusal("fix", path="p", bug="It prints 1")
        assert "does not exist" in agent.refusal("check", path="absent")
        assert "There is no run" in agent.refusal("cancel", run_id="nothing")
    assert list(statuses(sage)) == [others]


@pytest.mark.slow
def test_a_job_outlives_its_client_and_another_waits_for_it_or_cancels_it(sage):
    write(".", {"slow/main.py": SLEEPS, "quick/main.py": "print(1)"})
    with serving("--wait", 0) as agent:
        slow = agent.once("check", path="slow", timeout=600)
        quick = agent.once("check", path="quick")
        assert (slow["status"], quick["status"]) == ("running", "running")
        assert "Call status" in slow["next"]
        unborn = agent.once("check", path="slow")["run_id"]
        assert agent.call("cancel", run_id=unborn)["status"] == "interrupted"
    wait_for(lambda: {slow["run_id"], quick["run_id"]} <= statuses(sage).keys())
    with serving("--wait", 1) as agent:
        assert agent.call("status", run_id=quick["run_id"])["status"] == "verified"
        wait_for(lambda: "(validator)" in agent.once("status", run_id=slow["run_id"])["next"])
        cancelled = agent.call("cancel", run_id=slow["run_id"])
        assert (cancelled["status"], cancelled["assurance"]) == ("interrupted", "none")
        assert agent.call("cancel", run_id=quick["run_id"])["status"] == "verified"
    assert statuses(sage)[slow["run_id"]] == "interrupted"


@pytest.mark.slow
def test_an_agent_upgrades_and_builds(endpoint):
    write(".", {"p/main.py": "import six\nprint(six.ensure_str(b'hi'))\n", "p/requirements.txt": "six==1.15.0\n"})
    endpoint.script(planner=plan(), coder=code("print(6 * 7)"))
    with serving() as agent:
        upgraded = agent.call("upgrade", path="p", packages=["six"], apply=True)
        assert (upgraded["status"], upgraded["changed_files"]) == ("verified", ["requirements.txt"])
        assert b"1.15" not in contents("p")["requirements.txt"]
        shown = agent.call("run", goal="Work it out", expect_output=["42"])
        assert (shown["status"], shown["output"], os.listdir()) == ("verified", "42", ["p"])
        assert "+print(6 * 7)" in shown["diff"]
        unproven = agent.call("run", goal="Work it out", path="new", apply=True)
        assert (unproven["stop_reason"], unproven["clauses"][0]["outcome"]) == ("assurance_too_low", "untested")
        assert unproven["next"].startswith("Runs, results unchecked.")
        assert contents("new")["main.py"] == b"print(6 * 7)\n"


@pytest.mark.slow
def test_a_report_stays_short_and_says_what_it_leaves_out():
    tests = (
        "import pytest\n\n@pytest.mark.parametrize('n', range(400))\ndef test_it(n):\n    assert n != 399, 'x' * 9000\n"
    )
    write(".", {"p/test_many.py": tests})
    with serving() as agent:
        report = agent.call("check", path="p", command="pytest -q")
    assert report["status"] == "failed"
    assert any("399" in check["name"] and check["outcome"] == "failed" for check in report["checks"])
    assert any("more checks: passed" in note for note in report["omitted"])
    assert len(json.dumps(report)) < 10_000
