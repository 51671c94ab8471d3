"""Brings a story of format 2 to format 3, which has a journal and a style for footnotes."""

import json
import sqlite3
from typing import Any

FOOTNOTE = "Footnote: "  # in format 2, a comment that begins so is one


def add_journal_and_footnotes(connection: sqlite3.Connection) -> None:
    """Adds the journal's table, and gives footnotes their style in the text and in every step."""
    connection.execute(
        "CREATE TABLE journal (id INTEGER PRIMARY KEY, patches TEXT NOT NULL) STRICT"
    )
    for table in ["passages", "history"]:
        query = f"SELECT id, spans FROM {table} WHERE instr(spans, ?)"
        for id_, spans in connection.execute(query, [FOOTNOTE]).fetchall():
            restyled = json.dumps(_with_footnotes(json.loads(spans)))
            connection.execute(f"UPDATE {table} SET spans = ? WHERE id = ?", [restyled, id_])


def _with_footnotes(spans: Any) -> Any:
    """Restyles the footnotes in a span, or in lists of spans of any depth."""
    match spans:
        case [int(start), int(end), "comment", str(words)] if words.startswith(FOOTNOTE):
            return [start, end, "footnote", words.removeprefix(FOOTNOTE)]
        case list():
            return list(map(_with_footnotes, spans))
    return spans
