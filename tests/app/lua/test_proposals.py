from taleloom.app.story.editing import arranging
from taleloom.app.story.notes.comments import comments_of
from taleloom.app.story.suggestions.deciding import refuse
from taleloom.app.story.suggestions.listing import suggestions_of

TEXT = "Chapter 1\n\nZoë was very tired.\n\nChapter 2\n\nA very secret plan.\n\nChapter 3\n\nShe slept."
TRIMMER = """
for _, entry in ipairs(taleloom.outline()) do
    print(entry.kind, entry.title, entry.words)
    local first, last = taleloom.text(entry.id):find("very tired")
    if first then
        taleloom.suggest(entry.id, first, last, "exhausted")
        taleloom.comment(entry.id, 1, 4, "Who is she?")
        raises(taleloom.suggest, entry.id, 1, 3, "half a letter")
        raises(taleloom.comment, entry.id, 5, 400, "past the end")
    end
    assert(not taleloom.text(entry.id):find("secret"))
end
"""


def test_a_script_reads_the_outline_and_proposes_each_thing_once(stage):
    story = stage.story
    story.type(0, 0, TEXT)
    arranging.change_card(story, story.entries()[1], left_out=True)
    stage.hooks(inmod=TRIMMER)
    stage.turn()
    assert [line.split("\t")[:2] for line in stage.printed][::2] == [
        ["chapter", "Chapter 1"],
        ["chapter", "Chapter 3"],
    ]
    (suggestion,) = suggestions_of(story)
    (comment,) = comments_of(story)
    assert (suggestion.old(story.passages), suggestion.new, suggestion.author) == (
        "very tired",
        "exhausted",
        "script1",
    )
    assert (story.text[comment.start : comment.end], story.text.startswith(TEXT)) == ("Zoë", True)
    assert story.history.last_passage  # so that Retry works
    refuse(story, [suggestion])
    stage.turn()
    assert (suggestions_of(story), len(comments_of(story))) == ([], 1)


def test_a_passage_that_is_repeated_gets_a_suggestion_each_time(stage):
    paragraph = "It was all quiet on the quay, and very cold, and not a soul was about there."
    stage.story.type(0, 0, "\n\n".join([paragraph] * 3))
    stage.hooks(
        inmod="""
        local id = taleloom.outline()[2].id
        for first in taleloom.text(id):gmatch("()cold") do
            taleloom.suggest(id, first, first + 3, "raw")
        end
        """
    )
    stage.turn()
    assert [each.new for each in suggestions_of(stage.story)] == ["raw"] * 3
