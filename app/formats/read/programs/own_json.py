"""Reads Taleloom's own JSON export back into a story."""

import json
from collections.abc import Iterator
from dataclasses import asdict, fields
from typing import Any, get_args

from taleloom.app.formats.read.cancelling import stop_if_cancelled
from taleloom.app.formats.read.fields import SURROGATE, Fields, check_count, storable
from taleloom.app.formats.read.imported import Imported, check_length
from taleloom.app.language.guessing import as_tag
from taleloom.app.saving.format_3 import FOOTNOTE
from taleloom.app.saving.keys import DICTIONARY, GOALS, LANGUAGE, OPENING_IDS
from taleloom.app.settings.groups import GenerationSettings, Goals, Group, LoreEntry, Notes
from taleloom.app.story.content.comment_values import CommentValue, Reply, comment_from, words_of
from taleloom.app.story.content.ids import ID
from taleloom.app.story.content.pictures import MARK
from taleloom.app.story.content.suggestion_values import suggestion_from
from taleloom.app.story.fields import MAX_LORE_ENTRIES
from taleloom.app.story.notes.details import Details
from taleloom.app.story.notes.noting import LONGEST_RESEARCH, MOST_RESEARCH
from taleloom.app.story.outline import lines
from taleloom.app.story.outline.card_lines import CARD_STYLES, ID_STYLES
from taleloom.app.story.outline.cards import Card
from taleloom.app.text.styled import OF_NOTES, OF_SUGGESTIONS, Span, Style, Styled, cut_at, joined
from taleloom.backends.system.errors import TaleloomError

STYLES: dict[str, Style] = {style: style for style in get_args(Style)}
EDITED = (
    "its 'text' has been edited, so that the positions of its cards and comments do not fit. "
    "Import the export as it was written, and edit the story."
)
DAMAGED = "it is a JSON export of Taleloom's in which '{}' is damaged."
Insertion = tuple[int, str]  # a position in the text without pictures, and what stood there


def is_export(root: Fields) -> bool:
    """Tells whether a JSON object has the keys that every export of Taleloom's has."""
    return all(map(root.has, ["text", "outline", "markdown"]))


def read(root: Fields, out: Imported) -> None:
    """Takes all that the export holds. The reports of earlier imports are kept in the new one."""
    out.title = root.text("title")
    out.author = root.text("author")
    text = _exact_text(root.raw("text") or "", "text")
    check_length([text])
    formatting = root.part("formatting")
    marks = _add_pictures(formatting.raw("pictures") or {}, out)
    if root.has("formatting"):
        root.ignore("markdown", "outline", "comments", "footnotes")
        story = _as_formatted(text, formatting, out)
        out.set_text(Styled(story.translate(marks), story.spans))
    else:
        out.set_text(_as_described(text, root, out))
    out.notes = asdict(Notes.from_stored(root.data))
    root.ignore(*out.notes)
    out.settings = asdict(_group(GenerationSettings, root.part("settings")))
    if root.has("goals"):
        out.stored[GOALS.name] = asdict(_group(Goals, root.part("goals")))
    if isinstance(details := root.raw("details"), dict):
        out.details = Details.from_stored(details).with_marks(marks)
    if words := root.texts("dictionary"):
        out.stored[DICTIONARY.name] = words
    if language := as_tag(root.text("language")):
        out.stored[LANGUAGE.name] = language
    _add_lore(root, formatting.part("lore"), marks, out)
    _add_research(root.texts("research"), out)
    _add_conversations(root.raw("conversations") or [], out)
    earlier = json.dumps(root.raw("imports"), ensure_ascii=False)
    out.keep("earlier imports", json.loads(earlier.translate(marks)))


def _exact_text(value: object, key: str) -> str:
    """Gives text that can be stored, at its own length, since positions count in it."""
    if not isinstance(value, str):
        raise TaleloomError(DAMAGED.format(key))
    return SURROGATE.sub("?", value).replace("\0", "?")


def _group(kind: type[Group], values: Fields) -> Any:
    """Makes settings of that kind. Fields that it lacks are left for the report."""
    values.ignore(*(field.name for field in fields(kind)))
    return kind.from_stored(values.data)


def _add_pictures(pictures: object, out: Imported) -> dict[int, str]:
    """Gives the import's mark for each of the export's."""
    if not isinstance(pictures, dict):
        raise TaleloomError(DAMAGED.format("pictures"))
    marks = {}
    for mark, address in pictures.items():
        if not (MARK.fullmatch(mark) and isinstance(address, str)):
            raise TaleloomError(DAMAGED.format("pictures"))
        marks[ord(mark)] = out.add_picture(address, "an embedded picture") or " "
    return marks


