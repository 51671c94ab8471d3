"""Scrivener and novelWriter projects, and folders of chapters."""

import re

import pytest

from taleloom.app.formats.exporting import exported
from taleloom.app.formats.read.detect import read_foreign
from taleloom.app.formats.write.options import ExportOptions
from taleloom.app.story.content.pictures import marks_in
from taleloom.app.story.files.library import title_of
from taleloom.app.story.notes.details import details_of
from taleloom.app.story.notes.noting import research_of
from taleloom.app.story.outline.cards import Card
from taleloom.app.story.outline.entries import all_of
from taleloom.backends.system.errors import TaleloomError
from tests.support import documents
from tests.support.documents import comments, docx, headings, rtf, with_style, write_all
from tests.support.foreign import png, zipped


def cards(story):
    return [entry.card for entry in all_of(story.entries()) if entry.card != Card()]


def as_version_2(files, ids=r'ID="\1"'):
    endings = {"content.": ".", "synopsis.": "_synopsis.", "notes.": "_notes."}
    renamed = {
        re.sub(r"Data/(\w)/(\w+\.)", lambda m: f"Docs/{m[1]}{endings[m[2]]}", name): content
        for name, content in files.items()
    }
    return renamed | {"Tide.scrivx": re.sub(r'UUID="(\w)"', ids, files["Tide.scrivx"])}


@pytest.mark.parametrize("way", ["folder", "file", "backup", "version 2", "version 2.7"])
def test_scrivener(imported, tmp_path, way):
    files = documents.scrivener()
    older = {
        "version 2": as_version_2(files),
        "version 2.7": as_version_2(files, r'ID="\1" UUID="0A1B-\1"'),
    }
    folder = write_all(tmp_path / "Tide.scriv", older.get(way, files))
    backup = zipped({f"Tide.scriv/{name}": content for name, content in files.items()})
    story = imported(
        {"file": folder / "Tide.scrivx", "backup": backup}.get(way, folder), "Tide.zip"
    )
    assert story.text == (
        "# Water\n\n## The Weir\n\nOsric woke.\n\nCome home.\n\n* * *\n\nHe dreamt.\n\n"
        "## The Mill\n\nShe ran the mill."
    )
    assert headings(story) == [("part", "Water"), ("chapter", "The Weir"), ("chapter", "The Mill")]
    assert cards(story) == [
        Card("The weir breaks."), Card("He wakes.", "First Draft", title="Dawn"),
        Card(left_out=True, title="Cut"),
    ]  # fmt: skip
    assert comments(story) == [
        ("Osric", "Check the date."), ("woke.", "Too early?"),
        ("the mill", "† Built in 1802."),
    ]  # fmt: skip
    assert with_style(story, "italic") + with_style(story, "quote") == ["woke", "Come home.\n"]
    assert list(research_of(story).values()) == ["Research / Sluices\n\nThey are of oak."]
    assert title_of(story) == "Tide"
    assert story.report["warnings"] == [
        "Left in the source file: Map.",
        "Kept but not used, from the file: the trash.",
    ]
    assert story.report["kept"] == {"the trash": ["Old\n\nThrown away."]}
    source = tmp_path / "Tide.zip" if way == "backup" else folder
    assert story.report["source_path"] == str(source.resolve())
    assert ("source_digest" in story.report) == (way == "backup")


@pytest.mark.parametrize("is_old", [False, True])
def test_scriveners_linked_pictures(imported, tmp_path, is_old):
    (outside := tmp_path / "outside.png").write_bytes(png("red"))
    files = documents.scrivener()
    files["Tide.scrivx"] = files["Tide.scrivx"].replace("PDF", "Image")
    files["Files/Data/M/content.png"] = png()
    files["Files/Data/C/content.comments"] = "<Comments/>"
    files["Files/Data/C/content.rtf"] = rtf(
        r"\{$SCRImageLink[w:9;h:9]=$PROJECT://M.png\}\par "
        rf"She \{{$SCRImageLink[w:9,h:9]={outside.as_posix()}\}}{{\i ran}}."
    )
    story = imported(write_all(tmp_path / "a.scriv", as_version_2(files) if is_old else files))
    (mark,) = marks_in(story.text)
    assert story.text.endswith(f"## The Mill\n\n{mark}\n\nShe ran.")
    assert story.picture(mark).media_type == "image/png"
    assert with_style(story, "italic") == ["woke", "ran"]
    assert "unreadable: outside.png." in story.warnings
    assert "Map" not in story.warnings
    assert "not imported" not in story.warnings


