"""The markup of an e-book's chapters and matter."""

from collections.abc import Iterator
from html import escape
from itertools import groupby

from taleloom.app.formats.write.manuscript import Manuscript
from taleloom.app.formats.write.paragraphs import Anchor, Paragraph, Run, paragraphs_of
from taleloom.app.formats.write.sections import Section, is_attribution, lines_below_title
from taleloom.app.language.matter import UNTITLED
from taleloom.app.story.outline.lines import BREAK
from taleloom.app.text.styled import cut

SET_APART = {
    "quote": ("<blockquote>", "</blockquote>"),
    "verse": ('<div class="verse">', "</div>"),
    "epigraph": ('<blockquote class="epigraph" epub:type="epigraph">', "</blockquote>"),
    "centred": ('<div class="centred-text">', "</div>"),
}
# For each kind of section, its word in EPUB's vocabulary, its role in ARIA's, and its classes.
MEANINGS = {
    "opening": ("", "", ""),
    "part": ("part", "doc-part", ""),
    "chapter": ("chapter", "doc-chapter", ""),
    "half-title": ("halftitlepage", "", "page titles"),
    "title": ("titlepage", "", "page titles"),
    "copyright": ("copyright-page", "", "page copyright"),
    "dedication": ("dedication", "doc-dedication", "page dedication"),
    "epigraph": ("epigraph", "doc-epigraph", "page motto"),
    "contents": ("toc", "", ""),
    "foreword": ("foreword", "doc-foreword", ""),
    "afterword": ("afterword", "doc-afterword", ""),
    "acknowledgements": ("acknowledgments", "doc-acknowledgments", ""),
    "about-the-author": ("", "", ""),
    "also-by": ("", "", "page list"),
}


def markup_of(book: Manuscript, section: Section) -> str:
    """Gives the markup of a section, with its footnotes at the end."""
    lines = [*_head(book, section), *_paragraphs(section)]
    headed = [section.heading] if section.heading and section.kind not in UNTITLED else []
    for paragraph in [*headed, *section.paragraphs]:
        lines += [_footnote(note) for note in paragraph.anchors if note.kind == "footnote"]
    names = zip(["epub:type", "role", "class"], MEANINGS[section.kind], strict=True)
    attributes = "".join(f' {name}="{value}"' for name, value in names if value)
    body = "\n".join(filter(None, lines))
    return body if section.kind == "opening" else f"<section{attributes}>\n{body}\n</section>"


def _head(book: Manuscript, section: Section) -> Iterator[str]:
    """Yields the markup of a section's heading, or of the lines of a title page."""
    if section.kind in ("half-title", "title"):
        yield f'<h1 class="title">{escape(book.title)}</h1>'
    if section.kind == "title":
        lines = lines_below_title(book)
        yield from (f'<p class="{name}">{escape(text)}</p>' for name, text in lines.items() if text)
    if not (heading := section.heading) or section.kind in UNTITLED:
        return
    text = "".join(_inlines(heading))
    if section.label and section.title.text:
        label = "".join(_inlines(Paragraph(cut(heading.text, 0, len(section.label)))))
        gap = escape(heading.text[len(section.label) : section.title_start])
        title = "".join(_inlines(section.title))
        text = f'<span class="label">{label}</span><span class="gap">{gap}</span>{title}'
    yield f'<h{heading.level} class="{heading.look}">{text}</h{heading.level}>'


def _paragraphs(section: Section) -> Iterator[str]:
    """Yields the markup of a section's paragraphs, with those that are set apart in groups."""
    headings = 0
    told = (
        each
        for each in section.paragraphs
        if each.look not in ("epigraph", "centred") and each.words
    )
    first = next(told, None) if section.kind == "chapter" else None
    for look, group in groupby(section.paragraphs, key=lambda paragraph: paragraph.look):
        opening, closing = SET_APART.get(look, ("", ""))
        yield opening
        for paragraph in group:
            text = "".join(_inlines(paragraph))
            if level := paragraph.level:
                headings += 1
                yield f'<h{level} id="h{headings}" class="{look}">{text}</h{level}>'
            elif look == "break":
                yield "<hr/>" if text == BREAK else f'<p class="sign">{text}</p>'
            elif not paragraph.words:
                yield f'<p class="figure">{text}</p>'
            elif "epigraph" in (look, section.kind) and is_attribution(paragraph):
                yield f'<p class="source">{text}</p>'
            elif paragraph is first and look == "body":
                yield f'<p class="opening">{text}</p>'
            else:
                yield f"<p>{text}</p>"
        yield closing


def _inlines(paragraph: Paragraph) -> Iterator[str]:
    """Yields the markup of a paragraph's runs of text and footnote numbers."""
    for inline in paragraph.inlines():
        if isinstance(inline, Run) and inline.text.isspace():
            yield "<br/>" if inline.text == "\n" else inline.text
        elif isinstance(inline, Run):
            text = escape(inline.text, quote=False)
            text = f"<strong>{text}</strong>" if inline.bold else text
            yield f"<em>{text}</em>" if inline.italic else text
        elif inline.kind == "footnote":
            link = f'role="doc-noteref" id="ref{inline.number}" href="#note{inline.number}"'
            yield f'<a epub:type="noteref" class="noteref" {link}>{inline.number}</a>'


def _footnote(note: Anchor) -> str:
    """Gives the markup of a footnote, which links back to its number in the text."""
    back = (
        f'<a epub:type="backlink" role="doc-backlink" href="#ref{note.number}">{note.number}.</a>'
    )
    words = "</p><p>".join("".join(_inlines(paragraph)) for paragraph in paragraphs_of(note.words))
    kind = 'epub:type="footnote" role="doc-footnote"'
    return f'<aside {kind} id="note{note.number}"><p>{back} {words}</p></aside>'
