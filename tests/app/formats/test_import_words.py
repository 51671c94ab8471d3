"""Every reader of manuscripts keeps each word, the author's name, and emphasis in any script."""

import re
from html import escape
from itertools import count
from random import Random

import pytest

from taleloom.app.formats.read.detect import read_foreign
from taleloom.app.text.styled import spans_of
from tests.support.documents import (
    ODF,
    comments,
    docx,
    epub,
    headings,
    odt,
    paragraph,
    rtf,
    run,
    with_style,
)
from tests.support.foreign import zipped

# Each @ becomes a word that nothing else has.
AWKWARD = [
    "@", "@.", "“@,”", "<I @ @>", "<a @>", "<@>", "<Table @>", "<style @>", "<script @>", "</@>",
    "<?@?>", "<!@>", "<@:@>", "[@]: @", "[@]: @ (@)", '[@]: @ "@"', "[@](@)", "[@](@ '@')",
    "![@](@)", "[@][@]", "[^@]", "[@]", "| @ | @ | @ |", "@ | @", "\n|---|\n", "\n|---|---|\n",
    "``` @ @", "~~~ @", "`@`", "*@*", "**@", "_@_", "~~@~~", "==@==", "# @", "> @", "- @", "1. @",
    "7.", "&@;", "\\ @", "{@}", "@: @", "% @", "$@$", "---", "===", "* * *", "Chapter 2", "\t@",
]  # fmt: skip
MARKED = re.compile(r"zq\d+x")
PROSE = "The tide went out, and she walked along the weir to see what it had left behind. " * 3


def awkward_prose(seed):
    random = Random(seed)
    numbers = count()
    parts = (random.choice(AWKWARD) + random.choice([" ", "\n", "\n\n"]) for _ in range(40))
    return "It began.\n\n" + re.sub("@", lambda _: f"zq{next(numbers)}x", "".join(parts))


def as_file(text, kind):
    lines = [escape(line) for line in text.split("\n")]
    if kind == "docx":
        return docx(*(paragraph(run(line)) for line in lines))
    if kind == "odt":
        return odt("".join(f"<text:p>{line}</text:p>" for line in lines))
    if kind == "epub":
        return epub("".join(f"<p>{line}</p>" for line in lines))
    if kind == "rtf":
        escaped = re.sub(r"[\\{}]", r"\\\g<0>", text).replace("\n", "\\par ")
        return rtf(in_rtf(escaped))
    return text.encode()


@pytest.mark.parametrize(
    "seeds", [range(40), pytest.param(range(40, 1000), marks=pytest.mark.full)], ids=["few", "many"]
)
@pytest.mark.parametrize("kind", ["md", "txt", "docx", "odt", "rtf", "epub"])
def test_every_word_of_awkward_prose_is_in_the_story(save, kind, seeds):
    for seed in seeds:
        source = awkward_prose(seed)
        text = read_foreign(save(as_file(source, kind), f"a.{kind}")).pieces[0].text
        assert MARKED.findall(text) == MARKED.findall(source), seed


@pytest.mark.parametrize(
    "seeds", [range(60), pytest.param(range(60, 1500), marks=pytest.mark.full)], ids=["few", "many"]
)
def test_a_comment_anywhere_in_awkward_markdown_stays_a_comment(save, seeds):
    forms = ["%%secret%%", "<!-- secret\n\n# secret -->", "{>>secret *secret*<<}"]
    for seed in seeds:
        random = Random(seed)
        source = awkward_prose(seed).replace("`", "")  # in code, it is shown
        source = re.sub(
            r"(?<=\dx) ", lambda _, r=random: r.choice([" ", f" {r.choice(forms)} "]), source
        )
        read = read_foreign(save(source.encode(), "a.md"))
        text = read.pieces[0].text
        assert MARKED.findall(text) == MARKED.findall(source), seed
        assert "secret" not in text, seed
        assert ("secret" in str(spans_of(text)) + str(read.kept)) == ("secret" in source), seed


def field(code, end="end"):
    return (
        f'<r><fldChar fldCharType="begin"/><instrText>{code}</instrText></r>'
        f'<r><fldChar fldCharType="{end}"/></r>'
    )


RUBY = r'EQ \* jc2 \* "Font:A" \o\ad(\s\up 9(かん),漢)'
BOX = "<r><txbxContent><p><r><t>Two.</t></r></p></txbxContent></r>"


@pytest.mark.parametrize(
    ("data", "text"),
    [
        (docx(paragraph(run("One.") + '<r><fldChar fldCharType="begin"/></r>'), "Two."), None),
        (docx(paragraph(field("TOC", "separate") + run("One.")), "Two."), None),
        (docx("One.", f"<sdt><sdtContent>{run('Two.')}</sdtContent></sdt>"), None),
        (docx(paragraph(run("One.") + BOX, "<rPr><del/></rPr>")), None),
        (docx("One.", paragraph(field("MACROBUTTON NoMacro Two."))), None),
        (docx(paragraph(field(RUBY) + run("字"))), "漢字"),
        (rtf(r"One.\par{\field{\*\fldinst MACROBUTTON NoMacro Two.}{\fldrslt}}"), None),
        (odt("<text:p>One.<draw:polygon><text:p>Two.</text:p></draw:polygon></text:p>"), None),
        (odt("<text:p>One.<draw:frame><draw:text-box><text:section><text:p>Two.</text:p>"
             "</text:section></draw:text-box></draw:frame></text:p>"), None),
        (odt("<text:p>One.<draw:g><draw:a><draw:rect><text:p>Two.</text:p></draw:rect></draw:a>"
             "</draw:g></text:p>"), None),
        (odt("<text:p>One.<draw:frame><draw:image><text:p>Two.</text:p></draw:image>"
             "</draw:frame></text:p>"), None),
        (epub("<p>One.<span epub:type='pagebreak'>Page 7</span></p>"
              "<p epub:type='pagebreak'>Two.</p>"), None),
        (epub("<script src='a.js'/><p>One.</p></body></html><p>Two.</p>"), None),
    ],
    ids=count(),
)  # fmt: skip
def test_words_in_odd_places(save, data, text):
    assert read_foreign(save(data, "a")).pieces[0].text == (text or "One.\n\nTwo.")


