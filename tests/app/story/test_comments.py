import pytest

from taleloom.app.story.derived.pointing import find_span
from taleloom.app.story.notes.comments import (
    add_comment,
    change_comment,
    comments_of,
    footnotes_of,
    reply_to,
)
from taleloom.app.text.styled import same
from tests.support.documents import whole_text

TEXT = "The cat sat on the mat.\n\nNobody came. Rain fell."


@pytest.fixture
def book(story):
    story.type(0, 0, TEXT)
    story.history.seal()
    return story


def anchors(story, notes_of=comments_of):
    return [story.text[each.start : each.end] for each in notes_of(story)]


def type_at(story, at, letters):
    for offset, letter in enumerate(letters):
        story.type(at + offset, at + offset, letter)


@pytest.mark.parametrize(
    ("on", "deleted", "expected"),
    [
        ("cat", "cat", "The"),
        ("cat", " cat sat", "The"),
        ("Nobody", "Nobody ", "came."),
        ("sat", TEXT[:25], "Nobody"),
    ],
)
def test_a_comment_stays_when_its_words_are_deleted(book, on, deleted, expected):
    comment = add_comment(book, *find_span(book, on), "Why?")
    before = whole_text(book)
    book.type(*find_span(book, deleted), "")
    (left,) = comments_of(book)
    assert (left.id, left.value.was_on, anchors(book)) == (comment.id, on, [expected])
    book.undo()
    assert same(whole_text(book), before)


def test_a_comment_lies_on_the_words_that_are_typed_over_its_own(book):
    add_comment(book, *find_span(book, "cat sat"), "Why?")
    book.type(4, 11, "d")
    type_at(book, 5, "og stood. It barked")
    assert anchors(book) == ["dog stood."]


def test_typing_after_a_comment_does_not_join_it(book):
    add_comment(book, *find_span(book, "cat"), "Why?")
    type_at(book, 7, "fish")
    assert anchors(book) == ["cat"]


def test_a_comment_that_is_cut_and_pasted_moves(book):
    comment = add_comment(book, *find_span(book, "cat"), "Why?")
    taken = book.passages.styled(4, 12)
    book.type(4, 12, "")
    book.type(book.length, book.length, taken)
    assert ([each.value for each in comments_of(book)], anchors(book)) == ([comment.value], ["cat"])


def test_a_footnote_outlasts_its_word_but_not_its_sentence(book):
    add_comment(book, *find_span(book, "mat"), "Of *straw*.", kind="footnote")
    book.type(*find_span(book, " mat"), "")
    assert (anchors(book, footnotes_of), comments_of(book)) == (["the"], [])
    book.type(0, 21, "")
    assert footnotes_of(book) == []


def test_replies_resolving_and_sharing_are_steps(book):
    comment = add_comment(book, 4, 7, "Footnote: whose?")
    assert (comment.value.is_shared, footnotes_of(book)) == (False, [])
    reply_to(book, comment, "Hers.")
    change_comment(book, comment, is_resolved=True)
    change_comment(book, comment, is_shared=True)
    names = [step.description for step in book.history.steps.values()][2:]
    assert names == ["Replied: Hers.", "Resolved: Footnote: whose?", "Shared: Footnote: whose?"]
    book.undo()
    book.undo()
    (left,) = comments_of(book)
    assert ([each.words for each in left.value.replies], left.value.is_resolved) == (
        ["Hers."],
        False,
    )
