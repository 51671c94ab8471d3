"""Secrets, the map and the conversation, as the writer uses them."""

from contextlib import closing

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QApplication

from taleloom.app.formats.exporting import exported
from taleloom.app.settings.groups import LoreEntry
from taleloom.app.story.content.comment_values import is_lore_change
from taleloom.app.story.derived.standing_lore import lore_at
from taleloom.app.story.editing.arranging import change_card
from taleloom.app.story.notes import comments
from taleloom.app.story.notes.conversations import Exchange, conversations_of, keep_exchange
from taleloom.app.story.notes.lore_changes import add_change
from taleloom.app.story.notes.noting import change_lore, research_of
from taleloom.app.story.story import Story
from taleloom.app.tools.sequels import follow
from taleloom.ui.desktop.page import clipboard
from taleloom.ui.desktop.panels.book_map import MapDialog
from tests.support.planted import Recorder

BOOK = (
    "Chapter 1\n\nOdile rowed.\n\nChapter 2\n\nThe <b>bell</b> rang.\n\n"
    "Chapter 3\n\nBram confessed.\n"
)


def test_words_of_the_premise_become_a_secret_that_is_revealed_at_the_cursor(page):
    page.story.type(0, 0, BOOK)
    sidebar = page.window.sidebar
    sidebar.reveal(sidebar.notes)
    premise = sidebar.notes.controls["premise"]
    page.type("A pilot. Bram lies", premise)
    for _ in range(2):
        premise.moveCursor(QTextCursor.MoveOperation.WordLeft, QTextCursor.MoveMode.KeepAnchor)
    sidebar.notes.secret.click()
    assert page.story.notes.premise == "A pilot."
    end = BOOK.index("confessed.") + len("confessed.")
    page.window.editor.select(end, end)
    sidebar.lore.changes.add.click()
    assert not lore_at(page.story, end - 1, [])
    assert [entry.text for entry in lore_at(page.story, end, []).values()] == ["Bram lies"]


def test_the_map_narrows_the_outline_and_the_board_until_it_closes(page):
    page.story.type(0, 0, BOOK)
    for index, when in [(1, "Day 9"), (2, "Day 3")]:
        change_card(page.story, page.story.entries()[index], threads="debt", when=when)
    window = page.window
    window.view_menu.show_board(True)
    window.commands["Map of the Book"].trigger()
    dialog = window.findChild(MapDialog)
    page.until(lambda: dialog.strands)
    dialog.choose(0)
    assert (
        dialog.reading.toPlainText()
        == "Chapter 2\nThe <b>bell</b> rang.\nChapter 3\nBram confessed."
    )
    window.board.by_time.click()
    assert [entry.label for entry in window.board.cards.entries] == ["Chapter 3", "Chapter 2"]
    dialog.close()
    assert len(window.board.cards.entries) == 3


def test_a_reply_is_kept_leads_to_its_passage_and_becomes_a_note(empty_studio, tmp_path, llama):
    with Recorder(llama) as server:
        server.text = "It rang [1] <i>twice</i> [99]."
        window = empty_studio.open(tmp_path / "talk.tale", model=server.address)
        story = empty_studio.story
        story.type(0, 0, BOOK)
        talk = window.sidebar.talk
        empty_studio.press("Ctrl+Alt+T")
        empty_studio.type("What of the bell?", QApplication.focusWidget())
        empty_studio.press("Ctrl+Return")
        empty_studio.until(lambda: not talk.message.toPlainText())
    assert story.text == BOOK
    assert conversations_of(story)[1][0].answer in talk.said.toPlainText()
    assert talk.said.toHtml().count("<a href") == 2  # the passage, and what it read
    story.type(0, 0, "Before. ")
    talk.said.anchorClicked.emit(QUrl("0/1"))
    assert "bell" in story.passages.slice(*window.editor.selection)
    talk.keep.menu().actions()[-1].trigger()
    assert research_of(story) == {1: "It rang <i>twice</i>."}


