"""The writer's conversations with the model about the book. They are no steps of the history."""

from dataclasses import asdict, dataclass, fields
from typing import Any

from taleloom.app.saving.keys import NEXT_EXCHANGE_ID, exchange_key
from taleloom.app.story.story import Story
from taleloom.backends.system.errors import TaleloomError

MOST_EXCHANGES = 10_000


@dataclass(frozen=True)
class Exchange:
    """A message and its reply, with what the model read and could not read for it."""

    conversation: int
    message: str
    answer: str
    speaker: str  # the character who replied, if any
    passages: list[dict[str, Any]]  # each one's `text`, `chapter` and `start`, by its number
    read: str  # all that came before the message
    unknown: list[str]  # the ids of the entries that were kept from the model
    end: int  # of the text that a character could know
    known: int  # a digest of that text


def conversations_of(story: Story) -> dict[int, list[Exchange]]:
    """Gives the conversations by their numbers, the oldest first."""
    conversations: dict[int, list[Exchange]] = {}
    for id_ in range(1, story.stored(NEXT_EXCHANGE_ID)):
        if stored := story.stored(exchange_key(id_)):
            exchange = Exchange(**{each.name: stored[each.name] for each in fields(Exchange)})
            conversations.setdefault(exchange.conversation, []).append(exchange)
    return conversations


def check_room(story: Story) -> None:
    """Refuses a message that could not be kept."""
    if story.stored(NEXT_EXCHANGE_ID) > MOST_EXCHANGES:
        raise TaleloomError(f"A story holds up to {MOST_EXCHANGES:,} messages.")


def keep_exchange(story: Story, exchange: Exchange) -> None:
    """Adds an exchange to its conversation."""
    with story.transaction():
        id_ = story.stored(NEXT_EXCHANGE_ID)
        story.store(NEXT_EXCHANGE_ID, id_ + 1)
        story.store(exchange_key(id_), asdict(exchange))
