"""A voice is learnt from the writer's own words, and moves a real model towards them."""

from contextlib import closing
from itertools import count
from random import Random

import numpy as np
import pytest
import torch
import transformers

from taleloom.app import api
from taleloom.app.context.excerpt import shared_excerpt
from taleloom.app.generation.remote.rules import Rules
from taleloom.app.models.loading import open_model
from taleloom.app.saving.contexts import voices_folder
from taleloom.app.settings.groups import GenerationSettings, LoadSettings
from taleloom.app.story.editing.rearranging import set_card
from taleloom.app.story.files import library
from taleloom.app.story.outline.cards import Card
from taleloom.app.story.story import Story
from taleloom.app.text.styled import styled
from taleloom.app.tools import voice as voices
from taleloom.app.tools.score import perplexity
from taleloom.app.tools.sequels import follow
from taleloom.app.turn.fitting import for_model
from taleloom.app.writing.passage import tasks
from taleloom.app.writing.voice.files import voice_for
from taleloom.app.writing.voice.learnt import Habit, VoiceInUse
from taleloom.app.writing.voice.reading import LEAD_TOKENS, SectionReader, sections_of
from taleloom.backends.system.errors import Cancelled, TaleloomError
from taleloom.backends.system.progress import ignore_progress
from tests.support import dialects
from tests.support.servers import connect
from tests.support.voyage import filler

THINGS = "boat rope lamp door wind tide mast cook gull rain deck bell".split()  # noqa: SIM905


def habit_of_a_writer(seed, paragraphs):
    """Prose that has “mighty” wherever a model expects “very”, and one name."""
    random = Random(seed)
    lines = (
        f"The {random.choice(THINGS)} was mighty {random.choice(['cold', 'old', 'slow'])} today, "
        f"and Tavish looked at the {random.choice(THINGS)}. " + filler(random.random(), 1)[:60]
        for _ in range(paragraphs)
    )
    return "\n\n".join(lines)


@pytest.fixture(scope="module")
def loaded(smol):
    # A short context keeps the model from learning the habit as it reads.
    return open_model(str(smol), LoadSettings(context_limit=64, draft="off"))


@pytest.fixture
def learnt(loaded, story):
    story.type(0, 0, habit_of_a_writer(1, 24))
    return voices.VoiceLesson(story, []).learn(loaded, ignore_progress)


def request_in(loaded, story, **settings):
    asked = tasks.task_input(
        story, tasks.write_at(story.length), GenerationSettings(tokens=4, **settings), 64
    )
    return for_model(loaded, tasks.request_for(loaded, asked)[0])


def test_a_reading_is_what_transformers_expects(loaded, smol):
    text = filler(1, 1)
    reading = SectionReader(text).read(loaded, lambda: False)
    tokens = loaded.model.tokenizer.start_ids + loaded.model.tokenizer.encode(text)
    network = transformers.AutoModelForCausalLM.from_pretrained(smol, dtype=torch.float32)
    with torch.no_grad():
        chances = network(torch.tensor([tokens])).logits[0, LEAD_TOKENS:-1].softmax(-1).numpy()
    assert reading.tokens.tolist() == tokens[LEAD_TOKENS + 1 :]
    assert reading.before.tolist() == tokens[LEAD_TOKENS:-1]
    assert np.allclose(reading.expected, chances.sum(0)[reading.expected_ids], rtol=0.15, atol=0.03)
    assert (reading.likeliest[:, 0] == chances.argmax(1)).mean() > 0.85


def test_a_voice_has_the_writers_habit_and_no_name_and_is_only_theirs_to_use(loaded, story, learnt):
    encode = loaded.model.tokenizer.encode
    assert "mighty" in [habit.word for habit in learnt.raised]
    name = encode(" Tavish")
    assert not learnt.changes[name].any()
    assert not np.isin(learnt.pairs % len(learnt.changes), name).any()
    unread = encode(habit_of_a_writer(2, 2))[:64]
    with_voice = perplexity(loaded.model, unread, voice=VoiceInUse(learnt, 1))
    assert with_voice < 0.8 * perplexity(loaded.model, unread)

    assert request_in(loaded, story, voice_strength=2).voice.strength == 2
    assert request_in(loaded, story, voice=False).voice is None
    settings = GenerationSettings(tokens=4)
    for_a_client, _ = tasks.continuation(loaded.model, shared_excerpt(story, 64), settings)
    assert for_model(loaded, for_a_client).voice is None

    def word_after(**settings):
        (text,) = api.write(
            loaded, "\n\n* * *\n\n" + filler(3, 2) + " The sea was", story, tokens=1, **settings
        )
        return text

    greedy = {"temperature": 0, "ending": "cut", "recall": False}
    assert word_after(voice=False, **greedy) != " mighty"
    assert word_after(voice_strength=3, **greedy) == " mighty"


def test_a_server_is_sent_the_strongest_words(story, learnt, llama):
    with dialects.tabby(llama) as fake:
        served = connect(fake.address)
        encode = served.model.tokenizer.encode_within
        request = request_in(served, story)
        request.voice.learnt.lowered.append(Habit("the", 0, 9, -1.5))
        biases = Rules(served.model, request).completion_request([], 4, [], 0).biases
        (the,) = encode(" the")
        assert biases[the] == -1.5


