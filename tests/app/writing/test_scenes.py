"""A scene is written as a scene. A hook makes a real model want the text that each test needs."""

from dataclasses import replace

import pytest

from taleloom.app import api
from taleloom.app.context.excerpt import Excerpt
from taleloom.app.context.scene_plan import ScenePlan, Share
from taleloom.app.generation.probabilities import TokenProbabilities
from taleloom.app.generation.request import Completion, Request
from taleloom.app.language.english.narrator import to_first_person
from taleloom.app.models.loading import open_model
from taleloom.app.settings import preferences
from taleloom.app.settings.groups import GenerationSettings, Goals, LoadSettings, LoreEntry
from taleloom.app.story.editing.rearranging import add_cards, set_card
from taleloom.app.story.notes.goals import set_goals
from taleloom.app.story.outline.cards import Card
from taleloom.app.text.prose import count_words
from taleloom.app.text.styled import joined, styled
from taleloom.app.turn.fitting import for_model
from taleloom.app.turn.scenes import (
    SceneWriter,
    beats_drafted,
    finished_beats,
    offered_words,
    redraft_at,
    redraft_beat,
)
from taleloom.app.writing.directing.attempts import Attempts
from taleloom.app.writing.directing.slips import Slips
from taleloom.app.writing.passage import tasks
from taleloom.app.writing.passage.alternatives import Alternatives
from taleloom.app.writing.passage.promise import by_promise
from taleloom.app.writing.passage.suggesting import suggestion_request
from taleloom.app.writing.worn_phrases import keep_worn_phrases
from taleloom.backends.interface.model import Prompt
from taleloom.backends.system.errors import TaleloomError
from tests.support.scripted import run, wanting

THIRD = "Odile was tired, and she had the lamp. She stood by the rail. He saw her and turned."
FIRST = "I was tired, and I had the lamp. I stood by the rail. The mate saw me and turned."
PRESENT = "Odile is tired, and she has the lamp. She stands by the rail. He sees her and turns."
BEATS = [
    "A gull steals the lantern from the wet rail.",
    "Tavish rows after it and loses an oar among the rocks.",
    "The bishop blesses the wreck.",
]
SETTINGS = GenerationSettings(seed=1, beat_guidance=0, dry_multiplier=0)


@pytest.fixture(scope="module")
def loaded(smol):
    return open_model(str(smol), LoadSettings(context_limit=1024, draft="off"))


@pytest.fixture
def scene(story):
    story.type(0, 0, f"## One\n\n{THIRD}\n\n## Two\n\n")
    card = Card("The lantern is lost.", point_of_view="Odile", beats="\n".join(BEATS))
    set_card(story, story.entries()[1], card)
    return SceneWriter(story, story.entries()[1], BEATS, 60)


def request_for(loaded, story, task, settings=SETTINGS, **changes):
    asked = tasks.task_input(story, task, replace(settings, **changes), 1024)
    return tasks.request_for(loaded, asked)


def written(loaded, story, task, wanted, **changes):
    request, _ = request_for(loaded, story, task, **changes)
    hook = wanting(loaded.model.tokenizer.encode(wanted))
    (passage,) = run(loaded.model, replace(request, hooks=[hook], heals=False))
    return passage


def put(story, task, text):
    alternatives = Alternatives(story, task, 1)
    alternatives.receive(0, text, [], last=True)
    alternatives.close()
    return alternatives


def draft(story, scene, texts):
    for text in texts:
        scene.count_in(put(story, scene.next_command(SETTINGS, 1024).task, text))


def test_each_beat_is_read_with_its_whole_scene(loaded, story, scene):
    story.set_lore(None, LoreEntry(keys=("bishop",), text="The bishop is deaf."))
    read = []
    while command := scene.next_command(SETTINGS, 1024):
        read.append(request_for(loaded, story, command.task)[1].text)
        scene.count_in(put(story, command.task, "Rain fell on the deck all through it."))
    for text in read:
        for words in [THIRD[-24:], "The lantern is lost.", "eyes of Odile", "is deaf", *BEATS]:
            assert words in text
    assert [text.count("(written)") for text in read] == [0, 1, 2]
    assert ["The scene ends with it" in text for text in read] == [False, False, True]


