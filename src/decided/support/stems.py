"""Reducing English words to stems with SQLite's Porter stemmer, so that "retries" matches "retry"."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing

from decided.support.sqlite import require_full_text_search


def stems_of(words: Iterable[str]) -> dict[str, str]:
    """The stem of each word. A word that is not plain ASCII letters is its own stem."""
    stems = {word: word for word in words}
    english = [word for word in stems if word.isascii() and word.isalpha()]
    with closing(sqlite3.connect(":memory:")) as db:
        require_full_text_search(db)
        db.execute("CREATE VIRTUAL TABLE text USING fts5(words, tokenize='porter ascii')")
        db.execute("CREATE VIRTUAL TABLE terms USING fts5vocab(text, instance)")
        db.execute("INSERT INTO text VALUES (?)", [" ".join(english)])
        return stems | {english[place]: stem for place, stem in db.execute("SELECT offset, term FROM terms")}