def test_a_change_of_lore_is_not_pasted_into_another_story(page):
    page.story.type(0, 0, "Bram confessed.")
    add_change(page.story, change_lore(page.story, None, LoreEntry("Bram")), 0, 4, "")
    data = clipboard.copied(page.story.passages.styled(0, 15), None, "salt")
    for story_id, count in [("salt", 1), ("tar", 0)]:
        assert sum(map(is_lore_change, clipboard.pasted(data, "\n", story_id).spans)) == count


def test_inherited_lore_is_listed_and_copied_to_be_changed(page, tmp_path):
    bram = LoreEntry("Bram", text="He has one eye.")
    with closing(Story(tmp_path / "Salt.tale")) as first:
        change_lore(first, None, bram)
        change_lore(first, None, LoreEntry("The spy", text="It is Bram.", secret=True))
    panel = page.window.sidebar.lore
    page.window.sidebar.reveal(panel)
    follow(page.story, tmp_path / "Salt.tale")
    book = panel.tree.topLevelItem(0)
    assert (book.text(0), book.childCount()) == ("From “Salt”", 1)
    panel.tree.setCurrentItem(book.child(0))
    assert panel.inherited.text.toPlainText() == bram.text
    panel.inherited.copy.click()
    assert list(page.story.lore.values()) == [bram]
    assert QApplication.focusWidget() is panel.form.controls["text"]
    assert (panel.tree.topLevelItemCount(), panel.tree.currentItem().text(0)) == (1, "Bram")


def test_a_new_card_takes_its_title_and_then_its_synopsis(page):
    page.window.view_menu.show_board(True)
    page.window.board.add()
    page.type("The Weir", QApplication.focusWidget())
    page.qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Return)
    page.type("Odile rows.", QApplication.focusWidget())
    page.window.board.add()
    page.type("The Bell", QApplication.focusWidget())
    page.open(page.story.path)
    cards = [(entry.title, entry.card.synopsis) for entry in page.story.entries()]
    assert cards == [("The Weir", "Odile rows."), ("The Bell", "")]


def test_the_last_reply_can_be_changed(page):
    page.story.type(0, 0, BOOK)
    comment = comments.add_comment(page.story, 11, 16, "Who?")
    comments.reply_to(page.story, comment, "The pilot")
    panel = page.window.sidebar.comments
    page.window.sidebar.reveal(panel)
    panel.show_note(comment.id)
    panel.form.thread_view.anchorClicked.emit(QUrl("change"))
    page.type("s", panel.form.reply)
    page.qtbot.keyClick(panel.form.reply, Qt.Key.Key_Return)
    (changed,) = comments.comments_of(page.story)
    assert [reply.words for reply in changed.value.replies] == ["The pilots"]


def test_conversations_are_exported_and_come_back_as_research(story, cli, tmp_path):
    keep_exchange(story, Exchange(1, "Why?", "For salt.", "Bram", [], "", [], 0, 0))
    (tmp_path / "all.json").write_bytes(exported(story, "json"))
    cli.json("import", tmp_path / "all.json", tmp_path / "back.tale")
    with closing(Story(tmp_path / "back.tale")) as back:
        assert research_of(back) == {1: "Conversation 1\n\nYou: Why?\n\nBram: For salt."}


def test_a_message_that_is_typed_during_a_reply_is_kept(empty_studio, smol):
    window = empty_studio.open(model=smol)
    empty_studio.story.type(0, 0, BOOK)
    talk = window.sidebar.talk
    window.sidebar.reveal(talk)
    talk.message.setPlainText("Say only yes.")
    talk.send()
    empty_studio.until(lambda: window.worker.busy)
    talk.message.setPlainText("My next thought")
    talk.send()
    empty_studio.wait()
    assert len(conversations_of(empty_studio.story)[1]) == 1
    assert talk.message.toPlainText() == "My next thought"
