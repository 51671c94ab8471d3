"""Writes paragraphs with tracked changes as OpenDocument has them.

Added words stand in the text between two marks. Struck words stand in a list at the top of the
file, and leave one mark in the text.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from taleloom.app.formats.write.tracked import Change


@dataclass
class _Paragraph:
    """The XML of a paragraph in the making."""

    tag: str
    attributes: str
    parts: list[str] = field(default_factory=list)
    has_words: bool = False

    def xml(self) -> str:
        """Gives the whole element."""
        return f"<{self.tag} {self.attributes}>{''.join(self.parts)}</{self.tag}>"


class TrackedText:
    """Takes a text's paragraphs piece by piece, and gives its body and its list of changes."""

    def __init__(self, signature: Callable[[str, str], str]) -> None:
        """Begins an empty text. `signature` gives the XML for an author and a time."""
        self._signature = signature
        self._body: list[_Paragraph] = []
        self._regions: list[tuple[Change, list[_Paragraph]]] = []  # each with its struck words
        self._open: Change | None = None  # the change that the last piece had
        self._tags = ("", "")  # of the paragraph that is being given
        self._is_joined = False  # to the one before, whose end is struck

    def begin(self, tag: str, attributes: str) -> None:
        """Begins a paragraph. One that follows a struck end goes on in the last."""
        self._tags = (tag, attributes)
        if not self._is_joined:
            self._body.append(_Paragraph(tag, attributes))
            return
        self._regions[-1][1].append(_Paragraph(tag, attributes))
        if not self._body[-1].has_words:
            self._body[-1].tag = tag
            self._body[-1].attributes = attributes

    def add(self, xml: str, change: Change | None) -> None:
        """Adds some words."""
        self._turn_to(change)
        is_struck = change and change.kind == "struck"
        paragraph = self._regions[-1][1][-1] if is_struck else self._body[-1]
        paragraph.parts.append(xml)
        paragraph.has_words = True

    def add_anchor(self, xml: str, is_footnote: bool) -> None:
        """Adds a footnote or an end of a comment. Only a footnote on added words is a change."""
        is_added = is_footnote and self._open and self._open.kind == "added"
        self._turn_to(self._open if is_added else None)
        self._body[-1].parts.append(xml)

    def end(self, change: Change | None) -> None:
        """Ends the paragraph, with the change of its end."""
        self._turn_to(change)
        self._is_joined = bool(change and change.kind == "struck")

    def body(self) -> str:
        """Gives the XML of the paragraphs."""
        return "\n".join(paragraph.xml() for paragraph in self._body)

    def changes(self) -> str:
        """Gives the XML that lists the changes, and has further ones recorded."""
        regions = []
        for number, (change, struck) in enumerate(self._regions, 1):
            tag = "text:deletion" if struck else "text:insertion"
            about = self._signature(change.author, change.time)
            words = "".join(paragraph.xml() for paragraph in struck)
            regions.append(
                f'<text:changed-region xml:id="change{number}" text:id="change{number}"><{tag}>'
                f"<office:change-info>{about}</office:change-info>{words}"
                f"</{tag}></text:changed-region>"
            )
        listed = "".join(regions)
        return f'<text:tracked-changes text:track-changes="true">{listed}</text:tracked-changes>'

    def _turn_to(self, change: Change | None) -> None:
        """Ends the open change and begins another, unless the two are one."""
        if change == self._open:
            return
        if self._open and self._open.kind == "added":
            self._mark("change-end")
        self._open = change
        if change:
            is_struck = change.kind == "struck"
            self._regions.append((change, [_Paragraph(*self._tags)] if is_struck else []))
            self._mark("change" if is_struck else "change-start")

    def _mark(self, tag: str) -> None:
        """Puts a mark of the newest change into the text."""
        self._body[-1].parts.append(f'<text:{tag} text:change-id="change{len(self._regions)}"/>')
