"""Comments, footnotes, pages and the submission format, as other programs see them."""

import io
import re
import shutil
import subprocess
import zipfile

import docx
import pytest
from lxml import etree
from PIL import Image

from taleloom.app.formats.exporting import exported
from taleloom.app.formats.write.options import ExportOptions
from taleloom.app.story.files.picture_files import read_picture
from taleloom.app.story.notes.comments import add_comment
from taleloom.app.text.styled import Span, Styled, joined, styled
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.notices import showing_notices
from tests.support.books import by_pandoc, comment_on, random_book
from tests.support.cost import calls_of
from tests.support.foreign import png

TITLE, AUTHOR = "Salt & <Ice>", 'Ann "A&B" Orme Jr.'
PROSE = "The river rose all night, and nobody at the weir would speak of it. " * 8
TYPST = '#set page(fill: red) #read("main.typ") *a* _b_ $c$ @d <e> \\ // "f" -- ~'
SUBMISSION = ExportOptions(author=AUTHOR, manuscript=True, contact="Weir Lane\nann@example.org")
PAGED = ["pdf", *(pytest.param(kind, marks=pytest.mark.full) for kind in ["docx", "odt"])]


@pytest.fixture
def book(home, story):
    mark = story.add_picture(read_picture(png()))
    blocks = [
        "For Osric.", "# Part One", "## The Sluice", "She kept the gate.", "It leaked.", "* * *",
        PROSE, "### Dusk", styled("Yo-ho,\n  and ho!", "verse"), styled("Come home.", "quote"),
        "## Flood", mark, TYPST, "# Part Two", "## Thaw", *[PROSE] * 12,
    ]  # fmt: skip
    story.type(0, 0, joined(part for block in blocks for part in (block, "\n\n")))
    comment_on(story, "gate.\n\nIt", "Private <one>\nand more")
    comment_on(story, "* * *", "Private two")
    comment_on(story, "leaked.", "Since <1802>.", kind="footnote")
    comment_on(story, "Yo-ho", "A shanty.", kind="footnote")
    return story


def run(*command, data=None):
    return subprocess.run(command, input=data, capture_output=True, check=True).stdout


def printed(story, kind, options, folder):
    """As a PDF. LibreOffice makes it of a word processor's file."""
    (path := folder / f"book.{kind}").write_bytes(exported(story, kind, TITLE, options))
    if kind != "pdf":
        if not shutil.which("soffice"):
            pytest.skip("needs LibreOffice")
        profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
        run("soffice", profile, "--headless", "--convert-to", "pdf", "--outdir", folder, path)
    return folder / "book.pdf"


def pages_of(path):
    pages = run("pdftotext", "-layout", path, "-").decode().split("\f")[:-1]
    return [[" ".join(line.split()) for line in p.split("\n") if line.strip()] for p in pages]


