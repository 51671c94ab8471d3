"""Every setting, declared once. Controls, flags, checks and the manual derive from these fields."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import Field, dataclass, field, fields, replace
from functools import cache
from typing import Any, Literal, Self, get_args, get_origin

from taleloom.backends.interface.model import BackendName, KvCache
from taleloom.backends.interface.plan import LoadOptions
from taleloom.backends.system.errors import TaleloomError

MOST_ADAPTER_STRENGTH = 4
MAX_TOKENS = 1_048_576
MAX_ITEMS = 4096  # of a setting that is a list
MAX_ITEM_LENGTH = 1024
MAX_TEXT_LENGTH = 1_000_000
MAX_BIAS = 100
FINISHING_TOKENS = 48  # how far a passage may run over to finish its sentence

Sampler = Literal[
    "repetition", "top_k", "top_a", "top_p", "min_p", "tail_free", "typical", "temperature"
]
SAMPLERS: tuple[str, ...] = get_args(Sampler)
Mode = Literal["story", "adventure", "chat"]
Ending = Literal["finish", "trim", "cut"]
Framing = Literal["auto", "plain", "chat"]
FiredBy = Literal["both", "story", "lore"]
_PATTERN_KEY = rf"\s*+/.{{1,{MAX_ITEM_LENGTH}}}?/[dgimsuvy]*+(?=\s*+(?:[,、，]|&&|\Z))"
_LISTED = re.compile(rf"(?:{_PATTERN_KEY})?(?:&&{_PATTERN_KEY}|[^,、，])*+")


def setting(
    default: Any, about: str, within: tuple[float, float] | None = None, **more: Any
) -> Any:
    """Declares a field of a group of settings, with the sentence that tells the writer about it.

    `within` is the allowed range. A sampler names the value that switches it `off`. A `label`
    replaces the one made from the name, and a `section` starts a group of controls.
    """
    return field(default=default, metadata={"about": about, "within": within, **more})


def finishing_tokens(tokens: int) -> int:
    """Gives how far a passage of so many tokens may run over, to finish its sentence."""
    return min(tokens, FINISHING_TOKENS)


def split_commas(text: str) -> tuple[str, ...]:
    """Splits a list that is declared with `commas`. Those within a /pattern/ part nothing."""
    return tuple(filter(None, map(str.strip, _LISTED.findall(text))))


def label(declared: Field[Any]) -> str:
    """Gives the words beside a setting's control."""
    return str(declared.metadata.get("label", declared.name.replace("_", " ").capitalize()))


@dataclass(frozen=True)
class Group:
    """Settings that are checked when they are made."""

    def __post_init__(self) -> None:
        for declared in _declared(type(self)):
            value = getattr(self, declared.name)
            if value is not declared.default:
                _check(declared, value)

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Self:
        """Makes the group from JSON values. What is missing or unusable has its default."""
        try:
            return cls(**cls._typed_values(stored))  # at once, which a large lorebook needs
        except (ValueError, TaleloomError):
            return cls().with_stored(stored)

    @classmethod
    def _typed_values(cls, stored: dict[str, Any]) -> dict[str, Any]:
        """Converts those JSON values that the group has a setting for."""
        given = (declared for declared in _declared(cls) if declared.name in stored)
        return {declared.name: _typed(declared, stored[declared.name]) for declared in given}

    @classmethod
    def nearest(cls, name: str, value: Any) -> Any:
        """Gives the number in a setting's range that is nearest to a value."""
        least, most = cls.__dataclass_fields__[name].metadata["within"]
        return min(max(value, least), most)

    def with_field(self, name: str, value: Any) -> Self:
        """Gives the group with one setting changed, or refuses the value."""
        return replace(self, **{name: value})

    def with_stored(self, stored: dict[str, Any]) -> Self:
        """Gives the group with some JSON values. One that is unknown or unusable is passed over."""
        group = self
        with suppress(ValueError, TaleloomError):
            return replace(self, **self._typed_values(stored))
        for declared in fields(self):
            if declared.name in stored:
                try:
                    value = _typed(declared, stored[declared.name])
                    group = group.with_field(declared.name, value)
                except (ValueError, TaleloomError):
                    continue
        return group


