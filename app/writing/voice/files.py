"""Keeps each story's voices, and the readings that they were worked out from, in the cache."""

import hashlib
import json
import shutil
import zipfile
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from taleloom.app.models.loading import LoadedModel
from taleloom.app.saving.contexts import voices_folder
from taleloom.app.writing.voice.learnt import Habit, LearntVoice
from taleloom.app.writing.voice.reading import Reading
from taleloom.backends.checkpoint.kinds import Checkpoint
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.folders import make_private_folder, replacing
from taleloom.backends.system.pruning import keep_newest

VOICE = "voice.npz"
READING = ".reading"
MOST_READING_BYTES = 500_000_000  # of all stories; a reading that has gone is only made again
UNREADABLE = (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile)


class VoiceFiles:
    """The files of what one model has learnt for one story."""

    def __init__(self, story_id: str, loaded: LoadedModel) -> None:
        checkpoint = loaded.plan.checkpoint
        files = checkpoint.weight_files if isinstance(checkpoint, Checkpoint) else []
        model = [checkpoint.source, loaded.model.vocabulary_size, [file.name for file in files]]
        if adaptation := loaded.plan.adaptation:  # which has moved the model's own habits
            model.append(adaptation.fingerprint)
        self._folder = voices_folder(story_id) / _digest(json.dumps(model))

    def voice(self) -> LearntVoice | None:
        """Gives the voice, or None if this model has not learnt one."""
        return _voice_in(self._folder / VOICE)

    def keep_voice(self, voice: LearntVoice) -> None:
        """Saves the voice."""
        about = json.dumps([voice.words, voice.raised, voice.lowered])
        arrays = {name: getattr(voice, name) for name in ["changes", "pairs", "pair_changes"]}
        self._save(self._folder / VOICE, about=np.array(about), **arrays)

    def reading(self, section: str) -> Reading | None:
        """Gives the model's reading of a section, or None if it has yet to read it."""
        with suppress(*UNREADABLE), np.load(self._path_of(section)) as arrays:
            return Reading(**arrays)
        return None

    def keep_reading(self, section: str, reading: Reading) -> None:
        """Saves the model's reading of a section."""
        self._save(self._path_of(section), **reading._asdict())

    def keep_only(self, sections: list[str]) -> None:
        """Deletes the readings of all other sections, since a reading holds its text."""
        for path in {*self._folder.glob(f"*{READING}")} - {*map(self._path_of, sections)}:
            path.unlink(missing_ok=True)
        keep_newest(self._folder.parents[1].glob(f"*/*/*{READING}"), MOST_READING_BYTES)

    def _path_of(self, section: str) -> Path:
        """Gives the file for the reading of a section."""
        return self._folder / f"{_digest(section)}{READING}"

    def _save(self, path: Path, **arrays: Any) -> None:
        """Writes arrays to a file, whole or not at all."""
        try:
            make_private_folder(self._folder.parent)
            with replacing(path) as temporary, temporary.open("wb") as file:
                np.savez(file, **arrays)
        except OSError as error:
            raise TaleloomError(f"The voice cannot be saved in {path.parent}: {error}.") from error


def voice_for(story_id: str, loaded: LoadedModel | None) -> LearntVoice | None:
    """Gives a story's voice for a local model. For a server, or none, the last that was learnt."""
    if loaded and not loaded.server:
        return VoiceFiles(story_id, loaded).voice()
    with suppress(OSError, ValueError):
        paths = voices_folder(story_id).glob(f"*/{VOICE}")
        return _voice_in(max(paths, key=lambda path: path.stat().st_mtime_ns))
    return None


def copy_voices(story_id: str, target_id: str) -> None:
    """Gives another story each model's voice, without the readings, which hold the text."""
    readings = shutil.ignore_patterns(f"*{READING}")
    with suppress(OSError):
        shutil.copytree(
            voices_folder(story_id), voices_folder(target_id), ignore=readings, dirs_exist_ok=True
        )


def _voice_in(path: Path) -> LearntVoice | None:
    """Gives the voice in a file, or None if that is missing or damaged."""
    with suppress(*UNREADABLE):
        status = path.stat()
        return _loaded(path, (status.st_mtime_ns, status.st_ino))
    return None


@lru_cache(maxsize=2)
def _loaded(path: Path, version: tuple[int, int]) -> LearntVoice:
    """Reads one version of a voice's file, once."""
    with np.load(path) as arrays:
        words, raised, lowered = json.loads(str(arrays["about"]))
        return LearntVoice(
            words=words,
            raised=[Habit(*each) for each in raised],
            lowered=[Habit(*each) for each in lowered],
            changes=arrays["changes"],
            pairs=arrays["pairs"],
            pair_changes=arrays["pair_changes"],
        )


def _digest(text: str) -> str:
    """Gives a file's name for a text."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]
