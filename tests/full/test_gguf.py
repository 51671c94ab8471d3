"""The native engine against llama.cpp's converter, quantiser, vocabularies and logits."""

import os
import shutil
import subprocess
import sys

import gguf
import numpy as np
import pytest
import torch
import transformers

from bench import models, random_models, workshop
from bench.workshop import with_bindings
from taleloom.backends.checkpoint.detect import read_checkpoint
from taleloom.backends.interface.model import Feed, Prompt
from taleloom.backends.interface.plan import LoadOptions
from taleloom.backends.llama_cpp.model import SPARE_TOKENS, sequence_count
from taleloom.backends.native import family_drafters
from taleloom.backends.native.drafters import open_drafter, own_drafter
from taleloom.backends.selector.choice import select
from taleloom.backends.system.progress import ignore_progress
from taleloom.backends.tokenizer.gguf import NativeGgufTokenizer
from tests.support import families, llama_cpp, tiny
from tests.support.drafting import add_mtp_layer, assistant_for
from tests.support.families import usual_error
from tests.support.tiny import error, logits_of, open_model

pytestmark = pytest.mark.full

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ROUNDING = 0.055  # of weights, activations and the cache; each engine has its own
WIDE = {"vocab_size": 49152, "hidden_size": 256, "intermediate_size": 512, "head_dim": 32}
WIDE |= {"num_attention_heads": 8, "num_key_value_heads": 2, "tie_word_embeddings": False}
TRAINED = {"original_max_position_embeddings": 32, "rope_theta": 1e4}
LLAMA3 = {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
FAMILIES = {
    "llama": {"rope_parameters": LLAMA3 | TRAINED},
    "mistral": {"sliding_window": None, "rope_parameters": {"rope_type": "linear", "factor": 4.0}},
    "ministral3": {"rope_parameters": tiny.MINISTRAL_ROPE},
    "qwen2": {"rope_parameters": {"rope_type": "yarn", "factor": 16.0, **TRAINED}},
    "qwen3": {"tie_word_embeddings": True, "head_dim": 64},
    "smollm3": {"num_hidden_layers": 4},
}
IN_LLAMA_CPP = """import sys, numpy, pathlib
sys.path.append("tests")  # by its own name, it is hidden by the tests that spylls installs
from support import tiny
numpy.save(sys.argv[2], tiny.logits_of(tiny.open_model(pathlib.Path(sys.argv[1]), "gguf")))"""


@pytest.mark.parametrize(
    "name",
    "llama-bpe llama-spm phi-3 qwen2 qwen35 gpt-2 gemma-4 starcoder refact command-r".split(),  # noqa: SIM905
)
def test_llama_cpps_vocabulary_files(name):
    file = workshop.llama_cpp_source() / f"models/ggml-vocab-{name}.gguf"
    texts = file.with_suffix(".gguf.inp").read_bytes().decode().split("\n__ggml_vocab_test__\n")
    lines = file.with_suffix(".gguf.out").read_text().splitlines()
    tokenizer = NativeGgufTokenizer(file)
    assert len(lines) > 40
    for text, line in zip(texts, lines, strict=False):
        ids = tokenizer.encode(text)
        assert ids == [int(id_) for id_ in line.split()], text
        assert b"".join(tokenizer.spell(ids)).decode() in (text, f" {text}")


@pytest.mark.parametrize("kind", FAMILIES)
def test_a_converted_family(tmp_path, smol, kind):
    model = tiny.plain(tmp_path / "plain", kind, "sentencepiece", **WIDE | FAMILIES[kind])
    if kind != "qwen2":  # for which the converter does not know SmolLM2's tokenizer
        (model.folder / "tokenizer.model").unlink()
        for name in ["tokenizer.json", "tokenizer_config.json"]:
            shutil.copy(smol / name, model.folder)
    whole = converted(model)
    ours = logits_of(open_model(whole, "native"))
    assert error(ours, model.logits()) < ROUNDING
    assert error(ours, logits_of(open_model(model.folder, "native"))) < ROUNDING / 5
    small = quantised(whole, "Q4_K_M")
    assert error(logits_of(open_model(small, "native")), in_llama_cpp(small)) < ROUNDING


def converted(model):
    if "qwen3_5" in model.network.config.model_type:
        add_mtp_layer(model)
    whole = model.folder.with_name("f32.gguf")
    converter = workshop.llama_cpp_source() / "convert_hf_to_gguf.py"
    workshop.run(sys.executable, converter, model.folder, "--outtype", "f32", "--outfile", whole)
    return whole


def quantised(whole, kind):
    workshop.run(workshop.llama_cpp_tool("llama-quantize"), whole, whole.with_stem(kind), kind)
    return whole.with_stem(kind)


def in_llama_cpp(file):
    command = [sys.executable, "-c", IN_LLAMA_CPP, file, file.with_suffix(".npy")]
    subprocess.run(command, env=with_bindings(dict(os.environ)), cwd=workshop.ROOT, check=True)
    return np.load(file.with_suffix(".npy"))


def convertible(folder, name, **more):
    """Wide enough for the K types, with a tokenizer that the converter takes for the family."""
    sizes = {"hidden_size": 256, "intermediate_size": 512, "num_attention_heads": 8}
    if name.startswith("qwen"):
        sizes |= {"vocab_size": 49152, "head_dim": 64}
    if name.startswith("qwen35"):
        sizes |= {"linear_key_head_dim": 32, "linear_value_head_dim": 32}
        sizes |= {"linear_num_value_heads": 8}
        rope = families.QWEN35["rope_parameters"] | {"mrope_section": [6, 5, 5]}
        sizes["rope_parameters"] = rope
    if name.endswith("moe"):
        sizes |= {"moe_intermediate_size": 96, "shared_expert_intermediate_size": 64}
    if name == "gemma3":  # a GGUF file cannot say another pattern
        sizes |= {"num_hidden_layers": 6, "layer_types": None}
    if name == "gemma2":  # a GGUF file cannot say another scale
        sizes["query_pre_attn_scalar"] = 16
    model = families.make(folder, name, tokenizer="sentencepiece", **sizes | more)
    if not name.startswith(("gemma2", "gemma3")):
        (folder / "tokenizer.model").unlink()
        random_models.add_tokenizer(folder, name, tiny.VOCABULARY)
    if (
        name == "qwen35-moe"
    ):  # or transformers gives the converter a tokenizer that it does not know
        model.edit_config(model_type="qwen3_5_text")
    return model


@pytest.mark.parametrize("name", [name for name in families.FAMILIES if "unified" not in name])
def test_a_converted_family_beyond_llamas_block(tmp_path, name, record_property):
    model = convertible(tmp_path / "plain", name)
    whole = converted(model)
    assert usual_error(logits_of(open_model(whole, "native")), model.logits()) < ROUNDING
    small = quantised(whole, "Q4_K_M")
    apart = usual_error(logits_of(open_model(small, "native")), in_llama_cpp(small))
    record_property("error against llama.cpp", round(apart, 3))
    assert apart < ROUNDING


@pytest.mark.parametrize("name", ["gemma3", "gemma4", "gemma4-e", "qwen35", "qwen3-moe"])
def test_the_plan_counts_the_cache_that_llama_cpp_allocates(tmp_path, name):
    published = {"num_hidden_layers": 4, "layer_types": None} if name == "qwen35" else {}
    checkpoint = read_checkpoint(converted(convertible(tmp_path / "plain", name, **published)))
    plan = select(checkpoint, LoadOptions(backend="gguf"))
    command = [workshop.llama_cpp_tool("llama-batched-bench"), "--model", checkpoint.source]
    command += ["--ctx-size", str(plan.context_limit + SPARE_TOKENS), "--kv-unified", "--swa-full"]
    command += ["-npl", str(sequence_count(checkpoint)), "-npp", "1", "-ntg", "1", "--verbose"]
    command += ["--fit", "off", "--threads", "1"]
    done = subprocess.run(command, capture_output=True, errors="replace", check=True)
    allocated = llama_cpp.cache_bytes_in(done.stderr)
    assert plan.memory_bytes - checkpoint.weight_bytes == pytest.approx(allocated, rel=0.01)


@pytest.mark.parametrize("name", ["gemma4", "qwen35"])
def test_outliers_harm_the_engine_no_more_than_llama_cpp(tmp_path, name, record_property):
    model = convertible(tmp_path / "plain", name)
    families.give_key_outliers(model)
    families.give_activation_outliers(model)
    file = quantised(converted(model), "Q6_K")
    ours = usual_error(logits_of(open_model(file, "native")), model.logits())
    theirs = usual_error(in_llama_cpp(file), model.logits())
    record_property("error, and llama.cpp's", (round(ours, 3), round(theirs, 3)))
    assert ours < theirs


@pytest.mark.parametrize("name", ["gemma4", "gemma4-e", "qwen35"])
def test_a_converted_drafter_foretells_as_its_folder_does(tmp_path, name, monkeypatch):
    monkeypatch.setattr(family_drafters, "BITS", 8)
    model = convertible(tmp_path / "plain", name)
    sources = {model.folder: None, converted(model): None}
    if name != "qwen35":
        own = tiny.Tiny(tmp_path / "a/plain", assistant_for(model, tmp_path / "a/plain"))
        random_models.add_tokenizer(own.folder, name, tiny.VOCABULARY)
        sources = dict(
            zip(sources, map(read_checkpoint, [own.folder, converted(own)]), strict=True)
        )
    foretold = []
    for path, assistant in sources.items():
        opened = open_model(path, "native")
        drafter = (
            open_drafter(opened, assistant, ignore_progress)
            if assistant
            else own_drafter(opened, ignore_progress)
        )
        opened.step([Feed(sequence := opened.open(Prompt([])), tiny.TOKENS)])
        foretold.append(np.array([drafter.predict(sequence, 9, [8][:n]) for n in range(2)]))
    assert error(*foretold) < ROUNDING


def in_float32(file, folder):
    """The very weights of the file, as the gguf package decodes them."""
    network = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, network.config.num_hidden_layers)
    stored = {tensor.name: tensor for tensor in gguf.GGUFReader(file).tensors}
    for name, parameter in network.named_parameters():
        tensor = stored[names.get_name(name, try_suffixes=[".weight"])]
        values = torch.tensor(gguf.dequantize(tensor.data, tensor.tensor_type))
        if "q_proj" in name or "k_proj" in name:
            pairs = network.config.head_dim // 2
            values = values.unflatten(0, (-1, pairs, 2)).transpose(1, 2).flatten(0, 2)
        parameter.data = values
    return network


@pytest.mark.parametrize("kind", ["Q4_0", "Q4_K_M", "Q5_K_M", "Q8_0", "IQ4_XS", "Q2_K"])
def test_a_real_model_scores_as_its_file_does_in_float32(cli, shared, kind, record_property):
    file, book = models.gguf(SMOL, kind), shared / "books/treasure-island.txt"
    ours = cli.json("score", book, "--model", file, "--tokens", 1024)
    tokenizer = NativeGgufTokenizer(read_checkpoint(file).files[0])
    ids = torch.tensor([tokenizer.encode(book.read_text(encoding="utf-8-sig")[:9000])[:1024]])
    with torch.no_grad():
        right = float(in_float32(file, models.plain(SMOL))(ids, labels=ids).loss.exp())
    record_property("perplexity, and in float32", (round(ours["perplexity"], 2), round(right, 2)))
    assert (ours["backend"], ours["perplexity"]) == ("native", pytest.approx(right, rel=0.015))
