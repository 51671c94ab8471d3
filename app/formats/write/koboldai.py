"""Writes KoboldAI's classic story, which every KoboldAI can open."""

from dataclasses import asdict, replace
from itertools import accumulate, compress, pairwise
from typing import Any

from taleloom.app.formats.read.fields import Fields
from taleloom.app.formats.read.imported import Imported
from taleloom.app.formats.read.programs.koboldai import IS_LITERAL, OWN_FIELDS, read_entry
from taleloom.app.formats.read.programs.koboldai_comments import COMMENT
from taleloom.app.formats.write.book_text import book_passages
from taleloom.app.settings.groups import LoreEntry
from taleloom.app.story.content.pictures import MARK_AND_BREAKS, without_marks
from taleloom.app.story.derived.standing_lore import final_lore
from taleloom.app.story.story import Story


def story_json(story: Story) -> dict[str, Any]:
    """Gives the book's passages, with the memory, note and lore, as the JSON of a classic save."""
    passages = _without_pictures(book_passages(story))
    names = dict.fromkeys(entry.folder for entry in story.lore.values() if entry.folder)
    folders = {name: number for number, name in enumerate(names, 1)}
    # KoboldAI wants a folder's entries together and in the folders' order, and loose ones last.
    loose = len(names) + 1
    rows = [
        _row(entry, place=place, folder=folders.get(entry.folder))
        for place, entry in enumerate(final_lore(story).values())
    ]
    rows.sort(key=lambda row: row["folder"] or loose)
    saved: dict[str, Any] = {
        "gamestarted": True,
        "prompt": "".join(passages[:1]),
        "memory": story.notes.memory,
        "authorsnote": story.notes.authors_note,
        "anotetemplate": story.notes.note_template,
        "actions": passages[1:],
        "worldinfo": rows,
        "wifolders_d": {
            str(number): {"name": name, "collapsed": False} for name, number in folders.items()
        },
        "wifolders_l": list(folders.values()),
    }
    if any(map(COMMENT.search, passages)):
        saved[OWN_FIELDS] = {IS_LITERAL: True}
    return saved


def _without_pictures(passages: list[str]) -> list[str]:
    """Takes the pictures out of the passages, and drops those that are then empty.

    Whether a picture is on a line of its own may depend on the neighbouring passages.
    """
    text = "".join(passages)
    shown = bytearray(b"\1") * len(text)
    for found in MARK_AND_BREAKS.finditer(text):
        shown[found.start() : found.end()] = bytes(len(found[0]))
    edges = accumulate(map(len, passages), initial=0)
    rests = ("".join(compress(text[start:end], shown[start:end])) for start, end in pairwise(edges))
    return list(filter(None, rests))


def _row(entry: LoreEntry, place: int, folder: int | None) -> dict[str, Any]:
    """Gives a lore entry as KoboldAI stores it. `place` is its position in the story's lore.

    Whatever would not come back from KoboldAI's own fields goes under `OWN_FIELDS`.
    """
    entry = replace(entry, text=without_marks(entry.text))
    row = {
        "key": ", ".join(entry.keys),
        "keysecondary": ", ".join(entry.secondary_keys),
        "content": entry.text,
        "comment": entry.name,
        "folder": folder,
        "selective": bool(entry.secondary_keys) and not entry.ignore_secondary_keys,
        "constant": entry.constant,
        "widisabled": entry.disabled or entry.secret,
    }
    if entry.blocking_keys:  # for Lite, which heeds them only in a selective entry
        row["keyanti"] = ", ".join(entry.blocking_keys)
    again = Imported()
    read_entry(Fields(row), again, entry.folder)
    as_read = asdict(again.lore[0]) if again.lore else {}
    lost = {name: value for name, value in asdict(entry).items() if as_read.get(name) != value}
    return row | {OWN_FIELDS: lost | {"place": place}}
