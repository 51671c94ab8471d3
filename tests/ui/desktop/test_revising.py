import pytest
from PySide6.QtCore import QPoint, Qt, QUrl
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QApplication, QFileDialog, QInputDialog

from taleloom.app.saving.keys import EXPORT_CHOICES
from taleloom.app.story.derived.pointing import find_span
from taleloom.app.story.drafts.snapshots import save_snapshot
from taleloom.app.story.editing.rearranging import set_card
from taleloom.app.story.notes import comments, noting
from taleloom.app.story.notes.comments import add_comment, comments_of
from taleloom.app.story.outline.cards import Card
from taleloom.app.story.suggestions.deciding import all_accepted
from taleloom.app.story.suggestions.listing import suggestions_of
from taleloom.app.story.suggestions.proposing import Proposed, propose
from taleloom.ui.desktop.dialogs.export import ExportDialog
from tests.support.documents import whole_text

TEXT = (
    "Chapter 1\n\nThe cat sat on the mat.\n\nIt purred.\n\nChapter 2\n\n“The cat?” said the bishop."
)


@pytest.fixture
def book(page):
    page.story.type(0, 0, TEXT)
    page.story.history.seal()
    page.window.editor.put_cursor(0)
    return page


def suggest(book, old, new, author="Ed"):
    propose(book.story, [Proposed.replacing(*find_span(book.story, old), new, author)])


def shown(book):
    """The page as it reads, with [-struck-] and [+added+] words."""
    document = book.window.editor.document()
    lines = []
    for block in map(document.findBlockByNumber, range(document.blockCount())):
        lines.append("")
        for run in block.textFormats():
            words = block.text()[run.start : run.start + run.length]
            sign = "-" if run.format.fontStrikeOut() else "+" * run.format.fontUnderline()
            lines[-1] += f"[{sign}{words}{sign}]" if sign else words
    return "|".join(lines)


def outcome(book):
    return all_accepted(whole_text(book.story))


def put_after(book, words):
    book.window.editor.put_cursor(find_span(book.story, words)[1])


def test_each_way_of_working_has_its_own_panels_and_the_page_keeps_its_place(book):
    window = book.window
    put_after(book, "purred")
    tabs = {}
    for key in ["F5", "F7", "F6"]:
        book.press(key)
        bar = window.sidebar.tabBar()
        titles = [bar.tabText(at) for at in range(bar.count()) if bar.isTabVisible(at)]
        tabs[window.sidebar.way] = (titles, window.board.isVisible(), window.beats.isVisible())
    assert tabs == {
        "Plan": (["Notes", "Lore", "Research", "Talk"], True, False),
        "Revise": (["Suggestions", "Comments", "Findings", "History", "Search"], False, False),
        "Write": (["Notes", "Lore", "Context", "Settings", "Scripts"], False, True),
    }
    assert window.editor.selection[0] == find_span(book.story, "purred")[1]
    book.press("Ctrl+5")
    assert (window.sidebar.history.isVisible(), window.commands["Go to Revise"].isChecked()) == (
        True,
        True,
    )


def test_suggestions_are_gone_through_by_key(book):
    suggest(book, "sat", "slept")
    suggest(book, "\n\nIt", " It")
    suggest(book, "bishop", "dean", "Flo")
    assert "The cat [-sat-][+slept+] on the mat.|[-It-][+ It+] purred." in shown(book)
    for key in ["F8", "F9", "F9", "Shift+F9"]:
        book.press(key)
    expected = TEXT.replace("sat", "slept").replace("\n\nIt", " It")
    assert (book.text, suggestions_of(book.story)) == (expected, [])
    book.press("Ctrl+Z")
    assert "[-bishop-][+dean+]" in shown(book)


