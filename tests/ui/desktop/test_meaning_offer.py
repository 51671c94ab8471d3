"""The model that searches by meaning follows the story's language, and each needs consent."""

import pytest

from taleloom.app.recall.index import index_of
from taleloom.app.settings import preferences
from taleloom.app.settings.groups import LoadSettings
from taleloom.app.story.notes.language import set_language
from taleloom.backends.embedding.encoder import ENGLISH, MULTILINGUAL
from taleloom.ui.desktop.state import indexer
from taleloom.ui.desktop.window.windows import Windows
from tests.support.encoders import FlatEncoder


@pytest.fixture
def window(qtbot, home, tmp_path, monkeypatch):
    monkeypatch.setattr(indexer, "PAUSE_MILLISECONDS", 10)
    monkeypatch.setattr(indexer, "is_fetched", lambda model: False)
    monkeypatch.setattr(indexer, "open_encoder", lambda model, _: FlatEncoder(model))
    window = Windows(LoadSettings()).add(tmp_path / "a.tale")
    yield window
    window.close()


def test_another_language_is_offered_its_own_model(window, qtbot):
    def until_model_is(model):
        qtbot.waitUntil(lambda: getattr(index_of(story).encoder, "model", None) == model)

    story = window.editor.story
    offer = window.sidebar.search.offer
    story.type(0, 0, "Rain fell.")
    assert "24 MB" in offer.note.text()
    offer.button.click()
    until_model_is(ENGLISH)

    set_language(story, "de")
    until_model_is(None)
    assert "476 MB" in offer.note.text()
    assert not offer.button.isHidden()
    window.indexer.turn_meaning(False)
    assert preferences.SEARCH_BY_MEANING.get()
    offer.button.click()
    until_model_is(MULTILINGUAL)

    set_language(story, "en")
    until_model_is(ENGLISH)
    assert offer.button.isHidden()
