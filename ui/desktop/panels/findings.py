"""The findings by chapter, with the buttons that correct or dismiss them."""

import math
from collections import Counter
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QPushButton

from taleloom.app.checking.finding import MISTAKES, TITLES, Finding, Kind
from taleloom.app.text.prose import counted
from taleloom.ui.desktop.page.corrector import Corrector
from taleloom.ui.desktop.panels.chapter_list import ChapterList, Look, Shown, one_line
from taleloom.ui.desktop.panels.following import StoryPanel
from taleloom.ui.desktop.state.open_story import OpenStory
from taleloom.ui.desktop.widgets.basic import (
    column,
    faint_label,
    narrow_choice,
    plain_label,
    push_button,
    row,
)

CHECKING = "Checking the book…"
ABOUT = "The model finds slips that are real words, such as “their” for “there”. Press Proofread."
ABOUT_CLASHES = "Proofread → Look for Clashes compares eyes, hair, age, kin and death, and no more."
NO_SPELLING = "Spelling is not checked. See Edit → Spelling."
AROUND = 20  # characters of the text that a row shows before a finding
GROUPS: dict[str, tuple[Kind, ...]] = {
    "Mistakes": MISTAKES,
    "Style": tuple(kind for kind in TITLES if kind not in MISTAKES),
    "Everything": tuple(TITLES),
    **{title: (kind,) for kind, title in TITLES.items()},
}


