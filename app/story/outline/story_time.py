"""Orders entries by the dates and times on their cards."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any

from dateutil import parser
from natsort import natsort_keygen

from taleloom.app.story.outline.entries import Entry

UNSAID = datetime(2000, 1, 1)  # gives what a date leaves out
HOURS = {"dawn": 5, "morning": 9, "noon": 12, "afternoon": 15, "evening": 19, "night": 22}
_MONTH = "|".join(name for names in parser.parserinfo.MONTHS for name in names)
_DATE = re.compile(rf"\b(?:{_MONTH})\b|\b\d{{1,4}}([-/.])\d{{1,2}}\1\d{{1,4}}\b", re.IGNORECASE)
_DAY_FIRST = re.compile(r"\b\d{1,2}\.\d{1,2}\.\d")
_DOTTED_TIME = re.compile(r"(?<= )(\d{1,2})\.(\d\d)(?![.\d])")
_HOUR = re.compile(rf"\b(?:{'|'.join(HOURS)})\b", re.IGNORECASE)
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
    when = _DOTTED_TIME.sub(r"\1:\2", when)
    if ":" not in when:
        when = _HOUR.sub(lambda found: f"{HOURS[found[0].lower()]}:00", when)
    if _DATE.search(when):
        is_day_first = bool(_DAY_FIRST.search(when))
        with suppress(ValueError, OverflowError):
            return 0, parser.parse(
                when, default=UNSAID, fuzzy=True, ignoretz=True, dayfirst=is_day_first
            )
    if re.fullmatch(r"[1-9]\d{3}", when):
        return 0, UNSAID.replace(year=int(when))
    return 1, _natural(when)
