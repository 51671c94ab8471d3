"""What goes into the generation loop, what comes out, and where hooks meet it."""

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from taleloom.app.generation.probabilities import TokenProbabilities
from taleloom.app.generation.quotations import Quotations
from taleloom.app.settings.groups import GenerationSettings
from taleloom.backends.interface.model import AnyModel, Floats, Prompt
from taleloom.backends.system.errors import TaleloomError

Finish = Literal["length", "eos", "stop", "line", "stopped", "halted", "banned", "full"]
EARLY_ENDS: dict[Finish | None, str] = {
    "banned": "A passage ended early: every token was banned.",
    "full": "A passage ended early: the KV cache is full. Ask for fewer alternatives or tokens.",
}


@dataclass
class Completion:
    """One alternative. `tokens` never holds EOS; its last may run past a `text` that was cut."""

    index: int
    text: str = ""
    tokens: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)  # the text's length after each token
    finish: Finish | None = None


@dataclass(frozen=True)
class Verdict:
    """A stopper's word on a passage. Text from `keep` on is cut if it finishes, else held back."""

    finish: Finish | None = None
    keep: int | None = None


Stopper = Callable[[Completion], Verdict | None]
"""Asked about each passage on its own: after every token, and before every step."""


@dataclass
class HookStep:
    """What a hook sees before each token, with a row for each alternative.

    Finished rows are padded: zeros in `logits`, EOS in `generated`.
    """

    logits: Floats  # before bans and samplers; a hook may change them
    generated: list[list[int]]  # a hook may replace tokens, even those that have been shown
    prompt: Prompt  # a hook may set another; the passages go on after it from the next token
    halt: bool = False  # a hook may set it, to end every passage after this token
    stopped_rows: set[int] = field(default_factory=set)  # the same for single alternatives
    settings: GenerationSettings | None = None  # a hook may set others, from this token on


def padded_rows(passages: list[Completion], eos_ids: Iterable[int]) -> list[list[int]]:
    """Gives the passages' tokens, padded with EOS to one length."""
    width = max(len(p.tokens) for p in passages)
    padding = [min(eos_ids, default=0)]
    return [p.tokens + padding * (width - len(p.tokens)) for p in passages]


Hook = Callable[[HookStep], None]


class Guidance(Protocol):
    """Steers a passage by what the model would write after another prompt. A server has none."""

    contrast: Prompt  # no longer than the request's own, and ending alike

    def is_needed(self, passage: str) -> bool:
        """Tells whether a passage with this text is still to be steered."""

    def steer(self, passage: str, logits: Floats, contrast: Floats) -> None:
        """Changes `logits` in place, given those after the other prompt."""


class Ban(Protocol):
    """Finds what a passage may not hold. The passage is written again from where that begins."""

    def find(self, text: str, checked: int) -> int | None:
        """Finds where the first such thing begins, given that `checked` characters hold none."""

    def find_opening(self, text: str) -> int:
        """Finds from where on the text could still become such a thing, or gives its length."""


class Voice(Protocol):
    """Moves a model's choice of words towards a writer's."""

    def correct(self, logits: Floats, last_token: int) -> None:
        """Changes the logits that follow a token, in place."""

    def strongest(self, model: AnyModel) -> dict[int, float]:
        """Gives the largest changes as biases of a server's tokens, the largest first."""


@dataclass(frozen=True)
class Syntax:
    """What a whole passage must be, in another program's notation."""

    notation: Literal["gbnf", "json_schema"]
    source: str


@dataclass(frozen=True)
class Request:
    """A prompt, with all that decides how the passages after it are written."""

    prompt: Prompt
    settings: GenerationSettings
    hooks: Sequence[Hook] = ()
    stoppers: Sequence[Stopper] = ()  # besides those that the settings imply
    space_typed: bool = False  # the text ends in a space that the prompt leaves out
    blank_page: bool = False  # there is no text yet, so no space can belong before the first word
    explained: bool = False  # note what else the model considered at each token
    banned_opening: str = ""  # a passage may not begin with this
    heals: bool = False  # the prompt's text may end inside a token
    is_answer: bool = (
        False  # to an instruction: it ends with the model's turn, and may not be empty
    )
    guidance: Guidance | None = None
    unguided: int = 0  # so many of the first alternatives do without the guidance
    grammar: str | Syntax = ""  # a text is a regular expression; a server is held to neither
    quoted: range = range(0)  # tokens of the prompt that a passage may begin by repeating
    unpenalised: range = range(0)  # tokens of the prompt, after those, that it may repeat freely
    preambles: tuple[str, ...] = ()  # more that a passage may not begin with
    banned_signs: str = ""  # no token with one of these characters is written
    bans: tuple[Ban, ...] = ()  # besides the phrases of the settings
    slips: Ban | None = None  # it gives way if the model insists
    quotations: Quotations | None = None  # with these, a passage closes its speech
    may_end: Callable[[str], bool] | None = None  # whether a text may be followed by a banned EOS
    voice_id: str = ""  # of the story whose voice it is to have, if that has been learnt
    voice: Voice | None = None
    in_background: bool = False  # it goes on only while no other request does
    reads_only: bool = False  # the prompt goes into the cache, and nothing is written

    def random_for(self, alternative: int) -> random.Random:
        """Gives an alternative's random numbers, which the seed fixes if there is one."""
        seed = self.settings.seed
        return random.Random(None if seed is None else f"{seed}/{alternative}")

    def check_room(self, prompt: Prompt, context_limit: int) -> None:
        """Raises if a prompt is empty, or leaves no room for the passage."""
        room = context_limit - self.settings.most_tokens
        if not 0 < len(prompt.tokens) <= room:
            raise TaleloomError(
                f"A prompt of {len(prompt.tokens):,} tokens cannot be used: "
                f"there is room for 1 to {max(room, 0):,} beside the passage."
            )


@dataclass(frozen=True)
class Reading:
    """The model has read this much of a request's prompt."""

    request: Request
    done: int
    total: int


@dataclass(frozen=True)
class Written:
    """An alternative has grown by `text`, which will not be taken back, or has finished."""

    request: Request
    index: int
    text: str
    finish: Finish | None
    considered: list[TokenProbabilities]  # for each token that this completes, if `explained`


Event = Reading | Written
