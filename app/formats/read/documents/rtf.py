"""Reads RTF."""

import re
from collections import Counter
from collections.abc import Callable
from copy import copy

from taleloom.app.formats.read.documents import rtf_fonts, rtf_tokens
from taleloom.app.formats.read.documents.authors import take_author
from taleloom.app.formats.read.documents.field_codes import (
    is_table_of_contents,
    link_in,
    reading_in,
    shown_by,
)
from taleloom.app.formats.read.documents.parsed import (
    HIDDEN,
    PLAIN,
    Block,
    Layout,
    ParsedDocument,
    Remark,
)
from taleloom.app.formats.read.documents.reporting import Asides
from taleloom.app.formats.read.documents.rtf_formatting import (
    DELETED,
    USUAL_SIZE,
    Group,
    Paragraph,
    StyleSheet,
)
from taleloom.app.formats.read.documents.rtf_tokens import BINARY, CLOSE, OPEN, TEXT
from taleloom.app.formats.read.documents.symbols import bullet, drawn, is_symbol_font
from taleloom.app.formats.read.imported import Imported

LONGEST_RUN = 2**16  # bytes that wait to be decoded
RANGE = "range "  # begins the key of a comment whose words come after its range
CHARACTERS = {
    "tab": "\t", "line": "\n", "emdash": "—", "endash": "–", "lquote": "‘", "rquote": "’",
    "ldblquote": "“", "rdblquote": "”", "bullet": "•", "~": "\xa0", "_": "\u2011",
    "emspace": "\u2003", "enspace": "\u2002", "qmspace": "\u2005", "zwj": "\u200d",
    "zwnj": "\u200c", "ltrmark": "\u200e", "rtlmark": "\u200f",
}  # fmt: skip
# Groups that say nothing to a reader.
SKIPPED = {
    "colortbl", "info", "nonshppict", "shprslt", "sp", "xe", "tc", "txe", "nonesttables", "upr",
    "NeXTGraphic", "listtable", "listoverridetable", "revtbl", "filetbl", "pn",
}  # fmt: skip
# Groups whose text is gathered, and used when they close.
GATHERED = {
    "fonttbl", "stylesheet", "fldinst", "listtext", "pntext", "pict", "atnauthor", "atnref",
    "atrfstart", "atrfend", "author",
}  # fmt: skip
# Groups that are read as documents of their own, as are headers and footers.
APART = {"footnote", "annotation", "shptxt", "dptxbxtext"}
MARGIN = re.compile(r"(header|footer)[lrf]?")
# Groups that are read although they are marked as optional.
ENTERED = {"shppict", "shpinst", "ud", "do", "nesttableprops", "moMath", "result"}


Linked = Callable[[str], Remark | None]


def read(data: bytes, imported: Imported, linked: Linked = lambda _: None) -> ParsedDocument:
    """Parses RTF into paragraphs, and reports what it holds beside them.

    `linked` gives the comment or footnote that a link's address stands for, if any.
    """
    return _Reader(imported, linked).read(data)


