"""No rearranging carries text into the book or out of it."""

import re
from dataclasses import replace
from random import Random

import pytest

from taleloom.app.formats.write.book_text import book_text
from taleloom.app.story.editing import formatting, rearranging
from taleloom.app.story.editing.arranging import change_card
from taleloom.app.story.outline.cards import Card
from taleloom.app.story.outline.entries import all_of
from taleloom.app.story.outline.left_out_guard import LeftOutError
from taleloom.app.story.outline.lines import ROLES
from taleloom.app.text.styled import same
from taleloom.backends.system.errors import TaleloomError
from tests.support.documents import whole_text

BOOK = "## Fog\n\nOne.\n\n## Cut\n\nTwo. Three.\n\n* * *\n\nFour.\n\n## Rain\n\nFive."


@pytest.fixture
def book(story):
    story.type(0, 0, BOOK)
    rearranging.set_card(story, story.entries()[1], Card("A secret.", left_out=True))
    return story


def words_in(text):
    return set(re.findall(r"w\d+", text))


def rearrange(story, random):
    """Does something to the outline at random."""
    entries = list(all_of(story.entries()))
    entry = random.choice(entries)
    other = random.choice(entries)
    word = random.choice([*re.finditer(r"w\d+", story.text)]).start()
    line = random.choice([each for each in entries if each.line])
    what = random.choice(["move", "move", "merge", "split", "add", "rank", "erase", "type"])
    if what == "move":
        rearranging.move(story, entry, random.choice([other.start, other.end]))
    elif what == "merge":
        rearranging.merge(story, entry)
    elif what == "split":
        rearranging.split(story, random.choice(ROLES), word, "New")
    elif what == "add":
        rearranging.add(story, random.choice(ROLES), other.end, "New")
    elif what == "rank":
        formatting.set_look(story, line.start, line.start, random.choice([*ROLES, "body"]))
    elif what == "erase":
        story.type(line.start, line.start + len(line.line), "")
    else:
        story.type(word, word, random.choice(["\n\n* * *\n\n", "\n\nChapter 9\n\n"]))


@pytest.mark.parametrize("seed", range(40))
def test_the_book_keeps_its_words_through_any_rearranging(story, seed):
    random = Random(seed)
    lines = ["", *random.choices(["# Part", "## Title", "## Title", "* * *", "### Scene"], k=11)]
    blocks = (f"{line}\n\nw{2 * n} w{2 * n + 1}" for n, line in enumerate(lines))
    story.type(0, 0, "\n\n".join(blocks).lstrip())
    for _ in range(3):
        change_card(story, random.choice(list(all_of(story.entries()))), left_out=True)
    wanted = words_in(book_text(story))
    done = 0
    for turn in range(20):
        story.history.seal()
        before = whole_text(story)
        step = story.history.current
        try:
            rearrange(story, random)
        except TaleloomError:
            assert same(whole_text(story), before)
        assert words_in(book_text(story)) == wanted, turn
        if story.history.current != step:
            done += 1
            story.undo()
            assert same(whole_text(story), before)
            story.redo()
    assert done >= 5


def test_a_left_out_chapter_is_merged_as_left_out_scenes(book):
    rearranging.merge(book, book.entries()[1])
    cards = [scene.card for scene in book.entries()[0].scenes]
    assert cards == [Card(), Card("A secret.", left_out=True, title="Cut"), Card(left_out=True)]
    assert (book.entries()[0].card, "Two. Three." in book.text) == (Card(), True)
    assert book_text(book) == "## Fog\n\nOne.\n\n## Rain\n\nFive."


def test_a_merged_left_out_chapter_hands_its_card_to_its_scenes(book):
    card = Card("A secret.", "Draft", left_out=True, point_of_view="Odile", beats="She hides.")
    rearranging.set_card(book, book.entries()[1], card)
    rearranging.merge(book, book.entries()[1])
    _, first, second = book.entries()[0].scenes
    assert first.card == replace(card, title="Cut")
    assert second.card == Card(left_out=True, point_of_view="Odile")
    assert book.history.steps[book.history.current].description == "Merged: Cut"
    book.undo()
    assert book.entries()[1].card == card


def test_nothing_of_the_book_is_merged_or_moved_into_what_is_left_out(book):
    _, cut, rain = book.entries()
    with pytest.raises(TaleloomError, match="“Cut” is left out, and “Rain” is not"):
        rearranging.merge(book, rain)
    with pytest.raises(LeftOutError, match="into “Cut”, which is left out"):
        rearranging.move(book, rain.scenes[0], cut.scenes[1].start)
    change_card(book, book.entries()[2].scenes[0], left_out=True)
    rearranging.move(book, book.entries()[2].scenes[0], book.entries()[1].scenes[1].start)
    assert len(book.entries()[1].scenes) == 3


def test_what_is_split_off_or_moved_out_stays_left_out(book):
    rearranging.move(book, book.entries()[1].scenes[1], book.length)
    rearranging.split(book, "chapter", book.text.index("Three"), "Half")
    assert [entry.card.left_out for entry in book.entries()] == [False, True, True, False]
    assert [scene.card.left_out for scene in book.entries()[3].scenes] == [False, True]


def test_a_heading_can_be_retyped_but_not_erased(story):
    story.type(0, 0, "Chapter 1\n\nOne.\n\nChapter 2\n\nTwo.")
    change_card(story, story.entries()[1], left_out=True)
    at = story.text.index("2")
    story.type(at, at + 1, "")
    assert book_text(story) == "Chapter 1\n\nOne."
    story.type(at, at, "7")
    assert [(e.title, e.card.left_out) for e in story.entries()][1] == ("Chapter 7", True)
    with pytest.raises(LeftOutError, match="into the book"):
        story.type(story.entries()[1].start, story.text.index("Two"), "")


def test_a_chapter_that_is_typed_after_a_left_out_one_is_in_the_book(story):
    story.type(0, 0, "Chapter 1\n\nOne.")
    change_card(story, story.entries()[0], left_out=True)
    for letter in "\n\nChapter 2\n\nTwo.":
        story.type(story.length, story.length, letter)
    assert book_text(story) == "Chapter 2\n\nTwo."


def test_new_cards_go_before_the_left_out_chapters_that_end_the_story(book):
    change_card(book, book.entries()[2], left_out=True)
    rearranging.add_cards(book, "scene", [Card("Dawn."), Card("Dusk.")])
    assert [scene.card.synopsis for scene in book.entries()[0].scenes] == ["", "Dawn.", "Dusk."]


def test_the_models_synopsis_goes_when_some_of_its_text_is_left_out(story):
    story.type(0, 0, BOOK)
    rearranging.set_card(story, story.entries()[1], Card(summary="All four.", summary_of="25"))
    change_card(story, story.entries()[1].scenes[0], left_out=True)
    assert (story.entries()[1].card, story.entries()[1].scenes[0].card.left_out) == (Card(), True)
    story.undo()
    assert story.entries()[1].card.shown_synopsis == "All four."
