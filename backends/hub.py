"""Turns what a writer calls a model into a checkpoint on disk, downloading it if need be."""

import os
import re
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from taleloom.backends.checkpoint.detect import Checkpoint, read_checkpoint
from taleloom.backends.errors import TaleloomError
from taleloom.backends.progress import Progress, ignore_progress, size_in_words

HUB_NAME = re.compile(r"\w[\w.-]{0,95}(/\w[\w.-]{0,95})?", re.ASCII)
SMALL_FILE_SUFFIXES = {".json", ".model", ".jinja"}


def find_checkpoint(model: str, progress: Progress = ignore_progress) -> Checkpoint:
    """`model` is a folder, a weights file or a Hugging Face name. Cached, it needs no network."""
    if model.startswith(("http://", "https://")):
        raise TaleloomError("Taleloom cannot use a server. Give a folder or a Hugging Face name.")
    path = os.path.expanduser(model)
    if os.path.exists(path):
        return read_checkpoint(Path(path).absolute())
    if not HUB_NAME.fullmatch(model):
        raise TaleloomError(f"There is no model folder at '{model}'.")
    return cached_checkpoint(model) or read_checkpoint(_download(model, progress))


def cached_checkpoint(name: str) -> Checkpoint | None:
    """The model of this name, if the Hugging Face cache has all of it."""
    # The Xet client downloads outside Python, where a download cannot be cancelled.
    os.environ.setdefault("HF_HUB_DISABLE_XET", "1")
    from huggingface_hub import try_to_load_from_cache

    with suppress(TaleloomError, ValueError):
        config = try_to_load_from_cache(name, "config.json")
        if isinstance(config, str):
            return read_checkpoint(Path(config).parent)
    return None


def _download(name: str, progress: Progress) -> Path:
    from huggingface_hub import HfApi, errors, hf_hub_download
    from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

    progress(f"Looking for {name}", 0, 0)
    try:
        listed = HfApi().model_info(name, files_metadata=True).siblings or []
        sizes = files_to_download({file.rfilename: file.size or 0 for file in listed})
        if not any(file.endswith(".safetensors") for file in sizes):
            raise TaleloomError(
                f"{name} has no safetensors weights (GGUF, ONNX and pickled files do not run). "
                "Choose a GPTQ or plain version of the model."
            )
        total, done = sum(sizes.values()), 0
        stage = f"Downloading {name}" + (f" ({size_in_words(total)})" if total else "")
        for file, size in sizes.items():
            progress(stage, done, total)
            path = hf_hub_download(name, file, tqdm_class=_bar(progress, stage, done, total))
            done += size
    except errors.GatedRepoError as error:
        raise TaleloomError(
            f"{name} is gated. Accept its terms on huggingface.co, then run: hf auth login"
        ) from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise TaleloomError(f"'{name}' is neither a folder nor a model on Hugging Face.") from error
    except (OSError, httpx.HTTPError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise TaleloomError(
            f"'{name}' is not a folder, and it could not be downloaded: {cause}"
        ) from error
    return Path(path).parent


def files_to_download(sizes: dict[str, int]) -> dict[str, int]:
    """What a model needs, with config.json last: the cache is searched by that file."""
    has_usual_weights = any(re.fullmatch(r"model[^/]*\.safetensors", file) for file in sizes)

    def is_needed(file: PurePosixPath) -> bool:
        if file.suffix == ".safetensors":
            return file.name.startswith("model") or not has_usual_weights
        return file.suffix in SMALL_FILE_SUFFIXES or file.name == "merges.txt"

    needed = [file for file in sizes if "/" not in file and is_needed(PurePosixPath(file))]
    return {file: sizes[file] for file in sorted(needed, key=lambda file: file == "config.json")}


def _bar(progress: Progress, stage: str, before: int, total: int) -> Any:
    """A progress bar class for huggingface_hub that draws nothing and reports to `progress`."""
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[type-arg]
        def __init__(self, **options: Any) -> None:
            super().__init__(disable=True, initial=options.get("initial", 0))

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            progress(stage, before + int(self.n), total)

    return Bar