def _declared(group: type[Group]) -> Iterable[Field[Any]]:
    """Gives the settings of a group, several times as fast as `fields` does."""
    return group.__dataclass_fields__.values()


def _typed(declared: Field[Any], value: Any) -> Any:
    """Converts a JSON value to a setting's type, or raises `ValueError`.

    What Taleloom itself has stored needs no pydantic, whose import would delay the window.
    """
    if type(value) is declared.type:
        return value
    kinds = (declared.type, *get_args(declared.type))  # a `Literal` gives its values
    if get_origin(declared.type) is tuple:
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            return tuple(value)
    elif type(value) in kinds or (isinstance(value, str) and value in kinds):
        return value
    return _adapter(declared).validate_python(value)


@cache
def _adapter(declared: Field[Any]) -> Any:
    """Gives pydantic's converter for a setting's type."""
    from pydantic import TypeAdapter

    kind: Any = declared.type
    return TypeAdapter(kind)


def _check(declared: Field[Any], value: Any) -> None:
    """Refuses a value that is too long for a setting, or outside its range.

    Pydantic's constraints are not used, since every command would wait for its import.
    """
    name = f"The setting '{declared.name.replace('_', ' ')}'"
    if isinstance(value, tuple):
        if len(value) > MAX_ITEMS or not all(0 < len(item) <= MAX_ITEM_LENGTH for item in value):
            raise TaleloomError(
                f"{name} takes up to {MAX_ITEMS:,} texts of 1 to {MAX_ITEM_LENGTH:,} characters."
            )
    elif isinstance(value, str) and len(value) > MAX_TEXT_LENGTH:
        raise TaleloomError(f"{name} takes up to {MAX_TEXT_LENGTH:,} characters.")
    elif value is not None and declared.metadata["within"]:
        least, most = declared.metadata["within"]
        if not least <= value <= most:
            raise TaleloomError(f"{name} must be from {least:,} to {most:,}, not {value}.")


@dataclass(frozen=True)
class LoadSettings(LoadOptions, Group):
    """How a model is run."""

    backend: BackendName | None = setting(None, "Use this backend, not the selector's choice.")
    kv_cache: KvCache | None = setting(None, "Precision of the KV cache.", label="KV cache")
    accuracy: bool = setting(False, "Accuracy mode: an f32 cache, unless one is chosen.")
    threads: int | None = setting(None, "Threads; by default one a physical core.", (1, 512))
    context_limit: int | None = setting(
        None, "Tokens of prompt and passage; by default 4,096 or the model's own.", (2, MAX_TOKENS)
    )
    draft: str = setting(
        "auto",
        "A small model that guesses ahead, for speed: auto, off, or its name.",
        label="Drafter",
    )
    disk_cache: float = setting(
        4, "Gigabytes of disk for what models have read of stories; 0 keeps none.", (0, 1000)
    )
    adapter: str = setting(
        "", "A LoRA adapter's folder or GGUF file, or off. By default a story has its own."
    )
    adapter_strength: float = setting(
        1.0, "How far the adapter moves the model.", (0, MOST_ADAPTER_STRENGTH)
    )


