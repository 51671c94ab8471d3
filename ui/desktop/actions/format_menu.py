"""The Format menu, and the toolbar's list of the kinds of paragraph."""

from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QComboBox

from taleloom.app.saving.keys import CHOSEN_QUOTES
from taleloom.app.story.editing import formatting
from taleloom.app.story.editing.formatting import Look
from taleloom.app.story.events import TextEdited
from taleloom.app.text.styled import EMPHASES, Style
from taleloom.app.text.typography import QUOTES
from taleloom.ui.desktop.actions.commands import Commands
from taleloom.ui.desktop.page.editor import Editor
from taleloom.ui.desktop.panels.arranger import Arranger
from taleloom.ui.desktop.state.open_story import OpenStory
from taleloom.ui.desktop.widgets.basic import Banner, named

LOOKS: dict[Look, tuple[str, str]] = {  # each with its title and its shortcut
    "body": ("Text", "Ctrl+Alt+0"),
    "part": ("Part Heading", "Ctrl+Alt+1"),
    "chapter": ("Chapter Heading", "Ctrl+Alt+2"),
    "scene": ("Scene Heading", "Ctrl+Alt+3"),
    "quote": ("Block Quotation", "Ctrl+Alt+4"),
    "verse": ("Verse", "Ctrl+Alt+5"),
    "centred": ("Centred", "Ctrl+Alt+6"),
    "epigraph": ("Epigraph", "Ctrl+Alt+7"),
    "break": ("Scene Break", "Ctrl+K"),
}
AS_AROUND = "around"
PAUSE_MILLISECONDS = 60


class FormatMenu(QObject):
    """The commands for emphasis, kinds of paragraph and quotes, which show those at the cursor."""

    def __init__(
        self, opened: OpenStory, editor: Editor, arranger: Arranger, banner: Banner
    ) -> None:
        super().__init__(editor)
        self._opened = opened
        self._page = editor
        self._arranger = arranger
        self._banner = banner
        self.looks = named("Kind of paragraph", QComboBox())
        self.looks.addItems([title for title, _ in LOOKS.values()])
        self.looks.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.looks.activated.connect(lambda index: self.set_look(list(LOOKS)[index]))
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MILLISECONDS)
        self._pause.timeout.connect(self._show_state)
        editor.moved.connect(self._pause.start)
        opened.subscribe(self, self._pause.start, TextEdited)

    @property
    def _editor(self) -> Editor:
        """The page, or the one beside it while that has the keys."""
        focused = self._page.window().focusWidget()
        return focused if isinstance(focused, Editor) else self._page

    def add_to(self, commands: Commands) -> None:
        """Adds the menu to a window's commands."""
        menu = commands.menu("F&ormat")
        add = partial(commands.add, menu)
        self._emphases = {
            style: add(style.capitalize(), f"Ctrl+{style[0]}", partial(self.toggle, style))
            for style in EMPHASES
        }
        for action in self._emphases.values():
            action.setCheckable(True)
        menu.addSeparator()
        for look, (title, keys) in LOOKS.items():
            add(title, keys, partial(self.set_look, look))
        menu.addSeparator()
        titles = {AS_AROUND: "Like the Text Around", "": '"Straight"'}
        titles |= {kind: quotes.title for kind, quotes in QUOTES.items()}
        quotes_menu = menu.addMenu("&Quotes and Dashes")
        group = commands.add_choices(quotes_menu, titles, AS_AROUND, self._choose_quotes)
        quotes_menu.aboutToShow.connect(partial(self._show_quotes, group, list(titles)))

    def toggle(self, style: Style) -> None:
        """Turns italics or bold on or off at the cursor."""
        with self._banner.catching():
            self._editor.typist.toggle_emphasis(style)
        self._show_state()

    def set_look(self, look: Look) -> None:
        """Makes the selected paragraphs of one kind, or inserts a scene break.

        Choosing the kind that a paragraph has already makes it plain text again.
        """
        story = self._opened.story
        start, end = self._editor.selection
        with self._banner.catching():
            if look == "break":
                self._arranger.split("scene")
            elif look == "epigraph" and formatting.look_at(story, start) in ("part", "chapter"):
                self._editor.put_cursor(formatting.add_epigraph(story, start))
            else:
                is_already = formatting.look_at(story, start) == look and not self.looks.hasFocus()
                formatting.set_look(story, start, end, "body" if is_already else look)
        self._editor.setFocus()
        self._show_state()

    def _choose_quotes(self, kind: str) -> None:
        """Stores the kind of quotes that the story is to have."""
        self._opened.story.store(CHOSEN_QUOTES, None if kind == AS_AROUND else kind)

    def _show_quotes(self, group: QActionGroup, kinds: list[str]) -> None:
        """Ticks the kind of quotes that is chosen for the open story."""
        chosen = self._opened.story.stored(CHOSEN_QUOTES)
        group.actions()[kinds.index(chosen) if chosen in kinds else 0].setChecked(True)

    def _show_state(self) -> None:
        """Shows the kind of paragraph and the emphasis at the cursor."""
        if self._opened.closed:
            return
        start, _ = self._editor.selection
        look = formatting.look_at(self._opened.story, start)
        self.looks.setCurrentIndex(list(LOOKS).index(look))
        for style, action in self._emphases.items():
            action.setChecked(self._editor.typist.has_emphasis(style))
