"""The panels, the find bar and the banner say what is true of the story as it stands."""

import pytest
from PySide6.QtWidgets import QApplication, QFileDialog

from taleloom.app.formats.importing import import_to_library
from taleloom.app.formats.read.detect import read_foreign
from taleloom.app.story.editing import formatting
from taleloom.app.story.notes.comments import add_comment
from taleloom.app.story.notes.language import set_language

BOOK = "Chapter 7\n\nFog.\n\nChapter 8\n\nRain.\n\nChapter 9\n\nHail."


@pytest.fixture
def book(page):
    page.story.type(0, 0, BOOK)
    page.story.history.seal()
    page.press("Ctrl+0")
    page.window.outline.refresh()
    return page


def settle(book):
    QApplication.processEvents()
    book.window.opened.settled.emit()


def click_chapter(book, index):
    tree = book.window.outline.tree
    tree.setCurrentItem(tree.topLevelItem(index))
    tree.itemClicked.emit(tree.currentItem(), 0)
    settle(book)


def highlighted(book):
    settle(book)
    return book.window.outline.tree.currentItem().text(0)


def left_out(book):
    return [entry.label for entry in book.story.entries() if entry.is_left_out]


def unmake_chapter_8(book):
    at = book.text.index("Chapter 8")
    formatting.set_look(book.story, at, at, "body")


def test_the_highlight_and_the_card_follow_a_heading_that_goes_and_comes(book):
    click_chapter(book, 1)
    unmake_chapter_8(book)
    assert highlighted(book) == "Chapter 7"
    book.story.undo()
    assert highlighted(book) == "Chapter 8"
    book.story.redo()
    assert highlighted(book) == "Chapter 7"
    book.window.outline.card.left_out.click()
    assert left_out(book) == ["Chapter 7"]


@pytest.mark.parametrize("keys", ["Ctrl+Alt+0", "Backspace"])
def test_the_highlight_follows_the_keys_that_unmake_a_heading(book, keys):
    click_chapter(book, 1)
    at = book.text.index("Chapter 8")
    book.window.editor.select(at, at)
    settle(book)
    book.press(keys)
    assert len(book.story.entries()) == 2
    assert highlighted(book) == "Chapter 7"
    book.press("Ctrl+Z")
    assert highlighted(book) == book.window.arranger.at_cursor().label


def test_the_highlight_follows_a_heading_that_a_language_makes(book):
    set_language(book.story, "en")
    at = book.text.index("Rain.")
    book.story.type(at, at, "Wind.\n\nLuku 3\n\n")
    book.window.editor.select(book.text.index("Rain."), book.text.index("Rain."))
    assert highlighted(book) == "Chapter 8"
    set_language(book.story, "fi")
    assert highlighted(book) == "Luku 3"


@pytest.mark.parametrize(("shown", "expected"), [(1, []), (2, ["Chapter 9"])])
def test_a_card_that_is_behind_edits_only_the_entry_that_it_shows(book, shown, expected):
    click_chapter(book, shown)
    unmake_chapter_8(book)
    book.window.outline.card.left_out.click()
    assert left_out(book) == expected
    assert book.window.banner.shows_error == (not expected)


def test_a_box_on_the_board_closes_when_its_card_goes(book):
    book.press("Ctrl+Shift+B")
    cards = book.window.board.cards
    cards.setCurrentRow(0)
    cards.edit(cards.currentIndex())
    box = cards.indexWidget(cards.currentIndex())
    book.window.arranger.delete(book.story.entries()[0])
    book.window.board.refresh()
    assert not box.isVisible()


@pytest.mark.parametrize("leaves_by", ["closing", "typing"])
def test_the_writers_options_come_back_after_mentions(book, leaves_by):
    bar = book.window.find_bar
    bar.whole_words.setChecked(True)
    bar.look_for(["Fog"])
    bar.look_for(["Rain", "Hail"])
    assert (bar.exact_case.isChecked(), bar.result.text()) == (True, "2 found")
    if leaves_by == "closing":
        book.press("Esc")
        book.press("Ctrl+F")
        assert bar.wanted.text() == ""
    else:
        book.type("fog", bar.wanted)
    assert (bar.exact_case.isChecked(), bar.whole_words.isChecked()) == (False, True)


