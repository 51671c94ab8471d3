"""The models that are offered for download, and which of them suits this computer."""

import math
import os
import shutil
from dataclasses import dataclass

from taleloom.app.models.speeds import roughly, words_per_second
from taleloom.backends.hub.lookup import RefusedError
from taleloom.backends.llama_cpp.gpus import usable_gpus
from taleloom.backends.llama_cpp.plan import SPARE_GPU_BYTES
from taleloom.backends.system.folders import cache_folder
from taleloom.backends.system.hardware import detect_hardware
from taleloom.backends.system.progress import size_in_words

MB = 10**6
MEMORY_SHARE = 0.6  # that a recommended model's file and cache may take
TIGHT_MEMORY_SHARE = 0.9  # the same, where no model leaves more
LEAST_WORDS = 3  # a second, which is about as fast as people read aloud
MUCH_LARGER = 1.3
TRIAL = "A trial, to see Taleloom work: too small to write prose worth keeping"
BASE = "A base model: it goes on in your own voice, but cannot revise or answer questions"


@dataclass(frozen=True)
class Starter:
    """A model that is offered for download, with what it takes to run."""

    name: str
    download_bytes: int
    about: str
    title: str = ""
    kind: str = "Q4_K_M GGUF"
    memory_bytes: int = 0  # with a full cache
    token_bytes: int = 1  # of the weights that one token goes through
    licence: str = "Apache 2.0"
    is_trial: bool = False
    follows_instructions: bool = True  # so that it can revise, summarise, answer and propose

    @property
    def disk_bytes(self) -> int:
        """With its packed copy."""
        return self.download_bytes + self.memory_bytes


# From the least useful to the best.
STARTERS = [
    Starter(
        name="HuggingFaceTB/SmolLM2-360M",
        title="SmolLM2 360M",
        about=f"{TRIAL}, but quick on any computer",
        kind="plain weights",
        download_bytes=727 * MB,
        memory_bytes=565 * MB,
        token_bytes=370 * MB,
        is_trial=True,
        follows_instructions=False,
    ),
    Starter(
        name="HuggingFaceTB/SmolLM2-1.7B-Instruct",
        title="SmolLM2 1.7B",
        about=f"{TRIAL}, but it follows instructions",
        kind="plain weights",
        download_bytes=3426 * MB,
        memory_bytes=2650 * MB,
        token_bytes=1750 * MB,
        is_trial=True,
    ),
    Starter(
        name="ggml-org/SmolLM3-3B-GGUF/SmolLM3-Q4_K_M.gguf",
        title="SmolLM3 3B",
        about="The smallest that is more than a trial. It also follows instructions",
        download_bytes=1915 * MB,
        memory_bytes=2260 * MB,
        token_bytes=1950 * MB,
    ),
    Starter(
        name="mradermacher/gemma-4-E4B-GGUF/gemma-4-E4B.Q4_K_M.gguf",
        title="Gemma 4 E4B Base",
        about=BASE,
        download_bytes=5300 * MB,
        memory_bytes=3330 * MB,
        token_bytes=3000 * MB,
        follows_instructions=False,
    ),
    Starter(
        name="google/gemma-4-E2B-it-qat-q4_0-gguf/gemma-4-E2B_q4_0-it.gguf",
        title="Gemma 4 E2B",
        about="It is the quickest, needs little memory, and follows instructions",
        kind="Q4_0 GGUF",
        download_bytes=3350 * MB,
        memory_bytes=1650 * MB,
        token_bytes=1500 * MB,
    ),
    Starter(
        name="unsloth/Qwen3.5-4B-GGUF/Qwen3.5-4B-Q4_K_M.gguf",
        title="Qwen 3.5 4B",
        about="A fair writer for a small laptop, which also follows instructions",
        download_bytes=2741 * MB,
        memory_bytes=3590 * MB,
        token_bytes=2800 * MB,
    ),
    Starter(
        name="google/gemma-4-E4B-it-qat-q4_0-gguf/gemma-4-E4B_q4_0-it.gguf",
        title="Gemma 4 E4B",
        about="A good writer for a laptop, which also follows instructions",
        kind="Q4_0 GGUF",
        download_bytes=5155 * MB,
        memory_bytes=3330 * MB,
        token_bytes=3000 * MB,
    ),
    Starter(
        name="bartowski/Mistral-Nemo-Instruct-2407-GGUF/Mistral-Nemo-Instruct-2407-Q4_K_M.gguf",
        title="Mistral Nemo 12B",
        about="A favourite of writers, which also follows instructions",
        download_bytes=7500 * MB,
        memory_bytes=7960 * MB,
        token_bytes=7200 * MB,
    ),
    Starter(
        name="google/gemma-4-12B-it-qat-q4_0-gguf/gemma-4-12b-it-qat-q4_0.gguf",
        title="Gemma 4 12B",
        about="A strong writer, which also follows instructions",
        kind="Q4_0 GGUF",
        download_bytes=7000 * MB,
        memory_bytes=8560 * MB,
        token_bytes=7000 * MB,
    ),
    Starter(
        name="google/gemma-4-26B-A4B-it-qat-q4_0-gguf/gemma-4-26B_q4_0-it.gguf",
        title="Gemma 4 26B-A4B",
        about="The strongest writer here, and quick for its size. It also follows instructions",
        kind="Q4_0 GGUF",
        download_bytes=14400 * MB,
        memory_bytes=15490 * MB,
        token_bytes=2400 * MB,
    ),
]

