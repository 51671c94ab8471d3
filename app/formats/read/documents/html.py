"""Reads HTML into paragraphs: the pages of an EPUB, and what Markdown stands for."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple
from xml.etree.ElementTree import Element

from taleloom.app.formats.read.documents import css
from taleloom.app.formats.read.documents.markup import points, whole
from taleloom.app.formats.read.documents.parsed import (
    HIDDEN,
    PLAIN,
    RAISED,
    Kind,
    Layout,
    Note,
    ParsedDocument,
    Stresses,
    kind_named,
)
from taleloom.app.formats.read.documents.reporting import Asides
from taleloom.app.formats.read.imported import Imported
from taleloom.app.language.matter import Matter, usual_title
from taleloom.app.language.numerals import written
from taleloom.app.story.outline.lines import ROLES, Role

BLOCKS = {
    "address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details",
    "div", "dl", "dt", "figcaption", "figure", "footer", "h1", "h2", "h3", "h4", "h5", "h6",
    "header", "hgroup", "li", "main", "nav", "ol", "p", "pre", "section", "summary", "table", "td",
    "th", "tr", "ul",
}  # fmt: skip
WHOLES = {"body", "section", "h1", "h2", "h3", "h4", "h5", "h6"}  # none of which is a note
UNTITLED_PAGES: dict[str, Matter] = {
    "copyright-page": "copyright",
    "dedication": "dedication",
    "epigraph": "epigraph",
}
STRESSES = {
    "em": "italic", "i": "italic", "cite": "italic", "dfn": "italic", "var": "italic",
    "strong": "bold", "b": "bold", "u": "underlining", "s": "strikethrough", "sup": RAISED,
    "strike": "strikethrough", "del": "strikethrough", "sub": RAISED, "mark": "highlighting",
    "code": "code",
}  # fmt: skip
SKIPPED = {"head", "script", "style", "template", "rp", "annotation", "annotation-xml"}
LEFT = {"audio": "a sound", "video": "a video", "iframe": "an embedded page"}
HEADING = re.compile("h[1-6]")
PAGE_NUMBER = re.compile(r"\W*+(?:[^\W\d]{1,8}\.? ?(?=\d))?(?:\d++\w?|(?i:[ivxlcdm]++))?\W*+")
LONGEST_BACKLINK = 30  # characters, as in “Back to the text”
NOTES = {"footnote", "endnote", "rearnote"}
SECTIONS_OF_NOTES = {f"{note}s" for note in NOTES}
_declared = lru_cache(maxsize=1024)(css.declared)


def meanings(element: Element) -> set[str]:
    """Gives the words of EPUB's and ARIA's vocabularies that say what an element is."""
    words = f"{element.get('epub:type', '')} {element.get('role', '')}".split()
    return {word.removeprefix("doc-").rpartition(":")[2] for word in words}


@dataclass
class Page:
    """What lies outside the tree that is being read."""

    asides: Asides
    picture: Callable[[str], str]  # gives the mark for an address
    note: Callable[[Element], Note | None]  # gives the note that a link leads to
    placed: set[Element]  # notes that a link has taken, or will
    styles: dict[Element, css.Declared] = field(default_factory=dict)
    has_comments: bool = False  # whether its comments are a writer's, and not a program's
    read: set[Element] = field(default_factory=set)  # the notes whose words were taken


class _Context(NamedTuple):
    """What an element hands down to the text and the elements within it."""

    layout: Layout
    stresses: Stresses = PLAIN
    keeps_spaces: bool = False


class Reader:
    """Walks a tree of HTML, and adds its paragraphs to a document."""

    def __init__(self, document: ParsedDocument, page: Page) -> None:
        self._document = document
        self._page = page
        self._role: Role | None = None  # that a section gives to its first heading

    def read(self, root: Element) -> ParsedDocument:
        """Reads all that is within an element, and gives the document."""
        self._read_children(root, _Context(Layout()))
        self._end_paragraph(Layout())
        return self._document

    def _read_children(self, parent: Element, context: _Context) -> None:
        """Reads the text and the elements within an element, and numbers the items of a list."""
        self._add_text(parent.text, context)
        number = whole(parent.get("start"), 1)
        for child in parent:
            if child.tag == "li":
                number = whole(child.get("value"), number)
                marker = child.get("data-marker", _marker(parent, number))
                self._end_paragraph(context.layout)
                self._read_item(child, marker, context)
                number += 1
            else:
                self._read_element(child, context)
            self._add_text(child.tail, context)

    def _read_item(self, item: Element, marker: str, context: _Context) -> None:
        """Reads an item of a list. A typed marker, such as “1984.”, stays also if it is alone."""
        document = self._document
        is_typed = "data-marker" in item.attrib
        document.marker = f"{document.marker} {marker}".lstrip() if is_typed else marker
        self._read_element(item, context)
        unused_marker = document.marker
        document.marker = ""
        if unused_marker and is_typed:
            document.add(unused_marker)
            document.end(Layout("item"))

    def _add_text(self, text: str | None, context: _Context) -> None:
        """Adds text, whose spaces collapse unless the context keeps them."""
        if context.keeps_spaces:
            self._document.add(text or "", context.stresses)
        else:
            self._document.flow(text or "", context.stresses)

    def _end_paragraph(self, layout: Layout) -> None:
        """Ends the open paragraph, if it has begun, with a copy of the layout."""
        self._document.end_if_begun(replace(layout) if self._document.is_begun else layout)

    def _read_element(self, element: Element, outer: _Context) -> None:
        """Reads one element of any kind, unless it is no part of the text."""
        tag = element.tag
        page = self._page
        document = self._document
        means = meanings(element)
        if tag in SKIPPED or element in page.placed or _is_only_a_sign(element, means):
            return
        if means & SECTIONS_OF_NOTES and not _has_prose(element, page.placed):
            return
        if tag == "comment":
            if page.has_comments:
                document.comment(element.get("words", ""))
        elif tag == "br":
            document.add("\n", outer.stresses)
        elif tag == "hr":
            self._end_paragraph(outer.layout)
            document.end(Layout("break"))
        elif tag in ("img", "image"):
            address = element.get("src") or element.get("xlink:href") or element.get("href", "")
            page.asides.description(element.get("alt"))
            mark = page.picture(address)
            document.imported.describe_picture(mark, element.get("alt", ""))
            document.add(mark)
        elif tag == "rt":
            page.asides.readings.append("".join(element.itertext()))
        elif tag == "a" and (note := page.note(element)) is not None:
            document.add_note(note)
        elif means & NOTES:
            document.add_note(note_in(element, document.imported, page))
        else:
            self._read_container(element, outer, means)

    def _read_container(self, element: Element, outer: _Context, means: set[str]) -> None:
        """Reads an element that holds text, as paragraphs or as a part of the open one."""
        tag = element.tag
        style = self._page.styles.get(element, {}) | _declared(element.get("style", ""))
        self._role = next((role for role in ROLES if role in means), self._role)
        self._report(element)
        is_preformatted = tag == "pre" or style.get("white-space") in ("pre", "pre-wrap")
        keeps_spaces = outer.keeps_spaces or is_preformatted
        is_block = tag in BLOCKS or style.get("display") == "block"
        layout = self._layout(element, outer.layout, style, means) if is_block else outer.layout
        is_heading = is_block and layout.kind == "heading"
        stresses = _stresses(element, outer.stresses, style, is_heading)
        if is_block and outer.layout.kind != "heading":
            self._end_paragraph(outer.layout)
            self._name_untitled_page(element, means)
            self._read_block(element, _Context(layout, stresses, keeps_spaces))
            return
        if is_block:  # within a heading, which stays one line
            self._document.flow(" ", stresses)
        if tag == "q":
            self._document.flow("“", stresses)
        self._read_children(element, _Context(outer.layout, stresses, keeps_spaces))
        if tag == "q":
            self._document.flow("”", stresses)

    def _name_untitled_page(self, element: Element, means: set[str]) -> None:
        """Adds a heading for a page such as a dedication, which says what it is but shows none."""
        kinds = [kind for meaning, kind in UNTITLED_PAGES.items() if meaning in means]
        if kinds and element.tag == "section" and not any(map(_is_heading, element.iter())):
            self._document.add(usual_title(kinds[0]))
            self._document.end(Layout("heading", level=2, role="chapter"))

    def _read_block(self, element: Element, context: _Context) -> None:
        """Reads an element as paragraphs of its own. An empty break or chapter stays."""
        layout = context.layout
        count_before = len(self._document.blocks)
        self._read_children(element, context)
        self._end_paragraph(layout)
        added = len(self._document.blocks) - count_before
        fewest_in_stanza = 2 if element.tag in ("p", "span") else 1
        if not added and (layout.kind == "break" or layout.role):
            self._document.end(replace(layout))
        elif layout.kind == "verse" and added >= fewest_in_stanza:
            self._document.end(Layout())  # a stanza ends

    def _report(self, element: Element) -> None:
        """Reports what a story cannot keep of a link, a table, a formula or a recording."""
        asides = self._page.asides
        if element.tag == "a":
            asides.link(element.get("href", ""))
        elif element.tag == "table":
            asides.table()
        elif element.tag == "math":
            asides.formula()
        elif element.tag in LEFT:
            asides.left(LEFT[element.tag])

    def _layout(
        self, element: Element, outer: Layout, style: css.Declared, means: set[str]
    ) -> Layout:
        """Gives the layout of a block. A heading takes the role of the section that it opens."""
        tag = element.tag
        classes = element.get("class", "").split()
        layout = replace(outer, role=None, kind=_kind(tag, classes, means, outer.kind))
        if layout.kind == "heading":
            layout.level = int(tag[1:])
            layout.role = next((role for role in ROLES if role in classes), self._role)
            self._role = None
        if tag != "body":
            hanging = min(points(style.get("text-indent")), 0)
            layout.indent += points(style.get("margin-left")) + hanging
        usual_margin = "1em" if tag == "p" else "0"
        layout.space_before = points(style.get("margin-top", usual_margin))
        layout.space_after = points(style.get("margin-bottom", usual_margin))
        layout.size = points(style.get("font-size")) or outer.size or 12
        usual_align = "center" if tag == "center" else element.get("align")
        if align := style.get("text-align", usual_align):
            layout.is_centred = align == "center"
        return layout


def _marker(parent: Element, number: int) -> str:
    """Gives the number or the bullet that a list shows before an item."""
    if parent.tag != "ol":
        return "•"
    form = parent.get("type", "1")
    if form not in ("I", "i", "A", "a"):
        form = "1"
    return f"{written(number, form)}."


def _kind(tag: str, classes: list[str], means: set[str], outer: Kind) -> Kind:
    """Gives the kind of paragraph that a block is, by its own names and the block around it."""
    named = {kind_named(name) for name in [*classes, *means]}
    kinds: list[tuple[Kind, object]] = [
        ("contents", outer == "contents" or means & {"toc", "landmarks", "page-list"}),
        ("title", "fulltitle" in means or (outer == "about" and tag == "h1")),
        ("about", outer == "about" or means & {"titlepage", "halftitlepage"}),
        ("heading", HEADING.fullmatch(tag)),
        ("break", "break" in named),
        ("epigraph", outer == "epigraph" or ("epigraph" in named and tag not in WHOLES)),
        ("centred", outer == "centred" or "centred" in named),
        ("verse", "verse" in named or outer == "verse" or tag == "pre"),
        ("quote", "quote" in named or outer == "quote" or tag == "blockquote"),
        ("item", outer == "item" or tag in ("li", "td", "th")),
    ]
    return next((kind for kind, holds in kinds if holds), "body")


def _is_heading(element: Element) -> bool:
    """Tells whether an element is a heading of any level."""
    return bool(HEADING.fullmatch(element.tag))


def _has_prose(element: Element, placed: set[Element]) -> bool:
    """Tells whether a section holds more than its heading and notes that stand elsewhere."""
    rest = (each for each in element if each not in placed and not HEADING.fullmatch(each.tag))
    texts = [element.text, *(each.tail for each in element)]
    if any(text and text.strip() for text in texts):
        return True
    return any(_has_prose(child, placed) for child in rest)


def _is_only_a_sign(element: Element, means: set[str]) -> bool:
    """Tells whether an element is only a page's number or a link back from a note."""
    if not means & {"pagebreak", "backlink"}:
        return False
    words = "".join(element.itertext()).strip()
    if "backlink" in means:
        return len(words) <= LONGEST_BACKLINK
    return bool(PAGE_NUMBER.fullmatch(words))


def note_in(element: Element, imported: Imported, page: Page) -> Note:
    """Reads an element as a footnote."""
    page.read.add(element)
    inner = replace(page, note=lambda _: None)
    return Reader(ParsedDocument(imported), inner).read(element).as_note()


def _stresses(element: Element, outer: Stresses, style: css.Declared, is_heading: bool) -> Stresses:
    """Gives the stresses within an element, by its tag and its style.

    The look that a style gives a heading does not count, and nor does the line under a link.
    """
    stresses = outer | {STRESSES[element.tag]} if element.tag in STRESSES else outer
    if style.get("display") == "none" or "hidden" in element.attrib:
        return stresses | {HIDDEN}
    if not style or is_heading:
        return stresses
    if element.tag == "a":
        style = style | {"text-decoration": "inherit"}
    return css.stressed(stresses, style)
