"""Writes Word's .docx.

python-docx packs the parts. Their XML is written here, since it has no footnotes, and takes time
by the square of the number of comments and pictures.
"""

import io
import re
from datetime import UTC, datetime
from html import escape
from itertools import accumulate, count

from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.package import OpcPackage
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml.ns import nsdecls

from taleloom.app.formats.read.documents.signing import MARK_PROPERTY
from taleloom.app.formats.write import page_styles
from taleloom.app.formats.write.manuscript import Manuscript
from taleloom.app.formats.write.page_styles import FONT, SIZE, Page, ParagraphStyle
from taleloom.app.formats.write.paragraphs import Anchor, Paragraph, Run, paragraphs_of
from taleloom.app.formats.write.tracked import Change
from taleloom.app.language.guessing import UNKNOWN_LANGUAGE

LONGEST_PROPERTY = 255
TWIPS = 20  # in a point
EMUS = 12_700  # in a point
RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
OWN_STYLES = {
    "First Paragraph",
    "Verse",
    "Epigraph",
    "Centred Text",
    "Scene Break",
    "Figure",
    "Author",
    "Contact",
    "Word Count",
}
IN_LOWER_CASE = ("Head", "Foot")  # as Word stores the names of its own
PAGE_NUMBER = '<w:fldSimple w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple>'
RAISED = '<w:rPr><w:rStyle w:val="FootnoteReference"/></w:rPr>'
SEPARATORS = "".join(
    f'<w:footnote w:type="{kind}" w:id="{id_}"><w:p><w:r><w:{kind}/></w:r></w:p></w:footnote>'
    for id_, kind in [(-1, "separator"), (0, "continuationSeparator")]
)
NOTE_SETTINGS = '<w:footnotePr><w:footnote w:id="-1"/><w:footnote w:id="0"/></w:footnotePr>'
SETTINGS = """<w:compat><w:doNotExpandShiftReturn/><w:compatSetting w:name="compatibilityMode"
 w:uri="http://schemas.microsoft.com/office/word" w:val="15"/></w:compat>"""
DRAWING = """<w:drawing><wp:inline><wp:extent {size}/>
<wp:docPr id="{number}" name="Picture {number}"/>
<a:graphic><a:graphicData uri="http://schemas.openxmlformats.org/drawingml/2006/picture"><pic:pic>
<pic:nvPicPr><pic:cNvPr id="{number}" name="Picture {number}"/><pic:cNvPicPr/></pic:nvPicPr>
<pic:blipFill><a:blip r:embed="{id}"/><a:stretch><a:fillRect/></a:stretch></pic:blipFill>
<pic:spPr><a:xfrm><a:off x="0" y="0"/><a:ext {size}/></a:xfrm><a:prstGeom prst="rect"/></pic:spPr>
</pic:pic></a:graphicData></a:graphic></wp:inline></w:drawing>"""
TRACKING = "<w:trackRevisions/>"
CHANGES = {"added": "ins", "struck": "del"}
THREADS = "commentsExtended"
THREADS_TYPE = f"application/vnd.openxmlformats-officedocument.wordprocessingml.{THREADS}+xml"
THREADS_RELATIONSHIP = f"http://schemas.microsoft.com/office/2011/relationships/{THREADS}"
LATER_NAMESPACES = (
    'xmlns:w14="http://schemas.microsoft.com/office/word/2010/wordml" '
    'xmlns:w15="http://schemas.microsoft.com/office/word/2012/wordml" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" mc:Ignorable="w14 w15"'
)
MARK = """<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
<Properties xmlns="http://schemas.openxmlformats.org/officeDocument/2006/custom-properties"
 xmlns:vt="http://schemas.openxmlformats.org/officeDocument/2006/docPropsVTypes"><property
 fmtid="{{D5CDD505-2E9C-101B-9397-08002B2CF9AE}}" pid="2" name="{name}">
<vt:lpwstr>{mark}</vt:lpwstr></property></Properties>"""


def write(book: Manuscript) -> bytes:
    """Gives the book as a .docx file, with a title page, styles, notes and pictures."""
    return _Document(book).packed()


