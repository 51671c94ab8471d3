"""Writes EPUB 3, with a file for each chapter and each page of matter."""

import io
import zipfile
from collections.abc import Iterator
from html import escape
from typing import NamedTuple

from taleloom.app.formats.write.designs import DESIGNS
from taleloom.app.formats.write.epub_package import XML, package, undescribed
from taleloom.app.formats.write.epub_pages import MEANINGS, markup_of
from taleloom.app.formats.write.epub_style import style_sheet
from taleloom.app.formats.write.manuscript import Manuscript
from taleloom.app.formats.write.sections import Section, sections_of
from taleloom.app.story.content.pictures import StoredPicture
from taleloom.app.story.notes.details import checked_isbn
from taleloom.backends.system.notices import notify

XHTML = "application/xhtml+xml"
CONTAINER = f"""{XML}
<container version="1.0" xmlns="urn:oasis:names:tc:opendocument:xmlns:container">
<rootfiles>
<rootfile full-path="book/package.opf" media-type="application/oebps-package+xml"/>
</rootfiles>
</container>
"""
CONTENTS = "contents.xhtml"
UNLISTED = ("half-title", "title", "contents")
UNTITLED = "* * *"
MOST_NAMED = 12


class _Link(NamedTuple):
    """One line of the table of contents."""

    level: int
    label: str
    address: str


def write(book: Manuscript, cover: StoredPicture | None = None) -> bytes:
    """Gives the book as an EPUB file, and names the pictures that lack a description."""
    files: dict[str, tuple[str, str | bytes]] = {
        "style.css": ("text/css", style_sheet(DESIGNS[book.options.design]))
    }
    roles = {CONTENTS: "nav"}
    images = {}
    for number, (mark, picture) in enumerate(book.pictures.items(), 1):
        name = f"picture{number}.{picture.media_type.partition('/')[2]}"
        files[name] = picture
        shows = escape(book.details.pictures.get(mark, ""))
        images[ord(mark)] = f'<img src="{name}" alt="{shows}"/>'
    if cover:
        name = f"cover.{cover.media_type.partition('/')[2]}"
        files[name] = cover
        roles[name] = "cover-image"

    isbn = checked_isbn(book.options.isbn) or book.details.ebook_isbn
    pages = _named(sections_of(book, isbn))
    for name, section in pages.items():
        if name != CONTENTS:
            body = markup_of(book, section).translate(images)
            files[name] = (XHTML, _xhtml(book, section, body))
    contents = pages.get(CONTENTS, Section("contents", "front"))
    files[CONTENTS] = (
        XHTML,
        _xhtml(book, contents, _navigation(book, pages, contents).translate(images)),
    )

    types = {name: media_type for name, (media_type, _) in files.items()}
    described = package(book, isbn, types=types, roles=roles, spine=list(pages))
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/epub+zip", zipfile.ZIP_STORED)
        archive.writestr("META-INF/container.xml", CONTAINER)
        archive.writestr("book/package.opf", described)
        for name, (_, content) in files.items():
            archive.writestr(f"book/{name}", content)
    _warn_of_undescribed(undescribed(book))
    return file.getvalue()


def _named(sections: list[Section]) -> dict[str, Section]:
    """Gives the sections by the names of their files. The first of contents is the e-book's own."""
    contents = next((each for each in sections if each.kind == "contents"), None)
    return {
        CONTENTS if section is contents else f"page{number}.xhtml": section
        for number, section in enumerate(sections)
    }


def _navigation(book: Manuscript, pages: dict[str, Section], contents: Section) -> str:
    """Gives the table of contents and the landmarks, after any words of the writer's."""
    links = [link for name, section in pages.items() for link in _links(name, section)]
    listed = _nested(links or [_Link(0, book.title, next(iter(pages), CONTENTS))])
    title = escape(contents.title.words)
    heading = f'<h1 class="chapter">{title}</h1>' if title else ""
    own = markup_of(book, Section("opening", "front", None, contents.paragraphs))
    landmarks: dict[str, str] = {}
    for name, section in pages.items():
        meaning = "bodymatter" if section.side == "body" else MEANINGS[section.kind][0]
        label = escape((section.heading and section.heading.words) or book.title)
        if meaning:
            landmarks.setdefault(meaning, f'<a epub:type="{meaning}" href="{name}">{label}</a>')
    items = "".join(f"<li>{link}</li>\n" for link in landmarks.values())
    return "\n".join(
        [
            f'<nav epub:type="toc" role="doc-toc">{heading}{listed}</nav>',
            own if contents.paragraphs else "",
            f'<nav epub:type="landmarks" hidden=""><ol>\n{items}</ol></nav>' if items else "",
        ]
    )


def _links(file_name: str, section: Section) -> Iterator[_Link]:
    """Yields a link to a section and to each heading in it. Matter stands at the top level."""
    heading = section.heading
    if heading and section.kind not in UNLISTED and (heading.words or section.side == "body"):
        level = heading.level if section.side == "body" else 0
        yield _Link(level, heading.words or UNTITLED, file_name)
    inner = [paragraph for paragraph in section.paragraphs if paragraph.level]
    for number, each in enumerate(inner if section.side == "body" else [], 1):
        yield _Link(each.level, each.words or UNTITLED, f"{file_name}#h{number}")


def _warn_of_undescribed(numbers: list[int]) -> None:
    """Tells the writer which pictures a blind reader would miss."""
    if numbers:
        named = ", ".join(map(str, numbers[:MOST_NAMED])) + "…" * (len(numbers) > MOST_NAMED)
        notify(f"These pictures have no description: {named}. Give them one in the book's details.")


def _nested(links: list[_Link]) -> str:
    """Gives the links as nested lists, in which each holds the deeper ones that follow it.

    One of level 0 holds none.
    """
    if not links:
        return ""
    groups: list[tuple[_Link, list[_Link]]] = []
    deeper: list[_Link] = []
    level = links[0].level
    for link in links:
        if link.level <= level or not level:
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


def _xhtml(book: Manuscript, section: Section, body: str) -> str:
    """Gives the whole XHTML file of a section."""
    language = book.language
    is_named = section.kind not in ("half-title", "title")
    title = (is_named and section.title.words) or section.label or book.title
    return f"""{XML}
<!DOCTYPE html>
<html xmlns="http://www.w3.org/1999/xhtml" xmlns:epub="http://www.idpf.org/2007/ops"
 lang="{language}" xml:lang="{language}" dir="{"rtl" if book.is_right_to_left else "ltr"}">
<head><title>{escape(title)}</title><link rel="stylesheet" href="style.css"/></head>
<body epub:type="{section.side}matter">
{body}
</body>
</html>
"""
