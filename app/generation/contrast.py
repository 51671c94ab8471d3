"""For guidance, each alternative is also read after another prompt, in the same steps."""

from dataclasses import dataclass

from taleloom.app.generation.healing import MOST_TOKENS
from taleloom.app.generation.request import Completion, Guidance
from taleloom.backends.interface.model import Feed, Floats, Model, Prompt, Sequence
from taleloom.backends.interface.prefixes import common_length


@dataclass
class _Shadow:
    """The sequence that reads one alternative after the other prompt."""

    sequence: Sequence
    logits: Floats | None = None


class Contrast:
    """The second reading of a guided request's alternatives.

    As in a job, the prompt is read once, into a trunk, and then forked.
    """

    def __init__(self, model: Model, guidance: Guidance, unguided: int = 0) -> None:
        self._model = model
        self._guidance = guidance
        self._unguided = unguided
        self._prompt = guidance.contrast.tokens
        self._shared = max(0, len(self._prompt) - MOST_TOKENS - 1)  # whatever healing backs over
        self._trunk: Sequence | None = None
        self._shadows: dict[int, _Shadow] = {}
        self._waiting: set[int] = set()

    def begin(self, read: Sequence) -> None:
        """Starts the trunk from what it shares with a sequence that has read the real prompt."""
        alike = min(common_length(read.tokens, self._prompt), self._shared)
        self._trunk = self._model.fork(read) if alike else self._model.open(Prompt([]))
        self._model.rewind(self._trunk, alike)
        self._waiting = set()

    def is_needed(self, passage: Completion) -> bool:
        """Tells whether guidance still applies to a passage."""
        return passage.index >= self._unguided and self._guidance.is_needed(passage.text)

    def feeds(self, rows: list[tuple[Completion, int]], budget: int) -> list[Feed]:
        """Lists what the model must read next, within a budget of tokens.

        Each row that is writing comes with how many of the prompt's tokens it backed over.
        """
        assert self._trunk
        rows = [(passage, backed) for passage, backed in rows if self.is_needed(passage)]
        self._waiting = {passage.index for passage, _ in rows}
        for index in self._shadows.keys() - self._waiting:
            self._drop(self._shadows.pop(index).sequence)
        unread = self._prompt[len(self._trunk.tokens) : self._shared]
        if rows and unread:
            return [Feed(self._trunk, unread[:budget], 0)] if budget > 0 else []
        feeds = []
        for passage, backed in rows:
            if passage.index not in self._shadows:
                self._shadows[passage.index] = _Shadow(self._model.fork(self._trunk))
            shadow = self._shadows[passage.index]
            wanted = self._prompt[self._shared : len(self._prompt) - backed] + passage.tokens
            read = shadow.sequence.tokens[self._shared :]
            if read == wanted and shadow.logits is not None:
                continue
            kept = min(common_length(read, wanted), len(wanted) - 1)
            if kept < len(read):
                self._model.rewind(shadow.sequence, self._shared + kept)
            chunk = wanted[kept:][: max(budget, 1)]
            shadow.logits = None
            budget -= len(chunk)
            feeds.append(Feed(shadow.sequence, chunk, wanted=int(chunk == wanted[kept:])))
        return feeds

    def take(self, logits: dict[Sequence, Floats]) -> None:
        """Keeps those of a step's logits that belong to its own sequences."""
        for shadow in self._shadows.values():
            if shadow.sequence in logits:
                shadow.logits = logits[shadow.sequence][-1]

    @property
    def is_ready(self) -> bool:
        """Whether every guided passage has its second logits."""
        shadows = (self._shadows.get(index) for index in self._waiting)
        return all(shadow and shadow.logits is not None for shadow in shadows)

    def steer(self, passage: Completion, logits: Floats) -> None:
        """Changes a passage's logits in place by its second logits, which are then used up."""
        shadow = self._shadows.get(passage.index)
        if shadow and shadow.logits is not None:
            self._guidance.steer(passage.text, logits, shadow.logits)
            shadow.logits = None

    def release(self) -> None:
        """Closes all of its sequences."""
        if self._trunk:
            self._drop(self._trunk)
        for shadow in self._shadows.values():
            self._drop(shadow.sequence)
        self._trunk = None
        self._shadows = {}

    def _drop(self, sequence: Sequence) -> None:
        """Empties a sequence and closes it.

        It must not take the place in the cache of a text that will be read again.
        """
        self._model.rewind(sequence, 0)
        self._model.close(sequence)
