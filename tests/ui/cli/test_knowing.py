"""Secrets, questions, conversations and pitches, by what reaches the model."""

from contextlib import closing

import pytest

from taleloom.app.story.editing.rearranging import set_card
from taleloom.app.story.notes.conversations import conversations_of
from taleloom.app.story.notes.noting import research_of
from taleloom.app.story.outline.cards import Card
from taleloom.app.story.story import Story
from tests.support.planted import Recorder

SECRET = "Bram is her father."
DEEDS = [
    "Odile mends a net.",
    "Odile sees the lighthouse far off.",
    "Odile sells herring.",
    "Odile buys a compass.",
    "Odile climbs the lighthouse, and the lighthouse shakes.",
    "Bram confesses.",
    "Odile sinks the barge.",
]


@pytest.fixture
def book(home, cli, tmp_path):
    path = tmp_path / "Salt.tale"
    with closing(Story(path)) as story:
        story.type(0, 0, "".join(f"Chapter {n}\n\n{deed}\n\n" for n, deed in enumerate(DEEDS, 1)))
        for index, deed in enumerate(DEEDS):
            set_card(story, story.entries()[index], Card(f"Card: {deed}"))
    cli.run("notes", path, "--premise", f"A pilot's tale. {SECRET}", "--keep-secret", SECRET)
    cli.run("lore", path, "--entry", 1, "--since", "Bram confesses.")
    return path


@pytest.fixture
def read(book, cli, llama):
    """Runs a command on the book, and gives the last prompt."""
    with Recorder(llama) as server:

        def read(command, *arguments):
            story = ["--story", book] if command == "write" else [book]
            code, _, errors = cli.run(command, *story, *arguments, "--model", server.address)
            assert code == 0, errors
            return server.tokenizer.decode(server.completions[-1]["prompt"])

        yield read


def test_planning_knows_a_secret_and_the_prose_only_after_its_place(read):
    assert SECRET in read("propose", "cards")
    assert SECRET not in read("write", "--after", "compass.", "--tokens", 2)
    assert SECRET in read("write", "--after", "barge.", "--tokens", 2)


def test_lore_lists_and_deletes_a_change(book, cli):
    (change,) = cli.json("lore", book)["lore"][0]["changes"]
    assert change["on"] == "Bram confesses."
    assert not cli.json("lore", book, "--delete-change", change["id"])["lore"][0]["changes"]


def test_a_question_reads_lore_and_a_first_time_in_the_order_of_the_book(read):
    prompt = read("ask", "When does she first see the lighthouse?", "--words-only")
    assert SECRET in prompt
    assert prompt.index("far off") < prompt.index("shakes")


def test_a_conversation_goes_on_until_a_new_one_starts(book, read):
    read("chat", "Why herring?", "--words-only")
    assert "Why herring?" in read("chat", "And then?", "--words-only")
    assert "Why herring?" not in read("chat", "And then?", "--new", "--words-only")
    with closing(Story(book)) as story:
        assert [len(each) for each in conversations_of(story).values()] == [2, 1]


def test_a_reply_is_forgotten_once_something_is_left_out(book, read):
    read("chat", "Why herring?", "--words-only")
    with closing(Story(book)) as story:
        set_card(story, story.entries()[2], Card(left_out=True))
    assert "herring" not in read("chat", "And then?", "--words-only")


def test_a_character_knows_only_what_has_happened(read):
    as_odile = ["--as", "Odile", "--words-only"]
    assert SECRET in read("chat", "Did you sink the barge?", *as_odile)
    prompt = read("chat", "What did Bram do?", *as_odile, "--after", "sells herring.")
    assert "mends a net" in prompt
    assert not [words for words in [SECRET, "compass", "confesses", "barge"] if words in prompt]


@pytest.mark.parametrize("kind", ["blurb", "query"])
def test_what_sells_the_book_keeps_its_secrets(read, kind):
    prompt = read("pitch", kind)
    assert f"Card: {DEEDS[0]}" in prompt
    assert not [words for words in [SECRET, "confesses", "barge"] if words in prompt]


def test_the_synopsis_reads_the_whole_book_and_becomes_a_note(book, read):
    prompt = read("pitch", "synopsis")
    assert all(words in prompt for words in [SECRET, *DEEDS])
    with closing(Story(book)) as story:
        assert research_of(story)[1].startswith("Synopsis\n\n")


def test_left_out_text_does_not_stretch_the_beginning(book, read):
    with closing(Story(book)) as story:
        story.type(story.length, story.length, "Chapter 8\n\n" + "Rain. " * 500)
        set_card(story, story.entries()[-1], Card(left_out=True))
    assert DEEDS[3] not in read("pitch", "blurb")


def test_a_character_knows_no_plan_and_forgets_what_has_become_secret(book, read, cli):
    with closing(Story(book)) as story:
        story.type(story.length, story.length, "Chapter 8\n\n")
        set_card(story, story.entries()[-1], Card("Bram dies."))
    cli.run("lore", book, "--text", "She can fly.", "--constant")
    as_odile = ["--as", "Odile", "--words-only"]
    assert "Bram dies" not in read("chat", "Can you fly?", *as_odile)
    assert "Can you fly?" in read("chat", "Well?", *as_odile)
    cli.run("lore", book, "--entry", 2, "--secret")
    assert "fly" not in read("chat", "Well?", *as_odile)
