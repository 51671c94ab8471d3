"""A PDF for a printer, as poppler reads it back."""

import io
import re
import subprocess
from itertools import product
from random import Random
from typing import NamedTuple

import pytest
from lxml import etree
from PIL import Image

from taleloom.app.formats.exporting import exported
from taleloom.app.formats.write.designs import DESIGNS
from taleloom.app.formats.write.options import ExportOptions
from taleloom.app.story.editing.matter import add_matter
from taleloom.app.story.editing.rearranging import set_card
from taleloom.app.story.files.picture_files import read_picture
from taleloom.app.story.notes.details import Details, set_details
from taleloom.app.story.outline.cards import Card
from taleloom.backends.system.notices import showing_notices
from tests.support.books import comment_on

TITLE, AUTHOR = "Salt and Ice", "Ann Orme"
TRIMS = {
    "5x8": (5, 8),
    "5.25x8": (5.25, 8),
    "5.5x8.5": (5.5, 8.5),
    "6x9": (6, 9),
    "a5": (5.83, 8.27),
}
CHAPTERS = ["The Sluice", "Flood", "Thaw", "Low Water"]
WORDS = "the river rose all night and no one at that weir would speak of it to her".split()  # noqa: SIM905
ISBN = "978-0-306-40615-7"


class Line(NamedTuple):
    text: str
    left: float
    right: float
    top: float
    bottom: float


def paragraph(chance):
    """Its only capital begins it, and its only stop ends it."""
    return "Then " + " ".join(chance.choices(WORDS, k=chance.randint(3, 110))) + "."


@pytest.fixture
def book(home, story):
    chance = Random(3)
    blocks = []
    for number, title in enumerate(CHAPTERS, 1):
        blocks += [
            f"Chapter {number}: {title}",
            *(paragraph(chance) for _ in range(25 + 7 * number)),
        ]
    story.type(0, 0, "\n\n".join(blocks))
    set_details(story, Details(author=AUTHOR, isbn=ISBN))
    add_matter(story, "acknowledgements", "Thanks to the pilots.")
    add_matter(story, "dedication", "For Osric")
    add_matter(story, "foreword", "A word before.")
    return story


def run(*command, data):
    return subprocess.run(command, input=data, capture_output=True, check=True).stdout


def printed(story, **options):
    with showing_notices((notices := []).append):
        pdf = exported(story, "pdf", TITLE, ExportOptions(for_printer=True, **options))
    return pdf, " ".join(notices)


def pages_of(pdf):
    """Gives each page's lines from the top down."""
    root = etree.fromstring(run("pdftotext", "-bbox", "-", "-", data=pdf))
    pages = []
    for page in root.iter("{*}page"):
        rows = {}
        for word in page:
            box = [float(word.get(name)) for name in ["xMin", "xMax", "yMin", "yMax"]]
            row = next((key for key in rows if abs(key - box[3]) < 4), box[3])
            rows.setdefault(row, []).append((*box, word.text))
        pages.append([line_of(sorted(words)) for _, words in sorted(rows.items())])
    return pages


def line_of(words):
    lefts, rights, tops, bottoms, texts = zip(*words, strict=True)
    return Line(" ".join(texts), min(lefts), max(rights), min(tops), max(bottoms))


def has(page, words):
    return words.casefold() in " ".join(line.text for line in page).casefold()


def margins(pages, width):
    """Gives the least inside and outside margins of rectos and of versos, in inches."""
    found = []
    for is_verso in [0, 1] if any(pages[1::2]) else [0]:
        lines = [line for page in pages[is_verso::2] for line in page]
        sides = [
            min(line.left for line in lines) / 72,
            width - max(line.right for line in lines) / 72,
        ]
        found.append(sides[::-1] if is_verso else sides)
    return found


