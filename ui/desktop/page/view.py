"""A view of the open story, set as a book. It shows the story and never changes it.

Qt's document holds only a stretch of a few screens around what is in view, so any length of book
costs the same. The cursor and the scroll bar are therefore counted in the story, and not in the
document.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from PySide6.QtCore import QPoint, QRect, Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QTextCursor
from PySide6.QtWidgets import QFrame, QTextEdit

from taleloom.app.story.editing.formatting import line_at
from taleloom.app.story.events import HistoryChanged, StoryEvent
from taleloom.app.story.history.steps import Edit
from taleloom.app.story.outline.entries import all_of
from taleloom.app.story.story import Story
from taleloom.app.story.suggestions.showing import BEFORE_ALL, Spot
from taleloom.app.text.styled import OF_SUGGESTIONS, Span, Styled, moved, only, without
from taleloom.backends.interface.prefixes import common_length
from taleloom.ui.desktop.page import inline
from taleloom.ui.desktop.page.book_bar import BookBar
from taleloom.ui.desktop.page.paragraphs import OBJECT, SEPARATOR, Paragraph, Paragraphs, index_in
from taleloom.ui.desktop.page.sheet import (
    cursor_over,
    draw_changed_ends,
    redrawing_one_line,
    update_document,
)
from taleloom.ui.desktop.page.typeface import Typeface
from taleloom.ui.desktop.state.open_story import OpenStory

HINT = "Begin your story here, then press Write."
COLUMN_EMS = 33
LEAST_COLUMN_EMS = 21  # beside a margin of comments
LEAST_MARGIN = 36
TOP_MARGIN = 40
BAR_WIDTH = 12
LINE_CHARACTERS = 80
SCREENS_HELD = 2.5  # on each side of the view's top
LEAST_REACH = 2000  # characters, likewise
MOST_REACHES = 6  # a stretch that has grown longer is cut back
REFILL_MILLISECONDS = 300  # after small edits
FIRST_OUTLINE_MILLISECONDS = 500  # so that the page is drawn first
SMALL_EDIT = 20  # characters, as of a keystroke or a token
LINES_BELOW = 2  # that are kept in view under the cursor
OUTLINE_STEPS = ("card", "move", "add", "split", "merge", "delete", "retitle", "restore")


class _Place(NamedTuple):
    """A position in the story, and how far below the top of the view its line stands."""

    position: int
    y: int


class PageView(QTextEdit):
    """The story's text on the screen, with a cursor, a selection and a scroll bar of its own.

    It follows every change of the story, whoever makes it.
    """

    moved = Signal()  # the cursor or the selection
    scrolled = Signal()  # or other text has come into view
    clicked = Signal()
    painted = Signal()

    def __init__(self, opened: OpenStory) -> None:
        super().__init__(undoRedoEnabled=False, tabChangesFocus=True, acceptRichText=False)
        self._opened = opened
        self.face = Typeface()
        self.is_typewriter = False
        self.last_edit_end = 0
        self._anchor = 0
        self._position = 0
        self._behind = (0, 0)  # suggested characters, of the anchor and of the cursor
        self._margin_width = 0
        self._is_updating = False  # Qt's signals then tell of nothing that the writer did
        self._left_out: list[Span] = []
        self._faint_lines: list[tuple[QPoint, str]] = []
        self._top = 0  # a position on the top line, when that was last asked for
        self._held_place: _Place | None = None
        self._pictures = inline.InlinePictures(self, opened)
        self._stretch = Paragraphs(Styled(), first=0, last=0)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.bar = BookBar(self)
        self.bar.jumped.connect(self._jump)
        self.setViewportMargins(0, 0, BAR_WIDTH, 0)  # or the page would be drawn whenever it is
        self.bar.sliderReleased.connect(self._update_bar)
        self._refill = QTimer(self, singleShot=True)  # not while Qt is still moving its cursor
        self._refill.timeout.connect(self._refill_if_short)
        self.verticalScrollBar().valueChanged.connect(self._follow_scrolling)
        self.cursorPositionChanged.connect(self._follow_qt_cursor)
        self.selectionChanged.connect(self._follow_qt_cursor)
        opened.edited.connect(self._follow_edit)
        opened.announced.connect(self._follow_cards)
        opened.switched.connect(self._show_story)
        opened.settled.connect(self._dim_left_out)
        self._show_story()
        # A story that has been open for a while does not settle again for a new view.
        QTimer.singleShot(FIRST_OUTLINE_MILLISECONDS, self, self._dim_if_outdated)

    @property
    def story(self) -> Story:
        """The story that is open."""
        return self._opened.story

    # The cursor and the selection

    @property
    def anchor(self) -> int:
        """The end of the selection that stays while the cursor moves."""
        return self._anchor

    @property
    def selection(self) -> tuple[int, int]:
        """The selection's start and end in the story. Without one, both are at the cursor."""
        return min(self._anchor, self._position), max(self._anchor, self._position)

    @property
    def has_selection(self) -> bool:
        """Whether any text is selected, in view or not."""
        return self._anchor != self._position

    @property
    def spots(self) -> tuple[Spot, Spot]:
        """The selection's start and end on the page, where they may be among suggested words."""
        start, end = sorted(self._ends, key=lambda spot: spot.order)
        return start, end

    @property
    def _ends(self) -> tuple[Spot, Spot]:
        """The anchor and the cursor."""
        return Spot(self._anchor, self._behind[0]), Spot(self._position, self._behind[1])

    def select(self, anchor: int, position: int) -> None:
        """Selects from an anchor to a new position of the cursor, and brings that into view."""
        self.select_spots(Spot(anchor), Spot(position))

    def select_spots(self, anchor: Spot, cursor: Spot) -> None:
        """Selects as `select` does, but also among suggested words."""
        if (anchor, cursor) != self._ends:
            self._put_ends(anchor, cursor)
            self._reload()
        self.reveal_cursor()
        self.moved.emit()

    def _put_ends(self, anchor: Spot, cursor: Spot) -> None:
        """Takes note of the anchor and the cursor."""
        self._anchor = anchor.position
        self._position = cursor.position
        self._behind = (anchor.behind, cursor.behind)

    def put_cursor(self, position: int) -> None:
        """Puts the cursor at a position, with nothing selected."""
        self.select(position, position)

    def selectAll(self) -> None:
        """Selects the whole story, without scrolling."""
        self._put_ends(Spot(0), Spot(self.story.length))
        self._reload()
        self.moved.emit()

    def load_cursor(self) -> None:
        """Goes back to the cursor if Qt's document does not hold it, so that Qt can act there."""
        if not self._stretch.holds(self._position):
            self.reveal_cursor()

    def take_back_qt_edit(self) -> str | None:
        """Undoes an edit that Qt made in its own document, and selects what it had replaced.

        It gives the text that Qt put there, or None if there was no such edit. Each of Qt's edits,
        such as deleting a word, ends at Qt's cursor.
        """
        if self._is_updating:
            return None
        stretch = self._stretch
        old = stretch.shown
        new = self.document().toRawText()
        if new == old:
            return None
        cursor = index_in(new, self.textCursor().position())
        tail = min(common_length(old[::-1], new[::-1]), len(new) - cursor)
        edit = Edit.between(old[: len(old) - tail], new[: len(new) - tail])
        self._put_ends(stretch.spot_of(edit.start), stretch.spot_of(edit.start + len(edit.removed)))
        self._reload()
        return edit.inserted.replace(SEPARATOR, "\n").replace(OBJECT, "")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Puts the cursor where the writer clicks."""
        super().mousePressEvent(event)
        self._follow_qt_cursor()  # Qt's may not have moved, if the story's was outside the document

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """Reports a click that has selected nothing."""
        super().mouseReleaseEvent(event)
        if event.button() == Qt.MouseButton.LeftButton and not self.has_selection:
            self.clicked.emit()

    def _follow_qt_cursor(self) -> None:
        """Moves the story's cursor to where Qt has put its own.

        An end of the selection that lies outside the document stays where it is.
        """
        stretch = self._stretch
        if self._is_updating or self.document().toRawText() != stretch.shown:
            return
        cursor = self.textCursor()
        anchor, spot = self._ends
        if cursor.position() != stretch.to_qt(spot) or not cursor.hasSelection():
            spot = stretch.from_qt(cursor.position())
        if not cursor.hasSelection():
            anchor = spot
        elif cursor.anchor() != stretch.to_qt(anchor):
            anchor = stretch.from_qt(cursor.anchor())
        if (anchor, spot) != self._ends:
            self._put_ends(anchor, spot)
            self.moved.emit()

    # Where things are on the screen

    @property
    def column_left(self) -> int:
        """The distance in pixels from the view's left edge to the text."""
        return int(self.document().rootFrame().frameFormat().leftMargin())

    @property
    def column_right(self) -> int:
        """The distance in pixels from the view's left edge to the far side of the text."""
        return self.viewport().width() - int(
            self.document().rootFrame().frameFormat().rightMargin()
        )

    def visible_span(self, spare: int = 0) -> tuple[int, int]:
        """Gives the start and end of the text in view, with so many characters more each side."""
        start = self.position_at(QPoint(0, 0))
        end = max(start, self.position_at(self.viewport().rect().bottomRight()))
        return max(0, start - spare), min(end + spare, self.story.length)

    def position_at(self, point: QPoint) -> int:
        """Gives the position in the story that is nearest to a point of the view."""
        return self._stretch.from_qt(self.cursorForPosition(point).position()).position

    def rect_of(self, position: int) -> QRect:
        """Gives the rectangle that a cursor would have at a position in the story."""
        return self.cursorRect(self.cursor_over(position, position))

    def cursor_over(self, start: int, end: int) -> QTextCursor:
        """Gives a Qt cursor that selects as much of a range as the document holds."""
        last = Spot(end, BEFORE_ALL if start < end else 0)
        return self._cursor_between(Spot(start), last)

    def _cursor_between(self, anchor: Spot, cursor: Spot) -> QTextCursor:
        """Gives a Qt cursor that selects from one spot to another."""
        return cursor_over(
            self.document(), self._stretch.to_qt(anchor), self._stretch.to_qt(cursor)
        )

    # How the page looks

    def hold_place(self) -> None:
        """Notes the place, to which the next `set_face` returns."""
        self._held_place = self._reading_place()

    def set_face(self, face: Typeface) -> None:
        """Sets the text in another typeface.

        The cursor's line keeps its place, or else the top line does.
        """
        place = self._held_place or self._reading_place()
        self._held_place = None
        self.face = face
        self.setFont(face.font)
        self._fit_column()
        self._load(self._stretch.first, self._stretch.last, anew=True)
        self.scroll_to(place.position, place.y)

    def set_typewriter(self, is_on: bool) -> None:
        """Chooses whether the cursor's line always stays in the middle of the view."""
        self.is_typewriter = is_on
        self._fit_column()
        self.reveal_cursor()

    def keep_margin(self, width: int) -> None:
        """Has so many pixels kept free right of the text, if that leaves the column wide enough."""
        if width != self._margin_width:
            self._margin_width = width
            with self._keeping_view():
                self._fit_column()

    def show_faintly(self, lines: list[tuple[QPoint, str]]) -> None:
        """Draws words that are not in the story, each line at a distance from the cursor."""
        self._faint_lines = lines
        self.viewport().update()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draws the text, and over it the faint words or an empty story's hint."""
        super().paintEvent(event)
        if self._stretch.changed_ends:
            draw_changed_ends(self, self._stretch, self.face)
        lines = self._faint_lines if self.story.length else [(QPoint(2, 0), HINT)]
        if lines and not self.textCursor().block().layout().preeditAreaText():
            painter = QPainter(self.viewport())
            painter.setPen(self.palette().placeholderText().color())
            cursor = self.cursorRect()
            origin = QPoint(cursor.right(), cursor.top() + self.fontMetrics().ascent())
            for distance, words in lines:
                painter.drawText(origin + distance, words)
        self.painted.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Fits the text to a new size.

        A cursor that was in view stays there, as when the alternatives open below it.
        """
        cursor_y = self.cursorRect().top()
        was_in_view = 0 <= cursor_y < event.oldSize().height()
        with self._keeping_view():
            super().resizeEvent(event)
            self._fit_column()
        if was_in_view and event.size().width() != event.oldSize().width():
            self._scroll_within_stretch(self._position, cursor_y)
        if was_in_view or not event.oldSize().isValid():
            self.reveal_cursor()

    def _fit_column(self) -> None:
        """Centres a column of readable width, whose end can be scrolled to mid-screen."""
        self.bar.setGeometry(self.width() - BAR_WIDTH, 0, BAR_WIDTH, self.height())
        side = max(LEAST_MARGIN, (self.width() - COLUMN_EMS * self.face.em) // 2)
        right = side
        if self.width() - self._margin_width - LEAST_MARGIN >= LEAST_COLUMN_EMS * self.face.em:
            right = max(side, self._margin_width)
        left = max(LEAST_MARGIN, 2 * side - right)
        half_height = self.viewport().height() // 2
        root = self.document().rootFrame()
        frame = root.frameFormat()
        frame.setLeftMargin(left)
        frame.setRightMargin(right)
        frame.setTopMargin(half_height if self.is_typewriter else TOP_MARGIN)
        frame.setBottomMargin(half_height)
        with self._updating():
            if frame != root.frameFormat():
                root.setFrameFormat(frame)
                # Or an empty page keeps its old margins. With less, Qt drops a layout under way.
                self.document().markContentsDirty(0, self.document().characterCount())
            self._update_scroll_range()
        self.scrolled.emit()

    # Following the story

    def _show_story(self) -> None:
        """Shows the end of a story that has just been opened."""
        self._pictures.pixmap.cache_clear()
        self._left_out = []
        self._put_ends(Spot(self.story.length), Spot(self.story.length))
        self._load_around(self._position, anew=True)
        self.reveal_cursor()
        self.moved.emit()

    def _follow_edit(self, edit: Edit) -> None:
        """Shows an edit of the story, and moves the cursor along with its text.

        The view follows new text at the cursor, unless it was scrolled away.
        """
        stretch = self._stretch
        old_selection = self.selection
        is_cursor_in_view = self.viewport().rect().intersects(self.cursorRect())
        is_cursor_in_view = is_cursor_in_view and stretch.holds(self._position)
        is_small = max(len(edit.removed), len(edit.inserted)) < SMALL_EDIT
        is_small = is_small and "\n" not in edit.removed + edit.inserted

        if not edit.only_styles:
            self._behind = (0, 0)
            self.last_edit_end = edit.start + len(edit.inserted)
        self._left_out = [
            Span(edit.shift(span.start), edit.shift(span.end), "unread") for span in self._left_out
        ]
        self._anchor = edit.shift_start(self._anchor)
        self._position = edit.shift_start(self._position)

        if edit.start + len(edit.removed) < stretch.first - 1:
            stretch.move(len(edit.inserted) - len(edit.removed))
        elif edit.start <= stretch.last + 1:
            self._load_edited(edit, is_small=is_small)
            if is_cursor_in_view and self._position == self.last_edit_end:
                self.keep_cursor_in_view()

        if not is_small:
            self._refill_if_short()
        elif not self._refill.isActive():
            self._refill.start(REFILL_MILLISECONDS)
        if self.selection != old_selection:
            self.moved.emit()

    def _follow_cards(self, event: StoryEvent) -> None:
        """Follows a step that changes a card or the outline, and its Undo, without a pause."""
        if isinstance(event, HistoryChanged) and event.kind in OUTLINE_STEPS:
            self._dim_if_outdated()

    def _dim_left_out(self) -> None:
        """Dims the text that is left out of the book, and sets headings by their rank.

        Both need the outline, which typing must not wait for.
        """
        self._left_out = self._left_out_spans()
        self._reload()

    def _dim_if_outdated(self) -> None:
        """Dims anew only if the page would look different, which a new synopsis does not."""
        is_dimmed_right = self._left_out_spans() == self._left_out
        is_ranked_right = self.story.outline.chapter_hashes == self._stretch.chapter_hashes
        if not (is_dimmed_right and is_ranked_right):
            self._dim_left_out()

    def _left_out_spans(self) -> list[Span]:
        """Brings the outline up to date, and gives the entries whose cards leave them out."""
        entries = all_of(self.story.entries())
        return [Span(entry.start, entry.end, "unread") for entry in entries if entry.card.left_out]

    # Which stretch the document holds

    @property
    def _reach(self) -> int:
        """How many characters are loaded on each side of a position."""
        lines = self.viewport().height() / self.face.line
        return max(LEAST_REACH, int(SCREENS_HELD * LINE_CHARACTERS * lines))

    def _load_around(self, position: int, *, anew: bool = False) -> None:
        """Loads a few screens on each side of a position."""
        self._load(position - self._reach, position + self._reach, anew=anew)

    def _reload(self) -> None:
        """Loads the same stretch again, for a change of the cursor or of what is dimmed."""
        self._load(self._stretch.first, self._stretch.last)

    def _load_edited(self, edit: Edit, *, is_small: bool) -> None:
        """Loads the stretch as an edit within it has left it, and keeps the view still."""
        stretch = self._stretch
        first = edit.shift(stretch.first)
        last = edit.shift_start(stretch.last)
        is_plain = not edit.only_styles and not only(edit.removed, OF_SUGGESTIONS).spans
        if is_small and is_plain and self.rect_of(edit.start).top() > 0:
            with redrawing_one_line(self, stretch.to_qt(Spot(edit.start))):
                self._load(first, last)
            return
        with self._keeping_view(edit) as top:
            if last - first > MOST_REACHES * self._reach:
                self._load_around(top)
            else:
                self._load(first, last)

    def _refill_if_short(self) -> None:
        """Loads around the view again, if that is near an end of the stretch or it is too long."""
        if self._opened.closed:
            return
        stretch = self._stretch
        bar = self.verticalScrollBar()
        height = self.viewport().height()
        is_short_above = stretch.first > 0 and bar.value() < height // 2
        is_short_below = stretch.last < self.story.length and bar.maximum() - bar.value() < height
        is_too_long = stretch.last - stretch.first > MOST_REACHES * self._reach
        if is_short_above or is_short_below or is_too_long:
            with self._keeping_view() as top:
                self._load_around(top)
        self._update_bar()

    def _load(self, first: int, last: int, *, anew: bool = False) -> None:
        """Puts a stretch of the story into Qt's document, with the cursor and the selection.

        Only paragraphs that have changed are formatted, unless it is done `anew`.
        """
        story = self.story
        first, last = self._whole_lines(first, last)
        text = story.passages.styled(first, last + 1)
        if not self.face.marks_model:
            text = without(text, ["model"])
        if self._left_out:
            text = Styled(text, [*text.spans, *moved(self._left_out, -first)])
        old: list[Paragraph] = [] if anew else self._stretch.items
        self._stretch = Paragraphs(
            text,
            first=first,
            last=last,
            cursor=self._ends[1],
            chapter_hashes=story.outline.chapter_hashes,
        )
        with self._updating():
            update_document(self.document(), old, self._stretch, self.face)
            self._place_qt_cursor()
            self._update_scroll_range()
        self.scrolled.emit()

    def _whole_lines(self, first: int, last: int) -> tuple[int, int]:
        """Widens a range to whole lines of the story, unless a line is very long."""
        story = self.story
        reach = self._reach
        first = min(max(first, 0), story.length)
        last = min(max(last, 0), story.length)
        line_start, _ = line_at(story, first, reach)
        _, line_end = line_at(story, last, reach)
        if first - line_start < reach:
            first = line_start
        if line_end - last < reach:
            last = line_end
        if first > 0 and story.passages.slice(first - 1, min(first + 1, last)) == "\n\n":
            first -= 1  # the two line breaks between paragraphs stay together
        return first, last

    def _place_qt_cursor(self) -> None:
        """Gives Qt's cursor the story's selection, without scrolling to it."""
        cursor = self.textCursor()
        wanted = self._cursor_between(*self._ends)
        if (cursor.anchor(), cursor.position()) != (wanted.anchor(), wanted.position()):
            scrolled = self.verticalScrollBar().value()
            self.setTextCursor(wanted)
            self.verticalScrollBar().setValue(scrolled)

    @contextmanager
    def _updating(self) -> Iterator[None]:
        """Marks what happens to Qt's document in a block as the view's own doing."""
        was_updating = self._is_updating
        self._is_updating = True
        try:
            yield
        finally:
            self._is_updating = was_updating

    # Scrolling

    def reveal_cursor(self) -> None:
        """Scrolls the cursor into view: to the middle if it was far away, or for a typewriter."""
        if not self._stretch.holds(self._position):
            self._load_around(self._position)
            self.centre_cursor()
        cursor = self.cursorRect()
        height = self.viewport().height()
        bar = self.verticalScrollBar()
        scrolled = bar.value()
        lowest = height - round(min(LINES_BELOW * self.face.line, height / 4))
        if self.is_typewriter or cursor.bottom() < -cursor.height() or cursor.top() > height:
            self.centre_cursor()
        elif cursor.top() < 0:
            bar.setValue(scrolled + cursor.top())
        elif cursor.bottom() > lowest:
            bar.setValue(scrolled + cursor.bottom() - lowest)
        if bar.value() != scrolled or not self._refill.isActive():
            self._refill_if_short()

    def keep_cursor_in_view(self) -> None:
        """Reveals the cursor if it is near an edge or past it, and otherwise costs little."""
        cursor = self.cursorRect()
        room = self.viewport().height() - LINES_BELOW * self.face.line
        is_well_inside = 0 <= cursor.top() <= room - cursor.height()
        if self.is_typewriter or not is_well_inside or not self._stretch.holds(self._position):
            self.reveal_cursor()

    def centre_cursor(self) -> None:
        """Scrolls the cursor's line to the middle of the view."""
        self.scroll_to(self._position, (self.viewport().height() - round(self.face.line)) // 2)

    def scroll_to(self, position: int, y: int = 0) -> None:
        """Brings the line of a position to the top of the view, or `y` pixels below it."""
        if not self._stretch.holds(position):
            self._load_around(position)
        self._scroll_within_stretch(position, y)
        self._refill_if_short()

    def _scroll_within_stretch(self, position: int, y: int) -> None:
        """Brings a line that is already loaded to `y` pixels below the top of the view."""
        bar = self.verticalScrollBar()
        bar.setValue(bar.value() + self.rect_of(position).top() - y)

    @contextmanager
    def _keeping_view(self, edit: Edit | None = None) -> Iterator[int]:
        """Keeps the top line where it is on the screen, and gives its position after the edit."""
        top = self._top_position()
        y = self.rect_of(top).top()
        is_at_start = top == 0 and self.verticalScrollBar().value() == 0
        if edit:
            top = edit.shift(top)
        yield top
        if not is_at_start:
            self._scroll_within_stretch(top, y)

    def _top_position(self) -> int:
        """Gives a position on the top line.

        It is the same one while that stays there. The line's start would creep up the page with
        each new setting of the text.
        """
        start = self.position_at(QPoint(0, 0))
        is_held = self._stretch.holds(self._top)
        if not is_held or self.rect_of(self._top).top() != self.rect_of(start).top():
            self._top = start
        return self._top

    def _reading_place(self) -> _Place:
        """Gives the cursor's place if it is in view, and else that of the top line."""
        cursor = self.cursorRect()
        is_held = self._stretch.holds(self._position)
        if is_held and 0 <= cursor.top() <= self.viewport().height() - cursor.height():
            return _Place(self._position, cursor.top())
        top = self._top_position()
        return _Place(top, self.rect_of(top).top())

    def _update_scroll_range(self) -> None:
        """Fits Qt's hidden scroll bar to the document at once. Qt would do it a moment later."""
        height = round(self.document().size().height())
        self.verticalScrollBar().setMaximum(max(0, height - self.viewport().height()))

    def _follow_scrolling(self) -> None:
        """Reports that the view has scrolled, and has more text loaded soon if that is needed."""
        self.scrolled.emit()
        if not self._is_updating:
            self._refill.start(0)

    def _update_bar(self) -> None:
        """Shows on the book's scroll bar where the view is."""
        self.bar.show_place(
            lines_above=self._stretch.first / LINE_CHARACTERS,
            lines_below=(self.story.length - self._stretch.last) / LINE_CHARACTERS,
            line_height=self.face.line,
        )

    def _jump(self, share: float) -> None:
        """Scrolls to a share of the book. At its very start, the top margin shows too."""
        y = 0 if share else self.height()
        self.scroll_to(round(self.story.length * share), y)
