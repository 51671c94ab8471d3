"""The outline and the board."""

import random

import pytest
from PySide6.QtWidgets import QApplication

from taleloom.app.story.editing.renaming import Renaming
from taleloom.app.story.outline.entries import all_of
from taleloom.ui.desktop.panels.arranger import shown_in

BOOK = (
    "# Ebb\n\n## Fog\n\nOne.\n\n* * *\n\nTwo.\n\n## Rain\n\nThree.\n\n# Flood\n\n## Hail\n\nFour."
)


@pytest.fixture
def book(empty_studio):
    empty_studio.open().opened.story.type(0, 0, BOOK)
    empty_studio.press("Ctrl+0")
    return empty_studio


def entry(book, label):
    return next(each for each in all_of(book.story.entries()) if each.label == label)


def order(book):
    return " ".join(book.text.replace("#", "").replace("* * *", "*").split())


def test_the_outline_follows_the_cursor_and_its_card_is_typed(book):
    outline = book.window.outline
    book.window.editor.select(at := BOOK.index("Two"), at)
    book.until(lambda: outline.tree.currentItem().text(0) == "Two.")
    outline.card.synopsis.setFocus()
    book.type("The boat.", outline.card.synopsis)
    outline.card.left_out.click()
    assert (entry(book, "Two.").card.synopsis, entry(book, "Two.").is_left_out) == (
        "The boat.",
        True,
    )
    book.until(lambda: outline.tree.currentItem().font(0).strikeOut())
    book.window.editor.setFocus()
    for _ in range(2):
        book.press("Ctrl+Z")
    QApplication.processEvents()
    assert (outline.card.synopsis.toPlainText(), book.text) == ("", BOOK)


@pytest.mark.parametrize(
    ("dragged", "target", "side", "expected"),
    [
        ("Hail", "Fog", "before", "Ebb Hail Four. Fog One. * Two. Rain Three. Flood"),
        ("Hail", "One.", "after", "Ebb Fog One. * Two. Hail Four. Rain Three. Flood"),
        ("Fog", "Flood", "on", "Ebb Rain Three. Flood Hail Four. Fog One. * Two."),
        ("Fog", "Flood", "after", "Ebb Rain Three. Flood Fog One. * Two. Hail Four."),
        ("One.", "Rain", "on", "Ebb Fog Two. Rain Three. * One. Flood Hail Four."),
        ("Ebb", "Hail", "before", "Flood Hail Four. Ebb Fog One. * Two. Rain Three."),
    ],
)
def test_a_drop_goes_to_a_place_that_suits_its_rank(book, dragged, target, side, expected):
    book.window.outline.tree.setFocus()
    book.window.arranger.drop(entry(book, dragged), entry(book, target), side)
    QApplication.processEvents()
    assert order(book) == expected
    assert book.window.outline.tree.currentItem().text(0) == dragged
    book.press("Ctrl+Z")
    assert (book.text, book.window.arranger.at_cursor().label) == (BOOK, dragged)
    book.press("Ctrl+Shift+Z")
    assert (order(book), book.window.arranger.at_cursor().label) == (expected, dragged)


def test_undo_and_redo_of_a_new_chapter_leave_its_neighbour_alone(book):
    book.window.editor.select(at := BOOK.index("Three"), at)
    book.press("Ctrl+Shift+N")
    for keys, label in [("Ctrl+Z", "Rain"), ("Ctrl+Shift+Z", "New Chapter")]:
        book.press(keys)
        assert book.window.arranger.at_cursor().label == label


def test_the_word_of_a_deletion_goes_when_it_is_undone(book):
    book.window.arranger.delete(entry(book, "Rain"))
    assert book.window.banner.isVisible()
    book.press("Ctrl+Z")
    assert not book.window.banner.isVisible()
    assert book.window.arranger.at_cursor().label == "Rain"


def test_a_part_that_takes_in_loose_chapters_says_so(book):
    book.story.type(0, 0, "## Dawn\n\nNone.\n\n")
    book.window.arranger.drop(entry(book, "Flood"), entry(book, "Ebb"), "before")
    assert not book.window.banner.isVisible()
    book.window.arranger.drop(entry(book, "Flood"), entry(book, "Dawn"), "before")
    assert book.window.banner.label.text().startswith("“Flood” now also holds")


def test_a_folded_part_opens_for_a_chapter_and_gives_it_the_highlight(book):
    tree = book.window.outline.tree
    (flood := tree.topLevelItem(1)).setExpanded(False)
    book.window.arranger.drop(entry(book, "Rain"), entry(book, "Flood"), "on")
    QApplication.processEvents()
    assert (flood.isExpanded(), tree.currentItem().text(0)) == (True, "Rain")
    flood.setExpanded(False)
    book.window.outline.refresh()
    assert (flood.isExpanded(), tree.currentItem()) == (False, flood)
    flood.setExpanded(True)
    assert tree.currentItem().text(0) == "Rain"


def rows_under(item):
    for row in map(item.child, range(item.childCount())):
        yield row
        yield from rows_under(row)


def rows(book):
    return list(rows_under(book.window.outline.tree.invisibleRootItem()))