def parts_of(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize("kind", PAGED)
def test_each_part_and_chapter_starts_a_numbered_page(book, kind, tmp_path):
    title, *pages = pages_of(printed(book, kind, ExportOptions(AUTHOR, paper="a4"), tmp_path))
    assert title == [TITLE, AUTHOR]
    assert [page[0] for page in pages[:6]] == [
        "For Osric.", "Part One", "The Sluice", "Flood", "Part Two", "Thaw",
    ]  # fmt: skip
    assert [page[-1] for page in pages] == [str(n + 1) for n in range(len(pages))]
    lines = {line.replace(" ", "") for line in pages[2]}
    assert {"❧" if kind == "pdf" else "***", "Dusk", "andho!", "Comehome."} <= lines
    assert re.search(r"Since <1802>\..*A shanty\.", " ".join(pages[2]))
    assert "".join(pages[3][1:-1]).replace(" ", "") == TYPST.replace(" ", "")
    assert "Private" not in str(pages)


@pytest.mark.parametrize("kind", PAGED)
def test_a_submission(book, kind, tmp_path):
    title, *pages = pages_of(path := printed(book, kind, SUBMISSION, tmp_path))
    assert title == [
        AUTHOR, "Weir Lane", "ann@example.org", TITLE, f"by {AUTHOR}", "about 1,500 words",
    ]  # fmt: skip
    assert [page[0] for page in pages] == [f"Orme / {TITLE} / {n + 1}" for n in range(len(pages))]
    assert ("#" in pages[2], "* * *" in pages[2]) == (True, False)
    last = str(len(pages))  # the last but one, which is full
    boxes = run("pdftotext", "-bbox", "-f", last, "-l", last, path, "-").decode()
    tops = sorted({float(top) for top in re.findall(r'yMin="([\d.]+)"', boxes)})
    assert (
        24 <= (tops[-1] - tops[1]) / (len(tops) - 2) <= 29
    )  # by the font that stands in for Times
    assert 'width="612' in boxes


def test_word_has_real_styles_comments_and_the_language(book):
    data = exported(
        book, "docx", TITLE, ExportOptions(author=AUTHOR, language="en_gb", comments=True)
    )
    document = docx.Document(io.BytesIO(data))
    assert [paragraph.style.name for paragraph in document.paragraphs[:14]] == [
        "Title", "Author", "First Paragraph", "Heading 1", "Heading 2", "First Paragraph",
        "Body Text", "Scene Break", "First Paragraph", "Heading 3", "Verse", "Quote", "Heading 2",
        "Figure",
    ]  # fmt: skip
    headings = (document.styles[f"Heading {level}"].paragraph_format for level in (1, 2, 3))
    assert [bool(layout.page_break_before) for layout in headings] == [True, True, False]
    assert [(comment.text, comment.author) for comment in document.comments] == [
        ("Private <one>\nand more", AUTHOR), ("Private two", AUTHOR),
    ]  # fmt: skip
    assert document.styles.element.xpath("//w:lang/@w:val") == ["en-GB"]
    assert document.core_properties.author == AUTHOR
    marked = run(
        "pandoc", "-f", "docx", "-t", "html", "--track-changes=all", "--wrap=none", data=data
    )
    assert re.search(
        rb"comment-start.*more</span>gate\.</p>\s*<p>It<span class=.comment-end", marked, re.S
    )


def test_opendocument_has_ranged_comments_and_the_language(book):
    parts = parts_of(exported(book, "odt", TITLE, ExportOptions(language="pt-BR", comments=True)))
    content, styles = (etree.fromstring(parts[name]) for name in ["content.xml", "styles.xml"])
    first, _ = content.xpath("//office:annotation", namespaces=content.nsmap)
    end, _ = content.xpath("//office:annotation-end", namespaces=content.nsmap)
    assert [line.text for line in first[2:]] == ["Private <one>", "and more"]
    assert (first.tail, end.getparent().text, first.values()[:1]) == ("gate.", "It", end.values())
    assert styles.xpath("//@fo:language | //@fo:country", namespaces=styles.nsmap) == ["pt", "BR"]


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        *((kind, ExportOptions()) for kind in ["txt", "md", "epub"]),
        *((kind, SUBMISSION) for kind in ["docx", "odt"]),
        *((kind, ExportOptions(comments=False)) for kind in ["docx", "odt"]),
    ],
)
def test_comments_stay_private(book, kind, options):
    data = exported(book, kind, TITLE, options)
    data = data if kind in ("txt", "md") else b"".join(parts_of(data).values())
    assert (b"leaked" in data, b"Private" in data, b"Footnote: " in data) == (True, False, False)


@pytest.mark.parametrize(
    ("kind", "reader"), [("md", "markdown"), ("docx", "docx"), ("odt", "odt"), ("epub", "epub")]
)
def test_footnotes_are_real(book, kind, reader):
    data = exported(book, kind, TITLE, ExportOptions(comments=False))
    text = run("pandoc", "-f", reader, "-t", "plain", data=data).decode()
    assert re.search(
        r"leaked\.\[1\].*Yo-ho\[2\],.*\[1\].*Since <1802>\..*\[2\].*shanty", text, re.S
    )


def test_a_comment_on_what_is_not_printed_is_kept(home, story):
    story.type(0, 0, "\n\n## \n\nOne.\n\n\nTwo.")
    for start in range(story.length):
        add_comment(story, start, start + 1, str(start))
    data = exported(story, "docx", options=ExportOptions(comments=True))
    document = docx.Document(io.BytesIO(data))
    assert [comment.text for comment in document.comments] == list(map(str, range(story.length)))
    marks = document.element.xpath("//w:commentRangeStart | //w:commentRangeEnd")
    by_id = sorted(marks, key=lambda mark: mark.values())
    assert [mark.tag.endswith("Start") for mark in by_id] == [True, False] * story.length


