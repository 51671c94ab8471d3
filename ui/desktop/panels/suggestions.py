"""The open suggestions by chapter, with the buttons that decide on them."""

from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QMenu, QPushButton

from taleloom.app.story.content.span_json import local_time
from taleloom.app.story.events import HistoryChanged, StoryEvent
from taleloom.app.story.suggestions.listing import Suggestion, suggestions_of
from taleloom.app.text.prose import counted
from taleloom.ui.desktop.page.reviewer import Reviewer, destination
from taleloom.ui.desktop.panels.chapter_list import ChapterList, Look, Shown, one_line
from taleloom.ui.desktop.panels.following import StoryPanel
from taleloom.ui.desktop.state.open_story import OpenStory
from taleloom.ui.desktop.widgets.basic import (
    column,
    faint_label,
    narrow_choice,
    offer,
    push_button,
    row,
)
from taleloom.ui.desktop.widgets.theme import pen_colour

EMPTY = (
    "No suggestion is open. They come from an editor’s file, from the model’s revisions, "
    "and from you while Suggest as I Type is on. The Revise menu has all three."
)
EVERYONE = "Everyone"
AROUND = 16  # characters of the text that a row shows before a change
DECISIONS = ("accept", "refuse", "returned")


class SuggestionsPanel(StoryPanel):
    """The list of suggestions, of one author or of all."""

    def __init__(self, opened: OpenStory, reviewer: Reviewer) -> None:
        super().__init__(opened)
        self._reviewer = reviewer
        self._open: dict[str, Suggestion] = {}
        self.authors = narrow_choice("Whose suggestions")
        self.authors.activated.connect(self.refresh)
        self.about = faint_label(EMPTY)
        self.list = ChapterList("Suggestions", self._describe)
        self.list.chosen.connect(self._show)
        self.accept = push_button("Accept", reviewer.accept)
        self.refuse = push_button("Refuse", reviewer.refuse)
        self.next = push_button("Next", partial(reviewer.go, 1))
        self.many = QPushButton("All", autoDefault=False)
        self.many.setMenu(self._menu_for_many())
        for button, key in [(self.accept, "F9"), (self.refuse, "Shift+F9"), (self.next, "F8")]:
            button.setToolTip(key)
        buttons = row(self.accept, self.refuse, self.next, self.many)
        column(self, buttons, self.authors, self.about, self.list, stretch={self.list: 1})
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self._refresh_if_shown)
        reviewer.shown.connect(self.list.choose)
        opened.settled.connect(self._refresh_if_shown)
        opened.announced.connect(self._follow_decisions)

    def refresh(self) -> None:
        """Lists the open suggestions as the story has them."""
        story = self._opened.story
        found = suggestions_of(story)
        self._open = {each.id: each for each in found}
        self._list_authors(sorted({each.author for each in found}))
        listed = self._of_author(found)
        self.list.show_places(story, [(each.start, each.id) for each in listed])
        clashes = sum(each.value.is_clash for each in listed)
        about = counted(len(listed), "suggestion")
        if clashes:
            about += f", {clashes:,} where you changed the same words"
        self.about.setText(about if found else EMPTY)
        for button in [self.accept, self.refuse, self.next, self.many]:
            button.setEnabled(bool(found))

    def _list_authors(self, names: list[str]) -> None:
        """Offers a choice of authors, if there are several."""
        offer(self.authors, [EVERYONE, *names])
        self.authors.setVisible(len(names) > 1)
        self._reviewer.author = self.authors.currentText() if self.authors.currentIndex() else ""

    def _of_author(self, suggestions: list[Suggestion]) -> list[Suggestion]:
        """Keeps the suggestions of the author who is chosen, if any is."""
        return [each for each in suggestions if self._reviewer.author in ("", each.author)]

    def _menu_for_many(self) -> QMenu:
        """Makes the menu that decides on all that is listed, in the chapter or in the book."""
        menu = QMenu(self)

        def decide(in_chapter: bool, accepts: bool) -> None:
            """Decides on the chosen author's suggestions."""
            found = (
                self._reviewer.in_chapter() if in_chapter else suggestions_of(self._opened.story)
            )
            self._reviewer.decide_all(self._of_author(found), accepts)

        for where, in_chapter in [("in This Chapter", True), ("in the Book", False)]:
            menu.addSeparator()
            for verb, accepts in [("Accept", True), ("Refuse", False)]:
                menu.addAction(f"{verb} Those Listed {where}", partial(decide, in_chapter, accepts))
        return menu

    def _describe(self, id_: str) -> Shown:
        """Words a suggestion for its row."""
        suggestion = self._open[id_]
        passages = self._opened.story.passages
        old = suggestion.old(passages)
        before = passages.slice(max(0, suggestion.start - AROUND), suggestion.start)
        before = before.rpartition("\n")[2]
        after = passages.slice(suggestion.end, suggestion.end + 4 * AROUND).partition("\n")[0]
        words: list[tuple[str, Look]] = [
            (before if len(before) < AROUND else "…" + before.partition(" ")[2], "faint"),
            (one_line(old), "struck"),
            (one_line(suggestion.new), "added"),
            (after, "faint"),
        ]
        remark = local_time(suggestion.value.time, "%d %b")
        if suggestion.is_move:
            remark = f"moves this {destination(self._opened.story, suggestion)}"
            words = [(one_line(old.strip()), "plain")]
        elif suggestion.value.is_clash:
            remark = "you changed this too"
        elif old == suggestion.new:
            remark = "changes the emphasis"
        return Shown(suggestion.author, remark, words, pen_colour(suggestion.value.pen))

    def _show(self, id_: str) -> None:
        """Selects a suggestion on the page, wherever it is by now."""
        for suggestion in suggestions_of(self._opened.story):
            if suggestion.id == id_:
                self._reviewer.show(suggestion)

    def _follow_decisions(self, event: StoryEvent) -> None:
        """Has the list follow a decision at once. Typing waits for a pause."""
        if isinstance(event, HistoryChanged) and event.kind in DECISIONS:
            self._soon.start()
