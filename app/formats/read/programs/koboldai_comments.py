"""Turns KoboldAI's <|comments|> into real ones, which neither the model nor a reader sees."""

import re
from bisect import bisect_left

from taleloom.app.formats.read.cancelling import stop_if_cancelled
from taleloom.app.formats.read.imported import Imported, Piece
from taleloom.app.story.content.pictures import marks_named
from taleloom.app.story.notes.comments import LONGEST_COMMENT
from taleloom.app.text.styled import Span, Styled, spans_of

COMMENT = re.compile(r"<\|((?:[^|<]|\|(?!>)|<(?!\|))*+)\|>")
WORD = re.compile(r"\S+")
AFTER_WORD = tuple(" \n.,;:!?")  # what needs no space before it
AS_TYPED = "passages with comments, as they were typed"  # their name in the report

Comment = tuple[int, str]  # its position in a text, and its words


def extract_comments(imported: Imported) -> None:
    """Takes the comments out of each passage and alternative, and puts them on its words.

    Those of a text without words go to the passage before it, or else to the one after it. The
    report keeps the texts as they were, since a story may have no word to put a comment on.
    """
    texts = (text for piece in imported.pieces for text in [piece.text, *piece.alternatives])
    as_typed = [text for text in texts if COMMENT.search(text)]
    if not as_typed:
        return
    imported.kept[AS_TYPED] = as_typed
    imported.warn("The story's <|comments|> became comments")
    with_words: list[Piece] = []
    handed_on: dict[int, list[Comment]] = {}  # by the index of a passage with words
    for piece in imported.pieces:
        stop_if_cancelled()
        unplaced = _extract_from(piece)
        if piece.text.strip():
            with_words.append(piece)
        position = len(with_words[-1].text) if with_words else 0
        index = max(0, len(with_words) - 1)
        handed_on.setdefault(index, []).extend((position, words) for words in unplaced)
    for index, piece in enumerate(with_words):
        piece.text = _with_comments(piece.text, handed_on[index])


def _extract_from(piece: Piece) -> list[str]:
    """Converts the comments of a passage and its alternatives, and gives those without a word.

    Versions that differ only in their comments are one step of the history, so they share them.
    """
    versions = []
    comments_on: dict[str, list[Comment]] = {}
    for typed in [piece.text, *piece.alternatives]:
        text, comments = _split(typed)
        versions.append(text)
        comments_on.setdefault(text, []).extend(comments)
    converted: dict[str, str] = {}
    unplaced = []
    for text, comments in comments_on.items():
        if text.strip():
            converted[text] = _with_comments(text, comments)
        else:
            converted[text] = text
            unplaced += [words for _, words in comments]
    piece.text, *piece.alternatives = (converted[text] for text in versions)
    return unplaced


def _split(typed: str) -> tuple[str, list[Comment]]:
    """Gives a text without its comments or the gaps that they would leave, and the comments."""
    first, *rest = COMMENT.split(typed)
    parts = [first]
    length = len(first)
    comments = []
    for words, after in zip(rest[::2], rest[1::2], strict=True):
        before = parts[-1]
        leaves_space = before.endswith(" ") and after.startswith(AFTER_WORD)
        leaves_line = before.endswith("\n") and after.startswith("\n")
        if leaves_space or leaves_line:
            parts[-1] = before[:-1]
            length -= 1
        if words.strip():
            comments.append((length, marks_named(words).strip()))
        if after:
            parts.append(after)
            length += len(after)
    return "".join(parts), comments


def _with_comments(text: str, comments: list[Comment]) -> str:
    """Puts each comment on the word before its position, or on the first word if there is none."""
    if not comments:
        return text
    words = list(WORD.finditer(text))
    starts = [word.start() for word in words]
    spans = list(spans_of(text))
    for position, comment in comments:
        word = words[max(0, bisect_left(starts, position) - 1)]
        for offset in range(0, len(comment), LONGEST_COMMENT):
            part = comment[offset : offset + LONGEST_COMMENT]
            spans.append(Span(word.start(), word.end(), "comment", part))
    return Styled(text, spans)
