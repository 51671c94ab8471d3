"""Reads EPUB 2 and 3."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from taleloom.app.formats.read.containers import Archive
from taleloom.app.formats.read.documents import html
from taleloom.app.formats.read.documents.assembling import assembled
from taleloom.app.formats.read.documents.authors import take_author
from taleloom.app.formats.read.documents.css import Sheets
from taleloom.app.formats.read.documents.markup import (
    attribute,
    check_bytes,
    count_tags,
    parse_html,
    parse_xml,
)
from taleloom.app.formats.read.documents.parsed import Block, Layout, Note, ParsedDocument
from taleloom.app.formats.read.documents.reporting import LEFT, Asides
from taleloom.app.formats.read.documents.titles import candidate
from taleloom.app.formats.read.imported import Imported
from taleloom.app.language.headings import bare
from taleloom.app.text.files import as_text
from taleloom.backends.system.errors import TaleloomError

CONTAINER = "META-INF/container.xml"
NOTE_SIGN = re.compile(r"[\[({]?(?:\d{1,4}|[*†‡§]{1,3}|[a-z])[\])}.]*")
PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
SHORTEST_CHAPTER = 200  # characters
Labels = dict[str, dict[str, int]]  # by page: the level of each line of the table of contents


class LinkedNote(NamedTuple):
    """A footnote that a link leads to, and the name of the page that it is on."""

    page: str
    element: Element


Notes = dict[Element, LinkedNote]  # by the link to each


class _Place(NamedTuple):
    """Where an element stands in the book."""

    order: int  # among all the elements of all the pages
    page: str
    block: Element  # the nearest one that it is, or is in


class _Item(NamedTuple):
    """A file that the package lists."""

    name: str  # within the archive
    media_type: str
    properties: str


def read(archive: Archive, imported: Imported) -> None:
    """Imports an e-book's pages in their reading order, with its title and author."""
    path = attribute(_xml(archive, CONTAINER, imported).find(".//rootfile"), "full-path")
    package = _xml(archive, path, imported)
    items = _manifest(package, path)
    ids = [each.get("idref") for each in package.iterfind("spine/itemref")]
    spine = [items[id_].name if id_ in items else "" for id_ in ids]
    _check_pages(archive, set(spine), imported)
    book = _Book(archive, imported)
    for name in dict.fromkeys(spine):
        book.add_page(name)
    if not book.pages:
        raise TaleloomError("it is an EPUB without pages, and so is damaged.")
    _take_metadata(package, imported)
    _take_details(package, imported)
    for cover in [item for item in items.values() if "cover-image" in item.properties][:1]:
        mark = imported.add_picture(archive.read(cover.name), posixpath.basename(cover.name))
        imported.details = replace(imported.details, cover=mark)
    listed = set(spine)
    for item in items.values():
        is_page = item.media_type == "application/xhtml+xml"
        if is_page and item.name not in listed and "nav" not in item.properties:
            imported.warn(LEFT, item.name)
    blocks_by_page = book.read()
    heading_count = sum(
        block.layout.kind == "heading" for page in blocks_by_page.values() for block in page
    )
    if heading_count < 2:
        labels = book.contents(list(items.values()))
        if len(labels) > 1:
            for name in blocks_by_page.keys() & labels.keys():
                _find_headings(blocks_by_page[name], labels[name], imported)
    document = ParsedDocument(imported)
    document.blocks = [block for page in blocks_by_page.values() for block in page]
    imported.set_text(assembled(document))


def _xml(archive: Archive, name: str, imported: Imported) -> Element:
    """Parses one of the book's XML files."""
    return parse_xml(archive.read(name), name, imported)


def _manifest(package: Element, path: str) -> dict[str | None, _Item]:
    """Gives the files that the package at `path` lists, by their ids."""
    items = {}
    for item in package.iterfind("manifest/item"):
        items[item.get("id")] = _Item(
            name=_file_at(path, item.get("href", "")),
            media_type=item.get("media-type", ""),
            properties=item.get("properties", ""),
        )
    return items


def _check_pages(archive: Archive, names: set[str], imported: Imported) -> None:
    """Refuses pages that are encrypted or too large, before any is parsed."""
    locked = _xml(archive, "META-INF/encryption.xml", imported).iter("CipherReference")
    if any(unquote(each.get("URI", "")) in names for each in locked):
        raise TaleloomError("it is an EPUB that is locked against copying.")
    check_bytes(archive, names)
    for name in names:
        if not name.lower().endswith(PICTURES):
            count_tags(archive.read(name) or b"", imported)


