import io
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QColor, QDragEnterEvent, QDropEvent, QImage, QInputMethodEvent
from PySide6.QtWidgets import QApplication

from taleloom.app.settings.groups import GenerationSettings, LoreEntry
from taleloom.app.story.content.pictures import MARK, marks_in
from taleloom.app.story.files.picture_files import read_picture
from taleloom.app.story.suggestions.deciding import all_accepted
from taleloom.app.story.suggestions.listing import suggestions_of
from taleloom.ui.desktop.actions import describing
from taleloom.ui.desktop.page import inline
from tests.support import seeing
from tests.support.documents import whole_text
from tests.support.scripted import ids_of, wanting

RED, BLUE = (seeing.png(Image.new("RGB", (120, 80), colour)) for colour in ["red", "blue"])


@pytest.fixture(scope="module")
def seer(tmp_path_factory):
    return seeing.make(tmp_path_factory.mktemp("seer"), "llava").folder


@pytest.fixture
def seeing_studio(empty_studio, seer):
    empty_studio.open(model=seer)
    empty_studio.story.set_settings(GenerationSettings(tokens=12, ending="cut", single_line=True))
    return empty_studio


@pytest.fixture
def red(tmp_path):
    (tmp_path / "red.png").write_bytes(RED)
    return tmp_path / "red.png"


def drop(widget, *paths, at=None):
    """As a file manager offers files. Gives the action taken, or None."""
    source, at = QMimeData(), at or QPoint(10, 10)
    source.setUrls([QUrl.fromLocalFile(path) for path in paths])
    actions = Qt.DropAction.CopyAction | Qt.DropAction.MoveAction
    keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier
    for event in [
        QDragEnterEvent(QPointF(at), actions, source, *keys),
        QDropEvent(QPointF(at), actions, source, *keys),
    ]:
        QApplication.sendEvent(widget, event)
        if not event.isAccepted():
            return None
    return event.dropAction()


def add(story, data):
    return story.add_picture(read_picture(data))


def area(widget, colour):
    image = widget.grab().toImage()
    points = ((x, y) for x in range(0, image.width(), 4) for y in range(0, image.height(), 4))
    return 16 * sum(image.pixelColor(*point) == QColor(colour) for point in points)


def answer_with(studio, text):
    studio.hooks[:] = [wanting(ids_of(studio.window.worker.model.model, text))]


def test_a_pasted_picture_is_stored_shown_and_undone(empty_studio):
    studio, editor = empty_studio, empty_studio.open().editor
    studio.type("Dawn.")
    QApplication.clipboard().setImage(QImage.fromData(RED))
    studio.press("Ctrl+V")
    studio.type("Dusk.")
    (mark,) = marks_in(studio.story.text)
    assert studio.story.text == f"Dawn.\n{mark}\nDusk."
    assert Image.open(io.BytesIO(studio.story.picture(mark).data)).getpixel((0, 0)) == (255, 0, 0)
    assert area(editor, "red") == pytest.approx(120 * 80, rel=0.1)
    editor = studio.open(studio.story.path).editor
    assert area(editor, "red") == pytest.approx(120 * 80, rel=0.1)
    studio.press("Ctrl+Z")
    assert (studio.story.text, area(editor, "red")) == ("Dawn.", 0)


def test_only_pictures_near_the_view_are_decoded(empty_studio, story, monkeypatch):
    marks = [add(story, seeing.noise(90, 90, seed)) for seed in range(40)]
    story.type(0, 0, "".join(f"{mark}\n" + "Rain fell.\n" * 200 for mark in marks))
    story.close()
    decoded, real = [], inline.thumbnail
    monkeypatch.setattr(inline, "thumbnail", lambda *a: decoded.append(a) or real(*a))
    empty_studio.open(story.path).editor.grab()
    assert 0 < len(decoded) < 10


def test_dropped_files(empty_studio, red, tmp_path):
    studio, window = empty_studio, empty_studio.open()
    (broken := tmp_path / "broken.jpg").write_bytes(RED[:50])
    assert drop(window.editor.viewport(), red, broken) == Qt.DropAction.CopyAction
    assert studio.story.text == add(studio.story, RED) + "\n"
    assert window.banner.shows_error
    assert "broken.jpg is damaged" in window.banner.label.text()
    other = QMimeData()
    other.setUrls([QUrl.fromLocalFile(tmp_path / "story.json")])
    assert not window.editor.canInsertFromMimeData(other)


