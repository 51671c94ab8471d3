"""The story's half of a turn. It runs on the thread that owns the story."""

from dataclasses import replace

from taleloom.app.context.excerpt import Layout, keep_layout
from taleloom.app.generation.request import EARLY_ENDS, Written
from taleloom.app.lua.apply_edits import apply_outcome
from taleloom.app.lua.snapshot import StorySnapshot, snapshot_of_story
from taleloom.app.lua.vocabulary import context_limit
from taleloom.app.settings.groups import GenerationSettings
from taleloom.app.story.story import Story
from taleloom.app.turn.commands import Command
from taleloom.app.turn.disk_cache import keep_context
from taleloom.app.turn.events import Event, Events, Finished, Started
from taleloom.app.turn.turn import Turn
from taleloom.app.writing.passage.alternatives import Alternatives
from taleloom.app.writing.passage.tasks import TaskInput, task_input, write_at
from taleloom.backends.interface.model import Prompt


class StoryTurn:
    """Copies what `Turn.run` needs of the story, and carries its events back into the story."""

    def __init__(
        self, turn: Turn, story: Story, command: Command, feedback: str | None = None
    ) -> None:
        """Copies what a command needs of the story.

        `feedback` is the output of the turn before, if a script has asked for this one.
        """
        task = command.task
        settings = command.settings
        self.turn = turn
        self.story = story
        turn.story_path = story.path
        self.asked = task_input(story, task, settings, context_limit(turn.loaded))
        self.snapshot: StorySnapshot | None = None
        if turn.is_scripted and task.is_for_scripts:
            self.snapshot = snapshot_of_story(story, self.asked, command.submits, feedback)
        self.alternatives = Alternatives(story, task, settings.count)
        self.layout: Layout | None = None  # of its context
        self.prompt: Prompt | None = None
        self.finished: Finished | None = None
        self.in_conflict = False  # the scripts' edits were left out, for the writer's
        goes_on = task.kind == "write" and task.start == task.end
        self._asked_at = story.history.current if goes_on else None

    @property
    def is_current(self) -> bool:
        """Whether it continues the story as that stands."""
        return self._asked_at == self.story.history.current

    def events(self) -> Events:
        """Gives the events of the model's half of the turn, which any thread may run."""
        return self.turn.run(self.asked, self.snapshot)

    def apply(self, event: Event) -> None:
        """Carries one of the model's events into the story."""
        if isinstance(event, Started):
            self.alternatives.expect(event.count)
            self.prompt = event.work.request.prompt if event.work else None
            self.layout = event.context.layout if event.context else None
            self.keep_layout()
        elif isinstance(event, Written):
            self.alternatives.receive(event.index, event.text, event.considered, bool(event.finish))
        elif isinstance(event, Finished):
            self.finished = event
            if outcome := event.outcome:
                self.alternatives, applied = apply_outcome(self.story, self.alternatives, outcome)
                self.in_conflict = not applied
                if outcome.restart:
                    self.alternatives.pick(outcome.kept_index())
            else:
                self.alternatives.order = [passage.index for passage in event.passages]

    def keep_layout(self) -> None:
        """Stores where the context was cut, so that the next one, or a retry, reads the same."""
        if self.layout and self.is_current:
            keep_layout(self.story, self.layout, self.asked.task.start)

    def keep_context(self) -> None:
        """Saves what the model has read, for a later process."""
        if self.turn.loaded and self.prompt:
            if not self.story.path.exists():  # the disk cache drops stories that have no file
                self.story.sync()
            keep_context(self.turn.loaded, self.story.path, self.prompt)

    @property
    def retried(self) -> TaskInput | None:
        """What a retry would ask for, if that can be written unasked."""
        task = self.asked.task
        if not self.finished or self.turn.is_scripted or task.bridges or task.share:
            return None
        excerpt = replace(self.asked.excerpt, layout=self.layout or self.asked.excerpt.layout)
        return replace(self.asked, excerpt=excerpt)

    @property
    def ended_early(self) -> bool:
        """Whether a passage ended because all was banned or the cache was full."""
        passages = self.finished.passages if self.finished else []
        return any(passage.finish in EARLY_ENDS for passage in passages)

    @property
    def restarts(self) -> bool:
        """Whether a script has asked for another turn after this one."""
        return bool(self.finished and self.finished.restart is not None)

    def following(self, turn: Turn, settings: GenerationSettings | None = None) -> "StoryTurn":
        """Makes the turn that a script has asked for, once an output has been picked."""
        assert self.finished
        assert self.finished.outcome
        outcome = self.finished.outcome
        task = write_at(self.alternatives.end)
        kept = outcome.outputs[self.alternatives.picked or 0]
        settings = settings or outcome.edits.settings
        return StoryTurn(turn, self.story, Command(task, settings), feedback=kept)
