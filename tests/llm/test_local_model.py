"""The built-in model: downloads against a loopback hub, and the real server with the smallest SmolLM2."""

import hashlib
import json
import os
import random
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import gguf
import httpx2
import ml_dtypes
import numpy as np
import psutil
import pytest
import safetensors.numpy
from support import wait_for

from sagecode.llm.local import catalogue
from sagecode.llm.local.choosing import obtain
from sagecode.llm.local.machine import GB, Machine, this_machine
from sagecode.llm.local.server import serve
from sagecode.state.errors import InputError, UnavailableError
from sagecode.state.observer import Observer

CODER = catalogue.default_for(this_machine())
SMOL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
GGUF = b"GGUF" + random.Random(0).randbytes(400_000)
HALF = len(GGUF) // 2
QUERY = np.arange(32, dtype=np.float32).repeat(32).reshape(32, 32)


class Hub(ThreadingHTTPServer):
    """Redirects as the real hub does: large files to storage, small ones to another of its own paths."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), HubHandler)
        self.files, self.requests = {}, []
        self.faults = []  # one for each coming transfer
        self.release = threading.Event()

    def publish(self, repo, files):
        self.files |= {f"/{repo}/resolve/main/{name}": data for name, data in files.items()}

    def offsets(self):
        return [start for method, path, start in self.requests if method == "GET" and path.startswith("/storage")]


class HubHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.requests.append((self.command, self.path, start))
        data = self.server.files.get(self.path.removeprefix("/storage"))
        if data is None:
            self.answer(403, {})
        elif self.path.startswith("/storage"):
            self.transfer(data, start)
        elif self.path.endswith(".json"):
            self.answer(307, {"Location": f"/storage{self.path}"})
        else:
            facts = {"X-Linked-Size": len(data), "X-Linked-Etag": f'"{hashlib.sha256(data).hexdigest()}"'}
            self.answer(302, {"Location": f"/storage{self.path}", **facts})

    do_HEAD = do_GET

    def transfer(self, data, start):
        fault = self.server.faults.pop(0) if self.server.faults and self.command == "GET" else None
        start = 0 if fault == "ignore range" else start
        etag = hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()
        self.answer(206 if start else 200, {"Content-Length": len(data) - start, "ETag": f'"{etag}"'})
        if self.command == "HEAD":
            return
        body = data[start:HALF] if fault in {"cut", "stall"} else data[start:]
        self.wfile.write(body[::-1] if fault == "damage" else body)
        if fault == "stall":
            self.server.release.wait()

    def answer(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass


class Recorder(Observer):
    def __init__(self):
        self.events = []

    def note(self, text):
        self.events.append(text)

    def progress(self, label, done, total):
        self.events.append((label, done, total))


@pytest.fixture
def hub(monkeypatch):
    with Hub() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        server.publish(SMOL, tiny_checkpoint())
        yield server
        server.release.set()
        server.shutdown()


@pytest.fixture
def coder_hub(hub):
    hub.publish(CODER.repo, {CODER.gguf: GGUF})
    return hub


def tiny_checkpoint(extra_tensor="model.norm.weight"):
    tensors = {"model.layers.0.self_attn.q_proj.weight": QUERY, extra_tensor: np.ones(32)}
    config = {"hidden_size": 32, "intermediate_size": 32, "max_position_embeddings": 64, "num_hidden_layers": 1}
    config |= {"num_attention_heads": 8, "num_key_value_heads": 8, "rms_norm_eps": 1e-5, "rope_theta": 10000}
    tokenizer = {"model": {"vocab": {"a": 0, "b": 1, "ab": 2}, "merges": ["a b"]}, "added_tokens": []}
    return {
        "model.safetensors": safetensors.numpy.save({k: v.astype(ml_dtypes.bfloat16) for k, v in tensors.items()}),
        "config.json": json.dumps(config).encode(),
        "tokenizer.json": json.dumps(tokenizer).encode(),
        "tokenizer_config.json": b"{}",
    }


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("machine", "size"),
    [
        (Machine(8 * GB, 16), "1.5B"),
        (Machine(64 * GB, 2), "1.5B"),
        (Machine(16 * GB, 8), "7B"),
        (Machine(32 * GB, 8, True), "14B"),
    ],
)
def test_the_default_suits_both_memory_and_cores(machine, size):
    assert catalogue.default_for(machine).title == f"Qwen2.5-Coder-{size}-Instruct"


def test_only_gguf_paths_and_known_hub_names_are_local():
    assert all(map(catalogue.is_local_model, ["~/m.GGUF", SMOL, SMOL.lower(), CODER.repo]))
    assert not any(map(catalogue.is_local_model, ["", "gpt-4.1-mini", "Qwen/Qwen2.5-Coder-7B-Instruct"]))


def test_a_download_is_announced_first_and_never_repeated(coder_hub, tmp_path, capfd):
    observer = Recorder()
    model = obtain(None, tmp_path, observer)
    assert (model.name, model.path.parent, model.path.read_bytes()) == (CODER.repo, tmp_path / "models", GGUF)
    assert "(1 MB)" in observer.events[0]
    assert observer.events[-1] == (f"Downloading {CODER.title}", len(GGUF), len(GGUF))
    coder_hub.requests.clear()
    assert obtain(None, tmp_path, observer) == obtain(model.name, tmp_path, observer) == model
    assert coder_hub.requests == []
    assert capfd.readouterr() == ("", "")


def test_a_refused_default_falls_back_and_is_converted_once(hub, tmp_path, capfd):
    observer = Recorder()
    model = obtain(None, tmp_path, observer)
    assert model.name == SMOL
    assert "small model" in model.caveat
    assert f"refused {CODER.repo}" in observer.events[0]
    assert observer.events[-1] == ("Converting SmolLM2-1.7B-Instruct", 2, 2)
    query = next(tensor for tensor in gguf.GGUFReader(model.path).tensors if tensor.name == "blk.0.attn_q.weight")
    assert gguf.dequantize(query.data, query.tensor_type)[:8, 0].round().tolist() == [0, 2, 1, 3, 4, 6, 5, 7]
    assert not list(tmp_path.rglob("*safetensors*"))
    hub.requests.clear()
    later = Recorder()
    assert obtain(None, tmp_path, later) == model
    assert hub.requests == later.events == []
    assert capfd.readouterr() == ("", "")


def test_a_refused_model_that_was_asked_for_by_name_is_not_replaced(hub, tmp_path):
    with pytest.raises(UnavailableError, match="refused"):
        obtain(CODER.repo, tmp_path, Recorder())


@pytest.mark.parametrize("damaged", [False, True])
def test_a_killed_download_resumes_and_starts_over_only_if_damaged(coder_hub, tmp_path, damaged):
    coder_hub.faults = ["stall"]
    script = (
        "import pathlib, sys, unittest.mock, sagecode.llm.local.choosing as choosing;"
        "choosing.obtain(None, pathlib.Path(sys.argv[1]), unittest.mock.Mock())"
    )
    with subprocess.Popen([sys.executable, "-c", script, tmp_path]) as process:
        try:
            wait_for(lambda: any(path.stat().st_size for path in tmp_path.rglob("*.part")))
        finally:
            process.kill()
    [partial] = tmp_path.rglob("*.part")
    kept = partial.stat().st_size
    if damaged:
        partial.write_bytes(bytes(kept))
    assert obtain(None, tmp_path, Recorder()).path.read_bytes() == GGUF
    assert coder_hub.offsets() == ([0, kept, 0] if damaged else [0, kept])


@pytest.mark.parametrize("faults", [["cut"], ["cut", "ignore range"]])
def test_a_dropped_connection_is_resumed(coder_hub, tmp_path, faults):
    coder_hub.faults = list(faults)
    assert obtain(None, tmp_path, Recorder()).path.read_bytes() == GGUF
    assert coder_hub.offsets() == [0, HALF]


def test_a_file_with_the_wrong_checksum_is_never_accepted(coder_hub, tmp_path):
    coder_hub.faults = ["damage", "damage"]
    with pytest.raises(UnavailableError, match="checksum"):
        obtain(None, tmp_path, Recorder())
    assert not list(tmp_path.rglob("*.gguf*"))


@pytest.mark.parametrize("content", [GGUF[:HALF], bytes(len(GGUF))], ids=["truncated", "overwritten"])
def test_a_model_damaged_in_the_cache_is_fetched_again(coder_hub, tmp_path, content):
    path = obtain(None, tmp_path, Recorder()).path
    path.write_bytes(content)
    os.utime(path, (0, 0))
    assert obtain(None, tmp_path, Recorder()).path.read_bytes() == GGUF


def test_an_interrupted_conversion_is_redone_without_downloading_again(hub, tmp_path):
    class Interrupter(Recorder):
        def progress(self, label, done, total):
            if label.startswith("Converting"):
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        obtain(SMOL, tmp_path, Interrupter())
    assert not list(tmp_path.rglob("*.gguf"))
    hub.requests.clear()
    assert len(gguf.GGUFReader(obtain(SMOL, tmp_path, Recorder()).path).tensors) == 2
    assert hub.offsets() == []


def test_a_failed_conversion_says_why(hub, tmp_path):
    hub.publish(SMOL, tiny_checkpoint("stray.weight"))
    with pytest.raises(UnavailableError, match=r"stray\.weight is not part of a Llama model"):
        obtain(SMOL, tmp_path, Recorder())


def test_two_racing_runs_share_one_download(coder_hub, tmp_path):
    coder_hub.faults = ["stall"]
    second = Recorder()
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(obtain, None, tmp_path, Recorder())]
        wait_for(coder_hub.offsets)
        runs.append(pool.submit(obtain, None, tmp_path, second))
        wait_for(lambda: second.events)
        coder_hub.release.set()
    assert [run.result().path.read_bytes() for run in runs] == [GGUF, GGUF]
    assert coder_hub.offsets() == [0, HALF]
    assert second.events == [f"Waiting for another SAGE process that is preparing {CODER.title}."]


def test_too_little_disk_is_found_before_the_download(coder_hub, tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=HALF)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(UnavailableError, match="make room"):
        obtain(None, tmp_path, Recorder())
    assert coder_hub.offsets() == []


def test_without_the_hub_a_cached_model_serves_and_an_empty_cache_is_an_error(hub, tmp_path):
    cached = obtain(SMOL, tmp_path / "full", Recorder())
    hub.shutdown()
    hub.server_close()
    assert obtain(None, tmp_path / "full", Recorder()) == cached
    with pytest.raises(UnavailableError, match="check the connection"):
        obtain(None, tmp_path / "empty", Recorder())


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("missing.gguf", "does not exist"),
        ("page.gguf", "not a GGUF"),
        ("folder.gguf", "not a GGUF"),
        ("m-00001-of-00002.gguf", "m-00002-of-00002.gguf does not exist"),
        ("someone/else", "neither"),
    ],
)
def test_a_bad_model_name_is_bad_input(tmp_path, monkeypatch, name, complaint):
    monkeypatch.chdir(tmp_path)
    Path("page.gguf").write_text("<html>")
    Path("folder.gguf").mkdir()
    Path("m-00001-of-00002.gguf").write_bytes(GGUF)
    with pytest.raises(InputError, match=complaint):
        obtain(name, tmp_path, Recorder())


def test_a_split_model_is_named_by_the_absolute_path_of_its_first_part(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for part in (1, 2):
        Path(f"m-0000{part}-of-00002.gguf").write_bytes(GGUF)
    assert obtain("m-00002-of-00002.gguf", tmp_path, Recorder()).name == str(Path.cwd() / "m-00001-of-00002.gguf")


@pytest.fixture(scope="module")
def real_model():
    cache = Path(__file__).parents[2] / ".cache" / "test-models"
    try:
        return obtain("HuggingFaceTB/SmolLM2-135M-Instruct", cache, Recorder()).path
    except UnavailableError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))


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
