"""An export overwrites no source, and neither drops nor adds anything in silence."""

import zipfile
from contextlib import closing

import pytest

from taleloom.app import api
from taleloom.app.saving.keys import IMPORT_REPORTS
from taleloom.app.story.notes.comments import add_comment
from taleloom.app.story.story import Story

TEXT = "# Fog\n\nOne bell.\n\n# Rain\n\nTwo bells.\n"


@pytest.fixture
def source(tmp_path):
    (tmp_path / "salt.md").write_text(TEXT)
    return tmp_path / "salt.md"


@pytest.fixture
def tale(home, cli, source, tmp_path):
    cli.json("import", source, tmp_path / "s.tale")
    return tmp_path / "s.tale"


def forget_the_path(tale):
    """Makes the reports those of format 2, which have only a name."""
    with closing(Story(tale)) as story:
        reports = story.stored(IMPORT_REPORTS)
        story.store(IMPORT_REPORTS, [{"source": r["source"], "time": r["time"]} for r in reports])


@pytest.mark.parametrize("how", ["itself", "link", "renamed", "old report"])
def test_the_imported_file_is_never_overwritten(cli, tale, source, how):
    target = source.with_name("other.md") if how in ("link", "renamed") else source
    if how == "link":
        target.symlink_to(source)
    elif how == "renamed":
        source.rename(target)
    elif how == "old report":
        forget_the_path(tale)
    assert "imported from" in cli.refusal("export", tale, "--output", target)
    with api.open_story(tale) as story, pytest.raises(api.TaleloomError, match="imported from"):
        api.export(story, target)
    assert target.read_text() == TEXT


def test_an_earlier_export_is_replaced_though_it_has_the_sources_name_and_bytes(cli, tale, source):
    (source.parent / "out").mkdir()
    for _ in range(2):
        cli.json("export", tale, "--output", source.parent / "out" / source.name)
    assert (source.parent / "out" / source.name).read_text() == TEXT


@pytest.mark.parametrize("is_old", [False, True])
def test_no_file_of_an_imported_folder_is_overwritten(home, cli, tmp_path, is_old):
    folder = tmp_path / "Novel"
    folder.mkdir()
    for name in ["1 Fog.md", "2 Rain.md"]:
        (folder / name).write_text("One bell rang.\n")
    tale = tmp_path / "s.tale"
    cli.json("import", folder, tale)
    if is_old:
        forget_the_path(tale)
    assert "belongs to Novel" in cli.refusal("export", tale, "--output", folder / "2 Rain.md")
    assert (folder / "2 Rain.md").read_text() == "One bell rang.\n"
    for _ in range(2):
        cli.json("export", tale, "--output", folder / "Novel.epub")


@pytest.mark.parametrize("suffix", [".fodt", ".tex", ".pages", ".RTF"])
def test_a_suffix_that_is_not_ours_needs_a_format(cli, tale, suffix):
    output = tale.with_suffix(suffix)
    assert f"no export to {suffix.lower()}" in cli.refusal("export", tale, "--output", output)
    assert not output.exists()
    cli.json("export", tale, "--output", output, "--format", "txt")
    assert "One bell." in output.read_text()


def test_plain_text_keeps_footnotes(cli, story):
    story.type(0, 0, "One bell. Two bells.")
    add_comment(story, 10, 20, "See *Tides*.", kind="footnote")
    add_comment(story, 0, 10, "At dawn.", kind="footnote")
    add_comment(story, 4, 8, "Private.")
    story.close()
    expected = "One bell.[1] Two bells.[2]\n\n[1] At dawn.\n\n[2] See Tides.\n"
    assert cli.run("export", story.path) == (0, expected, "")


def test_chapters_that_are_left_out_are_named(cli, tale):
    cli.json("outline", tale, "--entry", 2, "--leave-out")
    assert "“Rain” is left out" in cli.refusal("export", tale, "--chapters", 2)
    code, out, err = cli.run("export", tale, "--chapters", "1-2")
    assert (code, "One bell." in out, "“Rain” is left out" in err) == (0, True, True)
    cli.json("outline", tale, "--entry", 1, "--leave-out")
    assert "All of the story is left out" in cli.refusal("export", tale)


@pytest.mark.parametrize("suffix", [".docx", ".odt"])
def test_comments_go_in_only_when_asked_for(cli, story, suffix):
    output = story.path.with_suffix(suffix)

    def has_comment():
        with zipfile.ZipFile(output) as archive:
            return any(b"Private" in archive.read(name) for name in archive.namelist())

    story.type(0, 0, "One bell.")
    add_comment(story, 0, 3, "Private.")
    api.export(story, output)
    assert not has_comment()
    api.export(story, output, comments=True)
    assert has_comment()
    story.close()
    for flags, expected in [([], False), (["--comments"], True), (["--no-comments"], False)]:
        cli.json("export", story.path, "--output", output, *flags)
        assert has_comment() == expected
