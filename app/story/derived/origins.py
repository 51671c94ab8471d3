"""Which of the words on the page the model wrote, and what else it considered for them."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from taleloom.app.generation.probabilities import TokenProbabilities
from taleloom.app.story.derived.counting import entries_aside
from taleloom.app.story.history.steps import Edit
from taleloom.app.story.story import Story
from taleloom.app.text.prose import count_words
from taleloom.app.text.styled import Span, cut, spans_of
from taleloom.app.text.typography import places_on_page

STEPS_SEARCHED = 2000


@dataclass(frozen=True)
class GeneratedToken:
    """A token that the model wrote, at its place on the page."""

    start: int
    considered: TokenProbabilities
    run_end: int  # where the untouched generated text that it is part of ends
    size: int | None = None  # on the page, where its asterisks may be gone

    @property
    def end(self) -> int:
        """Where it ends on the page."""
        return self.start + (self.size or len(self.considered.text))


class _Run(NamedTuple):
    """Characters that no later step has touched, at their place after an earlier step."""

    start: int
    end: int
    moved: int  # how far they have moved since


def generated_tokens(story: Story, start: int, end: int) -> list[GeneratedToken]:
    """Follows characters [start, end) back through the history to the steps that wrote them."""
    runs = [_Run(start, end, moved=0)]
    tokens: list[GeneratedToken] = []
    for step in islice(story.history.lineage(story.history.current), STEPS_SEARCHED):
        for edit in reversed(step.edits):
            if edit.only_styles:
                continue
            if step.generated and (written := _written_by(edit, runs)):
                tokens += _tokens_in(written, story.considered(step), edit)
            runs = _before(edit, runs)
        if not runs:
            break
    return sorted(tokens, key=lambda token: token.start)


def _written_by(edit: Edit, runs: list[_Run]) -> list[_Run]:
    """Gives the parts of the runs that an edit inserted."""
    end = edit.start + len(edit.inserted)
    return [
        _Run(max(run.start, edit.start), min(run.end, end), run.moved)
        for run in runs
        if run.start < end and run.end > edit.start
    ]


def _before(edit: Edit, runs: list[_Run]) -> list[_Run]:
    """Gives the parts of the runs that were there before an edit, at the places they had."""
    end = edit.start + len(edit.inserted)
    growth = len(edit.inserted) - len(edit.removed)
    ahead = [
        _Run(run.start, min(run.end, edit.start), run.moved)
        for run in runs
        if run.start < edit.start
    ]
    behind = [
        _Run(max(run.start, end) - growth, run.end - growth, run.moved + growth)
        for run in runs
        if run.end > end
    ]
    return ahead + behind


def _tokens_in(
    runs: list[_Run], considered: list[TokenProbabilities], edit: Edit
) -> Iterator[GeneratedToken]:
    """Yields those tokens of a generated edit that lie wholly in one of the runs."""
    for start, size, token in _on_page(considered, edit):
        for run in runs:
            if size and run.start <= start and start + size <= run.end:
                yield GeneratedToken(start + run.moved, token, run.end + run.moved, size)


def _on_page(
    tokens: list[TokenProbabilities], edit: Edit
) -> Iterator[tuple[int, int, TokenProbabilities]]:
    """Yields the start and the size that each token has in an edit's text, and the token."""
    places = places_on_page("".join(token.text for token in tokens), edit.inserted)
    at = 0
    for token in tokens:
        start = places[at]
        at += len(token.text)
        yield edit.start + start, places[at] - start, token


def model_words(story: Story) -> int:
    """Counts the book's words that the model wrote, if only in part."""
    unread = deque(entries_aside(story.entries()))
    words = 0
    end = 0
    for passage in story.passages.items:
        start = end
        end += len(passage.text)
        done = start
        while unread and unread[0].start < end:
            if done < unread[0].start:
                kept = cut(passage.text, done - start, unread[0].start - start)
                words += _model_words(kept, kept.spans)
            done = unread[0].end
            if done > end:
                break
            unread.popleft()
        if done < end:
            rest = passage.text if done == start else cut(passage.text, done - start)
            words += _model_words(rest, spans_of(rest))
    return words


@lru_cache(maxsize=8192)
def _model_words(text: str, spans: tuple[Span, ...]) -> int:
    """Counts the words under a text's spans of the style "model"."""
    return sum(count_words(text[start:end]) for start, end, style, _ in spans if style == "model")


def token_at(story: Story, position: int) -> GeneratedToken | None:
    """Gives the generated token at a position, or None if the writer typed what is there."""
    tokens = generated_tokens(story, 0, story.length)
    return next((token for token in reversed(tokens) if token.start <= position <= token.end), None)
