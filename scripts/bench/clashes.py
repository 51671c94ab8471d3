"""Looks for clashes in a novel in which some are planted, and in the novel as it is."""

import argparse
import random
import time
import tomllib
from collections import Counter
from pathlib import Path

from bench import models
from taleloom.app import api
from taleloom.app.checking.clashes.answers import Answers
from taleloom.app.checking.clashes.pairs import ask_about_facts, clashes_in
from taleloom.app.checking.prose import Prose
from taleloom.app.text.files import read_text
from taleloom.app.turn.turn import Turn
from taleloom.backends.system.progress import ignore_progress

MODEL = "HuggingFaceTB/SmolLM3-3B"


def planted(novel: str, cases: list[dict[str, str]], seed: int) -> str:
    """Puts each first passage into the first half of a novel, and each second into the other."""
    chance = random.Random(seed)
    paragraphs = novel.split("\n\n")
    middle = len(paragraphs) // 2
    for case in cases:
        paragraphs[chance.randrange(middle // 10, middle)] += "\n\n" + case["first"]
        paragraphs[chance.randrange(middle, 2 * middle - middle // 10)] += "\n\n" + case["second"]
    return "\n\n".join(paragraphs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("novel", type=Path, help="Pride and Prejudice, unless you give --cases.")
    parser.add_argument("--cases", type=Path, default=Path(__file__).with_suffix(".toml"))
    parser.add_argument("--model", default=MODEL, help="A name, which is run as Q4_K_M.")
    parser.add_argument("--seed", type=int, default=7)
    parser.add_argument("--threads", type=int)
    given = parser.parse_args()
    novel = read_text(given.novel)
    cases = tomllib.loads(read_text(given.cases))["clash"]
    path = models.gguf(given.model, "Q4_K_M")
    loaded = api.open_model(path, context_limit=2048, threads=given.threads, draft="off")
    answers = Answers(None)

    begun = time.perf_counter()
    prose = Prose(novel, "en")
    asked = ask_about_facts(loaded, Turn(loaded).ask, prose, [], answers, ignore_progress)
    pairs = list(clashes_in(prose, [], answers))
    print(f"untouched: {len(pairs)} pairs, {asked} questions, {time.perf_counter() - begun:.0f} s")
    for each in pairs:
        print(" ", each.message, flush=True)

    prose = Prose(planted(novel, cases, given.seed), "en")
    ask_about_facts(loaded, Turn(loaded).ask, prose, [], answers, ignore_progress)
    pairs = list(clashes_in(prose, [], answers))
    found = Counter[str]()
    for case in cases:
        if any(each.other in case["first"] and each.text in case["second"] for each in pairs):
            found[case["kind"]] += 1
        else:
            print("  missed:", case["kind"], case["who"])
    print(f"planted: {found.total()} of {len(cases)} found, {dict(found)}; {len(pairs)} pairs")


if __name__ == "__main__":
    main()
