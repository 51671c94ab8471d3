"""Writes the passages of a draft one after another. Stop, Undo or any other command ends it."""

from PySide6.QtCore import QObject, Signal

from taleloom.app.turn.scenes import SceneWriter
from taleloom.ui.desktop.state.worker import Worker
from taleloom.ui.desktop.state.writing import WritingController


class DraftingController(QObject):
    """Drafts a scene, by starting each passage when the last has finished."""

    going_to = Signal(int)  # the place of the first passage
    said = Signal(str)
    stepped = Signal(str)  # how far it is; empty at the end

    def __init__(self, worker: Worker, writing: WritingController) -> None:
        super().__init__(writing)
        self._worker = worker
        self._writing = writing
        self._writer: SceneWriter | None = None
        worker.busy_changed.connect(self._go_on)

    def start(self, writer: SceneWriter) -> None:
        """Begins a draft, if the model is ready."""
        if self._writing.ready():
            self._write_next(writer, is_first=True)

    def _write_next(self, writer: SceneWriter, is_first: bool = False) -> None:
        """Starts the next passage, or says that the draft is done."""
        loaded = self._worker.model
        settings = self._writing.story.settings
        command = writer.next_command(settings, loaded.model.context_limit) if loaded else None
        if not command:
            self.said.emit(writer.ending(is_whole=True))
            return
        if is_first:
            self.going_to.emit(command.task.start)
        self._writing.start(command)
        self._writer = writer if self._worker.busy else None
        if self._writer:
            self.stepped.emit(writer.step)

    def _go_on(self) -> None:
        """Carries on when a passage has been written whole, and else ends the draft."""
        writer = self._writer
        if self._worker.busy or not writer:
            return
        alternatives = self._writing.alternatives
        self._writer = None
        self.stepped.emit("")
        if alternatives and self._writing.has_finished:
            writer.count_in(alternatives)
            self._write_next(writer)
        else:
            self.said.emit(writer.ending(is_whole=False))
