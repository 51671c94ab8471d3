"""Carries a task's alternatives into the story as they are written."""

from taleloom.app.generation.considered import Considered
from taleloom.app.story.history import Edit, Step
from taleloom.app.story.story import Story
from taleloom.app.writing.tasks import Task


class Drafts:
    """Each alternative is a step of the history from its first word, picked or not.

    The writer may type meanwhile. The picked one then goes on in a new step, at the place that the
    typing has moved it to.
    """

    def __init__(self, story: Story, task: Task, count: int) -> None:
        self.task = task
        self.texts = [task.opening] * count
        self.picked: int | None = None
        self.span = (task.start, task.end)  # what will be replaced, or else what has been written
        self._story = story
        self._parent = story.history.current
        self._original = Edit(task.start, story.passages.slice(task.start, task.end), "")
        self._steps: list[Step | None] = [None] * count
        self._landed = False
        story.watchers.append(self._follow)
        if count == 1:
            self.pick(0)

    def receive(self, index: int, text: str, considered: list[Considered]) -> None:
        text = text.replace("\r", "")
        self.texts[index] += text
        step = self._steps[index]
        if step is None and text:
            step = self._steps[index] = self._story.propose(
                self._parent, self.task.kind, self._original
            )
            opening = self.task.opening
            text, considered = opening + text, [Considered(opening, 1, []), *considered]
        if step is None:
            return
        if self._landed and index == self.picked:
            if step.id != self._story.history.current or self._story.history.children(step.id):
                step = self._steps[index] = self._start_on_page(
                    self.span[1], self.span[1], text, considered
                )
            else:
                self._extend_on_page(step, text, considered)
            return
        self._story.extend(step, text, considered)
        if index == self.picked:
            self._land(step)

    def pick(self, index: int) -> None:
        """Puts one alternative on the page. If it is still being written, it goes on there."""
        if self.picked is None:
            self.picked = index
            if step := self._steps[index]:
                self._land(step)

    def retry_task(self) -> Task | None:
        """The same task, if nothing of it is on the page and so nothing need be taken back."""
        return None if self._landed else Task(self.task.kind, *self.span, self.task.opening)

    def close(self) -> None:
        if self._follow in self._story.watchers:
            self._story.watchers.remove(self._follow)

    def _land(self, step: Step) -> None:
        assert self.picked is not None
        (start, end), text = self.span, step.edits[0].inserted
        if self._story.history.current == self._parent:
            self._story.go_to(step.id)
        else:
            # What the writer has retyped since is theirs, and is not replaced.
            start = (
                start if self._story.passages.slice(start, end) == self._original.removed else end
            )
            self._steps[self.picked] = self._start_on_page(
                start, end, text, self._story.considered(step)
            )
        self._landed, self.span = True, (start, start + len(text))

    def _start_on_page(self, start: int, end: int, text: str, considered: list[Considered]) -> Step:
        story, first = self._story, self.span[0]
        step = story.propose(
            story.history.current, self.task.kind, Edit(start, story.passages.slice(start, end), "")
        )
        story.extend(step, text, considered)
        story.go_to(step.id)
        self.span = (first, start + len(text))
        return step

    def _extend_on_page(self, step: Step, text: str, considered: list[Considered]) -> None:
        start, end = self.span
        self._story.extend(step, text, considered)
        self.span = (start, end + len(text))

    def _follow(self, edit: Edit) -> None:
        self.span = (edit.shift(self.span[0]), edit.shift(self.span[1]))
