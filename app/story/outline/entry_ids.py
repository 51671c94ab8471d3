"""Gives each part, chapter and scene an id, and keeps it.

An id is a span on the entry's line, so it is moved, cut, pasted and undone along with that line.
A heading also holds the id of its first scene, whether or not that scene has words yet.
"""

from collections.abc import Mapping
from itertools import count
from typing import NamedTuple

from taleloom.app.story.content.ids import id_from
from taleloom.app.story.content.passages import Passages
from taleloom.app.story.history.steps import Edit
from taleloom.app.story.outline.card_lines import ID_STYLES, with_value
from taleloom.app.story.outline.entries import Entry, all_of, opening_id, stored_on
from taleloom.app.story.outline.lines import LONGEST_HEADING, markers
from taleloom.app.text.styled import Span, Style, Styled, cut, joined, spans_of

Range = tuple[int, int]


class NewIds(NamedTuple):
    """What it takes to give every entry an id of its own."""

    edits: list[Edit]  # which only restyle lines
    opening: dict[Style, str]  # new ids for the opening, if a heading has taken over its own


def edited_lines(passages: Passages, edit: Edit) -> tuple[Styled, Styled]:
    """Gives the lines that an edit is about to change, as they are and as they will be.

    Of a line too long to be a heading, nothing is given, or only enough to show that.
    """
    end = edit.start + len(edit.removed)
    reach = 2 * LONGEST_HEADING
    head = passages.slice(max(0, edit.start - reach), edit.start).rpartition("\n")[2]
    tail = passages.slice(end, min(end + reach, passages.length)).partition("\n")[0]
    if len(head) + len(tail) >= reach and "\n" not in edit.removed + edit.inserted:
        return Styled(), Styled()
    old = passages.styled(edit.start - len(head), end + len(tail))
    new = joined([cut(old, 0, len(head)), edit.inserted, cut(old, len(old) - len(tail))])
    return old, new


def touches_outline(passages: Passages, edit: Edit) -> bool:
    """Tells whether an edit's lines hold a heading or a scene break, before it or after."""
    return any(markers(text) for text in edited_lines(passages, edit))


def may_need_ids(passages: Passages, edit: Edit) -> bool:
    """Tells whether an edit that is about to be made may leave an entry without an id of its own.

    It looks only at the edit's lines, so typing costs the same in a book of any length.
    """
    old, new = edited_lines(passages, edit)
    ids = _ids_on(new)
    return bool(ids) and (not all(ids) or ids != _ids_on(old))


def _ids_on(lines: Styled) -> list[str | None]:
    """Lists the ids that the headings and breaks among some lines hold, and None for any lack."""
    return [
        stored_on(cut(lines, start, end), style)
        for start, end, is_heading in markers(lines)
        for style in _id_styles(is_heading)
    ]


def missing_ids(
    entries: list[Entry], opening_ids: Mapping[Style, str], step: int, edited: Range
) -> NewIds:
    """Finds ids for the entries that have none, or that have another entry's.

    Of two with the same id, the copy is the one in the `edited` range, or else the later one.
    """
    taken = {opening_id(opening_ids, style) for style in ID_STYLES}
    lined = [entry for entry in all_of(entries) if entry.line]
    lined.sort(key=lambda entry: _is_in(entry, edited))
    lacking: list[tuple[Entry, Style]] = []
    for entry in lined:
        for style in _id_styles(entry.is_headed):
            id_ = stored_on(entry.line, style)
            if id_ and id_ not in taken:
                taken.add(id_)
            else:
                lacking.append((entry, style))
    lines: dict[Entry, str] = {}
    opening: dict[Style, str] = {}
    for entry, style in lacking:
        id_ = _free_id(taken, step, entry.start, style)
        taken.add(id_)
        if entry is entries[0] and _heads_the_opening(entry, edited):
            opening[style] = id_
            id_ = opening_id(opening_ids, style)
        lines[entry] = with_value(lines.get(entry, entry.line), style, id_)
    edits = [Edit(entry.start, entry.line, line) for entry, line in lines.items()]
    return NewIds(edits, opening)


def with_ids_kept(passages: Passages, edit: Edit) -> str:
    """Gives the text that an edit inserts, with the ids of the headings and breaks it replaces.

    So a line that is written anew stays the same entry, unless it brings an id of its own.
    """
    if not edit.removed:
        return edit.inserted
    kept = []
    for start, end, _ in markers(edit.inserted):
        if start and not edit.only_styles:
            break
        if stored_on(cut(edit.inserted, start, end), "id"):
            continue
        first_letter = passages.styled(edit.start + start, edit.start + start + 1)
        for span in first_letter.spans:
            if span.style in ID_STYLES:
                kept.append(Span(start, end, span.style, span.value))
    if not kept:
        return edit.inserted
    return Styled(edit.inserted, [*spans_of(edit.inserted), *kept])


def with_ids_resumed(edit: Edit, previous: Edit) -> Edit:
    """Gives typing the ids of a heading's words that the edit before has deleted at its place."""
    is_retyping = edit.start == previous.start and not previous.inserted and not edit.removed
    if not is_retyping or "\n" in previous.removed + edit.inserted:
        return edit
    inserted = edit.inserted
    for style in ID_STYLES:
        if id_ := stored_on(previous.removed, style):
            inserted = with_value(inserted, style, id_)
    return edit._replace(inserted=inserted)


def with_ids_from(source: str, text: str) -> Styled:
    """Gives a text with the ids of another that has the same letters, in place of its own."""
    others = [span for span in spans_of(text) if span.style not in ID_STYLES]
    ids = [span for span in spans_of(source) if span.style in ID_STYLES]
    return Styled(text, others + ids)


def _id_styles(is_heading: bool) -> tuple[Style, ...]:
    """Gives the styles under which a heading, or else a scene break, holds ids."""
    return ID_STYLES if is_heading else ("id",)


def _is_in(entry: Entry, edited: Range) -> bool:
    """Tells whether an entry's line has a part in the edited range."""
    start, end = edited
    return entry.start < max(end, start + 1) and start < entry.start + len(entry.line)


def _heads_the_opening(first: Entry, edited: Range) -> bool:
    """Tells whether the first entry's heading has just been put above text that had none."""
    _, end = edited
    return _is_in(first, edited) and any(
        scene.end > end and not scene.is_headed for scene in first.scenes
    )


def _free_id(taken: set[str], *facts: object) -> str:
    """Gives the first id for some facts that is not taken."""
    candidates = (id_from(attempt, *facts) for attempt in count())
    return next(id_ for id_ in candidates if id_ not in taken)
