"""One thing that a check has found."""

from typing import Literal, NamedTuple

Kind = Literal["spelling", "slip", "variant", "echo", "opening", "long", "worn", "habit", "script"]
MISTAKES: tuple[Kind, ...] = ("spelling", "slip", "variant", "script")  # the others are of style
TITLES: dict[Kind, str] = {
    "spelling": "Spelling",
    "slip": "Slip",
    "variant": "Variant",
    "echo": "Echo",
    "opening": "Same opening",
    "long": "Long sentence",
    "worn": "Worn phrase",
    "habit": "Pet words",
    "script": "Script",
}


class Finding(NamedTuple):
    """Characters [start, end) of the story, with what is to be said of them."""

    start: int
    end: int
    kind: Kind
    text: str  # those characters
    message: str
    suggestion: str | None = None  # words for their place