class _Document:
    """A Word file in the making: its package of parts, and the XML that goes into them."""

    def __init__(self, book: Manuscript) -> None:
        self._book = book
        self._page = Page.of(book)
        self._package = OpcPackage()
        self._main = Part(PackURI("/word/document.xml"), CONTENT_TYPE.WML_DOCUMENT_MAIN)
        self._package.relate_to(self._main, RELATIONSHIP_TYPE.OFFICE_DOCUMENT)
        self._footnotes = book.anchors("footnote")
        self._comments = book.anchors("start")
        # Comments count on after the footnotes, since LibreOffice 7.4 mixes up two of one id.
        sizes = (len(comment.thread) for comment in self._comments)
        self._first_ids = list(accumulate(sizes, initial=len(self._footnotes) + 2))
        self._change_ids = count(self._first_ids[-1])
        self._drawings = 0
        for mark, (media_type, data) in book.pictures.items():
            name = PackURI(f"/word/media/image{ord(mark)}.{media_type.partition('/')[2]}")
            self._main.load_rel(
                RELATIONSHIP_TYPE.IMAGE, Part(name, media_type, data), _picture_id(mark)
            )

    def packed(self) -> bytes:
        """Writes every part, and gives the bytes of the whole file."""
        book = self._book
        about = self._package.core_properties
        about.title = book.title[:LONGEST_PROPERTY]
        about.author = book.options.author
        about.last_modified_by = book.options.author
        about.language = book.language
        about.created = about.modified = datetime.now(UTC)
        self._add_part("styles", _styles(book, self._page))
        if footnotes := self._footnotes:
            self._add_part("footnotes", SEPARATORS + "".join(map(self._footnote, footnotes)))
        if self._comments:
            self._add_comments()
        settings = [TRACKING * bool(book.options.mark), NOTE_SETTINGS * bool(footnotes), SETTINGS]
        self._add_part("settings", "".join(settings))
        if book.options.mark:
            mark = MARK.format(name=MARK_PROPERTY, mark=book.options.mark).encode()
            part = Part(PackURI("/docProps/custom.xml"), CONTENT_TYPE.OFC_CUSTOM_PROPERTIES, mark)
            self._package.relate_to(part, RELATIONSHIP_TYPE.CUSTOM_PROPERTIES)
        paragraphs = []
        for style, paragraph in page_styles.title_page(book):
            paragraphs.append(self._paragraph(style, paragraph))
        for index, (style, paragraph) in enumerate(page_styles.body(book)):
            needs_break = index == 0 and not paragraph.starts_page
            paragraphs.append(self._paragraph(style, paragraph, starts_page=needs_break))
        body = "\n".join([*paragraphs, self._section()])
        self._main._blob = _xml("w:document", f"<w:body>{body}</w:body>")
        file = io.BytesIO()
        self._package.save(file)
        return file.getvalue()

    def _add_part(self, name: str, content: str, root: str = "") -> str:
        """Adds a part to the file, and gives the id by which the document knows it.

        Its root element is named like the part, unless `root` names another.
        """
        kind = getattr(CONTENT_TYPE, f"WML_{name.upper()}")
        part = Part(PackURI(f"/word/{name}.xml"), kind, _xml(f"w:{root or name}", content))
        return self._main.relate_to(part, getattr(RELATIONSHIP_TYPE, name.upper()))

    def _section(self) -> str:
        """Adds the header or footer, and gives the XML of the page's size and numbering.

        The title page is page 0, and shows no number.
        """
        name = "footer"
        root = "ftr"
        words = ""
        if self._book.options.manuscript:
            name = "header"
            root = "hdr"
            words = page_styles.running_header(self._book)
        line = _paragraph(name.title(), self._runs(Paragraph(words)) + PAGE_NUMBER)
        part_id = self._add_part(name, line, root=root)
        width = _twips(self._page.width)
        height = _twips(self._page.height)
        margin = _twips(self._page.margin)
        sides = " ".join(f'w:{side}="{margin}"' for side in ["top", "right", "bottom", "left"])
        return (
            f'<w:sectPr><w:{name}Reference w:type="default" r:id="{part_id}"/>'
            f'<w:pgSz w:w="{width}" w:h="{height}"/>'
            f'<w:pgMar {sides} w:header="{margin // 2}" w:footer="{margin // 2}" w:gutter="0"/>'
            '<w:pgNumType w:start="0"/><w:titlePg/></w:sectPr>'
        )

    def _footnote(self, note: Anchor) -> str:
        """Gives the XML of a footnote, which begins with its number."""
        number = f'<w:r>{RAISED}<w:footnoteRef/></w:r><w:r><w:t xml:space="preserve"> </w:t></w:r>'
        words = "".join(self._note(note.words, "Footnote Text", number))
        return f'<w:footnote w:id="{note.number}">{words}</w:footnote>'

    def _add_comments(self) -> None:
        """Adds the part with the comments and replies, and the part that makes threads of them."""
        comments = []
        threads = []
        for anchor in self._comments:
            ids = self._ids_of(anchor)
            for id_, (words, author, time) in zip(ids, anchor.thread, strict=True):
                *others, last = self._note(words, "Normal", "<w:r><w:annotationRef/></w:r>")
                last = last.replace("<w:p>", f'<w:p w14:paraId="{id_:08X}">', 1)
                signed = self._signed(id_, author, time)
                comments.append(f"<w:comment {signed}>{''.join(others)}{last}</w:comment>")
                parent = f' w15:paraIdParent="{ids[0]:08X}"' if id_ != ids[0] else ""
                done = f'w15:done="{anchor.note.is_resolved:d}"'
                threads.append(f'<w15:commentEx w15:paraId="{id_:08X}"{parent} {done}/>')
        self._add_part("comments", "".join(comments))
        data = _xml("w15:commentsEx", "".join(threads))
        part = Part(PackURI(f"/word/{THREADS}.xml"), THREADS_TYPE, data)
        self._main.relate_to(part, THREADS_RELATIONSHIP)

    def _ids_of(self, comment: Anchor) -> range:
        """Gives the ids of a comment and of its replies."""
        return range(self._first_ids[comment.number - 1], self._first_ids[comment.number])

    def _signed(self, id_: int, author: str, time: str) -> str:
        """Gives the attributes of a comment or a tracked change."""
        date = f' w:date="{escape(time)}"' if time else ""
        return f'w:id="{id_}" w:author="{escape(self._book.name_of(author))}"{date}'

    def _note(self, words: str, style: str, opening: str) -> list[str]:
        """Gives the XML of a footnote's or a comment's paragraphs. `opening` begins the first."""
        first, *others = map(self._runs, paragraphs_of(words))
        return [_paragraph(style, runs) for runs in [opening + first, *others]]

    def _paragraph(self, style: str, paragraph: Paragraph, *, starts_page: bool = False) -> str:
        """Gives the XML of a paragraph of the book in the named style."""
        properties = "<w:pageBreakBefore/>" if starts_page else ""
        if paragraph.end:
            properties += f"<w:rPr>{self._tracked('', paragraph.end)}</w:rPr>"
        return _paragraph(style, self._runs(paragraph), properties)

    def _runs(self, paragraph: Paragraph) -> str:
        """Gives the XML of what is within a paragraph: its runs and the anchors of its notes."""
        parts = []
        change = None
        for inline in paragraph.inlines():
            if isinstance(inline, Run):
                change = inline.change
                parts.append(self._tracked(self._run(inline), change))
            elif inline.kind == "footnote" and change and change.kind == "added":
                parts.append(self._tracked(self._anchor(inline), change))
            else:
                parts.append(self._anchor(inline))
        return "".join(parts)

    def _tracked(self, content: str, change: Change | None) -> str:
        """Wraps some XML in the element of a tracked change, if there is one."""
        if not change:
            return content
        tag = f"w:{CHANGES[change.kind]}"
        signed = self._signed(next(self._change_ids), change.author, change.time)
        return f"<{tag} {signed}>{content}</{tag}>"

    def _anchor(self, anchor: Anchor) -> str:
        """Gives the XML for a footnote's number in the text, or for either end of a comment.

        Each reply needs a range too, or Word deletes it.
        """
        if anchor.kind == "footnote":
            return f'<w:r>{RAISED}<w:footnoteReference w:id="{anchor.number}"/></w:r>'
        ids = [f'w:id="{id_}"' for id_ in self._ids_of(anchor)]
        if anchor.kind == "start":
            return "".join(f"<w:commentRangeStart {id_}/>" for id_ in ids)
        return "".join(
            f"<w:commentRangeEnd {id_}/><w:r><w:commentReference {id_}/></w:r>" for id_ in ids
        )

    def _run(self, run: Run) -> str:
        """Gives the XML of a run: words with their emphasis, a line break, a tab or a picture."""
        if picture := self._book.pictures.get(run.text):
            self._drawings += 1
            width, height = (round(side * EMUS) for side in self._page.fitted(picture))
            size = f'cx="{width}" cy="{height}"'
            content = DRAWING.format(size=size, number=self._drawings, id=_picture_id(run.text))
        else:
            tag = "w:delText" if run.change and run.change.kind == "struck" else "w:t"
            words = f'<{tag} xml:space="preserve">{escape(run.text, quote=False)}</{tag}>'
            content = {"\n": "<w:br/>", "\t": "<w:tab/>"}.get(run.text, words)
        look = ""
        if run.bold:
            look += "<w:b/><w:bCs/>"
        if run.italic:
            look += "<w:i/><w:iCs/>"
        if self._book.is_right_to_left and RIGHT_TO_LEFT.search(run.text):
            look += "<w:rtl/>"
        properties = f"<w:rPr>{look}</w:rPr>" if look else ""
        return f"<w:r>{properties}{content}</w:r>"


