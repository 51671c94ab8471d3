"""Front and back matter and the book's details: in the outline, in exports and in imports."""

import io
import shutil
import subprocess
import zipfile
from contextlib import closing
from dataclasses import replace

import docx
import pytest
from lxml import etree

from taleloom.app.context.reading import book_end
from taleloom.app.formats.exporting import exported
from taleloom.app.formats.write.designs import DESIGNS
from taleloom.app.formats.write.manuscript import Manuscript
from taleloom.app.formats.write.options import ExportOptions
from taleloom.app.formats.write.sections import sections_of
from taleloom.app.language.matter import KINDS
from taleloom.app.saving.keys import EXPORT_CHOICES
from taleloom.app.story.derived.counting import book_words
from taleloom.app.story.editing import formatting, rearranging
from taleloom.app.story.editing.matter import add_matter, matter_of, set_matter
from taleloom.app.story.files.picture_files import read_picture
from taleloom.app.story.notes.details import Details, details_of, set_details
from taleloom.app.story.outline.cards import Card
from taleloom.app.story.story import Story
from taleloom.backends.system.errors import TaleloomError
from tests.support.books import comment_on
from tests.support.foreign import png

PROSE = "The river rose all night, and nobody at the weir would speak of it."
BOOK = (
    f"# Part One\n\n## Chapter 1: Weir\n\nAll is water.\n\n—Thales\n\n{PROSE}\n\nNO ENTRY\n\n"
    f"* * *\n\n{PROSE}\n\n## Chapter 2\n\n{PROSE}"
)
DETAILS = Details(
    author="Ann & <Orme>",
    subtitle="A <Tale>",
    series="Weirs & Co",
    number="2",
    publisher="Lane <Press>",
    ebook_isbn="978-0-306-40615-7",
    rights="All rights & more",
    description="It <rises>.\nIt falls.",
)
WRITTEN = [kind for kind in KINDS if kind not in ("half-title", "title", "contents")]


@pytest.fixture
def book(home, story):
    story.type(0, 0, BOOK)
    for words, look in [("All is water.\n\n—Thales", "epigraph"), ("NO ENTRY", "centred")]:
        at = story.text.index(words)
        formatting.set_look(story, at, at + len(words), look)
    for kind in reversed(KINDS):
        add_matter(story, kind, "Zebra words." if kind in WRITTEN else None)
    set_details(story, DETAILS)
    return story


def kinds_of(story):
    return [entry.card.matter for entry in matter_of(story)]


def imported(cli, data, suffix, tmp_path):
    (source := tmp_path / f"in.{suffix}").write_bytes(data)
    cli.json("import", source, tmp_path / "in.tale")
    return closing(Story(tmp_path / "in.tale"))


def test_each_kind_takes_its_usual_place_outside_the_parts(book):
    assert [entry.card.matter for entry in book.entries()] == [*KINDS[:7], "", *KINDS[7:]]
    rearranging.add_cards(book, "chapter", [Card(title="Ice")])
    assert book.entries()[7].children[-1].title == "Ice"
    with pytest.raises(TaleloomError, match="front or back matter"):
        rearranging.merge(book, book.entries()[8])


def test_matter_is_not_counted_read_or_submitted(book, cli, llama):
    assert book_words(book.entries()) == len(BOOK.replace("#", "").replace("*", "").split())
    end = book_end(book)
    assert book.text[:end].endswith(PROSE)
    book.sync()
    read = str(cli.json("context", book.path, "--model", llama))
    assert ("Zebra" in read, "would speak" in read) == (False, True)
    assert b"Zebra" not in exported(book, "koboldai")
    for is_submission in [True, False]:
        data = exported(book, "docx", options=ExportOptions(manuscript=is_submission))
        texts = [each.text for each in docx.Document(io.BytesIO(data)).paragraphs]
        assert texts.count("Zebra words.") == (0 if is_submission else len(WRITTEN))
        assert "Contents" not in texts


@pytest.mark.parametrize("kind", ["dedication", "title", "also-by"])
def test_a_text_is_replaced_as_one_step_and_has_no_headings(book, kind):
    before = book.text
    for text in ["", "Book Two\nChapter 9"]:
        set_matter(book, kind, text)
    assert (kinds_of(book), len(book.entries())) == (list(KINDS), len(KINDS) + 1)
    assert "\n\nBook Two\n\nChapter 9" in book.text
    book.undo()
    if kind != "title":
        book.undo()
    assert book.text == before


