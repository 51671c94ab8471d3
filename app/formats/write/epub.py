"""Writes EPUB 3, with a file a chapter."""

import io
import uuid
import zipfile
from collections.abc import Iterator
from datetime import UTC, datetime
from html import escape
from itertools import groupby
from typing import NamedTuple

from taleloom.app.formats.write.manuscript import Anchor, Manuscript, Paragraph, Run, paragraphs_of
from taleloom.app.story.content.pictures import StoredPicture
from taleloom.app.story.outline.lines import BREAK

XML = '<?xml version="1.0" encoding="utf-8"?>'
XHTML = "application/xhtml+xml"
CONTAINER = f"""{XML}
<container version="1.0" xmlns="urn:oasis:names:tc:opendocument:xmlns:container">
<rootfiles>
<rootfile full-path="book/package.opf" media-type="application/oebps-package+xml"/>
</rootfiles>
</container>
"""
STYLE = """h1, h2, h3 { text-align: center; font-weight: normal; page-break-after: avoid; }
.title, .part { margin: 30% 0 1em; font-size: 2em; }
.chapter { margin: 3em 0 1.5em; font-size: 1.5em; }
.scene { margin: 1.5em 0 0.75em; font-size: 1.1em; }
p { margin: 0; text-indent: 0; }
p + p, blockquote + p, div + p { text-indent: 1.5em; }
p.centred, p.author { margin: 1em 0; text-align: center; text-indent: 0; }
p.centred + p { text-indent: 0; }
p.author { font-size: 1.3em; }
blockquote, div.verse { margin: 1em 2em; }
div.verse p { margin: 1em 0; text-align: start; text-indent: 0; white-space: pre-wrap; }
hr { width: 20%; margin: 1.5em 40%; border: 0; border-top: 1px solid; }
a.noteref { font-size: 0.75em; line-height: 0; vertical-align: super; text-decoration: none; }
aside { margin-top: 1.5em; font-size: 0.85em; }
nav ol { list-style: none; }
img { max-width: 100%; }
"""
SET_APART = {"quote": ("<blockquote>", "</blockquote>"), "verse": ('<div class="verse">', "</div>")}


class _Page(NamedTuple):
    """The title and the markup of one XHTML file."""

    title: str
    body: str


class _Link(NamedTuple):
    """One line of the table of contents."""

    level: int
    label: str
    address: str


def write(book: Manuscript, language: str, cover: StoredPicture | None = None) -> bytes:
    """Gives the book as an EPUB file, with a title page and a table of contents."""
    files: dict[str, tuple[str, str | bytes]] = {"style.css": ("text/css", STYLE)}
    roles = {"contents.xhtml": "nav"}
    images = {}
    for number, (mark, picture) in enumerate(book.pictures.items(), 1):
        name = f"picture{number}.{picture.media_type.partition('/')[2]}"
        files[name] = picture
        images[ord(mark)] = f'<img src="{name}" alt=""/>'
    if cover:
        name = f"cover.{cover.media_type.partition('/')[2]}"
        files[name] = cover
        roles[name] = "cover-image"

    pages = {"page0.xhtml": _Page(book.title, _title_page(book))}
    contents: list[_Link] = []
    for number, chapter in enumerate(_chapters(book.paragraphs), 1):
        name = f"page{number}.xhtml"
        contents += _links(chapter, file_name=name, untitled=str(number))
        first = chapter[0]
        title = first.words if first.level and first.words else book.title
        body = _section(chapter)
        pages[name] = _Page(title, body.translate(images) if images else body)
    spine = list(pages)
    listed = _nested(contents or [_Link(level=0, label=book.title, address=spine[0])])
    pages["contents.xhtml"] = _Page(book.title, f'<nav epub:type="toc">{listed}</nav>')
    for name, page in pages.items():
        files[name] = (XHTML, _xhtml(page, language, is_right_to_left=book.is_right_to_left))

    types = {name: media_type for name, (media_type, _) in files.items()}
    package = _package(book, language, types=types, roles=roles, spine=spine)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/epub+zip", zipfile.ZIP_STORED)
        archive.writestr("META-INF/container.xml", CONTAINER)
        archive.writestr("book/package.opf", package)
        for name, (_, content) in files.items():
            archive.writestr(f"book/{name}", content)
    return file.getvalue()


def _links(chapter: list[Paragraph], *, file_name: str, untitled: str) -> Iterator[_Link]:
    """Yields a link to each heading in a chapter. One without words gets the label `untitled`."""
    headings = [paragraph for paragraph in chapter if paragraph.level]
    for number, heading in enumerate(headings, 1):
        address = file_name if heading is chapter[0] else f"{file_name}#h{number}"
        yield _Link(heading.level, heading.words or untitled, address)


def _title_page(book: Manuscript) -> str:
    """Gives the markup of the page with the title and the author."""
    lines = f'<h1 class="title">{escape(book.title)}</h1>'
    if book.options.author:
        lines += f'<p class="author">{escape(book.options.author)}</p>'
    return f'<section epub:type="titlepage">{lines}</section>'


