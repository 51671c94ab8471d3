"""One line on what a step of the history did."""

from collections.abc import Sequence

from taleloom.app.saving.keys import OPENING, OPENING_IDS
from taleloom.app.story.content.comment_values import comment_from
from taleloom.app.story.content.pictures import marks_named
from taleloom.app.story.content.suggestion_values import suggestion_from
from taleloom.app.story.history.changes import FieldChange
from taleloom.app.text.styled import OF_NOTES, OF_SUGGESTIONS, spans_of, value_of

VERBS = {
    "type": "Typed", "replace": "Replaced", "write": "Generated", "rewrite": "Rewritten",
    "expand": "Expanded", "shorten": "Shortened", "custom": "Revised", "describe": "Described",
    "format": "Formatted", "card": "Changed the card of", "move": "Moved", "add": "Added",
    "split": "Split at", "merge": "Merged", "delete": "Deleted", "retitle": "Retitled",
    "restore": "Restored", "suggest": "Suggested", "accept": "Accepted", "refuse": "Refused",
    "returned": "Brought in",
}  # fmt: skip
FIELDS = {"stored": "their state", "authors_note": "author's note"}
OF_THE_OUTLINE = ("move", "add", "split", "merge", "delete", "card")
DESCRIBED_CHARACTERS = 80
TYPED = 200  # characters; more in one step were pasted or imported


def step_name(
    kind: str, edits: Sequence[tuple[int, str, str]], changes: Sequence[FieldChange]
) -> str:
    """Says in one line what a step with these edits and changes did."""
    if kind == "script":
        return _script_step_name(edits, changes)
    if kind == "rename":
        return f"Renamed: {_names_in(edits)}"
    if kind in ("suggest", "accept", "refuse", "returned"):
        return f"{VERBS[kind]}: {_suggestions_in(edits)}"
    if not edits:
        return ", ".join(dict.fromkeys(map(field_name, changes)))
    if kind == "replace" and all(old == new for _, old, new in edits):
        return "Replaced words in a footnote or a comment"
    if kind == "replace":
        edits = [(start, old, new) for start, old, new in edits if old != new]
    if kind == "type":  # the other edits of an erasing only keep a heading its rank
        edits = [(start, old, new) for start, old, new in edits if not new] or edits
    if kind == "merge":  # it is named by the line that has gone
        edits = [(start, old, "") for start, old, new in edits if old != new] or edits
    _, removed, inserted = max(edits, key=_size)
    if kind == "comment":
        return _comment_step_name(removed, inserted)
    if kind == "recall":
        mark = value_of(inserted, "recall") or "left to recall"
        return f"{mark.capitalize()}: {_start_of(inserted)}"
    verb = "Deleted" if kind in ("type", "replace") and not inserted else VERBS.get(kind, "Changed")
    text = inserted or removed
    if kind == "format" and not text.strip("#\n "):
        return "Changed the kind of a paragraph"
    if kind in OF_THE_OUTLINE:
        lines = text.lstrip()[:DESCRIBED_CHARACTERS].split("\n")
        text = next((line for line in lines if line.strip("*# ")), "a scene")
    if verb == "Typed" and len(text) > TYPED:
        verb = "Inserted"
    return f"{verb}: {_start_of(text)}"


def _size(edit: tuple[int, str, str]) -> int:
    """Counts the characters that an edit removes and inserts."""
    _, removed, inserted = edit
    return len(removed) + len(inserted)


def _script_step_name(edits: Sequence[tuple[int, str, str]], changes: Sequence[FieldChange]) -> str:
    """Names a step of scripts by the parts of the story that they changed."""
    parts = ["suggestions or comments" if old == new else "text" for _, old, new in edits]
    for change in changes:
        if change.key != OPENING_IDS.name:
            parts.append(change.field if change.place == "notes" else change.place)
    return "Scripts changed: " + ", ".join(FIELDS.get(name, name) for name in dict.fromkeys(parts))


