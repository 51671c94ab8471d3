"""Dialogs whose work is stopped, fails, or ends after they have closed."""

import threading
import weakref

import pytest
from PySide6.QtCore import Qt
from shiboken6 import isValid

from taleloom.app.models import places, starters
from taleloom.app.models.adapters import AdapterChoice
from taleloom.app.story.notes.details import book_title
from taleloom.backends.system.errors import TaleloomError
from taleloom.ui.desktop.dialogs import gpu_offer, open_model
from taleloom.ui.desktop.dialogs.details import DetailsDialog
from taleloom.ui.desktop.dialogs.quantize import QuantizeDialog
from taleloom.ui.desktop.dialogs.revise import ReviseDialog
from taleloom.ui.desktop.widgets.basic import Banner, Dialog, column
from tests.support import adapters, tiny
from tests.ui.desktop.conftest import PATIENCE


@pytest.fixture
def model_dialog(page):
    page.window.models.choose()
    dialog = page.window.dialog
    page.until(lambda: dialog.table.entry)
    return dialog


def test_with_a_full_disk_open_model_says_why_it_recommends_nothing(page, monkeypatch):
    monkeypatch.setattr(starters, "_fits_disk", lambda starter: False)
    page.window.models.choose()
    dialog = page.window.dialog
    page.until(lambda: dialog.table.entry)
    assert not dialog.table.entry.recommended
    assert "too little free disk" in dialog.about.text()


def held(result):
    """Gives a job that returns the result only once the event beside it is set."""
    may_end = threading.Event()

    def job(*arguments, **keywords):
        assert may_end.wait(PATIENCE / 1000)
        return result

    return job, may_end


def type_meanwhile(page, dialog, may_end):
    """Closes the dialog, and lets its job end once it is gone."""
    dialog.leave_button.click()
    page.until(lambda: not isValid(dialog))
    may_end.set()
    page.wait()


def quantize(dialog):
    """Asks for a copy of the selected model, and gives the copy's folder."""
    dialog._ask_to_quantize()
    choices = dialog.findChild(QuantizeDialog)
    folder = choices.out
    choices.accept()
    return folder


def test_a_copy_that_ends_after_its_dialog_is_announced_in_the_window(
    page, model_dialog, monkeypatch
):
    job, may_end = held(None)
    monkeypatch.setattr(open_model, "quantize_model", job)
    folder = quantize(model_dialog)
    type_meanwhile(page, model_dialog, may_end)
    assert f"The quantised copy is in {folder}." in page.window.banner.label.text()


def test_a_failed_copy_lets_go_of_its_weights_before_memory_is_given_back(
    page, model_dialog, monkeypatch
):
    class Weights:
        pass

    alive = weakref.WeakSet()
    alive_at_release = []

    def fail(*arguments, **keywords):
        weights = Weights()
        alive.add(weights)
        raise TaleloomError("The disk is full.")

    monkeypatch.setattr(open_model, "quantize_model", fail)
    monkeypatch.setattr(open_model, "release_memory", lambda: alive_at_release.append(len(alive)))
    quantize(model_dialog)
    page.wait()
    assert model_dialog.banner.label.text() == "The disk is full."
    assert alive_at_release == [0]


def test_branches_that_come_after_their_dialog_are_dropped(page, model_dialog, monkeypatch):
    job, may_end = held(["main"])
    monkeypatch.setattr(open_model, "branches", job)
    model_dialog.name.setText("tales/tiny")
    model_dialog.branches_button.click()
    with page.qtbot.captureExceptions() as raised:
        type_meanwhile(page, model_dialog, may_end)
    assert raised == []


def test_a_gpu_that_is_ready_after_its_dialog_is_announced_in_the_window(
    page, model_dialog, monkeypatch
):
    news = "Taleloom will start using the GPU when you next open it."
    job, may_end = held(news)
    monkeypatch.setattr(gpu_offer.gpu, "switch", job)
    model_dialog.gpu.button.click()
    type_meanwhile(page, model_dialog, may_end)
    assert page.window.banner.label.text() == news


def test_a_revision_needs_an_instruction(studio):
    studio.story.type(0, 0, "The dog barked.")
    studio.window.editor.selectAll()
    studio.window.commands["Revise by Instruction"].trigger()
    dialog = studio.window.findChild(ReviseDialog)
    assert not dialog.go.isEnabled()
    dialog.instruction.setEditText("Make it a cat")
    assert dialog.go.isEnabled()
    dialog.reject()


def test_a_story_keeps_the_adapter_that_was_chosen_for_it(page, tmp_path):
    model = tiny.plain(tmp_path / "models" / "weir")
    adapters.trained(model, lora := tmp_path / "models" / "lora")
    places.set_folders([tmp_path / "models"])
    window = page.window
    first = page.story.path
    page.story.type(0, 0, "Rain.")
    window.models.choose()
    dialog = window.dialog
    dialog.table.choose(str(model.folder))
    page.until(lambda: dialog.adapter.adapters.count() == 2)
    page.qtbot.keyClick(dialog.adapter.adapters, Qt.Key.Key_Down)
    dialog.adapter.strength.setValue(0.5)
    dialog.open_button.click()
    page.wait()
    assert "weir with lora is ready" in window.banner.label.text()
    for path, wanted in [(tmp_path / "other.tale", ("", 1)), (first, (str(lora), 0.5))]:
        window.opened.open(path)
        page.wait()
        assert AdapterChoice.of(window.worker.model.plan) == wanted


def test_a_story_that_is_untitled_takes_its_books_title(page):
    page.window.commands["Book Details"].trigger()
    dialog = page.window.findChild(DetailsDialog)
    dialog.lines["title"].setText("The Dead Light: A Novel")
    dialog.keep()
    assert page.story.path.name == "The Dead Light A Novel.tale"
    assert book_title(page.story) == "The Dead Light: A Novel"


def test_a_dialog_grows_for_a_long_message(page):
    dialog = Dialog(page.window, "Short", (300, 60))
    column(dialog, banner := Banner())
    dialog.show()
    banner.show_note("A long message. " * 20)
    label = banner.label
    page.until(lambda: label.isVisible() and label.height() >= label.heightForWidth(label.width()))
    assert dialog.height() > 100
