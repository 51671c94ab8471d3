"""The options of an export, of which only those that suit the format are shown."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QSizePolicy,
    QWidget,
)

from taleloom.app.formats.exporting import FORMATS, TAKEN_BY, Format
from taleloom.app.formats.write.designs import DESIGNS
from taleloom.app.formats.write.options import Paper
from taleloom.app.story.notes.comments import comments_of
from taleloom.app.story.notes.details import LONGEST_NAME, book_title
from taleloom.app.story.story import Story
from taleloom.app.story.suggestions.listing import suggestions_of
from taleloom.app.text.prose import counted
from taleloom.ui.desktop.widgets.basic import (
    faint_label,
)

OPTIONS_WIDTH = 370
CONTACT_HEIGHT = 76
# Stories of format 2 may hold `"comments": true` although the writer never ticked the box.
COMMENTS_ASKED = "comments_asked"
PAPERS: dict[Paper | None, str] = {
    None: "Automatic",
    "5x8": "5 × 8 inches",
    "5.25x8": "5.25 × 8 inches",
    "5.5x8.5": "5.5 × 8.5 inches",
    "6x9": "6 × 9 inches",
    "a5": "A5",
    "a4": "A4",
    "letter": "US Letter",
}
ABOUT: dict[Format, str] = {
    "docx": "For an editor or an agent.",
    "odt": "For LibreOffice and other word processors.",
    "epub": "For e-readers and bookshops.",
    "pdf": "Set as pages, to read or print.",
    "md": "Text that keeps its emphasis and pictures.",
    "txt": "The words alone, with footnotes at the end.",
    "koboldai": "The book, with its memory, note and lore.",
    "json": "All of it, private text too, for other programs.",
}


class ExportForm(QWidget):
    """The controls for an export's format and options."""

    typed = Signal()
    chosen = Signal()

    def __init__(self, story: Story, last: dict[str, Any], for_editor: bool) -> None:
        """Fills the controls in from the `last` export."""
        super().__init__()
        self._story = story
        self._for_editor = for_editor
        self._formats = list(TAKEN_BY["mark"] if for_editor else FORMATS)
        self._make_fields(last)
        self._lay_out()
        self._connect()

    @property
    def kind(self) -> Format:
        """The format that is chosen."""
        return self._formats[self.format.currentIndex()]

    def applies(self, option: str) -> bool:
        """Tells whether an option has a meaning in the chosen format and layout."""
        is_submission = self.manuscript.isChecked() and self.kind in TAKEN_BY["manuscript"]
        unused = ["design"] if is_submission else ["contact"]
        if is_submission and not self._for_editor:
            unused.append("comments")
        return self.kind in TAKEN_BY[option] and option not in unused

    def values(self) -> dict[str, Any]:
        """Reads the controls, by the names of their options."""
        return {
            "author": self.author.text(),
            "manuscript": self.manuscript.isChecked(),
            "contact": self.contact.toPlainText(),
            "language": self.language.text().strip(),
            "paper": list(PAPERS)[self.paper.currentIndex()],
            "design": list(DESIGNS)[self.design.currentIndex()],
            "for_printer": self.for_printer.isChecked(),
            "comments": self.comments.isChecked(),
        }

    def _make_fields(self, last: dict[str, Any]) -> None:
        """Builds a control for each option, filled in from the last export."""

        def line(name: str, hint: str, **more: Any) -> QLineEdit:
            """Makes a text field that holds the last export's value."""
            return QLineEdit(str(last.get(name, "")), placeholderText=hint, **more)

        format_names = {kind: FORMATS[kind][0] for kind in self._formats}
        self.format = _choice(format_names, last.get("format"))
        self.paper = _choice(PAPERS, last.get("paper"))
        self.title = line("title", book_title(self._story))
        self.author = line("author", "", maxLength=LONGEST_NAME)
        self.language = line("language", "The story’s, or a code such as en-GB")
        designs = {name: design.title for name, design in DESIGNS.items()}
        self.design = _choice(designs, last.get("design"))
        self.for_printer = QCheckBox("For a p&rinter")
        self.for_printer.setToolTip("Mirrored margins, chapters on the right, and plain black.")
        self.for_printer.setChecked(bool(last.get("for_printer")))
        self.details = QPushButton("Book &Details…", autoDefault=False)
        self.manuscript = QCheckBox("Standard format for a &submission")
        self.manuscript.setToolTip("Double spacing, a word count and a running header.")
        self.manuscript.setChecked(bool(last.get("manuscript")))
        self.comments = QCheckBox(
            "&Include my private comments" if self._for_editor else "&Include my comments"
        )
        self.comments.setChecked(bool(last.get(COMMENTS_ASKED)))
        self.contact = QPlainTextEdit(str(last.get("contact", "")), tabChangesFocus=True)
        self.contact.setPlaceholderText("Address, email and telephone")
        self.contact.setFixedHeight(CONTACT_HEIGHT)
        self.contact.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def _lay_out(self) -> None:
        """Lays the controls out as a form, with a row for each option."""
        self.setFixedWidth(OPTIONS_WIDTH)
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.addRow("&Format", self.format)
        self._about = faint_label("")
        self._about_design = faint_label("")
        self._form.addRow("", self._about)
        self._rows: dict[QWidget, str] = {}  # each with the option that it goes with
        for name, words, widget in [
            ("title", "&Title", self.title),
            ("author", "A&uthor", self.author),
            ("design", "", self.details),
            ("language", "&Language", self.language),
            ("design", "Desi&gn", self.design),
            ("design", "", self._about_design),
            ("paper", "&Paper", self.paper),
            ("for_printer", "", self.for_printer),
            ("manuscript", "", self.manuscript),
            ("contact", "C&ontact", self.contact),
            ("comments", "", self.comments),
        ]:
            self._form.addRow(words, widget)
            self._rows[widget] = name
        if self._for_editor:
            self._form.addRow(faint_label(_about_sending(self._story)))

    def _connect(self) -> None:
        """Announces each change. A book is either for a printer or a submission."""
        self.contact.textChanged.connect(self.typed)
        for line in [self.title, self.author, self.language]:
            line.textChanged.connect(self.typed)
        for choice in [self.format, self.paper, self.design]:
            choice.currentIndexChanged.connect(self.chosen)
        for box, other in [
            (self.manuscript, self.for_printer),
            (self.for_printer, self.manuscript),
        ]:
            box.toggled.connect(lambda is_on, other=other: is_on and other.setChecked(False))
            box.toggled.connect(self.chosen)

    def refresh(self) -> None:
        """Shows the options that apply, and describes the format and the design."""
        for widget, name in self._rows.items():
            self._form.setRowVisible(widget, self.applies(name))
        self._about.setText(ABOUT[self.kind])
        self._about_design.setText(list(DESIGNS.values())[self.design.currentIndex()].about)


def _about_sending(story: Story) -> str:
    """Says what a file for an editor will hold."""
    comments = comments_of(story)
    shared = sum(each.value.is_shared for each in comments)
    suggestions = counted(len(suggestions_of(story)), "open suggestion")
    return (
        f"The file will have {suggestions} as tracked changes, "
        f"and {counted(shared, 'shared comment')}. "
        f"Private comments: {len(comments) - shared:,}. You can go on writing while it is away."
    )


def _choice(names: Mapping[Any, str], chosen: object) -> QComboBox:
    """Builds a list of names to choose from, set to the chosen key or else to the first."""
    box = QComboBox()
    box.addItems(list(names.values()))
    box.setCurrentIndex(next((at for at, key in enumerate(names) if key == chosen), 0))
    return box
