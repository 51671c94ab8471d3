"""Exactly what the model will read, part by part."""

from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QTreeWidgetItem, QWidget

from taleloom.app.context.assembly import Context
from taleloom.app.context.builder import UNSEEN
from taleloom.app.context.parts import Part
from taleloom.app.models.loading import LoadedModel
from taleloom.app.recall.marks import Mark, mark_passage, marked_passages
from taleloom.app.story.content.pictures import marks_named
from taleloom.app.story.history.steps import Edit
from taleloom.app.text.styled import value_of
from taleloom.ui.desktop.panels.meaning_offer import MeaningOffer
from taleloom.ui.desktop.state.indexer import Indexer
from taleloom.ui.desktop.state.open_story import OpenStory
from taleloom.ui.desktop.widgets.basic import (
    column,
    faint_label,
    named,
    plain_label,
    push_button,
    row,
    tip_text,
    tree,
)

SHOWN = 80  # characters of a barred passage
REASON_MARGIN = 32
ROW_PADDING = 6
PART_COLUMN = 0
TOKENS_COLUMN = 1
REASON_COLUMN = 2
KINDS = {
    "start": ("Start", QColor(128, 128, 128, 50)),
    "framing": ("Framing", QColor(128, 128, 128, 50)),
    "memory": ("Memory", QColor(150, 100, 220, 60)),
    "lore": ("Lore", QColor(60, 180, 110, 60)),
    "story": ("Story", QColor(0, 0, 0, 0)),
    "authors_note": ("Author's note", QColor(240, 170, 40, 70)),
    "premise": ("Premise", QColor(150, 100, 220, 60)),
    "style": ("Style", QColor(150, 100, 220, 60)),
    "synopsis": ("Synopsis", QColor(90, 130, 220, 55)),
    "recall": ("Recall", QColor(40, 170, 190, 60)),
    "point_of_view": ("Point of view", QColor(240, 170, 40, 70)),
    "beat": ("Beat", QColor(225, 90, 70, 65)),
    "plan": ("The scene's plan", QColor(225, 90, 70, 40)),
    "following": ("What follows", QColor(225, 90, 70, 40)),
    "picture": ("Picture", QColor(60, 150, 220, 70)),
}


