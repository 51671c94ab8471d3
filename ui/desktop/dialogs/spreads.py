"""Shows a PDF's facing pages while its options are being chosen."""

import threading
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QSlider, QWidget

from taleloom.app.formats.write import pdf
from taleloom.app.formats.write.manuscript import Manuscript
from taleloom.app.formats.write.pdf_pages import page_count, page_picture
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.notices import showing_notices
from taleloom.ui.desktop.widgets.basic import column, faint_label, named, push_button, row

WHOLE_AFTER_MILLISECONDS = 700  # without another choice
SETTING = "These are the first pages. The rest are being set…"
AROUND = 12  # pixels


class Sheets(QWidget):
    """Two pages side by side. Either may be missing."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.document = b""
        self.indexes: list[int | None] = []  # of the left page and the right one

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draws the pages as large as they fit, against the spine."""
        ratio = self.devicePixelRatioF()
        middle = self.width() // 2
        room = (round((middle - AROUND) * ratio), round((self.height() - 2 * AROUND) * ratio))
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().mid())
            for is_right, index in enumerate(self.indexes):
                if index is None or min(room) < 1:
                    continue
                page = page_picture(self.document, index, *room)
                image = QImage(
                    page.tobytes(), *page.size, 3 * page.width, QImage.Format.Format_RGB888
                )
                width = page.width / ratio
                height = page.height / ratio
                left = middle + 1 if is_right else middle - width
                painter.drawImage(QRectF(left, (self.height() - height) // 2, width, height), image)


class Spreads(QWidget):
    """The pages of a book as they will be. The first come at once, and the rest soon after."""

    shown = Signal()
    _set = Signal(object, bytes, str)  # a manuscript, its PDF, and what there is to say of it

    def __init__(self) -> None:
        super().__init__()
        self.sheets = Sheets()
        self.slider = named("Pages", QSlider(Qt.Orientation.Horizontal))
        self.slider.setPageStep(1)
        self.slider.valueChanged.connect(self._turn)
        self.about = faint_label("")
        self.about.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        back = push_button("Back", lambda: self.slider.setValue(self.slider.value() - 1))
        on = push_button("Next", lambda: self.slider.setValue(self.slider.value() + 1))
        column(self, self.sheets, row(back, self.slider, on), self.about, stretch={self.sheets: 1})
        self.pages = 0
        self.is_whole = False
        self._book: Manuscript | None = None
        self._wanted = 1  # the spread that the writer has turned to
        self._dropped = threading.Event()
        self._threads = [ThreadPoolExecutor(1), ThreadPoolExecutor(1)]  # so neither job waits
        self._later = QTimer(self, singleShot=True, interval=WHOLE_AFTER_MILLISECONDS)
        self._later.timeout.connect(self._set_whole)
        self._set.connect(self._take)

    def show_book(self, book: Manuscript) -> None:
        """Has a book set, in place of any that is being set."""
        self.drop()
        self._book = book
        self._dropped = threading.Event()
        self.is_whole = False
        self._start(self._threads[0], partial(_first_pages, book))

    def drop(self) -> None:
        """Gives up any setting that has not begun, and the result of any that has."""
        self._book = None
        self._dropped.set()
        self._later.stop()

    def _set_whole(self) -> None:
        """Has all of the book set."""
        if not (book := self._book):
            return

        def whole() -> tuple[bytes, str]:
            """Gives the PDF, and all that an export would tell of it."""
            told: list[str] = []
            with showing_notices(told.append):
                return pdf.write(book, book.cover), " ".join(told)

        self._start(self._threads[1], whole)

    def _start(self, thread: ThreadPoolExecutor, make: Callable[[], tuple[bytes, str]]) -> None:
        """Queues the setting of the present book."""
        book = self._book
        dropped = self._dropped

        def run() -> None:
            """Sets it, unless another has been chosen meanwhile."""
            if dropped.is_set():
                return
            document = b""
            try:
                document, told = make()
            except TaleloomError as error:
                told = str(error)
            except Exception as error:  # whatever broke, the writer must not wait for pages
                traceback.print_exc()
                told = f"The pages could not be set: {error!r}"
            with suppress(RuntimeError):  # the dialog has closed
                self._set.emit(book, document, told)

        thread.submit(run)

    def _take(self, book: Manuscript, document: bytes, told: str) -> None:
        """Shows a PDF, if it is that of the present choices."""
        if book is not self._book:
            return
        self.sheets.document = document
        self.pages = page_count(document) if document else 0
        self.is_whole = told != SETTING
        self.about.setText(told or f"{self.pages:,} pages.")
        wanted = self._wanted
        self.slider.setMaximum(self.pages // 2)
        self.slider.setValue(wanted)
        self._turn()
        self._wanted = wanted
        if not self.is_whole:
            self._later.start()
        self.shown.emit()

    def _turn(self) -> None:
        """Shows the spread that the slider is at. The first page faces none."""
        self._wanted = self.slider.value()
        pair = [2 * self._wanted - 1, 2 * self._wanted]
        if self._book and self._book.is_right_to_left:
            pair.reverse()
        self.sheets.indexes = [index if 0 <= index < self.pages else None for index in pair]
        self.sheets.update()


def _first_pages(book: Manuscript) -> tuple[bytes, str]:
    """Gives the PDF of a book's first pages. What there is to tell waits for the whole."""
    with showing_notices(lambda notice: None):
        return pdf.sample(book, book.cover), SETTING
