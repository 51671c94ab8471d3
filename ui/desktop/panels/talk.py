"""The conversation about the book."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from html import escape
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt, QUrl, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QMenu, QPushButton, QTextBrowser, QWidget

from taleloom.app.generation.request import Request
from taleloom.app.models.loading import LoadedModel
from taleloom.app.recall.finding import Found
from taleloom.app.story.notes.conversations import Exchange, conversations_of, keep_exchange
from taleloom.app.story.story import Story
from taleloom.app.writing.asking import replies
from taleloom.app.writing.asking.talking import LONGEST_SPEAKER, Message
from taleloom.ui.desktop.page.editor import Editor
from taleloom.ui.desktop.panels.chapter_list import one_line
from taleloom.ui.desktop.state.workspace import Workspace
from taleloom.ui.desktop.widgets.basic import (
    Banner,
    TextBox,
    column,
    faint_label,
    named,
    narrow_choice,
    offer,
    push_button,
    row,
)

ABOUT = (
    "Talk the book over. The model reads the scene at the cursor, the selection, lore and "
    "synopses, and looks passages up for each message."
)
NEW = "A new conversation"
ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
BOX_HEIGHT = 72
LONGEST_NAME = 60  # characters of the message that names a conversation


class TalkPanel(QWidget):
    """The conversations, the exchanges of the chosen one, and the box for the next message."""

    chosen = Signal(int, int)  # a passage's start and end

    def __init__(self, workspace: Workspace, editor: Editor) -> None:
        super().__init__()
        self._opened = workspace.opened
        self._indexer = workspace.indexer
        self._asker = workspace.new_asker()
        self._editor = editor
        self._number: int | None = None  # of the conversation; None for the newest
        self._exchanges: list[Exchange] = []
        self._unfolded: int | None = None  # the exchange that shows what was read for it
        self._posed: Message | None = None
        self._sent = ""
        self._drafts: dict[Path, str] = {}  # the unsent messages of stories that were left
        self.banner = Banner()
        self._about = faint_label(ABOUT)
        self.conversations = narrow_choice("Conversation")
        self.conversations.activated.connect(self._choose)
        self.said = named("What was said", QTextBrowser(openLinks=False))
        self.said.anchorClicked.connect(self._follow_link)
        self.message = TextBox("Message")
        self.message.setFixedHeight(BOX_HEIGHT)
        self.message.setPlaceholderText("Your message. Enter sends it.")
        self.message.installEventFilter(self)
        speaker = QLineEdit(placeholderText="As a character", maxLength=LONGEST_SPEAKER)
        self.speaker = named("The character who replies", speaker)
        self.keep = QPushButton("Keep As")
        self.keep.setToolTip("Keep the selected words, or else the last reply")
        menu = QMenu(self.keep)
        for title, keeper in replies.KEEPERS.items():
            menu.addAction(title, partial(self._keep_as, keeper))
        self.keep.setMenu(menu)
        buttons = row(self.speaker, self.keep, push_button("Send", self.send))
        parts = [self.conversations, self._about, self.said, self.banner, self.message]
        column(self, *parts, buttons, stretch={self.said: 1})
        self._asker.grew.connect(self._show)
        self._asker.failed.connect(self.banner.show_error)
        self._opened.leaving.connect(self._leave)
        self._opened.switched.connect(self._arrive)

    def refresh(self) -> None:
        """Lists the conversations, the newest first, and shows the chosen one."""
        conversations = conversations_of(self._opened.story)
        newest = max(conversations, default=0)
        self._number = self._number or newest or 1
        self._exchanges = conversations.get(self._number, [])
        names = [one_line(each[0].message[:LONGEST_NAME]) for each in conversations.values()]
        offer(self.conversations, [NEW, *reversed(names)])
        self.conversations.setCurrentIndex(newest + 1 - self._number)
        self._about.setVisible(not self._exchanges)
        self.keep.setEnabled(bool(self._exchanges))
        self._show()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Sends the message at Enter without Shift, also with Ctrl, which would else be Write."""
        if not isinstance(event, QKeyEvent) or event.key() not in ENTER_KEYS:
            return False
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            return False
        if event.type() == QEvent.Type.KeyPress:
            self.send()
        event.accept()
        return True

    def send(self) -> None:
        """Looks passages up for the message, which stays in its box until it is answered."""
        if self._asker.busy:
            return
        self.banner.hide()
        with self.banner.catching():
            self._sent = self.message.toPlainText()
            story = self._opened.story
            selection = self._editor.selection
            posed = Message(story, self._sent, self._number or 1, selection, self.speaker.text())
            self._posed = posed
            self._indexer.search(posed.query, posed.unread, partial(self._ask, posed))

    def _ask(self, posed: Message, found: list[Found]) -> None:
        """Has the model reply, unless another message has been sent since."""
        if posed is not self._posed:
            return
        exchanges: list[Exchange] = []

        def request(loaded: LoadedModel) -> Request:
            """Builds the request, and notes what it reads."""
            asked, exchange = posed.request(loaded, found)
            exchanges.append(exchange)
            return asked

        def finish(answer: str) -> None:
            """Keeps the exchange, and empties the box unless more was typed."""
            with self.banner.catching():
                keep_exchange(self._opened.story, replace(exchanges[0], answer=answer.strip()))
                if self.message.toPlainText() == self._sent:
                    self.message.clear()
            self.refresh()

        if self._asker.warning:
            self.banner.show_note(self._asker.warning)
        self._asker.ask("Reading", request, finish)

    def _show(self, growing: str = "") -> None:
        """Shows the exchanges, and after them a reply that is being written."""
        parts = [
            _html_of(index, exchange, index == self._unfolded)
            for index, exchange in enumerate(self._exchanges)
        ]
        if growing:
            parts.append(f"<p><b>{_lines(self._sent)}</b></p><p>{_lines(growing)}</p>")
        self.said.setHtml("".join(parts))
        bar = self.said.verticalScrollBar()
        bar.setValue(bar.maximum())

    def _choose(self, index: int) -> None:
        """Turns to the conversation in a row of the list."""
        self._asker.stop()
        self._number = self.conversations.count() - index
        self._unfolded = None
        self.refresh()

    def _follow_link(self, link: QUrl) -> None:
        """Goes to a passage that a reply names, or shows or hides what the model read."""
        index, number = map(int, link.path().split("/"))
        if not number:
            self._unfolded = None if self._unfolded == index else index
            place = self.said.verticalScrollBar().value()
            self._show()
            self.said.verticalScrollBar().setValue(place)
            return
        with self.banner.catching():
            passage = self._exchanges[index].passages[number - 1]
            self.chosen.emit(*replies.place_of(self._opened.story, passage))

    def _keep_as(self, keeper: Callable[[Story, str, int], str]) -> None:
        """Makes something of the selected words, or else of the last reply."""
        selected = self.said.textCursor().selection().toPlainText()
        words = replies.without_numbers(selected or self._exchanges[-1].answer)
        with self.banner.catching():
            self.banner.show_note(keeper(self._opened.story, words, self._editor.selection[0]))

    def _arrive(self) -> None:
        """Shows the unsent message of the story that has been opened, if it has one."""
        self.message.setPlainText(self._drafts.pop(self._opened.story.path, ""))

    def _leave(self) -> None:
        """Drops what belongs to the story that is being left."""
        self._asker.stop()
        self._drafts[self._opened.story.path] = self.message.toPlainText()
        self.speaker.clear()
        self._posed = None
        self._number = None
        self._unfolded = None


def _lines(text: str) -> str:
    """Gives plain text as HTML."""
    return escape(text.strip()).replace("\n", "<br>")


def _html_of(index: int, exchange: Exchange, shows_read: bool) -> str:
    """Sets out an exchange, with a link for each number of a passage."""

    def linked(found: re.Match[str]) -> str:
        """Makes a link of a number, if a passage has it."""
        is_known = 0 < int(found[1]) <= len(exchange.passages)
        return f'<a href="{index}/{found[1]}">{found[0]}</a>' if is_known else found[0]

    speaker = f"<i>{escape(exchange.speaker)}:</i> " if exchange.speaker else ""
    answer = replies.NUMBER.sub(linked, _lines(exchange.answer))
    read = f"<br>{replies.NUMBER.sub(linked, _lines(exchange.read))}" if shows_read else ""
    return (
        f"<p><b>{_lines(exchange.message)}</b></p><p>{speaker}{answer}</p>"
        f'<p><small><a href="{index}/0">What it read</a>{read}</small></p>'
    )
