"""Collects the sentences of a book and its lore that may state a narrow fact about a character."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from taleloom.app.cast.names import Name, cast_of
from taleloom.app.checking.prose import Paragraph, Prose
from taleloom.app.language.english.fact_clues import NAME, Clue, clues_in, deeds_in
from taleloom.app.story.content.pictures import without_marks
from taleloom.app.story.derived.standing_lore import versions_of_lore
from taleloom.app.story.derived.withholding import withheld
from taleloom.app.story.story import Story
from taleloom.app.text.search import find_all

BEFORE = 300  # characters before a clue that the model reads, within its paragraph
AFTER = 120
QUOTATION_MARK = re.compile('[“”"‘]|(?<=[,.!?—])’')
LONGEST_SENTENCE = 2000  # characters


class LoreText(NamedTuple):
    """A lore entry's text, and the range of the book in which it holds."""

    title: str
    names: tuple[str, ...]
    text: str
    start: int
    end: int


class Statement(NamedTuple):
    """A sentence with a clue, and the people whom it may be about."""

    clue: Clue
    sentence: Paragraph  # its start is a place in the book, or else in the text of its `lore`
    passage: str  # the sentence among its neighbours
    people: dict[str, str]  # each one's name as the passage has it, with that of the cast
    named: tuple[str, str] | None  # the same for who is the kin, or who acts or is dead
    lore: LoreText | None = None


class _Mention(NamedTuple):
    """A range of a text that names one of the cast."""

    start: int
    end: int
    name: str


def lore_texts(story: Story) -> list[LoreText]:
    """Lists each text that a lore entry has in the course of the book."""
    versions = {id_: [(0, entry)] for id_, entry in story.lore.items() if not entry.disabled}
    for start, id_, entry in versions_of_lore(story, withheld(story)):
        if id_ in versions:
            versions[id_].append((start, entry))
    texts: dict[tuple[int, str], LoreText] = {}
    for id_, own in versions.items():
        ends = [*(start for start, _ in own[1:]), story.length]
        for (start, entry), end in zip(own, ends, strict=True):
            if start < end:
                names = (entry.name, *entry.keys)
                new = LoreText(entry.title, names, without_marks(entry.text), start, end)
                texts[id_, new.text] = texts.get((id_, new.text), new)._replace(end=end)
    return sorted(texts.values(), key=lambda text: text.start)


def statements_in(prose: Prose, lore: list[LoreText]) -> list[Statement]:
    """Lists the statements of the lore, and then those of the book in its order."""
    cast = [name for name in cast_of(prose.text) if name.kind == "person"]
    mentions = sorted(_Mention(*place, each.name) for each in cast for place in each.places)
    found = [statement for each in lore for statement in _of_lore(each, cast)]
    for paragraph in prose.paragraphs:
        first = bisect_left(mentions, (paragraph.start,))
        last = bisect_left(mentions, (paragraph.end,))
        found += _of_paragraph(paragraph, mentions[first:last], {})
    return found


def _of_lore(lore: LoreText, cast: list[Name]) -> Iterator[Statement]:
    """Yields what an entry states of its character. It may tell of a death that is yet to come."""
    own = next((each for name in lore.names for each in cast if name in each.forms), None)
    if not own:
        return
    mentions = sorted(
        _Mention(*place, each.name)
        for each in cast
        for form in each.forms
        if form in lore.text
        for place in find_all(lore.text, form, True, True)
    )
    for each in _of_paragraph(Paragraph(0, lore.text), mentions, {own.name: own.name}):
        if each.clue.topic != "life":
            yield each._replace(passage=f"{own.name}: {each.passage}", lore=lore)


def _of_paragraph(
    paragraph: Paragraph, mentions: list[_Mention], subject: dict[str, str]
) -> Iterator[Statement]:
    """Yields the statements of a paragraph, which may be about a subject that it does not name."""
    if not mentions and not subject:
        return
    mentions = [_Mention(a - paragraph.start, b - paragraph.start, name) for a, b, name in mentions]
    letters = list(paragraph.text)
    for start, end, _ in mentions:
        letters[start:end] = NAME * (end - start)
    masked = "".join(letters)
    for sentence in paragraph.sentences():
        first = sentence.start - paragraph.start
        words = masked[first : first + min(len(sentence.text), LONGEST_SENTENCE)]
        deeds = (each for each in deeds_in(words) if not _is_spoken(masked, first + each.start))
        for clue in [*clues_in(words), *deeds]:
            start, end = _around(paragraph.text, first + clue.start, first + clue.end)
            near = mentions[bisect_left(mentions, (start,)) : bisect_left(mentions, (end,))]
            spelled = [(paragraph.text[each.start : each.end], each.name) for each in near]
            named = None
            for each, spelling in zip(near, spelled, strict=True):
                if clue.named is not None and each.start <= first + clue.named < each.end:
                    named = spelling
            forms = {name: form for form, name in [*subject.items(), *spelled]}
            people = {form: name for name, form in forms.items() if not named or name != named[1]}
            if named and clue.topic == "life":
                people = dict([named])
            if people and (named or clue.named is None):
                yield Statement(clue, sentence, paragraph.text[start:end], people, named)


def _is_spoken(paragraph: str, position: int) -> bool:
    """Tells whether a position lies in speech, which may tell of any time."""
    return len(QUOTATION_MARK.findall(paragraph, 0, position)) % 2 == 1


def _around(text: str, start: int, end: int) -> tuple[int, int]:
    """Widens a range to what the model reads, in whole words."""
    first = text.find(" ", start - BEFORE, start) + 1 if start > BEFORE else 0
    last = text.rfind(" ", end, end + AFTER) if end + AFTER < len(text) else len(text)
    return max(first, start - BEFORE), max(last, end)
