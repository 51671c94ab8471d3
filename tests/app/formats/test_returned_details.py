"""What a returned file must not lose, double or take back."""

import re

import pytest

from taleloom.app.story.content.comment_values import Reply
from taleloom.app.story.derived.pointing import find_span, numbered_entry
from taleloom.app.story.editing import rearranging
from taleloom.app.story.notes.comments import change_comment, comments_of
from taleloom.app.story.outline.entries import all_of
from tests.support.desk import TEXT, commented, paragraph, paragraph_with, rewritten, tracked


def run(desk, command, *flags):
    return desk.cli.json(command, desk.path, *flags)


def share(desk, on, words):
    run(desk, "comments", "--on", on, "--text", words)
    (new,) = [each for each in desk.comments if each["on"] == on and not each["shared"]]
    run(desk, "comments", "--share", new["id"])


def retype(desk, old, new):
    with desk.opened() as story:
        story.type(*find_span(story, old), new)


def bring_edited(desk, change, sent=None):
    return desk.bring(rewritten(sent or desk.send(), "back.docx", change))


def placed(desk):
    return [(each["on"], each["text"]) for each in desk.comments]


def printed(desk):
    output = desk.path.with_suffix(".md")
    run(desk, "export", "--output", output)
    return output.read_text()


def chapters(desk):
    with desk.opened() as story:
        return [each.title for each in all_of(story.entries()) if each.role == "chapter"]


def test_comments_with_the_same_words_are_told_apart_by_their_places(desk):
    run(desk, "comments", "--on", "harbour", "--text", "Cut?")
    share(desk, "twice", "Cut?")
    first = commented(desk.send(), "kettle", "Cut?")
    second = commented(commented(first, "cat", "Cut?"), "lamps", "Cut?")
    assert [desk.bring(each)["comments"] for each in [first, second, second]] == [1, 2, 0]
    assert [on for on, _ in placed(desk)] == ["cat", "kettle", "harbour", "lamps", "twice"]


def test_a_reply_that_has_lost_its_thread_is_nothing_new(desk):
    share(desk, "cat", "Too cosy?")
    run(desk, "comments", "--reply", "1", "--text", "Perhaps.")
    back = rewritten(desk.send(), "back.docx", str, without=["word/commentsExtended.xml"])
    assert desk.bring(back)["comments"] == 0


@pytest.mark.parametrize("suffix", ["docx", "odt"])
def test_comments_on_struck_words_do_not_answer_each_other(desk, suffix):
    share(desk, "kettle", "One")
    share(desk, "the kettle", "Two")
    run(desk, "suggestions", "--on", "kettle", "--text", "pot")
    assert desk.bring(desk.send(f"sent.{suffix}"))["comments"] == 0


@pytest.mark.parametrize("suffix", ["docx", "odt"])
def test_a_file_names_its_step_although_the_snapshot_is_gone(desk, suffix):
    sent = desk.send(f"sent.{suffix}")
    run(desk, "snapshot", "--delete", f"Sent as sent.{suffix}")
    retype(desk, "kettle", "big copper pot")
    assert desk.bring(sent)["suggestions"] == 0


def test_a_comparison_with_todays_text_is_said_to_be_one(desk, tmp_path):
    run(desk, "export", "--output", tmp_path / "plain.docx")
    run(desk, "snapshot", "--save", "Draft 1")
    retype(desk, "kettle", "big copper pot")
    assert desk.bring(tmp_path / "plain.docx")["suggestions"] == 0
    run(desk, "snapshot", "--delete", "Draft 1")
    assert "today's text" in desk.cli.run("import", tmp_path / "plain.docx", desk.path)[1]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *(("* * *", sign) for sign in ["❦", "===", "oOo", "___"]),
        ("Rain", "1.\tRain"),
        ("Chapter 2", "Chapter 2.  The  Door"),
        ("all day", "all\u2028day"),
    ],
)
def test_what_a_file_only_respells_is_no_suggestion(desk, old, new):
    retype(desk, old, new)
    result = desk.bring(desk.send())
    assert (result["suggestions"], result["comments"]) == (0, 0)


