"""A lore entry of an earlier book, which can be read, and copied to be changed."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from taleloom.app.settings.groups import LoreEntry
from taleloom.ui.desktop.widgets.basic import TextBox, column, push_button


class InheritedLore(QWidget):
    """The text of an inherited entry, above the button that copies it into this book."""

    copy_asked = Signal(object)  # the entry

    def __init__(self) -> None:
        super().__init__()
        self._entry: LoreEntry | None = None
        self.text = TextBox("The entry’s text at the end of its book")
        self.text.setReadOnly(True)
        self.copy = push_button(
            "Change It for This Book", lambda: self.copy_asked.emit(self._entry)
        )
        column(self, self.text, self.copy).setContentsMargins(0, 0, 0, 0)

    def show_entry(self, entry: LoreEntry | None) -> None:
        """Shows an entry, or hides the widget."""
        self._entry = entry
        self.text.show_text(entry.text if entry else "")
        self.copy.setVisible(bool(entry and (entry.name or entry.keys)))  # by which it is replaced
        self.setVisible(entry is not None)
