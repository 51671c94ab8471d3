"""The pieces that a context is made of, each with the reason why the model reads it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

Kind = Literal[
    "start", "framing", "premise", "style", "memory", "synopsis", "lore", "story", "recall",
    "authors_note", "point_of_view", "following", "plan", "beat", "picture",
]  # fmt: skip


@dataclass(frozen=True)
class Part:
    """A piece of a context, with the reason why the model reads it."""

    kind: Kind
    text: str
    reason: str
    tokens: int = 0
    span: tuple[int, int] | None = None  # where in the story a recalled passage stands


@dataclass(frozen=True)
class RecallQuery:
    """What a context asks of the book before it."""

    text: str  # as the model reads it, up to the place of writing
    directions: str  # the beat, and the text that a bridge leads into
    in_view_from: int  # the place in the story from which the model reads it anyway
    room: int  # tokens
    count: Callable[[str], int]  # the tokens of a text


class PartSource(Protocol):
    """Knows the book before the text in view. Any thread may ask it, several times a context."""

    def parts(self, query: RecallQuery) -> list[Part]:
        """Gives the parts for a query, with their tokens counted.

        Synopses come in the order of the book, and recalled passages the best first.
        """
