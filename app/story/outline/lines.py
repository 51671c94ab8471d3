"""Finds the lines of the text that are headings and scene breaks.

A line is a heading if `HEADING` matches it, or if it has a span of the style "heading". That
span's value is the heading's role, or empty, or one of these:

- `NO_HEADING` makes plain text of a line that only looks like a heading.
- `TYPED` makes a heading of a line for as long as its words are those of one, such as “Kapitel 2”.
  It is put there when the line is written in a story of that language.

So the outline follows from the text and its spans alone, whatever the story's language becomes.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Literal, NamedTuple, get_args

from taleloom.app.language.guessing import base_of
from taleloom.app.language.headings import LONGEST_TITLE, bare, keyword_languages, read_heading
from taleloom.app.story.content.passages import Passages
from taleloom.app.story.history.steps import Edit
from taleloom.app.text.styled import Span, Styled, cut, joined, spans_of, styled

Role = Literal["part", "chapter", "scene"]
ROLES: tuple[Role, ...] = get_args(Role)
BREAK = "* * *"
LONGEST_HEADING = 200
SCENE_HASHES = 3
NO_HEADING = "none"
TYPED = "typed"

# Stored stories have headings of these forms without a span, so the forms must never change.
_NUMBERED = r" +[\dA-Z][\w-]*(?:(?:[.:\-–—]| ++(?![a-z])).{0,80})?"  # and no sentence
_PART = rf"(?:Part|PART|Book|BOOK){_NUMBERED}"
_CHAPTER = (
    rf"(?:Chapter|CHAPTER){_NUMBERED}"
    r"|(?:Prologue|PROLOGUE|Epilogue|EPILOGUE)(?:[.:\-–—].{0,80})?"
    r"|第.{1,6}章.{0,40}"
)
_SIGN = r"[*#~⁂•·—-][^\S\n]*"
HEADING = re.compile(rf"^(?:#{{1,3}} +(?:\S.{{0,200}})?|{_PART}|{_CHAPTER})$", re.MULTILINE)
SCENE_BREAK = re.compile(rf"^[^\S\n]*(?:(?:{_SIGN}){{3,9}}|[*#~⁂•§][^\S\n]*)$", re.MULTILINE)
_MARKER = re.compile(f"(?P<heading>{HEADING.pattern})|{SCENE_BREAK.pattern}", re.MULTILINE)
HASHES = re.compile("#{1,3} ")  # which the page does not show
_SHORT_LINE = re.compile(f"^.{{1,{LONGEST_HEADING}}}$", re.MULTILINE)
_WORDED = re.compile(f"(?P<part>{_PART})|{_CHAPTER}")


class Marker(NamedTuple):
    """The line of a heading or a scene break, without its line break."""

    start: int
    end: int
    is_heading: bool


def markers(text: str) -> list[Marker]:
    """Lists the headings and scene breaks of a text, in order."""
    found = {
        line.start(): Marker(line.start(), line.end(), is_heading=bool(line["heading"]))
        for line in _MARKER.finditer(text)
    }
    spans = [span for span in spans_of(text) if span.style == "heading"]
    for span in sorted(spans, key=lambda span: span.value != TYPED):  # a choice has the last word
        for line in _lines_under(text, span):
            if _makes_heading(span, line[0]):
                found[line.start()] = Marker(line.start(), line.end(), is_heading=True)
            elif span.value == NO_HEADING and looks_like_heading(line[0]):
                found.pop(line.start(), None)
    return sorted(found.values())


def _makes_heading(span: Span, line: str) -> bool:
    """Tells whether a span of the style "heading" makes a heading of this line."""
    if span.value == TYPED:
        return _typed_role(line) is not None
    return span.value != NO_HEADING and bool(line.strip())


def _lines_under(text: str, span: Span) -> Iterator[re.Match[str]]:
    """Yields the short lines that begin within a span, or that a `TYPED` one begins in."""
    start = span.start
    if span.value == TYPED:
        reach = max(0, start - LONGEST_HEADING)
        start = max(reach, text.rfind("\n", reach, start) + 1)
    for line in _SHORT_LINE.finditer(text, start, span.end + LONGEST_HEADING + 1):
        if line.start() < span.end:
            yield line


def looks_like_heading(line: str) -> bool:
    """Tells whether a line could become a heading, in some language, just by its words."""
    return bool(HEADING.fullmatch(line) or _typed_role(line))


def hashes_of(heading: str) -> int:
    """Counts the # at the start of a heading."""
    found = HASHES.match(heading)
    return found.end() - 1 if found else 0


def title_of(heading: str) -> str:
    """Gives a heading's words, without its # and its line break."""
    return heading[hashes_of(heading) :].strip()


def stated_role(heading: str) -> Role | None:
    """Gives the role that the writer has chosen for a heading, or else the one its words give."""
    values = [span.value for span in spans_of(heading) if span.style == "heading"]
    chosen = next((value for value in values if value != TYPED), None)
    if chosen in ROLES:
        return chosen
    if TYPED in values and (typed := _typed_role(heading)):
        return typed
    return _unmarked_role(heading)


