"""Putting one mission's ledger into the cache, and taking it out."""

import sqlite3
from collections import defaultdict

import msgspec

from decided.core.caller import Notify
from decided.core.decision import Decision
from decided.core.errors import DecisionError
from decided.core.fold import Record
from decided.core.model import Status
from decided.documents.written import signs_of
from decided.ledger import stamps
from decided.ledger.handles import bare_name
from decided.ledger.mission import GENERAL, Mission
from decided.ledger.project import Project
from decided.recall import paths
from decided.recall.words import indexed

_Rows = defaultdict[str, list[tuple[object, ...]]]
"""By the table that they go into."""
_WORDS = "words (rowid, question, answer, rationale, options, tags, about)"
STEMS = "stems (rowid, asked, answered, about)"


def reread(db: sqlite3.Connection, project: Project, path: str, notify: Notify) -> None:
    from decided.ledger.store import Store  # Most queries find nothing to read.

    forget(db, path)
    try:
        mission = Mission(project.root, project.root / path)
        mirror = str(folder) if (folder := mission.mirror_folder()) else None
        stamp = stamps.of_mission(project.root, path, mirror, settled_only=True)
        # A fresh mission reads meta.json again, so that nothing stored is older than its stamp.
        ledger = Store(mission.reread()).ledger
        decisions = {decision_id: ledger.decision(decision_id) for decision_id in ledger}
    except DecisionError as error:
        notify(f"Left out of the results. {error.message}")
        return
    rows: _Rows = defaultdict(list)
    first = db.execute("SELECT coalesce(max(n), 0) + 1 FROM decisions").fetchone()[0]
    for n, decision in enumerate(decisions.values(), first):
        reversal = is_reversal(decision, decisions.get(decision.supersedes or ""))
        _add_rows(rows, n, path, decision, ledger[decision.decision_id], reversal=reversal)
    rows["missions"].append(
        (path, stamp, mirror, stamps.last_written(mission), ledger.mission_id is not None)
    )
    for table, values in rows.items():
        insert(db, table, values)


def insert(db: sqlite3.Connection, table: str, rows: list[tuple[object, ...]]) -> None:
    if rows:
        db.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)


def forget(db: sqlite3.Connection, path: str) -> None:
    if db.execute("DELETE FROM missions WHERE path = ?", [path]).rowcount:
        numbers = db.execute("SELECT n FROM decisions WHERE mission = ?", [path]).fetchall()
        delete(db, numbers, "as_json", "tags", "people", "files", "words", "decisions")


def delete(db: sqlite3.Connection, numbers: list[tuple[int]], *tables: str) -> None:
    """Delete numbered rows from these tables, and from those that the ledger shares with documents."""
    for table in (*tables, "stems", "signs", "embedded"):
        db.executemany(
            f"DELETE FROM {table} WHERE {'rowid' if table in ('words', 'stems') else 'n'} = ?", numbers
        )


def name_of(mission_path: str) -> str:
    """The words of a mission's name that say what it is about."""
    name = bare_name(mission_path.rpartition("/")[2])
    return "" if name == GENERAL else name


def is_reversal(decision: Decision, replaced: Decision | None) -> bool:
    """Whether a supersession changed an answer, and did not just repeat it or replace a cancellation."""
    if replaced is None or not replaced.final_answer:
        return False
    return decision.status is Status.RESOLVED and decision.final_answer != replaced.final_answer


def _add_rows(rows: _Rows, n: int, mission: str, d: Decision, record: Record, *, reversal: bool) -> None:
    current, people = d.superseded_by is None, record.people
    waiting = d.disputed or (current and not d.status.final)
    times = d.created_at, d.resolved_at or d.created_at
    kinds = d.status, d.origin_flow, d.decided_by, current, waiting, reversal, d.disputed, d.due
    rows["decisions"].append((n, mission, d.decision_id.upper(), *times, *kinds))
    rows["as_json"].append((n, msgspec.json.encode(d)))
    rows["people"] += [(n, place, name, name.casefold()) for place, name in enumerate(people)]
    rows["tags"] += [(n, tag) for tag in set(map(str.casefold, d.tags))]
    rows["files"] += [(n, pattern, paths.base(pattern)) for pattern in set(d.files)]
    rows["signs"] += [(n, sign) for sign in signs_of(record.entry)]
    answers = indexed(*([rival.final_answer for rival in d.rivals] or [d.final_answer]))
    question, rationale = indexed(d.question), indexed(d.rationale)
    options, tags = indexed(*d.options), indexed(*d.tags)
    about = indexed(name_of(mission), *d.files, *people)
    rows[_WORDS].append((n, question, answers, rationale, options, tags, about))
    if current and d.status is Status.RESOLVED:
        asked, answered = f"{question} {indexed(d.input_key)} {tags}", f"{answers} {options} {rationale}"
        rows[STEMS].append((n, asked, answered, about))