def test_a_beat_takes_the_words_that_it_needs_and_the_rest_share_what_is_left(story, scene):
    shares = []
    for words in [30, 10, 20]:
        task = scene.next_command(SETTINGS, 1024).task
        shares.append(task.share.words)
        scene.count_in(put(story, task, "word " * words))
    assert (shares, scene.next_command(SETTINGS, 1024)) == ([20, 15, 20], None)


def test_a_long_beat_is_written_in_passages_that_fit(story, scene):
    long = SceneWriter(story, story.entries()[1], BEATS[:1], 250)
    shares = []
    while command := long.next_command(SETTINGS, 1024):
        shares.append(command.task.share)
        long.count_in(put(story, command.task, "word " * command.task.share.words))
    assert [(s.is_begun, s.runs_on) for s in shares] == [(False, True), (True, True), (True, False)]
    assert long.words_written == 250


def test_a_beat_ends_with_the_paragraph_that_tells_it(loaded, story, scene):
    task = scene.next_command(SETTINGS, 1024).task
    untold = "Odile waited a long while in the cold, and nothing at all came out of the grey fog."
    told = "Then a gull dropped to the wet rail. It stole her lantern."
    passage = written(loaded, story, task, f"{untold}\n\n{told}\n\nShe swore.")
    assert passage.text == f"{untold}\n\n{told}"


def test_the_model_may_end_a_beat_but_not_at_once(loaded, story, scene):
    task = scene.next_command(SETTINGS, 1024).task
    whole = "A gull dropped to the rail and made off with her lantern."
    passage = written(loaded, story, task, whole)
    assert (passage.text, passage.finish) == (whole, "eos")
    assert count_words(written(loaded, story, task, "It flew.").text) >= 10


@pytest.mark.parametrize(
    ("before", "sentence"),
    [
        (THIRD, "I ran to the rail."),
        (THIRD, "You ran to the rail."),
        (FIRST, "Odile ran to the rail."),
        (THIRD, "She runs to the rail."),
        (PRESENT, "She walked to the rail."),
        (THIRD, "A gull stole the lantern from the deck."),
        (THIRD, "The rest of the day passed without incident."),
        (THIRD, "Nothing would ever matter, for one thing was certain."),
        (THIRD, "Tavish lost an oar on the rocks."),
        (THIRD, "She stood by the rail, he saw her and turned."),
    ],
)
def test_slips(before, sentence):
    plan = ScenePlan(Share(1, 50), to_come=tuple(BEATS[1:]))
    slips = Slips(Excerpt(f"{before}\n\n", beat=BEATS[0], plan=plan, point_of_view="Odile"))
    assert slips.find(f"Fog. {sentence} ", 0) == 5


@pytest.mark.parametrize(
    ("before", "beat", "text"),
    [
        (THIRD, BEATS[0], "“I am cold, and you are late,” she said. *I know*, she thought."),
        (FIRST, BEATS[0], "“Odile!” he shouted. The truth is that I had dropped it."),
        (THIRD, "She says “we sail with the morning tide”.", "“We sail with the morning tide.”"),
        (THIRD, "Three days pass.", "Three days passed."),
        ("Was er wollte, war klar. Was sie wollte, nicht.", "Er geht.", "Er stand am Fenster."),
    ],
)
def test_what_is_no_slip(before, beat, text):
    assert Slips(Excerpt(f"{before}\n\n", beat=beat, point_of_view="Odile")).count(text) == 0


def test_a_slip_is_never_shown(loaded, story, scene):
    task = scene.next_command(SETTINGS, 1024).task
    passage = written(loaded, story, task, "Fog came. I ran to the rail.")
    assert passage.text.startswith("Fog came.")
    assert "I ran" not in "".join(passage.pieces)


@pytest.mark.parametrize("line", ["* * *", "---", "THE END", "Event 2: He rows."])
def test_a_beat_does_not_end_early_at_a_break_or_an_afterword(loaded, story, scene, line):
    task = scene.next_command(SETTINGS, 1024).task
    passage = written(loaded, story, task, f"Fog came.\n\n{line}")
    assert line not in map(str.strip, passage.text.splitlines())
    assert count_words(passage.text) >= 10


