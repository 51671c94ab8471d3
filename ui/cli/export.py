"""taleloom export"""

import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from taleloom.app.formats.exporting import BINARY, FORMATS, Format, exported, format_of, save_export
from taleloom.app.formats.write.designs import DesignName
from taleloom.app.formats.write.destinations import check_destination
from taleloom.app.formats.write.options import ExportOptions, Paper
from taleloom.app.formats.write.trims import spine_inches
from taleloom.app.story.drafts.snapshots import keep_snapshot, snapshot_for_editor
from taleloom.backends.system.errors import TaleloomError
from taleloom.ui.cli.options import JsonFlag, typed_text
from taleloom.ui.cli.output import report
from taleloom.ui.cli.stories import StoryArgument, opening

FormatFlag = Annotated[
    Format | None, Option("--format", help="By default the output's suffix, else txt.")
]
RANGE = re.compile(r"\s*(\d{1,5})\s*(?:[-–]\s*(\d{1,5})\s*)?")


def export(
    path: StoryArgument,
    kind: FormatFlag = None,
    output: Annotated[Path | None, Option(help="By default standard output.")] = None,
    title: Annotated[str, Option(help="For a book; by default the story's.")] = "",
    as_json: JsonFlag = False,
    author: Annotated[str, Option(metavar="NAME", help="For the title page.")] = "",
    manuscript: Annotated[
        bool, Option("--manuscript", help="In the standard format for a submission.")
    ] = False,
    contact: Annotated[
        list[str] | None, Option(metavar="LINE", help="For a submission; give it for each line.")
    ] = None,
    chapters: Annotated[
        str | None, Option(help="Only these entries of the outline, such as 1-3,7.")
    ] = None,
    language: Annotated[str, Option(help="Such as en-GB; by default the story's.")] = "",
    paper: Annotated[Paper | None, Option(help="The size of the pages.")] = None,
    design: Annotated[DesignName, Option(help="For EPUB or PDF.")] = "classic",
    for_printer: Annotated[bool, Option("--print", help="A PDF for a printer.")] = False,
    isbn: Annotated[str, Option(help="In place of the one among the book's details.")] = "",
    cover: Annotated[Path | None, Option(help="A picture, for EPUB or PDF.")] = None,
    comments: Annotated[bool, Option(help="Include comments in Word and OpenDocument.")] = False,
    for_editor: Annotated[
        bool, Option("--for-editor", help="With tracked changes and shared comments.")
    ] = False,
) -> None:
    """Write a story as text, Markdown, Word, OpenDocument, EPUB, PDF, a KoboldAI story or JSON."""
    options = ExportOptions(
        author=typed_text(author),
        manuscript=manuscript,
        contact=typed_text("\n".join(contact or [])),
        chapters=None if chapters is None else _numbers(chapters),
        language=language,
        paper=paper,
        design=design,
        for_printer=for_printer,
        isbn=isbn,
        cover=cover,
        comments=comments,
    )
    if for_printer and not (kind or (output and output.suffix)):
        kind = "pdf"
    kind = kind or _usual_format(output, is_paged=manuscript or for_editor, as_json=as_json)
    if not output and as_json and FORMATS[kind][1] != ".json":
        raise TaleloomError(f"With --json, name a file for the {kind} with --output.")
    if not output and kind in BINARY and sys.stdout.isatty():
        raise TaleloomError(f"A terminal cannot show {kind}. Name a file with --output.")
    with opening(path, to_change=for_editor) as story:
        if output:
            check_destination(story, output)
        snapshot = snapshot_for_editor(story, output.name if output else "") if for_editor else None
        options = replace(options, mark=snapshot.mark if snapshot else "")
        data = exported(story, kind, typed_text(title), options)
        if output:
            save_export(data, output)
        if snapshot:
            keep_snapshot(story, snapshot)
    if output:
        facts = _of_printing(data) if for_printer else {}
        report({"format": kind, "output": str(output), **facts}, as_json, lines=[])
    else:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


def _of_printing(pdf: bytes) -> dict[str, object]:
    """Gives what the cover of a printed book depends on."""
    from taleloom.app.formats.write.pdf_pages import page_count

    pages = page_count(pdf)
    return {"pages": pages, "spine_inches": spine_inches(pages)}


def _usual_format(output: Path | None, *, is_paged: bool, as_json: bool) -> Format:
    """Chooses the format when --format is not given."""
    if output:
        return format_of(output)
    if is_paged:
        return "docx"
    return "json" if as_json else "txt"


def _numbers(listed: str) -> set[int]:
    """Reads the numbers and ranges of --chapters, such as 1-3,7."""
    numbers = set[int]()
    for part in set(listed.split(",")):
        found = RANGE.fullmatch(part)
        if not found or int(found[1]) > int(found[2] or found[1]):
            raise TaleloomError("Give --chapters as numbers and ranges, such as 1-3,7.")
        numbers.update(range(int(found[1]), int(found[2] or found[1]) + 1))
    return numbers
