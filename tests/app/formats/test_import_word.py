"""Word files as writers and editors leave them."""

import pytest

from taleloom.app.story.files.library import title_of
from taleloom.app.story.notes.comments import comments_of
from taleloom.app.story.suggestions.deciding import accept
from taleloom.app.story.suggestions.listing import suggestions_of
from tests.support.documents import comments, docx, headings, paragraph, run, with_style

PROSE = ["Osric slept.", "He dreamt.", "The weir was dry.", "Nobody came."]
STYLES = (
    '<style styleId="Letter"><rPr><i/></rPr></style>'
    '<style styleId="Reply"><basedOn val="Letter"/><rPr><b/></rPr></style>'
    '<style styleId="Stress"><rPr><i/></rPr></style>'
    '<style styleId="Q"><name val="Intense Quote"/><rPr><i/></rPr></style>'
    '<style styleId="H"><name val="heading 1"/><rPr><b/></rPr></style>'
    '<style styleId="Loop"><basedOn val="Loop"/></style>'
)


def styled(style, content):
    return paragraph(content, f'<pStyle val="{style}"/>')


def test_emphasis_set_directly_or_by_styles(imported):
    stress = '<rStyle val="Stress"/>'
    story = imported(docx(
        styled("H", run("The ") + run("Argo", "<i/>")),
        styled("Reply", run("Come ") + run("now", stress) + run(", do", '<b val="false"/>')),
        styled("Q", run("It is ") + run("late", '<i val="0"/>')),
        styled("Loop", run("מים", "<iCs/><rtl/>") + run(" water", "<iCs/>")),
        styles=STYLES,
    ))  # fmt: skip
    assert with_style(story, "italic") == ["Argo", "Come ", ", do", "late", "מים"]
    assert (with_style(story, "bold"), with_style(story, "quote")) == (
        ["Come now"],
        ["It is late\n"],
    )


def test_every_kind_of_tracked_change_is_a_suggestion(imported):
    story = imported(docx(
        paragraph(run("The weir ") + "<del><r><delText>held</delText></r></del>",
                  "<rPr><del/></rPr>"),
        paragraph(f"<ins>{run('broke.')}</ins><moveFrom>{run(' Rain.')}</moveFrom>"),
        paragraph(f"<moveTo>{run('Rain.', '<rPrChange><rPr><i/></rPr></rPrChange>')}</moveTo>",
                  '<pPrChange><pPr><pStyle val="Heading1"/></pPr></pPrChange>'),
        paragraph("<del><r><delText>All gone.</delText></r></del>", "<rPr><del/></rPr>"),
        f"<tbl><tr><trPr><del/></trPr><tc>{paragraph('Row.')}</tc></tr></tbl>",
        "End.",
    ))  # fmt: skip
    assert story.text == "The weir held\n\nRain.\n\nAll gone.\n\nRow.\n\nEnd."
    accept(story, suggestions_of(story))
    assert (story.text, with_style(story, "italic")) == ("The weir broke.\n\nRain.\n\nEnd.", [])
    assert story.report["kept"] == {}


def test_the_text_of_deleted_rows_and_cells_is_kept_once_and_in_order(imported):
    struck = "<del><r><delText>Struck.</delText></r></del>"
    moved = f"<moveFrom>{run('Moved.')}</moveFrom>"
    inner = f"<tbl><tr><trPr><del/></trPr><tc>{paragraph('Inner.')}</tc></tr></tbl>"
    row = f"<tc>{paragraph('First.')}{paragraph(struck + moved)}{inner}</tc>"
    cells = f"<tc><tcPr><cellDel/></tcPr>{paragraph('Cell.')}</tc><tc>{paragraph('Stays.')}</tc>"
    story = imported(
        docx(
            f"<tbl><tr><trPr><del/></trPr>{row}</tr><tr>{cells}</tr></tbl>",
            paragraph(f"<moveTo>{run('Moved.')}</moveTo><del>{run('Run.')}</del>"),
            header1=paragraph("<del><r><delText>Header.</delText></r></del>"),
        )
    )
    assert story.text.split() == ["First.", "Struck.Moved.", "Inner.", "Cell.", "Stays.", "Run."]
    accept(story, suggestions_of(story))
    assert story.text == "Stays.\n\nMoved."
    assert story.report["kept"] == {"tracked deletions": ["Header."]}


def test_automatic_numbers(imported):
    def level(number, form, text):
        return f'<lvl ilvl="{number}"><numFmt val="{form}"/><lvlText val="{text}"/></lvl>'

    def item(id_, depth, words, more=""):
        return paragraph(words, f'{more}<numPr><ilvl val="{depth}"/><numId val="{id_}"/></numPr>')

    lists = [
        level(0, "upperRoman", "Part %1") + level(1, "cardinalText", "Chapter %2"),
        level(0, "decimal", "%1.")
        + level(1, "lowerLetter", "%1(%2)")
        + level(2, "bullet", "\uf0b7"),
    ]
    numbering = "".join(
        f'<abstractNum abstractNumId="{id_}">{levels}</abstractNum>'
        f'<num numId="{id_}"><abstractNumId val="{id_}"/></num>'
        for id_, levels in enumerate(lists, 1)
    )
    numbering += (
        '<num numId="3"><abstractNumId val="2"/>'
        '<lvlOverride ilvl="0"><startOverride val="7"/></lvlOverride></num>'
    )
    part, chapter = (f'<outlineLvl val="{depth}"/>' for depth in range(2))
    story = imported(docx(
        item(1, 0, "", part), item(1, 1, "", chapter), item(2, 0, "oars"), item(2, 1, "long"),
        item(2, 2, "ash"), item(2, 0, "rope"), item(2, 1, "new"), item(3, 0, "tar"),
        item(1, 1, "Salt", chapter), item(1, 0, "", part), item(1, 1, "", chapter),
        numbering=numbering,
    ))  # fmt: skip
    assert story.text.split("\n\n")[2:8] == [
        "1. oars", "1(a) long", "• ash", "2. rope", "2(a) new", "7. tar",
    ]  # fmt: skip
    assert headings(story) == [
        ("part", "Part I"), ("chapter", "Chapter One"), ("chapter", "Chapter Two Salt"),
        ("part", "Part II"), ("chapter", "Chapter One"),
    ]  # fmt: skip