def test_words_from_a_word_processor_stay_words(empty_studio):
    source = QMimeData()
    source.setText("Dawn.")
    source.setImageData(QImage.fromData(RED))
    empty_studio.open().editor.insertFromMimeData(source)
    assert empty_studio.text == "Dawn."


def test_the_page_and_the_story_never_differ(empty_studio):
    studio, editor = empty_studio, empty_studio.open().editor
    letters = [
        add(studio.story, RED),
        add(studio.story, BLUE),
        "\U00100000",
        "\ufffc",
        "🕯",
        "a",
        "\n",
    ]
    keys = ["Left", "Shift+Left", "Home", "Backspace", "Del", "Ctrl+X", "Ctrl+V", "Ctrl+Z", "x"]
    actions = st.tuples(
        st.sampled_from(["key", "key", "key", "paste", "model", "input method"]),
        st.sampled_from(keys),
        st.text(letters, min_size=1, max_size=4),
    )

    @settings(max_examples=30)
    @given(st.lists(actions, max_size=25))
    def use(actions):
        for action, key, text in actions:
            before, (start, end) = studio.story.text, editor.selection
            if action == "key":
                studio.press(key)
            elif action == "paste":
                QApplication.clipboard().setText(text)
                editor.paste()
            elif action == "model":
                studio.story.type(start, end, text)
            else:
                (event := QInputMethodEvent()).setCommitString(text)
                QApplication.sendEvent(editor, event)
            assert action == "key" or studio.story.text == before[:start] + text + before[end:]
            for at, letter in enumerate(studio.story.text):
                cursor = editor.cursor_over(at, at + 1)
                mark = cursor.charFormat().intProperty(inline.MARK_PROPERTY)
                assert letter == "\n" or letter == (chr(mark) if mark else cursor.selectedText())

    use()


def test_one_of_two_neighbours_is_deleted(empty_studio):
    studio, editor = empty_studio, empty_studio.open().editor
    red, blue = add(studio.story, RED), add(studio.story, BLUE)
    studio.story.type(0, 0, red + blue)
    editor.select(0, 0)
    studio.press("Del")
    assert (studio.story.text, area(editor, "red")) == (blue, 0)


def test_a_picture_is_copied_to_another_story_and_only_words_to_other_programs(empty_studio):
    studio, window = empty_studio, empty_studio.open()
    studio.story.type(0, 0, text := f"Dawn.\n{add(studio.story, RED)}\nDusk.")
    studio.press("Ctrl+A")
    studio.press("Ctrl+C")
    assert QApplication.clipboard().text() == "Dawn.\nDusk."
    window.opened.new()
    window.editor.paste()
    assert studio.story.text == text
    assert studio.story.picture(marks_in(text)[0]).data == RED


def test_a_picture_is_no_word_and_no_mistake(studio):
    studio.story.type(0, 0, f"{add(studio.story, RED)}\nThe ferrry{add(studio.story, BLUE)} left.")
    studio.until(lambda: studio.marked(lambda style: style.underlineStyle().value) == ["ferrry"])
    studio.until(lambda: studio.window.status.words.text() == "3 words")


def test_lore_takes_pictures_and_keeps_them_while_its_words_change(empty_studio, red):
    studio, window = empty_studio, empty_studio.open()
    first, second = (studio.story.set_lore(None, LoreEntry(name=n, text="Tall.")) for n in "AB")
    window.view_menu.toggle_panel(1)
    panel = window.sidebar.lore
    QApplication.processEvents()
    on_second = panel.tree.visualItemRect(panel.tree.topLevelItem(1)).center()
    assert drop(panel.tree.viewport(), red, at=on_second) == Qt.DropAction.CopyAction
    box = panel.form.controls["text"]
    QApplication.clipboard().setImage(QImage.fromData(BLUE))
    studio.qtbot.keySequence(box, "Ctrl+V")
    studio.type("Odile. ", box)
    one, two = marks_in(studio.story.lore[second].text)
    assert studio.story.lore[second].text == f"{one}{two}\nOdile. Tall."
    assert (box.toPlainText(), studio.story.lore[first].text) == ("Odile. Tall.", "Tall.")
    assert min(area(panel, "red"), area(panel, "blue")) > 5000
    panel.pictures.remove.click()
    assert studio.story.lore[second].text == f"{one}\nOdile. Tall."


