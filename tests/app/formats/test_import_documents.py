"""OpenDocument, RTF, EPUB and Markdown, as other programs write them."""

import shutil
import subprocess

import pytest

from taleloom.app.formats.read.detect import read_foreign
from taleloom.app.story.content.pictures import marks_in
from taleloom.app.story.files.library import title_of
from taleloom.app.story.suggestions.deciding import accept
from taleloom.app.story.suggestions.listing import suggestions_of
from tests.support.books import blocks_of
from tests.support.documents import comments, epub, headings, odt, rtf, with_style
from tests.support.foreign import png

SOURCE = """# The Weir

She did *not* open the **gate**, nor un***lock*** the Żółta 🕯 река.[^1]

> Dear Osric, come home.

* * *

1. oars
2. rope

# The *Argo*

Morning came.

[^1]: It was rusty.
"""
BLOCKS = [
    ("chapter", "The Weir"),
    ("body", "She did ⟨i:not⟩ open the ⟨b:gate⟩, nor un⟨bi:lock⟩ the Żółta 🕯 река."),
    ("quote", "Dear Osric, come home."),
    ("break", ""),
    ("body", "1. oars"),
    ("body", "2. rope"),
    ("chapter", "The ⟨i:Argo⟩"),
    ("body", "Morning came."),
]
PROSE = "The tide went out, and she walked along the weir to see what it had left behind. " * 3


def by_pandoc(folder, kind):
    path = folder / f"book.{kind}"
    command = ["pandoc", "-s", "-o", path, *(["-M", "title=Tide"] * (kind == "epub"))]
    subprocess.run(command, input=SOURCE.encode(), check=True)
    return path


def check_book(story):
    assert blocks_of(story) == BLOCKS
    assert comments(story) == [("река.", "† It was rusty.")]


@pytest.mark.parametrize("kind", ["md", "docx", "odt", "rtf", "epub"])
def test_what_pandoc_writes(imported, tmp_path, kind):
    check_book(imported(by_pandoc(tmp_path, kind)))


@pytest.mark.full
@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
@pytest.mark.parametrize("kind", ["docx", "fodt", "rtf"])
def test_what_libreoffice_writes(imported, tmp_path, kind):
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", kind, by_pandoc(tmp_path, "odt")]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    check_book(imported(tmp_path / f"book.{kind}"))


def test_open_document(imported):
    styles = (
        '<text:outline-style><text:outline-level-style text:level="1" style:num-format="I" '
        'style:num-prefix="Chapter "/></text:outline-style>'
        '<style:style style:name="Secret" style:family="text">'
        '<style:text-properties text:display="none"/></style:style>'
    )
    body = (
        "<text:tracked-changes><text:changed-region><text:deletion><text:p>held</text:p>"
        "</text:deletion></text:changed-region></text:tracked-changes>"
        '<text:h text:outline-level="1"/><text:p>The <office:annotation office:name="a">'
        "<dc:creator>Ed</dc:creator><text:p>Which?</text:p></office:annotation>weir"
        '<office:annotation-end office:name="a"/>\n  broke.<text:s text:c="2"/>So.'
        '<text:span text:style-name="Secret"> He did it.</text:span></text:p>'
        '<text:h text:outline-level="1">Salt</text:h>'
        '<text:p><draw:frame><draw:image xlink:href="a.png"/></draw:frame></text:p>'
    )
    story = imported(odt(body, styles, **{"a.png": png()}))
    accept(story, suggestions_of(story))
    assert story.text[:-1] == "Chapter I\n\nThe weir broke.  So.\n\nChapter II Salt\n\n"
    assert comments(story) == [("weir", "Which?"), ("So.", "He did it.")]
    assert story.picture(story.text[-1]).data == png()
    assert story.report["kept"] == {}


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (r"\ansicpg1250 \'af\'f3\'b3ta", "Żółta"),
        (r"{\fonttbl{\f1\fcharset204 A;}{\f2\fcharset128 B;}}\f1 \'e4\'e0 \f2 \'95\\", "да 表"),
        (r"\uc2\u1076\'3f\'3f\uc0\u-10179\u-8849 !", "д🕯!"),
        ("One.\\\nTwo\\~\\{2\\}\\emdash so.", "One.\n\nTwo\xa0{2}—so."),
        (r"{\info{\title X}}{\*\unknown Y}{\deleted old }new{\upr{?}{\*\ud{\u233?}}}", "newé"),
        (r"{\pard\dropcapt1 W\par}\pard hy.\par", "Why."),
        (r"\intbl A\cell B\cell\row", "A\n\nB"),
    ],
)
def test_the_letters_of_rtf(imported, body, text):
    assert imported(rtf(body)).text == text


