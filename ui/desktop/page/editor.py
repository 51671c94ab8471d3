"""Turns keys, pastes and drops on the page into changes of the story.

The view follows the story, so nothing here touches Qt's document. Undo is the story's own.
"""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec

from PySide6.QtCore import QMetaMethod, QMimeData, Qt, Signal, SignalInstance
from PySide6.QtGui import (
    QDragLeaveEvent,
    QDropEvent,
    QGuiApplication,
    QInputMethodEvent,
    QKeyEvent,
    QKeySequence,
)

from taleloom.app.saving.keys import STORY_ID
from taleloom.app.story.content.pictures import MARK
from taleloom.app.story.editing.ending import end_of_writing
from taleloom.app.story.suggestions.showing import BEFORE_ALL
from taleloom.app.story.suggestions.typing import words_between
from taleloom.app.text.prose import plain_lines
from taleloom.app.text.styled import OF_HEADINGS, Styled, spans_of, without
from taleloom.app.writing.asking.pictures import on_own_line
from taleloom.ui.desktop.page import clipboard
from taleloom.ui.desktop.page.incoming import Incoming, files_in, holds_pictures
from taleloom.ui.desktop.page.typist import Typist
from taleloom.ui.desktop.page.view import PageView
from taleloom.ui.desktop.state.open_story import OpenStory

Key = Qt.Key
StandardKey = QKeySequence.StandardKey
Modifier = Qt.KeyboardModifier
Arguments = ParamSpec("Arguments")

MODIFIER_KEYS = (Key.Key_Shift, Key.Key_Control, Key.Key_Alt, Key.Key_Meta, Key.Key_AltGr)
DELETE_CHARACTER = "\x7f"


def _showing_refusals(
    edit: Callable[Concatenate["Editor", Arguments], None],
) -> Callable[Concatenate["Editor", Arguments], None]:
    """Has the banner say why, if the story refuses an edit."""

    @wraps(edit)
    def guarded(editor: "Editor", /, *given: Arguments.args, **named: Arguments.kwargs) -> None:
        """Makes the edit, and shows a refusal in the banner."""
        with editor._banner.catching():
            edit(editor, *given, **named)

    return guarded


