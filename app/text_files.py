"""Reads a text file however it was saved."""

import codecs
from pathlib import Path

from taleloom.app.prose import plain_lines
from taleloom.backends.errors import TaleloomError

MAX_TEXT_BYTES = 256 * 2**20
MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
PLAUSIBLE_CHAOS = 0.1  # charset-normalizer's measure of how unlike writing a decoding looks


def read_text(path: Path) -> str:
    """The text, with every line ending as a newline."""
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise TaleloomError(f"{path} is larger than the limit of {MAX_TEXT_BYTES >> 20} MiB.")
        with path.open("rb") as file:
            text = _decode(file.read(MAX_TEXT_BYTES))
    except OSError as error:
        raise TaleloomError(f"{path} cannot be read: {error.strerror}.") from error
    if text is None or "\0" in text:
        raise TaleloomError(f"{path} is not a text file.")
    return plain_lines(text)


def _decode(data: bytes) -> str | None:
    encoding = next((name for mark, name in MARKS.items() if data.startswith(mark)), "utf-8-sig")
    try:
        if "\0" not in (text := data.decode(encoding)):
            return text
    except UnicodeDecodeError:
        pass
    from charset_normalizer import from_bytes

    # Western text fits many code pages equally well, and this one is by far the likeliest.
    western = from_bytes(data, cp_isolation=["cp1252"], threshold=PLAUSIBLE_CHAOS).best()
    guess = western if western is not None and b"\0" not in data else from_bytes(data).best()
    return None if guess is None else str(guess)
