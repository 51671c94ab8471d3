"""The View menu: the panels, focus mode and the page's look."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QLineEdit, QWidget

from taleloom.app.settings import preferences
from taleloom.app.settings.preferences import Preference
from taleloom.ui.desktop.actions.commands import Commands
from taleloom.ui.desktop.page.appearance import LINE_SPACINGS, PARAGRAPHS, Appearance
from taleloom.ui.desktop.page.marks import Marks
from taleloom.ui.desktop.panels.board import Board
from taleloom.ui.desktop.panels.outline import OutlinePanel
from taleloom.ui.desktop.panels.sidebar import KEYS, TITLES, WAYS, Sidebar
from taleloom.ui.desktop.widgets.theme import THEMES

CHOICES: list[tuple[str, Preference[str], dict[str, str]]] = [
    ("&Theme", preferences.THEME, {name: name.capitalize() for name in THEMES}),
    ("Para&graphs", preferences.PARAGRAPHS, PARAGRAPHS),
    (
        "L&ine Spacing",
        preferences.LINE_SPACING,
        {name: name.capitalize() for name in LINE_SPACINGS},
    ),
]
WAY_KEYS = {"Plan": "F5", "Write": "F6", "Revise": "F7"}


class ViewMenu(QObject):
    """The commands that show and hide the window's parts, and change the page's look."""

    turned = Signal()  # to or from the board, focus mode or a way of working

    def __init__(
        self,
        *,
        page: QWidget,
        line: QLineEdit,
        outline: OutlinePanel,
        sidebar: Sidebar,
        board: Board,
    ) -> None:
        super().__init__(page)
        self._page = page
        self._line = line
        self._outline = outline
        self._sidebar = sidebar
        self._board = board
        self.hidden_for_focus: list[QWidget] = []

    def add_to(
        self,
        commands: Commands,
        marks: Marks,
        look: Appearance,
        bars: list[QWidget],
        split: Callable[[], None],
    ) -> None:
        """Adds the View menu. Focus mode hides the `bars` too."""
        menu = commands.menu("&View")
        add = partial(commands.add, menu)
        self._ways = QActionGroup(menu)
        for way in WAYS:
            action = add(f"Go to {way}", WAY_KEYS[way], partial(self.turn_to, way))
            action.setCheckable(True)
            action.setIconText(way)
            self._ways.addAction(action)
        self._sidebar.way_changed.connect(self._follow_way)
        self._tick_way()
        menu.addSeparator()
        self._outline_action = add("&Outline", "Ctrl+0", self.toggle_outline)
        self._board_action = add(
            "&Board", "Ctrl+Shift+B", lambda: self.show_board(self._board.isHidden())
        )
        add("Split &View", "F4", split).setCheckable(True)
        self._panels = add("Pan&els", "Ctrl+9", self._toggle_panels)
        panels = menu.addMenu("Show a P&anel")
        self._tabs = [
            commands.add(panels, title, KEYS[title], partial(self.toggle_panel, index))
            for index, title in enumerate(TITLES)
        ]
        for action in [self._outline_action, self._board_action, self._panels, *self._tabs]:
            action.setCheckable(True)
        self._sidebar.currentChanged.connect(self.tick_panels)
        menu.addSeparator()
        add("Colour by &Probability", "Ctrl+P", marks.toggle_chances).setCheckable(True)
        switch = partial(commands.add_switch, menu)
        switch("Colour the &Model's Words", "Ctrl+M", False, look.mark_model)
        is_on = preferences.TYPEWRITER.get()
        switch(
            "Type&writer Scrolling", "Ctrl+T", is_on, partial(look.choose, preferences.TYPEWRITER)
        )
        add("&Focus Mode", "F11", partial(self._toggle_focus, bars)).setCheckable(True)
        menu.addSeparator()
        for title, key, titles in CHOICES:
            group = commands.add_choices(
                menu.addMenu(title), titles, key.get(), partial(look.choose, key)
            )
            look.changed.connect(partial(_tick, group, key, list(titles)))
        look.changed.connect(
            lambda: commands["Typewriter Scrolling"].setChecked(preferences.TYPEWRITER.get())
        )
        add("Fo&nt…", "", look.choose_font)
        add("&Larger Text", "Ctrl++; Ctrl+=", partial(look.zoom, 1))
        add("&Smaller Text", "Ctrl+-", partial(look.zoom, -1))

    def turn_to(self, way: str) -> None:
        """Shows a way of working: its panels, and the board for Plan or else the page."""
        self._sidebar.turn_to(way)
        if way != "Write" and not self.hidden_for_focus:
            self._sidebar.show()
        self.show_board(way == "Plan")
        self.tick_panels()
        self._keep_typing()

    def _follow_way(self) -> None:
        """Follows the way of working, which a panel's key may have changed."""
        self._tick_way()
        self.turned.emit()

    def _tick_way(self) -> None:
        """Ticks the way of working that the sidebar shows."""
        self._ways.actions()[list(WAYS).index(self._sidebar.way)].setChecked(True)

    @property
    def shown_panels(self) -> list[str]:
        """The titles of the panels that are shown, or hidden only by focus mode, and the way."""
        titles = []
        if self._is_wanted(self._outline):
            titles.append("Outline")
        if self._is_wanted(self._sidebar):
            titles.append(self._tabs[self._sidebar.currentIndex()].text())
        return [*titles, self._sidebar.way]

    def _is_wanted(self, panel: QWidget) -> bool:
        """Tells whether a panel is shown, or hidden only by focus mode."""
        return not panel.isHidden() or panel in self.hidden_for_focus

    def show_panels(self, titles: list[object]) -> None:
        """Shows the panels with these titles and hides the rest, except in focus mode."""
        if self.hidden_for_focus:
            return
        self._outline.setVisible("Outline" in titles)
        self._outline_action.setChecked("Outline" in titles)
        self._sidebar.turn_to(next((way for way in WAYS if way in titles), "Write"))
        self._sidebar.hide()
        for index, title in enumerate(TITLES):
            if title in titles:
                self._sidebar.reveal(self._sidebar.panels[index])
        self.tick_panels()

    def show_page(self) -> None:
        """Shows the page in place of the board."""
        self.show_board(is_on=False)

    def show_board(self, is_on: bool) -> None:
        """Shows the board in place of the page, or the page again."""
        if is_on == self._board.isHidden():
            self._page.setVisible(not is_on)
            self._board.setVisible(is_on)
            shown = self._board.cards if is_on else self._page
            shown.setFocus()
        self._board_action.setChecked(is_on)
        self.turned.emit()

    def toggle_outline(self) -> None:
        """Shows or hides the outline."""
        self._outline.setVisible(self._outline.isHidden())
        self._outline_action.setChecked(not self._outline.isHidden())
        self._outline.refresh()
        self._keep_typing()

    def toggle_panel(self, index: int, by_switch: bool = False) -> None:
        """Shows a panel of the sidebar, or hides the sidebar if it shows that one.

        Search and Talk get the keys first, and are hidden only if they have them or `by_switch`.
        """
        sidebar = self._sidebar
        fields = [sidebar.search.query, sidebar.talk.message]
        is_other = sidebar.currentIndex() != index
        wants_focus = not by_switch and any(
            field.isVisible() and not field.hasFocus() for field in fields
        )
        if self._sidebar.isHidden() or is_other or wants_focus:
            self._sidebar.reveal(self._sidebar.panels[index])
        else:
            self._sidebar.hide()
        self.tick_panels()
        self._keep_typing()
        if self._sidebar.search.isVisible():
            self._sidebar.search.query.setFocus()
            self._sidebar.search.query.selectAll()
        elif self._sidebar.talk.isVisible() and not by_switch:
            self._sidebar.talk.message.setFocus()

    def _toggle_panels(self) -> None:
        """Shows or hides the sidebar."""
        self.toggle_panel(self._sidebar.currentIndex(), by_switch=True)

    def reveal(self, panel: QWidget) -> None:
        """Shows a panel of the sidebar, and ticks its command."""
        self._sidebar.reveal(panel)
        self._sidebar.refresh()
        self.tick_panels()

    def _toggle_focus(self, bars: list[QWidget]) -> None:
        """Hides all but the page and fills the screen, or brings everything back."""
        entering = not self.hidden_for_focus
        window = self._page.window()
        shown = [widget for widget in [*bars, self._outline, self._sidebar] if widget.isVisible()]
        for widget in self.hidden_for_focus or shown:
            widget.setVisible(not entering)
        self.hidden_for_focus = shown if entering else []
        full = Qt.WindowState.WindowFullScreen
        state = window.windowState()
        window.setWindowState(state | full if entering else state & ~full)
        self._page.setFocus()
        self.turned.emit()

    def _keep_typing(self) -> None:
        """Sends the keys back to the page, unless the writer is in the turn's line or the board."""
        if not self._line.hasFocus() and self._board.isHidden():
            self._page.setFocus()

    def tick_panels(self) -> None:
        """Ticks the commands of the panels that are in view."""
        self._outline_action.setChecked(self._is_wanted(self._outline))
        shown = None if self._sidebar.isHidden() else self._sidebar.currentIndex()
        self._panels.setChecked(shown is not None)
        for index, action in enumerate(self._tabs):
            action.setChecked(index == shown)


def _tick(group: QActionGroup, key: Preference[str], values: list[str]) -> None:
    """Ticks the choice that a preference holds, which another window may have made."""
    chosen = key.get()
    if chosen in values:
        group.actions()[values.index(chosen)].setChecked(True)
