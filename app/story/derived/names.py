"""The names that a book keeps using, which are therefore no mistakes."""

from taleloom.app.story.content.passages import Passages
from taleloom.app.text.search import find_all
from taleloom.app.text.spelling import without_possessive

LEAST_MENTIONS = 3


class RecurringNames:
    """The capitalised words that a book uses several times, found as they are asked for."""

    def __init__(self, passages: Passages) -> None:
        self._passages = passages
        self._known: set[str] = set()
        self._rare: dict[str, int] = {}  # with how often each was in view when it was counted

    def has(self, word: str, in_view: str) -> bool:
        """Tells whether a word, which is in the text in view, is such a name.

        The book is searched for a word again only when it comes into view more often.
        """
        name = without_possessive(word)
        if name != name.title() and name.isupper() and self.has(name.title(), in_view.title()):
            return True
        if not name[0].isupper() or name in self._known:
            return name in self._known
        seen = in_view.count(name)
        if seen <= self._rare.get(name, 0):
            return False
        self._rare[name] = seen
        mentions = 0
        for passage in self._passages.items:
            if name in passage.text:
                found = find_all(passage.text, name, exact_case=True, whole_words=True)
                mentions += len(list(found))
            if mentions >= LEAST_MENTIONS:
                self._known.add(name)
                return True
        return False
