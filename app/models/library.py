"""The models that a writer has, and what each would take to run."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

from taleloom.app.models import starters as recommending
from taleloom.app.models.adapters import adapters_at, fitting, title_of_adapter
from taleloom.app.models.contexts import (
    ROOMY_SHARE,
    ContextOffer,
    context_offers,
    longer_context_note,
    with_chosen_context,
)
from taleloom.app.models.drafters import offered_drafter
from taleloom.app.models.other_programs import ollama_model, ollama_title
from taleloom.app.models.places import model_paths
from taleloom.app.models.speeds import (
    WORDS_PER_TOKEN,
    expected_words_per_second,
    roughly,
    words_per_second,
)
from taleloom.app.settings import preferences
from taleloom.backends.checkpoint.adapters import CONFIG, Adapter
from taleloom.backends.checkpoint.detect import read_checkpoint
from taleloom.backends.checkpoint.kinds import Checkpoint
from taleloom.backends.embedding.encoder import ENGLISH, MULTILINGUAL
from taleloom.backends.hub.cache import cached_names, cached_paths
from taleloom.backends.hub.downloads import unfinished_downloads
from taleloom.backends.hub.names import HubName, hub_name
from taleloom.backends.interface.plan import LoadOptions, Plan, memory_notes
from taleloom.backends.interface.server import RemoteSource
from taleloom.backends.llama_cpp.gpus import usable_gpus
from taleloom.backends.native.drafters import DrafterOffer
from taleloom.backends.native.speed import time_kernels
from taleloom.backends.remote.address import is_address
from taleloom.backends.remote.nearby import nearby_models
from taleloom.backends.selector.choice import select
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.hardware import Hardware, detect_hardware

State = Literal["ready", "unusable", "unfinished", "starter"]
Fit = Literal["Fits", "Tight", "Too large"]
LARGEST_ADAPTER = 2 * 10**9  # bytes, of a GGUF file that is looked into
OVERESTIMATE = 1.55  # estimated tokens for each real one, in English


@dataclass(frozen=True)
class Entry:
    """A model as the library lists it: its state, and what it would take to run."""

    name: str  # what opens it
    state: State
    about: str  # how it would run, or why it cannot
    format: str = ""
    kind: str = ""  # the format in a few words
    size_bytes: int = 0
    backend: str = ""
    memory_bytes: int = 0
    fit: Fit | None = None
    words_per_second: float = 0  # expected; 0 if that is not known
    recommended: bool = False
    contexts: tuple[ContextOffer, ...] = ()
    drafter: DrafterOffer | None = None  # to download
    runs_on: str = ""  # in a word or two, for a writer
    adapters: tuple[Path, ...] = ()  # that fit it
    summary: str = ""  # `about` in a writer's terms, where that is technical

    @cached_property
    def title(self) -> str:
        """The model's name as the writer is shown it."""
        return title_of(self.name)


def title_of(name: str) -> str:
    """Gives a model's name without its owner or its folders."""
    starter = recommending.starter_named(name)
    if starter and not starter.is_trial:
        return starter.title
    on_hub = None if os.path.isabs(name) else hub_name(name)
    if on_hub:
        short_name = Path(on_hub.file or on_hub.repo).name
        return str(replace(on_hub, repo=short_name, file=""))
    if is_address(name):
        return _server_title(name)
    return ollama_title(Path(name)) or Path(name).name


def title_in_use(name: str, plan: Plan) -> str:
    """Gives the title of an open model with its adapter's, or for a server its own description."""
    source = plan.checkpoint
    if plan.adaptation:
        return f"{title_of(name)} with {title_of_adapter(plan.adaptation.path)}"
    return source.description if isinstance(source, RemoteSource) else title_of(name)


def _server_title(address: str) -> str:
    """Gives the model that an address names after its `#`, or else the whole address."""
    return unquote(address.partition("#")[2]) or address


