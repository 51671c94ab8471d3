"""The File menu, up to Close and Quit, which are the window's own."""

from functools import partial

from PySide6.QtWidgets import QMenu

from taleloom.ui.desktop.actions.commands import Commands, Key
from taleloom.ui.desktop.actions.import_export import ImportExport
from taleloom.ui.desktop.actions.model_opener import ModelOpener
from taleloom.ui.desktop.actions.server_switch import ServerSwitch
from taleloom.ui.desktop.dialogs.library import LibraryDialog
from taleloom.ui.desktop.state.workspace import Workspace


def add_file_menu(
    commands: Commands,
    workspace: Workspace,
    *,
    files: ImportExport,
    models: ModelOpener,
    serving: ServerSwitch,
) -> QMenu:
    """Adds the File menu with the commands for stories, files and the model, and gives it."""
    opened = workspace.opened
    worker = workspace.worker

    def idle() -> bool:
        """Tells whether the model is free."""
        return not worker.busy

    def may_leave() -> bool:
        """Tells whether no job needs the open story."""
        return not worker.needs_story

    def may_open() -> bool:
        """Tells whether another story can be opened, here or in a new window."""
        return may_leave() or bool(opened.elsewhere)

    menu = commands.menu("&File")
    add = partial(commands.add, menu)
    add("&New Story", Key.New, opened.new, may_open)
    add("&Open Story…", Key.Open, partial(files.choose, "Open Story"), may_open)
    add("Im&port a File…", "", partial(files.choose, "Import a File"), may_leave)
    add("Import &Folder…", "", files.choose_folder, may_leave)
    add("&Library…", "Ctrl+L", lambda: LibraryDialog(opened.window, opened).open(), may_leave)
    add("Save &As…", "Ctrl+Shift+S", opened.save_as, idle)
    add("Save a Clean Cop&y…", "", opened.save_clean_copy, idle)
    add("Book &Details…", "", files.edit_details)
    add("&Export…", "Ctrl+E", files.export)
    add("&Import Report…", "", files.show_report)
    menu.addSeparator()
    add("Open &Model…", "Ctrl+Shift+O", models.choose, idle)
    serving.add_to(menu)
    menu.addSeparator()
    return menu
