"""One branching history of typing and generation. No step is ever dropped."""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

from taleloom.app.story.history.changes import FieldChange
from taleloom.app.story.history.step_names import step_name
from taleloom.app.text.splices import shared_ends
from taleloom.app.text.styled import joined

Generated = Literal["write", "rewrite", "expand", "shorten", "custom", "describe"]
Kind = Literal[
    "type", "replace", "rename", "script", "format", "comment", "card", "note", "recall",
    "move", "add", "split", "merge", "delete", "retitle", "suggest", "accept", "refuse",
    "returned", "restore", Generated,
]  # fmt: skip
BY_WRITER = tuple(kind for kind in get_args(Kind) if kind not in get_args(Generated))
ROOT = 0  # the empty story

TYPING_PAUSE_SECONDS = 3
LONGEST_TYPING_STEP = 200
NOTING_PAUSE_SECONDS = 30  # a step holds all of a comment or a card, so it takes more keystrokes


class Edit(NamedTuple):
    """One text in the place of another, at a position.

    Its texts may be `Styled`. One that leaves the letters alone only changes their styles.
    """

    start: int
    removed: str
    inserted: str

    @classmethod
    def between(cls, old: str, new: str, start: int = 0) -> "Edit":
        """Gives the smallest single edit from one text to another. Both begin at `start`."""
        head, tail = shared_ends(old, new)
        return cls(start + head, old[head : len(old) - tail], new[head : len(new) - tail])

    @property
    def inverse(self) -> "Edit":
        """The edit that undoes this one."""
        return Edit(self.start, self.inserted, self.removed)

    @property
    def only_styles(self) -> bool:
        """Whether it leaves the letters as they are."""
        return self.removed == self.inserted

    def shift(self, position: int) -> int:
        """Gives where a position is after this edit. Text inserted right at it goes after it."""
        if position <= self.start or self.only_styles:
            return position
        return max(position - len(self.removed), self.start) + len(self.inserted)

    def shift_start(self, position: int) -> int:
        """Gives where a text begins after this edit. Text inserted right at it goes before it."""
        if position == self.start and not self.removed:
            return position + len(self.inserted)
        return self.shift(position)

    def then(self, other: "Edit") -> "Edit | None":
        """Gives one edit for both, if the other goes on typing or deleting where this left off."""
        end = self.start + len(self.inserted)
        if not other.removed and self.inserted and other.start == end:
            return self._replace(inserted=joined([self.inserted, other.inserted]))
        if other.inserted or self.inserted:
            return None
        if other.start + len(other.removed) == self.start:
            return Edit(other.start, joined([other.removed, self.removed]), "")
        if other.start == end:
            return self._replace(removed=joined([self.removed, other.removed]))
        return None


@dataclass
class Step:
    """What one Undo takes back: edits of the text, and changes to notes, lore and the like."""

    id: int
    parent: int
    kind: Kind
    time: float  # when it began; it never changes
    edits: list[Edit]  # in the order they are made
    visited: int = 0  # rises each time a step is entered; Redo takes the child visited last
    changes: list[FieldChange] = field(default_factory=list)

    @property
    def generated(self) -> bool:
        """Whether the model wrote it."""
        return self.kind not in BY_WRITER

    @property
    def description(self) -> str:
        """One line on what it did."""
        return step_name(self.kind, self.edits, self.changes)


