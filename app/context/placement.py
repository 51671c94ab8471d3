"""Where a story's text is best cut, for its start and for what is inserted near its end."""

import re

from taleloom.app.text.prose import sentence_ends

NEAREST_INSERTIONS = 160  # characters from the end
FARTHEST_NEW_INSERTIONS = 520
LAST_WORDS = 120  # characters
PARAGRAPH_BREAK = re.compile(r"\n+")


def place_insertions(text: str, farthest: int) -> int:
    """Finds where insertions go: the last break that leaves some story to follow on from."""
    high = len(text) - NEAREST_INSERTIONS
    low = max(farthest, len(text) - FARTHEST_NEW_INSERTIONS)
    in_first_paragraph = high <= 0 or (low == 0 and "\n" not in text[:high])
    return 0 if in_first_paragraph else last_break(text, low, high)


def last_words(text: str) -> int:
    """Finds where the last sentences of a text's last paragraph begin, for a reply to go on from.

    After more of the story than this, a small model loses sight of what it was asked.
    """
    body = text.rstrip()
    line_start = body.rfind("\n") + 1
    starts = [line_start, *(end + 1 for end, is_sure in sentence_ends(body, line_start) if is_sure)]
    return next((start for start in starts if len(body) - start <= LAST_WORDS), starts[-1])


def last_break(whole: str, low: int, high: int) -> int:
    """Finds the last break from `low` to `high`: of paragraphs, else sentences, else words."""
    text = whole[: high + 2]
    paragraphs = [gap.end() for gap in PARAGRAPH_BREAK.finditer(text, max(0, low - 1))]
    sure_ends = [end for end, is_sure in sentence_ends(text, low) if is_sure]
    sentences = [end + 1 if text.startswith(" ", end) else end for end in sure_ends]
    words = [text.rfind(" ", low, high) + 1]
    for places in [paragraphs, sentences, words]:
        if fitting := [place for place in places if max(low, 1) <= place <= high]:
            return fitting[-1]
    return high
