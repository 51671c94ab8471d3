"""Carries out writing commands on one thread, for the command line and the Python API."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace

from taleloom.app.context.excerpt import excerpt_of
from taleloom.app.generation.request import Completion, Written
from taleloom.app.lua.library import enabled
from taleloom.app.recall.meaning import bring_up_to_date
from taleloom.app.settings.groups import GenerationSettings
from taleloom.app.story.story import Story
from taleloom.app.turn import commands
from taleloom.app.turn.commands import Command
from taleloom.app.turn.events import Event, Events, Finished, Started
from taleloom.app.turn.revising import PartsWriter, revision_parts
from taleloom.app.turn.scenes import SceneWriter
from taleloom.app.turn.story_turn import StoryTurn
from taleloom.app.turn.turn import Turn
from taleloom.app.writing.passage.tasks import outgrows, put_back
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.progress import ignore_progress
from taleloom.backends.tokenizer.base import Tokenizer

NOTHING_TO_RETRY = "There is nothing to retry: the story's last step was not generated."


def _index_quietly(story: Story) -> None:
    """Brings a story's index up to date, and shows no progress."""
    bring_up_to_date(story, ignore_progress)


def needs_recall(story: Story, command: Command, tokenizer: Tokenizer, context_limit: int) -> bool:
    """Tells whether a command will recall passages. One that reads all the story needs no index."""
    if not command.settings.recall or command.task.kind != "write":
        return False
    excerpt = excerpt_of(story, command.task.start, context_limit)
    return outgrows(tokenizer, excerpt, context_limit - command.settings.most_tokens)


class Runner:
    """Writes in one story with its scripts and recall. The first alternative goes on the page."""

    def __init__(
        self, story: Story, turn: Turn, index: Callable[[Story], None] = _index_quietly
    ) -> None:
        """Joins a story and a turn.

        `index` brings the story's index up to date, when the model cannot read all of it.
        """
        self._story = story
        self._turn = turn
        self._index = index
        if host := turn.host:
            others, scripting = host.wanted
            host.enable([*enabled(story), *others], scripting)

    def run(self, command: Command) -> Events:
        """Writes one passage, and any that a script asks for after it."""
        return write_in_story(self._begin(command))

    def retry(self, settings: GenerationSettings, beat: str = "") -> Events:
        """Writes the last passage anew. If that is interrupted or gives nothing, it comes back."""
        story = self._story
        if not (begun := commands.retry(story, settings, beat)):
            raise TaleloomError(NOTHING_TO_RETRY)
        retry, command = begun
        retry.note()
        try:
            yield from self.run(command)
        except (KeyboardInterrupt, GeneratorExit):
            self._turn.button.press()
            raise
        finally:
            if self._turn.is_stopped():
                story.go_to(retry.retried)
            put_back(story, retry.retried, retry.taken_back)
            retry.end()

    def draft(
        self,
        series: SceneWriter,
        settings: GenerationSettings,
        follow: Callable[[Events], object] = list,
    ) -> Iterator[str]:
        """Writes the passages of a scene, and yields each. `follow` takes a passage's events."""
        assert self._turn.loaded
        while command := series.next_command(settings, self._turn.loaded.model.context_limit):
            passage = self._begin(command)
            follow(write_in_story(passage))
            series.count_in(passage.alternatives)
            yield passage.alternatives.texts[0]
            if self._turn.is_stopped() or passage.ended_early:
                return

    def revise(self, command: Command) -> Events:
        """Revises a selection. A long one is revised in parts, and ends as one passage."""
        assert self._turn.loaded
        story = self._story
        parts = revision_parts(story, command.task, self._turn.loaded)
        if parts == [command.task]:
            yield from self.run(command)
            return
        series = PartsWriter(story, parts)
        after = story.length - command.task.end
        whole = Completion(0)
        limit = self._turn.loaded.model.context_limit
        while part := series.next_command(command.settings, limit):
            passage = self._begin(part)
            for event in write_in_story(passage):
                if isinstance(event, Finished):
                    whole.tokens += event.passages[0].tokens
                    whole.finish = event.passages[0].finish
                else:
                    yield replace(event, may_rewrite=True) if isinstance(event, Started) else event
            series.count_in(passage.alternatives)
            if self._turn.is_stopped() or passage.ended_early:
                break
        whole.text = story.passages.slice(command.task.start, story.length - after)
        yield Finished([whole])

    def _begin(self, command: Command) -> StoryTurn:
        """Indexes the story if recall needs that, and takes what the command reads of it."""
        loaded = self._turn.loaded
        model = loaded.model if loaded else None
        if model and needs_recall(self._story, command, model.tokenizer, model.context_limit):
            self._index(self._story)
        return StoryTurn(self._turn, self._story, command)


def write_in_story(first: StoryTurn) -> Events:
    """Runs both halves of a turn on this thread, and of each turn that a script asks for after it.

    The finished passages are given as the story has them, without the asterisks of emphasis.
    """
    current = first
    while True:
        with closing(current.alternatives), closing(current.events()) as events:
            try:
                for event in events:
                    yield _applied(current, event)
            except BaseException:
                if not current.snapshot:  # what was written stays, but for what scripts never saw
                    current.alternatives.pick(0)
                raise
            current.alternatives.pick(current.alternatives.order[0])
        if not current.restarts:
            current.keep_context()
            return
        current = current.following(current.turn)


def _applied(current: StoryTurn, event: Event) -> Event:
    """Carries an event into the story, and gives it with its passages as the story has them."""
    current.apply(event)
    if isinstance(event, Written) and event.text:
        current.story.flush_if_due()
    if not isinstance(event, Finished):
        return event
    as_set = current.alternatives.as_set
    passages = [replace(passage, text=as_set(passage.text)) for passage in event.passages]
    return replace(event, passages=passages)
