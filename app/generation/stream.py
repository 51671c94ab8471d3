"""Turns one alternative's tokens into text that is safe to show."""

import codecs

from taleloom.app.generation.request import Finish, Passage, Request, Written
from taleloom.app.generation.stoppers import stoppers_for
from taleloom.backends.tokenizer import Tokenizer


class TextStream:
    """Builds text from each token's own bytes, so no space is gained or lost at the join.

    It holds back an unfinished character, and whatever a stopper may yet cut.
    """

    def __init__(self, request: Request, index: int, tokenizer: Tokenizer) -> None:
        self.passage = Passage()
        self._request = request
        self._index = index
        self._pieces = tokenizer.pieces
        self._stoppers = [*stoppers_for(request.settings), *request.stoppers]
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="ignore")
        self._shown = 0

    def add(self, token: int) -> None:
        piece = self._pieces[token]
        if not self.passage.tokens and (self._request.space_typed or self._request.blank_page):
            piece = piece.removeprefix(b" ")
        self.passage.tokens.append(token)
        self.passage.text += self._decoder.decode(piece)

    def review(self, finish: Finish | None = None) -> list[Written]:
        """Asks the stoppers, and gives what is new. `finish` ends the passage if none does."""
        if self.passage.finish:
            return []
        passage = self.passage
        verdicts = [verdict for stopper in self._stoppers if (verdict := stopper(passage))]
        final = [verdict for verdict in verdicts if verdict.finish]
        passage.finish = final[0].finish if final else finish
        limits = [v.keep for v in (final if passage.finish else verdicts) if v.keep is not None]
        end = max(self._shown, min([len(passage.text), *limits]))
        text, self._shown = passage.text[self._shown : end], end
        if passage.finish:
            passage.text = passage.text[:end]
        elif not text:
            return []
        return [Written(self._request, self._index, text, passage.finish)]
