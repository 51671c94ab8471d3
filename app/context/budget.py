"""Which parts a context has room for, while the story keeps its share."""

from dataclasses import dataclass, field, replace

from taleloom.app.context import sources
from taleloom.app.context.directions import directions
from taleloom.app.context.excerpt import Excerpt
from taleloom.app.context.parts import Part, RecallQuery
from taleloom.app.context.prompt_encoder import PromptEncoder
from taleloom.app.story.content.pictures import without_marks
from taleloom.backends.system.errors import TaleloomError

STORY_SHARE = 1 / 3  # of what memory leaves, which nothing else may take
LEAST_STORY_TOKENS = 8
SYNOPSES_SHARE = 0.15  # of the budget, at most
RECALL_SHARE = 0.25  # likewise
REQUIRED = {
    "memory": "Memory",
    "following": "The following text",
    "plan": "The scene's plan",
    "beat": "The beat",
}


@dataclass
class Chosen:
    """The parts that a context has besides the story, by where they go."""

    head: list[Part] = field(default_factory=list)  # before the story
    insertions: list[Part] = field(default_factory=list)  # near its end
    recalled: list[Part] = field(default_factory=list)  # nearer still
    directions: list[Part] = field(default_factory=list)
    left_out: list[Part] = field(default_factory=list)


class Budget:
    """Shares out a context's tokens among the parts that want them.

    Memory and directions come first, then notes, premise and style, then lore by priority. What is
    left goes to the book before the text in view.
    """

    def __init__(
        self, encoder: PromptEncoder, excerpt: Excerpt, *, tokens: int, frame: int, in_chat: bool
    ) -> None:
        """Sets the room for a context.

        Of the `tokens`, so many are taken by the `frame` around the text.
        """
        self.tokens = tokens
        self.in_chat = in_chat  # the directions are a message
        self.chosen = Chosen()
        self._encoder = encoder
        self._excerpt = excerpt
        self._room = tokens - frame
        self._choose()

    def _choose(self) -> None:
        """Takes room for each part in the order of its importance, and sets the story's aside."""
        excerpt = self._excerpt
        chosen = self.chosen
        memory = [self._require(self._as_line(part)) for part in sources.memory(excerpt)]
        for part in directions(excerpt, self.in_chat):
            counted = self._counted(part) if self.in_chat else self._as_line(part)
            chosen.directions.append(self._require(counted))
        # A byte is never more than one token.
        whole = len(excerpt.text.encode(errors="replace")) + self._encoder.picture_cost(
            excerpt.text
        )
        self._room -= min(whole + 2, max(LEAST_STORY_TOKENS, int(self._room * STORY_SHARE)))
        notes = self._admit(sources.near_the_end(excerpt))
        chosen.head = self._admit(sources.about_the_book(excerpt)) + memory
        for part, is_constant in sources.lore(excerpt):
            if is_constant:
                chosen.head += self._admit([part])
            else:
                chosen.insertions += self._admit([part])
        chosen.insertions += notes

    def frame_as_fiction(self) -> None:
        """Says that a very short story is fiction, where no other part says what the text is."""
        if not self.chosen.head and not self.chosen.insertions:
            parts = map(self._as_line, sources.fiction(self._excerpt))
            self.chosen.head = [part for part in parts if part.tokens <= self._room]

    def with_earlier(self, in_view_from: int) -> Chosen:
        """Gives the chosen parts, with synopses and recall of the book before a place."""
        if not in_view_from and not self._excerpt.is_sequel:
            return self.chosen
        excerpt = self._excerpt
        query = RecallQuery(
            text=excerpt.text,
            directions="\n".join(filter(None, [excerpt.beat, excerpt.following])),
            in_view_from=in_view_from,
            room=min(int(self.tokens * SYNOPSES_SHARE), self._room // 2),
            count=self._count,
        )
        synopses = excerpt.synopses.parts(query) if excerpt.synopses else []
        room = self._room - sum(part.tokens for part in synopses)
        room = min(int(self.tokens * RECALL_SHARE), room)
        found = excerpt.recall.parts(replace(query, room=room)) if excerpt.recall else []
        recalled = []
        left_out = list(self.chosen.left_out)
        for part in found:
            if part.tokens <= room:
                recalled.append(part)
                room -= part.tokens
            else:
                left_out.append(part)
        recalled.reverse()  # the likeliest to matter is nearest to the end
        head = self.chosen.head + synopses
        return replace(self.chosen, head=head, recalled=recalled, left_out=left_out)

    def _require(self, part: Part) -> Part:
        """Takes room for a counted part that must be read, or raises if there is too little."""
        if part.tokens + LEAST_STORY_TOKENS > self._room:
            name = REQUIRED[part.kind]
            is_estimate = part.tokens > 2 * self.tokens
            size = f"about {part.tokens:,}" if is_estimate else f"{part.tokens:,}"
            raise TaleloomError(
                f"{name} takes {size} tokens, but there is room for only "
                f"{max(0, self._room - LEAST_STORY_TOKENS):,}. "
                "Shorten it or raise the context limit."
            )
        self._room -= part.tokens
        return part

    def _admit(self, wanted: list[Part]) -> list[Part]:
        """Takes room for the parts that fit, and gives those. The others are noted as left out."""
        admitted = []
        for part in map(self._as_line, wanted):
            if part.tokens <= self._room:
                admitted.append(part)
                self._room -= part.tokens
            else:
                self.chosen.left_out.append(replace(part, text=without_marks(part.text)))
        return admitted

    def _as_line(self, part: Part) -> Part:
        """Gives a part that ends in a line break, with its tokens counted."""
        text = part.text if part.text.endswith("\n") else part.text + "\n"
        return replace(part, text=text, tokens=self._count(text))

    def _counted(self, part: Part) -> Part:
        """Gives a part as it is, with its tokens counted."""
        return replace(part, tokens=self._count(part.text))

    def _count(self, text: str) -> int:
        """Counts a text's tokens, or estimates them if they are far more than the budget."""
        return self._encoder.count(text, self.tokens)
