"""AI Dungeon's world info, story cards, adventures and scenarios."""

from taleloom.app.formats.fields import Fields
from taleloom.app.formats.imported import Imported, Piece


def read(adventures: list[Fields], out: Imported) -> None:
    """Of several adventures in one file, the first is the story and the others its branches."""
    first, *others = adventures
    out.is_story, out.title = True, first.text("title")
    out.pieces = _pieces(first)
    out.notes["memory"] = first.text("memory")
    out.set_note(first.text("authorsNote"))
    for name in ["worldInfo", "worldInfos", "storyCards"]:
        read_lore(list(first.parts(name, "lore entries").values()), out)
    for other in others:
        other.kind = "the other adventures"
        out.branches.append([piece.text for piece in _pieces(other)])
        out.warn("The file's other adventures are branches of the history", other.text("title"))


def _pieces(adventure: Fields) -> list[Piece]:
    pieces = [Piece(adventure.text("promptContent"), by_writer=True)]
    name = "actions" if adventure.data.get("actions") else "actionWindow"
    for action in adventure.parts(name, "passages").values():
        action.ignore("id", "__typename", "createdAt", "updatedAt", "adventureId")
        by_writer = action.text("type") in ("do", "say", "story", "start")
        pieces.append(Piece(action.text("text"), by_writer))
    return pieces


def read_lore(rows: list[Fields], out: Imported) -> None:
    for row in rows:
        row.ignore("id", "hidden", "__typename")
        out.add_lore(
            name=row.text("title"),
            keys=row.keys("keys"),
            text=row.text("value", "entry"),
            folder=row.text("type"),
            substrings=True,
        )
