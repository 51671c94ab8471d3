"""Brings back the text of a snapshot: all of it, one entry or some paragraphs. Each is a step.

Comments, suggestions, and the cards of entries that are still there stay as they are today.
"""

from collections.abc import Iterator
from dataclasses import replace

from taleloom.app.story.content.anchored_comments import anchored_comments
from taleloom.app.story.content.comment_values import comment_from
from taleloom.app.story.content.passages import Passages
from taleloom.app.story.content.suggestion_values import anchored, insertions_in
from taleloom.app.story.drafts.draft import Draft
from taleloom.app.story.editing.formatting import paragraph_break
from taleloom.app.story.editing.plans import add_guarded_step, opening_change
from taleloom.app.story.editing.rearranging import insert_scene
from taleloom.app.story.history.changes import FieldChange
from taleloom.app.story.history.outlasting import outlasting
from taleloom.app.story.history.steps import Edit
from taleloom.app.story.merging.three_way import carried_range
from taleloom.app.story.outline.card_lines import card_place, with_card
from taleloom.app.story.outline.cards import Card
from taleloom.app.story.outline.entries import Entry, all_of, entry_at
from taleloom.app.story.story import Story
from taleloom.app.text.aligning.alignment import Range, aligned
from taleloom.app.text.aligning.words import Words
from taleloom.app.text.styled import (
    OF_SUGGESTIONS,
    Span,
    Style,
    Styled,
    joined,
    only,
    same,
    without,
)
from taleloom.backends.system.errors import TaleloomError

HAS_MOVED = (
    "“{scene}” has moved {way} “{entry}” since that snapshot. "
    "Move it back first, or restore the scenes one by one."
)
Cards = dict[str, Card]  # by the entry's id


def restore_all(story: Story, draft: Draft) -> int:
    """Makes the whole text what it was, with what was left out. Gives where it begins."""
    cards = {
        id_: replace(card, left_out=draft.by_id[id_].card.left_out)
        for id_, card in _todays_cards(story, draft).items()
    }
    text = _as_it_was(story, draft, (0, draft.passages.length), cards)
    _replace(story, 0, story.length, text, _opening_changes(story, draft, cards))
    return 0


def restore_entry(story: Story, draft: Draft, id_: str) -> int:
    """Makes one entry what it was, or brings back one that is gone. Gives where it begins."""
    today = Draft(story)
    then = draft.by_id.get(id_)
    now = today.by_id.get(id_)
    if not then:
        label = now.label if now else "That entry"
        raise TaleloomError(f"“{label}” was not yet in the book at that snapshot.")
    _check_unmoved(then, now, draft, today)
    if not now:
        return _bring_back(story, draft, today, then)
    start, end = today.whole_range(now)
    gap = paragraph_break(story, start)
    closing = gap if start == end < story.length else ""
    opening = (
        gap if start == end and story.passages.slice(start - 1, start) not in ("", "\n") else ""
    )
    text, changes = _entry_as_it_was(story, draft, then)
    _replace(story, start, end, joined([opening, text, closing]), changes)
    return start


def restore_range(story: Story, draft: Draft, then: Range, now: Range) -> int:
    """Puts a range of a draft in place of a range of today's text, and gives where it begins."""
    _replace(story, *now, _as_it_was(story, draft, then, _todays_cards(story, draft)), [])
    return now[0]


def _check_unmoved(then: Entry, now: Entry | None, draft: Draft, today: Draft) -> None:
    """Refuses an entry that scenes have entered or left, since they would be lost or doubled."""
    earlier = {each.id for each in all_of([then])}
    later = {each.id for each in all_of([now] if now else [])}
    for way, ids in [("into", later - earlier), ("out of", earlier - later)]:
        for scene in all_of(today.top):
            if scene.id in ids and scene.id in draft.by_id:
                raise TaleloomError(HAS_MOVED.format(scene=scene.label, way=way, entry=then.label))


def _todays_cards(story: Story, draft: Draft) -> Cards:
    """Gives the cards that a draft's entries have today, if they are still there."""
    return {entry.id: entry.card for entry in all_of(story.entries()) if entry.id in draft.by_id}


