import pytest

from taleloom.app.generation.considered import Considered
from taleloom.app.settings import Notes
from taleloom.app.story.origins import generated_tokens, token_at
from taleloom.app.writing.drafts import Drafts
from taleloom.app.writing.modes import submit
from taleloom.app.writing.tasks import Task, revise, write_at


def say(drafts, *words, index=0):
    for word in words:
        drafts.receive(index, word, [Considered(word, 0.5, [(" other", 0.25)])])


def test_typing_while_the_model_writes(story):
    story.type(0, 0, "Rain.")
    drafts = Drafts(story, write_at(5), 1)
    story.type(0, 0, "Cold ")
    say(drafts, " The", " ferry")
    story.type(story.length, story.length, " [mine]")
    story.type(0, 4, "🕯")
    say(drafts, " turned", ".")
    assert story.text == "🕯 Rain. The ferry turned. [mine]"
    tokens = generated_tokens(story, 0, story.length)
    assert [story.text[t.start : t.end] for t in tokens] == [" The", " ferry", " turned", "."]


def test_an_alternative_picked_after_typing_keeps_the_typing(story):
    story.type(0, 0, "Rain.")
    drafts = Drafts(story, write_at(5), 2)
    say(drafts, " One.")
    say(drafts, " Two", index=1)
    story.type(0, 0, "Cold ")
    assert (story.text, drafts.retry_task()) == ("Cold Rain.", write_at(10))
    drafts.pick(1)
    say(drafts, " more.", index=1)
    assert story.text == "Cold Rain. Two more."
    assert "Generated: One." in [step.description for step in story.history.steps.values()]


def test_a_revision_never_replaces_what_was_retyped_meanwhile(story):
    story.type(0, 0, "A. Old words. B.")
    task = revise(story, "rewrite", 2, 14)
    assert (task.start, task.end) == (3, 13)
    drafts = Drafts(story, task, 1)
    story.type(4, 6, "wn")
    say(drafts, "New.")
    assert story.text == "A. Own words.New. B."


def test_continuing_from_another_word(story):
    story.type(0, 0, "Rain.")
    say(Drafts(story, write_at(5), 1), " The", " ferry", " sank.")
    story.type(story.length, story.length, " Mine.")
    assert token_at(story, 2) is None
    token = token_at(story, 11)
    assert (token.considered.text, token.considered.others) == (" ferry", [[" other", 0.25]])
    say(Drafts(story, Task("write", token.start, token.run_end, " other"), 1), " one", ".")
    assert story.text == "Rain. The other one. Mine."
    assert token_at(story, 17).considered.text == " one"


@pytest.mark.parametrize(
    ("notes", "before", "typed", "after"),
    [
        ({}, "Rain.", " Wind.\n", "Rain. Wind.\n"),
        ({"mode": "adventure"}, "Rain.\n", " > open\nthe door ", "Rain.\n\n> open the door\n"),
        ({"mode": "adventure"}, "Rain.", "", "Rain."),
        ({"mode": "chat", "their_name": "Odile"}, "Rain.", "Hello", "Rain.\nYou: Hello\nOdile:"),
        ({"mode": "chat"}, "", "Hello", "You: Hello\n"),
    ],
)
def test_modes(story, notes, before, typed, after):
    story.type(0, 0, before)
    story.set_notes(Notes(**notes))
    submit(story, typed)
    assert story.text == after
