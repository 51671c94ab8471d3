"""Lore that holds from a place in the book on."""

from contextlib import closing
from random import Random

import pytest

from taleloom.app.context.excerpt import excerpt_of
from taleloom.app.settings.groups import LoreEntry
from taleloom.app.story.derived.standing_lore import lore_at, named_at
from taleloom.app.story.derived.withholding import withheld
from taleloom.app.story.editing import rearranging
from taleloom.app.story.notes.comments import comments_of
from taleloom.app.story.notes.lore_changes import add_change
from taleloom.app.story.notes.noting import change_lore
from taleloom.app.story.outline.cards import Card
from taleloom.app.story.outline.entries import entry_at
from taleloom.app.story.story import Story

CHAPTERS = 6


def word(number):
    return f"turn{number}"


def plant(story):
    """Writes chapters that each reveal one secret, after a word of their own."""
    chapters = (f"Chapter {n}\n\nOdile rowed, {word(n)} and slept.\n\n" for n in range(1, CHAPTERS))
    story.type(0, 0, "".join(chapters))
    for number in range(1, CHAPTERS):
        id_ = change_lore(story, None, LoreEntry(text=word(number), constant=True, secret=True))
        start = story.text.index(word(number))
        add_change(story, id_, start, start + len(word(number)), "")


@pytest.mark.parametrize("seed", range(12))
def test_no_context_holds_lore_from_after_its_cursor(story, seed):
    plant(story)
    planted = story.history.current
    random = Random(seed)
    for _ in range(12):
        entries = story.entries()
        entry = random.choice(entries)
        match random.choice(["move", "move", "cut", "leave out", "undo", "type"]):
            case "move" if not entry.is_left_out:
                places = [each.start for each in entries if not each.is_left_out]
                rearranging.move(story, entry, random.choice(places))
            case "cut" if len(entries) > 2:
                rearranging.delete(story, entry)
            case "leave out":
                rearranging.set_card(story, entry, Card(left_out=True))
            case "undo" if story.history.current != planted:
                story.undo()
            case "type" if (at := story.text.find("rowed", entry.start)) > 0:
                story.type(at, at, "far ")
        for cursor in random.sample(range(story.length + 1), 8):
            if entry_at(story.entries(), cursor).is_left_out:
                continue
            places = {word(n): story.text.find(word(n)) for n in range(1, CHAPTERS)}
            passed = {
                text
                for text, place in places.items()
                if 0 <= place <= cursor - len(text)
                if not entry_at(story.entries(), place).is_left_out
            }
            assert {each.text for each in excerpt_of(story, cursor, 2048).lore} == passed


def test_a_name_shows_its_entry_as_it_stands_there(story):
    story.type(0, 0, "Odile swam. She drowned. Odile was mourned.")
    id_ = change_lore(story, None, LoreEntry("Odile", text="She lives."))
    add_change(story, id_, 16, 23, "She is dead.")
    assert [named_at(story, at)[id_].text for at in [2, 27]] == ["She lives.", "She is dead."]
    assert not named_at(story, 8)
    assert not comments_of(story)


@pytest.mark.parametrize("way", ["json", "clean copy"])
def test_changes_keep_their_entries_in_another_story(cli, tmp_path, way):
    path, copy = tmp_path / "a.tale", tmp_path / "b.tale"
    with closing(Story(path)) as story:
        plant(story)
        change_lore(story, 1, None)
    if way == "json":
        cli.run("export", path, "--output", tmp_path / "a.json")
        cli.run("import", tmp_path / "a.json", copy)
    else:
        cli.run("library", path, "--clean-copy", copy)
    with closing(Story(copy)) as story:
        known = lore_at(story, story.text.index(word(4)), [])
        assert [entry.text for entry in known.values()] == [word(2), word(3)]


def known_at_the_end(story):
    return [entry.text for entry in lore_at(story, story.length, withheld(story)).values()]


def test_a_change_outlasts_a_new_title_and_the_original_of_a_copy(story):
    story.type(0, 0, "Chapter 1\n\nRain.\n\nChapter 2\n\n")
    id_ = change_lore(story, None, LoreEntry(text="Told.", secret=True))
    add_change(story, id_, story.length - 3, story.length - 2, "")
    rearranging.retitle(story, story.entries()[1], "Chapter 2: Fog")
    rearranging.duplicate(story, story.entries()[1])
    rearranging.delete(story, story.entries()[1])
    assert known_at_the_end(story) == ["Told."]


def test_a_change_at_a_break_moves_with_its_scene(story):
    story.type(0, 0, "Chapter 1\n\nRain.\n\n* * *\n\nFog.\n")
    id_ = change_lore(story, None, LoreEntry(text="Told.", secret=True))
    end = story.text.rindex("*") + 1
    add_change(story, id_, end - 1, end, "")
    first, second = story.entries()[0].scenes
    rearranging.move(story, second, first.start)
    assert lore_at(story, story.text.index("Rain"), [])


def test_a_change_never_slips_into_another_chapter(story):
    story.type(0, 0, "Chapter 1\n\nRain.\n\nChapter 2\n\nFog.\n\nChapter 3\n\nSun.")
    id_ = change_lore(story, None, LoreEntry(text="Told.", secret=True))
    start = story.text.index("Fog.")
    add_change(story, id_, start, start + 4, "")
    entry = story.entries()[1]
    story.type(entry.start, entry.end, "")
    assert not known_at_the_end(story)
    story.undo()
    rearranging.set_card(story, story.entries()[1], Card(left_out=True))
    story.type(start, start + 4, "")
    assert not known_at_the_end(story)