def test_text_without_a_heading_stays_the_story(home, story):
    story.type(0, 0, PROSE)
    add_matter(story, "dedication", "For Osric")
    assert book_words(story.entries()) == len(PROSE.split())
    text = subprocess.check_output(["pdftotext", "-", "-"], input=exported(story, "pdf")).decode()
    assert text.index("For Osric") < text.index("The river")


@pytest.mark.parametrize("kind", ["docx", "odt", "md", "epub", "json"])
def test_matter_and_looks_come_back_in(book, cli, kind, tmp_path):
    with imported(cli, exported(book, kind), kind, tmp_path) as again:
        assert kinds_of(again) == (list(KINDS) if kind == "json" else WRITTEN)
        looks = [formatting.look_at(again, again.text.index(each)) for each in ["Thales", "ENTRY"]]
        assert looks == ["epigraph", "centred"]
        assert "Chapter 1: Weir" in again.text
        assert again.text.count("* * *") == 1
        if kind in ("json", "epub"):
            details = replace(details_of(again), cover="", ebook_isbn=DETAILS.ebook_isbn)
            assert details == DETAILS


@pytest.mark.parametrize(
    ("opening", "kinds"),
    [
        (
            "Copyright © 2020 Ann Orme\n\nAll rights reserved.\n\nFor Osric",
            ["copyright", "dedication"],
        ),
        ("To my mother,\n\nwho waited", ["dedication"]),
        ("To Osric she was always the pilot.", []),
        (f"For Osric\n\n{PROSE * 4}", []),
    ],
    ids=range(4),
)
def test_an_import_finds_matter_without_headings(home, cli, opening, kinds, tmp_path):
    text = f"{opening}\n\nChapter 1\n\n{PROSE}\n\n# Dedication\n\n{PROSE}\n\nChapter 2\n\n{PROSE}"
    data = f"{text}\n\n# ACKNOWLEDGMENTS\n\nThanks.".encode()
    with imported(cli, data, "md", tmp_path) as story:
        assert kinds_of(story) == [*kinds, "acknowledgements"]
    assert cli.json("import", tmp_path / "in.md", tmp_path / "in.tale")["suggestions"] == 0


@pytest.mark.parametrize("is_described", [True, False])
def test_an_epub_has_the_details_the_landmarks_and_true_claims(book, is_described):
    mark = book.add_picture(read_picture(png()))
    book.type(book_end(book), book_end(book), f"\n\n{mark}")
    set_details(book, replace(DETAILS, pictures={mark: 'A "weir"' * is_described}))
    with zipfile.ZipFile(io.BytesIO(exported(book, "epub", "Salt"))) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    metadata = etree.fromstring(parts["book/package.opf"])[0]
    said = [(each.get("property") or etree.QName(each).localname, each.text) for each in metadata]
    assert {
        ("identifier", "urn:isbn:9780306406157"), ("title", "A <Tale>"),
        ("creator", DETAILS.author),
        ("belongs-to-collection", "Weirs & Co"), ("group-position", "2"),
        ("publisher", "Lane <Press>"), ("description", DETAILS.description),
        ("schema:accessModeSufficient", "textual" if is_described else "textual,visual"),
    } <= set(said)  # fmt: skip
    assert (("schema:accessibilityFeature", "alternativeText") in said) == is_described
    assert (b'alt="A &quot;weir&quot;"' in b"".join(parts.values())) == is_described
    contents, landmarks = etree.fromstring(parts["book/contents.xhtml"]).iter("{*}nav")
    assert [item[0].text for item in contents.find("{*}ol")][-5:-2] == [
        "Part One", "Afterword", "Acknowledgements",
    ]  # fmt: skip
    kinds = {link.get("{http://www.idpf.org/2007/ops}type") for link in landmarks.iter("{*}a")}
    assert {"toc", "titlepage", "bodymatter", "copyright-page", "acknowledgments"} <= kinds


