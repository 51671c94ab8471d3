"""Plans changes of cards and ids, and makes one step of a plan."""

from typing import Any, NamedTuple

from taleloom.app.saving.keys import OPENING, OPENING_IDS
from taleloom.app.story.content.ids import id_from
from taleloom.app.story.history.changes import FieldChange
from taleloom.app.story.history.steps import Edit, Kind
from taleloom.app.story.outline.card_lines import ID_STYLES, card_place, with_value
from taleloom.app.story.outline.cards import Card
from taleloom.app.story.outline.entries import Entry
from taleloom.app.story.outline.left_out_guard import Moved, guarded
from taleloom.app.story.story import Story
from taleloom.app.text.styled import Style, same


class Plan(NamedTuple):
    """Edits that do not overlap, all counted in the text as it stands."""

    edits: list[Edit]
    changes: list[FieldChange]

    def __add__(self, other: "Plan") -> "Plan":  # type: ignore[override]
        """Gives the plan that does both."""
        return Plan(self.edits + other.edits, self.changes + other.changes)


def card_plan(story: Story, entry: Entry, card: Card) -> Plan:
    """Plans another card for an entry."""
    return cards_plan(story, {entry: card})


def cards_plan(story: Story, cards: dict[Entry, Card]) -> Plan:
    """Plans new cards for several entries. Two that share a line get one edit."""
    values: dict[Entry, dict[Style, str]] = {}
    for entry, card in cards.items():
        owner, style = card_place(entry)
        values.setdefault(owner, {})[style] = card.stored
    plan = Plan([], [])
    for owner, own_values in values.items():
        plan += values_plan(story, owner, own_values)
    return plan


def first_scene_plan(story: Story, owner: Entry, scene: Entry | None) -> Plan:
    """Plans for an entry to hold the card and the id of a new first scene, or of none."""
    if scene is None:
        id_ = unused_id(story, owner, "first_scene_id")
        return values_plan(story, owner, {"first_scene": "", "first_scene_id": id_})
    return values_plan(story, owner, {"first_scene": scene.card.stored, "first_scene_id": scene.id})


def values_plan(story: Story, owner: Entry, values: dict[Style, str]) -> Plan:
    """Plans new cards and ids for an entry's line, or for the opening. An empty one is removed."""
    if not owner.line:
        changes = [opening_change(story, style, value) for style, value in values.items()]
        return Plan([], [change for change in changes if change.before != change.after])
    line = owner.line
    for style, value in values.items():
        line = with_value(line, style, value)
    if same(line, owner.line):
        return Plan([], [])
    return Plan([Edit(owner.start, owner.line, line)], [])


def opening_change(story: Story, style: Style, value: str) -> FieldChange:
    """Describes a change to a card or an id of the opening."""
    key = OPENING_IDS if style in ID_STYLES else OPENING
    before = story.stored(key).get(style)
    return FieldChange("stored", key.name, style, before, after=value or None)


def unused_id(story: Story, owner: Entry, style: Style) -> str:
    """Gives the id for whatever will one day stand in the place of an entry that is taken out."""
    return id_from("vacated", len(story.history.steps), owner.start, style)


def carry_out(story: Story, kind: Kind, plan: Plan, moved: Moved | None = None) -> None:
    """Makes a plan one step: styles first, then text from the end back, so that none moves."""
    restyled = [edit for edit in plan.edits if edit.only_styles and edit.removed]
    others = [edit for edit in plan.edits if not edit.only_styles]
    others.sort(key=lambda edit: (-edit.start, not edit.removed))
    add_guarded_step(story, kind, restyled + others, plan.changes, moved)


def add_guarded_step(
    story: Story,
    kind: Kind,
    edits: list[Edit],
    changes: list[FieldChange],
    moved: Moved | None = None,
) -> None:
    """Makes a step that keeps left-out text apart, also where it changes the opening's cards."""
    opening = story.stored(OPENING)
    new_cards: dict[Any, str] = {
        change.field: change.after for change in changes if change.key == OPENING.name
    }
    edits = guarded(
        story.passages, story.outline, opening, edits, new_opening=opening | new_cards, moved=moved
    )
    story.add_step(kind, edits, changes)
