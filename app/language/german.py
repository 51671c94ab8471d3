"""German verbs and adjectives with a prefix, of which the dictionary lists only some forms."""

import re

_PREFIXED = re.compile(
    r"""(?:ab|an|auf|aus|bei|durch|ein|empor|entgegen|fest|fort|frei|heim|hoch|los|mit|nach|nieder
    |über|um|unter|vor|voran|vorbei|weg|weiter|wieder|zu|zurück|zusammen|un
    |(?:her|hin|da|dar)(?:ab|an|auf|aus|ein|über|um|unter|vor)?)""",
    re.VERBOSE,
)
SHORTEST_REST = 4
LONGEST_PREFIX = 9


def without_prefixes(word: str) -> list[str]:
    """Lists what a word in small letters may be without its prefix, and without a "zu" after it."""
    sizes = range(2, LONGEST_PREFIX + 1) if word.islower() else []
    rests = (word[size:] for size in sizes if _PREFIXED.fullmatch(word, 0, size))
    forms = (form for rest in rests for form in [rest, rest.removeprefix("zu")])
    return [form for form in dict.fromkeys(forms) if len(form) >= SHORTEST_REST]