def _style_id(name: str) -> str:
    """Gives Word's identifier for the name of a style."""
    return name.replace(" ", "")


def _picture_id(mark: str) -> str:
    """Gives the id by which the document knows the picture that a mark stands for."""
    return f"picture{ord(mark)}"


def _xml(root: str, content: str) -> bytes:
    """Gives the bytes of a whole XML part, whose root element declares the namespaces."""
    return (
        '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
        f"<{root} {nsdecls('w', 'r', 'wp', 'a', 'pic')} {LATER_NAMESPACES}>{content}</{root}>"
    ).encode()


def _paragraph(style: str, runs: str, properties: str = "") -> str:
    """Wraps the XML of runs in a paragraph of the named style, with any further properties."""
    return f'<w:p><w:pPr><w:pStyle w:val="{_style_id(style)}"/>{properties}</w:pPr>{runs}</w:p>'


def _styles(book: Manuscript, page: Page) -> str:
    """Gives the XML of the default font, language and direction, and of every style."""
    language = _language(book)
    styles = page_styles.styles_for(book, page)
    direction = "<w:bidi/>" if book.is_right_to_left else ""
    fonts = f'<w:rFonts w:ascii="{FONT}" w:hAnsi="{FONT}" w:cs="{FONT}"/>'
    return (
        f"<w:docDefaults><w:rPrDefault><w:rPr>{fonts}{_size(SIZE)}{language}</w:rPr></w:rPrDefault>"
        "<w:pPrDefault/></w:docDefaults>"
        '<w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/>'
        f"<w:qFormat/><w:pPr><w:widowControl/>{direction}</w:pPr></w:style>"
        '<w:style w:type="character" w:styleId="FootnoteReference">'
        '<w:name w:val="footnote reference"/><w:rPr><w:vertAlign w:val="superscript"/></w:rPr>'
        "</w:style>"
    ) + "".join(_style(name, style) for name, style in styles.items())


