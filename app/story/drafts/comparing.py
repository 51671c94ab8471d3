"""Tells which entries differ between two drafts, and how their paragraphs do."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

from taleloom.app.story.content.comment_values import words_of
from taleloom.app.story.drafts.draft import Draft
from taleloom.app.story.outline.entries import Entry, all_of, shown_in
from taleloom.app.text.aligning.alignment import Range, aligned
from taleloom.app.text.aligning.order import in_order
from taleloom.app.text.aligning.words import Words
from taleloom.app.text.prose import WORD
from taleloom.app.text.styled import (
    EMPHASES,
    SET_APART,
    Cutter,
    Styled,
    joined,
    matches,
    only,
    same,
)

SHORTEST_MOVED = 20  # characters
Change = Literal["same", "edited", "moved", "added", "removed"]


@dataclass
class Compared:
    """What has become of a part, a chapter or a scene. Its words take in those of all within it."""

    old: Entry | None
    new: Entry | None
    change: Change
    added: int = 0
    removed: int = 0

    @property
    def entry(self) -> Entry:
        """The entry as the newer draft has it, or else as the older had."""
        entry = self.new or self.old
        assert entry
        return entry


class Hunk(NamedTuple):
    """Whole paragraphs of an older text, and those that stand for them in a newer one."""

    old: Range
    new: Range
    differs: bool


def compared(old: Draft, new: Draft) -> list[Compared]:
    """Lists the entries of both drafts in the newer one's order, with the removed among them."""
    rows = {id_: _row(old, new, id_) for id_ in new.by_id | old.by_id}
    for id_ in _moved(old, new):
        rows[id_].change = "moved"
    for row in sorted(rows.values(), key=lambda each: -each.entry.level):
        _count_in_parents(row, rows)
    return [rows[entry.id] for entry in _in_order(old, new, new.top, old.top)]


def _row(old: Draft, new: Draft, id_: str) -> Compared:
    """Compares the words that are an entry's own."""
    before = old.by_id.get(id_)
    after = new.by_id.get(id_)
    old_text = _own_text(old, before)
    new_text = _own_text(new, after)
    if before and after and same(old_text, new_text):
        is_same = before.card.left_out == after.card.left_out
        return Compared(before, after, "same" if is_same else "edited")
    old_words = WORD.findall(old_text)
    new_words = WORD.findall(new_text)
    shared = sum(run.size for run in matches(old_words, new_words))
    change: Change = "edited" if before and after else "added" if after else "removed"
    return Compared(before, after, change, len(new_words) - shared, len(old_words) - shared)


def _own_text(draft: Draft, entry: Entry | None) -> Styled:
    """Gives an entry's own words with their formatting and footnotes. A missing one has none."""
    if not entry:
        return Styled()
    text = draft.passages.styled(*draft.own_range(entry))
    return joined([only(text, [*EMPHASES, *SET_APART]), "\n", footnotes_in(text)])


def footnotes_in(text: str) -> str:
    """Gives the words of a text's footnotes, each on a line."""
    return "\n".join(words_of(span.value) for span in only(text, ["footnote"]).spans)


def _moved(old: Draft, new: Draft) -> Iterator[str]:
    """Yields the ids of the entries that have another place among those of their rank."""
    for role in ["part", "chapter", "scene"]:
        both = [each for each in all_of(new.top) if each.role == role and each.id in old.by_id]
        if role != "scene":
            yield from _out_of_order(old, both)
            continue
        families: dict[str, list[Entry]] = {}
        for scene in both:
            parent = _id_of_parent(scene)
            was_in = _id_of_parent(old.by_id[scene.id])
            if parent != was_in and parent in old.by_id and was_in in new.by_id:
                yield scene.id
            else:
                families.setdefault(parent, []).append(scene)
        for family in families.values():
            yield from _out_of_order(old, family)


def _id_of_parent(entry: Entry) -> str:
    """Gives the id of the entry that holds this one, which is empty at the top."""
    return entry.parent.id if entry.parent else ""


