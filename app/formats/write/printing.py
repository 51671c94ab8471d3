"""What a printer asks of a book's pictures and its length, and what its cover needs to know."""

import io

from PIL import Image

from taleloom.app.formats.write.manuscript import Manuscript
from taleloom.app.formats.write.page_styles import Page
from taleloom.app.formats.write.trims import FEWEST_PAGES, INCH, MOST_PAGES, spine_inches
from taleloom.app.story.content.pictures import marks_in
from taleloom.backends.system.notices import notify

LEAST_DOTS = 300  # an inch
MILLIMETRES = 25.4
MOST_NAMED = 12


def without_transparency(data: bytes) -> bytes:
    """Gives a picture's file, with white behind whatever is transparent."""
    picture = Image.open(io.BytesIO(data))
    if not picture.has_transparency_data:
        return data
    white = Image.new("RGBA", picture.size, "white")
    file = io.BytesIO()
    Image.alpha_composite(white, picture.convert("RGBA")).convert("RGB").save(file, "png")
    return file.getvalue()


def check_for_printer(book: Manuscript, page: Page, pages: int) -> None:
    """Tells the writer the spine's width, and names whatever a printer may refuse."""
    widths = (
        f"{inches:.3f} in ({inches * MILLIMETRES:.1f} mm) on {paper} paper"
        for paper, inches in spine_inches(pages).items()
    )
    notify(f"The book has {pages:,} pages. Its spine is about {', or '.join(widths)}.")
    if not FEWEST_PAGES <= pages <= MOST_PAGES:
        notify(f"Kindle Direct Publishing binds from {FEWEST_PAGES} to {MOST_PAGES} pages.")
    if coarse := _coarse_pictures(book, page):
        more = f"; and {len(coarse) - MOST_NAMED:,} more" if len(coarse) > MOST_NAMED else ""
        named = "; ".join(coarse[:MOST_NAMED])
        notify(f"Print needs {LEAST_DOTS} dpi, so these pictures are too coarse: {named}{more}.")


def _coarse_pictures(book: Manuscript, page: Page) -> list[str]:
    """Names each picture that has too few dots at its printed size, by its number and place."""
    places: dict[str, str] = {}
    heading = "the opening"
    for paragraph in book.paragraphs:
        if paragraph.starts_page and paragraph.words:
            heading = f"“{paragraph.words}”"
        for mark in marks_in(paragraph.text):
            places.setdefault(mark, heading)
    coarse = []
    for number, (mark, place) in enumerate(places.items(), 1):
        picture = book.pictures[mark]
        width, _ = page.fitted(picture)
        dots = round(Image.open(io.BytesIO(picture.data)).width * INCH / width)
        if dots < LEAST_DOTS:
            coarse.append(f"picture {number}, in {place}, has {dots} dpi")
    return coarse
