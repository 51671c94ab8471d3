"""Writes OpenDocument's .odt."""

import io
import re
import zipfile
from datetime import UTC, datetime
from html import escape

from taleloom.app.formats.read.documents.signing import MARK_PROPERTY
from taleloom.app.formats.write import page_styles
from taleloom.app.formats.write.manuscript import Manuscript
from taleloom.app.formats.write.open_changes import TrackedText
from taleloom.app.formats.write.page_styles import FONT, SIZE, Page, ParagraphStyle
from taleloom.app.formats.write.paragraphs import Anchor, Paragraph, Run, paragraphs_of
from taleloom.app.language.guessing import UNKNOWN_LANGUAGE
from taleloom.app.story.content.comment_values import Reply
from taleloom.app.story.content.span_json import local_time

MEDIA_TYPE = "application/vnd.oasis.opendocument.text"
OASIS = "urn:oasis:names:tc:opendocument:xmlns"
NAMESPACES = {
    **{name: f"{OASIS}:{name}:1.0" for name in ["office", "text", "style", "meta", "manifest"]},
    "draw": f"{OASIS}:drawing:1.0",
    "fo": f"{OASIS}:xsl-fo-compatible:1.0",
    "svg": f"{OASIS}:svg-compatible:1.0",
    "dc": "http://purl.org/dc/elements/1.1/",
    "loext": "urn:org:documentfoundation:names:experimental:office:xmlns:loext:1.0",
    "xlink": "http://www.w3.org/1999/xlink",
}
OWN_NAMES = {"Body Text": "Text body", "Quote": "Quotations", "Footnote Text": "Footnote"}
FOLDED_SPACES = re.compile(r"\A +| {2,}| \Z")
EMPHASES = {
    "Emphasis": {"fo:font-style": "italic"},
    "Strong Emphasis": {"fo:font-weight": "bold"},
}
PAGE_NUMBER = '<text:page-number text:select-page="current">1</text:page-number>'


def write(book: Manuscript) -> bytes:
    """Gives the book as an .odt file, with a title page, styles and pictures."""
    page = Page.of(book)
    pictures = {_picture_name(book, mark): picture for mark, picture in book.pictures.items()}
    texts = {
        "content.xml": _xml("office:document-content", _Content(book, page).xml()),
        "styles.xml": _xml("office:document-styles", _styles(book, page) + _pages(book, page)),
        "meta.xml": _xml("office:document-meta", _metadata(book)),
    }
    files = {name: ("text/xml", text.encode()) for name, text in texts.items()} | pictures
    types = {"/": MEDIA_TYPE} | {name: media_type for name, (media_type, _) in files.items()}
    manifest = "".join(
        f'<manifest:file-entry manifest:full-path="{name}" manifest:media-type="{media_type}"/>'
        for name, media_type in types.items()
    )
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", MEDIA_TYPE, zipfile.ZIP_STORED)
        archive.writestr("META-INF/manifest.xml", _xml("manifest:manifest", manifest))
        for name, (_, data) in files.items():
            archive.writestr(name, data)
    return file.getvalue()


