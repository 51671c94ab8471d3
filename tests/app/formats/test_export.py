"""Exports, as independent programs read them."""

import json
import shutil
import subprocess
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taleloom.app.formats.exporting import exported
from taleloom.app.formats.importing import make_story
from taleloom.app.formats.read.detect import read_foreign
from taleloom.app.formats.write.manuscript import Manuscript
from taleloom.app.settings.groups import LoreEntry, Notes
from taleloom.app.story.files.picture_files import read_picture
from taleloom.app.story.history.steps import Edit
from taleloom.app.story.story import Story
from taleloom.app.text.styled import joined
from tests.support.books import comment_on, random_book
from tests.support.foreign import png

TITLE = 'Salt & <Marsh> "1"'
MARKUP = [
    "*not italic* _nor this_ `nor code` ~~nor struck~~ ^nor^ $x$ @her",
    "<b>bold</b> &amp; <!-- gone --> ]]> <script>alert(1)</script>",
    "[a link](x.html) ![a picture](x.png) [^1] {.class} back\\slash\\",
    "> She opens the door.", "- a dash", "+ a plus", "1. one", "12) twelve", "a) first",
    "--", "==", "(a) first", "(1) one",
    "* a star", "```", "| a | b |", "#hash", "#### deep", ": defined", "霧の港🕯 “Café”",
]  # fmt: skip


@pytest.fixture
def book(story):
    mark = story.add_picture(read_picture(png()))
    lines = [
        "Before.",
        "# One & <Only> #",
        *MARKUP,
        mark,
        "## A Scene",
        f"See {mark} it.\x0c",
        "Chapter 2",
        "End.\U0010fff0",
    ]
    story.type(0, 0, "\n".join(lines))
    return story


def blocks_by_pandoc(data, kind):
    """Anything that pandoc takes for markup shows as its name in capitals."""
    found = subprocess.run(
        ["pandoc", "-f", kind, "-t", "json"], input=data, capture_output=True, check=True
    )

    def words(inlines):
        plain = {"Space": " ", "Span": ""}
        return "".join(
            i["c"] if i["t"] == "Str" else plain.get(i["t"], i["t"].upper()) for i in inlines
        )

    blocks = [
        (b["c"][0], words(b["c"][2]))
        if b["t"] == "Header"
        else (0, words(b["c"]))
        if b["t"] == "Para"
        else b
        for b in json.loads(found.stdout)["blocks"]
    ]
    blocks = blocks[kind == "epub" :]  # its cover
    return [block for block in blocks if block not in [(0, ""), (0, TITLE), (1, TITLE)]]


@pytest.mark.parametrize(
    ("kind", "reader"),
    [
        ("md", "commonmark"),
        ("md", "gfm"),
        ("md", "markdown-smart"),
        ("docx", "docx"),
        ("odt", "odt"),
        ("epub", "epub"),
    ],
)
def test_chapters_and_pictures_are_carried_and_markup_stays_text(book, kind, reader):
    assert blocks_by_pandoc(exported(book, kind, TITLE), reader) == [
        (0, "Before."), (1, "One & <Only> #"), *((0, line) for line in MARKUP), (0, "IMAGE"),
        (2, "A Scene"), (0, "See IMAGE it."), (1, "Chapter 2"), (0, "End."),
    ]  # fmt: skip


@pytest.mark.parametrize("is_empty", [False, pytest.param(True, marks=pytest.mark.full)])
def test_epubcheck(book, tmp_path, is_empty):
    book.type(
        book.length, book.length, joined(p for n in range(5) for p in ("\n\n", random_book(n)))
    )
    comment_on(book, "Before", "<Long> before.\nAnd after.", kind="footnote")
    if is_empty:
        book.type(0, book.length, "")
    (tmp_path / "a.epub").write_bytes(exported(book, "epub", TITLE))
    jar = shutil.which("epubcheck")  # Debian's command is the jar itself
    command = [
        "java",
        "-XX:TieredStopAtLevel=1",
        "-jar",
        jar,
        "--failonwarnings",
        tmp_path / "a.epub",
    ]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, "0 errors / 0 warnings" in result.stdout) == (0, True), result.stderr


@pytest.mark.parametrize("kind", ["md", "docx"])
def test_a_manuscript_comes_back(book, imported, kind):
    again = imported(exported(book, kind), f"a.{kind}")
    assert Manuscript.of(again, TITLE).paragraphs == Manuscript.of(book, TITLE).paragraphs


