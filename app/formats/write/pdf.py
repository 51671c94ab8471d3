"""Writes a PDF: a book to read, one for a printer, or a submission."""

import re
from collections.abc import Iterable
from typing import Any

from taleloom.app.formats.write import page_styles
from taleloom.app.formats.write.designs import DESIGNS
from taleloom.app.formats.write.manuscript import Manuscript
from taleloom.app.formats.write.page_styles import Page
from taleloom.app.formats.write.paragraphs import Paragraph
from taleloom.app.formats.write.pdf_pages import page_count
from taleloom.app.formats.write.pdf_pieces import (
    described,
    described_section,
    listed_section,
    picture_name,
)
from taleloom.app.formats.write.printing import check_for_printer, without_transparency
from taleloom.app.formats.write.sections import Section, lines_below_title, sections_of
from taleloom.app.formats.write.trims import Layout
from taleloom.app.formats.write.typesetter import Typesetter
from taleloom.app.story.content.pictures import MARK, StoredPicture, marks_in
from taleloom.app.story.notes.details import checked_isbn
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.notices import notify

MOST_CHARACTERS = 15_000_000
LONGEST_PARAGRAPH = 100_000
MOST_NAMED = 8
SAMPLE_CHARACTERS = 14_000


def write(book: Manuscript, cover: StoredPicture | None = None) -> bytes:
    """Has Typst set the book as a PDF, and warns of what a reader or a printer would miss."""
    texts = _texts(book)
    typesetter = Typesetter(book)
    if book.options.manuscript:
        pdf = _submission(book, typesetter, page_styles.body(book))
    else:
        pdf = _Designed(book, typesetter, cover).whole()
    if undrawn := typesetter.undrawn(MARK.sub("", "".join(texts))):
        _warn_of_undrawn(undrawn)
    return pdf


def sample(book: Manuscript, cover: StoredPicture | None = None) -> bytes:
    """Sets only the first pages of a book, which is quick. Its contents lack the later numbers."""
    _texts(book)
    if not book.options.manuscript:
        return _Designed(book, Typesetter(book), cover).beginning()
    body = list(page_styles.body(book))
    count = _count_in_sample([paragraph for _, paragraph in body], SAMPLE_CHARACTERS)
    return _submission(book, Typesetter(book), body[:count])


class _Designed:
    """A book in its design, on its pages."""

    def __init__(
        self, book: Manuscript, typesetter: Typesetter, cover: StoredPicture | None
    ) -> None:
        self._book = book
        self._typesetter = typesetter
        options = book.options
        self._cover = None if options.for_printer else cover
        is_american = options.for_printer and book.language in page_styles.ON_LETTER
        self._page = Page.of(book, usual="5.5x8.5" if is_american else "a5")
        self._design = DESIGNS[options.design]
        self._sections = sections_of(book, checked_isbn(options.isbn) or book.details.isbn)
        self._layout = Layout.of(self._page, self._design)
        if options.for_printer:
            lengths = [len(each.text) for each in book.paragraphs]
            pages = self._layout.likely_pages(lengths, len(self._sections))
            self._layout = self._layout.bound(pages)

    def whole(self) -> bytes:
        """Sets all of it, and again if its true length calls for another gutter."""
        pdf = self._set(self._sections)
        if self._book.options.for_printer:
            pages = page_count(pdf)
            if (bound := self._layout.bound(pages)) != self._layout:
                self._layout = bound
                pdf = self._set(self._sections)
            check_for_printer(self._book, self._page, pages)
        return pdf

    def beginning(self) -> bytes:
        """Sets the front matter and the first pages of the story."""
        chosen = []
        room = SAMPLE_CHARACTERS
        for section in self._sections:
            paragraphs = section.paragraphs[: _count_in_sample(section.paragraphs, room)]
            chosen.append(Section(section.kind, section.side, section.heading, paragraphs))
            room -= sum(len(each.text) for each in paragraphs) + SAMPLE_CHARACTERS // 20
            if room <= 0:
                break
        return self._set(chosen)

    def _set(self, sections: list[Section]) -> bytes:
        """Sets the first sections of the book, or all of them."""
        book = self._book
        for_printer = book.options.for_printer
        listed = [(index, each) for index, each in enumerate(self._sections) if each.is_listed]
        data = {
            **_title_lines(book),
            "description": book.details.description,
            "for_printer": for_printer,
            "is_right_to_left": book.is_right_to_left,
            "has_cover": bool(self._cover),
            "design": self._design._asdict(),
            "layout": self._layout._asdict(),
            "sections": [described_section(book, self._page, each) for each in sections],
            "contents": [listed_section(book, self._page, index, each) for index, each in listed],
        }
        headings = [each.heading for each in sections if each.heading]
        shown = [*headings, *(paragraph for each in sections for paragraph in each.paragraphs)]
        pictures = _pictures(book, shown)
        if for_printer:
            pictures = {name: without_transparency(each) for name, each in pictures.items()}
        pictures["cover"] = self._cover.data if self._cover else b""
        return self._typesetter.run("book.typ", "pdf", data, **pictures)


