"""taleloom series"""

from pathlib import Path
from typing import Annotated

from typer import Option

from taleloom.app.recall.series import Series
from taleloom.app.tools.sequels import follow
from taleloom.backends.system.errors import TaleloomError
from taleloom.ui.cli.options import JsonFlag
from taleloom.ui.cli.output import report
from taleloom.ui.cli.stories import StoryArgument, opening


def series(
    path: StoryArgument,
    after: Annotated[Path | None, Option(metavar="STORY", help="The book before it.")] = None,
    alone: Annotated[bool, Option("--alone", help="It follows no book.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """List the books of a story's series, up to itself, or make it the next book of another."""
    if after and alone:
        raise TaleloomError("Give --after or --alone, and not both.")
    if after and not after.is_file():
        raise TaleloomError(f"There is no story at {after}.")
    with opening(path, to_change=bool(after or alone), may_start=bool(after)) as story:
        if after or alone:
            follow(story, after)
        own = Series.of(story)
    earlier, problem = own.read()
    books = [{"title": book.title, "path": str(book.path)} for book in reversed(earlier)]
    books.append({"title": own.title, "path": str(own.path.resolve())})
    lines = [*filter(None, [problem]), *(f"{book['title']}  {book['path']}" for book in books)]
    report({"books": books, "problem": problem}, as_json, lines)