def _add_lore(root: Fields, with_pictures: Fields, marks: dict[int, str], out: Imported) -> None:
    """Adds the entries, each with the pictures that its text had."""
    rows = root.parts("lore", "lore entries")
    check_count(len(rows), MAX_LORE_ENTRIES, "lore entries")
    for index, row in rows.items():
        entry = _group(LoreEntry, row)
        if text := with_pictures.text(index):
            entry = entry.with_field("text", text.translate(marks))
        out.lore.append(entry)


def _add_research(notes: list[str], out: Imported) -> None:
    """Adds the research notes as they are."""
    check_count(len(notes), MOST_RESEARCH, "research notes")
    check_count(max(map(len, notes), default=0), LONGEST_RESEARCH, "characters in a research note")
    out.research = notes


def _add_conversations(conversations: object, out: Imported) -> None:
    """Adds each conversation as a research note, since the passages that it cites are not known."""
    if not isinstance(conversations, list) or not all(isinstance(e, list) for e in conversations):
        raise TaleloomError(DAMAGED.format("conversations"))
    for number, exchanges in enumerate(conversations, 1):
        said = []
        for exchange in map(Fields, exchanges):
            speaker = exchange.text("speaker") or "The model"
            said += [f"You: {exchange.text('message')}", f"{speaker}: {exchange.text('answer')}"]
        out.add_research([f"Conversation {number}"], "\n\n".join(said))


def _as_formatted(text: str, formatting: Fields, out: Imported) -> Styled:
    """Gives the text with the pictures and ranges that `formatting` lists."""
    if formatting.whole("length", len(text)) != len(text):
        raise TaleloomError(EDITED)
    insertions = [
        (row.whole("start", 0), _exact_text(row.raw("text"), "insertions"))
        for row in formatting.parts("insertions", "pictures").values()
    ]
    spans = []
    rows = formatting.raw("spans") or []
    if not isinstance(rows, list):
        raise TaleloomError(DAMAGED.format("spans"))
    for row in rows:
        stop_if_cancelled()
        spans.append(_span(row))
    opening = formatting.part("opening")
    for style in CARD_STYLES:
        if stored := opening.text(style):
            out.opening[style] = _stored_card(stored)
    opening_ids = formatting.part("opening_ids")
    for style in ID_STYLES:
        _set_opening_id(out, style, _id_in(opening_ids, style))
    return Styled(_with_insertions(Styled(text), insertions), spans)


def _id_in(values: Fields, key: str) -> str:
    """Gives the id under a key. Anything else there counts as none, and the story gives another."""
    id_ = values.text(key)
    return id_ if ID.fullmatch(id_) else ""


def _set_opening_id(out: Imported, style: Style, id_: str) -> None:
    """Notes the id of the opening or of its first scene, if it has one."""
    if id_:
        out.stored.setdefault(OPENING_IDS.name, {})[style] = id_


def _span(row: object) -> Span:
    """Checks one range of the text."""
    match row:
        case [int(start), int(end), str(name), str(value)] if name in STYLES:
            style = STYLES[name]
            return Span(start, end, style, _span_value(style, value))
    raise TaleloomError(DAMAGED.format("spans"))


def _span_value(style: Style, value: str) -> str:
    """Checks what a range of this style holds, and gives it in a form that can be stored."""
    if style in CARD_STYLES:
        return _stored_card(value)
    if style in OF_NOTES and words_of(value) != value:
        return comment_from(_storable_json(value)).stored
    if style in OF_SUGGESTIONS:
        return suggestion_from(_storable_json(value)).stored
    if style == "heading" and value not in ("", lines.NO_HEADING, lines.TYPED, *lines.ROLES):
        raise TaleloomError(DAMAGED.format("spans"))
    if style in ID_STYLES and not ID.fullmatch(value):
        raise TaleloomError(DAMAGED.format("spans"))
    return _exact_text(value, "spans")


def _storable_json(stored: str) -> str:
    """Gives JSON without any escaped character that cannot be stored."""
    try:
        return storable(json.dumps(json.loads(stored), ensure_ascii=False, separators=(",", ":")))
    except (ValueError, RecursionError) as error:
        raise TaleloomError(DAMAGED.format("spans")) from error


def _stored_card(stored: str) -> str:
    """Checks a card in the form that a story stores."""
    try:
        return _card(Fields(json.loads(stored or "{}"))).stored
    except (ValueError, RecursionError) as error:
        raise TaleloomError(DAMAGED.format("spans")) from error


