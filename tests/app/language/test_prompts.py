import pytest

from taleloom.app.models.loading import open_model
from taleloom.app.recall.finding import Found
from taleloom.app.settings.groups import GenerationSettings, LoadSettings, LoreEntry, Notes
from taleloom.app.story.editing.rearranging import set_card
from taleloom.app.story.notes.noting import change_notes
from taleloom.app.story.outline.cards import Card
from taleloom.app.writing.asking import instructions, lore_proposals, planning, proposals, questions
from taleloom.app.writing.asking.synopses import Summariser
from taleloom.app.writing.passage import tasks

BRACES = "She wrote {0} {text} {{count}} %s { there."


@pytest.fixture(scope="module")
def loaded(smol):
    return open_model(str(smol), LoadSettings())


def copies_in(loaded, request):
    return b"".join(loaded.model.tokenizer.spell(request.prompt.tokens)).decode().count(BRACES)


@pytest.mark.parametrize("framing", ["chat", "plain"])
def test_braces_stay_text_in_every_part_of_a_context(loaded, story, framing):
    story.type(0, 0, f"{BRACES}\n\n{BRACES}")
    notes = Notes(premise=BRACES, style=BRACES, memory=BRACES, authors_note=BRACES)
    change_notes(story, notes)
    set_card(story, story.entries()[0], Card(point_of_view=BRACES))
    task = tasks.write_directed(story, len(BRACES), beat=BRACES, bridges=True)
    asked = tasks.task_input(story, task, GenerationSettings(framing=framing), 2000)
    request, context = tasks.request_for(loaded, asked)
    assert {part.kind for part in context.parts if BRACES in part.text} == {
        "premise", "style", "memory", "authors_note", "point_of_view", "story", "following", "beat",
    }  # fmt: skip
    assert copies_in(loaded, request) == 8


def test_braces_stay_text_in_every_other_request(loaded, story):
    story.type(0, 0, BRACES)
    change_notes(story, Notes(premise=BRACES))
    settings = GenerationSettings()
    task = tasks.revise(story, "custom", 0, story.length, BRACES)
    revision, _ = tasks.request_for(loaded, tasks.task_input(story, task, settings, 2000))
    assert copies_in(loaded, revision) == 3  # the premise, the instruction and the passage
    (summary,) = instructions.summaries(loaded, BRACES, settings)
    assert copies_in(loaded, summary) == 1
    question, _ = questions.Question(story, BRACES, [Found(BRACES, 0, "")]).request(loaded)
    assert copies_in(loaded, question) == 2
    lore = lore_proposals.lore_request(loaded, LoreEntry(BRACES, (f"{BRACES}!",)), BRACES, seed=1)
    assert copies_in(loaded, lore) == 3
    synopses = []
    list(Summariser(story).write(loaded, lambda request: synopses.append(request) or "Said."))
    assert [copies_in(loaded, request) for request in synopses] == [1]
    assert copies_in(loaded, planning.plan_of(story, planning.Level("scene")).request(loaded)) == 2
    assert copies_in(loaded, proposals.what_next(story, None).request(loaded)) == 2
    set_card(story, story.entries()[0], Card(BRACES))
    assert copies_in(loaded, proposals.beats_of(story, story.entries()[0]).request(loaded)) == 1