@pytest.mark.parametrize(("paper", "design"), list(product(TRIMS, DESIGNS)))
def test_every_trim_and_design_keeps_the_printers_rules(book, paper, design):
    pdf, told = printed(book, paper=paper, design=design)
    pages = pages_of(pdf)
    width, height = TRIMS[paper]
    about = run("pdfinfo", "-", data=pdf).decode()
    size = re.search(r"Page size: +([\d.]+) x ([\d.]+)", about).groups()
    assert [float(each) / 72 for each in size] == pytest.approx([width, height], abs=0.01)
    assert len(pages) % 2 == 0
    assert f"{len(pages) * 0.002252:.3f} in" in told
    assert not re.search("^(Title|Author|CreationDate):", about, re.MULTILINE)
    fonts = run("pdffonts", "-", data=pdf).decode().splitlines()[2:]
    assert {line.split()[-5] for line in fonts} == {"yes"}

    recto, verso = margins(pages, width)
    assert recto[0] > recto[1] >= 0.49
    assert verso[0] > verso[1] >= 0.49
    if design != "large":  # whose lines are ragged
        assert recto == pytest.approx(verso, abs=0.02)
    lines = [line for page in pages for line in page]
    assert min(line.top for line in lines) > 0.4 * 72
    assert max(line.bottom for line in lines) < (height - 0.4) * 72

    half_title, blank, title, imprint, dedication, _, contents = pages[:7]
    assert (has(half_title, TITLE), blank, has(title, AUTHOR)) == (True, [], True)
    assert (has(imprint, ISBN), [line.text for line in dedication]) == (True, ["For Osric"])
    assert contents[-1].text == "vii"
    first = next(at for at, page in enumerate(pages) if at > 8 and has(page, "Chapter 1"))
    assert (has(pages[first - 2], "A word before"), pages[first - 1]) == (True, [])
    assert re.fullmatch("[ixv]+", pages[first - 2][-1].text)
    listed = " ".join(line.text for page in pages[6 : first - 2] for line in page)

    chapter = ""
    for index, page in enumerate(pages[first:], first):
        if not page:
            assert index % 2 == 1
            continue
        assert page[-1].text == str(index - first + 1)
        if has(page[:1], "Chapter") or has(page[:1], "Acknowledgements"):
            assert index % 2 == 0
            chapter = page[1].text if has(page[:1], "Chapter") else page[0].text
            assert f"{chapter} {page[-1].text}" in listed
        else:
            assert page[0].text.casefold() == (AUTHOR if index % 2 else chapter).casefold()
            assert page[1].text.startswith("Then") or not page[1].text.endswith(".")
        assert page[-2].text.endswith(".") or not page[-2].text.startswith("Then")
    assert chapter == "Acknowledgements"


@pytest.mark.parametrize("design", DESIGNS)
def test_no_letter_is_lost_and_all_is_plain_black_without_links(book, design):
    comment_on(book, "Then", "A note.", kind="footnote")
    pdf, _ = printed(book, design=design)
    said = "".join(run("pdftotext", "-raw", "-", "-", data=pdf).decode().casefold().split())
    assert "anote." in said
    assert said.count("weir") + said.count("we-ir") == book.text.count("weir")
    assert not re.search(rb"/Annots|/Outlines|/ICCBased|/SMask", pdf)
    drawn = run("pdftops", "-", "-", data=pdf).decode("latin-1").partition("%%EndSetup")[2]
    assert set(re.findall(r"^\[([\d. ]+)\] [sS][cC]$", drawn, re.MULTILINE)) - {"0"} == {"0 0 0 1"}


@pytest.mark.parametrize(
    ("chapters", "least"), [(80, 0.5), (160, 0.625), (260, 0.75), (360, 0.875)]
)
def test_the_gutter_follows_the_page_count(home, story, chapters, least):
    story.type(0, 0, "".join(f"Chapter {n + 1}\n\n{'a ' * 60}\n\n" for n in range(chapters)))
    pages = pages_of(printed(story, paper="6x9")[0])
    assert len(pages) == 2 * chapters + 4
    ((inside, outside),) = margins(pages, 6)
    assert (inside >= least + 0.12, outside >= 0.49) == (True, True)


def test_pictures_keep_their_dots_lose_transparency_and_are_named_if_coarse(home, story):
    marks = []
    for mode, size in [("RGB", (2400, 1600)), ("RGBA", (300, 200))]:
        Image.new(mode, size, (200, 0, 0, 100)[: len(mode)]).save(file := io.BytesIO(), "png")
        marks.append(story.add_picture(read_picture(file.getvalue())))
    story.type(0, 0, f"Chapter 1\n\n{marks[0]}\n\nChapter 2: Ice\n\n{marks[1]}")
    pdf, told = printed(story)
    rows = [
        line.split() for line in run("pdfimages", "-list", "-", data=pdf).decode().splitlines()[2:]
    ]
    assert [(row[2], row[3], int(row[12]) >= 300) for row in rows] == [
        ("image", "2400", True), ("image", "300", False),
    ]  # fmt: skip
    assert f"too coarse: picture 2, in “Chapter 2: Ice”, has {rows[1][12]} dpi." in told


def test_a_page_that_is_left_out_is_not_made(book):
    add_matter(book, "contents")
    (entry,) = (each for each in book.entries() if each.card.matter == "contents")
    set_card(book, entry, Card(matter="contents", left_out=True))
    assert not any(has(page, "Contents") for page in pages_of(printed(book)[0]))


def test_the_command_gives_the_spine_and_refuses_what_cannot_be_printed(book, cli, tmp_path):
    book.sync()
    output = tmp_path / "a.pdf"
    flags = ["export", book.path, "--print", "--output", output]
    done = cli.json(*flags, "--paper", "5.5x8.5", "--isbn", "9781861972712")
    pages = pages_of(output.read_bytes())
    assert (done["pages"], has(pages[3], "ISBN 9781861972712")) == (len(pages), True)
    assert done["spine_inches"]["cream"] == pytest.approx(len(pages) * 0.0025)
    assert "not an ISBN" in cli.refusal(*flags, "--isbn", "9781861972713")
    assert "not for both" in cli.refusal(*flags, "--manuscript")
    assert "is for pdf" in cli.refusal(*flags, "--format", "epub")
