"""The inbox: what was captured waits here until a person promotes or dismisses it."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Literal

from msgspec.structs import replace

from decided.capture import projects, store
from decided.capture.ledger_questions import LedgerQuestions
from decided.capture.replies import Inbox, Item
from decided.core import ids, inputs, limits
from decided.core.errors import DecisionError, ErrorCode
from decided.core.text import one_line
from decided.ledger.damage import Damage
from decided.ledger.project import Project
from decided.support.sqlite import Db, transaction


def inbox(*, project: str | None = None, everything: bool = False) -> Inbox:
    """List the captured decisions that wait, newest first.

    Args:
        project: Only this registered project, by its name or folder.
        everything: Also those that are promoted, dismissed or obsolete.
    """
    with store.opened() as db:
        only = projects.filed_under(db, project)
        items = store.items(db, "project = coalesce(?, project)", only)
        roots = {each.name: each.path for each in projects.registered(db)}
    items = [item for item in reversed(items) if everything or (item.state == "new" and not item.obsolete)]
    asked: dict[str, LedgerQuestions] = {}
    unreadable = []
    for name in sorted({item.project for item in items} & roots.keys()):
        with suppress(DecisionError):
            asked[name] = LedgerQuestions(Project(roots[name]), left_out := Damage())
            unreadable += left_out.named(name)
    for number, item in enumerate(items):
        if item.decision_id is None and item.project in asked and (found := asked[item.project].find(item)):
            items[number] = replace(item, decision_id=found[1].decision_id, mission=found[0].handle)
    return Inbox(len(items), items, unreadable=unreadable)


def waiting_count() -> int:
    with store.opened() as db:
        fields = "json_extract(CAST(json AS TEXT), '$.state', '$.obsolete')"
        return int(
            db.execute(f"SELECT count(*) FROM items WHERE {fields} = ?", ['["new",false]']).fetchone()[0]
        )


def dismiss(item_ids: Iterable[str]) -> Inbox:
    """Take items out of the inbox. They stay in the journal, and can still be promoted.

    Args:
        item_ids: Inbox items' ids, or 6 or more characters of their starts.
    """
    return _unless_promoted(item_ids, "dismissed")


def restore(item_ids: Iterable[str]) -> Inbox:
    """Put dismissed items back into the inbox."""
    return _unless_promoted(item_ids, "new")


def _unless_promoted(item_ids: Iterable[str], state: Literal["new", "dismissed"]) -> Inbox:
    with store.opened() as db, transaction(db):
        items = [replace(item, state=state) for item in named_items(db, item_ids) if item.state != "promoted"]
        for item in items:
            store.update_item(db, item)
    return Inbox(len(items), items)


def named_items(db: Db, item_ids: Iterable[str]) -> list[Item]:
    found = {}
    for written in inputs.one_or_many("ids", item_ids):
        part = written.strip().lower()
        usable = ids.is_file_safe(part) and len(part) >= limits.SHORTEST_ID_CHARS
        matches = store.items(db, "id GLOB ?", f"{part}*") if usable else []
        if len(matches) != 1:
            what = "several items" if matches else "no item"
            message = f"'{one_line(written, 60)}' names {what}. `decided inbox` shows the ids."
            raise DecisionError(ErrorCode.DECISION_NOT_FOUND, message, {"decision_id": written})
        found[matches[0].id] = matches[0]
    return list(found.values())
