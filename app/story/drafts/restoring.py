"""Brings back the text of a snapshot: all of it, one entry or some paragraphs. Each is a step.

Comments, and the cards of entries that are still there, stay as they are today.
"""

from dataclasses import replace

from taleloom.app.story.content.anchored_comments import anchored_comments
from taleloom.app.story.content.passages import Passages
from taleloom.app.story.derived.withholding import kept_apart
from taleloom.app.story.drafts.draft import Draft
from taleloom.app.story.editing.formatting import paragraph_break
from taleloom.app.story.editing.rearranging import insert_scene
from taleloom.app.story.history.outlasting import outlasting
from taleloom.app.story.history.steps import Edit
from taleloom.app.story.merging.three_way import carried_range
from taleloom.app.story.outline.card_lines import card_place, with_card
from taleloom.app.story.outline.entries import Entry, all_of
from taleloom.app.story.story import Story
from taleloom.app.text.aligning.alignment import Range, aligned
from taleloom.app.text.aligning.words import Words
from taleloom.app.text.styled import Styled, joined, only, same, without
from taleloom.backends.system.errors import TaleloomError


def restore_all(story: Story, draft: Draft) -> int:
    """Makes the whole text what it was, and gives where it begins."""
    return restore_range(story, draft, (0, draft.passages.length), (0, story.length))


def restore_entry(story: Story, draft: Draft, id_: str) -> int:
    """Makes one entry what it was, or brings back one that is gone. Gives where it begins."""
    today = Draft(story)
    then = draft.by_id.get(id_)
    now = today.by_id.get(id_)
    if not then:
        label = now.label if now else "That entry"
        raise TaleloomError(f"“{label}” was not yet in the book at that snapshot.")
    if not now:
        return _bring_back(story, draft, today, then)
    start, end = today.whole_range(now)
    gap = paragraph_break(story, start)
    closing = gap if start == end < story.length else ""
    opening = (
        gap if start == end and story.passages.slice(start - 1, start) not in ("", "\n") else ""
    )
    text = joined([opening, _as_it_was(story, draft, draft.whole_range(then)), closing])
    _replace(story, start, end, text)
    return start


def restore_range(story: Story, draft: Draft, then: Range, now: Range) -> int:
    """Puts a range of a draft in place of a range of today's text, and gives where it begins."""
    _replace(story, *now, _as_it_was(story, draft, then))
    return now[0]


def _as_it_was(story: Story, draft: Draft, then: Range) -> Styled:
    """Gives a range of a draft without its comments, and with the cards that entries have today."""
    passages = Passages(list(draft.passages.items), draft.passages.next_id)
    for entry in all_of(story.entries()):
        earlier = draft.by_id.get(entry.id)
        if earlier and earlier.card != entry.card:
            owner, style = card_place(earlier)
            line = passages.styled(owner.start, owner.start + len(owner.line))
            card = replace(entry.card, left_out=earlier.card.left_out)
            passages.restyle(owner.start, with_card(line, style, card))
    return without(passages.styled(*then), ["comment"])


def _bring_back(story: Story, draft: Draft, today: Draft, entry: Entry) -> int:
    """Puts an entry that is gone after what came before it, and gives where it begins."""
    holder = entry.parent
    if holder and holder.id not in today.by_id and len(holder.children) == 1:
        return _bring_back(story, draft, today, holder)
    earlier = [
        each for each in all_of(draft.top) if each.start < entry.start and each.id in today.by_id
    ]
    at = 0
    if earlier:
        before = earlier[-1]
        while before.parent and before.level > entry.level and before.parent.id in today.by_id:
            before = before.parent
        now = today.by_id[before.id]
        _, at = today.whole_range(now) if before.end <= entry.start else today.own_range(now)
    gap = paragraph_break(story, at)
    text = _as_it_was(story, draft, draft.whole_range(entry))
    if entry.role == "scene" and not entry.is_headed:
        return insert_scene(story, entry, text, _start_of_next(story, at), kind="restore")
    text = joined([gap, text] if at else [text, gap])
    _replace(story, at, at, text)
    return at + len(gap) if at else 0


def _start_of_next(story: Story, position: int) -> int:
    """Gives the start of the first entry from a position on, or else the end of the story."""
    starts = (entry.start for entry in all_of(story.entries()) if entry.start >= position)
    return next(starts, story.length)


def _replace(story: Story, start: int, end: int, text: Styled) -> None:
    """Puts a text in place of a range, and carries the range's comments over to its words."""
    old = story.passages.styled(start, end)
    comments = anchored_comments(Passages.of(only(old, ["comment"]))).values()
    if comments and text.strip():
        alignment = aligned(Words(old), Words(text))
        carried = []
        for span in comments:
            first, last = carried_range(alignment, text, span.start, span.end)
            carried.append(span._replace(start=first, end=last))
        text = Styled(text, [*text.spans, *carried])
    if same(old, text):
        return
    edits = outlasting(story.passages, Edit(start, only(old, ["comment"]), text))
    story.add_step("restore", kept_apart(story, edits), [])
