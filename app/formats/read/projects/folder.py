"""Reads a folder with a file for each chapter, or a folder for each with a file for each scene."""

import re
from collections.abc import Callable
from pathlib import Path

from natsort import natsorted, ns

from taleloom.app.formats.read.completeness.sources import PAGES
from taleloom.app.formats.read.documents.titles import candidate
from taleloom.app.formats.read.fields import MAX_NESTING, TOO_DEEP, storable
from taleloom.app.formats.read.imported import Imported
from taleloom.app.formats.read.projects.sections import MAX_DOCUMENTS, Section, flattened, set_book
from taleloom.backends.system.errors import TaleloomError

SUFFIXES = {".txt", ".text", ".md", ".markdown", ".docx", ".odt", ".fodt", ".rtf", *PAGES}
NOT_THE_WRITERS = re.compile(r"[.~].*|.*~|__MACOSX|thumbs\.db|desktop\.ini", re.IGNORECASE)
ORDER = re.compile(r"\d+(?:\.\d+)*[ .)_–-]+(?=\S)")
OPENING = re.compile(r"prol[oó]g|preface|foreword|intro|пролог", re.IGNORECASE)
FileReader = Callable[[Path, Imported], None]


def read(path: Path, read_file: FileReader, imported: Imported) -> None:
    """Makes the story of a folder's files, each of which `read_file` reads."""
    _check_size(path, depth=0, counted=Imported())
    tree = _sections(path, read_file, imported)
    while len(tree) == 1 and tree[0].children and not candidate(tree[0].title):
        tree = tree[0].children
    if not tree:
        raise TaleloomError("it is a folder with no project and no manuscript in it.")
    set_book(list(flattened(tree)), imported)


def _listed(folder: Path, imported: Imported) -> list[Path]:
    """Lists the writer's files and folders in reading order, and counts them against the limit.

    That is the order of their numbers, also those in words or Roman numerals. A prologue comes
    first, and an epilogue last.
    """
    try:
        paths = [path for path in folder.iterdir() if not NOT_THE_WRITERS.fullmatch(path.name)]
    except OSError as error:
        raise TaleloomError(f"{folder} cannot be read: {error.strerror}.") from error
    imported.count("files", len(paths), MAX_DOCUMENTS)
    paths = natsorted(paths, key=lambda path: _stem(path).replace(".", " "), alg=ns.IGNORECASE)
    titles = {path: candidate(_stem(path)) for path in paths}
    numbers = {
        path: title.number for path, title in titles.items() if title and title.number is not None
    }
    if len(set(numbers.values())) == len(numbers):
        by_number = iter(sorted(numbers, key=numbers.__getitem__))
        paths = [next(by_number) if path in numbers else path for path in paths]

    def rank(path: Path) -> int:
        """Gives -1 for a prologue or the like, 1 for an epilogue or the like, and otherwise 0."""
        title = titles[path]
        if not title or title.form != "named":
            return 0
        return -1 if OPENING.match(path.name) else 1

    return sorted(paths, key=rank)


def _stem(path: Path) -> str:
    """Gives the name of a file or folder as words, without a manuscript's suffix."""
    name = path.stem if path.suffix.lower() in SUFFIXES else path.name
    return storable(name).replace("_", " ")


def _check_size(folder: Path, depth: int, counted: Imported) -> None:
    """Refuses a folder that holds far more than a book, before any file is read."""
    if depth > MAX_NESTING:
        raise TaleloomError(TOO_DEEP)
    for path in _listed(folder, counted):
        if path.is_dir() and not path.is_symlink():
            _check_size(path, depth + 1, counted)


def _sections(folder: Path, read_file: FileReader, imported: Imported) -> list[Section]:
    """Reads a folder's manuscripts and subfolders, and warns of any other file."""
    sections = []
    for path in _listed(folder, Imported()):
        name = _stem(path)
        order = ORDER.match(name)
        title = name[order.end() :] if order else name
        if path.is_dir() and not path.is_symlink():
            if children := _sections(path, read_file, imported):
                sections.append(Section(title, children=children))
        elif path.suffix.lower() in SUFFIXES and path.is_file():
            sections.append(section_of(path, title, read_file, imported))
        else:
            imported.warn("Files that are not read as chapters", storable(path.name))
    return sections


def section_of(path: Path, title: str, read_file: FileReader, imported: Imported) -> Section:
    """Reads one file. Its front matter may give it another title, and fill its card."""
    with imported.part(_stem(path)) as part:
        read_file(path, part)
        if part.unchanged:
            part.warn("In a folder of chapters, tracked changes count as accepted")
            part.keep("tracked deletions", list(filter(None, part.deleted)))
    facts = part.facts
    summaries = map(facts.get, ["summarysentence", "summaryfull", "synopsis", "summary"])
    status = facts.get("status", "")
    return Section(
        title=facts.get("title") or part.title or title,
        text=part.pieces[0].text if part.pieces else "",
        synopsis="\n".join(filter(None, summaries)),
        status="" if status.isdecimal() else status,
        left_out=facts.get("compile") == "0",
        notes=facts.get("notes", ""),
    )
