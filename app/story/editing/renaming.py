"""Renames a character or a place wherever the story has the name.

What is sure is changed. What may be another word, or needs another ending, is left for the writer.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from taleloom.app.language.name_forms import Doubt, NameChange
from taleloom.app.saving.keys import DETAILS, OPENING, research_key
from taleloom.app.settings.groups import LoreEntry, Notes
from taleloom.app.story.content.anchored_comments import Comment
from taleloom.app.story.content.suggestion_values import insertions_at
from taleloom.app.story.editing.replacing import Change, changed, changed_comment, edits_for
from taleloom.app.story.history.changes import FieldChange, Place, as_json
from taleloom.app.story.notes.comments import notes_of
from taleloom.app.story.notes.details import details_of
from taleloom.app.story.notes.noting import research_of
from taleloom.app.story.outline.card_lines import CARD_STYLES
from taleloom.app.story.outline.cards import card_from
from taleloom.app.story.outline.entries import all_of
from taleloom.app.story.story import Story
from taleloom.app.story.suggestions.proposing import propose_words
from taleloom.app.text.prose import sentence_ends
from taleloom.app.text.styled import Span, in_place_of, moved, spans_of
from taleloom.backends.system.errors import TaleloomError

RENAMING = "Renaming"  # signs its suggestions
RESEARCH = "research"
LONGEST_NAME = 200
NOTE_FIELDS = ["premise", "style", "memory", "authors_note", "your_name", "their_name"]
LORE_FIELDS = ["name", "text", "keys", "secondary_keys", "blocking_keys"]
CARD_FIELDS = ["synopsis", "title", "point_of_view", "summary", "beats", "threads"]
DETAIL_FIELDS = ["title", "subtitle", "description"]
LABELS = {"your_name", "their_name", "name", "point_of_view"}  # fields that hold a name, not prose
TEXT = "text"
SENTENCE_REACH = 200  # characters on each side of a name
DOUBTS: dict[Doubt, str] = {
    "common word": "It may be the common word.",
    "inflected": "It may be the name in another form.",
    "longer name": "It may be a part of another name or word.",
}


@dataclass(frozen=True, eq=False)
class Mention:
    """A place that has the old name. It is sure if it has no `doubt`."""

    where: str  # text, footnote, comment, suggestion, card, research, lore, notes or details
    key: Hashable  # of the text that it is in
    within: str = field(repr=False)  # that text
    start: int
    end: int
    new: str
    doubt: Doubt | None

    @property
    def text(self) -> str:
        """The words as they stand."""
        return self.within[self.start : self.end]

    @property
    def surroundings(self) -> tuple[str, str]:
        """The rest of its sentence, before it and after it."""
        before = self.within[max(0, self.start - SENTENCE_REACH) : self.start].rpartition("\n")[2]
        after = self.within[self.end : self.end + SENTENCE_REACH].partition("\n")[0]
        line = before + self.text + after
        ends = [end for end, _ in sentence_ends(line)]
        first = max((end for end in ends if end <= len(before)), default=0)
        last = min((end for end in ends if end >= len(line) - len(after)), default=len(line))
        return before[first:].lstrip("# "), line[len(line) - len(after) : last]


class Renaming:
    """Finds a name in the text and in all that the story keeps beside it, and changes it."""

    def __init__(self, story: Story, old: str, new: str) -> None:
        self._story = story
        self._old = old.strip()
        new = new.strip()
        if not all(0 < len(name) <= LONGEST_NAME for name in [self._old, new]):
            raise TaleloomError(f"Give both names, in up to {LONGEST_NAME} characters each.")
        if self._old == new:
            raise TaleloomError("The new name is the same as the old one.")
        self._text = story.text
        self._change = NameChange(self._old, new, self._text)
        self._comments = notes_of(story)
        self._insertions = insertions_at(story.passages, 0, story.length)
        self._cards = list(self._card_spans())
        mentions = list(self._mentions())
        self.sure = [mention for mention in mentions if not mention.doubt]
        self.left = [mention for mention in mentions if mention.doubt]

    def apply(self, taken: Mapping[Mention, str] | None = None) -> int:
        """Changes what is sure, as one step of the history, and gives the number of changes.

        `taken` has those of the `left` that are to change too, each with its new words.
        """
        if not self.sure and not self.left:
            raise TaleloomError(
                f"'{self._old}' does not occur in the story, its comments, its lore or its notes."
            )
        chosen = {mention: mention.new for mention in self.sure} | dict(taken or {})
        changes: dict[Hashable, list[Change]] = defaultdict(list)
        for mention, new in chosen.items():
            changes[mention.key].append((mention.start, mention.end, new))
        edits = edits_for(
            self._story,
            changes[TEXT],
            comments=self._new_comments(changes),
            spans=self._new_cards(changes) | self._new_insertions(changes),
        )
        field_changes = list(self._field_changes(changes))
        if edits or field_changes:
            self._story.add_step("rename", edits, field_changes)
        return len(chosen)

    def suggest_the_rest(self, taken: Mapping[Mention, str]) -> int:
        """Makes suggestions of the doubtful places in the text after `apply`, and counts them."""
        starts = self.starts_afterwards(taken)
        rest = (each for each in self.left if each.where == TEXT and each not in taken)
        changes = ((starts[each], starts[each] + len(each.text), each.new) for each in rest)
        return propose_words(self._story, changes, RENAMING)

    def starts_afterwards(self, taken: Mapping[Mention, str]) -> dict[Mention, int]:
        """Tells where each mention in the text starts, once `apply` has been given `taken`."""
        starts = {}
        growth = 0
        in_text = (mention for mention in self.sure + self.left if mention.where == TEXT)
        for mention in sorted(in_text, key=lambda each: each.start):
            starts[mention] = mention.start + growth
            new = taken.get(mention, mention.text) if mention.doubt else mention.new
            growth += len(new) - len(mention.text)
        return starts

    # Finding. Each text has a key, under which its changes are looked up again.

    def _mentions(self) -> Iterator[Mention]:
        """Goes through every text that the story holds."""
        story = self._story
        yield from self._in_prose(TEXT, TEXT, self._text)
        for comment in self._comments:
            yield from self._in_prose(comment.kind, comment, comment.words)
        for span, value in self._insertions:
            yield from self._in_prose("suggestion", span, value.words)
        for span in self._cards:
            yield from self._in_fields("card", span, card_from(span.value), CARD_FIELDS)
        for style, stored in story.stored(OPENING).items():
            yield from self._in_fields("card", style, card_from(stored), CARD_FIELDS)
        for id_, text in research_of(story).items():
            yield from self._in_prose(RESEARCH, (RESEARCH, id_), text)
        for id_, entry in story.lore.items():
            yield from self._in_fields("lore", id_, entry, LORE_FIELDS)
        yield from self._in_fields("notes", "", story.notes, NOTE_FIELDS)
        yield from self._in_fields("details", DETAILS.name, details_of(story), DETAIL_FIELDS)

    def _card_spans(self) -> Iterator[Span]:
        """Gives the cards that are anchored to headings and scene breaks."""
        for entry in all_of(self._story.entries()):
            spans = moved(spans_of(entry.line), entry.start)
            yield from (span for span in spans if span.style in CARD_STYLES)

    def _in_prose(self, where: str, key: Hashable, text: str) -> Iterator[Mention]:
        """Finds the name in one text."""
        for found in self._change.occurrences(text):
            yield Mention(where, key, text, *found)

    def _in_fields(
        self, where: str, owner: Hashable, group: Any, names: list[str]
    ) -> Iterator[Mention]:
        """Finds the name in a card, a lore entry or the notes. Lore keys match as they fire."""
        for name in names:
            value = getattr(group, name)
            if isinstance(value, tuple):
                for index, key in enumerate(value):
                    for found in self._change.occurrences_in_label(
                        key, any_case=not group.exact_case
                    ):
                        yield Mention(where, (owner, name, index), key, *found)
            elif name in LABELS:
                for found in self._change.occurrences_in_label(value):
                    yield Mention(where, (owner, name), value, *found)
            else:
                yield from self._in_prose(where, (owner, name), value)

    # Changing

    def _new_comments(self, changes: Mapping[Hashable, list[Change]]) -> dict[Comment, str]:
        """Gives each comment with its new words."""
        return {each: changed_comment(each, changes.get(each, [])) for each in self._comments}

    def _new_cards(self, changes: Mapping[Hashable, list[Change]]) -> dict[Span, str]:
        """Gives the span of each card with its new value."""
        return {span: _changed_card(span, span.value, changes) for span in self._cards}

    def _new_insertions(self, changes: Mapping[Hashable, list[Change]]) -> dict[Span, str]:
        """Gives the span of each suggestion whose words change, with its new value."""
        return {
            span: value.with_text(in_place_of(value.text, changed(value.words, made))).stored
            for span, value in self._insertions
            if (made := changes.get(span))
        }

    def _field_changes(self, changes: Mapping[Hashable, list[Change]]) -> Iterator[FieldChange]:
        """Gives the changes to all that is not anchored to the text."""
        story = self._story
        for style, stored in story.stored(OPENING).items():
            after = _changed_card(style, stored, changes)
            if after != stored:
                yield FieldChange("stored", OPENING.name, style, before=stored, after=after)
        for id_, text in research_of(story).items():
            if made := changes.get((RESEARCH, id_)):
                yield FieldChange(
                    "stored", research_key(id_).name, "text", before=text, after=changed(text, made)
                )
        for id_, entry in story.lore.items():
            yield from _group_changes("lore", id_, entry, changes)
        yield from _group_changes("notes", "", story.notes, changes)
        details = details_of(story)
        for name, value in _changed_fields(DETAILS.name, details, DETAIL_FIELDS, changes).items():
            replace(details, **{name: value})  # which refuses one that has grown too long
            yield FieldChange("stored", DETAILS.name, name, getattr(details, name), value)


def _changed_fields(
    owner: Hashable, group: Any, names: list[str], changes: Mapping[Hashable, list[Change]]
) -> dict[str, Any]:
    """Gives the new values of those fields that change."""
    fields: dict[str, Any] = {}
    for name in names:
        value = getattr(group, name)
        if isinstance(value, tuple):
            keys = enumerate(value)
            fields[name] = tuple(changed(key, changes.get((owner, name, i), [])) for i, key in keys)
        else:
            fields[name] = changed(value, changes.get((owner, name), []))
    return {name: value for name, value in fields.items() if value != getattr(group, name)}


def _changed_card(owner: Hashable, stored: str, changes: Mapping[Hashable, list[Change]]) -> str:
    """Gives a stored card with its changes made."""
    card = card_from(stored)
    fields = _changed_fields(owner, card, CARD_FIELDS, changes)
    return replace(card, **fields).stored if fields else stored


def _group_changes(
    place: Place, key: int | str, group: LoreEntry | Notes, changes: Mapping[Hashable, list[Change]]
) -> Iterator[FieldChange]:
    """Gives the changes to a lore entry or to the notes, and refuses a value that is too long."""
    names = LORE_FIELDS if place == "lore" else NOTE_FIELDS
    for name, value in _changed_fields(key, group, names, changes).items():
        group.with_field(name, value)
        yield FieldChange(
            place, key, name, before=as_json(getattr(group, name)), after=as_json(value)
        )