def test_a_bridge_does_not_tell_what_follows():
    following = "The bishop dropped his trumpet in the harbour."
    slips = Slips(Excerpt(f"{THIRD}\n\n", following=following))
    assert slips.count("Into the harbour the trumpet dropped.") == 1
    assert slips.count("The bishop came down to the quay.") == 0


@pytest.mark.parametrize(
    ("text", "wanted", "changes", "passage"),
    [
        ("Fog.|", " “Go. Go now,” she said. He went.", {"tokens": 8}, " “Go. Go now,” she said."),
        ("Fog.|", " “Go on. Run. Far and far and far", {"tokens": 4}, " “Go on. Run.”"),
        ("Fog.|", " “Far and far and far and far and", {"tokens": 3}, " “Far and far and far—”"),
        ("“Go|", " now. Run far and far", {"tokens": 4, "ending": "trim"}, " now.”"),
        ("“Go|. Run.”", " now. Run far", {"tokens": 2}, " now."),
        ("Fog.|", " “Go now. Run", {"tokens": 4, "ending": "cut"}, " “Go now."),
    ],
)
def test_no_passage_ends_in_open_speech(loaded, story, text, wanted, changes, passage):
    story.type(0, 0, text.replace("|", ""))
    assert (
        written(loaded, story, tasks.write_at(text.index("|")), wanted, **changes).text == passage
    )


@pytest.mark.parametrize(
    "heading", ["Chapter 2", "CHAPTER TWO", "## The Gull", "**The Gull**", "II", "Kapitel 2"]
)
def test_write_starts_no_chapter(loaded, story, heading):
    story.type(0, 0, "Fog came.")
    wanted = f" It went.\n\n{heading}\n\nRain fell."
    passage = written(loaded, story, tasks.write_at(9), wanted, tokens=20, ending="cut")
    assert passage.text.startswith(" It went.\n\n")
    assert heading not in passage.text.splitlines()


@pytest.mark.parametrize("line", ["* * *", "Part of her knew.", "I ran.", "*Never*, she thought."])
def test_write_may_begin_any_other_line(loaded, story, line):
    story.type(0, 0, "Fog came.")
    wanted = f" It went.\n\n{line}\n\nRain"
    tokens = len(loaded.model.tokenizer.encode(wanted))
    assert (
        written(loaded, story, tasks.write_at(9), wanted, tokens=tokens, ending="cut").text
        == wanted
    )


@pytest.mark.parametrize(
    ("worn", "own"),
    [
        (" She took a deep breath.", "He took a Deep Breath."),
        (" She spoke, her voice cold.", "He sang, her voice with him."),
        (" The knife glinted at her.", "A glint of tin."),
        (" It was not fear, but rage.", "Not the boat; but the sea."),
        (" It wasn’t fear. It was rage.", "It wasn't him, it was me."),
    ],
)
def test_worn_phrases_are_banned_unless_the_writer_uses_them(loaded, story, worn, own):
    def has_it():
        tokens = len(loaded.model.tokenizer.encode(worn))
        task = tasks.write_at(story.length)
        return written(loaded, story, task, worn, tokens=tokens, ending="cut").text == worn

    story.type(0, 0, joined(["He heard her voice. ", styled(own, "model")]))
    assert not has_it()
    story.type(story.length, story.length, f" {own}")
    assert has_it()


def test_a_worn_word_of_the_beat_is_not_banned(loaded, story):
    story.type(0, 0, f"{THIRD}\n\n")
    wanted = "She whispered to the gull."
    tokens = len(loaded.model.tokenizer.encode(wanted))
    for beat, is_allowed in [("Odile speaks.", False), ("Odile whispers.", True)]:
        task = tasks.write_directed(story, story.length, beat)
        text = written(loaded, story, task, wanted, tokens=tokens, ending="cut").text
        assert ("whispered" in text) == is_allowed


def test_a_worn_pattern_needs_words(home):
    with pytest.raises(TaleloomError, match="needs words"):
        keep_worn_phrases("X, Y")


