"""Reads Word's .docx, without python-docx, which passes over tracked and boxed text."""

import re
from collections import Counter
from contextlib import suppress
from functools import partial
from xml.etree.ElementTree import Element

from taleloom.app.formats.read.containers import Archive
from taleloom.app.formats.read.documents.assembling import assembled
from taleloom.app.formats.read.documents.authors import take_author
from taleloom.app.formats.read.documents.markup import attribute
from taleloom.app.formats.read.documents.parsed import (
    HIDDEN,
    PLAIN,
    Layout,
    Note,
    ParsedDocument,
    Stresses,
)
from taleloom.app.formats.read.documents.signing import MARK_PROPERTY, signature
from taleloom.app.formats.read.documents.symbols import drawn
from taleloom.app.formats.read.documents.word_comments import Threads
from taleloom.app.formats.read.documents.word_fields import OpenFields
from taleloom.app.formats.read.documents.word_package import Package
from taleloom.app.formats.read.documents.word_styles import OFF, properties
from taleloom.app.formats.read.imported import Imported
from taleloom.backends.system.errors import TaleloomError

BODY = re.compile(r"word/document\d*\.xml")  # Word for the web adds a number

CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "\u2011"}
DELETIONS = ("del", "moveFrom")
INSERTIONS = ("ins", "moveTo")
TRACKED = {*DELETIONS, *INSERTIONS, "cellDel", "rPrChange"}
SKIPPED = {"pPr", "rPr", "sdtPr", "sdtEndPr", "rt"}  # rt is a ruby reading
UNDERSTOOD = {"t", "delText", "sym", "symEx", "blip", "imagedata"}
NOTES = {"footnoteReference": "footnotes", "endnoteReference": "endnotes"}
MARGINS = re.compile(r"word/(header\d*|footer\d*)\.xml")
LEFT = {
    "chart": "a chart",
    "relIds": "a diagram",
    "OLEObject": "an embedded object",
    "altChunk": "an embedded document",
    "subDoc": "a linked document",
}
CODE = re.compile(r"[0-9A-Fa-f]{1,5}")


def body_of(archive: Archive) -> str:
    """Gives the name of the part with the text, or nothing if this is no Word file."""
    return next(filter(BODY.fullmatch, archive.members), "")


def read(archive: Archive, imported: Imported) -> None:
    """Imports a .docx with its notes and comments, and notes its tracked changes."""
    package = Package(archive, imported)
    asides = package.asides
    notes = _Notes(package)
    name = body_of(archive)
    body = package.part(name)
    document = _Reader(package, name, notes).read(body)
    imported.language = _named_language(body, package.styles.named_language)
    for reading in body.iter("rt"):
        asides.readings.append("".join(text.text or "" for text in reading.iter("t")))
    margins = {part: package.part(part) for part in filter(MARGINS.fullmatch, archive.members)}
    aside = [*notes.elements(), *margins.values()]
    imported.keep("tracked deletions", [text for root in aside for text in _deleted_texts(root)])
    _read_properties(package)
    if any(element.tag in TRACKED for element in body.iter()):
        imported.deleted = ["".join(_deleted_texts(body, between_paragraphs="\n"))]
        imported.unchanged = partial(_unchanged, package, name, body)
    notes.keep_unused()
    documents = [_Reader(package, part, notes).read(root) for part, root in margins.items()]
    asides.margins("\n".join(margin.paragraphs()) for margin in documents)
    asides.report()
    imported.set_text(assembled(document))


def _unchanged(package: Package, name: str, body: Element) -> str:
    """Reads the text again, with its tracked changes refused."""
    package.start_again()
    return assembled(_Reader(package, name, _Notes(package), refuses=True).read(body))


def _read_properties(package: Package) -> None:
    """Takes the author, who saved the file last, and the mark of an export for an editor."""
    imported = package.imported
    with suppress(TaleloomError):  # damaged properties are no reason to refuse a book
        core = package.part("docProps/core.xml")
        take_author([core.findtext("creator")], imported)
        imported.last_editor, _ = signature(core.findtext("lastModifiedBy"), None)
        for each in package.part("docProps/custom.xml"):
            if each.get("name") == MARK_PROPERTY:
                imported.mark = "".join(each.itertext()).strip()


