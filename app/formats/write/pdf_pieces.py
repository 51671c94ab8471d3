"""Describes paragraphs and sections for the templates, which never read words as markup."""

import re
from collections.abc import Iterator
from typing import Any

import regex

from taleloom.app.formats.write.book_text import replaced
from taleloom.app.formats.write.manuscript import Manuscript
from taleloom.app.formats.write.page_styles import Page
from taleloom.app.formats.write.paragraphs import Paragraph, Run
from taleloom.app.formats.write.sections import Section, is_attribution
from taleloom.app.story.content.pictures import MARK
from taleloom.app.story.outline.lines import BREAK
from taleloom.app.text.styled import cut

LONG = 20_000  # characters in a paragraph
SPACES_A_TAB = 6
BEFORE_OPENING = ("epigraph", "source", "figure", "centred")  # styles
OPENING_WORDS = 90  # which are more than stand beside a drop capital
LEAD_CHARACTERS = 14  # that a chapter's first words have at least, if a stop does not end them
_MARKS = r"[“‘’\"'«„‹¿¡(—–…\xa0\u202f]*"  # that may stand before a chapter's first letter
_INITIAL = regex.compile(
    rf"(?P<marks>{_MARKS})(?:[0-9]|[\p{{Lu}}&&[\p{{Latin}}\p{{Greek}}\p{{Cyrillic}}]]\p{{M}}*)",
    regex.V1,
)
_SPACE_AFTER_MARK = re.compile(r"(?<=\A[—–«‹]) ")
_WORD = re.compile(r"[^ ]+ *| +")
_ENDS_LEAD = re.compile(r"(?<!Mr|Dr|St)(?<!Mrs)[,.;:!?—]")

Piece = str | dict[str, Any]


def picture_name(mark: str) -> str:
    """Gives the name of a picture's file."""
    return f"picture{ord(mark)}"


def described(book: Manuscript, page: Page, style: str, paragraph: Paragraph) -> dict[str, Any]:
    """Describes a paragraph that is set in a style."""
    return {
        "style": style,
        "pieces": list(_pieces(book, page, paragraph)),
        "bookmark": paragraph.words if paragraph.level else "",
        "level": paragraph.level,
        "is_long": len(paragraph.text) > LONG,
    }


def described_section(book: Manuscript, page: Page, section: Section) -> dict[str, Any]:
    """Describes a section, with the first paragraph of a chapter word by word."""
    paragraphs = [described(book, page, style, paragraph) for style, paragraph in _styled(section)]
    first = next((each for each in paragraphs if each["style"] not in BEFORE_OPENING), None)
    if section.kind in ("chapter", "opening") and first and first["style"] == "first":
        first |= _opening(first["pieces"])
    heading = section.heading
    return {
        "kind": section.kind,
        "side": section.side,
        "label": section.label,
        "title": list(_pieces(book, page, section.title)),
        "running": section.title.words.removesuffix("."),
        "bookmark": heading.words if heading else "",
        "level": heading.level if heading and section.side == "body" else 1,
        "paragraphs": paragraphs,
    }


def listed_section(book: Manuscript, page: Page, index: int, section: Section) -> dict[str, Any]:
    """Describes a section's line of the contents, without footnotes, pictures and a last stop."""
    title = section.title.text
    title = replaced(title, ((*found.span(), "") for found in MARK.finditer(title)))
    title = cut(title, 0, len(title.removesuffix(".")))
    return {
        "index": index,
        "kind": section.kind,
        "side": section.side,
        "label": section.label,
        "title": list(_pieces(book, page, Paragraph(title))),
    }


def _styled(section: Section) -> Iterator[tuple[str, Paragraph]]:
    """Yields a section's paragraphs, each after the name of its style."""
    style = ""
    for paragraph in section.paragraphs:
        is_epigraph = "epigraph" in (paragraph.look, section.kind) and paragraph.words
        if paragraph.look == "break":
            style = "ornament" if paragraph.text == BREAK and not paragraph.anchors else "break"
        elif is_epigraph:
            style = "source" if style and is_attribution(paragraph) else "epigraph"
        elif not paragraph.words and not paragraph.level:
            style = "figure"
        elif paragraph.look != "body":
            style = paragraph.look
        else:
            style = "body" if style in ("body", "first", "quote", "verse") else "first"
        yield style, paragraph


def _opening(pieces: list[Piece]) -> dict[str, Any]:
    """Takes a paragraph's first words apart, if it begins with a capital.

    Its `lead` counts those that may be in small capitals, and its `pieces` are what remains.
    """
    beginning = _SPACE_AFTER_MARK.sub("\xa0", _text_of(pieces[0])) if pieces else ""
    if not (initial := _INITIAL.match(beginning)):
        return {}
    pieces = [_with_text(pieces[0], beginning), *pieces[1:]]
    words: list[list[Piece]] = [[]]
    rest: list[Piece] = []
    for piece in pieces:
        parts = _WORD.findall(_text_of(piece))
        done = 0
        while done < len(parts) and len(words) <= OPENING_WORDS:
            words[-1].append(_with_text(piece, parts[done]))
            if parts[done].endswith(" "):
                words.append([])
            done += 1
        if len(words) <= OPENING_WORDS and not parts:
            words[-1].append(piece)
        elif done < len(parts) or not parts:
            rest.append(_with_text(piece, "".join(parts[done:])) if parts else piece)
    words = [word for word in words if word]
    first, *others = words[0]
    beheaded = [_with_text(first, _text_of(first)[initial.end() :]), *others]
    return {
        "words": words,
        "lead": _count_lead(["".join(map(_text_of, word)) for word in words]),
        "initial": initial[0],
        "marks": initial["marks"],
        "beheaded": beheaded,
        "pieces": rest,
    }


def _count_lead(words: list[str]) -> int:
    """Counts the words that open a chapter: a few, or fewer before a stop."""
    length = 0
    for count, word in enumerate(words, 1):
        length += len(word)
        if length >= LEAD_CHARACTERS or _ENDS_LEAD.search(word):
            return count
    return len(words)


def _text_of(piece: Piece) -> str:
    """Gives a piece's words. A picture, a space or a footnote has none."""
    return piece if isinstance(piece, str) else str(piece.get("text", ""))


def _with_text(piece: Piece, text: str) -> Piece:
    """Gives other words with a piece's emphasis."""
    return text if isinstance(piece, str) else piece | {"text": text}


def _pieces(book: Manuscript, page: Page, paragraph: Paragraph) -> Iterator[Piece]:
    """Yields a paragraph's words, spaces, pictures and footnotes as the template takes them."""
    starts_line = True
    for inline in paragraph.inlines():
        if not isinstance(inline, Run):
            if inline.kind == "footnote":
                yield {"footnote": list(_pieces(book, page, Paragraph(inline.words)))}
        elif picture := book.pictures.get(inline.text):
            width, _ = page.fitted(picture)
            yield {"picture": picture_name(inline.text), "width": width}
        elif inline.text == "\t":
            yield {"space": SPACES_A_TAB}
        else:
            words = inline.text.lstrip(" ") if starts_line else inline.text
            if indent := len(inline.text) - len(words):
                yield {"space": 2 * indent}
            if inline.italic or inline.bold:
                yield {"text": words, "italic": inline.italic, "bold": inline.bold}
            else:
                yield words
            starts_line = inline.text == "\n"
