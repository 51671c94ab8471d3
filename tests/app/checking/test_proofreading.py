from itertools import count

import pytest

from taleloom.app import api
from taleloom.app.checking.other_words import other_words, place_at
from taleloom.app.checking.proofreading import trying
from taleloom.app.checking.proofreading.changes import Change
from taleloom.app.checking.proofreading.judging import slips_in
from taleloom.app.checking.proofreading.memory import Memory
from taleloom.app.checking.proofreading.proofreader import proofread
from taleloom.app.checking.proofreading.quotation_marks import mark_changes
from taleloom.app.checking.prose import Prose
from taleloom.app.generation.likelihood import log_likelihoods
from taleloom.app.language.dictionaries import speller_for
from taleloom.app.models.reader import Reader
from taleloom.app.story.editing import arranging
from taleloom.backends.system.errors import Cancelled, TaleloomError
from taleloom.backends.system.progress import ignore_progress

RIGHT = [
    "The old man walked down to the harbour in the morning. There was nothing we could have done.",
    "“I want to go home,” she said, and she closed the door behind her.",
    "He looked at the sea for a long time, and then he went back to the house.",
]
WRONG = [
    RIGHT[0].replace("There", "Their").replace("have", "of"),
    RIGHT[1].replace("”", ""),
    RIGHT[2].replace("the sea", "the the sea").replace("back to", "back"),
]


@pytest.fixture
def loaded(smol):
    return api.open_model(smol, context_limit=512)


def read(loaded, prose, memory, **options):
    return proofread(loaded, prose, memory, progress=ignore_progress, **options)


def corrected(loaded, text):
    prose = Prose(text, "en")
    memory = Memory(None)
    read(loaded, prose, memory)
    for slip in reversed(list(slips_in(prose, memory))):
        text = text[: slip.start] + slip.suggestion + text[slip.end :]
    return text


def test_slips_are_corrected_and_the_right_text_is_left(loaded):
    right = "\n\n".join(RIGHT)
    assert corrected(loaded, "\n\n".join(WRONG)) == right
    assert corrected(loaded, right) == right


def test_a_long_speech_lacks_the_mark_that_opens_its_next_paragraph(loaded):
    right = "“I will tell you how it was. There were three reasons:\n\n“First, the sea was rough."
    assert corrected(loaded, right.replace("“First", "First")).startswith(right)


def test_a_turn_that_the_book_keeps_to_is_left_alone(loaded):
    things = ["boat", "rope", "chart", "rum", "powder"]
    lines = [f"“I know that they was looking for the {thing},” said the mate." for thing in things]
    assert "they were" in corrected(loaded, lines[0])
    assert corrected(loaded, "\n\n".join(lines)) == "\n\n".join(lines)


@pytest.mark.parametrize("backend", ["native", "transformers"])
def test_a_gain_is_what_two_plain_readings_differ_by(smol, backend):
    loaded = api.open_model(smol, context_limit=512, backend=backend)
    text = "We knew that their was no"
    changes = trying.Trier(loaded, Prose(text, "en"), lambda: False).changes("", [text])[0]
    (change,) = (each for each in changes if each.new == "there")
    model = loaded.local
    encode = model.tokenizer.encode
    start = model.tokenizer.start_ids or encode("\n")
    old, new = (
        log_likelihoods(model, [start], encode(f"{each}\n\n"), lambda: False)[0]
        for each in [text, text.replace("their", "there")]
    )
    assert change.gain == pytest.approx(new - old, abs=0.1)


def test_only_what_is_new_is_read_and_never_what_is_left_out(story, loaded, monkeypatch):
    story.type(0, 0, "\n\n".join(["# One", WRONG[0], "# Cut", "A zebra.", "# Two", *RIGHT[1:]]))
    arranging.change_card(story, story.entries()[1], left_out=True)
    seen = []
    real = Reader.read
    monkeypatch.setattr(Reader, "read", lambda *a, **k: seen.extend(a[1]) or real(*a, **k))
    assert read(loaded, Prose.of(story), Memory(story.path)) == 3
    assert b"zebra" not in b"".join(loaded.local.tokenizer.spell(seen))
    story.type(story.length, story.length, " It rained.")
    assert [read(loaded, Prose.of(story), Memory(story.path)) for _ in range(2)] == [1, 0]
    assert "Their" in [each.text for each in slips_in(Prose.of(story), Memory(story.path))]


def test_a_slip_stays_listed_while_the_rest_of_its_paragraph_is_edited(story):
    text = "Rose said that the the boat had come form the marsh, and Rose was right."
    memory = Memory(story.path)
    doubled = Change(text.index("the the"), text.index(" boat"), "the", "doubled", gain=20)
    wrong = Change(text.index("form"), text.index("form") + 4, "from", "letter", gain=20)
    memory.keep(text, "a model", [doubled, wrong])
    memory.save()

    def found(paragraph):
        slips = slips_in(Prose(paragraph, "en"), Memory(story.path))
        return [paragraph[each.start : each.end] for each in slips]

    renamed = text.replace("Rose", "Marguerite")
    assert found(text) == found(renamed) == ["the the", "form"]
    assert found(renamed.replace("the the", "the")) == ["form"]
    assert found(renamed.replace("form", "formerly")) == ["the the"]
    memory.follow([renamed])
    memory.save()
    assert (memory.has(renamed, "a model"), memory.share_of([renamed])) == (False, 0)
    assert found(f"Later {renamed}") == ["the the", "form"]


def test_stop_keeps_what_has_been_read_and_frees_the_cache(story, llama):
    loaded = api.open_model(llama, context_limit=128)
    story.type(
        0, 0, "\n\n".join(f"{RIGHT[2]} It was day {day}. 霧の港 {'x' * day}" for day in range(40))
    )
    steps = count()
    with pytest.raises(Cancelled):
        read(loaded, Prose.of(story), Memory(story.path), stopped=lambda: next(steps) > 20)
    assert 0 < read(loaded, Prose.of(story), Memory(story.path)) < 40


@pytest.mark.parametrize(
    ("paragraph", "one_of_them"),
    [
        ('"Go, he said. "Now."', '"Go," he said. "Now."'),
        ("He said, Go home.”", "He said, “Go home.”"),
        ("„Geh, sagte er.", "„Geh,“ sagte er."),
        ("« Va-t’en ! Il partit.", "« Va-t’en ! » Il partit."),
        ("‘Don’t go, he said.", "‘Don’t go,’ he said."),
        ("“Go,” he said. “The boys’ boat—” and stopped.", None),
        ("« Va-t’en ! » dit-il. »Geh«, sagte er.", None),
    ],
)
def test_the_places_for_a_missing_quotation_mark(paragraph, one_of_them):
    tried = [paragraph[: c.start] + c.new + paragraph[c.end :] for c in mark_changes(paragraph)]
    assert one_of_them in tried if one_of_them else not tried


def test_other_words_fit_in_meaning_and_form(story, loaded):
    story.type(0, 0, "It was late. She walked slowly to the door, and saw a big dog outside.")
    knows = speller_for("en").knows
    for word, some in [("big", {"large", "huge"}), ("walked", {"moved", "went", "strolled"})]:
        words = other_words(loaded, place_at(story, story.text.index(word) + 1), knows)
        assert (len(words), word in words, bool(some & set(words))) == (10, False, True), words
    story.type(0, 0, "…  ")
    with pytest.raises(TaleloomError, match="in a word"):
        place_at(story, 1)
