"""Find and replace, in the text and in its footnotes and comments."""

from bisect import bisect_left, bisect_right
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QLineEdit, QWidget

from taleloom.app.story.content.pictures import without_marks
from taleloom.app.story.derived.finding import Hit, Search, Voice
from taleloom.app.story.editing.arranging import chapter_span_at
from taleloom.app.story.editing.replacing import replace_hits, replacements
from taleloom.app.story.history.steps import Edit
from taleloom.app.story.notes.comments import notes_of
from taleloom.app.story.suggestions.proposing import propose_words
from taleloom.backends.system.errors import TaleloomError
from taleloom.ui.desktop.page.editor import Editor
from taleloom.ui.desktop.page.hit_list import HitList
from taleloom.ui.desktop.state.open_story import OpenStory
from taleloom.ui.desktop.widgets.basic import (
    check_box,
    icon_button,
    named,
    plain_label,
    push_button,
    row,
)

LONGEST_SEARCH = 1000
MOST_LISTED = 1000
PAUSE_MILLISECONDS = 300
PLACES = ["Whole book", "This chapter"]
VOICES: dict[Voice, str] = {"any": "All text", "speech": "Speech", "narration": "Narration"}
PATTERN_HELP = r"A regular expression, such as \b\w+ly\b. In a replacement, \1 is its first group."


