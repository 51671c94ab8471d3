"""Keeps a heading a heading, with its rank, card and id, while its title is erased and retyped."""

from itertools import islice

from taleloom.app.story.content.inheriting import inherited
from taleloom.app.story.editing.formatting import SEARCHED, heading, line_at, look_at
from taleloom.app.story.history.outlasting import as_pasted
from taleloom.app.story.history.steps import Edit
from taleloom.app.story.outline.card_lines import CARD_STYLES, ID_STYLES, with_value
from taleloom.app.story.outline.entries import stored_on
from taleloom.app.story.outline.lines import LONGEST_HEADING, ROLES, Role, hashes_of, stated_role
from taleloom.app.story.story import Story
from taleloom.app.text.styled import Styled, cut, styled, without

RECENT_STEPS = 50  # in which a line that is still being written was begun


def type_keeping_heading(story: Story, start: int, end: int, text: str) -> int:
    """Types in place of a range, as `Story.type` does, and gives where the next letter goes.

    A heading that loses some or all of its letters stays a heading.
    """
    role = _role_of_title(story, start, end) if "\n" not in text else None
    if role:
        first, last = line_at(story, start, SEARCHED)
        line = story.passages.styled(first, last)
        letters_left = line[: start - first] + text + line[end - first :]
        is_by_words = _is_ranked_by_words(line)
        if not is_by_words or not _is_being_written(story, first):
            if not letters_left.strip():
                return _empty_title(story, first, line, role)
            if is_by_words:
                _type_with_rank(story, start, end, text, role)
                return start + len(text)
    story.type(start, end, text)
    return start + len(text)


def _role_of_title(story: Story, start: int, end: int) -> Role | None:
    """Gives the role of the heading whose letters a range holds, if it holds nothing else."""
    if start == end:
        return None
    first, last = line_at(story, start, SEARCHED)
    if end > last or (start == first and hashes_of(story.passages.slice(first, last))):
        return None
    look = look_at(story, start)
    return next((role for role in ROLES if role == look), None)


def _is_ranked_by_words(line: Styled) -> bool:
    """Tells whether a heading would lose its rank with its words, as “Chapter 5” would."""
    if any(span.style == "heading" and span.value in ROLES for span in line.spans):
        return False
    return stated_role(line) is not None


def _is_being_written(story: Story, line_start: int) -> bool:
    """Tells whether the writer has done nothing but type in a line since beginning it.

    Such a line may look like a heading only for the moment, as “Book C” does.
    """
    for step in islice(story.history.lineage(story.history.current), RECENT_STEPS):
        if step.kind != "type":
            return False
        start, removed, inserted = step.edits[0]
        if "\n" in removed + inserted.lstrip("\n"):
            return False
        start += inserted.count("\n")
        if not line_start <= start <= line_start + LONGEST_HEADING:
            return False
        if start == line_start and inserted and not removed:
            return True
    return False


def _ranked(text: str, role: Role) -> Styled:
    """Gives a heading's letters with a span that states its role."""
    return styled(without(text, ["heading"]), "heading", role)


def _type_with_rank(story: Story, start: int, end: int, text: str, role: Role) -> None:
    """States a heading's role and types in its title, as one step."""
    first, last = line_at(story, start, SEARCHED)
    line = story.passages.styled(first, last)
    reclaiming, text = as_pasted(story.passages, start, end, text, len(story.history.steps))
    if not isinstance(text, Styled):
        text = without(inherited(story.passages, start, end, text), ["model"])
    ranked = _ranked(line, role)
    typing = Edit(start, cut(ranked, start - first, end - first), _ranked(text, role))
    story.add_keystroke([Edit(first, line, ranked), *reclaiming, typing])


def _empty_title(story: Story, start: int, line: Styled, role: Role) -> int:
    """Puts an empty heading in the place of one without #, and gives where its title goes."""
    empty = heading(story, "", role)
    for style in CARD_STYLES + ID_STYLES:
        empty = with_value(empty, style, stored_on(line, style) or "")
    story.add_keystroke([Edit(start, line, Styled()), Edit(start, Styled(), empty)])
    story.history.seal()  # so that the new title is a step of its own
    return start + len(empty)
