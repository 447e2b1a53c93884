"""The child process that turns SmolLM2's or MiniLM's safetensors into a GGUF file.

Tensors are read and written one at a time, so that a large model needs little memory.
"""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Format
from numpy.typing import NDArray

from storyteller.engines.builtin.process import obey

Json = dict[str, Any]
ROWS_AT_ONCE = 1024


@dataclass(frozen=True)
class Tensor:
    name: str
    file: Path
    offset: int
    dtype: str
    shape: tuple[int, ...]

    def read(self) -> NDArray[Any]:
        dtype = {"BF16": "<u2", "F32": "<f4"}[self.dtype]
        count = int(np.prod(self.shape))
        return np.fromfile(self.file, dtype, count, offset=self.offset).reshape(self.shape)


def convert(folder: str, target: str) -> str:
    source = Path(folder)
    config = _json(source / "config.json")
    llama = config["model_type"] == "llama"
    writer = gguf.GGUFWriter(target, config["model_type"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    (_describe_smollm if llama else _describe_minilm)(writer, config, source)

    architecture = gguf.MODEL_ARCH.LLAMA if llama else gguf.MODEL_ARCH.BERT
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    plan = []
    for tensor in _tensors(source / "model.safetensors"):
        if tensor.name.startswith(("pooler.", "embeddings.position_ids")):
            continue  # Sentence embeddings use neither.
        name = names.get_name(tensor.name, try_suffixes=(".weight", ".bias"))
        assert name, f"Unknown tensor {tensor.name}"
        exact = len(tensor.shape) == 1 or name.startswith(("position_embd", "token_types"))
        form = Format.F32 if exact else Format.Q8_0 if llama else Format.F16
        size = int(np.prod(gguf.quant_shape_to_byte_shape(tensor.shape, form)))
        writer.add_tensor_info(name, tensor.shape, np.dtype(np.float32), size, form)
        plan.append((tensor, form))

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for tensor, form in plan:
        values = tensor.read()
        if tensor.name.endswith(("q_proj.weight", "k_proj.weight")):
            values = _interleave(values, config["hidden_size"] // config["num_attention_heads"])
        writer.write_tensor_data(_encode(values, form))
    writer.close()
    with Path(target).open("r+b") as written:
        os.fsync(written.fileno())
    return "done"


def _describe_smollm(writer: gguf.GGUFWriter, config: Json, source: Path) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])

    tokenizer = _json(source / "tokenizer.json")
    tokens, types = _vocabulary(tokenizer)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(types)
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(_json(source / "tokenizer_config.json")["chat_template"])


def _describe_minilm(writer: gguf.GGUFWriter, config: Json, source: Path) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.MEAN)

    tokens, types = _vocabulary(_json(source / "tokenizer.json"))
    # WordPiece marks the pieces that continue a word, and llama.cpp those that begin one.
    marked = [
        token if kind == gguf.TokenType.CONTROL else f"▁{token}".removeprefix("▁##")
        for token, kind in zip(tokens, types, strict=True)
    ]
    writer.add_tokenizer_model("bert")
    writer.add_token_list(marked)
    writer.add_token_types(types)
    writer.add_token_type_count(config["type_vocab_size"])
    writer.add_bos_token_id(tokens.index("[CLS]"))
    writer.add_sep_token_id(tokens.index("[SEP]"))
    writer.add_unk_token_id(tokens.index("[UNK]"))
    writer.add_pad_token_id(tokens.index("[PAD]"))


def _vocabulary(tokenizer: Json) -> tuple[list[str], list[int]]:
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    return tokens, [
        gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens
    ]


def _tensors(file: Path) -> Iterator[Tensor]:
    # Read by hand, since the safetensors library cannot give numpy a bfloat16.
    with file.open("rb") as data:
        length = int.from_bytes(data.read(8), "little")
        header = json.loads(data.read(length))
    header.pop("__metadata__", None)
    for name, entry in header.items():
        offset = 8 + length + entry["data_offsets"][0]
        yield Tensor(name, file, offset, entry["dtype"], tuple(entry["shape"]))


def _interleave(rows: NDArray[Any], head_size: int) -> NDArray[Any]:
    """Transformers rotates a head's two halves together; llama.cpp, neighbouring rows."""
    return rows.reshape(-1, 2, head_size // 2, rows.shape[1]).swapaxes(1, 2).reshape(rows.shape)


def _encode(values: NDArray[Any], form: Format) -> NDArray[Any]:
    parts = []
    for start in range(0, len(values), ROWS_AT_ONCE):
        part = values[start : start + ROWS_AT_ONCE]
        if part.dtype == np.uint16:  # A bfloat16 is the top half of a float32.
            part = (part.astype(np.uint32) << 16).view(np.float32)
        parts.append(gguf.quantize(part, form))
    return np.concatenate(parts)


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())


if __name__ == "__main__":
    obey(convert)
