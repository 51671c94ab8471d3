"""What the outline, the board and the menus can do to a part, a chapter or a scene."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Literal

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QInputDialog, QMenu

from taleloom.app.language.matter import GENERATED, KINDS, Matter, usual_title
from taleloom.app.story.derived.fingerprints import is_outrun
from taleloom.app.story.drafts.draft import Draft
from taleloom.app.story.editing import arranging, matter, rearranging
from taleloom.app.story.history.steps import Edit
from taleloom.app.story.outline.cards import STATUSES
from taleloom.app.story.outline.entries import (
    Entry,
    all_of,
    entry_at,
    outermost,
    outwards,
    shown_in,
)
from taleloom.app.story.outline.lines import ROLES, Role
from taleloom.backends.system.errors import TaleloomError
from taleloom.ui.desktop.page.editor import Editor
from taleloom.ui.desktop.state.workspace import Workspace

Side = Literal["before", "on", "after"]


class Arranger(QObject):
    """Carries out the commands of the outline, and puts the cursor where they lead.

    A view holds entries as they once were, so each is looked up again by its id.
    """

    page_needed = Signal()
    placed = Signal()  # an entry, which has been given the cursor
    draft_asked = Signal(object)  # of an entry
    narrowed = Signal()  # which entries the outline and the board show

    def __init__(self, workspace: Workspace, editor: Editor) -> None:
        super().__init__(editor)
        self._opened = workspace.opened
        self._writing = workspace.writing
        self._banner = workspace.banner
        self._editor = editor
        self._said: str | None = None  # in the banner, until the next change
        self._hidden: set[str] = set()  # ids
        self._visited = (-1, "")  # where `go_to` has put the cursor, and the id of its entry
        self._opened.edited.connect(self._follow_edit)

    def narrow_to(self, scenes: list[Entry] | None) -> None:
        """Has the views show only some scenes, with what holds them and what is new, or all."""
        kept = {entry.id for scene in scenes or [] for entry in outwards(scene)}
        every = set() if scenes is None else {each.id for each in all_of(self.entries())}
        self._hidden = every - kept
        self.narrowed.emit()

    def hides(self, entry: Entry) -> bool:
        """Tells whether the views pass over an entry for now."""
        return entry.id in self._hidden

    def entries(self) -> list[Entry]:
        """Gives the entries at the top of the outline."""
        return self._opened.story.entries()

    def at_cursor(self) -> Entry | None:
        """Gives the innermost entry that is shown and holds the cursor, or one just gone to."""
        cursor, _ = self._editor.selection
        entry = entry_at(self.entries(), cursor)
        for holder in outwards(entry):
            if (cursor, holder.id) == self._visited:
                return holder
        if entry and entry.parent and not shown_in(entry.parent):
            return entry.parent
        return entry

    def find(self, old: Entry) -> Entry | None:
        """Gives an older entry as it stands in the story, or None if it has gone."""
        return next((entry for entry in all_of(self.entries()) if entry.id == old.id), None)

    def now(self, old: Entry) -> Entry:
        """Gives an older entry as it stands in the story, or refuses if it has gone."""
        entry = self.find(old)
        if entry is None:
            raise TaleloomError(f"“{old.label}” is no longer in the outline.")
        return entry

    def whose(self, entry: Entry) -> str:
        """Gives the label for a synopsis that the model wrote, and none for any other."""
        current = self.find(entry) if entry.card.is_by_model else None
        if not current:
            return ""
        return "Out of date" if is_outrun(self._opened.story, current) else "By the model"

    def go_to(self, old: Entry) -> None:
        """Shows an entry on the page, with the cursor at its first text below any headings."""
        entry = self.find(old)
        if not entry:
            return
        self.page_needed.emit()
        first = entry
        while first.children:
            first = first.children[0]
        at = rearranging.body_start(self._opened.story, first)
        self._visited = (at, entry.id)
        self._editor.select(at, at)
        top = entry.start if entry.line or not entry.parent else entry.parent.start
        self._editor.scroll_to(top, round(self._editor.face.line))
        self._editor.setFocus()

    def change_card(self, entry: Entry, **fields: Any) -> None:
        """Changes some fields of an entry's card, or says why it cannot."""
        with self._banner.catching():
            arranging.change_card(self._opened.story, self.now(entry), **fields)

    def retitle(self, entry: Entry, title: str) -> None:
        """Gives an entry another title."""
        with self._rearranging():
            rearranging.retitle(self._opened.story, self.now(entry), title)

    def ask_title(self, entry: Entry) -> None:
        """Asks the writer for an entry's new title, and sets it."""
        title, accepted = QInputDialog.getText(self._editor, "Rename", "Title:", text=entry.title)
        if accepted:
            self.retitle(entry, title)

    def add(self, role: Role, after: Entry | None) -> None:
        """Adds a part, a chapter or a scene after an entry, or at the end."""
        with self._rearranging():
            story = self._opened.story
            at = outermost(self.now(after), role).end if after else story.length
            title = arranging.new_title(story, role, at)
            self._offer_title(rearranging.add(story, role, at, title))

    def add_matter(self, kind: Matter) -> None:
        """Adds a page of front or back matter, and takes the cursor there."""
        self.page_needed.emit()
        with self._rearranging():
            self._editor.put_cursor(matter.add_matter(self._opened.story, kind))
            self._editor.setFocus()
            self.placed.emit()
            if kind in GENERATED:
                self._banner.show_note("A PDF or an e-book fills this page by itself.")

    def set_matter(self, entry: Entry, kind: Matter | None) -> None:
        """Makes a chapter front or back matter, or a chapter of the story again."""
        with self._rearranging():
            matter.set_kind(self._opened.story, self.now(entry), kind)

    def split(self, role: Role) -> None:
        """Begins a new part, chapter or scene at the cursor."""
        with self._rearranging():
            story = self._opened.story
            at = self._editor.selection[0]
            title = arranging.new_title(story, role, at)
            self._offer_title(rearranging.split(story, role, at, title))

    def merge(self, entry: Entry) -> None:
        """Joins an entry to the one before it."""
        with self._rearranging():
            entry = self.now(entry)
            whole = None if entry.line else entry.parent  # a first scene stands for its chapter
            rearranging.merge(self._opened.story, whole or entry)

    def delete(self, entry: Entry) -> None:
        """Deletes an entry with its text, and says how to get it back."""
        with self._rearranging():
            entry = self.now(entry)
            rearranging.delete(self._opened.story, entry)
            self._banner.show_note(f"“{entry.label}” is deleted. Undo brings it back.")

    def select(self, entry: Entry) -> None:
        """Selects an entry's text on the page."""
        with self._banner.catching():
            story = self._opened.story
            start, end = Draft(story).whole_range(self.now(entry))
            self.page_needed.emit()
            self._editor.select(end, start)
            self._editor.setFocus()

    def copy(self, entry: Entry) -> None:
        """Selects an entry's text, and puts it on the clipboard."""
        self.select(entry)
        self._editor.copy()

    def duplicate(self, entry: Entry) -> None:
        """Puts a copy of an entry after it, and takes the cursor there."""
        with self._rearranging():
            self._editor.put_cursor(rearranging.duplicate(self._opened.story, self.now(entry)))
            self.placed.emit()

    def renumber(self) -> None:
        """Makes the numbers in the headings count up again."""
        from taleloom.app.formats.renumbering import renumber

        with self._rearranging():
            count = renumber(self._opened.story)
            told = f"Headings renumbered: {count:,}." if count else "The numbers are in order."
            self._banner.show_note(told)

    def drop(self, entry: Entry, target: Entry | None, side: Side) -> None:
        """Moves an entry to where it was dropped. With no target it goes last."""
        with self._rearranging():
            entry = self.now(entry)
            at = _drop_place(entry, self.now(target), side) if target else self._opened.story.length
            self._move(entry, at)

    def shift(self, entry: Entry, by: Literal[-1, 1]) -> None:
        """Moves an entry up or down by one place."""
        with self._rearranging():
            entry = self.now(entry)
            at = arranging.shifted_place(self._opened.story, entry, by)
            if at is not None:
                self._move(entry, at)

    def menu_for(self, entry: Entry | None) -> QMenu:
        """Gives the context menu of an entry, or of the empty space."""
        menu = QMenu(self._editor)
        menu.aboutToHide.connect(menu.deleteLater)
        for role in reversed(ROLES):
            menu.addAction(f"New {role.capitalize()}", partial(self.add, role, entry))
        pages = menu.addMenu("New Front or Back Matter")
        for each in KINDS:
            pages.addAction(usual_title(each), partial(self.add_matter, each))
        if not entry:
            return menu
        menu.addSeparator()
        menu.addAction("Draft…", partial(self.draft_asked.emit, entry))
        menu.addAction("Rename…", partial(self.ask_title, entry))
        statuses = menu.addMenu("Status")
        for status in ["", *STATUSES]:
            choose = partial(self.change_card, entry, status=status)
            action = statuses.addAction(status or "None", choose)
            action.setCheckable(True)
            action.setChecked(status == entry.card.status)
        if entry.role == "chapter" and entry.is_headed:
            kinds = menu.addMenu("Kind")
            for kind in [None, *KINDS]:
                title = usual_title(kind) if kind else "A Chapter of the Story"
                action = kinds.addAction(title, partial(self.set_matter, entry, kind))
                action.setCheckable(True)
                action.setChecked(entry.card.matter == (kind or ""))
        is_out = entry.card.left_out
        title = "Put Back in the Book" if is_out else "Leave Out of the Book"
        menu.addAction(title, lambda: self.change_card(entry, left_out=not is_out))
        menu.addSeparator()
        menu.addAction("Select Its Text", partial(self.select, entry))
        menu.addAction("Copy Its Text", partial(self.copy, entry))
        menu.addAction("Duplicate", partial(self.duplicate, entry))
        menu.addSeparator()
        menu.addAction("Move Up", partial(self.shift, entry, -1))
        menu.addAction("Move Down", partial(self.shift, entry, 1))
        menu.addAction("Merge with the One Before", partial(self.merge, entry))
        menu.addAction("Delete", partial(self.delete, entry))
        menu.addSeparator()
        menu.addAction("Renumber the Book", self.renumber)
        return menu

    def _move(self, entry: Entry, at: int) -> None:
        """Moves an entry with the cursor, and says so if a part has gained chapters."""
        at = rearranging.move(self._opened.story, entry, at)
        self._editor.select(at, at)
        self.placed.emit()
        if entry.role != "part":
            return
        moved = [part for part in self.entries() if part.start == at and part.role == "part"]
        if any(len(part.children) > len(entry.children) for part in moved):
            self._banner.show_note(f"“{entry.label}” now also holds the chapters that followed it.")

    def _offer_title(self, text_start: int) -> None:
        """Puts the cursor in a new entry, or selects a stand-in title for typing over."""
        self._editor.select(text_start, text_start)
        self.placed.emit()
        entry = entry_at(self.entries(), text_start - 1)
        if entry and not entry.line:
            entry = entry.parent
        if entry and entry.title == arranging.stand_in_title(entry.role):
            end = entry.start + len(entry.line.rstrip("\n"))
            self._editor.select(end - len(entry.title), end)

    def _follow_edit(self, edit: Edit) -> None:
        """Hides the message of the last command once the words change."""
        if not edit.only_styles:
            self._hide_message()

    def _hide_message(self) -> None:
        """Hides the banner, if it still has the message of the last command."""
        self._banner.hide_refusal()
        if self._banner.label.text() == self._said:
            self._banner.hide_note()

    @contextmanager
    def _rearranging(self) -> Iterator[None]:
        """Stops the writing for a command, shows any refusal, and notes its message."""
        self._writing.cancel()
        self._hide_message()
        before = self._banner.label.text()
        with self._banner.catching():
            yield
        if self._banner.label.text() != before:
            self._said = self._banner.label.text()


def _drop_place(entry: Entry, target: Entry, side: Side) -> int:
    """Gives the place nearest to a drop that suits the rank of the dropped entry."""
    outer = outermost(target, entry.role)
    if side == "before" and outer is target:
        return outer.start
    goes_inside = side == "after" and ROLES.index(target.role) < ROLES.index(entry.role)
    children = shown_in(target)
    if goes_inside and children:
        return children[0].start
    return outer.end
