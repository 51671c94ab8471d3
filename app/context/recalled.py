"""Earlier passages that bear on what is being written, as parts of a context."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field

from taleloom.app.context.parts import Part, RecallQuery
from taleloom.app.language import prompts
from taleloom.app.language.key_words import key_words
from taleloom.app.recall.finding import Found, best_of_series, recalled
from taleloom.app.recall.index import Index, Likeness, index_of
from taleloom.app.recall.series import EarlierBook, earlier_books
from taleloom.app.recall.snippets import snippets_of
from taleloom.app.story.content.passages import Passage
from taleloom.app.story.content.pictures import without_marks
from taleloom.app.story.story import Story
from taleloom.app.text.prose import sentence_ends
from taleloom.app.text.styled import Span, value_of

LOOKED_BACK = 1000  # characters
LONGEST_QUERY = 400  # characters
LEAST_QUERY_WORDS = 2
SHOWN_WORDS = 4


@dataclass(frozen=True)
class Recall:
    """The source of a context's recalled passages, over the book as it was at one moment."""

    index: Index
    passages: Sequence[Passage]
    unread: list[Span]
    is_typed: bool  # the last words are the writer's own
    earlier: Sequence[EarlierBook] = ()  # the nearest first
    _likenesses: dict[tuple[Index, str], Likeness] = field(default_factory=dict)

    @classmethod
    def of(cls, story: Story, end: int, unread: list[Span]) -> "Recall":
        """Copies what recall needs, on the story's thread. The work is left for whoever asks."""
        is_typed = value_of(story.passages.styled(max(0, end - 1), end), "model") is None
        passages = tuple(story.passages.items)
        return cls(index_of(story), passages, unread, is_typed, earlier_books(story))

    def parts(self, query: RecallQuery) -> list[Part]:
        """Gives the pinned passages before the text in view, and then the best that bear on it."""
        is_asked = bool(query.directions) or (self.is_typed and _is_unfinished(query.text))
        cues = _cues(query)

        def found_in(
            index: Index, passages: Sequence[Passage], unread: list[Span], before: int
        ) -> list[Found]:
            """Lists what one book recalls from before a place."""
            likenesses = [self._likeness(index, passages, cue) for cue in cues]
            book = index.follow(passages)
            return recalled(book, likenesses, before=before, unread=unread, is_asked=is_asked)

        passages = found_in(self.index, self.passages, self.unread, query.in_view_from)
        if self.earlier:
            for back, book in enumerate(self.earlier, 1):
                found_there = found_in(book.index, book.passages, book.unread, sys.maxsize)
                passages += [book.placed(each, back) for each in found_there if not each.is_pinned]
            passages = best_of_series(passages)
        parts = []
        for found in passages:
            words = " ".join(without_marks(found.text).split())
            text = prompts.RECALLED_PASSAGE.format(passage=words)
            span = None if found.books_back else (found.start, found.start + len(found.text))
            parts.append(Part("recall", text, _reason(found), tokens=query.count(text), span=span))
        return parts

    def _likeness(self, index: Index, passages: Sequence[Passage], cue: str) -> Likeness:
        """Compares a text with a book's snippets, and remembers the result."""
        if (index, cue) not in self._likenesses:
            self._likenesses[index, cue] = index.likeness(passages, cue, key_words(cue))
        return self._likenesses[index, cue]


def _is_unfinished(text: str) -> bool:
    """Tells whether a text ends in the middle of a sentence."""
    end = text[-LONGEST_QUERY:].rstrip(" ")
    return not end.endswith("\n") and len(end) not in dict(sentence_ends(end))


def _cues(query: RecallQuery) -> list[str]:
    """Lists what to search by: the last two sentences, the last alone, and the directions."""
    line = without_marks(query.text[-LOOKED_BACK:]).rstrip().rpartition("\n")[2]
    starts = [0, *(end for end, _ in sentence_ends(line) if end < len(line))]
    texts = [line[start:][-LONGEST_QUERY:].strip() for start in starts[-2:]]
    texts += [query.directions[start:end] for start, end in snippets_of(query.directions)][:2]
    return [text for text in texts if len(key_words(text)) >= LEAST_QUERY_WORDS]


def _reason(found: Found) -> str:
    """Tells the writer where a passage is from, and why it was recalled."""
    where = f"From {found.chapter}" if found.chapter else "From earlier"
    if found.is_pinned:
        return f"{where}. You pinned it."
    shared = ", ".join(f"“{word}”" for word in found.shared[:SHOWN_WORDS])
    why = ["is close in meaning"] if found.is_alike else []
    if shared:
        why.append(f"shares {shared}")
    return f"{where}. It {' and '.join(why) or 'is close in meaning'}."
