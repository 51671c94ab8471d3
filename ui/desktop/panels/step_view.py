"""What one step of the history changed: struck out what it removed, and tinted what it added."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import islice
from typing import Any, NamedTuple

from PySide6.QtGui import QColor, QFont, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit

from taleloom.app.saving.keys import OPENING, OPENING_IDS
from taleloom.app.settings.groups import LoreEntry
from taleloom.app.story.content.comment_values import words_of
from taleloom.app.story.content.pictures import marks_named
from taleloom.app.story.content.suggestion_values import suggestion_from
from taleloom.app.story.history.changes import FieldChange
from taleloom.app.story.history.step_names import field_name
from taleloom.app.story.history.steps import Edit, Step
from taleloom.app.story.outline.card_lines import CARD_STYLES
from taleloom.app.story.outline.cards import card_from
from taleloom.app.text.emphasis import with_asterisks
from taleloom.app.text.styled import OF_NOTES, OF_SUGGESTIONS, SET_APART, spans_of, without

MOST_EDITS = 50
LONGEST = 4000  # characters that are shown of each side
LEAD = 400  # characters before the first difference of a longer text
REMOVED = QColor(220, 70, 50, 50)
ADDED = QColor(60, 170, 100, 55)
UNCHANGED = QColor(0, 0, 0, 0)
_WORD = re.compile(r"\w+ ?|\W")


class _Difference(NamedTuple):
    """One edit or change of a step, in words."""

    title: str  # empty for an edit of the text
    before: str
    after: str


class StepView(QPlainTextEdit):
    """A box that shows what a step of the history changed, word by word."""

    def __init__(self) -> None:
        super().__init__(readOnly=True, placeholderText="Choose a step to see what it changed.")
        self.setAccessibleName("What the step changed")

    def show_step(self, step: Step | None) -> None:
        """Shows the first edits and changes of a step, or nothing for None."""
        self.clear()
        if not step:
            return
        cursor = QTextCursor(self.document())
        for difference in islice(_differences(step), MOST_EDITS):
            _insert(cursor, difference)


def _insert(cursor: QTextCursor, difference: _Difference) -> None:
    """Writes one difference at the cursor, under its title."""
    title, before, after = difference
    bold = QTextCharFormat()
    bold.setFontWeight(QFont.Weight.Bold.value)
    if cursor.position():
        cursor.insertText("\n\n", bold)
    if title:
        cursor.insertText(f"{title}\n", bold)
    skipped = 0
    if len(before + after) > LONGEST:
        skipped = max(0, Edit.between(before, after).start - LEAD)
    for words, colour in _compared(before[skipped:], after[skipped:]):
        style = QTextCharFormat()
        style.setBackground(colour)
        style.setFontStrikeOut(colour is REMOVED)
        shown = words if words.strip() else words.replace("\n", "¶")
        cursor.insertText(marks_named(shown), style)


def _differences(step: Step) -> Iterator[_Difference]:
    """Yields a step's edits and then its changes, but none that only concerns ids."""
    for edit in step.edits:
        texts = [edit.removed, edit.inserted]
        if not edit.only_styles:
            texts = [without(text, OF_SUGGESTIONS) for text in texts]
        yield _Difference("", *map(_spelled_out, texts))
    for change in step.changes:
        if change.key != OPENING_IDS.name:
            before = _readable(change, change.before)
            after = _readable(change, change.after)
            yield _Difference(field_name(change), _in_words(before), _in_words(after))


def _readable(change: FieldChange, value: Any) -> Any:
    """Gives one side of a change: a card by its fields, a lore entry by those that are set."""
    if change.key == OPENING.name:
        return vars(card_from(value))
    if change.place == "lore" and not change.field:
        fields = (value or {}).items()
        return {name: each for name, each in fields if each != getattr(LoreEntry, name, None)}
    return value


def _spelled_out(text: str) -> str:
    """Gives a text with its emphasis in asterisks, and a line for all else that is anchored."""
    lines = [with_asterisks(text).strip("\n") or text]
    for span in spans_of(text):
        if span.style in CARD_STYLES:
            lines.append(_in_words(vars(card_from(span.value))))
        elif span.style in OF_SUGGESTIONS:
            new = suggestion_from(span.value).words.strip()
            lines.append(
                f"To add: {new}" if new else f"To go: {text[span.start : span.end].strip()}"
            )
        elif span.style in (*OF_NOTES, "heading", *SET_APART):
            value = words_of(span.value) if span.style in OF_NOTES else span.value
            lines.append(f"{span.style.capitalize()}: {value}" if value else f"({span.style})")
    return "\n".join(dict.fromkeys(lines))


def _in_words(value: Any) -> str:
    """Words a JSON value for the writer. An object gets a line for each field that is filled."""
    if isinstance(value, dict):
        lines = []
        for name, each in value.items():
            if each:
                lines.append(f"{name.replace('_', ' ').capitalize()}: {_in_words(each)}")
        return "\n".join(lines)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return "" if value is None else str(value)


def _compared(before: str, after: str) -> Iterator[tuple[str, QColor]]:
    """Yields the words of both texts in one row, each stretch with the colour of its fate."""
    old = _WORD.findall(before[:LONGEST])
    new = _WORD.findall(after[:LONGEST])
    opcodes = SequenceMatcher(a=old, b=new).get_opcodes()
    for operation, old_start, old_end, new_start, new_end in opcodes:
        old_words = "".join(old[old_start:old_end])
        if operation == "equal":
            yield old_words, UNCHANGED
        else:
            yield old_words, REMOVED
            yield "".join(new[new_start:new_end]), ADDED
    if max(len(before), len(after)) > LONGEST:
        yield "…", UNCHANGED