def test_symbols_drop_capitals_fields_and_boxes(imported):
    box = f"<txbxContent>{paragraph('KEEP OUT, it said.')}</txbxContent>"
    field = "".join(
        f'<r><fldChar fldCharType="{step}"/></r>{after}'
        for step, after in [
            ("begin", '<r><instrText>HYPERLINK "https://example.org"</instrText></r>'),
            ("separate", run("the sign")),
            ("end", run(".")),
        ]
    )
    story = imported(docx(
        paragraph("“W", '<framePr dropCap="margin"/>'),
        paragraph(run("hy") + '<r><sym font="Symbol" char="F061"/><symEx char="1F56F"/></r>'
                  + run("J", '<rFonts ascii="Wingdings"/>') + run("?”")),
        paragraph(run("He read ") + f"<r><AlternateContent><Choice>{box}</Choice>"
                  f"<Fallback>{box}</Fallback></AlternateContent></r>" + field),
    ))  # fmt: skip
    assert story.text == "“Whyα🕯☺?”\n\nHe read the sign.\n\nKEEP OUT, it said."
    assert story.report["kept"] == {"addresses of links": ["https://example.org"]}
    assert "each box" in story.warnings


def test_comments_footnotes_and_hidden_text(imported):
    story = imported(docx(
        paragraph(run("The ") + '<commentRangeStart id="1"/>' + run("weir")),
        paragraph(run("broke") + '<commentRangeEnd id="1"/><r><commentReference id="1"/></r>'
                  + run(" at dawn.") + '<r><footnoteReference id="2"/></r>'),
        paragraph(run("He did it.", "<vanish/>"), "<rPr><vanish/></rPr>"),
        "Rain.",
        comments=f'<comment id="1" author="Ed">{paragraph("Why?")}{paragraph("Cut.")}</comment>',
        footnotes=f'<footnote id="2">{paragraph(" In May.")}</footnote>',
    ))  # fmt: skip
    assert story.text == "The weir\n\nbroke at dawn.\n\nRain."
    assert comments(story) == [
        ("weir\n\nbroke", "Why?\nCut."), ("dawn.", "He did it."), ("dawn.", "† In May."),
    ]  # fmt: skip
    assert [each.value.author for each in comments_of(story)] == ["Ed", ""]


@pytest.mark.parametrize(
    "gap",
    [
        [""],
        ["", "\xa0", ""],
        ["#"],
        ["", paragraph("❦", '<jc val="center"/>'), ""],
        ["oOo"],
        ["________"],
        [paragraph('<r><sym font="Wingdings 2" char="F061"/></r>')],
        [styled("SceneBreak", "")],
        [paragraph("", '<pBdr><bottom val="single"/></pBdr>')],
    ],
)
def test_scene_breaks_however_they_are_made(imported, gap):
    story = imported(docx(*PROSE[:2], *gap, *PROSE[2:]))
    assert story.text.split("\n\n") == [*PROSE[:2], "* * *", *PROSE[2:]]


def test_a_gap_is_judged_by_the_other_gaps(imported):
    first, second, third, last = PROSE
    spaced = paragraph(third, '<spacing before="480"/>')
    for body in [[first, "", second, "", "", third, "", last], [first, second, spaced, last]]:
        assert imported(docx(*body)).text.split("\n\n") == [first, second, "* * *", third, last]
    story = imported(docx("", "Chapter 1", "", first, second, "", "Chapter 2", "", third, last, ""))
    assert "*" not in story.text


def test_verse_and_quotations_without_styles(imported):
    lines, indent = ["The tide comes in", "And takes the stair,", "And goes."], '<ind left="720"/>'
    broken = "<r><br/></r>".join(map(run, lines))
    prose = "She sang it to herself on the way down to the water, as she always did. " * 2
    story = imported(docx(
        prose, paragraph(broken), prose, *(paragraph(line, indent) for line in lines), prose,
        paragraph("Come home.", indent), prose,
    ))  # fmt: skip
    assert with_style(story, "verse") == ["\n".join(lines) + "\n"] * 2
    assert with_style(story, "quote") == ["Come home.\n"]


def test_titles_by_their_layout(imported):
    def title(words):
        return paragraph('<r><br type="page"/></r>' + run(words, "<b/>"), '<jc val="center"/>')

    story = imported(docx(styled("Title", "Tide"), title("Weir"), *PROSE, title("Mill"), *PROSE))
    assert (title_of(story), headings(story)) == (
        "Tide",
        [("chapter", "Weir"), ("chapter", "Mill")],
    )


def test_what_cannot_be_kept_is_named(imported):
    story = imported(docx(
        paragraph(run("Do ") + run("not", '<u val="single"/>') + "<r><chart/></r>"),
        "<altChunk/>",
        styled("Heading1", "Long " * 50),
        header1=paragraph("Vane / Tide"),
    ))  # fmt: skip
    assert story.report["kept"] == {
        "headers and footers": ["Vane / Tide"],
        "paragraphs with underlining": "Do *not*",
    }
    assert all(words in story.warnings for words in ["a chart", "embedded document", "Too long"])
