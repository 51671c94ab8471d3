"""Manuskript's projects, however they are saved and whichever of their files is opened."""

import pytest

from taleloom.app.formats.read.detect import read_foreign
from taleloom.app.story.files.library import title_of
from taleloom.app.story.notes.details import details_of
from taleloom.app.story.notes.noting import research_of
from taleloom.app.story.outline.cards import Card
from taleloom.app.story.outline.entries import all_of
from taleloom.backends.system.errors import TaleloomError
from tests.support.documents import comments, with_style, write_all
from tests.support.foreign import zipped

FILES = {
    "MANUSKRIPT": "1",
    "infos.txt": "Title:          The Salt Ledger\nAuthor:         Ann Orme\n",
    "status.txt": "TODO\nFirst draft\n",
    "characters/0-Zoe.txt": "Name:    Zoë\nID:      0\nGoal:    To leave,\n         soon.\n",
    "plots.xml": '<root><plot name="Wreck"><step name="Fog" summary="Thick."/></plot></root>',
    "outline/2-The_Quay.md": "title: The Quay\nID: 1\ntype: md\nPOV: 0\nstatus: 2\n"
    "notes: Too slow?\ncompile: 2\n\n\nZoë counted *twelve*.",
    "outline/10-Cut/folder.txt": "title: Cut\nID: 2\ntype: folder\ncompile: 0\n",
    "outline/10-Cut/0-Fog.md": "title: Fog\nID: 3\ntype: md\ncompile: 2\n\n\nOsric: Hello.",
}


@pytest.mark.parametrize(
    "opened", ["a/salt.msk", "a/salt", "a/salt/MANUSKRIPT", "a", "single.msk", "backup.zip"]
)
def test_a_project(imported, tmp_path, opened):
    beside = {"salt.msk": "1"} | {f"salt/{name}": text for name, text in FILES.items()}
    write_all(tmp_path / "a", beside)
    write_all(tmp_path, {"single.msk": zipped(FILES), "backup.zip": zipped(beside)})
    story = imported(tmp_path / opened)
    assert story.text == "## The Quay\n\nZoë counted twelve.\n\n## Cut\n\nOsric: Hello."
    quay, cut = story.entries()
    assert quay.card == Card(status="First draft", point_of_view="Zoë")
    assert [entry.is_left_out for entry in all_of([cut])] == [True, True]
    assert with_style(story, "italic") == ["twelve"]
    assert comments(story) == [("The", "Too slow?")]
    assert list(research_of(story).values()) == [
        "Characters / Zoë\n\nGoal: To leave,\nsoon.",
        "Plots / Wreck\n\nWreck",
        "Plots / Wreck / Fog\n\nSummary: Thick.",
    ]
    assert title_of(story) == "The Salt Ledger"
    assert details_of(story).author == "Ann Orme"
    assert story.warnings == ""


def test_a_file_without_its_folder_names_the_folder(save):
    with pytest.raises(TaleloomError, match="a folder named “salt”, which is not beside it"):
        read_foreign(save(b"1", "salt.msk"))