def test_all_of_one_authors_are_decided_at_once_but_for_a_clash(book):
    suggest(book, "sat", "slept")
    suggest(book, "bishop", "dean", "Flo")
    clash = Proposed.replacing(*find_span(book.story, "mat"), "rug", "Ed")._replace(is_clash=True)
    propose(book.story, [clash])
    book.press("F7")
    panel = book.window.sidebar.suggestions
    panel.authors.setCurrentText("Ed")
    panel.refresh()
    (accept_all,) = (
        each
        for each in panel.many.menu().actions()
        if each.text() == "Accept Those Listed in the Book"
    )
    accept_all.trigger()
    assert [each.new for each in suggestions_of(book.story)] == ["rug", "dean"]
    assert book.story.text == TEXT.replace("sat", "slept")


def test_typing_as_suggestions(book):
    book.press("Shift+F7")
    put_after(book, "The cat sat")
    for _ in "sat":
        book.press("Backspace")
    book.type('said "mew"')
    book.press("Left")
    book.press("Backspace")
    book.type("ow")
    assert "cat [-sat-][+said “meow”+] on" in shown(book)
    put_after(book, "mat.")
    book.press("Return")
    book.type("Then.")
    put_after(book, "It")
    for _ in " purred":
        book.press("Delete")
    assert (book.story.text, len(suggestions_of(book.story))) == (TEXT, 3)
    assert "The cat said “meow” on the mat.\n\nThen.\n\nIt.\n\n" in outcome(book)


def test_ordinary_typing_goes_where_the_cursor_is_among_suggested_words(book):
    _, end = find_span(book.story, "The cat sat")
    propose(book.story, [Proposed((), end, " still", "Ed")])
    put_after(book, "The cat sat")
    book.type("!")
    for _ in "l!":
        book.press("Left")
    book.type("L")
    for _ in " stilL":
        book.press("Left")
    book.type("ed")
    assert "cat sated[+ stilLl+]! on" in shown(book)
    assert "cat sated! on" in book.story.text


def test_typing_over_a_selected_suggestion_takes_its_place(book):
    suggest(book, "sat", "slept")
    book.press("F8")
    book.type("lay")
    assert (book.text, suggestions_of(book.story)) == (TEXT.replace("sat", "lay"), [])


def test_a_comment_is_answered_and_resolved_from_the_margin(book):
    window = book.window
    comment = comments.add_comment(book.story, *find_span(book.story, "purred"), "<b>Do they?</b>")
    comments.change_comment(book.story, comment, author="Ann")
    window.resize(1280, 720)
    book.press("F7")
    book.until(lambda: window.comment_margin.cards and window.comment_margin.width() > 150)
    (card,) = window.comment_margin.cards
    assert abs(card.rect.top() - window.editor.rect_of(comment.start).top()) < 8
    book.qtbot.mouseClick(
        window.comment_margin, Qt.MouseButton.LeftButton, pos=card.rect.topLeft() + QPoint(9, 9)
    )
    form = window.sidebar.comments.form
    assert "<b>Do they?</b>" in form.thread_view.toPlainText()
    book.type("They do.", form.reply)
    form.resolve.click()
    (left,) = comments.comments_of(book.story)
    assert ([each.words for each in left.value.replies], left.value.is_resolved) == (
        ["They do."],
        True,
    )
    book.until(lambda: not window.comment_margin.cards)


def test_a_footnote_is_typed_with_emphasis(book):
    put_after(book, "mat.")
    book.press("Ctrl+Alt+F")
    box = QApplication.focusWidget()
    book.type("See ", box)
    book.press("Ctrl+I")
    book.type("Rugs", box)
    (footnote,) = comments.footnotes_of(book.story)
    assert (footnote.words, footnote.end, book.text) == ("See *Rugs*", TEXT.index("\n\nIt"), TEXT)


def test_a_paragraph_and_a_chapter_are_restored_from_the_comparison(book, monkeypatch):
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, text: (text, True))
    book.press("Ctrl+Alt+S")
    for old, new in [("sat", "slept"), ("purred", "snored"), ("bishop", "dean")]:
        book.story.type(*find_span(book.story, old), new)
    book.window.commands["Compare Drafts"].trigger()
    dialog = QApplication.activeModalWidget()
    assert (dialog.older.currentText(), dialog.list.topLevelItemCount()) == ("Draft 1", 2)
    dialog.view.anchorClicked.emit(QUrl("#1"))
    dialog.list.setCurrentItem(dialog.list.topLevelItem(1))
    dialog.restore.click()
    dialog.accept()
    assert book.text == TEXT.replace("sat", "slept")


