"""Every setting, declared once. Flags, their help and their checks derive from these fields."""

from dataclasses import Field, dataclass, field, fields
from typing import Any, Self

from taleloom.backends.errors import TaleloomError
from taleloom.backends.model import BackendName, KvCache
from taleloom.backends.selector import Wishes

MAX_TOKENS = 1_048_576
MAX_STOPS, MAX_STOP_LENGTH = 256, 1024


def setting(
    default: Any, about: str, within: tuple[float, float] | None = None, off: float | None = None
) -> Any:
    """`within` is the allowed range. A sampler names the value that switches it `off`."""
    return field(default=default, metadata={"about": about, "within": within, "off": off})


def _check_range(declared: Field[Any], value: Any) -> None:
    if value is not None and declared.metadata["within"]:
        least, most = declared.metadata["within"]
        if not least <= value <= most:
            name = declared.name.replace("_", " ")
            raise TaleloomError(
                f"The setting '{name}' must be from {least:,} to {most:,}, not {value}."
            )


@dataclass(frozen=True)
class Running(Wishes):
    """How a model is run."""

    backend: BackendName | None = setting(None, "Use this backend, not the selector's choice.")
    kv_cache: KvCache | None = setting(None, "Precision of the KV cache.")
    accuracy: bool = setting(False, "Accuracy mode: an f32 cache, unless one is chosen.")
    threads: int | None = setting(None, "Threads; by default one a physical core.", (1, 512))
    context_limit: int | None = setting(
        None, "Tokens of prompt and passage; by default 4,096 or the model's own.", (2, MAX_TOKENS)
    )

    def __post_init__(self) -> None:
        for declared in fields(self):
            _check_range(declared, getattr(self, declared.name))


@dataclass(frozen=True)
class Writing:
    """How a passage is written."""

    tokens: int = setting(80, "The most tokens in a passage.", (0, MAX_TOKENS))
    count: int = setting(1, "How many alternatives to write.", (1, 64))
    seed: int | None = setting(None, "Repeats a passage.", (-(2**63), 2**64 - 1))
    temperature: float = setting(0.8, "Higher is more surprising; 0 is greedy.", (0, 100), off=1)
    top_k: int = setting(0, "Keep this many tokens; 0 keeps all.", (0, MAX_TOKENS), off=0)
    top_p: float = setting(1.0, "Keep the likeliest tokens up to this sum.", (0, 1), off=1)
    min_p: float = setting(0.05, "Drop tokens below this share of the best.", (0, 1), off=0)
    repetition_penalty: float = setting(1.1, "Discourages recent tokens.", (0.1, 10), off=1)
    repetition_range: int = setting(
        1024, "How many recent tokens the penalty sees; 0 for all.", (0, MAX_TOKENS), off=0
    )
    repetition_slope: float = setting(
        0.7, "How the penalty fades with age; 0 for not at all.", (0, 100), off=0
    )
    use_default_badwordids: bool = setting(True, "Ban EOS, control tokens and square brackets.")
    single_line: bool = setting(False, "Ban line breaks.")
    stop: tuple[str, ...] = setting((), "End a passage before this text. Repeatable.")

    def __post_init__(self) -> None:
        for declared in fields(self):
            _check_range(declared, getattr(self, declared.name))
        if len(self.stop) > MAX_STOPS or not all(0 < len(s) <= MAX_STOP_LENGTH for s in self.stop):
            raise TaleloomError(
                f"There may be {MAX_STOPS} stop texts, each of 1 to {MAX_STOP_LENGTH:,} characters."
            )

    @classmethod
    def raw(cls, **named: Any) -> Self:
        """With no sampler but those that are named."""
        off = {f.name: f.metadata["off"] for f in fields(cls) if f.metadata["off"] is not None}
        return cls(**(off | named))
