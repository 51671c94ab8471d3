"""What Open Model shows on a first run: one model, in a writer's words."""

from PySide6.QtWidgets import QWidget

from taleloom.app.models.library import Entry
from taleloom.app.text.prose import counted
from taleloom.ui.desktop.widgets.basic import column, faint_label, plain_label, title_label

ABOUT = (
    "Taleloom helps you write, with a language model that runs on this computer. "
    "You can also type or import a book now, and choose a model later."
)
LOOKING = "Looking for the model that suits this computer…"
SPACING = 10


class Welcome(QWidget):
    """A greeting, and the model that is recommended."""

    def __init__(self) -> None:
        super().__init__()
        self.title = title_label("")
        self.about = plain_label(wrap=True)
        self.own = faint_label("")
        layout = column(self, plain_label(ABOUT, wrap=True))
        layout.addSpacing(SPACING)
        for label in [self.title, self.about, self.own]:
            layout.addWidget(label)
        layout.addStretch()

    def show_model(self, entry: Entry | None, others: int) -> None:
        """Describes a model, and says how many `others` the writer has already."""
        self.title.setText(entry.title if entry else LOOKING)
        self.about.setText(entry.summary or entry.about if entry else "")
        self.own.setText(f"Other Models lists {counted(others, 'model')} that you have already.")
        self.own.setVisible(others > 0)
