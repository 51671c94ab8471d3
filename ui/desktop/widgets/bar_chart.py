"""A chart of bars through a book, each of which leads to its place."""

from bisect import bisect_right
from itertools import accumulate, pairwise
from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from taleloom.ui.desktop.widgets.basic import tip_text

LEAST_HEIGHT = 70
SCALE_WIDTH = 46
GAP = 6
SHADE_ALPHA = 14
STEPS = {Qt.Key.Key_Left.value: -1, Qt.Key.Key_Right.value: 1}


class Bar(NamedTuple):
    """One bar, which is as wide as its share of the book's words."""

    position: int  # in the story
    words: int
    value: float
    tip: str


class BarChart(QWidget):
    """Bars in the order of the book, over a shade for every other chapter."""

    chosen = Signal(int)  # a position in the story

    def __init__(
        self, name: str, bars: list[Bar], chapters: list[int], top: float, scale: str
    ) -> None:
        """Builds a chart of some bars.

        `chapters` has the words of each. `top` fills the height, and `scale` words a value.
        """
        super().__init__()
        self.bars = bars
        self._chapters = chapters
        self._scale = scale
        self._top = top or 1
        self._edges = [0, *accumulate(bar.words for bar in bars)]
        self._current = -1
        self.setAccessibleName(name)
        self.setMinimumHeight(LEAST_HEIGHT)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draws the chapters' shades and the bars."""
        painter = QPainter(self)
        palette = self.palette()
        painter.translate(SCALE_WIDTH, 0)
        scale = (self.width() - SCALE_WIDTH) / max(1, self._edges[-1])
        shade = palette.text().color()
        shade.setAlpha(SHADE_ALPHA)
        edges = [0, *accumulate(self._chapters)]
        for start, end in list(pairwise(edges))[::2]:
            painter.fillRect(QRectF(start * scale, 0, (end - start) * scale, self.height()), shade)
        for index, bar in enumerate(self.bars):
            height = max(1, min(1, bar.value / self._top) * self.height())
            width = bar.words * scale
            area = QRectF(
                self._edges[index] * scale, self.height() - height, max(1, width - 1), height
            )
            painter.fillRect(area, palette.text() if index == self._current else palette.link())
        painter.resetTransform()
        painter.setPen(palette.placeholderText().color())
        for share in [0.5, 1]:
            level = QRectF(0, (1 - share) * self.height(), SCALE_WIDTH - GAP, self.height())
            painter.drawText(
                level, Qt.AlignmentFlag.AlignRight, self._scale.format(share * self._top)
            )

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Tells of the bar under the pointer."""
        if self.bars:
            words = (
                (event.position().x() - SCALE_WIDTH)
                / (self.width() - SCALE_WIDTH)
                * self._edges[-1]
            )
            self._point_at(bisect_right(self._edges, words) - 1)
            QToolTip.showText(event.globalPosition().toPoint(), self.toolTip(), self)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """Goes to the place of the bar that was clicked."""
        self.mouseMoveEvent(event)
        if self.bars:
            self.chosen.emit(self.bars[self._current].position)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Goes to the place of the bar on the left or the right."""
        if self.bars and event.key() in STEPS:
            self._point_at(self._current + STEPS[event.key()])
            self.chosen.emit(self.bars[self._current].position)
        else:
            super().keyPressEvent(event)

    def _point_at(self, index: int) -> None:
        """Marks the bar with an index, or the nearest."""
        self._current = min(max(0, index), len(self.bars) - 1)
        self.setToolTip(tip_text(self.bars[self._current].tip))
        self.setAccessibleDescription(self.bars[self._current].tip)
        self.update()
