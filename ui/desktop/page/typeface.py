"""How the page sets each kind of paragraph."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPalette, QTextBlockFormat, QTextCharFormat

from taleloom.app.story.content.comment_values import comment_from
from taleloom.app.story.content.pictures import MARK
from taleloom.app.story.content.suggestion_values import suggestion_from
from taleloom.app.story.outline.lines import ROLES
from taleloom.app.text.styled import Style
from taleloom.ui.desktop.page.paragraphs import CHANGED, Paragraph
from taleloom.ui.desktop.widgets.theme import pen_colour


class _Heading(NamedTuple):
    """How a heading of one rank is set."""

    scale: float  # of its font against the text's
    lines_above: float
    lines_below: float


HEADINGS = {
    "part": _Heading(scale=1.75, lines_above=2.4, lines_below=1.2),
    "chapter": _Heading(scale=1.45, lines_above=2.0, lines_below=1.0),
    "scene": _Heading(scale=1.05, lines_above=1.1, lines_below=0.4),
}
INDENT = 1.5  # ems, of a paragraph's first line
SET_IN = 2.4  # ems, on each side of a quotation or of verse
AROUND = 0.6  # lines around what is set apart, and between spaced paragraphs
LEFT_OUT_ALPHA = 200
COMMENT_COLOUR = QColor(235, 185, 50, 70)
LORE_COLOUR = QColor(150, 100, 220, 40)
FOOTNOTE_COLOUR = QColor(60, 175, 120, 70)
CLASH_COLOUR = QColor(235, 110, 40, 55)
MOVE_ALPHA = 22
BREAK_SPACING = 245  # per cent, for the signs of a scene break
SPACED_BREAK_SPACING = 160  # for one that has spaces of its own
MOST_PICTURES = 16  # on a line that is centred for them


@dataclass(frozen=True)
class Typeface:
    """The page's font, colours and spacing, from which Qt's formats are made."""

    font: QFont = field(default_factory=QFont)
    palette: QPalette = field(default_factory=QPalette)
    indents: bool = True  # or else there is space between paragraphs
    line_spacing: float = 1.5  # in ems
    marks_model: bool = False

    @cached_property
    def em(self) -> float:
        """The font's size in pixels."""
        return self.font.pointSizeF() * QFontMetricsF(self.font).fontDpi() / 72

    @property
    def line(self) -> float:
        """The distance in pixels from one line to the next."""
        return self.em * self.line_spacing

    def of_paragraph(self, paragraph: Paragraph) -> QTextBlockFormat:
        """Gives a paragraph's layout: its line spacing, margins, indent and alignment."""
        layout = QTextBlockFormat()
        look = paragraph.look
        line = self.line
        leading = round(line - QFontMetricsF(self.font).height())  # whole pixels, or lines jitter
        layout.setLineHeight(leading, QTextBlockFormat.LineHeightTypes.LineDistanceHeight.value)
        is_picture = bool(paragraph.text) and not MARK.sub("", paragraph.text[:MOST_PICTURES])
        carries_on = paragraph.runs_on or look == "verse"
        if look in HEADINGS:
            layout.setHeadingLevel(ROLES.index(look) + 1)
            layout.setTopMargin(round(HEADINGS[look].lines_above * line))
            layout.setBottomMargin(round(HEADINGS[look].lines_below * line))
        elif look == "break" or is_picture:
            layout.setTopMargin(round(AROUND * line))
            layout.setBottomMargin(round(AROUND * line))
        elif paragraph.opens or not (self.indents or carries_on):
            layout.setTopMargin(round(AROUND * line))
        elif (
            not carries_on
            and look not in ("centred", "epigraph")
            and not paragraph.text[:1].isspace()
        ):
            layout.setTextIndent(INDENT * self.em)
        if look in ("quote", "verse"):
            inset = SET_IN * self.em
            hanging = inset / 2 if look == "verse" else 0  # for a line that turns over
            layout.setLeftMargin(inset + hanging)
            layout.setRightMargin(inset)
            if hanging:
                layout.setTextIndent(-hanging)
        if look == "epigraph":
            layout.setLeftMargin(3 * SET_IN * self.em)
            layout.setRightMargin(SET_IN * self.em)
        if look in ("part", "chapter", "break", "centred") or is_picture:
            layout.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        return layout

    def of_letters(self, paragraph: Paragraph) -> QTextCharFormat:
        """Gives the format that all the letters of a paragraph share, such as a heading's size."""
        letters = QTextCharFormat()
        if paragraph.look in HEADINGS:
            letters.setFontPointSize(self.font.pointSizeF() * HEADINGS[paragraph.look].scale)
            letters.setFontWeight(QFont.Weight.DemiBold.value)
        elif paragraph.look == "break":
            has_spaces = " " in paragraph.text
            letters.setForeground(self.palette.placeholderText())
            letters.setFontLetterSpacing(SPACED_BREAK_SPACING if has_spaces else BREAK_SPACING)
        return letters

    def of_span(self, style: Style, value: str = "") -> QTextCharFormat:
        """Gives the format that a style adds to the letters that have it."""
        letters = QTextCharFormat()
        if style == "italic":
            letters.setFontItalic(True)
        elif style == "bold":
            letters.setFontWeight(QFont.Weight.Bold.value)
        elif style == "footnote":
            letters.setUnderlineStyle(QTextCharFormat.UnderlineStyle.DotLine)
            letters.setBackground(FOOTNOTE_COLOUR)
        elif style == "comment" and comment_from(value).lore:
            letters.setBackground(LORE_COLOUR)
        elif style == "comment" and not comment_from(value).is_resolved:
            letters.setBackground(COMMENT_COLOUR)
        elif style in CHANGED:
            self._mark_change(letters, style, value)
        elif style == "unread":
            colour = self.palette.placeholderText().color()
            colour.setAlpha(LEFT_OUT_ALPHA)
            letters.setForeground(colour)
        elif style == "model" and self.marks_model:
            letters.setForeground(self.palette.link())
        return letters

    def _mark_change(self, letters: QTextCharFormat, style: Style, value: str) -> None:
        """Strikes or underlines suggested words in their author's colour, and tints a clash."""
        suggestion = suggestion_from(value)
        colour = pen_colour(suggestion.pen)
        letters.setForeground(colour)
        if style == "added":
            letters.setFontUnderline(True)
        else:
            letters.setFontStrikeOut(True)
        if suggestion.is_clash:
            letters.setBackground(CLASH_COLOUR)
        elif style == "moved" or suggestion.is_move:
            colour.setAlpha(MOVE_ALPHA)
            letters.setBackground(colour)
