"""Footnotes in a comparison of drafts."""

from taleloom.app.story.drafts.comparing import compared, hunks
from taleloom.app.story.drafts.draft import Draft
from taleloom.app.story.notes.comments import add_comment


def test_a_new_footnote_is_a_difference(story):
    story.type(0, 0, "Rain fell.\n\nShe rowed.")
    old = Draft(story)
    add_comment(story, 5, 9, "It often did.", kind="footnote")
    new = Draft(story)
    (row,) = compared(old, new)
    assert (row.change, row.added) == ("edited", 3)
    assert [hunk.differs for hunk in hunks(old.text, new.text)] == [True, False]