class FindBar(QWidget):
    """The bar above the page that finds, lists and replaces words.

    Its count goes whenever the search or the story changes, and is made anew at a pause.
    """

    comment_found = Signal(object)  # a `Hit`
    changed = Signal(object)  # the `Search` whose hits the page is to mark, or None

    def __init__(self, editor: Editor, opened: OpenStory) -> None:
        super().__init__()
        self._editor = editor
        self._opened = opened
        self._names: tuple[str, ...] = ()  # are all looked for, until the search is changed
        self._own_words = ""  # what the writer looked for before the names
        self._own_options: dict[QCheckBox, bool] = {}  # as they were before the names
        self._listed: list[Hit] = []
        self._in_comment: Hit | None = None  # the last hit, if the page cannot show it
        self.wanted = QLineEdit(placeholderText="Find", maxLength=LONGEST_SEARCH)
        self.replacement = QLineEdit(placeholderText="Replace with", maxLength=LONGEST_SEARCH)
        for field in [self.wanted, self.replacement]:
            field.setAccessibleName(field.placeholderText())
        self.exact_case = QCheckBox("Match case")
        self.whole_words = QCheckBox("Whole words")
        self.pattern = check_box("Pattern", tip=PATTERN_HELP)
        self.place = named("Where to look", QComboBox())
        self.place.addItems(PLACES)
        self.voice = named("Speech or narration", QComboBox())
        self.voice.addItems(list(VOICES.values()))
        self._refusal = ""  # of a pattern
        self.result = plain_label(wrap=True)
        self.hits = HitList()
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MILLISECONDS)
        self._pause.timeout.connect(self._count)
        self._connect()
        self._lay_out()
        self.hits.hide()
        self.hide()

    def open(self) -> None:
        """Shows the bar, and looks for the selected words if there are any."""
        start, end = self._editor.selection
        if 0 < end - start <= LONGEST_SEARCH and not self._current_in_comment:
            words = without_marks(self._opened.story.passages.slice(start, end))
            self.wanted.setText(words or self.wanted.text())
        self.show()
        self.wanted.setFocus()
        self.wanted.selectAll()
        self._forget_count()

    def look_for(self, names: list[str]) -> None:
        """Lists the places that have any of these names, as written or in capitals.

        The writer's own options come back when the bar is closed or its words are changed.
        """
        self._drop_names()
        self._own_words = self.wanted.text()
        self.open()
        self.wanted.setText(", ".join(names))
        self._names = (*names, *(name.upper() for name in names))
        for box in [self.exact_case, self.whole_words, self.pattern]:
            self._own_options[box] = box.isChecked()
            box.setChecked(box is not self.pattern)
        self.list_all()

    def put_away(self) -> None:
        """Closes the bar, and gives the keys to the page."""
        self.hide()
        self.hits.hide()
        self._drop_names()
        self.changed.emit(None)
        self._editor.setFocus()

    def find_next(self) -> None:
        """Goes to the first hit after the selection, or round to the first of all."""
        if hits := self._hits_to_visit():
            orders = [hit.order for hit in hits]
            start, end = self._editor.selection
            if current := self._current_in_comment:
                index = bisect_right(orders, current.order)
            elif Hit(start, end) in hits:
                index = hits.index(Hit(start, end)) + 1
            else:
                index = bisect_left(orders, (end,))
            self._go(hits, index)

    def find_previous(self) -> None:
        """Goes to the last hit before the selection, or round to the last of all."""
        if hits := self._hits_to_visit():
            current = self._current_in_comment or Hit(*self._editor.selection)
            orders = [hit.order for hit in hits]
            self._go(hits, bisect_left(orders, current.order) - 1)

    def list_all(self) -> None:
        """Lists the hits under the bar, each in its sentence."""
        self._list(self._hits())

    def _list(self, hits: list[Hit]) -> None:
        """Fills the list with these hits, and says how many there are."""
        self._listed = hits[:MOST_LISTED]
        self.hits.clear()
        for hit in self._listed:
            self.hits.add(self._opened.story, hit)
        self.hits.setVisible(bool(hits))
        self._show_count(hits)

    def replace(self) -> None:
        """Replaces the hit that is shown, and goes to the next."""
        current = self._current_in_comment or Hit(*self._editor.selection)
        with self._opened.banner.catching():
            if current in self._hits():
                self._replace([current])
                self._go_past(current)
            self.find_next()

    def replace_all(self) -> None:
        """Replaces every hit, as one step."""
        hits = self._hits()
        with self._opened.banner.catching():
            told = self._replace(hits)
            self.hits.hide()
            self._say(self._refusal or told)

    def _replace(self, hits: list[Hit]) -> str:
        """Replaces some hits, or suggests that while typing does. Says how many they were."""
        story = self._opened.story
        arguments = (story, self._search, hits, self.replacement.text())
        if self._editor.typist.suggests:
            return f"{propose_words(story, replacements(*arguments)[None], author=''):,} suggested"
        return f"{replace_hits(*arguments):,} replaced"

    def _connect(self) -> None:
        """Has the bar follow its own fields and the story."""
        self.hits.currentRowChanged.connect(self._go_to_listed)
        self._opened.edited.connect(self._follow)
        self._opened.switched.connect(self._start_over)
        self.wanted.textChanged.connect(self._start_over)
        for choice in [self.place, self.voice]:
            choice.currentIndexChanged.connect(self._forget_count)
        self._editor.moved.connect(self._follow_cursor)
        for box in [self.exact_case, self.whole_words, self.pattern]:
            box.toggled.connect(self._forget_count)
            box.clicked.connect(partial(self._keep_option, box))
        self.wanted.returnPressed.connect(self.find_next)
        self.replacement.returnPressed.connect(self.replace)

    def _lay_out(self) -> None:
        """Gives finding, replacing and the options a row each, so that a narrow page has room."""
        options = row(self.exact_case, self.whole_words, self.pattern)
        options.addStretch()
        scope = row(self.place, self.voice)
        scope.addWidget(self.result, 1)
        self.result.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        grid = QGridLayout(self)
        grid.addWidget(self.wanted, 0, 0)
        grid.addWidget(push_button("Next", self.find_next), 0, 1)
        grid.addWidget(push_button("Previous", self.find_previous), 0, 2)
        grid.addWidget(icon_button("Close", "x", self.put_away), 0, 3, Qt.AlignmentFlag.AlignRight)
        grid.addWidget(self.replacement, 1, 0)
        grid.addWidget(push_button("Replace", self.replace), 1, 1)
        grid.addWidget(push_button("Replace All", self.replace_all), 1, 2)
        grid.addWidget(push_button("List All", self.list_all), 1, 3)
        grid.addLayout(options, 2, 0, 1, -1)
        grid.addLayout(scope, 3, 0, 1, -1)
        grid.addWidget(self.hits, 4, 0, 1, -1)
        grid.setColumnStretch(0, 1)

    def _keep_option(self, box: QCheckBox) -> None:
        """Makes an option the writer's own, when they click it during a search for names."""
        if box in self._own_options:
            self._own_options[box] = box.isChecked()

    def _drop_names(self) -> None:
        """Ends any search for names, and brings back the writer's own words and options."""
        if self._names:
            self.wanted.setText(self._own_words)
            self._start_over()

    # Moving among the hits

    @property
    def _search(self) -> Search:
        """What the fields ask for."""
        cursor, _ = self._editor.selection
        return Search(
            self._names or (self.wanted.text(),),
            exact_case=self.exact_case.isChecked(),
            whole_words=self.whole_words.isChecked(),
            is_pattern=self.pattern.isChecked(),
            within=chapter_span_at(self._opened.story, cursor)
            if self.place.currentIndex()
            else None,
            voice=list(VOICES)[self.voice.currentIndex()],
        )

    @property
    def _current_in_comment(self) -> Hit | None:
        """The hit in a comment that was last gone to, while its anchor is still selected."""
        hit = self._in_comment
        return hit if hit and hit.on_page == self._editor.selection else None

    def _hits(self) -> list[Hit]:
        """Searches the story as it stands, and has the page mark what is found."""
        search = self._search
        self._refusal = ""
        try:
            hits = search.hits(self._opened.story)
        except TaleloomError as error:
            self._refusal = str(error)
            hits = []
        self.changed.emit(search if hits and not self.isHidden() else None)
        return hits

    def _hits_to_visit(self) -> list[Hit]:
        """Searches, and says so if there is nothing to look for or nothing is found."""
        hits = self._hits()
        if not self.wanted.text():
            self.open()
        elif not hits:
            self._show_count(hits)
        return hits

    def _go(self, hits: list[Hit], index: int) -> None:
        """Shows one of the hits, with its number."""
        index %= len(hits)
        self._show(hits[index])
        comment = hits[index].comment
        where = f", in a {comment.kind}" if comment else ""
        self._say(f"{index + 1:,} of {len(hits):,}{where}")

    def _show(self, hit: Hit) -> None:
        """Selects a hit on the page, or has its comment shown."""
        self._editor.select(*hit.on_page)
        self._in_comment = hit if hit.comment else None
        if hit.comment:
            self.comment_found.emit(hit)

    def _go_past(self, replaced: Hit) -> None:
        """Moves behind a replacement, which may itself hold what is looked for."""
        if not replaced.comment:
            _, end = self._editor.selection
            self._editor.select(end, end)
            return
        old = replaced.comment
        rest = old.words[replaced.end :]
        for comment in notes_of(self._opened.story):
            if comment.id == old.id:
                last = len(comment.words) - len(rest) - 1
                self._in_comment = Hit(last, last, comment)
                self.comment_found.emit(Hit(replaced.start, last + 1, comment))

    def _go_to_listed(self, index: int) -> None:
        """Shows the hit that was chosen in the list."""
        if 0 <= index < len(self._listed):
            self._show(self._listed[index])
            self._editor.centre_cursor()

    # The count

    def _say(self, text: str) -> None:
        """Shows a result that is up to date."""
        self._pause.stop()
        self.result.setText(text)

    def _show_count(self, hits: list[Hit]) -> None:
        """Says how many hits there are."""
        is_cut = len(hits) > MOST_LISTED and not self.hits.isHidden()
        listed = f", {MOST_LISTED:,} listed" if is_cut else ""
        self._say(f"{len(hits):,} found{listed}" if hits else self._refusal or "Not found")

    def _count(self) -> None:
        """Counts anew, and lists anew if the list is out of date."""
        if self._opened.closed or self.isHidden() or not self.wanted.text():
            return
        hits = self._hits()
        if not self.hits.isHidden() and hits[:MOST_LISTED] != self._listed:
            self._list(hits)
        else:
            self._show_count(hits)

    def _forget_count(self) -> None:
        """Takes away a count that may be wrong."""
        self.result.clear()
        if not self.isHidden():
            self._pause.start()

    def _follow_cursor(self) -> None:
        """Counts anew when the writer moves on the page, if the search keeps to a chapter."""
        if self.place.currentIndex() and self._editor.hasFocus():
            self._forget_count()

    def _start_over(self) -> None:
        """Drops all that belonged to another search or another story."""
        self._names = ()
        for box, was_on in self._own_options.items():
            box.setChecked(was_on)
        self._own_options = {}
        self._in_comment = None
        self.hits.hide()
        self.changed.emit(None)
        self._forget_count()

    def _follow(self, edit: Edit) -> None:
        """Keeps the listed hits on their words."""
        self._forget_count()
        if self.hits.isVisible():
            self._listed = [hit.shifted(edit) for hit in self._listed]
