"""Answers a question from the passages of the book that bear on it."""

import re
from dataclasses import replace

from taleloom.app.context.reading import text_in_book
from taleloom.app.generation.request import Request
from taleloom.app.language import prompts
from taleloom.app.models.allowance import Allowance, allowance_of
from taleloom.app.models.loading import LoadedModel
from taleloom.app.recall.finding import Found, asks_for_first
from taleloom.app.recall.series import with_earlier_lore
from taleloom.app.settings.groups import Notes
from taleloom.app.story.derived.standing_lore import final_lore
from taleloom.app.story.story import Story
from taleloom.app.writing.asking.answers import (
    background,
    instruction_request,
    room_beside,
    sections,
    truncate_to_tokens,
)
from taleloom.backends.tokenizer.base import Tokenizer

LEAST_TOKENS = 96  # of the answer
MOST_TOKENS = 1024
FULL_TOKENS = 256  # from which a full answer is asked for
LEAST_PASSAGE_TOKENS = 24
SEAM_TOKENS = 2  # that a passage may take beyond its own, once it stands among others
USUAL_PASSAGE_TOKENS = 128  # as a search finds them
MOST_WIDENING = 1200  # characters on each side of one
CHARACTERS_A_TOKEN = 3  # fewer than prose has
NOTES_SHARE = 1 / 8  # of what is read
GAP = re.compile(r"\n{3,}")  # where text is withheld
NOTHING_FOUND = "Nothing in the book seems to bear on that."


class Question:
    """A question about a story, with all that another thread needs of the story to ask it."""

    def __init__(self, story: Story, question: str, found: list[Found]) -> None:
        self._question = " ".join(question.split())
        self._found = found
        self._book = text_in_book(story)
        self._notes = story.notes
        self._lore = with_earlier_lore(story, final_lore(story).values())

    def request(self, loaded: LoadedModel) -> tuple[Request, list[Found]]:
        """Makes the request for an answer, and lists the passages that it reads, the best first."""
        allowance = allowance_of(loaded)
        tokens = allowance.answer(LEAST_TOKENS, MOST_TOKENS)
        word = self._in_full if tokens >= FULL_TOKENS else self._in_brief
        message, read = word(loaded, allowance, tokens)
        request = instruction_request(
            loaded, message, prompts.QUESTION_HEADING, tokens=tokens, temperature=0, seed=None
        )
        settings = replace(request.settings, repetition_penalty=1.05)
        return replace(request, settings=settings, preambles=prompts.ANSWER_PREAMBLES), read

    def _in_brief(
        self, loaded: LoadedModel, allowance: Allowance, tokens: int
    ) -> tuple[str, list[Found]]:
        """Words the question for a small or a slow model. The best passage is nearest to it."""
        tokenizer = loaded.model.tokenizer
        lore = background(Notes(), self._lore, self._question)
        lore = truncate_to_tokens(tokenizer, lore, int(allowance.reads * NOTES_SHARE))

        def message(passages: list[str]) -> str:
            """Puts the lore and these passages before the question."""
            asked = prompts.QUESTION.format(passages="".join(passages), question=self._question)
            return sections({prompts.TITLE_OF_NOTES: lore}) + asked

        is_in_order = asks_for_first(self._question)
        template = prompts.FULL_QUESTION_PASSAGE if is_in_order else prompts.QUESTION_PASSAGE
        room = min(room_beside(loaded, message([]), tokens), allowance.reads)
        passages = quoted(tokenizer, self._found, template, room)
        ordered = _in_book_order(self._found, passages) if is_in_order else passages[::-1]
        return message(ordered), self._found[: len(passages)]

    def _in_full(
        self, loaded: LoadedModel, allowance: Allowance, tokens: int
    ) -> tuple[str, list[Found]]:
        """Words the question with the notes, and with wider passages in the order of the book."""
        tokenizer = loaded.model.tokenizer
        scanned = "\n".join([self._question, *(each.text for each in self._found)])
        notes = background(self._notes, self._lore, scanned)
        notes = truncate_to_tokens(tokenizer, notes, int(allowance.reads * NOTES_SHARE))

        def message(passages: list[str]) -> str:
            """Puts the notes and these passages before the question."""
            return prompts.FULL_QUESTION.format(
                sections=sections({prompts.TITLE_OF_NOTES: notes}),
                passages="".join(passages),
                question=self._question,
            )

        room = min(room_beside(loaded, message([]), tokens), allowance.reads)
        spare = room // max(len(self._found), 1) - USUAL_PASSAGE_TOKENS
        widened = self._widened(min(spare * CHARACTERS_A_TOKEN // 2, MOST_WIDENING))
        passages = quoted(tokenizer, widened, prompts.FULL_QUESTION_PASSAGE, room)
        return message(_in_book_order(widened, passages)), self._found[: len(passages)]

    def _widened(self, by: int) -> list[Found]:
        """Gives the passages with the whole paragraphs that lie within so many characters.

        None reaches into another.
        """
        book = self._book
        spans = [
            (0, 0) if each.books_back else (each.start, each.start + len(each.text))
            for each in self._found
        ]
        widened = []
        for index, (start, end) in enumerate(spans):
            if self._found[index].books_back:
                widened.append(self._found[index])
                continue
            low = max([start - by, 0, *(last for _, last in spans if last <= start)])
            high = min([end + by, *(first for first, _ in spans if first >= end)])
            if (line_break := book.find("\n", low, start)) >= 0:
                start = line_break + 1
            end = max(end, book.rfind("\n", end, max(high, 0)))
            spans[index] = (start, end)
            text = GAP.sub("\n\n", book[start:end]).strip()
            widened.append(replace(self._found[index], text=text, start=start))
        return widened


def _in_book_order(found: list[Found], passages: list[str]) -> list[str]:
    """Sorts the quotations of the first passages by their places in the book."""
    places = ((-each.books_back, each.start) for each in found)
    return [text for _, text in sorted(zip(places, passages, strict=False))]


def quoted(tokenizer: Tokenizer, found: list[Found], template: str, room: int) -> list[str]:
    """Sets out as many of the first passages as fit in so many tokens."""
    passages = []
    for number, passage in enumerate(found, 1):
        chapter = passage.chapter or prompts.OPENING
        room -= len(tokenizer.encode(template.format(number=number, chapter=chapter, passage="")))
        room -= SEAM_TOKENS
        if room < LEAST_PASSAGE_TOKENS:
            break
        text = truncate_to_tokens(tokenizer, passage.text, room)
        room -= len(tokenizer.encode(text))
        passages.append(template.format(number=number, chapter=chapter, passage=text))
    return passages
