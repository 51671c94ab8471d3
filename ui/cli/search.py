"""taleloom search"""

from collections.abc import Iterator
from contextlib import closing
from typing import Annotated, Any

from typer import Argument, Option

from taleloom.app.recall import finding
from taleloom.app.recall.finding import Found
from taleloom.app.recall.searching import Search
from taleloom.app.story.content.pictures import marks_named
from taleloom.app.story.files.library import open_to_read
from taleloom.app.story.story import Story
from taleloom.app.text.styled import Span
from taleloom.ui.cli.indexing import index_with_progress
from taleloom.ui.cli.options import JsonFlag, typed_text
from taleloom.ui.cli.output import report
from taleloom.ui.cli.stories import StoryArgument

WordsFlag = Annotated[bool, Option("--words-only", help="Not by meaning, which needs a model.")]


def search(
    path: StoryArgument,
    query: Annotated[str, Argument(help="Words, or what a passage is about.")],
    words_only: WordsFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Find passages by their words and their meaning, the best first."""
    query = typed_text(query)
    finding.check_query(query)
    with closing(open_to_read(path)) as story:
        found = found_in(story, query, words_only)
    report({"results": results(found)}, as_json, list(listed(found)) or ["Nothing was found."])


def found_in(
    story: Story, query: str, words_only: bool, unread: list[Span] | None = None
) -> list[Found]:
    """Searches a story. Given what a model may not read, it finds what one should."""
    if not words_only:
        index_with_progress(story)
    return Search(story, query, unread).run()


def results(found: list[Found]) -> list[dict[str, Any]]:
    """Describes the passages that were found, for --json."""
    return [each.described for each in found]


def listed(found: list[Found]) -> Iterator[str]:
    """Yields the printed lines for each passage that was found."""
    for each in found:
        yield f"{each.chapter or 'Opening'} [{each.start}]\n  {marks_named(each.text)}"