def _title_lines(book: Manuscript) -> dict[str, str]:
    """Gives the words of the title page, with curled apostrophes if the book has those."""
    lines = {"title": book.title, **lines_below_title(book)}
    if "’" not in book.whole_text:
        return lines
    return {name: re.sub(r"(?<=\w)'", "’", line) for name, line in lines.items()}


def _submission(
    book: Manuscript, typesetter: Typesetter, paragraphs: Iterable[tuple[str, Paragraph]]
) -> bytes:
    """Sets some paragraphs, each after the name of its style, as agents ask for them."""
    page = Page.of(book)
    body = list(paragraphs)
    styles = page_styles.styles_for(book, page)
    data: dict[str, Any] = {
        "title": book.title,
        "authors": [book.options.author] if book.options.author else [],
        "page": page,
        "header": page_styles.running_header(book),
        "styles": {name: style._asdict() for name, style in styles.items()},
        "title_page": [described(book, page, *each) for each in page_styles.title_page(book)],
        "body": [described(book, page, *each) for each in body],
    }
    pictures = _pictures(book, [paragraph for _, paragraph in body])
    return typesetter.run("submission.typ", "pdf", data, **pictures)


def _pictures(book: Manuscript, paragraphs: list[Paragraph]) -> dict[str, bytes]:
    """Gives the files of the pictures in some paragraphs, by their names."""
    marks = (mark for each in paragraphs for mark in marks_in(each.text))
    return {picture_name(mark): book.pictures[mark].data for mark in marks}


def _count_in_sample(paragraphs: list[Paragraph], room: int) -> int:
    """Counts the first paragraphs, up to the one that fills so many characters."""
    for count, paragraph in enumerate(paragraphs, 1):
        room -= len(paragraph.text)
        if room <= 0:
            return count
    return len(paragraphs)


def _texts(book: Manuscript) -> list[str]:
    """Lists all that is to be set, or refuses it if it is too long."""
    details = book.details
    texts = [book.title, book.options.author, book.options.contact]
    texts += [details.subtitle, details.series, details.publisher, details.rights]
    texts += [paragraph.text for paragraph in book.paragraphs]
    texts += [note.words for note in book.anchors("footnote")]
    _check_length(texts)
    return texts


def _check_length(texts: list[str]) -> None:
    """Refuses a book, or a paragraph, that is too long to be set."""
    if sum(map(len, texts)) > MOST_CHARACTERS:
        raise TaleloomError(
            f"A PDF takes up to {MOST_CHARACTERS:,} characters. Choose fewer chapters."
        )
    longest = max(texts, key=len)
    if len(longest) > LONGEST_PARAGRAPH:
        raise TaleloomError(
            f"In a PDF, a paragraph takes up to {LONGEST_PARAGRAPH:,} characters. "
            f"Divide the one that begins “{' '.join(longest[:40].split())}”."
        )


def _warn_of_undrawn(characters: list[str]) -> None:
    """Tells the writer which characters the PDF shows as boxes."""
    named = ", ".join(map(_with_code_point, characters[:MOST_NAMED]))
    more = f" and {len(characters) - MOST_NAMED:,} more" if len(characters) > MOST_NAMED else ""
    notify(
        f"No font on this computer has {named}{more}, so the PDF shows boxes instead. "
        "Install a font that has them, such as one of Noto's, and export again."
    )


def _with_code_point(character: str) -> str:
    """Names a character as in “é U+00E9”, or by its code point alone if it is not printable."""
    code_point = f"U+{ord(character):04X}"
    return f"{character} {code_point}" if character.isprintable() else code_point
