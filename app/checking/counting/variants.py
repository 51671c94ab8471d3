"""Finds a word or a name that the book spells in two ways, and marks the rarer."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from rapidfuzz import process
from rapidfuzz.distance import OSA

from taleloom.app.checking.finding import Finding
from taleloom.app.checking.prose import Prose, lowered, spelled_like
from taleloom.app.language.english.british import american_for
from taleloom.app.language.english.rates import english_rate
from taleloom.app.language.folding import without_accents
from taleloom.app.text.prose import counted

SHORTEST_NAME = 4  # letters
SHORTEST_COMPOUND = 5
RARER_NAME = 4  # times, for one of two names that look alike to be a slip
MOST_NAMES = 2000  # of the commonest, that others are compared with
ORDINARY_WORD = 2e-6  # a rate in English, above which a capital does not make a name
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
# Words that differ from another by a hyphen or an accent, and mean something else.
_DISTINCT = re.compile(r"re-.*|.*-(?:up|out|in|on|off|over|down|away|by)|(?:ros|expos|lam|pât)é")


def variants(prose: Prose) -> Iterator[Finding]:
    """Yields each use of a spelling that the book has less often than another."""
    spelled = [_WORD.findall(paragraph.text) for paragraph in prose.paragraphs]
    counts = Counter(word for words in spelled for word in words)
    plain = Counter[str]()
    for word, count in counts.items():
        plain[lowered(word)] += count
    words = _usual_spellings(plain, _english_key if prose.is_english else _without_hyphens)
    usual = {
        word: spelled_like(words[lowered(word)], word) for word in counts if lowered(word) in words
    }
    usual |= _usual_names(prose, counts)
    for paragraph, own in zip(prose.paragraphs, spelled, strict=True):
        if usual.keys().isdisjoint(own):
            continue
        for word in _WORD.finditer(paragraph.text):
            if other := usual.get(word[0]):
                usual_times, times = (
                    counted(plain[lowered(each)], "time") for each in [other, word[0]]
                )
                message = f"The book has “{other}” {usual_times}, and “{word[0]}” {times}."
                start = paragraph.start + word.start()
                yield Finding(start, start + len(word[0]), "variant", word[0], message, other)


def _usual_spellings(counts: Counter[str], key: Callable[[str], str]) -> dict[str, str]:
    """Gives, for each of the rarer spellings of a word, the commonest."""
    spellings = defaultdict(list)
    for word, _ in counts.most_common():
        spellings[key(word)].append(word)
    return {word: usual for usual, *others in spellings.values() for word in others}


def _english_key(word: str) -> str:
    """Gives what a word has alike with its British, American, accented and hyphenated forms."""
    if word.isascii() and "-" not in word:
        return american_for(word)
    if _DISTINCT.fullmatch(word):
        return word
    return american_for(_without_hyphens(without_accents(word)))


def _without_hyphens(word: str) -> str:
    """Gives a compound as one word."""
    return word.replace("-", "") if len(word) > SHORTEST_COMPOUND else word


def _usual_names(prose: Prose, counts: Counter[str]) -> dict[str, str]:
    """Gives, for each rare name that is one letter away from a common one, that one."""
    names = [name for name, _ in prose.names.most_common(MOST_NAMES) if counts[name] >= RARER_NAME]
    usual = {}
    for word, count in counts.items():
        small = lowered(word)
        is_name = word.istitle() and len(word) >= SHORTEST_NAME and not counts[small]
        if not is_name or (prose.is_english and english_rate(small) > ORDINARY_WORD and count > 1):
            continue
        near = process.extract(word, names, scorer=OSA.distance, score_cutoff=1, limit=None)
        for other, _, _ in near:
            if counts[other] >= RARER_NAME * count and not _differ_in_ending(word, other, prose):
                usual[word] = other
    return usual


def _differ_in_ending(word: str, other: str, prose: Prose) -> bool:
    """Tells whether two names may be forms of one, such as a plural or another case."""
    shorter, longer = sorted([word, other], key=len)
    if prose.is_english:
        return longer in (shorter + "s", shorter + "n")
    return shorter[:-1] == longer[: len(shorter) - 1]