class _Reader:
    """Goes through a file's tokens once, and sends the text of each group where it belongs."""

    def __init__(self, imported: Imported, linked: Linked) -> None:
        self._imported = imported
        self._linked = linked
        self._asides = Asides(imported)
        self._body = ParsedDocument(imported)
        self._groups = [Group(self._body)]  # the open ones, from the outermost in
        self._fonts = rtf_fonts.Fonts()
        self._styles = StyleSheet()
        self._bytes = bytearray()  # text in a code page that is not yet decoded
        self._units: list[str] = []  # text in UTF-16 that is not yet decoded
        self._to_skip = 0  # characters that only stand in for the last one of Unicode
        self._is_optional = False  # whether the next word is marked as one that may be unknown
        self._last_size = USUAL_SIZE  # of the text that was last added
        self._field_code = ""  # of the last field
        self._has_shown_field = False  # whether the last field's words were in its code
        self._binary: bytes | None = None  # the data of the picture that is being read
        self._range_id = ""  # that the comment which is being read is about
        self._range_words: dict[str, str] = {}  # by the id of each range
        self._boxes: list[ParsedDocument] = []
        self._deleted: list[str] = []
        self._margins: list[str] = []

    def read(self, data: bytes) -> ParsedDocument:
        """Reads the whole file, and gives its body."""
        for word, number, text in rtf_tokens.tokens(data, self._imported):
            if word == TEXT:
                self._hold_bytes(text)
            elif word == "u" and number is not None:
                self._flush_bytes()
                self._units.append(chr(number % 2**16))
                self._to_skip = self._groups[-1].fallback
            elif word == "uc":
                self._groups[-1].fallback = max(number or 0, 0)
            elif self._to_skip and word in CHARACTERS:
                self._to_skip -= 1
            else:
                self._flush_units()
                self._flush_bytes()
                self._to_skip = 0
                if word == BINARY:
                    self._binary = text
                self._obey(word, number)
        self._append_boxes()
        self._give_ranges_their_words()
        self._imported.keep("tracked deletions", self._deleted)
        self._asides.margins(self._margins)
        self._asides.report()
        return self._body

    def _hold_bytes(self, data: bytes) -> None:
        """Keeps bytes of text until all of them are there, since a letter may take two."""
        shown = data[self._to_skip :]
        self._to_skip = max(0, self._to_skip - len(data))
        if shown:
            self._flush_units()
            self._bytes += shown
        if len(self._bytes) > LONGEST_RUN and self._bytes[-1] < 0x80:
            self._flush_bytes()  # a byte so low ends a letter

    def _flush_units(self) -> None:
        """Decodes and adds the units of UTF-16 that have been held."""
        if self._units:
            data = "".join(self._units).encode("utf-16-le", "surrogatepass")
            self._units = []
            self._add(data.decode("utf-16-le", "replace"))

    def _flush_bytes(self) -> None:
        """Decodes and adds the bytes that have been held."""
        if not self._bytes:
            return
        data = self._bytes
        self._bytes = bytearray()
        group = self._groups[-1]
        if group.destination == "skipped" and not data.isascii():
            return  # its code page may be unknown, which is no reason to refuse the file
        text = self._fonts.decode(data, group.font)
        self._add(text)
        if "\ufffd" in text and not group.destination:
            self._imported.warn("Damaged characters are shown as \ufffd")

    def _add(self, text: str) -> None:
        """Sends text to the innermost group's destination."""
        group = self._groups[-1]
        font = self._fonts.name(group.font)
        if group.destination == "fonttbl":
            self._fonts.add_to_name(group.font, text)
        elif group.destination == "stylesheet":
            self._styles.define(group.paragraph, name=text)
        elif group.destination in ("listtext", "pntext"):
            is_sign = is_symbol_font(font) and len(text.strip()) == 1 and not text.isdecimal()
            group.gathered.append("•" if is_sign else text)
        elif group.destination in GATHERED:
            group.gathered.append(text)
        elif DELETED in group.stresses:
            self._deleted.append(text)
        elif not group.destination:
            self._last_size = group.size
            group.document.add(drawn(text, font, self._imported), group.stresses)

    def _obey(self, word: str, number: int | None) -> None:
        """Carries out a control word or a brace."""
        group = self._groups[-1]
        is_optional = self._is_optional
        self._is_optional = word == "*"
        if word == OPEN:
            self._open(group)
        elif word == CLOSE:
            self._close(self._groups.pop())
        elif word == "author" and any(each.opened_by == "info" for each in self._groups):
            self._set_destination(group, word)
        elif group.destination == "skipped":
            if word == "ud" and self._groups[-2].opened_by == "upr":  # the version in Unicode
                group.destination = ""
        elif word in GATHERED or word in APART or word in SKIPPED or MARGIN.fullmatch(word):
            self._set_destination(group, word)
        elif is_optional and word not in ENTERED and (word != "cs" or group.destination):
            group.destination = "skipped"
        elif word in CHARACTERS:
            self._add(CHARACTERS[word])
        elif word in ("par", "cell", "nestcell", "sect", "page"):
            self._end_paragraph(group, word)
        elif word in rtf_fonts.CONTROL_WORDS:
            self._fonts.obey(word, number or 0, group.font)
        elif word == "fldrslt":
            self._begin_field_result(group)
        else:
            group.format(word, number)
            self._report(word)

    def _open(self, outer: Group) -> None:
        """Enters a group, which has the formatting of the one around it."""
        inner = copy(outer)
        inner.opened_by = ""
        inner.comment = ""
        if outer.destination == "stylesheet":
            inner.paragraph = Paragraph()
        self._groups.append(inner)

    def _set_destination(self, group: Group, word: str) -> None:
        """Has a group's text gathered, skipped or read as a document of its own."""
        group.opened_by = word
        if word in GATHERED:
            group.destination = word
            group.gathered = []
            self._binary = None
        elif word in SKIPPED or DELETED in group.stresses:
            group.destination = "skipped"
        else:
            group.destination = ""
            group.document = ParsedDocument(self._imported)
            group.paragraph = Paragraph()
            group.stresses = PLAIN

    def _close(self, group: Group) -> None:
        """Finishes a group that has been left, and uses what it held."""
        outer = self._groups[-1]
        word = group.opened_by
        gathered = ""
        if group.document is not outer.document or len(self._groups) == 1:
            self._end_paragraph(group, "sect")
        elif word in GATHERED:
            gathered = "".join(group.gathered).strip()
        if group.comment:
            group.document.end_comment(group.comment)
        if word in GATHERED:
            self._use_gathered(group, gathered, outer)
        elif group.document is not outer.document and (word in APART or MARGIN.fullmatch(word)):
            self._use_document(group, outer.document)

    def _use_gathered(self, group: Group, text: str, outer: Group) -> None:
        """Uses a group's text as a marker, a field's code, a name, a picture or a range's id."""
        word = group.opened_by
        if word in ("listtext", "pntext"):
            outer.document.marker = bullet(text)
        elif word == "fldinst":
            shown = shown_by(text)
            self._add(shown)
            self._asides.reading(reading_in(text))
            self._field_code = text
            self._has_shown_field = bool(shown)
        elif word == "author":
            take_author([text], self._imported)
        elif word == "pict" and not outer.destination and DELETED not in group.stresses:
            data = self._binary or _from_hex(text)
            outer.document.add(self._imported.add_picture(data, "an embedded picture"))
        elif word == "atnauthor":
            self._asides.commenter(text)
        elif word == "atnref":
            self._range_id = text
        elif word == "atrfstart" and outer.document is self._body:
            self._range_words[text] = ""
            outer.document.comment("…", key=RANGE + text)
        elif word == "atrfend":
            outer.document.end_comment(RANGE + text)

    def _use_document(self, group: Group, outer: ParsedDocument) -> None:
        """Uses a group's own document as a footnote, a comment, a box, a header or a footer."""
        words = "\n".join(group.document.paragraphs())
        if group.opened_by == "footnote":
            outer.add_note(group.document.as_note())
        elif group.opened_by == "annotation" and self._range_words.get(self._range_id) == "":
            self._range_words[self._range_id] = words
        elif group.opened_by == "annotation":
            outer.comment(words)
        elif group.opened_by in APART:
            self._asides.box()
            self._boxes.append(group.document)
        else:
            self._margins.append(words)
        self._range_id = ""

    def _give_ranges_their_words(self) -> None:
        """Puts each comment's words at the start of its range, and drops ranges without any."""
        if not self._range_words:
            return
        for block in self._body.blocks:
            remarks = []
            for remark in block.remarks:
                if not (remark.words and remark.key.startswith(RANGE)):
                    remarks.append(remark)
                elif words := self._range_words.get(remark.key.removeprefix(RANGE)):
                    remarks.append(remark._replace(words=words))
            block.remarks = remarks

    def _append_boxes(self) -> None:
        """Adds to the body the boxes of text that have waited for the end of their paragraph."""
        for box in self._boxes:
            self._body.blocks += box.blocks
        self._boxes = []

    def _end_paragraph(self, group: Group, word: str) -> None:
        """Ends the open paragraph at a word that ends it, or its cell, section or page."""
        document = group.document
        if group.destination or DELETED in group.stresses:
            return
        if group.paragraph.is_drop_capital and word == "par":
            return  # the next paragraph has the rest of its word
        if document.is_begun or (word == "par" and HIDDEN not in group.stresses):
            block = document.end(self._styles.layout(group, self._last_size))
            if block.layout.kind in ("heading", "title"):  # which repeats the look of its style
                _drop_whole_stresses(block)
            elif group.paragraph.borders == {"brdrb"}:
                document.end(Layout("break"))
            if document is self._body:
                self._append_boxes()
        if word in ("sect", "page"):
            document.turn_page()

    def _begin_field_result(self, group: Group) -> None:
        """Treats a field's result as its code asks: as a table of contents, a comment or a link."""
        code = self._field_code
        self._field_code = ""
        if self._has_shown_field:
            group.destination = "skipped"
        if is_table_of_contents(code):
            group.is_contents = True
        link = link_in(code)
        if not link:
            return
        if (note := self._linked(link)) and note.words:
            group.comment = link
            group.document.comment(note.words, key=link, is_footnote=note.is_footnote)
        else:
            self._asides.link(link)

    def _report(self, word: str) -> None:
        """Reports a control word that shows a table, an object, a formula or a tracked change."""
        if word == "row":
            self._asides.table()
        elif word == "object":
            self._asides.left("an embedded object")
        elif word == "moMath":
            self._asides.formula()
        elif word in ("revised", "revauthdel"):
            self._asides.changes()


def _drop_whole_stresses(block: Block) -> None:
    """Takes from a heading each stress that covers all of it but its number."""
    covered = Counter[str]()
    for start, end, stresses in block.stresses:
        covered.update(dict.fromkeys(stresses, end - start))
    length = len(block.text.lstrip("0123456789. "))
    whole = {name for name in covered if covered[name] >= length}
    block.stresses = [(start, end, stresses - whole) for start, end, stresses in block.stresses]


def _from_hex(text: str) -> bytes | None:
    """Gives the bytes that pairs of hexadecimal figures spell, or None if they are damaged."""
    try:
        return bytes.fromhex(text.replace(" ", ""))
    except ValueError:
        return None
