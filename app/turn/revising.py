"""Revises a selection that is too long for one request, a few paragraphs at a time."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise

from taleloom.app.models.loading import LoadedModel
from taleloom.app.settings.groups import GenerationSettings
from taleloom.app.story.outline.lines import markers
from taleloom.app.story.story import Story
from taleloom.app.text.prose import count_words, sentence_ends
from taleloom.app.turn.commands import Command
from taleloom.app.writing.asking.instructions import part_tokens
from taleloom.app.writing.passage import tasks
from taleloom.app.writing.passage.alternatives import Alternatives
from taleloom.app.writing.passage.tasks import Task
from taleloom.backends.system.errors import TaleloomError

LONGEST_SELECTION = 200_000  # characters
LEAST_PART_TOKENS = 24
ASTERISKS_SHARE = 0.1  # of a part's tokens, that are left for the signs of emphasis
SERVER_BYTES_A_TOKEN = 3  # fewer than prose has in any common vocabulary
LOOKED_AHEAD = 20_000  # characters by which the writer's typing may have moved a part
_PARAGRAPH = re.compile(r"\S.*")

Range = tuple[int, int]


def revision_parts(
    story: Story, task: Task, loaded: LoadedModel, by_paragraph: bool = False
) -> list[Task]:
    """Gives a revision's task, or several if it is long. They leave headings and breaks alone."""
    if task.end - task.start > LONGEST_SELECTION:
        raise TaleloomError(f"A revision takes up to {LONGEST_SELECTION:,} characters.")
    if not by_paragraph:
        tasks.check_replaceable(story, task.start, task.end)
    most = int(part_tokens(loaded, task.kind, task.instruction) * (1 - ASTERISKS_SHARE))

    def count(text: str) -> int:
        """Counts a text's tokens. For a server they are estimated, which spares the network."""
        if loaded.server:
            return math.ceil(len(text.encode(errors="replace")) / SERVER_BYTES_A_TOKEN)
        return loaded.model.tokenizer.count(text, most)

    text = story.passages.styled(task.start, task.end)
    if most < LEAST_PART_TOKENS or (not by_paragraph and count(text) <= most):
        return [task]
    parts = [
        tasks.revise(story, task.kind, task.start + start, task.start + end, task.instruction)
        for start, end in _ranges(count, text, most, by_paragraph)
    ]
    return parts if parts or by_paragraph else [task]


def _ranges(
    count: Callable[[str], int], text: str, most: int, by_paragraph: bool
) -> Iterator[Range]:
    """Yields runs of a text's paragraphs that have at most so many tokens, and no heading."""
    headings = {marker.start for marker in markers(text)}
    part: Range | None = None
    tokens = 0
    for line in _PARAGRAPH.finditer(text):
        is_heading = text.rfind("\n", 0, line.start()) + 1 in headings
        for start, end in [line.span()] if is_heading else _pieces(count, line, most):
            size = count(text[start:end]) + 1
            is_apart = is_heading or (by_paragraph and start == line.start())
            if part and (is_apart or tokens + size > most):
                yield part
                part = None
                tokens = 0
            if not is_heading and count_words(text[start:end]):
                part = (part[0] if part else start, end)
                tokens += size
    if part:
        yield part


def _pieces(count: Callable[[str], int], line: re.Match[str], most: int) -> Iterator[Range]:
    """Yields a paragraph whole if it fits, or else its sentences, and the words of a long one."""
    text = line.string
    edges = [line.start(), line.end()]
    if count(line[0]) > most:
        edges[1:1] = [line.start() + end for end, _ in sentence_ends(line[0])]
    for start, end in pairwise(edges):
        if count(text[start:end]) <= most:
            yield start, end
        else:
            yield from (word.span() for word in re.compile(r"\S{1,20}").finditer(text, start, end))


class PartsWriter:
    """Gives the commands that revise the parts in turn. Each is a step of its own."""

    def __init__(self, story: Story, parts: list[Task]) -> None:
        self._story = story
        self._parts = parts
        self._texts = [story.passages.slice(part.start, part.end) for part in parts]
        self._begun = 0
        self._position = parts[0].start

    def next_command(self, settings: GenerationSettings, context_limit: int) -> Command | None:
        """Gives the command for the next part that the writer has not changed meanwhile."""
        while self._begun < len(self._parts):
            part = self._parts[self._begun]
            text = self._texts[self._begun]
            self._begun += 1
            ahead = self._story.passages.slice(
                self._position, self._position + len(text) + LOOKED_AHEAD
            )
            if (found := ahead.find(text)) >= 0:
                start = self._position + found
                task = replace(part, start=start, end=start + len(text))
                return Command(task, replace(settings, count=1))
        return None

    def count_in(self, passage: Alternatives) -> None:
        """Goes on after a revised part."""
        self._position = passage.end