def test_the_split_view_shows_the_book_a_snapshot_and_research(book):
    save_snapshot(book.story, "Draft 1")
    note = noting.change_research(book.story, None, "Cats\nThey sit.")
    book.story.type(*find_span(book.story, "sat"), "slept")
    put_after(book, "slept")
    book.press("F4")
    beside = book.window.split.beside
    beside.editor.put_cursor(book.story.length)
    book.type(" Amen.", beside.editor)
    assert (book.text[-13:], book.window.editor.selection[0]) == ("bishop. Amen.", 24)
    beside.source.setCurrentIndex(1)
    beside.marked.setChecked(False)
    assert beside.difference.toPlainText().startswith("The cat sat on the mat.")
    beside.source.setCurrentIndex(2)
    beside.refresh()
    book.type("Big ", beside.note)
    assert noting.research_of(book.story)[note] == "Big Cats\nThey sit."


def test_a_submission_and_a_file_for_an_editor_keep_their_own_choices(book, tmp_path):
    submission = {"format": "docx", "manuscript": True}
    book.story.store(EXPORT_CHOICES, submission)
    book.window.commands["Send to an Editor"].trigger()
    dialog = book.window.findChild(ExportDialog)
    assert not dialog.form.manuscript.isChecked()
    dialog.export_to(tmp_path / "sent.docx")
    book.until(lambda: "Bring In" in book.window.banner.label.text())
    assert book.story.stored(EXPORT_CHOICES) == submission | {"folder": str(tmp_path), "title": ""}


def test_a_file_goes_to_an_editor_and_comes_back(book, tmp_path, monkeypatch):
    suggest(book, "sat", "slept")
    book.window.commands["Send to an Editor"].trigger()
    book.window.findChild(ExportDialog).export_to(tmp_path / "sent.docx")
    book.until(lambda: "Bring In" in book.window.banner.label.text())
    (tmp_path / "back.txt").write_text(TEXT.replace("sat", "slept").replace("bishop", "dean"))
    book.story.type(*find_span(book.story, "purred"), "snored")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(tmp_path / "back.txt"), ""))
    book.window.commands["Bring In an Editor’s File"].trigger()
    assert [each.new for each in suggestions_of(book.story)] == ["slept", "dean"]
    assert ("snored" in book.story.text, book.window.sidebar.suggestions.isVisible()) == (
        True,
        True,
    )


def test_find_marks_its_matches_and_keeps_to_a_chapter_or_to_speech(book):
    bar = book.window.find_bar
    book.press("Ctrl+F")
    bar.pattern.setChecked(True)
    book.type(r"\b([cm])at\b", bar.wanted)

    def marked():
        return book.marked(
            lambda style: (
                style.background().color().alpha() > 0
                and style.background().style() != Qt.BrushStyle.NoBrush
            )
        )

    book.until(lambda: marked() == ["cat", "mat", "cat"])
    bar.place.setCurrentIndex(1)
    book.until(lambda: marked() == ["cat", "mat"])
    bar.place.setCurrentIndex(0)
    bar.voice.setCurrentText("Speech")
    bar.replacement.setText(r"\1ow")
    bar.replace_all()
    assert book.text == TEXT.replace("cat?", "cow?")
    bar.wanted.setText("(cat")
    book.until(lambda: "That is no pattern" in bar.result.text())


def test_the_outline_selects_copies_and_duplicates(book):
    put_after(book, "bishop")
    book.window.commands["Copy Its Text"].trigger()
    last = TEXT[TEXT.index("Chapter 2") :]
    assert QApplication.clipboard().text() == last
    book.window.commands["Duplicate"].trigger()
    assert book.text == f"{TEXT}\n\n{last}"


