"""Brings a reader's comments, replies and changes of footnotes into a story."""

from collections import Counter
from collections.abc import Iterator

from taleloom.app.story.content.anchored_comments import Comment, anchored_comments
from taleloom.app.story.content.comment_values import CommentValue, Reply
from taleloom.app.story.content.ids import id_from
from taleloom.app.story.content.passages import Passages
from taleloom.app.story.merging.three_way import ThreeWay
from taleloom.app.story.suggestions.proposing import Proposed
from taleloom.app.text.styled import Span, only

NEW_FOOTNOTE = "The footnote here should read: {words}"


class CommentsMerge:
    """The spans that a reader's comments take away from a story, and those that they add."""

    def __init__(self, passages: Passages, base: str, met: set[str]) -> None:
        """`met` has the ids of earlier imports. What the writer has deleted does not come again."""
        self._today = {each.id: (each, span) for each, span in anchored_comments(passages).items()}
        self._given = list(anchored_comments(Passages.of(base)))
        self._met = met
        self._changed: dict[str, Comment] = {}
        self._occurrences = Counter[str]()
        self.count = 0  # of new comments and replies

    @property
    def removed(self) -> list[Span]:
        """The spans of the comments that have been answered or resolved, as they were."""
        return [self._today[id_][1] for id_ in self._changed if id_ in self._today]

    @property
    def added(self) -> list[Span]:
        """The spans of all comments that are new or have changed."""
        return [comment.span for comment in self._changed.values()]

    def take(self, theirs: str, merge: ThreeWay, changes: list[Proposed], author: str) -> None:
        """Takes in the notes on the reader's text. Those without an author are this one's."""
        given: dict[str, list[Comment]] = {}
        for comment in self._given:
            given.setdefault(_plain(comment.words), []).append(comment)
        suggested = {span.value for each in changes for span in only(each.new, ["footnote"]).spans}
        for note, span in anchored_comments(Passages.of(theirs)).items():
            value = note.value._replace(author=note.value.author or author, is_shared=True)
            alike = given.get(_plain(note.words))
            known = alike.pop(0) if alike else None
            if note.kind == "footnote":
                if known or span.value in suggested:
                    continue
                value = value._replace(words=NEW_FOOTNOTE.format(words=note.words))
            if known and known.id in self._today:
                self._answer(known, value)
            elif not known or any(_new_replies(known.value, value)):
                self._add(Comment(*merge.carried(note.start, note.end), self._with_id(value)))

    def _with_id(self, value: CommentValue) -> CommentValue:
        """Gives a reader's comment the id that it gets at every import."""
        content = id_from(value.author, _plain(value.words), value.time.partition("T")[0])
        self._occurrences[content] += 1
        return value._replace(id=id_from(content, self._occurrences[content]))

    def _answer(self, given: Comment, returned: CommentValue) -> None:
        """Adds the new replies to a comment that the reader had, and resolves it if they did."""
        current, _ = self._today[given.id]
        is_resolved = current.value.is_resolved
        if returned.is_resolved != given.value.is_resolved:
            is_resolved = returned.is_resolved
        self._update(current, returned, is_resolved)

    def _add(self, comment: Comment) -> None:
        """Adds a comment, or only its new replies if an earlier import has brought it."""
        if comment.id in self._today:
            current, _ = self._today[comment.id]
            self._update(current, comment.value, current.value.is_resolved)
        elif comment.id not in self._met:
            self._changed[comment.id] = comment
            self.count += 1 + len(comment.value.replies)

    def _update(self, current: Comment, returned: CommentValue, is_resolved: bool) -> None:
        """Gives a comment of the story the replies that it lacks."""
        replies = tuple(_new_replies(current.value, returned))
        value = current.value._replace(
            replies=current.value.replies + replies, is_resolved=is_resolved
        )
        if value != current.value:
            self._changed[current.id] = current._replace(value=value)
            self.count += len(replies)


def _plain(words: str) -> str:
    """Gives a note's words apart from their spacing, which word processors change."""
    return " ".join(words.split())


def _new_replies(known: CommentValue, returned: CommentValue) -> Iterator[Reply]:
    """Yields the replies that a comment has gained."""
    said = Counter(_plain(reply.words) for reply in known.replies)
    for reply in returned.replies:
        said[_plain(reply.words)] -= 1
        if said[_plain(reply.words)] < 0:
            yield reply
