"""The forms of an English word: its stem, its past tense, and what stands before a noun."""

import re
from functools import lru_cache

from taleloom.app.language.folding import without_accents

DETERMINERS = ("a", "an", "the", "his", "her", "my", "its", "their", "our", "your", "some")
SHORTEST_STEMMED = 3  # letters
IRREGULAR_PASTS = dict(
    pair.split(":")
    for pair in """begin:began bind:bound bite:bit blow:blew break:broke bring:brought build:built
    buy:bought catch:caught choose:chose come:came creep:crept dig:dug draw:drew drink:drank
    drive:drove eat:ate fall:fell feed:fed feel:felt fight:fought find:found flee:fled fly:flew
    forget:forgot give:gave grow:grew hang:hung hear:heard hide:hid hold:held keep:kept kneel:knelt
    know:knew lay:laid lead:led leave:left lend:lent light:lit lose:lost meet:met pay:paid ride:rode
    ring:rang rise:rose run:ran see:saw sell:sold send:sent shake:shook shoot:shot sing:sang
    sink:sank sit:sat sleep:slept speak:spoke stand:stood steal:stole strike:struck swear:swore
    swim:swam take:took teach:taught tear:tore tell:told think:thought throw:threw wake:woke
    wear:wore weep:wept win:won write:wrote""".split()  # noqa: SIM905
)
# Verbs of narration whose past differs from their present.
COMMON_VERBS = (
    *IRREGULAR_PASTS,
    *"""ask answer call carry close cross follow glance go get laugh lean lift listen look make move
    nod notice open pick point pour press pull push reach realise realize remember reply say shrug
    sigh smile start stare step stop try turn wait walk want watch whisper wonder
    """.split(),  # noqa: SIM905
)
_PRESENTS = {past: present for present, past in IRREGULAR_PASTS.items()} | {
    "was": "is",
    "am": "is",
    "were": "are",
    "had": "have",
    "has": "have",
    "said": "say",
    "says": "say",
    "went": "go",
    "goes": "go",
    "made": "make",
    "did": "do",
    "does": "do",
}


@lru_cache(maxsize=2**14)
def stem_of(word: str) -> str:
    """Gives a word's stem as the index has it: by Porter's rules, with no capital or accent."""
    import snowballstemmer  # it loads the rules of every language, so it waits for a search

    plain = without_accents(word.casefold())
    if len(plain) < SHORTEST_STEMMED:
        return plain
    stemmer = snowballstemmer.stemmer("porter")
    stem: str = stemmer.stemWord(plain)
    # SQLite has two rules that Porter added later, for words such as "horribly" and "analogy".
    if stem.endswith("bli"):
        stem = stemmer.stemWord(stem.removesuffix("i") + "e")
    return stem.removesuffix("i") if stem.endswith("logi") else stem


def tenseless(word: str) -> str:
    """Gives what a word has in common with its forms in other tenses."""
    return stem_of(_PRESENTS.get(word.lower(), word))


def with_past_forms(word: str) -> list[str]:
    """Lists a word, and then what it may be without its "s" and in the past. Not all are words."""
    if not word.islower() or not word.isascii():
        return [word]
    stems = {word, re.sub("ies$", "y", word), word.removesuffix("s"), word.removesuffix("es")}
    forms = {re.sub("(?<=...)(?<!s)s$", "", word)}
    for stem in stems:
        if len(stem) >= SHORTEST_STEMMED:
            forms |= _possible_pasts(stem)
    return [word, *sorted(forms - {word})]


def _possible_pasts(verb: str) -> set[str]:
    """Gives a verb's past by each rule: "ed", a doubled last letter, and the irregular list."""
    regular = re.sub("(?<![aeiou])y$", "i", verb).removesuffix("e") + "ed"
    pasts = {regular, f"{verb}{verb[-1]}ed"}
    if verb in IRREGULAR_PASTS:
        pasts.add(IRREGULAR_PASTS[verb])
    return pasts


def may_be_present_verb(word: str) -> bool:
    """Tells whether a word ends as a verb does after "he" or "she"."""
    return bool(re.search("[^s]s$", word))
