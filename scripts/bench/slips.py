"""Plants slips of six kinds in a novel. It shares no list or rule with the proofreader.

Words that sound alike come from the CMU Pronouncing Dictionary, and a slip of the finger is any
that makes another word of the novel.
"""

import io
import json
import re
import tarfile
from collections import Counter, defaultdict
from random import Random
from typing import NamedTuple

from bench.workshop import CACHE, once
from taleloom.app.language.dictionaries import package_bytes

KINDS = ("sound", "key", "form", "missing", "doubled", "quote")
APART = 120  # characters between two slips, at least
WORD = re.compile(r"(?<![\w’'-])[^\W\d_]+(?:['’][^\W\d_]+)*(?![\w’'-])")
# The letters on each side of a key, and those above and below it.
NEAR_KEYS = dict(
    pair.split(":")
    for pair in """a:qwsz b:vghn c:xdfv d:serfcx e:wsdr f:drtgvc g:ftyhbv h:gyujnb i:ujko j:huikmn
    k:jiolm l:kop m:njk n:bhjm o:iklp p:ol q:wa r:edft s:awedxz t:rfgy u:yhji v:cfgb w:qase x:zsdc
    y:tghu z:asx""".split()  # noqa: SIM905
)
SMALL_WORDS = {
    "en": "the a to of in and was had it he she be at for with on is have",
    "fr": "le la les de à un une et que il elle en dans pas ne est du",
}
ENDINGS = {
    "en": [("s", ""), ("", "s"), ("ed", ""), ("ed", "e"), ("ing", "ed"), ("ed", "ing"), ("ly", "")],
    "fr": [("s", ""), ("", "s"), ("é", "er"), ("er", "é"), ("aient", "ait"), ("ée", "é")],
}
PAIRS = {"en": "was:were is:are has:have a:an did:done saw:seen took:taken went:gone", "fr": ""}
SOUNDS = {"fr": "a:à ou:où et:est ces:ses son:sont on:ont se:ce la:là mais:mes sa:ça peu:peut"}


class Planted(NamedTuple):
    """A slip at characters [start, end) of the spoilt text, and the words that belong there."""

    start: int
    end: int
    right: str
    kind: str


class Planter:
    """Makes slips that are words of a novel."""

    def __init__(self, novel: str, language: str, seed: int) -> None:
        self._language = language
        self._chance = Random(seed)
        counts = Counter(WORD.findall(novel))
        self._words = {word for word, count in counts.items() if count > 1 and word.islower()}
        self._pairs = _both_ways(PAIRS[language])
        self._sounds = (
            _homophones(self._words) if language == "en" else _both_ways(SOUNDS[language])
        )

    def planted(self, text: str, count: int) -> tuple[str, list[Planted]]:
        """Gives a text with up to so many slips, as many of each kind, and where they are."""
        places = {kind: self._places(text, kind) for kind in KINDS}
        chosen: list[tuple[int, int, str, str]] = []
        for kind in KINDS * (count // len(KINDS)):
            while places[kind]:
                start, end, wrong = places[kind].pop()
                is_alone = all(abs(start - other[0]) > APART for other in chosen)
                in_line = (
                    each for each in chosen if "\n" not in text[slice(*sorted([start, each[0]]))]
                )
                if is_alone and not (kind == "quote" and any(each[3] == kind for each in in_line)):
                    chosen.append((start, end, wrong, kind))
                    break
        spoilt = ""
        done = 0
        slips = []
        for start, end, wrong, kind in sorted(chosen):
            spoilt += text[done:start]
            slips.append(Planted(len(spoilt), len(spoilt) + len(wrong), text[start:end], kind))
            spoilt += wrong
            done = end
        return spoilt + text[done:], slips

    def _places(self, text: str, kind: str) -> list[tuple[int, int, str]]:
        """Lists in random order the ranges that could get a slip, each with its wrong text."""
        places = []
        if kind == "quote":
            places = [(*mark.span(), "") for mark in re.finditer('["“”]|«\\s?|\\s?»', text)]
        for word in WORD.finditer(text) if kind != "quote" else []:
            if kind == "missing":
                is_small = word[0] in SMALL_WORDS[self._language].split()
                if is_small and text[word.start() - 1] + text[word.end() :][:1] == "  ":
                    places.append((word.start(), word.end() + 1, ""))
            elif word[0].islower() and (wrong := sorted(self._wrong(word[0], kind) - {word[0]})):
                places.append((*word.span(), self._chance.choice(wrong)))
        self._chance.shuffle(places)
        # So that "the" and "to" do not make up most of them.
        seen = Counter[str]()
        for place in list(places):
            seen[text[place[0] : place[1]]] += 1
            if kind in ("sound", "key", "form") and seen[text[place[0] : place[1]]] > 8:
                places.remove(place)
        return places

    def _wrong(self, word: str, kind: str) -> set[str]:
        """Gives the slips of one kind that could be made of a word."""
        if kind == "doubled":
            return {f"{word} {word}"}
        if kind == "sound":
            return self._sounds.get(word, set())
        if kind == "form":
            stems = [
                (word.removesuffix(old), new)
                for old, new in ENDINGS[self._language]
                if word.endswith(old)
            ]
            forms = {stem + new for stem, new in stems if len(stem) > 3}
            return (forms | self._pairs.get(word, set())) & self._words
        slips = set()
        for at, letter in enumerate(word):
            head, tail = word[:at], word[at + 1 :]
            slips |= {head + tail, head + tail[:1] + letter + tail[1:]}
            for near in NEAR_KEYS.get(letter, ""):
                slips |= {head + near + tail, head + letter + near + tail}
        return {slip for slip in slips & self._words if len(slip) > 1}


def _both_ways(pairs: str) -> dict[str, set[str]]:
    """Reads pairs of words, each of which may be put for the other."""
    listed = [pair.split(":") for pair in pairs.split()]
    return {word: {other} for pair in listed for word, other in [pair, pair[::-1]]}


def _homophones(words: set[str]) -> dict[str, set[str]]:
    """Gives, for each of some words, those of them that sound the same."""
    archive = once(
        CACHE / "cmudict.tgz",
        lambda out: out.write_bytes(package_bytes("cmu-pronouncing-dictionary", "2.0.0")),
    )
    with tarfile.open(fileobj=io.BytesIO(archive.read_bytes())) as package:
        file = package.extractfile("package/index.json")
        assert file
        sounds = json.load(file)
    alike = defaultdict(set)
    for word in words:
        if sound := sounds.get(word.replace("’", "'")):
            alike[sound].add(word)
    return {word: group for group in alike.values() for word in group}
