"""Chooses a format, chapters and options, remembers them, and writes the file."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import (
    QFileDialog,
    QTabWidget,
    QWidget,
)

from taleloom.app.formats.exporting import FORMATS, prepared
from taleloom.app.formats.write.destinations import check_destination
from taleloom.app.formats.write.manuscript import Manuscript
from taleloom.app.formats.write.options import ExportOptions
from taleloom.app.saving.keys import EXPORT_CHOICES
from taleloom.app.settings import preferences
from taleloom.app.story.drafts.snapshots import Snapshot, keep_snapshot, snapshot_for_editor
from taleloom.app.story.files.picture_files import read_picture_file
from taleloom.app.story.notes.details import book_title, details_of, set_details
from taleloom.app.story.story import Story
from taleloom.backends.system.errors import TaleloomError
from taleloom.ui.desktop.dialogs.details import DetailsDialog
from taleloom.ui.desktop.dialogs.export_chapters import ChapterChoice
from taleloom.ui.desktop.dialogs.export_form import COMMENTS_ASKED, ExportForm
from taleloom.ui.desktop.dialogs.spreads import Spreads
from taleloom.ui.desktop.state.exporter import Exporter
from taleloom.ui.desktop.widgets.basic import (
    Banner,
    Button,
    Dialog,
    ProgressBar,
    column,
    faint_label,
    plain_label,
    push_button,
    row,
)

SIZE = (1120, 640)
EDITORS_SIZE = (800, 480)
TYPING_MILLISECONDS = 150  # before the pages follow a choice
CARRIED_OVER = [
    "format",
    "author",
    "contact",
    "paper",
    "design",
    "folder",
]  # to a story's first export
SHARED_WITH_EDITORS = ["format", "author", "contact", "title", "language", "folder"]


class ExportDialog(Dialog):
    """The options of an export beside its chapters. It begins with those of the last one."""

    def __init__(
        self, parent: QWidget, story: Story, banner: Banner, for_editor: bool = False
    ) -> None:
        super().__init__(parent, "Send to an Editor" if for_editor else "Export")
        self.resize(*(EDITORS_SIZE if for_editor else SIZE))
        self._for_editor = for_editor
        self._snapshot: Snapshot | None = None  # of an export for an editor that is under way
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self._story = story
        self._window_banner = banner
        last = preferences.EXPORT.get() | story.stored(EXPORT_CHOICES)
        if for_editor:
            last = {name: last[name] for name in SHARED_WITH_EDITORS if name in last}
        last["author"] = details_of(story).author or last.get("author", "")
        self._adopt_cover(str(last.get("cover", "")))
        self._laid_out: tuple[object, Manuscript] | None = None  # for the pages, and by what
        self._folder = Path(str(last.get("folder") or story.path.parent))
        self._choices = QWidget()
        self.banner = Banner()
        self.status = plain_label()
        self._progress = ProgressBar(self.status)
        self._chapter_side = self._make_chapter_side(last)
        self.form = ExportForm(story, last, for_editor)
        self.spreads = Spreads()
        self._tabs = QTabWidget(documentMode=True)
        self._tabs.addTab(self.spreads, "Pages")
        self._tabs.addTab(self._chapter_side, "Chapters")
        sides = row(self.form, self._tabs)
        sides.setStretchFactor(self._tabs, 1)
        sides.setSpacing(20)
        column(self._choices, sides).setContentsMargins(0, 0, 0, 0)
        buttons = self.buttons(Button.Ok | Button.Cancel, self._ask_for_file)
        self.go = buttons.button(Button.Ok)
        self.go.setText("Export…")
        last_row = row(self.status, self._progress, buttons)
        column(self, self._choices, self.banner, last_row, stretch={self._choices: 1})
        self.exporter = Exporter()
        self._connect()
        self._follow_choices()

    def _connect(self) -> None:
        """Has the dialog follow its controls and its thread, and end that thread as it closes."""
        exporter = self.exporter
        exporter.failed.connect(self.banner.show_error)
        exporter.saved.connect(self._finish)
        exporter.busy_changed.connect(self._refresh)
        self.finished.connect(lambda: exporter.abandon())
        self.destroyed.connect(lambda: exporter.abandon())
        self.finished.connect(self.spreads.drop)
        self._soon = QTimer(self, singleShot=True, interval=TYPING_MILLISECONDS)
        self._soon.timeout.connect(self._follow_choices)
        self.chapters.itemChanged.connect(lambda: self._soon.start())
        self.form.typed.connect(self._soon.start)
        self.form.chosen.connect(self._follow_choices)
        self.form.details.clicked.connect(self._edit_details)

    def _adopt_cover(self, name: str) -> None:
        """Takes into the details a cover that format 2 remembered only as a file's name."""
        if name and not (details := details_of(self._story)).cover:
            with suppress(TaleloomError):
                mark = self._story.add_picture(read_picture_file(Path(name)))
                set_details(self._story, replace(details, cover=mark))
                choices = self._story.stored(EXPORT_CHOICES)
                self._story.store(EXPORT_CHOICES, choices | {"cover": ""})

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

    def _follow_choices(self) -> None:
        """Shows the options that apply, and for a PDF its pages."""
        self._refresh()
        is_pdf = self.form.kind == "pdf"
        if is_pdf != self._tabs.isTabVisible(0):
            self._tabs.setTabVisible(0, is_pdf)
            self._tabs.setCurrentIndex(0 if is_pdf else 1)
        self._tabs.tabBar().setVisible(is_pdf)
        self.spreads.drop()
        if is_pdf and self.go.isEnabled():
            try:
                self.spreads.show_book(self._manuscript())
            except TaleloomError as error:
                self.spreads.about.setText(str(error))

    def _manuscript(self) -> Manuscript:
        """Lays the book out for its pages. Its text is taken anew only if a choice concerns it."""
        options = self._options()
        concerning = (options.chapters, options.manuscript)
        if not self._laid_out or self._laid_out[0] != concerning:
            self._laid_out = (concerning, Manuscript.of(self._story, "", options))
        language = options.language or self._story.language
        title = self.form.title.text().strip() or book_title(self._story)
        return self._laid_out[1].with_options(title, replace(options, language=language))

    def _edit_details(self) -> None:
        """Opens the book's details, and follows what is changed there."""

        def follow() -> None:
            """Shows the new details."""
            self.form.author.setText(details_of(self._story).author)
            self.form.title.setPlaceholderText(book_title(self._story))
            self._laid_out = None
            self._follow_choices()

        with self.banner.catching():
            self._keep_author()
            dialog = DetailsDialog(self, self._story)
            dialog.accepted.connect(follow)
            dialog.show()

    def _keep_author(self) -> None:
        """Puts the author's name among the book's details."""
        author = self.form.author.text().strip()
        set_details(self._story, replace(details_of(self._story), author=author))

    def _refresh(self) -> None:
        """Shows the options that apply, how many chapters are chosen, and any progress."""
        self.form.refresh()
        count = self.chapters.count
        unchosen = len(self.chapters.unchosen) if self.form.applies("chapters") else 0
        self._chosen.setText(
            f"{count - unchosen:,} of {count:,} chosen" if unchosen else "The whole book"
        )
        self._chapter_side.setEnabled(self.form.applies("chapters"))
        self._choices.setEnabled(not self.exporter.busy)
        is_nothing_chosen = count > 0 and unchosen == count
        self.go.setEnabled(not self.exporter.busy and not is_nothing_chosen)
        if self.exporter.busy:
            self._progress.show_progress("Exporting", -1)
        else:
            self._progress.put_away()

    def _options(self) -> ExportOptions:
        """Gives the options that apply, and refuses a bad one."""
        values = self.form.values()
        values["chapters"] = self.chapters.numbers
        applying = {name: value for name, value in values.items() if self.form.applies(name)}
        return ExportOptions(**applying)

    def _ask_for_file(self) -> None:
        """Asks where the export is to go, and starts it."""
        self.banner.hide()
        with self.banner.catching():
            self._options()  # what is wrong with them is said before a name is asked for
            name, suffix = FORMATS[self.form.kind]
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
            self._keep_author()
            make = prepared(self._story, self.form.kind, self.form.title.text(), options)
            self._folder = path.parent
            self._remember_choices()
            self.exporter.export(make, path)

    def _remember_choices(self) -> None:
        """Keeps the choices for the next export. An editor's file leaves its format to itself."""
        chosen: dict[str, Any] = {"folder": str(self._folder), "title": self.form.title.text()}
        if not self._for_editor:
            chosen |= self.form.values() | {"format": self.form.kind}
            chosen["unchosen"] = self.chapters.unchosen
            chosen[COMMENTS_ASKED] = chosen.pop("comments")
            preferences.EXPORT.set({name: chosen[name] for name in CARRIED_OVER})
        self._story.store(EXPORT_CHOICES, self._story.stored(EXPORT_CHOICES) | chosen)

    def _finish(self, told: str) -> None:
        """Closes the dialog, and has the window say where the export is."""
        if self._snapshot:
            with self._window_banner.catching():
                keep_snapshot(self._story, self._snapshot)
            told += " When it comes back, choose Revise → Bring In an Editor’s File."
        self._window_banner.show_note(told)
        self.accept()
