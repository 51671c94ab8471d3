"""taleloom cast"""

from dataclasses import asdict, replace
from typing import Annotated

from typer import Option

from taleloom.app.cast import dismissing
from taleloom.app.cast.names import Name, cast_of
from taleloom.app.context.reading import text_in_book
from taleloom.app.models.loading import LoadedModel
from taleloom.app.recall.series import earlier_text, with_earlier_lore
from taleloom.app.settings.groups import LoreEntry
from taleloom.app.story.notes.noting import change_lore
from taleloom.app.story.story import Story
from taleloom.app.turn.turn import Turn
from taleloom.app.writing.asking import lore_proposals
from taleloom.backends.system.errors import TaleloomError
from taleloom.ui.cli.generating import ask, warn_if_weak
from taleloom.ui.cli.options import Given, JsonFlag, ModelFlag, SeedFlag, load_flags
from taleloom.ui.cli.output import load_with_progress, report
from taleloom.ui.cli.stories import StoryArgument, opening, typed_span

Subject = tuple[LoreEntry, str]  # an entry without text, and the passages to write it from

NOT_ACCEPTED = "The entries are in the lore, disabled. Accept with: lore --entry N --no-disabled"


@load_flags
def cast(
    loading: Given,
    path: StoryArgument,
    lore: Annotated[bool, Option("--lore", help="Draft lore for those that have none.")] = False,
    count: Annotated[int, Option(min=1, help="For how many of the most mentioned.")] = 10,
    first: Annotated[str, Option("--from", help="Draft one entry from this name or passage.")] = "",
    last: Annotated[str, Option("--to", help="The passage's last words.")] = "",
    accept: Annotated[bool, Option("--accept", help="Do not leave the entries disabled.")] = False,
    ignore: Annotated[str, Option(metavar="NAME", help="Take this row out of the cast.")] = "",
    bring_back: Annotated[str, Option(metavar="NAME", help="Return an ignored row.")] = "",
    seed: SeedFlag = None,
    model: ModelFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """List a story's people and places, the most mentioned first, or draft lore for them."""
    if not lore and (first or last or accept):
        raise TaleloomError("--from, --to and --accept go with --lore.")
    with opening(path, to_change=bool(lore or ignore or bring_back)) as story:
        text = earlier_text(story) + text_in_book(story)
        everyone = cast_of(text)
        if ignore:
            dismissing.dismiss(story, dismissing.row_named(everyone, ignore))
        if bring_back:
            dismissing.bring_back(story, dismissing.row_named(everyone, bring_back))
        names = dismissing.kept_names(story, everyone)
        dismissed = [name.name for name in everyone if dismissing.is_dismissed(story, name)]
        subjects = []
        if first:
            span = typed_span(story, first, last)
            subjects = [lore_proposals.from_selection(text_in_book(story, span), *span)]
        elif lore:
            subjects = _without_lore(story, text, names[:count])
        added = {}
        if subjects:
            loaded = load_with_progress(model, loading)
            added = _add_lore(story, loaded, subjects, seed=seed, accept=accept)
    result: dict[str, object] = {"names": [_about(name) for name in names], "ignored": dismissed}
    lines = [_line(name) for name in names]
    if dismissed:
        lines.append(f"Ignored: {', '.join(dismissed)}")
    if lore:
        result["lore"] = [{"id": id_, **asdict(entry)} for id_, entry in added.items()]
        lines = [f"{id_:4}  {entry.title}: {entry.text}" for id_, entry in added.items()]
        if lines and not accept:
            lines.append(NOT_ACCEPTED)
    report(result, as_json, lines)


def _without_lore(story: Story, text: str, names: list[Name]) -> list[Subject]:
    """Gives an empty entry for each name that has no lore, with the passages that mention it."""
    known = lore_proposals.known_names(with_earlier_lore(story, story.lore.values()))
    return [
        (lore_proposals.entry_for(name), lore_proposals.passages_about(text, name.places))
        for name in names
        if not lore_proposals.has_lore(name, known)
    ]


def _add_lore(
    story: Story, loaded: LoadedModel, subjects: list[Subject], *, seed: int | None, accept: bool
) -> dict[int, LoreEntry]:
    """Has the model write an entry for each subject, and adds them. Gives them by their ids."""
    requests = [
        lore_proposals.lore_request(loaded, entry, passages, seed) for entry, passages in subjects
    ]
    warn_if_weak(loaded)
    added = {}
    for (empty, _), request in zip(subjects, requests, strict=True):
        entry = lore_proposals.with_text(empty, ask(Turn(loaded), request))
        entry = replace(entry, disabled=not accept)
        added[change_lore(story, None, entry)] = entry
    return added


def _about(name: Name) -> dict[str, object]:
    """Describes a row of the cast for --json."""
    return {
        "name": name.name,
        "aliases": name.aliases,
        "mentions": name.mentions,
        "kind": name.kind,
    }


def _line(name: Name) -> str:
    """Gives the printed line for a row of the cast."""
    return f"{name.mentions:7,}  {name.kind:6}  {', '.join([name.name, *name.aliases])}"
