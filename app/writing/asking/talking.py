"""Replies to a message about the book, as a reader of all of it or as one of its characters."""

from dataclasses import replace

from taleloom.app.context.reading import text_in_book
from taleloom.app.generation.request import Request
from taleloom.app.language import prompts
from taleloom.app.models.allowance import allowance_of
from taleloom.app.models.loading import LoadedModel
from taleloom.app.recall.finding import LONGEST_QUERY, Found
from taleloom.app.recall.series import earlier_synopses, with_earlier_lore
from taleloom.app.recall.snippets import digest
from taleloom.app.settings.groups import Notes
from taleloom.app.story.derived.fingerprints import ReadableBook
from taleloom.app.story.derived.standing_lore import final_lore, lore_at
from taleloom.app.story.derived.withholding import withheld
from taleloom.app.story.notes.conversations import Exchange, check_room, conversations_of
from taleloom.app.story.outline.entries import all_of, entry_at
from taleloom.app.story.story import Story
from taleloom.app.text.styled import Span
from taleloom.app.writing.asking.answers import (
    background,
    fitted_sections,
    instruction_request,
    room_beside,
    sections,
)
from taleloom.app.writing.asking.questions import GAP, quoted
from taleloom.app.writing.asking.synopses import has_text
from taleloom.backends.system.errors import TaleloomError

LONGEST_MESSAGE = 8000
LONGEST_SPEAKER = 100
LEAST_TOKENS = 200  # of the reply
MOST_TOKENS = 1024
PASSAGES_SHARE = 1 / 2  # of what is read
TEMPERATURE = 0.4


class Message:
    """A message of a conversation, with all that another thread needs of the story to reply.

    A character knows the book up to the cursor, and neither the premise, memory nor any secret.
    """

    def __init__(
        self, story: Story, text: str, conversation: int, selection: tuple[int, int], speaker: str
    ) -> None:
        self._text = text.strip()
        self._speaker = " ".join(speaker.split())
        self._conversation = conversation
        _check(story, self._text, self._speaker)
        start, end = selection
        self._end = end if self._speaker else story.length
        self.unread = withheld(story)  # for the search
        known = lore_at(story, end, self.unread) if self._speaker else final_lore(story)
        self._lore = with_earlier_lore(story, known.values())
        self._notes = Notes() if self._speaker else story.notes
        entries = list(all_of(story.entries()))
        self._unknown = [entry.id for entry in entries if entry.is_aside or entry.start > self._end]
        if self._speaker:
            self.unread.append(Span(end, story.length, "unread"))
            self._unknown += [f"lore {id_}" for id_ in story.lore if id_ not in known]
        self._book = text_in_book(story)
        exchanges = conversations_of(story).get(conversation, [])
        self._earlier = [each for each in exchanges if self._may_remember(each)]
        scene = entry_at(story.entries(), start)
        first, last = (scene.start, min(scene.end, self._end)) if scene else (0, 0)
        self._scene = GAP.sub("\n\n", self._book[first:last])
        self._selected = GAP.sub("\n\n", self._book[start:end])
        readable = ReadableBook(story)
        told = [each for each in entries if not each.is_aside]
        if self._speaker:  # a card tells what is planned, until its text is written and over
            told = [each for each in told if each.end < end and has_text(each)]
        synopses = [earlier_synopses(story), *map(readable.synopsis_of, told)]
        self._synopses = "\n".join(filter(None, synopses))

    @property
    def query(self) -> str:
        """What to search the book for. The message before may say who "she" is."""
        before = [each.message for each in self._earlier[-1:]]
        return " ".join([self._text, self._speaker, *before])[:LONGEST_QUERY]

    def request(self, loaded: LoadedModel, found: list[Found]) -> tuple[Request, Exchange]:
        """Makes the request for a reply, and the exchange that lacks only that."""
        tokenizer = loaded.model.tokenizer
        allowance = allowance_of(loaded)
        tokens = allowance.answer(LEAST_TOKENS, MOST_TOKENS)
        room = min(room_beside(loaded, self._worded(""), tokens), allowance.reads)
        passages = quoted(tokenizer, found, prompts.TALK_PASSAGE, int(room * PASSAGES_SHARE))
        looked_up = sections({prompts.TITLE_OF_PASSAGES: "".join(passages).strip()})
        talk = "\n".join(
            prompts.TALK_EXCHANGE.format(message=each.message, answer=each.answer)
            for each in self._earlier
        )
        scanned = "\n".join([self.query, self._selected, self._scene, *passages])
        texts = {
            prompts.TITLE_OF_NOTES: background(self._notes, self._lore, scanned),
            prompts.TITLE_OF_SYNOPSES: self._synopses,
            prompts.TITLE_OF_CURSOR: self._scene,
            prompts.TITLE_OF_SELECTION: self._selected,
            prompts.TITLE_OF_TALK: talk,
        }
        keep_ends = {prompts.TITLE_OF_SYNOPSES, prompts.TITLE_OF_CURSOR, prompts.TITLE_OF_TALK}
        room -= len(tokenizer.encode(looked_up))
        read = looked_up + fitted_sections(tokenizer, texts, room, keep_ends)
        request = instruction_request(
            loaded,
            self._worded(read),
            prompts.TALK_HEADING,
            tokens=tokens,
            temperature=TEMPERATURE,
            seed=None,
        )
        exchange = Exchange(
            conversation=self._conversation,
            message=self._text,
            answer="",
            speaker=self._speaker,
            passages=[each.described for each in found[: len(passages)]],
            read=read,
            unknown=self._unknown,
            end=self._end,
            known=digest(self._book[: self._end]),
        )
        return replace(request, preambles=prompts.ANSWER_PREAMBLES), exchange

    def _worded(self, read: str) -> str:
        """Puts what the model is to read before the message."""
        template = prompts.TALK_AS if self._speaker else prompts.TALK
        return template.format(sections=read, message=self._text, speaker=self._speaker)

    def _may_remember(self, exchange: Exchange) -> bool:
        """Tells whether an earlier reply cannot hold anything that is now kept from the model."""
        if self._speaker:
            if exchange.speaker != self._speaker or exchange.end > self._end:
                return False
            if exchange.known != digest(self._book[: exchange.end]):
                return False
        return set(self._unknown) <= set(exchange.unknown)


def _check(story: Story, text: str, speaker: str) -> None:
    """Refuses a message that is empty or too long."""
    if not text:
        raise TaleloomError("Type a message first.")
    if len(text) > LONGEST_MESSAGE:
        raise TaleloomError(f"A message takes up to {LONGEST_MESSAGE:,} characters.")
    if len(speaker) > LONGEST_SPEAKER:
        raise TaleloomError(f"A character's name takes up to {LONGEST_SPEAKER} characters.")
    check_room(story)
