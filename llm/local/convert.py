"""Child process: a SmolLM's safetensors become a GGUF file, one tensor at a time and without PyTorch."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (importing it lets numpy read bfloat16)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from .children import Parent

_ROWS_AT_ONCE = 256
# The publisher's template puts today's date before the instructions, so a saved prompt cache would last one day.
# This keeps its form for a reply without thinking: the mode in the system turn, and an empty thought.
_SMOLLM3_TEMPLATE = (
    "{% for message in messages %}"
    "{{ '<|im_start|>' + message['role'] + '\\n' }}"
    "{% if message['role'] == 'system' %}"
    "{{ '## Metadata\\n\\nReasoning Mode: /no_think\\n\\n## Custom Instructions\\n\\n' }}"
    "{% endif %}"
    "{{ message['content'] + '<|im_end|>\\n' }}"
    "{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n<think>\\n\\n</think>\\n' }}{% endif %}"
)


@dataclass(frozen=True)
class _Family:
    architecture: gguf.MODEL_ARCH
    pre_tokenizer: str
    """llama.cpp's name for the way that text is split before its pieces are merged."""
    chat_template: str | None = None
    """In place of the publisher's."""


_FAMILIES = {
    "llama": _Family(gguf.MODEL_ARCH.LLAMA, "smollm"),
    "smollm3": _Family(gguf.MODEL_ARCH.SMOLLM3, "llama-bpe", _SMOLLM3_TEMPLATE),
}


@dataclass(frozen=True)
class _Tensor:
    shard: Path
    key: str
    shape: list[int]
    encoding: gguf.GGMLQuantizationType


def convert(parent: Parent) -> None:
    source, quantization = Path(parent.job["source"]), parent.job["quantization"]
    config = json.loads((source / "config.json").read_bytes())
    family = _FAMILIES[config["model_type"]]
    tensors = [tensor for shard in parent.job["shards"] for tensor in _tensors_in(source / shard, quantization)]
    writer = gguf.GGUFWriter(parent.job["target"], gguf.MODEL_ARCH_NAMES[family.architecture])
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quantization}"])
    _declare_architecture(writer, config)
    _declare_vocabulary(writer, source, family)
    _declare_tensors(writer, tensors, gguf.get_tensor_name_map(family.architecture, config["num_hidden_layers"]))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for done, tensor in enumerate(tensors, 1):
        writer.write_tensor_data(_encode(_read_tensor(tensor.shard, tensor.key, config), tensor.encoding))
        parent.send([done, len(tensors)])
    writer.close()


def _tensors_in(shard: Path, quantization: str) -> list[_Tensor]:
    with safe_open(shard, "np") as checkpoint:
        keys: list[str] = checkpoint.keys()
        shapes = {key: checkpoint.get_slice(key).get_shape() for key in keys}
    return [_Tensor(shard, key, shape, _encoding_for(key, shape, quantization)) for key, shape in shapes.items()]


def _encoding_for(key: str, shape: list[int], quantization: str) -> gguf.GGMLQuantizationType:
    if len(shape) == 1:
        return gguf.GGMLQuantizationType.F32
    if "embed_tokens" in key:  # they are also the output layer, where rounding changes the choice of a token directly
        return gguf.GGMLQuantizationType.Q8_0
    return gguf.GGMLQuantizationType[quantization]


def _declare_architecture(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _declare_vocabulary(writer: gguf.GGUFWriter, source: Path, family: _Family) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    text_of = {number: text for text, number in tokenizer["model"]["vocab"].items()}
    text_of |= {token["id"]: token["content"] for token in tokenizer["added_tokens"]}
    types = [gguf.TokenType.NORMAL] * len(text_of)
    for token in tokenizer["added_tokens"]:
        types[token["id"]] = gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(family.pre_tokenizer)
    writer.add_token_list([text_of[number] for number in range(len(text_of))])
    writer.add_token_types(types)
    special = gguf.SpecialVocab(source, load_merges=True)
    special.chat_template = family.chat_template or special.chat_template
    special.add_special_token["bos"] = False  # no SmolLM starts with one, and "llama-bpe" would add it
    special.add_to_gguf(writer, quiet=True)


def _declare_tensors(writer: gguf.GGUFWriter, tensors: list[_Tensor], names: gguf.TensorNameMap) -> None:
    """GGUF lists every tensor before any data."""
    for tensor in tensors:
        name = names.get_name(tensor.key, try_suffixes=(".weight",))
        if name is None:
            raise ValueError(f"the tensor {tensor.key} is not part of a {writer.arch} model")
        size = int(np.prod(gguf.quant_shape_to_byte_shape(tensor.shape, tensor.encoding)))
        writer.add_tensor_info(name, tensor.shape, np.dtype(np.float32), size, raw_dtype=tensor.encoding)


def _read_tensor(weights: Path, key: str, config: dict[str, Any]) -> NDArray[Any]:
    # Opened anew each time, because pages of the mapped file count as this process's memory until it closes.
    with safe_open(weights, "np") as checkpoint:
        tensor: NDArray[Any] = checkpoint.get_tensor(key)
    if not key.endswith(("q_proj.weight", "k_proj.weight")):
        return tensor
    # In each head, the checkpoint pairs row i with row i + half for rotary embedding; llama.cpp pairs neighbours.
    half = config["hidden_size"] // config["num_attention_heads"] // 2
    return tensor[np.arange(len(tensor)).reshape(-1, 2, half).transpose(0, 2, 1).ravel()]


def _encode(tensor: NDArray[Any], encoding: gguf.GGMLQuantizationType) -> NDArray[Any]:
    if tensor.ndim == 1:
        return tensor.astype(np.float32)
    blocks = (tensor[row : row + _ROWS_AT_ONCE].astype(np.float32) for row in range(0, len(tensor), _ROWS_AT_ONCE))
    return np.concatenate([gguf.quantize(block, encoding) for block in blocks])


if __name__ == "__main__":
    convert(Parent())
