"""Drafts a scene from its card, beat by beat, to a chosen length."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import takewhile

from taleloom.app.context.scene_plan import Share, beats_on, drafted_entry
from taleloom.app.generation.request import Request
from taleloom.app.models.loading import LoadedModel
from taleloom.app.settings import preferences
from taleloom.app.settings.groups import GenerationSettings
from taleloom.app.story.content.pictures import marks_in
from taleloom.app.story.derived.withholding import readable_parts
from taleloom.app.story.editing.formatting import paragraph_break
from taleloom.app.story.editing.rearranging import set_card
from taleloom.app.story.outline.entries import Entry
from taleloom.app.story.outline.lines import markers
from taleloom.app.story.story import Story
from taleloom.app.text.prose import count_words, sentence_ends
from taleloom.app.turn.commands import Command
from taleloom.app.writing.asking.pictures import pictures_first
from taleloom.app.writing.asking.planning import words_due
from taleloom.app.writing.asking.proposals import MOST_ITEMS, beats_of, proposed
from taleloom.app.writing.directing.beat_ends import most_words
from taleloom.app.writing.directing.beats import checked_beat
from taleloom.app.writing.directing.drafted import DraftedPassage, drafted_passages
from taleloom.app.writing.passage.alternatives import Alternatives
from taleloom.app.writing.passage.tasks import Task, write_directed
from taleloom.backends.system.errors import TaleloomError

USUAL_WORDS = 500
LEAST_OFFERED_WORDS = 200
LEAST_WORDS = 20
MOST_WORDS = 10_000
MOST_BEATS = 100
WORDS_A_BEAT = 100
LEAST_SHARE = 0.6  # of an equal one
MOST_MENDED_WORDS = 10  # of the writer's, in a beat that may be written anew
LEAST_SHARE_WORDS = 8
MOST_SHARE_WORDS = 400  # of one passage


def beats_for(words: int) -> int:
    """Gives the number of beats to propose for a scene of this length."""
    return min(max(round(words / WORDS_A_BEAT), 2), MOST_ITEMS)


def offered_words(story: Story, entry: Entry) -> int:
    """Gives the length to offer for a draft: by the book's goal, or else as last chosen."""
    due = words_due(story, entry)
    if due is None:
        return preferences.SCENE_WORDS.get() or USUAL_WORDS
    return max(round(due, -2), LEAST_OFFERED_WORDS)


def check_length(words: int) -> None:
    """Refuses a length that is too short or too long to draft."""
    if not LEAST_WORDS <= words <= MOST_WORDS:
        raise TaleloomError(f"A draft takes from {LEAST_WORDS} to {MOST_WORDS:,} words.")


class BeatSource:
    """The beats to draft an entry by: those given, or else its card's, or else the model's."""

    def __init__(self, story: Story, entry: Entry, given: list[str], words: int) -> None:
        """Refuses at once if beats would have to be proposed, and nothing says what happens."""
        self._beats = given or entry.card.beats.splitlines()
        self._proposal = None if self._beats else beats_of(story, entry, beats_for(words))

    def beats(
        self, loaded: LoadedModel, ask: Callable[[Request], str], seed: int | None
    ) -> list[str]:
        """Gives the beats, and asks the model for them if there are none."""
        if self._proposal:
            return proposed(ask(self._proposal.request(loaded, seed)))
        return self._beats


def keep_beats(story: Story, entry: Entry, beats: list[str]) -> None:
    """Puts beats on an entry's card, so that it can be drafted by them again."""
    lines = "\n".join(beats)
    if lines != entry.card.beats:
        set_card(story, entry, replace(entry.card, beats=lines))


def finished_beats(story: Story, entry: Entry) -> set[str]:
    """Gives the beats that have been drafted in an entry, but for one that was cut short."""
    own = [each for each in drafted_passages(story) if entry.start <= each.start < entry.end]
    done = {each.beat for each in own}
    for last in own[-1:]:
        text = story.passages.slice(last.start, last.end)
        is_ended = len(text) in dict(sentence_ends(text)) and not last.share.runs_on
        if not is_ended or count_words(text) < last.share.words / 2:
            done.remove(last.beat)
    return done


def beats_drafted(beats: list[str], finished: set[str]) -> int:
    """Counts how many of the first beats are among the finished ones."""
    written = takewhile(lambda beat: " ".join(beat.split()) in finished, beats)
    return len(list(written))


