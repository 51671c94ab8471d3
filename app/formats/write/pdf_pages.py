"""Counts and draws the pages of a PDF."""

import threading
from contextlib import closing
from typing import TYPE_CHECKING

import pypdfium2

if TYPE_CHECKING:
    from PIL.Image import Image

_one_at_a_time = threading.Lock()  # as PDFium demands


def page_count(pdf: bytes) -> int:
    """Counts the pages."""
    with _one_at_a_time, closing(pypdfium2.PdfDocument(pdf)) as document:
        return len(document)


def page_picture(pdf: bytes, index: int, width: int, height: int) -> "Image":
    """Draws a page as large as fits in so many pixels."""
    with _one_at_a_time, closing(pypdfium2.PdfDocument(pdf)) as document:
        page = document[index]
        scale = min(width / page.get_width(), height / page.get_height())
        with closing(page.render(scale=scale)) as bitmap:
            picture: Image = bitmap.to_pil().convert("RGB")
        return picture