def test_a_refused_change_returns_only_from_a_new_export(desk):
    sent = desk.send()
    bring_edited(desk, lambda xml: xml.replace("cat", "dog"), sent)
    run(desk, "suggestions", "--refuse", "all")
    bring_edited(desk, lambda xml: xml.replace("cat", "dog").replace(" mat ", " rug "), sent)
    assert [new for _, new, _ in desk.suggestions] == ["rug"]
    bring_edited(desk, lambda xml: xml.replace("cat", "dog"), desk.send("again.docx"))
    assert [new for _, new, _ in desk.suggestions] == ["dog", "rug"]


def test_of_two_readers_words_one_is_taken_and_the_other_stays_open(desk):
    sent = desk.send()
    for word in ["dean", "vicar"]:
        bring_edited(desk, lambda xml, word=word: tracked(xml, "bishop", word, word), sent)
    run(desk, "suggestions", "--accept", "all")
    assert desk.text == TEXT.replace("bishop", "dean")
    assert desk.suggestions == [("dean", "vicar", "vicar")]


def test_a_reader_rewords_a_suggestion_that_went_along(desk):
    run(desk, "suggestions", "--on", "cat", "--text", "big dog")
    result = bring_edited(desk, lambda xml: xml.replace("big dog", "big hound"))
    assert (result["clashes"], [each[:2] for each in desk.suggestions]) == (
        0,
        [("cat", "big hound")],
    )


@pytest.mark.parametrize(
    ("left_out", "after"), [("2.1", "Chapter 2"), ("3.1", "Chapter 3"), ("1", "")]
)
def test_new_paragraphs_beside_left_out_text_are_in_the_book(desk, left_out, after):
    def edit(xml):
        own = paragraph_with(xml, after or "Chapter 2")
        new = paragraph("Fresh words come here.")
        return xml.replace(own, own + new if after else new + own)

    run(desk, "outline", "--entry", left_out, "--leave-out")
    before = printed(desk)
    bring_edited(desk, edit)
    run(desk, "suggestions", "--accept", "all")
    assert "Fresh words" in printed(desk)
    assert printed(desk).replace("Fresh words come here.", "").split() == before.split()


def test_suggestions_go_to_the_copy_that_is_in_the_book(desk):
    sent = desk.send()
    with desk.opened() as story:
        rearranging.duplicate(story, numbered_entry(story, "3"))
    run(desk, "outline", "--entry", "3", "--leave-out")
    bring_edited(desk, lambda xml: xml.replace("bishop", "dean"), sent)
    run(desk, "suggestions", "--accept", "all")
    assert "dean" in printed(desk)


def test_new_and_retitled_headings_are_chapters(desk):
    def edit(xml):
        tide = paragraph_with(xml, "It purred")
        xml = xml.replace(tide, paragraph("Morning", "Heading1") + tide)
        return xml.replace("Chapter 3", "The Visit")

    retype(desk, "Chapter 1", "## Arrival")
    retype(desk, "Chapter 2", "## Chapter 2")
    retype(desk, "* * *", "## Chapter 2a")
    bring_edited(desk, edit)
    run(desk, "suggestions", "--accept", "all")
    assert chapters(desk) == ["Arrival", "Morning", "Chapter 2", "Chapter 2a", "The Visit"]
    assert "## Morning" in desk.text


def test_a_rewritten_last_chapter_is_not_absent(desk):
    def edit(xml):
        new = paragraph("Such a fresh ending, with no word in common.")
        return xml.replace(paragraph_with(xml, "bishop"), new).replace("Chapter 3", "Finale")

    assert bring_edited(desk, edit)["absent"] == []
    run(desk, "suggestions", "--accept", "all")
    assert (chapters(desk)[-1], "bishop" in desk.text) == ("Finale", False)