def test_formats_without_pictures_drop_the_marks(story):
    mark = story.add_picture(read_picture(png()))
    story.type(0, 0, "One.")
    for text in [f"{mark}\n", f"Two.\n{mark}", "\n\nThree."]:
        story.go_to(story.propose(story.history.current, "write", Edit(story.length, "", text)).id)
    story.set_lore(None, LoreEntry(text=f"Mira{mark}"))
    ours, theirs = (json.loads(exported(story, kind)) for kind in ["json", "koboldai"])
    assert exported(story, "txt").decode() == ours["text"] == "One.\nTwo.\nThree."
    assert [theirs["prompt"], *theirs["actions"]] == ["One.", "\n", "Two.\n", "Three."]
    assert ours["lore"][0]["text"] == theirs["worldinfo"][0]["content"] == "Mira"


def test_wrapped_lines_are_one_paragraph_and_verse_is_not(story):
    wrapped = ["The ferry turned toward the far shore, and nobody on board said a", "word of it."]
    verse = ["Fifteen men on the dead man's chest, and a long way home,", "Yo-ho-ho!"]
    story.type(0, 0, "\n".join(verse))
    assert [p.text for p in Manuscript.of(story, "").paragraphs] == verse
    story.type(0, story.length, "\n".join([*wrapped, "", *wrapped, "", "Yo-ho,", "and ho!"]))
    paragraphs = [p.text for p in Manuscript.of(story, "").paragraphs]
    assert paragraphs == [" ".join(wrapped)] * 2 + ["Yo-ho,", "and ho!"]


TEXTS = st.lists(
    st.sampled_from(["a", " ", "\n", ",", "é🕯", "<|b|>", "base64:", "{{user}}", "\\"]), max_size=4
).map("".join)
KEYS = st.lists(TEXTS.filter(bool), max_size=2).map(tuple)
FLAGS = ["constant", "exact_case", "substrings", "ignore_secondary_keys", "disabled"]
ENTRIES = st.builds(
    LoreEntry,
    name=TEXTS,
    keys=KEYS,
    secondary_keys=KEYS,
    text=TEXTS,
    folder=st.sampled_from(["", "A", "B"]),
    priority=st.integers(-2, 2),
    **dict.fromkeys(FLAGS, st.booleans()),
)


@settings(max_examples=60)
@given(st.lists(TEXTS.filter(bool), max_size=4), TEXTS, TEXTS, st.lists(ENTRIES, max_size=4))
def test_the_way_to_koboldai_and_back(tmp_path_factory, passages, memory, note, lore):
    folder = tmp_path_factory.mktemp("round")
    with closing(Story(folder / "a.tale")) as story:
        for text in passages:
            story.go_to(
                story.propose(story.history.current, "write", Edit(story.length, "", text)).id
            )
        story.set_notes(Notes(memory=memory, authors_note=note, note_template="(<|>)"))
        for entry in lore:
            story.set_lore(None, entry)
        (source := folder / "a.json").write_bytes(exported(story, "koboldai"))
    make_story(read_foreign(source), source, folder / "b.tale")
    with closing(Story(folder / "b.tale")) as again:
        assert [passage.text for passage in again.passages.items] == passages
        assert (again.notes.memory, again.notes.authors_note, again.notes.note_template) == (
            memory,
            note,
            "(<|>)",
        )
        assert list(again.lore.values()) == [
            e for e in lore if e.text or e.name or e.keys or e.secondary_keys
        ]


def test_koboldai_gets_the_fields_that_it_needs(story):
    story.type(0, 0, "Café.")
    story.set_lore(None, LoreEntry(keys=("bell", "tower"), text="Loose."))
    story.set_lore(None, LoreEntry(keys=("Mira",), secondary_keys=("dusk",), folder="People"))
    saved = json.loads(exported(story, "koboldai").decode("ascii"))
    assert [saved[name] for name in ["gamestarted", "prompt", "memory", "actions"]] == [
        True,
        "Café.",
        "",
        [],
    ]
    rows = [(row["key"], row["selective"], row["folder"]) for row in saved["worldinfo"]]
    assert rows == [("Mira", True, 1), ("bell, tower", False, None)]
    assert (saved["wifolders_d"]["1"]["name"], saved["wifolders_l"]) == ("People", [1])
