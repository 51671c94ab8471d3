"""Compares the words of a source with those that its import holds."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import is_dataclass
from itertools import chain, groupby, pairwise
from typing import NamedTuple

import regex

from taleloom.app.formats.read.cancelling import stop_if_cancelled
from taleloom.app.formats.read.imported import Imported
from taleloom.app.text.styled import spans_of
from taleloom.backends.system.errors import TaleloomError

KEPT_AS = "paragraphs with words that were not imported"
FEWEST_REFUSED = 25  # missing words. Fewer are no book, and are soon copied from the report
LONGEST_WORD = 60  # letters, past which none is tried as two words run together
MOST_PIECES = 4  # that a word may be cut into by markup

# Figures are not compared, since lists, notes and pages are numbered anew.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_WORD = regex.compile(rf"(?V1)[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]+|[\p{{L}}&&[{_UNSPACED}]]")
_ASCII_WORD = re.compile("[A-Za-z]+")
_WITHIN_WORDS = re.compile("[\xad\u200b-\u200f\u2060\ufeff]")

Words = tuple[str, ...]  # of one line, in small letters


class _Line(NamedTuple):
    """A line of the source, as it was typed and as it is compared."""

    text: str
    words: Words


class _Lost(NamedTuple):
    """A word that did not arrive."""

    line: str
    position: int  # among the line's words


def check_complete(imported: Imported) -> None:
    """Names and keeps the words that the import lacks, or refuses it if they are most of them."""
    source = Counter(_lines(imported.source.texts))
    arrived = Counter(_lines(_texts_in(imported)))
    # Most lines arrive as they were. Only the others are taken apart.
    changed = {line: _words(line) for line in source if line not in arrived}
    if not changed:
        return
    may_repeat = imported.source.repeats_itself
    candidates = arrived if may_repeat else arrived - source
    others = Counter[Words]()
    for line, count in candidates.items():
        others[_words(line)] += count
    unmatched = []
    for line, words in changed.items():
        if words not in others:
            times = 1 if may_repeat else source[line]
            unmatched += [_Line(line, words)] * times
    if not may_repeat:
        others -= Counter({words: source[line] for line, words in changed.items()})
    missing = _missing(unmatched, list(others.elements()), may_repeat)
    if missing:
        _refuse_if_most(missing, source)
        _report(missing, imported)


def _refuse_if_most(missing: list[_Lost], source: Counter[str]) -> None:
    """Refuses an import that lacks more than half of the source's words, unless they are few."""
    total = sum(len(_words(line)) * count for line, count in source.items())
    if len(missing) >= FEWEST_REFUSED and 2 * len(missing) > total:
        example = " ".join(missing[0].line.split())[:60]
        raise TaleloomError(
            f"only {total - len(missing):,} of its {total:,} words could be read. Among the rest "
            f"is “{example}”. Have the program that made it save or compile it as one .docx, "
            "RTF or text file, and open that."
        )


def _lines(texts: Iterable[str]) -> Iterator[str]:
    """Gives the lines of all the texts, without the space around them."""
    for text in texts:
        stop_if_cancelled()
        yield from filter(None, map(str.strip, text.split("\n")))


def _typed_words(line: str) -> list[str]:
    """Gives the words of a line. In scripts without spaces, each letter counts as one."""
    if line.isascii():
        return _ASCII_WORD.findall(line)
    return _WORD.findall(_WITHIN_WORDS.sub("", line))


def _words(line: str) -> Words:
    """Gives the words of a line as they are compared."""
    stop_if_cancelled()
    return tuple(map(str.casefold, _typed_words(line)))


def _texts_in(imported: Imported) -> Iterator[str]:
    """Gives all that will be in the story or in its report."""
    story = [
        imported.title,
        imported.author,
        imported.pieces,
        imported.branches,
        imported.opening,
        imported.research,
        imported.deleted,
    ]
    beside_it = [
        imported.notes,
        imported.settings,
        imported.lore,
        imported.presets,
        imported.stored,
    ]
    return _strings([story, beside_it, imported.kept])


def _strings(value: object) -> Iterator[str]:
    """Gives every string within a value, with the words of its comments and cards."""
    if isinstance(value, str):
        yield value
        for span in spans_of(value):
            is_json = span.value.startswith("{")  # as for a card
            yield span.value.replace("\\n", "\n").replace("\\t", " ") if is_json else span.value
    elif isinstance(value, dict):
        yield from _strings(list(value.values()))
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from _strings(inner)
    elif is_dataclass(value):
        yield from _strings(list(vars(value).values()))