def test_a_picture_is_counted_read_ahead_and_encoded_once(seeing_studio, red):
    studio, window = seeing_studio, seeing_studio.window
    window.view_menu.toggle_panel(2)
    drop(window.editor.viewport(), red)
    studio.type("The ferry")
    parts, picture_encoder = window.sidebar.context.parts, window.worker.model.model.picture_encoder
    studio.until(lambda: picture_encoder.tower_runs)
    studio.until(lambda: parts.findItems("Picture", Qt.MatchFlag.MatchExactly))
    assert parts.findItems("Picture", Qt.MatchFlag.MatchExactly)[0].text(1) == "16"
    studio.press("Ctrl+Return")
    studio.press("Ctrl+R")
    assert (studio.story.history.generated_step.kind, picture_encoder.tower_runs) == ("write", 1)


def test_describe_into_prose_retry_and_rewrite(seeing_studio):
    studio, window = seeing_studio, seeing_studio.window
    mark = add(studio.story, RED)
    studio.story.type(0, 0, f"Dawn.\n{mark}\nDusk.")
    assert not window.commands["Describe Picture"].isEnabled()
    window.editor.select(6, 6)
    answer_with(studio, "All red.")
    studio.press("Ctrl+Shift+D")
    assert studio.story.text == f"Dawn.\n{mark}\nAll red.\nDusk."
    answer_with(studio, "Crimson.")
    window.writing.cancel()
    studio.press("Ctrl+R")
    assert studio.story.text == f"Dawn.\n{mark}\nCrimson.\nDusk."
    answer_with(studio, "A day.")
    studio.press("Ctrl+A")
    studio.press("Ctrl+Shift+R")
    revised = all_accepted(whole_text(studio.story))
    assert (revised.count(mark), "A day." in revised, "Dawn." in revised) == (1, True, False)


def test_describe_into_lore(seeing_studio, monkeypatch):
    studio, window, real = seeing_studio, seeing_studio.window, describing.description
    monkeypatch.setattr(describing, "description", lambda *a: replace(real(*a), hooks=studio.hooks))
    studio.story.type(0, 0, mark := add(studio.story, RED))
    answer_with(studio, "All red.")
    window.commands["Describe Picture as Lore"].trigger()
    studio.wait()
    answer_with(studio, "Crimson.")
    window.sidebar.lore.pictures.describe.click()
    studio.wait()
    assert [entry.text for entry in studio.story.lore.values()] == [f"{mark}\nAll red.\nCrimson."]


def test_a_model_that_reads_only_text_says_so(studio, red):
    window = studio.window
    drop(window.editor.viewport(), red)
    assert "cannot see pictures" in window.banner.label.text()
    before = studio.story.text
    studio.press("Ctrl+Shift+D")
    assert "To describe one" in window.banner.label.text()
    assert studio.story.text == before
    studio.press("Ctrl+Return")
    assert re.fullmatch(f"{MARK.pattern}\n.+", studio.story.text, re.DOTALL)


def test_a_description_never_lands_in_the_next_story(seeing_studio):
    studio, window = seeing_studio, seeing_studio.window
    studio.story.type(0, 0, add(studio.story, RED))
    window.commands["Describe Picture as Lore"].trigger()
    (waiting,) = studio.story.lore
    window.opened.new()
    assert studio.story.set_lore(None, LoreEntry(text="Tall.")) == waiting
    studio.wait()
    assert studio.story.lore[waiting].text == "Tall."


def test_find_and_the_alternatives_show_no_mark(studio):
    window = studio.window
    studio.story.set_settings(GenerationSettings(count=2))
    studio.story.type(0, 0, f"{add(studio.story, RED)}\nDawn.")
    studio.press("Ctrl+A")
    window.find_bar.open()
    assert window.find_bar.wanted.text() == "Dawn."
    window.find_bar.put_away()
    answer_with(studio, "A day.")
    studio.press("Ctrl+Shift+R")
    assert [each.new for each in suggestions_of(studio.story)] == ["A day"]
