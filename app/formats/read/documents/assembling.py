"""Makes the story's text of a parsed document, and reports what has no place in it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import groupby, takewhile

from taleloom.app.formats.read.cancelling import stop_if_cancelled
from taleloom.app.formats.read.documents.chapters import with_headings
from taleloom.app.formats.read.documents.judging import judged, prominent
from taleloom.app.formats.read.documents.parsed import Block, ParsedDocument, Remark
from taleloom.app.formats.read.documents.titles import worded_role
from taleloom.app.formats.read.imported import Imported
from taleloom.app.story.content.comment_values import Reply
from taleloom.app.story.content.ids import id_from
from taleloom.app.story.content.suggestion_values import Tracked
from taleloom.app.story.notes.comments import LONGEST_COMMENT
from taleloom.app.story.outline.lines import (
    BREAK,
    HEADING,
    LONGEST_HEADING,
    SCENE_BREAK,
    chapter_hashes,
    markers,
    role_of,
)
from taleloom.app.text.styled import EMPHASES, SET_APART, Span, Styled, moved, styled

UNKEPT = "The words stay, and the report keeps the places, of what a story cannot show"
LINE_GAP = 11  # points, past which two paragraphs of verse are stanzas
SEARCHED = 200  # characters around a note's place, for a word to anchor it to
_NOT_STORED = re.compile("[\0\ud800-\udfff\ufeff]")
_LINE_ENDS = re.compile("\r\n?|[\x0b\x0c\x85\u2028\u2029]")
_MARGINS = re.compile(r"\A[ \t\n]+|(?<![ \t\n])[ \t\n]++\Z|\A\s++\Z")
_VERSE_MARGINS = re.compile(r"\A\n+|(?<![ \t\n])[ \t\n]++\Z|\A\s++\Z")
_SPACES = re.compile(r"[ \t\n]{2,}|[\t\n]")
_ORNAMENTAL = re.compile(f"(?=.*[~⁂•·§]){SCENE_BREAK.pattern}")  # which a story shows as it is
_TYPED_ITEM = re.compile(r"(?:\w{1,4}[.)]|[•–])\t")
_SPACES_AFTER_MARKER = re.compile(r"(?<=[.)•–])\t")
_ALL = re.compile(r".+", re.DOTALL)
_LETTER = re.compile(r"\w")
_WORD = re.compile(r"\S+")

Spelling = Callable[[str, int], str]  # of a heading, from its words and level


def heading_line(text: str, level: int) -> str:
    """Spells a heading for the story's text, with hashes unless its words make it one."""
    is_plain = level == 1 and HEADING.fullmatch(text) and not text.startswith("#")
    return text if is_plain else f"{'#' * min(level, 3)} {text}"


def assembled(
    document: ParsedDocument, spell: Spelling = heading_line, guesses: bool = True
) -> Styled:
    """Gives a document as a story's text, with its headings, emphasis and comments.

    With `guesses`, lines that no style marks may be found to be headings.
    """
    imported = document.imported
    for block in document.blocks:
        stop_if_cancelled()
        _tidy(block, imported)
    _take_aside(document.blocks, imported)
    blocks = judged(document.blocks, imported)
    _report_unkept(blocks, imported)
    _spell_headings(blocks, spell)
    _spell_breaks(blocks)
    prominent_ids = prominent(blocks)
    prominent_starts: set[int] = set()
    parts: list[str] = []
    spans: list[Span] = []
    centred: list[Span] = []
    remarks: list[Remark] = []
    start = 0
    for block, gap in _with_gaps(blocks):
        stop_if_cancelled()
        if id(block) in prominent_ids:
            prominent_starts.add(start)
        if block.layout.is_centred and block.layout.kind == "body" and _LETTER.search(block.text):
            centred.append(Span(start, start + len(block.text) + 1, "centred"))
        spans += moved(_spans_of(block, gap), start)
        remarks += [each._replace(position=each.position + start) for each in block.remarks]
        parts += [block.text, gap]
        start += len(block.text) + len(gap)
    text = "".join(parts)
    changes = (each for each in remarks if each.words == "")
    imported.tracked = [
        Tracked(each.position, each.signed.author, each.signed.time, each.ends_insertion)
        for each in changes
        if each.signed
    ]
    spans = [*_ending_with_their_lines(text, spans), *_comments(text, remarks, imported)]
    hashes = spell is not with_hashes
    return _centred(with_headings(Styled(text, spans), prominent_starts, guesses, hashes), centred)


def _centred(text: Styled, lines: list[Span]) -> Styled:
    """Centres those of some lines that have not turned out to be headings, unless most text is."""
    if not lines or 2 * sum(line.end - line.start for line in lines) > len(text):
        return text
    headings = {marker.start for marker in markers(text)}
    return Styled(text, [*text.spans, *(line for line in lines if line.start not in headings)])