class ContextPanel(QWidget):
    """The panel that lists the parts of the context, with the reason for each and its text."""

    chosen = Signal(int, int)  # a recalled passage's start and end

    def __init__(self, opened: OpenStory, indexer: Indexer) -> None:
        super().__init__()
        self._opened = opened
        self._spans: dict[int, tuple[int, int]] = {}  # by row
        self._context: Context | str = "Open a model to see what it will read."
        self._starts: list[int] = []  # of each part in the text below the rows
        self._is_estimate = False
        self._edits: list[Edit] = []  # since the context was built
        self.summary = plain_label(wrap=True)
        self.parts = tree("Parts of the context", ["Part", "Tokens", "Why"])
        self.parts.setWordWrap(True)
        self.parts.currentItemChanged.connect(self._scroll_to)
        self.parts.itemActivated.connect(self._go_to)
        self.text = named("What the model will read", QPlainTextEdit(readOnly=True))
        self.pin = push_button("Pin", lambda: self._mark("pinned"))
        self.bar = push_button("Bar", lambda: self._mark("barred"))
        self.release = push_button("Release", lambda: self._mark(None))
        self.pin.setToolTip("Always recall this passage")
        self.bar.setToolTip("Never recall this passage")
        self.why = faint_label("")
        self._marking = QWidget()
        self.offer = MeaningOffer(indexer)
        self._lay_out()
        opened.edited.connect(self._follow)

    def show_model(self, loaded: LoadedModel) -> None:
        """Notes whether tokens can be counted exactly for a model, or only estimated."""
        self._is_estimate = bool(loaded.server and not loaded.server.shares_tokenizer)

    def show_context(self, context: Context | str) -> None:
        """Takes a new context, or the reason why there is none, and shows it if in view."""
        self._context = context
        self._edits = []
        if self.isVisible():
            self.refresh()

    def refresh(self) -> None:
        """Fills the panel from the last context, and keeps its text scrolled as it was."""
        context = self._context
        scrolled = self.text.verticalScrollBar().value()
        self._starts = []
        self._spans = {}
        self.parts.clear()
        self._marking.hide()
        self.offer.setVisible(isinstance(context, Context) and context.layout.start > 0)
        self.text.clear()
        if isinstance(context, str):
            self.summary.setText(context)
            return
        self.summary.setText(self._summary_of(context))
        self._add_read_parts(context)
        self._add_unread_parts(context)
        self.parts.resizeColumnToContents(PART_COLUMN)
        self.parts.resizeColumnToContents(TOKENS_COLUMN)
        self._fit_rows()
        self.text.verticalScrollBar().setValue(scrolled)

    def _lay_out(self) -> None:
        """Stacks the summary, the parts, the buttons for a recalled passage and the text."""
        buttons = row(self.pin, self.bar, self.release, push_button("Show", self._go_to))
        column(self._marking, self.why, buttons).setContentsMargins(0, 0, 0, 0)
        widgets = [self.summary, self.parts, self._marking, self.text, self.offer]
        column(self, *widgets, stretch={self.parts: 3, self.text: 3})
        self._marking.hide()
        self.offer.hide()

    def _summary_of(self, context: Context) -> str:
        """Says how many tokens the model will read, and whether it misses any pictures."""
        size = f"The model will read {len(context.tokens):,} of {context.budget:,} tokens"
        size += ", by a cautious estimate." if self._is_estimate else "."
        return f"{size} {UNSEEN}" if context.unseen_pictures else size

    def _add_read_parts(self, context: Context) -> None:
        """Adds a row for each part that the model reads, and its text in the row's colour."""
        cursor = QTextCursor(self.text.document())
        for part in context.parts:
            self._add_row(part, part.reason)
            self._starts.append(cursor.position())
            _, colour = KINDS[part.kind]
            style = QTextCharFormat()
            style.setBackground(colour)
            cursor.insertText(part.text, style)

    def _add_unread_parts(self, context: Context) -> None:
        """Adds a struck-out row for each part that had no room, and each barred passage."""
        struck_out = QFont(self.font())
        struck_out.setStrikeOut(True)
        for part in context.left_out:
            item = self._add_row(part, f"Left out for lack of room. {part.reason}")
            item.setFont(PART_COLUMN, struck_out)
        story = self._opened.story
        for passage in marked_passages(story):
            if passage.value != "barred":
                continue
            opening = story.passages.slice(passage.start, min(passage.end, passage.start + SHOWN))
            item = self._add_row(Part("recall", "", ""), f"You barred: {marks_named(opening)}")
            item.setText(TOKENS_COLUMN, "")
            item.setFont(PART_COLUMN, struck_out)
            self._spans[self.parts.topLevelItemCount() - 1] = (passage.start, passage.end)

    def _fit_rows(self) -> None:
        """Makes each row as tall as its reason, since a tree only then wraps the text."""
        parts = self.parts
        metrics = parts.fontMetrics()
        taken = parts.columnWidth(PART_COLUMN) + parts.columnWidth(TOKENS_COLUMN)
        width = parts.width() - taken - REASON_MARGIN
        room = QRect(0, 0, width, 0)
        for index in range(parts.topLevelItemCount()):
            if item := parts.topLevelItem(index):
                needed = metrics.boundingRect(
                    room, Qt.TextFlag.TextWordWrap, item.text(REASON_COLUMN)
                )
                item.setSizeHint(REASON_COLUMN, QSize(width, needed.height() + ROW_PADDING))

    def _add_row(self, part: Part, reason: str) -> QTreeWidgetItem:
        """Adds a part's row, and notes where in the story its passage now lies, if it has one."""
        name, colour = KINDS[part.kind]
        item = QTreeWidgetItem(self.parts, [name, f"{part.tokens:,}", reason])
        if span := part.span:
            for edit in self._edits:
                span = _shifted(span, edit)
            self._spans[self.parts.topLevelItemCount() - 1] = span
        item.setBackground(PART_COLUMN, colour)
        item.setToolTip(REASON_COLUMN, tip_text(reason))
        return item

    @property
    def _chosen_span(self) -> tuple[int, int] | None:
        """The start and end of the chosen row's passage, if that is still in the story."""
        span = self._spans.get(self.parts.currentIndex().row())
        if not span:
            return None
        start, end = span
        return span if start < end <= self._opened.story.length else None

    def _follow(self, edit: Edit) -> None:
        """Keeps the rows on their passages after an edit, even rows that are yet to be made."""
        self._spans = {number: _shifted(span, edit) for number, span in self._spans.items()}
        if isinstance(self._context, Context) and any(part.span for part in self._context.parts):
            self._edits.append(edit)

    def _mark(self, mark: Mark | None) -> None:
        """Pins or bars the chosen passage, or releases it for None."""
        with self._opened.banner.catching():
            if span := self._chosen_span:
                mark_passage(self._opened.story, *span, mark)
                self._update_buttons()

    def _go_to(self) -> None:
        """Has the page show the chosen passage."""
        if span := self._chosen_span:
            self.chosen.emit(*span)

    def _update_buttons(self) -> None:
        """Offers the marks that the chosen passage does not have, if a passage is chosen."""
        span = self._chosen_span
        item = self.parts.currentItem()
        self._marking.setVisible(span is not None)
        if span and item:
            self.why.setText(item.text(REASON_COLUMN))
            mark = value_of(self._opened.story.passages.styled(*span), "recall")
            self.pin.setEnabled(mark != "pinned")
            self.bar.setEnabled(mark != "barred")
            self.release.setEnabled(mark is not None)

    def _scroll_to(self, item: QTreeWidgetItem | None) -> None:
        """Brings the text of the chosen row into view."""
        self._update_buttons()
        if not item:
            return
        index = self.parts.indexOfTopLevelItem(item)
        if index < len(self._starts):
            cursor = self.text.textCursor()
            cursor.setPosition(self._starts[index])
            self.text.setTextCursor(cursor)
            self.text.centerCursor()


def _shifted(span: tuple[int, int], edit: Edit) -> tuple[int, int]:
    """Gives where a passage starts and ends after an edit."""
    start, end = span
    return edit.shift(start), edit.shift(end)
