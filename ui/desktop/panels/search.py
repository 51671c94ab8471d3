"""Searches the book by words and meaning, and has a question answered from what is found."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLineEdit, QListWidgetItem, QWidget

from taleloom.app.generation.request import Request
from taleloom.app.models.loading import LoadedModel
from taleloom.app.recall.finding import LONGEST_QUERY, Found, check_query
from taleloom.app.story.derived.withholding import withheld
from taleloom.app.story.history.steps import Edit
from taleloom.app.writing.asking.questions import NOTHING_FOUND, Question
from taleloom.ui.desktop.panels.meaning_offer import MeaningOffer
from taleloom.ui.desktop.panels.passage_list import PassageList
from taleloom.ui.desktop.state.asker import Asker
from taleloom.ui.desktop.state.indexer import Indexer
from taleloom.ui.desktop.state.open_story import OpenStory
from taleloom.ui.desktop.widgets.basic import Banner, column, named, plain_label, push_button, row

HINT = "Words, a subject or a question"
WAS_SHOWN = "The model was shown these passages. Check its answer against them."


class SearchPanel(QWidget):
    """The panel with the query, the passages found, and the model's answer to a question."""

    chosen = Signal(int, int)  # a passage's start and end

    def __init__(self, opened: OpenStory, indexer: Indexer, asker: Asker) -> None:
        super().__init__()
        self._opened = opened
        self._indexer = indexer
        self._asker = asker
        self.banner = Banner()
        self._spans: list[tuple[int, int]] = []
        self._elsewhere: set[int] = set()  # the passages of earlier books
        self._search_number = 0  # so that a late answer to an earlier search is dropped
        self.query = named("Search", QLineEdit(placeholderText=HINT, maxLength=LONGEST_QUERY))
        self.query.returnPressed.connect(self._search_or_ask)
        self.answer = plain_label(wrap=True)
        self.about = plain_label(wrap=True)
        self.answer.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.about.setProperty("faint", True)
        self.results = PassageList()
        for signal in [self.results.itemClicked, self.results.itemActivated]:
            signal.connect(self._choose)
        self.offer = MeaningOffer(indexer)
        search_button = push_button("Search", self.search)
        ask_button = push_button("Ask", lambda: self.search(asks=True))
        buttons = row(search_button, ask_button)
        below = [self.banner, self.answer, self.about, self.results, self.offer]
        column(self, self.query, buttons, *below, stretch={self.results: 1})
        asker.grew.connect(self._show_answer)
        asker.model_changed.connect(self.banner.hide)
        asker.failed.connect(self.banner.show_error)
        opened.edited.connect(self._follow)
        opened.leaving.connect(self._clear)
        self._clear()

    def refresh(self) -> None:
        """Does nothing when the panel is shown, since what was found stays and follows edits."""

    def search(self, asks: bool = False) -> None:
        """Looks for the query in the book, and has the model answer it if it `asks`."""
        self._clear()
        with self.banner.catching():
            query = self.query.text()
            check_query(query)
            question = query if asks else ""
            unread = withheld(self._opened.story) if asks else None
            self._indexer.search(query, unread, partial(self._take, self._search_number, question))

    def _search_or_ask(self) -> None:
        """Searches, and has the model answer too if the query ends in a question mark."""
        self.search(asks=self.query.text().rstrip().endswith("?"))

    def _take(self, search_number: int, question: str, found: list[Found]) -> None:
        """Lists what a search has found, unless another has begun, and asks any question."""
        if search_number != self._search_number:
            return
        about = f"Passages found, the best first: {len(found)}." if found else NOTHING_FOUND
        self._list(found, about)
        if question and found:
            self._ask(question, found)

    def _ask(self, question: str, found: list[Found]) -> None:
        """Has the model answer from the passages, and then lists only those that it could read."""
        posed = Question(self._opened.story, question, found)
        read: list[Found] = []

        def request(loaded: LoadedModel) -> Request:
            """Builds the question's request, and notes which passages it reads."""
            nonlocal read
            asked, read = posed.request(loaded)
            return asked

        def finish(answer: str) -> None:
            """Shows the whole answer, and drops the passages that had no room."""
            self._show_answer(answer)
            self._spans = self._spans[: len(read)]
            self.results.keep_first(len(read))
            self._say(WAS_SHOWN)

        if self._asker.warning:
            self.banner.show_note(self._asker.warning)
        self._asker.ask("Reading the passages", request, finish)

    def _list(self, found: list[Found], about: str) -> None:
        """Shows passages under a line about them, and notes where they are in the story."""
        self.results.show_found(found)
        self._spans = [(each.start, each.start + len(each.text)) for each in found]
        self._elsewhere = {number for number, each in enumerate(found) if each.books_back}
        self._say(about)

    def _choose(self, item: QListWidgetItem) -> None:
        """Has the page show the passage of a row."""
        number = self.results.number_of(item)
        if number in self._elsewhere:
            self.banner.show_note("That passage is in an earlier book.")
        else:
            self.chosen.emit(*self._spans[number])

    def _say(self, about: str) -> None:
        """Sets the line above the passages, which is hidden while it is empty."""
        self.about.setText(about)
        self.about.setVisible(bool(about))

    def _show_answer(self, answer: str) -> None:
        """Shows the model's answer so far, or hides an empty one."""
        self.answer.setText(answer.strip())
        self.answer.setVisible(bool(answer))

    def _clear(self) -> None:
        """Drops the last search, with its answer and whatever is still to come of it."""
        self._search_number += 1
        self._asker.stop()
        self.banner.hide()
        self._show_answer("")
        self._list([], "")

    def _follow(self, edit: Edit) -> None:
        """Keeps the passages on their text after an edit. Text put before one stays outside."""
        self._spans = [(edit.shift_start(start), edit.shift(end)) for start, end in self._spans]
