import os
import subprocess
import sys
from contextlib import closing

import pytest

from taleloom.app.saving import keys
from taleloom.app.saving.keys import BEAT
from taleloom.app.story.files import library
from taleloom.app.story.files.backups import back_up
from taleloom.app.story.notes.details import Details, details_of, set_details
from taleloom.app.story.story import Story
from taleloom.app.tools.sequels import follow

TEXT = "Odile barred the door."


@pytest.mark.skipif(sys.platform != "linux", reason="looks into freedesktop.org's trash")
def test_a_deleted_story_is_in_the_trash_with_its_backups(story, cli, tmp_path):
    story.type(0, 0, TEXT)
    library.note_opened(story.path)
    back_up(story)
    assert "is open" in cli.refusal("library", story.path, "--delete")
    story.close()
    command = [sys.executable, "-m", "taleloom.ui.cli", "library", story.path, "--delete"]
    places = {"HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path / "data")}
    subprocess.run(command, env=os.environ | places, check=True)
    assert library.all_stories() == []
    trash = tmp_path / "data/Trash/files"
    assert len([*trash.rglob("*.tale")]) == 2
    assert cli.json("export", trash / story.path.name)["text"] == TEXT


def test_only_an_untitled_story_with_nothing_in_it_is_forgotten(home):
    paths = [library.free_path(title) for title in ["Untitled", "Untitled 2", "Named"]]
    for path, text in zip(paths, ["", "Rain.", ""], strict=True):
        (story := Story(path)).type(0, 0, text)
        story.close()
        library.forget_if_unused(path)
    assert [path.exists() for path in paths] == [False, True, True]


@pytest.mark.parametrize("content", [b"", b"half a story"])
def test_a_damaged_story_can_be_deleted_but_no_other_file(story, cli, monkeypatch, content):
    monkeypatch.setattr("send2trash.send2trash", (trashed := []).extend)
    story.close()
    story.path.write_bytes(content)
    (other := story.path.with_suffix(".txt")).write_bytes(content)
    assert "not a Taleloom story" in cli.refusal("library", other, "--delete")
    cli.json("library", story.path, "--delete")
    assert trashed == [str(story.path)]


def test_an_untitled_story_with_only_a_beat_is_kept(home):
    (story := Story(path := library.free_path("Untitled"))).store(BEAT, "A gull screams.")
    story.close()
    library.forget_if_unused(path)
    assert path.exists()


@pytest.mark.parametrize(
    ("key", "value"),
    [
        (keys.DETAILS, {"description": "A blurb."}),
        (keys.BOOK_BEFORE, {"path": "one.tale"}),
        (keys.UNADDED_CARDS, "One: They meet."),
        (keys.NEXT_EXCHANGE_ID, 2),
        (keys.DICTIONARY, ["Orme"]),
    ],
)
def test_an_untitled_story_with_work_that_has_no_step_is_kept(key, value):
    path = library.free_path(library.UNTITLED)
    with closing(Story(path)) as story:
        story.store(key, value)
    library.forget_if_unused(path)
    assert path.exists()


def test_a_sequel_takes_over_the_details_that_it_lacks(story, tmp_path):
    with closing(Story(tmp_path / "one.tale")) as first:
        set_details(
            first, Details("One", "Ann Orme", series="Fenwick", number="1", publisher="Weir")
        )
    set_details(story, Details("Two", publisher="Lock"))
    follow(story, first.path)
    assert details_of(story) == Details(
        "Two", "Ann Orme", series="Fenwick", number="2", publisher="Lock"
    )
