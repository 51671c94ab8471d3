"""The outline of a story: its parts, chapters and scenes.

Only the passages that have changed are read and counted again, so a long book costs little.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from taleloom.app.story.content.ids import id_from
from taleloom.app.story.content.passages import LONGEST, Passage
from taleloom.app.story.content.pictures import marks_named
from taleloom.app.story.outline.cards import Card, card_from
from taleloom.app.story.outline.lines import ROLES, Role, chapter_hashes, markers, role_of, title_of
from taleloom.app.text.prose import count_words
from taleloom.app.text.styled import Style, cut, cut_at, joined, spans_of

# How much of its beginning names a scene that has no title.
FIRST_CHARACTERS = 80
FIRST_WORDS = 6


@dataclass(eq=False)
class Entry:
    """A part, a chapter or a scene. Its `end` and its `words` take in all the entries within it.

    The text before the first heading is the opening: a chapter without a line.
    """

    role: Role
    line: str  # its heading or scene break, with the line's end; empty if it has none
    start: int
    end: int
    words: int
    card: Card
    is_headed: bool = False
    id: str = ""  # unique in the story, and kept through every edit
    first_words: str = ""
    children: list["Entry"] = field(default_factory=list)
    parent: "Entry | None" = field(default=None, repr=False)
    index: int = 0  # among its parent's children
    section_end: int = 0  # of one that is `numbered`: where the next heading of any rank begins
    section_words: int = 0  # up to there

    @property
    def title(self) -> str:
        """The words of its heading, or else the title on its card."""
        return marks_named(title_of(self.line)) if self.is_headed else self.card.title

    @cached_property
    def label(self) -> str:
        """The name to show for it, which is never empty."""
        if self.title:
            return self.title
        if self.is_headed:
            return f"Untitled {self.role}"
        if self.role == "scene":
            return self.first_words or "Empty scene"
        return "Opening"

    @property
    def level(self) -> int:
        """Its depth in the outline, which is 1 at the top."""
        return self.parent.level + 1 if self.parent else 1

    @property
    def is_left_out(self) -> bool:
        """Whether it is left out of the book, by its own card or by that of an entry around it."""
        return self.card.left_out or bool(self.parent and self.parent.is_left_out)

    @property
    def is_aside(self) -> bool:
        """Whether it is left out, or is front or back matter, or lies within such an entry."""
        return self.card.is_aside or bool(self.parent and self.parent.is_aside)

    @property
    def point_of_view(self) -> str:
        """Whose eyes it is seen through, by its own card or by that of an entry around it."""
        if self.card.point_of_view or not self.parent:
            return self.card.point_of_view
        return self.parent.point_of_view

    @property
    def scenes(self) -> list["Entry"]:
        """Those of its children that are scenes."""
        return [child for child in self.children if child.role == "scene"]

    @property
    def first_scene(self) -> "Entry | None":
        """The scene that follows its heading without a break, if there is one."""
        if self.children and not self.children[0].line:
            return self.children[0]
        return None


def all_of(entries: list[Entry]) -> Iterator[Entry]:
    """Yields the entries and all those within them, in the order of the text."""
    for entry in entries:
        yield entry
        yield from all_of(entry.children)


def outwards(entry: Entry | None) -> Iterator[Entry]:
    """Yields an entry, and then each entry that it lies within."""
    while entry:
        yield entry
        entry = entry.parent


def shown_in(entry: Entry) -> list[Entry]:
    """Gives the entries that are shown inside one. A lone scene is not shown."""
    if len(entry.children) == 1:
        (only,) = entry.children
        if not only.line and not only.card.stored:
            return []
    return entry.children


def numbered(entries: list[Entry]) -> list[Entry]:
    """Gives the entries that commands and exports count from 1: all but scenes without headings."""
    return [entry for entry in all_of(entries) if entry.is_headed or entry.role != "scene"]


def entry_at(entries: list[Entry], position: int) -> Entry | None:
    """Gives the innermost entry at a position, or the first if none has begun there."""
    begun = [entry for entry in entries if entry.start <= position] or entries[:1]
    if not begun:
        return None
    inner = [child for child in begun[-1].children if child.start <= position]
    return entry_at(inner, position) or begun[-1]


def outermost(entry: Entry, role: Role) -> Entry:
    """Gives the entry of this rank that holds an entry, or else the nearest below that rank."""
    while entry.parent and ROLES.index(entry.parent.role) >= ROLES.index(role):
        entry = entry.parent
    return entry


def stored_on(line: str, style: Style) -> str | None:
    """Gives the value of the card or the id that a heading or a scene break holds under a style.

    A span on its line break alone does not count, since that may once have ended another line.
    """
    end = len(line.rstrip("\n"))
    for span in spans_of(line):
        if span.style == style and span.start < end:
            return span.value
    return None


def opening_id(opening_ids: Mapping[Style, str], style: Style) -> str:
    """Gives the id of the opening, or of its first scene, from those that the story stores."""
    return opening_ids.get(style) or id_from("opening", style)


class _Stretch(NamedTuple):
    """The text from a heading, a scene break or the start of a passage up to the next of these."""

    line: str | None  # the heading or break that begins it; None if it goes on from the last
    is_headed: bool
    characters: int
    words: int
    body_words: int
    beginning: str


class Outline:
    """Finds the entries of a story's passages, and remembers what each passage held."""

    def __init__(self) -> None:
        self._known: dict[object, tuple[list[_Stretch], str]] = {}
        self.chapter_hashes: int | None = None  # as of the last `entries`

    def entries(
        self,
        passages: list[Passage],
        opening: Mapping[Style, str] = {},
        opening_ids: Mapping[Style, str] = {},
    ) -> list[Entry]:
        """Gives the entries at the top of the outline, with the cards and ids that the text holds.

        The opening has no line to hold its cards and ids, so they are given.
        """
        stretches = self._stretches(passages)
        headings = [stretch.line for stretch in stretches if stretch.is_headed and stretch.line]
        self.chapter_hashes = chapter_hashes(headings)
        tree = _Tree(self.chapter_hashes, opening, opening_ids)
        for stretch in stretches:
            tree.add(stretch)
        return tree.top()

    def _stretches(self, passages: list[Passage]) -> list[_Stretch]:
        """Cuts the passages into stretches. Those that have not changed are not read again."""
        known = self._known
        self._known = {}
        stretches: list[_Stretch] = []
        unfinished = ""  # a line may run on into the next passage
        for passage in passages:
            key = (unfinished, spans_of(unfinished), passage.text, spans_of(passage.text))
            counted = known.get(key) or _whole_lines(joined([unfinished, passage.text]))
            self._known[key] = counted
            found, unfinished = counted
            stretches += found
        return stretches + _stretches_of(unfinished)


