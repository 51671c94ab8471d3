"""Switches the real window between models, writing with each, and prints its resident memory.

Usage: switcher.py SWITCHES MODEL...
"""

import sys
import time
from dataclasses import replace
from itertools import cycle, islice

import psutil
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from taleloom.app.settings.groups import LoadSettings
from taleloom.ui.desktop.window.main_window import Window

application = QApplication([])
window = Window(None, LoadSettings(threads=1))
window.show()
story = window.opened.story
story.set_settings(replace(story.settings, tokens=2, ending="cut"))


def wait():
    while window.worker.busy:
        application.processEvents()
        time.sleep(0.005)


for model in islice(cycle(sys.argv[2:]), int(sys.argv[1]) + 1):
    window.models.choose()
    window.dialog.others_button.click()
    window.dialog.name.setText(model)
    window.dialog.open_button.click()
    wait()
    application.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    window.editor.selectAll()  # a growing story would take more of the cache each time
    window.editor.insertPlainText("The ferry left.")
    window.story_menu.write()
    wait()
    assert window.worker.model.name == model
    assert not window.banner.shows_error, window.banner.label.text()
    print(psutil.Process().memory_info().rss, flush=True)
window.close()
