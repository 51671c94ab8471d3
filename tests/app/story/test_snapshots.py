import re
from random import Random

import pytest

from taleloom.app.story.derived.pointing import find_span, numbered_entry
from taleloom.app.story.derived.touched import TouchedEntries
from taleloom.app.story.drafts import restoring
from taleloom.app.story.drafts.comparing import compared, hunks
from taleloom.app.story.drafts.draft import Draft
from taleloom.app.story.drafts.snapshots import save_snapshot, snapshot_named, snapshots_of
from taleloom.app.story.editing import arranging, formatting, rearranging
from taleloom.app.story.notes.comments import add_comment, comments_of
from taleloom.app.story.outline.entries import all_of
from taleloom.app.story.suggestions.deciding import accept, refuse
from taleloom.app.story.suggestions.listing import suggestions_of
from taleloom.app.story.suggestions.proposing import Proposed, propose
from taleloom.app.text.styled import same
from taleloom.backends.system.errors import TaleloomError
from tests.support.documents import whole_text
from tests.support.revising import Vocabulary, revised, scribbled

TEXT = (
    "Chapter 1\n\nThe cat sat on the mat.\n\nIt purred.\n\n* * *\n\nRain fell all day.\n\n* * *\n\n"
    "The tide rose.\n\nChapter 2\n\nNobody came to the door.\n\nChapter 3\n\nThey all went home."
)


@pytest.fixture
def book(story):
    story.type(0, 0, TEXT)
    save_snapshot(story, "Draft 1")
    return story


def retype(story, old, new):
    story.type(*find_span(story, old), new)


def first_draft(story):
    return Draft(story, snapshot_named(story, "draft  1").step)


def changes(story):
    rows = compared(first_draft(story), Draft(story))
    return [(r.entry.label, r.change, r.added, r.removed) for r in rows if r.change != "same"]


def test_a_snapshot_stays_as_it_was_while_typing_goes_on(story):
    story.type(0, 0, "On")
    save_snapshot(story, "Draft 1")
    story.type(2, 2, "e")
    assert (first_draft(story).text, snapshots_of(story)[0].words) == ("On", 1)
    for name, refusal in [("DRAFT 1", "already"), (" ", "a name"), ("x" * 201, "a name")]:
        with pytest.raises(TaleloomError, match=refusal):
            save_snapshot(story, name)


def test_a_comparison_tells_what_became_of_each_entry(book):
    assert changes(book) == []
    retype(book, "all day", "for a week")
    rearranging.delete(book, numbered_entry(book, "1.3"))
    rearranging.move(book, numbered_entry(book, "3"), 0)
    book.type(book.length, book.length, "\n\nChapter 4\n\nThe end.")
    assert changes(book) == [
        ("Chapter 3", "moved", 0, 0),
        ("Chapter 1", "edited", 3, 5),
        ("Rain fell for a week.", "edited", 3, 2),
        ("The tide rose.", "removed", 0, 3),
        ("Chapter 4", "added", 4, 0),
    ]


def test_one_scene_is_restored_with_todays_card_and_comments(book):
    retype(book, "cat", "dog")
    retype(book, "door", "gate")
    add_comment(book, *find_span(book, "purred"), "Does it?")
    arranging.change_card(book, numbered_entry(book, "1.1"), synopsis="A pet.")
    restoring.restore_entry(book, first_draft(book), numbered_entry(book, "1").id)
    assert book.text == TEXT.replace("door", "gate")
    assert [book.text[each.start : each.end] for each in comments_of(book)] == ["purred"]
    assert numbered_entry(book, "1.1").card.synopsis == "A pet."
    book.undo()
    assert "dog" in book.text


@pytest.mark.parametrize("number", ["1", "1.1", "1.2", "1.3", "2", "2.1", "3"])
def test_a_deleted_entry_comes_back_in_its_place(book, number):
    entry = numbered_entry(book, number)
    ids = [each.id for each in all_of(book.entries())]
    rearranging.delete(book, entry)
    restoring.restore_entry(book, first_draft(book), entry.id)
    assert (book.text, [each.id for each in all_of(book.entries())]) == (TEXT, ids)


def test_all_is_restored_and_left_out_text_stays_out(book):
    arranging.change_card(book, numbered_entry(book, "2"), left_out=True)
    second = save_snapshot(book, "Draft 2")
    rearranging.delete(book, numbered_entry(book, "2"))
    restoring.restore_all(book, Draft(book, second.step))
    assert (book.text, numbered_entry(book, "2").is_left_out) == (TEXT, True)


