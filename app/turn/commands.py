"""The writing commands. The window, the command line and the Python API all start from these."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from taleloom.app.context.reading import book_end, last_words_in_book, words_read
from taleloom.app.generation.request import Request
from taleloom.app.models.loading import LoadedModel
from taleloom.app.settings.groups import GenerationSettings
from taleloom.app.story.derived.pointing import find_span
from taleloom.app.story.editing.ending import end_of_writing
from taleloom.app.story.editing.formatting import line_at
from taleloom.app.story.history.steps import Kind
from taleloom.app.story.story import Story
from taleloom.app.writing.asking.instructions import checked_instruction, keep_summary, summaries
from taleloom.app.writing.passage import tasks
from taleloom.app.writing.passage.alternatives import Alternatives
from taleloom.app.writing.passage.retry import Retry
from taleloom.app.writing.passage.tasks import Task
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.progress import Progress, ignore_progress


@dataclass(frozen=True)
class Command:
    """One passage that the writer has asked for, and the settings to write it with."""

    task: Task
    settings: GenerationSettings
    submits: bool = False  # scripts take what was typed since the last passage as its input


def write(
    story: Story, settings: GenerationSettings, position: int | None = None, beat: str = ""
) -> Command:
    """Gives the command that continues the story, by default at the book's end, by any beat."""
    if position is None:
        position = book_end(story)
    if position == story.length:
        position = end_of_writing(story)
    task = tasks.write_directed(story, position, beat)
    return Command(task, settings, submits=task.start == story.length)


def bridge(story: Story, settings: GenerationSettings, position: int, beat: str = "") -> Command:
    """Gives the command that writes from a position into the text that follows it."""
    return _command(tasks.write_directed(story, position, beat, bridges=True), settings)


def revise(
    story: Story,
    settings: GenerationSettings,
    kind: Kind,
    selection: tuple[int, int],
    instruction: str = "",
) -> Command:
    """Gives the command that rewrites, expands, shortens or otherwise revises a selection."""
    if kind == "custom":
        checked_instruction(instruction)
    elif instruction:
        raise TaleloomError("Only a custom revision takes an instruction.")
    start, end = selection
    return Command(tasks.revise(story, kind, start, end, instruction), settings)


def rewrite_from(settings: GenerationSettings, start: int, end: int, token: str) -> Command:
    """Gives the command that writes a range anew, from another token that was considered."""
    return Command(Task("write", start, end, opening=token), settings)


def describe(settings: GenerationSettings, position: int) -> Command:
    """Gives the command that describes, at a position, the last picture before it."""
    return Command(Task("describe", position, position), settings)


def retry(
    story: Story,
    settings: GenerationSettings,
    beat: str = "",
    alternatives: Alternatives | None = None,
) -> tuple[Retry, Command] | None:
    """Takes the last passage off the page to write it anew, by this beat if there is one.

    `alternatives` are those of a passage that is still at hand. It gives None if the last step
    was not generated.
    """
    begun = Retry.begin(story, alternatives)
    if not begun:
        return None
    task = begun.task
    if beat and task.kind == "write" and task.start == task.end:
        task = tasks.write_directed(story, task.start, beat, bridges=task.bridges)
    return begun, _command(task, settings)


class Summary:
    """Summarises a selection into the story's memory, in as many parts as the context needs."""

    def __init__(
        self, story: Story, settings: GenerationSettings, selection: tuple[int, int]
    ) -> None:
        self._story = story
        self._settings = settings
        self._text = words_read(story, *selection)

    def write(
        self,
        loaded: LoadedModel,
        ask: Callable[[Request], str | None],
        progress: Progress = ignore_progress,
    ) -> Iterator[str]:
        """Yields the summary of each part. It leaves the story alone, so any thread may run it."""
        requests = summaries(loaded, self._text, self._settings)
        for done, request in enumerate(requests):
            progress("Summarising", done, len(requests))
            if (summary := ask(request)) is not None:
                yield summary

    def keep(self, summary: str) -> None:
        """Adds the summary of a part to the story's memory."""
        keep_summary(self._story, summary)


def selection_of(story: Story, first: str = "", last: str = "") -> tuple[int, int]:
    """Gives the range that some words name, by default the last paragraph that is in the book."""
    if first:
        return find_span(story, first, last)
    end = last_words_in_book(story)
    if not end and story.text.strip():
        raise TaleloomError("The book has no paragraph that is not left out. Give --from.")
    return line_at(story, end)


def _command(task: Task, settings: GenerationSettings) -> Command:
    """Pairs a task with its settings. A bridge is never cut off in mid-sentence."""
    if task.bridges and settings.ending == "cut":
        settings = replace(settings, ending="finish")
    return Command(task, settings)
