"""A book that follows others, and the map of a book."""

import shutil
from contextlib import closing

import pytest

from taleloom.app.story.story import Story
from taleloom.ui.cli import indexing

FIRST = (
    "Chapter 1\n\nOdile buried the brass sextant under the walnut tree.\n\n"
    "Chapter 2\n\nBram lost an eye.\n\nChapter 3\n\nThe sextant was a fake.\n"
)


def written(path, text):
    with closing(Story(path)) as story:
        story.type(0, 0, text)
    return path


@pytest.fixture
def books(home, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(indexing, "bring_up_to_date", lambda *_: None)
    (tmp_path / "shelf").mkdir()
    first = written(tmp_path / "shelf" / "Salt.tale", FIRST)
    cli.run("lore", first, "--name", "Bram", "--keys", "Bram", "--text", "Bram has two eyes.")
    cli.run("lore", first, "--entry", 1, "--since", "an eye.", "--text", "Bram has one eye.")
    cli.run("lore", first, "--text", "Bram is a spy.", "--keys", "Bram", "--secret")
    cli.run("outline", first, "--entry", 1, "--synopsis", "Odile hides her treasure.")
    cli.run("outline", first, "--entry", 3, "--leave-out")
    second = written(first.with_stem("Tar"), "Bram dug for the brass sextant under the walnut")
    assert cli.run("series", second, "--after", first)[0] == 0
    return first, second


def context_of(cli, path, llama):
    code, output, errors = cli.run("context", path, "--model", llama, "--tokens", 8)
    assert code == 0, errors
    return output


def test_a_sequel_knows_the_end_of_the_book_before_and_does_not_change_it(books, cli, llama):
    first, second = books
    before = first.read_bytes()
    read = context_of(cli, second, llama)
    assert all(words in read for words in ["one eye", "hides her treasure", "Odile buried"])
    assert not [words for words in ["two eyes", "spy", "fake"] if words in read]
    assert first.read_bytes() == before


def test_its_own_entry_of_the_same_name_counts(books, cli, llama):
    cli.run("lore", books[1], "--name", "bram", "--keys", "Bram", "--text", "Bram is blind.")
    read = context_of(cli, books[1], llama)
    assert "blind" in read
    assert "one eye" not in read


def test_a_search_goes_through_the_series_as_it_is_now(books, cli):
    first, second = books
    third = written(first.with_stem("Rope"), "Years passed.")
    cli.run("series", third, "--after", second)
    assert [book["title"] for book in cli.json("series", third)["books"]] == ["Salt", "Tar", "Rope"]
    (found,) = cli.json("search", third, "Odile", "--words-only")["results"]
    assert (found["chapter"], found["books_back"]) == ("Salt, Chapter 1", 2)
    cli.run("outline", first, "--entry", 1, "--leave-out")
    assert not cli.json("search", third, "Odile", "--words-only")["results"]


def test_the_folder_may_move_and_a_missing_book_is_named(books, cli, llama, tmp_path):
    moved = shutil.move(books[0].parent, tmp_path / "attic")
    assert len(cli.json("series", moved / "Tar.tale")["books"]) == 2
    renamed = (moved / "Salt.tale").rename(moved / "Brine.tale")
    assert cli.json("series", moved / "Tar.tale")["books"][0]["title"] == "Brine"
    renamed.unlink()
    assert "Salt.tale" in cli.json("series", moved / "Tar.tale")["problem"]
    assert "Bram dug" in context_of(cli, moved / "Tar.tale", llama)


def test_a_series_cannot_go_round(books, cli):
    code, _, errors = cli.run("series", books[0], "--after", books[1])
    assert code == 2
    assert "its own sequels" in errors


def test_the_map_has_threads_aliases_and_points_of_view(home, cli, tmp_path):
    scenes = [
        "He saw Odile, and said to Odile that Odile was late.",
        "The pilot slept.",
        "Rain.",
        "Fog.",
    ]
    path = written(
        tmp_path / "a.tale", "".join(f"Chapter {n}\n\n{t}\n\n" for n, t in enumerate(scenes, 1))
    )
    cli.run("lore", path, "--name", "Odile", "--keys", "the pilot", "--text", "A pilot.")
    cli.run("outline", path, "--entry", 2, "--threads", "Debt, love")
    cli.run("outline", path, "--entry", 4, "--threads", "debt", "--point-of-view", "Odile")
    assert cli.run("map", path)[1].splitlines() == [".#.#  Debt", ".#..  love", "##.#  Odile"]


@pytest.mark.parametrize(
    "times",
    [
        ["3 May 1851", "June 1, 1851", "1852"],
        ["1851-05-03 09:00", "1851-05-03 2 pm", "1851-12-01"],
        ["12.5.1851", "3.6.1851", "1.1.1852"],
        ["Day 2", "day 10", "Day 10, 14:00"],
        ["2", "10", "40"],
        ["1851-04-01", "1851-05-03 2 p.m.", "1851-05-03 14.30"],
        ["3 May 1851 at noon", "3 May 1851, evening", "4 May 1851"],
        ["Day 2, morning", "Day 2, evening", "Day 3"],
    ],
)
def test_scenes_are_ordered_by_their_times(home, cli, tmp_path, times):
    path = written(tmp_path / "a.tale", "".join(f"Chapter {n}\n\nRain.\n\n" for n in range(1, 5)))
    for entry, when in zip([4, 2, 1], times, strict=True):
        cli.run("outline", path, "--entry", entry, "--when", when)
    order = [scene["title"] for scene in cli.json("map", path)["timeline"]]
    assert order == ["Chapter 4", "Chapter 2", "Chapter 3", "Chapter 1"]


def test_exported_lore_comes_back_as_it_stood_at_the_end(books, cli, tmp_path):
    flags = ["--blocking-keys", "dusk", "--priority", 7, "--exact-case", "--fired-by", "story"]
    cli.run("lore", books[0], "--entry", 1, *flags)
    bram, _ = cli.json("lore", books[0], "--export", tmp_path / "lore.json")["lore"]
    assert not cli.json("import", tmp_path / "lore.json", books[1])["warnings"]
    copy, secret = cli.json("lore", books[1])["lore"]
    assert copy == bram | {"text": "Bram has one eye.", "changes": []}
    assert secret["disabled"]


def test_the_cast_has_the_people_of_the_book_before(home, cli, tmp_path):
    first = written(tmp_path / "a.tale", "He saw Odile, and said to Odile that Odile was late.")
    cli.run("series", tmp_path / "b.tale", "--after", first)
    assert [each["name"] for each in cli.json("cast", tmp_path / "b.tale")["names"]] == ["Odile"]


def test_another_story_under_the_name_of_a_renamed_book_is_not_taken_for_it(books, cli):
    first, second = books
    renamed = first.rename(first.with_stem("Brine"))
    assert cli.json("series", second)["books"][0]["title"] == "Brine"
    renamed.rename(first.with_stem("Weir"))
    written(renamed, "Another story altogether.")
    assert cli.json("series", second)["books"][0]["title"] == "Weir"
