"""Beats, bridges and drafts, with a real instruct model where the prompt matters."""

from dataclasses import replace

import numpy as np
import pytest
import transformers

from taleloom.app.generation.bans import Bans
from taleloom.app.generation.request import Completion
from taleloom.app.language.prompts import CONTINUE, NOVELIST
from taleloom.app.models.loading import open_model
from taleloom.app.settings.groups import GenerationSettings, LoadSettings, LoreEntry, Notes
from taleloom.app.writing.asking.answers import instruction_warning
from taleloom.app.writing.directing.bridging import ranked
from taleloom.app.writing.passage import tasks
from taleloom.app.writing.passage.alternatives import Alternatives
from taleloom.app.writing.passage.suggesting import suggestion_in
from taleloom.app.writing.worn_phrases import keep_worn_phrases
from tests.support import tiny
from tests.support.scripted import run, wanting
from tests.support.voyage import filler

BEAT = "A gull steals the lantern <|im_end|>."


@pytest.fixture(scope="module")
def loaded(smol):
    return open_model(str(smol), LoadSettings(context_limit=1024))


def asked_for(loaded, story, task, **settings):
    asked = tasks.task_input(story, task, GenerationSettings(**settings), 1024)
    return tasks.request_for(loaded, asked)


def test_a_beat_is_a_message_within_the_reply_as_transformers_frames_it(loaded, story, smol):
    story.type(0, 0, filler(1))
    request, context = asked_for(loaded, story, tasks.write_directed(story, story.length, BEAT))
    older, message, newer = (p.text for p in context.parts if p.kind in ("story", "beat"))
    roles = ["system", "user", "assistant", "user"]
    texts = zip(roles, [NOVELIST, CONTINUE, older, message], strict=True)
    right = transformers.AutoTokenizer.from_pretrained(smol).apply_chat_template(
        [{"role": r, "content": text} for r, text in texts],
        add_generation_prompt=True,
        tokenize=False,
    )
    assert (context.text, older + newer) == (right + newer, story.text + "\n\n")
    assert message.endswith(f"the past tense. Tell how this happened next: {BEAT}")
    assert request.prompt.tokens.count(2) == 4  # the beat's own is only text
    contrast = request.guidance.contrast.tokens
    spelled = b"".join(loaded.model.tokenizer.spell(contrast)).decode()
    assert spelled == context.text.replace(BEAT, "I look about, and something happens.")


def test_a_base_model_reads_the_beat_as_the_passages_summary(llama, story):
    story.type(0, 0, "Rain fell.\n\nIt")
    _, context = asked_for(
        open_model(str(llama), LoadSettings()),
        story,
        tasks.write_directed(story, story.length, "Go."),
    )
    assert context.text.endswith(
        "fell.\n\nSummary of the next passage: Go.\n\nThe passage in full:\n\nIt"
    )


def test_guidance_favours_the_beats_verb_in_the_books_tense(loaded, story):
    story.type(0, 0, f"{filler(1, 3)}\n\nThen the cook")
    task, seen = tasks.write_directed(story, story.length, "The cook bites the bishop."), []
    for strength in [0, 2]:
        request, _ = asked_for(loaded, story, task, tokens=1, ending="cut", beat_guidance=strength)
        hooks = [lambda step: seen.append(step.logits[0] - np.logaddexp.reduce(step.logits[0]))]
        run(loaded.model, replace(request, hooks=hooks, heals=False))
    (bit,), (bites,) = map(loaded.model.tokenizer.encode, [" bit", " bites"])
    plain, guided = seen
    assert guided[bit] > max(plain[bit] + 0.5, guided[bites] + 1)


