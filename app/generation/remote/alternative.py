"""One passage that a server writes."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise

from taleloom.app.generation.bans import Bans
from taleloom.app.generation.probabilities import TokenProbabilities
from taleloom.app.generation.remote.rules import Rules
from taleloom.app.generation.request import Finish, Request, Written
from taleloom.app.generation.stream import TextStream
from taleloom.backends.interface.server import Chunk, Odds, ServerModel, Stream
from taleloom.backends.tokenizer.base import starts_in

CHARACTER_TOKENS = 4  # the most that one character takes
MAX_BACKTRACKS = 200  # for one passage; each costs two requests
UNBIASED_TRIES = 8  # where a token cannot be banned, and only another seed may avoid it
TRIES_FOR_A_WORD = 16  # after a space that the writer typed


class _ServedStream(TextStream):
    """A stream of text whose tokens a server has spelled already."""

    def add_spelled(self, token: int, text: str, odds: Odds | None) -> None:
        """Adds a token as `add` does, with the text that the server gave for it."""
        self._unfinished.append(b"")
        others = [(other, _chance(log)) for other, log in odds.likeliest] if odds else []
        considered = TokenProbabilities(text, _chance(odds.own), others) if odds else None
        self._append(token, text, considered)


class Alternative:
    """One passage that a server writes, in as many completions as its bans need.

    When the server writes something banned, the completion is dropped and asked for again. The
    refused token is banned at that position alone, in a completion that is used for one token.
    """

    def __init__(
        self,
        model: ServerModel,
        request: Request,
        rules: Rules,
        index: int,
        arrived: Callable[[], None],
    ) -> None:
        self._model = model
        self._request = request
        self._rules = rules
        self._arrived = arrived
        self._stream = _ServedStream(request, index, model.tokenizer)
        self.passage = self._stream.passage
        self.read = self.reused = 0
        self._chance = request.random_for(index)
        self._bans = Bans(request)
        self._refused: dict[int, list[int]] = {}  # by position
        self._backtracks = 0
        self._completion: Stream | None = None
        self._began = 0  # the passage's length when the completion was asked for
        self._unspelled: list[int] = []  # tokens whose text has yet to come

    def advance(self) -> Iterator[Written]:
        """Takes in the chunks that have arrived, and asks for more if no completion is open."""
        yield from self.review()
        while self._completion:
            chunk = self._completion.take()
            if chunk is None:
                break
            yield from self._take(chunk)
        if not self._completion and not self.passage.finish:
            yield from self._ask()

    def review(self, finish: Finish | None = None) -> list[Written]:
        """Lets the stoppers, or `finish`, end the passage, and gives its new text."""
        safe = self._stream.safe_tokens(self._bans) if self._bans else None
        events = self._stream.review(finish, safe)
        if self.passage.finish:
            self._hang_up()
        return events

    def _ask(self) -> list[Written]:
        """Starts a completion from the passage's end, or ends a passage that cannot go on."""
        written = self.passage.tokens
        refused = self._refused.get(len(written), [])
        to_come = self._request.settings.most_tokens - len(written)
        wanted = 0 if self._is_biased_at(len(written)) else to_come
        room = self._model.context_limit - len(self._request.prompt.tokens) - len(written)
        # A few more than are wanted, so that the server never ends within a character.
        tokens = min(wanted + CHARACTER_TOKENS, room)
        would_restart = self._request.is_answer and not self._model.server.continues_replies
        if written and would_restart:
            return self.review("banned" if refused else "length")
        if tokens < 1:
            return self.review("length")
        seed = self._chance.getrandbits(31)
        asked = self._rules.completion_request(written, tokens=tokens, refused=refused, seed=seed)
        self._completion = self._model.complete(asked, self._arrived)
        self._began = len(written)
        return []

    def _hang_up(self) -> None:
        """Cancels the open completion, if there is one."""
        if self._completion:
            self._completion.cancel()
        self._completion = None
        self._unspelled = []

    def _take(self, chunk: Chunk) -> Iterator[Written]:
        """Adds a chunk's tokens one by one, until a ban, a stopper or the server ends them."""
        if chunk.read is not None and not self._began and not self._backtracks:
            self.read = chunk.read
            self.reused = chunk.reused or 0
        self._unspelled += chunk.tokens
        for token, text, odds in self._spelled(chunk):
            if self._backtracked(token, text, odds):
                yield from self.review("banned" if self._is_stuck else None)
                return
            yield from self.review()
            if self.passage.finish:
                return
        has_grown = len(self.passage.tokens) > self._began
        if chunk.end == "eos" or (chunk.end and not has_grown):
            yield from self.review(chunk.end)
        elif chunk.end or (has_grown and self._is_biased_at(self._began)):
            self._hang_up()

    def _is_biased_at(self, position: int) -> bool:
        """Tells whether the server must be told to ban a token at this position alone."""
        return position in self._refused and self._model.server.shares_tokenizer

    @property
    def _is_stuck(self) -> bool:
        """Whether asking again is hopeless.

        That is so after too many backtracks, or if the server has repeated a token that it was told
        not to.
        """
        *earlier, last = self._refused[len(self.passage.tokens)]
        repeats = 1 if self._model.server.shares_tokenizer else UNBIASED_TRIES
        return earlier.count(last) >= repeats or self._backtracks > MAX_BACKTRACKS

    def _spelled(self, chunk: Chunk) -> list[tuple[int, str, Odds | None]]:
        """Shares a chunk's text out among the tokens that led to it. EOS leads to none."""
        if not chunk.text or not self._unspelled:
            return []
        tokens = self._unspelled
        self._unspelled = []
        starts = starts_in(chunk.text, self._model.tokenizer.spell(tokens))
        texts = [chunk.text[start:end] for start, end in pairwise([*starts, len(chunk.text)])]
        # The odds are those of the last tokens. Any before them count as certain.
        odds = [Odds(0, []) for _ in tokens] + [self._allowed(each) for each in chunk.odds]
        noted = [each if self._rules.explained else None for each in odds[-len(tokens) :]]
        return list(zip(tokens, texts, noted, strict=True))

    def _allowed(self, odds: Odds) -> Odds:
        """Sorts a token's rivals by their chance, and drops the banned and the unreadable."""
        likeliest = sorted(odds.likeliest, key=lambda other: -other[1])
        shown = [
            (text, log)
            for text, log in likeliest
            if text and "\ufffd" not in text and not self._rules.is_banned(None, text)
        ]
        return Odds(odds.own, shown)

    def _backtracked(self, token: int, text: str, odds: Odds | None) -> bool:
        """Adds a token, and says whether it had to be taken back, perhaps with others."""
        written = self.passage.tokens
        length: int | None = len(written)
        within_word = self._request.space_typed and not written and not text.startswith(" ")
        tried = self._refused.get(0, [])
        within_word &= len(tried) < TRIES_FOR_A_WORD and token not in tried
        self._stream.add_spelled(token, text, odds)
        if not within_word and not self._rules.is_banned(token, text):
            length = self._stream.first_banned(self._bans) if self._bans else None
        if length is None:
            return False
        self._backtracks += 1
        self._refused = {at: tokens for at, tokens in self._refused.items() if at <= length}
        self._refused.setdefault(length, []).append(written[length])
        self._stream.rewind(length)
        self._hang_up()
        return True


def _chance(logarithm: float) -> float:
    """Turns a log-probability into a probability, to four places."""
    return round(math.exp(min(0, logarithm)), 4)
