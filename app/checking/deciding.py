"""What the writer does with findings: corrects them, ignores them, or wants no more of a kind."""

from collections.abc import Iterable

from taleloom.app.checking.finding import Finding
from taleloom.app.saving.keys import DICTIONARY, DISMISSED_FINDINGS
from taleloom.app.story.content.ids import id_from
from taleloom.app.story.story import Story
from taleloom.app.story.suggestions.proposing import propose_words

AUTHOR = "Proofreader"
CONTEXT = 20  # characters on each side, by which an ignored finding is known again
MOST_DISMISSED = 50_000  # the oldest are forgotten
OF_ANY_WORDS = ("long", "opening")  # whose words do not matter


def finding_id(text: str, finding: Finding) -> str:
    """Gives the id of a finding in a book's text. It lasts while the words around it do."""
    before = text[max(0, finding.start - CONTEXT) : finding.start].rpartition("\n")[2]
    after = text[finding.end : finding.end + CONTEXT].partition("\n")[0]
    return id_from(finding.kind, before, finding.text, after)


def undismissed(text: str, findings: Iterable[Finding], dismissed: list[str]) -> list[Finding]:
    """Keeps the findings that are not among a story's `DISMISSED_FINDINGS`."""
    ids = set(dismissed)
    if not ids:
        return list(findings)
    return [
        each for each in findings if ids.isdisjoint([finding_id(text, each), id_from(*_like(each))])
    ]


def ignore(story: Story, finding: Finding) -> None:
    """Dismisses one finding."""
    _dismiss(story, finding_id(story.text, finding))


def never(story: Story, finding: Finding) -> None:
    """Dismisses a finding and all like it, for good. A misspelt word joins the story's own."""
    if finding.kind == "spelling":
        story.store(DICTIONARY, [*story.stored(DICTIONARY), finding.text])
    else:
        _dismiss(story, id_from(*_like(finding)))


def bring_back(story: Story) -> None:
    """Forgets which findings have been dismissed. The story keeps its own words."""
    story.store(DISMISSED_FINDINGS, [])


def suggest(story: Story, findings: Iterable[Finding]) -> int:
    """Makes suggestions of the findings' corrections, as one step, and counts the new ones."""
    corrected = (each for each in findings if each.suggestion is not None)
    return propose_words(story, map(_change, corrected), AUTHOR)


def correct(story: Story, finding: Finding) -> None:
    """Makes a finding's correction in the text, as a step of its own."""
    if finding.suggestion is not None:
        start, end, new = _change(finding)
        story.replace_all([(start, end)], new)


def are_alike(finding: Finding, other: Finding) -> bool:
    """Tells whether two findings are dismissed together by `never`."""
    return _like(finding) == _like(other)


def _change(finding: Finding) -> tuple[int, int, str]:
    """Gives the range that a finding's correction changes, and its words."""
    return _smallest_change(finding.start, finding.text, finding.suggestion or "")


def _smallest_change(start: int, old: str, new: str) -> tuple[int, int, str]:
    """Narrows a correction that only adds or drops whole words or marks to just those."""
    shorter, longer = sorted([old, new], key=len)
    head = 0
    tail = 0
    if longer.endswith(shorter) and not longer.removesuffix(shorter)[-1:].isalnum():
        tail = len(shorter)
    elif longer.startswith(shorter) and not shorter[-1:].isalnum():
        head = len(shorter)
    return start + head, start + len(old) - tail, new[head : len(new) - tail]


def _like(finding: Finding) -> tuple[str, str, str]:
    """Gives what all findings like one share."""
    words = "" if finding.kind in OF_ANY_WORDS else finding.text.casefold()
    correction = (finding.suggestion or "").casefold() if finding.kind == "slip" else ""
    return finding.kind, words, correction


def _dismiss(story: Story, id_: str) -> None:
    """Adds an id to those of the dismissed findings."""
    story.store(DISMISSED_FINDINGS, [*story.stored(DISMISSED_FINDINGS), id_][-MOST_DISMISSED:])
