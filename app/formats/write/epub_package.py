"""An EPUB's package document: what the shops and a screen reader are told, and its files."""

import uuid
from collections.abc import Iterator
from datetime import UTC, datetime
from html import escape

from taleloom.app.formats.write.manuscript import Manuscript
from taleloom.app.story.notes.details import digits_of

XML = '<?xml version="1.0" encoding="utf-8"?>'


def package(
    book: Manuscript, isbn: str, *, types: dict[str, str], roles: dict[str, str], spine: list[str]
) -> str:
    """Gives the book's metadata, its files and their reading order.

    `types` and `roles` have the files' media types and properties, by name.
    """
    properties = {name: f' properties="{role}"' for name, role in roles.items()}
    manifest = "".join(
        f'<item id="{name}" href="{name}" media-type="{media_type}"{properties.get(name, "")}/>\n'
        for name, media_type in types.items()
    )
    covers = (name for name, role in roles.items() if role == "cover-image")
    for_older_readers = [f'<meta name="cover" content="{name}"/>' for name in covers]
    metadata = "\n".join([*_details(book, isbn), *for_older_readers, *_accessibility(book)])
    order = "".join(f'<itemref idref="{name}"/>\n' for name in spine)
    return f"""{XML}
<package xmlns="http://www.idpf.org/2007/opf" version="3.0" unique-identifier="id"
 xml:lang="{book.language}">
<metadata xmlns:dc="http://purl.org/dc/elements/1.1/">
{metadata}
</metadata>
<manifest>
{manifest}</manifest>
<spine page-progression-direction="{"rtl" if book.is_right_to_left else "ltr"}">
{order}</spine>
</package>
"""


def undescribed(book: Manuscript) -> list[int]:
    """Lists the numbers of the pictures that have no description."""
    described = book.details.pictures
    return [number for number, mark in enumerate(book.pictures, 1) if not described.get(mark)]


def _details(book: Manuscript, isbn: str) -> Iterator[str]:
    """Yields the elements for the details. A story keeps its identifier from export to export."""
    details = book.details
    own = uuid.uuid5(uuid.NAMESPACE_OID, f"{book.id} {book.title}").urn
    identifier = f"urn:isbn:{digits_of(isbn)}" if isbn else own
    yield f'<dc:identifier id="id">{identifier}</dc:identifier>'
    if details.subtitle:
        for kind, words in [("main", book.title), ("subtitle", details.subtitle)]:
            yield f'<dc:title id="{kind}">{escape(words)}</dc:title>'
            yield _meta("title-type", kind, refines=kind)
    else:
        yield f"<dc:title>{escape(book.title)}</dc:title>"
    plain = {
        "language": book.language,
        "creator": book.options.author,
        "publisher": details.publisher,
        "rights": details.rights,
        "description": details.description,
    }
    yield from (f"<dc:{name}>{escape(words)}</dc:{name}>" for name, words in plain.items() if words)
    if details.series:
        yield f'<meta property="belongs-to-collection" id="series">{escape(details.series)}</meta>'
        yield _meta("collection-type", "series", refines="series")
        if details.number:
            yield _meta("group-position", details.number, refines="series")
    yield _meta("dcterms:modified", f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}")


def _accessibility(book: Manuscript) -> Iterator[str]:
    """Yields the elements that say how the book can be read, and claim only what is true."""
    lacking = len(undescribed(book))
    features = ["tableOfContents", "readingOrder", "displayTransformability"]
    summary = "The text reflows, and has a table of contents."
    if any(paragraph.level for paragraph in book.paragraphs):
        features.append("structuralNavigation")
    if lacking:
        summary += f" Pictures without a description: {lacking} of {len(book.pictures)}."
    elif book.pictures:
        features.append("alternativeText")
        summary += " Every picture has a description."
    modes = ["textual", "visual"] if book.pictures else ["textual"]
    yield from (_meta("schema:accessMode", mode) for mode in modes)
    yield _meta("schema:accessModeSufficient", "textual,visual" if lacking else "textual")
    yield from (_meta("schema:accessibilityFeature", feature) for feature in features)
    yield _meta("schema:accessibilityHazard", "none")  # nothing in it moves or sounds
    yield f'<meta property="schema:accessibilitySummary" xml:lang="en">{summary}</meta>'


def _meta(name: str, value: str, refines: str = "") -> str:
    """Gives an element of metadata, which may say more about another."""
    about = f' refines="#{refines}"' if refines else ""
    return f'<meta property="{name}"{about}>{escape(value)}</meta>'
