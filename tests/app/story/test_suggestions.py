from contextlib import closing
from random import Random

import pytest

from taleloom.app.context.reading import text_in_book
from taleloom.app.formats.exporting import exported
from taleloom.app.story.derived.counting import book_words
from taleloom.app.story.derived.pointing import find_span
from taleloom.app.story.editing import arranging, rearranging
from taleloom.app.story.editing.renaming import Renaming
from taleloom.app.story.notes.comments import add_comment, comments_of
from taleloom.app.story.story import Story
from taleloom.app.story.suggestions import typing
from taleloom.app.story.suggestions.deciding import accept, all_accepted, refuse
from taleloom.app.story.suggestions.listing import suggestions_of
from taleloom.app.story.suggestions.proposing import Proposed, propose
from taleloom.app.story.suggestions.showing import MarkedUp, Spot
from taleloom.app.text.styled import same
from taleloom.backends.system.errors import TaleloomError
from tests.support.documents import whole_text

TEXT = "Chapter 1\n\nThe cat sat on the mat.\n\nChapter 2\n\nNobody came to the door."


@pytest.fixture
def book(story):
    story.type(0, 0, TEXT)
    return story


def suggest(story, old, new, author="Ed"):
    propose(story, [Proposed.replacing(*find_span(story, old), new, author)])


def insert_after(story, words, new):
    _, end = find_span(story, words)
    propose(story, [Proposed((), end, new, "Ed")])


def retype(story, old, new):
    story.type(*find_span(story, old), new)


def outcome(story):
    return all_accepted(whole_text(story))


def test_until_it_is_accepted_the_text_is_the_writers(book):
    words = book_words(book.entries())
    suggest(book, "cat", "great zqstriped tiger")
    assert (book.text, book_words(book.entries())) == (TEXT, words)
    assert "zqstriped" not in text_in_book(book)
    for kind in ["txt", "md", "koboldai"]:
        assert b"zqstriped" not in exported(book, kind)


def test_a_suggestion_survives_reopening_and_each_decision_is_a_step(book):
    suggest(book, "cat", "dog")
    suggest(book, "door", "gate", author="Flo")
    book.close()
    with closing(Story(book.path)) as story:
        first, second = suggestions_of(story)
        assert [(each.author, each.value.pen) for each in [first, second]] == [
            ("Ed", 1),
            ("Flo", 2),
        ]
        before = whole_text(story)
        accept(story, [first])
        refuse(story, suggestions_of(story))
        assert (story.text, suggestions_of(story)) == (TEXT.replace("cat", "dog"), [])
        story.undo()
        assert [each.id for each in suggestions_of(story)] == [second.id]
        story.undo()
        assert same(whole_text(story), before)


@pytest.mark.parametrize(
    ("start", "end", "typed", "expected"),
    [
        (11, 14, "A fat", "A fat dog stood on"),
        (18, 18, "!", "The !dog stood on"),  # what is typed among struck words stays
        (22, 25, "", "The dog stood the"),
        (15, 22, "", "The dog stood on"),
    ],
)
def test_it_follows_edits_around_it(book, start, end, typed, expected):
    suggest(book, "cat sat", "dog stood")
    book.type(start, end, typed)
    assert expected in outcome(book)


def test_added_words_outlast_the_letter_that_holds_them(book):
    insert_after(book, "cat", " and kitten")
    for end in [18, 17, 16]:
        book.type(end - 1, end, "")
    assert "The  and kitten sat" in outcome(book)


def test_it_goes_with_its_chapter_and_with_a_cut(book):
    suggest(book, "mat.", "rug!")
    rearranging.move(book, book.entries()[0], book.length)
    assert outcome(book).endswith("on the rug!")
    start, end = find_span(book, "the mat.")
    taken = book.passages.styled(start, end)
    book.type(start, end, "")
    book.type(11, 11, taken)
    assert (outcome(book).count("rug!"), "the rug!Nobody" in outcome(book)) == (1, True)
    book.type(book.length, book.length, taken)  # a copy has none
    assert len(suggestions_of(book)) == 1


def test_a_moved_chapter_keeps_its_card_its_comments_and_later_edits(book):
    arranging.change_card(book, book.entries()[0], synopsis="A cat.")
    add_comment(book, *find_span(book, "cat"), "Whose?")
    first = book.entries()[0]
    move = Proposed(((0, first.end - 2),), book.length, "\n\nChapter 1 …", "Ed", is_move=True)
    propose(book, [move])
    retype(book, "sat", "slept")
    accept(book, suggestions_of(book))
    assert (
        book.text
        == "Chapter 2\n\nNobody came to the door.\n\nChapter 1\n\nThe cat slept on the mat."
    )
    assert (book.entries()[1].id, book.entries()[1].card.synopsis) == (first.id, "A cat.")
    assert [book.text[each.start : each.end] for each in comments_of(book)] == ["cat"]


def test_another_title_leaves_a_heading_its_card(book):
    rearranging.retitle(book, book.entries()[0], "Storm")
    arranging.change_card(book, book.entries()[0], synopsis="Rain.")
    suggest(book, "Storm", "Calm")
    accept(book, suggestions_of(book))
    assert (book.entries()[0].title, book.entries()[0].card.synopsis) == ("Calm", "Rain.")


def test_no_suggestion_brings_left_out_text_into_the_book(book):
    arranging.change_card(book, book.entries()[1], left_out=True)
    suggest(book, "Chapter 2\n\n", "")
    with pytest.raises(TaleloomError, match="left out"):
        accept(book, suggestions_of(book))
    assert book.text == TEXT


def test_typing_as_suggestions_gives_what_plain_typing_would(book):
    for seed in range(60):
        chance = Random(seed)
        book.go_to(1)
        expected = TEXT
        for _ in range(12):
            marked = MarkedUp(whole_text(book))
            struck = {at for s in marked.text.spans if s.style == "struck" for at in range(*s[:2])}
            low = chance.randint(10, len(marked.text))
            high = min(len(marked.text), low + chance.choice([0, 0, 1, 4]))
            text = chance.choice(["", "x", "yz", "\n\n"])
            first, last = (sum(at not in struck for at in range(edge)) for edge in [low, high])
            expected = expected[:first] + text + expected[last:]
            start, end = (Spot(*marked.spot_at(edge)) for edge in [low, high])
            is_within = typing.is_in_suggested_words(book.passages, start, end)
            (typing.retype if is_within else typing.suggest)(book, start, end, text)
            assert (book.text, outcome(book)) == (TEXT, expected), seed


def test_the_doubtful_places_of_a_renaming_become_suggestions(story):
    story.type(0, 0, "I saw Will. Will you come?")
    renaming = Renaming(story, "Will", "Tom")
    renaming.apply()
    assert renaming.suggest_the_rest({}) == 1
    assert (story.text, outcome(story)) == ("I saw Tom. Will you come?", "I saw Tom. Tom you come?")
