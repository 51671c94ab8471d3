"""How the panels follow the story's events without disturbing the writer."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication, QLineEdit, QWidget

from taleloom.app.story.events import HistoryChanged, StoryEvent
from taleloom.ui.desktop.page.view import OUTLINE_STEPS
from taleloom.ui.desktop.state.open_story import OpenStory, Topic
from taleloom.ui.desktop.widgets.basic import TextBox

FOLLOWED_STEPS = {*OUTLINE_STEPS, "format"}


class StoryPanel(QWidget):
    """A panel that shows something of the open story, and does no work while it is hidden."""

    def __init__(self, opened: OpenStory) -> None:
        super().__init__()
        self._opened = opened

    def refresh(self) -> None:
        """Brings what it shows up to date."""
        raise NotImplementedError

    def _refresh_if_shown(self) -> None:
        """Refreshes it, unless it is hidden. Whatever shows it again refreshes it then."""
        if self.isVisible() and not self._opened.closed:
            self.refresh()


class FieldsFollower(QObject):
    """Refreshes a panel that is in view after each event of its topics, unless it caused it.

    A field that is being typed in thus keeps its cursor, and whatever is only half typed.
    """

    def __init__(
        self, panel: QWidget, opened: OpenStory, refresh: Callable[[], object], *topics: Topic
    ) -> None:
        super().__init__(panel)
        self._panel = panel
        self._refresh = refresh
        self._is_own_change = False
        opened.subscribe(self, self._take_event, *topics)

    @contextmanager
    def own_change(self) -> Iterator[None]:
        """Marks a block whose change of the story the panel already shows."""
        self._is_own_change = True
        try:
            yield
        finally:
            self._is_own_change = False

    def _take_event(self) -> None:
        """Refreshes the panel if it is in view, and did not make the change."""
        if self._panel.isVisible() and not self._is_own_change:
            self._refresh()


class OutlineFollower(QObject):
    """Refreshes a view of the outline: at once after a rearrangement, and else after a pause.

    Counting the book is too slow for a keystroke, on the page or in a card.
    """

    def __init__(self, view: QWidget, opened: OpenStory, refresh: Callable[[], object]) -> None:
        super().__init__(view)
        self._soon = QTimer(self, singleShot=True)  # by then the command has placed the cursor
        self._soon.timeout.connect(refresh)
        opened.settled.connect(refresh)
        opened.announced.connect(self._take_event)

    def _take_event(self, event: StoryEvent) -> None:
        """Has the view refreshed after a step of the outline, or its Undo."""
        if not isinstance(event, HistoryChanged) or event.kind not in FOLLOWED_STEPS:
            return
        is_typing = isinstance(QApplication.focusWidget(), TextBox | QLineEdit)
        if event.kind != "card" or not is_typing:
            self._soon.start()
