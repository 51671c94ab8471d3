"""taleloom import"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from taleloom.app.story.outline.lines import ROLES
from taleloom.ui.cli.options import JsonFlag
from taleloom.ui.cli.output import report
from taleloom.ui.cli.stories import StoryArgument, editing

JOIN = "Titles stand below the chapters' numbers. Import with --join-titles to join them."
CORRECT = "To correct a line of this outline: taleloom format STORY WORDS --as chapter|body"


def import_(
    file: Annotated[Path, Argument(metavar="FILE", help="Or a folder. It is only read.")],
    path: StoryArgument,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The file's encoding, if it is detected wrongly.")
    ] = None,
    join_titles: Annotated[
        bool, Option("--join-titles", help="Make one heading of a number and the title below it.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Make a story from another program's file, merge a manuscript into one, or add lore."""
    from taleloom.app.formats.importing import add_to, is_returning, make_story, summary
    from taleloom.app.formats.read.detect import read_foreign
    from taleloom.app.formats.returning.merging import Merge

    imported = read_foreign(file, encoding)
    imported.joins_titles = join_titles
    if path.exists():
        with editing(path) as story:
            try:
                if is_returning(story, imported):
                    merged = Merge(story, imported, file).apply()
                    story.sync()
                    told = merged._asdict() | {
                        "format": imported.format,
                        "warnings": imported.warnings,
                    }
                    report(told, as_json, [merged.summary(file.name)])
                    return
                result = add_to(story, imported, file)
            except KeyboardInterrupt:
                story.discard()  # or closing it would save the part that has been added
                raise
    else:
        result = make_story(imported, file, path)
    keys = [
        "format",
        "warnings",
        "passages",
        "lore",
        "presets",
        "research",
        "outline",
        "suggestions",
    ]
    lines = [*_outline(result["outline"]), summary(result), *result["warnings"]]
    if result["can_join_titles"]:
        lines.append(JOIN)
    report({"title": imported.title or None} | {key: result[key] for key in keys}, as_json, lines)


def _outline(headings: list[dict[str, Any]]) -> list[str]:
    """Gives the printed lines for the headings that an import has found."""
    roles = [role for role in ROLES if any(each["role"] == role for each in headings)]
    lines = []
    for heading in headings:
        indent = "  " * roles.index(heading["role"])
        lines.append(f"{heading['words']:9,}  {indent}{heading['title']}")
    return [*lines, CORRECT] if lines else []
