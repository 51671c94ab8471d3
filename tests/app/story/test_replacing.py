from random import Random

import pytest

from taleloom.app.story.derived.finding import Search
from taleloom.app.story.editing.replacing import replace_hits
from taleloom.app.story.notes.comments import LONGEST_COMMENT, add_comment, notes_of
from taleloom.backends.system.errors import TaleloomError


def replace_all(story, wanted, replacement, **options):
    search = Search((wanted,), **options)
    replace_hits(story, search, search.hits(story), replacement)


@pytest.mark.parametrize(
    ("wanted", "replacement", "text", "result"),
    [
        ("squire", "baronet", "“Squire,” said the squire. SQUIRE!",
         "“Baronet,” said the baronet. BARONET!"),
        ("squire", "McKay", "Squire, squire", "McKay, McKay"),
        ("Tom", "the boy", "Tom ran. I saw Tom.", "The boy ran. I saw the boy."),
        ("NASA", "the agency", "NASA paid NASA.", "The agency paid the agency."),
        ("Internet", "internet", "Internet, the Internet", "internet, the internet"),
        ("it is", "’tis", "It is. So it is.", "’Tis. So ’tis."),
        ("ёж", "уж", "Ёж, ЁЖ, ёж", "Уж, УЖ, уж"),
        ("very ", "", "Very very good", "good"),
    ],
)  # fmt: skip
def test_a_replacement_keeps_the_capitals(story, wanted, replacement, text, result):
    story.type(0, 0, text)
    replace_all(story, wanted, replacement)
    assert story.text == result


def test_with_match_case_a_replacement_is_as_typed(story):
    story.type(0, 0, "Squire, squire")
    replace_all(story, "Squire", "baronet", exact_case=True)
    assert story.text == "baronet, squire"


def test_footnotes_and_comments_are_replaced_in_the_same_step(story):
    story.type(0, 0, "A note in it.")
    add_comment(story, 2, 6, "Note the <i>note</i>.", kind="footnote")
    add_comment(story, 0, 9, "One note?")
    before = notes_of(story)
    assert len(Search(("i",)).hits(story)) == 2
    replace_all(story, "note", "letter")
    assert [(story.text[c.start : c.end], c.words) for c in notes_of(story)] == [
        ("A letter in", "One letter?"),
        ("letter", "Letter the <i>letter</i>."),
    ]
    story.undo()
    assert (story.text, notes_of(story)) == ("A note in it.", before)


def test_a_comment_cannot_outgrow_its_limit(story):
    story.type(0, 0, "x")
    add_comment(story, 0, 1, "x" * LONGEST_COMMENT)
    with pytest.raises(TaleloomError, match="longer than"):
        replace_all(story, "x", "yy")
    assert story.text == "x"


@pytest.mark.parametrize("seed", range(20))
def test_no_replacement_loses_a_comment(story, seed):
    random = Random(seed)
    story.type(0, 0, text := "".join(random.choices(["ab", "ab", " ", "ab ab", "c"], k=12)) + ".")
    for number in range(6):
        start = random.randrange(len(text) - 1)
        add_comment(story, start, start + random.randint(1, 2), f"ab ab {number}", kind="footnote")
    before = notes_of(story)
    wanted = random.choice(["ab", "ab ab"])
    new = random.choice(["", "", "x", "ab", "x y z"])
    replace_all(story, wanted, new)
    assert story.text == text.replace(wanted, new)
    values = {comment.words.replace(wanted, new) for comment in before}
    assert {comment.words for comment in notes_of(story)} == values
    if (wanted, new) != ("ab", "ab"):
        story.undo()
    assert (story.text, notes_of(story)) == (text, before)