def _take_metadata(package: Element, imported: Imported) -> None:
    """Takes the title, the language and the first author, and keeps other authors in the report."""
    imported.title = " ".join(package.findtext("metadata//title", "").split())
    imported.language = package.findtext("metadata//language", "")
    creators = [each.text for each in package.iterfind("metadata//creator") if each.text]
    take_author(creators[:1], imported)
    imported.keep("other authors", creators[1:])


def _take_details(package: Element, imported: Imported) -> None:
    """Takes the book's details. One that a story would refuse is kept in the report."""
    said = {each.get("property"): each.text for each in reversed(package.findall("metadata//meta"))}
    kinds = package.iterfind("metadata//meta[@property='title-type']")
    of_subtitles = {each.get("refines") for each in kinds if each.text == "subtitle"}
    titles = package.iterfind("metadata//title")
    identifiers = (each.text or "" for each in package.iterfind("metadata//identifier"))
    found = {
        "subtitle": next(
            (each.text for each in titles if f"#{each.get('id')}" in of_subtitles), ""
        ),
        "series": said.get("belongs-to-collection"),
        "number": said.get("group-position"),
        "ebook_isbn": next((each[9:] for each in identifiers if each.startswith("urn:isbn:")), ""),
        **{
            name: package.findtext(f"metadata//{name}")
            for name in ["publisher", "rights", "description"]
        },
    }
    for name, words in found.items():
        own: dict[str, Any] = {name: (words or "").strip()}
        try:
            imported.details = replace(imported.details, **own)
        except TaleloomError:
            imported.keep(name, words)


def _file_at(source: str, address: str) -> str:
    """Gives the name of the file that an address in the file `source` leads to."""
    name = unquote(address.partition("#")[0])
    path = posixpath.join(posixpath.dirname(source), name) if name else source
    return posixpath.normpath(path).lstrip("/")


def _add_labels(labels: Labels, source: str, parent: Element | None, level: int) -> None:
    """Adds the lines of a table of contents, which are links in EPUB 3 and points in EPUB 2."""
    if parent is None:
        return
    for child in parent:
        child_level = level + 1 if child.tag in ("li", "navPoint") else level
        if child.tag in ("a", "navPoint"):
            words = child.findtext("navLabel/text") or "".join(child.itertext())
            address = child.get("href") or attribute(child.find("content"), "src")
            of_page = labels.setdefault(_file_at(source, address), {})
            of_page[" ".join(words.split())] = child_level
        _add_labels(labels, source, child, child_level)


def _find_headings(blocks: list[Block], labels: dict[str, int], imported: Imported) -> None:
    """Makes headings of a page's paragraphs that the table of contents names.

    A chapter that shows no title gets the one from the table.
    """
    levels = {bare(label).casefold(): level for label, level in labels.items()}
    full = [block for block in blocks if block.text.strip()]
    for block in full:
        if level := levels.pop(bare(block.text).casefold(), None):
            block.layout.kind = "heading"
            block.layout.level = level
    has_title = any(block.layout.kind != "body" or candidate(block.text) for block in full[:2])
    if not has_title and sum(len(block.text) for block in full) >= SHORTEST_CHAPTER:
        label, level = next(iter(labels.items()))
        blocks.insert(0, Block(Layout("heading", level), label))
        imported.warn("Headings that only the table of contents had were added")


