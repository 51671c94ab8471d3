"""Writes CommonMark, with the footnotes that pandoc and GitHub read."""

import json
import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from taleloom.app.formats.write.manuscript import Manuscript
from taleloom.app.formats.write.paragraphs import Paragraph, Run, paragraphs_of
from taleloom.app.story.outline.lines import BREAK

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

INLINE_MARKUP = re.compile(r"[\\`*_\[\]<>&#~|$^@{}]|(?<=%)%|(?<==)=")
LINE_MARKUP = re.compile(
    r"^(\d+|[a-zA-Z]|[ivxlcIVXLC]+)(?=[.)](?:\s|$))|^(?=[-+=:%]|\(\w+\)(?:\s|$))", re.MULTILINE
)
FOLDED_SPACE = re.compile(r"^[^\S\n]+|\t", re.MULTILINE)
SIGNS = {"<em>": "*", "</em>": "*", "<strong>": "**", "</strong>": "**"}
ESCAPE_OR_TAG = re.compile(r"\\.|</?(?:em|strong)>")
CLASSES = {"epigraph": "epigraph", "centred": "centred-text"}
HARD_BREAK = "\\\n"


class _Stretch(NamedTuple):
    """Escaped text, and the tags that it lies within: em, strong or both."""

    text: str
    tags: set[str]


def write(book: Manuscript) -> bytes:
    """Gives the book as Markdown. Pictures are embedded, so that it is one file."""
    blocks = list(_blocks(book.written_paragraphs))
    for note in book.anchors("footnote"):
        words = "\n\n    ".join(
            _line_text(each) for each in paragraphs_of(note.words) if each.words
        )
        blocks.append(f"[^{note.number}]: {words}")
    pictures = {ord(mark): f"![]({each.data_url})" for mark, each in book.pictures.items()}
    text = "\n".join(block + "\n" for block in blocks)
    return (_front_matter(book) + (text.translate(pictures) if pictures else text)).encode()


def _front_matter(book: Manuscript) -> str:
    """Gives the YAML with the title, author and language, or nothing if there is no author."""
    if not book.options.author:
        return ""
    facts = {"title": book.title, "author": book.options.author, "lang": book.language}
    lines = (f"{name}: {json.dumps(fact, ensure_ascii=False)}\n" for name, fact in facts.items())
    return f"---\n{''.join(lines)}---\n\n"


def _blocks(paragraphs: list[Paragraph]) -> Iterator[str]:
    """Yields the Markdown blocks of the paragraphs, setting quotations and verse apart."""
    for look, group in groupby(paragraphs, key=lambda paragraph: paragraph.look):
        blocks = list(map(_block, group))
        if look == "quote":
            yield "\n>\n".join(f"> {block}" for block in blocks)
        elif look == "verse" and not all(HARD_BREAK in block for block in blocks):
            yield from ['<div class="verse">', *blocks, "</div>"]  # a lone line would be prose
        elif look in CLASSES:
            yield from [f'<div class="{CLASSES[look]}">', *blocks, "</div>"]
        else:
            yield from blocks


def _block(paragraph: Paragraph) -> str:
    """Gives the Markdown of one heading, scene break, paragraph or stanza."""
    if paragraph.level:
        return f"{'#' * paragraph.level} {_inline_text(paragraph)}".rstrip()
    if paragraph.look == "break" and paragraph.text == BREAK:
        notes = _inline_text(paragraph._replace(text=""))
        return f"{BREAK}\n\n{notes}".rstrip()
    return _line_text(paragraph).replace("\n", HARD_BREAK)


def _line_text(paragraph: Paragraph) -> str:
    """Gives a paragraph's Markdown, escaping what would begin a list or other block."""
    return LINE_MARKUP.sub(r"\g<0>\\", _inline_text(paragraph))


def _inline_text(paragraph: Paragraph) -> str:
    """Gives a paragraph's text as Markdown, with its emphasis and footnote references.

    Emphasis is in asterisks, unless they would be misread, as in `*“So”*she`.
    """
    tagged = "".join(_tagged(_stretches(paragraph)))
    tagged = FOLDED_SPACE.sub(_entities, tagged)
    tagged = tagged.replace("![^", "\\![^")  # or it would begin a picture
    starred = ESCAPE_OR_TAG.sub(lambda found: SIGNS.get(found[0], found[0]), tagged)
    if starred == tagged or _parser().renderInline(starred) == _parser().renderInline(tagged):
        return starred
    return tagged


def _stretches(paragraph: Paragraph) -> list[_Stretch]:
    """Splits a paragraph where its emphasis changes.

    Space lies within only those tags that reach across it.
    """
    stretches: list[_Stretch] = []
    space = ""  # which waits for the words after it
    for inline in paragraph.inlines():
        if not isinstance(inline, Run):
            if inline.kind == "footnote":
                stretches.append(_Stretch(space, set()))
                stretches.append(_Stretch(f"[^{inline.number}]", set()))
                space = ""
            continue
        words = inline.text.strip()
        if not words:
            space += inline.text
            continue
        before, _, after = inline.text.partition(words)
        space += before
        tags = {tag for tag, is_on in [("em", inline.italic), ("strong", inline.bold)] if is_on}
        if space:
            reaches_across = bool(stretches) and "\n" not in space
            shared = stretches[-1].tags & tags if reaches_across else set()
            stretches.append(_Stretch(space, shared))
        escaped = INLINE_MARKUP.sub(r"\\\g<0>", words)
        if stretches and stretches[-1].text.endswith("]") and words[0] in "(:":
            escaped = "\\" + escaped  # or the two would make a link or a definition
        stretches.append(_Stretch(escaped, tags))
        space = after
    return stretches


def _tagged(stretches: list[_Stretch]) -> Iterator[str]:
    """Yields the stretches' texts between properly nested tags.

    Of two tags that open together, the one that reaches further is outside.
    """
    opened: list[str] = []
    for index, (text, tags) in enumerate([*stretches, _Stretch("", set())]):
        while not tags.issuperset(opened):
            yield f"</{opened.pop()}>"
        if not text.isspace():
            opening = sorted(tags.difference(opened))
            if len(opening) == 2 and _next_other_tags(stretches, index) == {"strong"}:
                opening.reverse()
            opened += opening
            yield "".join(f"<{tag}>" for tag in opening)
        yield text


def _next_other_tags(stretches: list[_Stretch], index: int) -> set[str]:
    """Gives the tags of the first stretch after `index` that has different ones."""
    for later in range(index + 1, len(stretches)):
        if stretches[later].tags != stretches[index].tags:
            return stretches[later].tags
    return set()


def _entities(found: re.Match[str]) -> str:
    """Writes matched spaces as numeric entities, which Markdown does not fold away."""
    return "".join(f"&#{ord(character)};" for character in found[0])


@cache
def _parser() -> "MarkdownIt":
    """Makes the parser that checks how asterisks would be read, by the importer's own rule."""
    from markdown_it import MarkdownIt

    from taleloom.app.formats.read.documents.markdown_asterisks import inner_asterisks_plugin

    return MarkdownIt().use(inner_asterisks_plugin)