@pytest.mark.skipif(not shutil.which("epubcheck"), reason="needs epubcheck")
@pytest.mark.parametrize(
    "design", ["ornate", *(pytest.param(each, marks=pytest.mark.full) for each in DESIGNS)]
)
def test_epubcheck_has_no_warning(book, design, tmp_path):
    comment_on(book, "Zebra", "A note.", kind="footnote")
    (path := tmp_path / "a.epub").write_bytes(
        exported(book, "epub", "A", ExportOptions(design=design))
    )
    command = ["java", "-jar", shutil.which("epubcheck"), "--failonwarnings", path]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_commands(home, story, cli, tmp_path):
    story.type(0, 0, BOOK)
    story.store(EXPORT_CHOICES, {"author": "Ann Orme"})  # as format 2 has it
    story.close()
    path = story.path
    cli.json("matter", path, "Acknowledgments", "--text", "Thanks.")
    pages = cli.json("matter", path, "copyright")["matter"]
    assert [(each["kind"], "Ann Orme" in each["text"]) for each in pages] == [
        ("copyright", True), ("acknowledgements", False),
    ]  # fmt: skip
    assert len(cli.json("matter", path, "copyright", "--delete")["matter"]) == 1
    assert cli.json("matter", path, "story", "--entry", 4)["matter"] == []
    assert "no matter called index" in cli.refusal("matter", path, "index")

    (cover := tmp_path / "cover.png").write_bytes(png())
    told = cli.json("details", path, "--isbn", "ISBN-13: 978 0 306 40615 7", "--cover", cover)
    assert (told["isbn"], told["cover"], told["author"]) == ("978 0 306 40615 7", True, "Ann Orme")
    assert "not an ISBN" in cli.refusal("details", path, "--isbn", "12", "--series", "A")
    cover.unlink()
    cli.json("library", path, "--clean-copy", tmp_path / "clean.tale")
    cli.json("export", tmp_path / "clean.tale", "--output", tmp_path / "a.epub")
    with zipfile.ZipFile(tmp_path / "a.epub") as archive:
        assert archive.read("book/cover.png") == read_picture(png()).data
        assert b"Ann Orme" in archive.read("book/package.opf")


def test_titles_that_are_typed_in_a_list_of_books_are_no_headings(home, story):
    story.type(0, 0, BOOK)
    add_matter(story, "also-by")
    for letter in "The Weir\n\nBook Two\n\nEpilogue\n\nAct II":
        story.type(story.length, story.length, letter)
    assert [entry.title for entry in story.entries()] == ["Part One", "Also By"]
    assert not any(each.is_headed for each in story.entries()[1].children)


def test_an_epigraph_begins_below_its_heading(home, story):
    story.type(0, 0, f"Chapter 1\n\n{PROSE}")
    at = formatting.add_epigraph(story, 0)
    story.type(at, at, "All is water.")
    assert story.text == f"Chapter 1\n\nAll is water.\n\n{PROSE}"
    looks = [formatting.look_at(story, place) for place in [0, at, story.length - 1]]
    assert looks == ["chapter", "epigraph", "body"]


def test_a_new_copyright_page_and_the_title_follow_the_details(home, story, tmp_path):
    story.type(0, 0, BOOK)
    add_matter(story, "copyright")
    set_details(story, Details(title="Salt", author="Ann Orme", rights="CC BY 4.0"))
    story.sync()
    with closing(Story(shutil.copy(story.path, tmp_path / "v2.tale"))) as copy:
        text = subprocess.check_output(
            ["pdftotext", "-", "-"], input=exported(copy, "pdf")
        ).decode()
    assert text.casefold().startswith("salt")
    assert (text.count("Ann Orme"), text.count("CC BY"), "reserved" in text) == (2, 1, False)


@pytest.mark.parametrize(("publisher", "is_added"), [("Tor", True), ("Weir Books", False)])
def test_the_publisher_joins_a_copyright_page_that_does_not_name_it(story, publisher, is_added):
    story.type(0, 0, BOOK)
    add_matter(story, "copyright", "© Victoria Orme, for WEIR BOOKS. ISBN 9780306406157")
    set_details(story, Details(publisher=publisher))
    sections = sections_of(Manuscript.of(story, "Salt"), "978-0-306-40615-7")
    (page,) = (each for each in sections if each.kind == "copyright")
    assert [each.text for each in page.paragraphs[1:]] == [publisher] * is_added
