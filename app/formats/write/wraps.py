"""Finds the line breaks with which a program has wrapped a text to a width."""

import re

from taleloom.app.story.outline import lines
from taleloom.app.text.styled import (
    Styled,
    cut_at,
)

WRAPPED_WIDTHS = range(50, 101)
FILLED_LINES = re.compile(r"^.*\S.*(?:\n.*\S.*)*", re.MULTILINE)  # up to a blank one
WRAP = re.compile(r"(?<=\S)[^\S\n]*\n[^\S\n]*")


def wraps_in(text: Styled) -> list[tuple[int, int]]:
    """Lists the line breaks within paragraphs, if a program has plainly cut them to a width."""
    blocks = [block for block in FILLED_LINES.finditer(text) if "\n" in block[0]]
    parts = cut_at(text, [edge for block in blocks for edge in block.span()])[::2]
    even = [block for block, part in zip(blocks, parts, strict=True) if _is_even(part)]
    cut_short = sum(_breaks_a_sentence(block[0]) for block in even)
    if 2 * cut_short <= len(blocks):
        return []
    return [wrap.span() for block in even for wrap in WRAP.finditer(text, *block.span())]


def _breaks_a_sentence(block: str) -> bool:
    """Tells whether any line after the first begins with a small letter."""
    return any(line[:1].islower() for line in block.split("\n")[1:])


def _is_even(block: Styled) -> bool:
    """Tells whether some lines are prose, and all but the last as long as wrapped ones."""
    *full, last = block.split("\n")
    is_verse = last.startswith(" ") or any(span.style == "verse" for span in block.spans)
    is_even = all(len(line) in WRAPPED_WIDTHS for line in full)
    return is_even and not is_verse and not lines.markers(block)