def _spans_of(block: Block, gap: str) -> list[Span]:
    """Gives a paragraph's emphasis and its style, which reaches into the `gap` after it."""
    spans = block.emphasis()
    kind = block.layout.kind
    if kind in SET_APART:
        spans.append(Span(0, len(block.text) + len(gap), kind))
    elif kind == "heading":
        spans.append(Span(0, len(block.text) + len(gap[:1]), "heading", block.layout.role or ""))
    return spans


def with_hashes(words: str, level: int) -> str:
    """Spells a heading as Markdown does, with one to three hashes."""
    return f"{'#' * min(max(level, 1), 3)} {words}"


def _tidy(block: Block, imported: Imported) -> None:
    """Cleans a paragraph's spaces and line ends, and corrects a kind that its text belies."""
    layout = block.layout
    block.substitute(_NOT_STORED, "")
    block.substitute(_LINE_ENDS, "\n")
    block.substitute(_VERSE_MARGINS if layout.kind == "verse" else _MARGINS, "")
    if layout.kind == "heading" and len(block.text) > LONGEST_HEADING - len("### "):
        layout.kind = "body"
        imported.warn("Too long for a heading, and so a paragraph", block.text[:LONGEST_HEADING])
    if layout.kind in ("body", "item") and _TYPED_ITEM.match(block.text):
        block.substitute(_SPACES_AFTER_MARKER, " ")
        layout.indent = 0
    if layout.kind in ("heading", "title"):
        block.substitute(_SPACES, " ")
    if not block.text and layout.kind not in ("break", "contents") and not layout.role:
        layout.kind = "body"


def _take_aside(blocks: list[Block], imported: Imported) -> None:
    """Moves the title page and the table of contents from the text to the report.

    Their lines would pass for chapters.
    """
    opening = {id(block) for block in takewhile(_may_be_on_title_page, blocks)}
    for block in blocks:
        if block.layout.kind == "about" and id(block) not in opening:
            block.layout.kind = "body"
    titles = [block for block in blocks if block.layout.kind == "title"]
    for block in titles:
        if len(titles) > 2 and len(block.text) < LONGEST_HEADING // 2:  # they head the chapters
            block.layout.kind = "heading"
        elif block is titles[0] and id(block) in opening and imported.title in ("", block.text):
            imported.title = block.text
            block.substitute(_ALL, "")
        else:
            block.layout.kind = "body"
    for kind, name in [("about", "title page"), ("contents", "table of contents")]:
        aside = [block for block in blocks if block.layout.kind == kind]
        imported.keep(name, [block.text for block in aside if block.text])
        for block in aside:
            block.substitute(_ALL, "")


def _may_be_on_title_page(block: Block) -> bool:
    """Tells whether a paragraph is neither a heading nor a long one of prose."""
    is_prose = block.layout.kind == "body" and len(block.text) > LONGEST_HEADING
    return block.layout.kind != "heading" and not is_prose


def _report_unkept(blocks: list[Block], imported: Imported) -> None:
    """Reports the formatting that a story cannot show, such as underlining.

    Whole paragraphs are kept, since a bare “not” could not be found again.
    """
    found = defaultdict[str, list[str]](list)
    for block in blocks:
        names: set[str] = set()
        for start, end, stresses in block.stresses:
            if block.text[start:end].strip():
                names |= stresses
        for name in sorted(names.difference(EMPHASES)):
            found[name].append(_with_asterisks_around(name, block))
    for name, paragraphs in found.items():
        imported.kept[f"paragraphs with {name}"] = "\n\n".join(paragraphs)
        imported.warn(UNKEPT, name)


def _with_asterisks_around(stress: str, block: Block) -> str:
    """Gives a paragraph's text with an asterisk on each side of what has this stress."""
    ranges = (Span(start, end, "italic") for start, end, names in block.stresses if stress in names)
    parts = []
    done = 0
    for span in Styled(block.text, ranges).spans:  # which joins the ranges that touch
        parts += [block.text[done : span.start], block.text[span.start : span.end]]
        done = span.end
    parts.append(block.text[done:])
    return "*".join(parts)


