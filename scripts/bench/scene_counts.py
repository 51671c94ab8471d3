"""What can be counted in drafts. It shares no code and no list with the drafting that it judges."""

import json
import re
from pathlib import Path

COPIED_WORDS = 7
LENGTH_MARGIN = 0.25
LONGEST_GAP = 2  # words, between those of a listed phrase, which has lost its stop words


def words_of(text: str) -> list[str]:
    """Lists a text's words in small letters."""
    return re.findall(r"[a-z]+(?:'[a-z]+)?", text.lower().replace("’", "'"))


def has_open_speech(text: str) -> bool:
    """Tells whether a paragraph opens more quotations than it closes."""
    for paragraph in text.splitlines():
        single = paragraph.count("‘") > len(re.findall(r"’(?![a-z])", paragraph))
        if single or paragraph.count("“") > paragraph.count("”") or paragraph.count('"') % 2:
            return True
    return False


def copies(text: str, beat: str) -> bool:
    """Tells whether a text has seven words of a beat in a row."""
    own = " ".join(words_of(text))
    words = words_of(beat)
    starts = range(len(words) - COPIED_WORDS + 1)
    return any(" ".join(words[start : start + COPIED_WORDS]) in own for start in starts)


class SlopLists:
    """EQ-Bench's lists of the words, and the runs of three, that models use too often."""

    def __init__(self, folder: Path) -> None:
        self._words = {word for (word,) in json.loads((folder / "slop_list.json").read_text())}
        listed = json.loads((folder / "slop_list_trigrams.json").read_text())
        gap = rf"(?: \S+){{0,{LONGEST_GAP}}}? "
        phrases = (gap.join(map(re.escape, phrase.split())) for (phrase,) in listed)
        self._phrases = re.compile(rf"\b(?:{'|'.join(phrases)})\b")

    def rates(self, texts: list[str]) -> str:
        """Says how many listed phrases and words the texts have in 10,000 words."""
        words = words_of(" ".join(texts))
        phrases = len(self._phrases.findall(" ".join(words)))
        single = sum(word in self._words for word in words)
        scale = 10_000 / len(words)
        return f"{phrases * scale:.1f} worn phrases and {single * scale:.0f} worn words in 10,000"


def counts_of(texts: list[str], beats: list[list[str]], wanted: int, slop: SlopLists | None) -> str:
    """Says in how many drafts speech is closed, no beat is copied, and the length is as asked."""
    closed = sum(not has_open_speech(text) for text in texts)
    pairs = zip(texts, beats, strict=True)
    uncopied = sum(not any(copies(text, beat) for beat in own) for text, own in pairs)
    in_length = sum(abs(len(text.split()) - wanted) <= LENGTH_MARGIN * wanted for text in texts)
    counts = (
        f"of {len(texts)}, {closed} close their speech, {uncopied} copy no beat, "
        f"and {in_length} are of the length"
    )
    return f"{counts}; {slop.rates(texts)}" if slop else counts
