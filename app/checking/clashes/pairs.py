"""Has a model settle whom the statements are about, and finds the pairs that disagree."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from taleloom.app.checking.clashes.answers import Answers, request_about
from taleloom.app.checking.clashes.statements import LoreText, Statement, statements_in
from taleloom.app.checking.finding import Finding
from taleloom.app.checking.prose import Prose
from taleloom.app.models.loading import LoadedModel
from taleloom.app.writing.asking.synopses import Ask
from taleloom.backends.system.errors import Cancelled, TaleloomError
from taleloom.backends.system.progress import Progress

STAGE = "Looking for clashes"
ONLY_ENGLISH = "Clashes can be found only in a book in English."
MOST_COMPARED = 200  # statements on one topic of one person
QUOTED = 90  # characters on each side of a clue
TOPICS = {
    "eyes": "{who}’s eyes",
    "hair": "{who}’s hair",
    "age": "{who}’s age",
    "kin": "how {who} are related",
    "brother": "{who}’s brothers",
    "sister": "{who}’s sisters",
    "son": "{who}’s sons",
    "daughter": "{who}’s daughters",
    "child": "{who}’s children",
    "life": "whether {who} is alive",
}

Subject = tuple[str, tuple[str, ...]]  # a topic, and the one or two people whom it concerns


def ask_about_facts(
    loaded: LoadedModel,
    ask: Ask,
    prose: Prose,
    lore: list[LoreText],
    answers: Answers,
    progress: Progress,
) -> int:
    """Asks about each new statement that could be part of a clash, and counts the questions.

    If it is stopped it raises `Cancelled`, and the answers so far are kept.
    """
    if not prose.is_english:
        raise TaleloomError(ONLY_ENGLISH)
    in_doubt = _in_doubt(statements_in(prose, lore))
    new = [each for each in in_doubt if not answers.has(each, loaded.identity)]
    try:
        for index, statement in enumerate(new):
            progress(STAGE, index, len(new))
            if (said := ask(request_about(loaded, statement))) is None:
                raise Cancelled
            answers.keep(statement, loaded.identity, said)
    finally:
        answers.save()
    return len(new)


def clashes_in(prose: Prose, lore: list[LoreText], answers: Answers) -> Iterator[Finding]:
    """Yields each sentence that disagrees with an earlier one or with the lore, as far as is known.

    Of several that say the same, only the first is a finding.
    """
    if not answers:
        return
    statements = statements_in(prose, lore)
    facts = [each for each in statements if each.clue.matter != "alive"]
    facts += _deeds_of_the_dead(statements, answers)
    found_at: set[int] = set()
    for subject, group in _grouped(
        facts, lambda each: filter(None, [answers.person(each)])
    ).items():
        told: set[frozenset[str | int]] = set()
        for earlier, later in _disagreeing(group):
            if later.clue.values not in told and later.sentence.start not in found_at:
                told |= {earlier.clue.values, later.clue.values}
                found_at.add(later.sentence.start)
                yield _finding(subject, earlier, later)


def _grouped(
    statements: list[Statement], people: Callable[[Statement], Iterable[str]]
) -> dict[Subject, list[Statement]]:
    """Groups statements by their subjects, in the order given. Each may be about several people."""
    groups: dict[Subject, list[Statement]] = defaultdict(list)
    for each in statements:
        for person in people(each):
            pair = {person, each.named[1]} if each.named else {person}
            groups[each.clue.topic, tuple(sorted(pair))].append(each)
    return groups


def _disagreeing(group: list[Statement]) -> Iterator[tuple[Statement, Statement]]:
    """Yields the pairs that cannot both be true. The second of each is a sentence of the book."""
    group = group[:MOST_COMPARED]
    for index, later in enumerate(group):
        for earlier in group[:index] if not later.lore else []:
            start = later.sentence.start
            holds = not earlier.lore or earlier.lore.start <= start < earlier.lore.end
            is_other = earlier.lore or earlier.sentence.start != start
            if holds and is_other and earlier.clue.values.isdisjoint(later.clue.values):
                yield earlier, later


def _in_doubt(statements: list[Statement]) -> list[Statement]:
    """Lists the deaths, and the statements that would clash if they were about the same person."""
    facts = [each for each in statements if each.clue.topic != "life"]
    groups = _grouped(facts, lambda each: each.people.values()).values()
    paired = {id(each) for group in groups for pair in _disagreeing(group) for each in pair}
    return [each for each in statements if each.clue.matter == "dead" or id(each) in paired]


def _deeds_of_the_dead(statements: list[Statement], answers: Answers) -> Iterator[Statement]:
    """Yields the first thing that someone does after the passage of their death."""
    deaths: dict[str | None, int] = {}
    risen: set[str | None] = set()
    for each in statements:
        if each.clue.matter == "dead":
            deaths.setdefault(answers.person(each), each.sentence.end + len(each.passage))
        elif each.clue.matter == "alive":
            person = answers.person(each)
            start = each.sentence.start
            if person not in risen and deaths.get(person, start) < start:
                risen.add(person)
                yield each


def _finding(subject: Subject, earlier: Statement, later: Statement) -> Finding:
    """Words a clash, at its later sentence."""
    topic, people = subject
    about = TOPICS[topic].format(who=" and ".join(people))
    source = f"The lore of {earlier.lore.title} says" if earlier.lore else "Earlier"
    message = f"These disagree on {about}. {source}: “{_quoted(earlier)}” Here: “{_quoted(later)}”"
    sentence = later.sentence
    other = "" if earlier.lore else earlier.sentence.text
    return Finding(sentence.start, sentence.end, "clash", sentence.text, message, other=other)


def _quoted(statement: Statement) -> str:
    """Quotes a sentence, or the words around its clue if it is long."""
    text = statement.sentence.text
    start = text.rfind(" ", 0, max(0, statement.clue.start - QUOTED)) + 1
    end = text.find(" ", statement.clue.end + QUOTED)
    words = text[start:] if end < 0 else f"{text[start:end]}…"
    return ("…" if start else "") + words.strip('“”"')
