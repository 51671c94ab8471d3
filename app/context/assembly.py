"""Puts the story and the chosen parts in order, and encodes them as one context."""

import hashlib
from bisect import bisect_left
from dataclasses import dataclass, replace
from itertools import accumulate, groupby
from typing import NamedTuple

from taleloom.app.context.budget import Budget, Chosen
from taleloom.app.context.excerpt import Excerpt, Layout
from taleloom.app.context.framing import Chat
from taleloom.app.context.parts import Kind, Part
from taleloom.app.context.placement import last_words, place_insertions
from taleloom.app.context.prompt_encoder import PromptEncoder
from taleloom.app.story.content.pictures import marks_in, without_marks

PICTURE = "[picture]"  # the text of a part that is one
FRAMED = "Asks for a story; the rest is the reply."


@dataclass(frozen=True)
class Context:
    """What the model reads before it writes, as tokens and as parts to show the writer."""

    parts: list[Part]
    tokens: list[int]
    budget: int
    left_out: list[Part]
    layout: Layout
    space_typed: bool  # the story's closing space is left for the model to write
    unseen_pictures: int = 0  # that a model which sees would have read
    following: str = ""  # the text's end is encoded as if this came next

    @property
    def text(self) -> str:
        """The texts of all the parts, joined."""
        return "".join(part.text for part in self.parts)

    def tokens_of(self, *kinds: Kind) -> range:
        """Gives the range of tokens from the first part of these kinds to the last."""
        edges = [0, *accumulate(part.tokens for part in self.parts)]
        found = [index for index, part in enumerate(self.parts) if part.kind in kinds]
        return range(edges[found[0]], edges[found[-1] + 1]) if found else range(0)


class Assembled(NamedTuple):
    """A context, with the places at which its story could be cut."""

    context: Context
    starts: list[int]  # where in the excerpt's text each of the story's tokens begins


class _Stretch(NamedTuple):
    """A part of the story between insertions, and where in the excerpt's text it begins."""

    part: Part
    start: int


