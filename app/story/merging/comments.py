"""Brings a reader's comments, replies and changes of footnotes into a story."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from taleloom.app.story.content.anchored_comments import Comment, anchored_comments
from taleloom.app.story.content.comment_values import CommentValue, Reply, comment_from
from taleloom.app.story.content.ids import id_from
from taleloom.app.story.content.passages import Passages
from taleloom.app.story.merging.three_way import ThreeWay, bare_words
from taleloom.app.story.suggestions.proposing import Proposed
from taleloom.app.text.styled import Span, only

NEW_FOOTNOTE = "The footnote here should read: {words}"
NO_FOOTNOTE = "The footnote here should go."
NEAR = 24  # characters, by which a note may have slipped and still be the one that was sent


class CommentsMerge:
    """The spans that a reader's comments take away from a story, and those that they add."""

    def __init__(self, passages: Passages, merge: ThreeWay, author: str, met: set[str]) -> None:
        """Begins a merge with the comments that the story has today.

        `met` has the ids of earlier imports. What the writer has deleted does not come again.
        Comments without an author are signed with `author`.
        """
        self._today = {each.id: (each, span) for each, span in anchored_comments(passages).items()}
        self._merge = merge
        self._author = author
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

    def take(self, base: str, theirs: str, changes: list[Proposed]) -> None:
        """Takes in the notes on the reader's text."""
        given = [
            self._as_returned(note)
            for note in anchored_comments(Passages.of(base))
            if not note.value.lore
        ]
        returned = list(anchored_comments(Passages.of(theirs)))
        pairs = _paired(returned, given)
        # A word processor without threads makes a comment of each reply.
        replies = (each.reworded(reply.words) for each in given for reply in each.value.replies)
        loose_replies = _paired((each for each in returned if each not in pairs), replies)
        suggested = {
            comment_from(span.value).words
            for each in changes
            for span in only(each.new, ["footnote"]).spans
        }
        own = {each.words for each, _ in self._today.values() if each.kind == "footnote"}
        known = set(map(bare_words, suggested | own))
        for note in returned:
            is_known = note in pairs or bare_words(note.words) in known
            if note.kind == "comment" and note not in loose_replies:
                self._take_comment(note, pairs.get(note))
            elif note.kind == "footnote" and not is_known:
                self.remark(note.start, note.end, NEW_FOOTNOTE.format(words=note.words))
        self._miss_footnotes(returned, [each for each in given if each.words.strip()])

    def remark(self, start: int, end: int, words: str) -> None:
        """Comments on a range of the reader's text, for a change that no suggestion can hold."""
        self._take_comment(Comment(start, end, CommentValue(words, "")), given=None)

    def _miss_footnotes(self, returned: list[Comment], given: list[Comment]) -> None:
        """Comments on each footnote in whose place the reader has left none."""
        footnotes = [each.reworded("") for each in returned if each.kind == "footnote"]
        sent = [each.reworded("") for each in given if each.kind == "footnote"]
        kept = set(_paired(footnotes, sent).values())
        for note in sent:
            if note not in kept and note.id in self._today:
                current, _ = self._today[note.id]
                id_ = id_from(note.id, self._author)
                value = CommentValue(NO_FOOTNOTE, id_, self._author, is_shared=True)
                self._add(Comment(current.start, current.end, value))

    def _as_returned(self, note: Comment) -> Comment:
        """Gives a note of the base at the place that it would have in the reader's text."""
        start, end = self._merge.returned(note.start, note.end)
        return note._replace(start=start, end=end)

    def _take_comment(self, comment: Comment, given: Comment | None) -> None:
        """Takes in one of the reader's comments, which may be one that they were given."""
        value = comment.value._replace(author=comment.value.author or self._author, is_shared=True)
        if given and given.id in self._today:
            self._answer(given, value)
        elif not given or any(_new_replies(given.value, value)):
            value = value._replace(id=self._id_of(comment._replace(value=value)))
            self._add(Comment(*self._merge.carried(comment.start, comment.end), value))

    def _id_of(self, comment: Comment) -> str:
        """Gives a reader's comment the id that it gets at every import."""
        day = comment.value.time.partition("T")[0]
        place = self._merge.words_around(comment.start)
        content = id_from(comment.value.author, bare_words(comment.words), day, place)
        self._occurrences[content] += 1
        return id_from(content, self._occurrences[content])

    def _answer(self, given: Comment, returned: CommentValue) -> None:
        """Adds the new replies to a comment that the reader had, and resolves it if they did."""
        current, _ = self._today[given.id]
        is_resolved = current.value.is_resolved
        if returned.is_resolved != given.value.is_resolved:
            is_resolved = returned.is_resolved
        added = tuple(_new_replies(given.value, returned))  # the writer may have changed the rest
        self._update(current, returned._replace(replies=added), is_resolved)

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


def _paired(returned: Iterable[Comment], given: Iterable[Comment]) -> dict[Comment, Comment]:
    """Finds for returned notes the given ones with the same words in the same place."""
    alike: dict[object, list[Comment]] = defaultdict(list)
    for note in given:
        alike[note.kind, bare_words(note.words)].append(note)
    near = [
        (abs(note.end - other.end), not other.value.is_shared, note, other)
        for note in returned
        for other in alike.get((note.kind, bare_words(note.words)), [])
        if note.start - NEAR <= other.end and other.start <= note.end + NEAR
    ]
    pairs: dict[Comment, Comment] = {}
    taken = set()
    for *_, note, other in sorted(near, key=lambda each: each[:2]):
        if note not in pairs and other not in taken:
            pairs[note] = other
            taken.add(other)
    return pairs


def _new_replies(known: CommentValue, returned: CommentValue) -> Iterator[Reply]:
    """Yields the replies that a comment has gained."""
    said = Counter(bare_words(reply.words) for reply in known.replies)
    for reply in returned.replies:
        said[bare_words(reply.words)] -= 1
        if said[bare_words(reply.words)] < 0:
            yield reply
