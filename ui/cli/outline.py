"""taleloom outline"""

from dataclasses import asdict
from typing import Annotated, Any

from typer import Option

from taleloom.app.formats import renumbering
from taleloom.app.story.derived import counting
from taleloom.app.story.derived.fingerprints import is_outrun
from taleloom.app.story.derived.origins import model_words
from taleloom.app.story.derived.pointing import numbered_entry
from taleloom.app.story.editing import arranging, rearranging
from taleloom.app.story.outline.entries import Entry, numbered
from taleloom.app.story.story import Story
from taleloom.backends.system.errors import TaleloomError
from taleloom.ui.cli.options import JsonFlag, typed_text
from taleloom.ui.cli.output import report
from taleloom.ui.cli.stories import StoryArgument, opening


def _number(about: str) -> Any:
    """Declares a flag that takes the number of an entry."""
    return Option(metavar="N", help=about)


def outline(
    path: StoryArgument,
    move: Annotated[str | None, _number("Move this entry; 3.2 is a scene of entry 3.")] = None,
    before: Annotated[str | None, _number("Where to. One past the last is the end.")] = None,
    merge: Annotated[str | None, _number("Join this entry to the one before.")] = None,
    delete: Annotated[str | None, _number("Delete this entry, with its text.")] = None,
    entry: Annotated[str | None, _number("The entry that the next flags change.")] = None,
    title: Annotated[str | None, Option(help="Its new title.")] = None,
    synopsis: Annotated[str | None, Option(help="What happens in it.")] = None,
    status: Annotated[str | None, Option(help="Such as Draft or Done.")] = None,
    point_of_view: Annotated[str | None, Option(help="Whose eyes it is seen through.")] = None,
    threads: Annotated[str | None, Option(help="Its tags, with commas between them.")] = None,
    when: Annotated[str | None, Option(help="Its date or time in the story.")] = None,
    leave_out: Annotated[
        bool | None, Option("--leave-out/--keep-in", help="Of exports and the context.")
    ] = None,
    as_json: JsonFlag = False,
    renumber: Annotated[
        bool, Option("--renumber", help="Then make the numbers in headings count up again.")
    ] = False,
    duplicate: Annotated[
        str | None, Option(metavar="N", help="Put a copy of this entry after it.")
    ] = None,
) -> None:
    """List a story's parts, chapters and scenes with their word counts, or rearrange them."""
    card = _given(synopsis=synopsis, status=status, point_of_view=point_of_view, left_out=leave_out)
    card |= _given(threads=threads, when=when)
    if (move is None) != (before is None):
        raise TaleloomError("--move and --before go together.")
    if (entry is None) != (title is None and not card):
        raise TaleloomError(
            "--entry goes with --title, --synopsis, --status, --point-of-view, --threads, --when "
            "or --leave-out."
        )
    changes = sum(each is not None for each in [move, merge, delete, duplicate, entry])
    if changes > 1:
        raise TaleloomError(
            "Give one of --move, --merge, --delete, --duplicate and --entry at a time."
        )
    with opening(path, to_change=bool(changes or renumber)) as story:
        if move is not None and before is not None:
            _move(story, numbered_entry(story, move), before)
        if merge is not None:
            rearranging.merge(story, numbered_entry(story, merge))
        if delete is not None:
            rearranging.delete(story, numbered_entry(story, delete))
        if duplicate is not None:
            rearranging.duplicate(story, numbered_entry(story, duplicate))
        if entry is not None:
            arranging.change_card(story, numbered_entry(story, entry), **card)
            if title is not None:
                rearranging.retitle(story, numbered_entry(story, entry), typed_text(title))
        if renumber:
            renumbering.renumber(story)
    _report(story, as_json)


def _given(**flags: str | bool | None) -> dict[str, Any]:
    """Gives the fields of a card for which a flag was used."""
    return {
        name: typed_text(value) if isinstance(value, str) else value
        for name, value in flags.items()
        if value is not None
    }


def _move(story: Story, entry: Entry, before: str) -> None:
    """Moves an entry to stand before the one with this number."""
    position = _position_before(story, before)
    if "." in before and entry.role != "scene":
        raise TaleloomError(f"Only a scene can go before a scene, and {entry.label} is none.")
    rearranging.move(story, entry, position)


def _position_before(story: Story, number: str) -> int:
    """Gives where the entry with this number starts. One past the last number is the end."""
    if number == str(len(numbered(story.entries())) + 1):
        return story.length
    outer, _, inner = number.partition(".")
    if inner:
        chapter = numbered_entry(story, outer)
        if inner == str(len(chapter.scenes) + 1):
            return chapter.end
    return numbered_entry(story, number).start


def _report(story: Story, as_json: bool) -> None:
    """Prints the outline with its counts of words."""
    listed = []
    lines = []
    for number, entry in enumerate(numbered(story.entries()), 1):
        listed.append(_about_section(story, entry))
        lines.append(_line(str(number), entry))
        if len(entry.scenes) > 1:
            scenes = enumerate(entry.scenes, 1)
            lines += [_line(f"{number}.{n}", scene) for n, scene in scenes if not scene.is_headed]
    words = counting.book_words(story.entries())
    left_out = counting.left_out_words(story.entries())
    by_model = model_words(story)
    lines.append(f"{words:9,}  words in all" + (f", {by_model:,} by the model" if by_model else ""))
    if left_out:
        lines.append(f"{left_out:9,}  more are left out")
    totals = {"words": words, "model_words": by_model, "left_out_words": left_out}
    report({"chapters": listed} | totals, as_json, lines)


def _about_section(story: Story, entry: Entry) -> dict[str, Any]:
    """Describes a numbered entry for --json. Its `words` and `end` stop at the next heading."""
    return _about(story, entry) | {
        "title": entry.title or ("Untitled" if entry.is_headed else ""),
        "end": entry.section_end,
        "level": entry.level,
        "words": counting.section_words(entry),
        "total_words": counting.entry_words(entry),
        "scenes": [_about(story, scene) | {"words": scene.words} for scene in entry.scenes],
    }


def _about(story: Story, entry: Entry) -> dict[str, Any]:
    """Describes an entry's place and its card for --json."""
    card = {name: value for name, value in asdict(entry.card).items() if "summary" not in name}
    return card | {
        "id": entry.id,
        "title": entry.title,
        "kind": entry.role,
        "start": entry.start,
        "end": entry.end,
        "synopsis": entry.card.shown_synopsis,
        "synopsis_by_model": entry.card.is_by_model,
        "outrun": is_outrun(story, entry),
    }


def _line(number: str, entry: Entry) -> str:
    """Gives the printed line for an entry."""
    card = entry.card
    notes = ", ".join(filter(None, [card.matter, card.status, "left out" if card.left_out else ""]))
    label = entry.label + (f" ({notes})" if notes else "")
    return f"{counting.entry_words(entry):9,}{'  ' * entry.level}{label}  [{number}]"
