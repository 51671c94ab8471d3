"""The Export dialog, standing alone."""

import subprocess
import threading
from contextlib import closing

import docx
import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QWidget

from taleloom.app.saving.keys import EXPORT_CHOICES
from taleloom.app.story.editing import rearranging
from taleloom.app.story.notes.details import Details, details_of, set_details
from taleloom.app.story.story import Story
from taleloom.ui.desktop.dialogs.details import DetailsDialog
from taleloom.ui.desktop.dialogs.export import ExportDialog
from taleloom.ui.desktop.widgets.basic import Banner
from tests.support.foreign import png
from tests.support.waiting import PATIENCE

MILLISECONDS = 1000 * PATIENCE
BOOK = "# Part One\n\n## Weir\n\nA.\n\n## <b>Salt\n\nB.\n\n# Part Two\n\n## Ice\n\nC.\n"


@pytest.fixture
def window(qtbot, home, story):
    story.type(0, 0, BOOK)
    qtbot.addWidget(window := QWidget())
    window.banner = Banner()
    return window


def opened(window, story, kind=None):
    (dialog := ExportDialog(window, story, window.banner)).show()
    if kind:
        dialog.form.format.setCurrentText(kind)
    return dialog


def untick(dialog, title):
    (item,) = dialog.chapters.findItems(title, Qt.MatchFlag.MatchRecursive)
    item.setCheckState(0, Qt.CheckState.Unchecked)


def test_it_writes_what_was_chosen_and_remembers_it(qtbot, window, story, tmp_path):
    dialog = opened(window, story)
    dialog.form.author.setText("Ann Orme")
    dialog.form.manuscript.setChecked(True)
    dialog.form.contact.setPlainText("Weir Lane")
    untick(dialog, "<b>Salt")
    untick(dialog, "Part Two")
    QTimer.singleShot(0, lambda: QApplication.activeModalWidget().accept())
    with qtbot.waitSignal(dialog.accepted, timeout=MILLISECONDS):
        dialog.go.click()
    path = story.path.with_suffix(".docx")
    assert window.banner.label.text() == f"Exported to {path}."
    assert [paragraph.text for paragraph in docx.Document(path).paragraphs] == [
        "Ann Orme\nWeir Lane", story.path.stem, "by Ann Orme", "10 words", "Part One", "Weir", "A.",
    ]  # fmt: skip

    weir, salt = story.entries()[0].children
    rearranging.move(story, salt, weir.start)
    again = opened(window, story)
    assert (again.form.manuscript.isChecked(), again.chapters.numbers) == (True, [3])
    with closing(Story(tmp_path / "other.tale")) as other:
        fresh = opened(window, other)
        assert (fresh.form.author.text(), fresh.form.manuscript.isChecked()) == ("Ann Orme", False)


def test_options_that_a_format_lacks_are_hidden_and_unused(qtbot, window, story, tmp_path):
    dialog = opened(window, story)
    dialog.form.manuscript.setChecked(True)
    assert (dialog.form.contact.isVisible(), dialog.form.comments.isVisible()) == (True, False)
    dialog.form.format.setCurrentText("Plain Text")
    assert not dialog.form.manuscript.isVisible()
    with qtbot.waitSignal(dialog.accepted, timeout=MILLISECONDS):
        dialog.export_to(tmp_path / "a.txt")
    assert (tmp_path / "a.txt").read_text() == BOOK


def test_a_failure_leaves_it_open_for_another_try(qtbot, window, story, tmp_path):
    dialog = opened(window, story, "EPUB")
    dialog.chapters.choose_all(False)
    qtbot.waitUntil(lambda: not dialog.go.isEnabled(), timeout=MILLISECONDS)
    dialog.chapters.choose_all(True)
    qtbot.waitUntil(dialog.go.isEnabled, timeout=MILLISECONDS)
    (tmp_path / "file").touch()
    dialog.export_to(tmp_path / "file" / "a.epub")
    qtbot.waitUntil(
        lambda: dialog.banner.shows_error and dialog.go.isEnabled(), timeout=MILLISECONDS
    )
    assert "cannot be written" in dialog.banner.label.text()
    assert dialog.isVisible()


def test_cancel_neither_waits_nor_saves(qtbot, window, story, tmp_path):
    dialog, go_on = opened(window, story), threading.Event()
    exporter = dialog.exporter
    exporter.export(lambda: go_on.wait(PATIENCE) and b"late", tmp_path / "a.pdf")
    dialog.reject()
    assert exporter.busy
    go_on.set()
    qtbot.waitUntil(lambda: not exporter.busy, timeout=MILLISECONDS)
    assert not (tmp_path / "a.pdf").exists()


def test_the_pages_follow_each_choice_and_the_details(qtbot, window, story):
    dialog = opened(window, story, "PDF")
    spreads = dialog.spreads

    def shown():
        qtbot.waitUntil(lambda: spreads.is_whole, timeout=MILLISECONDS)
        command = ["pdftotext", "-bbox", "-", "-"]
        return subprocess.check_output(command, input=spreads.sheets.document).decode()

    dialog.form.manuscript.setChecked(True)
    dialog.form.for_printer.setChecked(True)
    dialog.form.paper.setCurrentText("6 × 9 inches")
    assert (dialog.form.manuscript.isChecked(), 'width="432' in shown()) == (False, True)
    assert "spine" in spreads.about.text()
    assert spreads.sheets.indexes == [1, 2]

    dialog.form.details.click()
    details = dialog.findChild(DetailsDialog)
    details.lines["isbn"].setText("978")
    details.keep()
    assert "not an ISBN" in details.banner.label.text()
    details.lines["isbn"].setText("9780306406157")
    details.keep()
    assert "9780306406157" in shown()


def test_a_cover_of_format_2_stays_removed(page, tmp_path):
    (tmp_path / "cover.png").write_bytes(png())
    page.story.store(EXPORT_CHOICES, {"cover": str(tmp_path / "cover.png")})
    for has_cover in [True, False]:
        ExportDialog(page.window, page.story, page.window.banner).reject()
        assert bool(details_of(page.story).cover) == has_cover
        set_details(page.story, Details())
