"""The daily tools: finding, renaming, counting, the palette, the manual, and the writer's place."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QTextCharFormat
from PySide6.QtWidgets import QMessageBox

from taleloom.app.story.files import library
from taleloom.app.story.story import Story
from taleloom.ui.desktop.dialogs.goals import GoalsDialog
from taleloom.ui.desktop.dialogs.library import LibraryDialog
from taleloom.ui.desktop.dialogs.manual import PAGES, ManualDialog
from taleloom.ui.desktop.dialogs.palette import CommandPalette
from taleloom.ui.desktop.dialogs.rename import RenameDialog


def test_the_list_of_hits_leads_to_each_one_also_after_an_edit(page):
    page.story.type(0, 0, "She didn’t row.\nHe didn't either.")
    bar = page.window.find_bar
    bar.open()
    page.type("didn't", bar.wanted)
    bar.list_all()
    assert [bar.hits.item(row).text() for row in range(2)] == page.text.split("\n")
    page.story.type(0, 0, "So. ")
    bar.hits.setCurrentRow(1)
    assert page.window.editor.selection == (23, 29)


def test_the_name_at_the_cursor_is_renamed_and_undone(page):
    page.story.type(0, 0, "Odile barred the door. Odile’s key was gone.")
    page.story.set_notes(replace(page.story.notes, memory="Odile keeps a lighthouse."))
    page.window.editor.select(2, 2)
    page.press("F2")
    dialog = page.window.findChild(RenameDialog)
    page.until(lambda: dialog.found.text() == "In the text: 2. Elsewhere: 1.")
    page.type("Maren", dialog.new)
    page.qtbot.keyClick(dialog.new, Qt.Key.Key_Return)
    assert page.text == "Maren barred the door. Maren’s key was gone."
    page.window.story_menu.undo()
    assert (page.text[:5], page.story.notes.memory[:5]) == ("Odile", "Odile")


def test_counts_of_the_selection_the_day_and_the_sitting(page):
    page.story.type(0, 0, "One two–three four.")
    window = page.open(page.story.path)
    page.until(lambda: window.status.words.text() == "4 words")
    window.commands["Goals"].trigger()
    dialog = window.findChild(GoalsDialog)
    dialog.form.controls["day"].setValue(500)
    dialog.form.controls["book"].setValue(10)
    dialog.accept()
    page.story.type(0, 0, "Zero. ")
    page.until(lambda: window.status.progress.text().endswith(" of 500 today · 50% of 10"))
    window.editor.select(0, 13)
    page.until(lambda: window.status.words.text() == "3 of 5 words")


def test_a_name_that_recurs_is_no_mistake(page):
    page.window.marks.follow_language()
    page.story.type(0, 0, "Tavish met Odilx. Tavish’s boat sank. Nobody blamed Tavish for it.")
    wave = QTextCharFormat.UnderlineStyle.WaveUnderline
    page.until(lambda: page.marked(lambda style: style.underlineStyle() == wave) == ["Odilx"])


def test_the_palette_runs_a_command_by_part_of_its_name(page):
    page.press("Ctrl+Shift+P")
    palette = page.window.findChild(CommandPalette)
    page.type("outl", palette.wanted)
    assert palette.list.currentItem().text(1) == "Ctrl+0"
    page.qtbot.keyClick(palette.wanted, Qt.Key.Key_Return)
    assert page.window.outline.isVisible()


def test_the_manual_has_every_page_and_follows_its_links(page):
    assert {*PAGES} == {path.stem for path in (Path(__file__).parents[3] / "docs").glob("*.md")}
    page.press("F1")
    manual = page.window.findChild(ManualDialog)
    manual.follow(QUrl("models.md#the-engines-families"))
    assert manual.page.textCursor().block().text() == "The engine's families"


def test_a_story_opens_where_it_was_left(page):
    page.window.places.restore()
    page.story.type(0, 0, "".join(f"Paragraph {n} of the tale.\n" for n in range(500)))
    page.window.editor.select(5000, 5000)
    page.press("Ctrl+0")
    page.press("Ctrl+2")
    top, path = page.window.editor.visible_span()[0], page.story.path
    page.story.sync()
    saved = path.read_bytes()
    window = page.open(path)
    window.start(None)
    assert (window.editor.selection, window.editor.visible_span()[0]) == ((5000, 5000), top)
    assert window.view_menu.shown_panels == ["Outline", "Lore", "Write"]
    assert path.read_bytes() == saved


def test_the_library_deletes_a_story_but_not_the_open_one(page, monkeypatch):
    trashed = []
    monkeypatch.setattr(library, "delete", trashed.append)
    monkeypatch.setattr(QMessageBox, "exec", lambda _: QMessageBox.StandardButton.Yes)
    Story(other := library.free_path("Other")).close()
    dialog = LibraryDialog(page.window, page.window.opened)
    dialog.delete()
    assert "is open" in dialog.banner.label.text()
    dialog.stories.setCurrentRow(library.all_stories().index(other))
    dialog.delete()
    assert trashed == [other]
