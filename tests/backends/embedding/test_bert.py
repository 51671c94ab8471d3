"""The network that is made of a BERT checkpoint, against transformers."""

import numpy as np
import pytest

from taleloom.backends.embedding.bert import HEADS, Bert
from taleloom.backends.embedding.encoder import MULTILINGUAL, SentenceEncoder, load
from taleloom.backends.embedding.onnx_graph import INPUT
from taleloom.backends.system.errors import TaleloomError

TOKENS = [0, 7, 19, 7, 3, 2]


class FixedEncoder(SentenceEncoder):
    def __init__(self, bert):
        super().__init__(MULTILINGUAL, bert.network())
        self.bert = bert

    def _inputs(self, text):
        return {INPUT: self.bert.embedded(TOKENS)}


def test_a_random_model_gives_the_vectors_of_transformers(tmp_path):
    import torch
    import transformers

    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=20,
        hidden_size=48,
        intermediate_size=96,
        num_hidden_layers=2,
        num_attention_heads=HEADS,
    )
    model = transformers.BertModel(config).eval().requires_grad_(False)
    for parameter in model.parameters():
        parameter += 0.2 * torch.randn_like(parameter)
    model.save_pretrained(tmp_path)
    right = model(torch.tensor([TOKENS]))[0][0].mean(0).numpy()
    ours = FixedEncoder(Bert(tmp_path / "model.safetensors")).encode("")
    assert ours @ right / np.linalg.norm(right) > 0.999


def test_a_damaged_model_is_named(tmp_path):
    (tmp_path / MULTILINGUAL.weights).write_bytes(b"cut short")
    with pytest.raises(TaleloomError, match="L12-v2 is damaged"):
        load(MULTILINGUAL, tmp_path)
