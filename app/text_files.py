"""Reads a text file however it was saved."""

import codecs
import re
from pathlib import Path

from taleloom.app.prose import plain_lines
from taleloom.backends.errors import TaleloomError

MAX_TEXT_BYTES = 256 * 2**20
MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
SAMPLED = 2**16  # characters that a guess goes by
CONTROL = re.compile("[\0-\x08\x0e-\x19\x1c-\x1f]")
MOST_CONTROLS = 0.01  # as a share of a text


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size <= MAX_TEXT_BYTES:
            with path.open("rb") as file:
                if len(data := file.read(MAX_TEXT_BYTES + 1)) <= MAX_TEXT_BYTES:
                    return data
    except OSError as error:
        raise TaleloomError(f"{path} cannot be read: {error.strerror}.") from error
    raise TaleloomError(f"{path} is larger than the limit of {MAX_TEXT_BYTES >> 20} MiB.")


def read_text(path: Path) -> str:
    if (text := as_text(read_bytes(path))) is None:
        raise TaleloomError(f"{path} is not a text file.")
    return text


def as_text(data: bytes) -> str | None:
    """With every line ending as a newline. None if these bytes are no text."""
    text = _decode(data)
    if text is None or "\0" in text:
        return None
    controls = len(CONTROL.findall(text, 0, SAMPLED))
    return None if controls > 1 + MOST_CONTROLS * len(text[:SAMPLED]) else plain_lines(text)


def _decode(data: bytes) -> str | None:
    if encoding := next((name for mark, name in MARKS.items() if data.startswith(mark)), None):
        return data.decode(encoding, "replace")
    if b"\0" in data:
        even, odd = data[:SAMPLED:2].count(0), data[1:SAMPLED:2].count(0)
        if max(even, odd) > len(data[:SAMPLED]) / 4 and min(even, odd) < max(even, odd) / 10:
            return data.decode("utf-16-be" if even > odd else "utf-16-le", "replace")
        return _guess(data)
    try:
        return data.decode()
    except UnicodeDecodeError:
        text = data.decode(errors="replace")
    # One broken character must not turn every other one into gibberish.
    if 2 * text.count("\ufffd") < len(text) - len(text.encode("ascii", "ignore")):
        return text
    return _western(data) or _guess(data)


def _western(data: bytes) -> str | None:
    """Western text fits many code pages equally well, and this one is by far the likeliest.

    It is told from other scripts by having few long runs of letters outside ASCII.
    """
    runs = re.findall(rb"[\x80-\xff]+", data[: 16 * SAMPLED])
    if sum(len(run) for run in runs if len(run) > 3) > sum(map(len, runs)) / 4:
        return None
    try:
        return data.decode("cp1252")
    except UnicodeDecodeError:
        return None


def _guess(data: bytes) -> str | None:
    from charset_normalizer import from_bytes

    guess = from_bytes(data).best()
    return None if guess is None else str(guess)