class Editor(PageView):
    """A view of the story in which the writer can type, paste and drop.

    A window that has more to do for Undo and Redo, such as stopping the model, connects to the
    two signals. Otherwise the keys go straight to the story.
    """

    undo_asked = Signal()
    redo_asked = Signal()

    def __init__(self, opened: OpenStory) -> None:
        super().__init__(opened)
        self._banner = opened.banner
        self.incoming = Incoming(self, opened)
        self.typist = Typist(self)
        self.setAccessibleName("Story")
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.textChanged.connect(self._adopt_qt_edit)

    # Keys

    @_showing_refusals
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Carries out a key: as a command, as typing, or by leaving it to Qt."""
        if self._run_standard_key(event):
            return
        key = event.key()
        text = event.text()
        held = event.modifiers()
        # AltGr, which types letters, can arrive as Ctrl with Alt.
        is_command = bool(held & Modifier.ControlModifier) and not held & Modifier.AltModifier
        self.typist.erases_backwards = key == Key.Key_Backspace
        if key in (Key.Key_Return, Key.Key_Enter):
            if not is_command:  # which means Write, and that is busy
                self.typist.enter(within_paragraph=bool(held & Modifier.ShiftModifier))
        elif text >= " " and text != DELETE_CHARACTER and not is_command:
            self.typist.type(text)
        elif key in (Key.Key_Backspace, Key.Key_Delete) and len(set(self.spots)) > 1:
            self.typist.insert("")
        elif key in (Key.Key_Left, Key.Key_Right) and self.has_selection and not held:
            start, end = self.selection
            edge = start if key == Key.Key_Left else end
            self.select(edge, edge)
        elif key not in MODIFIER_KEYS and not self._delete_over_edge(key):
            self.load_cursor()
            super().keyPressEvent(event)
            self.keep_cursor_in_view()

    @_showing_refusals
    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        """Types what an input method commits, and leaves what it still composes to Qt."""
        self.load_cursor()
        if not event.replacementLength() and (event.commitString() or event.preeditString()):
            if event.commitString() or self.has_selection:
                super().inputMethodEvent(QInputMethodEvent())
                self.typist.type(event.commitString())
            event = QInputMethodEvent(event.preeditString(), event.attributes())
        super().inputMethodEvent(event)

    def _run_standard_key(self, event: QKeyEvent) -> bool:
        """Carries out a key that Qt would apply only to its own document. False for any other."""
        if event.matches(StandardKey.Undo):
            self._emit_or_call(self.undo_asked, self.story.undo)
        elif event.matches(StandardKey.Redo):
            self._emit_or_call(self.redo_asked, self.story.redo)
        elif event.matches(StandardKey.SelectAll):
            self.selectAll()
        elif event.matches(StandardKey.Copy):
            self.copy()
        elif event.matches(StandardKey.Cut):
            self.cut()
        elif event.matches(StandardKey.MoveToStartOfDocument):
            self.select(0, 0)
        elif event.matches(StandardKey.MoveToEndOfDocument):
            end = end_of_writing(self.story)
            self.select(end, end)
        elif event.matches(StandardKey.SelectStartOfDocument):
            self.select(self.anchor, 0)
        elif event.matches(StandardKey.SelectEndOfDocument):
            self.select(self.anchor, self.story.length)
        else:
            return False
        return True

    def _emit_or_call(self, signal: SignalInstance, otherwise: Callable[[], None]) -> None:
        """Emits a signal, or calls a function if nothing is connected to it."""
        if self.isSignalConnected(QMetaMethod.fromSignal(signal)):
            signal.emit()
        else:
            otherwise()

    def _delete_over_edge(self, key: int) -> bool:
        """Carries out Backspace or Delete at a heading or a break. False if Qt may do it."""
        if self.typist.is_proposing or self._is_beside_suggested(
            backwards=key == Key.Key_Backspace
        ):
            return False
        if key == Key.Key_Backspace:
            return self.typist.back_over_edge()
        return key == Key.Key_Delete and self.typist.delete_over_edge()

    def _is_beside_suggested(self, backwards: bool) -> bool:
        """Tells whether the character before the cursor, or the one after it, is only suggested."""
        spot, _ = self.spots
        before = spot._replace(behind=BEFORE_ALL)
        return bool(words_between(self.story.passages, before, spot) if backwards else spot.behind)

    def _adopt_qt_edit(self) -> None:
        """Makes in the story an edit that was left to Qt, such as deleting a word."""
        text = self.take_back_qt_edit()
        if text is not None:
            with self._banner.catching():
                self.typist.insert(text)

    # The clipboard, and dragging

    def copy(self) -> None:
        """Puts the whole selection on the clipboard, in view or not."""
        if len(set(self.spots)) > 1:
            QGuiApplication.clipboard().setMimeData(self.createMimeDataFromSelection())

    @_showing_refusals
    def cut(self) -> None:
        """Moves the selection from the story to the clipboard."""
        self.copy()
        self.typist.insert("")

    def paste_plain(self) -> None:
        """Pastes the clipboard's text without its styles."""
        self.insertPlainText(QGuiApplication.clipboard().text())

    @_showing_refusals
    def insertPlainText(self, text: str) -> None:
        """Puts plain text in the place of the selection."""
        self.typist.insert(plain_lines(text))

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        """Tells whether a paste or a drop holds text or pictures.

        A dropped file of another kind is left to the window.
        """
        has_text = source.hasFormat(clipboard.OWN) or source.hasText() or source.hasHtml()
        return holds_pictures(source) or (has_text and not files_in(source))

    @_showing_refusals
    def insertFromMimeData(self, source: QMimeData) -> None:
        """Puts pasted or dropped text or pictures in the place of the selection."""
        if holds_pictures(source) and not source.hasFormat(clipboard.OWN):
            self._insert_pictures(self.incoming.take(source))
            return
        text = clipboard.pasted(source, self.typist.gap, self.story.stored(STORY_ID))
        if isinstance(text, Styled):
            text = Styled(self.incoming.adopt(text), spans_of(text))
        self.typist.insert(text)

    def createMimeDataFromSelection(self) -> QMimeData:
        """Packs the selection for the clipboard or a drag. Words of one line are no heading."""
        start, end = self.typist.whole(*self.selection)
        passages = self.story.passages
        text = passages.styled(start, end) if start < end else words_between(passages, *self.spots)
        self.incoming.note_copied(text)
        if "\n" not in text:
            text = without(text, OF_HEADINGS)
        return clipboard.copied(
            text, self.story.outline.chapter_hashes, self.story.stored(STORY_ID)
        )

    def dropEvent(self, event: QDropEvent) -> None:
        """Inserts what is dropped, or moves the selection if that was dragged within the page.

        It never reports a move, after which the source would delete a file or the text.
        """
        self.dragLeaveEvent(QDragLeaveEvent())
        if not self.canInsertFromMimeData(event.mimeData()):
            event.ignore()
            return
        position = self.position_at(event.position().toPoint())
        is_from_here = event.source() in (self, self.viewport())
        if is_from_here and event.dropAction() == Qt.DropAction.MoveAction:
            with self._banner.catching():
                self.typist.move_selection(position)
        else:
            self.select(position, position)
            self.insertFromMimeData(event.mimeData())
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.setFocus()

    # Pictures

    @property
    def picture_at_cursor(self) -> int | None:
        """The position of the picture that is selected, or beside the cursor, or right above it."""
        story = self.story
        start, end = self.selection
        candidates = [start] if start < end else [start - 1, start, start - 2]
        for position in candidates:
            if position < 0:
                continue
            text = story.passages.slice(position, min(position + 2, story.length))
            is_beside = position >= start - 1
            if MARK.match(text) and (is_beside or text.endswith("\n")):
                return position
        return None

    def choose_pictures(self) -> None:
        """Asks for picture files, and inserts them at the cursor."""
        self._insert_pictures(self.incoming.choose())

    @_showing_refusals
    def _insert_pictures(self, marks: list[str]) -> None:
        """Puts stored pictures on a line of their own, in the place of the selection."""
        if marks:
            start, _ = self.selection
            before = self.story.passages.slice(max(0, start - 1), start)
            self.typist.insert(on_own_line("".join(marks), before))
