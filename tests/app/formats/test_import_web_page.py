"""A manuscript that is one HTML file."""

import pytest

from taleloom.app.story.content.pictures import marks_in
from taleloom.app.story.files.library import title_of
from taleloom.app.story.notes.details import details_of
from tests.support.documents import comments, headings, with_style, write_all
from tests.support.foreign import png

BODY = "<h1>Chapter 1</h1><p>Zoë counted\n<em>twelve</em>.<hr><p>Fog.<h1>Chapter 2</h1><p>News."
PAGE = f"<html><head><script>var a = '<p>no'</script></head><body>{BODY}</body></html>"


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.html", f"<!DOCTYPE html>{PAGE}".encode()),
        ("a.HTM", f"<!-- saved from a site -->\r\n{PAGE}".encode("cp1252")),
        ("a.xhtml", f'<?xml version="1.0"?>\n{PAGE}'.encode("utf-16")),
        ("a.doc", PAGE.encode()),
        ("a.html", BODY.encode()),
    ],
    ids=["page", "saved", "xhtml", "misnamed", "fragment"],
)
def test_a_page_however_it_was_saved(imported, name, data):
    story = imported(data, name)
    assert story.text == "Chapter 1\n\nZoë counted twelve.\n\n* * *\n\nFog.\n\nChapter 2\n\nNews."
    assert headings(story) == [("chapter", "Chapter 1"), ("chapter", "Chapter 2")]
    assert with_style(story, "italic") == ["twelve"]
    assert "not imported" not in story.warnings


def test_what_lies_beside_a_page(imported, tmp_path):
    page = (
        '<html><head><title>Salt</title><meta name="author" content="Ann Orme">'
        '<link rel="stylesheet" href="a.css"></head><body><p>It <span class="x">rained</span>'
        '<a id="r" href="#n">1</a></p><p><img src="my%20art/a.png"><img src="../b.png"></p>'
        '<p id="n"><a href="#r">1</a> All day.</p></body></html>'
    )
    files = {"a/a.html": page, "a/a.css": ".x {font-style: italic}", "a/my art/a.png": png()}
    story = imported(write_all(tmp_path, files | {"b.png": png("red")}) / "a/a.html")
    assert with_style(story, "italic") == ["rained"]
    assert comments(story) == [("rained", "† All day.")]
    assert len(marks_in(story.text)) == 1
    assert "../b.png" in story.warnings
    assert (title_of(story), details_of(story).author) == ("Salt", "Ann Orme")


@pytest.mark.parametrize("own_name", ["book.html", "my%20book.html", "old-name.html"])
def test_a_footnote_whose_links_name_the_pages_own_file(imported, own_name):
    page = (
        f'<p>It rained<a id="r" href="{own_name}#n">1</a></p>'
        f'<p id="n"><a href="{own_name}#r">1</a> All day.</p>'
    )
    story = imported(page.encode(), "book.html")
    assert story.text == "It rained"
    assert comments(story) == [("rained", "† All day.")]
