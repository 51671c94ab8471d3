"""Holds what the writer can choose about an exported book."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from taleloom.app.formats.write.designs import DesignName
from taleloom.app.language.guessing import as_tag, assumed_language
from taleloom.app.story.notes.details import LONGEST_NAME, checked_isbn
from taleloom.app.story.notes.language import checked_tag
from taleloom.backends.system.errors import TaleloomError

Paper = Literal["letter", "a4", "a5", "5x8", "5.25x8", "5.5x8.5", "6x9"]
LONGEST_CONTACT = 500
MOST_CONTACT_LINES = 8


@dataclass(frozen=True)
class ExportOptions:
    """The options of one export. A bad one is refused as they are made."""

    author: str = ""
    manuscript: bool = False  # the standard format for a submission
    contact: str = ""  # lines for a submission's title page
    chapters: Collection[int] | None = None  # as the outline numbers them; None for all
    language: str = ""  # by default the story's
    paper: Paper | None = None
    design: DesignName = "classic"
    for_printer: bool = False
    isbn: str = ""  # this and the cover take the place of those among the book's details
    cover: Path | None = None
    comments: bool = False  # they are private, unless the writer asks for them
    mark: str = ""  # of its snapshot, if it is for an editor

    def __post_init__(self) -> None:
        if len(self.author) > LONGEST_NAME:
            raise TaleloomError(f"An author's name takes up to {LONGEST_NAME} characters.")
        lines = len(self.contact.strip().splitlines())
        if len(self.contact) > LONGEST_CONTACT or lines > MOST_CONTACT_LINES:
            raise TaleloomError(
                f"Contact details take up to {MOST_CONTACT_LINES} lines "
                f"and {LONGEST_CONTACT} characters."
            )
        checked_isbn(self.isbn)
        if self.language:
            checked_tag(self.language)

    def language_for(self, text: str) -> str:
        """Gives the chosen language as a tag such as pt-BR, or else guesses the text's."""
        return as_tag(self.language) or assumed_language(text)
