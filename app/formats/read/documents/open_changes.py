"""The tracked changes of an OpenDocument file, and which of them the reading is within."""

from xml.etree.ElementTree import Element

from taleloom.app.formats.read.documents.signing import signature

MARKS = ("change", "change-start", "change-end")


class Changes:
    """Follows the marks of tracked changes through a text. They count as accepted, or refused."""

    def __init__(self, body: Element | None = None, refuses: bool = False) -> None:
        regions = [] if body is None else body.iterfind("tracked-changes/*")
        self._changes = {each.get("id"): each[0] for each in regions if len(each)}
        self._refuses = refuses
        self._gone = "insertion" if refuses else "deletion"
        self._open: set[str | None] = set()  # of the changes whose words do not count

    @property
    def hides(self) -> bool:
        """Whether the reading is within words that do not count."""
        return bool(self._open)

    def signed(self, mark: Element) -> tuple[str, str]:
        """Gives the author and the time of a mark's change."""
        change = self._changes.get(mark.get("change-id"), mark)
        return signature(
            change.findtext("change-info/creator"), change.findtext("change-info/date")
        )

    def follow(self, mark: Element) -> list[Element]:
        """Takes note of a mark, and gives the deleted paragraphs that come back at its place."""
        id_ = mark.get("change-id")
        change = self._changes.get(id_)
        if change is None:
            return []
        if mark.tag == "change-start" and change.tag == self._gone:
            self._open.add(id_)
        elif mark.tag == "change-end":
            self._open.discard(id_)
        elif mark.tag == "change" and self._refuses:
            del self._changes[id_]  # so that one which names itself has an end
            return _paragraphs_in(change)
        return []


def _paragraphs_in(parent: Element) -> list[Element]:
    """Lists the paragraphs and headings within a deletion, also those in its lists and tables."""
    found = []
    for element in parent:
        if element.tag in ("p", "h"):
            found.append(element)
        elif element.tag != "change-info":
            found += _paragraphs_in(element)
    return found