@dataclass(frozen=True)
class GenerationSettings(Group):
    """How a passage is written."""

    tokens: int = setting(80, "Tokens in a passage.", (0, MAX_TOKENS), section="Passage")
    count: int = setting(1, "How many alternatives to write.", (1, 64), label="Alternatives")
    ending: Ending = setting(
        "finish", "At the last token: finish the sentence, trim it off, or cut.", off="cut"
    )
    framing: Framing = setting(
        "auto",
        "The model reads the story as plain text, or as its own reply in a chat. "
        "Auto uses the chat for beats and bridges, and always for Gemma 4's instruct models. "
        "It also tells the model that a story of a line or two is fiction.",
    )
    recall: bool = setting(
        True, "The model reads synopses, and earlier passages that bear on what is being written."
    )
    voice: bool = setting(True, "Write nearer to your own words, once they are learnt.")
    voice_strength: float = setting(
        1.0, "How far the learnt voice moves the choice of words; 1 is as measured.", (0, 3)
    )
    beat_guidance: float = setting(
        2.0,
        "How hard a passage is steered towards its beat; 0 only tells the model.",
        within=(0, 10),
    )
    seed: int | None = setting(None, "Repeats a passage.", (-(2**63), 2**64 - 1))
    picture_tokens: int = setting(
        512, "Most tokens for a picture: more shows the model finer detail.", (1, MAX_TOKENS)
    )
    single_line: bool = setting(False, "Ban line breaks.")
    use_default_badwordids: bool = setting(
        True,
        "Ban EOS, control and thought tokens, square brackets and carriage returns.",
        label="Default bans",
    )

    stop: tuple[str, ...] = setting((), "End a passage before this text.", section="Phrases")
    ban: tuple[str, ...] = setting((), "Never write this, in capitals or small letters.")
    ban_worn_phrases: bool = setting(
        True, "Ban the list of worn phrases, except those that you use yourself."
    )
    bias: tuple[str, ...] = setting((), "PHRASE=SCORE makes a phrase more or less likely.")

    temperature: float = setting(
        0.8, "Higher is more surprising; 0 is greedy.", (0, 100), off=1, section="Sampling"
    )
    min_p: float = setting(0.05, "Drop tokens below this share of the best.", (0, 1), off=0)
    top_k: int = setting(0, "Keep this many tokens; 0 keeps all.", (0, MAX_TOKENS), off=0)
    top_p: float = setting(1.0, "Keep the likeliest tokens up to this sum.", (0, 1), off=1)
    top_a: float = setting(0.0, "Drop tokens below this times the best squared.", (0, 1), off=0)
    tail_free: float = setting(1.0, "Cut where the chances level out; 1 is off.", (0, 1), off=1)
    typical: float = setting(1.0, "Keep the most typical tokens up to this sum.", (0, 1), off=1)
    xtc_probability: float = setting(
        0.0, "How often to drop the likeliest tokens.", (0, 1), off=0, label="XTC probability"
    )
    xtc_threshold: float = setting(
        0.1, "XTC keeps only the last token above this.", (0, 1), label="XTC threshold"
    )
    sampler_order: tuple[str, ...] = setting(
        SAMPLERS, "The order of the samplers. Those left out follow in the usual order."
    )

    repetition_penalty: float = setting(
        1.05, "Discourages recent tokens.", (0.1, 10), off=1, section="Repetition"
    )
    repetition_range: int = setting(
        1024, "How many recent tokens the penalty sees; 0 for all.", (0, MAX_TOKENS), off=0
    )
    repetition_slope: float = setting(
        0.7, "How the penalty fades with age; 0 for not at all.", (0, 100), off=0
    )
    keep_spelling: bool = setting(
        True, "No penalty falls inside a word, where it would misspell a name.", off=False
    )
    presence_penalty: float = setting(
        0.0, "Taken from each token that the passage already holds.", (-2, 2), off=0
    )
    frequency_penalty: float = setting(
        0.0, "Taken from a token for each time that the passage holds it.", (-2, 2), off=0
    )
    dry_multiplier: float = setting(
        0.8, "Discourages prolonging a repeat; 0 is off.", (0, 100), off=0, label="DRY multiplier"
    )
    dry_base: float = setting(1.75, "How fast DRY grows with the repeat.", (1, 8), label="DRY base")
    dry_allowed_length: int = setting(
        2, "The shortest repeat that DRY acts on.", (1, 32), label="DRY allowed length"
    )
    dry_range: int = setting(
        1024, "How many recent tokens DRY sees; 0 for all.", (0, MAX_TOKENS), label="DRY range"
    )
    dry_breaker: tuple[str, ...] = setting(
        ("\n", ":", '"', "*"), "DRY follows no repeat across this text.", label="DRY breakers"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.biases()
        order = self.sampler_order
        if not set(order) <= set(SAMPLERS) or len(set(order)) < len(order):
            raise TaleloomError(f"The sampler order may name once each: {', '.join(SAMPLERS)}.")

    @property
    def most_tokens(self) -> int:
        """The room that a passage needs."""
        return self.tokens + (finishing_tokens(self.tokens) if self.ending == "finish" else 0)

    def biases(self) -> list[tuple[str, float]]:
        """Gives each biased phrase with its score, or refuses one that is misspelled."""
        pairs = []
        for item in self.bias:
            phrase, _, number = item.rpartition("=")
            try:
                score = float(number.replace("−", "-"))
            except ValueError:
                score = float("nan")
            if not phrase.strip(" ") or not abs(score) <= MAX_BIAS:
                raise TaleloomError(
                    f"The bias '{item}' should be PHRASE=SCORE, from -{MAX_BIAS} to {MAX_BIAS}."
                )
            pairs.append((phrase, score))
        return pairs

    @classmethod
    def switched_off(cls) -> dict[str, Any]:
        """Gives every sampler, and the finishing of sentences, the value that does nothing."""
        return {each.name: each.metadata["off"] for each in fields(cls) if "off" in each.metadata}


@dataclass(frozen=True)
class Scripting(Group):
    """How Lua scripts are run."""

    hook_seconds: float = setting(
        10.0, "A script is stopped after this long in one hook.", (0.1, 3600)
    )
    script_megabytes: int = setting(
        512, "A script is stopped if it needs more memory.", (8, 65536), label="Megabytes a script"
    )
    genmod: bool = setting(True, "Run the scripts' hooks on each token.", label="Run genmod")
    core: str = setting("", "A core script's file; it decides how scripts are called.")


@dataclass(frozen=True, kw_only=True)
class Notes(Group):
    """What the model is told about a story, besides its text and lore."""

    premise: str = setting("", "What the book is about, in a few sentences.", prose=True)
    style: str = setting("", "How the book is told: voice, person and tense.", prose=True)
    memory: str = setting("", "What the model must never forget. It is read first.", prose=True)
    authors_note: str = setting(
        "",
        "Guidance for what comes next. It is read near the end.",
        label="Author's note",
        prose=True,
    )
    note_template: str = setting("[Author's note: <|>]", "How the note is framed; <|> is the note.")
    note_depth: int = setting(4, "The most passages between the note and the end.", (1, 100))
    scan_depth: int = setting(3, "How many of the newest passages can fire lore.", (1, 100))
    mode: Mode = setting("story", "Prose, actions after '>', or lines of chat.")
    your_name: str = setting("You", "Your name in chat mode.")
    their_name: str = setting("", "Who answers in chat mode.")


@dataclass(frozen=True)
class Goals(Group):
    """How many words the writer means to write."""

    day: int = setting(0, "Words to add each day; 0 for no goal.", (0, 10**6), label="Words a day")
    book: int = setting(
        0, "Words in the finished book; 0 for no goal.", (0, 10**8), label="Words in the book"
    )


@dataclass(frozen=True)
class LoreEntry(Group):
    """Something that the model is told when the story mentions it."""

    name: str = setting("", "A title for you; the model does not see it.")
    keys: tuple[str, ...] = setting((), "A word or a /pattern/ that fires the entry.", commas=True)
    secondary_keys: tuple[str, ...] = setting((), "If given, one must occur too.", commas=True)
    text: str = setting("", "What the model reads.", prose=True)
    folder: str = setting("", "Groups entries in the list.")
    priority: int = setting(0, "When room is short, higher goes in first.", (-10_000, 10_000))
    constant: bool = setting(False, "Always in the context, whatever the keys.")
    exact_case: bool = setting(False, "Keys match only in the same case.")
    substrings: bool = setting(False, "Keys also match inside longer words.")
    ignore_secondary_keys: bool = setting(False, "Keep the secondary keys, but do not need them.")
    disabled: bool = setting(False, "Never in the context.")
    blocking_keys: tuple[str, ...] = setting(
        (), "If one occurs, the keys do not fire the entry.", commas=True
    )
    fires_others: bool = setting(False, "Once it is fired, its text can fire other entries.")
    fired_by: FiredBy = setting("both", "Where its keys count: the story, fired lore, or both.")
    secret: bool = setting(False, "The prose does not know it until its first change in the book.")

    @property
    def title(self) -> str:
        """The name under which the entry is listed."""
        return self.name or ", ".join(self.keys) or "Untitled"
