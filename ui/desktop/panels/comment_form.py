"""One comment with its replies, or one footnote, to read and to change."""

import html
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QTextBrowser, QWidget

from taleloom.app.formats.footnotes import as_typed, emphasised
from taleloom.app.story.content.anchored_comments import Comment
from taleloom.app.story.content.comment_values import Reply
from taleloom.app.story.content.span_json import local_time
from taleloom.app.story.notes import comments
from taleloom.app.story.suggestions.listing import WRITER
from taleloom.ui.desktop.panels.chapter_list import one_line
from taleloom.ui.desktop.state.open_story import OpenStory
from taleloom.ui.desktop.widgets.basic import (
    Banner,
    TextBox,
    check_box,
    column,
    faint_label,
    named,
    push_button,
    row,
)
from taleloom.ui.desktop.widgets.emphasis_box import EmphasisBox

BOX_HEIGHT = 84
THREAD_HEIGHT = 150
QUOTED_CHARACTERS = 70


class CommentForm(QWidget):
    """The fields of the chosen note. The writer changes their own words, and answers others'."""

    dealt_with = Signal()  # the note has been resolved, reopened or deleted

    def __init__(self, opened: OpenStory, banner: Banner) -> None:
        super().__init__()
        self._opened = opened
        self._banner = banner
        self._note: Comment | None = None
        self._unsent: dict[str, str] = {}  # replies that were begun, by their comments' ids
        self._changing: dict[str, Reply] = {}  # those that such words are to replace
        self.was_on = faint_label("")
        self.text = TextBox("Comment")
        self.text.typed.connect(lambda words: self._change(words=words))
        self.footnote = EmphasisBox("Footnote")
        self.footnote.setPlaceholderText("Ctrl+I and Ctrl+B work here.")
        self.footnote.typed.connect(lambda words: self._change(words=as_typed(words)))
        self.thread_view = named("Replies", QTextBrowser(openLinks=False))
        self.thread_view.anchorClicked.connect(self._begin_change)
        self.reply = named("Reply", QLineEdit(placeholderText="Reply, and press Enter"))
        self.reply.setMaxLength(comments.LONGEST_COMMENT)
        self.reply.returnPressed.connect(self._send_reply)
        self.resolve = push_button("Resolve", self._resolve)
        self.delete = push_button("Delete", self._delete)
        self.shared = check_box(
            "Share with editor", tip="It goes into a file for an editor, with its replies."
        )
        self.shared.clicked.connect(lambda is_on: self._change(is_shared=is_on))
        for box in [self.text, self.footnote]:
            box.setFixedHeight(BOX_HEIGHT)
        buttons = row(self.resolve, self.delete)
        buttons.addStretch()
        buttons.addWidget(self.shared)
        boxes = [self.was_on, self.text, self.footnote, self.thread_view, self.reply]
        column(self, *boxes, buttons).setContentsMargins(0, 0, 0, 0)
        opened.leaving.connect(self._keep_unsent)
        self.hide()

    @property
    def box(self) -> TextBox | EmphasisBox | QTextBrowser:
        """The box that has the note's own words."""
        if self._note and self._note.kind == "footnote":
            return self.footnote
        return self.thread_view if self._note and self._note.value.author else self.text

    @staticmethod
    def as_shown(footnote: Comment) -> str:
        """Gives a footnote's words with their emphasis, and without the signs that store it."""
        return emphasised(footnote.words)

    def begin_typing(self) -> None:
        """Puts the cursor in the writer's own words, or else in the line for a reply."""
        (self.reply if self.box is self.thread_view else self.box).setFocus()

    def show_note(self, note: Comment | None) -> None:
        """Shows a note, or hides the form. A reply that is being typed stays with its comment."""
        if (note and note.id) != (self._note and self._note.id):
            if self._note:
                self._unsent[self._note.id] = self.reply.text()
            self.reply.setText(self._unsent.pop(note.id, "") if note else "")
        self._note = note
        self.setVisible(bool(note))
        if not note:
            return
        value = note.value
        is_comment = note.kind == "comment"
        thread = [Reply(value.words, value.author, value.time)] * bool(value.author) + [
            *value.replies
        ]
        if is_comment:
            self.text.show_text("" if value.author else value.words)
        elif value.words != as_typed(self.footnote.text):
            self.footnote.show_text(emphasised(value.words))
        self._show_thread(thread)
        self.was_on.setText(f"It was on “{one_line(value.was_on[:QUOTED_CHARACTERS])}”.")
        self.was_on.setVisible(is_comment and len(value.was_on) > 1)
        self.text.setVisible(is_comment and not value.author)
        self.footnote.setVisible(not is_comment)
        self.resolve.setText("Reopen" if value.is_resolved else "Resolve")
        self.shared.setChecked(value.is_shared)
        for widget in [self.reply, self.resolve, self.shared]:
            widget.setVisible(is_comment)

    def _show_thread(self, thread: list[Reply]) -> None:
        """Shows what others have said and what has been answered, if anything."""
        parts = []
        for number, (words, author, time) in enumerate(thread, 1):
            name = f"<b>{html.escape(author or WRITER)}</b> &nbsp;{local_time(time)}"
            if number == len(thread) and not author:
                name += ' &nbsp;<a href="change">Change</a>'
            parts.append(
                f'<p style="white-space: pre-wrap; margin: 4px 0">{name}\n{html.escape(words)}</p>'
            )
        page = "".join(parts)
        if page != self.thread_view.property("page"):
            self.thread_view.setProperty("page", page)
            self.thread_view.setHtml(page)
        is_alone = bool(self._note and self._note.value.author)
        self.thread_view.setFixedHeight(THREAD_HEIGHT if is_alone else BOX_HEIGHT)
        self.thread_view.setVisible(bool(thread))

    def _change(self, **fields: Any) -> None:
        """Changes some fields of the note, or shows why it cannot."""
        if self._note:
            with self._banner.catching():
                comments.change_comment(self._opened.story, self._note, **fields)

    def _send_reply(self) -> None:
        """Adds the words in the reply's line to the comment, or puts them for a changed reply."""
        if not self._note or self._opened.closed:
            return
        words = self.reply.text()
        self.reply.clear()
        replies = list(self._note.value.replies)
        if (old := self._changing.pop(self._note.id, None)) and old in replies:
            at = replies.index(old)
            replies[at : at + 1] = [old._replace(words=words)] if words.strip() else []
            self._change(replies=tuple(replies))
        elif words.strip():
            with self._banner.catching():
                comments.reply_to(self._opened.story, self._note, words)

    def _begin_change(self) -> None:
        """Puts the writer's last reply into the line, before anything that is typed there."""
        if self._note and self._note.value.replies and self._note.id not in self._changing:
            last = self._note.value.replies[-1]
            self._changing[self._note.id] = last
            self.reply.setText(f"{last.words} {self.reply.text()}".rstrip())
        self.reply.setFocus()

    def _keep_unsent(self) -> None:
        """Keeps each reply that was not sent as a private comment, when the story is left."""
        story = self._opened.story
        self.show_note(None)
        for note in comments.comments_of(story) if any(self._unsent.values()) else []:
            words = self._unsent.get(note.id, "").strip()
            if words and words not in (reply.words for reply in note.value.replies):
                comments.add_comment(story, note.start, note.end, words)
        self._unsent.clear()
        self._changing.clear()

    def _resolve(self) -> None:
        """Marks the comment as dealt with, or takes that mark away."""
        self._send_reply()
        self._change(is_resolved=not (self._note and self._note.value.is_resolved))
        self.dealt_with.emit()

    def _delete(self) -> None:
        """Deletes the note."""
        if self._note:
            with self._banner.catching():
                comments.delete_comment(self._opened.story, self._note)
            self.dealt_with.emit()