@dataclass
class History:
    """The tree of a story's steps, and the step that the story is at."""

    steps: dict[int, Step] = field(default_factory=dict)  # ids rise from 1, in order of time
    current: int = ROOT

    def __post_init__(self) -> None:
        self._children: dict[int, list[Step]] = defaultdict(list)
        for step in self.steps.values():
            self._children[step.parent].append(step)
        self._sealed = len(self.steps)
        self._last_change = 0.0  # when the newest step began or last took a keystroke
        self._visits = max((step.visited for step in self.steps.values()), default=0)

    @property
    def is_whole(self) -> bool:
        """Whether the steps are numbered without gaps, each after its parent."""
        count = len(self.steps)
        in_order = all(0 <= step.parent < id_ <= count for id_, step in self.steps.items())
        return in_order and 0 <= self.current <= count

    def children(self, id_: int) -> list[Step]:
        """Gives the steps that follow a step, the oldest first."""
        return self._children.get(id_, [])

    def add(self, parent: int, kind: Kind, edits: list[Edit]) -> Step:
        """Adds a step after another, without going to it."""
        step = Step(id=len(self.steps) + 1, parent=parent, kind=kind, time=time.time(), edits=edits)
        self._last_change = step.time
        self.steps[step.id] = step
        self._children[parent].append(step)
        return step

    def enter(self, step: Step) -> None:
        """Makes a step the current one, and the one that Redo takes from its parent."""
        self._visits += 1
        self.current = step.id
        step.visited = self._visits

    def seal(self) -> None:
        """Closes every step so far to more keystrokes, so that each stands for one fixed text."""
        self._sealed = len(self.steps)

    def join_typing(self, edit: Edit) -> Step | None:
        """Adds a keystroke to the current step if it belongs to the same burst."""
        step = self._open_step("type", TYPING_PAUSE_SECONDS)
        if not step or "\n" in edit.inserted or step.edits[-1].only_styles:
            return None
        both = step.edits[-1].then(edit)
        if not both or len(both.removed) + len(both.inserted) > LONGEST_TYPING_STEP:
            return None
        step.edits = [*step.edits[:-1], both]
        self._last_change = time.time()
        return step

    def join_metadata(
        self, kind: Kind, edits: list[Edit], changes: list[FieldChange]
    ) -> Step | None:
        """Adds a keystroke to the current step, if that changed the same comment, card or field."""
        if not (step := self._open_step(kind, NOTING_PAUSE_SECONDS)):
            return None
        if step.edits != edits or len(step.changes) != len(changes):
            return None
        joined_changes = [old.then(new) for old, new in zip(step.changes, changes, strict=True)]
        if None in joined_changes:
            return None
        pairs = zip(step.edits, edits, strict=True)
        step.edits = [old._replace(inserted=new.inserted) for old, new in pairs]
        step.changes = list(filter(None, joined_changes))
        self._last_change = time.time()
        return step

    def _open_step(self, kind: Kind, longest_pause: float) -> Step | None:
        """Gives the current step, if it is of this kind and may still take a keystroke."""
        step = self.steps.get(self.current)
        if not step or step.kind != kind or not self._sealed < step.id == len(self.steps):
            return None
        return step if time.time() - self._last_change <= longest_pause else None

    def is_typing(self, longest_pause: float) -> bool:
        """Tells whether the current step is typing that took a key within so many seconds."""
        return self._open_step("type", longest_pause) is not None

    def lineage(self, id_: int) -> Iterator[Step]:
        """Yields a step and those before it, back to the empty story."""
        while id_ != ROOT:
            yield self.steps[id_]
            id_ = self.steps[id_].parent

    def route(self, target: int) -> tuple[list[Step], list[Step]]:
        """Gives the steps to undo, and then those to redo, from the current step to another."""
        here = self.current
        back: list[Step] = []
        forward: list[Step] = []
        while here != target:  # a parent's id is lower than its child's
            if here > target:
                back.append(self.steps[here])
                here = back[-1].parent
            else:
                forward.append(self.steps[target])
                target = forward[-1].parent
        return back, forward[::-1]

    def redo_target(self) -> int | None:
        """Gives the step that Redo goes to: the current one's child that was visited last."""
        children = self.children(self.current)
        return max(children, key=lambda step: (step.visited, step.id)).id if children else None

    @property
    def generated_step(self) -> Step | None:
        """The current step, if the model wrote it."""
        step = self.steps.get(self.current)
        return step if step and step.generated else None

    @property
    def last_passage(self) -> Step | None:
        """The newest step, if the model wrote it, not counting changes to notes and lore."""
        step = next((step for step in self.lineage(self.current) if step.kind != "note"), None)
        return step if step and step.generated else None

    def versions(self) -> list[Step]:
        """Gives the current step and its generated siblings, if it is generated."""
        step = self.generated_step
        return [other for other in self.children(step.parent) if other.generated] if step else []
