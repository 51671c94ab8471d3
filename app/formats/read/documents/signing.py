"""Who has made a comment or a tracked change, and when, as word processors record it."""

from contextlib import suppress
from datetime import datetime

from taleloom.app.formats.read.documents.authors import LONGEST_NAME
from taleloom.app.story.content.span_json import stored_time

MARK_PROPERTY = "Taleloom snapshot"  # the name of a file's property that holds a snapshot's mark


def signature(author: str | None, time: str | None) -> tuple[str, str]:
    """Gives a name on one line, and a time as a story stores it. Either may be empty."""
    name = " ".join((author or "").split())[:LONGEST_NAME]
    with suppress(ValueError, OverflowError, OSError):
        return name, stored_time(datetime.fromisoformat(time or ""))
    return name, ""
