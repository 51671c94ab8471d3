"""Changes made in the outline. Each is one step of the history.

None of them carries text into the book or out of it, but for `set_card`.
"""

from collections.abc import Iterable
from dataclasses import replace

from taleloom.app.language.matter import FRONT
from taleloom.app.story.content.comment_values import is_lore_change
from taleloom.app.story.editing import formatting
from taleloom.app.story.editing.gaps import LONGEST_GAP, after_gap, before_gap, gap_of, missing_gap
from taleloom.app.story.editing.plans import (
    Plan,
    card_plan,
    cards_plan,
    carry_out,
    first_scene_plan,
    unused_id,
    values_plan,
)
from taleloom.app.story.history.outlasting import as_pasted
from taleloom.app.story.history.steps import Edit, Kind
from taleloom.app.story.notes.noting import is_keystroke
from taleloom.app.story.outline.card_lines import ID_STYLES, with_card, with_value
from taleloom.app.story.outline.cards import LONGEST_TITLE, Card
from taleloom.app.story.outline.entries import Entry, all_of, entry_at, outwards
from taleloom.app.story.outline.left_out_guard import Moved
from taleloom.app.story.outline.lines import BREAK, ROLES, Role, hashes_of
from taleloom.app.story.story import Story
from taleloom.app.text.styled import OF_SUGGESTIONS, Styled, joined, styled, without
from taleloom.backends.system.errors import TaleloomError

OPENING_STAYS_FIRST = "The text before the first heading stays first. Give it a heading to move it."
TYPED_FIELDS = ["synopsis", "point_of_view", "threads", "when"]  # of a card
ONE_IS_LEFT_OUT = "“{}” is left out, and “{}” is not. Leave out both or neither to merge them."
IS_MATTER = "“{}” is front or back matter. Make it a chapter of the story to merge it."


def set_card(story: Story, entry: Entry, card: Card) -> None:
    """Gives an entry another card. A burst of keystrokes in one of its fields makes one step."""
    old = entry.card
    cards = {entry: card}
    if card.left_out and not old.left_out:
        cards |= _without_summaries(outwards(entry.parent))
    plan = cards_plan(story, cards)
    if not plan.edits and not plan.changes:
        return
    typed = {name: getattr(card, name) for name in TYPED_FIELDS}
    is_typed = replace(old, **typed) == card and all(
        is_keystroke(getattr(old, name), text) for name, text in typed.items()
    )
    story.add_metadata_step("card", plan.edits, plan.changes, is_keystroke=is_typed)


def retitle(story: Story, entry: Entry, title: str) -> None:
    """Gives an entry another title.

    A scene without a heading gets it on its card, and the opening gets a heading.
    """
    title = " ".join(title.split())
    if entry.role == "scene" and not entry.is_headed:
        set_card(story, entry, replace(entry.card, title=title))
        return
    if title == entry.title:
        return
    line = formatting.heading(story, title, entry.role)
    if entry.is_headed and title:  # it keeps its spelling
        hashes = hashes_of(entry.line)
        prefix = entry.line[: hashes + 1] if hashes else ""
        line = styled(prefix + title, "heading", entry.role)
    line = with_card(line, "card", entry.card)
    if entry.first_scene:
        line = with_card(line, "first_scene", entry.first_scene.card)
    gap = "" if entry.line else formatting.paragraph_break(story, 0)
    edit = Edit(entry.start, entry.line.rstrip("\n"), joined([line, gap]))
    carry_out(story, "retitle", Plan([edit], []))


def add(
    story: Story, role: Role, at: int, title: str = "", *, card: Card | None = None, text: str = ""
) -> int:
    """Adds an entry at the start or end of another, and gives where its text begins."""
    gap = formatting.paragraph_break(story, at)
    line = with_card(_new_line(story, role, title), "card", card or Card())
    head = joined([missing_gap(story, at, gap), line, gap])
    closing = gap if at < story.length else ""
    carry_out(story, "add", Plan([Edit(at, "", joined([head, text, closing]))], []))
    return at + len(head)


