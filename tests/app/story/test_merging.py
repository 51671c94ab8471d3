import re
from random import Random

import pytest

from taleloom.app.story.suggestions.deciding import accept, all_accepted, refuse
from taleloom.app.story.suggestions.listing import suggestions_of
from taleloom.app.text.styled import Span, Styled, same
from tests.support.revising import Vocabulary, merged_into, revised, revision, scribbled

SEEDS = range(120)
BASE = "It was a dark night, and the cat sat on the mat.\n\nNobody came to the door."


@pytest.fixture
def holding(story):
    """Gives the story another text, on a new branch of its history."""

    def holding(text):
        story.go_to(0)
        story.type(0, 0, text)
        return story

    with story.transaction():
        yield holding


def whole(story):
    return story.passages.styled(0, story.length)


def accept_in_any_order(story, chance):
    while left := suggestions_of(story):
        accept(story, [chance.choice(left)])


def test_changes_that_do_not_clash_all_hold(holding):
    for seed in SEEDS:
        chance = Random(seed)
        vocabulary = Vocabulary(chance)
        book = [vocabulary.paragraph("b") for _ in range(14)]
        order = chance.sample(range(14), 14)
        own = [order[:4], order[4:8]]
        sides = [revision(chance, book, vocabulary, "wx"[side], [], own[side]) for side in [0, 1]]
        gone = sides[0].deleted | sides[1].deleted
        for side, prefix in enumerate("wx"):
            places = [(i, at) for i in set(order) - gone for at in range(6 * side, 24, 12)]
            words = revision(chance, book, vocabulary, prefix, places, order).words
            sides[side].words = words
        if sides[0].move and sides[1].move:  # two moves have no one right outcome
            sides[seed % 2].move = None
        story = holding(revised(book, sides[0]))
        before = whole(story)
        found = merged_into(story, revised(book), revised(book, sides[1]))
        assert story.text == before, seed
        assert not any(each.value.is_clash for each in found), seed
        expected = revised(book, *sides)
        assert all_accepted(whole(story)) == expected, seed
        merged = story.history.current
        refuse(story, found)
        assert same(whole(story), before), seed
        story.go_to(merged)
        accept_in_any_order(story, chance)
        assert story.text == expected, seed


def test_alone_a_reader_gets_their_text(holding):
    for seed in SEEDS:
        chance = Random(seed)
        vocabulary = Vocabulary(chance)
        base = revised([vocabulary.paragraph("b", least=chance.choice([2, 16])) for _ in range(8)])
        theirs = scribbled(chance, base, vocabulary, "x")
        story = holding(base)
        accept(story, merged_into(story, base, theirs))
        assert (story.text, suggestions_of(story)) == (theirs, []), seed


def test_no_word_of_either_side_is_lost(holding):
    for seed in SEEDS:
        chance = Random(seed)
        vocabulary = Vocabulary(chance)
        base = revised([vocabulary.paragraph("b", least=chance.choice([2, 16])) for _ in range(8)])
        mine = scribbled(chance, base, vocabulary, "w")
        theirs = scribbled(chance, base, vocabulary, "x")
        story = holding(mine)
        found = merged_into(story, base, theirs)
        merged = whole(story)
        assert merged == mine, seed
        clashing = " ".join(
            mine[each.start - 9 : each.end + 9] for each in found if each.value.is_clash
        )
        accept(story, found)
        assert set(re.findall(r"x\d+", theirs)) <= set(re.findall(r"x\d+", story.text)), seed
        for word in re.findall(r"w\d+", mine):
            assert word in story.text or word in clashing or found[0].start < 9, (seed, word)
        story.undo()
        assert same(whole(story), merged) or not found, seed


@pytest.mark.parametrize(
    ("mine", "theirs", "expected"),
    [
        (BASE, BASE.replace("night,", "night;"), [(",", ";", False)]),
        (BASE, BASE.replace("dark ", ""), [(" dark", "", False)]),
        (BASE.replace("cat", "dog"), BASE.replace("cat", "fox"), [("dog", "fox", True)]),
        (BASE.replace("cat", "dog"), BASE.replace("cat", "dog"), []),
        (BASE.replace("night", "day"), BASE.replace("night,", "night;"), [(",", ";", False)]),
        (BASE, BASE.replace("\n\n", " "), [("\n\n", " ", False)]),
        (BASE, BASE.replace("\n\n", " \n"), []),
        (BASE, f"Nobody knew.\n\n{BASE}", [("", "Nobody knew.\n\n", False)]),
        (BASE, BASE.replace("\n\n", "\n\nNobody knew.\n\n"), [("", "\n\nNobody knew.", False)]),
        (f"## One\n\n{BASE}", f"# One\n\n{BASE}", None),
    ],
)
def test_each_change_is_as_small_as_a_reader_would_mark_it(holding, mine, theirs, expected):
    story = holding(mine)
    found = merged_into(story, BASE if expected is not None else mine, theirs)
    listed = [(each.old(story.passages), each.new, each.value.is_clash) for each in found]
    assert listed == (expected or [])


def test_emphasis_is_a_change(holding):
    story = holding(BASE)
    theirs = Styled(BASE, [Span(9, 19, "italic")])
    (found,) = merged_into(story, BASE, theirs)
    assert (found.old(story.passages), found.new) == ("dark night", "dark night")
    accept(story, [found])
    assert same(whole(story), theirs)
