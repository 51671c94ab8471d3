"""Keeps the story's index up to date in the background, and searches it."""

import time
from collections.abc import Callable
from contextlib import closing
from functools import partial

from PySide6.QtCore import QTimer, Signal

from taleloom.app.recall.finding import Found
from taleloom.app.recall.index import index_of
from taleloom.app.recall.meaning import model_for, open_encoder
from taleloom.app.recall.searching import Search
from taleloom.app.recall.series import Series
from taleloom.app.settings import preferences
from taleloom.app.text.styled import Span
from taleloom.backends.embedding.encoder import EmbeddingModel, is_fetched
from taleloom.backends.system.errors import TaleloomError
from taleloom.ui.desktop.state.open_story import OpenStory
from taleloom.ui.desktop.state.task_thread import TaskThread
from taleloom.ui.desktop.state.worker import Worker

PAUSE_MILLISECONDS = 2000
WAIT_SECONDS = 0.05
_OFFER = (
    "The book is searched by its words alone. To find passages by meaning too, Taleloom downloads "
    "a model of {size} from Hugging Face, once. Your text stays on this computer."
)


class Indexer(TaskThread):
    """The index's thread. Indexing gives way to a search, and waits while the model works."""

    switched = Signal()  # `by_meaning` or `offer`
    indexed = Signal()

    def __init__(self, opened: OpenStory, worker: Worker) -> None:
        super().__init__()
        self._opened = opened
        self._worker = worker
        self._model = model_for(opened.story.stated_language)
        self._is_wanted = preferences.SEARCH_BY_MEANING.get()
        self._agreed_to: set[EmbeddingModel] = set()
        self._failed: set[EmbeddingModel] = set()
        self._pause = QTimer(opened, singleShot=True, interval=PAUSE_MILLISECONDS)
        self._pause.timeout.connect(self._update)
        opened.settled.connect(self._pause.start)
        opened.switched.connect(self._pause.start)
        self._pause.start()

    @property
    def by_meaning(self) -> bool:
        """Whether the book is searched by meaning. Each model's download needs its own consent."""
        is_on = self._is_wanted and self._model not in self._failed
        return is_on and (self._model in self._agreed_to or is_fetched(self._model))

    @property
    def offer(self) -> str:
        """What the writer is asked before the model for this book's language is downloaded."""
        return _OFFER.format(size=f"{self._model.megabytes} MB")

    def close(self) -> None:
        """Stops indexing, and ends the thread."""
        self._pause.stop()
        super().close()

    def turn_meaning(self, is_on: bool) -> None:
        """Turns searching by meaning on or off. On is the writer's consent to the download.

        Refusing one model leaves books in the other's languages as they are.
        """
        if is_on:
            self._agreed_to.add(self._model)
            self._failed.discard(self._model)
        if is_on or self.by_meaning:
            self._is_wanted = is_on
            preferences.SEARCH_BY_MEANING.set(is_on)
        self.switched.emit()
        self._update()

    def search(
        self, query: str, unread: list[Span] | None, then: Callable[[list[Found]], None]
    ) -> None:
        """Searches the book. Given what a model may not read, it finds what one should."""
        search = Search(self._opened.story, query, unread)
        self._tasks.put(lambda: self.post(then, search.run()))
        self._pause.start()

    def update_soon(self) -> None:
        """Has the index brought up to date after a pause."""
        self._pause.start()

    def _update(self) -> None:
        """Has the index brought up to date: by words first, and then by meaning."""
        if self._opened.closed:
            return
        index = index_of(self._opened.story)
        passages = tuple(self._opened.story.passages.items)
        model = model_for(self._opened.story.language)
        if model != self._model:
            self._model = model
            self.switched.emit()
        by_meaning = self.by_meaning
        series = Series.of(self._opened.story)

        def task() -> None:
            """Brings the index up to date, and gives way to a search."""
            if not self._tasks.empty():
                return
            index.follow(passages)
            try:
                index.encoder = open_encoder(model, self._report) if by_meaning else None
            except TaleloomError as error:
                index.encoder = None
                self.post(partial(self._give_up_meaning, model), str(error))
            has_encoded = False
            earlier = [(book.index, book.passages) for book in series.books()]
            for each, its_passages in earlier:
                each.follow(its_passages)
                each.encoder = index.encoder
            for each, its_passages in [(index, passages), *earlier]:
                with closing(each.encode(its_passages)) as steps:
                    for done, total in steps:
                        while self._worker.is_working and self._tasks.empty():
                            time.sleep(WAIT_SECONDS)
                        if not self._tasks.empty():
                            return
                        has_encoded = True
                        self._report("Indexing by meaning", done, total)
            if index.encoder:
                self.progressed.emit("Indexing by meaning", 1)
            if has_encoded:
                self.indexed.emit()

        self._tasks.put(task)

    def _give_up_meaning(self, model: EmbeddingModel, cause: str) -> None:
        """Searches by words alone until the next launch, and says why."""
        self._failed.add(model)
        self.switched.emit()
        self.failed.emit(f"The book is searched by words alone. {cause}")
