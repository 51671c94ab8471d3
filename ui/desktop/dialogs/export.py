"""Chooses a format, chapters and options, remembers them, and writes the file."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QSizePolicy,
    QWidget,
)

from taleloom.app.formats.exporting import FORMATS, TAKEN_BY, Format, prepared, save_export
from taleloom.app.formats.write.destinations import check_destination
from taleloom.app.formats.write.options import LONGEST_NAME, ExportOptions, Paper
from taleloom.app.saving.keys import EXPORT_CHOICES
from taleloom.app.settings import preferences
from taleloom.app.story.drafts.snapshots import Snapshot, keep_snapshot, snapshot_for_editor
from taleloom.app.story.files.library import title_of
from taleloom.app.story.notes.comments import comments_of
from taleloom.app.story.story import Story
from taleloom.app.story.suggestions.listing import suggestions_of
from taleloom.app.text.prose import counted
from taleloom.backends.system.notices import showing_notices
from taleloom.ui.desktop.dialogs.export_chapters import ChapterChoice
from taleloom.ui.desktop.state.task_thread import TaskThread
from taleloom.ui.desktop.widgets.basic import (
    Banner,
    Button,
    Dialog,
    ProgressBar,
    column,
    faint_label,
    named,
    plain_label,
    push_button,
    row,
)

SIZE = (800, 480)
CONTACT_HEIGHT = 76
CARRIED_OVER = ["format", "author", "contact", "paper", "folder"]  # to a story's first export
# Stories of format 2 may hold `"comments": true` although the writer never ticked the box.
COMMENTS_ASKED = "comments_asked"
PAPERS: dict[Paper | None, str] = {
    None: "Automatic", "letter": "US Letter", "a4": "A4", "a5": "A5", "6x9": "6 × 9 inches",
}  # fmt: skip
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


class Exporter(TaskThread):
    """The thread that makes an export and saves it."""

    saved = Signal(str)  # what there is to tell

    def export(self, make: Callable[[], bytes], path: Path) -> None:
        """Starts to make a file's bytes, and saves them unless it is stopped first."""

        def run() -> None:
            """Makes the export, and saves it unless it has been cancelled."""
            told = [f"Exported to {path}."]
            with showing_notices(told.append):
                data = make()
            if not self.stopped:
                save_export(data, path)
                self.saved.emit(" ".join(told))

        self._start(run)

    def abandon(self) -> None:
        """Ends the thread without waiting for a book that is being set, which is then not saved."""
        self.stop()
        self._tasks.put(None)


