"""Word's styles, and the formatting that they and a paragraph's own properties add up to."""

import re
from collections.abc import Iterator
from functools import cache
from xml.etree.ElementTree import Element

from taleloom.app.formats.read.documents.markup import attribute, whole
from taleloom.app.formats.read.documents.parsed import (
    HIDDEN,
    RAISED,
    Kind,
    Layout,
    Stresses,
    kind_named,
)

OFF = {"0", "false", "off", "none", "nil", "baseline"}
STRESSES = {
    "i": "italic", "b": "bold", "vanish": HIDDEN, "u": "underlining", "strike": "strikethrough",
    "dstrike": "strikethrough", "smallCaps": "small capitals", "caps": "capitals by a style",
    "vertAlign": RAISED, "highlight": "highlighting",
}  # fmt: skip
TOGGLED = {"italic", "bold"}  # a character's style reverses those of its paragraph's
MERGED = {"ind", "spacing", "numPr", "rFonts"}  # properties that are inherited part by part
TWIPS = 20  # in a point
DEEPEST_STYLE = 30
LEVELS = 9

_UNDEFINED = Element("style")
Properties = dict[str, dict[str, str]]  # the attributes of each, by its tag


def properties(parent: Element | None, over: Properties | None = None) -> Properties:
    """Gives the properties within an element such as <pPr>, laid `over` inherited ones."""
    found = dict(over or {})
    if parent is None:
        return found
    for element in parent:
        own = {child.tag: attribute(child) for child in element} | element.attrib
        if element.tag in MERGED:
            own = found.get(element.tag, {}) | own
        found[element.tag] = own
    return found


def is_on(found: Properties, tag: str) -> bool:
    """Tells whether a property is there, and is not switched off."""
    return tag in found and found[tag].get("val") not in OFF


def _switches(found: Properties, is_complex: bool) -> dict[str, bool]:
    """Gives each stress that the properties mention, and whether it is on.

    Arabic and Hebrew letters have an italic and a bold switch of their own.
    """
    tags = STRESSES | {"iCs": "italic", "bCs": "bold"} if is_complex else STRESSES
    switches: dict[str, bool] = {}
    for tag in found.keys() & tags.keys():
        switches[tags[tag]] = switches.get(tags[tag], False) or is_on(found, tag)
    return switches


class Styles:
    """A document's styles, each with what it inherits."""

    def __init__(self, root: Element) -> None:
        self._styles = {style.get("styleId", ""): style for style in root.iterfind("style")}
        usual = root.find("style[@type='paragraph'][@default='1']")
        self.usual = attribute(usual, "styleId")
        self._defaults = {
            tag: properties(root.find(f"docDefaults/{tag}Default/{tag}")) for tag in ["pPr", "rPr"]
        }
        default_language = self._defaults["rPr"].get("lang", {}).get("val", "")
        self.language = default_language.partition("-")[0] or "en"
        of_usual = root.find("style[@type='paragraph'][@default='1']/rPr/lang")
        self.named_language = attribute(of_usual) or default_language
        self.inherited = cache(self._inherited)
        self.kind = cache(self._kind)

    def _chain(self, id_: str) -> Iterator[tuple[str, Element]]:
        """Gives a style and then those that it builds on, each with its name.

        One that the document lacks counts as empty, and is named by its id.
        """
        for _ in range(DEEPEST_STYLE):
            if not id_:
                return
            style = self._styles.get(id_, _UNDEFINED)
            yield attribute(style.find("name")) or id_, style
            id_ = attribute(style.find("basedOn"))

    def _inherited(self, id_: str, tag: str) -> Properties:
        """Gives all that a style sets or inherits under a tag: pPr for paragraphs, rPr for text."""
        found: Properties = {}
        for _, style in reversed(list(self._chain(id_))):
            found = properties(style.find(tag), over=found)
        return found

    def _kind(self, id_: str) -> tuple[Kind, int]:
        """Gives the kind of paragraph that a style makes, and its level if it is a heading."""
        chain = list(self._chain(id_))
        for name, style in chain:
            kind = kind_named(name)
            if kind in ("title", "about", "contents") or name.lower() == "subtitle":
                return kind or "body", 1
            outline = style.find("pPr/outlineLvl")
            if outline is not None:
                level = whole(attribute(outline), LEVELS)
                if level in range(LEVELS):
                    return "heading", level + 1
            elif numbered := re.fullmatch(r"heading ?(\d)", name, re.IGNORECASE):
                return "heading", int(numbered[1])
            if kind and kind != "heading":
                return kind, 1
            if outline is not None:  # which says that it is no heading
                return "body", 1
        own_name = next((name for name, _ in chain), "")
        if kind_named(own_name):
            return "heading", 1
        return "body", 1

    def layout(self, id_: str, own: Properties, found: Properties) -> Layout:
        """Gives a paragraph's layout. `found` has its `own` properties over those of its style."""
        kind, level = self.kind(id_)
        if "outlineLvl" in own and kind != "contents":
            level = whole(own["outlineLvl"].get("val"), LEVELS) + 1
            if 0 < level <= LEVELS:
                kind = "heading"
            elif kind == "heading":
                kind = "body"
        indent = found.get("ind", {})
        left = whole(indent.get("left", indent.get("start"))) - whole(indent.get("hanging"))
        spacing = self._defaults["pPr"].get("spacing", {}) | found.get("spacing", {})
        if is_on(found, "contextualSpacing"):
            spacing = {}
        return Layout(
            kind=kind,
            level=level,
            indent=left / TWIPS,
            space_before=whole(spacing.get("before")) / TWIPS,
            space_after=whole(spacing.get("after")) / TWIPS,
            is_centred=found.get("jc", {}).get("val") == "center",
            starts_page=is_on(found, "pageBreakBefore"),
        )

    def run(self, paragraph_style: str, own: Properties) -> tuple[Stresses, str, float]:
        """Gives the stresses, the font and the size in points of a run with these properties."""
        kind, _ = self.kind(paragraph_style)
        run_style = own.get("rStyle", {}).get("val", "")
        of_paragraph = self.inherited(paragraph_style, "rPr")
        of_run_style = self.inherited(run_style, "rPr")
        is_complex = is_on(own, "rtl") or is_on(own, "cs")
        switches = _switches(of_paragraph, is_complex)
        if kind in ("heading", "title"):  # which have their own look
            switches = {HIDDEN: switches.get(HIDDEN, False)}
        for stress, is_set in _switches(of_run_style, is_complex).items():
            if stress in TOGGLED:
                switches[stress] = is_set != switches.get(stress, False)
            else:
                switches[stress] = is_set
        if run_style == "Hyperlink":
            switches.pop("underlining", None)
        switches |= _switches(own, is_complex)
        if kind in ("quote", "epigraph"):  # in which what differs from the rest counts
            usual = _switches(of_paragraph, is_complex)
            switches |= {name: not switches[name] for name in TOGGLED if usual.get(name)}
        stresses = frozenset(name for name, is_set in switches.items() if is_set)
        found = self._defaults["rPr"] | of_paragraph | of_run_style | own
        font = found.get("rFonts", {}).get("ascii", "")
        half_points = whole(found.get("sz", {}).get("val"), 20)
        return stresses, font, half_points / 2
