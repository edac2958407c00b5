"""Each maker's own API, played by a loopback server, and the choice among the user's keys."""

import json
import os
from dataclasses import replace
from pathlib import Path

import pytest
from support import makers, write
from support.scripted import Endpoint, Raw, Reply, code, listing, plan, repair, tool, using

from sagecode.cli import doctor
from sagecode.config import Config
from sagecode.llm import connection
from sagecode.state.providers import ANTHROPIC, GEMINI, OPENAI, PROVIDERS, issuer_of

KEY = "canary-0123456789abcdef"
BROKEN = {"main.py": "print(1 // 0)\n"}
READ, WRITE = using(tool("read", path="main.py")), using(tool("write", path="main.py", content="print(1)\n"))
FIX = ("fix", "project", "--json")


@pytest.fixture(params=list(PROVIDERS))
def maker(request, monkeypatch):
    provider = PROVIDERS[request.param]
    monkeypatch.setattr(connection, "sleep", lambda seconds: None)
    with Endpoint() as server:
        server.provider, server.render = provider, getattr(makers, provider.name)
        server.pages["/v1/models"] = listing("other", provider.default_models[1])
        server.pages["/v1beta/models"] = Raw(200, {"models": [{"name": f"models/{provider.default_models[1]}"}]})
        url = f"{server.url}/responses" if provider is OPENAI else server.url.removesuffix("/v1")
        monkeypatch.setenv(provider.url_variable, url)
        monkeypatch.setenv(provider.key_variable, KEY)
        monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "not-to-be-sent")
        write(Path("project"), BROKEN)
        yield server


@pytest.mark.slow
@pytest.mark.parametrize("is_watched", ["0", "1"])
def test_a_conversation_keeps_its_signed_thoughts_across_a_resume(sage, maker, monkeypatch, is_watched):
    monkeypatch.setenv("TTY_COMPATIBLE", is_watched)
    monkeypatch.setenv("SAGE_MODEL", maker.provider.default_models[0])
    limited = Raw(429, {"error": {"code": 429, "message": "Slow down."}})
    refused = Raw(401, {"error": {"code": 401, "message": f"{KEY} is wrong."}})
    maker.script(feedback=[limited, READ, refused, replace(WRITE, finish_reason="length"), WRITE, repair()])
    stopped = sage("fix", "project", "--reasoning-effort", "low", "--temperature", "1")
    said = stopped.out + stopped.err
    assert (stopped.code, maker.provider.key_variable in said, KEY in said) == (3, True, False)
    assert sage("resume").code == 0

    asked = maker.asked("feedback")
    last, headers = json.dumps(asked[-1].body), json.dumps(asked[-1].headers)
    assert (len(asked), last.count(makers.SIGNATURE), last.count("was cut off")) == (6, 2, 1)
    assert '"low"' in last.lower()
    assert "root_cause" in json.dumps([asked[-1].body.get(n) for n in ("text", "output_config", "generationConfig")])
    assert last.count('"cache_control"') + last.count('"prompt_cache_breakpoint"') == 2 * (maker.provider != GEMINI)
    assert (KEY in headers, "not-to-be-sent" in headers) == (True, False)
    assert not any(KEY.encode() in file.read_bytes() for file in Path(os.environ["SAGE_HOME"]).glob("*.db*"))


@pytest.mark.slow
def test_a_key_alone_builds_a_project_and_cached_tokens_count_a_tenth(sage, maker):
    assert doctor._model(Config.load(), None, None).endswith(maker.provider.default_models[1])
    maker.script(planner=plan(), coder=[WRITE, ""])
    ran = sage("run", "Go", "--without", "tests", "--require", "ran", "--max-tokens", "12000", "--json")
    counts = [ran.json[f"{kind}_tokens"] for kind in ("prompt", "cached", "completion")]
    assert (ran.code, counts) == (0, [3 * makers.PROMPT, 3 * makers.CACHED, 3 * makers.COMPLETION])
    assert ran.json.get("cache_write_tokens", 0) == 3 * makers.WRITTEN * (maker.provider != GEMINI)
    assert "24,000 cached), about $" in " ".join(sage("resume", ran.id).out.split())


@pytest.mark.slow
def test_a_refusal_stops_the_run(sage, maker):
    maker.script(planner=Reply("", "content_filter"))
    ran = sage("run", "Go")
    assert (ran.code, len(maker.seen), "refused" in ran.out + ran.err) == (3, 1, True)


@pytest.mark.slow
def test_a_compatible_endpoint_gets_tools_first_and_the_format_when_it_is_needed(sage, endpoint):
    write(Path("project"), BROKEN)
    endpoint.script(feedback=[WRITE, "Done.", repair()])
    assert sage(*FIX).code == 0
    sent = [("response_format" in one.body, one.body.get("tool_choice")) for one in endpoint.asked("feedback")]
    assert sent == [(False, None), (False, None), (True, "none")]
    assert '{"root_cause": ' in endpoint.asked("feedback")[0].prompt


@pytest.mark.slow
def test_an_overflow_drops_the_oldest_results(sage, endpoint):
    write(Path("project"), BROKEN | {"notes.txt": "a line of the notes, which are long\n" * 200})
    notes, overflow = using(tool("read", path="notes.txt")), Raw(400, {"error": "prompt is too long"})
    endpoint.script(feedback=[notes, notes, notes, WRITE, overflow, repair()], coder=code("print(1)"))
    assert sage(*FIX).code == 0
    before, after = (request.results for request in endpoint.asked("feedback")[-2:])
    assert (after[0].startswith("(Dropped"), after[-1]) == (True, before[-1])


@pytest.mark.parametrize(
    ("keys", "base_url", "model", "chosen"),
    [
        ([GEMINI, ANTHROPIC, OPENAI], None, None, OPENAI),
        ([GEMINI, ANTHROPIC], None, None, ANTHROPIC),
        ([GEMINI, OPENAI], None, "gemini-4-neon", GEMINI),
        ([ANTHROPIC, OPENAI], ANTHROPIC.url, None, ANTHROPIC),
        ([ANTHROPIC], None, "HuggingFaceTB/SmolLM2-135M-Instruct", None),
    ],
)
def test_the_key_goes_to_its_own_maker(monkeypatch, keys, base_url, model, chosen):
    for provider in keys:
        monkeypatch.setenv(provider.key_variable, KEY)
    found = Config.load().endpoint(base_url, model)
    assert (found.base_url, found.key_variable) == ((chosen.url, chosen.key_variable) if chosen else (None, None))


def test_no_key_goes_to_an_address_that_was_not_given_for_it(monkeypatch):
    monkeypatch.setenv(ANTHROPIC.key_variable, KEY)
    assert Config.load().endpoint("http://localhost:1/v1", "claude-sonnet-5-6").key_variable is None
    Path(".env").write_text("ANTHROPIC_BASE_URL=http://localhost:1\n")
    config = Config.load()
    assert config.endpoint(None, None).key_variable is None
    assert config.key_warnings(config.endpoint(None, None))
    assert [issuer_of(key) for key in ("sk-ant-api03-x", "AIzaX", "sk-proj-x")] == [ANTHROPIC, GEMINI, OPENAI]


def test_the_strong_model_may_be_another_makers():
    Path(".env").write_text(f"GEMINI_API_KEY={KEY}\nANTHROPIC_API_KEY={KEY}\n")
    strong = Config.load().settings(model="gemini-4-neon", strong_model="claude-opus-5-6").strong_endpoint
    assert (strong.base_url, strong.key_variable) == (ANTHROPIC.url, ANTHROPIC.key_variable)
