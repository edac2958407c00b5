"""Models that think before they answer: room for the thinking, and its effort."""

import json

import pytest
from support.acceptance import warnings
from support.scripted import Raw, Reply, code, plan

from sagecode.bench.setups import setup_for
from sagecode.state.options import Options, Settings

RUN = ("run", "Go", "--without", "tests", "--json")


@pytest.fixture(autouse=True)
def working(endpoint):
    endpoint.script(planner=plan(), coder=code("print(1)"))


def thinking(tokens, answer, shown=""):
    def reply(request):
        cap = request.body["max_tokens"]
        return Reply(shown, "length", usage=(100, cap)) if cap < tokens else Reply(answer, usage=(100, tokens))

    return reply


def caps(endpoint):
    return [request.body["max_tokens"] for request in endpoint.seen]


@pytest.mark.parametrize("shown", ["", "<think>" + "Hmm, well. " * 5000, '{"files": [{"pa'], ids=range(3))
def test_the_cap_grows_when_thinking_uses_it_up(sage, endpoint, shown):
    endpoint.script(planner=thinking(20_000, json.dumps(plan()), shown), coder=thinking(20_000, code("print(1)")))
    ran = sage(*RUN)
    assert (ran.code, ran.json["completion_tokens"], caps(endpoint)) == (0, 56_384, [16_384, 65_536, 65_536])
    assert endpoint.seen[0].prompt == endpoint.seen[1].prompt


def test_a_long_answer_gets_no_larger_cap(sage, endpoint):
    endpoint.script(planner=[Reply("word " * 13_000, "length", usage=(100, 16_384)), plan()])
    assert (sage(*RUN).code, caps(endpoint)) == (0, [16_384] * 3)


def test_the_cap_grows_within_the_budget(sage, endpoint):
    endpoint.script(planner=thinking(30_000, json.dumps(plan())))
    ran = sage(*RUN, "--max-tokens", "40000")
    assert (ran.json["stop_reason"], len(endpoint.seen)) == ("max_tokens", 2)
    assert 16_384 < caps(endpoint)[1] < 40_000 - 16_384
    assert "--reasoning-effort" in warnings(ran)
    assert sage("resume", "--max-tokens", "200000").code == 0
    assert caps(endpoint)[-1] == 65_536


def test_thinking_that_is_counted_in_the_total_alone_is_paid_for(sage, endpoint):
    choice = {"index": 0, "message": {"role": "assistant", "content": "{"}, "finish_reason": "length"}
    usage = {"prompt_tokens": 100, "completion_tokens": 1, "total_tokens": 16_484}
    endpoint.script(planner=[Raw(200, {"choices": [choice], "usage": usage}), plan()])
    assert sage(*RUN).json["completion_tokens"] > 16_384
    assert caps(endpoint)[1] == 65_536


def test_the_effort_comes_from_the_flag_or_the_environment(sage, endpoint, monkeypatch):
    endpoint.script(planner=Raw(401, {"error": "No further."}))
    sage(*RUN)
    monkeypatch.setenv("SAGE_REASONING_EFFORT", "low")
    sage(*RUN)
    sage(*RUN, "--reasoning-effort", "high")
    sage("resume")
    assert [request.body.get("reasoning_effort") for request in endpoint.seen] == [None, "low", "high", "high"]
    monkeypatch.setenv("SAGE_REASONING_EFFORT", "lots")
    ran = sage(*RUN)
    assert (ran.code, "SAGE_REASONING_EFFORT is 'lots'" in ran.said) == (2, True)


@pytest.mark.usefixtures("one_shot")
def test_a_refused_effort_is_dropped_with_a_warning_and_the_schema_stays(sage, endpoint):
    refusal = Raw(400, {"error": {"message": '"scripted" does not support thinking'}})
    endpoint.script(planner=lambda request: refusal if "reasoning_effort" in request.body else plan())
    ran = sage(*RUN, "--reasoning-effort", "low")
    assert (ran.code, "does not support thinking" in warnings(ran)) == (0, True)
    assert endpoint.seen[1].body["response_format"]["type"] == "json_schema"


def test_only_an_effort_that_is_set_changes_a_benchmarks_identity():
    def conditions(**settings):
        return setup_for(None, "build", [], [], 1, "m", Options(), Settings(**settings)).conditions

    assert conditions() == "d082d88c4b97"  # as it was before that setting existed
    assert conditions(reasoning_effort="low") != conditions()
