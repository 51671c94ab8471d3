"""Gathers a Word file's comments into threads. A part of its own says which answers which."""

from collections import defaultdict
from collections.abc import Callable
from xml.etree.ElementTree import Element

from taleloom.app.formats.read.documents.signing import signature
from taleloom.app.formats.read.documents.word_package import Package
from taleloom.app.story.content.comment_values import CommentValue, Reply


class Threads:
    """The comments that answer no other, each with its replies."""

    def __init__(
        self, package: Package, comments: dict[str, Element], words_of: Callable[[str], str]
    ) -> None:
        self._comments = comments
        self._words_of = words_of
        ids = {each.get("paraId"): id_ for id_, comment in comments.items() for each in comment}
        ids.pop(None, None)
        self._resolved = set()
        self._parents: dict[str, str] = {}
        self._replies: dict[str, list[str]] = defaultdict(list)
        for each in package.part("word/commentsExtended.xml"):
            id_ = ids.get(each.get("paraId"))
            parent = ids.get(each.get("paraIdParent"))
            parent = self._parents.get(parent or "", parent)
            if id_ and each.get("done") in ("1", "true"):
                self._resolved.add(id_)
            if id_ and parent and parent != id_ and id_ not in self._replies and words_of(parent):
                self._parents[id_] = parent
                self._replies[parent].append(id_)

    def begun_by(self, id_: str) -> CommentValue | None:
        """Gives the thread that a comment begins, or None if it is a reply or is missing."""
        if id_ in self._parents or id_ not in self._comments:
            return None
        words, author, time = self._said(id_)
        replies = tuple(map(self._said, self._replies.get(id_, [])))
        return CommentValue(words, "", author, time, replies, is_resolved=id_ in self._resolved)

    def _said(self, id_: str) -> Reply:
        """Gives one comment's words, author and time."""
        comment = self._comments[id_]
        return Reply(self._words_of(id_), *signature(comment.get("author"), comment.get("date")))
