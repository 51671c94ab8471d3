"""In which person and tense an English text is told, as far as its commonest words show."""

import re
from typing import Literal

from taleloom.app.language.english.word_forms import COMMON_VERBS, IRREGULAR_PASTS

Tense = Literal["past", "present"]

LOOKED_BACK = 3000  # characters
LEAST_EVIDENCE = 3  # words
LEAST_ENGLISH = 0.04  # the share of a text's words that are `_ONLY_ENGLISH`
SPEECH = re.compile(r'“[^”\n]*”?|"[^"\n]*"?|(?<!\w)‘.*?(?:’(?!\w)|$)', re.MULTILINE)
THOUGHT = re.compile(r"\*[^\s*][^*\n]*\*")  # in italics, as the model reads them
FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|me|[Ww]e|[Oo]ur)\b")
SECOND_PERSON = re.compile(r"\b[Yy]our?\b")
_ONLY_ENGLISH = re.compile(r"\b(?:the|and|of|that|with|she|his)\b", re.IGNORECASE)
_ADVERB = r"(?:(?:\w+ly|just|still|only|never|always|already) )?"
_PASTS = "|".join(set(IRREGULAR_PASTS.values()) - {"lay", "bit", "left", "thought", "rose", "shot"})
_PAST = re.compile(
    rf"\b(?:was|were|had|said|did|went|came|saw|took|stood|looked|turned|(?:was|did|had)n['’]t"
    rf"|(?:I|s?he|they|we|it|[A-Z][a-z]+) {_ADVERB}(?:{_PASTS}|made|got|[a-z]+[^e\W]ed))\b"
)
_VERBS = "|".join(COMMON_VERBS)
_PRESENT = re.compile(
    rf"\b(?:is|am|are|has|says|does|goes|comes|sees|takes|stands|(?:is|does|has)n['’]t"
    rf"|(?:I|[Ww]e|[Tt]hey) {_ADVERB}(?:{_VERBS}|do|have|don['’]t)"
    rf"|(?:[Ss]he|[Hh]e) {_ADVERB}(?!was|always|sometimes|perhaps|as)[a-z]+[^su\W]s"
    rf"|(?!The|His|Her|My|Our|Their|Its|No|Some|Two)[A-Z][a-z]+ {_ADVERB}(?:{_VERBS})e?s)\b"
)
_PERSONS = {
    "first": FIRST_PERSON,
    "second": SECOND_PERSON,
    "third": re.compile(r"\b(?:[Ss]?[Hh]e|[Hh]is|[Hh]er|him)\b"),
}


def is_english(text: str) -> bool:
    """Tells whether the end of a text has the words that all English prose has."""
    recent = text[-LOOKED_BACK:]
    return len(_ONLY_ENGLISH.findall(recent)) > LEAST_ENGLISH * len(recent.split())


def verbs_by_tense(narration: str) -> dict[Tense, int]:
    """Counts the verbs that are surely in the past, and those that are surely in the present."""
    return {"past": len(_PAST.findall(narration)), "present": len(_PRESENT.findall(narration))}


def tense_of(text: str) -> Tense | None:
    """Gives the tense in which the end of a text is told, or None if too few verbs show it."""
    verbs = verbs_by_tense(_recent_narration(text))
    if verbs["past"] > verbs["present"]:
        return "past"
    return "present" if verbs["present"] >= max(LEAST_EVIDENCE, 2 * verbs["past"]) else None


def person_of(text: str) -> str | None:
    """Gives "first", "second" or "third" for the end of a text, or None if it is not clear.

    Two uses of "I" are enough, since a narrator may say "he" far more often.
    """
    narration = _recent_narration(text)
    counts = {person: len(words.findall(narration)) for person, words in _PERSONS.items()}
    if counts["first"] >= max(2, counts["second"] / 2):
        return "first"
    if counts["second"] >= LEAST_EVIDENCE:
        return "second"
    return "third" if counts["third"] >= LEAST_EVIDENCE and not counts["first"] else None


def _recent_narration(text: str) -> str:
    """Gives the last paragraphs of a text, without what its people say and think."""
    start = max(0, len(text) - LOOKED_BACK)
    line_break = text.rfind("\n", max(0, start - LOOKED_BACK), start)
    if line_break >= 0:
        start = line_break + 1
    return THOUGHT.sub(" ", SPEECH.sub(" ", text[start:]))