class _Book:
    """The pages of an e-book, with the pictures, style sheets and notes that they share."""

    def __init__(self, archive: Archive, imported: Imported) -> None:
        self._archive = archive
        self._imported = imported
        self._asides = Asides(imported)
        self.pages: dict[str, Element] = {}
        self._notes: Notes = {}
        self._placed: set[Element] = set()
        self._picture = cache(self._add_picture)
        self._sheets = cache(self._parse_sheets)

    def _parse(self, name: str) -> Element:
        """Gives the tree of one of the book's HTML files."""
        return parse_html(self._text(name))

    def contents(self, items: list[_Item]) -> Labels:
        """Reads the tables of contents that are among the book's files."""
        labels: Labels = {}
        for item in items:
            if "nav" in item.properties.split():
                count_tags(self._archive.read(item.name) or b"", self._imported)
                table = self._parse(item.name).find(".//nav")
            elif item.media_type == "application/x-dtbncx+xml":
                table = _xml(self._archive, item.name, self._imported).find("navMap")
            else:
                continue
            _add_labels(labels, item.name, table, level=0)
        return labels

    def add_page(self, name: str) -> None:
        """Parses the next page. A picture that is listed as a page becomes one that shows it."""
        if name not in self._archive.members:
            self._imported.warn("Pages that the book lists but lacks", name)
        elif name.lower().endswith(PICTURES):
            self.pages[name] = Element("root")
            self.pages[name].append(Element("img", src=posixpath.basename(name)))
        else:
            self.pages[name] = self._parse(name)

    def read(self) -> dict[str, list[Block]]:
        """Gives the paragraphs of each page, with each footnote at the link that leads to it."""
        self._notes, self._placed = find_notes(self.pages)
        pages = {name: self._page(name) for name in self.pages}

        @cache
        def read_note(note: LinkedNote) -> Note:
            """Reads the text of a footnote on its own page."""
            return html.note_in(note.element, self._imported, pages[note.page])

        def note_at(link: Element) -> Note | None:
            """Reads the footnote that a link leads to, if it leads to one."""
            return read_note(self._notes[link]) if link in self._notes else None

        blocks = {}
        for name, page in pages.items():
            page.note = note_at
            document = ParsedDocument(self._imported)
            document.turn_page()
            blocks[name] = html.Reader(document, page).read(self.pages[name]).blocks
        notes = self._notes.values()
        unread = [note for note in notes if note.element not in pages[note.page].read]
        self._imported.keep("footnotes", [read_note(note).whole for note in unread])
        self._asides.report()
        return blocks

    def _page(self, name: str) -> html.Page:
        """Gives the styles and pictures with which one page is read."""

        def picture(address: str) -> str:
            """Adds the picture at an address of this page, and gives its mark."""
            if address.startswith("data:"):
                return self._imported.add_picture(address, "an embedded picture")
            return self._picture(_file_at(name, address))

        root = self.pages[name]
        links = (each for each in root.iter("link") if "stylesheet" in each.get("rel", "").lower())
        files = tuple(dict.fromkeys(_file_at(name, each.get("href", "")) for each in links))
        sheets = self._sheets(files, tuple(each.text or "" for each in root.iter("style")))
        return html.Page(
            self._asides,
            picture=picture,
            note=lambda _: None,
            placed=self._placed,
            styles=sheets.of(root),
        )

    def _text(self, name: str) -> str:
        """Gives the text of one of the book's files, and refuses one that is not text."""
        check_bytes(self._archive, [name])
        data = self._archive.read(name) or b" "
        if (text := as_text(data)) is None:
            raise TaleloomError(f"its {name} is damaged or encrypted.")
        return text

    def _parse_sheets(self, files: tuple[str, ...], inner: tuple[str, ...]) -> Sheets:
        """Parses the style sheets that a page links to, and then those within it."""
        return Sheets([*map(self._text, files), *inner], self._imported)

    def _add_picture(self, name: str) -> str:
        """Imports one of the book's pictures, and gives its mark."""
        return self._imported.add_picture(self._archive.read(name), posixpath.basename(name))


def find_notes(pages: dict[str, Element]) -> tuple[Notes, set[Element]]:
    """Finds the notes that links lead to, and the elements that are thus no part of the text.

    A note is marked as one, or else a small sign leads to it and another leads back.
    """
    links = _inner_links(pages)
    signs = {
        (source.block, target.block): link
        for link, (source, target) in links.items()
        if NOTE_SIGN.fullmatch(_words(link))
    }
    notes: Notes = {}
    placed: set[Element] = set()
    for link, (source, target) in links.items():
        note = target.block
        back = signs.get((note, source.block))
        is_marked = "noteref" in html.meanings(link) or html.meanings(note) & html.NOTES
        is_sign = (source.block, note) in signs
        is_paired = is_sign and back is not None and source.order < target.order
        if (is_marked or is_paired) and note is not source.block and note.tag not in html.WHOLES:
            notes[link] = LinkedNote(target.page, note)
            placed.add(note)
            if back is not None:
                placed.add(back)
    return notes, placed


def _inner_links(pages: dict[str, Element]) -> dict[Element, tuple[_Place, _Place]]:
    """Gives each link to an element of the book, with its own place and that element's."""
    anchors: dict[tuple[str, str], _Place] = {}  # by page and id
    sources: dict[Element, _Place] = {}
    order = 0
    for name, root in pages.items():
        for element, block in _in_blocks(root, root):
            order += 1
            if id_ := element.get("id") or element.get("name"):
                anchors[name, id_] = _Place(order, name, block)
            if element.tag == "a" and "#" in element.get("href", ""):
                sources[element] = _Place(order, name, block)
    links = {}
    for link, source in sources.items():
        address = link.get("href", "")
        id_ = unquote(address.partition("#")[2])
        if target := anchors.get((_file_at(source.page, address), id_)):
            links[link] = source, target
    return links


def _in_blocks(parent: Element, block: Element) -> Iterator[tuple[Element, Element]]:
    """Gives each element with the nearest block that it is, or is in."""
    for child in parent:
        inner = child if child.tag in html.BLOCKS or html.meanings(child) & html.NOTES else block
        yield child, inner
        yield from _in_blocks(child, inner)


def _words(element: Element) -> str:
    """Gives all the text within an element, without the space around it."""
    return "".join(element.itertext()).strip()
