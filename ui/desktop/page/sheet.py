"""Brings Qt's document into line with the paragraphs that it is to show."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from PySide6.QtCore import QRect, QSignalBlocker
from PySide6.QtGui import QPainter, QTextCharFormat, QTextCursor, QTextDocument
from PySide6.QtWidgets import QTextEdit

from taleloom.app.story.history.steps import Edit
from taleloom.backends.interface.prefixes import common_length
from taleloom.ui.desktop.page import inline
from taleloom.ui.desktop.page.paragraphs import Paragraph, Paragraphs, for_qt, units
from taleloom.ui.desktop.page.typeface import Typeface


class _LineLayout(NamedTuple):
    """Where a line is drawn, and what tells whether the text around it has moved."""

    rect: QRect
    above: tuple[object, ...]  # stays the same if all above the line does
    below: tuple[object, ...]  # likewise for all below it


def cursor_over(document: QTextDocument, start: int, end: int) -> QTextCursor:
    """Gives a cursor that selects from one of Qt's places to another."""
    cursor = QTextCursor(document)
    cursor.setPosition(start)
    cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
    return cursor


def update_document(
    document: QTextDocument, old: list[Paragraph], new: Paragraphs, face: Typeface
) -> None:
    """Changes a document that shows the old paragraphs, so that it shows the new ones.

    Only what differs is touched, so a screen reader hears of one letter for one keystroke.
    """
    start, removed, inserted = Edit.between(document.toRawText(), new.shown)
    head = common_length(old, new.items)
    tail = common_length(old[head:][::-1], new.items[head:][::-1])
    changed = set(range(head, len(new.items) - tail))
    if removed or inserted:
        changed.update(range(new.number_at(start), new.number_at(start + len(inserted)) + 1))
    if not changed:
        return
    first = min(changed)
    last = max(changed)
    place = units(new.shown[:start])
    cursor = cursor_over(document, place, place + units(removed))
    cursor.beginEditBlock()
    is_within_one = len(old) == len(new.items) and first == last
    if is_within_one and _stays_plain(old[first], new.items[first]):
        cursor.insertText(inserted, QTextCharFormat())
    else:
        cursor.insertText(inserted)
        for number in range(first, last + 1):
            _format_paragraph(document, number, new.items[number], face)
    cursor.endEditBlock()


def draw_changed_ends(page: QTextEdit, paragraphs: Paragraphs, face: Typeface) -> None:
    """Draws a ¶ at the end of each paragraph that a suggestion would begin or join to the next."""
    painter = QPainter(page.viewport())
    for number, span in paragraphs.changed_ends:
        block = page.document().findBlockByNumber(number)
        end = block.position() + block.length() - 1
        rect = page.cursorRect(cursor_over(page.document(), end, end))
        letters = face.of_span(span.style, span.value)
        painter.setFont(letters.font().resolve(face.font))
        painter.setPen(letters.foreground().color())
        painter.drawText(rect.right() + 1, rect.top() + page.fontMetrics().ascent(), "¶")


@contextmanager
def redrawing_one_line(page: QTextEdit, place: int) -> Iterator[None]:
    """Redraws only the lines that move, when a block changes a few letters at a place.

    Qt would draw their whole paragraph.
    """
    before = _line_layout(page, place)
    with QSignalBlocker(page.document().documentLayout()):
        yield
    after = _line_layout(page, place)
    redrawn = page.viewport().rect()
    if after.above == before.above:
        redrawn.setTop(after.rect.top())
        if after.below == before.below:
            redrawn.setBottom(after.rect.bottom())
    page.viewport().update(redrawn)


def _line_layout(page: QTextEdit, place: int) -> _LineLayout:
    """Measures the line of the screen that holds one of Qt's places."""
    document = page.document()
    place = min(place, document.characterCount() - 1)
    cursor = cursor_over(document, place, place)
    block = cursor.block()
    rect = page.cursorRect(cursor)
    line = block.layout().lineForTextPosition(cursor.positionInBlock())
    start = 0
    length = 0
    if line.isValid():
        start = line.textStart()
        length = line.textLength()
    above = (block.blockFormatIndex(), block.next().blockFormatIndex(), rect.top(), start)
    below = (block.length() - start - length, document.size())
    return _LineLayout(rect, above, below)


def _stays_plain(old: Paragraph, new: Paragraph) -> bool:
    """Tells whether a paragraph is unstyled body text of which only letters have changed."""
    if new.spans or new.look != "body" or old._replace(text=new.text) != new:
        return False
    has_same_indent = old.text[:1] == new.text[:1]
    return has_same_indent and for_qt(new.text) == new.text


def _format_paragraph(
    document: QTextDocument, number: int, paragraph: Paragraph, face: Typeface
) -> None:
    """Gives a block of the document the layout, styles and pictures of its paragraph."""
    block = document.findBlockByNumber(number)
    block_start = block.position()
    letters = face.of_letters(paragraph)
    cursor = cursor_over(document, block_start, block_start + block.length() - 1)
    cursor.setBlockFormat(face.of_paragraph(paragraph))
    cursor.setBlockCharFormat(letters)
    cursor.setCharFormat(letters)
    shown = for_qt(paragraph.text)
    formats = [
        (span.start, span.end, face.of_span(span.style, span.value)) for span in paragraph.spans
    ]
    formats += inline.pictures_in(paragraph.text)
    for start, end, style in formats:
        first = block_start + units(shown[:start])
        last = block_start + units(shown[:end])
        cursor_over(document, first, last).mergeCharFormat(style)
