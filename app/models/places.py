"""Where models lie on this computer, besides the hub's cache."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from taleloom.app.models.other_programs import ollama_blobs, program_folders
from taleloom.app.settings import preferences
from taleloom.backends.checkpoint.adapters import CONFIG as ADAPTER_CONFIG
from taleloom.backends.checkpoint.gguf_names import gguf_models
from taleloom.backends.system.folders import models_folder

MOST_RECENT = 20  # of the models opened by path
MOST_DEPTH = 4
MOST_FOLDERS = 20_000  # searched under each of the writer's


def folders() -> list[Path]:
    """Gives the folders of models that the writer has added."""
    stored = preferences.MODEL_FOLDERS.get()
    return [Path(path) for path in stored if isinstance(path, str)]


def set_folders(paths: list[Path]) -> None:
    """Saves the writer's folders of models, each only once."""
    preferences.MODEL_FOLDERS.set([str(path) for path in dict.fromkeys(paths)])


def recent_models() -> list[str]:
    """Gives the paths of the models that were opened by path, the latest first."""
    stored = [preferences.LAST_MODEL.get(), *preferences.RECENT_MODELS.get()]
    paths = (name for name in stored if isinstance(name, str) and os.path.isabs(name))
    return list(dict.fromkeys(paths))[:MOST_RECENT]


def model_paths() -> Iterator[Path]:
    """Yields the path of every model and adapter that is known of, some of them twice."""
    for top in [*folders(), models_folder(), *map(Path, recent_models())]:
        yield from _models_under(top)
    for top in program_folders():  # their models that are folders are in formats of their own
        yield from filter(os.path.isfile, _models_under(top))


def _models_under(top: Path) -> Iterator[Path]:
    """Yields the GGUF files and model folders at or below a path, to a limited depth."""
    if os.path.isfile(top):
        yield top
    visited: set[str] = set()
    for name, subfolders, files in islice(os.walk(top, followlinks=True), MOST_FOLDERS):
        folder = Path(name)
        real = os.path.realpath(name)
        if real in visited:
            subfolders.clear()
            continue
        visited.add(real)
        if "manifests" in subfolders and "blobs" in subfolders:
            yield from ollama_blobs(folder)
        has_weights = any(file.lower().endswith(".safetensors") for file in files)
        if has_weights and ("config.json" in files or ADAPTER_CONFIG in files):
            yield folder
        yield from (folder / file for file in gguf_models(files) if os.path.isfile(folder / file))
        is_deep = len(folder.relative_to(top).parts) >= MOST_DEPTH
        subfolders[:] = (
            [] if is_deep else sorted(part for part in subfolders if not part.startswith("."))
        )
