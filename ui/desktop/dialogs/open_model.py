"""Open Model: the writer's models, the starters, and any other by its name or address."""

import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

import platformdirs
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import (
    QComboBox,
    QDialogButtonBox,
    QFileDialog,
    QHBoxLayout,
    QInputDialog,
    QLineEdit,
    QMenu,
    QPushButton,
    QWidget,
)
from shiboken6 import isValid

from taleloom.app.models import library as model_library
from taleloom.app.models import places, starters
from taleloom.app.models.adapters import adapter_of, remember_adapter
from taleloom.app.models.loading import model_name
from taleloom.app.settings import preferences
from taleloom.app.settings.groups import LoadSettings
from taleloom.app.story.story import Story
from taleloom.app.tools.quantize import quantize_model
from taleloom.app.turn.turn import Turn
from taleloom.backends.checkpoint.adapters import CONFIG as ADAPTER_CONFIG
from taleloom.backends.checkpoint.adapters import read_adapter
from taleloom.backends.hub.lookup import branches, find_checkpoint
from taleloom.backends.hub.names import hub_name
from taleloom.backends.remote.address import HOST_AND_PORT, KEY_VARIABLE, is_address, keep_key
from taleloom.backends.system.folders import models_folder
from taleloom.backends.system.memory import release_memory
from taleloom.backends.system.progress import Progress, size_in_words
from taleloom.ui.desktop.dialogs.adapter_line import AdapterLine
from taleloom.ui.desktop.dialogs.context_choice import ContextChoice
from taleloom.ui.desktop.dialogs.gpu_offer import GpuOffer
from taleloom.ui.desktop.dialogs.model_table import ModelTable
from taleloom.ui.desktop.dialogs.packed_copies import PackedCopiesButton
from taleloom.ui.desktop.dialogs.quantize import QuantizeDialog
from taleloom.ui.desktop.dialogs.welcome import Welcome
from taleloom.ui.desktop.state.worker import Worker
from taleloom.ui.desktop.widgets.basic import (
    Banner,
    Button,
    Dialog,
    ProgressBar,
    column,
    menu_text,
    named,
    plain_label,
    push_button,
    row,
)

T = TypeVar("T")
SIZE = (940, 600)
WELCOME_SIZE = (620, 240)
LEAST_WIDTH = 780
ABOUT_LINES = 3
BRANCH_WIDTH = 220
IN_KEYRING = "The key is in this computer's keyring."
NO_KEYRING = (
    "This computer has no keyring, so the key is kept only until Taleloom closes. "
    f"{KEY_VARIABLE} can hold it instead."
)
CHOOSE = "Choose a model to write with."


