"""The models that SAGE can serve itself, and which of them suits a machine."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from .machine import GB, Machine


@dataclass(frozen=True)
class HubModel:
    repo: str
    gguf: str | None = None
    """The publisher's own unsplit GGUF file. Without one, the model is converted from its safetensors."""
    small: bool = True
    gigabytes: float = 0
    """The rough size of its download."""
    shards: tuple[str, ...] = ("model.safetensors",)
    quantization: Literal["Q8_0", "Q4_0"] = "Q8_0"
    """What the shards are converted to."""

    @property
    def title(self) -> str:
        return self.repo.partition("/")[2].removesuffix("-GGUF").removesuffix("-qat-q4_0-gguf")

    @property
    def filename(self) -> str:
        return self.gguf or f"{self.title.lower()}-{self.quantization.lower()}.gguf"


@dataclass(frozen=True)
class LocalModel:
    name: str
    """A hub name or an absolute path, which `obtain` maps to the same file again."""
    path: Path
    caveat: str | None = None
    small: bool = False


# All are under Apache-2.0.
LARGE = HubModel("google/gemma-4-12B-it-qat-q4_0-gguf", "gemma-4-12b-it-qat-q4_0.gguf", small=False, gigabytes=7.0)
MEDIUM = HubModel("google/gemma-4-E4B-it-qat-q4_0-gguf", "gemma-4-E4B_q4_0-it.gguf", small=False, gigabytes=5.2)
LIGHT = HubModel("google/gemma-4-E2B-it-qat-q4_0-gguf", "gemma-4-E2B_q4_0-it.gguf", small=False, gigabytes=3.3)
LIGHTEST = HubModel("Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF", "qwen2.5-coder-1.5b-instruct-q8_0.gguf", gigabytes=1.9)
FALLBACK = HubModel(
    "HuggingFaceTB/SmolLM3-3B",
    gigabytes=6.2,
    shards=("model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"),
    quantization="Q4_0",
)
TOYS = (
    HubModel("HuggingFaceTB/SmolLM2-360M-Instruct", gigabytes=0.7),
    HubModel("HuggingFaceTB/SmolLM2-135M-Instruct", gigabytes=0.3),
)
"""Too weak to be chosen while anything better can be had."""
# A model that was once a default stays listed, since caches and stored runs name it.
BEST_FIRST = (
    LARGE,
    HubModel(
        "Qwen/Qwen2.5-Coder-14B-Instruct-GGUF", "qwen2.5-coder-14b-instruct-q4_k_m.gguf", small=False, gigabytes=9.0
    ),
    MEDIUM,
    HubModel(
        "Qwen/Qwen2.5-Coder-7B-Instruct-GGUF", "qwen2.5-coder-7b-instruct-q4_k_m.gguf", small=False, gigabytes=4.7
    ),
    LIGHT,
    LIGHTEST,
    FALLBACK,
    HubModel("HuggingFaceTB/SmolLM2-1.7B-Instruct", gigabytes=3.4),
    *TOYS,
)


def find(name: str) -> HubModel | None:
    """The hub ignores case in names, so this does too."""
    return next((model for model in BEST_FIRST if model.repo.lower() == name.lower()), None)


def is_local_model(name: str) -> bool:
    return name.lower().endswith(".gguf") or find(name) is not None


def default_for(machine: Machine, gpu_memory: int) -> HubModel:
    """The largest model that leaves memory for the generated program and still answers in minutes."""
    if machine.memory < 7 * GB:
        return LIGHTEST
    if machine.apple_silicon:  # its GPU has no memory of its own
        gpu_memory = 0
    if gpu_memory >= 10 * GB or (machine.memory >= 30 * GB and (machine.cores >= 12 or machine.apple_silicon)):
        return LARGE
    if gpu_memory >= 7 * GB or (machine.memory >= 14 * GB and machine.cores >= 4):
        return MEDIUM
    return LIGHT