def typed_name(text: str, branch: str) -> str:
    """Turns what the writer typed or pasted, and any branch, into a model's name."""
    text = text.strip().strip('"')  # Windows's "Copy as path" adds quotes
    branch = branch.strip()
    if not text:
        raise TaleloomError("Choose a model, or type a name.")
    known = None if os.path.exists(text) or ollama_model(text) else hub_name(text)
    if not known:
        return text
    name = str(replace(known, branch=branch or known.branch))
    if not hub_name(name):
        raise TaleloomError(f"'{branch}' is not the name of a branch.")
    return name


def starters(measured: bool = False) -> list[Entry]:
    """Lists the models that are offered for download, the best first.

    To be `measured`, they wait a moment for this computer's speed.
    """
    hardware = detect_hardware()
    if measured:
        with suppress(TaleloomError):
            time_kernels()
    best = recommending.recommended() if measured else None
    return [
        Entry(
            starter.name,
            state="starter",
            about=recommending.about(starter, starter == best, measured),
            kind=starter.kind,
            size_bytes=starter.download_bytes,
            memory_bytes=starter.memory_bytes,
            fit=_fit(starter.memory_bytes, hardware.memory_bytes),
            words_per_second=words_per_second(starter.token_bytes) if measured else 0,
            recommended=starter == best,
        )
        for starter in reversed(recommending.STARTERS)
    ]


def find_models(options: LoadOptions) -> Iterator[Entry]:
    """Yields the models on this computer, unfinished downloads and the last server used.

    It reads only headers, and uses no network. An entry replaces an earlier one of its name.
    """
    for name in unfinished_downloads():
        yield Entry(name, "unfinished", "Its download was stopped, and goes on from there.")
    seen: set[str] = set()
    own_paths = list(model_paths())
    cached = (path for known in cached_names() for path in cached_paths(known))
    adapters = list(adapters_at(each for each in [*own_paths, *cached] if _may_be_adapter(each)))
    seen.update(os.path.realpath(each.path) for each in adapters)
    for known in cached_names():
        paths = cached_paths(known)
        if not paths or os.path.realpath(paths[0]) in seen or _is_an_encoder(known):
            continue
        seen.update(map(os.path.realpath, paths))
        entries = (describe(str(known), path, options, adapters) for path in paths)
        entry = next(entries)
        if not entry.format:  # its newest copy is not whole
            entry = next((older for older in entries if older.format), entry)
        if entry.state == "ready" or entry.name not in unfinished_downloads():
            yield entry
    last = preferences.LAST_MODEL.get()
    if is_address(last):
        about = f"It was used last, at {last.partition('#')[0]}."
        yield _server_entry(last, about, runs_on="Server")
    for path in own_paths:
        if (real := os.path.realpath(path)) not in seen:
            seen.add(real)
            yield describe(str(path), path, options, adapters)


def _is_an_encoder(name: HubName) -> bool:
    """Tells whether a model is one that Taleloom fetches for searching, and that cannot write."""
    return name.repo in (ENGLISH.name.repo, MULTILINGUAL.name.repo)


def _may_be_adapter(path: Path) -> bool:
    """Tells whether a path is worth a look for an adapter, which is far smaller than a model."""
    with suppress(OSError):
        return (path / CONFIG).exists() if path.is_dir() else path.stat().st_size < LARGEST_ADAPTER
    return False


def served_here() -> Iterator[Entry]:
    """Yields the models of other programs that are running on this computer."""
    for address, server, destination in nearby_models():
        where = f"is sent to {destination}" if destination else "stays here"
        about = f"It runs in {server}, on this computer at {address.root}. Your story {where}."
        yield _server_entry(str(address), about, runs_on=server)


def _server_entry(address: str, about: str, runs_on: str) -> Entry:
    """Makes the entry of a model that a server runs."""
    return Entry(
        address,
        state="ready",
        about=about,
        format="remote",
        kind="Server",
        backend="remote",
        runs_on=runs_on,
    )


