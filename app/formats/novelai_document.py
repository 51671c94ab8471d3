"""The text of a story from NovelAI's newer editor."""

import base64
import re
from typing import Any

from taleloom.app.formats.fields import storable
from taleloom.app.formats.imported import Imported, Piece
from taleloom.app.formats.packed import unpack
from taleloom.backends.errors import TaleloomError

ALONE = re.compile(r'\s*"?1BQA[\w+/=\s]*+"?\s*')  # base64 that opens with the document's type tag
PARAGRAPH = 1
ADD, CHANGE, REMOVE = range(3)


def read(encoded: str, out: Imported) -> None:
    """Each paragraph is a passage. The editor's own undo history stays in the kept document."""
    try:
        document = unpack(base64.b64decode(encoded))
        if document["order"]:
            sections = [document["sections"][id_] for id_ in document["order"]]
        else:
            sections = _replayed(document["history"])
        lines = [storable(section["text"]) for section in sections if section["type"] == PARAGRAPH]
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        raise TaleloomError("its NovelAI document is damaged or cut short.") from error
    out.is_story = True
    out.pieces = [Piece("\n" * bool(at) + line) for at, line in enumerate(lines)]
    out.keep("NovelAI's document with its undo history", encoded)
    if len(lines) < len(sections):
        out.warn("Parts of the document that are not text were left out")


def _replayed(history: dict[str, Any]) -> list[Any]:
    nodes, path = dict(history["nodes"]), []
    at = history["current"]
    while at is not None:
        path.append(nodes.pop(at))
        at = path[-1].get("parent")
    sections: dict[float, Any] = {}
    order: list[float] = []
    for node in reversed(path):
        for id_, change in node["changes"].items():
            if change["type"] == ADD:
                after = change.get("after")
                at_end = after is None or order[-1:] == [after]
                order.insert(len(order) if at_end else order.index(after) + 1 if after else 0, id_)
                sections[id_] = change["section"]
            elif change["type"] == REMOVE:
                order.remove(id_)
            else:
                sections[id_]["text"] = _changed(sections[id_]["text"], change["diff"]["parts"])
    return [sections[id_] for id_ in order]


def _changed(text: str, parts: list[dict[str, Any]]) -> str:
    units, at = bytearray(text.encode("utf-16-le")), 0
    for part in parts:
        at += 2 * part["from"]
        removed, inserted = part["delete"].encode("utf-16-le"), part["insert"].encode("utf-16-le")
        if units[at : at + len(removed)] != removed:
            raise ValueError("a change does not fit its paragraph")
        units[at : at + len(removed)] = inserted
        at += len(inserted)
    return units.decode("utf-16-le")
