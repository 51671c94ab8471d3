"""Finds the places where a paragraph whose quotation marks do not pair up may lack one."""

import re
from collections.abc import Iterator

from taleloom.app.checking.proofreading.changes import Change, Slip
from taleloom.app.text.speech import CLOSERS, closing_marks, open_quotes

MOST_PLACES = 6  # that are tried for one mark
NEAR_CLOSER = 160  # characters, within which an opening mark is judged together with its closer
_DOUBLE_MARK = re.compile('["“”„«»]')
_BEFORE_OPENER = " \t\xa0([—–"
_PAUSE = re.compile(r"[,.!?…—](?= |$)")
_AFTER_PAUSE = re.compile(r"(?:^|(?<=[,.!?…:”\"»“] ))(?<!Mr\. |Dr\. |St\. )(?<!Mrs\. )\w+")
_FIRST_WORD = re.compile(r"\w+")


def mark_changes(paragraph: str) -> Iterator[Change]:
    """Yields a change for each place where the first mark that is missing could stand."""
    opened: re.Match[str] | None = None
    done = 0
    for mark in _DOUBLE_MARK.finditer(paragraph):
        if _opens(paragraph, mark):
            if opened and opened[0] == mark[0]:
                yield from _closers(paragraph, opened.end(), mark.start(), opened[0], "closer")
                return
            if opened:  # a quotation within another
                return
            opened = mark
        elif opened:
            opened = None
            done = mark.end()
        else:
            yield from _openers(paragraph, done, mark)
            return
    if opened:
        yield from _closers(paragraph, opened.end(), len(paragraph), opened[0], "unclosed")
    elif paragraph[:1] in "‘'" and (marks := open_quotes(paragraph)):
        yield from _closers(paragraph, 1, len(paragraph), marks[-1], "unclosed")


def _opens(paragraph: str, mark: re.Match[str]) -> bool:
    """Tells by its neighbours whether a mark opens a quotation. A spaced one tells by its shape."""
    before = paragraph[: mark.start()][-1:]
    after = paragraph[mark.end() : mark.end() + 1]
    if before in _BEFORE_OPENER and after.isspace():
        return mark[0] == "«"
    return before in _BEFORE_OPENER and bool(after) and after not in ",.;:!?)"


def _closers(paragraph: str, start: int, end: int, opener: str, slip: Slip) -> Iterator[Change]:
    """Yields a closing mark after each of the first pauses of a range, and after the last."""
    space = paragraph[start] if paragraph[start : start + 1].isspace() else ""
    pauses = list(_PAUSE.finditer(paragraph, start, end))
    for pause in pauses[: MOST_PLACES - 1] + pauses[MOST_PLACES - 1 :][-1:]:
        yield Change(*pause.span(), pause[0] + space + closing_marks(opener), slip)


def _openers(paragraph: str, start: int, closer: re.Match[str]) -> Iterator[Change]:
    """Yields an opening mark before each of the first clauses of a range, and of the last."""
    opener = next((mark for mark, closers in CLOSERS.items() if closers[0] == closer[0]), "")
    space = paragraph[: closer.start()][-1:].strip("\n")
    space = space if space.isspace() else ""
    words = list(_AFTER_PAUSE.finditer(paragraph, start, closer.start())) if opener else []
    is_near = closer.end() - start < NEAR_CLOSER
    for word in words[: MOST_PLACES // 2] + words[MOST_PLACES // 2 :][-MOST_PLACES // 2 :]:
        new = opener + space + word[0]
        yield Change(*word.span(), new, "opener", reach=closer.end() if is_near else 0)


def reopening(paragraph: str, following: str) -> Change | None:
    """Gives the mark that the following paragraph lacks, if it goes on with an open quotation."""
    word = _FIRST_WORD.match(following)
    if word and any(each.slip == "unclosed" for each in mark_changes(paragraph)):
        marks = open_quotes(paragraph)
        return Change(*word.span(), marks[0] + word[0], "opener") if marks else None
    return None
