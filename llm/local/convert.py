"""Child process: SmolLM2's safetensors become a Q8_0 GGUF file, one tensor at a time and without PyTorch."""

import json
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (importing it lets numpy read bfloat16)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from .children import Parent

_ROWS_AT_ONCE = 256


def convert(parent: Parent) -> None:
    source, target = Path(parent.job["source"]), Path(parent.job["target"])
    config = json.loads((source / "config.json").read_bytes())
    weights = source / "model.safetensors"
    writer = gguf.GGUFWriter(target, "llama")
    _declare_architecture(writer, config)
    _declare_vocabulary(writer, source)
    keys = _declare_tensors(writer, weights, config["num_hidden_layers"])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for done, key in enumerate(keys, 1):
        writer.write_tensor_data(_encode(_read_tensor(weights, key, config)))
        parent.send([done, len(keys)])
    writer.close()


def _declare_architecture(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _declare_vocabulary(writer: gguf.GGUFWriter, source: Path) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    text_of = {number: text for text, number in tokenizer["model"]["vocab"].items()}
    types = [gguf.TokenType.NORMAL] * len(text_of)
    for token in tokenizer["added_tokens"]:
        types[token["id"]] = gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([text_of[number] for number in range(len(text_of))])
    writer.add_token_types(types)
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer, quiet=True)


def _declare_tensors(writer: gguf.GGUFWriter, weights: Path, layers: int) -> list[str]:
    """GGUF lists every tensor before any data. Returns the checkpoint's keys in that order."""
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
    with safe_open(weights, "np") as checkpoint:
        keys: list[str] = checkpoint.keys()
        for key in keys:
            shape = checkpoint.get_slice(key).get_shape()
            name = names.get_name(key, try_suffixes=(".weight",))
            if name is None:
                raise ValueError(f"the tensor {key} is not part of a Llama model")
            kind = gguf.GGMLQuantizationType.F32 if len(shape) == 1 else gguf.GGMLQuantizationType.Q8_0
            size = int(np.prod(gguf.quant_shape_to_byte_shape(shape, kind)))
            writer.add_tensor_info(name, shape, np.dtype(np.float32), size, raw_dtype=kind)
    return keys


def _read_tensor(weights: Path, key: str, config: dict[str, Any]) -> NDArray[Any]:
    # Opened anew each time, because pages of the mapped file count as this process's memory until it closes.
    with safe_open(weights, "np") as checkpoint:
        tensor: NDArray[Any] = checkpoint.get_tensor(key)
    if not key.endswith(("q_proj.weight", "k_proj.weight")):
        return tensor
    # In each head, the checkpoint pairs row i with row i + half for rotary embedding; llama.cpp pairs neighbours.
    half = config["hidden_size"] // config["num_attention_heads"] // 2
    return tensor[np.arange(len(tensor)).reshape(-1, 2, half).transpose(0, 2, 1).ravel()]


def _encode(tensor: NDArray[Any]) -> NDArray[Any]:
    if tensor.ndim == 1:
        return tensor.astype(np.float32)
    blocks = (tensor[row : row + _ROWS_AT_ONCE].astype(np.float32) for row in range(0, len(tensor), _ROWS_AT_ONCE))
    return np.concatenate([gguf.quantize(block, gguf.GGMLQuantizationType.Q8_0) for block in blocks])


if __name__ == "__main__":
    convert(Parent())
