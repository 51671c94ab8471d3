"""taleloom matter"""

from typing import Annotated

from typer import Argument, Option

from taleloom.app.language.matter import KINDS, Matter, kind_spelled
from taleloom.app.story.content.pictures import without_marks
from taleloom.app.story.derived.pointing import numbered_entry
from taleloom.app.story.editing import matter as editing
from taleloom.app.story.editing import rearranging
from taleloom.app.story.story import Story
from taleloom.backends.system.errors import TaleloomError
from taleloom.ui.cli.options import JsonFlag, typed_text
from taleloom.ui.cli.output import report
from taleloom.ui.cli.stories import StoryArgument, opening

NO_MATTER = "story"


def matter(
    path: StoryArgument,
    kind: Annotated[str | None, Argument(help=f"One of {', '.join(KINDS)}.")] = None,
    text: Annotated[str | None, Option(help="Its words, with a line for each paragraph.")] = None,
    entry: Annotated[
        str | None,
        Option(metavar="N", help=f"Make this chapter that kind, or of the `{NO_MATTER}` again."),
    ] = None,
    delete: Annotated[bool, Option("--delete", help="Delete the page of that kind.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """List a story's front and back matter, or add or change a page of it."""
    if sum([text is not None, entry is not None, delete]) > bool(kind):
        raise TaleloomError("Give a kind of matter, with one of --text, --entry and --delete.")
    with opening(path, to_change=bool(kind)) as story:
        if kind and entry:
            chosen = None if kind == NO_MATTER else _kind(kind)
            editing.set_kind(story, numbered_entry(story, entry), chosen)
        elif kind:
            _change(story, _kind(kind), text, delete)
        pages = [
            {
                "kind": each.card.matter,
                "title": each.title,
                "text": without_marks(story.passages.slice(*editing.text_range(story, each))),
            }
            for each in editing.matter_of(story)
        ]
    lines = [f"{each['kind']:17} {' '.join(each['text'].split())[:60]}" for each in pages]
    report({"matter": pages}, as_json, lines or ["The book has no front or back matter."])


def _kind(words: str) -> Matter:
    """Reads a kind of matter, or refuses an unknown one."""
    if not (kind := kind_spelled(words)):
        raise TaleloomError(f"There is no matter called {words[:40]}. Use {', '.join(KINDS)}.")
    return kind


def _change(story: Story, kind: Matter, text: str | None, delete: bool) -> None:
    """Deletes a page, sets its text, or only sees that the story has it."""
    known = [each for each in editing.matter_of(story) if each.card.matter == kind]
    if delete and not known:
        raise TaleloomError(f"{story.path.name} has no {kind}.")
    if delete:
        rearranging.delete(story, known[0])
    elif text is not None:
        editing.set_matter(story, kind, typed_text(text))
    elif not known:
        editing.add_matter(story, kind)
