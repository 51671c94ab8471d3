import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taleloom.app.generation.probabilities import TokenProbabilities
from taleloom.app.settings.groups import Notes
from taleloom.app.story.derived.origins import generated_tokens, token_at
from taleloom.app.story.story import Story
from taleloom.app.writing.passage.alternatives import Alternatives
from taleloom.app.writing.passage.modes import submit
from taleloom.app.writing.passage.tasks import Task, revise, write_at


@pytest.fixture(autouse=True)
def the_writer_pauses(monkeypatch):
    monkeypatch.setattr("taleloom.app.writing.passage.alternatives.TYPING_PAUSE_SECONDS", -1)


def say(alternatives, *words, index=0):
    for word in words:
        alternatives.receive(index, word, [TokenProbabilities(word, 0.5, [(" other", 0.25)])])


def test_typing_while_the_model_writes(story):
    story.type(0, 0, "Rain.")
    alternatives = Alternatives(story, write_at(5), 1)
    story.type(0, 0, "Cold ")
    say(alternatives, " The", " ferry")
    story.type(story.length, story.length, " [mine]")
    story.type(0, 4, "🕯")
    say(alternatives, " turned", ".")
    assert story.text == "🕯 Rain. The ferry turned. [mine]"
    tokens = generated_tokens(story, 0, story.length)
    assert [story.text[t.start : t.end] for t in tokens] == [" The", " ferry", " turned", "."]


def test_an_alternative_picked_after_typing_keeps_the_typing(story):
    story.type(0, 0, "Rain.")
    alternatives = Alternatives(story, write_at(5), 2)
    say(alternatives, " One.")
    say(alternatives, " Two", index=1)
    story.type(0, 0, "Cold ")
    assert (story.text, alternatives.take_back()) == ("Cold Rain.", write_at(10))
    alternatives.pick(1)
    say(alternatives, " more.", index=1)
    assert story.text == "Cold Rain. Two more."
    assert "Generated: One." in [step.description for step in story.history.steps.values()]


def test_a_revision_never_replaces_what_was_retyped_meanwhile(story):
    story.type(0, 0, "A. Old words. B.")
    task = revise(story, "rewrite", 2, 14)
    assert (task.start, task.end) == (3, 13)
    alternatives = Alternatives(story, task, 1)
    story.type(4, 6, "wn")
    say(alternatives, "New.")
    assert story.text == "A. Own words.New. B."


def test_typing_on_in_the_same_burst_before_the_first_word(story):
    story.type(0, 0, "One. Old. End.")
    story.type(4, 4, " A")
    alternatives = Alternatives(story, Task("rewrite", 7, 11), 1)
    story.type(6, 6, " precious word")
    say(alternatives, "New.")
    assert story.text == "One. A precious word New. End."
    story.undo()
    assert story.text == "One. A precious word Old. End."


edits = st.tuples(st.integers(0, 40), st.integers(0, 2), st.sampled_from(["", "x", "yy"]))


@given(st.lists(edits | st.sampled_from(["word", "pick", "retry"]), max_size=20), st.integers(1, 2))
def test_any_interleaving_of_typing_and_writing_can_be_undone(actions, count):
    with tempfile.TemporaryDirectory() as folder, closing(Story(Path(folder) / "a.tale")) as story:
        story.type(0, 0, "One. Old. End.")
        alternatives, seen = Alternatives(story, Task("rewrite", 5, 9), count), {0: ""}
        for action in actions:
            seen[story.history.current], typed = story.text, story.text.count("x")
            if action == "word":
                say(alternatives, " New")
            elif action == "pick":
                alternatives.pick(0)
            elif action == "retry" and alternatives.can_take_back:
                alternatives.close()
                task = alternatives.take_back()
                assert story.text.count("x") >= typed
                alternatives = Alternatives(story, task, count)
            elif isinstance(action, tuple):
                start = min(action[0], story.length)
                story.type(start, min(start + action[1], story.length), action[2])
        seen[story.history.current] = story.text
        for step, text in seen.items():
            story.go_to(step)
            assert story.text == text


def test_a_retry_takes_back_all_of_a_passage_that_typing_interrupted(story):
    story.type(0, 0, "A. Old. B.")
    alternatives = Alternatives(story, Task("rewrite", 3, 7), 1)
    say(alternatives, "First half")
    story.type(0, 0, "x")
    say(alternatives, " second half.")
    assert (alternatives.take_back(), story.text) == (Task("rewrite", 4, 8), "xA. Old. B.")


@pytest.mark.parametrize(
    ("text", "after"), [("One. Three.", "One. Two. Three."), ("One. 港", "One. Two.港")]
)
def test_writing_before_a_word_leaves_a_space(story, text, after):
    story.type(0, 0, text)
    Alternatives(story, write_at(5), 1).receive(0, "Two.", [], last=True)
    assert story.text == after


def test_continuing_from_another_word(story):
    story.type(0, 0, "Rain.")
    say(Alternatives(story, write_at(5), 1), " The", " ferry", " sank.")
    story.type(story.length, story.length, " Mine.")
    assert token_at(story, 2) is None
    token = token_at(story, 11)
    assert (token.considered.text, token.considered.others) == (" ferry", [[" other", 0.25]])
    say(Alternatives(story, Task("write", token.start, token.run_end, " other"), 1), " one", ".")
    assert story.text == "Rain. The other one. Mine."
    assert token_at(story, 17).considered.text == " one"


@pytest.mark.parametrize(
    ("notes", "before", "typed", "after"),
    [
        ({}, "Rain.", " Wind.\n", "Rain. Wind.\n"),
        ({}, "Rain.", "Wind.", "Rain. Wind."),
        ({}, "Rain", ", wind.", "Rain, wind."),
        ({}, "雨。", "風。", "雨。風。"),
        ({"mode": "adventure"}, "Rain.\n", " > open\nthe door ", "Rain.\n\n> open the door\n"),
        ({"mode": "adventure"}, "Rain.", "", "Rain."),
        ({"mode": "chat", "their_name": "Odile"}, "Rain.", "Hello", "Rain.\nYou: Hello\nOdile:"),
        ({}, "", "\ufeffA\r\nB", "A\nB"),
        ({"mode": "chat", "your_name": ""}, "", "Hello", "You: Hello\n"),
    ],
)
def test_modes(story, notes, before, typed, after):
    story.type(0, 0, before)
    story.set_notes(Notes(**notes))
    submit(story, typed)
    assert story.text == after