def test_an_unsent_reply_stays_private_and_an_empty_note_goes(book):
    story = book.story
    for words in ["cat sat", "bishop"]:
        note = comments.add_comment(story, *find_span(story, words), "Why?")
        comments.change_comment(story, note, author="Ann", is_shared=True)
    book.press("Ctrl+Alt+F")
    book.press("Esc")
    assert comments.footnotes_of(story) == []
    first, second = comments.comments_of(story)
    panel = book.window.sidebar.comments
    panel.show_note(first.id)
    book.type("No, you silly", panel.form.reply)
    panel.show_note(second.id)
    assert panel.form.reply.text() == ""
    book.open(story.path)
    left = [(c.words, c.value.is_shared, c.value.replies) for c in comments.comments_of(book.story)]
    assert sorted(left) == [("No, you silly", False, ()), ("Why?", True, ()), ("Why?", True, ())]


def test_replacing_spares_others_comments_and_can_suggest(book):
    note = comments.add_comment(book.story, *find_span(book.story, "mat"), "What cat?")
    comments.change_comment(book.story, note, author="Ann")
    bar = book.window.find_bar
    book.press("Ctrl+F")
    bar.pattern.setChecked(True)
    for wanted, replacement in [('"The (cat)', "“A $1"), ("cat", "dog")]:
        bar.wanted.setText(wanted)
        bar.replacement.setText(replacement)
        bar.replace_all()
        book.window.editor.typist.suggests = True
    assert book.story.text == TEXT.replace("“The", "“A")
    assert outcome(book) == book.story.text.replace("cat", "dog")
    book.window.editor.typist.suggests = False
    bar.replace_all()
    assert (bar.result.text(), comments.comments_of(book.story)[0].words) == (
        "2 replaced",
        "What cat?",
    )


def test_a_moved_paragraph_cannot_be_restored_away(book):
    save_snapshot(book.story, "Draft 1")
    book.story.type(*find_span(book.story, "The cat sat on the mat.\n\n"), "")
    book.story.type(book.story.length, book.story.length, "\n\nThe cat sat on the mat.")
    book.window.commands["Compare Drafts"].trigger()
    dialog = QApplication.activeModalWidget()
    for row, told in enumerate(["Moved away", "Moved to here"]):
        dialog.list.setCurrentItem(dialog.list.topLevelItem(row))
        shown = dialog.view.toPlainText()
        assert (told in shown, "Restore" in shown) == (True, False)
    dialog.accept()


def test_going_on_to_a_clash_warns_of_it(book):
    suggest(book, "sat", "slept")
    clash = Proposed.replacing(*find_span(book.story, "mat"), "rug", "Ed")._replace(is_clash=True)
    propose(book.story, [clash])
    banner = book.window.banner
    for key, is_shown in [("F8", False), ("F9", True), ("Shift+F9", False)]:
        book.press(key)
        assert (banner.isVisible() and "changed these words" in banner.label.text()) == is_shown


def test_next_comment_goes_round_those_that_are_open(page):
    page.story.type(0, 0, "Ash and elm.")
    for start in [0, 0, 8]:
        add_comment(page.story, start, start + 3, f"Why {len(page.story.history.steps)}?")
    page.window.editor.select(0, 0)
    seen = []
    for _ in range(4):
        page.window.commands["Next Comment"].trigger()
        seen.append(page.window.sidebar.comments.list.current)
    ids = [each.id for each in comments_of(page.story)]
    assert seen == [*ids, ids[0]]


def test_undo_in_the_comparison_takes_back_no_step_of_the_writers(book):
    save_snapshot(book.story, "Draft 1")
    set_card(book.story, book.story.entries()[1], Card(left_out=True))
    book.story.type(*find_span(book.story, "sat"), "slept")
    book.window.commands["Compare Drafts"].trigger()
    dialog = QApplication.activeModalWidget()
    dialog.list.setCurrentItem(dialog.list.topLevelItem(1))
    dialog.restore.click()
    told = dialog.banner.label.text()
    dialog.findChild(QShortcut).activated.emit()
    dialog.accept()
    assert ("slept" in book.story.text, "Undo" in told) == (True, False)
