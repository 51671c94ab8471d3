"""One thing that a check has found."""

from typing import Literal, NamedTuple

Kind = Literal[
    "spelling", "slip", "variant", "clash", "echo", "opening", "long", "worn", "habit", "script"
]
# The other kinds are of style.
MISTAKES: tuple[Kind, ...] = ("spelling", "slip", "variant", "clash", "script")
TITLES: dict[Kind, str] = {
    "spelling": "Spelling",
    "slip": "Slip",
    "variant": "Variant",
    "clash": "Clash",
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
    other: str = ""  # an earlier sentence of the book, with which they clash
