"""The English words that writers take for each other. The lists are model-written."""

import re


def _groups(text: str) -> list[list[str]]:
    """Reads groups of words, in each of which slashes part the words."""
    return [group.split("/") for group in text.split()]


# Those that the rules of sound below would miss.
CONFUSED = _groups(
    """their/there/they're to/too/two your/you're/yore its/it's whose/who's were/where/we're/wear
    of/have of/off then/than affect/effect accept/except lose/loose quite/quiet past/passed
    one/won our/hour/are eye/i/aye through/threw/though/thorough/thought knew/new know/no/now
    here/hear been/bean/being would/wood for/four/fore by/buy/bye so/sew/sow ate/eight ware/wear
    whole/hole heart/hart heard/herd air/heir bear/bare pear/pair/pare tear/tier/tare break/brake
    great/grate steak/stake some/sum son/sun none/nun done/dun red/read led/lead bred/bread
    flour/flower weather/whether which/witch while/wile aloud/allowed board/bored coarse/course
    desert/dessert breath/breathe choose/chose lie/lay lying/laying advice/advise isle/aisle/i'll
    peak/peek/pique rain/rein/reign vain/vein/vane sight/site/cite cord/chord cue/queue key/quay
    principal/principle stationary/stationery complement/compliment discreet/discrete wander/wonder
    bought/brought from/form an/and as/has is/his he'd/heed he'll/heal/heel we'll/wheel who/whom
    guessed/guest missed/mist band/banned mind/mined find/fined side/sighed tide/tied pause/paws
    cereal/serial berry/bury bolder/boulder groan/grown thrown/throne soul/sole poor/pour/pore
    shoe/shoo sweet/suite use/ewes you/ewe/yew war/wore warn/worn morning/mourning dear/deer"""
)
# The forms of a word that share no stem.
IRREGULAR_FORMS = _groups(
    """a/an am/is/are/was/were/be/been has/have/had do/does/did/done go/goes/went/gone
    say/says/said make/made i/me/my he/him/his she/her we/us/our they/them/their this/these
    that/those man/men woman/women child/children foot/feet tooth/teeth don't/doesn't/didn't
    isn't/aren't/wasn't/weren't hasn't/haven't/hadn't see/saw/seen take/took/taken give/gave/given
    know/knew/known begin/began/begun speak/spoke/spoken write/wrote/written break/broke/broken
    eat/ate/eaten fall/fell/fallen drive/drove/driven draw/drew/drawn grow/grew/grown get/got
    throw/threw/thrown wear/wore/worn choose/chose/chosen forget/forgot/forgotten fly/flew/flown
    drink/drank/drunk sing/sang/sung ring/rang/rung rise/rose/risen ride/rode/ridden become/became
    hide/hid/hidden steal/stole/stolen shake/shook/shaken lie/lay/lain good/well"""
)
# Each respells some letters by their sound, in this order. A capital is a long vowel.
_SOUNDS = [
    (re.compile(letters, re.MULTILINE), sound)
    for letters, sound in [
        (r"'", ""),
        (r"^[kg]n", "n"),
        (r"^wr", "r"),
        (r"wh", "w"),
        (r"mb$|mn$", "m"),
        (r"ph", "f"),
        (r"t?ch", "C"),
        (r"s?c(?=[eiy])|z", "s"),
        (r"ck|c|q", "k"),
        (r"x", "ks"),
        (r"eigh|eig|ai|ay|ey|ei(?=[nl])|a(?=[^aeiou\n]e[sd]?$)", "A"),
        (r"igh|ig(?=n)|[iy](?=[^aeiou\n]e[sd]?$)|(?<=^.)[iy]e|(?<=^..)[iy]e?$", "I"),
        (r"ee|ea|ie|ei|e(?=[^aeiou\n]e[sd]?$)", "E"),
        (r"ew|ue|oo|ui|u(?=[^aeiou\n]e[sd]?$)", "U"),
        (r"oa|oe|ough$|ow|o$|ou(?=[lr])|o(?=ll|r|[^aeiou\n]e[sd]?$)", "O"),
        (r"augh|ough|aw|au", "O"),
        (r"(?<=[a-zA-Z]{2})e(?=[sd]?$)", ""),
        (r"(?<=[pkfsC])d$", "t"),
        (r"[eiu]r|ar$", "R"),
        (r"(.)\1", r"\1"),
    ]
]


def sounds_of(words: list[str]) -> list[str]:
    """Respells words, which are in small letters, roughly as they sound."""
    text = "\n".join(words)
    for letters, sound in _SOUNDS:
        text = letters.sub(sound, text)
    return text.split("\n") if words else []
