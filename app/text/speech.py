"""Follows the quotation marks of a paragraph, as any language or any model sets them."""

import re
from collections.abc import Iterator

# Each mark that can open a quotation, with those that can close it. The first is the usual one.
CLOSERS = {
    '"': '"”',
    "“": '”"',
    "„": '“”"',
    "”": '”"',
    "«": "»",
    "»": "«»",
    "「": "」",
    "『": "』",
    "'": "'’",
    "‘": "’'",
    "‚": "‘’'",
    "‹": "›",
    "›": "‹",
}
LEAST_QUOTATIONS = 3  # that show which marks a text uses
APOSTROPHES = "'’"
_ONLY_OPENERS = "“„«「『"  # wherever they stand, unless they close what is open
_MARK = re.compile("[\"“”„«»「」『』'‘’‚‹›]")
_BEFORE_OPENER = " \t\xa0([*_—–-:：\"“„«'‘"
# A word that has lost its first letters, as in ‘em and '53, or a year.
_ELIDED = re.compile(r"(?:[Tt]is|[Tt]was|em|til|cause|n|s|t|un|im|er|ere|bout|\d\ds?)\b")
_SINGLE_CLOSER = re.compile(r"['’](?!\w)")
_WITHIN_SENTENCE = re.compile(r"\w \Z")
_LOST_ENDING = re.compile(r"(?:s|in|an|\bo)\Z")  # as in boys’ and goin’


def open_quotes(paragraph: str) -> str:
    """Gives the marks of the quotations that are open at a paragraph's end, the outermost first."""
    states = [marks for _, marks in _changes(paragraph)]
    return states[-1] if states else ""


def closing_marks(opened: str) -> str:
    """Gives the marks that close these open quotations, the innermost first."""
    return "".join(CLOSERS[mark][0] for mark in reversed(opened))


def without_speech(paragraph: str) -> str:
    """Gives a paragraph with spaces in the place of all that is quoted."""
    pieces = []
    done = 0
    was_open = False
    for place, marks in _changes(paragraph):
        if marks and not was_open:
            pieces.append(paragraph[done:place])
            done = place
        elif was_open and not marks:
            pieces.append(" " * (place + 1 - done))
            done = place + 1
        was_open = bool(marks)
    rest = paragraph[done:]
    return "".join([*pieces, " " * len(rest) if was_open else rest])


def _changes(paragraph: str) -> Iterator[tuple[int, str]]:
    """Yields the place of each mark that opens or closes a quotation, and what is then open."""
    opened = ""
    sure_closer = -1  # the place of the mark that ends a quoted word or name
    for found in _MARK.finditer(paragraph):
        place = found.start()
        mark = found[0]
        if (depth := _depth_closed(opened, paragraph, place, place == sure_closer)) is not None:
            opened = opened[:depth]
        elif mark in opened[-1:] or not _opens(paragraph, place):
            continue
        elif mark in "'‘" and not opened and _WITHIN_SENTENCE.search(paragraph[:place][-2:]):
            if not (closer := _SINGLE_CLOSER.search(paragraph, place + 1)):
                continue  # it may be a word that has lost a letter, as in 'round
            sure_closer = closer.start()
            opened += mark
        else:
            opened += mark
        yield place, opened


def _depth_closed(opened: str, paragraph: str, place: int, is_sure: bool) -> int | None:
    """Gives how many quotations stay open if the mark at a place closes one, or else None."""
    mark = paragraph[place]
    if mark in APOSTROPHES and not is_sure and _is_apostrophe(paragraph, place):
        return None
    closed = [depth for depth, opener in enumerate(opened) if mark in CLOSERS[opener]]
    return closed[-1] if closed else None


def _is_apostrophe(paragraph: str, place: int) -> bool:
    """Tells whether a single mark belongs to a word. One after a comma or a stop does not."""
    following = paragraph[place + 1 : place + 2]
    if following.isalnum():
        return True
    return following == " " and bool(_LOST_ENDING.search(paragraph, max(0, place - 2), place))


def _opens(paragraph: str, place: int) -> bool:
    """Tells whether the mark at a place, which closes nothing, opens a quotation."""
    mark = paragraph[place]
    if mark in _ONLY_OPENERS:
        return True
    is_at_word_start = paragraph[place - 1 : place] in _BEFORE_OPENER
    if mark not in CLOSERS or not is_at_word_start or paragraph[place + 1 : place + 2].isspace():
        return False
    return mark not in "'‘" or not _ELIDED.match(paragraph, place + 1)


def foreign_marks(text: str) -> str:
    """Gives the double quotation marks that would look wrong after a text, by those that it uses.

    Straight ones are curled on the page, so they are wrong only where speech is in single ones.
    """
    states = (marks for line in text.splitlines() for _, marks in _changes(line))
    openers = [marks for marks in states if len(marks) == 1]
    if len(openers) < LEAST_QUOTATIONS or any(mark in text for mark in "“”"):
        return ""
    if set(openers) == {'"'}:
        return "“”"
    return '"“”' if set(openers) <= {"‘", "'"} and '"' not in text else ""
