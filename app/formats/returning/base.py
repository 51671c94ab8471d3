"""Finds the text that a reader was given: its step of the history, and its chapters."""

from bisect import bisect_left
from dataclasses import dataclass

from taleloom.app.formats.read.imported import Imported
from taleloom.app.formats.reports import STEPS
from taleloom.app.formats.write.book_text import book_text, omitted, replaced
from taleloom.app.formats.write.wraps import wraps_in
from taleloom.app.saving.keys import IMPORT_REPORTS
from taleloom.app.story.content.suggestion_values import SuggestionValue, suggestion_from
from taleloom.app.story.derived.counting import left_out_entries
from taleloom.app.story.drafts.draft import Draft
from taleloom.app.story.drafts.snapshots import snapshots_of, step_marked
from taleloom.app.story.outline.entries import Entry, all_of
from taleloom.app.story.outline.lines import markers, title_of
from taleloom.app.story.story import Story
from taleloom.app.story.suggestions.deciding import all_accepted
from taleloom.app.text.aligning.blocks import shared_runs
from taleloom.app.text.aligning.words import Words
from taleloom.app.text.styled import OF_SUGGESTIONS, Span, Styled, merged_spans, only

MOST_CANDIDATES = 8  # the latest, for a file that has lost its mark
LEAST_SHARED = 0.3  # of a file's runs of words, that an earlier text must have to be its base
LEAST_PRESENT = 0.15  # of a chapter's runs of words, for it to be in a file
SHORT_CHAPTER = 200  # words
QUOTED = 60  # characters of a chapter, by which a tracked deletion of it is known


@dataclass
class Base:
    """What a reader was given, as far as their file has it."""

    step: int
    text: Styled
    absent: list[Entry]  # the chapters that the file does not have
    unseen: set[str]  # the ids of those, and of all that was left out
    is_certain: bool  # the file names its step
    is_sent: bool  # the step went to an editor
    suggestions: dict[str, SuggestionValue]  # by id: those that went along as tracked changes


def base_of(story: Story, imported: Imported, theirs: Words) -> Base:
    """Gives the earlier text of a story that a manuscript was most likely made from."""
    marked = step_marked(story, imported.mark)
    step = _likeliest_step(story, theirs) if marked is None else marked
    is_sent = step == marked or any(each.mark and each.step == step for each in snapshots_of(story))
    draft = Draft(story, step)
    text = draft.text
    absent = _absent(draft, theirs, "".join("".join(imported.deleted).split()))
    ranges = [*omitted(draft.top, text), *map(_own_range, absent)]
    dropped = merged_spans((Span(start, end, "unread") for start, end in ranges), len(text))
    text = replaced(text, ((span.start, span.end, "") for span in dropped))
    values = (suggestion_from(span.value) for span in only(text, OF_SUGGESTIONS).spans)
    return Base(
        step=step,
        text=unwrapped(all_accepted(text) if is_sent else text),
        absent=absent,
        unseen={entry.id for entry in [*absent, *left_out_entries(draft.top)]},
        is_certain=marked is not None,
        is_sent=is_sent,
        suggestions={value.id: value for value in values} if is_sent else {},
    )


def unseen_ranges(story: Story, base: Base) -> list[Span]:
    """Gives the stretches of today's text that the reader's file says nothing of."""
    absent = {entry.id for entry in base.absent}
    unseen = base.unseen | _superseded(story, base)
    spans = (
        Span(*(_own_range(entry) if entry.id in absent else (entry.start, entry.end)), "unread")
        for entry in all_of(story.entries())
        if entry.id in absent or (entry.id in unseen and entry.is_left_out)
    )
    return list(merged_spans(spans, story.length))


def _superseded(story: Story, base: Base) -> set[str]:
    """Gives the ids of entries that have been left out since, for a copy that is in the book."""
    entries = [each for each in left_out_entries(story.entries()) if each.id not in base.unseen]
    if not entries:
        return set()
    own = Words(story.text)
    shared = shared_runs(own, Words(book_text(story)))
    found = set()
    for entry in entries:
        first, last = (bisect_left(own.edges, at) for at in (entry.start, entry.end))
        if shared[first:last].sum() > LEAST_SHARED * (last - first):
            found.add(entry.id)
    return found


def unwrapped(text: Styled) -> Styled:
    """Puts spaces for the line breaks that an export does not print. No position changes."""
    return replaced(text, ((start, end, " " * (end - start)) for start, end in wraps_in(text)))


def _likeliest_step(story: Story, theirs: Words) -> int:
    """Chooses among what was sent or merged before, or else among snapshots, import and today."""
    sent = []
    for snapshot in reversed(snapshots_of(story)):
        if snapshot.mark or snapshot.merged_from is not None:
            sent.append(snapshot.step if snapshot.mark else snapshot.merged_from or 0)
    imports = [
        report[STEPS][1]
        for report in story.stored(IMPORT_REPORTS)
        if report["words"] and STEPS in report
    ]

    def share(step: int) -> float:
        """Gives the share of the file's runs of words that the story had at a step."""
        shared = shared_runs(theirs, Words(Draft(story, step).text))
        return float(shared.mean()) if len(shared) else 0

    shares = {step: share(step) for step in list(dict.fromkeys(sent))[:MOST_CANDIDATES]}
    if max(shares.values(), default=0) >= LEAST_SHARED:
        return max(shares, key=shares.__getitem__)
    named = [each.step for each in snapshots_of(story)[-MOST_CANDIDATES:]]
    # Of two that have as much of the file, the earlier lacks what the writer has added since.
    others = list(dict.fromkeys([*imports[-1:], *named, story.history.current]))
    return max(others, key=share) if others[1:] else others[0]


def _own_range(entry: Entry) -> tuple[int, int]:
    """Gives the range of a chapter, or of a part up to its first chapter."""
    chapters = [child for child in entry.children if child.role == "chapter"]
    return entry.start, chapters[0].start if chapters else entry.end


def _absent(draft: Draft, theirs: Words, deleted: str) -> list[Entry]:
    """Lists the chapters and parts that a file lacks, but for those whose deletion it tracks.

    `deleted` has the words that it tracks as deleted, without spaces.
    """
    entries = [each for each in all_of(draft.top) if each.role != "scene" and not each.is_left_out]
    if len(entries) < 2:
        return []
    own = Words(draft.text)
    shared = shared_runs(own, theirs)
    headings = [(start, end) for start, end, is_heading in markers(theirs.text) if is_heading]
    titles = {title_of(theirs.text[start:end]) for start, end in headings}
    own_headings = sum(each.is_headed and not each.is_left_out for each in all_of(draft.top))
    if len(headings) == own_headings > 1:
        return []  # a chapter that is not found has been rewritten
    if not headings or headings[0][0]:
        titles.add("")  # of the opening
    counts = []
    is_found = []
    for entry in entries:
        first, last = (bisect_left(own.edges, at - 2) for at in _own_range(entry))
        counts.append(last - first)
        is_found.append(bool(shared[first:last].sum() > LEAST_PRESENT * (last - first)))
    absent = []
    for index, entry in enumerate(entries):
        is_between = 0 < index < len(entries) - 1 and is_found[index - 1] and is_found[index + 1]
        is_named = entry.title in titles and (is_between or counts[index] < SHORT_CHAPTER)
        words = "".join(own.text[slice(*_own_range(entry))].lstrip("# ").split())
        middle = words[max(0, len(words) - QUOTED) // 2 :][:QUOTED]
        if not (is_found[index] or is_named or (middle and middle in deleted)):
            absent.append(entry)
    return absent
