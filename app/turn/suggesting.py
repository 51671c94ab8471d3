"""Has the model revise a selection, a scene or a chapter, and makes suggestions of its answers."""

from dataclasses import replace

from taleloom.app.models.loading import LoadedModel
from taleloom.app.story.derived.withholding import readable_parts, withheld
from taleloom.app.story.events import StoryEvent, TextEdited
from taleloom.app.story.merging.three_way import ThreeWay
from taleloom.app.story.story import Story
from taleloom.app.story.suggestions.listing import MODEL, suggestions_of
from taleloom.app.story.suggestions.proposing import Proposed, propose
from taleloom.app.text.prose import counted
from taleloom.app.text.styled import Styled, styled
from taleloom.app.turn.commands import Command
from taleloom.app.turn.revising import revision_parts
from taleloom.app.turn.turn import Turn
from taleloom.app.writing.passage import tasks
from taleloom.app.writing.passage.tasks import Task, TaskInput, request_for
from taleloom.app.writing.passage.typesetting import typesetter_at
from taleloom.backends.system.errors import TaleloomError


class Reviser:
    """Hands out the parts of a revision in turn. The writer may type while the model works."""

    def __init__(
        self, story: Story, command: Command, loaded: LoadedModel, by_paragraph: bool = False
    ) -> None:
        """Divides a revision into its parts.

        `by_paragraph` is for a whole entry, and passes over what is left out of it.
        """
        self._story = story
        self._loaded = loaded
        self._settings = replace(command.settings, count=1)
        self._by_paragraph = by_paragraph
        task = command.task
        if by_paragraph:
            self._parts = self._paragraphs(task)
        else:
            self._parts = revision_parts(story, task, loaded)
        if not self._parts:
            raise TaleloomError("There is no text there to revise.")
        self.done = 0
        self.total = len(self._parts)
        self.made = 0
        self._asked = Styled()  # the text of the part at hand, as the model reads it
        story.subscribe(self._follow)

    @property
    def ending(self) -> str:
        """Says what has come of it."""
        made = f"The model made {counted(self.made, 'suggestion')}"
        if self.done < self.total:
            return f"{made} before it stopped."
        return f"{made}." if self.made else "The model changed nothing."

    def next_input(self) -> TaskInput | None:
        """Copies what the model is to read for the next part, or gives None after the last."""
        while self.done < self.total:
            part = self._parts[self.done]
            self._asked = self._story.passages.styled(part.start, part.end)
            if self._asked.strip() or self.total == 1:
                limit = self._loaded.model.context_limit
                return tasks.task_input(self._story, part, self._settings, limit)
            self.done += 1  # the writer has deleted it
        return None

    @staticmethod
    def answer(turn: Turn, asked: TaskInput) -> str:
        """Has the model revise a part, on any thread. It gives nothing if it is stopped."""
        assert turn.loaded
        request, _ = request_for(turn.loaded, asked)
        return turn.ask(request) or ""

    def keep(self, answer: str) -> None:
        """Makes suggestions of the model's version of the part at hand, as one step."""
        story = self._story
        part = self._parts[self.done]
        self.done += 1
        current = story.passages.styled(part.start, part.end)
        if not answer.strip() or not current.strip():
            return
        typesetter = typesetter_at(story, part.start, part.end)
        revised = styled(typesetter.read(part.opening + answer.strip(), last=True), "model")
        changes = ThreeWay(self._asked, current, revised, finds_moves=False).changes(MODEL)
        self.made += propose(
            story, (_placed(each, part.start) for each in changes), self._outdated(part)
        )

    def close(self) -> None:
        """Stops following the story's edits."""
        self._story.unsubscribe(self._follow)

    def _paragraphs(self, task: Task) -> list[Task]:
        """Gives a task for each paragraph of a range that the model may read."""
        story = self._story
        unread = withheld(story, (task.start, task.end))
        parts = []
        for start, end in readable_parts(task.start, task.end, unread):
            own = tasks.revise(story, task.kind, start, end, task.instruction)
            parts += revision_parts(story, own, self._loaded, by_paragraph=True)
        return parts

    def _outdated(self, part: Task) -> set[str]:
        """Gives the ids of the model's earlier suggestions in a selection that is revised again."""
        earlier = [] if self._by_paragraph else suggestions_of(self._story)
        within = (each for each in earlier if part.start <= each.start and each.end <= part.end)
        return {each.id for each in within if each.author == MODEL}

    def _follow(self, event: StoryEvent) -> None:
        """Moves the parts along with an edit of the text."""
        if isinstance(event, TextEdited) and not event.edit.only_styles:
            edit = event.edit
            self._parts = [
                replace(part, start=edit.shift_start(part.start), end=edit.shift(part.end))
                for part in self._parts
            ]


def _placed(change: Proposed, by: int) -> Proposed:
    """Counts a change of a part in the whole story."""
    struck = tuple((start + by, end + by) for start, end in change.struck)
    return change._replace(struck=struck, position=change.position + by, id="")
