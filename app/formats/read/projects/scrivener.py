"""Reads Scrivener's projects, of versions 1 to 3."""

import re
from functools import cache
from xml.etree.ElementTree import Element

from taleloom.app.formats.read.containers import Tree
from taleloom.app.formats.read.documents import rtf
from taleloom.app.formats.read.documents.assembling import assembled, with_hashes
from taleloom.app.formats.read.documents.markup import parse_xml, whole
from taleloom.app.formats.read.documents.parsed import Block, ParsedDocument, Remark, kind_named
from taleloom.app.formats.read.documents.reporting import LEFT
from taleloom.app.formats.read.fields import check_count
from taleloom.app.formats.read.imported import Imported
from taleloom.app.formats.read.projects.sections import (
    MAX_DOCUMENTS,
    TRASH,
    Section,
    flattened,
    set_book,
)
from taleloom.app.story.content.pictures import marks_named
from taleloom.app.text.files import as_text
from taleloom.backends.system.errors import TaleloomError

# The names of a document's files since version 3, and their endings before it.
OLDER_ENDINGS = {
    "content.rtf": ".rtf",
    "synopsis.txt": "_synopsis.txt",
    "notes.rtf": "_notes.rtf",
    "content.comments": ".comments",
    "content.styles": ".styles",
    "content.links": ".links",
}
TYPES_WITH_TEXT = {"Text", "Folder", "DraftFolder", "ResearchFolder"}
# Scrivener keeps its styles and its inline notes as text.
STYLE_MARK = re.compile(r"<(!?)\$Scr_?(Ps|H|Cs|KeepWithNext\w*)(?:::(\d{1,4}))?>")
PRESERVED = re.compile(r"\{\\Scrv_ps=|\\end_Scrv_ps\}")
NOTE_END = r"(?P<words>.*?)(?:(?P<end>\\end_Scrv_(?:annot|fn)\})|\Z)"
NOTE = re.compile(
    r"\{\\Scrv_(?:(?P<footnote>fn=)|annot ?(?:\\color=\{[^{}]{0,99}\} ?)?\\text=)" + NOTE_END,
    re.DOTALL,
)
REST_OF_NOTE = re.compile(r"\A(?P<footnote>)" + NOTE_END, re.DOTALL)
LINKED_PICTURE = re.compile(r"\{\$SCRImageLink(?:\[[^\[\]{}]*+\])?=(?P<address>[^{}\n]*+)\}")
IN_PROJECT = "$PROJECT://"
NO_PICTURE = "\0"  # holds the place of one that is missing
PLACEHOLDER = re.compile(r"<\$[^<>\n]{1,40}>")


def read(files: Tree, name: str, imported: Imported) -> None:
    """Makes the story of the Draft folder, and research notes of the rest of the binder.

    `name` is that of the .scrivx file. The texts in the trash are kept in the report.
    """
    root = parse_xml(files.read(name), name, imported)
    check_count(sum(1 for _ in root.iter("BinderItem")), MAX_DOCUMENTS, "documents")
    draft_folder = root.find("Binder/BinderItem[@Type='DraftFolder']")
    if draft_folder is None:
        raise TaleloomError("it is a Scrivener project without a draft folder, and so is damaged.")
    project = _Project(files, root, imported)
    imported.title = root.findtext("ProjectProperties/ProjectTitle", "").strip()
    imported.author = root.findtext("ProjectProperties/FullName", "")
    tree = [project.section(item) for item in _children(draft_folder)]
    for item in root.iterfind("Binder/BinderItem"):
        if item.get("Type") != "TrashFolder":
            project.add_research(item, folders=[], with_children=item is not draft_folder)
        else:
            imported.keep(TRASH, project.discarded(item))
    project.add_project_notes()
    if files.names("Snapshots"):
        imported.warn(LEFT, "snapshots")
    set_book(list(flattened(tree)), imported)


def _children(item: Element) -> list[Element]:
    """Lists the items directly within an item of the binder."""
    return item.findall("Children/BinderItem")


