"""Reads the footnotes of a plain text back, as its export numbers and lists them."""

import re

from taleloom.app.formats.footnotes import as_typed
from taleloom.app.formats.write.book_text import replaced
from taleloom.app.text.styled import Span, Styled, cut, spans_of

LONGEST_WORD = 40
FIRST_NOTE = re.compile(r"(?<!\n)\n+\[1\] ")
NOTE = re.compile(r"(?<!\n)\n+\[(\d{1,6})\] ")
NUMBER = re.compile(r"(?<=\S)\[(\d{1,6})\]")


def with_footnotes(text: Styled) -> Styled:
    """Turns numbers such as [1], and the notes that the text ends with, into footnotes.

    A text stays as it is if it ends with no notes, or if it does not cite each at most once.
    """
    starts = [found.start() for found in FIRST_NOTE.finditer(text)]
    if not starts:
        return text
    _, *listed = NOTE.split(text[starts[-1] :].rstrip())
    notes = dict(zip(listed[::2], listed[1::2], strict=True))
    body = cut(text, 0, starts[-1])
    numbers = [found for found in NUMBER.finditer(body) if found[1] in notes]
    if not numbers or len({found[1] for found in numbers}) < len(numbers):
        return text
    bare = replaced(body, ((*found.span(), "") for found in numbers))
    spans = []
    gone = 0  # characters, of the numbers before this one
    for found in numbers:
        end = found.start() - gone
        word = bare[max(0, end - LONGEST_WORD) : end].split()[-1]
        spans.append(Span(end - len(word), end, "footnote", as_typed(notes[found[1]].strip())))
        gone += len(found[0])
    return Styled(bare, [*spans_of(bare), *spans])
