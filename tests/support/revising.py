"""Random books, and random revisions of them whose outcome is known without any comparing."""

from dataclasses import dataclass, field
from itertools import count

from taleloom.app.story.merging.three_way import ThreeWay
from taleloom.app.story.suggestions.listing import suggestions_of
from taleloom.app.story.suggestions.proposing import propose

COMMON = ["the", "and", "she", "was", "of", "to", "a", "he", "in", "it"]


class Vocabulary:
    """Gives words that occur once, among a few that occur everywhere."""

    def __init__(self, chance):
        self._chance = chance
        self._numbers = count()

    def new(self, prefix):
        return f"{prefix}{next(self._numbers)}"

    def paragraph(self, prefix, least=24):
        words = []
        for _ in range(self._chance.randint(least // 2, least)):
            words += [self.new(prefix), self._chance.choice(COMMON)]
        return [*words, self.new(prefix) + "."]


@dataclass
class Revision:
    """What one side does to a book, which is a list of paragraphs, each a list of words."""

    words: dict = field(default_factory=dict)  # by paragraph and word: what stands in its place
    added: dict = field(default_factory=dict)  # by the paragraph that it follows
    deleted: set = field(default_factory=set)
    move: tuple | None = None  # a paragraph, and the one that it is to follow, or -1

    def paragraphs(self):
        return {index for index, _ in self.words} | self.deleted | set(self.added)


def revision(chance, book, vocabulary, prefix, places, paragraphs):
    """Changes some of these places of words, and adds, deletes and moves among these paragraphs."""
    made = Revision()
    for index, at in chance.sample(places, chance.randint(0, len(places) // 2)):
        old = book[index][at]
        new = vocabulary.new(prefix)
        choices = [[new], [], [old, new], [new, old], [old + ","], [old, "\n\n" + new]]
        made.words[index, at] = chance.choice(choices)
    paragraphs = chance.sample(paragraphs, len(paragraphs))
    if chance.random() < 0.5:
        made.deleted.add(paragraphs.pop())
    if chance.random() < 0.5:
        made.added[paragraphs.pop()] = vocabulary.paragraph(prefix, least=4)
    if chance.random() < 0.7:
        source, after = paragraphs.pop(), chance.choice([paragraphs.pop(), -1])
        if abs(source - after) > 3:  # of two neighbours that swap, either may have moved
            made.move = (source, after)
    return made


def revised(book, *revisions):
    """Gives the text of a book after some revisions."""
    order = list(range(len(book)))
    for each in revisions:
        if each.move:
            source, after = each.move
            order.remove(source)
            order.insert(order.index(after) + 1 if after >= 0 else 0, source)
    paragraphs = []
    for index in order:
        words = [[word] for word in book[index]]
        for each in revisions:
            words = [each.words.get((index, at), own) for at, own in enumerate(words)]
        if not any(index in each.deleted for each in revisions):
            paragraphs.append([word for own in words for word in own])
        paragraphs += [each.added[index] for each in revisions if index in each.added]
    return "\n\n".join(map(" ".join, paragraphs)).replace(" \n", "\n")


def scribbled(chance, text, vocabulary, prefix):
    """Edits a text anywhere, with no care for another side: in words, across lines, by moves."""
    for _ in range(chance.randint(0, 8)):
        start = chance.randrange(len(text) + 1)
        end = min(len(text), start + chance.choice([0, 1, 5, 30, 400]))
        start = text.rfind(" ", 0, start) + 1 if chance.random() < 0.8 else start
        new = f"{vocabulary.new(prefix)} "
        kind = chance.randrange(6)
        if kind == 0:
            rest = text[:start] + text[end:]
            to = rest.rfind(" ", 0, chance.randrange(len(rest) + 1)) + 1
            text = rest[:to] + text[start:end] + rest[to:]
        elif kind == 1:
            paragraphs = text.split("\n\n")
            taken = paragraphs.pop(chance.randrange(len(paragraphs)))
            paragraphs.insert(chance.randint(0, len(paragraphs)), taken)
            text = "\n\n".join(paragraphs)
        else:
            text = text[:start] + ["", new, f"{new}\n\n", "\n\n"][kind - 2] + text[end:]
    paragraphs = (" ".join(each.split()) for each in text.split("\n\n"))
    return "\n\n".join(filter(None, paragraphs)) or "Nothing."


def merged_into(story, base, theirs, author="Ed"):
    """Merges a reader's text into a story, and gives the open suggestions."""
    mine = story.passages.styled(0, story.length)
    propose(story, ThreeWay(base, mine, theirs).changes(author))
    return suggestions_of(story)