def _chapters(paragraphs: list[Paragraph]) -> list[list[Paragraph]]:
    """Splits the paragraphs before each heading that starts a page."""
    chapters: list[list[Paragraph]] = []
    for paragraph in paragraphs:
        if paragraph.starts_page or not chapters:
            chapters.append([])
        chapters[-1].append(paragraph)
    return chapters


def _section(chapter: list[Paragraph]) -> str:
    """Gives the markup of a chapter, with its footnotes at the end."""
    lines = []
    headings = 0
    for look, group in groupby(chapter, key=lambda paragraph: paragraph.look):
        opening, closing = SET_APART.get(look, ("", ""))
        lines.append(opening)
        for paragraph in group:
            if paragraph.level:
                headings += 1
            lines.append(_element(paragraph, f"h{headings}"))
        lines.append(closing)
    for paragraph in chapter:
        lines += [_footnote(note) for note in paragraph.anchors if note.kind == "footnote"]
    body = "\n".join(filter(None, lines))
    kind = chapter[0].look
    if kind in ("part", "chapter"):
        return f'<section epub:type="{kind}">\n{body}\n</section>'
    return body


def _element(paragraph: Paragraph, heading_id: str) -> str:
    """Gives the markup of one paragraph, heading or scene break."""
    text = "".join(_inlines(paragraph))
    if level := paragraph.level:
        return f'<h{level} id="{heading_id}" class="{paragraph.look}">{text}</h{level}>'
    if paragraph.look == "break" and text == BREAK:
        return "<hr/>"
    return f'<p class="centred">{text}</p>' if paragraph.is_centred else f"<p>{text}</p>"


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
            link = f'id="ref{inline.number}" href="#note{inline.number}"'
            yield f'<a epub:type="noteref" class="noteref" {link}>{inline.number}</a>'


def _footnote(note: Anchor) -> str:
    """Gives the markup of a footnote, which links back to its number in the text."""
    back = f'<a epub:type="backlink" href="#ref{note.number}">{note.number}.</a>'
    words = "</p><p>".join("".join(_inlines(paragraph)) for paragraph in paragraphs_of(note.words))
    return f'<aside epub:type="footnote" id="note{note.number}"><p>{back} {words}</p></aside>'


def _nested(links: list[_Link]) -> str:
    """Gives the links as nested lists, in which each holds the deeper ones that follow it."""
    if not links:
        return ""
    groups: list[tuple[_Link, list[_Link]]] = []
    deeper: list[_Link] = []
    level = links[0].level
    for link in links:
        if link.level <= level:
            level = link.level
            deeper = []
            groups.append((link, deeper))
        else:
            deeper.append(link)
    items = "".join(
        f'<li><a href="{link.address}">{escape(link.label)}</a>{_nested(within)}</li>\n'
        for link, within in groups
    )
    return f"<ol>\n{items}</ol>"


def _xhtml(page: _Page, language: str, *, is_right_to_left: bool) -> str:
    """Gives the whole XHTML file of a page."""
    return f"""{XML}
<!DOCTYPE html>
<html xmlns="http://www.w3.org/1999/xhtml" xmlns:epub="http://www.idpf.org/2007/ops"
 lang="{language}" xml:lang="{language}" dir="{"rtl" if is_right_to_left else "ltr"}">
<head><title>{escape(page.title)}</title><link rel="stylesheet" href="style.css"/></head>
<body>
{page.body}
</body>
</html>
"""


def _package(
    book: Manuscript,
    language: str,
    *,
    types: dict[str, str],
    roles: dict[str, str],
    spine: list[str],
) -> str:
    """Gives the package document: the book's metadata, its files and their reading order.

    `types` and `roles` have the files' media types and properties, by name.
    """
    properties = {name: f' properties="{role}"' for name, role in roles.items()}
    manifest = "".join(
        f'<item id="{name}" href="{name}" media-type="{media_type}"{properties.get(name, "")}/>\n'
        for name, media_type in types.items()
    )
    more = ""
    if book.options.author:
        more += f"<dc:creator>{escape(book.options.author)}</dc:creator>\n"
    for name, role in roles.items():
        if role == "cover-image":  # for older readers
            more += f'<meta name="cover" content="{name}"/>\n'
    order = "".join(f'<itemref idref="{name}"/>\n' for name in spine)
    return f"""{XML}
<package xmlns="http://www.idpf.org/2007/opf" version="3.0" unique-identifier="id">
<metadata xmlns:dc="http://purl.org/dc/elements/1.1/">
<dc:identifier id="id">{uuid.uuid4().urn}</dc:identifier>
<dc:title>{escape(book.title)}</dc:title>
<dc:language>{language}</dc:language>
{more}<meta property="dcterms:modified">{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}</meta>
</metadata>
<manifest>
{manifest}</manifest>
<spine page-progression-direction="{"rtl" if book.is_right_to_left else "ltr"}">
{order}</spine>
</package>
"""
