"""The index against a plain reading of the text, and the encoder against transformers."""

import os
import re
import subprocess
import sys
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from taleloom.app.recall import index as indexing
from taleloom.app.recall import meaning, vector_cache
from taleloom.app.recall.finding import search
from taleloom.app.recall.index import Index, index_of
from taleloom.app.recall.snippets import LONGEST, snippets_of
from taleloom.backends.embedding.encoder import ENGLISH
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.notices import showing_notices
from taleloom.backends.system.progress import ignore_progress
from tests.support.voyage import DOG, KEY, voyage


def found(story, query):
    return search(index_of(story), tuple(story.passages.items), query)


@given(
    st.lists(
        st.sampled_from(["Rain fell. ", "word ", "x" * 90, "\n", "  ", "霧。", "“So?” ", "; "])
    )
)
def test_snippets_hold_every_letter_once_and_cross_no_line(pieces):
    text = "".join(pieces * 3)
    snippets = [text[start:end] for start, end in snippets_of(text)]
    assert "".join("".join(snippets).split()) == "".join(text.split())
    assert all(0 < len(each) <= LONGEST and "\n" not in each for each in snippets)


def test_it_follows_random_edits_as_a_new_index_would(story, monkeypatch):
    monkeypatch.setattr(indexing, "MOST_STALE", -60)  # so that it starts over now and then
    random = Random(1)
    story.type(0, 0, voyage() * 2)
    for _ in range(60):
        at = random.randrange(story.length)
        end = min(story.length, at + random.choice([0, 3, 3, 300]))
        story.type(at, end, random.choice(["", " zebra ", "\n\n", " Zebras ran.\n"]))
        passages = tuple(story.passages.items)
        ours, fresh = (
            each.likeness(passages, "", ["zebra"]) for each in (index_of(story), Index())
        )
        assert ours.by_words.tolist() == fresh.by_words.tolist()
        places = ours.holding.get("zebra", [])
        spans = [range(ours.book.starts[n], ours.book.ends[n]) for n in places]
        for match in re.finditer(r"(?i)\bzebras?\b", story.text):
            assert any(match.start() in span for span in spans)
        assert all("zebra" in story.text[s.start : s.stop].lower() for s in spans)


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Elle entra dans le Café désert.", "CAFE"),
        ("彼女は霧の港へ歩いた。", "霧の港"),
        ("Река замёрзла к утру.", "река"),
        ("He was whistling.", "whistled"),
        ("To be, or not to be.", "to be"),
        ("A NEAR miss.", 'near" OR text:* NOT (x'),
    ],
)
def test_words_are_found_as_people_type_them(story, text, query):
    story.type(0, 0, f"Rain fell.\n\n## Two\n\n{text}\n\n## Three\n\nSnow fell.")
    best = found(story, query)[0]
    assert (best.text, best.chapter, best.start) == (text, "Two", story.text.index(text))


def test_meaning_finds_what_words_miss_and_is_cached(story, monkeypatch):
    story.type(0, 0, voyage())
    assert found(story, "puppy") == []
    meaning.bring_up_to_date(story, ignore_progress)
    assert DOG in found(story, "puppy")[0].text
    assert KEY in found(story, "where the doctor's box is unlocked")[0].text
    encoded, (again := Index()).encoder = [], index_of(story).encoder
    encode = again.encoder.encode
    monkeypatch.setattr(again.encoder, "encode", lambda text: encoded.append(text) or encode(text))
    story.type(story.length, story.length, "A new line.")
    list(again.encode(tuple(story.passages.items)))
    assert encoded == ["A new line."]
    assert b"Barnacle" not in vector_cache.file_of(ENGLISH).read_bytes()


def test_a_damaged_cache_is_started_anew(home):
    (path := vector_cache.file_of(ENGLISH)).parent.mkdir(parents=True)
    path.write_bytes(b"not a database" * 100)
    assert vector_cache.cached_vectors(ENGLISH, [1]) == {}
    vector_cache.keep_vectors(ENGLISH, {-(2**63): np.full(384, 0.5, np.float32)})
    assert vector_cache.cached_vectors(ENGLISH, [1, -(2**63)])[-(2**63)].tolist() == [0.5] * 384


def test_without_the_model_words_still_work(story, monkeypatch):
    def offline(model, progress):
        raise TaleloomError("No network.")

    monkeypatch.setattr(meaning, "fetch", offline)
    story.type(0, 0, voyage())
    with showing_notices((said := []).append):
        meaning.bring_up_to_date(story, ignore_progress)
    assert said == ["The book is searched by words alone. No network."]
    assert DOG in found(story, "terriers")[0].text


@pytest.mark.parametrize("query", ["", " ?! ", "word " * 300])
def test_a_query_without_words_or_too_long_is_refused(story, query):
    with pytest.raises(TaleloomError, match=r"a few words|up to 1,000"):
        found(story, query)


def test_the_vectors_are_those_of_the_original_model():
    import transformers

    name = "sentence-transformers/all-MiniLM-L6-v2"
    model, tokenizer = (
        kind.from_pretrained(name) for kind in (transformers.AutoModel, transformers.AutoTokenizer)
    )
    for text in [DOG, "Où est la clé ?"]:
        right = model(**tokenizer(text, return_tensors="pt"))[0][0].mean(0).detach().numpy()
        ours = meaning.open_encoder(ENGLISH, ignore_progress).encode(text)
        assert ours @ right / np.linalg.norm(right) > 0.97


def test_the_encoder_needs_no_torch_and_turns_telemetry_off_before_its_library_loads():
    program = """
import os, sys
def watch(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(watch)
from taleloom.app.recall.meaning import model_for, open_encoder
open_encoder(model_for("en"), lambda *_: None).encode("Rain.")
print("torch" in sys.modules)
"""
    given = {key: value for key, value in os.environ.items() if not key.startswith("ORT_")}
    said = subprocess.run(
        [sys.executable, "-c", program], env=given, capture_output=True, text=True
    )
    assert said.stdout.split() == ["1", "False"], said.stderr
