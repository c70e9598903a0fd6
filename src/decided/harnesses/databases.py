"""Reading the conversations of an agent that keeps them in SQLite. Its database is never written to."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from decided.harnesses.transcript_format import Database


def conversations(database: Database, file: str) -> list[tuple[str, int, float]]:
    """Each conversation's id, a number that grows with it, and the time of its last change."""
    return _selected(file, database.conversations)


def json_lines(file: str, query: str, conversation_id: str) -> list[bytes]:
    return [f"{row}\n".encode() for (row,) in _selected(file, query, conversation_id)]


def _selected(file: str, query: str, *values: str) -> list[Any]:
    """Raises `OSError` if the file is damaged, or has other tables than the query expects."""
    try:
        with closing(sqlite3.connect(f"{Path(file).as_uri()}?mode=ro", uri=True)) as db:
            db.text_factory = lambda data: data.decode(errors="replace")
            return db.execute(query, values).fetchall()
    except sqlite3.Error as error:
        raise OSError(f"it is damaged, or of a version that is not known ({error})") from None
