"""Child process: llama.cpp's server, on loopback and behind a key."""

import json
import threading
import urllib.request
from typing import Any

import xllamacpp  # type: ignore[import-untyped]

from .children import Parent


def _parameters(job: dict[str, Any]) -> Any:
    params = xllamacpp.CommonParams()
    params.model.path = job["model"]
    params.hostnames = ["127.0.0.1"]
    params.port = 0  # the system picks a free one
    params.api_keys = [job["key"]]
    params.cors_origins = "http://127.0.0.1"
    params.cors_origins_explicit = True
    params.cors_credentials = False
    params.ui = False
    params.endpoint_slots = False
    params.n_parallel = job["sequences"]
    params.kv_unified = True  # otherwise each sequence gets only its share of the context
    params.n_ctx = job["context"]
    params.cache_prompt = True
    params.slot_save_path = job["prompt_cache_folder"]
    params.cache_ram_mib = job["prompt_cache_mib"]
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = job["threads"]
    params.enable_reasoning = 0  # at a few tokens a second, thinking takes minutes and uses up the reply cap
    params.verbosity = 1  # errors only
    params.warmup = False  # the first request follows at once
    # Speculative decoding, with drafts taken from the prompt: a rewritten file mostly repeats it.
    params.speculative.types = [xllamacpp.common_speculative_type.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE]
    params.speculative.ngram_simple.size_n, params.speculative.ngram_simple.size_m = 8, 8
    return params


def _context_tokens(address: str, key: str) -> int:
    """The server lowers the context to what the model was trained for."""
    request = urllib.request.Request(f"{address}/props", headers={"Authorization": f"Bearer {key}"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return int(json.load(response)["default_generation_settings"]["n_ctx"])


if __name__ == "__main__":
    parent = Parent()
    server = xllamacpp.Server(_parameters(parent.job))
    address = server.listening_address
    parent.send({"address": address, "context": _context_tokens(address, parent.job["key"])})
    threading.Event().wait()
