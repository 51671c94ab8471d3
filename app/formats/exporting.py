"""Exports a story in the formats that other programs read."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

from taleloom.app.formats.read.detect import is_database
from taleloom.app.formats.write import epub, koboldai, markdown, open_document, plain_text
from taleloom.app.formats.write.book_text import book_text, check_has_text
from taleloom.app.formats.write.manuscript import Manuscript
from taleloom.app.formats.write.options import ExportOptions
from taleloom.app.formats.write.own_json import everything
from taleloom.app.saving.database import SUFFIX
from taleloom.app.story.files.picture_files import read_picture_file
from taleloom.app.story.notes.details import book_title, details_of
from taleloom.app.story.story import Story
from taleloom.app.story.suggestions.listing import suggestions_of
from taleloom.app.text.prose import counted
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.folders import replacing
from taleloom.backends.system.notices import notify

Format = Literal["txt", "md", "docx", "odt", "epub", "pdf", "koboldai", "json"]
FORMATS: dict[Format, tuple[str, str]] = {  # each with its name and its suffix
    "docx": ("Word", ".docx"),
    "odt": ("OpenDocument", ".odt"),
    "epub": ("EPUB", ".epub"),
    "pdf": ("PDF", ".pdf"),
    "md": ("Markdown", ".md"),
    "txt": ("Plain Text", ".txt"),
    "koboldai": ("KoboldAI Story", ".json"),
    "json": ("JSON", ".json"),
}
OTHER_SUFFIXES: dict[str, Format] = {".markdown": "md", ".text": "txt", "": "txt"}
PAGED: tuple[Format, ...] = ("docx", "odt", "pdf")
BINARY: tuple[Format, ...] = (*PAGED, "epub")
TAKEN_BY: dict[str, tuple[Format, ...]] = {  # the formats in which each option has a meaning
    "title": (*BINARY, "md", "json"),
    "author": (*BINARY, "md", "json"),
    "manuscript": PAGED,
    "contact": PAGED,
    "chapters": (*BINARY, "md", "txt"),
    "language": (*BINARY, "md"),
    "paper": PAGED,
    "design": ("epub", "pdf"),
    "for_printer": ("pdf",),
    "isbn": ("epub", "pdf"),
    "cover": ("epub", "pdf"),
    "comments": ("docx", "odt"),
    "mark": ("docx", "odt"),
}


def format_of(path: Path) -> Format:
    """Gives the format that a path's suffix names. A name without one, as a pipe's, gets text."""
    by_suffix: dict[str, Format] = {suffix: name for name, (_, suffix) in FORMATS.items()}
    by_suffix |= OTHER_SUFFIXES
    suffix = path.suffix.lower()
    _check_is_no_story(path)
    if suffix not in by_suffix:
        raise TaleloomError(
            f"There is no export to {suffix}. Use .docx, .odt, .epub, .pdf, .md, .txt or .json."
        )
    return by_suffix[suffix]


def exported(
    story: Story, kind: Format, title: str | None = None, options: ExportOptions | None = None
) -> bytes:
    """Gives the whole file that a story makes in a format."""
    return prepared(story, kind, title, options)()


def prepared(
    story: Story, kind: Format, title: str | None = None, options: ExportOptions | None = None
) -> Callable[[], bytes]:
    """Takes what an export needs from the story, and gives a function that makes the file.

    That function may be slow, and can run on any thread.
    """
    title = " ".join((title or "").split()) or book_title(story)
    options = options or ExportOptions()
    _check_options(kind, options)
    if kind != "json":
        check_has_text(story, options.chapters)
    if kind == "txt":
        return partial(plain_text.write, book_text(story, options.chapters))
    if kind == "koboldai":  # in ASCII, since KoboldAI reads it in the system's encoding
        return (json.dumps(koboldai.story_json(story), indent=2) + "\n").encode
    if kind == "json":
        values = everything(story, title) | {"author": options.author}
        return (json.dumps(values, ensure_ascii=False) + "\n").encode
    if kind in BINARY and not options.author:
        options = replace(options, author=details_of(story).author)
    undecided = len(suggestions_of(story)) if kind in ("pdf", "epub") else 0
    return partial(_written, Manuscript.of(story, title, options), kind, undecided)


def _check_options(kind: Format, options: ExportOptions) -> None:
    """Refuses options that the format cannot honour, or that exclude each other.

    What would be passed over without harm, such as a paper size for EPUB, is not refused.
    """
    for name, words in [
        ("manuscript", "The submission format"),
        ("chapters", "A choice of chapters"),
        ("cover", "A cover"),
        ("for_printer", "A book for a printer"),
        ("isbn", "An ISBN"),
        ("mark", "An export for an editor"),
    ]:
        if getattr(options, name) and kind not in TAKEN_BY[name]:
            *others, last = TAKEN_BY[name]
            taken_by = f"{', '.join(others)} and {last}" if others else last
            raise TaleloomError(f"{words} is for {taken_by}, not for {kind}.")
    if options.manuscript and options.cover:
        raise TaleloomError("A submission has no cover.")
    if options.for_printer and options.manuscript:
        raise TaleloomError("A PDF is for a printer or for a submission, and not for both.")
    if options.for_printer and options.cover:
        raise TaleloomError("A printer takes the cover as a file of its own.")


def _written(book: Manuscript, kind: Format, undecided: int) -> bytes:
    """Writes a manuscript in a format, whose libraries are imported only when it is wanted."""
    if undecided:
        notify(f"The book keeps your own text at {counted(undecided, 'open suggestion')}.")
    cover = read_picture_file(book.options.cover) if book.options.cover else book.cover
    if kind == "docx":
        from taleloom.app.formats.write import word

        return word.write(book)
    if kind == "pdf":
        from taleloom.app.formats.write import pdf

        return pdf.write(book, cover)
    if kind == "epub":
        from taleloom.app.formats.write.cover import plain_cover

        return epub.write(book, cover or plain_cover(book))
    return open_document.write(book) if kind == "odt" else markdown.write(book)


def _check_is_no_story(path: Path) -> None:
    """Refuses the name of a story, and a story under any other name."""
    is_named_so = path.name.lower().endswith((SUFFIX, f"{SUFFIX}-wal"))
    if is_named_so or is_database(path):
        raise TaleloomError(f"{path} is the name of a story. Export to another name.")


def save_export(data: bytes, path: Path) -> None:
    """Replaces a file whole or not at all, and never a story."""
    try:
        if path.exists() and not path.is_file():  # such as a pipe
            path.write_bytes(data)
            return
        path = path.resolve()
        _check_is_no_story(path)
        with replacing(path) as temporary:
            temporary.write_bytes(data)
    except OSError as error:
        raise TaleloomError(f"{path} cannot be written: {error.strerror}.") from error
