"""Prints what a large, fast model with 32,000 tokens of room reads in the middle of a novel.

The model only lends its chat template and its tokens, and writes nothing.
"""

import math
from unittest.mock import patch

from bench import models
from bench.cases import book, options, story_of
from bench.scenes import MODEL
from taleloom.app import api
from taleloom.app.generation.request import Request
from taleloom.app.models import abilities, allowance
from taleloom.app.models.loading import LoadedModel
from taleloom.app.recall.finding import search
from taleloom.app.recall.index import index_of
from taleloom.app.settings.groups import LoreEntry, Notes
from taleloom.app.story.derived.pointing import find_span
from taleloom.app.story.editing import arranging, rearranging
from taleloom.app.story.editing.formatting import line_at
from taleloom.app.story.outline.entries import entry_at
from taleloom.app.story.story import Story
from taleloom.app.turn import commands
from taleloom.app.turn.commands import Command
from taleloom.app.turn.scenes import SceneWriter
from taleloom.app.writing.asking.questions import Question
from taleloom.app.writing.passage import tasks

CONTEXT = 32_000
PREMISE = "An innkeeper's son sails for a dead pirate's gold, with a crew that means to take it."
LORE = {
    "Jim": "Jim Hawkins, the cabin boy, is about thirteen and tells the story.",
    "Silver": "Long John Silver, the one-legged cook, leads the mutineers.",
    "Gray": "Abraham Gray, a carpenter's mate, has left the mutineers for the captain.",
    "Gunn": "Ben Gunn was marooned on the island three years ago.",
}
SYNOPSIS = "On the night watch, Jim learns why Gray changed sides, and keeps back a secret."
BEATS = [
    "Jim brings Gray water at the north loophole, and they listen to the singing in the marsh.",
    "Gray tells how Silver once paid for his sister's burial, and what he asked in return.",
    "Jim nearly speaks of Ben Gunn's boat, but thinks better of it.",
]
REVISED = "I began to recall what I had heard of cannibals"
INSTRUCTION = "Make it more frightening, and keep it as short"
QUESTION = "Why does Ben Gunn want cheese, and does he ever get any?"


def scene(loaded: LoadedModel, story: Story) -> Request:
    """Adds a scene in the middle of the book, and gives the request for its first beat."""
    chapter = entry_at(story.entries(), story.length // 2)
    while chapter and chapter.role == "scene":
        chapter = chapter.parent
    assert chapter
    place = rearranging.add(story, "scene", chapter.end)
    entry = entry_at(story.entries(), place)
    assert entry
    beats = "\n".join(BEATS)
    arranging.change_card(story, entry, synopsis=SYNOPSIS, point_of_view="Jim", beats=beats)
    command = SceneWriter(story, entry, BEATS, 900).next_command(story.settings, CONTEXT)
    assert command
    return request_for(loaded, story, command)


def revision(loaded: LoadedModel, story: Story) -> Request:
    """Gives the request to revise one paragraph."""
    start, _ = find_span(story, REVISED)
    selection = line_at(story, start)
    command = commands.revise(story, story.settings, "custom", selection, INSTRUCTION)
    return request_for(loaded, story, command)


def question(loaded: LoadedModel, story: Story) -> Request:
    """Gives the request to answer a question, from a search by words."""
    found = search(index_of(story), tuple(story.passages.items), QUESTION)
    request, _ = Question(story, QUESTION, found).request(loaded)
    return request


def request_for(loaded: LoadedModel, story: Story, command: Command) -> Request:
    """Gives a command's request."""
    asked = tasks.task_input(story, command.task, command.settings, CONTEXT)
    request, _ = tasks.request_for(loaded, asked)
    return request


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("what", choices=["scene", "revision", "question"])
    parser.set_defaults(model=MODEL)
    given = parser.parse_args()
    name = models.gguf(MODEL, "Q4_K_M") if given.model == MODEL else given.model
    with (
        patch.object(abilities, "LEAST_FOR_PLANS", 0),
        patch.object(allowance, "_speeds", lambda loaded: (math.inf, math.inf)),
        story_of(book(given.books, "treasure-island")) as story,
    ):
        loaded = api.open_model(name, context_limit=CONTEXT, draft="off")
        story.set_notes(Notes(premise=PREMISE))
        for key, text in LORE.items():
            story.set_lore(None, LoreEntry(keys=(key,), text=text))
        make = {"scene": scene, "revision": revision, "question": question}[given.what]
        request = make(loaded, story)
    print(b"".join(loaded.model.tokenizer.spell(request.prompt.tokens)).decode())


if __name__ == "__main__":
    main()
