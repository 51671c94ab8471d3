"""Cuts a text into the paragraphs that an export lays out, with their runs and their notes."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, groupby
from typing import Literal, NamedTuple

from taleloom.app.formats.footnotes import emphasised, lines_of
from taleloom.app.formats.write.book_text import replaced
from taleloom.app.formats.write.tracked import (
    TRACKED,
    Change,
    by_change,
    change_of_gap,
)
from taleloom.app.story.content.comment_values import CommentValue, Reply, comment_from
from taleloom.app.story.content.pictures import MARK
from taleloom.app.story.editing.formatting import Look, look_of
from taleloom.app.story.outline import lines
from taleloom.app.story.outline.cards import card_from
from taleloom.app.story.outline.entries import stored_on
from taleloom.app.text.styled import (
    EMPHASES,
    OF_NOTES,
    Span,
    Styled,
    cut,
    cut_at,
    joined,
    only,
    runs,
    spans_of,
    without,
)

NOT_IN_XML = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
PIECES = re.compile(f"({MARK.pattern})")
RUN_PIECES = re.compile(f"({MARK.pattern}|[\n\t])")
TYPED_BREAK = re.compile(r"[\s*#—-]+")  # any other is an ornament, and is printed as it is


class Run(NamedTuple):
    """A stretch of a paragraph with one emphasis throughout."""

    text: str  # words, or one of: a line break, a tab, a picture's mark
    italic: bool = False
    bold: bool = False
    change: Change | None = None


class Anchor(NamedTuple):
    """Where a comment starts or ends, or where a footnote's number stands."""

    position: int
    kind: Literal["end", "footnote", "start"]
    number: int  # from 1; comments and footnotes are counted apart
    note: CommentValue  # a footnote's words have their emphasis

    @property
    def words(self) -> str:
        """What the comment or footnote says."""
        return self.note.words

    @property
    def thread(self) -> list[Reply]:
        """A comment and its replies."""
        note = self.note
        return [Reply(note.words, note.author, note.time), *note.replies]


def paragraphs_of(words: str) -> list["Paragraph"]:
    """Gives the words of a comment or a footnote as one paragraph for each line."""
    return [
        Paragraph(line) for line in lines_of(Styled(NOT_IN_XML.sub(" ", words), spans_of(words)))
    ]


class Paragraph(NamedTuple):
    """A paragraph, a stanza, a heading or a scene break, with the notes that are anchored in it."""

    text: str  # with its emphasis. A stanza is one paragraph, with line breaks in it
    level: int = 0  # of a heading, from 1
    look: Look = "body"
    anchors: tuple[Anchor, ...] = ()
    end: Change | None = None  # if its end is a tracked change
    matter: str = ""  # the kind that it is the heading of

    @property
    def is_centred(self) -> bool:
        """Whether it is a scene break or a centred line, or holds only pictures."""
        return self.look in ("break", "centred") or not self.words

    @property
    def starts_page(self) -> bool:
        """Whether it is the heading of a part or a chapter."""
        return bool(self.level) and self.look != "scene"

    @property
    def words(self) -> str:
        """Its text without pictures."""
        return MARK.sub("", self.text).strip()

    @property
    def pieces(self) -> list[str]:
        """Runs of text, and pictures' marks."""
        return list(filter(None, PIECES.split(self.text)))

    def inlines(self) -> Iterator[Run | Anchor]:
        """Yields its runs, and its anchors at their places among them."""
        edges = [0, *(anchor.position for anchor in self.anchors), len(self.text)]
        for index, part in enumerate(cut_at(self.text, edges)):
            for stretch, change in by_change(part):
                for text, styles in runs(stretch, EMPHASES):
                    for piece in filter(None, RUN_PIECES.split(text)):
                        yield Run(piece, "italic" in styles, "bold" in styles, change)
            yield from self.anchors[index : index + 1]


def paragraphs_in(text: Styled, chapter_hashes: int | None) -> list[Paragraph]:
    """Cuts a text into paragraphs, with anchors for its footnotes and comments."""
    notes = only(text, OF_NOTES).spans
    counted = (Span(*note[:2], "comment", str(index)) for index, note in enumerate(notes))
    text = Styled(text, [*without(text, OF_NOTES).spans, *counted])
    edges = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    looked = ((_look(line, chapter_hashes), line) for line in cut_at(text, edges))
    paragraphs: list[Paragraph] = []
    gaps: list[list[str]] = []  # after each
    near: dict[str, int] = {}  # how many paragraphs come before each note
    for look, group in groupby(looked, key=lambda pair: pair[0]):
        sources = [line for _, line in group]
        for source in [joined(sources)] if look == "verse" else sources:
            for span in source.spans:
                near.setdefault(span.value, len(paragraphs))
            if look:
                paragraphs.append(_paragraph(source, look))
                gaps.append([cut(source, len(source.rstrip("\n")))])
            elif gaps:
                gaps[-1].append(source)
    ends = [change_of_gap(joined(gap)) for gap in gaps[:-1]]
    return _levelled(_anchored(_with_ends(paragraphs, ends), notes, near)) if paragraphs else []


