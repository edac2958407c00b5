"""Which models count as small."""

import pytest

from sagecode.llm.sizes import is_small, is_tiny
from sagecode.state.call import Call


@pytest.mark.parametrize(
    ("model", "local", "small", "tiny"),
    [
        ("SmolLM2-1.7B-Instruct", True, True, True),
        ("SmolLM2-135M-Instruct", True, True, True),
        ("SmolLM3-3B", True, True, True),
        ("Qwen2.5-Coder-7B-Instruct", True, True, False),
        ("mine.gguf", True, True, False),
        ("qwen2.5-coder:1.5b", False, True, False),
        ("qwen3-30b-a3b", False, False, False),
        ("mixtral-8x7b", False, False, False),
        ("gpt-4.1-mini", False, False, False),
    ],
)
def test_a_models_size_is_read_from_its_name(model, local, small, tiny):
    call = Call.model_construct(model=model, local=local)
    assert is_small(call) == small
    assert is_tiny(call) == tiny