def test_scriveners_project_notes_and_comments_without_a_place(imported, tmp_path):
    files = documents.scrivener() | {
        "Files/ProjectNotes/index.xml": '<N><Note ID="10"><Title>General</Title></Note></N>',
        "Files/ProjectNotes/Note-10.rtf": rtf("End at sea."),
        "Files/Data/C/content.rtf": rtf("She ran."),
    }
    story = imported(write_all(tmp_path / "a.scriv", files))
    assert "Project notes / General\n\nEnd at sea." in research_of(story).values()
    assert ["Built in 1802."] in story.report["kept"].values()


def test_scriveners_keywords_and_snapshots(imported, tmp_path):
    files = documents.scrivener() | {"Snapshots/A.snapshots/1.rtf": rtf("Osric slept.")}
    keywords = '<Keywords><Keyword ID="4"><Title>flood</Title></Keyword></Keywords><Binder>'
    binder = files["Tide.scrivx"].replace("<Binder>", keywords)
    files["Tide.scrivx"] = binder.replace(
        "Dawn</Title>", "Dawn</Title><Keywords><KeywordID>4</KeywordID></Keywords>"
    )
    story = imported(write_all(tmp_path / "a.scriv", files))
    assert comments(story)[0] == ("Osric", "Keywords: flood\nCheck the date.")
    assert "Left in the source file: Map, snapshots." in story.warnings


def test_a_draft_without_text_is_named(imported, tmp_path):
    files = {"Tide.scrivx": documents.scrivener()["Tide.scrivx"]}
    assert "No text was found" in imported(write_all(tmp_path / "a.scriv", files)).warnings


def test_novelwriters_markup_does_not_become_prose(imported, tmp_path):
    files = documents.novelwriter()
    name = next(name for name, text in files.items() if "She ran" in text)
    files[name] = (
        "## The _Old_ Mill\n\nShe ==ran==.[footnote:a] [field:textWords]\n\n"
        "%Footnote.a: A _small_ [b]note[/b].\n"
    )
    story = imported(write_all(tmp_path / "project", files))
    assert story.text.endswith("## The Old Mill\n\nShe ran.")
    assert comments(story)[-1] == ("ran.", "† A *small* **note**.")
    assert "textWords" in story.warnings
    assert "not imported" not in story.warnings


def test_a_folder_around_projects(imported, tmp_path):
    write_all(tmp_path / "books/Tide.scriv", documents.scrivener())
    assert "Osric woke." in imported(tmp_path / "books").text
    write_all(tmp_path / "books", {"list.txt": "Eggs."})
    with pytest.raises(TaleloomError, match=r"Open Tide\.scriv/Tide\.scrivx"):
        read_foreign(tmp_path / "books")
    write_all(tmp_path / "books/Salt", documents.novelwriter())
    with pytest.raises(TaleloomError, match="it holds 2 projects"):
        read_foreign(tmp_path / "books")


def test_a_folder_that_is_left_out_keeps_what_is_in_it(imported, tmp_path):
    files = documents.scrivener()
    files["Tide.scrivx"] = files["Tide.scrivx"].replace(
        "Weir</Title><MetaData><IncludeInCompile>Yes", "Weir</Title><MetaData><IncludeInCompile>No"
    )
    files["Files/Data/W/content.rtf"] = rtf("A plan.")
    printed = exported(imported(write_all(tmp_path / "a.scriv", files)), "txt").decode()
    assert ["A plan." in printed, "Osric woke." in printed, "dreamt" in printed] == [
        False,
        True,
        False,
    ]


def test_novelwriter(imported, tmp_path):
    story = imported(write_all(tmp_path / "project", documents.novelwriter()))
    assert story.text == (
        "## The Weir\n\nOsric woke, unwilling.\n\nCome home.\n\n* * *\n\nHe dreamt.\n\n"
        "## The Mill\n\n- She ran."
    )
    assert cards(story) == [
        Card("The weir breaks.", "New"), Card("He wakes.", "New", title="Dawn"),
        Card("", "New", True, "Cut"), Card("", "New"),
    ]  # fmt: skip
    assert with_style(story, "italic") + with_style(story, "bold") == ["woke", "will"]
    assert [words for _, words in comments(story)] == [
        "@pov: Osric",
        "Too early?",
        "† At five.",
    ]
    assert list(research_of(story).values()) == ["People / Osric\n\n# Osric\n\nA keeper."]
    assert title_of(story) == "Tide"


