"""Styled text to and from the clipboard, as word processors exchange it."""

import json
import re
from collections.abc import Iterator
from html import escape

from PySide6.QtCore import QMimeData, QUrl
from PySide6.QtGui import QFont, QTextBlock, QTextDocument, QTextFormat

from taleloom.app.story.content.comment_values import is_lore_change
from taleloom.app.story.content.pictures import without_marks
from taleloom.app.story.editing.formatting import look_of
from taleloom.app.story.outline.lines import BREAK, LONGEST_HEADING, ROLES, hashes_of
from taleloom.app.text.prose import plain_lines
from taleloom.app.text.styled import (
    EMPHASES,
    SET_APART,
    Span,
    Styled,
    cut,
    cut_at,
    joined,
    runs,
    styled,
)
from taleloom.ui.desktop.page.paragraphs import OBJECT, index_in

OWN = "application/x-taleloom-text"  # with pictures, comments and cards
LONGEST_HTML = 30_000_000  # characters, past which only the plain text is taken
SET_IN = 15  # pixels
MARGIN = re.compile(r"(margin-left: *)(\d*\.?\d+)(in|cm|mm|pt)(?=[^<>]{0,2000}>)")
PIXELS = {"in": 96, "cm": 38, "mm": 3.8, "pt": 1.3}  # to each unit
TAGS = {"part": "h1", "chapter": "h2", "scene": "h3"}
EMPHASIS_TAGS = {"italic": "i", "bold": "b"}
Property = QTextFormat.Property


def copied(text: Styled, chapter_hashes: int | None, story_id: str) -> QMimeData:
    """Packs styled text for the clipboard: as plain text, as HTML, and whole for Taleloom."""
    data = QMimeData()
    data.setText(without_marks(text))
    if len(text) <= LONGEST_HTML // 10:
        data.setHtml(f'<meta charset="utf-8">{_html(text, chapter_hashes)}')
    data.setData(OWN, json.dumps([text, text.spans, story_id]).encode())
    return data


def pasted(source: QMimeData, gap: str, story_id: str) -> str:
    """Gives the richest text that the clipboard holds, with `gap` between paragraphs of HTML.

    It is a `Styled`, unless the source is plain. Changes of another story's lore stay behind.
    """
    if source.hasFormat(OWN):
        letters, stored, *origin = json.loads(bytes(source.data(OWN).data()))
        spans = (Span(*span) for span in stored)
        is_own = origin == [story_id]
        return Styled(letters, (span for span in spans if is_own or not is_lore_change(span)))
    html = source.html()
    if 0 < len(html) <= LONGEST_HTML and (text := _from_html(html, gap)):
        return text
    return plain_lines(source.text())


def _html(text: Styled, chapter_hashes: int | None) -> str:
    """Writes styled text as HTML, with its headings, quotations, verse and breaks."""
    if "\n" not in text:
        return _inline_html(text)
    blocks: list[str] = []
    look_above = ""
    for line in _lines(text):
        look = look_of(line, chapter_hashes) if without_marks(line).strip() else ""
        hashes = hashes_of(line) if look in TAGS else 0
        words = _inline_html(cut(line, hashes + 1 if hashes else 0))
        if look == look_above == "verse":
            blocks[-1] = blocks[-1].replace("</p>", f"<br>{words}</p>")
        elif look in ("quote", "verse", "epigraph"):
            blocks.append(f"<blockquote><p>{words}</p></blockquote>")
        elif look in ("break", "centred"):
            blocks.append(f'<p align="center">{words}</p>')
        elif look:
            tag = TAGS.get(look, "p")
            blocks.append(f"<{tag}>{words}</{tag}>")
        look_above = look
    return "\n".join(blocks)


def _lines(text: Styled) -> list[Styled]:
    """Splits styled text into lines, each of which keeps its line break."""
    edges = [0]
    while edges[-1] < len(text):
        line_break = text.find("\n", edges[-1])
        edges.append(len(text) if line_break < 0 else line_break + 1)
    return cut_at(text, edges)


def _inline_html(line: str) -> str:
    """Writes one line as HTML, with its italics and bold and without its pictures."""
    parts = []
    for run, styles in runs(line, EMPHASES):
        html = escape(without_marks(run).strip("\n"), quote=False)
        if not html:
            continue
        for style in sorted(styles):
            tag = EMPHASIS_TAGS[style]
            html = f"<{tag}>{html}</{tag}>"
        parts.append(html)
    return "".join(parts)


class _SealedDocument(QTextDocument):
    """A document that reads no file that pasted HTML names."""

    def loadResource(self, kind: int, name: QUrl | str) -> None:
        """Refuses every picture and style sheet, by giving nothing."""


def _from_html(html: str, gap: str) -> Styled:
    """Reads HTML as styled text, with `gap` between its paragraphs."""
    document = _SealedDocument()
    document.setHtml(MARGIN.sub(_margin_in_pixels, html))
    blocks = [document.findBlockByNumber(number) for number in range(document.blockCount())]
    margins = [block.blockFormat().leftMargin() for block in blocks if block.text().strip()]
    least_margin = min(margins, default=0)
    parts: list[str] = []
    for block in blocks:
        text = _paragraph(block, least_margin)
        if not text.strip():
            continue
        if len(blocks) > 1:
            text = cut(text, 0, len(text.rstrip(" ")))
        set_apart = [span._replace(end=1) for span in text.spans if span.style in SET_APART]
        parts.append(text)
        parts.append(Styled(gap, set_apart))
    return joined(parts[:-1])


def _margin_in_pixels(margin: re.Match[str]) -> str:
    """Rewrites a margin of CSS in pixels, the only unit in which Qt reads one."""
    name, size, unit = margin.groups()
    return f"{name}{float(size) * PIXELS[unit]:.0f}px"


def _paragraph(block: QTextBlock, margin: float) -> Styled:
    """Reads one block as a break, a heading, a quotation, verse or plain text.

    One that is set in from the `margin` of the others is a quotation.
    """
    layout = block.blockFormat()
    if layout.hasProperty(Property.BlockTrailingHorizontalRulerWidth):
        return Styled(BREAK)
    letters = block.text().replace("\u2028", "\n")
    is_heading = layout.headingLevel() > 0 and len(letters) <= LONGEST_HEADING
    if is_heading:
        letters = letters.replace("\n", " ")
    text = _without_objects(Styled(letters, _emphasis(block, letters)))
    if is_heading:
        role = ROLES[min(layout.headingLevel(), len(ROLES)) - 1]
        not_bold = Styled(text, (span for span in text.spans if span.style != "bold"))
        return styled(not_bold, "heading", role)
    if layout.intProperty(Property.BlockQuoteLevel) or layout.leftMargin() >= margin + SET_IN:
        return styled(text, "verse" if "\n" in text else "quote")
    return text


def _without_objects(text: Styled) -> Styled:
    """Drops the characters that stand for the pictures of pasted HTML."""
    edges = [0]
    for found in re.finditer(OBJECT, text):
        edges += found.span()
    edges.append(len(text))
    return joined(cut_at(text, edges)[::2])


def _emphasis(block: QTextBlock, text: str) -> Iterator[Span]:
    """Gives the italic and the bold stretches of a block's text."""
    for run in block.textFormats():
        start = index_in(text, run.start)
        end = index_in(text, run.start + run.length)
        if run.format.fontItalic():
            yield Span(start, end, "italic")
        if run.format.fontWeight() >= QFont.Weight.DemiBold.value:
            yield Span(start, end, "bold")
