"""The part of a story that a context is built from, copied so that another thread can use it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from taleloom.app.context.lore import fired
from taleloom.app.context.parts import PartSource
from taleloom.app.context.reading import Shifts, as_read, text_before
from taleloom.app.context.recalled import Recall
from taleloom.app.context.scene_plan import ScenePlan
from taleloom.app.context.story_so_far import SeriesSoFar, StorySoFar
from taleloom.app.recall.series import earlier_books, with_earlier_lore
from taleloom.app.saving.keys import (
    ANCHORS,
    HINTS,
    INNER_ANCHORS,
    INNER_HINTS,
    OPENING,
    StoredKey,
    Table,
)
from taleloom.app.settings.groups import LoreEntry, Notes
from taleloom.app.story.content.inheriting import open_emphasis
from taleloom.app.story.content.pictures import marks_in
from taleloom.app.story.derived.fingerprints import ReadableBook
from taleloom.app.story.derived.own_words import OwnWords
from taleloom.app.story.derived.standing_lore import lore_at
from taleloom.app.story.derived.withholding import Asked, is_withheld, withheld
from taleloom.app.story.outline.entries import entry_at
from taleloom.app.story.outline.left_out_guard import has_cards
from taleloom.app.story.story import Story

CHARACTERS_PER_TOKEN = 8  # about twice what prose averages
# The story counts as this many characters a passage, at least and at most, when depth is measured.
SHORT_PASSAGE = 200
LONG_PASSAGE = 800
NEAR_THE_END = 0.25  # of the text in the context there


@dataclass(frozen=True)
class Layout:
    """Where the last context was cut and where its insertions went. Stories store these names."""

    start: int = 0
    hints_at: int = 0
    hints: str = ""  # a digest of them
    next_start: int | None = None  # where it will be cut next; just after a cut, where it began


@dataclass(frozen=True)
class Excerpt:
    """The text before the place of writing, and all else that a context may be built from."""

    text: str  # ends where the model is to write
    offset: int = 0  # of `text` in the story
    passage_starts: list[int] = field(default_factory=list)  # in the story, the newest first
    notes: Notes = field(default_factory=Notes)
    lore: tuple[LoreEntry, ...] = ()
    layout: Layout = Layout()
    also_scanned: str = ""  # fires lore, but is not read
    scan_story: bool = True
    pictures: Mapping[str, bytes] = field(default_factory=dict, repr=False)  # by mark
    shifts: Shifts = field(default_factory=Shifts)  # by asterisks and by scenes left out
    beat: str = ""  # what is to happen next
    following: str = ""  # the text that a bridge leads into
    plan: ScenePlan | None = None  # of the scene that the beat is one of
    open_quotes: int = 0  # so many are closed by the text after the place of writing
    point_of_view: str = ""
    # Only the writer's own commands have these, and never another program's prompt.
    own_words: OwnWords | None = field(default=None, repr=False, compare=False)
    voice_id: str = ""  # under which the story's voice is learnt
    is_fiction: bool = False  # it is a story's; a bare prompt may be anything
    is_sequel: bool = False  # so there is something to recall from its first word on
    recall: PartSource | None = field(default=None, repr=False, compare=False)
    synopses: PartSource | None = field(default=None, repr=False, compare=False)
    foresees_cut: bool = False  # the context is to begin at the layout's next start

    @classmethod
    def of_text(cls, text: str, context_limit: int) -> "Excerpt":
        """Makes an excerpt of a prompt that belongs to no story."""
        offset = max(0, len(text) - context_limit * CHARACTERS_PER_TOKEN)
        return cls(text[offset:], offset)

    def index_of(self, position: int) -> int:
        """Gives the index in `text` of a place in the story."""
        return self.shifts.to_read(position - self.offset)

    def position_of(self, index: int) -> int:
        """Gives the place in the story of an index in `text`."""
        return self.offset + self.shifts.to_story(index)

    def reach(self, passages: int) -> int:
        """Gives the index in `text` at which the newest so many passages begin."""
        start = self.index_of(self.passage_starts[:passages][-1]) if self.passage_starts else 0
        length = min(max(len(self.text) - start, passages * SHORT_PASSAGE), passages * LONG_PASSAGE)
        return max(0, len(self.text) - length)


def excerpt_of(story: Story, end: int, context_limit: int) -> Excerpt:
    """Gives the excerpt for a writer who asks the model to write at `end`."""
    return excerpt_before(story, end, context_limit, asked=(end, end))


def shared_excerpt(story: Story, context_limit: int) -> Excerpt:
    """Gives the end of the book for other programs, which write in no scene of it."""
    return excerpt_before(story, story.length, context_limit, asked=None)


def excerpt_before(story: Story, end: int, context_limit: int, asked: Asked) -> Excerpt:
    """Copies what a model may read before a place, given what the writer has `asked` it about."""
    unread = withheld(story, asked)
    offset, before = text_before(story, end, context_limit * CHARACTERS_PER_TOKEN, unread)
    notes = story.notes
    starts = story.passages.starts_before(end, max(notes.note_depth, notes.scan_depth))
    anchors_key, hints_key = _layout_keys(story, end)
    layout = Layout(**story.stored(anchors_key), hints=story.stored(hints_key))
    text, shifts = as_read(before, open_emphasis(story.passages, end))
    lore = with_earlier_lore(story, lore_at(story, end, unread).values())
    earlier = earlier_books(story)
    excerpt = Excerpt(
        text,
        offset=offset,
        passage_starts=starts,
        notes=notes,
        lore=lore,
        layout=layout,
        pictures=_readable_pictures(story, text, lore),
        shifts=shifts,
        is_fiction=True,
        is_sequel=bool(earlier),
        recall=Recall.of(story, end, unread),
        synopses=SeriesSoFar(None, earlier) if earlier else None,
    )
    if not has_cards(story.passages, story.stored(OPENING)):  # an outline takes a while
        return excerpt
    entries = story.entries()
    entry = entry_at(entries, end)
    point_of_view = entry.point_of_view if entry else ""
    if point_of_view and is_withheld(story, end, asked):
        point_of_view = ""
    own = StorySoFar(entries, ReadableBook(story))
    synopses = SeriesSoFar(own, earlier) if earlier else own
    return replace(excerpt, point_of_view=point_of_view, synopses=synopses)


def _readable_pictures(story: Story, text: str, lore: tuple[LoreEntry, ...]) -> dict[str, bytes]:
    """Gives the pictures of a text, the notes, and any lore that those could fire, by mark.

    The others are not copied, since a story's lore may hold hundreds.
    """
    texts = [text, story.notes.memory, story.notes.authors_note]
    if any(marks_in(entry.text) for entry in lore):
        # The builder scans less text than this, and may not meet a blocking key.
        unblocked = [
            replace(each, blocking_keys=()) if each.blocking_keys else each for each in lore
        ]
        texts += [entry.text for entry, _ in fired(unblocked, "\n".join(texts))]
    pictures = {}
    for mark in set(marks_in("".join(texts))):
        if picture := story.picture(mark):
            pictures[mark] = picture.data
    return pictures


def keep_layout(story: Story, layout: Layout, end: int | None = None) -> None:
    """Stores the layout of a context that ended at `end`, as anchors that move with the text."""
    anchors_key, hints_key = _layout_keys(story, story.length if end is None else end)
    anchors = {"start": layout.start, "hints_at": layout.hints_at}
    if layout.next_start is not None:
        anchors["next_start"] = layout.next_start
    story.store(anchors_key, anchors)
    story.store(hints_key, layout.hints)


def _layout_keys(story: Story, end: int) -> tuple[StoredKey[Table], StoredKey[str]]:
    """Gives the keys under which the layout of a context that ends at this place is stored.

    Writing in an earlier chapter has a layout of its own, so that the end's stays as it is cached.
    """
    start = story.stored(ANCHORS).get("start", end)
    if story.length - end <= NEAR_THE_END * max(0, story.length - start):
        return ANCHORS, HINTS
    return INNER_ANCHORS, INNER_HINTS
