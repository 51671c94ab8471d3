"""A book's people and places, each with its other names and its mentions. It needs no model."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Literal

from taleloom.app.cast.mentions import FEW, PARTICLES, Mention, mentions_in
from taleloom.app.language.english import name_clues as clues
from taleloom.app.language.key_words import words_in

MOST_NAMES = 500
MOST_WORDS = 4  # of a name
MANY = 20  # mentions
DOMINANT = 0.7  # of the full names that hold a shorter one, for that to be the same person's
LOOK_BACK = 20  # characters before a mention, for words that show its kind
COMPARED_LETTERS = 3  # by which two words of a name count as the same, as Bill and Billy do

Kind = Literal["person", "place"]
Key = tuple[str, ...]  # the words by which mentions are counted together


@dataclass(frozen=True)
class Name:
    """A row of the cast: someone or something, with all that the book calls it."""

    name: str
    aliases: list[str]
    kind: Kind  # a ship, or any other thing, is a place
    places: list[tuple[int, int]]  # of its mentions

    @property
    def mentions(self) -> int:
        """The number of times that the book names it."""
        return len(self.places)

    @property
    def forms(self) -> list[str]:
        """The name and its aliases."""
        return [self.name, *self.aliases]


def cast_of(text: str) -> list[Name]:
    """Finds the people and places of a book, the most mentioned first."""
    by_key: dict[Key, list[Mention]] = defaultdict(list)
    for mention in mentions_in(text):
        if len(mention.words) <= MOST_WORDS:
            by_key[_key(mention)].append(mention)
    counts = {key: len(mentions) for key, mentions in by_key.items()}
    groups: dict[Key, list[Mention]] = defaultdict(list)
    for key, owner in _owners(counts).items():
        groups[owner] += by_key[key]
    ordinary_words = set(re.findall(r"\b[a-z]+\b", text))
    names = (_row(text, sorted(mentions), ordinary_words) for mentions in groups.values())
    ranked = sorted(filter(None, names), key=lambda name: (-name.mentions, name.name))
    return ranked[:MOST_NAMES]


def _key(mention: Mention) -> Key:
    """Gives a mention's words, with its title only where that makes it another person.

    Mrs. Hawkins is not Hawkins, unless her first name is given.
    """
    title = mention.title.lower().rstrip(".")
    is_other = title in clues.DISTINGUISHING_TITLES and len(mention.words) == 1
    words = tuple(word.lower() if word.lower() in PARTICLES else word for word in mention.words)
    return (mention.form,) if is_other else words


def _owners(counts: dict[Key, int]) -> dict[Key, Key]:
    """Maps each name to the longer one that it mostly stands in, or else to itself."""
    longer = _longer_names(counts)
    owners: dict[Key, Key] = {}
    for key in sorted(counts, key=lambda key: (len(key), len(key[0])), reverse=True):
        shares = Counter[Key]()
        for other in longer[key]:
            shares[owners[other]] += counts[other]
        best, count = shares.most_common(1)[0] if shares else (key, 0)
        owners[key] = best if count >= DOMINANT * shares.total() else key
    return owners


def _longer_names(counts: dict[Key, int]) -> dict[Key, list[Key]]:
    """Lists, for any name, those that begin or end with it, or have it as a pet name."""
    longer: dict[Key, list[Key]] = defaultdict(list)
    for key, count in counts.items():
        commonest_word = max(counts.get((word,), 0) for word in key)
        for size in range(1, len(key)):
            for part in {key[:size], key[-size:]}:
                # One chance meeting of two names does not make them one.
                if count > 1 or commonest_word <= max(MANY, counts.get(part, 0)):
                    longer[part].append(key)
    for key in counts:
        first_name = key[0]
        if clues.PET_NAME.fullmatch(first_name):
            longer[(first_name[:-1],)].append(key)  # Bill for Billy Bones
            longer[(first_name[:-2],)].append(key)  # Jim for Jimmy
    return longer


def _row(text: str, mentions: list[Mention], ordinary_words: set[str]) -> Name | None:
    """Makes a row of the cast from all of one name's mentions, or None if it is no name."""
    forms = Counter(mention.form for mention in mentions)
    usual, _ = forms.most_common(1)[0]
    if not (kind := _kind_of(text, mentions, usual, ordinary_words)):
        return None
    total = len(mentions)
    least = _least_uses(total)
    words = {each.form: {word[:COMPARED_LETTERS] for word in each.words} for each in mentions}
    fuller = [form for form in forms if forms[form] >= least and words[form] >= words[usual]]
    name = max(fuller or [usual], key=lambda form: (len(words[form]), forms[form]))
    aliases = []
    for form, count in forms.most_common():
        is_distinct = count >= least or " " in form or form.lower() not in ordinary_words
        is_chance = count == 1 and total > MANY and len(words[form]) != 1
        if form != name and is_distinct and not is_chance:
            aliases.append(form)
    return Name(name, aliases, kind, places=[(each.start, each.end) for each in mentions])


def _least_uses(mentions: int) -> int:
    """Gives how often a form must occur among so many mentions to be trusted."""
    if mentions <= FEW:
        return 1
    return 2 if mentions <= MANY else 3


def _kind_of(
    text: str, mentions: list[Mention], usual: str, ordinary_words: set[str]
) -> Kind | None:
    """Tells a person from a place, by the words around its mentions and by its `usual` form.

    It gives None for what only looks like a name, such as a nation's adjective or a kind of whale.
    """
    signs = _count_signs(text, mentions)
    total = len(mentions)
    is_person = signs["person"] >= max(1, total / 25, signs["place"] / 6)
    is_ordinary = all(word.lower() in ordinary_words for word in words_in(usual))
    is_species = is_ordinary and signs["kind"] > total / 20
    if not is_person and (is_species or clues.NATIONALITY.fullmatch(usual)):
        return None
    is_used_as_place = not is_person and max(signs["place"], signs["thing"]) > total / 3
    is_named_as_place = clues.PLACE_NAME.fullmatch(usual) and not signs["person"]
    is_named_after_someone = signs["named after"] > max(1, total / 2)
    return "place" if is_used_as_place or is_named_as_place or is_named_after_someone else "person"


def _count_signs(text: str, mentions: list[Mention]) -> Counter[str]:
    """Counts the mentions whose neighbouring words suggest each kind of name."""
    signs = Counter[str]()
    for mention in mentions:
        before = text[max(0, mention.start - LOOK_BACK) : mention.start]
        acts = clues.BEFORE_PERSON.search(before) or clues.AFTER_PERSON.match(text, mention.end)
        # As in "the Admiral Benbow", which is an inn.
        is_named_after = mention.title and clues.BEFORE_THING.search(before.rstrip("“\"‘'*_"))
        if acts or (mention.title and not is_named_after):
            signs["person"] += 1
        if is_named_after:
            signs["named after"] += 1
        if clues.BEFORE_PLACE.search(before):
            signs["place"] += 1
        if clues.BEFORE_THING.search(before):
            signs["thing"] += 1
        if clues.BEFORE_KIND.search(before):
            signs["kind"] += 1
    return signs