def _card(values: Fields, has_title: bool = True) -> Card:
    """Reads a card. The title of an entry with a heading is not on its card."""
    names = [field.name for field in fields(Card) if field.name != "left_out"]
    texts = {name: values.text(name) for name in names}
    if not has_title:
        texts["title"] = ""
    return Card(left_out=values.flag("left_out"), **texts)


def _with_insertions(text: Styled, insertions: list[Insertion]) -> Styled:
    """Puts the pictures back."""
    insertions = sorted(insertions, key=lambda insertion: insertion[0])
    edges = [min(max(start, 0), len(text)) for start, _ in insertions]
    first, *others = cut_at(text, [0, *edges, len(text)])
    parts: list[str] = [first]
    for (_, inserted), after in zip(insertions, others, strict=True):
        parts += [inserted, after]
    return joined(parts)


def _as_described(text: str, root: Fields, out: Imported) -> Styled:
    """Gives the text as `outline`, `comments` and `markdown` describe it, without `formatting`."""
    from taleloom.app.formats.read.programs.own_json_emphasis import formatting_from

    spans, insertions = formatting_from(root.text("markdown"), text, out)
    spans += _notes_in(root)
    outline = _Outline(text, out)
    entries = list(root.parts("outline", "the outline").values())
    if entries and entries[-1].whole("end", len(text)) != len(text):
        raise TaleloomError(EDITED)
    for entry in entries:
        spans += outline.spans_of(entry, parent_line=None)
    for start, end, is_heading in lines.markers(text):
        if is_heading and start not in outline.headings:
            spans.append(Span(start, end + 1, "heading", lines.NO_HEADING))
    return _with_insertions(Styled(text, spans), insertions)


def _notes_in(root: Fields) -> Iterator[Span]:
    """Yields the spans of the comments and footnotes, as the export lists them."""
    kinds: dict[str, Style] = {"comments": "comment", "footnotes": "footnote"}
    for key, style in kinds.items():
        for row in root.parts(key, key).values():
            replies = row.parts("replies", "replies").values()
            value = CommentValue(
                words=row.text("text"),
                id=_id_in(row, "id"),
                author=row.text("author"),
                time=row.text("time"),
                replies=tuple(
                    Reply(*map(each.text, ["text", "author", "time"])) for each in replies
                ),
                is_resolved=row.flag("resolved"),
                is_shared=row.flag("shared"),
            )
            stored = value.stored if value.id else value.words
            if not root.has("footnotes") and stored.startswith(FOOTNOTE):  # as 0.2 wrote them
                yield Span(
                    row.whole("start", 0),
                    row.whole("end", 0),
                    "footnote",
                    stored.removeprefix(FOOTNOTE),
                )
            else:
                yield Span(row.whole("start", 0), row.whole("end", 0), style, stored)


class _Outline:
    """Puts the roles, cards and ids of an exported outline back on the lines of the text."""

    def __init__(self, text: str, out: Imported) -> None:
        self._text = text
        self._out = out
        self.headings: set[int] = set()  # where each starts

    def spans_of(self, entry: Fields, parent_line: tuple[int, int] | None) -> Iterator[Span]:
        """Gives the spans of an entry and of those within it."""
        stop_if_cancelled()
        entry.ignore("end")
        start = entry.whole("start", 0)
        role = entry.text("kind")
        if role not in lines.ROLES:
            raise TaleloomError(DAMAGED.format("outline"))
        line = self._text[start : start + 2 * lines.LONGEST_HEADING].partition("\n")[0]
        end = start + len(line) + 1
        title = entry.text("title").replace("(picture)", "").strip()
        is_headed = lines.title_of(line) == title and bool(title or lines.hashes_of(line))
        is_break = role == "scene" and bool(lines.SCENE_BREAK.fullmatch(line))
        card = _card(entry, has_title=not is_headed).stored
        if is_headed:
            self.headings.add(start)
            yield Span(start, end, "heading", role)
        if card and (is_headed or is_break):
            yield Span(start, end, "card", card)
        elif card and parent_line:
            yield Span(*parent_line, "first_scene", card)
        elif card:
            self._out.opening["first_scene" if role == "scene" else "card"] = card
        id_ = _id_in(entry, "id")
        if id_ and (is_headed or is_break):
            yield Span(start, end, "id", id_)
        elif id_ and parent_line:
            yield Span(*parent_line, "first_scene_id", id_)
        else:
            _set_opening_id(self._out, "first_scene_id" if role == "scene" else "id", id_)
        for child in entry.parts("entries", "the outline").values():
            yield from self.spans_of(child, (start, end) if is_headed else None)
