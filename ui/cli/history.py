"""taleloom history"""

from datetime import datetime
from typing import Annotated

from typer import Option

from taleloom.app.story.derived.pointing import numbered_entry
from taleloom.app.story.derived.touched import TouchedEntries
from taleloom.ui.cli.options import JsonFlag
from taleloom.ui.cli.output import report
from taleloom.ui.cli.stories import StoryArgument, opening


def history(
    path: StoryArgument,
    go: Annotated[int | None, Option(help="Return the story to this step.")] = None,
    entry: Annotated[str | None, Option(metavar="N", help="Only steps in this entry.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """List every step of a story: its number, the step it follows, and what it did."""
    with opening(path, to_change=go is not None) as story:
        if go is not None:
            story.go_to(go)
    touched = TouchedEntries()
    touched.update(story)
    steps = list(story.history.steps.values())
    if entry is not None:
        steps = touched.steps_in(numbered_entry(story, entry))
    current = story.history.current
    if as_json:
        listed = [
            {
                "id": step.id,
                "parent": step.parent,
                "kind": step.kind,
                "description": step.description,
                "chapters": touched.chapters_of(step.id),
            }
            for step in steps
        ]
        report({"current": current, "steps": listed, "text": story.text}, as_json)
        return
    for step in steps:
        mark = "*" if step.id == current else " "
        chapters = touched.chapters_named(step.id)
        where = f"  ({chapters})" if chapters else ""
        time = datetime.fromtimestamp(step.time)
        print(f"{mark}{step.id:5}{step.parent:6}  {time:%Y-%m-%d %H:%M}  {step.description}{where}")
