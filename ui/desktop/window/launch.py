"""Starts Qt, or says what it lacks."""

import gc
import os
import signal
import sys
import threading
from pathlib import Path

from taleloom.app.saving.database import SUFFIX
from taleloom.app.settings.groups import LoadSettings
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.folders import NAME
from taleloom.ui.desktop.window.menu_entry import ICON, introduce_app

QT_PACKAGES = Path(__file__).with_name("debian-packages.txt").read_text("utf-8").split()
INSTALL_QT = f"On Debian or Ubuntu, run: sudo apt-get install {' '.join(QT_PACKAGES)}"
PASSES_BEFORE_A_FULL_ONE = 1000
NO_DISPLAY = (
    "Run it on a desktop or over 'ssh -X', or write in the terminal: "
    'taleloom write "Once upon a time"'
)


def launch(story_path: Path | None, model: str | None, loading: LoadSettings) -> None:
    """Opens the window and runs until it closes, or hands the story to a Taleloom that runs."""
    screens = ["DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"]
    if sys.platform == "linux" and not any(map(os.environ.get, screens)):
        raise TaleloomError(f"There is no display for the window. {NO_DISPLAY}")
    try:
        from PySide6.QtCore import QtMsgType, qInstallMessageHandler
        from PySide6.QtGui import QIcon
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise TaleloomError(f"Qt lacks a system library ({error}). {INSTALL_QT}") from error
    gc.disable()  # nothing that is imported is garbage, now or later
    from taleloom.ui.desktop.window.first_launch import hand_over, listen
    from taleloom.ui.desktop.window.windows import Windows

    spare_the_collector()
    gc.enable()

    messages: list[str] = []

    def explain_failure(kind: QtMsgType, context: object, message: str) -> None:
        """Collects Qt's messages, and exits with advice on a fatal one, before Qt would abort."""
        messages.append(message)
        if kind == QtMsgType.QtFatalMsg:
            print(f"taleloom: {_cause_of_failure(messages)}", file=sys.stderr, flush=True)
            os._exit(2)

    qInstallMessageHandler(explain_failure)
    application = QApplication(["taleloom"])
    qInstallMessageHandler(None)
    application.setApplicationName("Taleloom")
    application.setDesktopFileName(NAME)
    application.setWindowIcon(QIcon(str(ICON)))
    application.setStyle("Fusion")  # the one style that takes any palette, on any system
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the story is on disk at every moment
    if hand_over(story_path, model):
        return
    windows = Windows(loading)
    server = listen(windows, windows.follow_launch)
    imported = None
    if story_path and story_path.suffix.lower() != SUFFIX:
        imported = _import_if_foreign(story_path)
    window = windows.add(imported or story_path)
    if imported:
        window.import_export.announce(window.opened)
    window.when_drawn(lambda: window.start(model))
    window.when_drawn(threading.Thread(target=introduce_app).start)
    if sys.platform == "darwin":
        application.installEventFilter(windows)
    application.exec()
    server.close()


def _cause_of_failure(messages: list[str]) -> str:
    """Says, from Qt's messages, why it could not start and what the writer can do."""
    if any("connect to display" in message for message in messages):
        return f"The display does not answer. {NO_DISPLAY}"
    return f"Qt lacks a system library. {INSTALL_QT}"


def _import_if_foreign(path: Path) -> Path | None:
    """Imports another program's file as a new story and gives its path, or else None."""
    from taleloom.app.formats.importing import import_to_library
    from taleloom.app.formats.read.detect import is_foreign, read_foreign

    if not is_foreign(path):
        return None
    return import_to_library(read_foreign(path), path)


def spare_the_collector() -> None:
    """Keeps garbage collection from what exists now, and makes its full passes rare.

    With a dictionary and a novel in memory, one full pass holds up a key for a sixth of a second.
    """
    gc.freeze()
    young, middle, _ = gc.get_threshold()
    gc.set_threshold(young, middle, PASSES_BEFORE_A_FULL_ONE)
