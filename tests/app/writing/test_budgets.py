"""What a model reads and writes follows its room and its speed, and a plan its own stretch."""

from dataclasses import replace

import pytest

from taleloom.app import api
from taleloom.app.models import allowance
from taleloom.app.models.allowance import allowance_of
from taleloom.app.models.loading import open_model
from taleloom.app.recall.finding import Found
from taleloom.app.settings.groups import GenerationSettings, Goals, LoadSettings, Notes
from taleloom.app.story.editing.rearranging import set_card
from taleloom.app.story.notes.goals import set_goals
from taleloom.app.story.outline.cards import Card
from taleloom.app.story.outline.entries import all_of
from taleloom.app.turn.revising import revision_parts
from taleloom.app.writing.asking import planning, proposals
from taleloom.app.writing.asking.planning import Level
from taleloom.app.writing.asking.questions import Question
from taleloom.app.writing.passage import tasks
from taleloom.backends.system.errors import TaleloomError
from tests.support import dialects
from tests.support.servers import connect
from tests.support.voyage import DOG, KEY, filler, voyage

PREMISE = "A pilot finds that the light was put out on purpose."


@pytest.fixture(scope="module")
def small(smol):
    return open_model(str(smol), LoadSettings(context_limit=8192, draft="off"))


@pytest.fixture
def large(small, monkeypatch):
    monkeypatch.setattr("taleloom.app.models.abilities.LEAST_FOR_PLANS", 0)
    monkeypatch.setattr(allowance, "_speeds", lambda loaded: (1000, 50))
    return replace(small)


def text_of(loaded, request):
    return b"".join(loaded.model.tokenizer.spell(request.prompt.tokens)).decode()


def test_the_allowance_grows_with_speed_up_to_the_context(small, large, monkeypatch):
    def at(loaded, *speeds):
        monkeypatch.setattr(allowance, "_speeds", lambda loaded: speeds)
        allowed = allowance_of(loaded)
        return allowed.reads, allowed.writes

    assert [at(large, 5, 1), at(large, 45, 8), at(large, 9000, 90)] == [
        (1024, 64),
        (4096, 512),
        (8192, 1024),
    ]
    assert at(small, 9000, 90) == (4096, 128)


def test_a_server_counts_as_fast_until_it_is_seen_to_be_slow(home, llama):
    with dialects.generic(llama) as fake:
        fake.text = "left before the dawn and came back at night. " * 9
        loaded = connect(fake.address)
        assert allowance_of(loaded).reads == loaded.model.context_limit == 2048
        api.write(loaded, filler(1), tokens=30, ending="cut")
        assert (loaded.batch.pace.reading > 0, loaded.batch.pace.writing > 0) == (True, True)
        loaded.batch.pace.reading = 2
        assert allowance_of(loaded).reads == 1024


def test_a_large_model_is_asked_with_more_and_may_answer_at_length(small, large, story):
    story.type(0, 0, voyage())
    story.set_notes(Notes(premise=PREMISE))
    found = [
        Found(text, story.text.index(text), name) for text, name in [(KEY, "Sea"), (DOG, "Go")]
    ]
    brief, _ = Question(story, "Who?", found).request(small)
    full, read = Question(story, "Who?", found).request(large)
    text = text_of(large, full)
    assert (brief.settings.tokens, full.settings.tokens, read) == (128, 1024, found)
    assert text.index(PREMISE) < text.index("[From Go]") < text.index(DOG) < text.index(KEY)
    assert filler(1, 2) in text
    assert filler(1, 2) not in text_of(small, brief)


def test_a_proposal_reads_all_that_there_is_room_for(large, story):
    story.type(0, 0, voyage())
    assert DOG in text_of(large, proposals.what_next(story, None).request(large))


def test_a_revision_reads_its_whole_scene_and_no_other(large, story):
    story.type(0, 0, f"{DOG}\n\n{filler(1)}\n\n* * *\n\n{filler(2)}\n\nHere.\n\n{filler(3)}")
    story.type(story.length, story.length, f"\n\n* * *\n\n{KEY}")
    at = story.text.index("Here.")
    task = tasks.revise(story, "rewrite", at, at + 5)
    request, _ = tasks.request_for(large, tasks.task_input(story, task, GenerationSettings(), 8192))
    text = text_of(large, request)
    assert [each in text for each in [DOG, filler(2), filler(3), KEY]] == [False, True, True, False]


