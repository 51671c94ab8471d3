"""Carries a task's alternatives into the story as they are written."""

from copy import deepcopy
from dataclasses import replace

from taleloom.app.generation.probabilities import TokenProbabilities
from taleloom.app.saving.keys import direction_key
from taleloom.app.story.events import StoryEvent, TextEdited
from taleloom.app.story.history.steps import Edit, Step
from taleloom.app.story.story import Story
from taleloom.app.text.prose import joins
from taleloom.app.text.styled import joined
from taleloom.app.writing.passage.staying_out import StayingOut
from taleloom.app.writing.passage.tasks import Task
from taleloom.app.writing.passage.typesetting import Typesetter, typesetter_at

TYPING_PAUSE_SECONDS = 1.0


class Alternatives:
    """The alternatives of one task, as they stand in the story while they are written.

    Each alternative is a step of the history from its first word, picked or not. The writer may
    type meanwhile. The picked one then waits for a pause, so that the typing stays one step, and
    goes on in a new step where the typing has moved it.
    """

    def __init__(self, story: Story, task: Task, count: int) -> None:
        self.texts: list[str] = []  # as the page has them
        self.order: list[int] = []  # their indexes; once all are written, the best comes first
        self.picked: int | None = None
        self._story = story
        self._task = task
        self.start = task.start  # of what will be replaced, or else of what has been written
        self.end = task.end
        self._parent = story.history.current
        self._original = Edit(task.start, story.passages.styled(task.start, task.end), "")
        self._typesetter = typesetter_at(story, task.start, task.end)
        self._staying_out = StayingOut(story, task.start)
        self._typesetters: list[Typesetter] = []
        following = story.passages.slice(task.end, min(task.end + 1, story.length))
        self._needs_space = task.kind == "write" and joins("a", following or " ")
        self._steps: list[Step | None] = []
        self._shown = False
        self._held_text = ""  # while the writer types
        self._held_considered: list[TokenProbabilities] = []
        story.history.seal()
        story.subscribe(self._follow)
        self.expect(count)

    def expect(self, count: int) -> None:
        """Sets the number of alternatives, which a script may change before the first word."""
        if count != len(self.texts):
            self.texts = [""] * count
            self.order = list(range(count))
            self._steps = [None] * count
            self._typesetters = [deepcopy(self._typesetter) for _ in range(count)]
            self.picked = 0 if count == 1 else None

    def considered(self, index: int, text: str) -> list[TokenProbabilities]:
        """Gives the probabilities of the tokens with which both an alternative and `text` begin."""
        step = self._steps[index] if index < len(self._steps) else None
        if not step:
            return []
        tokens = self._story.considered(step)[1:]  # the first is the task's opening
        at = 0
        for count, token in enumerate(tokens):
            if not text.startswith(token.text, at):
                return tokens[:count]
            at += len(token.text)
        return tokens

    def receive(
        self, index: int, text: str, considered: list[TokenProbabilities], last: bool = False
    ) -> None:
        """Adds the next piece of an alternative to the story, at once or when typing pauses."""
        if not self._shown or index != self.picked:
            self._add(index, text, considered, last)
            return
        self._held_text += text
        self._held_considered += considered
        if last or not self._story.history.is_typing(TYPING_PAUSE_SECONDS):
            self.release(last)

    def release(self, last: bool = False) -> None:
        """Adds the words that have waited for a pause in the typing."""
        text = self._held_text
        considered = self._held_considered
        self._held_text = ""
        self._held_considered = []
        if text or considered or last:
            self._add(self.picked or 0, text, considered, last)

    def _add(self, index: int, text: str, considered: list[TokenProbabilities], last: bool) -> None:
        """Typesets a piece, and adds it to its alternative's step, which the first one begins."""
        step = self._steps[index]
        if step is None:
            if not text:
                return
            step = self._story.propose(self._parent, self._task.kind, self._original)
            self._steps[index] = step
            self._note_direction(step)
            text = self._task.opening + text
            considered = [TokenProbabilities(self._task.opening, 1, []), *considered]
        typesetter = self._typesetters[index]
        text = typesetter.read(text, last)
        if last and (closing := self._closing_after(self.texts[index] + text)):
            text = joined([text, typesetter.read(closing, last)])
        if text or considered:
            text = self._staying_out.marked(self.texts[index], text)
            self.texts[index] = joined([self.texts[index], text])
            self._extend(index, step, text, considered)

    def _closing_after(self, passage: str) -> str:
        """Gives the line breaks or the space that a finished passage lacks before what follows."""
        if not passage:
            return ""
        gap = passage[len(passage.rstrip()) :]
        if missing_breaks := self._task.closing[gap.count("\n") :]:
            return missing_breaks
        return " " if self._needs_space and not gap else ""

    def _extend(
        self, index: int, step: Step, text: str, considered: list[TokenProbabilities]
    ) -> None:
        """Adds text to an alternative's step, or to a new one if the writer has typed since."""
        story = self._story
        if not self._shown or index != self.picked:
            story.extend(step, text, considered)
            if index == self.picked:
                self._show(index, step)
            return
        start = self.start  # the edit below moves both
        end = self.end
        if step.id == story.history.current and not story.history.children(step.id):
            story.extend(step, text, considered)
        else:
            self._steps[index] = self._put_on_page(end, end, text, considered)
        self.start = start
        self.end = end + len(text)

    def as_set(self, text: str) -> str:
        """Gives the plain words that the page would have of a whole passage."""
        return str(deepcopy(self._typesetter).read(text, last=True))

    def pick(self, index: int) -> None:
        """Puts one alternative on the page. If it is still being written, it goes on there."""
        if self.picked is None:
            self.picked = index
            if step := self._steps[index]:
                self._show(index, step)

    @property
    def can_take_back(self) -> bool:
        """Whether none of the writer's words lie within the alternative that is on the page."""
        if not self._shown:
            return True
        return self._story.passages.slice(self.start, self.end) == self.texts[self.picked or 0]

    def take_back(self) -> Task:
        """Takes the picked alternative off the page, and gives the task that would write it anew.

        What was typed since stays.
        """
        story = self._story
        start = self.start
        end = self.end
        step = self._steps[self.picked or 0]
        if self._shown and step:
            if step.id == story.history.current and len(step.edits[0].inserted) == end - start:
                story.undo()
            else:
                story.replace_all([(start, end)], joined([self._original.removed]))
            end = start + len(self._original.removed)
        return replace(self._task, start=start, end=end)

    def close(self) -> None:
        """Stops following the story's edits."""
        self._story.unsubscribe(self._follow)

    def _show(self, index: int, step: Step) -> None:
        """Puts all that an alternative has so far on the page, for the first time."""
        story = self._story
        start = self.start
        text = self.texts[index]
        if story.history.current == self._parent:
            story.go_to(step.id)
        else:
            if story.passages.slice(start, self.end) != self._original.removed:
                # What the writer has retyped since is theirs, and is not replaced.
                start = self.end
                self._original = Edit(start, "", "")
            self._steps[index] = self._put_on_page(start, self.end, text, story.considered(step))
        self._shown = True
        self.start = start
        self.end = start + len(text)

    def _put_on_page(
        self, start: int, end: int, text: str, considered: list[TokenProbabilities]
    ) -> Step:
        """Replaces a range with the model's text in a new step, and gives that step."""
        story = self._story
        edit = Edit(start, story.passages.styled(start, end), "")
        step = story.propose(story.history.current, self._task.kind, edit)
        self._note_direction(step)
        story.extend(step, text, considered)
        story.go_to(step.id)
        return step

    def _note_direction(self, step: Step) -> None:
        """Stores the task's beat, bridge or instruction with a step, for a later retry."""
        if direction := self._task.direction:
            self._story.store(direction_key(step.id), direction)

    def _follow(self, event: StoryEvent) -> None:
        """Moves the passage's range along with an edit of the text."""
        if not isinstance(event, TextEdited):
            return
        edit = event.edit
        has_begun = self.start < self.end
        self.start = edit.shift_start(self.start) if has_begun else edit.shift(self.start)
        self.end = edit.shift(self.end)
