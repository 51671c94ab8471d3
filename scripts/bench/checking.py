"""Times the counting checks, counts the words that spelling marks, and lists other words."""

import argparse
import json
import time
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

from bench import models
from bench.proofreading import MODEL
from taleloom.app import api
from taleloom.app.checking.checks import COUNTING
from taleloom.app.checking.other_words import other_words, place_at
from taleloom.app.checking.prose import Prose
from taleloom.app.language import dictionaries
from taleloom.app.language.english.rates import english_rate
from taleloom.app.language.english.stop_words import STOP_WORDS
from taleloom.app.story.story import Story
from taleloom.app.text.files import read_text
from taleloom.app.text.spelling import LETTERS
from taleloom.backends.interface.model import Feed, Prompt

WORDS = 200_000
ASKED = 100
WRITTEN_TOKENS = 15


def counting(given: argparse.Namespace) -> None:
    """Times the checks on 200,000 words of a book, and on ten copies of those."""
    text = " ".join(read_text(given.text).split(" ")[:WORDS])
    english_rate("")  # loads its table
    for copies in [1, 10]:
        prose = Prose("\n\n".join([text] * copies), given.language)
        begun = time.process_time()
        found = {check.__name__: len(list(check(prose))) for check in COUNTING}
        print(f"{prose.counts.total():,} words: {time.process_time() - begun:.1f} s, {found}")


def spelling(given: argparse.Namespace) -> None:
    """Counts the marked words. Without a list of names, any word with a capital is one."""
    if offer := dictionaries.missing_for(given.language):
        dictionaries.fetch(offer)
    begun = time.process_time()
    speller = dictionaries.speller_for(given.language)
    assert speller
    loaded = time.process_time()
    text = read_text(given.text)
    marked = [text[start:end] for start, end in speller.mistakes(text)]
    names = set(given.names.read_text().split()) if given.names else None
    others = [w for w in marked if (w not in names if names else not w.split("’")[-1][0].isupper())]
    words = len(LETTERS.findall(text))
    print(f"of {words:,} words {len(others) / words:.2%} are marked, names aside: {others[:40]}")
    print(f"loading {loaded - begun:.1f} s, checking {time.process_time() - loaded:.1f} s")


def words(given: argparse.Namespace) -> None:
    """Prints other words for random ones as lines of JSON, for a reader to judge."""
    loaded = api.open_model(models.gguf(given.model, "Q4_K_M"), context_limit=2048, draft="off")
    text = read_text(given.text)
    speller = dictionaries.speller_for(given.language)
    assert speller
    places = [
        word.start()
        for word in LETTERS.finditer(text)
        if word[0].islower()
        and word[0].isalpha()
        and word[0] not in STOP_WORDS
        and len(word[0]) > 3
    ]
    seconds = []
    with TemporaryDirectory() as folder:
        story = Story(Path(folder, "book.tale"))
        story.type(0, 0, text)
        for position in Random(given.seed).sample(places, given.count):
            place = place_at(story, position)
            begun = time.perf_counter()
            found = other_words(loaded, place, speller.knows)
            seconds.append(time.perf_counter() - begun)
            sentence = f"{place.before}[{place.word}]{place.after}"
            print(json.dumps({"sentence": sentence, "words": found}, ensure_ascii=False))
        story.close()
    model = loaded.local
    sequence = model.open(Prompt([]))
    begun = time.perf_counter()
    for token in model.tokenizer.encode(text[:2000])[: 4 * WRITTEN_TOKENS]:
        model.step([Feed(sequence, [token])])
    each = (time.perf_counter() - begun) / len(sequence.tokens)
    print(f"the median is {median(seconds):.2f} s, the time of {median(seconds) / each:.0f} tokens")


def main() -> None:
    measures = {each.__name__: each for each in [counting, spelling, words]}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("text", type=Path)
    parser.add_argument("--language", default="en")
    parser.add_argument("--names", type=Path, help="A file that lists the text's names.")
    parser.add_argument("--model", default=MODEL, help="A name, which is run as Q4_K_M.")
    parser.add_argument("--count", type=int, default=ASKED)
    parser.add_argument("--seed", type=int, default=7)
    given = parser.parse_args()
    measures[given.measure](given)


if __name__ == "__main__":
    main()
