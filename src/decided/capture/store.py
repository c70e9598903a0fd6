"""The private store of captured items. Secrets are masked in the items that it stores and returns."""

from contextlib import AbstractContextManager
from pathlib import Path

import msgspec
from msgspec.structs import replace

from decided.capture.replies import Item
from decided.core import limits
from decided.support.masking import mask_together
from decided.support.sqlite import Db, private_database, transaction
from decided.support.user_folders import state_folder

_SCHEMA = """
CREATE TABLE IF NOT EXISTS projects (
    name TEXT PRIMARY KEY, path TEXT UNIQUE, mine INTEGER, paused INTEGER, removed INTEGER
);
CREATE TABLE IF NOT EXISTS transcripts (path TEXT PRIMARY KEY, project TEXT, position BLOB);
CREATE TABLE IF NOT EXISTS passes (conversation TEXT PRIMARY KEY, project TEXT, progress BLOB);
CREATE TABLE IF NOT EXISTS items (id TEXT PRIMARY KEY, project TEXT, ts TEXT, json BLOB);
CREATE INDEX IF NOT EXISTS items_by_time ON items (ts);
CREATE TABLE IF NOT EXISTS attempts (
    n INTEGER PRIMARY KEY, at TEXT, project TEXT, conversation_id TEXT, backend TEXT, state TEXT,
    input_tokens INTEGER, output_tokens INTEGER, cost_usd REAL, error TEXT
);
"""
# Stored with each item. Raise it when the masking finds more, so that older items are masked again.
_MASKING_VERSION = 2
_MASKING_IS_CURRENT = f"json_extract(CAST(json AS TEXT), '$.masking') IS {_MASKING_VERSION}"


def path() -> Path:
    return state_folder() / "capture.sqlite3"


def opened(*, create: bool = False) -> AbstractContextManager[Db]:
    """Open the store. Until a project is added there is no file, so this gives an empty one in memory."""
    way_out = "Move it aside and add the projects again; transcripts that still exist are then read afresh."
    return private_database(path(), _SCHEMA, way_out, create=create)


def captured_tables(db: Db) -> list[str]:
    """The names of the tables that hold what was read from conversations."""
    names = "'items', 'transcripts', 'passes', 'traces', 'worktrees'"
    return [name for (name,) in db.execute(f"SELECT name FROM sqlite_master WHERE name IN ({names})")]


def add_item(db: Db, item: Item) -> bool:
    """Store a new item. Returns False if one with its id is already stored."""
    row = item.id, item.project, item.ts, _document(item)
    return db.execute("INSERT OR IGNORE INTO items VALUES (?, ?, ?, ?)", row).rowcount > 0


def has_answer(db: Db, item: Item) -> bool:
    """Whether a person's answer is stored, even under the id that an earlier release's masking gave it."""
    if db.execute("SELECT 1 FROM items WHERE id = ?", [item.id]).fetchone():
        return True
    of_the_call = "ts = ? AND json_extract(CAST(json AS TEXT), '$.call_id') = ?"
    return any(
        (old.header, old.question, old.answer) == (item.header, item.question, item.answer)
        for old in items(db, of_the_call, item.ts, item.call_id)
    )


def update_item(db: Db, item: Item) -> None:
    db.execute("UPDATE items SET ts = ?, json = ? WHERE id = ?", [item.ts, _document(item), item.id])


def items(db: Db, condition: str = "1", *values: object) -> list[Item]:
    """The items that meet an SQL condition, oldest first. The condition must not hold a user's text.

    An item that an earlier release stored is masked again, since that release knew fewer secrets.
    """
    query = f"SELECT json, {_MASKING_IS_CURRENT} FROM items WHERE {condition} ORDER BY ts, rowid"
    found = ((msgspec.json.decode(row, type=Item), is_masked) for row, is_masked in db.execute(query, values))
    return [item if is_masked else masked(item) for item, is_masked in found]


def mask_earlier_items(db: Db) -> None:
    """Overwrite the secrets that an earlier release left in the store."""
    if db.execute(f"SELECT 1 FROM items WHERE NOT {_MASKING_IS_CURRENT}").fetchone():
        db.execute("PRAGMA secure_delete = ON")
        with transaction(db):
            for item in items(db, f"NOT {_MASKING_IS_CURRENT}"):
                update_item(db, item)


def masked(item: Item) -> Item:
    """The item with its secrets masked, and its texts cut to fit the ledger.

    Masking comes first: a cut secret might not be recognised.
    """
    quotes = [citation.quote for citation in item.citations]
    # In an item that a model found, the header is only a category, and the real question may be in a quote.
    asked = "\n".join([item.question, *(quotes or [item.header or ""])])
    replies = [item.answer, item.rationale or "", *item.options, *quotes]
    exchanges = [("", item.header or ""), ("", item.question), *((asked, reply) for reply in replies)]
    header, question, answer, rationale, *rest = map(
        fitted, mask_together((before, text[: 4 * limits.TEXT_BYTES]) for before, text in exchanges)
    )
    options, quotes = rest[: len(item.options)], rest[len(item.options) :]
    return replace(
        item,
        header=item.header and header,
        question=question,
        answer=answer,
        rationale=item.rationale and rationale,
        options=options,
        citations=[replace(each, quote=quote) for each, quote in zip(item.citations, quotes, strict=True)],
    )


def fitted(text: str) -> str:
    """The text, cut if it is too long for the ledger."""
    data = text.encode()
    return (
        text
        if len(data) <= limits.TEXT_BYTES
        else data[: limits.TEXT_BYTES - 3].decode(errors="ignore") + "…"
    )


def _document(item: Item) -> bytes:
    return msgspec.json.encode(msgspec.structs.asdict(item) | {"masking": _MASKING_VERSION})
