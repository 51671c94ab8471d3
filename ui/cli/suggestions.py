"""taleloom suggestions"""

from typing import Annotated

from typer import Option

from taleloom.app.formats.write.own_json import places_without_pictures
from taleloom.app.story.content.pictures import marks_named, without_marks
from taleloom.app.story.derived.pointing import numbered_entry
from taleloom.app.story.story import Story
from taleloom.app.story.suggestions import deciding
from taleloom.app.story.suggestions.listing import (
    Suggestion,
    suggestions_named,
    suggestions_of,
    suggestions_within,
)
from taleloom.app.story.suggestions.proposing import Proposed, propose
from taleloom.backends.system.errors import TaleloomError
from taleloom.ui.cli.options import JsonFlag, typed_text
from taleloom.ui.cli.output import report
from taleloom.ui.cli.stories import StoryArgument, opening, typed_span

LISTED_CHARACTERS = 60


def suggestions(
    path: StoryArgument,
    accept: Annotated[list[str] | None, Option(metavar="ID", help="Take this one, or all.")] = None,
    refuse: Annotated[
        list[str] | None, Option(metavar="ID", help="Refuse this one, or all.")
    ] = None,
    entry: Annotated[str | None, Option(metavar="N", help="Only those in this entry.")] = None,
    author: Annotated[str | None, Option(metavar="NAME", help="Only this author's.")] = None,
    on: Annotated[str | None, Option(help="Suggest a change of these words.")] = None,
    text: Annotated[str | None, Option(help="The words to put in their place.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """List the open suggestions, accept or refuse some, or make one."""
    if (on is None) != (text is None):
        raise TaleloomError("--on and --text go together.")
    with opening(path, to_change=bool(accept or refuse or on is not None)) as story:
        both = {*(accept or [])} & {*(refuse or [])}
        if both:
            raise TaleloomError(f"{both.pop()} cannot be both accepted and refused.")
        decisions = [(accept or [], deciding.accept), (refuse or [], deciding.refuse)]
        for names, decide in sorted(decisions, key=lambda decision: "all" in decision[0]):
            allowed = {each.id for each in _chosen(story, entry, author)}
            decide(story, [each for each in suggestions_named(story, names) if each.id in allowed])
        if on is not None:
            propose(story, [Proposed.replacing(*typed_span(story, on), typed_text(text or ""), "")])
    report_suggestions(story, _chosen(story, entry, author), as_json)


def _chosen(story: Story, entry: str | None, author: str | None) -> list[Suggestion]:
    """Gives the open suggestions that --entry and --author leave."""
    found = numbered_entry(story, entry) if entry else None
    within = suggestions_within(story, found.start, found.end) if found else suggestions_of(story)
    return [each for each in within if not author or each.author.casefold() == author.casefold()]


def report_suggestions(story: Story, chosen: list[Suggestion], as_json: bool) -> None:
    """Prints some suggestions."""
    place = places_without_pictures(story.text)
    listed = []
    lines = []
    for each in chosen:
        old = each.old(story.passages)
        moved_to = place(each.insertion.position) if each.is_move and each.insertion else None
        listed.append(
            {
                "id": each.id,
                "start": place(each.start),
                "old": without_marks(old),
                "new": without_marks(each.new),
                "author": each.author,
                "time": each.value.time,
                "conflict": each.value.is_clash,
                "moved_to": moved_to,
            }
        )
        change = (
            f"moves “{_short(old)}”" if each.is_move else f"“{_short(old)}” → “{_short(each.new)}”"
        )
        clash = " (you have changed this too)" if each.value.is_clash else ""
        lines.append(f"{each.id}  {place(each.start):8}  {each.author}: {change}{clash}")
    report({"suggestions": listed}, as_json, lines or ["No suggestion is open."])


def _short(text: str) -> str:
    """Gives the beginning of a text on one line."""
    line = marks_named(text).replace("\n\n", "¶").replace("\n", "¶")
    return line[:LISTED_CHARACTERS] + "…" * (len(line) > LISTED_CHARACTERS)
