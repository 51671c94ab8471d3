import pytest

TEXT = """# One

A grey sea lay under a grey sky untill dawn. “Their is nothing to be done,” she said.

* * *

A gray gull came down.

# Two

It was very cold, and teh gray rock was grey no more, but grey-green and grey."""
CHECKER = """
return { check = function()
    kobold.memory = "changed"
    for _, entry in ipairs(taleloom.outline()) do
        local first, last = taleloom.text(entry.id):find("very cold")
        if first then
            taleloom.suggest(entry.id, first, last, "freezing")
            taleloom.comment(entry.id, 1, 2, "A weak opening.")
        end
    end
end }
"""


@pytest.fixture
def book(story):
    story.type(0, 0, TEXT)
    story.close()
    return story.path


def listed(result, *kinds):
    assert all(TEXT[each["start"] :].startswith(each["text"]) for each in result["findings"])
    found = (each for each in result["findings"] if each["kind"] in kinds)
    return [(each["text"], each["suggestion"]) for each in found]


def test_findings_are_listed_dismissed_and_suggested(cli, book):
    result = cli.json("check", book)
    assert listed(result, "spelling") == [("untill", "until"), ("teh", "the")]
    assert listed(cli.json("check", book, "--entry", "2"), "variant") == [("gray", "grey")]
    ids = {each["text"]: each["id"] for each in result["findings"]}
    cli.json("check", book, "--ignore", ids["gray"], "--never", ids["teh"])
    left = listed(cli.json("check", book, "--suggest"), "spelling", "variant")
    assert left == [("untill", "until"), ("gray", "grey")]
    assert cli.json("export", book)["text"] == TEXT
    assert [each["new"] for each in cli.json("suggestions", book)["suggestions"]] == [
        "until",
        "grey",
    ]
    assert len(listed(cli.json("check", book, "--bring-back"), "variant")) == 2
    assert cli.run("check", book, "--ignore", "nothing")[0] == 2


def test_a_proofreading_is_remembered(cli, book, smol):
    assert listed(cli.json("check", book), "slip") == []
    for flags in [["--proofread", "--model", smol], []]:
        assert ("Their", "There") in listed(cli.json("check", book, *flags), "slip")


def test_a_script_is_a_check_and_changes_nothing(cli, book, tmp_path):
    (tmp_path / "weak.lua").write_text(CHECKER)
    result = cli.json("check", book, "--script", tmp_path / "weak.lua")
    assert listed(result, "script") == [("It", None), ("very cold", "freezing")]
    assert cli.json("notes", book)["memory"] == ""


def test_the_report_measures_chapters_and_scenes(cli, book):
    one, two = cli.json("report", book)["chapters"]
    assert (one["title"], one["words"], one["sentences"], two["speech"]) == ("One", 23, 3, 0)
    assert [(each["words"], each["speech"]) for each in one["scenes"]] == [(18, 0.333), (5, 0)]


def test_other_words_are_for_the_use_after_some_text(cli, book, smol):
    words = cli.json("alternatives", book, "--on", "cold", "--after", "very", "--model", smol)[
        "words"
    ]
    assert {"chilly", "freezing", "cool"} & set(words)
    status, _, error = cli.run(
        "alternatives", book, "--on", "sea", "--after", "gull", "--model", smol
    )
    assert (status, "does not occur after “gull”" in error) == (2, True)


def test_front_matter_is_no_chapter_of_the_report(cli, story):
    story.type(0, 0, "## The Weir\n\nOdile rowed out.\n")
    story.close()
    cli.json("matter", story.path, "dedication", "--text", "For Rose")
    assert [each["title"] for each in cli.json("report", story.path)["chapters"]] == ["The Weir"]
