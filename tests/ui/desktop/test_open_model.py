"""Open Model, by keyboard."""

import pytest
from PySide6.QtCore import Qt

from tests.support.hub import own_hub


@pytest.mark.parametrize("field", ["name", "branch"])
def test_enter_opens_what_was_typed_also_after_a_refusal(
    studio, llama, tmp_path, monkeypatch, field
):
    with own_hub(monkeypatch, tmp_path / "hub") as hub:
        hub.publish("tales/tiny", llama)
        studio.window.models.choose()
        dialog = studio.window.dialog

        def enter(text):
            dialog.name.setFocus()
            studio.type(text, dialog.name)
            studio.qtbot.keyClick(getattr(dialog, field), Qt.Key.Key_Return)
            studio.wait()

        enter("tales/tin")
        assert "'tales/tin' is neither a folder nor a model" in dialog.banner.label.text()
        enter("y")
    assert (studio.window.worker.model.name, studio.window.dialog) == ("tales/tiny", None)


def test_the_last_model_is_not_introduced_again(empty_studio, llama):
    assert "is ready" in empty_studio.open(model=llama).banner.label.text()
    assert empty_studio.open(model=llama).banner.isHidden()


def test_a_gpu_is_offered_and_a_failed_download_says_why(empty_studio, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    for module in ["backends.llama_cpp.gpus", "ui.desktop.dialogs.gpu_offer"]:
        monkeypatch.setattr(f"taleloom.{module}.offered_gpu", lambda: "Arc B580")
    window = empty_studio.open()
    window.models.choose()
    empty_studio.until(window.dialog.gpu.isVisible)
    assert "Arc B580" in window.dialog.gpu.label.text()
    window.dialog.gpu.button.click()
    empty_studio.wait()
    assert "cannot be fetched" in window.dialog.banner.label.text()
    assert window.dialog.gpu.button.text() == "Use the GPU"


def test_a_first_run_offers_one_model_until_the_others_are_asked_for(hub, empty_studio):
    empty_studio.open().start(None)
    dialog = empty_studio.window.dialog
    empty_studio.until(lambda: dialog.table.entry)
    assert dialog.welcome.title.text() == dialog.table.entry.title
    assert dialog.open_button.text() == "Download and Open"
    assert (dialog.open_button.isEnabled(), dialog.table.isVisible()) == (True, False)
    dialog.others_button.click()
    assert (dialog.welcome.isVisible(), dialog.table.isVisible()) == (False, True)


def test_a_model_stays_listed_while_the_folders_are_searched_again(hub, studio):
    studio.window.models.choose()
    table = studio.window.dialog.table
    studio.until(lambda: table.entry and not table.searching)
    listed = [table.entry.name]
    table.chosen.connect(lambda: listed.append(table.entry and table.entry.name))
    table.search()
    studio.until(lambda: not table.searching)
    assert set(listed) == {studio.window.worker.model.name}