refused: set[str] = set()  # by the hub, since Taleloom started


def starter_named(name: str) -> Starter | None:
    """Gives the starter with this Hugging Face name, if there is one."""
    return next((starter for starter in STARTERS if starter.name == name), None)


def recommended() -> Starter | None:
    """Chooses the starter for this computer, among those that follow instructions.

    It is the best that fits and is fast enough; else the fastest that fits; else the one that needs
    the least memory, if there is that much. After a refusal it is never a much larger download than
    the one that the writer asked for.
    """
    refused_sizes = [starter.download_bytes for starter in STARTERS if starter.name in refused]
    most_bytes = MUCH_LARGER * max(refused_sizes, default=math.inf)
    offered = [
        starter
        for starter in STARTERS
        if starter.follows_instructions
        and starter.name not in refused
        and starter.download_bytes <= most_bytes
    ]
    fitting = [starter for starter in offered if not starter.is_trial and not _lack(starter)]
    quick = [starter for starter in fitting if _is_quick(starter)]
    if quick:
        return quick[-1]
    if fitting:
        return min(fitting, key=lambda starter: starter.token_bytes)
    room = TIGHT_MEMORY_SHARE * detect_hardware().memory_bytes
    tight = [starter for starter in offered if starter.memory_bytes <= room and _fits_disk(starter)]
    return min(tight, key=lambda starter: starter.memory_bytes, default=None)


def smallest() -> Starter:
    """Gives the starter that takes the least disk, among those that follow instructions."""
    offered = [starter for starter in STARTERS if starter.follows_instructions]
    return min(offered, key=lambda starter: starter.disk_bytes)


def _is_quick(starter: Starter) -> bool:
    """Tells whether a starter would write fast enough on this computer."""
    return _fits_gpu(starter) or words_per_second(starter.token_bytes) >= LEAST_WORDS


def _fits_gpu(starter: Starter) -> bool:
    """Tells whether a starter fits in the memory of a GPU that the writer has chosen to use."""
    room = usable_gpus().free_bytes - SPARE_GPU_BYTES
    return not starter.is_trial and starter.memory_bytes <= room


def _lack(starter: Starter) -> str:
    """Names what this computer has too little of for a starter, or nothing."""
    needed = max(starter.download_bytes, starter.memory_bytes)
    if needed >= MEMORY_SHARE * detect_hardware().memory_bytes:
        return "memory"
    return "" if _fits_disk(starter) else "free disk"


def _fits_disk(starter: Starter) -> bool:
    """Tells whether the cache's disk has room for its file and its packed copy."""
    folder = next(path for path in (cache_folder() / "x").parents if os.path.isdir(path))
    return starter.disk_bytes <= shutil.disk_usage(folder).free


def about(starter: Starter, is_recommended: bool, measured: bool) -> str:
    """Describes a starter for Open Model: how it suits this computer, its licence and its size."""
    if starter.name in refused:
        return f"{starter.about}. Hugging Face refused it when it was last asked for."
    verdict = ""
    if is_recommended:
        speed = words_per_second(starter.token_bytes)
        expected = f", at about {roughly(speed)} words a second" if speed else ""
        place = "'s graphics card" if _fits_gpu(starter) else expected
        verdict = f"Recommended for this computer{place}. "
    elif lack := _lack(starter):
        verdict = f"This computer has too little {lack} for it to be recommended. "
    elif measured and not _is_quick(starter):
        verdict = f"On this computer it would write under {LEAST_WORDS} words a second. "
    return (
        f"{verdict}{starter.about}. Its licence is {starter.licence}. It is a download of "
        f"{size_in_words(starter.download_bytes)}, takes about {size_in_words(starter.disk_bytes)} "
        "of disk once opened, and then needs no network."
    )


def explain_refusal(name: str, refusal: RefusedError) -> str:
    """Says that Hugging Face has refused a model, and names another starter to try."""
    if not (starter := starter_named(name)):
        return str(refusal)
    refused.add(name)
    other = recommended()
    advice = f" The next best is {other.title} ({other.name})." if other else ""
    return f"Hugging Face refused to give {starter.title} ({refusal.cause}).{advice}"


def trial_note(name: str) -> list[str]:
    """Gives the advice for a writer who has opened a trial model, or none."""
    if not (starter := starter_named(name)) or not starter.is_trial:
        return []
    return ["This model is only a trial. Open Model recommends one to write a book with."]