def _comment_step_name(removed: str, inserted: str) -> str:
    """Names a step by the comment or footnote that it has added, changed or deleted."""
    old, new = (
        {(span.style, span.value) for span in spans_of(text) if span.style in OF_NOTES}
        for text in [removed, inserted]
    )
    kind, stored = max(new - old or old - new, default=("comment", ""))
    note = comment_from(stored)
    before = next((comment_from(value) for _, value in old - new), note)
    if note.lore:
        verb = "Changed lore from a place on" if new - old else "Deleted a change of lore"
        return f"{verb}: {_start_of(note.words)}".removesuffix(": ")
    if not new - old:
        return f"Deleted a {kind}: {_start_of(note.words)}"
    if len(note.replies) > len(before.replies):
        return f"Replied: {_start_of(note.replies[-1].words)}"
    verb = "Commented" if kind == "comment" else "Footnote"
    if note.is_resolved != before.is_resolved:
        verb = "Resolved" if note.is_resolved else "Reopened"
    if note.is_shared != before.is_shared:
        verb = "Shared" if note.is_shared else "Made private"
    return f"{verb}: {_start_of(note.words)}"


def _suggestions_in(edits: Sequence[tuple[int, str, str]]) -> str:
    """Gives the words of the one suggestion that some edits are about, or counts several."""
    words: list[dict[str, str]] = [{}, {}]  # by id, before the edits and after them
    for _, *texts in edits:
        for known, text in zip(words, texts, strict=True):
            for span in spans_of(text):
                if span.style in OF_SUGGESTIONS:
                    value = suggestion_from(span.value)
                    struck = text[span.start : span.end]
                    known[value.id] = value.words or known.get(value.id) or struck
    before, after = words
    ids = before.keys() ^ after.keys() or {id_ for id_ in after if after[id_] != before[id_]}
    if len(ids) != 1:
        return f"{len(ids):,} suggestions" if ids else "comments"
    return _start_of((before | after)[ids.pop()])


def _names_in(edits: Sequence[tuple[int, str, str]]) -> str:
    """Names a renaming by its plainest change."""
    return " to ".join(plainest_change(edits) or ["a name outside the text"])


def plainest_change(edits: Sequence[tuple[int, str, str]]) -> tuple[str, str] | None:
    """Gives a renaming's old name and its new one, with no ending and not in capitals."""
    changed = [(str(old), str(new)) for _, old, new in edits if old != new]
    return min(changed, key=lambda names: (len(names[0]), names[0].isupper()), default=None)


def field_name(change: FieldChange) -> str:
    """Says in a few words what a change to the notes, the lore or a stored value did."""
    place, key, field, before, after, _, known_title = change
    if place == "lore" and known_title:
        return f"Changed lore: {_start_of(known_title)}"
    if place == "lore" and not field:
        entry = after or before
        title = entry.get("name") or ", ".join(entry.get("keys", [])) or "Untitled"
        if before and after:
            return f"Changed lore: {_start_of(title)}"
        return f"{'Added' if after else 'Deleted'} lore: {_start_of(title)}"
    if str(key).startswith("research"):
        title = known_title or (after or before or "Untitled").lstrip().partition("\n")[0]
        return f"{'Deleted research' if after is None else 'Research'}: {_start_of(title)}"
    if key in (OPENING.name, OPENING_IDS.name):
        return "Changed the card of the opening"
    return f"Changed the {_field_in_words(field, place)}"


def _field_in_words(field: str, place: str) -> str:
    """Gives the name by which the writer knows a field."""
    name = FIELDS.get(field, field.replace("_", " "))
    return f"{name} of a lore entry" if place == "lore" else name


def _start_of(text: str) -> str:
    """Gives the first words of a text on one line, or says what it is if it has none."""
    words = text.lstrip()[:DESCRIBED_CHARACTERS].split()
    words = [word for word in words if word.strip("#")] or words
    return marks_named(" ".join(words)) or ("a line break" if "\n" in text else "a space")