@lru_cache(maxsize=16384)
def _unmarked_role(heading: str) -> Role | None:
    """Gives the role of a heading whose words need no span, such as “Part Two”."""
    worded = _WORDED.fullmatch(title_of(heading))
    if not worded:
        return None
    return "part" if worded["part"] else "chapter"


@lru_cache(maxsize=16384)
def _typed_role(line: str) -> Role | None:
    """Gives the role that a typed line has by its words, in whichever language they are."""
    if not _typed_languages(line):
        return None
    found = read_heading(bare(title_of(line)))
    return found.role if found and found.is_worded else None


def _typed_languages(line: str) -> tuple[str, ...]:
    """Gives the languages in which a typed line might be a heading. Most lines have none.

    A line that begins with a small letter, a quote or a dash is taken for prose.
    """
    title = title_of(line)
    if len(title) > LONGEST_TITLE or not title[:1].isalnum() or title[0].islower():
        return ()
    return keyword_languages(title)


def typed_heading_spans(text: str, language: Callable[[], str]) -> list[Span]:
    """Gives a `TYPED` span for each line that needs one to be a heading in a story's language.

    English words count in every story. The language may take a guess, so it is asked for only if
    a line has another's word for a heading. A line that has a heading's span already is left alone.
    """
    marked = bytearray(len(text))
    for span in spans_of(text):
        if span.style == "heading":
            marked[span.start : span.end] = b"\1" * (span.end - span.start)
    spans = []
    for line in _SHORT_LINE.finditer(text):
        languages = _typed_languages(line[0])
        if not languages or any(marked[line.start() : line.end()]) or _unmarked_role(line[0]):
            continue
        if hashes_of(line[0]) == SCENE_HASHES:  # as in “### Interlude”, which is meant as a scene
            continue
        if ("en" in languages or base_of(language()) in languages) and _typed_role(line[0]):
            spans.append(Span(line.start(), line.end(), "heading", TYPED))
    return spans


def typed_heading_marks(
    passages: Passages,
    edit: Edit,
    language: Callable[[], str],
    lists_titles: Callable[[], bool] = bool,
) -> list[Edit]:
    """Gives the edits of style, to follow an edit, that mark the lines which it makes headings.

    Where it `lists_titles` of other books, a line such as “Book Two” is marked as no heading.
    """
    end = edit.start + len(edit.removed)
    reach = LONGEST_HEADING + 1
    before = passages.slice(max(0, edit.start - reach), edit.start).rpartition("\n")[2]
    after = passages.slice(end, min(end + reach, passages.length)).partition("\n")[0]
    plain = before + edit.inserted + after
    if not any(map(_typed_languages, plain.split("\n"))):
        return []
    first = edit.start - len(before)
    head = passages.styled(first, edit.start)
    tail = passages.styled(end, end + len(after))
    new = joined([head, edit.inserted, tail])
    old_lines = set((before + edit.removed + after).split("\n"))
    marks = []
    if lists_titles():
        for found in _SHORT_LINE.finditer(new):
            line = cut(new, *found.span())
            is_marked = any(span.style == "heading" for span in line.spans)
            if looks_like_heading(line) and not (hashes_of(line) or is_marked or line in old_lines):
                marks.append(Edit(first + found.start(), line, styled(line, "heading", NO_HEADING)))
        return marks
    for span in typed_heading_spans(new, language):
        line = cut(new, span.start, span.end)
        if line not in old_lines:
            marks.append(typed_mark(first + span.start, line))
    return marks


def typed_mark(start: int, line: Styled) -> Edit:
    """Gives the edit that puts a `TYPED` span on a line."""
    return Edit(start, line, styled(line, "heading", TYPED))


def chapter_hashes(headings: list[str]) -> int:
    """Works out how many # a book's chapters have. Parts have fewer, and scenes more."""
    counts: dict[Role | None, list[int]] = {role: [] for role in (*ROLES, None)}
    for heading in headings:
        counts[stated_role(heading)].append(max(1, hashes_of(heading)))
    if chapters := counts["chapter"]:
        return _commonest(chapters)
    parts = counts["part"]
    if parts and any(parts[0] + 1 in each for each in counts.values()):
        return _commonest(parts) + 1
    return 2 if 2 in counts[None] else min(counts[None], default=2)


def _commonest(counts: list[int]) -> int:
    """Gives the number that a list holds most often."""
    return max(set(counts), key=counts.count)


def role_of(heading: str, of_chapters: int | None) -> Role:
    """Gives a heading's role in a book whose chapters have this many #.

    Without that number the book is not yet known, and only ### makes a scene.
    """
    if stated := stated_role(heading):
        return stated
    count = max(1, hashes_of(heading))
    usual = of_chapters or min(count, 2)
    if count == usual:
        return "chapter"
    return "scene" if count > usual else "part"