def _missing(source: list[_Line], arrived: list[Words], may_repeat: bool) -> list[_Lost]:
    """Finds the words that the source has more often than the import, in the source's order."""
    wanted = _counted(line.words for line in source)
    held = _counted(arrived)
    lacking = wanted - held
    if may_repeat:
        lacking = Counter({word: count for word, count in lacking.items() if word not in held})
    if not lacking:
        return []
    spare = held if may_repeat else held - wanted
    # A drop capital may be a line of its own, and a sign from a font of symbols may be a letter.
    after_initials = {rest for word in spare for rest in (word[1:], word[1:-1])}
    pairs = {pair for words in arrived for pair in _pairs_with(lacking, words)}
    # Of a word's places, the lost ones are those where its neighbours are strangers to it.
    # So the places are sorted by how many of their two neighbours it has in the import too.
    suspects: list[list[tuple[int, int]]] = [[], [], []]
    for order, line in enumerate(source):
        stop_if_cancelled()
        padded = ("", *line.words, "")
        for index, word in enumerate(line.words):
            if word not in lacking:
                continue
            follows_initial = index == 0 and word in after_initials
            if follows_initial or _is_spaced_otherwise(line.words, index, spare):
                lacking[word] -= 1
                continue
            neighbours = [(padded[index], word), (word, padded[index + 2])]
            familiar = sum(pair in pairs for pair in neighbours)
            suspects[familiar].append((order, index))
    lost = []
    for order, index in chain.from_iterable(suspects):
        word = source[order].words[index]
        if lacking[word] > 0:
            lacking[word] -= 1
            lost.append((order, index))
    return list(_without_signs(source, sorted(lost)))


def _without_signs(source: list[_Line], lost: list[tuple[int, int]]) -> Iterator[_Lost]:
    """Gives the places of the lost words, but for lines that have lost only single letters."""
    for order, group in groupby(lost, key=lambda each: each[0]):
        line, words = source[order]
        indexes = [index for _, index in group]
        if not all(_is_sign(words[index]) for index in indexes):
            yield from (_Lost(line, index) for index in indexes)


def _counted(lines: Iterable[Words]) -> Counter[str]:
    """Counts how often each word occurs."""
    counts = Counter[str]()
    for words in lines:
        stop_if_cancelled()
        counts.update(words)
    return counts


def _pairs_with(chosen: Counter[str], words: Words) -> Iterator[tuple[str, str]]:
    """Gives the neighbours of which one is a chosen word. A line's ends count as empty words."""
    stop_if_cancelled()
    return (pair for pair in pairwise(("", *words, "")) if pair[0] in chosen or pair[1] in chosen)


def _is_spaced_otherwise(words: Words, index: int, spare: Counter[str]) -> bool:
    """Tells whether a word arrived joined to its neighbours, or as two words."""
    word = words[index]
    for start in range(max(0, index - MOST_PIECES + 1), index + 1):
        for end in range(max(index + 1, start + 2), min(start + MOST_PIECES, len(words)) + 1):
            if "".join(words[start:end]) in spare:
                return True
    halves = ((word[:at], word[at:]) for at in range(1, min(len(word), LONGEST_WORD)))
    return any(first in spare and second in spare for first, second in halves)


def _is_sign(word: str) -> bool:
    """Tells whether a word is a single letter: an initial, an ornament or the sign of a note."""
    return len(word) == 1 and (word.islower() or not word.isalpha())


def _report(missing: list[_Lost], imported: Imported) -> None:
    """Names each run of missing words, and keeps the paragraphs that they stood in."""
    message = f"Words that were not imported ({len(missing):,}), kept with their paragraphs"
    lines = []
    for line, lost_words in groupby(missing, key=lambda lost: lost.line):
        lines.append(line)
        typed = _typed_words(line)
        for run in _consecutive(lost.position for lost in lost_words):
            imported.warn(message, " ".join(typed[position] for position in run))
    imported.kept[KEPT_AS] = "\n\n".join(lines)


def _consecutive(numbers: Iterable[int]) -> list[list[int]]:
    """Groups numbers into runs in which each is one more than the last."""
    runs: list[list[int]] = []
    for number in numbers:
        if not runs or number != runs[-1][-1] + 1:
            runs.append([])
        runs[-1].append(number)
    return runs
