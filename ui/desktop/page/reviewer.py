"""Goes from one suggestion on the page to the next, and accepts or refuses them."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from taleloom.app.story.editing.arranging import chapter_span_at
from taleloom.app.story.story import Story
from taleloom.app.story.suggestions import deciding
from taleloom.app.story.suggestions.listing import Suggestion, suggestions_of, suggestions_within
from taleloom.app.story.suggestions.showing import Spot
from taleloom.app.story.suggestions.typing import spots_of
from taleloom.app.text.prose import counted
from taleloom.ui.desktop.page.editor import Editor
from taleloom.ui.desktop.state.workspace import Workspace

NONE_OPEN = "No suggestion is open."
CLASH = "You have changed these words too, and accepting takes your change away."
QUOTED = 48  # characters before the place that a move leads to
Decision = Callable[[Story, list[Suggestion]], None]


class Reviewer(QObject):
    """The commands on suggestions, for the menu, its keys and the panel."""

    said = Signal(str)
    shown = Signal(str)  # the id of a suggestion that has been selected
    page_needed = Signal()

    def __init__(self, workspace: Workspace, editor: Editor) -> None:
        super().__init__(editor)
        self._opened = workspace.opened
        self._writing = workspace.writing
        self._editor = editor
        self.author = ""  # whose suggestions alone are gone through, if anyone's
        self._selected: tuple[str, tuple[Spot, Spot]] | None = None  # its id, and the selection

    def show(self, suggestion: Suggestion) -> None:
        """Selects a suggestion on the page."""
        self.page_needed.emit()
        start, end = spots_of(self._opened.story.passages, suggestion)
        self._editor.select_spots(end, start)
        self._selected = (suggestion.id, self._editor.spots)
        self.shown.emit(suggestion.id)
        self._warn(of_clash=suggestion.value.is_clash)

    def go(self, by: int) -> None:
        """Selects the next suggestion or the previous one, going round the end of the book."""
        found = self._to_go_through()
        if not found:
            self.said.emit(NONE_OPEN)
            return
        if current := self._current(found):
            index = found.index(current) + by
        else:
            cursor, _ = self._editor.selection
            index = sum(each.start < cursor for each in found) - (by < 0)
        index %= len(found)
        self.show(found[index])
        self.said.emit(f"Suggestion {index + 1:,} of {len(found):,}, by {self._by(found[index])}")

    def accept(self) -> None:
        """Accepts the suggestion at the cursor, or all in the selection, and goes to the next."""
        self._decide_here(deciding.accept)

    def refuse(self) -> None:
        """Refuses the suggestion at the cursor, or all in the selection, and goes to the next."""
        self._decide_here(deciding.refuse)

    def in_chapter(self) -> list[Suggestion]:
        """Gives the suggestions in the cursor's chapter."""
        story = self._opened.story
        return suggestions_within(story, *chapter_span_at(story, self._editor.selection[0]))

    def decide_all(self, suggestions: list[Suggestion], accepts: bool) -> None:
        """Accepts or refuses many at once. A clash is accepted only by itself."""
        chosen = [each for each in suggestions if not (accepts and each.value.is_clash)]
        if not self._decide(deciding.accept if accepts else deciding.refuse, chosen):
            return
        told = f"{'Accepted' if accepts else 'Refused'} {counted(len(chosen), 'suggestion')}."
        if clashes := len(suggestions) - len(chosen):
            places = counted(clashes, "place")
            self._opened.banner.show_note(
                f"{told} In {places} you changed the same words. Those are left for you to decide."
            )
        else:
            self.said.emit(told if chosen else NONE_OPEN)

    def _to_go_through(self) -> list[Suggestion]:
        """Gives the open suggestions of the chosen author, or all if that one has none."""
        found = suggestions_of(self._opened.story)
        return [each for each in found if each.author == self.author] or found

    def _current(self, found: list[Suggestion]) -> Suggestion | None:
        """Gives the suggestion that was last selected, while the selection has stayed."""
        id_, spots = self._selected or ("", None)
        return next(
            (each for each in found if each.id == id_ and spots == self._editor.spots), None
        )

    def _decide_here(self, decide: Decision) -> None:
        """Decides on what the cursor is at. If that is nothing, it only shows the next."""
        found = suggestions_of(self._opened.story)
        current = self._current(found)
        start, end = self._editor.selection
        here = [current] if current else [each for each in found if each.touches(start, end)]
        if start == end:
            here = here[:1]
        if not here:
            self.go(1)
            return
        decided = {each.id for each in here}
        index = found.index(here[-1])
        later = (each for each in found[index:] + found[:index] if self.author in ("", each.author))
        following = next((each.id for each in later if each.id not in decided), "")
        if not self._decide(decide, here):
            return
        left = self._to_go_through()
        if not left:
            self._warn(of_clash=False)
            self._editor.put_cursor(self._editor.selection[1])
            self.said.emit("That was the last suggestion.")
            return
        nearest = left[min(index, len(left) - 1)]
        shown = next((each for each in left if each.id == following), nearest)
        self.show(shown)
        self.said.emit(f"{counted(len(left), 'suggestion')} left. This one is by {self._by(shown)}")

    def _warn(self, of_clash: bool) -> None:
        """Shows the warning of a clash, or takes it away."""
        banner = self._opened.banner
        if of_clash and not banner.shows_error:
            banner.show_note(CLASH)
        elif banner.label.text() == CLASH:
            banner.hide()

    def _by(self, suggestion: Suggestion) -> str:
        """Names a suggestion's author, and says where a move leads."""
        author = suggestion.value.author or "you"
        if suggestion.is_move and suggestion.insertion:
            return f"{author}. It moves this {destination(self._opened.story, suggestion)}."
        return author

    def _decide(self, decide: Decision, suggestions: list[Suggestion]) -> bool:
        """Carries out a decision, and tells whether the story allows it."""
        self._writing.cancel()
        with self._opened.banner.catching():
            decide(self._opened.story, suggestions)
            return True
        return False


def destination(story: Story, move: Suggestion) -> str:
    """Says where a move would take its words."""
    at = move.insertion.position if move.insertion else 0
    words = story.passages.slice(max(0, at - QUOTED), at).split()[1:]
    return f"to after “…{' '.join(words)}”" if words else "to the beginning"
