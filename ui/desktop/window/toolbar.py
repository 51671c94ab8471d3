"""The one toolbar: the ways of working and the views, then formatting, and then the model."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QSizePolicy, QToolBar, QToolButton, QWidget

from taleloom.ui.desktop.actions.commands import Commands
from taleloom.ui.desktop.panels.sidebar import WAYS
from taleloom.ui.desktop.widgets.icons import Role, icon

ICON_SIZE = QSize(18, 18)
ICONS = {
    "Outline": "panel-left", "Board": "layout-grid", "Italic": "italic", "Bold": "bold",
    "Add Comment": "message-square-plus", "Find and Replace": "search", "Stop": "circle-stop",
    "Retry": "rotate-cw", "Write": "feather", "Panels": "panel-right",
    "Split View": "columns-2", "Suggest as I Type": "file-diff",
}  # fmt: skip


def toolbar(commands: Commands, looks: QWidget, count: QWidget) -> QToolBar:
    """Makes the toolbar from commands, the box of paragraph looks and the count of alternatives."""
    bar = QToolBar("Toolbar", movable=False, iconSize=ICON_SIZE)
    bar.toggleViewAction().setVisible(False)

    def add(*titles: str, role: Role = Role.WindowText) -> None:
        """Adds these commands to the bar, with icons that their menus do not show."""
        for title in titles:
            action = commands[title]
            action.setIcon(icon(ICONS[title], role))
            action.setIconVisibleInMenu(False)
            bar.addAction(action)

    for way in WAYS:
        action = commands[f"Go to {way}"]
        bar.addAction(action)
        button = bar.widgetForAction(action)
        assert button
        button.setProperty("way", True)
    bar.addSeparator()
    add("Outline", "Board", "Split View")
    bar.addSeparator()
    bar.addWidget(looks)
    add("Italic", "Bold")
    bar.addSeparator()
    add("Suggest as I Type", "Add Comment", "Find and Replace")
    gap = QWidget()
    gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
    bar.addWidget(gap)
    bar.addWidget(count)
    add("Stop", "Retry")
    add("Write", role=Role.BrightText)
    bar.addSeparator()
    add("Panels")
    write = bar.widgetForAction(commands["Write"])
    assert isinstance(write, QToolButton)
    commands["Write"].setIconText(" Write")
    write.setProperty("main", True)
    write.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return bar