class _Content:
    """The writer of content.xml, which numbers the pictures as it goes."""

    def __init__(self, book: Manuscript, page: Page) -> None:
        self._book = book
        self._page = page
        self._frames = 0

    def xml(self) -> str:
        """Gives the XML of the title page and the text.

        The title page has a page style of its own, and the text begins on page 1.
        """
        automatic = ""
        text = TrackedText(self._signature)
        for name, master, part in [
            ("P0", "First Page", page_styles.title_page(self._book)),
            ("P1", "Standard", list(page_styles.body(self._book))),
        ]:
            for index, (style, paragraph) in enumerate(part):
                if index == 0:
                    automatic += _page_opening_style(name, parent=style, master_page=master)
                    style = name
                self._add_paragraph(text, style, paragraph)
        changes = text.changes() if self._book.options.mark else ""
        return (
            f"<office:automatic-styles>{automatic}</office:automatic-styles>"
            f"<office:body><office:text>{changes}\n{text.body()}\n</office:text></office:body>"
        )

    def _add_paragraph(self, text: TrackedText, style: str, paragraph: Paragraph) -> None:
        """Adds a paragraph or a heading in the named style to a text."""
        styling = f'text:style-name="{_style_id(style)}"'
        if paragraph.level:
            text.begin("text:h", f'{styling} text:outline-level="{paragraph.level}"')
        else:
            text.begin("text:p", styling)
        for inline in paragraph.inlines():
            if isinstance(inline, Run):
                text.add(self._run(inline), inline.change)
            else:
                text.add_anchor(self._anchor(inline), is_footnote=inline.kind == "footnote")
        text.end(paragraph.end)

    def _note(self, style: str, words: str) -> str:
        """Gives the XML of the paragraphs of a comment or a footnote."""
        text = TrackedText(self._signature)
        for paragraph in paragraphs_of(words):
            self._add_paragraph(text, style, paragraph)
        return text.body()

    def _signature(self, author: str, time: str) -> str:
        """Gives the XML that says who made a comment or a change, and when by the local clock."""
        local = local_time(time, "%Y-%m-%dT%H:%M:%S")
        date = f"<dc:date>{local}</dc:date>" if local else ""
        return f"<dc:creator>{escape(self._book.name_of(author))}</dc:creator>{date}"

    def _run(self, run: Run) -> str:
        """Gives the XML of a run: words with their emphasis, a line break, a tab or a picture."""
        if picture := self._book.pictures.get(run.text):
            self._frames += 1
            width, height = self._page.fitted(picture)
            return (
                f'<draw:frame draw:name="Picture {self._frames}" draw:style-name="Graphics" '
                f'text:anchor-type="as-char" svg:width="{width:.2f}pt" svg:height="{height:.2f}pt">'
                f'<draw:image xlink:href="{_picture_name(self._book, run.text)}" '
                'xlink:type="simple"/></draw:frame>'
            )
        text = {"\n": "<text:line-break/>", "\t": "<text:tab/>"}.get(run.text) or _text(run.text)
        for style, is_on in zip(EMPHASES, [run.italic, run.bold], strict=True):
            if is_on:
                text = f'<text:span text:style-name="{_style_id(style)}">{text}</text:span>'
        return text

    def _anchor(self, anchor: Anchor) -> str:
        """Gives the XML of a footnote, or of the start or the end of a comment."""
        name = f"comment{anchor.number}"
        resolved = f'loext:resolved="{str(anchor.note.is_resolved).lower()}"'
        first, *replies = anchor.thread
        if anchor.kind == "start":
            return self._annotation(f'office:name="{name}" {resolved}', first)
        if anchor.kind == "end":
            answering = f'loext:parent-name="{name}" {resolved}'
            answers = "".join(self._annotation(answering, reply) for reply in replies)
            return f'<office:annotation-end office:name="{name}"/>{answers}'
        words = self._note("Footnote Text", anchor.words)
        return (
            f'<text:note text:id="note{anchor.number}" text:note-class="footnote">'
            f"<text:note-citation>{anchor.number}</text:note-citation>"
            f"<text:note-body>{words}</text:note-body></text:note>"
        )

    def _annotation(self, attributes: str, said: Reply) -> str:
        """Gives the XML of a comment or a reply."""
        content = self._signature(said.author, said.time) + self._note("Standard", said.words)
        return f"<office:annotation {attributes}>{content}</office:annotation>"


def _page_opening_style(name: str, *, parent: str, master_page: str) -> str:
    """Defines a style like `parent` whose paragraph begins page 1 of a page style."""
    return (
        f'<style:style style:name="{name}" style:family="paragraph" '
        f'style:parent-style-name="{_style_id(parent)}" '
        f'style:master-page-name="{_style_id(master_page)}">'
        '<style:paragraph-properties style:page-number="1"/></style:style>'
    )


def _text(words: str) -> str:
    """Escapes words for XML, spelling out the spaces that would be folded away."""
    return FOLDED_SPACES.sub(
        lambda found: f'<text:s text:c="{len(found[0])}"/>', escape(words, quote=False)
    )


def _picture_name(book: Manuscript, mark: str) -> str:
    """Gives the path within the file of the picture that a mark stands for."""
    return f"Pictures/{ord(mark)}.{book.pictures[mark].media_type.partition('/')[2]}"


def _style_id(name: str) -> str:
    """Gives OpenDocument's identifier for a style that is named as in Word."""
    return OWN_NAMES.get(name, name).replace(" ", "_20_")


def _xml(root: str, content: str) -> str:
    """Gives a whole XML file, whose root element declares the namespaces and the version."""
    declared = " ".join(f'xmlns:{name}="{address}"' for name, address in NAMESPACES.items())
    version = f'{root.partition(":")[0]}:version="1.2"'
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<{root} {declared} {version}>{content}</{root}>'
    )


def _metadata(book: Manuscript) -> str:
    """Gives the XML of the book's title, language, date and author."""
    now = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
    facts = {"dc:title": book.title, "dc:language": book.language, "dc:date": now}
    facts |= dict.fromkeys(["meta:initial-creator", "dc:creator"], book.options.author)
    listed = "".join(f"<{tag}>{escape(fact)}</{tag}>" for tag, fact in facts.items() if fact)
    if mark := book.options.mark:
        listed += f'<meta:user-defined meta:name="{MARK_PROPERTY}">{mark}</meta:user-defined>'
    return f"<office:meta>{listed}</office:meta>"


def _for_all_scripts(properties: dict[str, str]) -> str:
    """Writes properties of letters as attributes, and again for Asian and complex scripts."""
    attributes = []
    for name, value in properties.items():
        short = name.partition(":")[2]
        attributes.append(f'{name}="{value}"')
        attributes.append(f'style:{short}-asian="{value}"')
        attributes.append(f'style:{short}-complex="{value}"')
    return " ".join(attributes)


