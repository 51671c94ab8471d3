"""Reads OpenDocument text, zipped or flat."""

import posixpath
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from taleloom.app.formats.read.containers import Archive
from taleloom.app.formats.read.documents.assembling import assembled
from taleloom.app.formats.read.documents.authors import take_author
from taleloom.app.formats.read.documents.markup import check_bytes, parse_xml, whole
from taleloom.app.formats.read.documents.open_changes import MARKS, Changes
from taleloom.app.formats.read.documents.open_styles import OUTLINE, Numbering, Styles
from taleloom.app.formats.read.documents.parsed import (
    HIDDEN,
    PLAIN,
    Layout,
    ParsedDocument,
    Stresses,
)
from taleloom.app.formats.read.documents.reporting import Asides
from taleloom.app.formats.read.documents.signing import MARK_PROPERTY, signature
from taleloom.app.formats.read.documents.symbols import drawn
from taleloom.app.formats.read.imported import Imported
from taleloom.app.story.content.comment_values import CommentValue, Reply
from taleloom.backends.system.errors import TaleloomError

MOST_SPACES = 1000
CHARACTERS = {"tab": "\t", "line-break": "\n"}
CONTENTS = {"table-of-content", "illustration-index", "table-index", "alphabetical-index"}
SKIPPED = {"tracked-changes", "forms", "number", "ruby-text", "title", "desc", "note-citation"}
SHAPES = {
    "frame", "custom-shape", "rect", "ellipse", "g", "text-box", "caption", "circle", "line",
    "polyline", "polygon", "regular-polygon", "path", "connector", "measure",
}  # fmt: skip
READ_IN_CHANGES = {"span", "a", "annotation", "annotation-end", *MARKS}  # whose words are gone
IN_A_BOX = {"p", "h", "list", "table", "section", "numbered-paragraph", *CONTENTS}
MARGINS = {"header", "footer", "header-left", "footer-left", "header-first", "footer-first"}


def read(archive: Archive, imported: Imported) -> None:
    """Imports an .odt, and refuses one that has a password."""
    if b"encryption-data" in (archive.read("META-INF/manifest.xml") or b""):
        raise TaleloomError("it has a password. Save a copy without one, and open that.")
    names = ["styles.xml", "content.xml"]
    check_bytes(archive, names)
    _read([parse_xml(archive.read(name), name, imported) for name in names], archive, imported)
    with suppress(TaleloomError):  # damaged properties are no reason to refuse a book
        check_bytes(archive, ["meta.xml"])
        _take_properties(parse_xml(archive.read("meta.xml"), "meta.xml", imported), imported)


def read_flat(data: bytes, imported: Imported) -> None:
    """Imports an .fodt, which is one XML file."""
    root = parse_xml(data, "XML", imported)
    _read([root], None, imported)
    _take_properties(root, imported)


def _take_properties(root: Element, imported: Imported) -> None:
    """Takes the author, who saved the file last, and the mark of an export for an editor."""
    take_author([root.findtext("meta/initial-creator"), root.findtext("meta/creator")], imported)
    imported.last_editor, _ = signature(root.findtext("meta/creator"), None)
    for each in root.iterfind("meta/user-defined"):
        if each.get("name") == MARK_PROPERTY:
            imported.mark = (each.text or "").strip()


def _read(roots: list[Element], archive: Archive | None, imported: Imported) -> None:
    """Imports the text, given the trees of the styles and of the content, or one with both."""
    if (body := roots[-1].find("body/text")) is None:
        raise TaleloomError("it is an OpenDocument file, but holds no text document.")
    file = _File(roots, archive, imported)
    imported.language = file.styles.named_language
    document = _Reader(file, Changes(body)).read(body)
    if body.find("tracked-changes/*") is not None:
        deletions = body.iterfind("tracked-changes/*/deletion")
        imported.deleted = list(map(file.words, deletions))
        imported.unchanged = partial(_unchanged, roots, archive, imported)
    file.asides.readings += ["".join(reading.itertext()) for reading in body.iter("ruby-text")]
    margins = (each for each in roots[0].iterfind("master-styles/*/*") if each.tag in MARGINS)
    file.asides.margins(map(file.words, margins))
    file.asides.report()
    imported.set_text(assembled(document))


def _unchanged(roots: list[Element], archive: Archive | None, imported: Imported) -> str:
    """Reads the text again, with its tracked changes refused."""
    body = roots[-1].find("body/text")
    assert body is not None
    file = _File(roots, archive, imported.for_second_reading())
    return assembled(_Reader(file, Changes(body, refuses=True)).read(body))