def _with_ends(paragraphs: list[Paragraph], ends: list[Change | None]) -> list[Paragraph]:
    """Gives paragraphs the changes of their ends. One that is all changed takes the gap before it.

    Word gives two paragraphs that are joined the look of the second.
    """
    for index in reversed(range(1, len(ends))):
        above = ends[index - 1]
        if above and not ends[index]:
            own = {change and change.kind for _, change in by_change(paragraphs[index].text)}
            if own == {above.kind}:
                ends[index - 1 : index + 1] = [None, above]
    pairs = zip(paragraphs, [*ends, None], strict=True)
    return [paragraph._replace(end=end) if end else paragraph for paragraph, end in pairs]


def _look(line: Styled, chapter_hashes: int | None) -> Look | None:
    """Tells what kind of paragraph a line is printed as, or gives None for a blank one."""
    if not line.strip():
        return None
    look = look_of(line, chapter_hashes)
    return "break" if look == "scene" and not lines.title_of(line) else look


def _paragraph(source: Styled, look: Look) -> Paragraph:
    """Makes a paragraph of a line or a stanza, without its # and the spaces around it."""
    if look == "break":
        is_typed = TYPED_BREAK.fullmatch(source)
        signs = lines.BREAK if is_typed else " ".join(source.split())
        tracked = (span._replace(end=len(signs)) for span in only(cut(source, 0, 1), TRACKED).spans)
        return Paragraph(Styled(signs, tracked), look=look)
    if look == "verse":  # whose indents stay
        ends = re.finditer(r"(?<=\S)(?:\s+\Z|[^\S\n]+(?=\n))", source)
        return Paragraph(replaced(source, ((*end.span(), "") for end in ends)), look=look)
    level = lines.ROLES.index(look) + 1 if look in lines.ROLES else 0
    hashes = lines.hashes_of(source) if level else 0
    start = len(source) - len(source[hashes:].lstrip())
    if not level and only(source, TRACKED).spans:  # whose spaces matter if a change is refused
        return Paragraph(cut(source, 0, len(source.rstrip("\n"))), level, look)
    matter = card_from(stored_on(source, "card")).matter if look == "chapter" else ""
    return Paragraph(cut(source, start, len(source.rstrip())), level, look, matter=matter)


def _anchored(
    paragraphs: list[Paragraph], notes: tuple[Span, ...], near: dict[str, int]
) -> list[Paragraph]:
    """Gives the paragraphs with the anchors of the notes, whose spans hold their indexes.

    A note on what is not printed, such as a blank line, goes to the paragraph before it.
    """
    starts: dict[str, tuple[int, int]] = {}  # the index of a paragraph, and a position in it
    ends: dict[str, tuple[int, int]] = {}
    for index, paragraph in enumerate(paragraphs):
        for span in (span for span in spans_of(paragraph.text) if span.style == "comment"):
            starts.setdefault(span.value, (index, span.start))
            ends[span.value] = (index, span.end)
    for key in {str(index) for index in range(len(notes))} - starts.keys():
        index = max(0, near[key] - 1)
        size = len(paragraphs[index].text)
        starts[key] = (index, max(0, size - 1))
        ends[key] = (index, size)
    keyed = {str(index): comment_from(note.value) for index, note in enumerate(notes)}
    footnotes = [key for key in keyed if notes[int(key)].style == "footnote"]
    comments = [key for key in keyed if notes[int(key)].style == "comment"]
    anchors = defaultdict[int, list[Anchor]](list)
    for number, key in enumerate(sorted(footnotes, key=ends.__getitem__), 1):
        words = emphasised(NOT_IN_XML.sub(" ", MARK.sub("", keyed[key].words)).strip())
        last, end = ends[key]
        anchors[last].append(Anchor(end, "footnote", number, keyed[key]._replace(words=words)))
    for number, key in enumerate(comments, 1):
        first, start = starts[key]
        last, end = ends[key]
        if starts[key] == ends[key]:  # in an empty heading, it still ends after its start
            end += 1
        anchors[first].append(Anchor(start, "start", number, keyed[key]))
        anchors[last].append(Anchor(end, "end", number, keyed[key]))
    return [
        paragraph._replace(anchors=tuple(sorted(anchors[index])))
        for index, paragraph in enumerate(paragraphs)
    ]


def _levelled(paragraphs: list[Paragraph]) -> list[Paragraph]:
    """Raises chapters to level 1 in a book without parts, unless scenes would pass for chapters."""
    headings = [paragraph for paragraph in paragraphs if paragraph.level]
    if any(heading.look == "part" for heading in headings):
        return paragraphs
    raised = [f"{'#' * (heading.level - 1)} {heading.text}" for heading in headings]
    hashes = lines.chapter_hashes(raised)
    if [lines.role_of(line, hashes) for line in raised] != [heading.look for heading in headings]:
        return paragraphs
    return [paragraph._replace(level=max(0, paragraph.level - 1)) for paragraph in paragraphs]
