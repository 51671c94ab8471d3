"""One request under way: its sequences in the model, and how its alternatives advance."""

import random
from dataclasses import dataclass, field, replace
from itertools import zip_longest

import numpy as np

from taleloom.app.generation.bans import PhraseBans
from taleloom.app.generation.chooser import Chooser
from taleloom.app.generation.request import Event, Finish, Reading, Request, Turn, padded_rows
from taleloom.app.generation.stream import TextStream
from taleloom.backends.errors import TaleloomError
from taleloom.backends.model import Feed, Floats, Model, Prompt, Sequence
from taleloom.backends.prefixes import common_length

MAX_BACKTRACKS = 1000  # for one passage


@dataclass
class _Row:
    stream: TextStream
    chance: random.Random
    sequence: Sequence | None = None
    logits: Floats | None = None  # for its next token, once the model has read all before it
    refused: dict[int, list[int]] = field(default_factory=dict)  # by position, after backtracks
    backtracks: int = 0


class Job:
    """The prompt is read once, into a trunk, and then forked for each alternative.

    Alternatives step together. What each has yet to read follows from the prompt and its tokens, so
    a job can give up its sequences at any point and carry on later, or after another prompt.
    """

    def __init__(self, model: Model, request: Request) -> None:
        self.request = request
        self.reused_tokens = 0
        self.failure: TaleloomError | None = None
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
        self._chooser = Chooser(model, request)
        self._bans = PhraseBans(request.settings.ban) if request.settings.ban else None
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
        events: list[Event] = self._show([finish] * len(self._live))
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
            wanted = len(unread) <= budget
            return [Feed(self._trunk, unread[:budget], int(wanted))] if budget > 0 else []
        feeds = []
        for row in self._live:
            if row.sequence and row.logits is None:
                read = len(row.sequence.tokens) - len(self._prompt.tokens)
                written = row.stream.passage.tokens
                unread = written[read:] if read >= 0 else self._prompt.tokens[read:] + written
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
            for row in self._live:
                row.logits = None if row.stream.passage.tokens else logits[trunk].copy()
            logits = {}
        for row in self._live:
            if row.sequence in logits:
                row.logits = logits[row.sequence]
        if all(row.logits is not None for row in self._live):
            try:
                events += self._write()
            except TaleloomError as error:  # a hook's doing, which is no other request's concern
                self.failure = error
                events += self.review("stopped")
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
        room = self._model.context_limit - self.request.settings.most_tokens
        if not 0 < len(prompt.tokens) <= room:
            raise TaleloomError(
                f"A prompt of {len(prompt.tokens):,} tokens cannot be used: "
                f"there is room for 1 to {max(room, 0):,} beside the passage."
            )
        self._prompt = prompt
        self._prompt_array = np.array(prompt.tokens, np.intp)

    def _write(self) -> list[Event]:
        turn = self._run_hooks() if self.request.hooks else None
        finishes = [self._add_token(row) for row in self._live]
        if self._bans:
            finishes = self._backtrack(self._bans, finishes)
        for index, row in enumerate(self._live):
            if turn and (turn.halt or row.stream.passage.index in turn.stopped_rows):
                finishes[index] = finishes[index] or "halted"
        events = self._show(finishes)
        if turn and turn.prompt != self._prompt:
            self.release()
            self._set_prompt(turn.prompt)
        return events

    def _run_hooks(self) -> Turn:
        table = np.zeros((len(self._rows), self._model.vocabulary_size), np.float32)
        for index, row in enumerate(self._rows):
            if row.logits is not None:
                table[index] = row.logits
        turn = Turn(table, padded_rows(self.passages, self._model.tokenizer.eos_ids), self._prompt)
        for hook in self.request.hooks:
            hook(turn)
        if turn.settings:
            self._chooser = Chooser(self._model, replace(self.request, settings=turn.settings))
        for row in self._live:
            passage = row.stream.passage
            row.logits, tokens = turn.logits[passage.index], turn.generated[passage.index]
            if (kept := common_length(tokens, passage.tokens)) < len(passage.tokens):
                row.stream.replace(kept, tokens[kept : len(passage.tokens)])
                if row.sequence:
                    self._model.rewind(row.sequence, len(self._prompt.tokens) + kept)
        return turn

    def _add_token(self, row: _Row) -> Finish | None:
        logits, row.logits = row.logits, None
        assert logits is not None
        written = row.stream.passage.tokens
        logits[row.refused.get(len(written), [])] = -np.inf
        token, odds = self._chooser.choose(logits, self._prompt_array, written, row.chance.random)
        if token is None:
            return "banned"
        if token in self._model.tokenizer.eos_ids:
            return "eos"
        row.stream.add(token, odds)
        return None

    def _backtrack(self, bans: PhraseBans, finishes: list[Finish | None]) -> list[Finish | None]:
        """Takes back banned phrases, and refuses the first token of each at that position."""
        live, lengths = self._live, []
        for index, row in enumerate(live):
            written = row.stream.passage.tokens
            length = row.stream.first_banned(bans)
            if finishes[index] == "banned" and len(written) > row.stream.settled_tokens:
                length = len(written) - 1  # a dead end: the token before it must go too
            if length is not None:
                row.backtracks += 1
                row.refused.setdefault(length, []).append(written[length])
                finishes[index] = "banned" if row.backtracks > MAX_BACKTRACKS else None
                self._rewind(row, length)
                lengths.append(length)
        if lengths and self.request.hooks:  # a hook's table has rows of one length
            for row, finish in zip(live, finishes, strict=True):
                if not finish:
                    self._rewind(row, max(min(lengths), row.stream.settled_tokens))
        return finishes

    def _rewind(self, row: _Row, length: int) -> None:
        row.stream.rewind(length)
        row.refused = {at: tokens for at, tokens in row.refused.items() if at <= length}
        if row.sequence:  # one token further, to be fed again for its logits
            self._model.rewind(row.sequence, len(self._prompt.tokens) + length - 1)

    def _show(self, finishes: list[Finish | None]) -> list[Event]:
        live, bans = self._live, self._bans
        safe = [row.stream.safe_tokens(bans) for row in live] if bans else []
        if safe and self.request.hooks:
            safe = [min(safe)] * len(safe)
        shown = zip_longest(live, finishes, safe)
        return [
            event for row, finish, tokens in shown for event in row.stream.review(finish, tokens)
        ]
