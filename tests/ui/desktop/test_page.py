from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PySide6.QtCore import Qt
from PySide6.QtGui import QInputMethodEvent, QPalette, QTextCharFormat
from PySide6.QtWidgets import (
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QHeaderView,
    QLineEdit,
    QPlainTextEdit,
)

from taleloom.app.settings.groups import LoreEntry
from taleloom.app.story.story import Story

texts = st.lists(
    st.sampled_from(["a", " ", "\n", "🕯", "e\u0301", "👩‍👩‍👧", "霧", "\u00a0", "<b>", "\ufeff"]),
    max_size=6,
).map("".join)
keys = st.sampled_from(
    [
        "Left",
        "Shift+Left",
        "Shift+Up",
        "Home",
        "Backspace",
        "Del",
        "Return",
        "Shift+Return",
        "Ctrl+A",
        "Ctrl+X",
        "Ctrl+Z",
        "Ctrl+Shift+Z",
        "x",
    ]
)


def test_the_page_and_the_story_never_differ(empty_studio):
    studio, editor = empty_studio, empty_studio.open().editor

    @settings(max_examples=60)
    @given(
        st.lists(st.tuples(st.sampled_from(["key", "paste", "model"]), keys, texts), max_size=25)
    )
    def use(actions):
        for action, key, text in actions:
            if action == "key":
                studio.press(key)
            elif action == "paste":
                QApplication.clipboard().setText(text)
                editor.paste()
            else:
                studio.story.type(*editor.selection, text)
            assert len(studio.text) == studio.story.length

    use()
    text = studio.story.text
    studio.window.close()
    with closing(Story(studio.story.path)) as saved:
        assert saved.text == text


def test_an_input_method(empty_studio):
    studio, editor = empty_studio, empty_studio.open().editor
    studio.type("A")
    QApplication.sendEvent(editor, QInputMethodEvent("きり", []))
    assert studio.text == "A"
    commit = QInputMethodEvent()
    commit.setCommitString("霧")
    QApplication.sendEvent(editor, commit)
    assert studio.text == "A霧"


def test_edit_commands_go_to_the_field_in_use(empty_studio):
    studio, window = empty_studio, empty_studio.open()
    studio.type("Story.")
    studio.press("Ctrl+1")
    window.sidebar.notes.controls["memory"].setFocus()
    QApplication.clipboard().setText("Memory.")
    window.commands["Paste"].trigger()
    assert (studio.text, studio.story.notes.memory) == ("Story.", "Memory.")


def test_find_and_replace(empty_studio):
    studio, bar = empty_studio, empty_studio.open().find_bar
    studio.story.type(0, 0, "🕯 Ash saw ashes. ASH left.")
    studio.press("Ctrl+F")
    studio.type("ash", bar.wanted)
    studio.press("Return")
    assert (studio.window.editor.selection, bar.result.text()) == ((2, 5), "1 of 3")
    bar.find_previous()
    assert bar.result.text() == "3 of 3"
    bar.replacement.setText(r"\1 Odile")
    bar.whole_words.setChecked(True)
    bar.replace_all()
    assert studio.text == r"🕯 \1 Odile saw ashes. \1 ODILE left."
    studio.press("Esc")
    studio.press("Ctrl+Z")
    assert (studio.text, bar.isHidden()) == ("🕯 Ash saw ashes. ASH left.", True)


def test_the_outline_and_word_counts(empty_studio):
    studio, window = empty_studio, empty_studio.open()
    studio.story.type(0, 0, "Chapter 1\n" + "Rain fell.\n" * 500 + "# The Bell\nIt rang.")
    studio.press("Ctrl+0")
    items = [window.outline.tree.topLevelItem(n) for n in range(2)]
    assert [(item.text(0), item.text(1)) for item in items] == [
        ("Chapter 1", "1,002"),
        ("The Bell", "4"),
    ]
    window.outline.tree.itemClicked.emit(items[0], 0)
    assert window.editor.selection[0] == len("Chapter 1\n")
    assert window.editor.visible_span()[0] == 0
    studio.type("Two words ")
    studio.until(lambda: window.status.words.text() == "1,008 words")


def test_spelling(studio):
    def underlined():
        return studio.marked(
            lambda style: style.underlineStyle() == QTextCharFormat.UnderlineStyle.WaveUnderline
        )

    def choose(position, title):
        editor = studio.window.editor
        editor.customContextMenuRequested.emit(
            editor.cursorRect(editor.cursor_over(position, position)).center()
        )
        menu = QApplication.activePopupWidget()
        next(action for action in menu.actions() if action.text() == title).trigger()
        menu.close()

    studio.story.set_lore(None, LoreEntry(name="Tavish"))
    studio.window.marks.learn_names()
    studio.type("Tavish saw teh Zorvath.")
    studio.until(lambda: underlined() == ["teh", "Zorvath"])
    choose(12, "the")
    choose(17, "&Add to This Story's Words")
    studio.until(lambda: not underlined())
    assert studio.text == "Tavish saw the Zorvath."


def test_themes_follow_the_system_unless_one_is_chosen(empty_studio):
    def is_dark():
        QApplication.processEvents()
        return empty_studio.window.editor.palette().color(QPalette.ColorRole.Base).lightness() < 128

    window = empty_studio.open()
    assert not is_dark()
    QApplication.styleHints().colorSchemeChanged.emit(Qt.ColorScheme.Dark)
    assert is_dark()
    window.commands["Light"].trigger()
    assert not is_dark()
    window.commands["Dark"].trigger()
    empty_studio.press("Ctrl+=")
    assert empty_studio.open().editor.font().pointSize() == 14
    assert is_dark()


def test_focus_mode_leaves_only_the_page(studio):
    window = studio.window
    studio.press("Ctrl+2")
    around = [window.menuBar(), window.toolbar, window.status, window.sidebar]
    studio.press("F11")
    assert not any(widget.isVisible() for widget in around)
    studio.press("Ctrl+Return")
    assert studio.text
    studio.press("Esc")
    assert all(widget.isVisible() for widget in around)


@pytest.mark.parametrize(
    "kind", [QLineEdit, QPlainTextEdit, QAbstractItemView, QAbstractSpinBox, QComboBox]
)
def test_every_control_has_an_accessible_name(empty_studio, kind):
    window = empty_studio.open()

    def is_inner(widget):
        parent = widget.parent()
        return (
            isinstance(widget, QHeaderView)
            or isinstance(parent, QAbstractSpinBox)
            or isinstance(parent.parent(), QComboBox)
        )

    controls = [widget for widget in window.findChildren(kind) if not is_inner(widget)]
    assert controls
    assert [widget for widget in controls if not widget.accessibleName()] == []


def test_no_two_commands_share_keys(empty_studio):
    shortcuts = [
        keys.toString() for action in empty_studio.open().actions() for keys in action.shortcuts()
    ]
    assert len(set(shortcuts)) == len(shortcuts) > 40