class FindingsPanel(StoryPanel):
    """The list of findings, of some kinds or of all. The page underlines those that it lists."""

    kinds_changed = Signal()
    report_asked = Signal()

    def __init__(self, opened: OpenStory, corrector: Corrector) -> None:
        super().__init__(opened)
        self._corrector = corrector
        self._checker = corrector.checker
        self._listed: dict[str, Finding] = {}
        self.proofread = QPushButton("Proofread", autoDefault=False)
        self.proofread.setMenu(self._menu_for_proofreading())
        self.more = QPushButton("More", autoDefault=False)
        self.more.setMenu(self._menu_for_more())
        self.group = narrow_choice("Which findings")
        self.group.addItems(list(GROUPS))
        self.group.currentIndexChanged.connect(self._choose_kinds)
        self.about = faint_label(ABOUT)
        self.list = ChapterList("Findings", self._describe)
        self.list.chosen.connect(self._show)
        self.message = plain_label(wrap=True)
        self.correct = push_button("Correct", partial(self._decide, corrector.correct))
        self.other = push_button("Show the Other", self._show_other)
        self.ignore = push_button("Ignore", partial(self._decide, corrector.ignore))
        self.never = push_button("Never for This Book", partial(self._decide, corrector.never))
        self.other.hide()
        top = row(self.proofread, self.more, self.group)
        top.setStretchFactor(self.group, 1)
        column(
            self,
            top,
            self.about,
            self.list,
            self.message,
            row(self.correct, self.other, self.ignore, self.never),
            stretch={self.list: 1},
        )
        self._checker.changed.connect(self._refresh_if_shown)
        opened.settled.connect(self._refresh_if_shown)

    @property
    def kinds(self) -> tuple[Kind, ...]:
        """The kinds of finding that are listed."""
        return list(GROUPS.values())[self.group.currentIndex()]

    def refresh(self) -> None:
        """Lists the findings as they stand."""
        story = self._opened.story
        found = self._checker.within(0, story.length)
        counts = Counter(each.kind for each in found)
        for index, (title, kinds) in enumerate(GROUPS.items()):
            self.group.setItemText(index, f"{title} ({sum(counts[kind] for kind in kinds):,})")
        shown = self.kinds
        self._listed = {
            f"{each.kind} {each.start} {each.end}": each for each in found if each.kind in shown
        }
        self.list.show_places(story, [(each.start, id_) for id_, each in self._listed.items()])
        self.about.setText(self._what_is_unchecked() if self._checker.has_checked else CHECKING)
        self.about.setVisible(bool(self.about.text()))
        self._tell_of_current()

    def proofread_now(self, in_chapter: bool) -> None:
        """Has the model read the cursor's chapter or the book, and lists what it finds."""
        if "slip" not in self.kinds:
            self.group.setCurrentIndex(0)
        self._corrector.proofread(in_chapter)

    def look_for_clashes(self) -> None:
        """Has the model look for facts that disagree, and lists only those."""
        self.group.setCurrentIndex(list(GROUPS).index(TITLES["clash"]))
        self._corrector.look_for_clashes()

    def _what_is_unchecked(self) -> str:
        """Says how much of the book the model has yet to read, and if spelling is not checked."""
        share = self._checker.proofread_share
        told = [] if self._checker.speller else [NO_SPELLING]
        if self.kinds == ("clash",):
            return ABOUT_CLASHES
        if not share:
            told.append(ABOUT)
        elif share < 1:
            told.append(
                f"The model has proofread {math.floor(100 * share) or 'under 1'}% of the book."
            )
        return " ".join(told)

    def _menu_for_proofreading(self) -> QMenu:
        """Makes the menu that chooses how much the model reads."""
        menu = QMenu(self)
        menu.addAction("This Chapter", partial(self.proofread_now, True))
        menu.addAction("The Whole Book", partial(self.proofread_now, False))
        menu.addSeparator()
        menu.addAction("Look for Clashes", self.look_for_clashes)
        return menu

    def _menu_for_more(self) -> QMenu:
        """Makes the menu of the commands that are seldom needed."""
        menu = QMenu(self)
        menu.addAction("Report on the Book…", self.report_asked.emit)
        menu.addAction("Suggest All Listed Corrections", self._suggest_all)
        scripts = menu.addAction("Run the Scripts’ Checks", self._checker.run_scripts)
        menu.addAction("Bring Back What I Ignored", self._corrector.bring_back)
        menu.aboutToShow.connect(lambda: scripts.setEnabled(self._checker.host.active))
        return menu

    def _choose_kinds(self) -> None:
        """Lists the kinds that the writer has chosen."""
        self.kinds_changed.emit()
        self.refresh()

    def _suggest_all(self) -> None:
        """Makes suggestions of all corrections in the list. A dictionary's guesses are left out."""
        self.refresh()
        self._corrector.suggest_all(list(self._listed.values()))

    def _describe(self, id_: str) -> Shown:
        """Words a finding for its row."""
        finding = self._listed[id_]
        passages = self._opened.story.passages
        before = passages.slice(max(0, finding.start - AROUND), finding.start).rpartition("\n")[2]
        after = passages.slice(finding.end, finding.end + 3 * AROUND).partition("\n")[0]
        words: list[tuple[str, Look]] = [
            (before if len(before) < AROUND else "…" + before.partition(" ")[2], "faint"),
            (one_line(finding.text), "bold"),
            (one_line(after), "faint"),
        ]
        remark = "" if finding.suggestion is None else f"→ {one_line(finding.suggestion)}"
        return Shown(TITLES[finding.kind], remark, words)

    def _current(self) -> Finding | None:
        """Gives the chosen finding, if its words are still in its place."""
        finding = self._listed.get(self.list.current)
        if finding and self._opened.story.passages.slice(*finding[:2]) == finding.text:
            return finding
        return None

    def _show(self) -> None:
        """Selects the chosen finding on the page."""
        if finding := self._current():
            self._corrector.show(finding)
        self._tell_of_current()

    def _show_other(self) -> None:
        """Selects the sentence with which the chosen finding clashes."""
        if finding := self._current():
            self._corrector.show_other(finding)

    def _tell_of_current(self) -> None:
        """Says what the chosen finding is about, and offers what can be done with it."""
        finding = self._current()
        finding = finding and self._corrector.with_correction(finding)
        message = finding.message if finding else ""
        if finding and finding.kind == "spelling" and finding.suggestion:
            message += f" Perhaps “{finding.suggestion}”."
        self.message.setText(message or counted(len(self._listed), "finding"))
        self.correct.setEnabled(bool(finding and finding.suggestion is not None))
        self.correct.setVisible(not (finding and finding.other))
        self.other.setVisible(bool(finding and finding.other))
        self.ignore.setEnabled(bool(finding))
        self.never.setEnabled(bool(finding))

    def _decide(self, decide: Callable[[Finding], None]) -> None:
        """Decides on the chosen finding, and goes to the next."""
        if not (finding := self._current()):
            return
        self.list.setFocus()  # a button that is disabled would pass the keys on to the toolbar
        decide(finding)
        self.refresh()
        later = [id_ for id_, each in self._listed.items() if each.start >= finding.start]
        for id_ in later[:1] or self.list.ids[-1:]:
            self.list.choose(id_)
            self._show()