def test_the_styles_and_notes_of_rtf(imported):
    story = imported(rtf(
        r"{\stylesheet{Normal;}{\s1\b heading 1;}{\*\cs9 Strong;}}{\header Vane\par}"
        r"\pard\s1\b Weir\par\pard\plain The {\*\atrfstart 7}gate{\*\atrfend 7}{\*\atnauthor Ed}"
        r"\chatn{\*\annotation{\*\atnref 7}\pard Which?} \i shut\i0 .{\v  He did it.}\par"
        r"{\*\shppict{\pict\pngblip " + png().hex() + r"}}{\nonshppict{\pict\wmetafile8 00}}"
    ))  # fmt: skip
    assert (story.text[:-1], len(marks_in(story.text))) == ("# Weir\n\nThe gate shut.\n\n", 1)
    assert (with_style(story, "italic"), with_style(story, "bold")) == (["shut"], [])
    assert comments(story) == [("gate", "Which?"), ("shut.", "He did it.")]
    assert story.report["kept"] == {"headers and footers": ["Vane"]}


def test_an_epub_with_classes_in_place_of_tags(imported):
    story = imported(epub(
        f'<p class="c1">The Weir</p><p class="thought">Not <span class="c2">now</span>&nbsp;'
        f'<a id="x"/>Osric<sup><a id="r" href="p2.xhtml#n">1</a></sup></p><p>{PROSE}</p>',
        f"<div>{PROSE}<span epub:type='pagebreak'>12</span></div>",
        '<p><a id="n" href="p0.xhtml#r">[1]</a> Her brother.</p>',
        css="p.thought { font: italic 1em serif } .thought .c2 { font-style: normal } a:no { }",
        contents=["The Weir", "The Mill"],
    ))  # fmt: skip
    assert story.text.split("\n\n") == [
        "# The Weir", "Not now\xa0Osric", PROSE.strip(), "# The Mill", PROSE.strip(),
    ]  # fmt: skip
    assert with_style(story, "italic") == ["Not ", "\xa0Osric"]
    assert (title_of(story), comments(story)) == ("Tide", [("Osric", "† Her brother.")])


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("She went to see\nOsric, and\nleft.", "She went to see Osric, and left."),
        ("She went.\n“Stay,” he said.", "She went.\n“Stay,” he said."),
        ("\tIndented *prose*.\n\n    And more.", "Indented prose.\n\nAnd more."),
        ("<Can you hear me>\n\nI <i>can</i>, <Osric>.", "<Can you hear me>\n\nI can, <Osric>."),
        ("- Oui, dit-elle.\n\n- Non.", "- Oui, dit-elle.\n\n- Non."),
        ("1984. A cold year.", "1984. A cold year."),
        ("One.\n\n#\n\nTwo.", "One.\n\n* * *\n\nTwo."),
        ("2 * 3, a_b_c, \\*so\\*, &c.", "2 * 3, a_b_c, *so*, &c."),
        ("Osric: Hello.\nMira: Late.\n\nThey left.", "Osric: Hello.\nMira: Late.\n\nThey left."),
        ("--- \ntitle: Tide \n--- \nRain.", "Rain."),
        ("% Tide\n% Mira Vane\n\n## Weir {#weir}", "## Weir"),
        ("A <!-- never closed\n\n<!-- nor this", "A <!-- never closed\n\n<!-- nor this"),
        ("| A | B |\n|---|---|\n| C | D |", "A\n\nB\n\nC\n\nD"),
    ],
)
def test_markdown_as_writers_type_it(imported, source, text):
    assert imported(source.encode(), "a.md").text == text


def test_the_notes_and_verse_of_markdown(imported):
    source = (
        "\\# No title {>>Why?<<}\n\nYo-ho,  \nAnd ho!\n\n<!-- a\n\nb -->\n\nSo.\n\n[^x]: Unused."
    )
    story = imported(source.encode(), "a.md")
    assert (headings(story), with_style(story, "verse")) == ([], ["Yo-ho,\nAnd ho!\n"])
    assert comments(story) == [("title", "Why?"), ("ho!", "a\n\nb"), ("So.", "† Unused.")]


def test_a_markdown_book_without_empty_lines(save):
    source = "# Tide\n\n" + f"*{PROSE.strip()}*\n" * 1000
    text = read_foreign(save(source.encode(), "a.md")).pieces[0].text
    assert [line for line in text.split("\n") if line] == ["# Tide"] + [PROSE.strip()] * 1000


def test_a_note_that_only_another_note_names_is_kept(imported):
    story = imported(b"Rain.[^a]\n\n[^a]: See.[^b]\n\n[^b]: Here.", "a.md")
    assert comments(story) == [("Rain.", "† See.")]
    assert story.report["kept"] == {"footnotes": ["Here."]}