def _named_language(body: Element, usual: str) -> str:
    """Gives the language that most of the letters are marked with."""
    letters: Counter[str] = Counter()
    for run in body.iter("r"):
        language = attribute(run.find("rPr/lang")) or usual
        letters[language] += len(run.findtext("t", ""))
    return max(letters, key=letters.__getitem__, default=usual)


def _deleted_texts(root: Element, between_paragraphs: str = "") -> list[str]:
    """Gives the text of each run that is deleted, by itself or with its row or cell, in order.

    Text that was moved away is left out, since it stands at its new place.
    """
    deletions = [
        *root.iter("del"),
        *filter(_is_deleted_row_or_cell, root.iter("tr")),
        *filter(_is_deleted_row_or_cell, root.iter("tc")),
    ]
    deleted = set(root.iter("delText"))
    if not deletions and not deleted:
        return []
    deleted.update(text for deletion in deletions for text in deletion.iter("t"))
    deleted.difference_update(text for move in root.iter("moveFrom") for text in move.iter("t"))
    texts = []
    for element in root.iter():
        if element in deleted and element.text:
            texts.append(element.text)
        elif texts and between_paragraphs and element.tag in ("p", "t"):
            texts.append(between_paragraphs)
    return texts


def _has_rule(paragraph: Element) -> bool:
    """Tells whether a paragraph draws a line across the page.

    Word turns a typed *** into a lower border.
    """
    borders = [each.tag for each in paragraph.iterfind("pPr/pBdr/*") if attribute(each) not in OFF]
    return borders == ["bottom"] or any(shape.get("hr") for shape in paragraph.iter("rect"))