@pytest.mark.parametrize(
    ("on", "style", "told"),
    [
        ("It purred, and nobody minded.", "Heading1", "be a heading"),
        ("It purred, and nobody minded.", "Quote", "quotation"),
        ("Chapter 2", "BodyText", None),
    ],
)
def test_another_style_of_paragraph_comes_as_a_comment(desk, on, style, told):
    bring_edited(desk, lambda xml: xml.replace(paragraph_with(xml, on), paragraph(on, style)))
    assert [(own, told in words) for own, words in placed(desk)] == ([(on, True)] if told else [])


def test_a_footnote_is_neither_doubled_nor_silently_dropped(desk):
    run(desk, "footnotes", "--on", "kettle", "--text", "_Ibid._ 4")
    sent = desk.send()
    assert bring_edited(desk, lambda xml: tracked(xml, "kettle", "pot"), sent)["comments"] == 0
    run(desk, "suggestions", "--accept", "all")
    assert printed(desk).count("Ibid.") == 1
    bring_edited(desk, lambda xml: re.sub("<w:footnoteReference[^>]*>", "", xml), sent)
    assert placed(desk) == [("pot", "The footnote here should go.")]


@pytest.mark.parametrize("new", ["", "x"])
def test_a_footnote_goes_with_its_paragraph(desk, new):
    run(desk, "footnotes", "--on", "twice.", "--text", "A secret")
    run(desk, "outline", "--entry", "3", "--leave-out")
    retype(desk, TEXT[TEXT.index("Chapter 3") :], new)
    assert "secret" not in printed(desk)


def test_an_accent_that_is_stored_apart_is_no_change(desk):
    retype(desk, "cat", "café")
    assert bring_edited(desk, lambda xml: xml.replace("é", "e\u0301"))["suggestions"] == 0


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_plain_text_comes_back_with_its_footnotes(desk, line_end):
    run(desk, "footnotes", "--on", "kettle", "--text", "Of *copper*.")
    run(desk, "footnotes", "--on", "harbour", "--text", "Since silted up.")
    sent = desk.path.with_suffix(".txt")
    run(desk, "export", "--output", sent)
    edited = sent.read_text().replace("cat", "dog").replace("silted", "filled")
    sent.write_text(edited, newline=line_end)
    desk.bring(sent)
    found = run(desk, "suggestions")["suggestions"]
    assert [(each["old"], each["new"]) for each in found] == [("cat", "dog")]
    assert placed(desk) == [("harbour", "The footnote here should read: Since filled up.")]


def test_a_reply_that_was_changed_meanwhile_does_not_come_back(desk):
    share(desk, "cat", "Too cosy?")
    run(desk, "comments", "--reply", "1", "--text", "Perhaps.")
    sent = desk.send()
    with desk.opened() as story:
        change_comment(story, comments_of(story)[0], replies=(Reply("No."),))
    assert desk.bring(sent)["comments"] == 0


def test_a_footnote_that_the_story_has_already_is_nothing_new(desk):
    run(desk, "snapshot", "--save", "Before it")
    run(desk, "footnotes", "--on", "kettle", "--text", "Of copper.")
    run(desk, "export", "--output", sent := desk.path.with_suffix(".txt"))
    assert desk.bring(sent)["comments"] == 0


@pytest.mark.parametrize(
    "changes",
    [[("the hidden pocket of her coat", "her stocking")], [("hidden", "torn"), ("coat", "dress")]],
)
def test_a_tracked_replacement_is_one_suggestion(desk, changes):
    retype(desk, "kettle", "key in the hidden pocket of her coat")

    def edit(xml):
        for old, new in changes:
            xml = tracked(xml, old, new)
        return xml

    bring_edited(desk, edit)
    assert [(old.strip(), new.strip()) for old, new, _ in desk.suggestions] == changes
