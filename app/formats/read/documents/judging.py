"""Tells quotations, verse and scene breaks from their layout, where no style names them."""

import re
from collections import Counter
from itertools import groupby, pairwise
from statistics import median_low
from typing import NamedTuple

from taleloom.app.formats.read.cancelling import stop_if_cancelled
from taleloom.app.formats.read.documents.parsed import Block, Layout
from taleloom.app.formats.read.documents.titles import candidate
from taleloom.app.formats.read.imported import Imported
from taleloom.app.language.headings import ENDS_SENTENCE
from taleloom.app.story.content.pictures import MARK

LONGEST_VERSE = 70  # characters in a line
# In points, beyond what is usual in the document.
LEAST_INDENT = 10
LEAST_GAP = 11
_SIGN = "[-*#~⁂•·∙⋅—–_=+§¤°∗⁎※＊＃\u2500-\u27bf\U0001f650-\U0001f67f]"
ORNAMENT = re.compile(
    rf"(?:{_SIGN}\s*){{3,200}}|(?:(?![-—–_=+]){_SIGN}\s*){{1,2}}|[-~]*[oO0]{{3}}[-~]*|(?:<>\s*)+"
)


class _Gap(NamedTuple):
    """What parts a paragraph from the one before."""

    empty_paragraphs: int
    points: float


def judged(blocks: list[Block], imported: Imported) -> list[Block]:
    """Settles each paragraph's kind, and adds a scene break where only space showed one."""
    usual_indent = _usual(_body_of(blocks), "indent")
    _find_ornaments(blocks, imported)
    _find_set_apart(blocks, usual_indent)
    return _with_gaps_as_breaks(blocks, imported)


def prominent(blocks: list[Block]) -> set[int]:
    """Gives the ids of the paragraphs that stand out in at least two ways, as a title does."""
    body = _body_of(blocks)
    usual_size = _usual(body, "size")
    found = set()
    for block in body:
        layout = block.layout
        bold_length = sum(end - start for start, end, names in block.stresses if "bold" in names)
        is_bold = bold_length >= len(block.text)
        is_large = usual_size > 0 and layout.size > usual_size + 1
        if sum([layout.is_centred, layout.starts_page, is_bold, is_large]) >= 2:
            found.add(id(block))
    return found


def _body_of(blocks: list[Block]) -> list[Block]:
    """Gives the ordinary paragraphs that have text."""
    return [block for block in blocks if block.layout.kind == "body" and block.text]


def _usual(blocks: list[Block], measure: str) -> float:
    """Gives the value of a measure of the layout, such as the indent, that most letters have."""
    counts = Counter[float]()
    for block in blocks:
        counts[getattr(block.layout, measure)] += len(block.text)
    return max(counts, key=counts.__getitem__, default=0)


def _find_ornaments(blocks: list[Block], imported: Imported) -> None:
    """Makes a scene break of each row of ornaments, and of a picture that keeps recurring."""
    full = [block for block in blocks if block.text]
    pictures = Counter(
        block.text
        for before, block in pairwise(full)
        if MARK.fullmatch(block.text) and _is_prose(before)
    )
    for block in full:
        stop_if_cancelled()
        if block.layout.kind in ("item", "title"):
            continue
        is_picture = pictures[block.text] > 2 and block.layout.kind == "body"
        if is_picture:
            imported.warn(
                "A picture that stood between scenes again and again became a scene break"
            )
        if is_picture or ORNAMENT.fullmatch(block.text.strip()):
            block.layout.kind = "break"
        elif block.layout.kind == "break":  # the style alone is no reason to drop its words
            block.layout.kind = "body"


def _find_set_apart(blocks: list[Block], usual_indent: float) -> None:
    """Makes verse of short lines, and quotations of other paragraphs that are indented."""

    def is_indented(block: Block) -> bool:
        """Tells whether a paragraph is set further in than is usual."""
        return block.layout.indent >= usual_indent + LEAST_INDENT and not block.layout.is_centred

    def is_set_apart(block: Block) -> bool:
        """Tells whether a paragraph of the body is indented or centred."""
        is_moved = is_indented(block) or block.layout.is_centred
        return block.layout.kind == "body" and bool(block.text) and is_moved

    for block in blocks:
        has_lines = block.layout.kind in ("body", "quote") and "\n" in block.text
        if has_lines and is_verse(block.text, fewest_lines=2):
            block.layout.kind = "verse"
    for are_set_apart, group in groupby(blocks, is_set_apart):
        if not are_set_apart:
            continue
        run = list(group)
        if is_verse("\n".join(block.text for block in run), fewest_lines=3):
            for block in run:
                block.layout.kind = "verse"
        else:
            for block in filter(is_indented, run):
                block.layout.kind = "body" if candidate(block.text) else "quote"


def is_verse(text: str, fewest_lines: int) -> bool:
    """Tells whether a text has short lines, of which a third or more stop within a sentence."""
    lines = [line for line in map(str.strip, text.split("\n")) if line]
    if len(lines) < fewest_lines or max(map(len, lines)) > LONGEST_VERSE:
        return False
    if any(map(candidate, lines)):
        return False
    running_on = sum(not ENDS_SENTENCE.search(line) for line in lines[:-1])
    return 3 * running_on >= len(lines) - 1


def _is_prose(block: Block) -> bool:
    """Tells whether a paragraph is an ordinary one that ends a sentence and is no title."""
    is_body = block.layout.kind == "body" and not block.layout.is_centred
    return is_body and bool(ENDS_SENTENCE.search(block.text[-20:])) and not candidate(block.text)


def _with_gaps_as_breaks(blocks: list[Block], imported: Imported) -> list[Block]:
    """Adds a scene break in each gap that is wider than those between most paragraphs."""
    gaps = _gaps_in_prose(blocks)
    if not gaps:
        return blocks
    usual_empty = median_low(gap.empty_paragraphs for gap in gaps.values())
    usual_points = median_low(gap.points for gap in gaps.values())
    wide = {
        index
        for index, gap in gaps.items()
        if gap.empty_paragraphs > usual_empty or gap.points >= usual_points + LEAST_GAP
    }
    if 3 * len(wide) > len(gaps) + 2:  # spacing that changes from one part to another
        imported.warn("Empty lines were too many to be scene breaks, and were left out")
        return blocks
    if wide:
        imported.warn("Wider gaps between paragraphs became scene breaks")
    with_breaks = []
    for index, block in enumerate(blocks):
        if index in wide:
            with_breaks.append(Block(Layout("break")))
        with_breaks.append(block)
    return with_breaks


def _gaps_in_prose(blocks: list[Block]) -> dict[int, _Gap]:
    """Measures each gap between two paragraphs of prose, by the index of the second."""
    gaps = {}
    before = None
    empty_paragraphs = 0
    for index, block in enumerate(blocks):
        stop_if_cancelled()
        layout = block.layout
        if layout.kind == "body" and not block.text:
            if not block.remarks:
                empty_paragraphs += 1
            is_emptied = any(each.words == "" for each in block.remarks)  # by a tracked change
            if layout.starts_page or is_emptied:
                before = None
            continue
        if before and _is_prose(before) and _may_continue_prose(block):
            gaps[index] = _Gap(empty_paragraphs, before.layout.space_after + layout.space_before)
        before = block
        empty_paragraphs = 0
    return gaps


def _may_continue_prose(block: Block) -> bool:
    """Tells whether a paragraph is an ordinary one, and no title, picture or start of a page."""
    layout = block.layout
    if layout.kind != "body" or layout.is_centred or layout.starts_page:
        return False
    return not candidate(block.text) and not MARK.fullmatch(block.text)
