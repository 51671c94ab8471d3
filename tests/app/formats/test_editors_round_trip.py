import json
import os
import re
import shutil
import subprocess
import zipfile
from contextlib import closing
from pathlib import Path
from random import Random

import pytest

from taleloom.app.formats.exporting import exported
from taleloom.app.story.derived.pointing import find_span, numbered_entry
from taleloom.app.story.editing import arranging, rearranging
from taleloom.app.story.editing.renaming import Renaming
from taleloom.app.story.notes import comments
from taleloom.app.story.story import Story
from taleloom.app.story.suggestions.deciding import all_accepted
from taleloom.app.story.suggestions.proposing import Proposed, propose
from taleloom.app.text.styled import Span, Styled
from taleloom.backends.system.notices import showing_notices
from tests.support.desk import CHAPTERS, TEXT, rewritten, tracked
from tests.support.documents import whole_text
from tests.support.revising import Vocabulary, merged_into, revised, scribbled


def by_pandoc(path, how):
    command = ["pandoc", f"--track-changes={how}", "--wrap=none", "--to=plain", str(path)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize("without", [[], ["docProps/custom.xml"]])
def test_a_file_is_merged_although_the_writer_has_gone_on(desk, without):
    def edit(xml):
        return tracked(tracked(xml, "cat", "dog"), "bishop", "dean").replace("harbour", "sea")

    back = rewritten(desk.send(), "back.docx", edit, without)
    with desk.opened() as story:
        story.type(*find_span(story, "bishop"), "vicar")
        story.type(*find_span(story, "kettle"), "old kettle")
        arranging.change_card(story, numbered_entry(story, "3"), synopsis="A visit.")
        rearranging.move(story, numbered_entry(story, "3"), 0)
        mine = story.text
    result = desk.bring(back)
    assert (result["suggestions"], result["clashes"], desk.text) == (3, 1, mine)
    assert [each[:2] for each in desk.suggestions] == [
        ("vicar", "dean"),
        ("cat", "dog"),
        ("harbour", "sea"),
    ]
    names = [each["name"] for each in desk.cli.json("snapshot", desk.path)["snapshots"]]
    assert names == ["Sent as sent.docx", "Before back.docx"]
    first, second, _ = desk.cli.json("suggestions", desk.path)["suggestions"]
    assert (mine[second["start"] :][:3], second["author"], second["time"][:10]) == (
        "cat",
        "Ann Lee",
        "2027-01-05",
    )
    desk.cli.json("suggestions", desk.path, "--refuse", first["id"], "--accept", "all")
    assert desk.text == mine.replace("cat", "dog").replace("harbour", "sea")
    assert desk.bring(back)["suggestions"] == 0
    assert desk.cli.json("outline", desk.path)["chapters"][0]["synopsis"] == "A visit."


def test_two_readers_keep_their_names_and_share_what_both_changed(desk):
    sent = desk.send()
    for name, word in [("Ann", "dog"), ("Tom", "fox")]:

        def edit(xml, name=name, word=word):
            return tracked(tracked(xml, "cat", word, name), "twice", "thrice", name)

        desk.bring(rewritten(sent, f"{name}.docx", edit))
    expected = [("cat", "dog", "Ann"), ("cat", "fox", "Tom"), ("twice", "thrice", "Ann")]
    assert sorted(desk.suggestions) == expected


def test_chapters_that_a_file_lacks_and_left_out_text_stay_as_they_are(desk):
    desk.cli.json("outline", desk.path, "--entry", "2.1", "--leave-out")
    sent = desk.send("sent.docx", "--chapters", "2")
    result = desk.bring(rewritten(sent, "back.docx", lambda xml: tracked(xml, "rose", "crept")))
    assert (result["absent"], desk.suggestions) == (
        ["Chapter 1", "Chapter 3"],
        [("rose", "crept", "Ann Lee")],
    )


def test_a_chapter_whose_deletion_is_tracked_is_a_suggestion(desk, tmp_path):
    shutil.copy(desk.path, tmp_path / "copy.tale")
    desk.send()
    with closing(Story(tmp_path / "copy.tale")) as copy:
        propose(copy, [Proposed.replacing(*find_span(copy, f"\n\n{CHAPTERS[1]}"), "", "Ann")])
    desk.cli.json("export", copy.path, "--for-editor", "--output", tmp_path / "back.docx")
    desk.bring(tmp_path / "back.docx")
    assert desk.suggestions == [(f"\n\n{CHAPTERS[1]}", "", "Ann")]


def test_an_unrelated_manuscript_is_refused(desk, tmp_path):
    (tmp_path / "other.txt").write_text(
        "Call me Ishmael. Some years ago, never mind how long precisely."
    )
    status, _, error = desk.cli.run("import", tmp_path / "other.txt", desk.path)
    assert (status, "little in common" in error, desk.text, desk.suggestions) == (2, True, TEXT, [])


@pytest.mark.parametrize("suffix", ["docx", "odt"])
def test_only_shared_comments_go_out_and_threads_come_back(desk, tmp_path, suffix):
    desk.cli.json("comments", desk.path, "--on", "cat", "--text", "Too cosy?")
    desk.cli.json("comments", desk.path, "--on", "Rain", "--text", "zqprivate")
    desk.cli.json("comments", desk.path, "--share", "1")
    sent = desk.send(f"sent.{suffix}")
    with zipfile.ZipFile(sent) as archive:
        assert not any(b"zqprivate" in archive.read(name) for name in archive.namelist())
    assert desk.bring(sent)["comments"] == 0
    theirs = tmp_path / "theirs.tale"
    desk.cli.json("import", sent, theirs)
    desk.cli.json(
        "comments", theirs, "--reply", "1", "--text", "No.\nKeep it <b>.", "--resolve", "1"
    )
    desk.cli.json("comments", theirs, "--on", "bishop", "--text", "Who?")
    back = tmp_path / f"back.{suffix}"
    desk.cli.json("export", theirs, "--comments", "--author", "Ann Lee", "--output", back)
    assert [desk.bring(back)["comments"] for _ in range(2)] == [2, 0]
    first, _, last = desk.comments
    (reply,) = first["replies"]
    assert (first["author"], first["resolved"]) == ("", True)
    assert (reply["author"], reply["text"], bool(reply["time"])) == (
        "Ann Lee",
        "No.\nKeep it <b>.",
        True,
    )
    assert (last["on"], last["author"], last["resolved"]) == ("bishop", "Ann Lee", False)
    desk.cli.json("comments", desk.path, "--delete", last["id"])
    assert desk.bring(back)["comments"] == 0


@pytest.mark.parametrize("suffix", ["docx", "odt"])
def test_open_suggestions_go_out_as_tracked_changes(cli, story, imported, tmp_path, suffix):
    story.close()
    for seed in range(10):
        chance = Random(seed)
        vocabulary = Vocabulary(chance)
        base = revised([vocabulary.paragraph("b", least=12) for _ in range(6)])
        theirs = scribbled(chance, base, vocabulary, "x")
        with closing(Story(story.path)) as own:
            own.go_to(0)
            own.type(0, 0, base)
            merged_into(own, base, theirs)
        sent = tmp_path / f"{seed}.{suffix}"
        cli.json("export", story.path, "--for-editor", "--output", sent)
        assert cli.json("import", sent, story.path)["suggestions"] == 0, seed
        again = imported(sent)
        assert (again.text, all_accepted(whole_text(again))) == (base, theirs), seed
        for how, expected in [("accept", theirs), ("reject", base)] if suffix == "docx" else []:
            # pandoc puts a space where it joins two paragraphs.
            assert (
                by_pandoc(sent, how).replace(" ", "").split() == expected.replace(" ", "").split()
            )


def test_a_suggested_emphasis_goes_out_and_comes_back(desk, imported):
    with desk.opened() as story:
        italic = Styled("cat", [Span(0, 3, "italic")])
        propose(story, [Proposed.replacing(*find_span(story, "cat"), italic, "Ann")])
    again = imported(desk.send())
    italics = [
        [s[:2] for s in text.spans if s.style == "italic"]
        for text in [whole_text(again), all_accepted(whole_text(again))]
    ]
    assert italics == [[], [(15, 18)]]


def test_a_changed_footnote_comes_as_a_comment(desk, tmp_path):
    desk.cli.json("footnotes", desk.path, "--on", "mat", "--text", "Of *straw*.")
    theirs = tmp_path / "theirs.tale"
    desk.cli.json("import", desk.send(), theirs)
    desk.cli.json("footnotes", theirs, "--change", "1", "--text", "Of rushes.")
    desk.cli.json("export", theirs, "--output", tmp_path / "back.docx")
    desk.bring(tmp_path / "back.docx")
    assert [(each["on"], "Of rushes." in each["text"]) for each in desk.comments] == [("mat", True)]
    assert [each["text"] for each in desk.cli.json("footnotes", desk.path)["footnotes"]] == [
        "Of *straw*."
    ]


def test_pandocs_own_files_of_tracked_changes(imported):
    """TALELOOM_PANDOC names the folder `test/docx` of pandoc's source."""
    if not (folder := os.environ.get("TALELOOM_PANDOC")):
        pytest.skip("pandoc's source is not at hand")
    paths = [*Path(folder).glob("track_changes*.docx"), *Path(folder).glob("paragraph_ins*.docx")]
    assert len(paths) >= 4
    for path in paths:
        story = imported(path)
        for how, text in [("reject", story.text), ("accept", all_accepted(whole_text(story)))]:
            paragraphs = [" ".join(each.split()) for each in text.split("\n\n")]
            assert paragraphs == by_pandoc(path, how).strip().split("\n\n"), (path.name, how)


@pytest.mark.full
@pytest.mark.parametrize(
    ("out", "back"), [("docx", "docx"), ("odt", "odt"), ("docx", "odt"), ("odt", "docx")]
)
def test_a_file_that_is_edited_in_libreoffice_comes_back(desk, imported, tmp_path, out, back):
    with desk.opened() as story:
        propose(story, [Proposed.replacing(*find_span(story, "lamps"), "candles", "Tom")])
        own = comments.add_comment(story, *find_span(story, "kettle"), "Too cosy?")
        comments.change_comment(story, own, is_shared=True)
        comments.reply_to(story, own, "Or not?")
        comments.add_comment(story, *find_span(story, "wall"), "Of *granite*.", kind="footnote")
    steps = [
        ["replace", "cat", "dog"],
        ["delete", "boiled.", 1],
        ["replace", "purred", "snored"],
        ["italic", "tide", ""],
        ["split", "were lit.", ""],
        ["untracked", "twice", "thrice"],
        ["comment", "bishop", "Who?"],
    ]
    returned = tmp_path / f"back.{back}"
    (tmp_path / "profile").mkdir()
    script = Path(__file__).parents[2] / "support/edit_in_libreoffice.py"
    command = [script, desk.send(f"sent.{out}"), returned, tmp_path / "profile", json.dumps(steps)]
    subprocess.run(["/usr/bin/python3", *command], check=True, timeout=240)
    desk.bring(returned)
    assert desk.suggestions == [
        ("cat", "dog", "Ann Lee"),
        ("\n\nIt purred", " It snored" if back == "docx" else "It snored", "Ann Lee"),  # as pandoc
        ("tide", "tide", "Ann Lee"),
        ("lamps", "candles", "Tom"),
        (" ", "\n\n", "Ann Lee"),
        ("twice", "thrice", "Ann Lee"),
    ]
    listed = [(each["on"], each["author"], len(each["replies"])) for each in desk.comments]
    assert listed == [("kettle", "", 1), ("bishop", "Ann Lee", 0)]
    assert re.sub(" +", " ", imported(returned).text) == TEXT.replace("twice", "thrice")


def test_a_name_that_was_changed_while_the_file_was_away_does_not_come_back(desk):
    with desk.opened() as story:
        story.type(story.length, story.length, "\n\nAt dusk Rose rose from the bench.")
    sent = desk.send()
    back = rewritten(
        sent,
        "back.docx",
        lambda xml: tracked(xml, "bishop", "uncle of Rose").replace("bench.", "bench. Rose wept."),
    )
    with desk.opened() as story:
        Renaming(story, "Rose", "Odile").apply()
    result = desk.bring(back)
    assert (result["suggestions"], result["clashes"]) == (2, 1)
    assert [each[1].strip() for each in desk.suggestions] == ["uncle of Odile", "Rose wept."]
    assert desk.bring(back)["suggestions"] == 0


def test_a_book_for_readers_tells_of_open_suggestions(desk, tmp_path):
    with desk.opened() as story:
        propose(story, [Proposed.replacing(*find_span(story, "bishop"), "dean", "Ed")])
        told = []
        with showing_notices(told.append):
            exported(story, "epub")
    assert "The book keeps your own text at 1 open suggestion." in told
