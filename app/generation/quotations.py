"""Keeps a passage from ending inside a quotation."""

from dataclasses import dataclass

from taleloom.app.text.speech import closing_marks, open_quotes

LOOKED_BACK = 4000  # characters of a paragraph
BROKEN_OFF = "—"


@dataclass(frozen=True)
class Quotations:
    """The quotations around the place of a passage."""

    lead: str = ""  # the paragraph up to the passage
    stay_open: int = 0  # so many are closed by the text after the passage

    def left_open(self, passage: str) -> str:
        """Gives the marks of the quotations that a passage with this text would leave open."""
        if not passage.strip():
            return ""
        paragraph = (self.lead + passage).rstrip().rpartition("\n")[2]
        return open_quotes(paragraph[-LOOKED_BACK:])[self.stay_open :]

    def closing(self, passage: str) -> str:
        """Gives what closes a passage's speech: its marks, after a dash if it is broken off.

        A paragraph that has ended is left alone, as speech may run on through several.
        """
        opened = self.left_open(passage)
        if not opened or passage.endswith("\n"):
            return ""
        last = passage.rstrip(" *_")[-1:]
        is_broken_off = last.isalnum() or last in ",;:"
        return (BROKEN_OFF if is_broken_off else "") + closing_marks(opened)