def test_a_folder_of_chapters(imported, tmp_path):
    story = imported(write_all(tmp_path / "Tide", {
        "10 - The Sea.docx": docx("Last."),
        "2_The_Mill.txt": "The Mill\r\n\r\nZoë ran.".encode("utf-16"),
        "1.md": "# The Weir\n\nShe *woke*.\n\n## Noon\n\n![](art/a.png)", "3 Ice.rtf": rtf("Cold."),
        "4 Unwritten.txt": "", "art/a.png": png(), ".git/a.txt": "No.", "~$a.docx": "No.",
    }))  # fmt: skip
    assert headings(story) == [
        ("chapter", "The Weir"), ("scene", "Noon"), ("chapter", "The Mill"), ("chapter", "Ice"),
        ("chapter", "Unwritten"), ("chapter", "The Sea"),
    ]  # fmt: skip
    assert (story.text.count("The Mill"), with_style(story, "italic")) == (1, ["woke"])
    assert story.warnings == "Files that are not read as chapters: a.png."


@pytest.mark.parametrize(
    "names",
    [
        ["Prologue", "Chapter One", "Chapter Two", "Chapter Three", "Chapter Four", "Epilogue"],
        ["IV", "V", "IX", "X"],
        ["ch2", "ch10", "CH11"],
    ],
)
def test_the_order_of_chapters(imported, tmp_path, names):
    story = imported(write_all(tmp_path / "a", {f"{name}.txt": "Rain." for name in names}))
    assert [title for _, title in headings(story)] == names


def test_folders_of_scenes_as_manuskript_keeps_them(imported, tmp_path):
    story = imported(write_all(tmp_path / "a", {
        "MANUSKRIPT": "1", "world.opml": '<opml><body><outline name="Weir"/></body></opml>',
        "outline/0-W/folder.txt": "title:          The Weir\nID:             1\n",
        "outline/0-W/0-a.md": "title: Dawn\nID: 2\nsummaryFull: He wakes,\n  and goes.\n\n\nOne.",
        "outline/0-W/1-b.md": "title: Cut\nID: 3\ncompile: 0\n\n\nTwo.",
        "outline/1-The_Mill/0-c.txt": "Three.",
    }))  # fmt: skip
    assert story.text == "## The Weir\n\nOne.\n\n* * *\n\nTwo.\n\n## The Mill\n\nThree."
    assert cards(story)[:2] == [
        Card("He wakes,\nand goes.", title="Dawn"),
        Card("", "", True, "Cut"),
    ]
    assert list(research_of(story).values()) == ["World / Weir\n\nWeir"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.png": png()}, "no manuscript in it"),
        (
            {"1.txt": "Rain.", "2.docx": docx("A.")[:-40]},
            "in 2.docx, it is a ZIP file that is damaged",
        ),
        (documents.scrivener() | {"Files/Data/B/content.rtf": r"{\rtf1 He"}, "in “Cut”, its RTF"),
        ({"a.scrivx": "<ScrivenerProject><Binder>"}, "a.scrivx is damaged"),
        ({"nwProject.nwx": "<novelWriterXML/>"}, "novelWriter project without documents"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_document(tmp_path, files, message):
    with pytest.raises(TaleloomError, match=message):
        read_foreign(write_all(tmp_path / "a", files))


@pytest.mark.parametrize("kind", ["scrivener", "novelwriter", "epub"])
def test_the_author_is_remembered_for_the_export(imported, tmp_path, kind):
    named = "<ProjectProperties><FullName>Ann\n Orme</FullName></ProjectProperties><Binder>"
    if kind == "epub":
        source = exported(imported(b"Rain.", "a.txt"), "epub", "Salt", ExportOptions("Ann Orme"))
    else:
        main = next(iter(files := getattr(documents, kind)()))
        files[main] = files[main].replace("<Binder>", named)
        files[main] = files[main].replace("<project>", "<project><author>Ann Orme</author>")
        source = write_all(tmp_path / "Tide.scriv", files)
    assert details_of(imported(source, "salt.epub")).author == "Ann Orme"
