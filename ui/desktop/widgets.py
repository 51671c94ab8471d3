"""Small widgets that the window and its dialogs share."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QProgressBar, QToolButton

BAR_STEPS = 1000
NOTE_COLOUR, ERROR_COLOUR = "rgba(70, 130, 200, 40)", "rgba(220, 70, 50, 55)"


def plain_label(text: str = "", wrap: bool = False) -> QLabel:
    """A label in which a name or a message that looks like HTML stays text."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(wrap)
    return label


class ProgressBar(QProgressBar):
    def __init__(self) -> None:
        super().__init__()
        self.setTextVisible(False)
        self.hide()

    def show_share(self, share: float) -> None:
        """A negative share is unknown."""
        self.setRange(0, 0 if share < 0 else BAR_STEPS)
        self.setValue(round(max(share, 0) * BAR_STEPS))
        self.show()


class Banner(QFrame):
    """A message that waits to be read, and never interrupts typing."""

    def __init__(self) -> None:
        super().__init__()
        self.label = plain_label(wrap=True)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        dismiss = QToolButton()
        dismiss.setText("×")
        dismiss.setAccessibleName("Dismiss")
        dismiss.setAutoRaise(True)
        dismiss.clicked.connect(self.hide)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(14, 8, 8, 8)
        layout.addWidget(self.label, stretch=1)
        layout.addWidget(dismiss, alignment=Qt.AlignmentFlag.AlignTop)
        self.hide()

    def show_note(self, text: str) -> None:
        self._show(text, NOTE_COLOUR)

    def show_error(self, text: str) -> None:
        self._show(text, ERROR_COLOUR)

    def _show(self, text: str, colour: str) -> None:
        self.label.setText(text)
        self.setStyleSheet(f"Banner {{ background: {colour}; }}")
        self.show()
