"""Each comment keeps an id of its own, whatever it says."""

from contextlib import closing
from random import Random

import pytest

from taleloom.app.story.content import passages
from taleloom.app.story.editing.renaming import Renaming
from taleloom.app.story.notes.comments import (
    add_comment,
    change_comment,
    comments_of,
    delete_comment,
)
from taleloom.app.story.story import Story
from taleloom.app.text.styled import Styled, joined, styled


@pytest.mark.parametrize("seed", range(12))
def test_comments_with_the_same_words_stay_apart(story, monkeypatch, seed):
    monkeypatch.setattr(passages, "LONGEST", 12)
    random = Random(seed)
    story.type(0, 0, "word " * 10)
    expected = {}  # by id
    at_step = {}
    for _ in range(30):
        story.history.seal()
        action = random.choice(["add", "add", "type", "reword", "delete", "jump"])
        start, end = sorted(random.sample(range(story.length + 1), 2))
        words = random.choice(["Why?", "Footnote: So.", '{"words":"x","id":"0123456789ab"}'])
        chosen = expected[random.choice(sorted(expected))] if expected else None
        if action == "add":
            added = add_comment(story, start, end, words)
            assert all(added.id not in known for known in at_step.values())
            expected[added.id] = added
        elif action == "type":
            story.type(start, start, "x")
            for id_, old in expected.items():
                expected[id_] = old._replace(
                    start=old.start + (start <= old.start), end=old.end + (start < old.end)
                )
        elif action == "reword" and chosen:
            change_comment(story, chosen, words=words)
            expected[chosen.id] = chosen.reworded(words)
        elif action == "delete" and chosen:
            delete_comment(story, expected.pop(chosen.id))
        elif at_step:
            story.go_to(random.choice(list(at_step)))
            expected = dict(at_step[story.history.current])
        assert sorted(comments_of(story)) == sorted(expected.values())
        at_step[story.history.current] = dict(expected)
    story.close()
    with closing(Story(story.path)) as again:
        assert sorted(comments_of(again)) == sorted(expected.values())


def test_a_cut_comment_keeps_its_id_and_a_copy_gets_another(story):
    story.type(0, 0, "One two three.")
    comment = add_comment(story, 4, 7, "Which?")
    text = story.passages.styled(4, 8)
    story.type(4, 8, "")
    story.type(story.length, story.length, text)
    assert comments_of(story) == [comment._replace(start=10, end=13)]
    story.type(0, 0, text)
    copy, original = comments_of(story)
    assert (copy.words, original.id) == ("Which?", comment.id)
    assert copy.id != comment.id


def test_a_comment_that_is_parted_in_two_is_joined_by_undo(story):
    story.type(0, 0, "One two three.")
    comment = add_comment(story, 0, 7, "Which?")
    story.type(4, 4, Styled("or "))
    first, second = comments_of(story)
    assert first.id == comment.id != second.id
    story.undo()
    assert comments_of(story) == [comment]


def test_renaming_keeps_the_id_and_the_history_shows_the_words(story):
    story.type(0, 0, "Odile rows.")
    comment = add_comment(story, 6, 10, 'Can "Odile" row?')
    assert story.history.steps[2].description == 'Commented: Can "Odile" row?'
    Renaming(story, "Odile", "Maren").apply()
    assert comments_of(story) == [comment.reworded('Can "Maren" row?')]


def test_comments_of_format_2_that_say_the_same_have_their_own_ids(story):
    story.type(
        0, 0, joined([styled("One", "comment", "Why?"), " ", styled("two", "comment", "Why?")])
    )
    first, second = comments_of(story)
    assert first.id != second.id
    change_comment(story, second, words="How?")
    assert comments_of(story) == [first, second.reworded("How?")]
