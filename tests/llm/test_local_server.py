"""The built-in model's real server, with the smallest SmolLM2."""

import json
import os
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Literal

import httpx2
import psutil
import pytest
from pydantic import BaseModel
from support import wait_for

from sagecode.llm.connection import Connection
from sagecode.llm.local.choosing import obtain
from sagecode.llm.local.server import serve
from sagecode.llm.prompt import Prompt, Section
from sagecode.llm.request import ModelRequest
from sagecode.llm.transport import Transport
from sagecode.state.call import Message, ToolCall
from sagecode.state.errors import UnavailableError
from sagecode.state.observer import Observer


class Pet(BaseModel):
    pet: Literal["axolotl", "newt"]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture(scope="module")
def real_model():
    cache = Path(__file__).parents[2] / ".cache" / "test-models"
    try:
        return obtain("HuggingFaceTB/SmolLM2-135M-Instruct", cache, Observer()).path
    except UnavailableError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))


@pytest.mark.slow
def test_the_real_server_needs_its_key_enforces_a_schema_and_ends_in_mid_reply(real_model, capfd, tmp_path):
    schema = {"type": "object", "properties": {"pet": {"enum": ["axolotl"]}}, "required": ["pet"]}
    response_format = {"type": "json_schema", "json_schema": {"name": "Pet", "schema": schema}}
    ask = {"messages": [{"role": "user", "content": "What is the capital of France?"}], "temperature": 0}
    with httpx2.Client(timeout=300, trust_env=False) as client:
        with serve(real_model, tmp_path) as server:
            [child] = [child for child in psutil.Process().children() if "sagecode.llm.local.llama" in child.cmdline()]
            url = f"{server.base_url}/chat/completions"
            assert server.context_tokens == 8192
            assert server.api_key not in " ".join(child.cmdline())
            assert os.getsid(child.pid) != os.getsid(0)
            assert {link.laddr.ip for link in child.net_connections()} == {"127.0.0.1"}
            assert client.post(url, json=ask).status_code == 401
            preflight = client.options(url, headers={"Origin": "http://page.example"})
            assert preflight.headers.get("Access-Control-Allow-Origin") not in {"*", "http://page.example"}

            client.headers["Authorization"] = f"Bearer {server.api_key}"
            assert client.get(server.base_url.removesuffix("v1")).status_code == 404
            plain = client.post(url, json=ask | {"max_tokens": 12}).json()
            assert "Paris" in plain["choices"][0]["message"]["content"]
            typed = client.post(url, json=ask | {"max_tokens": 50, "response_format": response_format}).json()
            assert json.loads(typed["choices"][0]["message"]["content"]) == {"pet": "axolotl"}
            assert typed["timings"]["cache_n"] > 0
            endless = client.build_request("POST", url, json=ask | {"stream": True, "ignore_eos": True})
            chunks = client.send(endless, stream=True).iter_bytes()
            next(chunks)
        assert not child.is_running()
    assert capfd.readouterr() == ("", "")


@pytest.mark.slow
def test_a_reply_that_is_stopped_has_the_servers_own_counts_and_frees_it(real_model, tmp_path):
    messages = [Message(role="user", content="Count from 1 to 500.")]
    endless = {"temperature": 0, "ignore_eos": True, "timings_per_token": True}
    with serve(real_model, tmp_path) as server, closing(Transport(server.base_url, server.api_key, 300)) as transport:
        stopped = transport.send("m", "coder", messages, endless, lambda _: None, lambda text: len(text) > 20)
        capped = transport.send("m", "coder", messages, endless | {"max_tokens": stopped.completion_tokens}, None)
    assert (stopped.finish_reason, capped.finish_reason, capped.from_llama_cpp) == ("files_complete", "length", True)
    assert (stopped.text, stopped.prompt_tokens) == (capped.text, capped.prompt_tokens)