def _styles(book: Manuscript, page: Page) -> str:
    """Gives the XML of the default, paragraph and character styles."""
    language, *more = book.language.split("-")
    usual = {"fo:font-size": f"{SIZE}pt"}
    if language != UNKNOWN_LANGUAGE:
        usual["fo:language"] = language
    usual["fo:country"] = next((part for part in more if part.isalpha() and part.isupper()), "none")
    direction = "rl-tb" if book.is_right_to_left else "lr-tb"
    styles = [
        '<style:default-style style:family="paragraph">'
        '<style:paragraph-properties fo:orphans="2" fo:widows="2" '
        f'style:writing-mode="{direction}"/>'
        f'<style:text-properties fo:font-family="{FONT}" {_for_all_scripts(usual)}/>'
        "</style:default-style>",
        '<style:style style:name="Standard" style:family="paragraph"/>',
        '<style:style style:name="Graphics" style:family="graphic"><style:graphic-properties '
        'style:vertical-pos="top" style:vertical-rel="baseline"/></style:style>',
        *(
            _style(name, style, is_right_to_left=book.is_right_to_left)
            for name, style in page_styles.styles_for(book, page).items()
        ),
        *(
            f'<style:style style:name="{_style_id(name)}" style:display-name="{name}" '
            f'style:family="text"><style:text-properties {_for_all_scripts(look)}/></style:style>'
            for name, look in EMPHASES.items()
        ),
        '<text:notes-configuration text:note-class="footnote" style:num-format="1" '
        'text:start-numbering-at="document"/>',
    ]
    return f"<office:styles>{''.join(styles)}</office:styles>"


def _style(name: str, style: ParagraphStyle, is_right_to_left: bool) -> str:
    """Gives the XML that defines one paragraph style."""
    sides = {"start": "right", "end": "left"} if is_right_to_left else {}  # for LibreOffice
    following = page_styles.style_after(name, style)
    hanging = style.size if name == "Footnote Text" else 0  # the number stands before the text
    return "".join(
        [
            f'<style:style style:name="{_style_id(name)}"',
            f' style:display-name="{OWN_NAMES.get(name, name)}"',
            ' style:family="paragraph" style:parent-style-name="Standard"',
            f' style:next-style-name="{_style_id(following)}"' if following else "",
            f' style:default-outline-level="{style.level}"' if style.level else "",
            f'><style:paragraph-properties fo:text-align="{sides.get(style.align, style.align)}"',
            f' fo:margin-top="{style.above}pt" fo:margin-bottom="{style.below}pt"',
            f' fo:margin-left="{style.inset + hanging}pt" fo:margin-right="{style.inset}pt"',
            f' fo:text-indent="{style.indent - hanging}pt" fo:line-height="{style.spacing:.0%}"',
            ' fo:keep-with-next="always"' if style.keeps_with_next else "",
            ' fo:break-before="page"' if style.starts_page else "",
            f"/><style:text-properties {_for_all_scripts({'fo:font-size': f'{style.size}pt'})}/>",
            "</style:style>",
        ]
    )


def _pages(book: Manuscript, page: Page) -> str:
    """Gives the XML of the page styles: one for the title page, and one with page numbers.

    A header or footer is within the page's margins here, so they make room for it.
    """
    kind = "footer"
    side = "bottom"
    words = ""
    if book.options.manuscript:
        kind = "header"
        side = "top"
        words = _text(page_styles.running_header(book))
    size = f'fo:page-width="{page.width}pt" fo:page-height="{page.height}pt"'

    def layout(name: str, taken: float) -> str:
        """Defines a page layout whose header or footer has `taken` points of a margin."""
        margins = dict.fromkeys(["top", "bottom", "left", "right"], page.margin)
        margins[side] -= taken
        sides = " ".join(f'fo:margin-{each}="{length}pt"' for each, length in margins.items())
        inner = "top" if side == "bottom" else "bottom"
        return (
            f'<style:page-layout style:name="{name}"><style:page-layout-properties {size} {sides}>'
            '<style:footnote-sep style:width="0.5pt" style:rel-width="25%" '
            'style:distance-before-sep="6pt" style:distance-after-sep="3pt"/>'
            f"</style:page-layout-properties><style:{kind}-style><style:header-footer-properties "
            f'fo:min-height="{taken}pt" fo:margin-{inner}="{taken / 2}pt"/></style:{kind}-style>'
            "</style:page-layout>"
        )

    line = f'<text:p text:style-name="{kind.title()}">{words}{PAGE_NUMBER}</text:p>'
    return (
        f"<office:automatic-styles>{layout('title', 0)}{layout('text', page.margin / 2)}"
        "</office:automatic-styles><office:master-styles>"
        '<style:master-page style:name="Standard" style:page-layout-name="text">'
        f"<style:{kind}>{line}</style:{kind}></style:master-page>"
        f'<style:master-page style:name="{_style_id("First Page")}" '
        'style:display-name="First Page" '
        'style:page-layout-name="title" style:next-style-name="Standard"/></office:master-styles>'
    )
