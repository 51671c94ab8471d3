"""The line in Open Model that offers the GPU, or says how it is used."""

import threading
from collections.abc import Callable
from contextlib import suppress

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from taleloom.app.models import gpu
from taleloom.backends.llama_cpp.builds import has_gpu_build, usual_gpu_build
from taleloom.backends.llama_cpp.gpus import offered_gpu
from taleloom.ui.desktop.state.worker import Worker
from taleloom.ui.desktop.widgets.basic import column, plain_label, push_button, row


class GpuOffer(QWidget):
    """A line with a button that turns the GPU on or off. It is hidden if there is no GPU."""

    _status_found = Signal(str)

    def __init__(self, worker: Worker, announce: Callable[[str], None]) -> None:
        """Builds the line, and begins to look for a GPU.

        `announce` is given the outcome of a switch that ends after the line is gone.
        """
        super().__init__()
        self._worker = worker
        self._announce = announce
        self.label = plain_label(wrap=True)
        self.button = push_button("", self._switch)
        line = row(self.label, self.button)
        line.setStretchFactor(self.label, 1)
        column(self, line).setContentsMargins(0, 0, 0, 0)
        self.hide()
        self._status_found.connect(self._show_status)
        threading.Thread(target=self._look_for_gpu, daemon=True).start()

    def _look_for_gpu(self) -> None:
        """Looks for a GPU, off the Qt thread, and has the line shown if there is one."""
        if has_gpu_build() or offered_gpu():
            with suppress(RuntimeError):  # the dialog has closed
                self._status_found.emit(gpu.standing())

    def _show_status(self, status: str) -> None:
        """Shows how the GPU is used, and the button that would change that."""
        self.label.setText(status)
        self.button.setText("Stop Using the GPU" if has_gpu_build() else "Use the GPU")
        self.show()

    def _switch(self) -> None:
        """Has the worker fetch the build that uses the GPU, or give it up."""
        build = None if has_gpu_build() else usual_gpu_build()
        self._worker.perform(lambda turn, progress: gpu.switch(build, progress), self._show_outcome)

    def _show_outcome(self, status: str) -> None:
        """Shows how a switch has ended, or has it announced if the dialog has closed."""
        if isValid(self):
            self._show_status(status)
        else:
            self._announce(status)