class ExportDialog(Dialog):
    """The options of an export beside its chapters. It begins with those of the last one."""

    def __init__(
        self, parent: QWidget, story: Story, banner: Banner, for_editor: bool = False
    ) -> None:
        super().__init__(parent, "Send to an Editor" if for_editor else "Export", SIZE)
        self._for_editor = for_editor
        self._formats = list(TAKEN_BY["mark"] if for_editor else FORMATS)
        self._snapshot: Snapshot | None = None  # of an export for an editor that is under way
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self._story = story
        self._window_banner = banner
        last = preferences.EXPORT.get() | story.stored(EXPORT_CHOICES)
        self._folder = Path(str(last.get("folder") or story.path.parent))
        self._choices = QWidget()
        self.banner = Banner()
        self.status = plain_label()
        self._progress = ProgressBar(self.status)
        self._chapter_side = self._make_chapter_side(last)
        self._make_fields(last)
        sides = row(self._make_options_side(), self._chapter_side)
        sides.setStretch(0, 6)
        sides.setStretch(1, 5)
        sides.setSpacing(20)
        column(self._choices, sides).setContentsMargins(0, 0, 0, 0)
        buttons = self.buttons(Button.Ok | Button.Cancel, self._ask_for_file)
        self.go = buttons.button(Button.Ok)
        self.go.setText("Export…")
        last_row = row(self.status, self._progress, buttons)
        column(self, self._choices, self.banner, last_row, stretch={self._choices: 1})
        self.exporter = Exporter()
        self._connect()
        self._refresh()

    def _connect(self) -> None:
        """Has the dialog follow its controls and its thread, and end that thread as it closes."""
        exporter = self.exporter
        exporter.failed.connect(self.banner.show_error)
        exporter.saved.connect(self._finish)
        exporter.busy_changed.connect(self._refresh)
        self.finished.connect(lambda: exporter.abandon())
        self.destroyed.connect(lambda: exporter.abandon())
        soon = QTimer(self, singleShot=True)  # ticking a part changes each of its chapters
        soon.timeout.connect(self._refresh)
        self.chapters.itemChanged.connect(lambda: soon.start())
        self.format.currentIndexChanged.connect(self._refresh)
        self.manuscript.toggled.connect(self._refresh)

    def _make_chapter_side(self, last: dict[str, Any]) -> QWidget:
        """Builds the list of chapters to tick, with its count and its buttons."""
        self.chapters = ChapterChoice(self._story, last.get("unchosen", []))
        self._chosen = faint_label("")
        every = push_button("&All", lambda: self.chapters.choose_all(True))
        none = push_button("&None", lambda: self.chapters.choose_all(False))
        under = row(self._chosen, every, none)
        under.setStretch(0, 1)
        side = QWidget()
        column(side, self.chapters, under).setContentsMargins(0, 0, 0, 0)
        return side

    def _make_fields(self, last: dict[str, Any]) -> None:
        """Builds a control for each option, filled in from the last export."""

        def line(name: str, hint: str, **more: Any) -> QLineEdit:
            """Makes a text field that holds the last export's value."""
            return QLineEdit(str(last.get(name, "")), placeholderText=hint, **more)

        format_names = {kind: FORMATS[kind][0] for kind in self._formats}
        self.format = _choice(format_names, last.get("format"))
        self.paper = _choice(PAPERS, last.get("paper"))
        self.title = line("title", title_of(self._story))
        self.author = line("author", "", maxLength=LONGEST_NAME)
        self.language = line("language", "The story’s, or a code such as en-GB")
        self.cover = named("Cover", line("cover", "", clearButtonEnabled=True))
        self.manuscript = QCheckBox("Standard format for a &submission")
        self.manuscript.setToolTip("Double spacing, a word count and a running header.")
        self.manuscript.setChecked(bool(last.get("manuscript")))
        self.comments = QCheckBox(
            "&Include my private comments" if self._for_editor else "&Include my comments"
        )
        self.comments.setChecked(bool(last.get(COMMENTS_ASKED)) and not self._for_editor)
        self.contact = QPlainTextEdit(str(last.get("contact", "")), tabChangesFocus=True)
        self.contact.setPlaceholderText("Address, email and telephone")
        self.contact.setFixedHeight(CONTACT_HEIGHT)
        self.contact.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def _make_options_side(self) -> QWidget:
        """Lays the controls out as a form, with a row for each option."""
        cover = QWidget()
        choose = push_button("Choose…", self._choose_cover)
        column(cover, row(self.cover, choose)).setContentsMargins(0, 0, 0, 0)
        cover.setFocusProxy(self.cover)
        side = QWidget()
        self._form = QFormLayout(side)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.addRow("&Format", self.format)
        self._about = faint_label("")
        self._about.setWordWrap(False)
        self._form.addRow("", self._about)
        self._rows: dict[str, QWidget] = {}
        for name, words, widget in [
            ("title", "&Title", self.title),
            ("author", "A&uthor", self.author),
            ("language", "&Language", self.language),
            ("paper", "&Paper", self.paper),
            ("manuscript", "", self.manuscript),
            ("contact", "C&ontact", self.contact),
            ("comments", "", self.comments),
            ("cover", "Co&ver", cover),
        ]:
            self._form.addRow(words, widget)
            self._rows[name] = widget
        if self._for_editor:
            self._form.addRow(faint_label(_about_sending(self._story)))
        return side

    @property
    def kind(self) -> Format:
        """The format that is chosen."""
        return self._formats[self.format.currentIndex()]

    def _applies(self, option: str) -> bool:
        """Tells whether an option has a meaning in the chosen format and layout."""
        is_submission = self.manuscript.isChecked() and self.kind in TAKEN_BY["manuscript"]
        unused = ["cover"] if is_submission else ["contact"]
        if is_submission and not self._for_editor:
            unused.append("comments")
        return self.kind in TAKEN_BY[option] and option not in unused

    def _refresh(self) -> None:
        """Shows the options that apply, how many chapters are chosen, and any progress."""
        for name, widget in self._rows.items():
            self._form.setRowVisible(widget, self._applies(name))
        self._about.setText(ABOUT[self.kind])
        self.cover.setPlaceholderText("Made from the title" if self.kind == "epub" else "None")
        count = self.chapters.count
        unchosen = len(self.chapters.unchosen) if self._applies("chapters") else 0
        self._chosen.setText(
            f"{count - unchosen:,} of {count:,} chosen" if unchosen else "The whole book"
        )
        self._chapter_side.setEnabled(self._applies("chapters"))
        self._choices.setEnabled(not self.exporter.busy)
        is_nothing_chosen = count > 0 and unchosen == count
        self.go.setEnabled(not self.exporter.busy and not is_nothing_chosen)
        if self.exporter.busy:
            self._progress.show_progress("Exporting", -1)
        else:
            self._progress.put_away()

    def _values(self) -> dict[str, Any]:
        """Reads the controls, by the names of their options."""
        return {
            "author": self.author.text(),
            "manuscript": self.manuscript.isChecked(),
            "contact": self.contact.toPlainText(),
            "language": self.language.text().strip(),
            "paper": list(PAPERS)[self.paper.currentIndex()],
            "cover": self.cover.text().strip(),
            "comments": self.comments.isChecked(),
        }

    def _options(self) -> ExportOptions:
        """Gives the options that apply, and refuses a bad one."""
        values = self._values()
        values["chapters"] = self.chapters.numbers
        values["cover"] = Path(values["cover"]) if values["cover"] else None
        applying = {name: value for name, value in values.items() if self._applies(name)}
        return ExportOptions(**applying)

    def _choose_cover(self) -> None:
        """Asks for a picture file to be the cover."""
        kinds = "Pictures (*.png *.jpg *.jpeg *.webp)"
        name, _ = QFileDialog.getOpenFileName(self, "Cover", str(self._folder), kinds)
        if name:
            self.cover.setText(name)

    def _ask_for_file(self) -> None:
        """Asks where the export is to go, and starts it."""
        self.banner.hide()
        with self.banner.catching():
            self._options()  # what is wrong with them is said before a name is asked for
            name, suffix = FORMATS[self.kind]
            dialog = QFileDialog(self, f"Export as {name}", filter=f"{name} (*{suffix})")
            dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
            dialog.setDefaultSuffix(suffix)
            dialog.setDirectory(
                str(self._folder if self._folder.is_dir() else self._story.path.parent)
            )
            dialog.selectFile(self._story.path.stem + suffix)
            if dialog.exec():
                self.export_to(Path(dialog.selectedFiles()[0]))
            dialog.deleteLater()

    def export_to(self, path: Path) -> None:
        """Starts the export to a file, and remembers its options."""
        with self.banner.catching():
            check_destination(self._story, path)
            options = self._options()
            if self._for_editor:
                self._snapshot = snapshot_for_editor(self._story, path.name)
                options = replace(options, mark=self._snapshot.mark)
            make = prepared(self._story, self.kind, self.title.text(), options)
            self._folder = path.parent
            chosen = self._values() | {"format": self.kind, "title": self.title.text()}
            chosen |= {"unchosen": self.chapters.unchosen, "folder": str(self._folder)}
            chosen[COMMENTS_ASKED] = chosen.pop("comments") and not self._for_editor
            preferences.EXPORT.set({name: chosen[name] for name in CARRIED_OVER})
            self._story.store(EXPORT_CHOICES, chosen)
            self.exporter.export(make, path)

    def _finish(self, told: str) -> None:
        """Closes the dialog, and has the window say where the export is."""
        if self._snapshot:
            with self._window_banner.catching():
                keep_snapshot(self._story, self._snapshot)
            told += " When it comes back, choose Revise → Bring In an Editor’s File."
        self._window_banner.show_note(told)
        self.accept()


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
