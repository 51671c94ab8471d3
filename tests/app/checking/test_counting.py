import pytest

from taleloom.app.checking import deciding
from taleloom.app.checking.checks import findings_in
from taleloom.app.checking.clashes.answers import Answers
from taleloom.app.checking.counting.habits import habits_of
from taleloom.app.checking.finding import Finding
from taleloom.app.checking.following import Followed
from taleloom.app.checking.proofreading.memory import Memory
from taleloom.app.checking.prose import Prose
from taleloom.app.language.dictionaries import speller_for
from taleloom.app.story.editing import arranging
from taleloom.app.story.history.steps import Edit


def found(text, kind, language="en"):
    findings = findings_in(Prose(text, language), None, Memory(None), [], Answers(None))
    assert all(text[each.start : each.end] == each.text for each in findings)
    return [(each.text, each.suggestion) for each in findings if each.kind == kind]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A grey sea, a grey sky and a Gray gull.", [("Gray", "Grey")]),
        ("We left to-day. I said today, and today it was.", [("to-day", "today")]),
        ("The café, the café, the cafe.", [("cafe", "café")]),
        ("I saw Katrine. " * 4 + "I saw Katrina, and both Katrines.", [("Katrina", "Katrine")]),
        ("A cold draught blew the first draft of the story off the top storey.", []),
        ("They re-cover the chair, and recover. A set-up was the setup.", []),
    ],
)
def test_the_rarer_of_two_spellings_is_a_variant(text, expected):
    assert found(text, "variant") == expected


def test_an_uncommon_word_echoes_only_nearby():
    near = "The lantern guttered in the wind, and one candle was guttering too."
    far = "The lantern guttered. " + "So it went on. " * 10 + "It guttered."
    assert found(near, "echo") == [("guttering", None)]
    assert found(far, "echo") == []
    assert found("I met Tavish and then little Tavish ran off.", "echo") == []


def test_sentences_that_open_alike_or_run_long():
    text = (
        "She ran. She fell. “She got up.” He laughed.\n\nAnd so "
        + "it went on and " * 15
        + "ended."
    )
    assert found(text, "opening") == [("She", None)]
    assert [words[:9] for words, _ in found(text, "long")] == ["And so it"]
    assert found("She ran. She fell.\n\nShe got up.", "opening") == []


def test_worn_phrases_are_found_with_their_gaps():
    text = "It was a testament to her. It was not fear, but awe. A mix often helps."
    assert found(text, "worn") == [("a testament to", None), ("but", None)]


def test_pet_words_and_phrases_are_counted(shared):
    text = (shared / "books/treasure-island.txt").read_text()[:60_000]
    text += "\n\n" + "He smirked wolfishly. She let out a shaky breath, then left. " * 7
    uses = {each.text: each.uses for each in habits_of(Prose(text, "en"))}
    assert (uses["wolfishly"], "captain" in uses, "livesey" in uses) == (7, False, False)
    assert [count for words, count in uses.items() if "shaky breath" in words] == [7]


def test_headings_names_and_left_out_text_are_not_misspelt(story):
    story.type(0, 0, "# Zzyx\n\nOrme saw Orme’s hat, Orme and teh Vrain.\n\n# Two\n\nA sekret.")
    arranging.change_card(story, story.entries()[1], left_out=True)
    findings = findings_in(
        Prose.of(story, "en"), speller_for("en"), Memory(None), [], Answers(None)
    )
    assert [each.text for each in findings if each.kind == "spelling"] == ["teh", "Vrain"]


def test_findings_follow_edits_until_their_words_change():
    text = "A grey sea, a grey sky, grey rain, a gray gull and a gray rock."
    followed = Followed()
    followed.findings = findings_in(Prose(text, "en"), None, Memory(None), [], Answers(None))
    for start, removed, inserted in [(0, "A", "One"), (41, "r", "rr"), (0, "", "So. ")]:
        followed.follow(Edit(start, removed, inserted))
        text = text[:start] + inserted + text[start + len(removed) :]
    (left,) = followed.within(text.index("gull"), len(text))
    assert left.start == text.index("gray rock")


def test_a_missing_word_is_no_finding_once_it_is_there():
    followed = Followed()
    followed.findings = [Finding(11, 17, "slip", "window", "", "the window")]
    followed.follow(Edit(11, "", "the "))
    assert list(followed.within(0, 30)) == []


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("house", "the house", (0, 0, "the ")),
        ("the the", "the", (0, 4, "")),
        (",", ",”", (1, 1, "”")),
        ("He", "“He", (0, 0, "“")),
        ("here", "there", (0, 4, "there")),
        ("of", "off", (0, 2, "off")),
    ],
)
def test_a_correction_changes_whole_words_and_no_more(old, new, expected):
    assert deciding._smallest_change(0, old, new) == expected
