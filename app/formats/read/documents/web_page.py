"""Reads a manuscript that is one HTML file."""

from collections import Counter
from functools import cache, partial
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from taleloom.app.formats.read.containers import Files
from taleloom.app.formats.read.documents import html
from taleloom.app.formats.read.documents.assembling import assembled
from taleloom.app.formats.read.documents.authors import take_author
from taleloom.app.formats.read.documents.css import Sheets
from taleloom.app.formats.read.documents.ebook import find_notes
from taleloom.app.formats.read.documents.linked import picture_at
from taleloom.app.formats.read.documents.markup import attribute, count_tags, parse_html
from taleloom.app.formats.read.documents.parsed import Note, ParsedDocument
from taleloom.app.formats.read.documents.reporting import Asides
from taleloom.app.formats.read.imported import Imported
from taleloom.app.text.files import as_text


def read(text: str, beside: Files, imported: Imported) -> None:
    """Imports a web page, with pictures and style sheets from its own folder only."""
    count_tags(text.encode(errors="replace"), imported)
    root = parse_html(text)
    imported.title = " ".join(root.findtext(".//head/title", "").split())
    authors = (meta for meta in root.iter("meta") if meta.get("name", "").lower() == "author")
    take_author([meta.get("content", "") for meta in authors], imported)
    page_tag = root.find(".//html")
    imported.language = attribute(page_tag, "lang") or attribute(page_tag, "xml:lang")
    notes, placed = find_notes({_own_name(root): root})

    picture = cache(partial(picture_at, beside, imported))

    @cache
    def read_note(element: Element) -> Note:
        """Reads a footnote, once however many links lead to it."""
        return html.note_in(element, imported, page)

    def note_at(link: Element) -> Note | None:
        """Gives the footnote that a link leads to, if it does."""
        return read_note(notes[link].element) if link in notes else None

    styles = _sheets(root, beside, imported).of(root)
    page = html.Page(Asides(imported), picture=picture, note=note_at, placed=placed, styles=styles)
    document = html.Reader(ParsedDocument(imported), page).read(root)
    unread = [note for _, note in notes.values() if note not in page.read]
    imported.keep("footnotes", [read_note(note).whole for note in unread])
    page.asides.report()
    imported.set_text(assembled(document))


def _own_name(root: Element) -> str:
    """Gives the file name by which a page links to places in itself. It may have been renamed."""
    ids = {element.get("id") or element.get("name") for element in root.iter()}
    addresses = (link.get("href", "").partition("#") for link in root.iter("a"))
    names = Counter(unquote(name) for name, _, id_ in addresses if name and unquote(id_) in ids)
    return max(names, key=names.__getitem__, default="page")


def _sheets(root: Element, beside: Files, imported: Imported) -> Sheets:
    """Parses the style sheets that the page holds or links to."""
    links = (link for link in root.iter("link") if "stylesheet" in link.get("rel", "").lower())
    names = dict.fromkeys(unquote(link.get("href", "")) for link in links)
    linked = [as_text(beside.read(name) or b" ") or "" for name in names]
    return Sheets([*linked, *(style.text or "" for style in root.iter("style"))], imported)
