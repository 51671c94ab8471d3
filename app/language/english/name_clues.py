"""The words by which English prose shows a name, and whether it is a person's or a place's.

A pattern named `BEFORE_` is for the text up to a name, and one named `AFTER_` for the text from
its end on.
"""

import re

from taleloom.app.language.english.stop_words import STOP_WORDS


def _words(listed: str) -> frozenset[str]:
    """Makes a set of the words in a text."""
    return frozenset(listed.split())


# Titles
WOMENS_TITLES = _words("mrs miss ms lady madame mme aunt sister mother widow queen")
TITLES = WOMENS_TITLES | _words(
    """admiral brother cap'n captain capt colonel constable count doctor dr father general inspector
    king lieutenant lord major master mister monsieur mr prince princess professor reverend sergeant
    sir squire uncle"""
)
SHORTENED_TITLES = _words("mr mrs ms dr st capt mme")  # whose full stop ends no sentence
# Mrs. Hawkins is not Hawkins, and King George is not George.
DISTINGUISHING_TITLES = WOMENS_TITLES | {"king"}

# Words with a capital that are no names
STOP_WORD_NAMES = _words("don may will")  # are names only inside a sentence
NEVER_IN_NAMES = STOP_WORDS - STOP_WORD_NAMES
NOT_NAMES = NEVER_IN_NAMES | _words(
    """monday tuesday wednesday thursday friday saturday sunday january february march september
    october november december god heaven christmas chapter part ah aye ay ha ho okay two three four
    five six seven eight nine ten eleven twelve fifteen twenty thirty forty fifty hundred"""
)
COMMON_WORD_ENDINGS = ("ly", "ing", "ed", "ever", "while", "times")
NATIONALITY = re.compile(r".*(?:ish|ian|ican|ese|ians|icans|men|French|Dutch|Greek|Latin|Roman)")
OATH = "God"  # is no part of a name that follows it, as in "thank God Anne came"

# The shape of a name
WORD = re.compile(r"[^\W\d_]+(?:(?:-|['’](?!(?:s|d|ll|ve|re|m|t)\b))[^\W\d_]+)*", re.IGNORECASE)
PET_NAME = re.compile(r"\w{2,}(\w)\1y")  # such as Billy and Jimmy
PLACE_NAME = re.compile(
    r".+ (?:Bay|Castle|Cove|Hall|Harbou?r|Hill|House|Inn|Island|River|Road|Sea|Street)"
)

# Words that tell the time after a word such as "on" or "last", and are no part of a name then
TIMES = _words(
    """monday tuesday wednesday thursday friday saturday sunday january february march april may
    june july august september october november december christmas easter midsummer eve day
    lent advent michaelmas halloween thanksgiving"""
)
BEFORE_TIME = re.compile(
    r"(?:\b(?:on|in|at|by|last|next|this|that|one|every|each|since|until|till|before|after|come"
    r"|during|following|early|late) |\bmid-)\Z",
    re.IGNORECASE,
)
_BEFORE_MONTH = re.compile(rf"{BEFORE_TIME.pattern}|\b(?:of|a|the) \Z|\d\w* \Z", re.IGNORECASE)
LOOK_BACK = 12  # characters, that hold any word before a time

# A place and then a person, as in "In Bath Anne was ill"
SCENE_OPENERS = _words("In At From Near Outside Inside")
AFTER_SUBJECT = re.compile(
    r" (?:[a-z]+ed|was|had|went|met|left|took|saw|found|felt|sat|stood|bought)\b"
)

# What kind of thing a name is
_SAYS = "said|says|cried|cries|asked|asks|replied|answered|returned|whispered|shouted|muttered"
AFTER_ACTOR = re.compile(r"['’]s\b| (?!(?:the|and?|a|of|it|he|she|they|we)\b)[a-z]")
BEFORE_PERSON = re.compile(rf"\b(?:{_SAYS}|poor|dear|told) \Z")
AFTER_PERSON = re.compile(rf" (?:{_SAYS}|himself|herself|looked|smiled|nodded|thought)\b|, who\b")
BEFORE_PLACE = re.compile(
    r"\b(?:in|at|to|from|into|near|off|aboard|towards?|of) (?:the )?\Z", re.IGNORECASE
)
BEFORE_THING = re.compile(r"\b(?:the|an?|this|that|our)(?! late )(?: [a-z]+)? \Z", re.IGNORECASE)
BEFORE_KIND = re.compile(r"\b(?:an?|some|every|these|those|two|three|many) \Z", re.IGNORECASE)
# A mention that goes on to say who or what someone is
AFTER_INTRODUCED = re.compile(
    r" (?:was|is|had|has) (?:an?|the|been|our|my|his|her)\b|, (?:the|an?|who|our|my) "
)


def is_title(word: str) -> bool:
    """Tells whether a word is a title, such as Dr or Captain, in any case."""
    return word.lower().replace("’", "'") in TITLES


def is_month_or_negation(text: str, start: int, end: int) -> bool:
    """Tells whether the word in this range is the month of May, or the start of "Don't"."""
    if text[start:end] == "May" and _BEFORE_MONTH.search(text, max(0, start - LOOK_BACK), start):
        return True
    return text.startswith(("'t", "’t"), end)
