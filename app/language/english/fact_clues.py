"""The English words by which a sentence may state a narrow fact about somebody.

Each fact has a topic and the set of values that it allows. Two facts on one topic disagree when
their sets have nothing in common, so a hazel eye clashes with a blue one and not with a green one.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

NAME = "\ue000"  # stands for each character of a name, so that Mr. Brown has no colour
AGEING = 3  # years that a character may gain within a book
HOURS = 12
MANY = 30  # more relatives of one kind than anyone has

Matter = Literal["eyes", "hair", "age", "count", "relative", "dead", "alive"]


class Clue(NamedTuple):
    """Words of a sentence that may state a fact, about someone who is not yet known."""

    start: int
    end: int
    matter: Matter
    topic: str
    values: frozenset[str | int]
    word: str  # the colour, the age or the kin, as the sentence has it
    named: int | None = None  # a position in the name of who is that kin, or who acts or is dead


def _allowing(table: dict[str, str]) -> dict[str, frozenset[str | int]]:
    """Turns rows of words, each with the values that they allow, into a map from each word."""
    return {word: frozenset(table[row].split()) for row in table for word in row.split()}


EYES = _allowing(
    {
        "blue azure sapphire cornflower": "blue",
        "violet": "blue violet",
        "grey gray slate silver": "grey",
        "green emerald jade": "green",
        "hazel": "green brown",
        "amber golden tawny yellow": "amber brown",
        "brown chestnut chocolate": "brown",
        "black jet sloe ebony": "black brown",
        "dark": "black brown",
    }
)
HAIR = _allowing(
    {
        "blond blonde fair golden gold yellow flaxen straw honey wheat": "fair",
        "sandy tawny": "fair red",
        "red ginger copper coppery carroty russet": "red",
        "auburn": "red auburn",
        "chestnut": "auburn brown",
        "brown mousy mouse": "brown",
        "black raven jet ebony": "black",
        "dark": "black brown auburn",
        "grey gray white silver silvery grizzled snowy": "grey",
    }
)
KIN = {
    word: kind
    for kind, words in {
        "sibling": "sister brother",
        "parent": "mother father son daughter",
        "aunt": "aunt uncle niece nephew",
        "cousin": "cousin",
        "spouse": "wife husband widow",
        "grandparent": "grandmother grandfather grandson granddaughter",
        "godparent": "godmother godfather godson goddaughter",
    }.items()
    for word in words.split()
}
SMALL = """no one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBERS = {word: number for number, word in enumerate(SMALL.split())} | {
    word: 10 * number for number, word in enumerate(TENS.split(), 2)
}
ORDINALS = {"first": "one", "second": "two", "third": "three", "fifth": "five"} | {
    "eighth": "eight",
    "ninth": "nine",
    "twelfth": "twelve",
}

_DIGIT = "|".join(SMALL.split()[1:10])
_TEN = "|".join(TENS.split())
_NUMBER = (
    rf"(?:(?:{_DIGIT})[- ]and[- ](?:{_TEN})|(?:{_TEN})(?:[- ](?:{_DIGIT}))?"
    rf"|{'|'.join(SMALL.split()[2:])}|\d{{1,2}})\b"
)
_ENDS = r"(?= ?[,.;:!?—”\"’]| (?:and|but|last|next|in|on|at|this|that|come|before|or so)\b)"
_AGE = re.compile(
    rf"\b(?P<told>{_NUMBER})[- ](?:years?[- ](?:old|of age)|summers|winters)"
    rf"|(?:\b(?:am|is|are|was|be|being|been|turned|aged|age of|now)|['’](?:m|s|re))"
    rf" (?:(?:but|only|just|barely|scarcely|nearly|almost|not|yet|now|already|quite|fully) )*"
    rf"(?P<bare>{_NUMBER}){_ENDS}"
    rf"|\b(?:(?:wo|gentle)?man|lady|girl|boy|lad|youth|child|widow|widower|bachelor|spinster|fellow)"
    rf" of (?:some |about )?(?P<person>{_NUMBER}){_ENDS}"
    rf"|(?:^|[,“\"] ?|\band )at (?P<at>{_NUMBER}),? (?={NAME}|s?he\b|I\b)"
    rf"|\b(?:his|her|my|your|{NAME}['’]s) (?P<nth>(?:[a-z]+-)?[a-z]+(?:th|st|nd|rd))"
    r" (?:year|birthday)"
    rf"|\b(?:his|her|my|your|{NAME}['’]s) (?P<own>{_NUMBER}) years{_ENDS}",
    re.IGNORECASE,
)
_OTHER_TIME = re.compile(r"\b(?:when|since|until|till|before|by the time|if)\b[^,;]*\Z", re.I)
_FEATURES = {
    "eyes": (re.compile(r"\b(?:eyes|eyed)\b"), EYES),
    "hair": (re.compile(r"\b(?:hair|haired|headed|curls|locks|ringlets|tresses|braids?)\b"), HAIR),
}
_WORD = re.compile(rf"[a-z]+|{NAME}+|[;:.!?—]")
_LINKS = """were was are is which that had been of a an the as so very still being quite now
    they it 's s same deep bright pale clear light cold soft warm rich rather almost all once
    large small wide thick fine long and shade colour color indeed certainly really"""
