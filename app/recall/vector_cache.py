"""The vectors of snippets, by model and digest, for all stories.

It holds no text, and may be deleted.
"""

import json
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np

from taleloom.backends.embedding.encoder import WIDTH, EmbeddingModel
from taleloom.backends.interface.model import Floats
from taleloom.backends.system.folders import cache_folder, make_private_folder

MOST_VECTORS = 300_000  # about seven million words; the oldest then go


def file_of(model: EmbeddingModel) -> Path:
    """Gives the file that holds a model's vectors, and no other's."""
    return cache_folder() / "recall" / f"{model.name.repo.rpartition('/')[2]}.sqlite"


def cached_vectors(model: EmbeddingModel, digests: list[int]) -> dict[int, Floats]:
    """Gives the vectors that the cache has for these digests. A damaged one is left out."""
    query = "SELECT * FROM vectors WHERE digest IN (SELECT value FROM json_each(?))"
    wanted = json.dumps(digests)
    rows = _with_cache(model, lambda database: database.execute(query, [wanted]).fetchall())
    return {
        digest: np.frombuffer(data, np.float16).astype(np.float32)
        for digest, data in rows
        if len(data) == 2 * WIDTH
    }


def keep_vectors(model: EmbeddingModel, vectors: dict[int, Floats]) -> None:
    """Adds vectors to the cache by their digests, and drops the oldest if it is full."""

    def keep(database: sqlite3.Connection) -> list[Any]:
        """Stores the vectors, and deletes the oldest beyond the limit."""
        rows = ((key, vector.astype(np.float16).tobytes()) for key, vector in vectors.items())
        database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
        oldest = "DELETE FROM vectors WHERE rowid <= (SELECT max(rowid) FROM vectors) - ?"
        return database.execute(oldest, [MOST_VECTORS]).fetchall()

    _with_cache(model, keep)


def _with_cache(
    model: EmbeddingModel, work: Callable[[sqlite3.Connection], list[Any]]
) -> list[Any]:
    """Runs some work on the cache's database, and gives its rows.

    A cache that cannot be used costs only time. One that is damaged is started anew.
    """
    path = file_of(model)
    try:
        make_private_folder(path.parent)
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute("CREATE TABLE IF NOT EXISTS vectors(digest INTEGER UNIQUE, data BLOB)")
            return work(database)
    except (OSError, sqlite3.OperationalError):
        return []
    except sqlite3.DatabaseError:
        with suppress(OSError):
            path.unlink()
        return []
