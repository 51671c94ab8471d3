from contextlib import closing

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFileDialog

from taleloom.app.language.prompts import FICTION
from taleloom.app.story.story import Story
from taleloom.app.story.suggestions.deciding import all_accepted
from taleloom.backends.system.errors import TaleloomError
from tests.support.documents import whole_text
from tests.support.scripted import ids_of, wanting

OPENING = "Odile barred the door."


def script(studio, *texts):
    """The model will write these alternatives, and then end."""
    studio.set(count=len(texts), tokens=60, use_default_badwordids=False, single_line=False)
    rows = [ids_of(studio.window.worker.model.model, text) for text in texts]
    studio.hooks[:] = [wanting(*rows)]


def test_a_first_run_from_the_starters_to_a_passage(empty_studio, llama, tmp_path, monkeypatch):
    studio, window = empty_studio, empty_studio.open()
    window.start(None)
    dialog = window.dialog
    studio.until(lambda: dialog.table.entry)
    assert dialog.table.entry.recommended
    dialog.others_button.click()
    studio.type(str(tmp_path), dialog.name)
    dialog.open_button.click()
    studio.wait()
    assert "has no weights" in dialog.banner.label.text()

    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(llama))
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: ("/shelf/nemo.gguf", ""))
    for action, name in zip(
        dialog.browse_menu.actions()[:2], ["/shelf/nemo.gguf", llama], strict=True
    ):
        action.trigger()
        assert dialog.name.text() == str(name)
    dialog.open_button.click()
    studio.wait()
    assert window.dialog is None
    assert "is ready, and reads about the last 380 words" in window.banner.label.text()
    studio.type(OPENING)
    window.commands["Write"].trigger()
    studio.wait()
    assert [passage.author for passage in studio.story.passages.items] == ["writer", "model"]
    assert window.status.speed.text().endswith("tokens a second")

    text = studio.text
    studio.open().start(None)
    studio.wait()
    assert (studio.text, studio.window.worker.model.name) == (text, str(llama))


def test_cancelling_a_load_keeps_the_model_there_was(studio, smol):
    window, before = studio.window, studio.window.worker.model
    window.models.choose()
    window.dialog.name.setText(str(smol))
    window.dialog.open_button.click()
    window.dialog.reject()
    studio.wait()
    assert window.worker.model.plan is before.plan
    assert not window.banner.shows_error


def test_text_streams_in_while_the_writer_types(studio):
    studio.set(ban_worn_phrases=False)  # or “The” waits to see whether it begins one
    script(studio, " The ferry turned.")
    go_on = studio.pause_at(4)
    studio.type(OPENING)
    studio.press("Ctrl+Return", wait=False)
    studio.until(lambda: studio.text == f"{OPENING} The")
    studio.press("Ctrl+Return", wait=False)  # is not a line break
    studio.type(" Mine.")
    go_on.set()
    studio.wait()
    assert studio.text == f"{OPENING} The ferry turned. Mine."


@pytest.mark.parametrize("how", ["stop", "failure", "quit"])
def test_words_stay_and_are_saved_however_writing_ends(studio, how):
    def fail(turn):
        if how == "failure" and len(turn.generated[0]) == 23:
            raise TaleloomError("The backend died.")

    script(studio, "The ferry turned toward the light")
    go_on = studio.pause_at(23)
    studio.hooks.append(fail)
    studio.press("Ctrl+Return", wait=False)
    studio.until(lambda: studio.text == "The ferry turned toward")
    if how == "stop":
        studio.press("Esc", wait=False)
    go_on.set()
    if how != "quit":
        studio.wait()
    assert (studio.window.banner.label.text() == "The backend died.") == (how == "failure")
    studio.window.close()
    with closing(Story(studio.story.path)) as saved:
        assert saved.text.rstrip() == "The ferry turned toward"


