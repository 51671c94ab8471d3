"""Where the writer was in each story: the cursor, the scroll position and the panels.

They are kept with the settings, so that looking at a story never changes its file.
"""

from PySide6.QtCore import QObject, QTimer

from taleloom.app.saving.keys import IMPORT_REPORTS
from taleloom.app.settings import preferences
from taleloom.app.story.files.library import MOST_RECENT
from taleloom.app.story.outline.lines import markers
from taleloom.ui.desktop.actions.view_menu import ViewMenu
from taleloom.ui.desktop.page.editor import Editor
from taleloom.ui.desktop.state.open_story import OpenStory

PAUSE_MILLISECONDS = 2000  # so that a place outlasts a crash too
FIRST_PASSAGES = 20  # a story that has a heading among them first opens with its outline


class Places(QObject):
    """Keeps the writer's place in the open story, and returns to it the next time."""

    def __init__(self, opened: OpenStory, editor: Editor, view: ViewMenu) -> None:
        super().__init__(editor)
        self._opened = opened
        self._editor = editor
        self._view = view
        self._restored = False
        self._last: dict[str, object] = {}  # the last place that was kept, by its story's identity
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MILLISECONDS)
        self._pause.timeout.connect(self.keep)
        editor.moved.connect(self._pause.start)
        opened.leaving.connect(self.keep)
        opened.switched.connect(self.restore)

    def keep(self) -> None:
        """Notes the writer's place in the preferences, with those of other recent stories."""
        if self._opened.closed or not self._restored:
            return
        story = self._opened.story
        start, end = self._editor.selection
        place: dict[str, object] = {"panels": self._view.shown_panels}
        if end < story.length:  # the end stays the end, also if the story grows elsewhere
            top, _ = self._editor.visible_span()
            place |= {"cursor": start, "top": top}
        self._last = {story.identity: place}
        places = preferences.PLACES.get()
        others = [(path, each) for path, each in places.items() if path != str(story.path)]
        newest_first = [(str(story.path), place), *others]
        preferences.PLACES.set(dict(newest_first[:MOST_RECENT]))

    def restore(self) -> None:
        """Goes to where the writer was in the open story, also if it has just been renamed."""
        self._restored = True
        story = self._opened.story
        place = preferences.PLACES.get().get(str(story.path)) or self._last.get(story.identity)
        if not isinstance(place, dict):
            self._open_for_first_time()
            return
        panels = place.get("panels")
        if isinstance(panels, list):
            self._view.show_panels(panels)
        cursor = place.get("cursor")
        top = place.get("top")
        if isinstance(cursor, int) and isinstance(top, int) and 0 <= cursor <= story.length:
            self._editor.select(cursor, cursor)
            self._editor.scroll_to(min(max(top, 0), story.length))

    def _open_for_first_time(self) -> None:
        """Shows the outline of a story that has headings, and an imported book's beginning."""
        story = self._opened.story
        if any(markers(passage.text) for passage in story.passages.items[:FIRST_PASSAGES]):
            self._view.show_panels(["Outline"])
            if story.stored(IMPORT_REPORTS):
                self._editor.select(0, 0)
