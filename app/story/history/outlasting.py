"""Keeps comments, footnotes and suggested words in their place when their anchors are edited.

A comment outlasts any deletion. A footnote or an insertion does so if it stood at the edge of what
was deleted; one in the middle was seen there, and goes along. A footnote also goes with its line,
and a change of lore with its scene.
"""

import re

from taleloom.app.story.content.comment_values import CommentValue, comment_from, is_lore_change
from taleloom.app.story.content.ids import id_from
from taleloom.app.story.content.passages import Passages
from taleloom.app.story.content.suggestion_values import (
    Insertion,
    SuggestionValue,
    anchored,
    suggestion_from,
)
from taleloom.app.story.history.steps import Edit
from taleloom.app.text.styled import (
    OF_NOTES,
    OF_SUGGESTIONS,
    Span,
    Style,
    Styled,
    cut,
    joined,
    moved,
    spans_of,
)

OUTLASTING: tuple[Style, ...] = (*OF_NOTES, "inserted")
SEARCHED = 80  # characters on each side, for a word to hold on to
LONGEST_QUOTED = 200  # characters of the words that a comment was on
_WORD = re.compile(r"\S+")
_LINE = re.compile(r"\S.*")
_ENDS_TYPING = re.compile(r"\n|[.!?…。][\"'”’»]?\s")


def outlasting(passages: Passages, edit: Edit, keeps_all: bool = False) -> list[Edit]:
    """Gives the edit, and then any edit of styles that anchors anew what it would take away."""
    lost = _lost(passages, edit, keeps_all)
    if not lost:
        return [edit]
    end = edit.start + len(edit.removed)
    head = passages.styled(max(0, edit.start - SEARCHED), edit.start)
    around = joined([head, edit.inserted, passages.styled(end, end + SEARCHED)])
    first = len(head)
    last = first + len(edit.inserted)
    spans = []
    for span in lost:
        was_on = _value_of(span).was_on or edit.removed[span.start : span.end][:LONGEST_QUOTED]
        if span.style == "inserted":
            value = suggestion_from(span.value)._replace(was_on=was_on)
            at = first if Insertion(span, value).position == 0 else last
            spans.append(anchored(value, at, around[:at][-1:], around[at : at + 1]))
        else:
            note = comment_from(span.value)._replace(was_on=was_on)
            near = range_near(around, first, last, looks_back=bool(note.lore))
            spans.append(Span(*near, span.style, note.stored))
    low = max(0, min(span.start for span in spans))
    old = cut(around, low, max(span.end for span in spans))
    new = Styled(old, [*old.spans, *moved(spans, -low)])
    return [edit, Edit(edit.start - first + low, old, new)] if old else [edit]


def still_struck(edit: Edit) -> Edit:
    """Gives a replacement the suggestions that strike out all of the words that it replaces."""
    whole = (0, len(edit.removed), "struck")
    struck = [span for span in spans_of(edit.removed) if span[:3] == whole]
    if not struck:
        return edit
    over_all = (span._replace(end=len(edit.inserted)) for span in struck)
    return edit._replace(inserted=Styled(edit.inserted, [*spans_of(edit.inserted), *over_all]))


def _value_of(span: Span) -> CommentValue | SuggestionValue:
    """Reads the value of a note's or a suggestion's span."""
    return comment_from(span.value) if span.style in OF_NOTES else suggestion_from(span.value)


def _key_of(span: Span) -> tuple[Style, str]:
    """Gives what all parts and copies of a note's or a suggestion's span have alike."""
    return span.style, _value_of(span).id