_LINKING = frozenset(_LINKS.split())
_NEGATIONS = frozenset(["not", "never", "no"])
_KIN = "|".join(KIN)
_OWN = rf"(?:his|her|my|your|their|our|{NAME}['’]s?)"
_WHICH = r"(?:(?!of\b|and\b|to\b|with\b)[a-z]+ ){0,2}"
_RELATIVE = [
    re.compile(rf"{_OWN} {_WHICH}(?P<kin>{_KIN}),? (?P<name>{NAME}+)(?![{NAME}'’])", re.I),
    re.compile(
        rf"(?P<name>{NAME})(?:,|,? who (?:was|is)|,? (?:was|is|being|as)) "
        rf"(?:{NAME}*{_OWN} {_WHICH}(?P<kin>{_KIN})\b(?!['’-])"
        rf"|(?:(?:an?|the) )?{_WHICH}(?P<kin_of>{_KIN}) (?:of|to)\b)",
        re.IGNORECASE,
    ),
]
_COUNT = re.compile(
    rf"\b(?P<all>(?:ha[sd]|have|having|(?:father|mother) (?:of|to)|with|left|neither) "
    rf"(?:(?:but|only|just|had) )?)?(?P<number>no|one|an?(?= single)|never had an?|{_NUMBER})"
    rf" {_WHICH}(?P<kin>brother|sister|son|daughter|child)(?:s|ren)?\b(?!['’-])"
    rf"|\b(?:(?P<an>an)|{_OWN}) only (?P<only>brother|sister|son|daughter|child)\b"
    r"|\b(?P<none>childless)\b",
    re.IGNORECASE,
)
_DEATH = re.compile(
    rf"(?:{NAME}(?:,[^.;]{{1,80}},|,? who)?|\b[Ss]?[Hh]e|\b[Pp]oor [a-z]+)"
    r"(?:['’]s| [a-z]+ly| himself| herself| had| has"
    r"| was| is| been| lay| lies| fell| dropped| found| now| long| [a-z]+ (?:years|days))*"
    r"(?: (?:died|dead|perished|expired|passed away|breathed (?:his|her) last)"
    r"| (?:was|been) (?:[a-z]+ly )?(?:killed|drowned|murdered|hanged|buried|slain|carried off))\b"
    rf"|\b(?:late|buried|(?:death|funeral|grave|burial) of) (?:old |poor )?"
    rf"(?P<name>{NAME}++)(?!['’]s)"
    rf"|(?<={NAME}['’]s )(?:death|funeral|grave|burial|coffin|tomb)\b"
)
_UNREAL = re.compile(r"\b(?:if|when|should|would|might|wish|suppose|till|until|not|never)\b", re.I)
_DEED = re.compile(
    rf"(?P<name>{NAME})(?:,[^,.]{{1,60}},)? (?:(?:him|her)self )?(?!had\b|died\b|used\b)"
    r"(?:[a-z]+ed|said|says|came|comes|went|took|rode|drove|sat|stood|met|brought|gave|ran|spoke"
    r"|told|made|put|held|led|set|threw|rose|drew|shook|sent|wrote|(?:is|was) [a-z]+ing)\b"
    rf"|\b(?:said|says|cried|asked|replied|answered|met|found|saw) (?:old )?(?P<speaker>{NAME})"
)


