"""Gathers the open suggestions from their spans."""

from dataclasses import dataclass, field
from operator import is_not
from weakref import WeakKeyDictionary

from taleloom.app.story.content.passages import Passage, Passages
from taleloom.app.story.content.suggestion_values import Insertion, SuggestionValue, suggestion_from
from taleloom.app.story.story import Story
from taleloom.app.text.styled import OF_SUGGESTIONS, Span, Styled, joined
from taleloom.backends.system.errors import TaleloomError

WRITER = "You"
MODEL = "Model"


@dataclass
class Suggestion:
    """One proposed change: words that would go, words that would come, or both."""

    value: SuggestionValue  # as all its spans have it
    struck: list[Span] = field(default_factory=list)  # several, if the writer has typed between
    insertion: Insertion | None = None

    @property
    def id(self) -> str:
        """What tells it from all others in the story."""
        return self.value.id

    @property
    def author(self) -> str:
        """The name of who has proposed it."""
        return self.value.author or WRITER

    @property
    def is_move(self) -> bool:
        """Whether it takes the struck words to the place of its insertion."""
        return bool(self.struck and self.insertion and self.insertion.value.is_move)

    @property
    def rank(self) -> int:
        """Its turn among those in one place. One that only deletes comes first."""
        return self.insertion.value.rank if self.insertion else -1

    @property
    def start(self) -> int:
        """Where its struck words begin, or else where its words would come."""
        if self.struck:
            return self.struck[0].start
        return self.insertion.position if self.insertion else 0

    @property
    def end(self) -> int:
        """Where its struck words end, or else where its words would come."""
        return self.struck[-1].end if self.struck else self.start

    @property
    def spans(self) -> list[Span]:
        """All the spans that store it."""
        return [*self.struck, self.insertion.span] if self.insertion else self.struck

    @property
    def new(self) -> Styled:
        """The words that would come."""
        return self.insertion.value.text if self.insertion else Styled()

    def old(self, passages: Passages) -> Styled:
        """Gives the words that would go."""
        return joined(passages.styled(span.start, span.end) for span in self.struck)

    def touches(self, start: int, end: int) -> bool:
        """Tells whether any part of it lies within a range or at one of its ends."""
        places = [(span.start, span.end) for span in self.struck]
        if self.insertion:
            places.append((self.insertion.position, self.insertion.position))
        return any(first <= end and start <= last for first, last in places)


# For each open text, its passages as they were when its suggestions were last gathered.
_latest = WeakKeyDictionary[Passages, tuple[list[Passage], list[Suggestion]]]()


def gathered(spans: list[Span]) -> list[Suggestion]:
    """Gives the suggestions that some spans store, in the order of the text."""
    found: dict[str, Suggestion] = {}
    for span in spans:
        value = suggestion_from(span.value)
        if value.id not in found:
            found[value.id] = Suggestion(value.bare)
        if span.style == "inserted":
            found[value.id].insertion = Insertion(span, value)
        else:
            found[value.id].struck.append(span)
    return sorted(found.values(), key=lambda each: (each.start, each.end))


def suggestions_of(story: Story) -> list[Suggestion]:
    """Gives a story's open suggestions, in the order of the text."""
    passages = story.passages
    before, found = _latest.get(passages, ([], []))
    if len(before) != len(passages.items) or any(map(is_not, before, passages.items)):
        found = gathered(passages.spans(OF_SUGGESTIONS))
        _latest[passages] = (list(passages.items), found)
    return list(found)


def suggestions_within(story: Story, start: int, end: int) -> list[Suggestion]:
    """Gives the open suggestions that begin within a range, such as a chapter."""
    last = end if end == story.length else end - 1
    return [each for each in suggestions_of(story) if start <= each.start <= last]


def suggestions_named(story: Story, names: list[str]) -> list[Suggestion]:
    """Gives the suggestions with these ids, or every one for "all". It refuses an unknown id."""
    known = {each.id: each for each in suggestions_of(story)}
    for name in names:
        if name != "all" and name not in known:
            raise TaleloomError(f"{story.path.name} has no open suggestion {name}.")
    return [each for each in known.values() if "all" in names or each.id in names]
