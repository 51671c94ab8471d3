"""The middle of the window: the page, and beside it the split view while that is open."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSplitter, QWidget

from taleloom.ui.desktop.page.editor import Editor
from taleloom.ui.desktop.state.workspace import Workspace

if TYPE_CHECKING:
    from taleloom.ui.desktop.panels.beside import Beside

LEAST_WIDTH = 880  # for two pages that can be read


class Split(QSplitter):
    """Opens and closes the pane beside the page. The pane is made when it is first wanted."""

    turned = Signal(bool)  # whether it is open

    def __init__(self, workspace: Workspace, editor: Editor, others: list[QWidget]) -> None:
        """Builds the splitter, with the pane closed.

        The `others` are hidden in turn while the pane is open, if it would else lack room.
        """
        super().__init__(childrenCollapsible=False, handleWidth=1)
        self._workspace = workspace
        self._editor = editor
        self._others = others
        self._hidden: list[QWidget] = []
        self.beside: Beside | None = None

    def toggle(self) -> None:
        """Opens the pane, or closes it."""
        if self.beside and not self.beside.isHidden():
            self.beside.hide()
            for widget in self._hidden:
                widget.show()
            self._editor.setFocus()
            self.turned.emit(False)
            return
        self._hidden = []
        width = self.width()
        for widget in self._others:
            if width < LEAST_WIDTH and widget.isVisible():
                width += widget.width()
                widget.hide()
                self._hidden.append(widget)
        beside = self.beside or self._new_pane()
        beside.show()
        beside.refresh()
        self.setSizes([width // 2] * 2)
        self.turned.emit(True)

    def follow_suggesting(self, is_on: bool) -> None:
        """Has typing in the pane make suggestions whenever it does on the page."""
        if self.beside:
            self.beside.editor.typist.suggests = is_on

    def _new_pane(self) -> "Beside":
        """Makes the pane."""
        from taleloom.ui.desktop.panels.beside import Beside

        self.beside = Beside(self._workspace, self._editor)
        self.beside.closed.connect(self.toggle)
        self.addWidget(self.beside)
        self.follow_suggesting(self._editor.typist.suggests)
        return self.beside
