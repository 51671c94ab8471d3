"""Phrase bans that backtrack, and where a passage ends."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taleloom.app.generation.request import Written
from taleloom.app.generation.scheduler import Scheduler
from tests.support import tiny
from tests.support.scripted import allowing_only, ids_of, request, run, wanting

FREE = {"use_default_badwordids": False}


@pytest.fixture(scope="module", params=["native", "transformers"])
def model(request, llama):
    return tiny.open_model(llama, request.param)


def knowing(model, *texts):
    """A hook under which the model can only spell these texts, the earlier the likelier, or end."""

    def hook(turn):
        for logits, generated in zip(turn.logits, turn.generated, strict=True):
            logits[:], so_far = -np.inf, b"".join(model.tokenizer.pieces[t] for t in generated)
            for rank, text in reversed(list(enumerate(text.encode() for text in texts))):
                if text.startswith(so_far):
                    rest = text[len(so_far) :]
                    logits[model.tokenizer.pieces.index(rest[:1]) if rest else 2] = -50 * rank

    return hook


def test_it_backs_up_and_takes_a_less_likely_word(model):
    hook = knowing(model, "Her voice cracked.", "Her Voice BROKE.", "Her hands shook.")
    (passage,) = run(model, request(hooks=[hook], ban=("voice cracked", "voice broke"), **FREE))
    assert (passage.text, passage.finish) == ("Her hands shook.", "eos")


def test_a_phrase_in_several_bytes(model):
    (passage,) = run(
        model, request(hooks=[knowing(model, "a霧の港", "a灯")], ban=("霧の",), **FREE)
    )
    assert passage.text == "a灯"


def test_with_no_way_round_it_ends_with_a_reason(model):
    (passage,) = run(model, request(hooks=[knowing(model, "Her voice")], ban=("voice",), **FREE))
    assert (passage.text, passage.finish) == ("Her ", "banned")


def test_what_was_held_back_is_released(model):
    (passage,) = run(
        model, request(hooks=[knowing(model, "a voice, a vo")], ban=("voices",), **FREE)
    )
    assert passage.pieces == ["a", " ", "voice,", " ", "a", " ", "vo"]


def test_a_backtrack_leaves_the_cache_as_if_the_phrase_had_never_been(model):
    greedy = {"temperature": 0, "tokens": 30}
    (free,) = run(model, request(**greedy))
    phrase = free.text[free.ends[9] : free.ends[13]]
    (banned,) = run(model, request(ban=(phrase,), **greedy))
    assert phrase.lower() not in banned.text.lower()
    fork = next(
        i for i, (a, b) in enumerate(zip(free.tokens, banned.tokens, strict=True)) if a != b
    )
    model.forget()
    (rest,) = run(model, request([5, 6, 7, *banned.tokens[: fork + 1]], temperature=0, tokens=5))
    assert banned.tokens[fork + 1 : fork + 6] == rest.tokens


def test_no_spelling_gets_through_and_a_hooks_rows_stay_level(llama):
    model = tiny.open_model(llama)
    letters = ids_of(model, "t", "h", "e", "T", " ", " t", "he", " the")

    @settings(max_examples=40)
    @given(
        st.lists(st.text("the ", min_size=2, max_size=4), min_size=1, max_size=4),
        st.integers(0, 99),
    )
    def check(phrases, seed):
        def level(turn):
            assert all(
                2 not in row
                for row, logits in zip(turn.generated, turn.logits, strict=True)
                if logits.any()
            )

        hooks = [level, allowing_only(letters)]
        for passage in run(
            model, request(hooks=hooks, ban=tuple(phrases), count=3, tokens=30, seed=seed, min_p=0)
        ):
            assert not any(phrase in passage.text.lower() for phrase in phrases)

    check()


@pytest.mark.parametrize("mark", "?!")
@pytest.mark.parametrize("quotes", ['""', "“”"])
def test_trimming_keeps_the_closing_quote(model, mark, quotes):
    sentence = f"Odile asked, {quotes[0]}Who rang it{mark}{quotes[1]}"
    tokens = ids_of(model, sentence, " Nobody on the")
    (passage,) = run(model, request(hooks=[wanting(tokens)], tokens=len(tokens), ending="trim"))
    assert (passage.text, passage.finish) == (sentence, "length")
    assert passage.tokens == ids_of(model, sentence)


@pytest.mark.parametrize(
    ("asked", "rest", "unwanted"),
    [
        ("It was late, and the ferry", " had gone.", " Odile sat."),
        ("It was late, and she went.", "", " Odile sat."),
        ('It was late. She asked, "Who', '?" and left.', "\nThen"),
        ('It was late. She said, "Go.', '"', " He went."),
        ("It was late when she met Mr", ". Ash at 3.15.", " He"),
        ("港の鐘が鳴った。彼は", "「誰だ。」", "と"),
        ("It was late. A line without", " a stop", "\n\nNext"),
    ],
)
def test_finishing_the_sentence(model, asked, rest, unwanted):
    hook = wanting(ids_of(model, asked, rest, unwanted))
    (passage,) = run(
        model, request(hooks=[hook], tokens=len(ids_of(model, asked)), ending="finish")
    )
    assert (passage.text, passage.finish) == (asked + rest, "length")


@pytest.mark.parametrize(("ending", "length"), [("finish", 20), ("trim", 10), ("cut", 10)])
def test_a_sentence_that_never_ends(model, ending, length):
    hook = wanting(ids_of(model, "a") * 30)
    assert run(model, request(hooks=[hook], tokens=10, ending=ending))[0].text == "a" * length


def test_a_typed_space_is_not_offered_twice(model):
    scheduler = Scheduler(model)
    hook = allowing_only(ids_of(model, " the", " t"))
    scheduler.submit(replace(request(hooks=[hook], tokens=1), explained=True, space_typed=True))
    (written,) = (event for event in scheduler.events() if isinstance(event, Written))
    assert {text for text, _ in written.considered[0].others} == {"the", "t"}


def test_what_else_was_considered(model):
    a, b, c = ids_of(model, "a", "b", "c")

    def odds(turn):
        turn.logits[:] = -np.inf
        turn.logits[0, [a, b, c, 1]] = np.log([0.2, 0.7, 0.1, 5])

    scheduler = Scheduler(model)
    scheduler.submit(replace(request(hooks=[odds], tokens=1, temperature=0), explained=True))
    (written,) = (event for event in scheduler.events() if isinstance(event, Written))
    assert written.considered == [("b", 0.7, [("b", 0.7), ("a", 0.2), ("c", 0.1)])]
