"""Writes a story's lore alone, as SillyTavern's world info. Taleloom imports that too."""

import json
from typing import Any

from taleloom.app.formats.read.programs.sillytavern import ANY, NONE, USUAL_ORDER
from taleloom.app.settings.groups import LoreEntry
from taleloom.app.story.content.pictures import without_marks
from taleloom.app.story.derived.standing_lore import final_lore
from taleloom.app.story.story import Story
from taleloom.backends.system.errors import TaleloomError


def world_info(story: Story) -> bytes:
    """Gives the file, with each entry as it stands at the end of the book."""
    if not story.lore:
        raise TaleloomError("The story has no lore to export.")
    entries = {str(uid): _row(uid, each) for uid, each in enumerate(final_lore(story).values())}
    return (json.dumps({"entries": entries}, ensure_ascii=False, indent=2) + "\n").encode()


def _row(uid: int, entry: LoreEntry) -> dict[str, Any]:
    """Describes an entry. It can have secondary keys or blocking keys there, and not both."""
    needs_secondary = bool(entry.secondary_keys) and not entry.ignore_secondary_keys
    blocks = bool(entry.blocking_keys) and not needs_secondary
    return {
        "uid": uid,
        "comment": entry.name,
        "key": entry.keys,
        "keysecondary": entry.blocking_keys if blocks else entry.secondary_keys,
        "selective": needs_secondary or blocks,
        "selectiveLogic": NONE if blocks else ANY,
        "content": without_marks(entry.text),
        "order": USUAL_ORDER + entry.priority,
        "constant": entry.constant,
        "disable": entry.disabled or entry.secret,
        "caseSensitive": entry.exact_case,
        "matchWholeWords": not entry.substrings,
        "preventRecursion": not entry.fires_others,
        "excludeRecursion": entry.fired_by == "story",
        "delayUntilRecursion": entry.fired_by == "lore",
    }
