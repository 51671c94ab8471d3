"""Puts “I” for the narrator's name in an English beat, or a small model makes two people of one.

Where that could change the meaning, the beat stays as it was typed.
"""

import re

from taleloom.app.language.english.name_clues import TITLES
from taleloom.app.language.english.narration import SPEECH
from taleloom.app.language.english.word_forms import COMMON_VERBS

SPOKEN = re.compile(rf"{SPEECH.pattern}|(?<!\w)'.*?'(?!\w)")
# These could be anyone, and “they” could take in the narrator.
PRONOUN = re.compile(r"\b(?:s?he|his|hers?|him|himself|herself|they)\b", re.IGNORECASE)
CLAUSE_OPENING = re.compile(
    r"[.,;:!?(—–]|\b(?:after|and|as|because|before|but|how|if|once|or|since|so|that|then|though"
    r"|until|what|when|where|which|while|why)\b",
    re.IGNORECASE,
)
ADVERBS = re.compile(r"(?:\w+ly|first|now|later|next|(?:at|in|on|by)(?: \w+){1,2})?", re.IGNORECASE)
VERB = r"(?!(?:always|sometimes|perhaps|afterwards|was|as)\b)[a-z]*[a-rt-z]s\b"  # “he” takes it
# It ends where someone else may have become the subject.
OWN_CLAUSE = re.compile(
    r"\bI (?:(?!\b(?:who|which|that|while|as|(?:and|but|then) (?:[A-Z]|the |an? ))|, [A-Z])"
    r"[^.;:!?“\"‘])*"
)
FURTHER_VERB = re.compile(rf"(?:(?<= and )|(?<= but )|(?<= then )|(?<=, )|(?<=ly )){VERB}")
SHORTENED_VERB = r"['’]s (?:been|got|not|an?|the|\w+ing|\w+ed)\b"
BEFORE_OTHER_NAMES = TITLES | {"the", "a", "an", "st", "de", "van", "von"}
IRREGULAR = {"is": "am", "has": "have"}


def to_first_person(narrator: str, beat: str) -> str:
    """Gives the beat with “I”, “me” or “my” for the narrator's name, and verbs that agree.

    `narrator` is a card's point of view, which may have remarks after the name.
    """
    words = re.split(r"[,;(—–]| - ", narrator)[0].split()
    is_name = len(words) == 1 or (bool(words) and all(word[0].isupper() for word in words))
    if not is_name or PRONOUN.search(SPOKEN.sub("", beat)):
        return beat
    name = _name_pattern(words)
    if re.search(name + SHORTENED_VERB, beat):
        return beat
    mention = rf"{SPOKEN.pattern}|{name}(?P<owns>['’]s\b|(?<=s)['’])?(?P<verb> {VERB})?"
    in_first_person = re.sub(mention, _in_first_person, beat)
    return OWN_CLAUSE.sub(_with_verbs_agreeing, in_first_person)


def _with_verbs_agreeing(clause: re.Match[str]) -> str:
    """Gives a clause of “I” in which the verbs after “and”, a comma or an adverb agree too."""

    def agreeing(joined: re.Match[str]) -> str:
        """Changes a word only if it is surely a verb."""
        verb = _as_after_i(joined[0])
        follows_plural = re.search(r"[^s]s and \Z", joined.string[: joined.start()])
        may_be_noun = follows_plural and not re.match(r" \w", joined.string[joined.end() :])
        return verb if verb in COMMON_VERBS and not may_be_noun else joined[0]

    return FURTHER_VERB.sub(agreeing, clause[0])


def _name_pattern(words: list[str]) -> str:
    """Makes a regular expression for a whole name, the same without titles, and its first word."""
    untitled = [word for word in words if word.lower().rstrip(".") not in BEFORE_OTHER_NAMES]
    forms = [" ".join(words), " ".join(untitled), *untitled[:1]]
    spellings = [form[0].upper() + form[1:] for form in forms if len(form) > 1]
    any_spelling = "|".join(map(re.escape, spellings))
    return rf"(?<![\w-])(?P<name>{any_spelling})(?![\w-]| [A-Z])"


def _in_first_person(mention: re.Match[str]) -> str:
    """Gives what replaces a mention and its verb. Speech and other people's names stay."""
    beat = mention.string
    before = beat[: mention.start()]
    verb = mention["verb"] or ""  # with the space before it
    last_word = "".join(before.split()[-1:]).lower().rstrip(".")
    if not mention["name"] or last_word in BEFORE_OTHER_NAMES:
        return mention[0]
    if mention["owns"]:
        if not beat.startswith(" ", mention.end("owns")):
            return "mine"
        is_within_sentence = re.search(r"[^.!?\s]\s*$", before)
        return ("my" if is_within_sentence else "My") + verb
    has_word_after = re.match(r" \w", beat[mention.end("name") :])
    opens_clause = ADVERBS.fullmatch(CLAUSE_OPENING.split(before)[-1].strip())
    is_subject = not before or (has_word_after and opens_clause)
    return f"I{_as_after_i(verb)}" if is_subject else f"me{verb}"


def _as_after_i(verb: str) -> str:
    """Turns a verb that follows “he” into one that follows “I”. A space before it stays."""
    if irregular := IRREGULAR.get(verb.lstrip()):
        return f" {irregular}"
    verb = re.sub(r"(?<=\w\w)ies$", "y", verb)
    return re.sub(r"(?:(?<=[cs]h|ss|zz|.x|.o)e)?s$", "", verb)