class _Project:
    """A project's files, with the names of its statuses, labels, keywords and styles."""

    def __init__(self, files: Tree, root: Element, imported: Imported) -> None:
        self._files = files
        self._imported = imported
        self._statuses = _names(root, "StatusSettings/StatusItems/Status")
        self._labels = _names(root, "LabelSettings/Labels/Label")
        self._keywords = {
            each.get("ID"): each.findtext("Title", "") for each in root.iter("Keyword")
        }
        styles = parse_xml(files.read("Files/styles.xml"), "styles.xml", imported)
        self._styles = {style.get("ID"): style.get("Name", "") for style in styles.iter("Style")}
        self._marks_included = root.find(".//IncludeInCompile") is not None
        self._ids = {item.get("UUID"): item.get("ID") for item in root.iter("BinderItem")}
        self._shown: set[str | None] = set()  # the IDs of the pictures that a text links to
        self._picture = cache(self._add_picture)

    def section(self, item: Element) -> Section:
        """Reads an item of the Draft folder, with all that is within it."""
        title = item.findtext("Title", "")
        notes = "\n".join([*self._facts(item), self._note_text(self._file(item, "notes.rtf"))])
        with self._imported.part(title) as part:
            text = assembled(self._document(item, part), with_hashes, guesses=False)
        for placeholder in PLACEHOLDER.findall(text):
            self._imported.warn("Scrivener's placeholders stay as they are typed", placeholder)
        is_included = item.findtext("MetaData/IncludeInCompile", "").lower() == "yes"
        return Section(
            title=title,
            text=text,
            synopsis=self._synopsis(item),
            status=self._statuses.get(item.findtext("MetaData/StatusID"), ""),
            left_out=self._marks_included and not is_included,
            notes=notes,
            children=[self.section(child) for child in _children(item)],
        )

    def _facts(self, item: Element) -> list[str]:
        """Gives a line each for an item's label, its keywords and the writer's own fields."""
        keywords = (self._keywords.get(each.text) for each in item.iterfind("Keywords/KeywordID"))
        facts = {
            "Label": self._labels.get(item.findtext("MetaData/LabelID")),
            "Keywords": ", ".join(filter(None, keywords)),
        }
        for own in item.iterfind("MetaData/CustomMetaData/MetaDataItem"):
            name = own.findtext("FieldID") or own.get("FieldID", "")
            facts[name] = (own.findtext("Value") or own.text or "").strip()
        return [f"{name}: {value}" for name, value in facts.items() if value]

    def add_research(self, item: Element, *, folders: list[str], with_children: bool) -> None:
        """Makes a research note of an item, which lies in `folders`."""
        path = [*folders, item.findtext("Title", "")]
        self._imported.add_research(path, self._all_words(item))
        if with_children:
            for child in _children(item):
                self.add_research(child, folders=path, with_children=True)

    def add_project_notes(self) -> None:
        """Makes research of the notes that versions 1 and 2 keep outside the binder."""
        index = self._files.read("Files/ProjectNotes/index.xml")
        for note in parse_xml(index, "index of project notes", self._imported).iter("Note"):
            words = self._note_text(
                self._files.read(f"Files/ProjectNotes/Note-{note.get('ID')}.rtf")
            )
            self._imported.add_research(["Project notes", note.findtext("Title", "")], words)

    def discarded(self, trash: Element) -> list[str]:
        """Gives each text in the trash, under its title."""
        texts = []
        for item in trash.iterfind(".//BinderItem"):
            try:
                words = self._all_words(item)
            except TaleloomError:  # what was thrown away should not stop the import
                self._imported.warn(LEFT, item.findtext("Title", ""))
            else:
                texts.append(f"{item.findtext('Title', '')}\n\n{marks_named(words)}".strip())
        return texts

    def _all_words(self, item: Element) -> str:
        """Gives an item's synopsis, text and notes, without formatting."""
        texts = [
            self._synopsis(item),
            "\n\n".join(self._document(item, self._imported).paragraphs()),
            self._note_text(self._file(item, "notes.rtf")),
        ]
        return "\n\n".join(filter(None, texts))

    def _file(self, item: Element, name: str) -> bytes | None:
        """Gives one of an item's files by its name in version 3, or None.

        Versions 1.9 and 2.7 give an item a UUID too, but still name its files by its ID.
        """
        data = self._files.read(f"Files/Data/{item.get('UUID')}/{name}")
        return data or self._files.read(f"Files/Docs/{item.get('ID')}{OLDER_ENDINGS[name]}")

    def _add_picture(self, address: str) -> str:
        """Gives the mark of a linked picture, or nothing. Only the project's own are read."""
        data = None
        if address.startswith(IN_PROJECT):
            id_, _, extension = address.removeprefix(IN_PROJECT).rpartition(".")
            self._shown.add(id_)
            for ending in [extension, extension.lower()]:
                data = data or self._files.read(f"Files/Data/{id_}/content.{ending}")
                data = data or self._files.read(f"Files/Docs/{self._ids.get(id_) or id_}.{ending}")
        return self._imported.add_picture(data, re.split(r"[/\\]", address)[-1])

    def _link_pictures(self, block: Block) -> None:
        """Puts each picture in the place of the code that links to it."""
        text = LINKED_PICTURE.sub(
            lambda link: self._picture(link["address"]) or NO_PICTURE, block.text
        )
        block.substitute(LINKED_PICTURE, NO_PICTURE)  # which moves the emphasis along
        block.text = text
        block.substitute(re.compile(NO_PICTURE), "")

    def _synopsis(self, item: Element) -> str:
        """Gives the text on an item's index card."""
        return (as_text(self._file(item, "synopsis.txt") or b" ") or "").strip()

    def _note_text(self, data: bytes | None, is_footnote: bool = False) -> str:
        """Gives the text of a note. Only a footnote keeps its emphasis."""
        if not data or not data.strip():
            return ""
        with self._imported.part("a note") as part:
            document = rtf.read(data.lstrip(b"\xef\xbb\xbf \t\r\n"), part)
        for block in document.blocks:
            block.substitute(STYLE_MARK, "")
            block.substitute(PRESERVED, "")
            block.substitute(LINKED_PICTURE, "(picture)")
        _extract_inline_notes(document.blocks)
        return document.as_note().words if is_footnote else "\n".join(document.paragraphs())

    def _document(self, item: Element, imported: Imported) -> ParsedDocument:
        """Parses an item's text, with its styles, pictures, comments and footnotes."""
        title = item.findtext("Title", "")
        is_shown = not self._shown.isdisjoint([item.get("UUID"), item.get("ID")])
        if item.get("Type", "Text") not in TYPES_WITH_TEXT and not is_shown:
            imported.warn(LEFT, title)
        if not (data := self._file(item, "content.rtf")):
            return ParsedDocument(imported)
        comments: dict[str, Element] = {}
        for name in ["content.comments", "content.links"]:
            listed = parse_xml(self._file(item, name), f"comments on {title}", imported)
            comments |= {f"scrivcmt://{each.get('ID')}": each for each in listed.iter("Comment")}
        unlinked = dict(comments)

        @cache
        def linked(address: str) -> Remark | None:
            """Gives the comment or footnote that a link leads to, if any."""
            if (comment := comments.get(address)) is None:
                return None
            del unlinked[address]
            is_footnote = comment.get("Footnote") == "Yes"
            words = self._note_text((comment.text or "").encode(), is_footnote)
            return Remark(0, address, words, is_footnote)

        try:
            document = rtf.read(data.lstrip(b"\xef\xbb\xbf \r\n"), imported, linked)
        except TaleloomError as error:
            raise TaleloomError(f"in “{' '.join(title.split())}”, {error}") from error
        style_list = self._file(item, "content.styles") or b""
        ids = style_list.decode("latin-1").strip().split(",")
        _apply_styles(document.blocks, [self._styles.get(id_, "") for id_ in ids])
        for block in document.blocks:
            self._link_pictures(block)
        _extract_inline_notes(document.blocks)
        unplaced = [note.words for note in map(linked, list(unlinked)) if note]
        imported.keep(f"comments on {title} that have no place", unplaced)
        return document


