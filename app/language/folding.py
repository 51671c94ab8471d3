"""Spells words so that the ways in which people type them compare as equal."""

import re
import unicodedata

_POINTS = (
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"  # Hebrew vowels and cantillation
    "\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06dc\u06df-\u06e8\u06ea-\u06ed"  # Arabic
)
_ACCENTS = "\u0300-\u036f"
# These apply to decomposed text, in which ё is е with a mark, and أ is an alef with one.
_OPTIONAL = re.compile(
    f"[{_POINTS}]"
    f"|(?<=[Α-ω])[{_ACCENTS}]+"
    "|(?<=[еЕ])\u0308"
    "|(?<=[аеиоуыэюяієАЕИОУЫЭЮЯІЄ])\u0301"  # stress
)
_MAY_HAVE_OPTIONAL = re.compile("[\u0370-\u06ff\u1f00-\u1fff\ufb1d-\ufdff]")
_ACCENT = re.compile(f"(?!(?<=[иу])\u0306|(?<=і)\u0308)[{_ACCENTS}]")  # й, ў and ї are letters
_ANY_ACCENT = re.compile(f"[{_ACCENTS}]")
_UNSEEN = re.compile("[\u00ad\u200c-\u200f\u2060\ufe00-\ufe0f\U000e0100-\U000e01ef]")
_FIGURE = re.compile(r"(?![0-9])\d")
_SAME_LETTERS = str.maketrans({"ٱ": "ا", "ی": "ي", "ک": "ك"})
_LIKE_LETTERS = str.maketrans({
    "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ħ": "h", "ŧ": "t",
    "ى": "ي", "ة": "ه",
})  # fmt: skip


def caseless(text: str) -> str:
    """Gives a text without capitals. ß is ss, and the Turkish İ and ı are both i."""
    return text.casefold().replace("i\u0307", "i").replace("ı", "i")


def without_accents(text: str) -> str:
    """Gives a text decomposed, and without the accents on its letters."""
    return _ANY_ACCENT.sub("", unicodedata.normalize("NFD", text))


def without_optional_marks(text: str) -> str:
    """Drops the marks that a correct text may lack, and gives the rest composed.

    They are the points of Hebrew and Arabic, the dots of ё, Cyrillic stress and Greek accents.
    """
    if _MAY_HAVE_OPTIONAL.search(text):
        text = _OPTIONAL.sub("", unicodedata.normalize("NFD", text)).translate(_SAME_LETTERS)
    return unicodedata.normalize("NFC", text)


def folded(word: str) -> str:
    """Spells a word as a search compares it: with no capitals, accents, points or ligatures."""
    plain = caseless(unicodedata.normalize("NFKD", _UNSEEN.sub("", word)))
    plain = without_optional_marks(_ACCENT.sub("", plain))
    plain = _FIGURE.sub(lambda figure: str(int(figure[0])), plain)
    return plain.translate(_LIKE_LETTERS)
