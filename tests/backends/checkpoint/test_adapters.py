"""Adapters give the logits of PEFT, and those of llama.cpp after its own converter."""

import json
import subprocess
import sys

import numpy as np
import pytest

from bench.workshop import llama_cpp_source
from taleloom.app import api
from taleloom.app.models import library, places
from taleloom.backends.interface.model import Feed, Prompt
from taleloom.backends.interface.plan import LoadOptions
from taleloom.backends.native.saved import SavedContexts
from taleloom.backends.system.errors import TaleloomError
from tests.support import adapters, llama_cpp, tiny
from tests.support.tiny import TOKENS, error, logits_of

TOLERANCE = tiny.TOLERANCE | {"gguf": 0.004}
KINDS = {
    "plain": (tiny.plain, {}, {}),
    "gptq with act-order": (tiny.gptq, {"act_order": True}, {}),
    "odd sizes": (tiny.plain, {"intermediate_size": 100}, {"r": 3}),
    "qwen2": (tiny.plain, {"kind": "qwen2"}, {"target_modules": ["q_proj", "v_proj"]}),
    "gemma2": (tiny.plain, {"kind": "gemma2", "head_dim": 16}, {}),
    "head": (tiny.plain, {}, {"target_modules": ["lm_head", "k_proj"]}),
    "rslora and patterns": (
        tiny.plain,
        {},
        {"use_rslora": True, "rank_pattern": {"up_proj": 7}, "alpha_pattern": {"1.mlp.up_proj": 1}},
    ),
}


@pytest.fixture
def pair(home, tmp_path):
    model = tiny.plain(tmp_path / "model")
    return model, adapters.trained(model, tmp_path / "lora"), tmp_path / "lora"


def assert_adapted(path, backend, adapter, model, wanted):
    got = logits_of(tiny.open_model(path, backend, accuracy=True, adapter=str(adapter)))
    assert error(model.logits(), wanted.logits()) > 4 * TOLERANCE["native"]
    unadapted = error(logits_of(tiny.open_model(path, backend, accuracy=True)), model.logits())
    assert error(got, wanted.logits()) < max(TOLERANCE[backend], 1.3 * unadapted)  # by rounding


@pytest.mark.parametrize("backend", ["native", "transformers"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_folder_gives_pefts_logits(home, tmp_path, kind, backend):
    make, shape, options = KINDS[kind]
    model = make(tmp_path / "model", **shape)
    wanted = adapters.trained(model, tmp_path / "lora", **options)
    assert_adapted(model.folder, backend, tmp_path / "lora", model, wanted)


def test_gpt2_whose_matrices_are_transposed(home, tmp_path):
    model = tiny.plain(tmp_path / "model", "gpt2")
    wanted = adapters.trained(model, tmp_path / "lora", fan_in_fan_out=True)
    assert_adapted(model.folder, "transformers", tmp_path / "lora", model, wanted)


@pytest.mark.parametrize("backend", ["native", "gguf"])
def test_a_gguf_model_gives_pefts_logits(pair, tmp_path, backend):
    model, wanted, adapter = pair
    if backend == "gguf":
        llama_cpp.need_bindings()
    file = llama_cpp.to_gguf(model.folder, tmp_path / "model.gguf")
    assert_adapted(file, backend, adapter, model, wanted)


@pytest.mark.full
def test_an_adapter_from_llama_cpps_converter_on_every_backend(pair, tmp_path):
    model, wanted, folder = pair
    adapter = tmp_path / "lora.gguf"
    script = llama_cpp_source() / "convert_lora_to_gguf.py"
    flags = ["--base", model.folder, "--outfile", adapter, "--outtype", "f16"]
    subprocess.run([sys.executable, script, folder, *flags], check=True, capture_output=True)
    llama_cpp.need_bindings()
    file = llama_cpp.to_gguf(model.folder, tmp_path / "model.gguf")
    for path, backend in [(file, "gguf"), (file, "native"), (model.folder, "native")]:
        assert_adapted(path, backend, adapter, model, wanted)
    half = {"adapter": str(adapter), "adapter_strength": 0.5, "accuracy": True}
    theirs, ours = (logits_of(tiny.open_model(file, each, **half)) for each in ["gguf", "native"])
    assert error(ours, theirs) < TOLERANCE["native"] < error(ours, wanted.logits())


def test_strength_scales_it_and_the_batch_changes_no_bit(pair, tmp_path):
    model, _, adapter = pair
    halved = adapters.trained(model, tmp_path / "half", lora_alpha=3)
    opened = tiny.open_model(model.folder, "native", adapter=str(adapter), adapter_strength=0.5)
    whole = logits_of(opened)
    assert error(whole, halved.logits()) < TOLERANCE["native"]
    sequence = opened.open(Prompt([]))
    singly = np.concatenate([opened.step([Feed(sequence, [token])]) for token in TOKENS])
    assert np.array_equal(singly, whole)


def test_the_cache_on_disk_tells_adapters_and_strengths_apart(pair, tmp_path):
    model, _, adapter = pair

    def opened(**options):
        own = tiny.open_model(model.folder, "native", **options)
        return own, SavedContexts(own, tmp_path)

    first, saved = opened(adapter=str(adapter))
    logits_of(first)
    saved.keep(TOKENS, 10**9, lambda: False)
    restored = []
    for options in [
        {},
        {"adapter": str(adapter), "adapter_strength": 2},
        {"adapter": str(adapter)},
    ]:
        own, saved = opened(**options)
        saved.restore(TOKENS)
        restored.append(own.cached_length(TOKENS) > 0)
    assert restored == [False, False, True]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"use_dora": True}, "is a DoRA adapter"),
        ({"peft_type": "PROMPT_TUNING"}, "not LoRA"),
        ({"init_lora_weights": "pissa"}, "changed copy"),
        ({"lora_alpha": "8"}, "no usable number"),
        ({"alpha_pattern": {".*up": 1}}, "regular expression"),
    ],
)
def test_what_would_be_misapplied_is_refused(pair, change, words):
    model, _, adapter = pair
    config = adapter / "adapter_config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(TaleloomError, match=words):
        api.open_model(model.folder, adapter=str(adapter))


def test_a_story_remembers_its_adapter_and_another_models_is_refused(pair, cli, tmp_path):
    model, _, adapter = pair
    other = tiny.plain(tmp_path / "other", hidden_size=48).folder
    refusal = cli.refusal("write", "Rain", "--model", other, "--adapter", adapter)
    assert "lora is an adapter for orme/weir-1b, and not for other" in refusal
    assert "is no adapter" in cli.refusal("write", "Rain", "--model", other, "--adapter", other)

    story = tmp_path / "a.tale"
    flags = ["--story", story, "--model", model.folder, "--seed", 1, "--tokens", 20, "--raw"]

    def written(*more):
        return cli.json("write", *flags, *more)["passages"][0]["text"]

    adapted = written("Rain fell", "--adapter", adapter)
    assert written("--retry") == adapted != written("--retry", "--adapter", "off")
    written("--retry", "--adapter", adapter)
    status, _, told = cli.run("write", "--story", story, "--model", other, "--tokens", 2)
    assert (status, "The story's adapter is not used" in told) == (0, True)


def test_the_library_offers_each_model_the_adapters_that_fit(pair, hub, tmp_path):
    model, _, adapter = pair
    other = tiny.plain(tmp_path / "other", hidden_size=48).folder
    places.set_folders([model.folder, other, adapter])
    offered = {each.name: each.adapters for each in library.find_models(LoadOptions())}
    assert offered == {str(model.folder): (adapter,), str(other): ()}
