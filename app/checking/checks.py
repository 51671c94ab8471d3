"""Runs every check that needs no model, and adds what a model has found before."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from taleloom.app.checking.clashes.answers import Answers
from taleloom.app.checking.clashes.pairs import clashes_in
from taleloom.app.checking.clashes.statements import LoreText
from taleloom.app.checking.counting.echoes import echoes
from taleloom.app.checking.counting.habits import habits
from taleloom.app.checking.counting.sentences import long_sentences, same_openings
from taleloom.app.checking.counting.variants import variants
from taleloom.app.checking.counting.worn import worn
from taleloom.app.checking.finding import Finding
from taleloom.app.checking.misspellings import misspellings
from taleloom.app.checking.proofreading.judging import slips_in
from taleloom.app.checking.proofreading.memory import Memory
from taleloom.app.checking.prose import Prose
from taleloom.app.text.spelling import Speller
from taleloom.backends.system.errors import Cancelled

T = TypeVar("T")
COUNTING: list[Callable[[Prose], Iterable[Finding]]] = [
    variants,
    echoes,
    same_openings,
    long_sentences,
    worn,
    habits,
]


def findings_in(
    prose: Prose,
    speller: Speller | None,
    memory: Memory,
    lore: list[LoreText],
    answers: Answers,
    stopped: Callable[[], bool] = lambda: False,
) -> list[Finding]:
    """Lists a book's findings, in its order. A word that is wrong is found once.

    It raises `Cancelled` soon after it is stopped.
    """
    counted = [finding for check in _until(stopped, COUNTING) for finding in check(prose)]
    if speller:
        counted = [each for each in counted if not _leads_astray(each, speller)]
    respelled = {each[:2] for each in counted if each.kind == "variant"}
    slips = {each[:2]: each for each in slips_in(prose, memory) if each[:2] not in respelled}
    misspelt = []
    for finding in misspellings(_until(stopped, prose.paragraphs), speller) if speller else []:
        slip = slips.pop(finding[:2], None)
        if finding[:2] not in respelled:
            misspelt.append(finding._replace(suggestion=slip.suggestion if slip else None))
    clashes = clashes_in(prose, lore, answers)
    return sorted([*misspelt, *slips.values(), *counted, *clashes], key=lambda each: each[:3])


def _until(stopped: Callable[[], bool], parts: Iterable[T]) -> Iterator[T]:
    """Yields the parts of some work, and raises `Cancelled` between two if it is stopped."""
    for part in parts:
        if stopped():
            raise Cancelled
        yield part


def _leads_astray(finding: Finding, speller: Speller) -> bool:
    """Tells whether a variant would make a misspelling of a word that is right."""
    if finding.kind != "variant" or any(speller.mistakes(finding.text)):
        return False
    return finding.text.islower() and any(speller.mistakes(finding.suggestion or ""))
