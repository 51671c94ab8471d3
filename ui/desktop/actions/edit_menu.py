"""The Edit menu, with the story's language and its spelling."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import (
    QInputDialog,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QTextEdit,
)

from taleloom.app.language.guessing import base_of
from taleloom.app.saving.keys import SPELLING_OFF
from taleloom.app.settings import preferences
from taleloom.app.story.notes.language import LANGUAGE_NAMES, checks_spelling_anywhere, set_language
from taleloom.app.text.styled import Style
from taleloom.ui.desktop.actions.commands import Commands, Key
from taleloom.ui.desktop.actions.dictionaries import Dictionaries, follow_languages
from taleloom.ui.desktop.page.editor import Editor
from taleloom.ui.desktop.page.find_bar import FindBar
from taleloom.ui.desktop.page.marks import Marks


def add_edit_menu(
    commands: Commands,
    editor: Editor,
    find_bar: FindBar,
    marks: Marks,
    add_note: Callable[[Style], None],
) -> None:
    """Adds the Edit menu to a window's commands."""

    def in_focus(method: str, on_the_page: Callable[[], None]) -> None:
        """Runs a command in the field that is being typed in, or else on the page."""
        field = editor.window().focusWidget()
        is_for_story = isinstance(field, Editor) and (field is editor or method in ("undo", "redo"))
        if isinstance(field, QLineEdit | QPlainTextEdit | QTextEdit) and not is_for_story:
            getattr(field, method)()
        else:
            on_the_page()

    menu = commands.menu("&Edit")
    add = partial(commands.add, menu)
    add("&Undo", Key.Undo, partial(in_focus, "undo", editor.undo_asked.emit))
    add("&Redo", Key.Redo, partial(in_focus, "redo", editor.redo_asked.emit))
    menu.addSeparator()
    add("Cu&t", Key.Cut, partial(in_focus, "cut", editor.cut))
    add("&Copy", Key.Copy, partial(in_focus, "copy", editor.copy))
    add("&Paste", Key.Paste, partial(in_focus, "paste", editor.paste))
    add("Paste as Plain Te&xt", "Ctrl+Shift+V", partial(in_focus, "paste", editor.paste_plain))
    add("Add Co&mment", "Ctrl+Alt+M", partial(add_note, "comment"))
    add("Add F&ootnote", "Ctrl+Alt+F", partial(add_note, "footnote"))
    add("&Insert Picture…", "", editor.choose_pictures)
    add("Select &All", Key.SelectAll, partial(in_focus, "selectAll", editor.selectAll))
    menu.addSeparator()
    add("&Find and Replace…", "Ctrl+F; Ctrl+H", find_bar.open)
    add("Find &Next", Key.FindNext, find_bar.find_next)
    add("Find Pre&vious", Key.FindPrevious, find_bar.find_previous)
    menu.addSeparator()
    _add_languages(commands, menu.addMenu("&Language"), marks)
    _add_spelling(commands, menu.addMenu("&Spelling"), marks)


def _add_languages(commands: Commands, menu: QMenu, marks: Marks) -> None:
    """Fills the menu that shows and sets the open story's language."""
    opened = marks.opened

    def choose(code: str) -> None:
        """Sets the story's language, or shows why it cannot."""
        with opened.banner.catching():
            set_language(opened.story, code)

    def ask_for_code() -> None:
        """Lets the writer give any language, or a region, by its code."""
        question = "Its code, such as ca, en-GB or pt-BR:"
        code, is_given = QInputDialog.getText(
            opened.window, "The Story’s Language", question, text=marks.language
        )
        if is_given:
            choose(code)

    def tick_language() -> None:
        """Ticks the story's language in the menu."""
        tag = opened.story.stated_language or marks.language
        language = tag if tag in LANGUAGE_NAMES else base_of(tag)
        for code, action in zip(LANGUAGE_NAMES, group.actions(), strict=True):
            action.setChecked(code == language)
        another.setChecked(bool(language) and language not in LANGUAGE_NAMES)

    group = commands.add_choices(menu, LANGUAGE_NAMES, "", choose)
    menu.addSeparator()
    another = commands.add(menu, "Another Language…", "", ask_for_code)
    another.setCheckable(True)
    menu.aboutToShow.connect(tick_language)


def _add_spelling(commands: Commands, menu: QMenu, marks: Marks) -> None:
    """Fills the menu that switches spelling off, and that gives a language its dictionary."""
    opened = marks.opened

    def switch_for_story() -> None:
        """Turns spelling on or off for this story."""
        opened.story.store(SPELLING_OFF, not opened.story.stored(SPELLING_OFF))

    def switch_for_all() -> None:
        """Turns spelling on or off in every window."""
        preferences.CHECKS_SPELLING.set(not checks_spelling_anywhere())
        follow_languages()

    def tick() -> None:
        """Ticks the two switches of spelling as they stand."""
        at_all.setChecked(checks_spelling_anywhere())
        in_story.setChecked(not opened.story.stored(SPELLING_OFF))
        fetch.setEnabled(bool(dictionaries.offer))

    at_all = commands.add(menu, "Check Spelling", "", switch_for_all)
    in_story = commands.add(menu, "Check This Story", "", switch_for_story)
    dictionaries = Dictionaries(opened.window, marks)
    menu.addSeparator()
    fetch = commands.add(menu, "Get the Dictionary…", "", dictionaries.fetch)
    commands.add(menu, "Choose a Dictionary…", "", dictionaries.choose)
    at_all.setCheckable(True)
    in_story.setCheckable(True)
    menu.aboutToShow.connect(tick)
