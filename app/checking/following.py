"""Keeps findings in their places while the text is edited, until it is checked again."""

from bisect import bisect_left
from collections.abc import Callable, Iterator

from taleloom.app.checking.finding import Finding
from taleloom.app.story.history.steps import Edit

LONGEST_FINDING = 400  # characters, as far back as a range is searched


class Followed:
    """The findings of an earlier text, and the edits since. Only those asked for are moved."""

    def __init__(self) -> None:
        self.findings: list[Finding] = []  # in the order of that text
        self._edits: list[Edit] = []

    def follow(self, edit: Edit) -> None:
        """Notes an edit of the text."""
        if edit.only_styles:
            return
        both = self._edits[-1].then(edit) if self._edits else None
        if both:
            self._edits[-1] = both
        else:
            self._edits.append(edit)

    def now(self, finding: Finding) -> Finding | None:
        """Gives one of the findings at today's place, or None if its words have been changed."""
        start, end = finding[:2]
        for edit in self._edits:
            is_touched = edit.start <= end and start <= edit.start + len(edit.removed)
            if is_touched and finding.kind == "slip":  # a word or a mark may have been put in
                return None
            if edit.start + len(edit.removed) <= start:
                growth = len(edit.inserted) - len(edit.removed)
                start += growth
                end += growth
            elif edit.start < end:
                return None
        return finding._replace(start=start, end=end) if start != finding.start else finding

    def drop(self, is_gone: Callable[[Finding], bool]) -> None:
        """Takes away the findings that are picked out at today's places."""
        pairs = ((finding, self.now(finding)) for finding in self.findings)
        self.findings = [finding for finding, now in pairs if now and not is_gone(now)]

    def within(self, start: int, end: int) -> Iterator[Finding]:
        """Yields the findings that lie in a range of today's text, and perhaps some beside it."""
        for edit in reversed(self._edits):
            start = edit.inverse.shift_start(start)
            end = edit.inverse.shift(end)
        first = bisect_left(self.findings, start - LONGEST_FINDING, key=lambda each: each.start)
        last = bisect_left(self.findings, end + 1, key=lambda each: each.start)
        yield from filter(None, map(self.now, self.findings[first:last]))
