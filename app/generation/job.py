"""One request under way: its sequences in the model, and the choice of each next token."""

import random
from dataclasses import dataclass

import numpy as np

from taleloom.app.generation.bans import banned_ids, ids_within_a_word
from taleloom.app.generation.request import Event, Finish, Reading, Request, Turn
from taleloom.app.generation.samplers import sample
from taleloom.app.generation.stream import TextStream
from taleloom.backends.errors import TaleloomError
from taleloom.backends.model import Feed, Floats, Model, Prompt, Sequence


@dataclass
class _Row:
    stream: TextStream
    chance: random.Random
    sequence: Sequence | None = None
    logits: Floats | None = None  # for its next token, once the model has read all before it


class Job:
    """The prompt is read once, into a trunk, and then forked for each alternative.

    Alternatives step together. What each has yet to read follows from the prompt and its tokens, so
    a job can give up its sequences at any point and carry on later, or after another prompt.
    """

    def __init__(self, model: Model, request: Request) -> None:
        self.request = request
        self.reused_tokens = 0
        self._model = model
        seed = request.settings.seed
        self._rows = [
            _Row(
                TextStream(request, index, model.tokenizer),
                random.Random(None if seed is None else f"{seed}/{index}"),
            )
            for index in range(request.settings.count)
        ]
        self.passages = [row.stream.passage for row in self._rows]
        self._banned = banned_ids(model, request.settings)
        self._banned_first = ids_within_a_word(model) if request.space_typed else None
        self._trunk: Sequence | None = None
        self._set_prompt(request.prompt)

    @property
    def finished(self) -> bool:
        return not self._live

    @property
    def token_count(self) -> int:
        return sum(len(passage.tokens) for passage in self.passages)

    @property
    def holds_sequences(self) -> bool:
        return self._trunk is not None or any(row.sequence for row in self._rows)

    def review(self, finish: Finish | None = None) -> list[Event]:
        """Lets the stoppers end passages. With `finish`, all end."""
        events: list[Event] = [e for row in self._live for e in row.stream.review(finish)]
        for row in self._rows:
            if row.stream.passage.finish and row.sequence:
                self._model.close(row.sequence)
                row.sequence = None
        if self.finished:
            self.release()
        return events

    def feeds(self, budget: int) -> list[Feed]:
        """What to read next: at most `budget` tokens, besides one for each row that is writing."""
        if not self.holds_sequences:
            self._trunk = self._model.open(self._prompt)
            if not self.token_count:
                self.reused_tokens = len(self._trunk.tokens)
        if self._trunk:
            unread = self._prompt.tokens[len(self._trunk.tokens) :]
            wanted = len(unread) <= budget and not self.token_count
            return [Feed(self._trunk, unread[:budget], int(wanted))] if budget > 0 else []
        feeds = []
        for row in self._live:
            if row.sequence and row.logits is None:
                read = len(row.sequence.tokens) - len(self._prompt.tokens)
                unread = row.stream.passage.tokens[read:]
                chunk = unread[: max(budget, 1)]
                budget -= len(chunk)
                feeds.append(Feed(row.sequence, chunk, int(chunk == unread)))
        return feeds

    def advance(self, logits: dict[Sequence, Floats]) -> list[Event]:
        """Takes in a step's logits, and samples once every alternative has its own."""
        events: list[Event] = []
        if trunk := self._trunk:
            events.append(Reading(self.request, len(trunk.tokens), len(self._prompt.tokens)))
            if len(trunk.tokens) < len(self._prompt.tokens):
                return events
            first, *others = self._live
            first.sequence, self._trunk = trunk, None
            for row in others:
                row.sequence = self._model.fork(trunk)
                row.logits = logits[trunk].copy() if trunk in logits else None
        for row in self._live:
            if row.sequence in logits:
                row.logits = logits[row.sequence]
        if all(row.logits is not None for row in self._live):
            events += self._write()
        return events

    def release(self) -> None:
        """Closes the job's sequences. If it goes on, it reads them again."""
        for sequence in filter(None, [self._trunk, *(row.sequence for row in self._rows)]):
            self._model.close(sequence)
        self._trunk = None
        for row in self._rows:
            row.sequence = row.logits = None

    @property
    def _live(self) -> list[_Row]:
        return [row for row in self._rows if not row.stream.passage.finish]

    def _set_prompt(self, prompt: Prompt) -> None:
        room = self._model.context_limit - self.request.settings.tokens
        if not 0 < len(prompt.tokens) <= room:
            raise TaleloomError(
                f"A prompt of {len(prompt.tokens):,} tokens cannot be used: "
                f"there is room for 1 to {max(room, 0):,} beside the passage."
            )
        self._prompt = prompt
        self._prompt_array = np.array(prompt.tokens, np.intp)

    def _write(self) -> list[Event]:
        turn = self._run_hooks() if self.request.hooks else None
        events: list[Event] = []
        for row in self._live:
            finish = self._add_token(row) or ("halted" if turn and turn.halt else None)
            events += row.stream.review(finish)
        if turn and turn.prompt != self._prompt:
            self.release()
            self._set_prompt(turn.prompt)
        return events

    def _run_hooks(self) -> Turn:
        table = np.zeros((len(self._rows), self._model.vocabulary_size), np.float32)
        for index, row in enumerate(self._rows):
            if row.logits is not None:
                table[index] = row.logits
        padding = [min(self._model.tokenizer.eos_ids, default=0)]
        width = max(len(passage.tokens) for passage in self.passages)
        generated = [p.tokens + padding * (width - len(p.tokens)) for p in self.passages]
        turn = Turn(table, generated, self._prompt)
        for hook in self.request.hooks:
            hook(turn)
        for row, logits in zip(self._rows, turn.logits, strict=True):
            row.logits = None if row.stream.passage.finish else logits
        return turn

    def _add_token(self, row: _Row) -> Finish | None:
        logits, row.logits = row.logits, None
        assert logits is not None
        written = row.stream.passage.tokens
        logits[self._banned] = -np.inf
        if not written and self._banned_first is not None:
            logits[self._banned_first] = -np.inf
        history = np.concatenate([self._prompt_array, np.array(written, np.intp)])
        token = sample(logits, history, self.request.settings, row.chance.random())
        if token is None:
            return "banned"
        if token in self._model.tokenizer.eos_ids:
            return "eos"
        row.stream.add(token)
        return None
