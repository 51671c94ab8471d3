"""Guessing ahead changes no token. The oracle is the same loop without it."""

import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taleloom.app.generation.noise import gumbel
from taleloom.app.generation.request import Verdict, Written
from taleloom.app.generation.scheduler import Scheduler
from taleloom.app.generation.speculation.costs import Costs
from taleloom.app.generation.speculation.lookup import look_up
from taleloom.app.generation.speculation.speculator import Speculator
from taleloom.app.generation.stoppers import StopButton
from taleloom.backends.checkpoint.detect import read_checkpoint
from taleloom.backends.native.drafters import open_drafter
from taleloom.backends.native.model import NativeModel
from taleloom.backends.system.progress import ignore_progress
from tests.support import families, tiny
from tests.support.scripted import request


class Free(Costs):
    """So that the clock has no say."""

    def note_pass(self, *_):
        self.draft = 0.01

    def note_draft(self, seconds):
        pass


def opened(folder, pages=None):
    """It counts the rows of its passes."""
    checkpoint = read_checkpoint(folder)
    model = NativeModel(checkpoint, kv_cache="u8", context_limit=512, threads=1, pages=pages)
    model.passes, forward = [], model.engine.forward
    model.engine.forward = lambda rows, *out: (
        model.passes.append(len(rows.tokens)),
        forward(rows, *out),
    )
    return model


def its_own_drafter(model):
    return Speculator(open_drafter(model, model.checkpoint, ignore_progress), Free())


def told(model, speculator, asked, meddling=None, stop_at=None, picked_at=None):
    """All that a writer, a script and a stopper get to see."""
    seen, button, events = [], StopButton(), []

    def hook(step):
        seen.append((step.logits.tobytes(), str(step.generated)))
        if meddling == "logits":
            step.logits[:, len(seen) * 7 % 400] += 4
        elif meddling == "tokens" and len(seen) % 9 == 0 and len(step.generated[0]) > 2:
            step.generated[0][-2] = 77
        elif meddling == "prompt" and len(seen) == 11:
            step.prompt = replace(step.prompt, tokens=[9, *step.prompt.tokens])

    def stopper(passage):
        seen.append(passage.text)
        is_unpicked = picked_at and passage.index and len(passage.tokens) >= picked_at
        return Verdict("stopped") if is_unpicked else None

    scheduler = Scheduler(model, speculator)
    hooks = [hook] * bool(meddling)
    job = scheduler.submit(replace(asked, hooks=hooks, stoppers=[stopper, button], explained=True))
    for event in scheduler.events():
        if isinstance(event, Written):
            events.append((event.index, event.text, event.finish, event.considered))
        if len(events) == stop_at:
            button.press()
    return (job.passages, events, list(dict.fromkeys(seen))), job.guesses


@pytest.mark.parametrize("family", ["llama", "qwen35", "gemma4-e"])
def test_the_same_tokens_through_bans_scripts_alternatives_and_cancels(tmp_path, family):
    made = tiny.plain(tmp_path) if family == "llama" else families.make(tmp_path, family)
    plain, model = opened(made.folder), opened(made.folder)
    speculator, counts = its_own_drafter(model), []
    samplers = st.fixed_dictionaries(
        {
            "seed": st.integers(0, 99),
            "count": st.sampled_from([1, 1, 3]),
            "tokens": st.integers(1, 50),
            "temperature": st.sampled_from([0, 0.8, 2]),
            "xtc_probability": st.sampled_from([0, 0.5]),
            "ban": st.sampled_from([(), ("e",), ("th", "a", "r ")]),
            "stop": st.sampled_from([(), ("ll",)]),
        }
    )

    @settings(max_examples=40)
    @given(
        st.integers(1, 260),
        samplers,
        st.booleans(),
        st.sampled_from([None, None, "watch", "logits", "tokens", "prompt"]),
        st.none() | st.integers(1, 20),
        st.none() | st.integers(1, 10),
    )
    def same(length, chosen, heals, meddling, stop_at, picked_at):
        asked = replace(request((tiny.TOKENS * 4)[:length], **chosen), heals=heals)
        wanted, _ = told(plain, None, asked, meddling, stop_at, picked_at)
        got, guesses = told(model, speculator, asked, meddling, stop_at, picked_at)
        assert got == wanted
        counts.append(guesses)

    same()
    drafted, accepted = np.sum(counts, axis=0)
    assert 30 < accepted < drafted
    model.forget()
    assert model.pool.used == 0