def _language(book: Manuscript) -> str:
    """Gives the XML that names the book's language for its kind of script, if it is known."""
    if book.language == UNKNOWN_LANGUAGE:
        return ""
    if book.is_right_to_left:
        script = "bidi"
    elif book.language.partition("-")[0] in ("ja", "ko", "zh"):
        script = "eastAsia"
    else:
        script = "val"
    return f'<w:lang w:{script}="{book.language}"/>'


def _style(name: str, style: ParagraphStyle) -> str:
    """Gives the XML that defines one paragraph style."""
    above = _twips(style.above)
    below = _twips(style.below)
    inset = _twips(style.inset)
    indent = _twips(style.indent)
    following = page_styles.style_after(name, style)
    align = {"start": "left", "end": "right"}.get(style.align, style.align)
    return "".join(
        [
            f'<w:style w:type="paragraph" w:styleId="{_style_id(name)}"',
            ' w:customStyle="1"' if name in OWN_STYLES else "",
            f'><w:name w:val="{name.lower() if name.startswith(IN_LOWER_CASE) else name}"/>',
            '<w:basedOn w:val="Normal"/>',
            f'<w:next w:val="{_style_id(following)}"/>' if following else "",
            "<w:qFormat/><w:pPr>",
            "<w:keepNext/>" if style.keeps_with_next else "",
            "<w:pageBreakBefore/>" if style.starts_page else "",
            f'<w:spacing w:before="{above}" w:after="{below}" ',
            f'w:line="{round(240 * style.spacing)}" w:lineRule="auto"/>',
            f'<w:ind w:left="{inset}" w:right="{inset}" w:firstLine="{indent}"/>',
            f'<w:jc w:val="{align}"/>',
            f'<w:outlineLvl w:val="{style.level - 1}"/>' if style.level else "",
            f"</w:pPr><w:rPr>{_size(style.size)}</w:rPr></w:style>",
        ]
    )


def _twips(points: float) -> int:
    """Converts points to Word's unit of length, a twentieth of a point."""
    return round(points * TWIPS)


def _size(points: float) -> str:
    """Gives the XML of a font size, which Word counts in half points."""
    return f'<w:sz w:val="{round(2 * points)}"/><w:szCs w:val="{round(2 * points)}"/>'
