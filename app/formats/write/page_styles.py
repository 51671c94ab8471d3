"""How a book's pages look, in Word, OpenDocument and PDF alike. Lengths are in points."""

import io
from collections.abc import Iterator
from typing import Literal, NamedTuple

from taleloom.app.formats.write.manuscript import Manuscript
from taleloom.app.formats.write.options import Paper
from taleloom.app.formats.write.paragraphs import Paragraph
from taleloom.app.language.guessing import UNKNOWN_LANGUAGE
from taleloom.app.story.content.pictures import StoredPicture

FONT = "Times New Roman"
SIZE = 12
PAPERS: dict[Paper, tuple[float, float, float]] = {  # width, height and margin
    "letter": (612, 792, 72),
    "a4": (595.3, 841.9, 72),
    "a5": (419.5, 595.3, 54),
    "5x8": (360, 576, 50.4),
    "5.25x8": (378, 576, 52.2),
    "5.5x8.5": (396, 612, 54),
    "6x9": (432, 648, 54),
}
ON_LETTER = {"en", "en-US", "en-CA", "fr-CA", "es-MX", "es-US"}
POINTS_A_PIXEL = 0.75
LONGEST_IN_HEADER = 40
SUFFIXES_OF_NAMES = {"Jr", "Jr.", "Sr", "Sr.", "II", "III", "IV"}


class ParagraphStyle(NamedTuple):
    """How one kind of paragraph is set."""

    size: float = SIZE
    align: Literal["start", "center", "end"] = "start"
    indent: float = 0  # of the first line
    inset: float = 0  # on both sides
    above: float = 0
    below: float = 0
    spacing: float = 1
    level: int = 0  # in the outline
    starts_page: bool = False
    keeps_with_next: bool = False


class Page(NamedTuple):
    """The size of a page, and the margin on each of its sides."""

    width: float
    height: float
    margin: float

    @classmethod
    def of(cls, book: Manuscript, usual: Paper | None = None) -> "Page":
        """Gives the page that the writer chose, or else `usual`, or the language's office paper."""
        office: Paper = "letter" if book.language in ON_LETTER else "a4"
        return cls(*PAPERS[book.options.paper or usual or office])

    def fitted(self, picture: StoredPicture) -> tuple[float, float]:
        """Gives a picture's width and height, small enough to fit under a chapter's heading."""
        from PIL import Image

        width, height = Image.open(io.BytesIO(picture.data)).size
        widest = 0.8 * (self.width - 2 * self.margin)
        tallest = 0.6 * (self.height - 2 * self.margin)
        scale = min(POINTS_A_PIXEL, widest / width, tallest / height)
        return width * scale, height * scale


