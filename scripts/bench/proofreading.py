"""Proofreads a novel with planted slips, and as it is, beside harper-py where that is installed.

The slips are planted in one stretch of the novel, and false alarms are counted in the next.
"""

import argparse
import time
from collections import Counter
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from bench import models
from bench.slips import KINDS, Planted, Planter
from taleloom.app import api
from taleloom.app.checking.finding import Finding
from taleloom.app.checking.proofreading.judging import slips_in
from taleloom.app.checking.proofreading.memory import Memory
from taleloom.app.checking.proofreading.proofreader import BLOCK_CHARACTERS, proofread
from taleloom.app.checking.prose import Prose
from taleloom.app.models.loading import LoadedModel
from taleloom.app.text.files import read_text
from taleloom.app.text.prose import count_words
from taleloom.backends.interface.model import Feed, Prompt
from taleloom.backends.system.progress import ignore_progress

MODEL = "HuggingFaceTB/SmolLM2-1.7B"
CHARACTERS_PER_SLIP = 200
TIMED_CHARACTERS = 7200
# The rules that flag only a novel's names, dialect and style.
HARPERS_NOISE = ("SpellCheck", "Dashes", "LongSentences", "OxfordComma")

Checker = Callable[[str, int, int], list[Finding]]  # of a range of a text


def by_model(loaded: LoadedModel, language: str) -> Checker:
    def check(text: str, start: int, end: int) -> list[Finding]:
        prose = Prose(text, language)
        memory = Memory(None)
        proofread(loaded, prose, memory, within=(start, end), progress=ignore_progress)
        return [each for each in slips_in(prose, memory) if start <= each.start < end]

    return check


def by_harper(text: str, start: int, end: int) -> list[Finding]:
    harper = import_module("harper")
    linter = harper.Linter()
    linter.set_lint_config(dict.fromkeys(HARPERS_NOISE, False))
    findings = []
    for lint in linter.lint(text[start:end], language="plaintext"):
        old = lint.problem_text
        new = None
        for first in lint.suggestions[:1]:
            is_added = first.kind == harper.SuggestionKind.INSERT_AFTER
            new = old * is_added + first.replacement_text
        at = start + lint.span.start
        findings.append(Finding(at, at + len(old), "slip", old, lint.message, new))
    return findings


def stretch(text: str, start: int, length: int) -> tuple[int, int]:
    """Gives whole paragraphs of about a length."""
    first = text.index("\n\n", start) + 2
    return first, text.index("\n\n", first + length)


def judged(text: str, slip: Planted, findings: list[Finding]) -> tuple[bool, bool]:
    """Tells whether a finding falls on a slip, and whether its first correction mends it.

    A missing quotation mark is found by any finding of one in its paragraph.
    """
    first = text.rfind("\n", 0, slip.start) + 1
    last = text.find("\n", slip.end)
    own = [each for each in findings if first <= each.start < last]
    if slip.kind == "quote":
        hits = [each for each in own if "quot" in each.message.lower()]
    else:
        hits = [each for each in own if each.start <= slip.end + 1 and slip.start - 1 <= each.end]
    right = text[first : slip.start] + slip.right + text[slip.end : last]
    mended = (
        text[first : each.start] + each.suggestion + text[each.end : last]
        for each in hits
        if each.suggestion is not None
    )
    return bool(hits), right in mended


def score(name: str, check: Checker, novel: str, given: argparse.Namespace) -> None:
    start, end = stretch(novel, len(novel) // 4, CHARACTERS_PER_SLIP * given.slips)
    spoilt, slips = Planter(novel, given.language, given.seed).planted(
        novel[start:end], given.slips
    )
    text = novel[:start] + spoilt + novel[end:]
    findings = check(text, start, start + len(spoilt))
    counts = Counter[tuple[str, str]]()
    for slip in slips:
        placed = slip._replace(start=slip.start + start, end=slip.end + start)
        is_found, is_right = judged(text, placed, findings)
        for kind in [slip.kind, "all"]:
            counts.update(
                {(kind, "planted"): 1, (kind, "found"): is_found, (kind, "right"): is_right}
            )
    for kind in [*KINDS, "all"]:
        planted, found, right = (counts[kind, each] for each in ["planted", "found", "right"])
        print(f"{name}, {kind}: of {planted}, {found} found and {right} corrected", flush=True)
    start, end = stretch(novel, end, given.untouched)
    alarms = check(novel, start, end)
    words = count_words(novel[start:end])
    print(f"{name}: {len(alarms)} alarms in {words:,} untouched words", flush=True)
    for each in alarms if given.verbose else []:
        before = novel[each.start - 40 : each.start]
        print(f"  {before!r} [{each.text} → {each.suggestion}] {novel[each.end :][:30]!r}")


def time_reading(loaded: LoadedModel, text: str) -> float:
    """Times the plain reading of a text, in the lengths that proofreading takes."""
    model = loaded.local
    begun = time.perf_counter()
    for start in range(0, len(text), BLOCK_CHARACTERS):
        tokens = model.tokenizer.encode(text[start : start + BLOCK_CHARACTERS])
        sequence = model.open(Prompt([]))
        for at in range(0, len(tokens), model.chunk_tokens):
            model.step([Feed(sequence, tokens[at : at + model.chunk_tokens], wanted=0)])
        model.close(sequence)
    return time.perf_counter() - begun


def time_proofreading(loaded: LoadedModel, novel: str, language: str) -> None:
    start, end = stretch(novel, len(novel) // 8, TIMED_CHARACTERS)
    memory = Memory(None)

    def seconds(text: str) -> float:
        begun = time.perf_counter()
        prose = Prose(text, language)
        proofread(loaded, prose, memory, within=(start, end), progress=ignore_progress)
        list(slips_in(prose, memory))
        return time.perf_counter() - begun

    whole = seconds(novel)
    plain = time_reading(loaded, novel[start:end])
    print(f"proofreading runs at {plain / whole:.2f} of the speed of reading ({whole:.0f} s)")
    paragraphs = [each for each in Prose(novel, language).paragraphs if start <= each.start < end]
    usual = sorted(paragraphs, key=lambda each: len(each.text))[len(paragraphs) // 2]
    again = seconds(novel[: usual.end] + " So it was." + novel[usual.end :])
    print(f"after an edit in a paragraph of {count_words(usual.text)} words: {again:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("novel", type=Path)
    parser.add_argument("--model", default=MODEL, help="A name, which is run as Q4_K_M.")
    parser.add_argument("--language", default="en", choices=["en", "fr"])
    parser.add_argument("--slips", type=int, default=300)
    parser.add_argument("--untouched", type=int, default=70_000, help="Characters.")
    parser.add_argument("--seed", type=int, default=7)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--measures", nargs="+", default=["speed", "slips", "harper"])
    parser.add_argument("--verbose", action="store_true", help="List the false alarms.")
    given = parser.parse_args()
    novel = read_text(given.novel)
    path = models.gguf(given.model, "Q4_K_M")
    loaded = api.open_model(path, context_limit=2048, threads=given.threads, draft="off")
    if "speed" in given.measures:
        time_proofreading(loaded, novel, given.language)
    if "slips" in given.measures:
        score("Taleloom", by_model(loaded, given.language), novel, given)
    if "harper" in given.measures and given.language == "en" and find_spec("harper"):
        score("harper-py", by_harper, novel, given)


if __name__ == "__main__":
    main()
