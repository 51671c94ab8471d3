"""An open story. There is no Save: each change goes to the file as it is made."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from copy import copy
from typing import Any

from taleloom.app.generation.probabilities import TokenProbabilities
from taleloom.app.language.guessing import as_tag, assumed_language
from taleloom.app.saving.database import compact_json
from taleloom.app.saving.keys import (
    ANCHORS,
    CURRENT_STEP,
    EXPORT_CHOICES,
    HAS_ENTRY_IDS,
    INNER_ANCHORS,
    LANGUAGE,
    NEXT_PASSAGE_ID,
    OPENING,
    OPENING_IDS,
    STORY_ID,
    StoredKey,
)
from taleloom.app.settings import preferences
from taleloom.app.story.content.inheriting import inherited
from taleloom.app.story.content.passages import Author, Change, Passages
from taleloom.app.story.events import HistoryChanged, TextEdited
from taleloom.app.story.fields import StoryFields
from taleloom.app.story.history import rows
from taleloom.app.story.history.changes import FieldChange
from taleloom.app.story.history.combining import combined
from taleloom.app.story.history.outlasting import (
    as_pasted,
    outlasting,
    still_struck,
    with_comments_resumed,
)
from taleloom.app.story.history.runs import in_runs
from taleloom.app.story.history.steps import ROOT, Edit, History, Kind, Step
from taleloom.app.story.outline.entries import Entry, Outline, all_of
from taleloom.app.story.outline.entry_ids import (
    Range,
    may_need_ids,
    missing_ids,
    touches_outline,
    with_ids_from,
    with_ids_kept,
    with_ids_resumed,
)
from taleloom.app.story.outline.left_out_guard import guarded
from taleloom.app.story.outline.lines import typed_heading_marks
from taleloom.app.text.styled import (
    OF_SUGGESTIONS,
    Styled,
    in_place_of,
    joined,
    same,
    spans_of,
    styled,
    without,
)
from taleloom.backends.system.errors import TaleloomError

EXPLAINED_STEPS = 200  # generated steps that keep what else the model considered
MOST_ANNOUNCED_EDITS = 100
# Steps that keep the notes of whatever words they remove.
KEEPING_NOTES: tuple[Kind, ...] = ("retitle", "merge", "replace", "rename", "script")


class Story(StoryFields):
    """A story's text and its history, with all its fields.

    Plain text that is put in takes on the styles of its place, while a `Styled` brings its own.
    """

    def _load(self, tables: dict[str, list[Any]]) -> None:
        """Takes the passages and the history from the story's rows."""
        super()._load(tables)
        passages = [rows.passage_from(*row) for row in tables["passages"]]
        passages.sort(key=lambda passage: passage.rank)
        self.passages = Passages(passages, self.stored(NEXT_PASSAGE_ID))
        self.outline = Outline()
        self._entries: list[Entry] | None = None  # until the next edit
        self._opening_of_entries: object = None
        self._lacking_ids: Range | None = None  # the last edit that may have made a new entry
        self._held_edits: list[Edit] | None = None  # while many are to be announced as one
        steps = {step.id: step for step in map(rows.step_from, tables["history"])}
        self.history = History(steps, self.stored(CURRENT_STEP))
        if not self.history.is_whole:
            raise ValueError("broken history")
        self._considered: dict[int, str] = dict(tables["considered"])
        self._is_unbegun = not passages and not steps
        if not self.stored(HAS_ENTRY_IDS):
            self._give_ids_unasked()

    @property
    def length(self) -> int:
        """The number of characters in the text."""
        return self.passages.length

    @property
    def text(self) -> str:
        """The whole text, without its styles."""
        return "".join(passage.text for passage in self.passages.items)

    @property
    def identity(self) -> str:
        """What all versions of this story share, as `identity_of` reads it from a file."""
        if id_ := self.stored(STORY_ID):
            return compact_json(id_)
        first = self.history.steps.get(1)  # a story of format 1 has no id
        return str(first.time) if first else ""

    @property
    def stated_language(self) -> str:
        """The language that the story has been given, or last exported in. It may be empty."""
        return as_tag(self.stored(LANGUAGE)) or as_tag(self.stored(EXPORT_CHOICES).get("language"))

    @property
    def language(self) -> str:
        """The story's language, as a tag such as pt-BR. If none is stated, it is guessed."""
        if stated := self.stated_language:
            return stated
        if self._is_unbegun and (chosen := as_tag(preferences.LAST_LANGUAGE.get())):
            return chosen
        return assumed_language(self.text)

    def entries(self) -> list[Entry]:
        """Gives the parts, chapters or scenes at the top of the outline."""
        opening = (self.stored(OPENING), self.stored(OPENING_IDS))
        if self._entries is None or self._opening_of_entries != opening:
            entries = self._read_entries()
            is_changing = self._in_transaction or self._lacking_ids
            if not is_changing and not all(entry.id for entry in all_of(entries)):
                self._give_ids_unasked()  # the rules for headings have changed
                entries = self._read_entries()
            self._entries = entries
            self._opening_of_entries = opening
        return self._entries

    def state_at(self, step: int) -> tuple[Passages, list[Entry]]:
        """Gives the text and the top of its outline as they are after any step, as a copy."""
        passages = self._passages_at(step)
        cards = self._stored_at(step, OPENING)
        ids = self._stored_at(step, OPENING_IDS)
        outline = copy(self.outline)
        entries = outline.entries(passages.items, cards, ids)
        for edit in missing_ids(entries, ids, step, edited=(0, passages.length)).edits:
            passages.restyle(edit.start, edit.inserted)
        return passages, outline.entries(passages.items, cards, ids)

    def type(self, start: int, end: int, text: str) -> None:
        """Replaces characters [start, end) for the writer. A burst of keystrokes makes one step."""
        reclaiming, text = as_pasted(self.passages, start, end, text, len(self.history.steps))
        edit = self._edit(start, end, text)
        if not isinstance(text, Styled):
            if edit.only_styles:
                return
            edit = edit._replace(inserted=without(edit.inserted, ["model"]))
            previous = self.history.steps.get(self.history.current)
            if previous and previous.edits:
                edit = with_ids_resumed(edit, previous.edits[0])
            if previous and previous.kind == "type" and previous.edits:
                edit = with_comments_resumed(edit, previous.edits[-1])
        if same(edit.removed, edit.inserted):
            return
        edits = [*reclaiming, *outlasting(self.passages, edit)]
        if not isinstance(text, Styled):
            edits += typed_heading_marks(
                self.passages, edit, lambda: self.language, lambda: self._lists_titles(start)
            )
        is_in_body = len(edits) == 1 and not touches_outline(self.passages, edit)
        if not is_in_body:
            edits = self._guarded(edits)
        step = self.history.join_typing(edit) if len(edits) == 1 else None
        if step:
            self._apply(edit, "writer", is_in_body=is_in_body)
            self._store_step(step)
            self._save()
        else:
            self.add_step("type", edits, [])

    def _lists_titles(self, position: int) -> bool:
        """Tells whether a place lies in the text of a list of the writer's other books."""
        lists = (each for each in self.entries() if each.card.matter == "also-by")
        return any(
            each.start + len(each.line) <= position < each.end + (each.end == self.length)
            for each in lists
        )

    def add_keystroke(self, edits: list[Edit]) -> None:
        """Makes the several edits of one key. They join a burst that the first goes on with."""
        edits = self._guarded(edits)
        step = self.history.join_typing(edits[0])
        if not step:
            self.add_step("type", edits, [])
            return
        step.edits += edits[1:]
        with self.transaction():
            for edit in edits:
                self._apply(edit, "writer")
            self._store_step(step)

    def replace_all(self, spans: Iterable[tuple[int, int]], text: str) -> None:
        """Puts one text in the place of each range, as one step."""
        edits = [self._edit(start, end, text) for start, end in sorted(spans, reverse=True)]
        if edits:
            self.add_step("replace", self._guarded(edits), [])

    def add_script_step(self, edits: list[Edit], changes: list[FieldChange]) -> None:
        """Makes the changes of a turn's scripts, as one step."""
        self.add_step("script", edits, changes)

    def add_step(self, kind: Kind, edits: list[Edit], changes: list[FieldChange]) -> None:
        """Makes edits and changes as one step, each edit on the text that the last has left."""
        step = self.history.add(self.history.current, kind, list(edits))
        step.changes = [change.shortened() for change in changes]
        self.go_to(step.id)

    def add_metadata_step(
        self, kind: Kind, edits: list[Edit], changes: list[FieldChange], is_keystroke: bool
    ) -> None:
        """Makes a step that changes no letter of the text. A burst of keystrokes makes one."""
        step = self.history.join_metadata(kind, edits, changes) if is_keystroke else None
        if not step:
            step = self.history.add(self.history.current, kind, edits)
            step.changes = [change.shortened() for change in changes]
            self.history.enter(step)
        with self.transaction():
            self._set(CURRENT_STEP, step.id)
            for edit in edits:
                self._apply(edit, "writer")
            for change in changes:
                self._change(change)
            self._store_step(step)

    def restyle_unrecorded(self, edits: list[Edit], changes: list[FieldChange]) -> None:
        """Changes styles and fields without a step, so that Undo may drop the change.

        It is for the model's synopses, which can be written again.
        """
        with self.transaction():
            for edit in edits:
                assert edit.only_styles
                self._apply(edit, "writer")
            for change in changes:
                self._change(change)

    def propose(self, parent: int, kind: Kind, edit: Edit) -> Step:
        """Starts a generated step. It is in the history, but not on the page until `go_to`."""
        if not isinstance(edit.inserted, Styled):
            edit = edit._replace(inserted=styled(edit.inserted, "model"))
        step = self.history.add(parent, kind, [edit])
        self._store_step(step)
        return step

    def extend(self, step: Step, text: str, considered: list[TokenProbabilities]) -> None:
        """Adds to a generated step that nothing follows yet, on the page or off it."""
        (edit,) = step.edits
        text = styled(text, "model")
        step.edits = [edit._replace(inserted=joined([edit.inserted, text]))]
        if step.id == self.history.current and text:
            self._apply(Edit(edit.start + len(edit.inserted), "", text), "model")
        self._store_step(step)
        if considered:
            self._store_considered(step, considered)
        self._save()

    def considered(self, step: Step) -> list[TokenProbabilities]:
        """Gives what else the model considered for each token of a recent generated step."""
        lines = self._considered.get(step.id, "").split("\n")[:-1]
        return [TokenProbabilities(*json.loads(line)) for line in lines]

    def go_to(self, target: int) -> None:
        """Undoes and redoes steps until the story is as it was after the target."""
        back, forward = self._route_to(target)
        is_many = sum(len(step.edits) for step in back + forward) > MOST_ANNOUNCED_EDITS
        with self.transaction():
            with self._announced_as_one() if is_many else nullcontext():
                for step in back:
                    self._undo_step(step)
                for step in forward:
                    self._redo_step(step)
            self._set(CURRENT_STEP, target)

    def undo(self) -> None:
        """Goes back by one step, if there is one."""
        if self.history.current != ROOT:
            self.go_to(self.history.steps[self.history.current].parent)

    def redo(self) -> None:
        """Goes forward by one step, along the branch that was visited last."""
        if (target := self.history.redo_target()) is not None:
            self.go_to(target)

    def _route_to(self, target: int) -> tuple[list[Step], list[Step]]:
        """Gives the steps to undo and to redo for a target, or refuses an unknown one."""
        if target != ROOT and target not in self.history.steps:
            raise TaleloomError(f"The history of {self.path.name} has no step {target}.")
        return self.history.route(target)

    def _passages_at(self, step: int) -> Passages:
        """Gives a copy of the passages, as they are after any step."""
        back, forward = self._route_to(step)
        passages = Passages(list(self.passages.items), self.passages.next_id)
        undone = [edit.inverse for each in back for edit in reversed(each.edits)]
        redone = [edit for each in forward for edit in each.edits]
        for edit in in_runs(passages, undone + redone):
            _edit_passages(passages, edit, "writer")
        return passages

    def _stored_at(self, step: int, key: StoredKey[dict[Any, str]]) -> dict[Any, str]:
        """Gives the opening's cards or ids, as they are after any step."""
        back, forward = self._route_to(step)
        undone = [change.inverse for each in back for change in reversed(each.changes)]
        redone = [change for each in forward for change in each.changes]
        changes = (change for change in undone + redone if change.key == key.name)
        return self.stored(key) | {change.field: change.after for change in changes}

    def _read_entries(self) -> list[Entry]:
        """Gives the top of the outline, with the ids that the text holds so far."""
        return self.outline.entries(
            self.passages.items, self.stored(OPENING), self.stored(OPENING_IDS)
        )

    def _give_ids(self, edited: Range) -> None:
        """Gives an id to each entry that lacks one of its own. It is no step, and shows nowhere."""
        ids = self.stored(OPENING_IDS)
        entries = self._read_entries()
        new = missing_ids(entries, ids, self.history.current, edited)
        if not new.edits and not new.opening:  # as after a move; the outline need not be read again
            self._entries = entries
            self._opening_of_entries = (self.stored(OPENING), ids)
        for edit in new.edits:
            self._store_passages(self.passages.restyle(edit.start, edit.inserted))
        if new.opening and (step := self.history.steps.get(self.history.current)):
            for style, id_ in new.opening.items():
                change = FieldChange(
                    "stored", OPENING_IDS.name, style, before=ids.get(style), after=id_
                )
                step.changes.append(change)
            self._set(OPENING_IDS, ids | new.opening)
            self._store_step(step)

    def _give_ids_unasked(self) -> None:
        """Gives ids to a story that is only being read. They are saved with its next change."""
        with self._holding_back():
            self._give_ids(edited=(0, self.length))
            self._set(HAS_ENTRY_IDS, True)

    def _save(self) -> None:
        """Gives new entries their ids and commits, unless a transaction is open."""
        if self._lacking_ids and not self._in_transaction:
            edited = self._lacking_ids
            self._lacking_ids = None
            self._give_ids(edited)
        super()._save()

    @contextmanager
    def _announced_as_one(self) -> Iterator[None]:
        """Announces the edits of a block as one, since redrawing for thousands takes seconds."""
        before = self.text
        edits: list[Edit] = []
        self._held_edits = edits
        try:
            yield
        finally:
            self._held_edits = None
        self._announce_edit(combined(before, self.text, edits))

    def _undo_step(self, step: Step) -> None:
        """Takes back the current step, and notes in it the ids that Redo is to bring back."""
        has_new_ids = False
        for index, edit in reversed(list(enumerate(step.edits))):
            on_page = self.passages.styled(edit.start, edit.start + len(edit.inserted))
            inserted = with_ids_from(on_page, edit.inserted)
            if not same(inserted, edit.inserted):
                step.edits[index] = edit._replace(inserted=inserted)
                has_new_ids = True
            self._apply(step.edits[index].inverse, "writer")
        if has_new_ids:
            self._store_step(step)
        for change in reversed(step.changes):
            self._change(change.inverse)
        self.history.current = step.parent
        self._announce_later(HistoryChanged(step.kind))

    def _redo_step(self, step: Step) -> None:
        """Makes a step that follows the current one, and notes in it what it really removes."""
        is_new = not step.visited and not step.generated  # its plain texts have no styles yet
        self.history.enter(step)
        made = []
        for start, removed, inserted in step.edits:
            end = start + len(removed)
            if is_new:
                edits = [self._edit(start, end, inserted)]
            else:
                edits = [Edit(start, self.passages.styled(start, end), inserted)]
            if is_new and step.kind in KEEPING_NOTES:
                edits = outlasting(self.passages, still_struck(edits[0]), keeps_all=True)
            for edit in edits:
                self._apply(edit, "model" if step.generated else "writer", fresh=step.generated)
            made += edits
        step.edits = made
        self._store_step(step)
        for change in step.changes:
            self._change(change)

    def _guarded(self, edits: list[Edit]) -> list[Edit]:
        """Adds the edits that keep left-out text out of the book, or refuses."""
        return guarded(self.passages, self.outline, self.stored(OPENING), edits)

    def _edit(self, start: int, end: int, text: str) -> Edit:
        """Describes replacing characters [start, end), with the styles that the text gets there."""
        if not 0 <= start <= end <= self.length:
            raise ValueError(f"{start}..{end} is outside a text of {self.length}")
        storable = text.encode("utf-8", "replace").decode()  # a lone surrogate becomes "?"
        removed = self.passages.styled(start, end)
        if isinstance(text, Styled):
            return Edit(start, removed, Styled(storable, spans_of(text)))
        is_partly_styled = any(span.end - span.start < len(removed) for span in removed.spans)
        if is_partly_styled and len(text) > 1:
            source = removed if removed == text else without(removed, OF_SUGGESTIONS)
            return Edit(start, removed, in_place_of(source, storable))
        return Edit(start, removed, inherited(self.passages, start, end, storable))

    def _begin(self) -> None:
        """Has a new story keep the language that the writer last chose, from its first words on."""
        self._is_unbegun = False
        if not self.stated_language and (chosen := as_tag(preferences.LAST_LANGUAGE.get())):
            self._set(LANGUAGE, chosen)

    def _apply(
        self, edit: Edit, author: Author, fresh: bool = False, is_in_body: bool = False
    ) -> None:
        """Makes an edit on the page, moves the anchors along, and announces it.

        `is_in_body` spares a keystroke a second look for headings in its line.
        """
        if self._is_unbegun:
            self._begin()
        if not is_in_body and may_need_ids(self.passages, edit):
            self._lacking_ids = (edit.start, edit.start + len(edit.inserted))
        elif self._lacking_ids:
            start, end = self._lacking_ids
            self._lacking_ids = (edit.shift(start), edit.shift(end))
        self._store_passages(_edit_passages(self.passages, edit, author, fresh))
        self._set(NEXT_PASSAGE_ID, self.passages.next_id)
        for key in [ANCHORS, INNER_ANCHORS]:
            if anchors := self.stored(key):
                self._set(key, {name: edit.shift(at) for name, at in anchors.items()})
        self._announce_edit(edit)

    def _announce_edit(self, edit: Edit) -> None:
        """Announces an edit at once, unless it is one of many that are announced together."""
        if self._held_edits is not None:
            self._held_edits.append(edit)
            return
        self._announce(TextEdited(edit))

    def _store_passages(self, change: Change) -> None:
        """Has changed and deleted passages saved with the next commit."""
        self._entries = None
        for id_, passage in change.items():
            self._unsaved["passages", id_] = rows.passage_row(passage) if passage else None

    def _store_step(self, step: Step) -> None:
        """Has a new or changed step saved and announced with the next commit."""
        self._unsaved["history", step.id] = rows.step_row(step)
        self._announce_later(HistoryChanged(step.kind))

    def _store_considered(self, step: Step, considered: list[TokenProbabilities]) -> None:
        """Adds to what the model considered for a step, and forgets it for the oldest steps."""
        lines = self._considered.get(step.id, "")
        lines += "".join(compact_json(token) + "\n" for token in considered)
        self._considered[step.id] = lines
        self._unsaved["considered", step.id] = (step.id, lines)
        if len(self._considered) > EXPLAINED_STEPS:
            oldest = min(self._considered)
            del self._considered[oldest]
            self._unsaved["considered", oldest] = None


def _edit_passages(passages: Passages, edit: Edit, author: Author, fresh: bool = False) -> Change:
    """Makes an edit on some passages, and gives those that have changed."""
    inserted = with_ids_kept(passages, edit)
    if edit.only_styles:
        return passages.restyle(edit.start, inserted)
    end = edit.start + len(edit.removed)
    return passages.edit(edit.start, end, inserted, author, fresh=fresh)
