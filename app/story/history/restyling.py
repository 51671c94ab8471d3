"""Rewrites what is anchored to the text, such as comments and cards, many at a time."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from taleloom.app.story.content.passages import Passages
from taleloom.app.story.history.steps import Edit
from taleloom.app.text.styled import Span, Styled, moved

NEAR = 400  # characters; spans that are nearer share an edit, since each edit costs a passage


@dataclass
class _Group:
    """The spans that one edit takes away and adds."""

    start: int
    end: int
    removed: list[Span] = field(default_factory=list)
    added: list[Span] = field(default_factory=list)


def restyling(
    passages: Passages, removed: Iterable[Span] = (), added: Iterable[Span] = ()
) -> list[Edit]:
    """Gives the edits that take some spans away and add others, in the order of the text.

    An edit sets every style of its range, so spans that overlap share one edit.
    """
    groups: list[_Group] = []
    changes = [*((span, False) for span in removed), *((span, True) for span in added)]
    for span, is_added in sorted(changes):
        if not groups or span.start > groups[-1].end + NEAR:
            groups.append(_Group(span.start, span.end))
        group = groups[-1]
        group.end = max(group.end, span.end)
        (group.added if is_added else group.removed).append(span)
    return [_edit(passages, group) for group in groups]


def _edit(passages: Passages, group: _Group) -> Edit:
    """Gives the one edit for a group of spans."""
    alike: dict[tuple[str, str], list[Span]] = defaultdict(list)
    for span in group.removed:
        alike[span.style, span.value].append(span)

    def is_removed(span: Span) -> bool:
        """Tells whether a span of the text is one of those that go."""
        candidates = alike.get((span.style, span.value), [])
        index = bisect_right(candidates, span.start, key=lambda each: each.start) - 1
        return index >= 0 and span.start < candidates[index].end

    text = passages.styled(group.start, group.end)
    kept = [span for span in moved(text.spans, group.start) if not is_removed(span)]
    return Edit(group.start, text, Styled(text, moved([*kept, *group.added], -group.start)))
