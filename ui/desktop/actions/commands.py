"""The window's commands, with their shortcuts."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

Key = QKeySequence.StandardKey
PLAN = "&Plan"
WRITE = "&Write"
REVISE = "&Revise"


class Commands(QObject):
    """The window's actions, each found by its plain title, such as `commands["Open Model"]`."""

    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window)
        self._window = window
        self._actions: dict[str, QAction] = {}
        self._menus: dict[str, QMenu] = {}
        self.listed: dict[str, QAction] = {}  # those in menus, as "File: Open Model"
        self._conditions: dict[QAction, Callable[[], object]] = {}

    def __getitem__(self, title: str) -> QAction:
        return self._actions[title]

    def menu(self, title: str) -> QMenu:
        """Gives a menu of the window's menu bar, which is added when it is first asked for."""
        if title not in self._menus:
            self._menus[title] = self._window.menuBar().addMenu(title)
        return self._menus[title]

    def add(
        self,
        menu: QMenu | None,
        text: str,
        keys: Key | str,
        run: Callable[[], object],
        when: Callable[[], object] | None = None,
    ) -> QAction:
        """Adds a command that calls `run`, to a menu or only for its keys.

        If `when` is given, the command is enabled only while that holds.
        """
        title = _plain_title(text)
        action = QAction(text, self._window)
        if isinstance(keys, Key):
            action.setShortcuts(keys)
        elif keys:
            action.setShortcuts(QKeySequence.listFromString(keys))
        shortcut = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{title} ({shortcut})" if shortcut else title)
        action.triggered.connect(lambda: run())
        self._window.addAction(action)  # so that its keys work with the menus hidden
        if menu is not None:
            menu.addAction(action)
            self.listed[f"{_plain_title(menu.title())}: {title}"] = action
        if when:
            self._conditions[action] = when
        self._actions[title] = action
        return action

    def add_switch(
        self, menu: QMenu, text: str, keys: str, is_on: bool, turn: Callable[[bool], object]
    ) -> None:
        """Adds a command with a tick, which calls `turn` with its new state."""
        action = self.add(menu, text, keys, lambda: turn(self[_plain_title(text)].isChecked()))
        action.setCheckable(True)
        action.setChecked(is_on)

    def add_choices(
        self, menu: QMenu, titles: dict[str, str], chosen: str, run: Callable[[str], object]
    ) -> QActionGroup:
        """Adds a command for each value in `titles`. One is ticked, and `run` gets its value."""
        group = QActionGroup(menu)
        for value, title in titles.items():
            action = self.add(menu, title, keys="", run=partial(run, value))
            group.addAction(action)
            action.setCheckable(True)
            action.setChecked(value == chosen)
        return group

    def enable(self) -> None:
        """Enables each command whose condition holds, and disables those whose does not."""
        holds = {when: bool(when()) for when in set(self._conditions.values())}
        for action, when in self._conditions.items():
            action.setEnabled(holds[when])


def _plain_title(title: str) -> str:
    """Gives a menu's text without the mark of its shortcut and its ellipsis."""
    return title.replace("&", "").removesuffix("…")