@pytest.mark.parametrize(("number", "restored"), [("1", "1"), ("1", None), ("1.1", None)])
def test_a_left_out_opening_comes_back_left_out(story, number, restored):
    story.type(0, 0, f"A secret.\n\n* * *\n\nFor Ann.\n\n{TEXT}")
    arranging.change_card(story, numbered_entry(story, number), left_out=True)
    save_snapshot(story, "Draft 1")
    entry = numbered_entry(story, number)
    rearranging.delete(story, entry)
    if restored:
        restoring.restore_entry(story, first_draft(story), entry.id)
    else:
        restoring.restore_all(story, first_draft(story))
    assert story.text.startswith("A secret.")
    assert numbered_entry(story, "1.1").is_left_out


def test_todays_suggestions_outlast_a_restoring_and_refused_ones_stay_away(book):
    propose(book, [Proposed.replacing(*find_span(book, "cat"), "dog", "Ann")])
    second = save_snapshot(book, "Draft 2")
    refuse(book, suggestions_of(book))
    retype(book, "The cat", "Our old cat")
    propose(book, [Proposed.replacing(*find_span(book, "mat"), "rug", "Ann")])
    restoring.restore_all(book, Draft(book, second.step))
    accept(book, suggestions_of(book))
    assert book.text == TEXT.replace("mat", "rug")


def test_a_deleted_chapter_brings_its_comments_back(book):
    add_comment(book, *find_span(book, "door"), "Which?")
    second = save_snapshot(book, "Draft 2")
    rearranging.delete(book, numbered_entry(book, "2"))
    restoring.restore_all(book, Draft(book, second.step))
    assert [book.text[each.start : each.end] for each in comments_of(book)] == ["door"]


@pytest.mark.parametrize(("number", "way"), [("1", "out of"), ("3", "into")])
def test_a_moved_scene_is_neither_lost_nor_doubled(book, number, way):
    rearranging.move(book, numbered_entry(book, "1.3"), book.length)
    with pytest.raises(TaleloomError, match=f"“The tide rose.” has moved {way}"):
        restoring.restore_entry(book, first_draft(book), numbered_entry(book, number).id)


def test_restoring_each_changed_paragraph_gives_the_old_text():
    for seed in range(150):
        chance = Random(seed)
        vocabulary = Vocabulary(chance)
        old = revised([vocabulary.paragraph("b", least=8) for _ in range(6)])
        text = scribbled(chance, old, vocabulary, "w")
        for _ in range(40):
            if changed := [each for each in hunks(old, text) if each.differs]:
                (first, last), (start, end), _ = chance.choice(changed)
                text = text[:start] + old[first:last] + text[end:]
        assert text == old, seed


def test_a_draft_is_the_text_with_its_styles_as_it_was_before_many_edits(book):
    chance = Random(0)
    texts = {}
    for _ in range(12):
        texts[book.history.current] = whole_text(book)
        words = [word.span() for word in re.finditer(r"\b[a-z]+\b", book.text)]
        formatting.toggle_emphasis(book, *chance.choice(words), "italic")
        book.replace_all(chance.sample(words, 6), chance.choice(["so", "lengthily"]))
    assert all(same(Draft(book, step).text, text) for step, text in texts.items())


def test_each_step_is_found_in_its_chapter_after_any_move(book):
    retype(book, "door", "gate")
    retype(book, "Rain", "Snow")
    rearranging.move(book, numbered_entry(book, "2"), 0)
    retype(book, "home", "away")
    rearranging.delete(book, numbered_entry(book, "2.3"))
    touched = TouchedEntries()
    touched.update(book)
    found = [touched.chapters_of(step) for step in [2, 3, 4, 5]]
    assert found == [["Chapter 2"], ["Chapter 1"], ["Chapter 2"], ["Chapter 3"]]
    assert [step.id for step in touched.steps_in(numbered_entry(book, "2.2"))] == [1, 3]


@pytest.mark.parametrize("number", ["1", "1.1", "1.3", "3"])
def test_a_duplicate_follows_its_entry_with_the_card_and_ids_of_its_own(book, number):
    arranging.change_card(book, numbered_entry(book, number), synopsis="Twice.")
    entry = numbered_entry(book, number)
    words = book.passages.slice(*Draft(book).whole_range(entry))
    at = rearranging.duplicate(book, entry)
    entries = list(all_of(book.entries()))
    twins = [each for each in entries if each.card.synopsis == "Twice."]
    assert (book.text.count(words), book.text.startswith(words, at), len(twins)) == (2, True, 2)
    assert (twins[0].id, len({each.id for each in entries})) == (entry.id, len(entries))
