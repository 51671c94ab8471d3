"""A clean copy holds the book, and no byte of what was deleted or kept private."""

from contextlib import closing

from taleloom.app.saving.keys import BEAT, IMPORT_REPORTS
from taleloom.app.settings.groups import LoreEntry, Notes
from taleloom.app.story.content.pictures import StoredPicture, marks_in
from taleloom.app.story.editing import rearranging
from taleloom.app.story.editing.formatting import toggle_emphasis
from taleloom.app.story.notes.comments import add_comment
from taleloom.app.story.notes.noting import change_lore, change_notes, change_research
from taleloom.app.story.outline.cards import Card
from taleloom.app.story.story import Story


def test_only_the_book_and_its_notes_are_in_the_file(story, cli, tmp_path):
    shown = story.add_picture(StoredPicture("image/png", b"a map"))
    story.add_picture(StoredPicture("image/png", b"SECRET picture"))
    story.type(0, 0, f"# One\nOdile rowed. SECRET cut.\n{shown}\n# Two\nSECRET scene.\n")
    start = story.text.index(" SECRET cut.")
    story.type(start, start + len(" SECRET cut."), "")
    toggle_emphasis(story, 6, 11, "italic")
    add_comment(story, 6, 11, "SECRET comment")
    add_comment(story, 12, 17, "Badly.", kind="footnote")
    change_research(story, None, "SECRET research")
    change_notes(story, Notes(memory="SECRET old memory"))
    change_notes(story, Notes(memory="She cannot swim."))
    change_lore(story, change_lore(story, None, LoreEntry(text="SECRET lore")), None)
    change_lore(story, None, LoreEntry(name="Odile"))
    story.store(BEAT, "SECRET beat")
    story.store(IMPORT_REPORTS, [{"kept": {"deleted": ["SECRET deletion"]}}])
    rearranging.set_card(story, story.entries()[0], Card("She rows.", summary="SECRET summary"))
    rearranging.set_card(story, story.entries()[1], Card("SECRET plan", left_out=True))
    story.close()
    before = story.path.read_bytes()

    (listed,) = cli.json("library", story.path, "--clean-copy", tmp_path / "gift.tale")["stories"]

    assert story.path.read_bytes() == before
    assert b"SECRET" not in (tmp_path / "gift.tale").read_bytes()
    gift = cli.json("export", listed["path"])
    assert "*Odile* rowed" in gift["markdown"]
    assert (gift["comments"], [each["text"] for each in gift["footnotes"]]) == ([], ["Badly."])
    assert [(entry["title"], entry["synopsis"]) for entry in gift["outline"]] == [
        ("One", "She rows.")
    ]
    assert (gift["title"], gift["memory"]) == ("Saltmarsh", "She cannot swim.")
    assert [entry["name"] for entry in gift["lore"]] == ["Odile"]
    with closing(Story(tmp_path / "gift.tale")) as opened:
        assert [opened.picture(mark).data for mark in marks_in(opened.text)] == [b"a map"]


def test_it_replaces_no_file(story, cli, tmp_path):
    story.close()
    assert "already exists" in cli.refusal("library", story.path, "--clean-copy", story.path)
    assert ".tale" in cli.refusal("library", story.path, "--clean-copy", tmp_path / "gift.docx")


def test_it_has_the_cards_of_the_book_and_none_of_deleted_text(story, cli, tmp_path):
    story.type(0, 0, "# One\n\nCut.\n\n* * *\n\nKept.\n\n* * *\n\nJoined.\n\n# Two\n\nGone.")
    cards = [Card(left_out=True), Card("She rows."), Card("SECRET of a deleted break")]
    for index, card in enumerate(cards):
        rearranging.set_card(story, story.entries()[0].scenes[index], card)
    rearranging.set_card(story, story.entries()[1].scenes[0], Card("SECRET of a deleted scene"))
    for words in ["Gone.", "* * *"]:
        start = story.text.rindex(words)
        story.type(start, start + len(words), "")
    cli.json("library", story.path, "--clean-copy", gift := tmp_path / "gift.tale")
    assert b"SECRET" not in gift.read_bytes()
    (scene,) = cli.json("outline", gift)["chapters"][0]["scenes"]
    assert scene["synopsis"] == "She rows."
