"""A Llama of random 4-bit GPTQ weights, which is made in seconds and needs no network."""

import json
from pathlib import Path

import numpy as np
import tokenizers
from safetensors.numpy import save_file

GROUP_SIZE = 128
MIDDLE_ZEROS = 0x77777777  # eight zero points of 8, each stored less one
LLAMA_7B = {
    "hidden_size": 4096,
    "intermediate_size": 11008,
    "num_hidden_layers": 32,
    "num_attention_heads": 32,
    "vocab_size": 32000,
}


def write(folder: Path, shape: dict[str, int] = LLAMA_7B) -> Path:
    chance = np.random.default_rng(0)
    width, inner = shape["hidden_size"], shape["intermediate_size"]
    matrices = {f"self_attn.{name}_proj": (width, width) for name in "qkvo"}
    matrices |= {"mlp.gate_proj": (width, inner), "mlp.up_proj": (width, inner)}
    matrices["mlp.down_proj"] = (inner, width)
    table = chance.standard_normal((shape["vocab_size"], width), np.float32)
    norm = np.ones(width, np.float16)
    tensors = {
        "model.embed_tokens.weight": table.astype(np.float16),
        "lm_head.weight": (table[::-1] * 2 / width**0.5).astype(np.float16),
        "model.norm.weight": norm,
    }
    for layer in range(shape["num_hidden_layers"]):
        for name in ["input_layernorm", "post_attention_layernorm"]:
            tensors[f"model.layers.{layer}.{name}.weight"] = norm
        for name, (inputs, outputs) in matrices.items():
            groups = inputs // GROUP_SIZE
            signs = chance.choice([-1, 1], (groups, outputs))
            parts = {
                "qweight": chance.integers(-(2**31), 2**31, (inputs // 8, outputs), np.int32),
                "qzeros": np.full((groups, outputs // 8), MIDDLE_ZEROS, np.int32),
                "scales": (signs * 0.05 / inputs**0.5).astype(np.float16),
                "g_idx": np.arange(inputs, dtype=np.int32) // GROUP_SIZE,
            }
            tensors |= {f"model.layers.{layer}.{name}.{part}": parts[part] for part in parts}
    folder.mkdir(parents=True, exist_ok=True)
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    config = shape | {
        "architectures": ["LlamaForCausalLM"],
        "model_type": "llama",
        "max_position_embeddings": 4096,
        "rms_norm_eps": 1e-5,
        "bos_token_id": 1,
        "eos_token_id": 2,
        "pad_token_id": 0,
        "quantization_config": {"quant_method": "gptq", "bits": 4, "group_size": GROUP_SIZE},
    }
    (folder / "config.json").write_text(json.dumps(config), encoding="utf-8")
    write_tokenizer(folder, shape["vocab_size"])
    return folder


def write_tokenizer(folder: Path, size: int) -> None:
    """It has a token for every logit, since exllamav2's generator looks each one up."""
    special = ["<pad>", "<s>", "</s>"]
    tokens = [*special, *sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())]
    tokens += [f"Ġw{index}" for index in range(len(tokens), size)]
    numbered = {token: index for index, token in enumerate(tokens)}
    built = tokenizers.Tokenizer(tokenizers.models.BPE(numbered, []))
    built.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    built.decoder = tokenizers.decoders.ByteLevel()
    built.add_special_tokens(special)
    built.save(str(folder / "tokenizer.json"))
    names = {"bos_token": "<s>", "eos_token": "</s>"}
    (folder / "tokenizer_config.json").write_text(json.dumps(names), encoding="utf-8")
