import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QTextCharFormat
from PySide6.QtWidgets import QApplication

from taleloom.app.story.suggestions.listing import suggestions_of
from taleloom.ui.desktop.dialogs.report import ReportDialog

TEXT = (
    "Chapter 1\n\nA grey sea lay under a grey sky and grey rain untill dawn. A gray gull came.\n\n"
    "Chapter 2\n\n“Their is nothing to be done,” she said to the big gray dog."
)


def revising(studio, model=None):
    window = studio.open(model=model)
    studio.story.type(0, 0, TEXT)
    window.commands["English"].trigger()
    window.editor.put_cursor(0)
    studio.press("Ctrl+Shift+L")
    studio.until(lambda: len(window.sidebar.findings.list.ids) == 3)
    return window.sidebar.findings


def underlined(studio):
    wave = QTextCharFormat.UnderlineStyle.WaveUnderline
    return sorted(studio.marked(lambda style: style.underlineStyle() == wave))


def test_findings_are_corrected_or_dismissed_in_turn_while_typing_goes_on(empty_studio):
    studio = empty_studio
    panel = revising(studio)
    studio.until(lambda: underlined(studio) == ["gray", "gray", "untill"])
    studio.story.type(11, 11, "So. ")
    panel.refresh()
    panel.list.setCurrentIndex(panel.list.model().index(1))
    assert "Perhaps “until”" in panel.message.text()
    for button in [panel.correct, panel.ignore, panel.correct]:
        button.click()
    expected = TEXT.replace("A grey sea", "So. A grey sea").replace("untill", "until")
    assert (studio.text, panel.list.ids) == (expected.replace("gray dog", "grey dog"), [])
    studio.window.corrector.bring_back()
    studio.until(lambda: len(panel.list.ids) == 1)
    studio.press("F6")
    studio.until(lambda: not underlined(studio))


def test_never_dismisses_all_alike_and_corrections_can_be_suggestions(empty_studio):
    panel = revising(empty_studio)
    (suggest,) = (each for each in panel.more.menu().actions() if "Suggest" in each.text())
    suggest.trigger()
    assert [each.new for each in suggestions_of(empty_studio.story)] == ["grey", "grey"]
    panel.list.setCurrentIndex(panel.list.model().index(2))
    panel.never.click()
    assert [id_.split()[0] for id_ in panel.list.ids] == ["spelling"]


@pytest.mark.parametrize("command", ["Proofread the Book", "Proofread When Idle"])
def test_the_model_proofreads(empty_studio, smol, command, monkeypatch):
    monkeypatch.setattr("taleloom.ui.desktop.state.checker.is_on_battery", lambda: False)
    revising(empty_studio, smol)
    empty_studio.window.workspace.checker.idle.setInterval(10)
    empty_studio.window.commands[command].trigger()
    empty_studio.until(lambda: "Their" in underlined(empty_studio))


def test_another_word_takes_the_place_of_one(empty_studio, smol):
    revising(empty_studio, smol)
    empty_studio.window.editor.put_cursor(TEXT.index("big") + 1)
    empty_studio.window.commands["Other Words"].trigger()
    empty_studio.until(QApplication.activePopupWidget)
    first = QApplication.activePopupWidget().actions()[0]
    word = first.text()
    first.trigger()
    assert empty_studio.text == TEXT.replace("big", word) != TEXT


def test_a_bar_of_the_report_leads_to_its_place(empty_studio):
    revising(empty_studio)
    window = empty_studio.window
    window.commands["Report on the Book"].trigger()
    report = window.findChild(ReportDialog)
    empty_studio.until(lambda: report.charts and report.charts[1].isVisible())
    empty_studio.story.type(11, 11, "So. ")
    chart = report.charts[1]
    point = QPoint(chart.width() - 2, 5)
    empty_studio.qtbot.mouseClick(chart, Qt.MouseButton.LeftButton, pos=point)
    assert window.editor.selection[0] == empty_studio.story.text.index("“Their")
    report.close()


def test_a_clash_leads_to_both_of_its_sentences(empty_studio, smol):
    window = empty_studio.open(model=smol)
    first, second = "Odile had grey eyes.", "Odile had brown eyes."
    cast = "Then Odile said so, and then Odile said no."
    empty_studio.story.type(0, 0, f"{cast}\n\n{first}\n\n{second}")
    window.commands["English"].trigger()
    window.commands["Look for Clashes"].trigger()
    panel = window.sidebar.findings
    empty_studio.until(lambda: panel.list.ids)
    panel.list.choose(panel.list.ids[0])
    panel.list.chosen.emit(panel.list.ids[0])
    assert empty_studio.text[slice(*window.editor.selection)] == second
    panel.other.click()
    assert empty_studio.text[slice(*window.editor.selection)] == first


def test_two_findings_of_a_kind_that_begin_alike_are_both_listed(empty_studio):
    panel = revising(empty_studio)
    empty_studio.story.type(11, 11, "Languidly she went home.\n\n" * 6)
    panel.group.setCurrentIndex(panel.group.findText("Pet words", Qt.MatchFlag.MatchStartsWith))
    empty_studio.window.workspace.checker.check()
    empty_studio.until(lambda: panel.list.ids)
    assert panel.group.currentText() == f"Pet words ({len(panel.list.ids)})"
