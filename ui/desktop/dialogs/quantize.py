"""Quantise: how many bits, and where the copy goes."""

from os.path import expanduser
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QDialogButtonBox, QFormLayout, QLineEdit, QWidget

from taleloom.app.models.library import Entry
from taleloom.backends.quantize.recipe import Recipe
from taleloom.backends.system.folders import models_folder
from taleloom.ui.desktop.widgets.basic import Button, Dialog, plain_label

WIDTH = 560
CHOICES = {4: "4: the usual choice", 8: "8: closest to the original", 3: "3: smaller, and worse"}
ABOUT = (
    "This makes a smaller, faster copy of {} in GPTQ, and leaves the original alone. It takes from "
    "minutes to hours. If you stop it, Quantise with the same choices carries on."
)


class QuantizeDialog(Dialog):
    """A dialog that asks for the bits and the folder of a model's quantised copy."""

    def __init__(self, parent: QWidget, entry: Entry) -> None:
        super().__init__(parent, "Quantise")
        self._title = entry.title
        self.setMinimumWidth(WIDTH)
        self.bits = QComboBox()
        self.folder = QLineEdit()
        for bits, words in CHOICES.items():
            self.bits.addItem(words, bits)
        self.bits.currentIndexChanged.connect(self._suggest_folder)
        buttons = self.buttons(Button.Cancel, self.accept)
        buttons.addButton("Quantise", QDialogButtonBox.ButtonRole.AcceptRole)
        form = QFormLayout(self)
        form.addRow(plain_label(ABOUT.format(entry.title), wrap=True))
        form.addRow("&Bits:", self.bits)
        form.addRow("New &folder:", self.folder)
        form.addRow(buttons)
        self._suggest_folder()

    @property
    def recipe(self) -> Recipe:
        """The way to quantise, with the chosen number of bits."""
        return Recipe(bits=self.bits.currentData())

    @property
    def out(self) -> Path:
        """The folder for the copy. A bare name lies in the folder of models."""
        name = self.folder.text().strip() or self._usual_name
        return models_folder() / expanduser(name)

    @property
    def _usual_name(self) -> str:
        """The name that the copy gets unless the writer types another."""
        return f"{self._title.replace('/', '-')}-GPTQ-{self.bits.currentData()}bit"

    def _suggest_folder(self) -> None:
        """Shows the usual folder for the chosen bits, unless the writer has typed one."""
        if not self.folder.isModified():
            self.folder.setText(str(models_folder() / self._usual_name))
