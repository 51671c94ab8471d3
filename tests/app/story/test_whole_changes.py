"""What a comparison and a merge must show as one change."""

import pytest

from taleloom.app.story.content.suggestion_values import Tracked
from taleloom.app.story.drafts.comparing import compared, hunks
from taleloom.app.story.drafts.draft import Draft
from taleloom.app.story.merging.three_way import ThreeWay
from taleloom.app.story.notes.comments import add_comment

BASE = "She tucked the key into the hidden pocket of her coat, and rowed home."
THEIRS = "She tucked the key into her stocking, and rowed home."


def test_a_new_footnote_is_a_difference(story):
    story.type(0, 0, "Rain fell.\n\nShe rowed.")
    old = Draft(story)
    add_comment(story, 5, 9, "It often did.", kind="footnote")
    new = Draft(story)
    (row,) = compared(old, new)
    assert (row.change, row.added) == ("edited", 3)
    assert [hunk.differs for hunk in hunks(old.text, new.text)] == [True, False]


@pytest.mark.parametrize(
    ("tracked_at", "struck"),
    [
        (["her"], ["the hidden pocket of her coat"]),
        (["her", "stocking"], ["the hidden pocket of", "coat"]),
    ],
)
def test_a_tracked_replacement_is_one_suggestion(tracked_at, struck):
    tracked = [Tracked(THEIRS.index(word), "Ed", "") for word in tracked_at]
    changes = ThreeWay(BASE, BASE, THEIRS).changes("Ed", tracked)
    assert [BASE[slice(*each.struck[0])].strip() for each in changes] == struck