@pytest.mark.parametrize("separator", ["\n\n", " "], ids=["paragraphs", "one paragraph"])
def test_a_long_selection_is_cut_into_parts_that_lose_no_word(small, story, separator):
    prose = filler(1, 30).replace("\n\n", separator)
    story.type(0, 0, f"{prose}\n\n## Two\n\n{'long' * 900}\n\n* * *\n\n{DOG}")
    parts = revision_parts(story, tasks.revise(story, "rewrite", 0, story.length), small)
    texts = [story.text[part.start : part.end] for part in parts]
    assert max(len(small.model.tokenizer.encode(text)) for text in texts) <= 400
    kept = story.text.replace("## Two", "").replace("* * *", "")
    assert "".join("".join(texts).split()) == "".join(kept.split())


def test_a_long_selection_is_revised_and_keeps_its_headings_and_cards(smol, story):
    loaded = open_model(str(smol), LoadSettings(context_limit=256, draft="off"))
    story.type(0, 0, f"Before.\n\n{DOG} {filler(1, 2)}\n\n## Two\n\n{filler(2, 2)} {KEY}\n\nAfter.")
    set_card(story, story.entries()[1], Card("They sail."))
    (revised,) = api.revise(loaded, story, "shorten", DOG, KEY, seed=1)
    assert story.text == f"Before.\n\n{revised}\n\nAfter."
    assert (filler(1, 2) in revised, filler(2, 2) in revised) == (False, False)
    assert (story.entries()[1].title, story.entries()[1].card.synopsis) == ("Two", "They sail.")


@pytest.fixture
def planned(story):
    story.set_notes(Notes(premise=PREMISE))
    set_goals(story, Goals(book=90_000))
    assert planning.next_level(story, 0) == Level("part")
    assert planning.usual_count(story, Level("part")) == 4
    planning.add_to_book(story, Level("part"), ["Out: She sails.", "Lost: She sinks.", "Home: Up."])
    first = planning.next_level(story, 0)
    assert (first.title, planning.usual_count(story, first)) == ("The chapters of “Out”", 10)
    planning.add_to_book(story, first, ['"Fog": A ship strikes.', "Ash: She asks.", "Salt: A lie."])
    return story


def test_a_book_is_planned_from_parts_down_to_scenes(planned):
    planning.add_to_book(
        planned, Level("scene", planned.entries()[0].children[1]), ["A: a", "B: b"]
    )
    outline = [(entry.level, entry.role, entry.title) for entry in all_of(planned.entries())]
    assert outline == [
        (1, "part", "Out"),
        (2, "chapter", "Fog"),
        (2, "chapter", "Ash"),
        (3, "scene", "A"),
        (3, "scene", "B"),
        (2, "chapter", "Salt"),
        (1, "part", "Lost"),
        (1, "part", "Home"),
    ]
    assert planned.entries()[0].children[0].card.synopsis == "A ship strikes."
    with pytest.raises(TaleloomError, match="is a part"):
        Level("scene", planned.entries()[0])


def test_a_chapters_scenes_are_planned_from_its_own_stretch(planned, small, large):
    proposal = planning.plan_of(planned, Level("scene", planned.entries()[0].children[1]))
    wanted = ["A ship strikes.", "She asks.", "into 3 scenes", "A lie.", PREMISE, "She sinks."]
    for loaded, seen in [(small, 3), (large, 5)]:
        text = text_of(loaded, proposal.request(loaded))
        assert [each for each in wanted if each in text] == wanted[:seen]


def test_chapters_by_the_command_line(planned, cli, smol):
    planned.close()
    flags = ["--model", smol, "--seed", 1, "--count", 2, "--accept"]
    proposed = cli.json("propose", planned.path, "chapters", "--entry", 5, *flags)["proposals"]
    entries = cli.json("outline", planned.path)["chapters"]
    assert [each["kind"] for each in entries[4:]] == ["part", "chapter", "chapter", "part"]
    assert [each["synopsis"] for each in entries[5:7]] == [p.partition(": ")[2] for p in proposed]
    assert "--entry goes with" in cli.refusal("propose", planned.path, "parts", "--entry", 1)
