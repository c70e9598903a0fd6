"""The inbox: listing and dismissing captured items, and matching them to the ledger's questions."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import Literal

from msgspec.structs import replace

from decided.capture import projects, store
from decided.capture.replies import Inbox, Item
from decided.core import ids, inputs, limits
from decided.core.errors import DecisionError, ErrorCode
from decided.core.ledger import Ledger
from decided.core.model import CAPTURED, Entry
from decided.core.text import one_line
from decided.ledger.damage import Damage
from decided.ledger.mission import Mission
from decided.ledger.project import Project
from decided.ledger.store import Walk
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


def dismissed(project: str | None) -> list[Item]:
    """The items that `restore` would bring back, newest first. `project` is a registered name."""
    with store.opened() as db:
        items = store.items(db, "project = coalesce(?, project)", project)
    return [item for item in reversed(items) if item.state == "dismissed" and not item.obsolete]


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
    return _set_state_unless_promoted(item_ids, "dismissed")


def restore(item_ids: Iterable[str]) -> Inbox:
    """Put dismissed items back into the inbox."""
    return _set_state_unless_promoted(item_ids, "new")


def _set_state_unless_promoted(item_ids: Iterable[str], state: Literal["new", "dismissed"]) -> Inbox:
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


class LedgerQuestions:
    """A repository's decisions, indexed by their question and by the inbox item that they came from."""

    def __init__(self, project: Project, left_out: Damage | None = None) -> None:
        """Read every mission. A damaged one raises an error, or is added to `left_out` if that is given."""
        self._by_question: dict[str, list[tuple[Mission, Entry]]] = {}
        self._by_slot: dict[str | None, tuple[Mission, Entry]] = {}
        self._replaced_at: dict[str, datetime] = {}
        walk = Walk.over(project, _entries)
        if left_out is not None:
            left_out.update(walk.damage)
        for mission, entries in (walk.complete() if left_out is None else walk.results).items():
            for entry, successor in entries:
                self.add(mission, entry)
                if successor:
                    self._replaced_at[entry.decision_id] = successor.created_at

    def add(self, mission: Mission, entry: Entry) -> None:
        self._by_slot[entry.slot_key] = mission, entry
        self._by_question.setdefault(comparable(entry.question), []).append((mission, entry))

    def find(
        self, item: Item, *, by_question: bool = True, within: str | None = None
    ) -> tuple[Mission, Entry] | None:
        """The decision that was made from this item, or else one with the same question.

        Of several with the question, one with the item's answer is preferred, and then the newest. One
        that had been replaced by then is passed over, since the item is a change of mind and not its source.
        """
        alike = self._by_question.get(comparable(item.question), []) if by_question else []
        at, answer = datetime.fromisoformat(item.ts), comparable(item.answer)
        alike = [
            (mission, entry)
            for mission, entry in alike
            if within in (None, mission.handle) and at <= self._replaced_at.get(entry.decision_id, at)
        ]
        best = max(
            alike,
            key=lambda found: (comparable(found[1].final_answer or "") == answer, found[1].created_at),
            default=None,
        )
        return self._by_slot.get(CAPTURED + item.id, best)


def _entries(ledger: Ledger) -> list[tuple[Entry, Entry | None]]:
    """Pair each entry with the entry that replaced it, if any."""
    successors = ((record.entry, ledger.successor(record.entry.decision_id)) for record in ledger.records())
    return [(entry, ledger[successor].entry if successor else None) for entry, successor in successors]


def comparable(text: str) -> str:
    """Text without the differences of case, spacing and punctuation that leave its meaning alone."""
    return " ".join(text.casefold().split()).removesuffix("(recommended)").rstrip("?. ")
