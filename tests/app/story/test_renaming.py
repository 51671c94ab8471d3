from contextlib import closing
from dataclasses import replace

import pytest

from taleloom.app.settings.groups import LoreEntry
from taleloom.app.story.editing import rearranging
from taleloom.app.story.editing.renaming import Renaming
from taleloom.app.story.notes import comments, noting
from taleloom.app.story.notes.details import Details, details_of, set_details
from taleloom.app.story.outline.cards import Card
from taleloom.app.story.story import Story
from taleloom.app.story.suggestions.deciding import accept
from taleloom.app.story.suggestions.listing import suggestions_of
from taleloom.app.story.suggestions.proposing import Proposed, propose
from taleloom.app.text.styled import joined, only, styled

TEXT = "ROSE\n\n“Rose!” Rose’s aunt rose. Rosemary, Rose-Marie and 🕯Rose stayed."


def test_a_renaming_is_one_step_through_text_lore_and_notes(story, cli):
    story.type(0, 0, TEXT)
    story.set_notes(replace(story.notes, memory="Rose cannot swim.", their_name="Rose"))
    entry = LoreEntry(name="Rose", keys=("rose", "the girl"), text="Rose is nine. A rose.")
    story.set_lore(None, entry)
    story.close()
    result = cli.json("rename", story.path, "Rose", r"Ida \1")
    assert (result["changes"], [each["reason"] for each in result["left"]]) == (9, ["longer name"])
    assert cli.json("rename", story.path, "Rose", r"Ida \1", "--take", "all")["changes"] == 1
    renamed = Story(story.path)
    new = r"Ida \1"
    assert renamed.text == (
        f"IDA \\1\n\n“{new}!” {new}’s aunt rose. Rosemary, {new}-Marie and 🕯{new} stayed."
    )
    assert (renamed.notes.memory, renamed.notes.their_name) == (f"{new} cannot swim.", new)
    assert renamed.lore[1] == LoreEntry(new, (new, "the girl"), text=f"{new} is nine. A rose.")
    assert renamed.history.steps[2].description == f"Renamed: Rose to {new}"
    renamed.undo()
    renamed.undo()
    assert (renamed.text, renamed.lore[1], renamed.notes.their_name) == (TEXT, entry, "Rose")
    renamed.close()


def test_the_old_name_comes_back_from_no_suggestion_and_stays_in_no_blurb(story):
    story.type(0, 0, "She met Odile there. Odile left.")
    added = joined([" and ", styled("Odile’s", "italic"), " dog"])
    propose(
        story,
        [Proposed.replacing(13, 13, added, "Ed"), Proposed.replacing(21, 26, "Odile and I", "Ed")],
    )
    details = Details(title="Odile at Sea", description="What does Odile want?")
    set_details(story, details)
    assert Renaming(story, "Odile", "Ida").apply() == 6
    assert (details_of(story).title, details_of(story).description) == (
        "Ida at Sea",
        "What does Ida want?",
    )
    assert story.history.steps[story.history.current].description == "Renamed: Odile to Ida"
    accept(story, suggestions_of(story))
    assert story.text == "She met Ida and Ida’s dog there. Ida and I left."
    text = story.passages.styled(0, story.length)
    assert [text[span.start : span.end] for span in only(text, ["italic"]).spans] == ["Ida’s"]
    story.undo()
    story.undo()
    assert details_of(story) == details
    assert [each.new for each in suggestions_of(story)] == [added, "Odile and I"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [("Ros", "Ida", "does not occur"), ("Rose", " ", "both names"), ("Rose", "Rose", "the same")],
)
def test_a_renaming_that_is_refused_changes_nothing(story, cli, old, new, cause):
    story.type(0, 0, TEXT)
    story.close()
    assert cause in cli.refusal("rename", story.path, old, new)
    assert len(cli.json("history", story.path)["steps"]) == 1


def test_places_keep_to_their_words_through_a_large_renaming_and_its_undoing(story):
    story.type(0, 0, "".join(f"Al rows {n}. " for n in range(300)))
    for change in [Renaming(story, "Al", "Alberic").apply, story.undo]:
        before = [story.text.index(f"rows {n}.") for n in range(300)]
        with story.recording_edits() as edits:
            change()
        after = [story.text.index(f"rows {n}.") for n in range(300)]
        assert ([*map(edits.pop().shift, before)], edits) == (after, [])


def test_comments_and_cards_on_the_same_words_are_all_renamed_and_undone(story):
    story.type(0, 0, "# Ysolde\n\nYsolde kept the ledger.")
    rearranging.set_card(story, story.entries()[0], Card("Ysolde counts.", point_of_view="Ysolde"))
    comments.add_comment(story, 2, 16, "Is Ysolde too young?")
    comments.add_comment(story, 10, 33, "Ysolde was the *third* keeper.", kind="footnote")
    noting.change_research(story, None, "Ysolde is Cornish.")
    before = story.passages.styled(0, story.length)
    assert Renaming(story, "Ysolde", "Maren").apply() == 7
    assert [(story.text[c.start : c.end], c.words) for c in comments.notes_of(story)] == [
        ("Maren\n\nMaren", "Is Maren too young?"),
        ("Maren kept the ledger.", "Maren was the *third* keeper."),
    ]
    assert story.entries()[0].card == Card("Maren counts.", point_of_view="Maren")
    assert noting.research_of(story) == {1: "Maren is Cornish."}
    story.undo()
    after = story.passages.styled(0, story.length)
    assert (after, after.spans) == (before, before.spans)
    assert noting.research_of(story) == {1: "Ysolde is Cornish."}


def test_the_command_lists_what_is_left_at_its_new_place_and_takes_it_by_number(story, cli):
    story.type(0, 0, "I met Will. Will you come? So did Will. Will power is all.")
    story.set_notes(replace(story.notes, memory="Will it rain?"))
    story.close()
    result = cli.json("rename", story.path, "Will", "Tobias")
    text = "I met Tobias. Will you come? So did Tobias. Will power is all."
    assert result["changes"] == 2
    assert [(each["start"], each["text"], each["sentence"]) for each in result["left"]] == [
        (text.index("Will you"), "Will", "Will you come?"),
        (text.index("Will power"), "Will", "Will power is all."),
    ]
    assert [(each["where"], each["number"]) for each in result["left_elsewhere"]] == [("notes", 3)]
    assert cli.json("rename", story.path, "Will", "Tobias")["changes"] == 0
    assert "none of the 3" in cli.refusal("rename", story.path, "Will", "Tobias", "--take", "4")
    assert cli.json("rename", story.path, "Will", "Tobias", "--take", "2=Toby’s")["changes"] == 1
    with closing(Story(story.path)) as renamed:
        assert renamed.text == text.replace("Will power", "Toby’s power")
        assert renamed.notes.memory == "Will it rain?"


def test_a_lore_key_that_only_holds_the_common_word_is_left(story):
    story.set_lore(None, LoreEntry(keys=("rose", "rose garden", "Aunt Rose")))
    renaming = Renaming(story, "Rose", "Ida")
    renaming.apply()
    assert story.lore[1].keys == ("Ida", "rose garden", "Aunt Ida")
    assert [mention.within for mention in renaming.left] == ["rose garden"]
