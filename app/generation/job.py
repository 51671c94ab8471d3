"""One request under way: its sequences in the model, and how its alternatives advance."""

from dataclasses import replace
from itertools import zip_longest

import numpy as np

from taleloom.app.generation.alternative import Alternative
from taleloom.app.generation.bans import Bans
from taleloom.app.generation.contrast import Contrast
from taleloom.app.generation.healing import MOST_TOKENS, Healing, boundaries_for, tokens_with_logits
from taleloom.app.generation.request import Event, Finish, HookStep, Reading, Request, padded_rows
from taleloom.app.generation.samplers import GREEDY_BELOW
from taleloom.app.generation.speculation.speculator import Speculation, Speculator
from taleloom.app.generation.token_sampler import TokenSampler
from taleloom.backends.interface.model import Feed, Floats, Model, Prompt, Sequence
from taleloom.backends.interface.prefixes import common_length
from taleloom.backends.system.errors import TaleloomError

MAX_BACKTRACKS = 1000  # for one passage


class Job:
    """One request under way on a local model.

    The prompt is read once, into a trunk, and then forked for each alternative. Alternatives step
    together. What each has yet to read follows from the prompt and its tokens, so a job can give up
    its sequences at any point and carry on later, or after another prompt.
    """

    def __init__(
        self, model: Model, request: Request, speculator: Speculator | None = None
    ) -> None:
        self.request = request
        self.reused_tokens = 0
        self.failure: TaleloomError | None = None
        self.in_background = request.in_background
        self.needs_no_pass = False  # for its next step
        self._model = model
        self._rows = [Alternative(model, request, i) for i in range(request.settings.count)]
        self.passages = [row.passage for row in self._rows]
        self._sampler = TokenSampler(model, request)
        self._bans = Bans(request)
        self._trunk: Sequence | None = None
        self._contrast: Contrast | None = None
        if request.guidance:
            self._contrast = Contrast(model, request.guidance, request.unguided)
        self._set_prompt(request.prompt)
        # The ways to heal the prompt's end, until each row has chosen one.
        self._boundaries = boundaries_for(model, request, self._sampler.banned)
        end_ids = model.tokenizer.end_ids
        self._speculation = None
        if speculator and (speculator.drafter or request.is_answer):  # new prose seldom repeats
            self._speculation = Speculation(speculator, request, end_ids)

    @property
    def guesses(self) -> tuple[int, int]:
        """How many guesses were checked, and how many of them were right."""
        made = self._speculation
        return (made.drafted, made.accepted) if made else (0, 0)

    @property
    def finished(self) -> bool:
        """Whether every passage has ended."""
        return not self._live

    @property
    def token_count(self) -> int:
        """The tokens written so far, in all passages."""
        return sum(len(passage.tokens) for passage in self.passages)

    @property
    def holds_sequences(self) -> bool:
        """Whether it takes any room in the model's cache."""
        return self._trunk is not None or any(row.sequence for row in self._rows)

    def review(self, finish: Finish | None = None) -> list[Event]:
        """Lets the stoppers end passages, and gives the events. With `finish`, all end."""
        events: list[Event] = self._show([finish] * len(self._live))
        for row in self._rows:
            if row.passage.finish:
                row.release()
        if self.finished:
            self.release()
        return events

    def feeds(self, budget: int) -> list[Feed]:
        """Lists what to read next: at most `budget` tokens, and one for each writing row."""
        tokens = self._prompt.tokens
        wanted = tokens_with_logits(self._boundaries)
        if not self.holds_sequences:
            self._trunk = self._model.open(Prompt(tokens[: len(tokens) - wanted + 1]))
            if not self.token_count:
                self.reused_tokens = len(self._trunk.tokens)
        if self._trunk:
            unread = tokens[len(self._trunk.tokens) :]
            if len(unread) <= budget:
                return [Feed(self._trunk, unread, wanted)]
            chunk = unread[:-wanted][: max(budget, 0)]
            return [Feed(self._trunk, chunk, 0)] if chunk else []
        feeds = []
        for row in self._live:
            if row.sequence and row.logits is None:
                unread = row.unread(tokens)
                chunk = unread[: max(budget, 1)]
                budget -= len(chunk)
                feeds.append(Feed(row.sequence, chunk, int(chunk == unread)))
        if self._contrast:
            rows = [(row.passage, len(tokens) - row.start) for row in self._live]
            feeds += self._contrast.feeds(rows, budget)
        return feeds

    def with_guesses(self, feed: Feed) -> Feed | None:
        """Adds guesses to a feed that has the pass to itself, or gives None if it is no time to."""
        row, *others = self._live
        is_writing = (
            row.tokens and feed.sequence is row.sequence and feed.wanted == len(feed.tokens) == 1
        )
        if not self._speculation or others or not is_writing or self._is_steered(row):
            return None
        guesses = self._speculation.guesses(row, self._prompt_array[: row.start], self._sampler)
        longer = Feed(
            feed.sequence, feed.tokens + guesses, wanted=1 + len(guesses), tentative=len(guesses)
        )
        return longer if self._model.reserve([longer]) else feed

    def note_pass(self, feed: Feed, seconds: float) -> None:
        """Tells the speculation how long the pass with this feed took."""
        if self._speculation:
            self._speculation.note_pass(feed.tentative, seconds)

    def advance(self, logits: dict[Sequence, Floats]) -> list[Event]:
        """Takes in a step's logits, and samples once every alternative has its own."""
        events: list[Event] = []
        self.needs_no_pass = False
        if trunk := self._trunk:
            events.append(Reading(self.request, len(trunk.tokens), len(self._prompt.tokens)))
            if len(trunk.tokens) < len(self._prompt.tokens):
                return events
            first, *others = self._live
            first.sequence = trunk
            self._trunk = None
            for row in others:
                row.sequence = self._model.fork(trunk)
            if self._contrast:
                self._contrast.begin(trunk)
            self._begin(logits[trunk])
            if any(map(self._is_steered, self._live)):
                return events  # it has yet to read its own prompt
            logits = {}
        for row in self._live:
            if row.sequence in logits:
                row.logits, *row.foreseen = logits[row.sequence]
        if self._contrast:
            self._contrast.take(logits)
        is_ready = not self._contrast or self._contrast.is_ready
        if is_ready and all(row.logits is not None for row in self._live):
            try:
                events += self._write()
            except TaleloomError as error:  # a hook's doing, which is no other request's concern
                self.failure = error
                events += self.review("stopped")
        return events

    def release(self) -> None:
        """Closes the job's sequences. If it goes on, it reads them again."""
        if self._trunk:
            self._model.close(self._trunk)
        self._trunk = None
        self.needs_no_pass = False
        for row in self._rows:
            row.release()
        if self._contrast:
            self._contrast.release()

    def give_up_guidance(self) -> bool:
        """Drops the guidance to make room in the cache, and tells whether there was any."""
        if self._contrast is None:
            return False
        self.release()
        self._contrast = None
        return True

    @property
    def _live(self) -> list[Alternative]:
        """The alternatives that are still being written."""
        return [row for row in self._rows if not row.passage.finish]

    def _is_steered(self, row: Alternative) -> bool:
        """Tells whether guidance applies to an alternative's next token."""
        return bool(self._contrast and self._contrast.is_needed(row.passage))

    def _begin(self, logits: Floats) -> None:
        """Has each row, after the whole prompt, choose whether to back over its end."""
        if ways := self._boundaries:
            healing = Healing(ways, self._prompt.tokens, logits, self._model.tokenizer.pieces)
            # A hook's rows all begin at one place.
            greedy = self.request.settings.temperature < GREEDY_BELOW or bool(self.request.hooks)
            for row in self._live:
                row.back_up(healing.choose(row.chance_at(-1), greedy=greedy))
            self._boundaries = []
        for row in self._live:
            backed = len(self._prompt.tokens) - row.start
            is_ready = backed < len(logits) and not row.tokens
            row.logits = logits[-1 - backed].copy() if is_ready else None
            if backed:
                row.unread_from(0 if is_ready else -1)

    def _set_prompt(self, prompt: Prompt) -> None:
        """Makes the passages follow this prompt, if there is room for it."""
        self.request.check_room(prompt, self._model.context_limit)
        self._prompt = prompt
        self._prompt_array = np.array(prompt.tokens, np.intp)
        for row in self._rows:
            row.prompt_length = len(prompt.tokens)

    def _write(self) -> list[Event]:
        """Samples one token for each live row, through guidance, hooks, healing and bans."""
        for row in self._live:
            if self._contrast and row.logits is not None:
                self._contrast.steer(row.passage, row.logits)
        step = self._run_hooks() if self.request.hooks else None
        if stuck := [row for row in self._live if not row.can_heal()]:
            for row in self._live:  # all take this step again, so that no hook acts twice on one
                row.rewind(len(row.tokens))
                row.logits = None
            for row in stuck:
                row.back_up(None)
                row.refused = {}
            return []
        finishes = [self._add_token(row) for row in self._live]
        if self._bans:
            finishes = self._backtrack(self._bans, finishes)
        for index, row in enumerate(self._live):
            if step and (step.halt or row.passage.index in step.stopped_rows):
                finishes[index] = finishes[index] or "halted"
        events = self._show(finishes)
        if step and step.prompt != self._prompt:
            self.release()
            self._contrast = None  # it was made for the old prompt
            if step.prompt.tokens[-MOST_TOKENS:] != self._prompt.tokens[-MOST_TOKENS:]:
                for row in self._rows:
                    row.boundary = None
            self._set_prompt(step.prompt)
        for row in self._live:
            row.look_ahead(may_use=not self._is_steered(row))
            self.needs_no_pass = row.logits is not None
        if self._speculation and not self.needs_no_pass:
            self._speculation.drop_guesses()
        return events

    def _run_hooks(self) -> HookStep:
        """Shows all rows to the hooks as one table, and applies what they change."""
        table = np.zeros((len(self._rows), self._model.vocabulary_size), np.float32)
        for index, row in enumerate(self._rows):
            if row.logits is not None:
                table[index] = row.logits
        generated = padded_rows(self.passages, self._model.tokenizer.eos_ids)
        step = HookStep(table, generated, self._prompt)
        for hook in self.request.hooks:
            hook(step)
        if step.settings:
            self._sampler = TokenSampler(self._model, replace(self.request, settings=step.settings))
        for row in self._live:
            passage = row.passage
            row.logits = step.logits[passage.index]
            tokens = step.generated[passage.index]
            kept = common_length(tokens, passage.tokens)
            if kept < len(passage.tokens):
                row.unread_from(kept)
                if row.boundary and tokens[0] not in row.boundary.allowed:
                    row.back_up(None)
                row.stream.replace(kept, tokens[kept : len(passage.tokens)])
        return step

    def _add_token(self, row: Alternative) -> Finish | None:
        """Samples a row's next token and adds it, or gives the reason why the row ends."""
        logits = row.logits
        row.logits = None
        assert logits is not None
        written = row.tokens
        logits[row.refused.get(len(written), [])] = -np.inf
        prompt = self._prompt_array[: row.start]
        may_end = bool(self.request.may_end and self.request.may_end(row.passage.text))
        chance = row.chance_at(len(written))
        token, odds = self._sampler.choose(logits, prompt, written, chance, may_end=may_end)
        if token is None:
            return "banned"
        if self._speculation:
            self._speculation.note_token(token)
        if token in self._model.tokenizer.end_ids:
            return "eos"
        row.stream.add(token, odds)
        return None

    def _backtrack(self, bans: Bans, finishes: list[Finish | None]) -> list[Finish | None]:
        """Takes back banned phrases, and refuses the first token of each at that position."""
        live = self._live
        lengths = []
        for index, row in enumerate(live):
            written = row.tokens
            length = row.stream.first_banned(bans)
            if finishes[index] == "banned" and len(written) > row.stream.settled_tokens:
                length = len(written) - 1  # a dead end: the token before it must go too
            if length is not None:
                row.backtracks += 1
                row.refused.setdefault(length, []).append(written[length])
                finishes[index] = "banned" if row.backtracks > MAX_BACKTRACKS else None
                row.rewind(length)
                lengths.append(length)
        if lengths and self.request.hooks:  # a hook's table has rows of one length
            for row, finish in zip(live, finishes, strict=True):
                if not finish:
                    row.rewind(max(min(lengths), row.stream.settled_tokens))
        return finishes

    def _show(self, finishes: list[Finish | None]) -> list[Event]:
        """Gives each live row's new text, as far as no ban can take it back."""
        live = self._live
        bans = self._bans
        safe = [row.stream.safe_tokens(bans) for row in live] if bans else []
        if safe and self.request.hooks:
            safe = [min(safe)] * len(safe)
        shown = zip_longest(live, finishes, safe)
        return [event for row, finish, most in shown for event in row.stream.review(finish, most)]
