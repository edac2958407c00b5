"""An OpenAI-compatible endpoint for one GGUF file, for as long as a `with` block lasts."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from ...state.errors import UnavailableError
from ..request import MOST_CHOICES
from . import children
from .machine import GB, this_machine
from .prompt_cache import PromptCache


@dataclass(frozen=True)
class LocalServer:
    base_url: str
    api_key: str = field(repr=False)
    context_tokens: int
    prompt_cache: PromptCache


@contextmanager
def serve(path: Path, cache: Path) -> Iterator[LocalServer]:
    """Returns once the model is loaded. Leaving the block ends the server at once, even in mid-reply."""
    machine = this_machine()
    size = path.stat().st_size if path.is_file() else 0
    roomy = size >= 4 * GB and machine.memory >= size + 10 * GB
    key = secrets.token_urlsafe(32)
    folder = cache.absolute() / "readings"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    job = {
        "prompt_cache_folder": f"{folder}/",
        "model": str(path),
        "key": key,
        "context": 16384 if roomy else 8192,
        "sequences": MOST_CHOICES,
        "threads": machine.cores,
        "prompt_cache_mib": min(machine.memory // 2**20 // 16, 2048),
    }
    with children.start(f"{__package__}.llama", job) as child:
        ready = next(child.messages(), None)
        if ready is None:
            raise UnavailableError(f"The local model server could not load {path}: {child.cause_of_death()}.")
        address = ready["address"]
        yield LocalServer(f"{address}/v1", key, ready["context"], PromptCache(folder, path, address, key))
