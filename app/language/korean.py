"""Korean particles, which are written onto a name and vary with its last sound."""

import re

SYLLABLE = re.compile("[가-힣]")
_FINALS = 28  # a syllable's number is a multiple of this if it ends in a vowel
_FINAL_L = 8
# The form after a consonant, and the form after a vowel.
_PAIRS = [
    ("은", "는"), ("이", "가"), ("을", "를"), ("과", "와"), ("아", "야"), ("으로", "로"),
    ("으로서", "로서"), ("으로써", "로써"), ("이랑", "랑"), ("이나", "나"), ("이라", "라"),
    ("이라고", "라고"), ("이라면", "라면"), ("이라서", "라서"), ("이란", "란"), ("이며", "며"),
    ("이든", "든"), ("이여", "여"), ("이다", "다"), ("이야", "야"), ("이에요", "예요"),
    ("이었다", "였다"), ("이었고", "였고"), ("이었어", "였어"), ("이었어요", "였어요"),
    ("이었습니다", "였습니다"),
]  # fmt: skip
_UNVARYING = (
    "의|에게서|에게|에서|에|한테서|한테|께서|께|도|만큼|만|보다|처럼|같이|부터|까지|조차|마저|밖에"
    "|뿐|하고|더러|입니다|인|일|씨|님|네"
)
_LATER = "|".join([_UNVARYING, *(form for pair in _PAIRS for form in pair)])
_PARTICLE = re.compile(_LATER)
_MAY_FOLLOW = re.compile("(?:는|도|만|의|부터|요){0,2}")
_UNCHANGED = re.compile(f"(?:{_UNVARYING})(?:{_LATER}){{0,2}}")
_FAMILIAR = "이"  # is added to a given name that ends in a consonant, before any particle
_PLURAL = "들"
_LAST_SOUNDS = "가간"  # a vowel and a consonant


def endings_for(old: str, new: str, ending: str) -> list[str]:
    """Gives the particles that suit the new name, for those that the old one has.

    There is one result if the form is sure, more if the writer must choose, and none if the
    ending is no particle.
    """
    if _UNCHANGED.fullmatch(ending):
        return [ending]
    found = []
    for pair in _PAIRS:
        form = _form_after(old, pair)
        rest = ending.removeprefix(form)
        if ending.startswith(form) and _MAY_FOLLOW.fullmatch(rest):
            forms = [_form_after(new, pair)] if SYLLABLE.match(new[-1]) else pair
            found += [each + rest for each in forms]
    if not found and _final(old) and ending.startswith(_FAMILIAR):
        rest = ending.removeprefix(_FAMILIAR)
        if endings_for(_FAMILIAR, _FAMILIAR, rest):
            found = [ending if _final(new) else rest]
    return list(dict.fromkeys(found))


def are_particles(ending: str, word: str) -> bool:
    """Tells whether an ending is particles that may follow a word, or its plural."""
    if not SYLLABLE.match(word[-1:]):  # its last sound is not known
        return any(are_particles(ending, sample) for sample in _LAST_SOUNDS)
    if ending.startswith(_PLURAL):
        rest = ending.removeprefix(_PLURAL)
        return not rest or bool(endings_for(_PLURAL, _PLURAL, rest))
    return bool(_PARTICLE.match(ending) and endings_for(word, word, ending))


def _final(name: str) -> int:
    """Gives the number of the name's last consonant, or 0 if it ends in none."""
    return (ord(name[-1]) - ord("가")) % _FINALS if SYLLABLE.match(name[-1]) else 0


def _form_after(name: str, pair: tuple[str, str]) -> str:
    """Chooses a particle's form. Before 로, a final ㄹ counts as a vowel."""
    after_consonant, after_vowel = pair
    if not _final(name) or (_final(name) == _FINAL_L and after_vowel.startswith("로")):
        return after_vowel
    return after_consonant
