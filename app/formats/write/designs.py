"""The designs of a book, which its PDF and its EPUB share."""

from typing import Literal, NamedTuple

DesignName = Literal["classic", "ornate", "modern", "large"]


class Design(NamedTuple):
    """How a book is set. An e-reader chooses its own letters, and keeps the rest."""

    title: str
    about: str
    font: str
    display_font: str  # for headings
    size: float  # in points, on a page of 5.5 by 8.5 inches
    spacing: float  # from one line to the next, in sizes
    is_centred: bool  # its headings and page numbers
    is_justified: bool
    opening: Literal["small capitals", "drop capital", "plain"]  # of a chapter's first paragraph
    labels: Literal["small capitals", "sans"]  # such as “Chapter 1”, and the running heads
    titles: Literal["italic", "roman", "bold"]
    ornament: str  # between scenes
    has_flourish: bool = False  # the ornament stands under each chapter's title too

    @property
    def is_sans(self) -> bool:
        """Whether its headings are in a face without serifs."""
        return self.labels == "sans"


DESIGNS: dict[DesignName, Design] = {
    "classic": Design(
        title="Classic",
        about="Garamond, with small capitals and italic titles.",
        font="EB Garamond",
        display_font="EB Garamond",
        size=11.8,
        spacing=1.25,
        is_centred=True,
        is_justified=True,
        opening="small capitals",
        labels="small capitals",
        titles="italic",
        ornament="❧",
    ),
    "ornate": Design(
        title="Ornate",
        about="Libertinus, with drop capitals and flowers.",
        font="Libertinus Serif",
        display_font="Libertinus Serif",
        size=11.2,
        spacing=1.32,
        is_centred=True,
        is_justified=True,
        opening="drop capital",
        labels="small capitals",
        titles="roman",
        ornament="❦",
        has_flourish=True,
    ),
    "modern": Design(
        title="Modern",
        about="Source Serif, with bold headings at the margin.",
        font="Source Serif Pro",
        display_font="Source Sans Pro",
        size=10.4,
        spacing=1.42,
        is_centred=False,
        is_justified=True,
        opening="small capitals",
        labels="sans",
        titles="bold",
        ornament="◆",
    ),
    "large": Design(
        title="Large Print",
        about="Source Sans at 16 points, with no word broken.",
        font="Source Sans Pro",
        display_font="Source Sans Pro",
        size=16,
        spacing=1.35,
        is_centred=False,
        is_justified=False,
        opening="plain",
        labels="sans",
        titles="bold",
        ornament="• • •",
    ),
}