def add_cards(story: Story, role: Role, cards: list[Card], within: Entry | None = None) -> None:
    """Adds an empty entry for each card, at the end of an entry or else of the book.

    For scenes, a book without a word gets a first chapter too.
    """
    at = within.end if within else _end_of_book(story)
    gap = formatting.paragraph_break(story, at)
    parts = [missing_gap(story, at, gap)]
    if role == "scene" and all(entry.is_aside for entry in story.entries()):
        parts += [formatting.heading(story, "Chapter 1", "chapter"), gap]
    for card in cards:
        line = _new_line(story, role, card.title)
        on_line = card if role == "scene" else replace(card, title="")
        parts += [with_card(line, "card", on_line), gap, gap]
    edits = [Edit(at, "", joined(parts))] if cards else []
    carry_out(story, "add", Plan(edits, []))


def split(story: Story, role: Role, at: int, title: str = "") -> int:
    """Makes an entry of its own of what follows a place, and gives where its text begins."""
    if formatting.look_at(story, at) not in formatting.OF_TEXT:
        raise TaleloomError("Put the cursor in the text, where the new part is to begin.")
    gap = formatting.paragraph_break(story, at)
    line = _new_line(story, role, title)
    before = story.passages.slice(max(0, at - LONGEST_GAP), at)
    after = story.passages.slice(at, min(at + LONGEST_GAP, story.length))
    starts_line = not before or before.endswith("\n")
    following = after.lstrip("\n") if starts_line else after.lstrip()
    start = at - len(before) + len(before.rstrip())
    end = at + len(after) - len(following)
    text = joined([gap if start else "", line, gap])
    holders = outwards(entry_at(story.entries(), at))
    parted = (entry for entry in holders if ROLES.index(entry.role) >= ROLES.index(role))
    plan = cards_plan(story, _without_summaries(parted))
    carry_out(story, "split", plan + Plan([_edit(story, start, end, text)], []))
    return start + len(text)


def merge(story: Story, entry: Entry) -> None:
    """Takes an entry's heading or break away, and adds its synopsis to that of the one before."""
    siblings = entry.parent.children if entry.parent else story.entries()
    earlier = [other for other in siblings if other.start < entry.start]
    if not entry.line or not earlier:
        raise TaleloomError(f"There is no {entry.role} before this one to merge it into.")
    target = earlier[-1]
    if matter := next((each for each in [entry, target] if each.card.matter), None):
        raise TaleloomError(IS_MATTER.format(matter.label))
    first = entry.first_scene
    if entry.is_left_out == target.is_left_out:
        synopsis = _joined_synopses(target.card, entry.card)
        plan = card_plan(story, target, replace(target.card, synopsis=synopsis))
    elif entry.is_left_out and first:  # its scenes stay left out, each by a card of its own
        first = replace(first, card=_card_as_scene(entry, first))
        plan = cards_plan(story, _with_point_of_view(entry.children[1:], entry))
    else:
        left_out, kept = (entry, target) if entry.is_left_out else (target, entry)
        raise TaleloomError(ONE_IS_LEFT_OUT.format(left_out.label, kept.label))
    follows_left_out = any(scene.card.left_out for scene in target.scenes[-1:])
    if first and (first.card.stored or follows_left_out):  # it needs a line of its own
        edit = Edit(entry.start, entry.line.rstrip("\n"), _break_for(first))
    else:
        edit = _edit(story, entry.start, after_gap(story, entry.start + len(entry.line)), "")
    carry_out(story, "merge", plan + Plan([edit], []))


def delete(story: Story, entry: Entry) -> None:
    """Deletes an entry, with all that is in it."""
    carry_out(story, "delete", _removal(story, entry))


def move(story: Story, entry: Entry, at: int) -> int:
    """Moves an entry, with all that is in it, to the start or end of another.

    Gives where its text then begins.
    """
    if entry.start < at < entry.end:
        raise TaleloomError(f"“{entry.label}” cannot be moved into itself.")
    if at in (entry.start, entry.end):
        return text_start(story, entry)
    is_opening = not entry.line and not entry.parent
    goes_before_opening = at == 0 and not story.entries()[0].line
    if is_opening or (entry.role != "scene" and goes_before_opening):
        raise TaleloomError(OPENING_STAYS_FIRST)
    start = text_start(story, entry)
    text = story.passages.styled(start, before_gap(story, entry.end, start))
    if entry.role == "scene" and not entry.is_headed:
        plan = _scene_insertion(story, entry, text, at, gap_of(story, entry))
    else:
        plan = Plan([_insertion(story, at, text, gap_of(story, entry))], [])
        first = _first_scene_at(story, at) if entry.role == "scene" else None
        if first:
            plan = _given_a_break(story, first) + plan
    removal = _removal(story, entry)
    arrival = _arrival_of(text, plan, removal)
    carry_out(story, "move", removal + plan, Moved(start, len(text), arrival))
    return arrival