def clues_in(sentence: str) -> Iterator[Clue]:
    """Yields what a sentence may state. Its names must be spelled with `NAME`."""
    yield from _colours(sentence)
    yield from _ages(sentence)
    yield from _relatives(sentence)
    yield from _counts(sentence)
    for found in _DEATH.finditer(sentence):
        if not _UNREAL.search(sentence, 0, found.start()):
            name = found.start("name") if found["name"] else None
            yield Clue(*found.span(), "dead", "life", frozenset(["dead"]), found[0], name)


def deeds_in(sentence: str) -> Iterator[Clue]:
    """Yields the places where someone who is named seems to speak or act."""
    for found in _DEED.finditer(sentence):
        name = found.start(found.lastgroup or 0)
        yield Clue(*found.span(), "alive", "life", frozenset(["alive"]), "", name)


def _colours(sentence: str) -> Iterator[Clue]:
    """Yields the colours of eyes and hair, which stand just before those or are linked to them."""
    for topic, (feature, colours) in _FEATURES.items():
        for found in feature.finditer(sentence):
            small = sentence.lower()
            before = list(_WORD.finditer(small, 0, found.start()))[:-5:-1]
            after = list(_WORD.finditer(small, found.end()))[:9]
            near = _colours_near(before, colours, 1) or _colours_near(after, colours, 2)
            if near:
                exact = [each for each in near if each[0] != "dark"] or near
                values = frozenset().union(*(colours[each[0]] for each in exact))
                start = min(found.start(), *(each.start() for each in near))
                end = max(found.end(), *(each.end() for each in near))
                matter: Matter = "eyes" if topic == "eyes" else "hair"
                yield Clue(start, end, matter, topic, values, exact[0][0])


def _colours_near(
    words: list[re.Match[str]], colours: dict[str, frozenset[str | int]], most_others: int
) -> list[re.Match[str]]:
    """Lists the colours among some words, until a stop or too many words of other kinds."""
    found: list[re.Match[str]] = []
    others = 0
    for word in words:
        if word[0] in colours:
            found.append(word)
        elif word[0] in _NEGATIONS:
            return []
        elif found or not (word[0].isalpha() or word[0][0] == NAME):
            break
        else:
            others += word[0] not in _LINKING
        if others > most_others:
            break
    return found


def _ages(sentence: str) -> Iterator[Clue]:
    """Yields the ages that a sentence gives, but for those of another time."""
    for found in _AGE.finditer(sentence):
        word = found[found.lastgroup or 0]
        years = _number(word)
        may_be_an_hour = found.lastgroup in ("at", "bare") and years <= HOURS
        if years and not may_be_an_hour and not _OTHER_TIME.search(sentence, 0, found.start()):
            values = frozenset(range(years, years + AGEING + 1))
            yield Clue(*found.span(), "age", "age", values, str(years))


def _number(words: str) -> int:
    """Reads a number below a hundred, such as "42", "seven-and-twenty" or "thirtieth"."""
    if words.isdecimal():
        return int(words)
    parts = (ORDINALS.get(word, word) for word in re.split("[- ]", words.lower()))
    cardinals = (re.sub("ieth$", "y", word).removesuffix("th") for word in parts)
    return sum(NUMBERS.get(word, 0) for word in cardinals)


def _relatives(sentence: str) -> Iterator[Clue]:
    """Yields the places where someone who is named is called somebody's kin."""
    for pattern in _RELATIVE:
        for found in pattern.finditer(sentence):
            word = (found["kin"] or found["kin_of"]).lower()
            values = frozenset([KIN[word]])
            yield Clue(*found.span(), "relative", "kin", values, word, found.start("name"))


def _counts(sentence: str) -> Iterator[Clue]:
    """Yields numbers of brothers, sisters and children. "Her two sisters" may have others."""
    for found in _COUNT.finditer(sentence):
        kin = (found["kin"] or found["only"] or "child").lower()
        number = _number(found["number"] or "") if not found["only"] else 1
        if (found["number"] or "").lower() in ("a", "an"):
            number = 1
        is_all = bool(found["all"] or found["only"]) or number == 0
        is_all &= not _UNREAL.search(sentence, 0, found.start())
        counts = {kin: range(number, number + 1 if is_all else MANY)}
        if found["an"]:
            counts = dict.fromkeys(["brother", "sister"], range(1)) if kin == "child" else {}
        elif kin in ("son", "daughter"):
            counts["child"] = range(number, MANY)
        for topic, numbers in counts.items():
            yield Clue(*found.span(), "count", topic, frozenset(numbers), found[0].lower())
