"""Which profile a model on an endpoint gets."""

import pytest

from sagecode.llm.profiles import profile_of
from sagecode.state.profile import CAPABLE, SMALL

HOSTED, GATEWAY, OLLAMA = "https://models.example/v1", "http://127.0.0.1:4000/v1", "http://localhost:11434/v1"


@pytest.mark.parametrize(
    ("base_url", "model", "profile"),
    [
        (HOSTED, "gpt-5", CAPABLE),
        (HOSTED, "qwen2.5-coder:7b", SMALL),
        (HOSTED, "Qwen3-30B-A3B", CAPABLE),
        (HOSTED, "mixtral-8x7b", CAPABLE),
        (HOSTED, "SmolLM2-360M", SMALL),
        (HOSTED, "gemma-4-E2B-it", SMALL),
        (GATEWAY, "gpt-5", CAPABLE),
        (GATEWAY, "phi4:latest", SMALL),
        (GATEWAY, "mine.gguf", SMALL),
        (OLLAMA, "mistral", SMALL),
        (OLLAMA, "llama3.3:70b", CAPABLE),
    ],
)
def test_a_model_is_small_by_its_name_or_when_it_is_local_and_unknown(base_url, model, profile):
    assert profile_of(base_url, model) == profile