def test_the_attempt_that_tells_the_beat_in_the_books_person_wins():
    excerpt = Excerpt(f"{FIRST}\n\n", beat=BEATS[0], plan=ScenePlan(Share(1, 20)))
    attempts = Attempts(Request(Prompt([1]), SETTINGS), excerpt)
    texts = [
        "I waited in the fog.",
        "She saw it. She ran. From the wet rail a gull stole her lantern.",
        "From the wet rail a gull stole my lantern.",
    ]
    scores = [attempts.score(Completion(0, text, finish="eos")) for text in texts]
    assert scores[2] > scores[1] > scores[0]


def test_only_a_small_model_is_steered(loaded, story, scene, monkeypatch):
    task = scene.next_command(SETTINGS, 1024).task
    request, _ = request_for(loaded, story, task, beat_guidance=2)
    monkeypatch.setattr("taleloom.app.models.abilities.LEAST_FOR_PLANS", 10**8)
    large = replace(loaded)  # SmolLM2 has 135 million weights
    assert for_model(loaded, request).guidance
    assert not for_model(large, request).guidance
    assert "large enough" in large.ignored_settings["beat_guidance"]


def test_one_beat_is_written_anew_alone_after_edits(loaded, story, scene):
    draft(story, scene, ["First beat.", "Second beat.\n\nStill second.", "Third beat."])
    story.type(0, 0, "Dawn.\n\n")
    at = story.text.index("Still")
    story.type(at, at + 5, "Yet")
    entry = story.entries()[-1]
    set_card(story, entry, replace(entry.card, beats="\n".join([BEATS[0], "He swims.", BEATS[2]])))
    before = story.text
    task = redraft_at(story, SETTINGS, at).task
    assert [task] == [each.task for each in redraft_beat(story, SETTINGS, story.entries()[-1], 2)]
    read = request_for(loaded, story, task)[1].text
    assert ("Event 2: He swims." in read, "Third beat." in read, "Yet" in read) == (
        True,
        True,
        False,
    )
    put(story, task, "New.")
    assert story.text == before.replace("Second beat.\n\nYet second.", "New.")
    again = redraft_at(story, SETTINGS, story.text.index("New.")).task
    assert story.text[again.start : again.end] == "New."
    assert (tasks.take_back(story), story.text) == (task, before)
    with pytest.raises(TaleloomError, match="in a beat"):
        redraft_at(story, SETTINGS, 0)


def test_a_beat_is_retried_without_the_writers_words_or_another_drafts(story, scene):
    draft(story, scene, ["First beat."])
    draft(story, SceneWriter(story, story.entries()[1], ["Rain."], 20), ["Another draft."])
    at = story.text.index("Another")
    story.type(at, at, "Mine.\n\n")
    task = redraft_at(story, SETTINGS, story.text.index("draft")).task
    assert story.text[task.start : task.end] == "Another draft."
    for own in ["\n\n## Three\n\n", " mine" * 11]:
        story.type(at + 14, at + 14, own)
        with pytest.raises(TaleloomError, match="would lose"):
            redraft_at(story, SETTINGS, at + 8)
        story.undo()


def test_a_long_beat_is_retried_passage_by_passage(story, scene):
    draft(story, SceneWriter(story, story.entries()[1], BEATS[:1], 200), ["One " * 100, "Two."])
    for number, command in enumerate(redraft_beat(story, SETTINGS, story.entries()[1], 1)):
        put(story, command.task, f"New {number}.")
    assert story.text.split("## Two")[1].split() == ["New", "0.", "New", "1."]


def test_a_suggestion_leaves_speech_open(loaded, story):
    story.type(0, 0, "“I never thought")
    asked = tasks.task_input(story, tasks.write_at(story.length), SETTINGS, 1024)
    hook = wanting(loaded.model.tokenizer.encode(" you would come" * 4))
    request = replace(suggestion_request(loaded, asked), hooks=[hook], heals=False)
    assert run(loaded.model, request)[0].text == " you would come" * 3 + " you"


