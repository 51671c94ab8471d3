"""What a model is told of the scene that it drafts."""

from dataclasses import dataclass

from taleloom.app.story.content.pictures import without_marks
from taleloom.app.story.derived.fingerprints import ReadableBook
from taleloom.app.story.outline.entries import Entry, entry_at
from taleloom.app.story.story import Story

LONGEST_SYNOPSIS = 1200  # characters that are read
BEATS_SHARE = 0.4  # of the context's tokens, as characters, that the other beats may take


@dataclass(frozen=True)
class Share:
    """One passage's share of a draft. A long beat takes several."""

    number: int  # of its beat, from 1
    words: int
    is_begun: bool = False  # an earlier passage has begun the beat
    runs_on: bool = False  # a later one will finish it

    @property
    def is_part(self) -> bool:
        """Whether it is only one of its beat's passages."""
        return self.is_begun or self.runs_on


@dataclass(frozen=True)
class ScenePlan:
    """A scene's card, as it stands around the beat at hand."""

    share: Share
    synopsis: str = ""
    done: tuple[str, ...] = ()
    to_come: tuple[str, ...] = ()

    @property
    def texts(self) -> list[str]:
        """The synopsis and the other beats."""
        return [self.synopsis, *self.done, *self.to_come]


def plan_at(story: Story, position: int, beat: str, share: Share, context_limit: int) -> ScenePlan:
    """Gives the plan around a beat that is written at a place, from the card that holds it."""
    entry = drafted_entry(story, position, beat, share.number)
    if not entry:
        return ScenePlan(share)
    beats = beats_on(entry)
    synopsis = synopsis_read(ReadableBook(story), entry)
    room = int(context_limit * BEATS_SHARE)
    done = _first_within(beats[: share.number - 1][::-1], room)[::-1]
    to_come = _first_within(beats[share.number :], room)
    return ScenePlan(share, synopsis[: 2 * room], tuple(done), tuple(to_come))


def drafted_entry(story: Story, position: int, beat: str, number: int) -> Entry | None:
    """Finds the scene or chapter at a place whose card has this beat, or one with its number."""
    holders = []
    entry = entry_at(story.entries(), position)
    while entry:
        if len(beats_on(entry)) >= number:
            holders.append(entry)
        entry = entry.parent
    exact = [each for each in holders if beats_on(each)[number - 1] == beat]
    return next(iter(exact + holders), None)


def beats_on(entry: Entry) -> list[str]:
    """Lists the beats on an entry's card."""
    return list(filter(None, map(one_line, entry.card.beats.splitlines())))


def synopsis_read(book: ReadableBook, entry: Entry) -> str:
    """Gives as much of an entry's synopsis as a model reads, on one line."""
    return one_line(book.synopsis_of(entry)[:LONGEST_SYNOPSIS])


def one_line(text: str) -> str:
    """Gives a text on one line, and without pictures."""
    return " ".join(without_marks(text).split())


def _first_within(beats: list[str], room: int) -> list[str]:
    """Gives as many of the first beats as fit in so many characters, and at least a part of one."""
    kept = [beat[:room] for beat in beats[:1]]
    for beat in beats[1:]:
        if sum(map(len, kept)) + len(beat) > room:
            break
        kept.append(beat)
    return kept
