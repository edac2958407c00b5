"""The built-in model: downloads against a loopback hub."""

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
import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy
from support import wait_for

from sagecode.llm.local import catalogue
from sagecode.llm.local.choosing import obtain, suited_model, to_download
from sagecode.llm.local.machine import GB, Machine
from sagecode.state.errors import InputError, UnavailableError
from sagecode.state.observer import Observer

CODER = suited_model()
SMOL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
FALLBACK = "HuggingFaceTB/SmolLM3-3B"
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
        server.publish(FALLBACK, tiny_checkpoint("model.embed_tokens.weight", "smollm3"))
        yield server
        server.release.set()
        server.shutdown()


@pytest.fixture
def coder_hub(hub):
    hub.publish(CODER.repo, {CODER.gguf: GGUF})
    return hub


def tiny_checkpoint(extra_tensor="model.norm.weight", family="llama"):
    query = {"model.layers.0.self_attn.q_proj.weight": QUERY.astype(ml_dtypes.bfloat16)}
    extra = {extra_tensor: np.ones((3, 32) if "embed" in extra_tensor else 32, ml_dtypes.bfloat16)}
    shards = {"model.safetensors": query | extra}
    if family == "smollm3":
        shards = {"model-00001-of-00002.safetensors": extra, "model-00002-of-00002.safetensors": query}
    config = {"hidden_size": 32, "intermediate_size": 32, "max_position_embeddings": 64, "num_hidden_layers": 1}
    config |= {"num_attention_heads": 8, "num_key_value_heads": 8, "rms_norm_eps": 1e-5, "rope_theta": 10000}
    added = [{"id": 3, "content": "<|im_end|>", "special": True}]
    tokenizer = {"model": {"vocab": {"a": 0, "b": 1, "ab": 2}, "merges": ["a b"]}, "added_tokens": added}
    return {name: safetensors.numpy.save(tensors) for name, tensors in shards.items()} | {
        "config.json": json.dumps(config | {"model_type": family}).encode(),
        "tokenizer.json": json.dumps(tokenizer).encode(),
        "tokenizer_config.json": b"{}",
    }


@pytest.mark.parametrize(
    ("machine", "gpu", "title"),
    [
        (Machine(4 * GB, 16), 0, "Qwen2.5-Coder-1.5B-Instruct"),
        (Machine(8 * GB, 16), 0, "gemma-4-E2B-it"),
        (Machine(64 * GB, 2), 4, "gemma-4-E2B-it"),
        (Machine(16 * GB, 8), 0, "gemma-4-E4B-it"),
        (Machine(8 * GB, 2), 8, "gemma-4-E4B-it"),
        (Machine(16 * GB, 2), 12, "gemma-4-12B-it"),
        (Machine(16 * GB, 8, True), 11, "gemma-4-E4B-it"),
        (Machine(32 * GB, 8, True), 22, "gemma-4-12B-it"),
    ],
)
def test_the_default_suits_memory_cores_and_gpu(machine, gpu, title):
    assert catalogue.default_for(machine, gpu * GB).title == title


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


@pytest.mark.slow
def test_a_refused_default_falls_back_and_is_converted_once(hub, tmp_path, capfd):
    observer = Recorder()
    model = obtain(None, tmp_path, observer)
    assert (model.name, model.path.name) == (FALLBACK, "smollm3-3b-q4_0.gguf")
    assert "small model" in model.caveat
    assert f"refused {CODER.repo}" in observer.events[0]
    assert observer.events[-1] == ("Converting SmolLM3-3B", 2, 2)
    converted = gguf.GGUFReader(model.path)
    embeddings, query = converted.tensors
    assert (embeddings.tensor_type.name, query.tensor_type.name, query.name) == ("Q8_0", "Q4_0", "blk.0.attn_q.weight")
    assert gguf.dequantize(query.data, query.tensor_type)[:8, 0].round().tolist() == [0, 2, 1, 3, 4, 6, 5, 7]
    assert converted.fields["general.architecture"].contents() == "smollm3"
    assert converted.fields["tokenizer.ggml.tokens"].contents() == ["a", "b", "ab", "<|im_end|>"]
    assert not list(tmp_path.rglob("*safetensors*"))
    hub.requests.clear()
    later = Recorder()
    assert obtain(None, tmp_path, later) == model
    assert hub.requests == later.events == []
    assert capfd.readouterr() == ("", "")


@pytest.mark.slow
@pytest.mark.parametrize("recorded", [True, False])
def test_a_former_default_in_the_cache_is_not_replaced_by_a_download(coder_hub, tmp_path, recorded):
    old = obtain(SMOL, tmp_path, Recorder())
    assert old.path.name == "smollm2-1.7b-instruct-q8_0.gguf"
    if recorded:
        (old.path.parent / "default.txt").write_text(SMOL)
    coder_hub.requests.clear()
    observer = Recorder()
    assert (to_download(None, tmp_path), obtain(None, tmp_path, observer), coder_hub.requests) == (None, old, [])
    assert any(f"--model {CODER.repo}" in note for note in observer.events) != recorded
    better = obtain(CODER.repo, tmp_path, observer)
    assert obtain(None, tmp_path, observer) == (old if recorded else better)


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


@pytest.mark.slow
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
    with pytest.raises(UnavailableError, match=r"stray\.weight is not part of a llama model"):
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


@pytest.mark.slow
def test_without_the_hub_a_cached_model_serves_and_an_empty_cache_is_an_error(hub, tmp_path):
    toy = catalogue.TOYS[0].repo
    hub.publish(toy, tiny_checkpoint())
    cached = obtain(toy, tmp_path / "full", Recorder())
    assert to_download(None, tmp_path / "full") == CODER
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
