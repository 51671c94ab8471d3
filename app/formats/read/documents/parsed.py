"""A document's paragraphs as its file has them, before the whole of it is judged."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

from taleloom.app.formats.footnotes import as_typed
from taleloom.app.formats.read.documents.scripts import OF_SCRIPTS, by_script
from taleloom.app.formats.read.imported import Imported
from taleloom.app.story.content.comment_values import CommentValue
from taleloom.app.story.content.pictures import marks_named
from taleloom.app.story.outline.lines import Role
from taleloom.app.text.styled import EMPHASES, SetApart, Span, Styled, cut

MAX_PARAGRAPHS = 1_000_000
HIDDEN = "hidden"
RAISED = "raised or lowered letters"

Kind = Literal["body", "item", SetApart, "heading", "break", "title", "about", "contents"]
Stresses = frozenset[str]  # "italic", "bold", `HIDDEN`, or the name of one that a story lacks
PLAIN: Stresses = frozenset()

_SPACES = re.compile(r"[ \t\r\n\f]+")
_STYLE_NAMES: dict[Kind, re.Pattern[str]] = {
    "title": re.compile("^title$"),
    "about": re.compile("^(author|contact|word count)$"),
    "contents": re.compile(r"^(toc|contents) ?(\d|heading)$"),
    "break": re.compile(r"(scene|section|space|ornamental) ?(break|separator)|^horizontal line$"),
    "verse": re.compile(r"\b(verse|poe(m|try)|stanza|lyrics?|song|line ?(block|group))\b"),
    "epigraph": re.compile(r"\bepigraph\b"),
    "quote": re.compile(r"quot(e|ation)|\b(block text|extract)\b"),
    "centred": re.compile(r"^cent(red|ered) (text|line)$"),
    "heading": re.compile(r"^(heading ?[1-9]|(chapter|part)( ?(title|head(ing|er)?|number))?)$"),
}


@dataclass(slots=True)
class Layout:
    """What a paragraph is and how it is set, with lengths in points."""

    kind: Kind = "body"
    level: int = 1  # of a heading
    role: Role | None = None  # of a heading, if the file says it
    indent: float = 0
    space_before: float = 0
    space_after: float = 0
    size: float = 0  # of its letters
    is_centred: bool = False
    starts_page: bool = False

    def make_item(self, marker: str) -> None:
        """Makes the paragraph an item of a list, whose indent is the list's and not its own.

        With a marker such as “Chapter 1” it keeps its kind, since it may yet be a heading.
        """
        self.indent = 0
        is_worded = len(marker) > 2 and marker[:3].isalpha() and " " in marker
        if self.kind == "body" and not is_worded:
            self.kind = "item"


class Remark(NamedTuple):
    """Where a note begins, where the one with this key ends, or where a change is tracked."""

    position: int
    key: str  # empty for one that has a place but no range
    words: str | None  # None at its end, and empty for a tracked change
    is_footnote: bool = False
    signed: CommentValue | None = None  # its author and time, and a comment's replies
    ends_insertion: bool = False  # if it is a tracked change


class Note(NamedTuple):
    """A footnote, and the comments within it, which must not be printed with it."""

    words: str  # with its emphasis, as `footnotes.as_typed` gives it
    comments: tuple[str, ...] = ()

    @property
    def whole(self) -> str:
        """The footnote and its comments as one text, for the report."""
        return "\n".join(filter(None, [self.words, *self.comments]))


@dataclass(slots=True)
class Block:
    """One paragraph, with its layout and the stresses and comments anchored to its text."""

    layout: Layout
    text: str = ""
    stresses: list[tuple[int, int, Stresses]] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)

    def emphasised(self) -> Styled:
        """Gives its text with its emphasis, and without the spaces around it."""
        start = len(self.text) - len(self.text.lstrip())
        return cut(Styled(self.text, self.emphasis()), start, len(self.text.rstrip()))

    def emphasis(self) -> list[Span]:
        """Gives a span for each italic and each bold range."""
        return [
            Span(start, end, style)
            for start, end, stresses in self.stresses
            for style in EMPHASES
            if style in stresses
        ]

    def substitute(self, pattern: re.Pattern[str], new: str) -> None:
        """Replaces each match in the text, and moves the stresses and comments along."""
        matches = [match.span() for match in pattern.finditer(self.text)]
        if not matches:
            return
        shifts = [0]
        for start, end in matches:
            shifts.append(shifts[-1] + len(new) - (end - start))

        def moved(position: int) -> int:
            """Gives the new place of a position. One within a match goes to its end."""
            matches_before = bisect_right(matches, (position, -1))
            if not matches_before:
                return position
            _, match_end = matches[matches_before - 1]
            return shifts[matches_before] + max(position, match_end)

        self.text = pattern.sub(new, self.text)
        self.stresses = [(moved(start), moved(end), names) for start, end, names in self.stresses]
        self.remarks = [each._replace(position=moved(each.position)) for each in self.remarks]


@lru_cache(maxsize=1024)
def kind_named(style: str) -> Kind | None:
    """Gives the kind of paragraph that the name of a style suggests, if any."""
    name = re.sub(r"[_-]", " ", style[:100].lower())
    return next((kind for kind, names in _STYLE_NAMES.items() if names.search(name)), None)


class ParsedDocument:
    """The paragraphs that a reader has finished, and the one that it is adding text to."""

    def __init__(self, imported: Imported) -> None:
        self.imported = imported
        self.blocks: list[Block] = []
        self.last = ""  # the last character of the paragraph that is being read
        self.marker = ""  # the number or bullet that its text will begin with
        self._texts: list[str] = []
        self._hidden: list[str] = []
        self._block = Block(Layout())
        self._length = 0
        self._space: Stresses | None = None  # of one that is shown only if more text follows
        self._turns_page = False

    @property
    def is_begun(self) -> bool:
        """Whether the open paragraph has any text or comment yet."""
        return bool(self._texts or self._hidden or self._block.remarks)

    def flow(self, text: str, stresses: Stresses = PLAIN) -> None:
        """Adds text as HTML shows it: a run of spaces is one, and none begins or ends a line."""
        spaced = _SPACES.sub(" ", text)
        if HIDDEN in stresses:
            self.add(spaced, stresses)
            return
        if spaced.startswith(" ") and self._space is None:
            self._space = stresses
        if words := spaced.strip(" "):
            self.add(words, stresses)
            self._space = stresses if spaced.endswith(" ") else None

    def add(self, text: str, stresses: Stresses = PLAIN) -> None:
        """Adds text to the open paragraph letter for letter. Hidden text becomes a comment."""
        if not text:
            return
        self.imported.count_text(text)
        if HIDDEN in stresses:
            self._hidden.append(text)
            return
        self._comment_on_hidden()
        if text == "\n":
            self._space = None
        self._add_waiting()
        if OF_SCRIPTS.isdisjoint(stresses):
            self._append(text, stresses)
            return
        before = "".join(each[-4:] for each in self._texts[-3:])
        for stretch, shown in by_script(text, stresses, before):
            self._append(stretch, shown)

    def _add_waiting(self) -> None:
        """Writes the list marker or the space that was held back until text followed."""
        if self.marker:
            self._append(self.marker + " ", PLAIN)
        elif self._space is not None and self.last not in ("", "\n"):
            self._append(" ", self._space - OF_SCRIPTS)
        self.marker = ""
        self._space = None

    def _append(self, text: str, stresses: Stresses) -> None:
        """Writes text, and extends the last range of stresses if it has the same ones."""
        start = self._length
        self._length += len(text)
        ranges = self._block.stresses
        if ranges:
            last_start, last_end, last_stresses = ranges[-1]
            if last_end == start and last_stresses == stresses:
                start = last_start
                ranges.pop()
        if stresses:
            ranges.append((start, self._length, stresses))
        self._texts.append(text)
        self.last = text[-1]

    def comment(
        self,
        words: str,
        key: str = "",
        *,
        is_footnote: bool = False,
        signed: CommentValue | None = None,
    ) -> None:
        """Anchors a comment or a footnote at the end of the text so far.

        With a key, it reaches to `end_comment`. Without one, it is about the word before.
        """
        if words := marks_named(words).strip():
            self.imported.count_text(words)
            if key:
                self._add_waiting()
            self._block.remarks.append(Remark(self._length, key, words, is_footnote, signed))

    def note_change(self, author: str, time: str, is_end: bool = False) -> None:
        """Notes who has made a tracked change at the end of the text so far, and when."""
        signed = CommentValue("", "", author, time)
        self._block.remarks.append(
            Remark(self._length, "", "", signed=signed, ends_insertion=is_end)
        )

    def end_comment(self, key: str) -> None:
        """Ends the range of the comment that was begun with this key."""
        self._block.remarks.append(Remark(self._length, key, None))

    def footnote(self, words: str) -> None:
        """Anchors a footnote to the word before, unless it is blank."""
        self.comment(words, is_footnote=True)

    def add_note(self, note: Note) -> None:
        """Adds a footnote, and beside it the comments that were within it."""
        self.footnote(note.words)
        for words in note.comments:
            self.comment(words)

    def as_note(self) -> Note:
        """Gives all that was read as one footnote."""
        self.end_if_begun(Layout())
        lines = [as_typed(block.emphasised()) for block in self.blocks if block.text.strip()]
        comments = [each.words for block in self.blocks for each in block.remarks if each.words]
        return Note("\n".join(lines), tuple(comments))

    def turn_page(self) -> None:
        """Makes the open paragraph start a page, or the next one if this has text already."""
        has_text = self._length > 0
        if not has_text:
            self._block.layout.starts_page = True
        self._turns_page = has_text

    def end(self, layout: Layout) -> Block:
        """Finishes the open paragraph and gives it. It keeps the layout itself, and not a copy."""
        self._comment_on_hidden()
        block = self._block
        self._space = None
        if layout.kind in ("heading", "body"):  # a number may be all that it has
            self._add_waiting()
        layout.starts_page |= block.layout.starts_page
        block.layout = layout
        block.text = "".join(self._texts)
        self.blocks.append(block)
        self.imported.count("paragraphs", 1, MAX_PARAGRAPHS)
        self._block = Block(Layout(starts_page=self._turns_page))
        self._texts = []
        self._length = 0
        self.last = ""
        self._turns_page = False
        self.marker = ""
        return block

    def end_if_begun(self, layout: Layout) -> None:
        """Finishes the open paragraph, unless it is empty."""
        self._space = None
        if self.is_begun:
            self.end(layout)

    def paragraphs(self) -> list[str]:
        """Gives the bare text of each paragraph and each note in it, as for a header."""
        self.end_if_begun(Layout())
        texts = []
        for block in self.blocks:
            texts.append(block.text)
            texts += [remark.words for remark in block.remarks if remark.words]
        return [text.strip() for text in texts if text.strip()]

    def _comment_on_hidden(self) -> None:
        """Turns the hidden text that has gathered into a comment."""
        if self._hidden:
            words = "".join(self._hidden)
            self._hidden = []
            self.comment(words)
            if words.strip():
                self.imported.warn("Hidden text became comments")
