"""What every local backend promises the generation loop."""

import pytest

from taleloom.backends.interface.model import Feed, Prompt
from tests.support import gpu, tiny
from tests.support.tiny import TOKENS, error

RECURRENT = {"kind": "mamba", "intermediate_size": 192}
MODELS = {
    "native": ("native", tiny.gptq, {}),
    "transformers": ("transformers", tiny.gptq, {}),
    "sliding window": ("transformers", tiny.gptq, {"kind": "mistral", "sliding_window": 9}),
    "gpt2": ("transformers", tiny.plain, {"kind": "gpt2"}),
    "recurrent": ("transformers", tiny.plain, RECURRENT),
    "exllama": ("exllama", gpu.gptq, {}),  # without a GPU, on a stand-in for its CUDA kernels
    "gguf": ("gguf", tiny.plain, {}),
    "native gguf": ("native", tiny.plain, {}),
    "recurrent gguf": ("gguf", tiny.plain, RECURRENT),
}
TOLERANCE = tiny.TOLERANCE | {"gguf": 0.004, "exllama": gpu.TOLERANCE}  # they use float16


@pytest.fixture(params=MODELS)
def model(request, tmp_path, monkeypatch):
    backend, make, options = MODELS[request.param]
    reference, path = make(tmp_path, **options), tmp_path
    if "gguf" in request.param:
        from tests.support import llama_cpp  # whose packages a borrowed GPU's machine lacks

        if backend == "gguf":
            llama_cpp.need_bindings()
        path = llama_cpp.to_gguf(tmp_path, tmp_path / "tiny.gguf")
    if backend == "exllama":
        gpu.use_exllama(monkeypatch)
    model = tiny.open_model(path, backend)

    def assert_last(logits, sequence):
        assert error(logits, reference.logits(sequence.tokens)[-1]) < 1.5 * TOLERANCE[backend]

    model.assert_last = assert_last
    return model


def read(model, tokens):
    sequence = model.open(Prompt(tokens))
    model.assert_last(model.step([Feed(sequence, tokens[len(sequence.tokens) :])])[0], sequence)
    return sequence


def test_a_step_mixes_chunks_and_single_tokens(model):
    first, second, third = read(model, TOKENS[:40]), model.open(Prompt([])), read(model, [8, 9])
    logits = model.step([Feed(first, [5]), Feed(third, TOKENS, 0), Feed(second, TOKENS[9:50], 2)])
    assert logits.shape == (3, model.vocabulary_size)
    model.assert_last(logits[0], first)
    model.assert_last(logits[2], second)
    model.assert_last(model.step([Feed(third, [5])])[0], third)


def test_forks_and_rewinds_leave_each_other_alone(model):
    trunk = read(model, TOKENS[:40])
    fork, rewound = model.fork(trunk), model.fork(trunk)
    model.rewind(rewound, 35)
    for tokens in [(5, 6, 7), (8, 9, 10)]:
        feeds = [Feed(s, [token]) for s, token in zip([trunk, fork, rewound], tokens, strict=True)]
        for logits, feed in zip(model.step(feeds), feeds, strict=True):
            model.assert_last(logits, feed.sequence)
    assert rewound.tokens == [*TOKENS[:35], 7, 10]


def test_only_what_changed_is_read_again(model):
    model.close(read(model, TOKENS))
    edited = [*TOKENS[:70], 3, 4]
    for prompt, reused in [(TOKENS, 74), ([*TOKENS, 5], 75), (edited, 70), ([3, *TOKENS], 0)]:
        assert len(model.open(Prompt(prompt)).tokens) == reused
    assert read(model, edited).tokens == edited


def test_forget(model):
    model.close(read(model, TOKENS))
    model.forget()
    assert model.open(Prompt(TOKENS)).tokens == []
