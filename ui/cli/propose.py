"""taleloom propose"""

from typing import Annotated, Literal

from typer import Option

from taleloom.app.story.derived.pointing import numbered_entry
from taleloom.app.story.outline.lines import Role
from taleloom.app.turn.turn import Turn
from taleloom.app.writing.asking import planning, proposals
from taleloom.backends.system.errors import TaleloomError
from taleloom.ui.cli.generating import ask, warn_if_weak
from taleloom.ui.cli.options import AfterFlag, Given, JsonFlag, ModelFlag, SeedFlag, load_flags
from taleloom.ui.cli.output import load_with_progress, report
from taleloom.ui.cli.stories import StoryArgument, opening, typed_span

ROLE_OF: dict[str, Role] = {"parts": "part", "chapters": "chapter", "cards": "scene"}
ENTRY_HELP = "The part for chapters, the chapter for cards, or the scene for beats."


@load_flags
def propose(
    loading: Given,
    path: StoryArgument,
    what: Literal["parts", "chapters", "cards", "beats", "next"],
    entry: Annotated[str | None, Option(metavar="N", help=ENTRY_HELP)] = None,
    after: AfterFlag = None,
    count: Annotated[int | None, Option(help="How many.")] = None,
    accept: Annotated[bool, Option("--accept", help="Add the cards to the book.")] = False,
    seed: SeedFlag = None,
    model: ModelFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Propose parts, chapters or scene cards, a card's beats, or what could happen next."""
    has_wrong_entry = what in ("parts", "next") if entry else what == "beats"
    if has_wrong_entry or (accept and what not in ROLE_OF) or (after and what != "next"):
        raise TaleloomError(
            "--entry goes with beats, chapters or cards, --accept with parts, chapters or cards, "
            "and --after with next."
        )
    counted = [] if count is None else [count]
    with opening(path, to_change=accept) as story:
        chosen = numbered_entry(story, entry) if entry else None
        if what in ROLE_OF:
            level = planning.Level(ROLE_OF[what], chosen)
            proposal = planning.plan_of(story, level, count)
        elif chosen:
            proposal = proposals.beats_of(story, chosen, *counted)
        else:
            position = typed_span(story, after)[1] if after else None
            proposal = proposals.what_next(story, position, *counted)
        loaded = load_with_progress(model, loading)
        request = proposal.request(loaded, seed)
        warn_if_weak(loaded)
        lines = proposals.proposed(ask(Turn(loaded), request))
        if accept:
            planning.add_to_book(story, level, lines)
    report({"proposals": lines}, as_json, lines)