def _names(root: Element, path: str) -> dict[str | None, str]:
    """Maps the IDs of statuses or labels to their names, without the one that means none."""
    return {
        each.get("ID"): each.text or "" for each in root.iterfind(path) if each.get("ID") != "-1"
    }


def _apply_styles(blocks: list[Block], names: list[str]) -> None:
    """Makes quotations, verse and headings of the paragraphs in such styles, and drops the marks.

    A paragraph has the style that is open at its first word, which may have been opened at the
    end of the paragraph before.
    """
    styles = dict(enumerate(names))
    open_style = ""
    for block in blocks:
        own_style = None
        done = 0
        for mark in STYLE_MARK.finditer(block.text):
            if own_style is None and block.text[done : mark.start()].strip():
                own_style = open_style
            done = mark.end()
            open_style = _style_after(mark, open_style, styles)
        kind = kind_named(open_style if own_style is None else own_style)
        if kind in ("quote", "verse", "epigraph", "heading"):
            block.layout.kind = kind
            block.layout.level = 3
        if kind == "heading":
            block.stresses = []
        block.substitute(STYLE_MARK, "")
        block.substitute(PRESERVED, "")


def _style_after(mark: re.Match[str], open_style: str, styles: dict[int, str]) -> str:
    """Gives the name of the paragraph style that is open after a mark. A heading's prevails."""
    closes, kind, number = mark.groups()
    if kind not in ("Ps", "H"):
        return open_style
    if closes:
        return ""
    if open_style.startswith("heading"):
        return open_style
    return f"heading {number}" if kind == "H" else styles.get(whole(number), "")


def _extract_inline_notes(blocks: list[Block]) -> None:
    """Turns inline annotations and footnotes into comments. One may span several paragraphs."""
    is_open = False
    for block in blocks:
        patterns = [REST_OF_NOTE, NOTE] if is_open else [NOTE]
        for pattern in patterns:
            for note in pattern.finditer(block.text):
                is_open = not note["end"]
                if words := marks_named(note["words"]).strip():
                    block.remarks.append(Remark(note.start(), "", words, bool(note["footnote"])))
            block.substitute(pattern, "")
