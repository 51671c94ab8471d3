"""KoboldAI's <|comments|> become real ones, and leave the text."""

import pytest

from tests.support.documents import comments

ONLY_WARNING = "The story's <|comments|> became comments."


@pytest.mark.parametrize(
    ("passages", "text", "expected"),
    [
        (["One <|hush|> two."], "One two.", [("One", "hush")]),
        (["<|a | b|>One two."], "One two.", [("One", "a | b")]),
        (["One.\n<|cut\nthis|>\nTwo."], "One.\nTwo.", [("One.", "cut\nthis")]),
        (["One two.", "<|hush|>", " Three."], "One two. Three.", [("two.", "hush")]),
        (["<|hush|>", "One two."], "One two.", [("One", "hush")]),
        (["One", " two<|Footnote: no|>"], "One two", [("two", "Footnote: no")]),
    ],
)
def test_a_comment_goes_on_a_word(imported, passages, text, expected):
    story = imported({"prompt": passages[0], "actions": passages[1:]})
    assert story.text == text
    assert comments(story) == expected
    assert story.warnings == ONLY_WARNING


def test_comments_in_the_alternatives_of_united(imported):
    action = {
        "Selected Text": " Two.<|mine|>",
        "Original Text": " Two.",
        "Options": [{"text": " Other.<|hush|>"}],
    }
    story = imported({"file_version": 2, "prompt": "One.", "actions": {"actions": {"0": action}}})
    assert story.text == "One. Two."
    assert comments(story) == [("Two.", "mine")]
    last = story.history.current
    story.go_to(last + 1)
    assert story.text == "One. Other."
    assert comments(story) == [("Other.", "hush")]


def test_a_story_of_only_a_comment_keeps_it_in_the_report(imported):
    story = imported({"prompt": "<|an idea|>", "actions": []})
    assert story.text == ""
    assert ["<|an idea|>"] in story.report["kept"].values()
