"""Joins a project's documents into one text, with a card on each heading and scene break."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from taleloom.app.formats.read.cancelling import stop_if_cancelled
from taleloom.app.formats.read.documents.titles import candidate, worded_role
from taleloom.app.formats.read.imported import Imported
from taleloom.app.language.headings import bare
from taleloom.app.story.notes.comments import LONGEST_COMMENT
from taleloom.app.story.outline import lines
from taleloom.app.story.outline.cards import LONGEST_SYNOPSIS, LONGEST_TITLE, Card
from taleloom.app.story.outline.lines import BREAK, LONGEST_HEADING, ROLES, Role
from taleloom.app.text.styled import (
    EMPHASES,
    OF_NOTES,
    OF_SUGGESTIONS,
    Span,
    Style,
    Styled,
    cut,
    cut_at,
    joined,
    spans_of,
    styled,
)

MAX_DOCUMENTS = 20_000
TRASH = "the trash"  # its name in the report, which keeps its texts
MISSING_DOCUMENTS = "Documents that the project lists but lacks"
NO_TEXT = "No text was found in the draft, so the story has only its outline"


@dataclass
class Section:
    """One document or folder of a project, with what goes on its card."""

    title: str = ""
    text: str = ""
    synopsis: str = ""
    status: str = ""
    left_out: bool = False
    notes: str = ""
    role: Role = "chapter"
    children: list["Section"] = field(default_factory=list)
    point_of_view: str = ""


def flattened(tree: list[Section], outer: Role | None = None) -> Iterator[Section]:
    """Yields a tree's sections in reading order, each with its role. `outer` is their parent's."""
    for section in tree:
        role = _role_of(section, outer)
        yield replace(section, role=role)
        yield from flattened(section.children, role)


def _role_of(section: Section, outer: Role | None) -> Role:
    """Decides whether a section is a part, a chapter or a scene.

    A folder of folders is a part, and a folder of documents is a chapter of scenes. At the top, a
    title such as “Chapter 1” overrules that.
    """
    if outer is not None:
        return "chapter" if outer == "part" else "scene"
    if worded := worded_role(section.title):
        return "part" if worded == "part" else "chapter"
    holds_chapters = any(
        child.children or worded_role(child.title) or worded_role(_first_line(child.text))
        for child in section.children
    )
    return "part" if holds_chapters else "chapter"


def set_book(sections: list[Section], imported: Imported) -> None:
    """Makes the story's text of a project's sections."""
    if not any(section.text.strip() for section in sections):
        imported.warn(NO_TEXT)
    imported.set_text(_book_of(sections, imported))


def _book_of(sections: list[Section], imported: Imported) -> Styled:
    """Joins the sections' headings, scene breaks and texts, with their cards and notes."""
    parts: list[str] = []
    heading = None  # where the last heading is among the parts
    has_scene = False  # under that heading
    for section, is_all_left_out in zip(sections, _wholly_left_out(sections), strict=True):
        stop_if_cancelled()
        line, body = _heading_and_body(section)
        card = _card(section, imported, is_headed=bool(line))
        if line:
            parts.append(_with_card(line, "card", replace(card, left_out=is_all_left_out)))
            heading = len(parts) - 1
            has_scene = section.role == "scene"
            card = Card(left_out=section.left_out and not is_all_left_out)
        if not line and (has_scene or not body):
            parts.append(_with_card(BREAK, "card", card))
        elif body and not has_scene and heading is not None:
            parts[heading] = _with_card(parts[heading], "first_scene", card)
        elif body and not has_scene and card.stored:
            imported.opening["first_scene"] = card.stored
        if body or not line:
            has_scene = True
        if body:
            parts.append(body)
        if notes := section.notes.strip():
            index = heading if line and heading is not None else len(parts) - 1
            parts[index] = _with_notes(parts[index], notes)
    spaced = [each for part in parts for each in (part, _gap_after(part))]
    return joined(spaced[:-1])


def _first_line(text: str) -> str:
    """Gives a text's first line as a title, reading no further than a heading may reach."""
    return lines.title_of(text[: LONGEST_HEADING + 1].partition("\n")[0])


def _wholly_left_out(sections: list[Section]) -> list[bool]:
    """Tells for each section whether it is left out together with all that is under it.

    A folder that is left out does not take along what is in it.
    """
    found = []
    holds_printed = [False] * len(ROLES)  # for a heading of each rank, if it stood here
    for section in reversed(sections):
        rank = ROLES.index(section.role)
        found.append(section.left_out and not holds_printed[rank])
        for other_rank in range(len(ROLES)):
            if other_rank >= rank:
                holds_printed[other_rank] = False
            elif not section.left_out:
                holds_printed[other_rank] = True
    return found[::-1]


