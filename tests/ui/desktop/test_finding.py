"""Find, Rename and the cast, as the writer uses them."""

from PySide6.QtCore import Qt

from taleloom.app.story.editing import rearranging
from taleloom.app.story.notes.comments import add_comment, footnotes_of
from taleloom.app.story.outline.cards import Card
from taleloom.app.story.suggestions.listing import suggestions_of
from taleloom.ui.desktop.dialogs.cast import CastDialog
from taleloom.ui.desktop.dialogs.rename import RenameDialog


def test_the_count_is_never_that_of_another_search_or_text(page):
    page.story.type(0, 0, "Ash saw ashes.")
    bar = page.window.find_bar
    bar.open()
    changes = [
        (lambda: page.type("ash", bar.wanted), "2 found"),
        (bar.whole_words.toggle, "1 found"),
        (lambda: page.story.type(0, 0, "Ash! "), "2 found"),
        (lambda: page.type("x", bar.wanted), "Not found"),
    ]
    for change, count in changes:
        change()
        assert bar.result.text() == ""
        page.until(bar.result.text)
        assert bar.result.text() == count


def test_find_goes_through_footnotes_and_replace_changes_them_one_by_one(page):
    page.story.type(0, 0, "The keeper slept. A keeper woke.")
    add_comment(page.story, 4, 10, "Keeper of keepers.", kind="footnote")
    bar = page.window.find_bar
    page.window.editor.select(0, 0)
    bar.open()
    page.type("keeper", bar.wanted)
    counts = ["1 of 4", "2 of 4, in a footnote", "3 of 4, in a footnote", "4 of 4"]
    for move, order in [(bar.find_next, counts), (bar.find_previous, counts[2::-1])]:
        for count in order:
            move()
            assert bar.result.text() == count
    bar.replacement.setText("old keeper")
    bar.replace()
    assert page.window.sidebar.comments.form.footnote.textCursor().selectedText() == "Keeper"
    for _ in range(3):
        bar.replace()
    assert page.text == "The old keeper slept. A old keeper woke."
    assert footnotes_of(page.story)[0].words == "Old keeper of old keepers."


def test_doubtful_places_are_shown_before_any_renaming_and_only_the_ticked_change(page):
    page.story.type(0, 0, "I saw Will. Will you <go>? Will and I went.")
    page.window.editor.select(7, 7)
    page.press("F2")
    dialog = page.window.findChild(RenameDialog)
    page.type("Tom", dialog.new)
    page.qtbot.keyClick(dialog.new, Qt.Key.Key_Return)
    assert (dialog.doubtful.isVisible(), "Tom" in page.text) == (True, False)
    assert dialog.doubtful.sentence.text().startswith("<b>Will</b> you &lt;go&gt;?")
    dialog.doubtful.table.topLevelItem(1).setCheckState(0, Qt.CheckState.Checked)
    page.type("my", dialog.new)
    page.qtbot.keyClick(dialog.new, Qt.Key.Key_Return)
    assert page.story.text == "I saw Tommy. Will you <go>? Tommy and I went."
    assert [each.new for each in suggestions_of(page.story)] == ["Tommy"]
    page.window.story_menu.undo()
    page.window.story_menu.undo()
    assert "Tom" not in page.text


def open_cast(page):
    page.window.commands["Cast"].trigger()
    page.until(lambda: any(each.isVisible() for each in page.window.findChildren(CastDialog)))
    return next(each for each in page.window.findChildren(CastDialog) if each.isVisible())


def test_find_mentions_lists_every_alias_once(page):
    page.story.type(0, 0, "So said Odile Marsh. I told Odile. “Go, Marsh,” I said. ODILE!")
    open_cast(page).mentions.click()
    bar = page.window.find_bar
    found = []
    for row in range(bar.hits.count()):
        bar.hits.setCurrentRow(row)
        found.append(page.story.passages.slice(*page.window.editor.selection))
    assert found == ["Odile Marsh", "Odile", "Marsh", "ODILE"]


def test_a_dismissed_row_stays_away_until_it_is_brought_back(page):
    page.story.type(0, 0, "I told Odile, and Odile told Tamsin.")
    cast = open_cast(page)
    cast.dismiss.click()
    assert cast.name.text() == "Tamsin"
    cast.reject()
    page.open(page.story.path)
    cast = open_cast(page)
    odile = cast.table.topLevelItem(0)
    assert (odile.isHidden(), cast.name.text()) == (True, "Tamsin")
    cast.show_dismissed.click()
    cast.table.setCurrentItem(odile)
    assert cast.dismiss.text() == "Bring Back"
    cast.dismiss.click()
    assert (odile.text(2), cast.show_dismissed.isHidden()) == ("Person", True)
    cast.reject()


def test_the_status_bar_and_the_outline_count_no_left_out_scene(page):
    page.story.type(0, 0, "# Fog\n\nOne two.\n\n* * *\n\nThree four five.")
    rearranging.set_card(page.story, page.story.entries()[0].scenes[1], Card(left_out=True))
    window = page.open(page.story.path)
    page.press("Ctrl+0")
    page.until(window.status.words.text)
    assert (window.status.words.text(), window.status.progress.text()) == ("3 words", "")
    assert window.outline.tree.topLevelItem(0).text(1) == "3"


def test_a_key_that_would_publish_left_out_text_is_refused_in_the_banner(page):
    page.story.type(0, 0, text := "One.\n\n* * *\n\nTwo.")
    rearranging.set_card(page.story, page.story.entries()[0].scenes[1], Card(left_out=True))
    page.window.editor.select(2, text.index("wo."))
    page.press("Backspace")
    assert (page.text, "left out" in page.window.banner.label.text()) == (text, True)
