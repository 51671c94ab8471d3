"""Keeps what a model has read in a folder, so that a later process need not read it again.

A file holds one page or one state. Its name is the digest of the model and of all tokens before
its page, then that digest with its own tokens, then the number of its store. So only new pages are
written, and nothing is ever taken for what it is not. It begins with a checksum and its own tokens.
"""

import os
import shutil
import struct
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from xxhash import xxh3_64, xxh3_64_intdigest, xxh3_128_hexdigest

from taleloom.backends.interface.prefixes import common_length
from taleloom.backends.kernels import abi
from taleloom.backends.kernels.abi import PAGE_TOKENS
from taleloom.backends.kernels.pack_cache import fingerprint_of
from taleloom.backends.native.model import NativeModel
from taleloom.backends.native.pages import Bytes, pages_for
from taleloom.backends.system.folders import PRIVATE
from taleloom.backends.vision.tokens import PictureToken

HEADER = struct.Struct(f"<QI{PAGE_TOKENS}Q")  # the checksum, the count of tokens, their marks
SUFFIX = ".kv"
SPARE_DISK_BYTES = 2**31  # so that stories can still be saved
LEAST_GAIN = 0.02  # of the tokens: loading takes about a hundredth of the time of reading
LOOSE_TOKENS = 8  # at a prompt's end, which a passage may have backed over

Piece = tuple[int, int]  # a store's number, and the length at which its tokens end


class SavedContexts:
    """Saves a model's cache to a folder, and restores it.

    Whoever uses it must have the model to itself. A disk that fails costs only time.
    """

    def __init__(self, model: NativeModel, folder: Path) -> None:
        self._model = model
        self._folder = folder

    def restore(self, tokens: list[int]) -> None:
        """Brings the longest start of the tokens that is on disk into the model's cache."""
        model = self._model
        cached = self._model.cached_length(tokens)
        if len(tokens) - cached <= LEAST_GAIN * len(tokens):
            return None
        while True:
            length, files = self._find(tokens)
            if length - cached <= LEAST_GAIN * length:
                return None
            sequence = model.open_unfilled(tokens[:length], list(files))
            is_sound = False
            try:
                memories = model.memory_of(sequence)
                failures = (files[key] for key in memories if not _load(files[key], memories[key]))
                damaged = next(failures, None)
                is_sound = damaged is None
            finally:
                model.rewind(sequence, len(sequence.tokens) if is_sound else 0)
                model.close(sequence)
            if not damaged:
                in_order = sorted(memories, key=lambda piece: piece[1])
                return _touch([files[piece] for piece in in_order])
            try:
                damaged.unlink()
            except OSError:
                return None

    def keep(self, prompt: list[int], most_bytes: int, interrupted: Callable[[], bool]) -> bool:
        """Saves the sequence that was last made of a prompt. Returns False if interrupted."""
        sequence = self._model.closest(prompt[:-LOOSE_TOKENS])
        marks = _marks(sequence.tokens)
        memories = self._model.memory_of(sequence)
        starts = self._digests(marks)
        kept = list[Path]()
        with suppress(OSError):
            for store, end in sorted(memories, key=lambda piece: piece[::-1]):
                if interrupted():
                    return False
                most_bytes -= memories[store, end].nbytes + HEADER.size
                if most_bytes < 0:
                    break
                page = (end - 1) // PAGE_TOKENS
                own = marks[page * PAGE_TOKENS : end]
                kept.append(self._path(starts[page], _digest(starts[page], own), store))
                if not kept[-1].exists():
                    _save(kept[-1], own, memories[store, end])
        _touch(kept)
        return True

    def _find(self, tokens: list[int]) -> tuple[int, dict[Piece, Path]]:
        """Returns how many of the tokens the files cover, and those files."""
        model = self._model
        marks = _marks(tokens)
        states = self._model.state_store
        by_start = defaultdict[str, list[Path]](list)
        pages = list[tuple[int, str, str]]()
        for path in self._folder.glob(f"*{SUFFIX}"):
            by_start[path.name.partition("-")[0]].append(path)
        found: dict[Piece, Path] = {}
        for number, start in enumerate(self._digests(marks)):
            first = number * PAGE_TOKENS
            own = marks[first : first + PAGE_TOKENS]
            shared = 0
            best = ""
            for path in by_start[start]:
                held = _marks_in(path)
                end, _, kind = path.stem.partition("-")[2].partition("-")
                alike = common_length(held, own)
                if states is not None and kind == str(states) and alike == len(held) > 0:
                    found[states, first + alike] = path
                elif kind == str(model.page_stores[0]) and alike > shared:
                    shared = alike
                    best = end
            if shared > 0:
                pages.append((first + shared, start, best))
            if shared < PAGE_TOKENS:
                break
        length = pages[-1][0] if pages else 0
        if states is not None:
            length = max((end for _, end in found if end <= length), default=0)
        for reach, start, end in pages[: pages_for(length)]:
            for store in model.page_stores:
                path = self._path(start, end, store)
                if path in by_start[start]:
                    found[store, min(reach, length)] = path
        return length, found

    def _digests(self, marks: list[int]) -> list[str]:
        """Lists, for each page, the digest of the model and of all tokens before it."""
        model = self._model
        built = abi.LIBRARY.stat()
        pools = [(pool.page_bytes, pool.window) for pool in model.engine.layout.pools]
        about = fingerprint_of(model.checkpoint), (model.kv_cache, pools), model.kernels
        everything = [about, model.adapter_fingerprint, built.st_size, built.st_mtime_ns]
        digests = [xxh3_128_hexdigest(repr(everything).encode())]
        for end in range(PAGE_TOKENS, len(marks), PAGE_TOKENS):
            digests.append(_digest(digests[-1], marks[end - PAGE_TOKENS : end]))
        return digests

    def _path(self, start: str, end: str, store: int) -> Path:
        """Names a file by the digests before and after its tokens, and by its store."""
        return self._folder / f"{start}-{end}-{store}{SUFFIX}"


