"""Counts the questions of FairytaleQA whose answer is in what Ask reads.

The tales are one book. Only questions whose answer stands word for word in its own section count,
and it must be read there.
The data is at github.com/uci-soe/FairytaleQAData, under the Apache 2.0 licence.
"""

import argparse
import csv
import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from taleloom.app import api
from taleloom.app.recall.finding import bearing_on
from taleloom.app.recall.index import index_of
from taleloom.app.recall.meaning import bring_up_to_date
from taleloom.app.story.story import Story
from taleloom.app.writing.asking.questions import Question
from taleloom.backends.system.progress import ignore_progress

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"  # which is quick enough to be given the whole context
CONTEXT = 4096
TALES = 23  # as the validation split has


class Case(NamedTuple):
    question: str
    places: list[tuple[int, int]]  # of the answer in the book


def rows_of(path: Path) -> Iterator[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        yield from csv.DictReader(file)


def book_and_cases(data: Path, split: str) -> tuple[str, list[Case]]:
    folder = data / "data-by-train-split"
    tales = sorted((folder / "section-stories" / split).glob("*-story.csv"))
    book = ""
    cases = []
    for number, tale in enumerate(tales[:: len(tales) // TALES][:TALES], 1):
        book += f"Chapter {number}\n\n"
        sections = {}
        for row in rows_of(tale):
            text = "\n\n".join(" ".join(each.split()) for each in re.split(r"\n\s*\n", row["text"]))
            sections[row["section"]] = (len(book), len(book) + len(text))
            book += f"{text.strip()}\n\n"
        name = tale.name.replace("-story", "-questions")
        for row in rows_of(folder / "questions" / split / name):
            answer = re.compile(
                re.escape(" ".join(row["answer1"].split()).strip(" .\"'")), re.IGNORECASE
            )
            own = (
                sections[each]
                for each in re.findall(r"\d+", row["cor_section"])
                if each in sections
            )
            places = [
                found.span() for start, end in own for found in answer.finditer(book, start, end)
            ]
            if places and answer.pattern:
                cases.append(Case(row["question"], places))
    return book, cases


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", default="val", choices=["train", "val"])
    parser.add_argument("--words-only", action="store_true")
    given = parser.parse_args()
    book, cases = book_and_cases(given.data, given.split)
    loaded = api.open_model(MODEL, context_limit=CONTEXT, draft="off")
    with TemporaryDirectory() as folder:
        story = Story(Path(folder, "tales.tale"))
        story.type(0, 0, book)
        if not given.words_only:
            bring_up_to_date(story, ignore_progress)
        answered = 0
        tokens = 0
        for question, places in cases:
            found = bearing_on(index_of(story), tuple(story.passages.items), question, [])
            request, read = Question(story, question, found).request(loaded)
            tokens += len(request.prompt.tokens)
            whole = read[:-1]  # the last may be cut
            spans = [(each.start, each.start + len(each.text)) for each in whole]
            answered += any(a <= start and end <= b for a, b in spans for start, end in places)
        story.close()
    print(f"{answered} of {len(cases)} answers are read: {answered / len(cases):.1%}")
    print(f"{len(book.split()):,} words; {tokens // len(cases):,} tokens a question")


if __name__ == "__main__":
    main()