def test_epub_has_a_cover_an_author_and_nested_contents(book, tmp_path):
    data = exported(book, "epub", TITLE, ExportOptions(author=AUTHOR))
    (author,) = by_pandoc(data, "epub")["meta"]["author"]["c"]
    parts = parts_of(data)
    links = etree.fromstring(parts["book/contents.xhtml"]).find(".//{*}nav").iter("{*}a")
    assert [(len(list(link.iterancestors("{*}ol"))), link.text) for link in links] == [
        (1, "Part One"), (2, "The Sluice"), (3, "Dusk"), (2, "Flood"), (1, "Part Two"), (2, "Thaw"),
    ]  # fmt: skip
    assert author["c"] == AUTHOR
    assert Image.open(io.BytesIO(parts["book/cover.png"])).size == (1200, 1800)
    (cover := tmp_path / "cover").write_bytes(png())
    parts = parts_of(exported(book, "epub", TITLE, ExportOptions(cover=cover)))
    assert parts["book/cover.png"] == read_picture(png()).data
    assert parts["book/package.opf"].count(b'properties="cover-image"') == 1


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Der Fluss stieg die ganze Nacht, und niemand am Wehr wollte darüber sprechen. ", "de"),
        ("La rivière monta toute la nuit, et personne au barrage ne voulut en parler. ", "fr"),
        ("川は一晩中増え続けたが、堰の人々は誰もそのことを話そうとしなかった。", "ja"),
        (PROSE, "en"),
    ],
    ids=range(4),
)
def test_the_language_is_judged_from_the_text(home, story, text, language):
    story.type(0, 0, text * 30)
    assert f"<dc:language>{language}<".encode() in parts_of(exported(story, "odt"))["meta.xml"]


@pytest.mark.parametrize("kind", PAGED)
def test_arabic_starts_at_the_right(home, story, kind, tmp_path):
    story.type(0, 0, "ارتفع النهر طوال الليل")
    path = printed(story, kind, ExportOptions(language="ar", paper="a4"), tmp_path)
    boxes = run("pdftotext", "-bbox", "-f", "2", path, "-").decode()
    assert 515 < max(map(float, re.findall(r'xMax="([\d.]+)"', boxes))) < 530


@pytest.mark.full
@pytest.mark.parametrize("kind", ["md", "docx", "odt", "epub", "pdf", "json"])
def test_the_cost_grows_as_the_book_does(home, story, kind):
    def cost(books):
        text = joined(
            part for n in range(books) for part in (random_book(n % 50), "\n\n", PROSE, "\n\n")
        )
        notes = (Span(at, at + 9, "comment", str(at)) for at in range(0, len(text), 500))
        story.type(0, story.length, Styled(text, [*text.spans, *notes]))
        return calls_of(exported, story, kind)

    cost(1)  # which imports the libraries
    assert cost(500) < 11 * cost(50)


def test_a_title_of_nothing_printable(home, story):
    assert b"<dc:title>Untitled<" in parts_of(exported(story, "epub", "\x01"))["book/package.opf"]


def test_a_character_that_no_font_has_is_named(home, story):
    story.type(0, 0, "Żółta река λόγος\u00ad, \u0378 and \U000e0fff\U000f1234.")
    with showing_notices((notices := []).append):
        text = run("pdftotext", "-", "-", data=exported(story, "pdf")).decode()
        exported(story, "epub", "\u0378")
    assert "Żółta река λόγος" in text
    assert re.findall(r"U\+\w+", notices[0]) == ["U+0378", "U+F1234"]
    assert "no cover" in notices[1]


@pytest.mark.parametrize("kind", ["md", "docx", "odt", "pdf"])
def test_an_empty_story(home, story, kind):
    data = exported(story, kind, "Nothing")
    reader = (
        ["pdftotext", "-", "-"] if kind == "pdf" else ["pandoc", "-s", "-t", "plain", "-f", kind]
    )
    assert data == b"" if kind == "md" else run(*reader, data=data).split() == [b"Nothing"]


def test_a_paragraph_too_long_for_a_pdf_is_refused(home, story):
    story.type(0, 0, "Then " + "and so " * 15_000)
    with pytest.raises(
        TaleloomError, match=r"100,000 characters\. Divide the one that begins “Then"
    ):
        exported(story, "pdf")


def test_word_is_told_which_styles_are_not_its_own(book):
    styles = docx.Document(io.BytesIO(exported(book, "docx", TITLE))).styles
    names = ["Quote", "Verse", "Epigraph", "Centred Text"]
    assert [name for name in names if styles[name].builtin] == ["Quote"]


def test_plain_text_has_no_number_for_an_empty_footnote(story):
    story.type(0, 0, "Ash and elm.")
    add_comment(story, 0, 3, " ", "footnote")
    add_comment(story, 8, 11, "A tree.", "footnote")
    assert exported(story, "txt") == b"Ash and elm[1].\n\n[1] A tree.\n"