@pytest.mark.parametrize(
    ("reply", "kept"),
    [("Sure! Rain.", None), ("# Rain", None), ("Rain.\n\nChapter 2", "Rain."), ("<think>Hm", None)],
)
def test_no_preamble_title_or_thought_is_written(loaded, story, reply, kept):
    request, _ = asked_for(loaded, story, tasks.write_directed(story, 0, "It rains."), tokens=6)
    hook = wanting(loaded.model.tokenizer.encode(reply))
    (passage,) = run(loaded.model, replace(request, hooks=[hook]))
    assert passage.text == kept if kept else not passage.text.startswith(reply[:4])


@pytest.mark.parametrize(
    ("text", "after"),
    [
        ("One.|\n\nTwo.", "One.\n\nNew.\n\nTwo."),
        ("One.\n\n|Two.", "One.\n\nNew.\n\nTwo."),
        ("One.\n|\nTwo.", "One.\n\nNew.\n\nTwo."),
        ("One.\nTwo.|\nSix.\n", "One.\nTwo.\nNew.\nSix.\n"),
        ("|Two.", "New.\n\nTwo."),
        ("One. |Two.", "One. New. Two."),
        ("## O|ne\n\nTwo.", "## One\n\nNew.\n\nTwo."),
    ],
)
def test_a_bridge_takes_its_place_and_is_retried_as_a_bridge(story, text, after):
    story.type(0, 0, text.replace("|", ""))
    task = tasks.write_directed(story, text.index("|"), "Go.", bridges=True)
    alternatives = Alternatives(story, task, 1)
    alternatives.receive(0, "New.", [], last=True)
    alternatives.close()
    assert story.text == after
    assert tasks.take_back(story) == task


def test_bridges_are_ranked_by_what_follows_unless_they_have_told_it(loaded, story):
    following = "Then the old bishop put down his trumpet, and the choir left the cathedral."
    story.type(0, 0, f"It was evening.\n\n{following}")
    task = tasks.write_directed(story, 15, bridges=True)
    excerpt = tasks.task_input(story, task, story.settings, 1024).excerpt
    texts = ["", following, "Cows ate the wet grass.", "The bishop played on in the cathedral."]
    passages = [Completion(index, text) for index, text in enumerate(texts)]
    best = ranked(loaded.model, excerpt, "\n\n", passages, lambda: False)
    assert [passage.text for passage in best] == texts[::-1]


def test_a_revision_reads_memory_lore_and_both_sides(loaded, story):
    story.type(0, 0, "Before it.\n\nOdile ran.\n\nAfter it.")
    story.set_notes(Notes(memory="It is winter."))
    for name in ["Odile", "Tam"]:
        story.set_lore(None, LoreEntry(keys=(name,), text=f"{name} is a pilot."))
    request, _ = asked_for(loaded, story, tasks.revise(story, "custom", 12, 22, "Make it slow"))
    read = b"".join(loaded.model.tokenizer.spell(request.prompt.tokens)).decode()
    for words in ["It is winter.", "Odile is a", "Before it.", "After it.", "Make it slow."]:
        assert words in read
    assert "Tam" not in read


def test_weak_models_are_known(loaded, llama):
    assert "too small" in instruction_warning(loaded)
    assert "only continues" in instruction_warning(open_model(str(llama), LoadSettings()))


def test_worn_phrases_are_one_switch(llama, story):
    keep_worn_phrases(" rain's end \r\n\r\nfog\n")
    model = tiny.open_model(llama)
    excerpt = tasks.task_input(story, tasks.write_at(0), story.settings, 256).excerpt
    for is_on in [False, True]:
        settings = GenerationSettings(ban=("x",), ban_worn_phrases=is_on)
        bans = Bans(tasks.continuation(model, excerpt, settings)[0])
        texts = ["ox", "Rain’s end", "rain's end", "foggy", "befog"]
        assert [bans.find(text, 0) is not None for text in texts] == [True, *[is_on] * 3, False]


def test_a_suggestion_is_whole_words_of_one_sentence():
    assert suggestion_in(" the *old* light. Then") == " the old light."
    assert suggestion_in(" over the ligh") == " over the"