def _out_of_order(old: Draft, entries: list[Entry]) -> Iterator[str]:
    """Yields the ids of the fewest entries that must have moved to give this order."""
    most = max((each.words for each in entries), default=0) * len(entries) + 1
    places = [old.by_id[each.id].start for each in entries]
    staying = in_order(places, [most + each.words for each in entries])
    return (each.id for index, each in enumerate(entries) if index not in staying)


def _count_in_parents(row: Compared, rows: dict[str, Compared]) -> None:
    """Adds an entry's words to those of the one that holds it, which then counts as edited."""
    if row.entry.parent:
        holder = rows[row.entry.parent.id]
        holder.added += row.added
        holder.removed += row.removed
    for entry in [row.old, row.new]:
        if entry and entry.parent and row.change != "same":
            holder = rows[entry.parent.id]
            holder.change = "edited" if holder.change == "same" else holder.change


def _in_order(old: Draft, new: Draft, now: list[Entry], then: list[Entry]) -> Iterator[Entry]:
    """Yields some entries and all within them. A removed one follows the one that it followed."""
    gone: dict[str, list[Entry]] = {}
    present = {entry.id for entry in now}
    previous = ""
    for entry in then:
        if entry.id in present:
            previous = entry.id
        elif entry.id not in new.by_id:
            gone.setdefault(previous, []).append(entry)
    listed = [
        *gone.get("", []),
        *(each for entry in now for each in [entry, *gone.get(entry.id, [])]),
    ]
    for entry in listed:
        yield entry
        before = old.by_id.get(entry.id)
        after = new.by_id.get(entry.id)
        if any(each and shown_in(each) for each in [before, after]):
            inner = [each.children if each else [] for each in [after, before]]
            yield from _in_order(old, new, *inner)


def hunks(old: str, new: str) -> list[Hunk]:
    """Cuts two texts at the starts of the paragraphs that they have in common."""
    alignment = aligned(Words(old), Words(new), finds_moves=False)
    cuts = {(0, 0), (len(old), len(new))}
    for segment in alignment.segments:
        edges = [(segment.old_start, segment.new_start), (segment.old_end, segment.new_end)]
        at = segment.old_start
        while not segment.is_change and (at := old.find("\n", at + 1, segment.old_end)) >= 0:
            edges.append((at, segment.carried(at)))
        cuts.update(each for each in edges if _ends_line(old, each[0]) and _ends_line(new, each[1]))
    found = []
    old_cutter = Cutter(only(old, ["footnote"]))
    new_cutter = Cutter(only(new, ["footnote"]))
    for (old_start, new_start), (old_end, new_end) in pairwise(sorted(cuts)):
        changes = alignment.touching(old_start, old_end)
        old_notes = footnotes_in(old_cutter.cut(old_start, old_end))
        new_notes = footnotes_in(new_cutter.cut(new_start, new_end))
        differs = old_notes != new_notes or any(
            each.is_change
            and old_start <= each.old_start <= each.old_end <= old_end
            and new_start <= each.new_start <= each.new_end <= new_end
            for each in changes
        )
        found.append(Hunk((old_start, old_end), (new_start, new_end), differs))
    return found


def has_moved(old: Draft, new: Draft, then: Range, now: Range) -> bool:
    """Tells whether some paragraphs that only one draft has here stand elsewhere in the other.

    Restoring that place alone would lose them, or double them.
    """
    before = old.passages.slice(*then).strip()
    after = new.passages.slice(*now).strip()
    if bool(before) == bool(after) or len(before + after) < SHORTEST_MOVED:
        return False
    own, other = (old, new) if before else (new, old)
    return own.plain_text.count(before + after) <= other.plain_text.count(before + after)


def _ends_line(text: str, position: int) -> bool:
    """Tells whether a position is at the end of a paragraph."""
    return position == len(text) or (
        text[position] == "\n" and text[position - 1 : position] != "\n"
    )