def describe(
    name: str, path: Path, options: LoadOptions, adapters: Sequence[Adapter] = ()
) -> Entry:
    """Makes the entry of a model on disk, which says how it would run or why it cannot."""
    entry = Entry(name, state="unusable", about="")
    try:
        checkpoint = read_checkpoint(path)
        size = sum(file.stat().st_size for file in checkpoint.weight_files)
        entry = replace(entry, format=checkpoint.format, kind=_kind(checkpoint), size_bytes=size)
        plan = select(checkpoint, options)
    except (TaleloomError, OSError) as refusal:
        return replace(entry, about=str(refusal))
    contexts = context_offers(plan, options)
    plan = with_chosen_context(name, plan, options)
    starter = recommending.starter_named(name)
    place = f"It is in {path.parent}." if os.path.isabs(name) else ""
    where = f"{starter.about}." if starter else place
    notes = _notes(plan) or ["It is ready to open."]
    return replace(
        entry,
        state="ready",
        about=f"{where} {plan.reason}".lstrip(),
        summary=" ".join(filter(None, [where, *notes])),
        backend=plan.backend,
        runs_on="CPU" if plan.device == "cpu" else "GPU",
        memory_bytes=plan.memory_bytes,
        fit=fit_of(plan, detect_hardware()),
        words_per_second=expected_words_per_second(plan),
        contexts=contexts,
        drafter=offered_drafter(plan),
        adapters=tuple(fitting(checkpoint, adapters)),
    )


def fit_of(plan: Plan, hardware: Hardware) -> Fit:
    """Says how well a plan fits into the memory that its backend and device can use."""
    room = hardware.memory_bytes
    if plan.backend == "gguf":  # it keeps in main memory whatever the GPU has no room for
        if plan.device not in ("cpu", "metal"):
            room += usable_gpus().free_bytes or hardware.gpu_bytes
    elif plan.device != "cpu" and hardware.gpu_bytes:
        room = hardware.all_gpu_bytes
    return _fit(plan.memory_bytes, room)


def _fit(needed: int, room: int) -> Fit:
    """Says whether so many bytes fit with room to spare, barely, or not at all."""
    if needed > room:
        return "Too large"
    return "Fits" if needed <= ROOMY_SHARE * room else "Tight"


def _kind(checkpoint: Checkpoint) -> str:
    """Names a checkpoint's format in a few words, such as "4-bit GPTQ"."""
    if checkpoint.format in {"gptq", "exl2"} and checkpoint.bits:
        return f"{checkpoint.bits:g}-bit {checkpoint.format.upper()}"
    return checkpoint.description


def _warnings(plan: Plan) -> list[str]:
    """Gives what the writer should know of a plan's GPU and of too little memory."""
    crowded = memory_notes(plan.memory_bytes, detect_hardware()) if plan.device == "cpu" else []
    return [plan.gpu_note, *crowded] if plan.gpu_note else crowded


def _notes(plan: Plan) -> list[str]:
    """Gives the sentences that tell a writer how a model runs.

    The selector's own reason is worth reading only for the less usual backends.
    """
    source = plan.checkpoint
    if isinstance(source, RemoteSource):
        where = source.server.destination
        return [f"Your story goes to {where}." if where else "Your story stays on this computer."]
    if plan.backend == "native":
        return source.notes + _warnings(plan)
    return [*source.notes, "It runs on the GPU."] if plan.gpu_layers else [plan.reason]


def greeting(name: str, plan: Plan, options: LoadOptions, is_new: bool = True) -> str:
    """Words the message for a model that has just been opened.

    Of the one that was used last, it says only what is amiss.
    """
    if not is_new:
        return " ".join(_warnings(plan))
    source = plan.checkpoint
    tokens = float(plan.context_limit)
    if isinstance(source, RemoteSource) and not source.server.shares_tokenizer:
        tokens /= OVERESTIMATE
    advice = recommending.trial_note(name) or longer_context_note(name, plan, options)
    title = title_in_use(name, plan)
    words = roughly(tokens * WORDS_PER_TOKEN)
    ready = f"{title} is ready, and reads about the last {words} words of your story."
    return " ".join([ready, *_notes(plan), *advice])
