"""Synopses of the book before the text in view: scenes, then chapters, then single sentences."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace

from taleloom.app.context.parts import Part, RecallQuery
from taleloom.app.context.scene_plan import synopsis_read
from taleloom.app.language import prompts
from taleloom.app.recall.series import EarlierBook
from taleloom.app.story.derived.fingerprints import ReadableBook
from taleloom.app.story.outline.entries import Entry
from taleloom.app.text.prose import sentence_ends

# The share of the room that may be used up by scenes, and then by scenes and chapters.
SCENES_SHARE = 0.4
CHAPTERS_SHARE = 0.7
OWN_SHARE = 2 / 3  # of the room, for a book that has others before it


@dataclass(frozen=True)
class StorySoFar:
    """The source of a context's synopses, which grow shorter the further back they lie."""

    entries: list[Entry]
    book: ReadableBook

    def parts(self, query: RecallQuery) -> list[Part]:
        """Gives synopses of what has ended before the text in view, in the order of the book."""
        waiting = list(_chapters(self.entries, query.in_view_from))
        parts: list[Part] = []
        used = 0
        for share, by_scene in [(SCENES_SHARE, True), (CHAPTERS_SHARE, False)]:
            while waiting:
                entries = self._summarised(waiting[-1], query.in_view_from, by_scene=by_scene)
                new = [self._part(entry, query, whole=True) for entry in entries]
                size = sum(part.tokens for part in new)
                if used + size > share * query.room:
                    break
                parts = new + parts
                used += size
                waiting.pop()
        return self._in_brief(waiting, query, room=query.room - used) + parts

    def _summarised(self, chapter: Entry, before: int, by_scene: bool) -> list[Entry]:
        """Gives the chapter, or else its scenes, of those that have a synopsis and are over."""
        scenes = [scene for scene in chapter.children if not scene.is_aside and scene.end <= before]
        summarised = [scene for scene in scenes if self._has_synopsis(scene)]
        if by_scene and scenes and summarised == scenes:
            return scenes
        return [chapter] if chapter.end <= before and self._has_synopsis(chapter) else summarised

    def _in_brief(self, chapters: list[Entry], query: RecallQuery, room: int) -> list[Part]:
        """Gives a sentence for each chapter.

        If those are too many, a part of the book stands for all in it, and then some are skipped.
        """
        if not chapters:
            return []
        entries = []
        for chapter in chapters:
            entries += self._summarised(chapter, query.in_view_from, by_scene=False)
        if (parts := self._sentences(entries, query, room)) is not None:
            return parts
        end = chapters[-1].end
        outer = list(dict.fromkeys(self._outer(entry, end) for entry in entries))
        for power in range(len(entries).bit_length() + 1):
            if (parts := self._sentences(outer[:: 2**power], query, room)) is not None:
                return parts
        return []

    def _sentences(self, entries: list[Entry], query: RecallQuery, room: int) -> list[Part] | None:
        """Gives the first sentence of each entry's synopsis, or None if they do not all fit."""
        parts = []
        for entry in entries:
            part = self._part(entry, query, whole=False)
            room -= part.tokens
            if room < 0:
                return None
            parts.append(part)
        return parts

    def _outer(self, entry: Entry, end: int) -> Entry:
        """Gives the entry's parent if that has a synopsis and is over by `end`, else the entry."""
        parent = entry.parent
        return parent if parent and parent.end <= end and self._has_synopsis(parent) else entry

    def _has_synopsis(self, entry: Entry) -> bool:
        """Tells whether an entry has a synopsis that a model may read."""
        return bool(self.book.synopsis_of(entry).strip())

    def _part(self, entry: Entry, query: RecallQuery, whole: bool) -> Part:
        """Makes a part of an entry's synopsis, or of only its first sentence."""
        synopsis = synopsis_read(self.book, entry)
        kept = synopsis
        if not whole:
            kept = next((synopsis[:end] for end, _ in sentence_ends(synopsis)), synopsis)
        text = prompts.EARLIER_SYNOPSIS.format(synopsis=kept)
        whose = "The model's" if entry.card.is_by_model else "Your"
        shortened = "" if kept == synopsis else ", shortened"
        reason = f"{whose} synopsis of {entry.label}{shortened}."
        return Part("synopsis", text, reason, tokens=query.count(text))


@dataclass(frozen=True)
class SeriesSoFar:
    """The source of a sequel's synopses: its own, and before them those of the earlier books."""

    own: StorySoFar | None
    earlier: list[EarlierBook]  # the nearest first

    def parts(self, query: RecallQuery) -> list[Part]:
        """Gives the synopses in the order of the series. Each book leaves room for those before."""
        parts = self.own.parts(replace(query, room=int(query.room * OWN_SHARE))) if self.own else []
        for book in self.earlier:
            room = query.room - sum(part.tokens for part in parts)
            share = 1 if book is self.earlier[-1] else OWN_SHARE
            whole = replace(query, in_view_from=sys.maxsize, room=int(room * share))
            told = StorySoFar(book.entries, book.readable).parts(whole)
            parts = [replace(part, reason=f"{book.title}: {part.reason}") for part in told] + parts
        return parts


def _chapters(entries: list[Entry], before: int) -> Iterator[Entry]:
    """Gives the book's chapters that begin before a place, and any entry that stands for one."""
    for entry in entries:
        if entry.start >= before or entry.is_aside:
            continue
        if any(child.role == "chapter" for child in entry.children):
            yield from _chapters(entry.children, before)
        else:
            yield entry
