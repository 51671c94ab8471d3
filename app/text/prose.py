"""Finds where words and sentences end, in any script."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Literal

# Scripts written without spaces: Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han.
KANA_AND_HAN = "\u3005-\u3007\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\uff66-\uff9f"
KANA_AND_HAN += "\U00020000-\U000323af"
RUN_TOGETHER = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # not even their syllables are set apart
UNSPACED = re.compile(f"[\u0e00-\u109f\u1780-\u17ff{KANA_AND_HAN}]")
# A hyphen joins words. Dashes part them, also when typed as two hyphens.
_IN_A_WORD = rf"[^\s‒–—―⸺⸻{KANA_AND_HAN}-]*+"
WORD = re.compile(rf"[{KANA_AND_HAN}]|[^\W{KANA_AND_HAN}]{_IN_A_WORD}(?:-(?!-){_IN_A_WORD})*+")
# Runs of Thai and Lao, of Burmese and of Khmer, with word lengths that are fitted to ICU's counts.
_MEAN_LENGTHS = {
    re.compile("[\u0e01-\u0e4e\u0e81-\u0ece\u0edc-\u0edf]+\u200b?"): 3.8,
    re.compile("[\u1000-\u103f\u104c-\u108f]+\u200b?"): 4.0,
    re.compile("[\u1780-\u17d3]+\u200b?"): 5.0,
}
_NEEDS_ESTIMATE = re.compile(f"[{RUN_TOGETHER}་]")

_SPACE = r"[^\S\n]"
_DASHES = "—–―-"
_QUOTES = "\"'”’»›"
_EITHER_WAY = "“‘«‹"  # these close in German, Czech and Danish, and open elsewhere
_CLOSERS = _QUOTES + r")\]*_~」』）】》〉］〞〟＂｣\u200e\u200f"
# As in French. Before a word, » opens instead.
_SPACED_CLOSER = rf"{_SPACE}[»›](?![^\s,;:.!?{_CLOSERS}]|\.\.)|[\xa0\u2009\u202f][”’]"
_STOPS = ".!?…‼‽⁇⁈⁉\u037e"
# These need no space after them and no capital: East Asian, Indic, Arabic, Armenian, Ethiopic,
# Myanmar, Khmer, Tibetan, Mongolian, Canadian syllabics, Ol Chiki, Meetei, Lisu and Vai.
_PLAIN_STOPS = "。｡．！？।॥؟۔։።፧፨။។៕།༎᠃᠉᙮᱾᱿꯫꓿꘎꘏"
_SENTENCE_END = re.compile(
    rf"""(?P<plain>(?!(?<=\d)．\d)[{_PLAIN_STOPS}]|(?<=[{KANA_AND_HAN}])[!?])
            [{_PLAIN_STOPS}{_STOPS}]*+ (?:[{_CLOSERS}]|{_SPACED_CLOSER})*+
        | (?P<marks>[{_STOPS}]++
            | (?<=[Ά-ώἀ-ῼ]); | (?<=[Ά-ώἀ-ῼ]»); | (?<=[ա-և]):  # as Greek and Armenian are typed
            | (?<![{_DASHES}])[{_DASHES}]++(?=[*_]*+(?:[{_QUOTES}]|[{_EITHER_WAY}]\s|{_SPACE}»\s))
            | (?<=\w[ ])[{_DASHES}](?=[{_EITHER_WAY}]) | [{_DASHES}](?={_SPACE}»\Z)
          ) (?P<closers>(?:[{_CLOSERS}{_EITHER_WAY}]|{_SPACED_CLOSER})*+)
        | 」(?=「|\Z)  # Japanese speech has no full stop
        | (?<=[ก-ฮะ-ๅ็-์]{{20}})(?=[ ][ก-ฮเ-ไ])  # nor has Thai: a space after a clause serves
        | (?<=\S)(?={_SPACE}*+\n)""",
    re.VERBOSE,
)
_NEXT = re.compile(rf"(?:{_SPACE}|[({_DASHES}])*+(?P<word>\w*+)(?P<then>.?)", re.DOTALL)

_LONGEST_ABBREVIATION = 16  # characters, with the word that may stand before it
_TITLE = re.compile(
    r"""(?<![\w'’])(?:Mrs?|Ms|Mx|Messrs|Drs?|Prof|Capt|Cpt|Lt|Lieut|Sgt|Cpl|Pvt|Maj|Cmdr|Cdr|Adm
        |Brig|Insp|Supt|Revd?|Gov|Pres|Msgr|Mgr|Mt|vs|viz|cf|e\.g|i\.e|MM|Mmes?
        |Mlles?|Ste|Sra|Srta|Sres|Dra|Dña|Lic|Sta|Sto|Avda|Profa|Exm[oa]|Dott|Avv|Hr|Hrn|Frl|bzw|vgl
        |ggf|sog|[Dd]hr|[Mm]evr|dr|mr|prof|mgr|inż|ul|św|tzw|np|ул|проф|тов|св|акад|डॉ|د)\Z""",
    re.VERBOSE,
)
# These may end a sentence too: initials, short forms that are also words, and ordinal numbers.
_INITIAL = re.compile(
    rf"""(?:(?<![^\s.(*_"„“«{_DASHES}])|(?<=\W['‘»”]))(?:(?P<letter>[^\W\d_])
        |St|Sr|Fr|Ft|Col|Gen|Sen|Rep|Hon|Sig|Ing|Ph|Th|Дж|ca|им
        |(?i:am|im|zu[mr]|vom|beim|de[mnrs]|die|das)[ ]\d\d?)\Z|\n\d\d?\Z""",
    re.VERBOSE,
)
_ONE_LETTER_WORD = re.compile(r"(?:\b[a-z]+,? I|(?<!\.) [aàåeéèioóyя])\Z")
_BEFORE_NUMBER = re.compile(
    r"\b(?i:nos?|nr|núm|vols?|ch|chap|kap|fig|pp|pág|art|стр|jan|feb|aug|sept?|oct|nov|dec)\Z"
)
_FIRST_WORD = re.compile(
    "A|After|And|As|At|But|For|He|Her|His|How|I|If|In|It|My|No|Now|She|So|That|The|Then|There|They"
    "|This|We|What|When|Why|You|Dann|Er|Es|Ich|Sie|Wir|Elle|Il|Je|Puis|Ella|Él|Luego|Он|Она|Я"
)

Odds = Literal["certain", "likely", "slim"]


def sentence_ends(text: str, start: int = 0) -> list[tuple[int, bool]]:
    """Lists where each sentence ends, with its quotes, and whether what follows confirms it."""
    return [(end, odds == "certain") for end, odds in possible_ends(text, start) if odds != "slim"]


def possible_ends(text: str, start: int = 0) -> Iterator[tuple[int, Odds]]:
    """Yields each place where a sentence may end, with the odds that it does.

    They include those that only more text could show to be ends, such as after an initial.
    """
    last = -1
    for found in _SENTENCE_END.finditer(text, start):
        if found.end() > last and (odds := _odds(text, found)):
            last = found.end()
            yield last, odds


def _odds(text: str, found: re.Match[str]) -> Odds | None:
    """Judges by its surroundings whether a stop ends a sentence. Gives None if it does not."""
    end = found.end()
    following = _NEXT.match(text, end)
    assert following
    word, then = following.groups()
    first = (word + then)[:1]
    if first == "\n" and not text[end : following.end()].strip():
        return "certain"
    if first and first in ",;:.!?、，":
        return None
    if found["marks"]:
        is_small = first.islower() and not "ა" <= first <= "ჿ"  # Georgian has no capitals
        if is_small or text[end : end + 1].strip():  # as in: "Who?" she said
            return None
    if found["marks"] == "." and not found["closers"].strip("*_)"):
        stop = found.start()
        reach = max(0, stop - _LONGEST_ABBREVIATION)
        is_before_number = first.isdigit() and _BEFORE_NUMBER.search(text, reach, stop)
        if is_before_number or _TITLE.search(text, reach, stop):
            return None
        if _ends_in_initial(text, reach, stop):
            return _odds_after_initial(word, then)
    return "certain" if first else "likely"


def _odds_after_initial(word: str, then: str) -> Odds | None:
    """Judges an initial's stop by the word that follows it, and the character after that."""
    if not then:
        return "slim"
    if not word:
        return "certain" if then in '“"' else None
    return "certain" if _FIRST_WORD.fullmatch(word) and then != "." else None


def _ends_in_initial(text: str, start: int, end: int) -> bool:
    """Tells whether a range ends in an initial or a like short form. "So did I" does not."""
    found = _INITIAL.search(text, start, end)
    if not found:
        return False
    letter = found["letter"]
    has_case = not letter or letter.lower() != letter.upper()
    return has_case and not _ONE_LETTER_WORD.search(text, start, end)


def joins(before: str, after: str) -> bool:
    """Tells whether two neighbouring characters are of one word, in a script with word breaks."""
    return _is_of_spaced_word(before) and _is_of_spaced_word(after)


def _is_of_spaced_word(character: str) -> bool:
    """Tells whether a character is a letter, a figure or an accent of a script with spaces."""
    is_of_word = character.isalnum() or unicodedata.category(character).startswith("M")
    return is_of_word and not UNSPACED.match(character)


def count_words(text: str) -> int:
    """Counts a text's words. Each kana or Han character is one, as publishers count them.

    So is each Tibetan syllable. Words of Thai, Lao, Burmese and Khmer are estimated.
    """
    estimated = 0
    if not text.isascii() and _NEEDS_ESTIMATE.search(text):
        text = text.replace("་", " ")
        for runs, mean_length in _MEAN_LENGTHS.items():
            estimated += sum(_words_in_run(run, mean_length) for run in runs.findall(text))
            text = runs.sub(" ", text)
    return estimated + len(WORD.findall(text))


def _words_in_run(run: str, mean_length: float) -> int:
    """Estimates the words in a run of letters. One that a zero-width space ends is one word."""
    return 1 if run.endswith("\u200b") else max(1, round(len(run) / mean_length))


def counted(count: int, noun: str, plural: str = "") -> str:
    """Words a count with an English noun, as in “1,200 suggestions”."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def plain_lines(text: str) -> str:
    """Gives a text with every line ending as a newline, and no byte-order mark."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def lower(text: str) -> str:
    """Gives a text in lower case, with every character in its place."""
    return text.replace("İ", "i").lower()
