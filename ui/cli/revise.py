"""taleloom revise"""

from dataclasses import replace
from typing import Annotated, Literal

import typer

from taleloom.app.settings import Writing
from taleloom.app.story.search import find_all
from taleloom.app.story.story import Story
from taleloom.app.writing import tasks
from taleloom.app.writing.instructions import add_to_memory, summaries
from taleloom.backends.errors import TaleloomError
from taleloom.ui.cli.generating import chosen_settings, generate, write_out
from taleloom.ui.cli.options import (
    Given,
    JsonFlag,
    ModelFlag,
    running_flags,
    setting_flags,
    typed_text,
)
from taleloom.ui.cli.output import load_with_progress, report
from taleloom.ui.cli.stories import StoryArgument, editing


@running_flags
@setting_flags("writing", Writing, only=["count", "seed", "temperature"])
def revise(
    running: Given,
    writing: Given,
    path: StoryArgument,
    how: Literal["rewrite", "expand", "shorten", "summarise"],
    first: Annotated[str, typer.Option("--from", help="The text to revise, or its first words.")],
    last: Annotated[str, typer.Option("--to", help="Its last words.")] = "",
    model: ModelFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Rewrite, expand or shorten part of a story, or summarise it into memory."""
    with editing(path) as story:
        start, end = _span(story, typed_text(first), typed_text(last))
        settings = chosen_settings(story, None, writing)
        loaded = load_with_progress(model, running)
        if how == "summarise":
            for request in summaries(loaded, story.passages.slice(start, end), settings):
                summary = generate(loaded, request, lambda _: None).passages[0].text
                story.set_notes(
                    replace(story.notes, memory=add_to_memory(story.notes.memory, summary))
                )
            report({"memory": story.notes.memory}, as_json)
        else:
            task = tasks.revise(story, how, start, end)
            asked = tasks.brief(story, task, settings, loaded.model.context_limit)
            write_out(loaded, tasks.request_for(loaded, asked)[0], (story, task), as_json)


def _span(story: Story, first: str, last: str) -> tuple[int, int]:
    found = list(find_all(story.text, first, exact_case=True))
    if len(found) != 1:
        raise TaleloomError(
            f"--from must occur once in the story, but it occurs {len(found)} times."
        )
    start, end = found[0]
    if (at := story.text.find(last, start)) < 0:
        raise TaleloomError("--to does not occur after --from.")
    return start, max(end, at + len(last))
