"""Which styles new text gets from the place where it goes."""

from taleloom.app.story.content.passages import Passages
from taleloom.app.text.styled import EMPHASES, OF_HEADINGS, OF_NOTES, SET_APART, Style, Styled

OF_EMPTY_LINES: tuple[Style, ...] = ("card", "first_scene")  # for a heading that is typed anew


def inherited(passages: Passages, start: int, end: int, text: str) -> Styled:
    """Styles the text that replaces characters [start, end), as a word processor would."""
    before = passages.styled(max(0, start - 1), start)
    after = passages.styled(start, start + 1)
    is_replacement = start < end
    starts_line = before in ("", "\n")
    source = after if is_replacement or (starts_line and after) else before
    passed_on = list[Style](SET_APART)
    if is_replacement:
        passed_on.append("model")
    if source != "\n" and text.strip("\n"):
        passed_on += EMPHASES
    if "\n" not in text and (source is after or before != "\n"):
        passed_on += OF_EMPTY_LINES if source == "\n" else OF_HEADINGS
    spans = [span for span in source.spans if span.style in passed_on]
    noted = [span for span in after.spans if span.style in (*OF_NOTES, "recall", "moved")]
    spans += [span for span in noted if is_replacement or span in before.spans]
    return Styled(text, (span._replace(end=len(text)) for span in spans))


def open_emphasis(passages: Passages, position: int) -> frozenset[Style]:
    """Gives the emphasis that goes on across a place."""
    around = passages.styled(max(0, position - 1), position + 1)
    across = (span.style for span in around.spans if span.end - span.start == 2)
    return frozenset(style for style in across if style in EMPHASES and "\n" not in around)
