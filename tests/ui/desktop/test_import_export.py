"""Opening, dropping and exporting other programs' files in the window."""

import json
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel

from taleloom.app.formats import importing
from taleloom.app.formats.read import detect
from taleloom.app.story.files.library import recent_stories
from taleloom.app.story.story import Story
from taleloom.ui.desktop.dialogs.export import ExportDialog
from taleloom.ui.desktop.dialogs.import_report import ImportReportDialog
from taleloom.ui.desktop.widgets.waiting import WaitingDialog
from tests.support import foreign
from tests.support.foreign import LAST, LORE, PROMPT, REPLY

FILES = foreign.all_files()


@pytest.fixture
def studio(empty_studio, tmp_path):
    for name, data in FILES.items():
        (tmp_path / name).write_bytes(data)
    (tmp_path / "card.png").write_bytes(FILES["card-png"])
    empty_studio.open()
    empty_studio.type("Mine.")
    return empty_studio


def drop(widget, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    keys = (Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    for kind in [QDragEnterEvent, QDropEvent]:
        QApplication.sendEvent(widget, kind(QPointF(9, 9), Qt.DropAction.CopyAction, data, *keys))


def answer(studio, act):
    """Acts on the next modal dialog, unless the window has gone first."""

    def look():
        dialog = QApplication.activeModalWidget()
        if dialog and not isinstance(dialog, WaitingDialog):
            timer.stop()
            act(dialog)

    timer = QTimer(studio.window, interval=10)
    timer.timeout.connect(look)
    timer.start()


def press(studio, title):
    answer(studio, lambda box: next(b for b in box.buttons() if title in b.text()).click())


def test_open_makes_a_story_in_the_library_and_reports(studio, tmp_path, monkeypatch):
    before = studio.story.path
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(tmp_path / "kaistory"), ""))
    studio.window.commands["Open Story"].trigger()
    assert (studio.text, studio.story.path) == (
        PROMPT + REPLY + LAST,
        before.with_name("Tide.tale"),
    )
    assert "11 words, 1 lore entry" in studio.window.banner.label.text()
    dialog = studio.window.findChild(ImportReportDialog)
    assert "notes" in dialog.lines.toPlainText()
    assert "notes:  End at sea." in dialog.kept.toPlainText()
    studio.window.import_export.open(before)
    assert studio.text == "Mine."


@pytest.mark.parametrize("onto", ["status", "editor"])
def test_a_dropped_card_starts_a_story(studio, tmp_path, onto):
    press(studio, "New Story")
    drop(
        studio.window.editor.viewport() if onto == "editor" else studio.window.status,
        tmp_path / "card.png",
    )
    studio.until(lambda: studio.story.path.stem == "Mira")
    assert studio.text == "“Café?” Mira asks."
    assert "portrait:  \ufffc" in studio.window.findChild(ImportReportDialog).kept.toPlainText()


def test_lore_is_added_only_when_the_writer_says_so(studio, tmp_path):
    studio.window.commands["Lore"].trigger()
    for title, texts in [("Cancel", []), ("Add to", [LORE])]:
        press(studio, title)
        studio.window.import_export.open(tmp_path / "world-info")
        assert ([entry.text for entry in studio.story.lore.values()], studio.text) == (
            texts,
            "Mine.",
        )
    assert studio.window.sidebar.lore.tree.topLevelItem(0).text(0) == "Mira"


def test_a_damaged_file_leaves_the_story_open(studio, tmp_path):
    (tmp_path / "cut.json").write_bytes(FILES["classic"][:99])
    drop(studio.window.editor.viewport(), tmp_path / "cut.json")
    studio.until(lambda: studio.window.banner.shows_error)
    assert "cut.json cannot be imported" in studio.window.banner.label.text()
    assert (studio.text, len(list(studio.story.path.parent.glob("*.tale")))) == ("Mine.", 1)


