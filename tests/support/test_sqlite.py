"""A SQLite that was built without full-text search."""

import sqlite3
from contextlib import closing

import pytest

from decided import DecisionError, ErrorCode
from decided.support.sqlite import require_full_text_search


def test_a_missing_extension_is_named():
    with closing(sqlite3.connect(":memory:")) as db:
        require_full_text_search(db)
        db.create_function("sqlite_compileoption_used", 1, lambda option: option != "ENABLE_FTS5")
        with pytest.raises(DecisionError, match="FTS5") as refused:
            require_full_text_search(db)
    assert refused.value.code is ErrorCode.UNSUPPORTED_PLATFORM
