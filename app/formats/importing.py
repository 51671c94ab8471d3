"""Puts what a foreign file held into a story: all of it, or none."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from taleloom.app.formats.read.cancelling import stop_if_cancelled
from taleloom.app.formats.read.detect import MANUSCRIPTS
from taleloom.app.formats.read.fields import storable
from taleloom.app.formats.read.found_matter import mark_matter
from taleloom.app.formats.read.found_outline import can_join_titles, join_titles
from taleloom.app.formats.read.imported import Imported, Piece
from taleloom.app.formats.reports import STEPS, Report
from taleloom.app.formats.returning.merging import with_suggestions
from taleloom.app.saving.keys import IMPORT_REPORTS, OPENING, SETTINGS, StoredKey
from taleloom.app.settings import preferences
from taleloom.app.settings.presets import add_presets, samplers_of
from taleloom.app.story.content.comment_values import with_comment_ids
from taleloom.app.story.fields import MAX_LORE_ENTRIES
from taleloom.app.story.files import library
from taleloom.app.story.history.steps import Edit
from taleloom.app.story.notes.details import LONGEST_NAME, set_details
from taleloom.app.story.notes.language import guess_imported_language
from taleloom.app.story.notes.noting import change_research
from taleloom.app.story.outline.entries import all_of
from taleloom.app.story.story import Story
from taleloom.app.story.suggestions.listing import suggestions_of
from taleloom.app.text.prose import count_words
from taleloom.app.text.styled import Styled, spans_of, styled
from taleloom.backends.system.errors import TaleloomError

WITH_MATTER = (*MANUSCRIPTS, "epub", "scrivener", "novelwriter")
MATTER_FOUND = "Front and back matter, which is neither counted nor in a submission"


def make_story(imported: Imported, source: Path, path: Path) -> Report:
    """Makes a new story of an import, and gives its report.

    The file appears whole. An import that fails or is cancelled leaves nothing behind.
    """
    if library.exists(path):
        raise TaleloomError(f"{path} already exists. Choose another name.")
    story = Story(path, deferred=True)
    try:
        with _taking_back_presets(imported):
            library.set_title(story, imported.title, path)
            report = add_to(story, imported, source)
            stop_if_cancelled()
            story.sync()
    finally:
        story.discard()  # whatever did not reach the file
    return report


@contextmanager
def _taking_back_presets(imported: Imported) -> Iterator[None]:
    """Restores the writer's list of presets if the block fails or is interrupted."""
    before = preferences.PRESETS.get()
    try:
        yield
    except BaseException:
        if imported.presets:
            preferences.PRESETS.set(before)
        raise


def import_to_library(imported: Imported, source: Path) -> Path:
    """Makes a new story of an import in the stories folder, and gives its path."""
    path = library.path_for(imported.title or source.stem)
    make_story(imported, source, path)
    return path


def is_returning(story: Story, imported: Imported) -> bool:
    """Tells whether an import is a manuscript for a story that has text, and so is to be merged."""
    return bool(story.length) and imported.format in (*MANUSCRIPTS, "epub")


def add_to(story: Story, imported: Imported, source: Path) -> Report:
    """Puts an import into a story, and gives its report.

    Whatever can be refused is checked before anything changes. Nothing of the story is lost.
    """
    if imported.is_story and story.length:
        raise TaleloomError(
            f"{source} is a whole story, and {story.path} has text already. Name a new story."
        )
    known = set(story.lore.values())
    lore = [entry for entry in imported.lore if entry not in known]
    if len(story.lore) + len(lore) > MAX_LORE_ENTRIES:
        raise TaleloomError(f"A story holds up to {MAX_LORE_ENTRIES:,} lore entries.")
    if len(lore) < len(imported.lore):
        imported.warn(f"Entries that the story has already: {len(imported.lore) - len(lore):,}")
    notes = replace(story.notes, **_notes_for(story, imported))
    settings = replace(story.settings, **imported.settings)
    if imported.settings and story.stored(SETTINGS):
        imported.keep("the story's earlier sampler settings", samplers_of(story.settings))
    if story.length:
        greetings = []
        for piece in imported.pieces:
            greetings += [piece.text, *piece.alternatives]
        imported.keep("greetings", greetings)
    pieces = [] if story.length else imported.pieces
    if pieces and imported.unchanged:
        pieces = [Piece(with_suggestions(imported, source.name), by_writer=True)]
    presets = [(name or imported.title, preset) for name, preset in imported.presets]
    presets_before = preferences.PRESETS.get()
    steps_before = len(story.history.steps)

    with _taking_back_presets(imported), story.transaction():
        names = add_presets(presets)
        marks = {
            ord(mark): story.add_picture(picture) for mark, picture in imported.pictures.items()
        }
        guess_imported_language(story, "".join(piece.text for piece in pieces), imported.language)
        _add_passages(story, pieces, imported.branches, marks)
        if imported.joins_titles and pieces:
            join_titles(story)
        steps_after = len(story.history.steps)
        is_manuscript = bool(pieces) and not imported.unchanged and imported.format in WITH_MATTER
        if is_manuscript and (matter := mark_matter(story)):
            imported.warn(MATTER_FOUND, ", ".join(matter))
        for entry in lore:
            stop_if_cancelled()
            story.set_lore(None, replace(entry, text=_marked(entry.text, marks)))
        story.set_notes(notes)
        for name, value in imported.stored.items():
            story.store(StoredKey(name, value), value)
        for note in imported.research:
            stop_if_cancelled()
            change_research(story, None, note)
        if imported.opening:
            story.store(OPENING, imported.opening)
        author = storable(" ".join(imported.author.split()))[:LONGEST_NAME]
        if pieces:
            details = imported.details.with_marks(marks)
            set_details(story, replace(details, author=details.author or author))
        if imported.settings:
            story.set_settings(settings)
        report: Report = {
            "source": source.name,
            **_identity(imported, source),
            "time": datetime.now().isoformat(timespec="seconds"),
            "format": imported.format,
            "words": count_words(story.text) if pieces else 0,
            "passages": len(story.passages.items) if pieces else 0,
            "suggestions": len(suggestions_of(story)) if pieces else 0,
            "lore": len(lore),
            "research": len(imported.research),
            "outline": _outline(story) if pieces else [],
            "can_join_titles": bool(pieces) and can_join_titles(story),
            "presets": names,
            "warnings": imported.warnings,
            "kept": imported.kept,
        }
        report |= json.loads(_marked(storable(json.dumps(report, ensure_ascii=False)), marks))
        report[STEPS] = [steps_before + 1, steps_after]
        story.store(IMPORT_REPORTS, [*story.stored(IMPORT_REPORTS), report])
    if names and story.trouble:
        preferences.PRESETS.set(presets_before)
    return report