def _lost(passages: Passages, edit: Edit, keeps_all: bool) -> list[Span]:
    """Lists the spans of an edit's removed text that are to outlast it, and would not."""
    spans = [span for span in spans_of(edit.removed) if span.style in OUTLASTING]
    if not spans:
        return []
    end = edit.start + len(edit.removed)
    before = passages.styled(max(0, edit.start - 1), edit.start)
    after = passages.styled(end, end + 1)
    left = joined([before, edit.inserted, after])
    kept = {_key_of(span) for span in left.spans if span.style in OUTLASTING}
    is_rewritten = edit.inserted.strip() and (keeps_all or "\n" not in edit.removed)
    takes_entry = "\n" in edit.removed and any(s.style == "id" for s in spans_of(edit.removed))
    lost = {}
    for span in spans:
        place = span.end
        if span.style == "inserted":
            place = Insertion(span, suggestion_from(span.value)).position
        stays = keeps_all or span.style == "comment" or place in (0, len(edit.removed))
        if span.style == "footnote" and not is_rewritten:
            begins_line = before in ("", "\n") or "\n" in edit.removed[: span.start]
            ends_line = after in ("", "\n") or "\n" in edit.removed[span.end :]
            stays = stays and not (begins_line and ends_line)
        if is_lore_change(span) and takes_entry and not keeps_all:
            stays = False
        if stays and _key_of(span) not in kept:
            lost[_key_of(span)] = span
    return list(lost.values())


def range_near(text: str, start: int, end: int, looks_back: bool = False) -> tuple[int, int]:
    """Gives the first line of a range, or else a word beside it, if possible on its line.

    One that `looks_back` prefers the word before it, which cannot be of the next scene.
    """
    if line := _LINE.search(text, start, end):
        return line.span()
    before = list(_WORD.finditer(text, max(0, start - SEARCHED), start))[-1:]
    after = list(_WORD.finditer(text, end, end + SEARCHED))[:1]
    is_above = bool(before) and "\n" in text[before[0].end() : start]
    for word in after + before if is_above and not looks_back else before + after:
        return word.span()
    return max(0, start - 1), max(1, start)


def with_comments_resumed(edit: Edit, previous: Edit) -> Edit:
    """Gives typing the comments of the typing that it goes on from, up to the sentence's end.

    So a comment whose words are typed over lies on the new words, and not on their first letter.
    """
    length = len(previous.inserted)
    if edit.removed or edit.start != previous.start + length:
        return edit
    comments = [
        span._replace(start=0, end=len(edit.inserted))
        for span in spans_of(previous.inserted)
        if span.style == "comment" and span.start == 0 and span.end == length
    ]
    if not comments or _ENDS_TYPING.search(previous.inserted[-2:] + edit.inserted):
        return edit
    return edit._replace(inserted=Styled(edit.inserted, [*spans_of(edit.inserted), *comments]))


def as_pasted(
    passages: Passages, start: int, end: int, text: str, step: int
) -> tuple[list[Edit], str]:
    """Gives the edits to make before a text takes the place of a range, and the text to put there.

    What was cut keeps its id, and is taken from where it has outlasted the cut. A copy of a note
    gets a new id, and a copy of a suggestion is dropped.
    """
    styles = (*OF_NOTES, *OF_SUGGESTIONS)
    brought = {_key_of(span) for span in spans_of(text) if span.style in styles}
    if not brought:
        return [], text
    own_values = {span.value for span in spans_of(text)}
    left_behind = []
    elsewhere = set()
    here = set()
    for span in passages.spans(styles):
        if _key_of(span) not in brought:
            continue
        if _value_of(span).was_on and span.value not in own_values:
            left_behind.append(span)
        elif span.end < start or span.start > end or span.style in OF_SUGGESTIONS:
            elsewhere.add(_key_of(span))
        else:
            here.add(_key_of(span))
    spans = []
    for span in spans_of(text):
        if span.style not in styles or _key_of(span) not in elsewhere - here:
            spans.append(span)
        elif span.style in OF_NOTES:
            value = comment_from(span.value)
            renewed = value._replace(id=id_from("copy", step, start + span.start, value.id))
            spans.append(span._replace(value=renewed.stored))
    gone = {(span.style, span.value) for span in left_behind}
    edits = []
    for span in left_behind:
        old = passages.styled(span.start, span.end)
        others = (each for each in old.spans if (each.style, each.value) not in gone)
        edits.append(Edit(span.start, old, Styled(old, others)))
    return edits, Styled(text, spans)
