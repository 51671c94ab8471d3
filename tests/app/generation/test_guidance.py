"""Guidance, grammars and likelihoods, against the model read plainly."""

import math
import re
from dataclasses import replace

import numpy as np
import pytest

from taleloom.app.generation.likelihood import log_likelihoods
from taleloom.app.tools.score import perplexity
from taleloom.app.writing.asking.answers import items_in, numbered_list
from taleloom.backends.interface.model import Feed, Prompt
from tests.support import tiny
from tests.support.scripted import request, run


def logits_after(model, tokens):
    sequence = model.open(Prompt([]))
    for at in range(0, len(tokens), 32):
        logits = model.step([Feed(sequence, tokens[at : at + 32])])[0]
    model.close(sequence)
    return logits


class Away:
    def __init__(self, tokens, characters=10**6):
        self.contrast, self.characters = Prompt(tokens), characters

    def is_needed(self, passage):
        return len(passage) < self.characters

    def steer(self, passage, logits, contrast):
        logits += 3 * (logits - contrast)


@pytest.mark.parametrize(("length", "shared"), [(3, 0), (40, 20), (200, 5)])
def test_guidance_is_the_difference_of_two_plain_readings(llama, length, shared):
    model, prompt = tiny.open_model(llama), (tiny.TOKENS * 9)[:length]
    other = prompt[:shared] + prompt[shared:-1][::-1][1:] + prompt[-1:]
    seen = []

    def hook(step):
        seen.extend(
            (list(g), row.copy()) for g, row in zip(step.generated, step.logits, strict=True)
        )

    asked = request(prompt, [hook], tokens=6, count=3, seed=1, ban=("e",), temperature=2)
    run(model, replace(asked, guidance=Away(other)))
    assert len(seen) >= 18
    assert not model._open
    for written, guided in (each for each in seen if each[1].any()):
        own, contrast = (logits_after(model, tokens + written) for tokens in (prompt, other))
        np.testing.assert_allclose(guided, own + 3 * (own - contrast), atol=1e-4)


def test_guidance_that_is_not_needed_changes_nothing(llama):
    model, asked = tiny.open_model(llama), request(tiny.TOKENS, tokens=12, seed=1)
    plain = run(model, asked)[0].tokens
    assert run(model, replace(asked, guidance=Away([5, 6], 0)))[0].tokens == plain
    assert len(run(model, replace(asked, guidance=Away([5, 6], 3)))[0].tokens) == 12


def test_guidance_gives_way_when_the_cache_is_full(llama, monkeypatch):
    model, asked = tiny.open_model(llama), request(tiny.TOKENS, tokens=8, seed=1)
    plain, reserve = run(model, asked)[0].tokens, model.reserve
    monkeypatch.setattr(model, "reserve", lambda feeds: len(model._open) < 2 and reserve(feeds))
    (passage,) = run(model, replace(asked, guidance=Away([5, 6])))
    assert (passage.tokens, passage.finish) == (plain, "length")


@pytest.mark.parametrize("seed", range(3))
def test_a_random_model_is_held_to_a_grammar_through_backtracks(llama, seed):
    pattern = r"1\. [a-f]{3,9}é!\n2\. (yes|no)"
    asked = request(tokens=60, count=3, seed=seed, use_default_badwordids=False, ban=("ab", "ce"))
    for passage in run(tiny.open_model(llama), replace(asked, grammar=pattern)):
        assert re.fullmatch(pattern, passage.text)
        assert passage.finish == "eos"
        assert not re.search("ab|ce", passage.text)


def test_a_real_model_gives_as_many_items_as_the_grammar_has(smol):
    model = tiny.open_model(smol)
    prompt = model.tokenizer.chat_prompt([("user", "List nine short facts about rain.")])
    asked = request(prompt, tokens=200, temperature=0, use_default_badwordids=False)
    assert len(items_in(run(model, replace(asked, grammar=numbered_list(2)))[0].text)) == 2


def test_likelihoods_agree_with_perplexity(llama):
    model, ending = tiny.open_model(llama), tiny.TOKENS[:9]
    texts = [(tiny.TOKENS * 9)[:150], tiny.TOKENS[:2], (tiny.TOKENS * 9)[:127], tiny.TOKENS[:2]]

    def total(tokens):
        return -math.log(perplexity(model, tokens)) * (len(tokens) - 1)

    right = [total(text + ending) - total(text) for text in texts]
    assert log_likelihoods(model, texts, ending, lambda: False) == pytest.approx(right, abs=0.02)


def test_an_item_that_was_cut_short_ends_with_one_mark():
    assert items_in("1. They part at dawn,.") == ["They part at dawn."]


def test_an_item_keeps_its_closing_mark_only_if_that_closes_something():
    answer = '1. "One": They meet.”\n2. She says, “Go.”\n3. He says, "No."\n4. It ends."'
    assert items_in(answer) == [
        '"One": They meet.',
        "She says, “Go.”",
        'He says, "No."',
        "It ends.",
    ]
