"""Writes a book as plain text, with its footnotes numbered and listed at the end."""

from taleloom.app.formats.footnotes import emphasised
from taleloom.app.story.content.comment_values import words_of
from taleloom.app.story.content.pictures import without_marks
from taleloom.app.text.styled import Span, Styled


def write(book: Styled) -> bytes:
    """Gives the text as it was typed, without pictures and comments."""
    footnotes = [
        span for span in book.spans if span.style == "footnote" and words_of(span.value).strip()
    ]
    footnotes.sort(key=lambda span: _place_of_number(book, span))
    parts = []
    notes = []
    done = 0
    for number, footnote in enumerate(footnotes, 1):
        place = _place_of_number(book, footnote)
        parts += [book[done:place], f"[{number}]"]
        words = emphasised(words_of(footnote.value).strip())
        notes.append(f"[{number}] {words}")
        done = place
    text = "".join([*parts, book[done:]])
    if notes:
        text = "\n\n".join([text.rstrip("\n"), *notes]) + "\n"
    return without_marks(text).encode()


def _place_of_number(book: str, footnote: Span) -> int:
    """Gives the end of the words that a footnote is on, before any space that it takes in."""
    return footnote.start + len(book[footnote.start : footnote.end].rstrip())