def insert_scene(story: Story, scene: Entry, text: Styled, at: int, kind: Kind) -> int:
    """Puts in a scene without a heading at the edge of an entry, and gives where it begins."""
    plan = _scene_insertion(story, scene, text, at, formatting.paragraph_break(story, at))
    carry_out(story, kind, plan)
    return _arrival_of(text, plan, Plan([], []))


def duplicate(story: Story, entry: Entry) -> int:
    """Puts a copy of an entry after it, without comments and suggestions. Gives where it begins."""
    start = text_start(story, entry)
    text = story.passages.styled(start, before_gap(story, entry.end, start))
    changes = [span for span in text.spans if is_lore_change(span)]
    text = Styled(text, [*without(text, ["comment", *OF_SUGGESTIONS, *ID_STYLES]).spans, *changes])
    _, copied = as_pasted(story.passages, entry.end, entry.end, text, len(story.history.steps))
    if not entry.is_headed:
        scene = replace(entry, id=unused_id(story, entry, "id"))
        return insert_scene(story, scene, joined([copied]), entry.end, kind="add")
    plan = Plan([_insertion(story, entry.end, joined([copied]), gap_of(story, entry))], [])
    carry_out(story, "add", plan)
    return _arrival_of(copied, plan, Plan([], []))


def place_after(story: Story, edits: list[Edit]) -> int:
    """Gives a place in the entry that some edits have put in, or before what they took out."""
    main = max(edits, key=lambda edit: (not edit.only_styles, len(edit.inserted)))
    at = main.start + len(main.inserted) - len(main.inserted.lstrip("\n"))
    for edit in edits[edits.index(main) + 1 :]:
        at = edit.shift(at)
    return at if main.inserted else before_gap(story, at, 0)


def text_start(story: Story, entry: Entry) -> int:
    """Gives where an entry's text begins: after a scene break, but before a heading."""
    return entry.start if entry.is_headed else body_start(story, entry)


def body_start(story: Story, entry: Entry) -> int:
    """Gives where the text after an entry's heading or break begins, or an empty line for it."""
    start = entry.start + len(entry.line)
    after = after_gap(story, start)
    if entry.line and entry.end <= after and entry.end < story.length:
        return max(start, entry.end - 2)
    return after


def _break_for(scene: Entry) -> Styled:
    """Gives a scene's break, or a new one if it has none, with the scene's card and id on it."""
    line = with_card(scene.line.rstrip("\n") or BREAK, "card", scene.card)
    return with_value(line, "id", scene.id)


def _new_line(story: Story, role: Role, title: str) -> Styled:
    """Gives the break or the heading of a new entry."""
    return Styled(BREAK) if role == "scene" else formatting.heading(story, title, role)


def _without_summaries(entries: Iterable[Entry]) -> dict[Entry, Card]:
    """Gives cards without the model's synopses, for entries that are losing some of their text."""
    return {entry: entry.card.writers_own for entry in entries if entry.card.summary}


def _joined_synopses(first: Card, second: Card) -> str:
    """Gives the writer's synopses of both, one below the other."""
    return "\n".join(filter(None, [first.synopsis, second.synopsis]))


def _card_as_scene(entry: Entry, first: Entry) -> Card:
    """Gives the card of a left-out entry's first scene, with the entry's own card and title."""
    outer = entry.card
    titles = dict.fromkeys(filter(None, [entry.title, first.card.title]))
    is_only_scene = len(entry.children) == 1
    summed_up = outer if is_only_scene and not first.card.summary else first.card
    return Card(
        synopsis=_joined_synopses(outer, first.card),
        status=first.card.status or outer.status,
        left_out=True,
        title=": ".join(titles)[:LONGEST_TITLE],
        point_of_view=first.card.point_of_view or outer.point_of_view,
        summary=summed_up.summary,
        summary_of=summed_up.summary_of,
        beats="\n".join(filter(None, [outer.beats, first.card.beats])),
        threads=", ".join(filter(None, [outer.threads, first.card.threads]))[:LONGEST_TITLE],
        when=first.card.when or outer.when,
    )