def test_an_option_that_is_clicked_during_mentions_stays(book):
    bar = book.window.find_bar
    bar.exact_case.setChecked(True)
    bar.look_for(["Fog"])
    bar.exact_case.click()
    bar.put_away()
    assert not bar.exact_case.isChecked()


@pytest.mark.parametrize("notice", ["", "The story was recovered."])
def test_a_refusal_goes_at_the_next_change_and_a_notice_stays(book, notice):
    window = book.window
    window.arranger.change_card(book.story.entries()[1], left_out=True)
    if notice:
        window.banner.show_error(notice)
    window.editor.select(book.text.index("Chapter 8"), book.text.index("Rain"))
    book.press("Delete")
    settle(book)
    assert window.banner.shows_error
    assert "left out" in window.banner.label.text()
    window.editor.select(book.story.length, book.story.length)
    book.type("So.")
    assert (window.banner.label.text() if window.banner.isVisible() else "") == notice


def test_the_status_bar_names_each_step_that_is_undone(book):
    unmake_chapter_8(book)
    book.press("Ctrl+Z")
    book.press("Ctrl+Z")
    assert book.window.status.currentMessage().startswith("Undone. Typed: Chapter 7")
    book.press("Ctrl+Z")
    assert book.window.status.currentMessage() == "Nothing can be undone."


def test_the_history_chooses_the_step_that_the_story_is_at(book):
    panel = book.window.sidebar.history
    book.window.sidebar.reveal(panel)

    def chosen():
        settle(book)
        return panel.list.currentIndex().data(), panel.view.toPlainText()

    first = chosen()
    book.story.type(book.story.length, book.story.length, " Snow.")
    second = chosen()
    assert "Snow." in second[0]
    book.story.undo()
    assert chosen() == first
    book.story.redo()
    assert chosen() == second
    panel.list.setCurrentIndex(panel.list.model().index(1))
    book.story.type(0, 0, "Dawn.\n\n")
    assert chosen() == first


@pytest.mark.parametrize("command", ["Open Story", "Import a File"])
def test_a_file_dialog_has_the_title_of_its_command(page, monkeypatch, command):
    titles = []

    def choose_nothing(parent, title, *_):
        titles.append(title)
        return "", ""

    monkeypatch.setattr(QFileDialog, "getOpenFileName", choose_nothing)
    page.window.commands[command].trigger()
    assert titles == [command]


def test_footnotes_are_listed_apart_from_comments(book):
    add_comment(book.story, 11, 14, "Thick.", kind="footnote")
    add_comment(book.story, 28, 32, "Too wet?")
    panel = book.window.sidebar.comments
    book.window.sidebar.reveal(panel)
    for kind, words in [("Footnotes", "Thick."), ("Open comments", "Too wet?")]:
        panel.kind.setCurrentText(kind)
        panel.refresh()
        rows = panel.list.model()
        assert (rows.rowCount(), words in rows.index(1).data()) == (2, True)


def test_the_page_marks_a_footnote_otherwise_than_a_comment(book):
    add_comment(book.story, 11, 14, "Thick.", kind="footnote")
    add_comment(book.story, 28, 32, "Too wet?")
    footnote = book.window.editor.cursor_over(12, 13).charFormat()
    comment = book.window.editor.cursor_over(29, 30).charFormat()
    assert footnote.background() != comment.background()
    assert footnote.underlineStyle() != comment.underlineStyle()


def test_undo_stops_at_an_import_and_the_history_goes_further(empty_studio, tmp_path):
    source = tmp_path / "book.md"
    source.write_text("## Fog\n\nOne.\n\n## Rain\n\nTwo.", encoding="utf-8")
    window = empty_studio.open(import_to_library(read_foreign(source), source))
    imported = empty_studio.text
    empty_studio.type("So.")
    for _ in range(4):
        empty_studio.press("Ctrl+Z")
    assert empty_studio.text == imported
    assert window.status.currentMessage().startswith("Undo stops at the import.")
    window.sidebar.history.chosen.emit(0)
    assert empty_studio.text == ""
