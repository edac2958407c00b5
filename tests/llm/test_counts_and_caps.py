"""Counts, caps and efforts, where a provider's way of saying them is easy to misread."""

import json
from pathlib import Path

import pytest
from support import write
from support.scripted import Raw, code, edit, plan, repair

from sagecode.config import Config
from sagecode.llm import connection
from sagecode.store.store import open_store

RUN = ("run", "Go", "--without", "tests", "--json")
BUSY_MINUTE = (
    "This request would exceed the rate limit for your organization of 8,000 output tokens per minute. "
    "Reduce the prompt length or the maximum tokens requested, or try again later."
)
VLLM = "This model's maximum context length is 8192 tokens"
OVERFLOWS = [
    VLLM + ". However, you requested {total} tokens ({prompt} in the messages, {cap} in the completion).",
    "'max_tokens' is too large: {cap}. " + VLLM + " and your request has {prompt} input tokens.",
    VLLM + ". However, you requested {cap} output tokens and your prompt contains at least {least} input tokens.",
    VLLM + ". However, you requested about {total} tokens ({prompt} of text input, {cap} in the output).",
]


@pytest.fixture(autouse=True)
def waits(endpoint, monkeypatch):
    endpoint.script(planner=plan(), coder=code("print(1)"))
    recorded = []
    monkeypatch.setattr(connection, "sleep", recorded.append)
    return recorded


def error(status, message, **fields):
    return Raw(status, {"error": {"message": message, **fields}})


def sent(endpoint, name="max_tokens"):
    return [request.body.get(name) for request in endpoint.seen]


def stream(*chunks):
    """Each chunk is its text, its finish reason and the tokens written so far."""
    events = ""
    for text, reason, written in chunks:
        choice = {"index": 0, "delta": {"role": "assistant", "content": text}, "finish_reason": reason}
        usage = {"prompt_tokens": 4000, "completion_tokens": written, "total_tokens": 4000 + written}
        events += f"data: {json.dumps({'id': 'x', 'model': 'scripted', 'choices': [choice], 'usage': usage})}\n\n"
    return Raw(200, events + "data: [DONE]\n\n", {"Content-Type": "text/event-stream"})


@pytest.mark.parametrize("status", [429, 400, 503, 200])
def test_a_busy_minute_is_waited_out_and_lowers_no_cap(sage, endpoint, waits, status):
    endpoint.script(planner=[error(status, BUSY_MINUTE)] * 4 + [plan()])
    assert sage(*RUN).code == 0
    assert (set(sent(endpoint)), waits) == ({16_384}, [5, 10, 20, 40])


@pytest.mark.parametrize(
    ("refusal", "fitting"),
    [
        (error(429, BUSY_MINUTE), 8000),
        (error(429, "Request too large for scripted on tokens per min (TPM): Limit 10000, Requested 17384."), 9000),
        (error(400, "input length and `max_tokens` exceed context limit: 190000 + 16384 > 200000"), 8192),
        (error(422, "`inputs` tokens + `max_new_tokens` must be <= 10000, the maximum"), 8192),
    ],
)
def test_a_cap_that_one_request_cannot_have_is_lowered_for_it_alone(sage, endpoint, refusal, fitting):
    endpoint.script(planner=lambda request: refusal if request.body["max_tokens"] > fitting else plan())
    assert sage(*RUN).code == 0
    assert sent(endpoint)[-2:] == [fitting, 16_384]


@pytest.mark.slow
@pytest.mark.usefixtures("one_shot")
def test_a_models_limit_is_remembered_but_not_a_cap_that_the_last_release_stored(sage, endpoint):
    endpoint.script(planner=[error(400, "max_tokens is too large: at most 8192"), plan()])
    assert sage(*RUN).code == sage(*RUN).code == 0
    assert sent(endpoint) == [16_384] + [8192] * 4
    [stored] = Path(Config.load().home, "endpoints").iterdir()
    stored.write_text('{"structure": "json_object", "cap_field": "max_tokens", "reply_cap": 1024, "streams": true}')
    assert sage(*RUN).code == 0
    assert (sent(endpoint)[-2:], sent(endpoint, "response_format")[-2]) == ([16_384] * 2, {"type": "json_object"})


def test_running_totals_in_a_stream_count_once(sage, endpoint, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    chunks = [(" ", None, written) for written in range(10, 500, 10)]
    endpoint.script(planner=stream(*chunks, (json.dumps(plan()), "stop", 500)))
    endpoint.script(coder=stream((code("print(1)"), None, 20), ("", "stop", 20)))
    assert sage("run", "Go", "--without", "tests").code == 0
    with open_store(Config.load()) as store:
        [listing] = store.listings()
    assert (listing.result.prompt_tokens, listing.result.completion_tokens) == (8000, 520)


def test_a_repeated_finish_reason_still_marks_a_cut_off(sage, endpoint, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    endpoint.script(planner=[stream((json.dumps(plan()), "length", 90), ("", "length", 90)), plan()])
    assert sage("run", "Go", "--without", "tests").code == 0
    assert [request.role for request in endpoint.seen] == ["planner", "planner", "coder"]


@pytest.mark.slow
@pytest.mark.parametrize("wording", OVERFLOWS, ids=range(4))
def test_the_room_that_a_trimmed_prompt_leaves_goes_to_the_reply(sage, endpoint, wording):
    def vllm(request):
        prompt, cap = 9000 if "helper_55" in request.prompt else len(request.prompt) // 4, request.body["max_tokens"]
        if prompt + cap <= 8192:
            return repair(edit("coffee", "tea"))
        return error(400, wording.format(total=prompt + cap, prompt=prompt, cap=cap, least=max(8193 - cap, 1)))

    endpoint.script(feedback=vllm)
    filler = "".join(f"def helper_{n}(value):\n    return value * {n} + len('filler text')\n" for n in range(110))
    project = write("p", {"main.py": "import big\nprint({'tea': 3}['coffee'])\n", "big.py": filler})
    assert sage("fix", project, "--without", "integrity").code == 0
    assert sent(endpoint)[-1] > (8192 - len(endpoint.seen[-1].prompt) // 4) * 0.9


@pytest.mark.parametrize(
    ("wanted", "taken", "is_listed", "tried"),
    [
        ("max", ["none", "low", "medium", "high"], True, ["max", "high"]),
        ("minimal", ["none", "low", "medium", "high"], True, ["minimal", "low"]),
        ("none", ["low", "medium", "high"], False, ["none", "minimal", "low"]),
        ("max", [], False, ["max", "xhigh", "high", "medium", "low", "minimal", "none", None]),
    ],
)
def test_a_refused_effort_gives_way_to_the_nearest(sage, endpoint, wanted, taken, is_listed, tried):
    def planner(request):
        if (effort := request.body.get("reasoning_effort")) in (*taken, None):
            return plan()
        said = f"Unsupported value: '{effort}' is not supported." + f" Supported values are: {taken}." * is_listed
        return error(400, said, param="reasoning_effort", code=None)

    endpoint.script(planner=planner)
    ran = sage(*RUN, "--reasoning-effort", wanted)
    assert sent(endpoint, "reasoning_effort") == [*tried, tried[-1]]
    assert len([warning for warning in ran.json["warnings"] if "effort" in warning]) == 1
