"""What the writer notes about a part, a chapter or a scene. It is anchored to the heading."""

import json
from dataclasses import dataclass, replace
from functools import lru_cache

from taleloom.app.language.matter import KINDS
from taleloom.backends.system.errors import TaleloomError

STATUSES = ["Idea", "Draft", "Revised", "Done"]
LONGEST_SYNOPSIS = 20_000
LONGEST_TITLE = 200


@dataclass(frozen=True)
class Card:
    """The synopsis, the status and the other notes on one entry of the outline."""

    synopsis: str = ""
    status: str = ""  # one of `STATUSES`, or any that an imported project used
    left_out: bool = False  # of exports and of the context
    title: str = ""  # for a scene without a heading; readers never see it
    point_of_view: str = ""  # whose eyes it is seen through; what is in it takes this over
    summary: str = ""  # the model's synopsis, which stands in where the writer has written none
    summary_of: str = ""  # a sketch of the text that it was written from
    beats: str = ""  # that it is drafted from, one on each line
    threads: str = ""  # the writer's own tags, with commas between them
    when: str = ""  # its date or time in the story, in the writer's words
    matter: str = ""  # its kind, if it is a chapter of front or back matter

    def __post_init__(self) -> None:
        if max(len(self.synopsis), len(self.beats)) > LONGEST_SYNOPSIS:
            raise TaleloomError(
                f"A synopsis or a list of beats takes up to {LONGEST_SYNOPSIS:,} characters."
            )
        lines = [self.title, self.status, self.point_of_view, self.threads, self.when]
        if max(map(len, lines)) > LONGEST_TITLE:
            raise TaleloomError(f"A line of a card takes up to {LONGEST_TITLE} characters.")
        if self.matter and self.matter not in KINDS:
            raise TaleloomError(f"There is no front or back matter called {self.matter[:40]}.")

    @property
    def is_aside(self) -> bool:
        """Whether it is no part of the story, and so is neither counted nor read by a model."""
        return self.left_out or bool(self.matter)

    @property
    def shown_synopsis(self) -> str:
        """The synopsis that is shown and read."""
        return self.synopsis or self.summary

    @property
    def is_by_model(self) -> bool:
        """Whether the synopsis that is shown is the model's."""
        return bool(self.summary and not self.synopsis)

    @property
    def writers_own(self) -> "Card":
        """The card without the model's synopsis."""
        return replace(self, summary="", summary_of="")

    @property
    def stored(self) -> str:
        """The value of its span, which is empty for a blank card."""
        filled = {name: value for name, value in vars(self).items() if value}
        return json.dumps(filled, ensure_ascii=False) if filled else ""


@lru_cache(maxsize=4096)
def card_from(stored: str | None) -> Card:
    """Reads a card from the value of its span. No value gives a blank one."""
    values = json.loads(stored or "{}")
    return Card(**{name: values[name] for name in Card.__dataclass_fields__ if name in values})