def _identity(imported: Imported, source: Path) -> Report:
    """Says which file was imported, so that no export writes over it."""
    identity = {"source_path": str(imported.source.path or source.resolve())}
    if imported.source.digest:
        identity["source_digest"] = imported.source.digest
    return identity


def summary(report: Report) -> str:
    """Says in a line what an import brought in."""
    roles = Counter(heading["role"] for heading in report.get("outline", []))
    counts = [
        (report["words"], "word", "words"),
        (roles["part"], "part", "parts"),
        (roles["chapter"], "chapter", "chapters"),
        (report.get("suggestions", 0), "suggestion", "suggestions"),
        (report.get("research", 0), "research note", "research notes"),
        (report["lore"], "lore entry", "lore entries"),
        (len(report["presets"]), "preset", "presets"),
    ]
    parts = ", ".join(
        f"{count:,} {one if count == 1 else many}" for count, one, many in counts if count
    )
    line = f"Imported {report['source']} ({report['format']}){': ' if parts else ''}{parts}."
    return line + (f" The story now uses “{report['presets'][0]}”." if report["presets"] else "")


def _outline(story: Story) -> list[dict[str, Any]]:
    """Lists a story's headings for the report."""
    headed = (entry for entry in all_of(story.entries()) if entry.is_headed)
    return [{"title": entry.label, "role": entry.role, "words": entry.words} for entry in headed]


def _marked(text: str, marks: dict[int, str]) -> str:
    """Gives a text with the story's own mark for each of the import's pictures."""
    return text.translate(marks) if marks else text


def _as_stored(text: str, offset: int, marks: dict[int, str]) -> Styled:
    """Gives a passage with the story's marks for its pictures, and with ids for its comments."""
    return with_comment_ids(Styled(_marked(text, marks), spans_of(text)), offset)


def _notes_for(story: Story, imported: Imported) -> dict[str, Any]:
    """Gives the notes that an import changes.

    Memory and the author's note grow. A story that has begun keeps its mode and the rest.
    """
    notes = {} if story.length else dict(imported.notes)
    for name in ["memory", "authors_note"]:
        old = getattr(story.notes, name)
        new = imported.notes.get(name, "")
        if new in old:
            notes[name] = old
        else:
            notes[name] = f"{old}\n\n{new}" if old else new
    return notes


def _add_passages(
    story: Story, pieces: list[Piece], branches: list[list[str]], marks: dict[int, str]
) -> None:
    """Adds each passage as a step of the history, and each alternative as a step beside it."""
    steps: dict[tuple[int, str], int] = {}

    def step_after(parent: int, at: int, text: str, by_writer: bool = False) -> int:
        """Gives the step that adds a text after another step, and proposes it if it is new."""
        stop_if_cancelled()
        if (parent, text) not in steps:
            own = _as_stored(text, at, marks)
            edit = Edit(at, "", own if by_writer else styled(own, "model"))
            steps[parent, text] = story.propose(parent, "write", edit).id
        return steps[parent, text]

    story.history.seal()  # so that no passage joins a burst of typing
    start = story.history.current
    tip = start  # the step that alternatives without a passage of their own follow
    tip_at = 0
    for piece in pieces:
        stop_if_cancelled()
        parent = story.history.current if piece.text else tip
        at = story.length if piece.text else tip_at
        for text in filter(None, piece.alternatives):
            tip = step_after(parent, at, text)  # Redo goes on from the last
            tip_at = at + len(text)
        if not piece.text:
            continue
        # Only a generated step starts a new passage after one of the writer's own.
        if piece.by_writer and not (at and story.passages.items[-1].author == "writer"):
            story.type(at, at, _as_stored(piece.text, at, marks))
            story.history.seal()
            steps[parent, piece.text] = story.history.current
        else:
            story.go_to(step_after(parent, at, piece.text, by_writer=piece.by_writer))
        tip = story.history.current
        tip_at = story.length
    for branch in branches:
        parent = start
        at = 0
        for text in filter(None, branch):
            parent = step_after(parent, at, text)
            at += len(text)
