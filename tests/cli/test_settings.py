"""The command and the Python API read the same environment."""

import re

import pytest
from support.scripted import code, edit, plan, repair

import sagecode

BROKEN = "prices = {'tea': 3}\nprint(prices['coffee'] * 2)"


@pytest.fixture
def only_the_strong_model_repairs(endpoint, monkeypatch):
    def feedback(request):
        if request.body["model"] == "big":
            return repair(edit("coffee", "tea"))
        return repair(edit("* 2)", f"* 2)\nx = {len(endpoint.seen)}"))

    monkeypatch.setenv("SAGE_STRONG_MODEL", "big")
    endpoint.script(planner=plan(), coder=code(BROKEN), feedback=feedback)


def test_the_python_api_turns_to_the_strong_model_that_the_environment_names(only_the_strong_model_repairs, endpoint):
    result = sagecode.run("Price a drink", options=sagecode.Options(max_iterations=20, require="ran"))
    assert endpoint.asked("feedback")[0].body["model"] == "scripted"
    assert endpoint.asked("feedback")[-1].body["model"] == "big"
    assert result.status == "verified"


def test_the_command_turns_to_the_strong_model_that_the_environment_names(
    only_the_strong_model_repairs, endpoint, sage
):
    ran = sage("run", "Price a drink", "--max-iterations", "20")
    assert endpoint.asked("feedback")[-1].body["model"] == "big"
    assert ran.code == 0


def test_the_research_switches_have_a_heading_of_their_own(sage):
    research = sage("run", "--help").out.partition("Research")[2].partition("╰")[0]
    assert re.findall(r"│ (--[\w-]+)", research) == ["--oracle", "--strategy", "--without"]
