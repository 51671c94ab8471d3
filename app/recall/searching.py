"""Searches a story together with the books before it."""

from taleloom.app.recall import finding
from taleloom.app.recall.finding import Found
from taleloom.app.recall.index import index_of
from taleloom.app.recall.series import Series
from taleloom.app.story.story import Story
from taleloom.app.text.styled import Span


class Search:
    """A search, with all that another thread needs of the story to run it."""

    def __init__(self, story: Story, query: str, unread: list[Span] | None) -> None:
        """Prepares a search for the writer, or given what a model may not read, for a model."""
        self._index = index_of(story)
        self._passages = tuple(story.passages.items)
        self._series = Series.of(story)
        self._query = query
        self._unread = unread

    def run(self) -> list[Found]:
        """Gives the passages, the best first."""
        is_for_model = self._unread is not None
        find = finding.bearing_on if is_for_model else finding.search
        found = find(self._index, self._passages, self._query, self._unread or [])
        for back, book in enumerate(self._series.books(), 1):
            passages = find(book.index, book.passages, self._query, book.unread)
            found += [book.placed(each, back) for each in passages]
        found.sort(key=lambda each: -each.score)
        return found[: finding.MOST_READ if is_for_model else finding.MOST_RESULTS]