@pytest.mark.slow
def test_the_real_server_reads_tool_results_and_keeps_to_a_format_beside_tools(real_model, tmp_path):
    call = ToolCall(id="call_1", name="read", arguments='{"path": "a.py"}')
    turns = (
        Message(role="assistant", content="", tool_calls=[call]),
        Message(role="tool", content="x = 1", tool_call_id=call.id),
    )
    prompt = Prompt("reviewer", (Section("Read a.py."),), turns)
    request = ModelRequest("feedback", prompt, Pet, temperature=0, reply_cap=24, tools=("read", "search"))
    with serve(real_model, tmp_path) as server, closing(Transport(server.base_url, server.api_key, 300)) as transport:
        connection = Connection(transport, "m", Observer(), tmp_path)
        connection.complete(request)
        answer = connection.complete(replace(request, must_reply=True)).answer
    assert Pet.model_validate_json(answer.text)
    assert answer.cached_tokens > 0


def test_one_request_gives_several_replies_and_counts_them_all(real_model, tmp_path):
    messages = [Message(role="user", content="Tell a story.")]
    endless = {"temperature": 1, "seed": 1, "ignore_eos": True, "timings_per_token": True, "n": 4}
    with serve(real_model, tmp_path) as server, closing(Transport(server.base_url, server.api_key, 300)) as transport:
        answer = transport.send("m", "coder", messages, endless, lambda _: None, lambda text: len(text) > 40)
    assert answer.finish_reason == "files_complete"
    assert len({answer.text, *answer.others}) > 1
    assert answer.completion_tokens >= 4 * (1 + len(answer.others))


@pytest.mark.slow
def test_the_prompt_cache_serves_later_servers_and_is_rebuilt_when_damaged(real_model, tmp_path):
    instructions = "Answer with one word. " * 8
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": "The capital of France?"}]

    def ask_a_new_server(cached):
        with serve(real_model, tmp_path) as server, httpx2.Client(timeout=300, trust_env=False) as client:
            if cached:
                server.prompt_cache.load(instructions)
            client.headers["Authorization"] = f"Bearer {server.api_key}"
            ask = {"messages": messages, "temperature": 0, "max_tokens": 3}
            answer = client.post(f"{server.base_url}/chat/completions", json=ask).json()
        return answer["choices"][0]["message"]["content"], answer["timings"]["cache_n"] > 40

    text, reused = ask_a_new_server(cached=False)
    assert (reused, ask_a_new_server(cached=True)) == (False, (text, True))
    [record] = (tmp_path / "readings").iterdir()
    saved = record.stat()
    assert (ask_a_new_server(cached=True), record.stat().st_mtime_ns) == ((text, True), saved.st_mtime_ns)
    os.truncate(record, saved.st_size // 2)
    assert ask_a_new_server(cached=True) == (text, True)
    assert [path.stat().st_size for path in record.parent.iterdir()] == [saved.st_size]


def test_the_server_ends_when_sage_is_killed(real_model):
    script = (
        "import pathlib, sys, sagecode.llm.local.server as server\n"
        "with server.serve(pathlib.Path(sys.argv[1]), pathlib.Path()): print('ready', flush=True); input()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script, real_model], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as sage:
        assert sage.stdout.readline() == b"ready\n"
        children = psutil.Process(sage.pid).children()
        assert children
        sage.kill()
        wait_for(lambda: all(map(has_ended, children)))


def test_a_model_that_cannot_load_gets_a_sentence_with_the_cause(real_model, tmp_path):
    with real_model.open("rb") as whole:
        (tmp_path / "cut.gguf").write_bytes(whole.read(5_000_000))
    with (
        pytest.raises(UnavailableError, match=r"could not load .*corrupted or incomplete\.$"),
        serve(tmp_path / "cut.gguf", tmp_path),
    ):
        pass


@pytest.mark.slow
def test_with_no_key_and_no_endpoint_a_run_talks_to_the_real_server(real_model, sage):
    """The smallest model shows that the protocol works. Whether its program does is not the point."""
    ran = sage("run", "Print hello", "--model", real_model, "--max-iterations", "1", "--max-tokens", "500", "--json")
    assert ran.code in (0, 1), ran.err
    first = sage("show", ran.id, "--step", "1", "--json").json["calls"][0]
    assert (first["role"], first["local"], first["reply"].lstrip()[:1]) == ("planner", True, "{")
    assert not [child for child in psutil.Process().children() if "sagecode.llm.local.llama" in child.cmdline()]