def _entry_as_it_was(story: Story, draft: Draft, entry: Entry) -> tuple[Styled, list[FieldChange]]:
    """Gives an entry's text, and for the opening the changes that bring back its cards."""
    cards = _todays_cards(story, draft)
    is_opening = not entry.line and not entry.parent
    changes = _opening_changes(story, draft, cards) if is_opening else []
    return _as_it_was(story, draft, draft.whole_range(entry), cards), changes


def _as_it_was(story: Story, draft: Draft, then: Range, cards: Cards) -> Styled:
    """Gives a range of a draft with these cards. Only entries that are gone keep their comments."""
    passages = Passages(list(draft.passages.items), draft.passages.next_id)
    for id_, card in cards.items():
        owner, style = card_place(draft.by_id[id_])
        if owner.line and card != draft.by_id[id_].card:
            line = passages.styled(owner.start, owner.start + len(owner.line))
            passages.restyle(owner.start, with_card(line, style, card))
    present = {comment.id for comment in anchored_comments(story.passages)}

    def is_gone(comment: Span) -> bool:
        """Tells whether a comment has gone along with its entry."""
        entry = entry_at(draft.top, then[0] + comment.start)
        return (
            bool(entry and entry.id not in cards) and comment_from(comment.value).id not in present
        )

    text = without(passages.styled(*then), OF_SUGGESTIONS)
    return Styled(text, (span for span in text.spans if span.style != "comment" or is_gone(span)))


def _opening_changes(story: Story, draft: Draft, cards: Cards) -> list[FieldChange]:
    """Lists the changes that give the text before the first heading its cards and ids again."""
    if not draft.top or draft.top[0].line:
        return []
    opening = draft.top[0]
    owners: list[tuple[Entry | None, Style, Style]] = [
        (opening, "card", "id"),
        (opening.first_scene, "first_scene", "first_scene_id"),
    ]
    changes = []
    for entry, card_style, id_style in owners:
        if entry:
            card = cards.get(entry.id, entry.card)
            changes.append(opening_change(story, card_style, card.stored))
            changes.append(opening_change(story, id_style, entry.id))
    return [change for change in changes if change.before != change.after]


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
    text, changes = _entry_as_it_was(story, draft, entry)
    if entry.role == "scene" and not entry.is_headed:
        return insert_scene(story, entry, text, _start_of_next(story, at), kind="restore")
    _replace(story, at, at, joined([gap, text] if at else [text, gap]), changes)
    return at + len(gap) if at else 0


def _start_of_next(story: Story, position: int) -> int:
    """Gives the start of the first entry from a position on, or else the end of the story."""
    starts = (entry.start for entry in all_of(story.entries()) if entry.start >= position)
    return next(starts, story.length)


def _replace(story: Story, start: int, end: int, text: Styled, changes: list[FieldChange]) -> None:
    """Puts a text in place of a range, and carries comments and suggestions over to its words."""
    old = story.passages.styled(start, end)
    if text.strip():
        text = Styled(text, [*text.spans, *_carried(old, text)])
    if same(old, text) and not changes:
        return
    edits = outlasting(story.passages, Edit(start, only(old, ["comment"]), text))
    add_guarded_step(story, "restore", edits, changes)


def _carried(old: Styled, text: str) -> Iterator[Span]:
    """Yields the spans of a text's comments and suggestions, placed in another version of it."""
    if not only(old, ["comment", *OF_SUGGESTIONS]).spans:
        return
    alignment = aligned(Words(old), Words(text))
    for span in only(old, ["comment"]).spans:
        first, last = carried_range(alignment, text, span.start, span.end)
        yield span._replace(start=first, end=last)
    for span in only(old, ["struck", "moved"]).spans:
        for first, last in alignment.image(span.start, span.end):
            yield span._replace(start=first, end=last)
    for insertion in insertions_in(old):
        at = alignment.place(insertion.position, follows=not insertion.value.goes_before)
        yield anchored(insertion.value, at, text[max(0, at - 1) : at], text[at : at + 1])