def _spell_headings(blocks: list[Block], spell: Spelling) -> None:
    """Rewrites each heading as the story spells it, and settles its role."""
    headings = [block for block in blocks if block.layout.kind == "heading"]
    lines = []
    for block in headings:
        line = spell(block.text, block.layout.level)
        role = block.layout.role or worded_role(block.text)
        lines.append(styled(line, "heading", role or ""))
        shift = len(line) - len(block.text)
        block.text = line
        block.stresses = [
            (start + shift, end + shift, names) for start, end, names in block.stresses
        ]
        block.remarks = [each._replace(position=each.position + shift) for each in block.remarks]
    of_chapters = chapter_hashes(list(lines))
    for block, line in zip(headings, lines, strict=True):
        block.layout.role = role_of(line, of_chapters)


def _spell_breaks(blocks: list[Block]) -> None:
    """Rewrites each scene break as the story's own, unless it is an ornament that it can show."""
    for block in blocks:
        if block.layout.kind == "break" and not _ORNAMENTAL.fullmatch(block.text):
            block.substitute(_ALL, "")
            block.text = BREAK
            block.stresses = []


def _with_gaps(blocks: list[Block]) -> Iterator[tuple[Block, str]]:
    """Gives each paragraph with the line breaks that follow it.

    Verse may have a paragraph for each line, or one for each stanza.
    """
    last = max((index for index, block in enumerate(blocks) if block.text), default=0)
    index = 0
    for is_verse, group in groupby(blocks, lambda block: block.layout.kind == "verse"):
        run = list(group)
        are_lines = is_verse and not any("\n" in block.text for block in run)
        least_space = min(block.layout.space_before + block.layout.space_after for block in run)
        line_gap = min(least_space, LINE_GAP)
        for block, following in zip(run, [*run[1:], None], strict=True):
            if index >= last or not block.text:
                yield block, ""
            elif are_lines and following and _space_between(block, following) <= line_gap:
                yield block, "\n"
            else:
                yield block, "\n\n"
            index += 1


def _space_between(block: Block, following: Block) -> float:
    """Gives the points of empty space between two paragraphs."""
    return block.layout.space_after + following.layout.space_before


def _ending_with_their_lines(text: str, spans: list[Span]) -> Iterator[Span]:
    """Gives the spans joined, with no quotation or poem taking in the empty line after it."""
    for span in Styled(text, spans).spans:
        if span.style in SET_APART and text.endswith("\n\n", 0, span.end):
            yield span._replace(end=span.end - 1)
        else:
            yield span


def _comments(text: str, remarks: list[Remark], imported: Imported) -> Iterator[Span]:
    """Gives a span for each note, and keeps in the report those with no text near them."""
    ends = {each.key: each.position for each in remarks if each.words is None}
    unplaced = []
    for number, (remark, end) in enumerate(_threads(remarks, ends)):
        words = _NOT_STORED.sub("", remark.words or "")
        place = _anchor(text, remark.position, min(end, len(text)))
        if place is None:
            replies = remark.signed.replies if remark.signed else ()
            unplaced += [words, *(reply.words for reply in replies)]
            continue
        parts = [words[at : at + LONGEST_COMMENT] for at in range(0, len(words), LONGEST_COMMENT)]
        if remark.signed and parts:
            id_ = id_from("imported", number, *place, parts[0])
            parts[0] = remark.signed._replace(words=parts[0], id=id_).stored
        for part in parts:
            yield Span(*place, "footnote" if remark.is_footnote else "comment", part)
    imported.keep("comments with no text to be about", unplaced)


def _threads(remarks: list[Remark], ends: dict[str, int]) -> list[tuple[Remark, int]]:
    """Gives each note with its end.

    A signed comment without a range, at the end of another, answers that one. So LibreOffice wrote
    replies before version 7.6.
    """
    threads: list[tuple[Remark, int]] = []
    ending: dict[int, int] = {}  # the index of the signed comment that ends at a position
    for remark in remarks:
        if not remark.words:
            continue
        end = ends.get(remark.key, remark.position) if remark.key else remark.position
        if remark.signed and remark.key not in ends and end in ending:
            first, _ = threads[ending[end]]
            assert first.signed
            reply = Reply(remark.words, remark.signed.author, remark.signed.time)
            replies = (*first.signed.replies, reply, *remark.signed.replies)
            threads[ending[end]] = (
                first._replace(signed=first.signed._replace(replies=replies)),
                end,
            )
            continue
        if remark.signed:
            ending[end] = len(threads)
        threads.append((remark, end))
    return threads


def _anchor(text: str, start: int, end: int) -> tuple[int, int] | None:
    """Gives a comment's range if that holds text, or else the word before or after its start."""
    if text[start : min(end, start + SEARCHED)].strip():
        return start, end
    position = min(start, len(text))
    words_before = list(_WORD.finditer(text, max(0, position - SEARCHED), position))
    if words_before:
        return words_before[-1].span()
    word_after = _WORD.search(text, position, position + SEARCHED)
    return word_after.span() if word_after else None
