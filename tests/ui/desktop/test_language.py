"""Each open story is spelled and typed in its own language."""

import pytest
from PySide6.QtGui import QTextCharFormat

from taleloom.app.language import dictionaries
from taleloom.app.settings.groups import LoadSettings
from taleloom.app.story.outline.entries import all_of
from taleloom.ui.desktop.window.windows import Windows

MIXED = "Der Fluss steigt. The river rises."


def underlined(window):
    wave = QTextCharFormat.UnderlineStyle.WaveUnderline
    selections = window.editor.extraSelections()
    return {s.cursor.selectedText() for s in selections if s.format.underlineStyle() == wave}


@pytest.fixture
def two(qtbot, home, tmp_path):
    windows = Windows(LoadSettings())
    yield [windows.add(tmp_path / name) for name in ["a.tale", "b.tale"]]
    for window in list(windows.open):
        window.close()


def test_one_storys_language_turns_no_word_of_another_red(two, qtbot, tmp_path):
    def until(condition):
        qtbot.waitUntil(condition, timeout=30_000)

    german, english = two
    (tmp_path / "de.aff").write_text("SET UTF-8\n")
    (tmp_path / "de.dic").write_text("3\nder\nFluss\nsteigt\n")
    dictionaries.choose("de", tmp_path / "de.dic")
    for window, name in [(english, "English"), (german, "German")]:
        window.commands[name].trigger()
        window.opened.story.type(0, 0, MIXED)
    until(lambda: "rises" in underlined(german) and "steigt" in underlined(english))
    assert "steigt" not in underlined(german)
    assert "rises" not in underlined(english)

    german.commands["Check This Story"].trigger()
    until(lambda: not underlined(german))
    assert underlined(english)
    german.commands["Check Spelling"].trigger()
    until(lambda: not underlined(english))
    german.commands["Check Spelling"].trigger()
    until(lambda: "steigt" in underlined(english))
    english.commands["Swedish"].trigger()  # whose dictionary has not been fetched
    until(lambda: not underlined(english))
    assert "Swedish spelling needs a dictionary" in english.banner.label.text()


def test_headings_and_quotes_are_typed_in_the_storys_language(page):
    page.window.commands["German"].trigger()
    page.type("Kapitel 2")
    page.press("Return")
    page.type('"Wer?"')
    page.press("Return")
    page.type("Kapitel 2 war kurz.")
    assert page.text == "Kapitel 2\n\n„Wer?“\n\nKapitel 2 war kurz."
    assert [e.title for e in all_of(page.story.entries()) if e.is_headed] == ["Kapitel 2"]
