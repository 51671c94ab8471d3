"""taleloom revise"""

from contextlib import closing
from functools import partial
from typing import Annotated, Literal

from typer import Option

from taleloom.app.settings.groups import GenerationSettings
from taleloom.app.story.derived.pointing import numbered_entry
from taleloom.app.story.story import Story
from taleloom.app.story.suggestions.listing import suggestions_of
from taleloom.app.turn import commands
from taleloom.app.turn.revising import revision_parts
from taleloom.app.turn.runner import Runner
from taleloom.app.turn.suggesting import Reviser
from taleloom.app.turn.turn import Turn
from taleloom.app.writing.passage import tasks
from taleloom.backends.system.errors import TaleloomError
from taleloom.ui.cli.generating import Printer, ask, chosen_settings, warn_if_weak
from taleloom.ui.cli.options import (
    Given,
    JsonFlag,
    ModelFlag,
    load_flags,
    setting_flags,
    typed_text,
)
from taleloom.ui.cli.output import load_with_progress, progress_bar, report
from taleloom.ui.cli.stories import StoryArgument, editing
from taleloom.ui.cli.suggestions import report_suggestions


@load_flags
@setting_flags("writing", GenerationSettings, only=["count", "seed", "temperature", "voice"])
def revise(
    loading: Given,
    writing: Given,
    path: StoryArgument,
    how: Literal["rewrite", "expand", "shorten", "summarise", "custom"],
    first: Annotated[str, Option("--from", help="The text to revise, or its first words.")] = "",
    last: Annotated[str, Option("--to", help="Its last words.")] = "",
    model: ModelFlag = None,
    as_json: JsonFlag = False,
    instruction: Annotated[str, Option(help="For custom: how to revise it.")] = "",
    suggest: Annotated[
        bool, Option("--suggest", help="Leave the text as it is, and make suggestions.")
    ] = False,
    entry: Annotated[
        str | None, Option(metavar="N", help="Suggest for each paragraph of this entry.")
    ] = None,
) -> None:
    """Revise part of a story, by default its last paragraph, or summarise it into memory."""
    instruction = typed_text(instruction)
    if (how == "custom") != bool(instruction):
        raise TaleloomError("custom and --instruction go together.")
    if last and not first:
        raise TaleloomError("--to needs --from.")
    if entry is not None and first:
        raise TaleloomError("Give either --entry or --from.")
    if how == "summarise" and (suggest or entry is not None):
        raise TaleloomError("A summary goes into the memory, and makes no suggestions.")
    with editing(path) as story:
        if entry is None:
            selection = commands.selection_of(story, typed_text(first), typed_text(last))
        else:
            found = numbered_entry(story, entry)
            selection = (found.start, found.end)
        settings = chosen_settings(story, None, writing)
        loaded = load_with_progress(model, loading, story)
        turn = Turn(loaded, explained=how != "summarise")
        if how == "summarise":
            summary = commands.Summary(story, settings, selection)
            for part in summary.write(loaded, partial(ask, turn)):
                summary.keep(part)
            report({"memory": story.notes.memory}, as_json)
            return
        command = commands.revise(story, settings, how, selection, instruction=instruction)
        if suggest or entry is not None:
            _suggest(
                story,
                Reviser(story, command, loaded, by_paragraph=entry is not None),
                turn,
                as_json,
            )
            return
        first_part, *_ = revision_parts(story, command.task, loaded)
        asked = tasks.task_input(story, first_part, settings, loaded.model.context_limit)
        tasks.request_for(loaded, asked)  # a refusal comes alone
        warn_if_weak(loaded)
        Printer(turn, as_json).show(Runner(story, turn).revise(command))


def _suggest(story: Story, reviser: Reviser, turn: Turn, as_json: bool) -> None:
    """Has each part revised and saved in turn, and lists the suggestions that are new."""
    known = {each.id for each in suggestions_of(story)}
    with closing(reviser), progress_bar() as progress:
        while asked := reviser.next_input():
            progress("Revising", reviser.done, reviser.total)
            reviser.keep(reviser.answer(turn, asked))
            story.sync()
    new = [each for each in suggestions_of(story) if each.id not in known]
    report_suggestions(story, new, as_json)
