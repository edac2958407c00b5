"""How real providers differ and fail, each played by a loopback server."""

import json
import os
import socket
import threading
import time
from pathlib import Path

import pytest
from support import contents, free_port, write
from support.acceptance import TEST_IS_WRONG, roles, suite, warnings
from support.scripted import Endpoint, Raw, Reply, code, edit, plan, repair

from sagecode.llm import connection
from sagecode.llm.prompt import Prompt, Section

KEY = "sk-canary-0123456789abcdef"
PRINTS_ONE = "def test_prints_one(run):\n    assert run().stdout == '1\\n'\n"
PRINTS_TWO = "def test_prints_two(run):\n    assert run().stdout == '2\\n'\n"
AFFORDS = "This request requires more credits, or fewer max_tokens. You requested up to 16384, but can only afford"
NO_TESTER = ("--without", "tests")


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The pauses between retries, recorded instead of waited out."""
    recorded = []
    monkeypatch.setattr(connection, "sleep", recorded.append)
    return recorded


@pytest.fixture
def working(endpoint):
    endpoint.script(planner=plan(), coder=code("print(1)"))
    return endpoint


def error(status, message, headers=None, **fields):
    return Raw(status, {"error": {"message": message, **fields}}, headers or {})


def gemini_quota(quota, limit):
    message = f"You exceeded your current quota. Quota exceeded, limit: {limit}\nPlease retry in 11.5s."
    return Raw(429, [{"error": {"message": message, "details": [{"violations": [{"quotaId": quota}]}]}}])


def format_of(request):
    return request.body.get("response_format", {}).get("type")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("accepted", "tried"),
    [("json_object", ["json_schema", "json_object"]), (None, ["json_schema", "json_object", None])],
)
@pytest.mark.usefixtures("one_shot")
def test_structured_output_falls_back_and_is_remembered(sage, working, accepted, tried):
    working.script(planner=lambda r: plan() if format_of(r) == accepted else error(400, "This type is unavailable now"))
    assert sage("run", "Go").code == sage("run", "Go").code == 0
    assert [format_of(request) for request in working.asked("planner")] == [*tried, accepted]


@pytest.mark.usefixtures("one_shot")
def test_the_schema_is_closed_and_all_required(sage, working):
    sage("run", "Go")
    schema = working.asked("planner")[0].body["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["files"]["items"]["required"] == ["path", "purpose", "depends_on"]
    assert json.dumps(schema).count('"additionalProperties": false') == json.dumps(schema).count('"object"')
    assert "default" not in json.dumps(schema)


@pytest.mark.parametrize(
    "wrapping",
    [
        "```json\n%s\n```",
        '<think>Maybe {"files": [{"path": "no.py"}]}?</think>\n%s',
        "Here is {my} plan:\n%s\nEnjoy {it}!",
    ],
)
def test_thoughts_prose_and_fences_are_tolerated(sage, working, wrapping):
    working.script(planner=wrapping % json.dumps(plan()))
    assert sage("run", "Go", "--json", *NO_TESTER).json["model_calls"] == 2
    assert working.asked("coder")[0].prompt.endswith("Write main.py.")


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (Reply(json.dumps(plan()), "length"), "cut off"),
        (json.dumps(plan())[:-40], "JSON is invalid"),
        ('{"files": "main.py"}', "files: Input should be a valid"),
        ("I cannot plan.", "no JSON object"),
    ],
)
def test_an_unusable_reply_is_asked_for_again_with_the_reason(sage, working, bad, reason):
    working.script(planner=[bad, plan()])
    assert sage("run", "Go").code == 0
    assert reason in working.asked("planner")[1].prompt


def test_asking_again_is_bounded(sage, working):
    working.script(planner="No.")
    ran = sage("run", "Go", "--json")
    assert (ran.code, ran.json["stop_reason"], len(working.seen), os.listdir()) == (1, "no_usable_reply", 3, [])


@pytest.mark.parametrize(("finish_reason", "calls"), [("stop", 1), (None, 2)])
def test_a_stream_counts_only_when_it_finishes(sage, working, monkeypatch, finish_reason, calls):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    working.script(planner=[Reply(json.dumps(plan()), finish_reason, usage=(70, 5)), plan()])
    assert sage("run", "Go").code == 0
    assert [request.body["stream"] for request in working.asked("planner")] == [True] * calls


def test_rate_limits_and_server_errors_back_off(sage, working, waits):
    working.script(
        planner=[error(429, "Slow down", {"Retry-After": "7"}), error(503, "Busy"), error(500, "Oops"), plan()]
    )
    assert sage("run", "Go").code == 0
    assert waits == [7, 1, 2]


@pytest.mark.parametrize(
    ("limit", "expected"),
    [
        (error(429, "Slow down"), [5, 10, 20, 40]),
        (error(429, "Slow down", {"retry-after-ms": "6500", "Retry-After": "7"}), [6.5] * 4),
        (gemini_quota("GenerateRequestsPerMinutePerProjectPerModel", 10), [11.5] * 4),
    ],
)
def test_a_rate_limit_is_waited_out(sage, working, waits, limit, expected):
    working.script(planner=[*[limit] * 4, error(401, "No further")])
    assert "No further" in sage("run", "Go").err
    assert waits == expected


def test_low_credit_lowers_the_cap_for_that_request_alone(sage, working):
    working.script(planner=lambda r: error(402, f"{AFFORDS} 3919.") if r.body["max_tokens"] > 3919 else plan())
    ran = sage("run", "Go", "--json", *NO_TESTER)
    assert (ran.code, "is low" in warnings(ran)) == (0, True)
    assert [request.body["max_tokens"] for request in working.seen] == [16384, 3919, 16384]


@pytest.mark.usefixtures("one_shot")
def test_empty_replies_give_up_the_schema_for_one_run_only(sage, working):
    working.script(planner=["", "", plan()], coder=error(401, "No further"))
    assert sage("run", "Go", *NO_TESTER).code == sage("run", "Go", *NO_TESTER).code == 3
    tried = [format_of(request) for request in working.asked("planner")]
    assert tried == ["json_schema", "json_schema", "json_object", "json_schema"]


@pytest.mark.parametrize(
    ("answer", "cause", "requests"),
    [
        (error(401, f"Incorrect API key provided: {KEY}"), "refused the API key", 1),
        (error(404, "The model `scripted` does not exist"), "does not know the model 'scripted'", 1),
        (Raw(400, [{"error": {"message": "API key not valid."}}]), "refused the API key", 1),
        (error(429, "You exceeded your current quota", code="insufficient_quota"), "quota or credit", 1),
        (error(402, "Insufficient credits"), "quota or credit", 1),
        (error(429, "Later", {"Retry-After": "3600"}), "asks to wait 3600 s", 1),
        (Raw(200, "<!DOCTYPE html><html>Sign in</html>", {"Content-Type": "text/html"}), "HTML page", 1),
        (Raw(404, "<html><body>nginx</body></html>", {"Content-Type": "text/html"}), "HTML page", 1),
        (error(402, f"{AFFORDS} 222."), "quota or credit", 1),
        (gemini_quota("GenerateRequestsPerDayPerProjectPerModel", 250), "quota or credit", 1),
        (gemini_quota("GenerateRequestsPerMinutePerProjectPerModel", 0), "quota or credit", 1),
        (error(404, "This model is only supported in v1/responses"), "through Chat Completions", 1),
        (error(404, "No endpoints match your data policy"), "It said: No endpoints match your data policy", 1),
        (error(403, "Your region is not supported"), "forbids this request to 'scripted' (HTTP 403). It said: Your", 1),
        (Raw(200, {"choices": []}), "empty reply", 5),
        (Raw(200, ""), "empty reply", 5),
        (Reply(""), "empty reply", 5),
        (Raw(200, {"error": {"message": "Upstream fell over"}}), "Upstream fell over", 5),
        (error(500, "Oops"), "server error (HTTP 500)", 5),
    ],
)
def test_endpoint_trouble_is_named_and_the_run_can_go_on(sage, working, monkeypatch, answer, cause, requests):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    working.script(planner=answer)
    ran = sage("run", "Go", "--json", *NO_TESTER)
    assert (ran.code, ran.json["status"], len(working.seen)) == (3, "interrupted", requests)
    assert cause in ran.err
    assert f"sage resume {ran.id}" in ran.err
    assert KEY not in ran.said + str(contents(os.environ["SAGE_HOME"]))
    working.script(planner=plan())
    assert sage("resume").code == 0


def test_a_refused_connection_is_named(sage):
    ran = sage("run", "Go", "--base-url", f"http://127.0.0.1:{free_port()}/v1", "--model", "m")
    assert (ran.code, "refused the connection" in ran.err) == (3, True)


@pytest.mark.slow
def test_a_dripping_server_meets_the_deadline(sage):
    done = threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as server:

        def drip():
            with server.accept()[0] as client:
                client.sendall(b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 9999\r\n\r\n")
                while not done.is_set() and client.send(b" ", socket.MSG_DONTWAIT):
                    time.sleep(0.1)

        threading.Thread(target=drip, daemon=True).start()
        url = f"http://127.0.0.1:{server.getsockname()[1]}/v1"
        ran = sage("run", "Go", "--base-url", url, "--model", "m", "--request-timeout", "1")
        done.set()
    assert (ran.code, "no whole reply within 1 s" in ran.err) == (3, True)


@pytest.mark.usefixtures("one_shot")
def test_a_reasoning_model_gets_its_own_cap_field_and_no_temperature(sage, working):
    def strict(request):
        if "max_tokens" in request.body:
            return error(400, "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens'.")
        return error(400, "'temperature' does not support 0.3") if "temperature" in request.body else plan()

    working.script(planner=strict)
    ran = sage("run", "Go", "--temperature", "0.3", "--model", "my-codex", "--json")
    assert (ran.code, "my-codex refuses a temperature" in warnings(ran)) == (0, True)
    assert set(working.asked("coder")[0].body) == {"model", "messages", "stream", "max_completion_tokens"}


def test_a_reply_cap_that_is_too_large_is_lowered(sage, working):
    too_large = error(400, "max_tokens is too large: this model supports at most 4096 completion tokens")
    working.script(planner=lambda request: too_large if request.body["max_tokens"] > 4096 else plan())
    assert sage("run", "Go").code == 0
    assert working.asked("coder")[0].body["max_tokens"] == 4096


def test_a_cap_that_overflows_the_context_is_lowered_for_that_request_alone(sage, working):
    said = "'max_tokens' or 'max_completion_tokens' is too large. This model's maximum context length is 4096 tokens"
    working.script(planner=lambda request: error(400, said) if request.body["max_tokens"] > 3000 else plan())
    assert sage("run", "Go", *NO_TESTER).code == 0
    assert [request.body["max_tokens"] for request in working.seen] == [16384, 8192, 4096, 2048, 16384]


def long_project():
    filler = "".join(f"def helper_{n}(value):\n    return value * {n} + len('filler text')\n" for n in range(110))
    return write("p", {"main.py": "import big\nprint({'tea': 3}['coffee'])\n", "big.py": filler})


def test_an_over_long_prompt_is_trimmed_by_priority(sage, endpoint):
    overflow = error(400, "the request exceeds the available context size")
    endpoint.script(feedback=lambda r: overflow if len(r.prompt) > 2500 else repair(edit("coffee", "tea")))
    assert sage("fix", long_project()).code == 0
    first, *_, last = endpoint.asked("feedback")
    assert "helper_55" in first.prompt
    assert "helper_55" not in last.prompt
    assert "KeyError: 'coffee'" in last.prompt
    assert "import big" in last.prompt


def test_a_prompt_quotes_output_without_a_terminals_sequences():
    printed = "\x1b[1;31mred\x1b(B\x1b[m, \x1b]8;;file:///a.py\x1b\\a link\x1b]8;;\x1b\\\x1b]0;a title\x07."
    assert Prompt("feedback", (Section(printed),)).messages()[1].content == "red, a link."


def test_silent_truncation_is_noticed(sage, endpoint):
    endpoint.script(feedback=Reply(json.dumps(repair(edit("coffee", "tea"))), usage=(512, 20)))
    assert "seems to truncate prompts" in sage("fix", long_project(), "--json").json["warnings"][0]


@pytest.mark.parametrize("server", ["unknown", "ollama"])
def test_a_prompt_that_was_cut_to_half_the_context_is_sent_again_shorter(sage, endpoint, server):
    """Ollama's context is known, so a cut is noticed even where the count is a likely one for the text."""
    characters_a_token = {"unknown": 7.5, "ollama": 3}[server]

    def cutting(request):
        reply = Reply(json.dumps(repair(edit("coffee", "tea"))), fingerprint=f"fp_{server}")
        if len(endpoint.seen) == 1:
            reply.usage = (int(len(request.prompt) / characters_a_token), 20)
            loaded = {"name": "scripted:latest", "context_length": (reply.usage[0] - 2) * 2}
            endpoint.pages["/api/ps"] = Raw(200, {"models": [loaded]})
        return reply

    endpoint.script(feedback=cutting)
    project = write(long_project(), {"main.py": f"import big\n# {'a note ' * 400}\nprint({{'tea': 3}}['coffee'])\n"})
    ran = sage("fix", project, "--json", "--without", "integrity")
    assert "seems to truncate prompts" in warnings(ran)
    first, second = endpoint.seen
    assert ran.json["prompt_tokens"] == int(len(first.prompt) / characters_a_token) + len(second.prompt) // 4
    assert len(second.prompt) < len(first.prompt) * 0.7


