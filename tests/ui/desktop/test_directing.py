"""Directing and remembering, as a writer does them in the window."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from taleloom.app.recall import meaning
from taleloom.app.saving.keys import direction_key
from taleloom.app.settings.groups import GenerationSettings, LoadSettings, Notes
from taleloom.app.story.editing.rearranging import set_card
from taleloom.app.story.outline.cards import Card
from taleloom.app.story.suggestions.deciding import all_accepted
from taleloom.app.story.suggestions.listing import suggestions_of
from taleloom.app.writing.asking.saved_instructions import saved_instructions
from taleloom.ui.desktop.state import synopses
from tests.support.documents import whole_text
from tests.support.voyage import CUE, DOG, KEY, filler, voyage


@pytest.fixture
def real(empty_studio, smol):
    window = empty_studio.open()
    window.worker.load(str(smol), LoadSettings(context_limit=512))
    empty_studio.wait()
    empty_studio.story.set_settings(GenerationSettings(tokens=8, seed=1, ending="cut"))
    return empty_studio


def dialog(studio, command):
    studio.window.commands[command].trigger()
    studio.until(QApplication.activeModalWidget)
    studio.wait()
    return QApplication.activeModalWidget()


def select(studio, words):
    start = studio.story.text.index(words)
    studio.window.editor.select(start, start + len(words))


def test_a_beat_is_kept_until_it_is_written_and_retry_remembers_it(studio, llama):
    studio.type("Rain fell.")
    studio.press("Ctrl+Shift+H")
    studio.type("A gull lands", studio.window.beats.line)
    window = studio.open(studio.story.path, llama)
    assert window.beats.line.text() == "A gull lands"
    studio.qtbot.keyClick(window.beats.line, Qt.Key.Key_Return)
    studio.wait()
    assert studio.text.startswith("Rain fell.\n\n")
    assert (window.beats.line.text(), "gull" in studio.text) == ("", False)
    window.writing.retry()
    assert window.writing._turn.asked.excerpt.beat == "A gull lands"
    studio.wait()
    window.beats.line.setText("A snake")
    window.writing.retry()
    assert window.writing._turn.asked.excerpt.beat == "A snake"
    studio.wait()
    assert (window.beats.line.text(), studio.text.count("Rain fell.\n\n")) == ("", 1)


def test_retry_says_why_it_cannot_help(studio):
    studio.type("Rain fell.")
    studio.set(seed=3)
    studio.press("Ctrl+Return")
    studio.press("Ctrl+R")
    assert "A seed is set" in studio.window.banner.label.text()
    studio.story.type(12, 12, "mine")
    text = studio.text
    studio.press("Ctrl+R")
    assert ("edited this passage" in studio.window.banner.label.text(), studio.text) == (True, text)


def test_a_proposal_is_chosen_by_key_or_put_away(studio):
    beats = studio.window.beats
    for key, wanted in [(Qt.Key.Key_Escape, ""), (Qt.Key.Key_Return, "A gull lands.")]:
        beats._offer("1. A gull lands.\n2. The tide turns.")
        studio.qtbot.keyClick(beats.proposals, key)
        assert (beats.proposals.isVisible(), beats.line.text()) == (False, wanted)


def test_a_bridge_offers_ranked_alternatives_and_needs_a_text_to_lead_into(studio):
    studio.type("One.")
    studio.press("Ctrl+Alt+Return")
    assert "no text after" in studio.window.banner.label.text()
    studio.story.type(4, 4, "\n\nTwo.")
    studio.window.editor.select(4, 4)
    studio.set(count=2)
    studio.press("Ctrl+Alt+Return")
    second = studio.window.writing.alternatives.texts[1]
    studio.press("Alt+2")
    assert studio.text == f"One.{second}\n\nTwo."


def test_an_instruction_runs_over_a_chapter_and_changes_nothing_until_it_is_accepted(real):
    old = f"Chapter 1\n\n{DOG}\n\n{KEY}\n\nChapter 2\n\n{CUE}"
    real.story.type(0, 0, old)
    real.window.editor.put_cursor(12)
    revising = dialog(real, "Revise by Instruction")
    assert "too small" in revising.banner.label.text()
    real.type("Make it a cat", revising.instruction)
    revising.save.click()
    assert "Make it a cat" in saved_instructions()
    with real.qtbot.waitSignal(real.window.workspace.revising.ended, timeout=60_000):
        revising.go.click()
    revised = all_accepted(whole_text(real.story))
    assert (real.story.text, DOG in revised, KEY in revised) == (old, False, False)
    assert revised.startswith("Chapter 1\n\n")
    assert revised.endswith(f"\n\nChapter 2\n\n{CUE}")


def test_stop_ends_a_revision_and_keeps_its_suggestions_so_far(real):
    old = "\n\n".join([DOG, *[KEY] * 200])
    real.story.type(0, 0, old)
    revising = dialog(real, "Revise by Instruction")
    real.type("Make it a cat", revising.instruction)
    revising.go.click()
    real.until(lambda: suggestions_of(real.story))
    with real.qtbot.waitSignal(real.window.workspace.revising.ended, timeout=60_000):
        real.window.commands["Stop"].trigger()
    revised = all_accepted(whole_text(real.story))
    assert (real.story.text, DOG in revised, revised.endswith(KEY)) == (old, False, True)


def test_a_suggestion_is_no_text_until_tab(real):
    suggestion = real.window.suggestion
    assert not suggestion.is_on
    real.window.commands["Offer Words as I Pause"].trigger()
    real.type("The ferry left")
    real.until(lambda: suggestion.text)
    real.type(" the")
    assert (suggestion.text, real.text) == ("", "The ferry left the")
    real.until(lambda: suggestion.text)
    offered = suggestion.text
    real.qtbot.keyClick(real.window.editor, Qt.Key.Key_Tab)
    assert (real.text, real.window.editor.hasFocus()) == (f"The ferry left the{offered}", True)


def test_the_context_panel_bars_a_passage_and_releases_it(real):
    real.story.type(0, 0, voyage() + CUE)
    real.window.commands["Context"].trigger()
    panel = real.window.sidebar.context
    for why, button in [("From Leaving", panel.bar), ("You barred", panel.release)]:
        real.until(lambda w=why: panel.parts.findItems(w, Qt.MatchFlag.MatchStartsWith, 2))
        assert (DOG in panel.text.toPlainText()) == (button is panel.bar)
        panel.parts.setCurrentItem(panel.parts.findItems(why, Qt.MatchFlag.MatchStartsWith, 2)[-1])
        button.click()
    real.until(lambda: DOG in panel.text.toPlainText())


def test_search_fetches_nothing_without_consent_and_leads_to_the_passage(real, monkeypatch):
    fetched, fetch = [], meaning.fetch
    monkeypatch.setattr(meaning, "fetch", lambda *given: fetched.append(1) or fetch(*given))
    real.story.type(0, 0, voyage())
    real.press("Ctrl+Shift+F")
    panel = real.window.sidebar.search
    real.type("What is the dog called?", panel.query)
    real.qtbot.keyClick(panel.query, Qt.Key.Key_Return)
    real.until(lambda: "was shown" in panel.about.text())
    assert ("Barnacle" in panel.answer.text(), fetched) == (True, [])
    with real.qtbot.waitSignal(real.window.indexer.indexed, timeout=60_000):
        panel.offer.button.click()
    panel.query.setText("a puppy")
    panel.search()
    real.until(panel.results.count)
    real.story.type(0, 0, "A new first line.\n\n")
    panel.results.itemClicked.emit(panel.results.item(1))
    shown = real.story.passages.slice(*real.window.editor.selection)
    assert (DOG in shown, shown.replace("\n\n", "\n")) == (True, panel.results.item(1).text())


def test_the_cast_drafts_lore_that_the_writer_corrects(real):
    real.story.type(0, 0, voyage())
    cast = dialog(real, "Cast")
    name = cast.name.text()
    cast.ask_button.click()
    real.wait()
    assert (name in cast.text.toPlainText(), real.story.lore) == (True, {})
    cast.text.setPlainText("A pilot.")
    cast.take_button.click()
    assert [(entry.name, entry.text) for entry in real.story.lore.values()] == [(name, "A pilot.")]
    assert cast.name.text() != name
    cast.reject()


def test_cards_are_proposed_and_one_is_drafted_beat_by_beat(real):
    cards = dialog(real, "Plan the Book")
    cards.choice.setCurrentText("The next scenes")
    real.type("A pilot looks for her brother.", cards.source)
    cards.number.setValue(2)
    cards.ask_button.click()
    real.wait()
    cards.take_button.click()
    assert len(real.window.board.cards.entries) == len(real.story.entries()[0].scenes) == 2
    real.window.arranger.go_to(real.story.entries()[0].scenes[0])
    draft = dialog(real, "Draft This Scene")
    draft.list.setPlainText("She sails.\n\nShe lands.")
    draft.number.setValue(60)
    draft.take_button.click()
    real.until(lambda: "The draft has" in real.window.status.currentMessage())
    first, second = real.story.entries()[0].scenes
    assert (40 <= first.words <= 110, second.words) == (True, 0)
    steps = [step.id for step in real.story.history.steps.values() if step.generated]
    assert [real.story.stored(direction_key(id_)).get("beat") for id_ in steps][:2] == [
        "She sails.",
        "She lands.",
    ]
    again = dialog(real, "Draft This Scene")
    assert again.lines == ["She sails.", "She lands."]
    again.reject()


def test_synopses_come_while_the_writer_is_away_but_not_where_they_write(real, monkeypatch):
    monkeypatch.setattr(synopses, "instruction_warning", lambda loaded: "")
    real.story.type(0, 0, "".join(f"## C{n}\n\n{filler(n, 5)}\n\n" for n in range(3)))
    set_card(real.story, real.story.entries()[1], Card("My own."))
    step = real.story.history.current
    real.window.workspace.synopses.away.start(50)
    real.until(lambda: real.story.entries()[0].card.shown_synopsis)
    assert [entry.card.shown_synopsis for entry in real.story.entries()][1:] == ["My own.", ""]
    assert real.story.history.current == step


@pytest.mark.parametrize("mode", ["story", "chat"])
def test_write_at_the_end_stops_short_of_a_left_out_last_chapter(studio, mode):
    story = studio.story
    story.set_notes(Notes(mode=mode))
    story.type(0, 0, "# One\n\nThe ferry left.\n\n# Cut\n\nA secret.")
    studio.window.arranger.change_card(story.entries()[1], left_out=True)
    studio.window.commands["Write at the End"].trigger()
    studio.wait()
    assert "secret" not in studio.window.writing._turn.asked.excerpt.text
    assert studio.window.writing.alternatives.start < story.text.index("# Cut")
    assert story.text.endswith("# Cut\n\nA secret.")

    studio.window.arranger.change_card(story.entries()[0], left_out=True)
    before = story.text
    studio.window.commands["Write at the End"].trigger()
    assert studio.window.banner.shows_error
    assert (studio.window.worker.busy, story.text) == (False, before)


def test_a_book_is_planned_one_level_after_another(real):
    real.story.set_notes(Notes(premise="A pilot loses her light."))
    for title, line in [
        ("The book's parts", "Out: She sails."),
        ("The chapters of “Out”", "Fog: Up"),
    ]:
        planning = dialog(real, "Plan the Book")
        assert planning.choice.currentText() == title
        planning.list.setPlainText(line)
        planning.take_button.click()
    planning = dialog(real, "Plan the Book")
    assert planning.choice.currentText() == "The scenes of “Fog”"
    planning.source.selectAll()
    real.type("A ship strikes.", planning.source)
    planning.reject()
    (part,) = real.story.entries()
    assert (part.role, part.children[0].card.synopsis) == ("part", "A ship strikes.")


def test_a_long_selection_is_revised_in_parts(studio, monkeypatch):
    monkeypatch.setattr("taleloom.app.turn.revising.part_tokens", lambda *_: 80)
    old = f"{DOG}\n\n* * *\n\n{KEY}\n\n* * *\n\n{CUE}"
    studio.story.type(0, 0, old)
    studio.window.editor.select(0, len(old))
    with studio.qtbot.waitSignal(studio.window.workspace.revising.ended, timeout=60_000):
        studio.window.commands["Shorten"].trigger()
    scenes = all_accepted(whole_text(studio.story)).split("\n\n* * *\n\n")
    assert (studio.story.text, len(scenes), {*scenes} & {DOG, KEY, CUE}) == (old, 3, set())


def test_a_voice_is_learnt_while_the_writer_goes_on(studio):
    studio.story.type(0, 0, "Fog.")
    voice = dialog(studio, "Your Voice")
    voice.learn.click()
    studio.until(lambda: "at least 500 words" in voice.banner.label.text())
    studio.story.type(4, 4, "\n\n" + filler(1, 20))
    voice.learn.click()
    assert (voice.learn.text(), studio.window.worker.busy) == ("Pause", False)
    studio.until(lambda: voice.state.text().startswith("Learnt from"))
    voice.strength.setValue(2)
    assert (studio.story.settings.voice_strength, voice.strength_in_words.text()) == (0.5, "50%")
    voice.forget.click()
    assert "not learnt" in voice.state.text()