class Assembler:
    """Makes contexts of one excerpt, wherever that is cut. They may be over the budget."""

    def __init__(
        self,
        encoder: PromptEncoder,
        excerpt: Excerpt,
        budget: Budget,
        *,
        space_typed: bool,
        following: str,
        chat: Chat | None,
    ) -> None:
        self._encoder = encoder
        self._tokenizer = encoder.tokenizer
        self._excerpt = excerpt
        self._text = excerpt.text
        self._budget = budget.tokens
        self._in_chat = budget.in_chat
        self._chat = chat
        self._space_typed = space_typed
        self._following = following
        self.farthest = excerpt.reach(excerpt.notes.note_depth)  # back, that insertions may stay
        self.near = place_insertions(self._text, self.farthest)  # where new ones go

    def assemble(self, chosen: Chosen, start: int, hints_at: int) -> Assembled:
        """Makes the context of the text from `start` on, with the insertions at `hints_at`."""
        hints_at = max(hints_at, start)
        stretches = self._stretches(chosen, start, hints_at)
        parts, ids, offsets = self._encoded(self._framed(chosen, stretches))
        shown = self._as_read(parts, offsets)
        if opening := self._opening(is_blank=not ids):
            reason = "The model expects this before any text."
            shown.insert(0, Part("start", "", reason, tokens=len(opening)))
        layout = Layout(
            start=self._excerpt.position_of(start),
            hints_at=self._excerpt.position_of(hints_at),
            hints=insertions_digest(chosen),
        )
        context = Context(
            parts=shown,
            tokens=opening + ids,
            budget=self._budget,
            left_out=chosen.left_out + self._pictures_before(start),
            layout=layout,
            space_typed=self._space_typed,
            unseen_pictures=self._encoder.unseen("".join(part.text for part in parts)),
            following=self._following,
        )
        return Assembled(context, _token_starts(stretches, parts, offsets))

    def _stretches(self, chosen: Chosen, start: int, hints_at: int) -> list[_Stretch]:
        """Cuts the story in three: at the insertions, and again at recall and the directions."""
        split = hints_at if chosen.insertions else start
        last = max(split, self.near) if chosen.recalled or chosen.directions else split
        if chosen.directions and not self._in_chat:  # they head the paragraph
            last = max(last, self._text.rfind("\n") + 1)
        elif self._excerpt.plan:
            last = max(last, last_words(self._text))
        is_cut = start + self._excerpt.offset > 0
        why = "The story, as far back as fits." if is_cut else "The story from its beginning."
        older = Part("story", self._text[start:split], why)
        middle = Part("story", self._text[split:last], "The story goes on." if older.text else why)
        newer = Part("story", self._text[last:], "The newest text." if start < last else why)
        return [_Stretch(older, start), _Stretch(middle, split), _Stretch(newer, last)]

    def _opening(self, is_blank: bool) -> list[int]:
        """Gives the tokens that come before any text. A chat template brings its own."""
        if self._chat:
            return []
        if is_blank:
            return self._tokenizer.blank_page_ids or self._tokenizer.encode("\n")
        return self._tokenizer.start_ids

    def _pictures_before(self, start: int) -> list[Part]:
        """Makes a part, to list as left out, of each picture that the cut has dropped."""
        costs = map(self._encoder.picture_cost, marks_in(self._text[:start]))
        reason = "A picture earlier in the story."
        return [Part("picture", PICTURE, reason, tokens=cost) for cost in costs if cost]

    def _framed(self, chosen: Chosen, stretches: list[_Stretch]) -> list[Part | list[int]]:
        """Puts all the parts in order, among the chat template's tokens."""
        older, middle, newer = (stretch.part for stretch in stretches)
        chat = self._chat
        last = chosen.recalled if self._in_chat else chosen.recalled + chosen.directions
        before = [*chosen.head, *_below(older, chosen.insertions), *_below(middle, last)]
        if not chat:
            return [*before, newer]
        if not self._in_chat:
            return [chat.opening, *before, newer]
        if not older.text and not middle.text:  # there is no reply yet to break into
            return [chat.to_first_message, *before, *chosen.directions, chat.to_reply, newer]
        return [chat.opening, *before, chat.to_message, *chosen.directions, chat.to_reply, newer]

    def _encoded(self, pieces: list[Part | list[int]]) -> tuple[list[Part], list[int], list[int]]:
        """Gives the pieces as parts, their tokens, and where in their joined text each begins.

        Parts in a row are encoded as one text, as the model would have met them in training.
        """
        parts: list[Part] = []
        ids = []
        offsets = []
        at = 0
        for is_text, run in groupby(pieces, lambda piece: isinstance(piece, Part)):
            if is_text:
                run_parts = [piece for piece in run if isinstance(piece, Part)]
                following = self._following if run_parts[-1] is pieces[-1] else ""
                text = "".join(part.text for part in run_parts)
                tokens, starts = self._encoder.encode_before(text, following)
            else:
                tokens = [token for piece in run if isinstance(piece, list) for token in piece]
                text = b"".join(self._tokenizer.spell(tokens)).decode(errors="replace")
                why = "Passes the word between you and the model." if parts else FRAMED
                run_parts = [Part("framing", text, why)]
                starts = [0] * len(tokens)
            parts += run_parts
            ids += tokens
            offsets += [at + start for start in starts] if at else starts
            at += len(text)
        return parts, ids, offsets

    def _as_read(self, parts: list[Part], offsets: list[int]) -> list[Part]:
        """Counts the parts by where tokens begin, and makes each picture a part of its own."""
        read = []
        at = 0
        for part in parts:
            for text, is_picture in self._encoder.split(part.text):
                count = bisect_left(offsets, at + len(text)) - bisect_left(offsets, at)
                at += len(text)
                if is_picture:
                    why = "A picture in the story." if part.kind == "story" else part.reason
                    read.append(Part("picture", PICTURE, why, tokens=count))
                elif words := without_marks(text):
                    read.append(replace(part, text=words, tokens=count))
                    if part.kind == "story":
                        part = replace(part, reason="The story after that picture.")
        return read


def _token_starts(stretches: list[_Stretch], parts: list[Part], offsets: list[int]) -> list[int]:
    """Gives where in the excerpt's text each of the story's tokens begins.

    The `offsets` are those of all the tokens, in the joined text of the `parts`.
    """
    starts = []
    at = 0
    for part in parts:
        end = at + len(part.text)
        for stretch in stretches:
            if part is stretch.part:
                stop = len(offsets) if part is parts[-1] else bisect_left(offsets, end)
                own = offsets[bisect_left(offsets, at) : stop]
                shift = stretch.start - at
                starts += [offset + shift for offset in own]
        at = end
    return starts


def insertions_digest(chosen: Chosen) -> str:
    """Gives a short hash of the inserted texts, which shows whether they have changed."""
    inserted = repr([part.text for part in chosen.insertions])
    return hashlib.sha256(inserted.encode()).hexdigest()[:16]


def _below(story: Part, inserted: list[Part]) -> list[Part]:
    """Gives a stretch of story and then the inserted parts, which begin on a new line."""
    if inserted and story.text and not story.text.endswith("\n"):
        return [story, replace(inserted[0], text="\n" + inserted[0].text), *inserted[1:]]
    return [story, *inserted]