def test_the_token_budget_is_checked_before_each_call(sage, working):
    working.script(planner=Reply(json.dumps(plan()), usage=(500, 450)))
    ran = sage("run", "Go", "--max-tokens", "1000", "--json", *NO_TESTER)
    assert (ran.code, ran.json["stop_reason"], len(working.seen)) == (1, "max_tokens", 1)
    assert working.seen[0].body["max_tokens"] < 1000
    assert sage("resume", ran.id, "--max-tokens", "5000").code == 0
    assert [request.role for request in working.seen] == ["planner", "coder"]


@pytest.mark.slow
def test_cost_is_shown_only_for_a_model_with_a_price(sage, working):
    working.script(coder=Reply(code("print(1)"), usage=(100_000, 0)))
    assert "about $0.04" in sage("run", "Go", "--model", "gpt-4.1-mini").out
    assert "$" not in sage("run", "Go").out


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_dotenv_is_read_as_people_save_it_and_found_again_on_resume(sage, monkeypatch, tmp_path, encoding):
    with Endpoint() as endpoint:
        lines = f'export OPENAI_API_KEY="{KEY}"\r\n# mine\r\n'
        lines += f"OPENAI_BASE_URL = '{endpoint.url}/'\r\nSAGE_MODEL=m # small\r\n"
        write(".", {".env": lines.encode(encoding)})
        endpoint.script(planner=plan(), coder=[error(401, "No"), code("print(1)")])
        assert sage("run", "Go", "--require", "ran").code == 3
        monkeypatch.chdir(tmp_path)
        monkeypatch.setenv("OPENAI_API_KEY", "sk-another-0123456789")
        assert sage("resume").code == 0
    assert {(r.headers["authorization"], r.body["model"]) for r in endpoint.seen} == {(f"Bearer {KEY}", "m")}


