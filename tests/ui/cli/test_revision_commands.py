import pytest

from tests.support.desk import TEXT, Desk


@pytest.fixture
def desk(cli, story):
    return Desk(cli, story)


def test_snapshots_are_compared_and_restored(cli, desk):
    path = desk.path
    cli.json("snapshot", path, "--save", "Draft 1")
    cli.json("suggestions", path, "--on", "cat", "--text", "old dog")
    cli.json("suggestions", path, "--accept", "all")
    cli.json("outline", path, "--delete", "3")
    saved = cli.json("snapshot", path, "--save", "Draft 2")["snapshots"]
    assert [each["name"] for each in saved] == ["Draft 1", "Draft 2"]
    entries = cli.json("compare", path, "draft 1", "Draft 2")["entries"]
    changed = [each for each in entries if each["change"] != "same"]
    assert [(each["title"], each["change"], each["added"]) for each in changed] == [
        ("Chapter 1", "edited", 2),
        ("Chapter 3", "removed", 0),
    ]
    cli.json("snapshot", path, "--restore", "Draft 1", "--entry", changed[1]["id"])
    assert desk.text == TEXT.replace("cat", "old dog")
    cli.json("snapshot", path, "--restore", "Draft 1", "--entry", "1")
    assert (desk.text, cli.run("compare", path, "Draft 1")[1]) == (TEXT, "Nothing differs.\n")
    status, _, error = cli.run("compare", path, "Draft 9")
    assert (status, "no snapshot “Draft 9”" in error) == (2, True)


def test_the_history_of_one_entry(cli, desk):
    cli.json("format", desk.path, "cat", "--italic")
    cli.json("format", desk.path, "bishop", "--bold")
    steps = cli.json("history", desk.path, "--entry", "3")["steps"]
    assert [step["chapters"] for step in steps[1:]] == [["Chapter 3"]]


@pytest.mark.parametrize("flags", [["--entry", "1"], ["--suggest", "--from", "The cat"]])
def test_a_revision_can_come_as_suggestions(cli, desk, llama, flags):
    made = cli.json("revise", desk.path, "shorten", "--model", llama, "--seed", "1", *flags)
    assert {each["author"] for each in made["suggestions"]} == {"Model"}
    assert desk.text == TEXT
    cli.json("suggestions", desk.path, "--accept", "all")
    assert (desk.text.startswith("Chapter 1\n\n"), "The cat sat" in desk.text) == (True, False)
