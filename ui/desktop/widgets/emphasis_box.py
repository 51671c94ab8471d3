"""A box for a few lines of text with italics and bold."""

from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QFont, QKeyEvent, QKeySequence, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QTextEdit

from taleloom.app.text.styled import EMPHASES, Style, Styled, joined, runs, same, styled

KEYS: dict[Style, QKeySequence.StandardKey] = {
    "italic": QKeySequence.StandardKey.Italic,
    "bold": QKeySequence.StandardKey.Bold,
}


def letters_with(emphases: frozenset[Style]) -> QTextCharFormat:
    """Gives the format of letters that have some emphases."""
    letters = QTextCharFormat()
    letters.setFontItalic("italic" in emphases)
    letters.setFontWeight((QFont.Weight.Bold if "bold" in emphases else QFont.Weight.Normal).value)
    return letters


def _emphases_of(letters: QTextCharFormat) -> frozenset[Style]:
    """Gives the emphases of a format."""
    has = [letters.fontItalic(), letters.fontWeight() >= QFont.Weight.Bold.value]
    return frozenset(style for style, is_on in zip(EMPHASES, has, strict=True) if is_on)


class EmphasisBox(QTextEdit):
    """A box in which the usual keys switch italics and bold."""

    typed = Signal(object)  # the whole `Styled`, after any change but one by `show_text`

    def __init__(self, name: str) -> None:
        super().__init__(tabChangesFocus=True, acceptRichText=False)
        self.text = Styled()
        self.setAccessibleName(name)
        self.setProperty("framed", True)
        self.textChanged.connect(self._report_typing)

    def show_text(self, text: Styled) -> None:
        """Replaces the text without emitting `typed`. The same text leaves the cursor alone."""
        if not same(text, self.text):
            self.text = text
            self.blockSignals(True)
            self.clear()
            cursor = QTextCursor(self.document())
            for words, emphases in runs(text, EMPHASES):
                cursor.insertText(words, letters_with(emphases))
            self.blockSignals(False)

    def event(self, event: QEvent) -> bool:
        """Takes the keys of emphasis, which would else go to the page."""
        if isinstance(event, QKeyEvent):
            for style, key in KEYS.items():
                if event.matches(key) and event.type() != QEvent.Type.KeyRelease:
                    if event.type() == QEvent.Type.KeyPress:
                        emphases = _emphases_of(self.currentCharFormat()) ^ {style}
                        self.mergeCurrentCharFormat(letters_with(emphases))
                    event.accept()
                    return True
        return super().event(event)

    def _report_typing(self) -> None:
        """Emits `typed` if the text differs from what was last shown or reported."""
        parts: list[str] = []
        for number in range(self.document().blockCount()):
            parts.append("\n" if number else "")
            block = self.document().findBlockByNumber(number)
            for run in block.textFormats():
                start = block.position() + run.start
                cursor = QTextCursor(block)
                cursor.setPosition(start)
                cursor.setPosition(start + run.length, QTextCursor.MoveMode.KeepAnchor)
                words = cursor.selectedText().replace("\u2028", "\n")
                for style in _emphases_of(run.format):
                    words = styled(words, style)
                parts.append(words)
        text = joined(parts)
        if not same(text, self.text):
            self.text = text
            self.typed.emit(text)