@pytest.mark.parametrize(
    "change",
    [
        lambda arranger, ebb, flood: arranger.drop(ebb, flood, "after"),
        lambda arranger, ebb, flood: arranger.drop(flood, ebb, "before"),
        lambda arranger, ebb, flood: arranger.drop(ebb.children[1], ebb.children[0], "before"),
        lambda arranger, ebb, flood: arranger.drop(flood.children[0], ebb.children[0], "before"),
        lambda arranger, ebb, flood: arranger.add("part", ebb),
    ],
)
def test_a_fold_stays_with_its_chapter(book, change):
    book.story.type(end := book.story.length, end, "\n\n# Neap\n\n## Sun\n\nFive.")
    book.window.outline.refresh()
    for row in rows(book):
        row.setExpanded(row.text(0) not in ["Fog", "Neap"])
    change(book.window.arranger, entry(book, "Ebb"), entry(book, "Flood"))
    QApplication.processEvents()
    folded = [row.text(0) for row in rows(book) if row.childCount() and not row.isExpanded()]
    assert folded == ["Fog", "Neap"]


def test_the_rows_are_the_outline_after_random_changes(book):
    def listed(entries):
        for each in entries:
            yield each.label, f"{each.words:,}", len(shown_in(each))
            yield from listed(shown_in(each))

    chance, arranger = random.Random(1), book.window.arranger
    for _ in range(60):
        one, other = chance.choices([*all_of(book.story.entries())], k=2)
        if (action := chance.random()) < 0.5:
            arranger.drop(one, other, chance.choice(["before", "after"]))
        elif action < 0.75:
            arranger.add(one.role, other)
        elif action < 0.9 and one.parent:
            arranger.delete(one)
        elif book.story.history.current > 1:
            book.story.undo()
            book.window.outline.refresh()
        QApplication.processEvents()
        shown = [(row.text(0), row.text(1), row.childCount()) for row in rows(book)]
        assert shown == [*listed(book.story.entries())]


def test_a_split_is_titled_and_merged_again(book):
    book.window.editor.select(at := BOOK.index("ne."), at)
    book.press("Ctrl+Shift+K")
    book.type("Mist")
    assert order(book).startswith("Ebb Fog O Mist ne. * Two.")
    book.window.editor.select(at := book.text.index("ne."), at)
    book.window.commands["Merge with the One Before"].trigger()
    assert order(book).startswith("Ebb Fog O ne. * Two.")


def test_keys_move_a_chapter_over_the_edge_of_its_part(book):
    book.window.editor.select(at := BOOK.index("Three"), at)
    book.press("Alt+Shift+Down")
    assert order(book) == "Ebb Fog One. * Two. Flood Rain Three. Hail Four."
    book.press("Alt+Shift+Up")
    assert book.text == BOOK


def test_the_book_is_renumbered_on_request(page):
    page.story.type(0, 0, "Chapter Two\n\nFog.\n\nChapter One\n\nRain.")
    page.window.commands["Renumber the Book"].trigger()
    assert page.text == "Chapter One\n\nFog.\n\nChapter Two\n\nRain."
    assert page.window.banner.label.text() == "Headings renumbered: 2."


def test_a_narrow_outline_keeps_its_room_for_the_titles(page):
    page.story.type(0, 0, "Chapter 1. Fog\n\nOne.\n\nChapter 2\n\nTwo.")
    page.press("Ctrl+0")
    tree = page.window.outline.tree
    assert [tree.topLevelItem(row).text(0) for row in range(2)] == ["1. Fog", "Chapter 2"]


def test_undoing_a_change_made_throughout_keeps_the_place(page):
    page.story.type(0, 0, "Rain. " + "Jim rowed. " * 20)
    Renaming(page.story, "Jim", "Tom").apply()
    page.window.editor.select(2, 2)
    page.press("Ctrl+Z")
    assert ("Tom" in page.text, page.window.editor.selection) == (False, (2, 2))


def test_a_book_is_planned_on_the_board(empty_studio):
    board = empty_studio.open().board
    empty_studio.press("Ctrl+Shift+B")
    for synopsis in ["A boat comes.", "It is empty."]:
        board.add()
        empty_studio.press("Return")
        empty_studio.type(synopsis, QApplication.focusWidget())
    cards = [(each.title, each.card.synopsis) for each in empty_studio.story.entries()]
    assert cards == [("New Chapter", "A boat comes."), ("New Chapter", "It is empty.")]


@pytest.mark.parametrize("body", ["Old.\n\n", "\n\n"])
def test_typing_after_a_click_on_a_chapter_goes_under_its_heading(page, body):
    page.story.type(0, 0, f"## One\n\n{body}## Two\n\nEnd.")
    page.window.arranger.go_to(page.story.entries()[0])
    page.type("New.")
    assert page.story.text.startswith("## One\n\nNew.")
    assert [entry.title for entry in page.story.entries()] == ["One", "Two"]


def test_a_rename_keeps_the_panels_and_the_learning_of_a_voice(page):
    page.story.type(0, 0, "## One\n\nRain.")
    window = page.window
    window.start_without_model()
    window.view_menu.turn_to("Plan")
    shown = window.view_menu.shown_panels
    window.workspace.voice.is_asked = True
    window.opened.rename("Salt")
    assert (window.view_menu.shown_panels, window.workspace.voice.is_asked) == (shown, True)


@pytest.mark.parametrize("index", [0, 1])
def test_a_part_or_a_chapter_with_scenes_is_typed_in_and_stays_chosen(page, index):
    page.story.type(0, 0, "# Ebb\n\n## One\n\nOld.\n\n* * *\n\nMore.\n\n## Two\n\nEnd.")
    part = page.story.entries()[0]
    clicked = [part, part.children[0]][index]
    page.window.arranger.go_to(clicked)
    assert page.window.arranger.at_cursor().id == clicked.id
    page.type("New.")
    assert page.story.text.startswith("# Ebb\n\n## One\n\nNew.Old.")
