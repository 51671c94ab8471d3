"""The places in the book from which a lore entry has another text."""

from taleloom.app.story.content.anchored_comments import Comment
from taleloom.app.story.content.pictures import without_marks
from taleloom.app.story.derived.standing_lore import lore_with_secrets
from taleloom.app.story.derived.withholding import withheld
from taleloom.app.story.editing.formatting import line_at
from taleloom.app.story.events import HistoryChanged
from taleloom.app.story.notes import comments
from taleloom.app.story.notes.lore_changes import add_change, lore_changes
from taleloom.app.story.outline.entries import entry_at, outermost
from taleloom.app.story.story import Story
from taleloom.ui.desktop.page.editor import Editor
from taleloom.ui.desktop.panels.chapter_list import one_line
from taleloom.ui.desktop.panels.following import StoryPanel
from taleloom.ui.desktop.state.open_story import OpenStory
from taleloom.ui.desktop.widgets.basic import (
    TextBox,
    column,
    faint_label,
    narrow_choice,
    offer,
    push_button,
    row,
)

BOX_HEIGHT = 72
QUOTED = 3  # words
SEARCHED = 200  # characters before the cursor, for a word to hold on to


class LoreChanges(StoryPanel):
    """The chosen entry's changes, the text of one of them, and the button that adds one."""

    def __init__(self, opened: OpenStory, editor: Editor) -> None:
        super().__init__(opened)
        self._editor = editor
        self._id: int | None = None
        self._changes: list[Comment] = []
        self.places = narrow_choice("The entry’s changes")
        self.places.activated.connect(self._go_to_chosen)
        self.text = TextBox("The entry’s text from there on")
        self.text.setFixedHeight(BOX_HEIGHT)
        self.text.setPlaceholderText("From there on it is known, as it stands above.")
        self.text.typed.connect(self._reword)
        self.add = push_button("", self._add)
        self.cursor_place = faint_label("")  # for while the board hides the page
        self.delete = push_button("Delete", self._delete)
        chosen = row(self.places, self.delete)
        chosen.setStretchFactor(self.places, 1)
        column(self, chosen, self.text, self.add, self.cursor_place).setContentsMargins(0, 0, 0, 0)
        opened.settled.connect(self._refresh_if_shown)
        opened.subscribe(self, self._follow_steps, HistoryChanged)

    def show_entry(self, id_: int | None) -> None:
        """Lists the changes of an entry, or hides them."""
        story = self._opened.story
        self._id = id_ if id_ in story.lore else None
        self.setVisible(self._id is not None)
        if self._id is None:
            return
        before = self._chosen
        self._changes = [each for each in lore_changes(story) if each.value.lore == id_]
        offer(
            self.places,
            [f"From {_place_of(story, each.start, each.end)}" for each in self._changes],
        )
        ids = [each.id for each in self._changes]
        self.places.setCurrentIndex(ids.index(before.id) if before and before.id in ids else 0)
        self._show_chosen()
        is_untold = story.lore[self._id].secret and not self._changes
        self.add.setText("Reveal It at the Cursor" if is_untold else "Change It from the Cursor On")
        for widget in [self.places, self.delete, self.text]:
            widget.setVisible(bool(self._changes))
        start, end = _word_before(story, self._editor.selection[1])
        self.cursor_place.setText(f"The cursor is in {_place_of(story, start, end)}.")
        self.cursor_place.setVisible(start < end and self._editor.isHidden())

    @property
    def _chosen(self) -> Comment | None:
        """The change that is chosen."""
        index = self.places.currentIndex()
        return self._changes[index] if 0 <= index < len(self._changes) else None

    def _show_chosen(self) -> None:
        """Shows the text of the chosen change."""
        self.text.show_text(self._chosen.words if self._chosen else "")

    def _go_to_chosen(self) -> None:
        """Shows the chosen change, and selects its words on the page."""
        self.show_entry(self._id)
        if chosen := self._chosen:
            self._editor.select(chosen.start, chosen.end)

    def _add(self) -> None:
        """Adds a change after the selection, or else after the last word before the cursor."""
        story = self._opened.story
        if self._id is None:
            return
        start, end = self._editor.selection
        if start == end:
            start, end = _word_before(story, end)
        entry = lore_with_secrets(story, end, withheld(story, (start, end)))[self._id]
        with self._opened.banner.catching():
            text = "" if entry.secret else without_marks(entry.text)
            change = add_change(story, self._id, start, end, text)
            self.show_entry(self._id)
            self.places.setCurrentIndex([each.id for each in self._changes].index(change.id))
            self._show_chosen()
            self.text.setFocus()

    def _reword(self, words: str) -> None:
        """Puts what the writer has typed into the chosen change."""
        if chosen := self._chosen:
            with self._opened.banner.catching():
                comments.change_comment(self._opened.story, chosen, words=words)

    def _delete(self) -> None:
        """Deletes the chosen change."""
        if chosen := self._chosen:
            with self._opened.banner.catching():
                comments.delete_comment(self._opened.story, chosen)
            self.show_entry(self._id)

    def _follow_steps(self) -> None:
        """Follows Undo at once. Typing on the page waits for a pause."""
        if not self._editor.hasFocus():
            self._refresh_if_shown()

    def refresh(self) -> None:
        """Lists the changes anew."""
        self.show_entry(self._id)


def _place_of(story: Story, start: int, end: int) -> str:
    """Names the place after a range, by its chapter and its last words."""
    entry = entry_at(story.entries(), start)
    chapter = outermost(entry, "chapter").label if entry else ""
    first = max(line_at(story, start)[0], end - SEARCHED)
    words = story.passages.slice(first, end).lstrip("# ").split()[-QUOTED:]
    return f"{chapter}, after “{one_line(' '.join(words))}”"


def _word_before(story: Story, position: int) -> tuple[int, int]:
    """Gives the range of the last word before a place, or an empty one if there is none."""
    first = max(0, position - SEARCHED)
    before = story.passages.slice(first, position).rstrip()
    end = first + len(before)
    return end - len(before.split()[-1]) if before else end, end
