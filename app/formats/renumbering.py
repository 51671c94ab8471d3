"""Makes the numbers in headings count up again, each written as it was."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from taleloom.app.formats.read.documents.titles import candidate
from taleloom.app.language.headings import MOST_NUMBER_WORDS, languages_of
from taleloom.app.language.numerals import HAN_DIGITS, Manner, manners_of, written_like
from taleloom.app.story.history.steps import Edit
from taleloom.app.story.outline.entries import Entry, all_of
from taleloom.app.story.outline.lines import Role
from taleloom.app.story.story import Story
from taleloom.app.text.styled import Styled, cut
from taleloom.backends.system.errors import TaleloomError

WORD = re.compile(rf"\d+|[{HAN_DIGITS}]+|[^\W\d_{HAN_DIGITS}]+")
RESTARTING_SHARE = 0.75  # with no more different numbers than this, each part counts for itself


class _Numbered(NamedTuple):
    """A heading that has a number."""

    entry: Entry
    number: int
    is_worded: bool  # as “Chapter 2” is, and “2” is not


def renumber(story: Story) -> int:
    """Renumbers the parts and the chapters as one step, and counts the headings that changed."""
    parts = _numbered(story, "part")
    chapters = _numbered(story, "chapter")
    if not parts and not chapters:
        raise TaleloomError("No heading of a part or a chapter has a number.")
    runs = [parts]
    if len({chapter.number for chapter in chapters}) <= RESTARTING_SHARE * len(chapters):
        runs += [list(run) for _, run in groupby(chapters, lambda each: each.entry.parent)]
    else:
        runs.append(chapters)
    edits = [edit for run in runs for edit in _edits(run)]
    if edits:
        story.add_step("retitle", sorted(edits, reverse=True), [])
    return len(edits)


def _numbered(story: Story, role: Role) -> list[_Numbered]:
    """Lists the book's headings of one role that have a number.

    A bare number counts only where most headings have one: “1984” may be a title.
    """
    headed = [
        entry
        for entry in all_of(story.entries())
        if entry.role == role and entry.is_headed and not entry.is_aside
    ]
    numbered = []
    for entry in headed:
        found = candidate(entry.title)
        if found and found.number is not None:
            numbered.append(_Numbered(entry, found.number, is_worded=found.form == "worded"))
    bare_is_usual = 2 * sum(not each.is_worded for each in numbered) > len(headed)
    return [each for each in numbered if each.is_worded or bare_is_usual]


def _edits(run: list[_Numbered]) -> Iterator[Edit]:
    """Yields the changes by which these headings count up."""
    manners = _manners(run)
    first = min([1, *(each.number for each in run)])
    for new, heading in enumerate(run, first):
        if new != heading.number:
            yield _edit(heading, new, manners)


def _manners(run: list[_Numbered]) -> list[Manner]:
    """Lists the ways in which these headings spell their numbers, the commonest first.

    One heading may not tell: “deuxième” follows both “premier” and “première”.
    """
    votes: Counter[Manner] = Counter()
    for heading in run:
        samples = [sample for _, sample in _samples(heading.entry)]
        for manner in manners_of(languages_of(heading.entry.title)):
            votes[manner] += manner.is_among(samples, heading.number)
    return [manner for manner, count in votes.most_common() if count]


def _samples(entry: Entry) -> Iterator[tuple[int, Styled]]:
    """Yields each run of words that could be a number, with its start. Longer ones come first."""
    words = list(WORD.finditer(entry.line))
    for index, first in enumerate(words):
        for last in reversed(words[index : index + MOST_NUMBER_WORDS]):
            yield first.start(), cut(entry.line, first.start(), last.end())


def _edit(heading: _Numbered, new: int, manners: list[Manner]) -> Edit:
    """Rewrites the first run of words that spells a heading's number."""
    entry = heading.entry
    languages = languages_of(entry.title)
    own = [manner for manner in manners if manner.language in languages]
    for start, sample in _samples(entry):
        if text := written_like(sample, heading.number, new, own):
            spans = (span._replace(end=len(text)) for span in cut(sample, 0, 1).spans)
            return Edit(entry.start + start, sample, Styled(text, spans))
    raise TaleloomError(f"The number of “{entry.title}” cannot be rewritten. Nothing is changed.")