def styles_for(book: Manuscript, page: Page) -> dict[str, ParagraphStyle]:
    """Gives the paragraph styles of a book or a submission, by their names in Word."""
    drop = round((page.height - 2 * page.margin) / 4)
    centred = ParagraphStyle(align="center")
    heading = centred._replace(keeps_with_next=True)
    if book.options.manuscript:
        first = body = ParagraphStyle(indent=36, spacing=2)
        quote = body._replace(indent=18, inset=36)
        verse = quote._replace(indent=0, below=24)
        scene = gap = heading._replace(spacing=2)
        part = chapter = scene._replace(above=drop, below=24, starts_page=True)
        author = centred._replace(spacing=2)
        title = author._replace(above=drop)
        footnote = ParagraphStyle()
    else:
        first = ParagraphStyle(spacing=1.2)
        body = first._replace(indent=14)
        gap = heading._replace(above=10, below=10)
        quote = verse = first._replace(inset=28, above=8, below=8)
        part = heading._replace(size=22, above=drop, below=30, starts_page=True)
        chapter = part._replace(size=17, above=drop // 2, below=24)
        scene = heading._replace(size=13, above=18, below=9)
        author = centred._replace(size=16)
        title = author._replace(size=28, above=drop, below=20)
        footnote = ParagraphStyle(size=10)
    ranks = [chapter, scene, scene] if _has_chapters_on_top(book) else [part, chapter, scene]
    return {
        **{f"Heading {level}": style._replace(level=level) for level, style in enumerate(ranks, 1)},
        "Body Text": body,
        "First Paragraph": first,
        "Quote": quote,
        "Verse": verse,
        "Epigraph": quote._replace(indent=0, inset=2 * quote.inset),
        "Centred Text": first._replace(
            align="center", indent=0, above=quote.above, below=quote.below
        ),
        "Scene Break": gap,
        "Figure": centred._replace(above=10, below=10),
        "Title": title,
        "Author": author,
        "Contact": ParagraphStyle(),
        "Word Count": author._replace(above=24),
        "Header": ParagraphStyle(align="end"),
        "Footer": centred._replace(size=10),
        "Footnote Text": footnote,
    }


def _has_chapters_on_top(book: Manuscript) -> bool:
    """Tells whether the first level of heading is that of chapters, and not that of parts."""
    for paragraph in book.paragraphs:
        if paragraph.level == 1 and paragraph.look != "part":
            return True
        if paragraph.level == 2 and paragraph.look == "scene":
            return True
    return False


def style_after(name: str, style: ParagraphStyle) -> str | None:
    """Names the style that a word processor gives the next paragraph, if it is another."""
    if style.keeps_with_next:
        return "First Paragraph"
    return "Body Text" if name == "First Paragraph" else None


def title_page(book: Manuscript) -> list[tuple[str, Paragraph]]:
    """Gives the title page's paragraphs, each after the name of its style."""
    author = book.options.author
    lines = [("Title", book.title), ("Author", author)]
    if book.options.manuscript:
        contact = "\n".join(filter(None, [author, book.options.contact]))
        by = f"by {author}" if author and _is_english(book) else author
        lines = [
            ("Contact", contact),
            ("Title", book.title),
            ("Author", by),
            ("Word Count", word_count(book)),
        ]
    return [(style, Paragraph(text)) for style, text in lines if text or style == "Title"]


def body(book: Manuscript) -> Iterator[tuple[str, Paragraph]]:
    """Yields the paragraphs of the text, each after the name of its style."""
    style = ""
    for paragraph in book.written_paragraphs:
        if paragraph.level:
            style = f"Heading {paragraph.level}"
        elif paragraph.look == "break":
            style = "Scene Break"
            if book.options.manuscript:
                paragraph = paragraph._replace(text="#")
        elif paragraph.look == "centred":
            style = "Centred Text"
        elif paragraph.look != "body":
            style = paragraph.look.title()
        elif not paragraph.words:
            style = "Figure"
        else:
            goes_on = style in ("Body Text", "First Paragraph", "Quote", "Verse")
            style = "Body Text" if goes_on else "First Paragraph"
        yield style, paragraph


def word_count(book: Manuscript) -> str:
    """Gives the line that states a submission's length, such as “about 80,000 words”.

    It is rounded as agents expect: a novel's to the thousand, and a story's to the hundred.
    """
    if book.words < 1000:
        return "1 word" if book.words == 1 else f"{book.words} words"
    unit = 1000 if book.words >= 17_500 else 100
    rounded = (book.words + unit // 2) // unit * unit
    return f"about {rounded:,} words"


def running_header(book: Manuscript) -> str:
    """Gives a submission's header, “Surname / Title / ”, which the page's number follows."""
    names = [name for name in book.options.author.split() if name not in SUFFIXES_OF_NAMES]
    title = book.title
    if len(title) > LONGEST_IN_HEADER:
        title = title[: LONGEST_IN_HEADER + 1].rsplit(" ", 1)[0].rstrip(",:;")
    if not names:
        return f"{title} / "
    surname = names[-1].rstrip(",")[:LONGEST_IN_HEADER]
    return f"{surname} / {title} / "


def _is_english(book: Manuscript) -> bool:
    """Tells whether the book is in English, or in no known language."""
    return book.language.partition("-")[0] in ("en", UNKNOWN_LANGUAGE)
