"""Where words and sentences end, in any script."""

import re
import unicodedata

# Scripts written without spaces: Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han.
_KANA_AND_HAN = "\u3005-\u3007\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\uff66-\uff9f"
_KANA_AND_HAN += "\U00020000-\U000323af"
UNSPACED = re.compile(f"[\u0e00-\u109f\u1780-\u17ff{_KANA_AND_HAN}]")
WORD = re.compile(rf"[{_KANA_AND_HAN}]|[^\W{_KANA_AND_HAN}][^\s—{_KANA_AND_HAN}]*")

_CLOSERS = "\"'”’»)\\]*」』）"
_TITLES = "".join(rf"(?<!\b{title})" for title in ["Mr", "Mrs", "Ms", "Dr", "St", "Prof", "Capt"])
_SENTENCE_END = re.compile(
    rf"{_TITLES}[.!?…]++[{_CLOSERS}]*+(?=\s|$)|[。！？]++[{_CLOSERS}]*+|(?<=\S)(?=\n)"
)
_NEXT = re.compile(r" *(.?)", re.DOTALL)


def sentence_ends(text: str, start: int = 0) -> list[tuple[int, bool]]:
    """Where each sentence and its closing quotes end, and whether what follows confirms it."""
    ends = []
    for end in _SENTENCE_END.finditer(text, start):
        following = _NEXT.match(text, end.end())
        if following and not following[1].islower():  # as in: "Who?" she said
            ends.append((end.end(), bool(following[1])))
    return ends


def joins(a: str, b: str) -> bool:
    """Whether two neighbouring characters belong to one word of a script that has word breaks."""
    return all(
        (c.isalnum() or unicodedata.category(c).startswith("M")) and not UNSPACED.match(c)
        for c in (a, b)
    )


def count_words(text: str) -> int:
    """Each kana or Han character counts as one, as publishers count them."""
    return len(WORD.findall(text))


def plain_lines(text: str) -> str:
    """With every line ending as a newline, and no byte-order mark."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def lower(text: str) -> str:
    """In lower case, with every character in its place."""
    return text.replace("İ", "i").lower()
