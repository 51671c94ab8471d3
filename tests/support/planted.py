"""A random book with marked words in every kind of place, and a server that records its prompts."""

import json
import re
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import count
from random import Random

from taleloom.app.recall.marks import mark_passage
from taleloom.app.story.editing import rearranging
from taleloom.app.story.editing.plans import card_plan
from taleloom.app.story.notes import comments, noting
from taleloom.app.story.outline.cards import Card
from taleloom.app.story.outline.entries import all_of
from taleloom.app.story.story import Story
from taleloom.app.writing.asking.synopses import Summariser, keep_synopsis
from tests.support.servers import FakeVllm, connect

MARK = re.compile(r"zq\d+x")
ANSWER = '1. "Dawn": Odile rows out to the bar.\n2. "Dusk": Odile rows home again.\n'
TEMPLATE = "{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}assistant:"
PLACES = ["first", "last", "nested", "part"]

FEEDING_SCRIPT = """
local script = {}
function script.inmod()
    local seen = kobold.submission .. kobold.worldinfo:compute_context()
    for chunk in kobold.story:forward_iter() do seen = seen .. chunk.content end
    local marks = {}
    for mark in seen:gmatch("zq%d+x") do table.insert(marks, mark) end
    kobold.encode(table.concat(marks, " "))
end
return script
"""


def marks_in(text):
    """Gives the marked words of a text."""
    return set(MARK.findall(text))


class Recorder(FakeVllm):
    """A server that tells which marked words it has been sent, as text or as tokens."""

    def __init__(self, folder):
        super().__init__(folder)
        self.text = ANSWER
        self.tokenizer.chat_template = TEMPLATE

    def stream(self, body):
        self._prompt = None  # each answer starts at its beginning
        return super().stream(body)

    def take_marks(self):
        """Gives those since it was last asked."""
        bodies = [body for _, body, _ in self.exchanges if body]
        self.exchanges = []
        lists = (body.get(key) for body in bodies for key in ["prompt", "tokens"])
        spelled = [self.tokenizer.decode(ids) for ids in lists if isinstance(ids, list)]
        return marks_in(json.dumps(bodies) + " ".join(spelled))


@dataclass(eq=False)
class Item:
    """A part, a chapter or a scene, as the test knows it."""

    line: str
    body: str = ""
    inner: list = field(default_factory=list)
    outer: "Item | None" = None
    card: Card = field(default_factory=Card)
    left_out: bool = False

    @property
    def is_out(self):
        return self.left_out or bool(self.outer and self.outer.is_out)

    @property
    def marks(self):
        return marks_in(self.line + self.body + self.card.stored)

    @property
    def first_words(self):
        return self.body.partition(" saw")[0]

    @property
    def last_words(self):
        return self.body[self.body.rindex("zq") :]

    @property
    def own_marks(self):
        """What asking for this scene may show. A chapter's only scene comes with its heading."""
        is_lone = len(self.outer.inner) == 1
        return self.marks | (marks_in(self.outer.line) if is_lone else set())

    def add(self, item):
        item.outer = self
        self.inner.append(item)
        return item


class Planted:
    """Writes the book to a file. `secrets` has the words that must reach nobody."""

    def __init__(self, path, seed, server):
        self.path = path
        self._random = Random(seed)
        self._numbers = count(100)
        self.items = list(self._invent())
        self.scenes = [item for item in self.items if item.body]
        self._choose_left_out(PLACES[seed % len(PLACES)])
        self.secrets = {mark for item in self.items if item.is_out for mark in item.marks}
        self.kept = [scene for scene in self.scenes if not scene.is_out]
        self.cut = [scene for scene in self.scenes if scene.is_out]
        shown = (item.line + " " + item.body for item in self.items if not item.is_out)
        self.printed = marks_in(" ".join(shown))
        with closing(Story(path)) as story:
            self._write(story, server)
        server.take_marks()

    def number_of(self, scene):
        """Gives its number in the outline, such as 3.2."""
        headed = [item for item in self.items if not item.body]
        return f"{headed.index(scene.outer) + 1}.{scene.outer.inner.index(scene) + 1}"

    def _mark(self):
        return f"zq{next(self._numbers)}x"

    def _invent(self):
        random = self._random
        for _ in range(3):
            part = Item(f"# Tide {self._mark()}")
            yield part
            for _ in range(random.randint(1, 2)):
                chapter = part.add(Item(f"## Fog {self._mark()}", card=self._card()))
                yield chapter
                for index in range(random.randint(1, 3)):
                    card = replace(self._card(), point_of_view=self._mark(), beats=self._mark())
                    line = "* * *" if index else ""
                    yield chapter.add(Item(line, self._body(), card=card))

    def _card(self):
        return Card(f"Odile finds {self._mark()}." if self._random.random() < 0.4 else "")

    def _body(self):
        first = f"At {self._mark()} saw the keeper that Odile was a pilot of {self._mark()}."
        rest = "The rain came over the harbour wall all night. " * self._random.randint(1, 6)
        return f"{first}\n\n{rest}Then Odile lit the lantern by {self._mark()} again."

    def _choose_left_out(self, place):
        random = self._random
        parts = [item for item in self.items if not item.outer]
        spared = random.choice(random.choice(parts[1].inner).inner)
        scene = {"first": self.scenes[0], "last": self.scenes[-1]}.get(place)
        if scene:
            chosen = [random.choice([scene, scene.outer, scene.outer, scene.outer.outer])]
        elif place == "nested":
            chosen = [parts[0], parts[0].inner[0], parts[0].inner[0].inner[-1], self.scenes[-1]]
        else:
            chosen = [random.choice([parts[0], parts[2]])]
        chosen += random.sample(self.scenes, 2)
        for item in chosen:
            item.left_out = item is not spared

    def _write(self, story, server):
        lines = (text for item in self.items for text in [item.line, item.body] if text)
        story.type(0, 0, "\n\n".join(lines))
        noting.change_notes(story, replace(story.notes, premise="A pilot comes home."))
        for index, item in enumerate(self.items):
            rearranging.set_card(story, self._entry(story, index), item.card)
        self._summarise(story, server)
        for scene in self.scenes:
            at = story.text.index(scene.first_words)
            self._annotate(story, scene, at, at + len(scene.first_words))
        self.secrets.add(research := self._mark())
        noting.change_research(story, None, f"Odile was a pilot of {research}.")
        for index in (index for index, item in enumerate(self.items) if item.left_out):
            entry = self._entry(story, index)
            card = replace(entry.card, left_out=True)
            if self._random.random() < 0.5:
                rearranging.set_card(story, entry, card)
            else:  # as in a story of format 2, where the synopses around it are still there
                story.add_step("card", *card_plan(story, entry, card))

    def _entry(self, story, index):
        return list(all_of(story.entries()))[index]

    def _annotate(self, story, scene, start, end):
        words = self._mark()
        if self._random.random() < 0.6:
            comments.add_comment(story, start, end, words)
            self.secrets.add(words)
        else:
            comments.add_comment(story, start, end, words, kind="footnote")
            (self.secrets if scene.is_out else self.printed).add(words)
        if self._random.random() < 0.3:
            mark_passage(story, start, end, "pinned")

    def _summarise(self, story, server):
        """The model's synopses repeat every marked word of what they were written from."""
        loaded = connect(server.address)

        def repeat(request):
            prompt = server.tokenizer.decode(request.prompt.tokens)
            return " ".join(["Odile meets", *MARK.findall(prompt)]) + "."

        for synopsis in list(Summariser(story).write(loaded, repeat)):
            assert keep_synopsis(story, synopsis)