class _Tree:
    """Builds the entries from the stretches of a text, which it is given in order."""

    def __init__(
        self, hashes: int, opening: Mapping[Style, str], opening_ids: Mapping[Style, str]
    ) -> None:
        self._chapter_hashes = hashes
        self._opening_cards = opening
        self._opening_ids = opening_ids
        self._opening = Entry(
            role="chapter",
            line="",
            start=0,
            end=0,
            words=0,
            card=card_from(opening.get("card")),
            id=opening_id(opening_ids, "id"),
        )
        self._top = [self._opening]
        self._open = [self._opening]  # the entries that the text has reached, the outermost first
        self._section = self._opening  # the entry of the last heading
        self._position = 0

    def add(self, stretch: _Stretch) -> None:
        """Takes the next stretch, and counts it for each entry that it lies in."""
        if stretch.line is not None:
            self._begin_entry(stretch.line, stretch.is_headed)
        if stretch.body_words and self._open[-1].role != "scene":
            self._begin_first_scene(words=stretch.body_words - stretch.words)
        innermost = self._open[-1]
        if stretch.body_words and not innermost.first_words:
            innermost.first_words = marks_named(" ".join(stretch.beginning.split()[:FIRST_WORDS]))
        self._position += stretch.characters
        self._section.section_end = self._position
        self._section.section_words += stretch.words
        for entry in self._open:
            entry.end = self._position
            entry.words += stretch.words

    def top(self) -> list[Entry]:
        """Gives the entries at the top. An opening without words is none."""
        top = self._top if self._opening.words else self._top[1:]
        for index, entry in enumerate(top):
            entry.index = index
        return top

    def _begin_entry(self, line: str, is_headed: bool) -> None:
        """Ends the open entries that a heading or a break ends, and begins the entry of its own."""
        role = role_of(line, self._chapter_hashes) if is_headed else "scene"
        is_in_opening = not self._open[0].is_headed
        card = card_from(stored_on(line, "card"))
        if card.matter and (role != "chapter" or not is_headed):
            card = replace(card, matter="")
        if is_headed and is_in_opening and (role != "scene" or not self._opening.words):
            self._open = []
        if card.matter:  # which belongs to no part
            self._open = []
        while self._open and ROLES.index(self._open[-1].role) >= ROLES.index(role):
            if len(self._open) == 1 and not is_headed:  # a break under a lone scene heading
                break
            self._open.pop()
        entry = Entry(
            role=role,
            line=line,
            start=self._position,
            end=self._position,
            words=0,
            card=card,
            is_headed=is_headed,
            id=stored_on(line, "id") or "",
        )
        self._begin(entry)
        if is_headed:
            self._section = entry

    def _begin_first_scene(self, words: int) -> None:
        """Begins the scene that has no break, whose card and id its parent holds."""
        owner = self._open[-1]
        if owner.line:
            card = stored_on(owner.line, "first_scene")
            id_ = stored_on(owner.line, "first_scene_id") or ""
        else:
            card = self._opening_cards.get("first_scene")
            id_ = opening_id(self._opening_ids, "first_scene_id")
        start = owner.start + len(owner.line)
        self._begin(
            Entry("scene", "", start=start, end=start, words=words, card=card_from(card), id=id_)
        )

    def _begin(self, entry: Entry) -> None:
        """Adds an entry to the innermost open one, or to the top, and opens it."""
        entry.parent = self._open[-1] if self._open else None
        siblings = entry.parent.children if entry.parent else self._top
        entry.index = len(siblings)
        siblings.append(entry)
        self._open.append(entry)


def _whole_lines(text: str) -> tuple[list[_Stretch], str]:
    """Gives the stretches of a text's whole lines, and the unfinished line that follows them."""
    end = text.rfind("\n") + 1
    if len(text) - end > LONGEST:
        end = max(end, text.rfind(" ") + 1) or len(text)
    return _stretches_of(cut(text, 0, end)), cut(text, end)


def _stretches_of(text: str) -> list[_Stretch]:
    """Cuts a text at its headings and scene breaks, and counts each stretch."""
    edges = [0]
    are_headings = [False]
    for start, end, is_heading in markers(text):
        edges += [start, end + 1]
        are_headings.append(is_heading)
    parts = cut_at(text, [*edges, max(len(text), edges[-1])])
    lines = [None, *parts[1::2]]
    bodies = parts[::2]
    stretches = []
    for is_headed, line, body in zip(are_headings, lines, bodies, strict=True):
        body_words = count_words(body)
        stretch = _Stretch(
            line=line,
            is_headed=is_headed,
            characters=len(line or "") + len(body),
            words=body_words + count_words(line or ""),
            body_words=body_words,
            beginning=body.lstrip()[:FIRST_CHARACTERS],
        )
        stretches.append(stretch)
    return stretches