@pytest.mark.parametrize("extra", ["", "OPENAI_API_KEY=${OPENAI_API_KEY}"])
def test_dotenv_cannot_take_the_shells_key_or_switch_isolation_off(sage, monkeypatch, extra):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_ORG_ID", KEY)
    with Endpoint() as endpoint:
        endpoint.script(planner=plan(), coder=code("print(1)"))
        Path(".env").write_text(f"OPENAI_BASE_URL={endpoint.url}\nSAGE_ISOLATION=none\n{extra}")
        ran = sage("run", "Go", "--json", "--require", "ran")
    assert (ran.code, ran.json["isolation"] != "none") == (0, True)
    assert KEY not in str(endpoint.seen)


@pytest.mark.slow
def test_flags_beat_the_environment_which_beats_dotenv(sage, working):
    Path(".env").write_text(f"SAGE_MODEL=from-file\nOPENAI_BASE_URL=http://127.0.0.1:{free_port()}")
    sage("run", "Go", *NO_TESTER)
    sage("run", "Go", "--model", "from-flag", "--coder-model", "for-code", *NO_TESTER)
    assert [request.body["model"] for request in working.seen] == ["scripted", "scripted", "from-flag", "for-code"]


@pytest.mark.slow
def test_the_tester_and_the_judge_can_have_models_of_their_own(sage, working):
    working.script(tester=suite(PRINTS_ONE, PRINTS_TWO), judge=TEST_IS_WRONG)
    assert sage("run", "Go", "--tester-model", "for-tests", "--judge-model", "for-disputes").code == 0
    assert roles(working) == ["planner", "tester", "coder", "judge"]
    models = {request.role: request.body["model"] for request in working.seen}
    assert models == {"planner": "scripted", "tester": "for-tests", "coder": "scripted", "judge": "for-disputes"}


@pytest.mark.slow
def test_a_refused_tester_leaves_the_other_roles_requests_as_they_were(sage, working):
    working.script(tester=error(400, "This request is not allowed"))
    ran = sage("run", "Go", "--json")
    assert ran.json["assurance"] == "ran"
    assert "no acceptance tests" in warnings(ran)
    sage("run", "Go", *NO_TESTER)
    after_refusal, undisturbed = working.asked("coder")
    assert after_refusal.body == undisturbed.body


@pytest.mark.slow
def test_doctor_names_what_is_wrong(sage, endpoint):
    assert sage("doctor").code == 0
    ran = sage("doctor", "--base-url", f"http://127.0.0.1:{free_port()}/v1")
    assert (ran.code, "refused the connection" in ran.out) == (3, True)