def _heading_and_body(section: Section) -> tuple[str, str]:
    """Gives a section's heading and the text after it.

    The heading is the text's own first line, if that is one. Otherwise it is made of the title,
    but a scene then has none.
    """
    text = section.text
    text = cut(text, len(text) - len(text.lstrip("\n")), len(text.rstrip()))
    first = _first_line(text)
    first_end = len(text.partition("\n")[0])
    headings = [(start, end) for start, end, is_heading in lines.markers(text) if is_heading]
    is_title = first_end <= LONGEST_HEADING and _is_title_of(section, first)
    has_own = is_title or headings[:1] == [(0, first_end)]
    rank = ROLES.index(section.role)
    text = _with_ranked_headings(text, headings, rank=rank, has_own=has_own)
    if has_own:
        body_start = len(text) - len(text[first_end:].lstrip("\n"))
        line, _, body = cut_at(text, [0, first_end, body_start, len(text)])
        return styled(line, "heading", worded_role(first) or section.role), body
    if section.role == "scene":
        return "", text
    title = " ".join(section.title.split())[: LONGEST_HEADING - len("## ")]
    hashes = "#" * (rank + 1)
    return styled(f"{hashes} {title}", "heading", section.role), text


def _is_title_of(section: Section, line: str) -> bool:
    """Tells whether a line repeats a part's or chapter's title, or is one like “Chapter 3”."""
    if not line or section.role == "scene":
        return False
    if bare(line).casefold() == bare(section.title).casefold():
        return True
    found = candidate(line)
    return found is not None and not found.title and found.form != "words"


def _with_ranked_headings(
    text: Styled, headings: list[tuple[int, int]], *, rank: int, has_own: bool
) -> Styled:
    """Gives the headings within a section's text their roles, mostly one rank below its own.

    If the text opens with the section's own heading, those with as many hashes share its rank.
    """
    spans = [span for span in text.spans if span.style != "heading" or span.value not in ROLES]
    for start, end in headings:
        if start == 0:
            continue
        line = text[start:end]
        is_like_first = has_own and lines.hashes_of(line) == lines.hashes_of(text)
        own_rank = rank if is_like_first else min(rank + 1, len(ROLES) - 1)
        role = worded_role(lines.title_of(line)) or ROLES[own_rank]
        spans.append(Span(start, end + 1, "heading", role))
    return Styled(text, spans)


def _card(section: Section, imported: Imported, is_headed: bool) -> Card:
    """Makes a section's card. A synopsis that is too long for it is kept whole in the report."""
    synopsis = section.synopsis.strip()
    if len(synopsis) > LONGEST_SYNOPSIS:
        imported.keep(f"the whole synopsis of {section.title}", synopsis)
    title = "" if is_headed else " ".join(section.title.split())[:LONGEST_TITLE]
    return Card(
        synopsis=synopsis[:LONGEST_SYNOPSIS],
        status=section.status[:LONGEST_TITLE],
        left_out=section.left_out,
        title=title,
        point_of_view=section.point_of_view[:LONGEST_TITLE],
    )


def _with_card(line: str, style: Style, card: Card) -> str:
    """Puts a card on a heading or a scene break, unless the card is blank."""
    return styled(line, style, card.stored) if card.stored else line


def _with_notes(text: str, notes: str) -> Styled:
    """Puts notes on a text's first word as a comment, or as several if they are long."""
    hashes = lines.hashes_of(text)
    after_hashes = hashes + 1 if hashes else 0
    words = text[after_hashes : after_hashes + LONGEST_HEADING].split()
    start = 0
    end = 1
    if words:
        start = text.index(words[0], after_hashes)
        end = start + len(words[0])
    comments = [
        Span(start, end, "comment", notes[offset : offset + LONGEST_COMMENT])
        for offset in range(0, len(notes), LONGEST_COMMENT)
    ]
    return Styled(text, [*spans_of(text), *comments])


def _gap_after(part: str) -> Styled:
    """Gives the empty line after a part. A style of its whole last line covers the break too."""
    of_line = [
        span._replace(start=0, end=1)
        for span in spans_of(part)
        if span.end == len(part) and span.style not in (*EMPHASES, *OF_NOTES, *OF_SUGGESTIONS)
    ]
    return Styled("\n\n", of_line)
