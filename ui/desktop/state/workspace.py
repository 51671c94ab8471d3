"""The controllers of one window, built and connected in one place."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from taleloom.ui.desktop.state.asker import Asker
from taleloom.ui.desktop.state.checker import Checker
from taleloom.ui.desktop.state.drafting import DraftingController
from taleloom.ui.desktop.state.indexer import Indexer
from taleloom.ui.desktop.state.open_story import OpenStory
from taleloom.ui.desktop.state.revising import RevisingController
from taleloom.ui.desktop.state.scripts import Scripts
from taleloom.ui.desktop.state.synopses import Synopses
from taleloom.ui.desktop.state.voice import VoiceLearner
from taleloom.ui.desktop.state.worker import SharedModel, Worker
from taleloom.ui.desktop.state.writing import WritingController
from taleloom.ui.desktop.widgets.basic import Banner


class Workspace:
    """An open story with all that works on it. Any number of views and menus can share it."""

    def __init__(
        self, window: QWidget, banner: Banner, story_path: Path | None, shared: SharedModel | None
    ) -> None:
        self.banner = banner
        self.opened = OpenStory(window, banner, story_path)
        self.worker = Worker(shared)
        self.scripts = Scripts(self.worker, self.opened)
        self.writing = WritingController(self.worker, self.opened, self.scripts)
        self.indexer = Indexer(self.opened, self.worker)
        self.synopses = Synopses(self.opened, self.worker, self.writing)
        self.voice = VoiceLearner(self.opened, self.worker)
        self.drafting = DraftingController(self.worker, self.writing)
        self.revising = RevisingController(self.worker, self.opened, self.writing)
        self.checker = Checker(self.opened, self.worker, self.scripts.host)
        self.indexer.indexed.connect(self.writing.invalidate_context)
        self.indexer.failed.connect(banner.show_error)
        self.voice.failed.connect(banner.show_error)
        self.scripts.failed.connect(banner.show_error)
        self.writing.noted.connect(banner.show_note)
        self.writing.alternatives_changed.connect(banner.hide_note)

    def new_asker(self) -> Asker:
        """Gives an asker of its own to a dialog or a panel."""
        return Asker(self.worker, self.writing)

    def close(self) -> None:
        """Ends the threads and the scripts' processes, and closes the story."""
        self.worker.close()
        self.indexer.close()
        self.scripts.host.close()
        self.opened.close()
