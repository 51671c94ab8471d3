"""Which snippets hold a word, in any of its forms. It is SQLite's FTS5, in memory."""

import sqlite3
import weakref
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from taleloom.app.language.key_words import indexed, sought

TABLE = """CREATE VIRTUAL TABLE snippets USING fts5(
    text, content='', columnsize=0,
    tokenize="porter unicode61 remove_diacritics 0 categories 'L* N* M*'")"""


class WordIndex:
    """An index from words to the numbers of snippets. One thread at a time may use it."""

    def __init__(self) -> None:
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        self._database.execute(TABLE)
        weakref.finalize(self, self._database.close)

    def add(self, snippets: Iterable[tuple[int, str]]) -> None:
        """Indexes snippets, each given as its number and its text."""
        with self._database:
            rows = ((number, indexed(text)) for number, text in snippets)
            self._database.executemany("INSERT INTO snippets(rowid, text) VALUES (?, ?)", rows)

    def holding(self, word: str) -> NDArray[np.intp]:
        """Gives the numbers of the snippets that hold a word, in any of its forms."""
        quoted = " OR ".join('"' + phrase.replace('"', '""') + '"' for phrase in sought(word))
        query = "SELECT group_concat(rowid) FROM snippets WHERE snippets MATCH ?"
        (found,) = self._database.execute(query, [quoted]).fetchone()
        return np.fromstring(found or "", np.intp, sep=",")