def test_the_window_is_alive_while_a_book_is_read_and_a_second_waits_its_turn(
    studio, tmp_path, monkeypatch
):
    for name in ["Salt", "Tar"]:
        (tmp_path / f"{name}.txt").write_text(f"{name}.")
    seen, read, usual = threading.Event(), [], detect.read_foreign

    def read_slowly(path):
        assert seen.wait(60)
        read.append(path.stem)
        return usual(path)

    def meanwhile():
        if not seen.is_set() and (dialog := QApplication.activeModalWidget()):
            studio.window.import_export.open(tmp_path / "Tar.txt")
            read.append(dialog.isVisible() and dialog.findChild(QLabel).text())
            seen.set()

    monkeypatch.setattr(detect, "read_foreign", read_slowly)
    (timer := QTimer(studio.window, interval=10)).timeout.connect(meanwhile)
    timer.start()
    studio.window.import_export.open(tmp_path / "Salt.txt")
    studio.until(lambda: studio.text == "Tar.")
    assert read == ["Importing Salt.txt…", "Salt", "Tar"]


@pytest.mark.parametrize(
    ("module", "stage"), [(detect, "read_foreign"), (importing, "import_to_library")]
)
@pytest.mark.parametrize("way", ["button", "close"])
def test_a_long_import_is_cancelled(studio, tmp_path, monkeypatch, module, stage, way):
    (book := tmp_path / "Salt.txt").write_text("Salt.")
    pressed = threading.Event()
    usual = getattr(module, stage)
    before = studio.story.path

    def slowly(*arguments):
        assert pressed.wait(60)
        return usual(*arguments)

    def cancel():
        if not pressed.is_set() and (dialog := QApplication.activeModalWidget()):
            dialog.cancel.click() if way == "button" else dialog.close()
            pressed.set()

    monkeypatch.setattr(module, stage, slowly)
    timer = QTimer(studio.window, interval=10)
    timer.timeout.connect(cancel)
    timer.start()
    studio.window.import_export.open(book)
    assert studio.window.banner.label.text() == "The import of Salt.txt was cancelled."
    assert (studio.text, studio.story.path) == ("Mine.", before)
    assert not list(before.parent.glob("*Salt*.tale*"))


@pytest.mark.parametrize(
    "named", ["Ann Orme, Bo Li", "[Ann Orme, 'Bo Li']", "\n  - Ann Orme\n  - Bo Li"]
)
def test_an_imported_books_author_is_offered(studio, tmp_path, named):
    (book := tmp_path / "salt.md").write_text(f"---\ntitle: Salt\nauthor: {named}\n---\n\nRain.\n")
    studio.window.import_export.open(book)
    studio.window.import_export.export()
    assert studio.window.findChild(ExportDialog).form.author.text() == "Ann Orme, Bo Li"


def test_the_command_opens_a_foreign_file(tmp_path, home):
    (tmp_path / "tide.JSON").write_bytes(FILES["united"])
    (tmp_path / "cut.json").write_bytes(FILES["united"][:99])
    command = Path(sys.executable).with_name("taleloom")
    refused = subprocess.run([command, tmp_path / "cut.json"], capture_output=True, text=True)
    assert (refused.returncode, refused.stderr.count("\n"), "cut short" in refused.stderr) == (
        2,
        1,
        True,
    )
    with subprocess.Popen([command, tmp_path / "tide.JSON"]) as window:
        deadline = time.monotonic() + 60
        while not recent_stories() and window.poll() is None and time.monotonic() < deadline:
            time.sleep(0.1)
        window.kill()
    assert recent_stories() == [home / "stories/Tide.tale"]
    with closing(Story(home / "stories/Tide.tale")) as story:
        assert story.text == PROMPT + REPLY + LAST


def test_export(studio):
    studio.press("Ctrl+E")
    dialog = studio.window.findChild(ExportDialog)
    dialog.form.format.setCurrentText("KoboldAI Story")
    dialog.export_to(path := studio.story.path.with_suffix(".json"))
    studio.until(lambda: studio.window.banner.label.text().startswith("Exported"))
    assert json.loads(path.read_text())["prompt"] == "Mine."