class _File:
    """What the text refers to: its styles, its numbering and its pictures."""

    def __init__(self, roots: list[Element], archive: Archive | None, imported: Imported) -> None:
        self._archive = archive
        self.imported = imported
        self.asides = Asides(imported)
        self.styles = Styles(roots)
        self.numbering = Numbering(roots, self.styles.language)
        self.picture = cache(self._add_picture)

    def words(self, parent: Element) -> str:
        """Gives the bare text of the paragraphs in an element, a line for each."""
        return "\n".join(_Reader(self).read(parent).paragraphs())

    def _add_picture(self, address: str) -> str:
        """Imports the picture at an address in the archive, and gives its mark."""
        name = posixpath.normpath(unquote(address))
        data = self._archive.read(name) if self._archive else None
        return self.imported.add_picture(data, posixpath.basename(name))


class _Place(NamedTuple):
    """What lies around a paragraph."""

    stresses: Stresses = PLAIN
    is_contents: bool = False
    depth: int = 0  # of lists
    list_style: str | None = None
    counts: dict[int, int] | None = None


class _Reader:
    """Walks the body, a note or a header, and makes a document of its paragraphs."""

    def __init__(self, file: _File, changes: Changes | None = None) -> None:
        self._file = file
        self._changes = changes or Changes()
        self._layout = Layout()  # of the open paragraph
        self._replies: dict[str, list[Element]] = {}  # by the name of the comment that they answer
        self._answers: set[Element] = set()
        self._document = ParsedDocument(file.imported)
        self._boxes: list[Element] = []
        self._counts: dict[str | None, dict[int, int]] = {}  # by a list's style, and by its id

    def read(self, root: Element) -> ParsedDocument:
        """Reads all that is within an element, and gives the document."""
        self._replies = _replies_in(root)
        self._answers = {each for replies in self._replies.values() for each in replies}
        self._read_blocks(root, _Place())
        self._document.end_if_begun(Layout())
        return self._document

    def _read_blocks(self, parent: Element, place: _Place) -> None:
        """Reads the paragraphs, lists, tables, sections and shapes within an element."""
        for element in parent:
            tag = element.tag
            if tag in ("p", "h"):
                self._read_paragraph(element, place)
            elif tag == "list":
                self._read_list(element, place)
            elif tag in SHAPES or tag in MARKS or tag.startswith("annotation"):
                self._read_inline(element, place.stresses, font="")
                self._document.end_if_begun(Layout())
                self._read_boxes(place)
            elif tag not in SKIPPED and not tag.endswith(("-source", "-decls")):
                if tag == "table":
                    self._file.asides.table()
                hidden = {HIDDEN} if element.get("display") == "none" else set()
                is_contents = place.is_contents or tag in CONTENTS
                self._read_blocks(element, _Place(place.stresses | hidden, is_contents=is_contents))

    def _read_list(self, element: Element, place: _Place) -> None:
        """Reads a list, and gives each item its number or bullet."""
        style = element.get("style-name", place.list_style)
        counts = self._counts_for(element, style) if place.counts is None else place.counts
        inner = place._replace(depth=place.depth + 1, list_style=style, counts=counts)
        for item in element:
            first = next((each for each in item if each.tag in ("p", "h", "list")), None)
            if item.tag == "list-item" and first is not None and first.tag != "list":
                self._document.marker = self._file.numbering.marker(
                    style, counts, depth=inner.depth, start=item.get("start-value")
                )
            self._read_blocks(item, inner)

    def _counts_for(self, element: Element, style: str | None) -> dict[int, int]:
        """Gives an outermost list its counters: new ones, or those of the list it continues."""
        continued = style if element.get("continue-numbering") == "true" else None
        counts = self._counts.get(element.get("continue-list", continued), {})
        for key in (style, element.get("id")):
            if key:
                self._counts[key] = counts
        return counts

    def _read_paragraph(self, element: Element, place: _Place) -> None:
        """Reads a paragraph or a heading, and then the boxes that it holds."""
        styles = self._file.styles
        document = self._document
        layout, stresses = styles.paragraph(element)
        values = styles.values("paragraph", element.get("style-name", ""))
        is_listed = place.depth or element.get("is-list-header") == "true"
        if element.tag == "h" and not is_listed and values.get("list-style-name") != "":
            counts = self._counts.setdefault(OUTLINE, {})
            start = element.get("start-value")
            document.marker = self._file.numbering.marker(
                OUTLINE, counts, depth=layout.level, start=start
            )
        if place.depth:
            layout.make_item(document.marker)
        if place.is_contents:
            layout.kind = "contents"
        if any(field.get("is-hidden") == "true" for field in element.iter("hidden-paragraph")):
            stresses |= {HIDDEN}
        self._layout = layout
        self._read_children(element, stresses | place.stresses, values.get("font-name", ""))
        if self._changes.hides:
            return
        document.end(self._layout)
        if layout.kind in ("body", "quote") and styles.has_rule(element):
            document.end(Layout("break"))
        if values.get("break-after") == "page":
            document.turn_page()
        self._read_boxes(place)

    def _read_boxes(self, place: _Place) -> None:
        """Reads the boxes of text that have waited for the end of their paragraph."""
        boxes = self._boxes
        self._boxes = []
        for box in boxes:
            self._file.asides.box()
            self._read_blocks(box, _Place(place.stresses))

    def _read_children(self, parent: Element, stresses: Stresses, font: str) -> None:
        """Adds the text and the elements within an element to the open paragraph."""
        self._flow(parent.text, stresses, font)
        for element in parent:
            if not self._changes.hides or element.tag in READ_IN_CHANGES:
                self._read_inline(element, stresses, font)
            self._flow(element.tail, stresses, font)

    def _flow(self, text: str | None, stresses: Stresses, font: str) -> None:
        """Adds text, unless a tracked change takes it away."""
        if text and not self._changes.hides:
            self._document.flow(drawn(text, font, self._file.imported), stresses)

    def _follow_change(self, mark: Element) -> None:
        """Notes a tracked change, and adds the deleted words that come back at its place."""
        self._document.note_change(*self._changes.signed(mark), is_end=mark.tag == "change-end")
        paragraphs = self._changes.follow(mark)
        for paragraph in paragraphs:
            layout, stresses = self._file.styles.paragraph(paragraph)
            if len(paragraphs) > 1:
                self._layout = layout
            self._read_children(paragraph, stresses, font="")
            if paragraph is not paragraphs[-1]:
                self._document.end(layout)

    def _add_comment(self, annotation: Element) -> None:
        """Adds a comment with its replies, unless it is a reply itself."""
        name = annotation.get("name", "")
        if annotation in self._answers:
            return
        thread = [
            Reply(
                self._file.words(each), *signature(each.findtext("creator"), each.findtext("date"))
            )
            for each in [annotation, *self._replies.get(name, [])]
        ]
        (words, author, time), *replies = thread
        is_resolved = annotation.get("resolved") == "true"
        signed = CommentValue(words, "", author, time, tuple(replies), is_resolved)
        self._document.comment(words, name, signed=signed)

    def _read_inline(self, element: Element, stresses: Stresses, font: str) -> None:
        """Adds one element within a paragraph: a span, a space, a note, a comment or a shape."""
        tag = element.tag
        file = self._file
        document = self._document
        if tag == "span":
            name = element.get("style-name", "")
            font = file.styles.values("text", name).get("font-name", font)
            stresses = file.styles.stresses("text", name, outer=stresses, is_heading=False)
            self._read_children(element, stresses, font)
        elif tag == "s":
            document.add(" " * min(whole(element.get("c"), 1), MOST_SPACES), stresses)
        elif tag in CHARACTERS:
            document.add(CHARACTERS[tag], stresses)
        elif tag == "note":
            document.add_note(_Reader(file).read(element).as_note())
        elif tag == "annotation":
            self._add_comment(element)
        elif tag in MARKS:
            self._follow_change(element)
        elif tag == "annotation-end":
            document.end_comment(element.get("name", ""))
        elif tag == "hidden-text" and element.get("is-hidden") == "true":
            document.add(element.get("string-value") or element.text or "", stresses | {HIDDEN})
        elif tag in SHAPES:
            self._read_shape(element)
        elif tag not in SKIPPED or (tag == "title" and element.text):  # the field of that name
            if tag == "a":
                file.asides.link(element.get("href", ""))
            self._read_children(element, stresses, font)

    def _read_shape(self, shape: Element) -> None:
        """Adds a shape's picture, and sets its text aside until the paragraph ends.

        Of a frame's pictures, the later ones only stand in for the first.
        """
        file = self._file
        if shape.find("object") is not None or shape.find("object-ole") is not None:
            file.asides.left("an embedded object")
            return
        file.asides.description(shape.findtext("desc") or shape.findtext("title"))
        for image in shape.iterfind("image"):
            if data := image.findtext("binary-data"):
                mark = file.imported.add_picture(data, "an embedded picture")
            else:
                mark = file.picture(image.get("href", ""))
            self._document.add(mark)
            if mark:
                break
        if any(each.tag in IN_A_BOX for each in shape):
            self._boxes.append(shape)
            return
        for inner in shape:
            if inner.tag in SHAPES or inner.tag == "a":
                self._read_shape(inner)
            elif inner.tag == "image" and any(map(str.strip, _texts_on(inner))):
                self._boxes.append(inner)


def _replies_in(root: Element) -> dict[str, list[Element]]:
    """Gives the replies to comments, by the name of the comment that begins their thread."""
    first: dict[str, str] = {}  # of the thread that each comment is in
    replies: dict[str, list[Element]] = {}
    for annotation in root.iter("annotation"):
        name = annotation.get("name", "")
        if parent := first.get(annotation.get("parent-name", "")):
            replies.setdefault(parent, []).append(annotation)
        if name:
            first[name] = parent or name
    return replies


def _texts_on(image: Element) -> list[str]:
    """Gives the texts of the paragraphs that are written across a picture."""
    return [text for paragraph in image.iter("p") for text in paragraph.itertext()]