def test_retry_undo_and_versions_survive_a_restart(studio, llama):
    studio.type(OPENING)
    assert not studio.window.commands["Retry"].isEnabled()
    for keys, text in [("Ctrl+Return", " One."), ("Ctrl+R", " Two."), ("Ctrl+R", " Three.")]:
        script(studio, text)
        studio.press(keys)
    studio.open(model=llama)
    seen = [studio.text]
    for keys in ["Alt+Up", "Alt+Up", "Ctrl+Z", "Ctrl+Shift+Z", "Alt+Down"]:
        studio.press(keys)
        seen.append(studio.text)
    assert seen == [OPENING + end for end in [" Three.", " Two.", " One.", "", " One.", " Two."]]
    studio.press("Ctrl+5")
    history = studio.window.sidebar.history.list
    assert history.model().index(0).data().endswith("Generated: Three.")
    history.setCurrentIndex(history.model().index(0))
    studio.qtbot.keyClick(history, Qt.Key.Key_Return)
    assert studio.text == f"{OPENING} Three."


def test_a_retry_that_writes_nothing_puts_the_passage_back(studio):
    for keys, text in [("Ctrl+Return", "Good."), ("Ctrl+R", "")]:
        script(studio, text)
        studio.press(keys)
    assert studio.text == "Good."


@pytest.mark.parametrize("way_out", ["Esc", "Ctrl+Z"])
@pytest.mark.parametrize("typed", ["", " Mine."])
@pytest.mark.parametrize(("count", "finished"), [(3, True), (3, False), (1, False)])
def test_a_cancelled_retry_leaves_the_story_as_it_was(studio, count, finished, typed, way_out):
    studio.type(OPENING)
    script(studio, *[" Good."] * count)
    studio.press("Ctrl+Return")
    studio.press("Alt+1")
    studio.type(typed)
    before = studio.text, studio.story.history.current
    script(studio, *[" A worse one."] * count)
    go_on = studio.pause_at(99 if finished else 4)
    studio.press("Ctrl+R", wait=finished)
    studio.until(lambda: all(studio.window.writing.alternatives.texts))
    studio.press(way_out, wait=False)
    go_on.set()
    studio.wait()
    assert (studio.text, studio.story.history.current) == before
    assert (before[0], studio.window.alternatives.isHidden()) == (f"{OPENING} Good.{typed}", True)


def test_what_is_typed_during_retries_stays_when_they_are_cancelled(studio):
    studio.type(OPENING)
    script(studio, " Good.", " Bad.")
    for keys in ["Ctrl+Return", "Alt+1", "Ctrl+R", "Ctrl+R"]:
        studio.press(keys)
    studio.type(" Mine.")
    studio.press("Esc")
    assert studio.text == f"{OPENING} Good. Mine."


def test_retrying_unpicked_alternatives_leaves_the_story_alone(studio):
    studio.type(OPENING)
    for _ in range(2):
        studio.press("Ctrl+Return")
    before, offered = list(studio.story.passages.items), set()
    studio.set(count=2)
    for keys in ["Ctrl+Return", *["Ctrl+R"] * 4]:
        studio.press(keys)
        offered |= set(studio.window.writing.alternatives.texts)
    assert (len(before), studio.story.passages.items, len(offered)) == (3, before, 10)
    assert offered <= {step.edits[0].inserted for step in studio.story.history.steps.values()}
    studio.press("Esc")
    assert studio.window.alternatives.isHidden()


def test_eight_alternatives_are_picked_by_key_or_click(studio):
    alternatives = studio.window.alternatives
    studio.type("Go")
    script(studio, *(f" way {n} home." for n in range(1, 9)))
    go_on = studio.pause_at(6)
    studio.press("Ctrl+Return", wait=False)
    studio.until(
        lambda: (
            [view.toPlainText() for view in alternatives.texts] == [f"way {n}" for n in range(1, 9)]
        )
    )
    assert all(view.isVisible() for view in alternatives.texts)
    studio.press("Alt+7", wait=False)
    go_on.set()
    studio.wait()
    assert (studio.text, alternatives.isHidden()) == ("Go way 7 home.", True)
    studio.press("Ctrl+R")
    studio.qtbot.mouseClick(alternatives.texts[1].viewport(), Qt.MouseButton.LeftButton)
    assert studio.text == "Go way 2 home."


def test_writing_at_the_cursor(studio):
    prompts = []
    studio.story.type(0, 0, "🕯 Rain. Later.")
    studio.window.editor.select(7, 7)
    script(studio, " Wind.")
    studio.hooks.append(lambda turn: prompts.append(turn.prompt.tokens))
    studio.press("Ctrl+Return")
    assert studio.text == "🕯 Rain. Wind. Later."
    assert prompts[0] == studio.window.worker.model.model.tokenizer.encode(f"{FICTION}🕯 Rain.")
    studio.press("Ctrl+Return")
    studio.press("Ctrl+Shift+Return")
    assert studio.text == "🕯 Rain. Wind. Wind. Later. Wind."


