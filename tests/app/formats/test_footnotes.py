"""A footnote keeps its emphasis, on the way in and on the way out."""

import subprocess
from random import Random

import pytest

from taleloom.app.formats.exporting import exported
from taleloom.app.formats.footnotes import as_typed, emphasised
from taleloom.app.story.notes.comments import add_comment
from taleloom.app.text.styled import EMPHASES, Styled, joined, runs, styled
from tests.support.documents import comments

NOTE = "See *The Tide Tables*, **not** 2 * 3."


def letters(text):
    return [(c, on if c.strip() else None) for part, on in runs(text, EMPHASES) for c in part]


@pytest.mark.parametrize("kind", ["md", "docx", "odt", "rtf", "epub"])
def test_emphasis_comes_in(imported, tmp_path, kind):
    path = tmp_path / f"book.{kind}"
    source = f"Rain.[^1]\n\n[^1]: {NOTE}"
    subprocess.run(["pandoc", "-s", "-o", path], input=source.encode(), check=True)
    assert comments(imported(path)) == [("Rain.", f"† {NOTE}")]


@pytest.mark.parametrize("kind", ["md", "docx", "odt", "epub"])
def test_emphasis_goes_out(story, tmp_path, kind):
    story.type(0, 0, "Rain.")
    add_comment(story, 0, 5, f"{NOTE}", kind="footnote")
    path = tmp_path / f"book.{kind}"
    path.write_bytes(exported(story, kind, "Salt"))
    command = ["pandoc", "--wrap=none", "-t", "html", path]
    page = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "See <em>The Tide Tables</em>, <strong>not</strong> 2 * 3." in page


def test_a_pdf_needs_an_italic_font_only_for_the_footnote(story):
    story.type(0, 0, "Rain.")
    add_comment(story, 0, 4, "See Tides.", kind="footnote")
    plain = exported(story, "pdf", "Salt")
    add_comment(story, 4, 5, "See *Tides*.", kind="footnote")
    assert b"-It" not in plain
    assert b"-It" in exported(story, "pdf", "Salt")


@pytest.mark.parametrize("typed", ["f*ck and sh*t", "2*3*4, 5* and a_b_c", "<I hear> C:\\Tides"])
def test_signs_that_are_no_emphasis_stay(typed):
    assert (emphasised(typed), emphasised(typed).spans) == (typed, ())


def test_any_emphasis_can_be_typed():
    pieces = ["un", "lock", " ", "*", "_", "\\", "<i>", "“So”", "禁", "。", "\n", "&amp;", "**"]
    random = Random(0)
    for _ in range(300):
        parts = [Styled(random.choice(pieces)) for _ in range(6)]
        for style in EMPHASES:
            parts = [styled(part, style) if random.random() < 0.3 else part for part in parts]
        assert letters(emphasised(as_typed(joined(parts)))) == letters(joined(parts))