class SceneWriter:
    """Gives the commands that draft an entry, after any text that it has.

    A beat is offered its share of the words that are left, and takes as many as it needs. One
    whose share is long is written in several passages.
    """

    def __init__(
        self, story: Story, entry: Entry, beats: list[str], words: int, skipped: int = 0
    ) -> None:
        """Plans so many words for the beats, but for the first `skipped`, which are written."""
        check_length(words)
        self.beats = list(filter(None, map(checked_beat, beats)))
        if not 1 <= len(self.beats) <= MOST_BEATS:
            raise TaleloomError(f"A draft takes from 1 to {MOST_BEATS} beats.")
        self.beats_begun = skipped
        self.words_written = 0
        self._story = story
        self._words = words
        self._words_due = 0  # by the end of the beat at hand
        self._runs_on = False  # the beat at hand needs another passage
        text = story.passages.slice(entry.start, _last_to_write_in(entry).end)
        self._position = entry.start + len(text.rstrip())
        gap = paragraph_break(story, self._position)
        if text.startswith(2 * gap, len(text.rstrip())):  # an empty paragraph waits for it
            self._position += len(gap)

    @property
    def step(self) -> str:
        """How far it is."""
        return f"Beat {self.beats_begun} of {len(self.beats)}"

    def ending(self, is_whole: bool) -> str:
        """Says how it has ended."""
        if is_whole:
            return f"The draft has {self.words_written:,} words."
        return f"The draft stopped at beat {self.beats_begun}. Its beats are kept."

    def next_command(self, settings: GenerationSettings, context_limit: int) -> Command | None:
        """Gives the command for the next passage, or None when the last beat is written."""
        is_begun = self._runs_on
        if not is_begun:
            if self.beats_begun == len(self.beats):
                return None
            self._begin_beat()
        left = max(self._words_due - self.words_written, LEAST_SHARE_WORDS)
        passages = math.ceil(left / min(most_words(context_limit), MOST_SHARE_WORDS))
        self._runs_on = passages > 1
        share = Share(self.beats_begun, left // passages, is_begun, runs_on=self._runs_on)
        task = write_directed(self._story, self._position, self.beats[self.beats_begun - 1])
        return Command(replace(task, share=share), replace(settings, count=1))

    def count_in(self, passage: Alternatives) -> None:
        """Counts a written passage, and goes on after it. One without words ends its beat."""
        text = passage.texts[0]
        words = count_words(text)
        self.words_written += words
        self._position = passage.end - len(text) + len(text.rstrip())
        self._runs_on = self._runs_on and words > 0

    def _begin_beat(self) -> None:
        """Offers the next beat its share, which long beats before it can only lessen so far."""
        share = (self._words - self.words_written) / (len(self.beats) - self.beats_begun)
        least = LEAST_SHARE * self._words / len(self.beats)
        self._words_due = self.words_written + round(max(share, least))
        self.beats_begun += 1


def redraft_at(story: Story, settings: GenerationSettings, position: int) -> Command:
    """Gives the command that writes anew the drafted passage at a place, and leaves the others."""
    for drafted in drafted_passages(story):
        if drafted.start <= position <= drafted.end:
            return _redraft(story, settings, drafted)
    raise TaleloomError("Put the cursor in a beat that the model has drafted.")


def redraft_beat(
    story: Story, settings: GenerationSettings, entry: Entry, number: int
) -> Iterator[Command]:
    """Gives the commands that write one beat of an entry's last draft anew, a passage each.

    It refuses at once. Each command must be carried out before the next is taken.
    """
    passages = drafted_passages(story)
    own = [
        index
        for index, drafted in enumerate(passages)
        if entry.start <= drafted.start < entry.end and drafted.share.number == number
    ]
    if not own:
        raise TaleloomError(f"“{entry.label}” has no drafted beat {number}.")
    first = max((index for index in own if not passages[index].share.is_begun), default=own[0])
    own = own[own.index(first) :]
    for index in own:
        _check_redraftable(story, passages[index])
    return (_redraft(story, settings, drafted_passages(story)[index]) for index in own)


def _check_redraftable(story: Story, drafted: DraftedPassage) -> None:
    """Refuses a passage in which the writer has done more than mend a few words."""
    text = story.passages.styled(drafted.start, drafted.end)
    by_model = [span for span in text.spans if span.style == "model"]
    own = (text[start:end] for start, end in readable_parts(0, len(text), by_model))
    if markers(text) or sum(map(count_words, own)) > MOST_MENDED_WORDS:
        raise TaleloomError(
            "You have written in this beat, and a retry would lose that. Select it and revise it."
        )


def _redraft(story: Story, settings: GenerationSettings, drafted: DraftedPassage) -> Command:
    """Gives the command for a drafted passage, by the beat that its card has for it now."""
    _check_redraftable(story, drafted)
    number = drafted.share.number
    entry = drafted_entry(story, drafted.start, drafted.beat, number)
    beat = checked_beat(beats_on(entry)[number - 1]) if entry else drafted.beat
    opening = pictures_first(marks_in(story.passages.slice(drafted.start, drafted.end)))
    task = Task("write", drafted.start, drafted.end, opening, beat=beat, share=drafted.share)
    return Command(task, replace(settings, count=1))


def _last_to_write_in(entry: Entry) -> Entry:
    """Gives the entry's last scene, passing over those that are left out of it."""
    if not entry.children:
        return entry
    kept = [child for child in entry.children if not child.card.left_out]
    if not kept:
        raise TaleloomError(f"All that is in “{entry.label}” is left out. Add a scene to draft.")
    return _last_to_write_in(kept[-1])
