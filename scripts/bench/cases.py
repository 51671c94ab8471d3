"""What the benchmarks of directing and recall share: their books, cases, models and options."""

import argparse
import re
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from bench import models
from bench.workshop import ROOT
from taleloom.app.generation.request import Completion
from taleloom.app.models.loading import LoadedModel, plan_model
from taleloom.app.settings.groups import GenerationSettings, LoadSettings
from taleloom.app.story.story import Story
from taleloom.app.text.files import read_text
from taleloom.app.turn.events import Finished
from taleloom.app.turn.turn import Turn
from taleloom.app.writing.passage.tasks import Task, task_input
from taleloom.backends.selector.choice import load
from taleloom.backends.system.progress import ignore_progress

WRITER = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
BOOKS = ["treasure-island", "moby-dick"]


def options(about: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("--books", type=Path, default=ROOT.parent / "shared/books")
    parser.add_argument("--model", default=WRITER, help="The default is run as Q4_K_M.")
    parser.add_argument("--context-limit", type=int, default=1024)
    parser.add_argument("--tuning", action="store_true", help="Use the cases that are for tuning.")
    parser.add_argument("--show", action="store_true", help="Print what is written.")
    return parser


@cache
def book(folder: Path, name: str) -> str:
    return read_text(folder / f"{name}.txt").rstrip()


def cases(name: str, tuning: bool) -> list[dict[str, Any]]:
    listed = tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text("utf-8"))["cases"]
    return [case for case in listed if case.get("tuning", False) == tuning]


def opened(name: str, context_limit: int) -> LoadedModel:
    """It does not become the last model used."""
    name = str(models.gguf(name, "Q4_K_M")) if name == WRITER else name
    plan = plan_model(name, LoadSettings(context_limit=context_limit))
    return LoadedModel(name, plan, load(plan, ignore_progress))


@contextmanager
def story_of(text: str) -> Iterator[Story]:
    with tempfile.TemporaryDirectory() as folder, closing(Story(Path(folder, "a.tale"))) as story:
        story.type(0, 0, text)
        yield story


def places(text: str, count: int, tuning: bool) -> list[tuple[int, str]]:
    """Evenly spread starts of paragraphs of 200 characters or more, each with its paragraph."""
    found = [(m.start(), m[0]) for m in re.finditer(r"(?<=[.!?”]\n\n).{200,}", text)]
    found = [each for each in found if each[0] > len(text) // 10]
    step = len(found) / count
    return [found[int(step * (number + 0.25 + tuning / 2))] for number in range(count)]


def written(
    loaded: LoadedModel, story: Story, task: Task, settings: GenerationSettings
) -> Completion:
    """As Write does it, but the story stays as it is."""
    asked = task_input(story, task, settings, loaded.model.context_limit)
    *_, finished = Turn(loaded).run(asked)
    assert isinstance(finished, Finished)
    return finished.passages[0]
