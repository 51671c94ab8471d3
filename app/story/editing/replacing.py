"""Replaces what Find has found, in the text and in footnotes and comments, as one step."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from taleloom.app.story.content.anchored_comments import Comment, anchored_comments
from taleloom.app.story.derived.finding import Hit, Search
from taleloom.app.story.derived.withholding import kept_apart
from taleloom.app.story.history.restyling import restyling
from taleloom.app.story.history.steps import Edit
from taleloom.app.story.notes.comments import LONGEST_COMMENT
from taleloom.app.story.story import Story
from taleloom.app.text.capitals import with_capitals_kept
from taleloom.app.text.styled import Span
from taleloom.backends.system.errors import TaleloomError

Change = tuple[int, int, str]  # a range, and what takes its place


def replace_hits(story: Story, search: Search, hits: list[Hit], replacement: str) -> int:
    """Puts the replacement at each hit, but in no one else's comment. Counts those places."""
    changes = replacements(story, search, hits, replacement)
    comments = {each: changed_comment(each, made) for each, made in changes.items() if each}
    if edits := edits_for(story, changes[None], comments=comments, spans={}):
        story.add_step("replace", edits, [])
    return sum(map(len, changes.values()))


def replacements(
    story: Story, search: Search, hits: list[Hit], replacement: str
) -> dict[Comment | None, list[Change]]:
    """Gives the changes for the text and each note. Plain words in any case pass capitals on."""
    text = story.text
    changes: dict[Comment | None, list[Change]] = defaultdict(list)
    for hit in hits:
        if hit.comment and hit.comment.value.author:
            continue
        within = hit.comment.words if hit.comment else text
        new = search.replacement_at(within, hit.start, replacement)
        if not search.exact_case and not search.is_pattern:
            new = with_capitals_kept(
                within, hit.start, hit.end, wanted=search.wanted[0], replacement=replacement
            )
        changes[hit.comment].append((hit.start, hit.end, new))
    return changes


def edits_for(
    story: Story,
    changes: Iterable[Change],
    comments: Mapping[Comment, str],
    spans: Mapping[Span, str],
) -> list[Edit]:
    """Gives the edits that change the text, the words of comments and the values of other spans.

    Those of the text come last first, so that none moves another.
    """
    text = story.text
    made = sorted((start, end, new) for start, end, new in changes if text[start:end] != new)
    new_spans = {span: span._replace(value=value) for span, value in spans.items()}
    for comment, span in anchored_comments(story.passages).items():
        if comments.get(comment, comment.words) != comment.words:
            new_spans[span] = comment.reworded(comments[comment]).span
    new_spans = {old: new for old, new in new_spans.items() if old != new}
    edits = restyling(story.passages, removed=new_spans, added=new_spans.values())
    edits += [Edit(start, text[start:end], new) for start, end, new in reversed(made)]
    return kept_apart(story, edits)


def changed(text: str, changes: Iterable[Change]) -> str:
    """Gives a plain text with the changes made."""
    parts = []
    done = 0
    for start, end, new in sorted(changes):
        parts += [text[done:start], new]
        done = end
    return "".join([*parts, text[done:]])


def changed_comment(comment: Comment, changes: Iterable[Change]) -> str:
    """Gives a comment's words with the changes made, or refuses if it grows too long."""
    value = changed(comment.words, changes)
    if len(value) > max(LONGEST_COMMENT, len(comment.words)):
        raise TaleloomError(
            f"That would make a comment longer than {LONGEST_COMMENT:,} characters."
        )
    return value