def _with_point_of_view(entries: list[Entry], holder: Entry) -> dict[Entry, Card]:
    """Gives cards that state the point of view which entries have taken over from their holder."""
    return {
        entry: replace(entry.card, point_of_view=holder.card.point_of_view)
        for entry in entries
        if not entry.card.point_of_view
    }


def _scene_insertion(story: Story, scene: Entry, text: Styled, at: int, gap: str) -> Plan:
    """Plans to put in a scene without a heading, which gets a break unless it comes first."""
    holder = entry_at(story.entries(), max(0, at - 1))
    if not text:  # it has no words by which it would be kept out
        scene = replace(scene, card=replace(scene.card, left_out=scene.is_left_out))
    if first := _first_scene_at(story, at):
        assert first.parent
        edit = Edit(text_start(story, first), "", joined([text, gap, _break_for(first), gap]))
        return Plan([edit], []) + first_scene_plan(story, first.parent, scene)
    if holder and holder.role != "scene" and at:  # a chapter that has no text there
        edit = _insertion(story, at, text, gap)
        return Plan([edit], []) + first_scene_plan(story, holder, scene)
    line = _break_for(scene)
    whole = joined([line, gap, text]) if text else line
    return Plan([_insertion(story, at, whole, gap)], [])


def _first_scene_at(story: Story, at: int) -> Entry | None:
    """Gives the scene without a break that starts at a place, if there is one."""
    scenes = (entry for entry in all_of(story.entries()) if entry.parent and not entry.line)
    return next((scene for scene in scenes if scene.start == at), None)


def _given_a_break(story: Story, first: Entry) -> Plan:
    """Plans a break for a first scene, so that another can come before it."""
    assert first.parent
    edit = Edit(text_start(story, first), "", joined([_break_for(first), gap_of(story, first)]))
    return Plan([edit], []) + first_scene_plan(story, first.parent, scene=None)


def _removal(story: Story, entry: Entry) -> Plan:
    """Plans to take an entry out. The line breaks that end the book stay as they are."""
    start = entry.start
    end = entry.end
    plan = Plan([], [])
    if entry.parent and not entry.line:
        start = text_start(story, entry)
        successor = None
        for following in entry.parent.children[1:2]:
            if not following.is_headed:  # it becomes the first scene
                end = text_start(story, following)
                successor = following
        plan = first_scene_plan(story, entry.parent, successor)
    elif not entry.line:
        plan = values_plan(story, entry, {"card": "", "id": unused_id(story, entry, "id")})
        plan += first_scene_plan(story, entry, scene=None)
    if end == story.length:
        end = before_gap(story, end, start)
        start = before_gap(story, start, 0)
    return plan + Plan([_edit(story, start, end, "")], [])


def _insertion(story: Story, at: int, text: Styled, gap: str) -> Edit:
    """Gives the edit that puts in a text at the edge of an entry, with a gap to part them."""
    if at < story.length:
        return Edit(after_gap(story, at), "", joined([text, gap]))
    return Edit(before_gap(story, at, 0), "", joined([gap, text]))


def _arrival_of(text: str, plan: Plan, removal: Plan) -> int:
    """Gives where a moved text begins, once it has been taken out and put in."""
    insertion = next(
        edit for edit in reversed(plan.edits) if text in edit.inserted and not edit.removed
    )
    earlier = [edit for edit in removal.edits + plan.edits if edit.start < insertion.start]
    growth = sum(len(edit.inserted) - len(edit.removed) for edit in earlier)
    return insertion.start + insertion.inserted.find(text) + growth


def _edit(story: Story, start: int, end: int, text: str) -> Edit:
    """Gives the edit that replaces characters [start, end) with a text that takes on no styles."""
    return Edit(start, story.passages.styled(start, end), joined([text]))


def _end_of_book(story: Story) -> int:
    """Gives the place before any back matter, and left-out parts and chapters, at the end."""
    at = story.length
    for entry in reversed(list(all_of(story.entries()))):
        is_past_the_end = entry.card.is_aside and entry.card.matter not in FRONT
        if is_past_the_end and entry.role != "scene" and entry.start < at <= entry.end:
            at = entry.start
    return at or story.length
