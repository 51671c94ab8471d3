"""Italics, bold, and the kind of a paragraph. Each change is one step of the history."""

from typing import Literal

from taleloom.app.story.derived.withholding import kept_apart
from taleloom.app.story.history.steps import Edit
from taleloom.app.story.outline import lines
from taleloom.app.story.outline.card_lines import CARD_STYLES, ID_STYLES
from taleloom.app.story.outline.lines import HASHES, LONGEST_HEADING, SCENE_BREAK, Role
from taleloom.app.story.story import Story
from taleloom.app.text.styled import (
    OF_HEADINGS,
    SET_APART,
    SetApart,
    Style,
    Styled,
    cut,
    joined,
    runs,
    same,
    spans_of,
    styled,
    without,
)
from taleloom.backends.system.errors import TaleloomError

Look = Literal["body", SetApart, "break", Role]
OF_TEXT: tuple[Look, ...] = ("body", *SET_APART)
SEARCHED = 4096  # characters at a time, for the end of a line
USUAL_BREAK = "\n\n"


def line_at(story: Story, position: int, reach: int | None = None) -> tuple[int, int]:
    """Gives where the line at a position starts, and where it ends before its line break.

    A very long one is cut off at about `reach`.
    """
    start = position
    end = position
    while start and (reach is None or position - start < reach):
        text = story.passages.slice(max(0, start - SEARCHED), start)
        start -= len(text) - text.rfind("\n") - 1
        if "\n" in text:
            break
    while end < story.length and (reach is None or end - position < reach):
        text = story.passages.slice(end, min(end + SEARCHED, story.length))
        end += len(text.partition("\n")[0])
        if "\n" in text:
            break
    return start, end


def look_of(line: str, chapter_hashes: int | None) -> Look:
    """Tells what kind of paragraph a line is. It is given with its line break, if it has one."""
    markers = lines.markers(line) if len(line) <= 2 * LONGEST_HEADING else []
    if markers:
        return lines.role_of(line, chapter_hashes) if markers[0].is_heading else "break"
    first = {span.style for span in spans_of(line) if not span.start}
    for look in SET_APART:
        if look in first:
            return look
    return "body"


def look_at(story: Story, position: int) -> Look:
    """Tells what kind of paragraph is at a position. An empty last line is like the one before."""
    start, end = line_at(story, position, SEARCHED)
    if 0 < start == story.length:
        start -= 1
    return look_of(story.passages.styled(start, end + 1), story.outline.chapter_hashes)


def paragraph_break(story: Story, position: int) -> str:
    """Gives what parts paragraphs near a position: a blank line, unless the text does without.

    Models read blank lines best.
    """
    near = story.passages.slice(max(0, position - SEARCHED), min(position + SEARCHED, story.length))
    body = [line for line in near.split("\n")[:-1] if not lines.markers(line)]
    return "\n" if len(body) > 1 and "\n\n" not in near else USUAL_BREAK


def has_emphasis(story: Story, start: int, end: int, style: Style) -> bool:
    """Tells whether all the words of a range have an emphasis."""
    text = story.passages.styled(start, end)
    if not text.strip():
        return False
    return all(styles for part, styles in runs(text, [style]) if part.strip())


def toggle_emphasis(story: Story, start: int, end: int, style: Style) -> None:
    """Takes an emphasis off a range if all its words have it, and else puts it on."""
    set_emphasis(story, start, end, style, is_on=not has_emphasis(story, start, end, style))


def set_emphasis(story: Story, start: int, end: int, style: Style, is_on: bool) -> None:
    """Puts an emphasis on a range, or takes it off."""
    old = story.passages.styled(start, end)
    _change(story, [Edit(start, old, styled(old, style) if is_on else without(old, [style]))])


def set_look(story: Story, start: int, end: int, look: Look) -> None:
    """Makes each paragraph that a range touches body text, text set apart or a heading."""
    first, _ = line_at(story, start)
    _, last = line_at(story, max(start, end - 1))
    if 0 < first == story.length and look not in lines.ROLES:  # see `look_at`
        first -= 1
    old = story.passages.styled(first, last + 1)
    filled_lines = [line for line in old.split("\n") if line.strip()]
    if look in lines.ROLES and len(filled_lines) > 1:
        raise TaleloomError("A heading is one line. Put the cursor in the line that is to be one.")
    new: Styled = without(old, SET_APART)
    if look in SET_APART:
        new = styled(new, look)
    edits = [Edit(first, old, new)]
    if look in ("part", "chapter", "scene"):
        edits = [_as_heading(story, first, old, look)]
    else:
        for marker in reversed(lines.markers(new)):
            if marker.is_heading:
                edits += as_text(first + marker.start, cut(new, marker.start, marker.end + 1))
    _change(story, kept_apart(story, edits))


def add_epigraph(story: Story, position: int) -> int:
    """Adds an empty epigraph below the heading at a position, and gives its place."""
    _, end = line_at(story, position)
    gap = paragraph_break(story, end)
    after = story.passages.slice(end, min(end + len(gap), story.length))
    start = end + len(after) - len(after.lstrip("\n"))
    missing = gap[start - end :]
    added = joined([missing, styled(gap[:1], "epigraph"), gap[1:]])
    story.add_step("format", [Edit(start, "", added)], [])
    return start + len(missing)


def heading(story: Story, title: str, role: Role) -> Styled:
    """Spells a heading as this book spells those of its rank, without a line break."""
    if len(title) > LONGEST_HEADING:
        raise TaleloomError(f"A heading takes up to {LONGEST_HEADING} characters.")
    story.entries()  # which brings `chapter_hashes` up to date
    count = (story.outline.chapter_hashes or 2) + lines.ROLES.index(role) - 1
    return styled(joined(["#" * min(max(count, 1), 3) + " ", title]), "heading", role)


def _as_heading(story: Story, start: int, old: Styled, role: Role) -> Edit:
    """Gives the edit that makes a line a heading, with its card. A break becomes an empty one."""
    end = len(old.rstrip("\n"))
    hashes = _hashes_end(old)
    is_break = not hashes and SCENE_BREAK.match(old)
    title = without("" if is_break else cut(old, hashes, end), SET_APART + OF_HEADINGS)
    new = joined([heading(story, title, role), styled(old[end:], "heading", role)])
    for span in old.spans:
        if span.style in CARD_STYLES + ID_STYLES:
            new = styled(new, span.style, span.value)
    return Edit(start, old, new)


def as_text(start: int, line: Styled, dropped: tuple[Style, ...] = ()) -> list[Edit]:
    """Gives the edits by which a heading loses its rank, its # and any `dropped` styles."""
    plain = without(line, ["heading", *dropped])
    hashes = _hashes_end(line)
    words = line[hashes:].rstrip("\n")
    if lines.HEADING.match(words) or lines.looks_like_heading(words):  # such as "Chapter 9"
        plain = styled(plain, "heading", lines.NO_HEADING)
    edits = [Edit(start, line, plain)]
    return [*edits, Edit(start, cut(plain, 0, hashes), Styled())] if hashes else edits


def _hashes_end(line: str) -> int:
    """Gives where a line's words begin, after any # and their space."""
    found = HASHES.match(line)
    return found.end() if found else 0


def _change(story: Story, edits: list[Edit]) -> None:
    """Makes one step of those edits that change anything."""
    if edits := [edit for edit in edits if not same(edit.removed, edit.inserted)]:
        story.add_step("format", edits, [])