class ModelDialog(Dialog):
    """The dialog in which the writer chooses, downloads, quantises and opens a model.

    On a first run it shows only the recommended model, until the writer asks for the others.
    It stays open after a refusal, and while the model loads unless the writer would rather type.
    What ends after it has closed is announced in `window_banner`.
    """

    def __init__(
        self,
        parent: QWidget,
        worker: Worker,
        loading: LoadSettings,
        window_banner: Banner,
        story: Story,
    ) -> None:
        super().__init__(parent, "Welcome to Taleloom", WELCOME_SIZE)
        self._worker = worker
        self._loading = loading
        self._window_banner = window_banner
        self._story = story
        self.welcome = Welcome()
        self.table = ModelTable(loading)
        self.adapter = AdapterLine(adapter_of(story))
        self.about = plain_label(wrap=True)
        self.name = QLineEdit(placeholderText="A file, a folder, a Hugging Face name or a server")
        self.branch = named("Branch", QComboBox(editable=True))
        self.folders_menu = QMenu(self)
        self.browse_menu = QMenu(self)
        self.quantize_button = push_button("Quantise…", self._ask_to_quantize)
        self.drafter_button = push_button("Speed Up", self._download_drafter)
        self.branches_button = push_button("List Branches", self._list_branches)
        self.key_button = push_button("Server Key…", self._ask_for_key)
        self.banner = Banner()
        self._bar = ProgressBar(plain_label(wrap=True))
        self.context = ContextChoice()
        self.packed_button = PackedCopiesButton(self.banner)
        self._buttons = self.buttons(Button.Cancel, self._open)
        role = QDialogButtonBox.ButtonRole
        self.others_button = QPushButton("Other Models")
        self.stop_button = self._buttons.addButton("Stop", role.ActionRole)
        self.leave_button = self._buttons.addButton("Type Meanwhile", role.ActionRole)
        self.open_button = self._buttons.addButton("Open", role.AcceptRole)
        self.gpu = GpuOffer(worker, announce=window_banner.show_note)
        self._choices = QWidget()
        self._lay_out()
        self._connect()
        self._follow_name()
        if preferences.LAST_MODEL.get():
            self._show_choices()
            self.table.choose(model_name(None))
        else:
            self._buttons.button(Button.Cancel).setText("Not Now")
            self.table.recommend()
            self.welcome.setFocus()  # a button with the focus would take Enter from Open
        self._follow_worker()

    def _show_choices(self) -> None:
        """Shows all models and their controls, in the place of the welcome."""
        self.welcome.hide()
        self.others_button.hide()
        self._choices.show()
        self.setWindowTitle("Open Model")
        self.setMinimumWidth(LEAST_WIDTH)
        middle = self.geometry().center()
        self.resize(*SIZE)
        if self.isVisible():
            self.move(self.pos() + middle - self.geometry().center())
        self.table.setFocus()
        self._follow_table()

    def _lay_out(self) -> None:
        """Puts the choices above the messages, the progress bar and the buttons."""
        self.about.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.about.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.about.setMinimumHeight(ABOUT_LINES * self.fontMetrics().lineSpacing())
        choices = column(
            self._choices,
            self._top_row(),
            self.table,
            self.about,
            self.context,
            self.adapter,
            plain_label("Or another:"),
            self._name_row(),
            stretch={self.table: 1},
        )
        choices.setContentsMargins(0, 0, 0, 0)
        column(
            self,
            self.welcome,
            self._choices,
            self.gpu,
            self.banner,
            self._bar.stage,
            self._bar,
            row(self.others_button, self._buttons),
            stretch={self.welcome: 1, self._choices: 1},
        )
        self._choices.hide()
        self.open_button.setDefault(True)  # which holds only once it is in the dialog

    def _top_row(self) -> QHBoxLayout:
        """Makes the row above the table, with the buttons that manage models."""
        folders = QPushButton("Folders", autoDefault=False)
        folders.setMenu(self.folders_menu)
        title = plain_label(CHOOSE)
        layout = row(title, folders, self.packed_button, self.drafter_button, self.quantize_button)
        layout.setStretchFactor(title, 1)
        return layout

    def _name_row(self) -> QHBoxLayout:
        """Makes the row in which the writer names a model that the table lacks."""
        self.name.setAccessibleName("Model folder, name or address")
        self.branch.setMinimumWidth(BRANCH_WIDTH)
        if branch_line := self.branch.lineEdit():
            branch_line.setPlaceholderText("Branch: main")
        self.browse_menu.addAction("A GGUF File…", self._choose_file)
        self.browse_menu.addAction("A Model's Folder…", self._choose_folder)
        self.browse_menu.addAction("An Adapter for This Story…", self._choose_adapter)
        browse = QPushButton("Browse", autoDefault=False)
        browse.setMenu(self.browse_menu)
        return row(self.name, browse, self.branch, self.branches_button, self.key_button)

    def _connect(self) -> None:
        """Connects the table, the buttons and the worker's reports to the dialog."""
        self.table.chosen.connect(self._follow_table)
        self.table.itemActivated.connect(self._open)
        self.name.textChanged.connect(self._follow_name)
        self.folders_menu.aboutToShow.connect(self._list_folders)
        self.others_button.clicked.connect(self._show_choices)
        self.stop_button.clicked.connect(self._worker.stop)
        self.leave_button.clicked.connect(self.accept)
        self.rejected.connect(self._worker.stop)
        self._worker.progressed.connect(self._bar.show_progress)
        self._worker.failed.connect(self._show_failure)
        self._worker.loaded.connect(self.accept)
        self._worker.busy_changed.connect(self._follow_worker)

    @property
    def _chosen_name(self) -> str:
        """The name of the selected model, or else what the writer has typed."""
        return self.table.entry.name if self.table.entry else self.name.text().strip()

    def _open(self) -> None:
        """Has the worker load the chosen model, with the chosen branch and context."""
        self.banner.hide()
        with self.banner.catching():
            name = model_library.typed_name(self._chosen_name, self.branch.currentText())
            self.context.keep()
            remember_adapter(self._story, self.adapter.choice)
            self._worker.load(name, self._loading)

    def _show_failure(self, message: str) -> None:
        """Shows why a job failed. If a starter was refused, has another one recommended."""
        self.banner.show_error(message)
        if self._chosen_name in starters.refused:
            self.table.recommend()

    def _ask_for_key(self) -> None:
        """Asks for the chosen server's key, and says where it is kept."""
        key, accepted = QInputDialog.getText(
            self, "Server Key", "Key:", QLineEdit.EchoMode.Password
        )
        if not accepted:
            return
        with self.banner.catching():
            is_in_keyring = keep_key(self._chosen_name, key)
            self.banner.show_note(IN_KEYRING if is_in_keyring else NO_KEYRING)

    def _choose_file(self) -> None:
        """Asks for a GGUF file, and puts its path in the line for a name."""
        kinds = "GGUF files (*.gguf *.GGUF);;All files (*)"
        folder = platformdirs.user_downloads_dir()
        file, _ = QFileDialog.getOpenFileName(self, "Choose a model file", folder, kinds)
        if file:
            self.name.setText(file)

    def _choose_folder(self) -> None:
        """Asks for a model's folder, and puts its path in the line for a name."""
        if folder := QFileDialog.getExistingDirectory(self, "Choose a model folder"):
            self.name.setText(folder)

    def _choose_adapter(self) -> None:
        """Asks for an adapter's GGUF file, or for the config in its folder."""
        kinds = f"Adapters (*.gguf *.GGUF {ADAPTER_CONFIG});;All files (*)"
        folder = platformdirs.user_downloads_dir()
        file, _ = QFileDialog.getOpenFileName(self, "Choose an adapter", folder, kinds)
        if file:
            with self.banner.catching():
                self.adapter.choose(read_adapter(Path(file)).path)

    def _list_folders(self) -> None:
        """Fills the Folders menu with ways to add a folder of models, or to forget one."""
        self.folders_menu.clear()
        self.folders_menu.addAction("Add a Folder of Models…", self._add_folder)
        for folder in places.folders():
            others = [other for other in places.folders() if other != folder]
            forget = partial(self._set_folders, others)
            self.folders_menu.addAction(menu_text(f"Stop Looking in {folder}"), forget)

    def _add_folder(self) -> None:
        """Asks for one more folder in which to look for models."""
        if folder := QFileDialog.getExistingDirectory(self, "Choose a folder of models"):
            self._set_folders([*places.folders(), Path(folder)])

    def _set_folders(self, folders: list[Path]) -> None:
        """Stores the folders in which to look for models, and searches again."""
        places.set_folders(folders)
        self.table.search()

    def _list_branches(self) -> None:
        """Has the worker ask Hugging Face for the branches of the typed model."""
        if name := hub_name(self.name.text().strip()):
            self._perform(lambda turn, progress: branches(name.repo), self._show_branches)

    def _ask_to_quantize(self) -> None:
        """Opens the Quantise dialog for the selected model."""
        if entry := self.table.entry:
            dialog = QuantizeDialog(self, entry)
            dialog.accepted.connect(partial(self._quantize, entry.name, dialog))
            dialog.open()

    def _quantize(self, name: str, choices: QuantizeDialog) -> None:
        """Has the worker make a quantised copy of a model, in a folder that the table lists."""
        out = choices.out
        recipe = choices.recipe
        loading = self._loading

        def write_quantized_copy(turn: Turn, progress: Progress) -> Path:
            """Quantises the model and lists the copy. It frees the memory even if stopped."""
            try:
                quantize_model(
                    name, out, recipe, calibration=None, options=loading, progress=progress
                )
            except Exception as error:
                traceback.clear_frames(error.__traceback__)  # they hold the weights
                raise
            finally:
                release_memory()
            if not out.is_relative_to(models_folder()):
                places.set_folders([*places.folders(), out])
            return out

        self._perform(write_quantized_copy, self._show_copy)

    def _download_drafter(self) -> None:
        """Has the worker download the drafter that is offered for the selected model."""
        if self.table.entry and (offer := self.table.entry.drafter):
            self._perform(
                lambda turn, progress: find_checkpoint(offer.name, progress),
                lambda checkpoint: self._show_drafter(),
            )

    def _perform(self, job: Callable[[Turn, Progress], T], then: Callable[[T], None]) -> None:
        """Hides the last message and starts a job, which may end after the dialog has closed."""
        self.banner.hide()
        self._worker.perform(job, then)

    def _show_branches(self, names: list[str]) -> None:
        """Fills the list of branches and drops it down."""
        if isValid(self):
            self.branch.clear()
            self.branch.addItems(names)
            QTimer.singleShot(0, self.branch, self.branch.showPopup)

    def _show_copy(self, folder: Path) -> None:
        """Says where the quantised copy is: here, or in the window if the dialog has closed."""
        if isValid(self) and self.isVisible():
            self.table.choose(str(folder))
            self.banner.show_note(f"The copy is in {folder}. Press Open to write with it.")
        else:
            self._window_banner.show_note(
                f"The quantised copy is in {folder}. Open Model lists it."
            )

    def _show_drafter(self) -> None:
        """Says that the drafter has been downloaded."""
        if isValid(self):
            self.banner.show_note("The drafter is here. Press Open, and the model will use it.")

    def _follow_table(self) -> None:
        """Describes the selected model, and offers the buttons that suit it."""
        entry = self.table.entry
        if entry:
            self.name.clear()
        self.about.setText(_description(entry) if entry else "")
        self.welcome.show_model(entry, others=sum(each is not entry for each in self.table.ready))
        is_download = entry is not None and entry.state in ("starter", "unfinished")
        self.open_button.setText("Download and Open" if is_download else "Open")
        self._enable_opening()
        self.drafter_button.setVisible(bool(entry and entry.drafter))
        self.context.show_model(entry)
        self.adapter.show_model(entry)
        self.key_button.setVisible(
            is_address(self._chosen_name) and not hub_name(self._chosen_name)
        )
        is_plain = entry is not None and entry.state == "ready" and entry.format == "plain"
        self.quantize_button.setEnabled(is_plain)

    def _enable_opening(self) -> None:
        """Enables Open, unless the worker is busy or the welcome has no model to offer yet."""
        has_choice = self.welcome.isHidden() or self.table.entry is not None
        self.open_button.setEnabled(has_choice and not self._worker.busy)

    def _follow_name(self) -> None:
        """Clears the table's selection as a name is typed, and offers a hub name's branches."""
        text = self.name.text().strip()
        if text or not self.table.entry:
            self.table.choose("")
        self.branch.clear()
        is_hub_name = bool(hub_name(text)) and not HOST_AND_PORT.fullmatch(text)
        self.branch.setVisible(is_hub_name)
        self.branches_button.setVisible(is_hub_name)

    def _follow_worker(self) -> None:
        """Locks the choices while the worker is busy, and lists the models anew afterwards."""
        idle = not self._worker.busy
        for choice in [self._choices, self.gpu, self.others_button]:
            choice.setEnabled(idle)
        self._enable_opening()
        for widget in [self.stop_button, self.leave_button, self._bar.stage]:
            widget.setVisible(not idle)
        self._bar.put_away()
        if idle and self.result() != self.DialogCode.Accepted:
            self.table.search()
            self.packed_button.refresh()


def _description(entry: model_library.Entry) -> str:
    """Describes a model, and what Speed Up would download if it has a drafter on offer."""
    about = entry.summary or entry.about
    offer = entry.drafter
    if not offer:
        return about
    size = size_in_words(offer.download_bytes)
    return (
        f"{about} Speed Up downloads a drafter of {size}, "
        "with which it writes the same words sooner."
    )
