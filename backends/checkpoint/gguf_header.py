"""Reads the settings at the start of a GGUF file, and checks that its tensors are all there.

The gguf package's reader takes seconds over a vocabulary, which this skips in milliseconds.
"""

import math
import mmap
import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from taleloom.backends.checkpoint import ollama
from taleloom.backends.checkpoint.configs import LFS_POINTER_BYTES, refuse_lfs_pointer
from taleloom.backends.checkpoint.ggml import NAMES
from taleloom.backends.checkpoint.gguf_tensors import GgufTensor, size_of
from taleloom.backends.system.errors import TaleloomError

MAGIC = b"GGUF"
VERSIONS = (2, 3)
MAX_ENTRIES = 100_000  # settings, and tensors
MAX_TEXTS = 5_000_000  # in all of a file's lists together
MAX_TEXT_BYTES = 2**24
MAX_KEPT_NUMBERS = 4096  # a list with a number for each layer is kept; a vocabulary only if asked
MAX_DIMENSIONS = 4
USUAL_ALIGNMENT = 32
NUMBERS = dict(enumerate("BbHhIif?")) | {10: "Q", 11: "q", 12: "d"}
TEXT = 8
LIST = 9


@dataclass(frozen=True)
class Header:
    """The settings and the tensors that the start of one GGUF file lists."""

    settings: dict[str, Any]
    weights: int  # how many numbers its tensors hold
    weight_bytes: int
    tensors: dict[str, GgufTensor] = field(default_factory=dict)


class _Cursor:
    """A place in a GGUF header, which moves past each thing that is read."""

    def __init__(self, data: mmap.mmap, keeps_lists: bool) -> None:
        self._data = data
        self._text_count = 0
        self._keeps_lists = keeps_lists
        self.position = len(MAGIC)

    def number(self, code: str, most: float = math.inf) -> Any:
        """Reads a number of the type that `code` names to `struct`, and refuses one over `most`."""
        (value,) = struct.unpack_from(f"<{code}", self._data, self.position)
        self.position += struct.calcsize(f"<{code}")
        if value > most:
            raise ValueError("too large")
        return value

    def text(self) -> str:
        """Reads a text, which is its length and then so many bytes of UTF-8."""
        length = self.number("Q", most=MAX_TEXT_BYTES)
        self.position += length
        return self._data[self.position - length : self.position].decode(errors="replace")

    def value(self) -> Any:
        """Reads a setting's value: a number, a text or a list. A skipped list gives None."""
        kind = self.number("I")
        if kind != LIST:
            return self.text() if kind == TEXT else self.number(NUMBERS[kind])
        kind = self.number("I")
        count = self.number("Q")
        if kind == TEXT:
            return self._list_of_texts(count)
        start = self.position
        layout = struct.Struct(f"<{count}{NUMBERS[kind]}")
        self.position += layout.size
        is_kept = count <= (MAX_TEXTS if self._keeps_lists else MAX_KEPT_NUMBERS)
        return list(layout.unpack_from(self._data, start)) if is_kept else None

    def _list_of_texts(self, count: int) -> list[str] | None:
        """Reads so many texts, or skips them and gives None if lists are not kept."""
        self._text_count += count
        if self._text_count > MAX_TEXTS:
            raise ValueError("too many")
        # This loop runs over a whole vocabulary, so it uses only local names.
        read_length = struct.Struct("<Q").unpack_from
        data = self._data
        end = self.position
        texts: list[str] | None = [] if self._keeps_lists else None
        for _ in range(count):
            start = end + 8
            end = start + read_length(data, end)[0]
            if texts is not None:
                texts.append(data[start:end].decode(errors="replace"))
        self.position = end
        return texts


def read_gguf_header(path: Path, *, vocabulary: bool = False) -> Header:
    """Reads a GGUF file's header. Lists of texts and long lists are kept only with `vocabulary`."""
    with path.open("rb") as file:
        start = file.read(LFS_POINTER_BYTES)
        refuse_lfs_pointer(path, start)
        if not start.startswith(MAGIC):
            raise TaleloomError(f"{path} is not a GGUF file. Download it again.")
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            try:
                return _read(path, _Cursor(data, keeps_lists=vocabulary), len(data))
            except (struct.error, ValueError, KeyError, TypeError, ArithmeticError) as error:
                raise TaleloomError(
                    f"{path} has a damaged or truncated header. Download it again."
                ) from error


def _read(path: Path, cursor: _Cursor, size: int) -> Header:
    """Parses the header of a file of `size` bytes, and checks that its tensors lie within it."""
    if (version := cursor.number("I")) not in VERSIONS:
        raise TaleloomError(
            f"{path} is in GGUF version {version}, not 2 or 3. Get another file of the model."
        )
    tensor_count = cursor.number("Q", most=MAX_ENTRIES)
    setting_count = cursor.number("Q", most=MAX_ENTRIES)
    settings = {}
    for _ in range(setting_count):
        key = cursor.text()
        settings[key] = cursor.value()
    listed = []
    for _ in range(tensor_count):
        name = cursor.text()
        dimensions = cursor.number("I", most=MAX_DIMENSIONS)
        innermost_first = [cursor.number("Q") for _ in range(dimensions)]
        type_number = cursor.number("I")
        offset = cursor.number("Q")
        dtype = NAMES.get(type_number, f"type {type_number}")
        listed.append((name, dtype, tuple(reversed(innermost_first)), offset))
    alignment = int(settings.get("general.alignment", USUAL_ALIGNMENT))
    padding = -cursor.position % alignment
    data_start = cursor.position + padding
    tensors = {
        name: GgufTensor(path, dtype, shape, data_start + offset, size_of(dtype, shape), name=name)
        for name, dtype, shape, offset in listed
    }
    ends = (tensor.offset + max(tensor.size, 1) for tensor in tensors.values())
    if max(ends, default=0) > size:
        raise TaleloomError(
            f"{path} is truncated: its last tensors are missing. Download it again."
        )
    return Header(
        settings=ollama.usual_settings(settings, tensors),
        weights=sum(math.prod(tensor.shape) for tensor in tensors.values()),
        weight_bytes=size - cursor.position,
        tensors=ollama.usual_tensors(settings, tensors),
    )