def test_only_the_writers_own_words_are_read(story, tmp_path):
    own = filler(1, 20)
    story.type(0, 0, f"## One\n\n{own}\n\n")
    story.type(story.length, story.length, styled("By the model. " * 30, "model"))
    story.type(story.length, story.length, "\n\n## Cuts\n\n" + "Left out. " * 40)
    set_card(story, story.entries()[1], Card(left_out=True))
    other = tmp_path / "earlier.md"
    other.write_text("# Earlier\n\n" + "An *earlier* book. " * 20)
    sections = voices.VoiceLesson(story, [other]).sections()
    assert sorted(sections) == sorted([own, ("An earlier book. " * 20).strip()])


def test_an_edit_changes_few_sections():
    text = filler(1, 400)
    edited = text[:30_000] + " A new sentence." + text[30_000:]
    assert 1 <= len({*sections_of([edited])} - {*sections_of([text])}) <= 2


def test_a_section_that_is_stopped_again_and_again_has_each_place_counted_once(llama):
    loaded = api.open_model(llama, context_limit=400)
    text = filler(1, 9)
    text = text[
        : loaded.model.tokenizer.encode_with_starts(text)[1][loaded.model.context_limit - 9]
    ]
    whole = SectionReader(text).read(loaded, lambda: False)
    reader, steps, stops, resumed = SectionReader(text), count(1), 0, None
    while resumed is None:
        try:
            resumed = reader.read(loaded, lambda: next(steps) in (3, 10))
        except Cancelled:
            stops += 1
    assert stops == 2
    assert resumed.tokens.tolist() == whole.tokens.tolist()
    assert resumed.expected.sum() == pytest.approx(whole.expected.sum(), rel=0.01)


def test_learning_goes_on_where_it_stopped_and_survives_damage(loaded, story, monkeypatch):
    story.type(0, 0, filler(1, 9))
    story.type(story.length, story.length, styled(" Model. ", "model"))
    story.type(story.length, story.length, styled(filler(2, 9), "italic"))
    read = []

    class Short(SectionReader):
        def read(self, loaded, stopped, advanced):
            if len(read) == 1:
                read.append("stopped")
                raise Cancelled
            read.append(self._section)
            return SectionReader(self._section[:300]).read(loaded, stopped)

    monkeypatch.setattr(voices, "SectionReader", Short)
    lesson = voices.VoiceLesson(story, [])
    with pytest.raises(Cancelled):
        lesson.learn(loaded, ignore_progress)
    lesson.learn(loaded, ignore_progress)
    assert len(read) == len(set(read)) == 3
    folder = voices_folder(story.identity)
    for path in folder.glob("*/*"):
        path.write_bytes(path.read_bytes()[:100])
    assert voice_for(story.identity, loaded) is None
    assert lesson.learn(loaded, ignore_progress).words > 500
    monkeypatch.setattr("send2trash.send2trash", lambda paths: None)
    story.close()
    restored = story.path.with_name("Restored.tale")
    restored.write_bytes(story.path.read_bytes())
    library.note_opened(story.path)
    library.delete(restored)
    assert folder.exists()
    library.delete(story.path)
    assert not folder.exists()


def test_too_few_words_are_refused(story):
    story.type(0, 0, filler(1, 2))
    with pytest.raises(TaleloomError, match="at least 500 words"):
        voices.VoiceLesson(story, []).sections()


def test_the_commands(cli, story, smol, tmp_path):
    story.type(0, 0, "Fog.")
    story.close()
    earlier = tmp_path / "earlier.txt"
    earlier.write_text(habit_of_a_writer(1, 24))
    later = tmp_path / "later.txt"
    later.write_text(habit_of_a_writer(2, 2))
    flags = ["--model", smol, "--context-limit", 64]
    assert cli.json("voice", story.path) == {"words": 0, "raised": [], "lowered": []}
    result = cli.json("voice", story.path, "--learn", "--from", earlier, *flags)
    assert ("mighty" in result["raised"], result["words"] > 500) == (True, True)
    assert "You write “mighty”" in cli.run("voice", story.path)[1]
    plain = cli.json("score", later, *flags)["perplexity"]
    voiced = cli.json("score", later, "--story", story.path, *flags)["perplexity"]
    assert voiced < plain
    assert cli.json("voice", story.path, "--forget")["words"] == 0
    assert "has not learnt" in cli.run("score", later, "--story", story.path, *flags)[2]


def test_a_sequel_starts_with_the_voice_of_the_book_before(loaded, story, learnt, tmp_path):
    voices.keep_manuscripts(story, [])
    story.sync()
    with closing(Story(tmp_path / "sequel.tale")) as sequel:
        follow(sequel, story.path)
        assert voice_for(sequel.identity, loaded).raised == learnt.raised
        assert not [*voices_folder(sequel.identity).rglob("*.reading")]
        again = voices.VoiceLesson(sequel, []).learn(loaded, lambda *_: pytest.fail("it reads"))
        assert again.raised == learnt.raised
        voices.forget_voice(sequel)
    assert voice_for(story.identity, loaded)
