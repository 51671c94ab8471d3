"""The folders that hold what models have read of each story. They may be deleted at any time."""

import hashlib
import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

from taleloom.app.saving.working_copy import key_of
from taleloom.backends.system.folders import PRIVATE_FOLDER, cache_folder, replacing
from taleloom.backends.system.pruning import keep_newest

OWNER = "story"  # a file that holds the story's path


def contexts_folder(story: Path) -> Path:
    """Gives the folder for what models have read of the story at a path."""
    return cache_folder() / "contexts" / key_of(story)


def make_contexts_folder(story: Path) -> None:
    """Makes a story's folder, which only this user can look into."""
    folder = contexts_folder(story)
    folder.parent.mkdir(parents=True, exist_ok=True)
    folder.mkdir(mode=PRIVATE_FOLDER, exist_ok=True)
    (folder / OWNER).write_bytes(os.fsencode(story.resolve()))


def keep_json(story: Path, name: str, value: object) -> None:
    """Writes a value to a file in a story's folder, if the disk takes it."""
    with suppress(OSError):
        make_contexts_folder(story)
        with replacing(contexts_folder(story) / name) as temporary:
            temporary.write_text(json.dumps(value), "utf-8")


def forget_contexts(story: Path) -> None:
    """Deletes all that models have read of a story."""
    shutil.rmtree(contexts_folder(story), ignore_errors=True)


def move_contexts(story: Path, target: Path) -> None:
    """Has the folder follow a story that has just been renamed."""
    with suppress(OSError):
        contexts_folder(story).rename(contexts_folder(target))
        make_contexts_folder(target)


def prune_contexts(most_bytes: int, story: Path, most_for_it: int) -> None:
    """Deletes the folders of stories that are gone, and then the files used longest ago."""
    kept: list[Path] = []
    for folder in (cache_folder() / "contexts").glob("*"):
        with suppress(OSError):
            if not os.path.exists((folder / OWNER).read_bytes()):
                shutil.rmtree(folder)
                continue
        with suppress(OSError):
            files = [path for path in folder.iterdir() if path.name != OWNER]
            kept += keep_newest(files, most_for_it) if folder == contexts_folder(story) else files
    keep_newest(kept, most_bytes)


def voices_folder(story_id: str) -> Path:
    """Gives the folder for what models have learnt of a story's voice."""
    digest = hashlib.sha256(story_id.encode(errors="replace")).hexdigest()
    return cache_folder() / "voices" / digest[:24]


def forget_voices(story_id: str) -> None:
    """Deletes all that models have learnt of a story's voice."""
    shutil.rmtree(voices_folder(story_id), ignore_errors=True)
