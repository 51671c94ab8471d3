"""Tells a reader's changes of layout from what only the trip through a file has respelled."""

from collections.abc import Iterator
from unicodedata import normalize

from taleloom.app.formats.read.documents.judging import ORNAMENT
from taleloom.app.story.content.pictures import MARK
from taleloom.app.story.editing.formatting import OF_TEXT, look_at
from taleloom.app.story.merging.three_way import ThreeWay
from taleloom.app.story.outline.lines import SCENE_BREAK, markers, title_of
from taleloom.app.story.story import Story
from taleloom.app.story.suggestions.proposing import Proposed
from taleloom.app.text.aligning.alignment import Range
from taleloom.app.text.styled import SET_APART, only

NOW_A_HEADING = "This line should be a heading."
NO_LONGER_A_HEADING = "This line should not be a heading."
NOW_A_QUOTATION = "This should be set as a quotation."


def is_respelling(story: Story, change: Proposed) -> bool:
    """Tells whether a change only does what any file may do to accents, ornaments and spaces."""
    old = "".join(story.passages.slice(*each) for each in change.struck)
    if old != change.new and normalize("NFC", old) == normalize("NFC", change.new):
        return True
    if SCENE_BREAK.fullmatch(change.new.strip()):
        return bool(ORNAMENT.fullmatch(old.strip()) or MARK.fullmatch(old.strip()))
    if old == change.new or old.split() != change.new.split() or "\n" in old:
        return False
    is_in_heading = look_at(story, change.position) not in OF_TEXT
    is_tidied = "\n" not in change.new and ("\t" in old or is_in_heading)
    return is_tidied or "\u2028" in old


def new_looks(merge: ThreeWay, base: str, theirs: str) -> Iterator[tuple[Range, str]]:
    """Yields each range of the reader's text that they have only restyled, with words for that."""
    given = {merge.returned(*each)[1]: base[slice(*each)] for each in _headings(base)}
    returned = {end: theirs[start:end] for start, end in _headings(theirs)}
    lines = {line.strip() for line in base.split("\n")}
    for end, line in returned.items():
        if given and end not in given and title_of(line) in lines:
            yield (end - len(line), end), NOW_A_HEADING
    for end, line in given.items():
        if returned and end not in returned and theirs.endswith(f"\n{title_of(line)}", 0, end):
            yield (end - len(title_of(line)), end), NO_LONGER_A_HEADING
    set_apart = "\n".join(base[span.start : span.end] for span in only(base, SET_APART).spans)
    old_lines = lines - {line.strip() for line in set_apart.split("\n")}
    for span in only(theirs, ["quote"]).spans:
        first_line = theirs[span.start : span.end].partition("\n")[0]
        if first_line.strip() in old_lines:
            yield (span.start, span.start + len(first_line)), NOW_A_QUOTATION


def _headings(text: str) -> list[Range]:
    """Lists the ranges of a text's headings."""
    return [(start, end) for start, end, is_heading in markers(text) if is_heading]