def test_clicking_a_word_offers_what_else_was_considered(studio):
    editor, model = studio.window.editor, studio.window.worker.model.model
    the, tower, a = ids_of(model, " the", " tower", "a")[0], *ids_of(model, " t", "a")

    def odds(turn):
        turn.logits[:] = -1e4
        turn.logits[0, [the, tower] if len(turn.generated[0]) == 1 else [a, a]] = [1, 0]

    studio.set(tokens=4, temperature=0, repetition_penalty=1, dry_multiplier=0)
    studio.hooks.append(odds)
    studio.type("Go ")
    studio.type("on")
    studio.press("Ctrl+Return")
    assert studio.text == "Go ona theaa"
    studio.press("Ctrl+P")
    studio.until(
        lambda: (
            studio.marked(lambda style: style.background().style() != Qt.BrushStyle.NoBrush)
            == ["a", " the", "a", "a"]
        )
    )
    studio.qtbot.mouseClick(
        editor.viewport(),
        Qt.MouseButton.LeftButton,
        pos=editor.cursorRect(editor.cursor_over(8, 8)).center(),
    )
    menu = QApplication.activePopupWidget()
    assert [action.text() for action in menu.actions()] == ["the\t73.1%", "t\t26.9%"]
    menu.actions()[1].trigger()
    studio.wait()
    assert studio.text == "Go ona ta theaa"


@pytest.mark.parametrize("command", ["Rewrite", "Expand", "Shorten"])
def test_revising_a_selection(studio, command):
    studio.type("One. Old words. Three.")
    assert not studio.window.commands[command].isEnabled()
    studio.window.editor.select(4, 15)
    script(studio, "New words.")
    studio.window.commands[command].trigger()
    studio.wait()
    assert studio.story.text == "One. Old words. Three."
    assert all_accepted(whole_text(studio.story)) == "One. New words. Three."
    script(studio, "Newer.")
    studio.window.editor.select(4, 15)
    studio.window.commands[command].trigger()
    studio.wait()
    assert all_accepted(whole_text(studio.story)) == "One. Newer. Three."


def test_summarising_the_chapter_at_the_cursor(empty_studio, smol):
    studio, window = empty_studio, empty_studio.open(model=smol)
    studio.story.type(
        0,
        0,
        "Chapter 1\nOdile lit the lighthouse lamp and the ferry came home.\n"
        "Chapter 2\nTavish baked.",
    )
    studio.set(temperature=0)
    window.editor.select(20, 20)
    window.commands["Summarise Chapter into Memory"].trigger()
    studio.wait()
    memory = window.sidebar.notes.controls["memory"]
    assert memory.isVisible()
    assert memory.toPlainText() == studio.story.notes.memory
    assert any(word in studio.story.notes.memory for word in ["Odile", "lighthouse", "ferry"])
    assert "Tavish" not in studio.story.notes.memory


def test_adventure_mode(studio):
    window = studio.window
    studio.type(OPENING)
    assert window.turn.isHidden()
    studio.press("Ctrl+1")
    window.sidebar.notes.controls["mode"].setCurrentText("Adventure")
    script(studio, "It opens.\n\n> run")
    studio.type("open it", window.turn)
    studio.qtbot.keyClick(window.turn, Qt.Key.Key_Return)
    studio.wait()
    assert studio.text == f"{OPENING}\n\n> open it\nIt opens."


@pytest.mark.parametrize("how", ["Save As", "a crash"])
def test_a_passage_that_is_being_retried_is_in_the_story_that_opens_next(
    studio, monkeypatch, tmp_path, how
):
    script(studio, "Good.", "Bad.")
    for keys in ["Ctrl+Return", "Alt+1", "Ctrl+R"]:
        studio.press(keys)
    if how == "Save As":
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, **__: (f"{tmp_path}/b", ""))
        studio.window.commands["Save As"].trigger()
    else:
        studio.story.copy_to(tmp_path / "b.tale")  # all that a crash would leave
        studio.open(tmp_path / "b.tale")
    assert (studio.story.path.name, studio.text) == ("b.tale", "Good.")
