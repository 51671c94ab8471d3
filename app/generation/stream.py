"""Turns one alternative's tokens into text that is safe to show."""

import codecs
from bisect import bisect_left, bisect_right

from taleloom.app.generation.bans import Bans
from taleloom.app.generation.probabilities import Odds, TokenProbabilities
from taleloom.app.generation.request import Completion, Finish, Request, Written
from taleloom.app.generation.stoppers import stoppers_for
from taleloom.backends.tokenizer.base import CONTROL_NAME, Tokenizer
from taleloom.backends.tokenizer.chat_template import THOUGHTS

# A passage may have so many slips written again, and one more for every so many of its tokens.
REWRITES = 4
TOKENS_A_REWRITE = 40
# After any other end, the writer or a script has stopped the passage just there.
CLOSES_SPEECH: set[Finish | None] = {"length", "eos", "line", "banned", "full"}


class TextStream:
    """Builds text from each token's own bytes, so no space is gained or lost at the join.

    It holds back an unfinished character, and whatever a stopper or a ban may yet take away.
    """

    def __init__(self, request: Request, index: int, tokenizer: Tokenizer) -> None:
        self.passage = Completion(index)
        self.typed = b""  # what the first token spells of the text that is there already
        self._request = request
        self._answered = False
        self._pieces = tokenizer.pieces
        self._special = tokenizer.special_ids
        self._stoppers = [*stoppers_for(request.settings, request.quotations), *request.stoppers]
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="ignore")
        self._unfinished: list[bytes] = []  # what the decoder held before each token
        self._considered: list[TokenProbabilities] = []
        self._shown = self._shown_tokens = 0
        self._rewrites = 0

    def add(self, token: int, odds: Odds | None = None) -> None:
        """Adds a token, with whatever characters its bytes complete."""
        piece = self._pieces[token].removeprefix(b"" if self.passage.tokens else self.typed)
        self._unfinished.append(self._decoder.getstate()[0])
        text = self._decoder.decode(piece)
        considered = TokenProbabilities(text, odds.chance(token), odds.likeliest) if odds else None
        self._append(token, text, considered)

    def _append(self, token: int, text: str, considered: TokenProbabilities | None) -> None:
        """Adds a token and its text to the passage. In an answer, a control token has no text."""
        passage = self.passage
        is_control = token in self._special or CONTROL_NAME.fullmatch(text)
        if self._request.is_answer and is_control and not _opens_thought(text):
            text = ""
            self._answered = bool(passage.text)
        text = self._trimmed(text)
        if considered:
            typed = "" if passage.tokens else self.typed.decode(errors="ignore")
            others = [
                (self._trimmed(other.removeprefix(typed)), chance)
                for other, chance in considered.others
            ]
            self._considered.append(TokenProbabilities(text, considered.chance, others))
        passage.tokens.append(token)
        passage.text += text
        passage.ends.append(len(passage.text))

    @property
    def settled_tokens(self) -> int:
        """How many tokens have been shown, if only in part, and so cannot be taken back."""
        return bisect_left(self.passage.ends, self._shown) + 1 if self._shown else 0

    def rewind(self, length: int) -> None:
        """Takes back all but so many tokens, with their text."""
        passage = self.passage
        if length < len(passage.tokens):
            self._answered = False
            self._decoder.setstate((self._unfinished[length], 0))
            passage.text = passage.text[: self._start_of(length)]
            del passage.tokens[length:], passage.ends[length:]
            del self._unfinished[length:], self._considered[length:]

    def replace(self, first: int, tokens: list[int]) -> None:
        """Puts these tokens in the place of those from `first` on.

        What was shown of the old tokens stays shown; only `passage` has the new ones.
        """
        shown_tokens = self._shown_tokens
        touches_shown = first < self.settled_tokens
        self.rewind(first)
        for token in tokens:
            self.add(token)
            if self._request.explained:
                text = self.passage.text[self._start_of(len(self.passage.tokens) - 1) :]
                self._considered.append(TokenProbabilities(text, 1, []))
        if touches_shown:
            self._shown = self._start_of(shown_tokens)

    def first_banned(self, bans: Bans) -> int | None:
        """Finds the first token of a banned phrase or a slip that can still be taken back."""
        passage = self.passage
        found = bans.find(passage.text, self._shown)
        if found is None and self._rewrites < REWRITES + len(passage.tokens) // TOKENS_A_REWRITE:
            found = bans.find_slip(passage.text, self._shown)
            self._rewrites += found is not None
        if found is None:
            return None
        first = max(self._token_at(found), self.settled_tokens)
        return first if first < len(passage.tokens) else None

    def safe_tokens(self, bans: Bans) -> int:
        """Counts the tokens that no banned phrase can reach back into."""
        return self._token_at(bans.find_opening(self.passage.text))

    def review(self, finish: Finish | None = None, safe: int | None = None) -> list[Written]:
        """Asks the stoppers, and gives what is new of the first `safe` tokens.

        `finish` ends the passage if no stopper does.
        """
        passage = self.passage
        if passage.finish:
            return []
        verdicts = list(filter(None, (stopper(passage) for stopper in self._stoppers)))
        final = [verdict for verdict in verdicts if verdict.finish]
        if final:
            passage.finish = final[0].finish
        elif self._answered:
            passage.finish = "eos"
        else:
            passage.finish = finish
        binding = final if passage.finish else verdicts
        limits = [verdict.keep for verdict in binding if verdict.keep is not None]
        if safe is not None and not passage.finish:
            limits.append(self._start_of(min(safe, len(passage.tokens))))
        end = max(self._shown, min([len(passage.text), *limits]))
        text = passage.text[self._shown : end]
        self._shown = end
        if passage.finish and end < len(passage.text):
            self.rewind(self.settled_tokens)
            passage.text = passage.text[:end]
        if passage.finish in CLOSES_SPEECH and self._request.quotations:
            closing = self._request.quotations.closing(passage.text)
            passage.text += closing
            text += closing
        if not text and not passage.finish:
            return []
        first = self._shown_tokens
        self._shown_tokens = bisect_right(passage.ends, end)
        considered = self._considered[first : self._shown_tokens]
        return [
            Written(
                self._request,
                index=passage.index,
                text=text,
                finish=passage.finish,
                considered=considered,
            )
        ]

    def _trimmed(self, text: str) -> str:
        """Gives what the next token's text adds, given the space that may stand before it."""
        if self._request.blank_page and not self.passage.text:
            return text.lstrip()
        follows_space = self._request.space_typed and not self.passage.tokens
        return text.removeprefix(" ") if follows_space else text

    def _start_of(self, token: int) -> int:
        """Gives the character at which the token at this index begins."""
        return self.passage.ends[token - 1] if token else 0

    def _token_at(self, position: int) -> int:
        """Finds the token that begins the character at a position, if only with its first byte."""
        token = bisect_right(self.passage.ends, position)
        while token and self._start_of(token - 1) == self._start_of(token):
            token -= 1
        return token


def _opens_thought(text: str) -> bool:
    """Tells whether a token's text begins a thought's opening mark.

    Such a token stays text, for a stopper to find.
    """
    return bool(text) and any(opening.startswith(text) for opening in THOUGHTS)
