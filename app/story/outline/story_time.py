"""Orders entries by the dates and times on their cards."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any

from dateutil import parser
from natsort import natsort_keygen

from taleloom.app.story.outline.entries import Entry

UNSAID = datetime(2000, 1, 1)  # gives what a date leaves out
_COUNTED = re.compile(r"[\d\s]*")  # numbers alone are counted, and are no date
_natural = natsort_keygen(key=str.casefold)


def when_of(entry: Entry) -> str:
    """Gives the time on an entry's card, or else on that of what holds it."""
    return entry.card.when.strip() or (when_of(entry.parent) if entry.parent else "")


def in_story_time(entries: list[Entry]) -> list[Entry]:
    """Sorts entries by their times. One without a time stays after the one before it."""
    keys = {}
    key: tuple[Any, ...] = ()
    for entry in entries:
        key = _key(when) if (when := when_of(entry)) else key
        keys[entry] = key
    return sorted(entries, key=keys.__getitem__)


def _key(when: str) -> tuple[Any, ...]:
    """Orders dates by the calendar, and after them other words by their numbers."""
    if not _COUNTED.fullmatch(when):
        with suppress(ValueError, OverflowError):
            return 0, parser.parse(when, default=UNSAID, ignoretz=True, dayfirst="." in when)
    if re.fullmatch(r"[1-9]\d{3}", when):
        return 0, UNSAID.replace(year=int(when))
    return 1, _natural(when)