@pytest.mark.parametrize(
    ("beat", "read"),
    [
        ("Jim brings tea and finds Tam, then leaves.", "I bring tea and find Tam, then leave."),
        ("Jim nearly speaks, but thinks again.", "I nearly speak, but think again."),
        ("Jim waits, and Tam enters and smiles.", "I wait, and Tam enters and smiles."),
        ("Jim knocks but Anna only laughs.", "I knock but Anna only laughs."),
        ("Jim hears shouts and steps.", "I hear shouts and steps."),
        ("Jim finds Tam, and they eat.", "Jim finds Tam, and they eat."),
    ],
)
def test_all_of_a_narrators_verbs_agree(beat, read):
    assert to_first_person("Jim", beat) == read


def test_a_draft_and_one_beat_again_by_the_command_line(cli, story, scene, smol):
    story.close()
    flags = ["--entry", 2, "--model", smol, "--context-limit", 1024, "--seed", 1]
    assert "no drafted beat 2" in cli.refusal("draft", story.path, *flags, "--again", 2)
    drafted = cli.json("draft", story.path, *flags, "--words", 30)["passages"]
    first, _, third = (passage["text"].strip() for passage in drafted)
    (new,) = cli.json("draft", story.path, *flags, "--again", 2)["passages"]
    text = cli.json("export", story.path)["text"]
    assert text.rstrip().endswith(f"{first}\n\n{new['text']}\n\n{third}")


def test_alternatives_are_ordered_by_promise():
    texts = ["", "I ran to the rail.", "She ran to the mast.", "She ran to the hatch."]
    passages = [Completion(index, text, finish="length") for index, text in enumerate(texts)]
    chances = [0.9, 0.3, 0.25, 0.3]
    considered = {index: [TokenProbabilities("", c, [])] for index, c in enumerate(chances)}
    ordered = by_promise(Excerpt(f"{THIRD}\n\n"), passages, considered)
    assert [passage.index for passage in ordered] == [3, 2, 1, 0]


def test_the_story_gets_the_alternative_that_is_given_first(loaded, story):
    story.type(0, 0, THIRD)
    texts = api.write(loaded, story=story, count=4, tokens=6, seed=2)
    assert (story.text, len(set(texts))) == (THIRD + texts[0], 4)


def test_a_draft_fills_the_empty_paragraph_of_a_planned_chapter(story):
    add_cards(story, "chapter", [Card(title="One"), Card(title="Two")])
    scene = SceneWriter(story, story.entries()[0], BEATS[:2], 60)
    draft(story, scene, ["Rain fell.", "It stopped."])
    assert story.text.startswith("## One\n\nRain fell.\n\nIt stopped.\n\n## Two")


@pytest.mark.parametrize(
    ("goal", "chosen", "offered"),
    [(0, None, 500), (0, 800, 800), (3000, None, 1400), (3000, 500, 1400), (90_000, None, 2900)],
)
def test_a_draft_is_offered_what_its_chapter_lacks_of_the_goal(home, story, goal, chosen, offered):
    story.type(0, 0, f"## One\n\n{'word ' * 100}\n\n## Two\n\n")
    set_goals(story, Goals(book=goal))
    preferences.SCENE_WORDS.set(chosen)
    assert offered_words(story, story.entries()[0]) == offered


def test_typing_while_the_model_writes_is_one_step(story, monkeypatch):
    monkeypatch.setattr("time.time", lambda: 1000.0)
    story.type(0, 0, "Odile.")
    passage = Alternatives(story, tasks.write_at(story.length), 1)
    for at, (key, piece) in enumerate(zip("Ah, ", [" She", " ran", " far", " off"], strict=True)):
        passage.receive(0, piece, [])
        story.type(at, at, key)
    passage.receive(0, ".", [], last=True)
    texts = []
    for _ in range(3):
        texts.append(story.text)
        story.undo()
    assert texts == ["Ah, Odile. She ran far off.", "Ah, Odile. She", "Odile. She"]


def test_a_stopped_draft_goes_on_from_its_unfinished_beat(story, scene):
    draft(story, scene, ["The gull took it.", "Tavish rowed."])
    entry = story.entries()[1]
    assert beats_drafted(BEATS, finished_beats(story, entry)) == 1
    task = SceneWriter(story, entry, BEATS, 60, skipped=1).next_command(SETTINGS, 1024).task
    assert (task.beat, task.share.number) == (BEATS[1], 2)