def test_a_page_that_an_epub_never_shows_is_named(imported):
    package = (
        '<package><manifest><item id="a" href="p0.xhtml"/><item id="b" href="p1.xhtml" '
        'media-type="application/xhtml+xml"/></manifest><spine><itemref idref="a"/></spine>'
        "</package>"
    )
    story = imported(epub("<p>One.</p>", "<p>Two.</p>", **{"book/a.opf": package}))
    assert "Left in the source file: book/p1.xhtml" in story.warnings


def with_author(kind, name):
    body = "<text:p>Rain.</text:p>"
    meta = f"<office:meta><initial-creator>{name}</initial-creator></office:meta>"
    if kind == "docx":
        core = f"<core><creator>{name}</creator><lastModifiedBy>Ed</lastModifiedBy></core>"
        return zipped({"word/document.xml": paragraph("Rain."), "docProps/core.xml": core})
    if kind == "odt":
        return odt(body, **{"meta.xml": f"<x {ODF}>{meta}</x>"})
    if kind == "fodt":
        text = f"<office:body><office:text>{body}</office:text></office:body>"
        return f"<office:document {ODF}>{meta}{text}</office:document>".encode()
    if kind == "rtf":
        return rtf(r"{\info{\title X}{\author " + name + r"}{\operator Ed}}Rain.")
    package = (
        f'<package><metadata><creator>{name}</creator></metadata><manifest><item id="a" '
        'href="p0.xhtml"/></manifest><spine><itemref idref="a"/></spine></package>'
    )
    return epub("<p>Rain.</p>", **{"book/a.opf": package})


@pytest.mark.parametrize("kind", ["docx", "odt", "fodt", "rtf", "epub"])
def test_the_author_is_read_unless_it_is_a_placeholder(save, kind):
    placeholders = ["python-docx", "Microsoft Office User", "Unknown", "Owner", "user1", " "]
    for name in ["Zoë Orme", "Ann Dell", *placeholders]:
        read = read_foreign(save(with_author(kind, name), f"a.{kind}"))
        assert read.author == ("" if name in placeholders else name)
        assert read.pieces[0].text == "Rain."


def test_damaged_properties_do_not_stop_an_import(save):
    data = zipped({"word/document.xml": paragraph("Rain."), "docProps/core.xml": "<core"})
    assert read_foreign(save(data, "a.docx")).pieces[0].text == "Rain."


def in_rtf(text):
    return "".join(c if c.isascii() else f"\\u{ord(c)}?" for c in text)


MIXED = "Ann לעולם לא, 绝不 “Bo”"
BY_SCRIPT = (
    '<style:style style:name="T" style:family="text"><style:text-properties '
    'style:font-style-complex="italic" style:font-weight-asian="700"/></style:style>'
)


@pytest.mark.parametrize(
    "data",
    [
        odt(f'<text:p><text:span text:style-name="T">{MIXED}</text:span></text:p>', BY_SCRIPT),
        rtf(r"{\rtlch\ai\dbch\ab\ltrch " + in_rtf(MIXED) + "}"),
    ],
    ids=["odt", "rtf"],
)
def test_emphasis_for_one_script_is_on_that_script_alone(imported, data):
    story = imported(data)
    assert [words.strip() for words in with_style(story, "italic")] == ["לעולם לא,"]
    assert [words.strip() for words in with_style(story, "bold")] == ["绝不"]
    assert story.report["kept"] == {}


def test_a_notice_after_a_colon_is_no_chapter(imported):
    def large(words):
        return paragraph(run(words, '<sz val="56"/>'), '<jc val="center"/>')

    story = imported(docx(
        large("the quay"), PROSE, PROSE, "On the wall was painted:", large("No boats after dark!"),
        PROSE, large("the wreck"), PROSE,
    ))  # fmt: skip
    assert headings(story) == [("chapter", "the quay"), ("chapter", "the wreck")]


def test_hidden_text_in_a_footnote_is_not_printed_with_it(imported):
    note = paragraph(run("See ") + run("Tides", "<i/>") + run(" He lies.", "<vanish/>"))
    story = imported(docx(
        paragraph(run("Rain.") + '<r><footnoteReference id="1"/></r>'),
        footnotes=f'<footnote id="1">{note}</footnote>',
    ))  # fmt: skip
    assert comments(story) == [("Rain.", "He lies."), ("Rain.", "† See *Tides*")]


def test_every_part_of_a_very_long_footnote_is_a_footnote(save):
    words = " ".join(f"w{number}" for number in range(6000))
    text = read_foreign(save(f"Rain.[^1]\n\n[^1]: {words}".encode(), "a.md")).pieces[0].text
    assert {span.style for span in spans_of(text)} == {"footnote"}
    assert sum(len(span.value) for span in spans_of(text)) == len(words)
