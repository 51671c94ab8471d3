"""A book as front matter, parts, chapters and back matter, for its PDF and its EPUB."""

import re
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Literal

from taleloom.app.formats.write.manuscript import Manuscript
from taleloom.app.formats.write.paragraphs import Paragraph
from taleloom.app.language.headings import read_heading
from taleloom.app.language.matter import (
    ALL_RIGHTS,
    FRONT,
    KINDS,
    NO_NAME,
    Matter,
    has_titles,
    usual_title,
)
from taleloom.app.story.notes.details import digits_of
from taleloom.app.text.search import find_all
from taleloom.app.text.styled import cut, in_place_of
from taleloom.backends.system.notices import notify

FEWEST_LISTED = 3  # headings, for a book to get its contents unasked
SEPARATORS = " .:·|、．：–—-"
_ATTRIBUTION = re.compile(r"\s*(?:[—–―]|--|- )")

Side = Literal["front", "body", "back"]


@dataclass
class Section:
    """What begins a page: a part, a chapter, a kind of matter, or an opening without a heading."""

    kind: Literal["opening", "part", "chapter"] | Matter
    side: Side
    heading: Paragraph | None = None
    paragraphs: list[Paragraph] = field(default_factory=list)

    @cached_property
    def title_start(self) -> int:
        """Where the heading's own title begins, after a label such as “Chapter 1: ”."""
        if not self.heading or self.side != "body":
            return 0
        words = self.heading.text
        found = read_heading(str(words))
        if not found or not words.endswith(found.title):
            return 0
        start = len(words) - len(found.title)
        is_parted = not found.title or len(words[:start].rstrip(SEPARATORS)) < start - 1
        has_notes = any(anchor.position < start for anchor in self.heading.anchors)
        return start if (found.is_worded or is_parted) and not has_notes else 0

    @property
    def label(self) -> str:
        """The words before the title, without the signs that part them from it."""
        return self.heading.text[: self.title_start].rstrip(SEPARATORS) if self.heading else ""

    @property
    def title(self) -> Paragraph:
        """The heading without its label."""
        if not self.heading:
            return Paragraph("")
        start = self.title_start
        anchors = (each._replace(position=each.position - start) for each in self.heading.anchors)
        return self.heading._replace(text=cut(self.heading.text, start), anchors=tuple(anchors))

    @property
    def is_listed(self) -> bool:
        """Whether the printed contents have it."""
        is_after_them = self.side != "front" or self.kind == "foreword"
        return is_after_them and bool(self.heading and self.heading.words)


def sections_of(book: Manuscript, isbn: str) -> list[Section]:
    """Lists a book's sections in their printed order, with the pages that its details make."""
    written = _written(book.paragraphs)
    front = [each for each in written if each.side == "front"]
    rest = [each for side in ["body", "back"] for each in written if each.side == side]
    kinds = {each.kind for each in written} | book.unwanted
    is_whole = book.options.chapters is None
    imprint = _imprint(book, isbn)
    titled = [each for each in rest if each.side == "body" and each.title.words]
    wanted: dict[Matter, bool] = {
        "half-title": book.options.for_printer and is_whole,
        "title": True,
        "copyright": bool(imprint),
        "contents": len(titled) >= FEWEST_LISTED and book.options.for_printer,
    }
    for kind, is_wanted in wanted.items():
        if is_wanted and kind not in kinds:
            front.insert(_place_among(front, kind), _generated(kind, book))
    for section in front:
        if section.kind == "copyright":
            section.paragraphs = [_filled_in(book, each) for each in section.paragraphs]
            said = " ".join(each.words for each in section.paragraphs)
            section.paragraphs += [Paragraph(line) for line in imprint if not _is_in(line, said)]
    return front + rest


def lines_below_title(book: Manuscript) -> dict[str, str]:
    """Gives the other lines of the title page, in order. The series suits any language."""
    details = book.details
    series = " · ".join(filter(None, [details.series, details.number])) if details.series else ""
    return {
        "subtitle": details.subtitle,
        "series": series,
        "author": book.options.author,
        "publisher": details.publisher,
    }


def is_attribution(paragraph: Paragraph) -> bool:
    """Tells whether a line of an epigraph names its source, by the dash that it begins with."""
    return bool(_ATTRIBUTION.match(paragraph.text))


def _written(paragraphs: list[Paragraph]) -> list[Section]:
    """Cuts the paragraphs at each heading that starts a page."""
    sections: list[Section] = []
    has_begun = False
    is_headed = any(each.starts_page and not each.matter for each in paragraphs)
    for paragraph in paragraphs:
        if kind := next((each for each in KINDS if each == paragraph.matter), None):
            is_front = kind in FRONT or (is_headed and not has_begun)
            sections.append(Section(kind, "front" if is_front else "back", paragraph))
        elif paragraph.starts_page:
            has_begun = True
            sections.append(
                Section("part" if paragraph.look == "part" else "chapter", "body", paragraph)
            )
        elif sections:
            sections[-1].paragraphs.append(paragraph)
        else:
            sections.append(Section("opening", "body", None, [paragraph]))
    return sections


def _generated(kind: Matter, book: Manuscript) -> Section:
    """Makes a page that the outline has no entry for."""
    title = usual_title(kind, book.language) if has_titles(book.language) else ""
    section = Section(kind, "front", Paragraph(title, level=1, look="chapter", matter=kind))
    if kind == "copyright" and book.options.author and "©" not in book.details.rights:
        section.paragraphs.append(Paragraph(f"© {date.today().year} {book.options.author}"))
    return section


def _place_among(front: list[Section], kind: Matter) -> int:
    """Gives the index at which a kind of page belongs. A list of other books faces the title."""
    later = FRONT[FRONT.index(kind) + 1 :]
    if kind == "half-title":
        return 0
    return next((index for index, each in enumerate(front) if each.kind in later), len(front))


def _filled_in(book: Manuscript, paragraph: Paragraph) -> Paragraph:
    """Puts the details in the place of a new copyright page's own words."""
    if paragraph.anchors:
        return paragraph
    if paragraph.text == ALL_RIGHTS and book.details.rights:
        return Paragraph(book.details.rights)
    if NO_NAME in paragraph.text and not book.options.author:
        notify(f"The copyright page still says {NO_NAME}. Give the book an author.")
    elif NO_NAME in paragraph.text:
        named = paragraph.text.replace(NO_NAME, book.options.author)
        return paragraph._replace(text=in_place_of(paragraph.text, named))
    return paragraph


def _imprint(book: Manuscript, isbn: str) -> list[str]:
    """Gives the lines that the details add to a copyright page."""
    lines = [book.details.rights, book.details.publisher, isbn and f"ISBN {isbn}"]
    return [line for line in lines if line]


def _is_in(line: str, said: str) -> bool:
    """Tells whether the writer's own copyright page has a line already."""
    if line.startswith("ISBN "):
        return digits_of(line.removeprefix("ISBN ")) in digits_of(said)
    return any(find_all(said, line, whole_words=True))
