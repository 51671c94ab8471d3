"""Facts that disagree. Where a passage names one person, a stand-in takes the model's place."""

import re

import pytest

from taleloom.app import api
from taleloom.app.checking.clashes.answers import Answers
from taleloom.app.checking.clashes.pairs import ask_about_facts, clashes_in
from taleloom.app.checking.clashes.statements import lore_texts
from taleloom.app.checking.prose import Prose
from taleloom.app.settings.groups import LoreEntry
from taleloom.app.story.editing.rearranging import set_card
from taleloom.app.story.notes.lore_changes import add_change
from taleloom.app.story.outline.cards import Card
from taleloom.backends.system.errors import Cancelled, TaleloomError
from taleloom.backends.system.progress import ignore_progress

CAST = "Then Odile said so, and Osric said no, and Mr. Brown said nothing. " * 3
BETWEEN = "The river rose all night, and nobody at the weir would speak of it. " * 3


@pytest.fixture
def loaded(home, llama):
    return api.open_model(llama)


class FirstChoice:
    def __init__(self):
        self.count = 0

    def __call__(self, request):
        self.count += 1
        first = request.grammar.partition("|")[0]
        return re.sub(r"\\x\{(\w+)\}", lambda code: chr(int(code[1], 16)), first)


def clashes(loaded, story, ask=None):
    prose = Prose.of(story, "en")
    lore = lore_texts(story)
    answers = Answers(story.path)
    ask_about_facts(loaded, ask or FirstChoice(), prose, lore, answers, ignore_progress)
    return list(clashes_in(prose, lore, Answers(story.path)))


def write(story, *paragraphs):
    story.type(0, 0, f"\n\n{BETWEEN}\n\n".join([CAST, *paragraphs]))


@pytest.mark.parametrize(
    ("first", "second", "clash"),
    [
        ("Odile had grey eyes.", "Odile’s eyes were a deep brown.", True),
        ("Odile had hazel eyes.", "Odile shut her green eyes.", False),
        ("Odile had dark blue eyes.", "Odile shut her dark eyes.", True),
        ("Odile had blue eyes.", "Odile’s eyes were not brown.", False),
        ("Odile had blue eyes.", "Osric had brown eyes.", False),
        ("Odile had red hair.", "Odile wore a black hat, and let down her hair.", False),
        ("Mr. Brown’s hair was fair.", "Mr. Brown’s hair was wet.", False),
        ("Odile was seven-and-twenty.", "Odile was in her fortieth year.", True),
        ("Odile was 27 years old.", "Odile was thirty.", False),
        ("Odile was thirty.", "Odile had sailed when she was fourteen.", False),
        ("Odile was thirty.", "At five Odile made tea.", False),
        ("Odile was an only child.", "Odile wrote to her two brothers.", True),
        ("Odile had three sisters.", "Odile wrote to her two sisters.", False),
        ("Osric was a cousin of Odile.", "Odile kissed her brother Osric.", True),
        ("Odile was Osric’s sister.", "Odile kissed her brother Osric.", False),
        ("Osric was drowned in May.", "Osric opened the door.", True),
        ("Osric opened the door.", "Osric was drowned in May.", False),
        ("Osric died in May.", "“Osric opened that door once,” she said.", False),
        ("Osric watched, and the fire died.", "Osric opened the door.", False),
    ],
)
def test_only_sentences_that_disagree_are_found(loaded, story, first, second, clash):
    write(story, first, second)
    found = [(each.other, story.text[each.start : each.end]) for each in clashes(loaded, story)]
    assert found == [(first, second)] * clash


def test_lore_counts_as_it_stands_at_the_place(loaded, story):
    write(story, "Odile combed her red hair.", "She dyed it.", "Odile cut her red hair.")
    id_ = story.set_lore(None, LoreEntry(name="Odile", text="A pilot. She has red hair."))
    assert not clashes(loaded, story)
    at = story.text.index("dyed")
    add_change(story, id_, at, at + 4, "A pilot. She has black hair.")
    (found,) = clashes(loaded, story)
    assert found.text == "Odile cut her red hair."
    assert "The lore of Odile says: “She has black hair.”" in found.message


def test_a_stop_keeps_the_answers_and_left_out_text_is_not_read(loaded, story):
    write(story, "Odile had grey eyes.", "Odile had blue eyes.", "* * *\n\nOdile had green eyes.")
    set_card(story, story.entries()[0].children[-1], Card(left_out=True))
    ask = FirstChoice()
    with pytest.raises(Cancelled):
        clashes(loaded, story, lambda request: None if ask.count else ask(request))
    assert len(clashes(loaded, story, ask)) == 1
    assert ask.count == 2


def test_another_language_is_refused(loaded):
    with pytest.raises(TaleloomError, match="only in a book in English"):
        ask_about_facts(loaded, None, Prose("Oui.", "fr"), [], Answers(None), ignore_progress)


def test_a_real_model_answers_the_command(home, story, smol, cli):
    write(story, "Odile had grey eyes.", "Odile had brown eyes.")
    story.sync()
    findings = cli.json("check", story.path, "--clashes", "--model", smol)["findings"]
    clashing = [each["text"] for each in findings if each["kind"] == "clash"]
    assert clashing == ["Odile had brown eyes."]
