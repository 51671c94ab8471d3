"""The line in Open Model that chooses the story's adapter, and its strength."""

from pathlib import Path

from PySide6.QtWidgets import QDoubleSpinBox, QWidget

from taleloom.app.models.adapters import AdapterChoice, title_of_adapter
from taleloom.app.models.library import Entry
from taleloom.app.settings.groups import MOST_ADAPTER_STRENGTH
from taleloom.ui.desktop.widgets.basic import named, narrow_choice, plain_label, row

LETTERS = 24
STEP = 0.1


class AdapterLine(QWidget):
    """Offers the adapters that fit the selected model. It is hidden while there are none."""

    def __init__(self, own: AdapterChoice) -> None:
        super().__init__()
        self._chosen = own.path
        self.adapters = narrow_choice("Adapter", LETTERS)
        self.adapters.activated.connect(self._pick)
        self.strength = named("Adapter strength", QDoubleSpinBox(singleStep=STEP))
        self.strength.setRange(0, MOST_ADAPTER_STRENGTH)
        self.strength.setValue(own.strength)
        layout = row(
            plain_label("This story’s adapter"),
            self.adapters,
            plain_label("at a strength of"),
            self.strength,
        )
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addStretch()
        self.setLayout(layout)
        self._entry: Entry | None = None
        self.show_model(None)

    @property
    def choice(self) -> AdapterChoice:
        """The adapter that is chosen."""
        return (
            AdapterChoice(self._chosen, self.strength.value()) if self._chosen else AdapterChoice()
        )

    def show_model(self, entry: Entry | None) -> None:
        """Lists the adapters that fit a model, and the chosen one in any case."""
        self._entry = entry
        paths = [*map(str, entry.adapters if entry else ()), *filter(None, [self._chosen])]
        self.adapters.clear()
        self.adapters.addItem("None", "")
        for path in dict.fromkeys(paths):
            self.adapters.addItem(title_of_adapter(Path(path)), path)
        self.adapters.setCurrentIndex(self.adapters.findData(self._chosen))
        self.strength.setEnabled(bool(self._chosen))
        self.setVisible(bool(paths))

    def choose(self, path: Path) -> None:
        """Chooses an adapter that the writer has pointed to."""
        self._chosen = str(path)
        self.show_model(self._entry)

    def _pick(self) -> None:
        """Notes the adapter that the writer has just picked."""
        self._chosen = self.adapters.currentData()
        self.strength.setEnabled(bool(self._chosen))
