"""Keeps a model from beginning a chapter of its own."""

import re
from dataclasses import dataclass

from taleloom.app.language.headings import bare, keyword_languages
from taleloom.app.story.outline.lines import LONGEST_HEADING, looks_like_heading

_LINE = re.compile(r"^[^\S\n]*(\S.*)(\n?)", re.MULTILINE)
_HASHES = re.compile(r"#+ ?[^\s#]")
_TITLE = re.compile(r"\*\*[^*]+\*\*|(?:\d{1,3}|[IVXL]{1,7})\.?")  # in bold, or a bare number
_MAY_BE_TITLE = re.compile(r"[#*]+ ?|\*\*.*|\w{1,12}\.?")


@dataclass(frozen=True)
class NoChapters:
    """The ban on lines that are headings. A scene break is none."""

    begins_line: bool  # the passage does, so that its first line is all its own

    def find(self, text: str, checked: int) -> int | None:
        """Finds where the first heading begins, given that `checked` characters hold none."""
        for found in self._lines(text, checked):
            line = found[1].rstrip()
            is_whole_title = bool(found[2] and _TITLE.fullmatch(line))
            if is_whole_title or _HASHES.match(line) or looks_like_heading(bare(line)):
                return found.start(1)
        return None

    def find_opening(self, text: str) -> int:
        """Finds where the last line begins if it may become a heading, or gives the length."""
        for found in self._lines(text, text.rfind("\n") + 1):
            line = found[1]
            is_short = len(line) <= LONGEST_HEADING
            if is_short and (_MAY_BE_TITLE.fullmatch(line) or keyword_languages(bare(line))):
                return found.start(1)
        return len(text)

    def _lines(self, text: str, start: int) -> list[re.Match[str]]:
        """Lists the lines of a passage that begin at `start` or later, and are all its own."""
        line_start = text.rfind("\n", 0, start) + 1
        lines = _LINE.finditer(text, line_start)
        own = (found for found in lines if found.start() or self.begins_line)
        return [found for found in own if found.start(1) >= start]
