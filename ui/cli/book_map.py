"""taleloom map"""

from contextlib import closing

from taleloom.app.cast.strands import BookMap
from taleloom.app.context.reading import text_in_book
from taleloom.app.story.files.library import open_to_read
from taleloom.app.story.outline.story_time import in_story_time, when_of
from taleloom.ui.cli.options import JsonFlag
from taleloom.ui.cli.output import report
from taleloom.ui.cli.stories import StoryArgument


def book_map(path: StoryArgument, as_json: JsonFlag = False) -> None:
    """Show in which scenes each thread, person and place is."""
    with closing(open_to_read(path)) as story:
        mapped = BookMap(story, text_in_book(story))
    strands = mapped.strands()
    listed = [
        {
            "name": strand.name,
            "kind": strand.kind,
            "aliases": strand.aliases,
            "scenes": {scene.id: count for scene, count in strand.counts.items()},
        }
        for strand in strands
    ]
    timeline = [
        {"id": scene.id, "title": scene.label, "when": when_of(scene)}
        for scene in in_story_time(mapped.scenes)
    ]
    lines = (
        "".join("#" if scene in strand.counts else "." for scene in mapped.scenes)
        + f"  {strand.name}"
        for strand in strands
    )
    report({"strands": listed, "timeline": timeline}, as_json, lines)
