"""The parts of a .docx that its text refers to: styles, lists, links and pictures."""

import posixpath
import re
from functools import cache
from xml.etree.ElementTree import Element

from taleloom.app.formats.read.containers import Archive
from taleloom.app.formats.read.documents.markup import parse_xml
from taleloom.app.formats.read.documents.reporting import Asides
from taleloom.app.formats.read.documents.word_numbering import Numbering
from taleloom.app.formats.read.documents.word_styles import Styles
from taleloom.app.formats.read.fields import MAX_VALUES
from taleloom.app.formats.read.imported import MAX_CHARACTERS, Imported, check_length

_TEXT_OF_RUN = re.compile(rb"<w:t(?: [^<>]*)?>([^<]*)")


class Package:
    """An open .docx, and the import that it is read into."""

    def __init__(self, archive: Archive, imported: Imported) -> None:
        self._archive = archive
        self.imported = imported
        self.asides = Asides(imported)
        self.styles = Styles(self.part("word/styles.xml"))
        self.numbering = Numbering(self.part("word/numbering.xml"), self.styles.language)
        self.picture = cache(self._add_picture)
        self._targets = cache(self._read_targets)

    def start_again(self) -> None:
        """Gets ready for a second reading, which counts its lists anew and reports nothing."""
        self.imported = self.imported.for_second_reading()
        self.asides = Asides(self.imported)
        self.numbering = Numbering(self.part("word/numbering.xml"), self.styles.language)

    def part(self, name: str) -> Element:
        """Parses one of the XML files, after refusing one with more text than a story holds."""
        data = self._archive.read(name)
        if data and len(data) > MAX_CHARACTERS:  # its tree would take many times as much
            check_length(run[1].decode(errors="ignore") for run in _TEXT_OF_RUN.finditer(data))
        return parse_xml(data, name, self.imported, most=MAX_VALUES)

    def target(self, part: str, id_: str) -> str:
        """Gives the address or the file that a part refers to by an id, or else nothing."""
        return self._targets(part).get(id_, "")

    def _read_targets(self, part: str) -> dict[str, str]:
        """Reads all that a part refers to, by its id."""
        links = self.part(f"word/_rels/{posixpath.basename(part)}.rels")
        return {link.get("Id", ""): link.get("Target", "") for link in links}

    def _add_picture(self, target: str) -> str:
        """Imports a picture from the archive, and gives its mark."""
        name = posixpath.normpath(posixpath.join("/word", target)).lstrip("/")
        return self.imported.add_picture(self._archive.read(name), posixpath.basename(name))