@pytest.mark.parametrize("family", ["llama", "qwen35"])
def test_a_right_guess_saves_a_pass_and_a_wrong_one_is_not_read_again(tmp_path, family):
    made = tiny.plain(tmp_path) if family == "llama" else families.make(tmp_path, family)
    model = opened(made.folder)
    _, (drafted, accepted) = told(model, its_own_drafter(model), request(tokens=150, seed=1))
    assert 20 < accepted < drafted
    assert len(model.passes) == 150 - accepted
    assert sum(model.passes) == 3 + 149 - accepted + drafted


def test_a_cache_that_fills_ends_the_passage_at_the_same_token(llama):
    model, asked = opened(llama, pages=3), request(tokens=200, seed=2)
    got, (drafted, _) = told(model, its_own_drafter(model), asked)
    assert got == told(opened(llama, pages=3), None, asked)[0]
    assert (got[0][0].finish, drafted > 0) == ("full", True)


def test_a_drafter_that_is_always_wrong_is_soon_left_alone(llama, tmp_path):
    model = opened(llama)
    other = read_checkpoint(tiny.plain(tmp_path, hidden_size=48).folder)
    speculator = Speculator(open_drafter(model, other, ignore_progress), Free())
    asked = request(tokens=400, temperature=0, repetition_penalty=3)
    _, (drafted, accepted) = told(model, speculator, asked)
    assert drafted - accepted < 100
    assert model.passes[-100:].count(1) > 85


@pytest.mark.parametrize("cause", ["wrong guesses", "a busy computer"])
def test_a_drafter_that_was_left_alone_is_back_by_the_third_passage(llama, cause):
    class Fixed(Free):
        def note_pass(self, *_):
            pass

    model = opened(llama)
    speculator = replace(its_own_drafter(model), costs=Fixed())
    if cause == "wrong guesses":
        speculator.rates.of_drafter = 0
    else:
        speculator.costs.draft = 2
    passages = [told(model, speculator, request(tokens=150, seed=seed)) for seed in range(4)]
    accepted = [guesses[1] for _, guesses in passages]
    assert accepted[0] < 15 < min(accepted[2:])


def test_costs_are_learnt_from_noisy_passes_that_grow_slower():
    costs, chance, shares = Costs(), random.Random(1), [1, 1.04, 1.1, 1.6]
    for step in range(600):
        guesses = chance.randrange(4)
        noise = chance.uniform(0.95, 1.05) * (5 if step % 50 == 0 else 1)
        costs.note_pass(guesses, (0.03 + step / 10_000) * shares[guesses] * noise, 1, 0)
    assert [costs.of_guess(n) for n in range(3)] == pytest.approx([0.04, 0.06, 0.5], abs=0.07)


def test_a_look_up_takes_the_longest_match_and_keeps_the_order():
    history = np.array([1, 2, 3, 9, 2, 4, 9, 2, 5, 9, 2])
    assert [look_up(history, after) for after in [0, 5, 10]] == [(5, 2), (8, 2), (8, 2)]
    assert look_up(np.array([1, 2, 3]), 0) is None


def test_the_noise_draws_fairly_and_each_key_anew():
    p, tokens = np.array([0.5, 0.3, 0.15, 0.049, 0.001]), np.array([0, 1, 2, 1000, 200_000])
    keys = [random.Random(n).getrandbits(63) for n in range(20_000)]
    counts = np.bincount([(np.log(p) + gumbel(key, tokens)).argmax() for key in keys])
    assert ((counts - p * len(keys)) ** 2 / (p * len(keys))).sum() < 18.5  # chi-squared, p = 0.001
    many = [gumbel(key, np.arange(200_000)) for key in keys[:2]]
    assert (many[0].mean(), many[0].var()) == pytest.approx((np.euler_gamma, np.pi**2 / 6), 0.02)
    assert abs(np.corrcoef(*many)[0, 1]) < 0.01
    assert abs(np.corrcoef(many[0][1:], many[0][:-1])[0, 1]) < 0.01
