"""The models that SAGE can serve itself, and which of them suits a machine."""

from dataclasses import dataclass
from pathlib import Path

from .machine import GB, Machine


@dataclass(frozen=True)
class HubModel:
    repo: str
    gguf: str | None = None
    """The publisher's own unsplit GGUF file. Without one, the model is converted from its safetensors."""
    small: bool = True
    gigabytes: float = 0
    """The rough size of its download."""

    @property
    def title(self) -> str:
        return self.repo.partition("/")[2].removesuffix("-GGUF")

    @property
    def filename(self) -> str:
        return self.gguf or f"{self.title.lower()}-q8_0.gguf"


@dataclass(frozen=True)
class LocalModel:
    name: str
    """A hub name or an absolute path, which `obtain` maps to the same file again."""
    path: Path
    caveat: str | None = None
    small: bool = False


# All are under Apache-2.0. Qwen2.5-Coder-3B is missing because its licence is for research only.
CODER_LARGE = HubModel(
    "Qwen/Qwen2.5-Coder-14B-Instruct-GGUF", "qwen2.5-coder-14b-instruct-q4_k_m.gguf", small=False, gigabytes=9.0
)
CODER_MEDIUM = HubModel(
    "Qwen/Qwen2.5-Coder-7B-Instruct-GGUF", "qwen2.5-coder-7b-instruct-q4_k_m.gguf", small=False, gigabytes=4.7
)
CODER_SMALL = HubModel("Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF", "qwen2.5-coder-1.5b-instruct-q8_0.gguf", gigabytes=1.9)
FALLBACK = HubModel("HuggingFaceTB/SmolLM2-1.7B-Instruct", gigabytes=3.4)
BEST_FIRST = (
    CODER_LARGE,
    CODER_MEDIUM,
    CODER_SMALL,
    FALLBACK,
    HubModel("HuggingFaceTB/SmolLM2-360M-Instruct", gigabytes=0.7),
    HubModel("HuggingFaceTB/SmolLM2-135M-Instruct", gigabytes=0.3),
)


def find(name: str) -> HubModel | None:
    """The hub ignores case in names, so this does too."""
    return next((model for model in BEST_FIRST if model.repo.lower() == name.lower()), None)


def is_local_model(name: str) -> bool:
    return name.lower().endswith(".gguf") or find(name) is not None


def default_for(machine: Machine) -> HubModel:
    """The largest coder that leaves memory for the generated program and still answers in minutes."""
    if machine.memory >= 30 * GB and (machine.cores >= 12 or machine.apple_silicon):
        return CODER_LARGE
    if machine.memory >= 14 * GB and machine.cores >= 4:
        return CODER_MEDIUM
    return CODER_SMALL