def _marks(tokens: list[int]) -> list[int]:
    """Gives each token a number that identifies it, since a picture's rows share one id."""
    return [_mark(token) for token in tokens]


def _mark(token: int) -> int:
    """Returns a token's id or, for a row of a picture, a digest of the picture and the row."""
    if isinstance(token, PictureToken):
        return xxh3_64_intdigest(f"{token.picture.key} {token.row}".encode())
    return token


def _digest(start: str, marks: list[int]) -> str:
    """Extends a digest by some tokens' marks."""
    return xxh3_128_hexdigest(f"{start} {marks}".encode())


def _checksum(path: Path, marks: list[int], memory: Bytes) -> int:
    """Computes the checksum of a file's name, tokens and content."""
    state = xxh3_64(f"{path.name} {marks}".encode())
    state.update(memory.data)
    return state.intdigest()


def _header(file: BinaryIO) -> tuple[int, list[int]]:
    """Reads a file's checksum and the marks of its tokens."""
    checksum, count, *marks = HEADER.unpack(file.read(HEADER.size).ljust(HEADER.size, b"\0"))
    return checksum, marks[:count]


def _marks_in(path: Path) -> list[int]:
    """Reads the marks of a file's tokens.

    A file whose tokens do not give its name is removed, so that it is written anew.
    """
    with suppress(OSError):
        with path.open("rb") as file:
            marks = _header(file)[1]
        if f"-{_digest(path.name.partition('-')[0], marks)}-" in path.name:
            return marks
        path.unlink()
    return []


def _load(path: Path, memory: Bytes) -> bool:
    """Reads a file into a page or a state. Returns False if the file is damaged."""
    with suppress(OSError), path.open("rb") as file:
        checksum, marks = _header(file)
        file.readinto(memory.data)
        if checksum == _checksum(path, marks, memory):
            return True
    memory[:] = 0  # attention multiplies unused slots by zero, so no page may hold a NaN
    return False


def _save(path: Path, marks: list[int], memory: Bytes) -> None:
    """Writes a page or a state to a file that only the writer can read.

    It is not flushed: the checksum shows what a power cut has left unfinished.
    """
    if shutil.disk_usage(path.parent).free < SPARE_DISK_BYTES:
        raise OSError("too full")
    padded = marks + [0] * (PAGE_TOKENS - len(marks))
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, PRIVATE)) as file:
        file.write(HEADER.pack(_checksum(path, marks, memory), len(marks), *padded))
        file.write(memory.data)


def _touch(paths: list[Path]) -> None:
    """Dates the files so that the first is the newest.

    The oldest files go first when room is short, and a page is useless without those before.
    """
    now = time.time_ns()
    for number, path in enumerate(paths):
        with suppress(OSError):
            os.utime(path, ns=(now, now - 1000 * number))