class _Notes:
    """A document's footnotes, endnotes and comments, each read when it is first asked for."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self._elements = {
            kind: {note.get("id", ""): note for note in package.part(f"word/{kind}.xml")}
            for kind in ["footnotes", "endnotes", "comments"]
        }
        self._read: dict[tuple[str, str], Note] = {}  # by kind and id
        self.threads = Threads(package, self._elements["comments"], self._comment_words)

    def elements(self) -> list[Element]:
        """Gives the XML of every note and comment."""
        return [note for notes in self._elements.values() for note in notes.values()]

    def get(self, kind: str, id_: str) -> Note:
        """Gives the note or comment with an id, or an empty one if the document lacks it."""
        element = self._elements[kind].get(id_)
        if element is None:
            return Note("")
        if (kind, id_) not in self._read:
            document = _Reader(self._package, f"word/{kind}.xml", notes=None).read(element)
            if kind == "comments":
                self._read[kind, id_] = Note("\n".join(document.paragraphs()))
            else:
                self._read[kind, id_] = document.as_note()
        return self._read[kind, id_]

    def _comment_words(self, id_: str) -> str:
        """Gives what a comment says."""
        return self.get("comments", id_).words

    def keep_unused(self) -> None:
        """Keeps in the report the notes and comments that the text does not refer to."""
        for kind, elements in self._elements.items():
            unused = [
                self.get(kind, id_).whole
                for id_, element in elements.items()
                if element.get("type", "normal") == "normal" and (kind, id_) not in self._read
            ]
            self._package.imported.keep(kind, list(filter(None, unused)))


class _Reader:
    """Walks the body, a note or a header, and makes a document of its paragraphs."""

    def __init__(
        self, package: Package, part: str, notes: _Notes | None, refuses: bool = False
    ) -> None:
        """Begins to read one part of a document.

        Tracked changes count as accepted, unless it `refuses` them.
        """
        self._refuses = refuses
        self._gone = INSERTIONS if refuses else DELETIONS
        self._package = package
        self._part = part
        self._notes = notes  # None within a note, which can have none of its own
        self._document = ParsedDocument(package.imported)
        self._style = ""  # of the open paragraph
        self._sizes = Counter[float]()  # how many of its letters have each size
        self._is_joined = False  # to the paragraph before, whose end was deleted
        self._boxes: list[Element] = []
        self._fields = OpenFields(package.asides, show=self._add)
        self._begun_comments: set[str] = set()

    def read(self, root: Element) -> ParsedDocument:
        """Reads all that is within an element, and gives the document."""
        self._fields.ignore_unended(root)
        self._read_blocks(root)
        self._document.end_if_begun(Layout())
        self._read_boxes()
        self._document.end_if_begun(Layout())
        return self._document

    def _read_blocks(self, parent: Element, is_contents: bool = False) -> None:
        """Reads the paragraphs within an element, also those in its tables and controls."""
        for element in parent:
            tag = element.tag
            if tag == "p":
                self._read_paragraph(element, is_contents)
            elif tag == "AlternateContent":
                self._read_blocks(_chosen(element), is_contents)
            elif tag.startswith("commentRange") or tag in LEFT or tag in ("r", "oMath"):
                self._read_inline(element, PLAIN, font="")
            elif tag not in SKIPPED and not self._is_gone(element):
                if tag == "tbl":
                    self._package.asides.table()
                self._read_blocks(element, is_contents or _is_table_of_contents(element))

    def _read_paragraph(self, paragraph: Element, is_contents: bool) -> None:
        """Reads a paragraph, and then the boxes that it holds.

        It stays open for the next one's text if it is a drop capital, or if its end is deleted.
        """
        styles = self._package.styles
        own = properties(paragraph.find("pPr"))
        self._style = own.get("pStyle", {}).get("val") or styles.usual
        found = properties(paragraph.find("pPr"), over=styles.inherited(self._style, "pPr"))
        layout = styles.layout(self._style, own, found)
        end_mark = own.get("rPr", {})
        is_deleted = any(tag in end_mark for tag in self._gone)
        is_hidden = end_mark.get("vanish", "0") not in OFF and "specVanish" not in end_mark
        begins_in_contents = is_contents or self._fields.is_in_contents
        if "numPr" in found and not (is_deleted or is_hidden):
            self._add_marker(found["numPr"], layout)
        self._read_children(paragraph, PLAIN, font="")
        for change in paragraph.iterfind("pPr/rPr/*"):
            if change.tag in TRACKED:
                self._note_change(change)
        if layout.kind != "heading" and (begins_in_contents or self._fields.is_in_contents):
            layout.kind = "contents"
        self._is_joined = is_deleted
        is_drop_capital = found.get("framePr", {}).get("dropCap", "none") != "none"
        is_unseen = is_hidden and not self._document.last
        if not (is_drop_capital or is_deleted or is_unseen):
            self._end_paragraph(paragraph, layout)
            if "sectPr" in own and own["sectPr"].get("type") != "continuous":
                self._document.turn_page()
        if not self._document.last:
            self._read_boxes()

    def _end_paragraph(self, paragraph: Element, layout: Layout) -> None:
        """Ends the open paragraph, and adds a scene break if a line is drawn under it."""
        layout.size = max(self._sizes, key=self._sizes.__getitem__, default=0)
        self._sizes.clear()
        self._document.end(layout)
        if layout.kind in ("body", "quote") and _has_rule(paragraph):
            self._document.end(Layout("break"))

    def _read_boxes(self) -> None:
        """Reads the boxes of text that the last paragraph held."""
        if self._boxes:
            boxes = self._boxes
            self._boxes = []
            self._package.asides.box()
            for box in boxes:
                self._read_blocks(box)

    def _add_marker(self, numbered: dict[str, str], layout: Layout) -> None:
        """Begins a paragraph of a list with its number or bullet."""
        if marker := self._package.numbering.marker(numbered, self._style):
            self._document.add(marker + " ")
            layout.make_item(marker)

    def _read_children(self, parent: Element, stresses: Stresses, font: str) -> None:
        """Adds the elements within an element to the open paragraph."""
        for element in parent:
            if element.tag in TRACKED:
                self._read_change(element, stresses, font)
            elif element.tag not in SKIPPED:
                self._read_inline(element, stresses, font)

    def _read_change(self, change: Element, stresses: Stresses, font: str) -> None:
        """Adds the words of a tracked change if they count, and any comments on them."""
        self._note_change(change)
        if change.tag not in self._gone:
            self._read_children(change, stresses, font)
            self._note_change(change, is_end=True)
            return
        for element in change.iter():
            if element.tag.startswith("comment"):
                self._add_note(element.tag, element.get("id", ""))

    def _note_change(self, change: Element, is_end: bool = False) -> None:
        """Notes who has made a tracked change."""
        self._document.note_change(*signature(change.get("author"), change.get("date")), is_end)

    def _is_gone(self, element: Element) -> bool:
        """Tells whether a tracked change takes away an element that holds paragraphs."""
        if not self._refuses:
            return element.tag in DELETIONS or _is_deleted_row_or_cell(element)
        return element.tag in INSERTIONS or element.find("trPr/ins") is not None

    def _read_inline(self, element: Element, stresses: Stresses, font: str) -> None:
        """Adds one element within a paragraph: a run, text, a sign, a picture, a note or a box."""
        tag = element.tag
        package = self._package
        if tag == "r":
            look = element.find("rPr")
            if look is not None and (change := look.find("rPrChange")) is not None:
                self._note_change(change)
                look = change.find("rPr") if self._refuses else look
            stresses, font, size = package.styles.run(self._style, properties(look))
            self._sizes[size] += len(element.findtext("t", ""))
            self._read_children(element, stresses, font)
        elif tag == "t" or (tag == "delText" and self._refuses):
            self._add(drawn(element.text or "", font, package.imported), stresses)
        elif tag == "br" and element.get("type") in ("page", "column"):
            if self._document.last:
                self._add("\n", stresses)
            self._document.turn_page()
        elif tag in CHARACTERS:
            self._add(CHARACTERS[tag], stresses)
        elif tag in ("sym", "symEx") and CODE.fullmatch(element.get("char", "")):
            letter = chr(int(element.attrib["char"], 16))
            self._add(drawn(letter, element.get("font", ""), package.imported), stresses)
        elif tag in ("blip", "imagedata"):
            id_ = element.get("embed") or element.get("link") or element.get("id")
            if id_ and HIDDEN not in stresses:
                self._add(package.picture(package.target(self._part, id_)), PLAIN)
        elif tag in ("fldChar", "instrText"):
            self._fields.follow(element, stresses)
        elif tag in NOTES or tag.startswith("comment"):
            self._add_note(tag, element.get("id", ""))
        elif tag == "txbxContent":
            self._boxes.append(element)
        elif tag == "AlternateContent":
            self._read_children(_chosen(element), stresses, font)
        else:
            self._enter(element)
            self._read_children(element, stresses, font)

    def _enter(self, element: Element) -> None:
        """Reports or adds what an element holds apart from its children, such as an address."""
        asides = self._package.asides
        if element.tag in LEFT:
            asides.left(LEFT[element.tag])
        elif element.tag == "docPr":
            asides.description(element.get("descr"))
        elif element.tag == "oMath":
            asides.formula()
        elif element.tag == "hyperlink":
            asides.link(self._package.target(self._part, element.get("id", "")))
        elif element.tag == "textpath":
            self._add(element.get("string", ""), PLAIN)
        elif element.tag == "p" and self._document.last.strip():  # of a shape, not of a box
            self._add("\n", PLAIN)

    def _add(self, text: str, stresses: Stresses) -> None:
        """Adds text, unless it lies in a field's code.

        Where a paragraph's end was deleted, a space keeps two sentences apart.
        """
        if not text or self._fields.is_in_code:
            return
        if self._is_joined and self._document.last.strip() and text[0].isupper():
            text = f" {text}"
        self._document.add(text, stresses)
        self._is_joined = False

    def _add_note(self, tag: str, id_: str) -> None:
        """Adds a footnote or an endnote, or begins or ends a comment."""
        if self._notes is None:
            return
        if tag in NOTES:
            self._document.add_note(self._notes.get(NOTES[tag], id_))
        elif tag == "commentRangeEnd":
            self._document.end_comment(id_)
        elif id_ not in self._begun_comments:
            self._begun_comments.add(id_)
            if signed := self._notes.threads.begun_by(id_):
                self._document.comment(signed.words, id_, signed=signed)


def _is_table_of_contents(element: Element) -> bool:
    """Tells whether an element is the control that Word puts around a table of contents."""
    if element.tag != "sdt":
        return False
    return attribute(element.find("sdtPr/docPartObj/docPartGallery")) == "Table of Contents"


def _chosen(alternatives: Element) -> Element:
    """Gives the first of several versions of something that holds text or a picture."""
    for version in alternatives:
        if any(element.tag in UNDERSTOOD for element in version.iter()):
            return version
    return next(iter(alternatives), alternatives)


def _is_deleted_row_or_cell(element: Element) -> bool:
    """Tells whether an element is a row or a cell of a table whose deletion is tracked."""
    path = {"tr": "trPr/del", "tc": "tcPr/cellDel"}.get(element.tag)
    return path is not None and element.find(path) is not None
