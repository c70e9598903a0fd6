"""Turning one mission's ledger into rows for the index."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import msgspec

from decided.catalogue.written import fingerprints_of
from decided.core import paths
from decided.core.decision import Decision
from decided.core.fold import Record
from decided.core.model import Status
from decided.ledger import stamps
from decided.ledger.mission import GENERAL, Mission
from decided.ledger.project import Project, bare_name
from decided.recall import names
from decided.support import files
from decided.support.words import indexed

Rows = defaultdict[str, list[tuple[object, ...]]]
"""Rows to insert, by the name of their table."""
_WORDS = "words (rowid, question, answer, rationale, options, tags, about)"
STEMS = "stems (rowid, asked, answered, about)"


def name_of(mission_path: str) -> str:
    """The words of a mission's name that say what it is about."""
    name = bare_name(mission_path.rpartition("/")[2])
    return "" if name == GENERAL else name


def searched_texts(d: Decision, people: Sequence[str]) -> tuple[str, ...]:
    """Return the texts that a search looks in, one for each column of the table `words`."""
    rest = indexed(d.mission_slug, *d.files, *people, d.owner)
    return (
        indexed(d.title),
        indexed(*_answers(d)),
        indexed(d.rationale),
        indexed(*d.options),
        indexed(*d.tags),
        rest,
    )


def is_reversal(decision: Decision, replaced: Decision | None) -> bool:
    """Whether a supersession changed an answer, and did not just repeat it or replace a cancellation."""
    if replaced is None or not replaced.final_answer:
        return False
    return decision.status is Status.RESOLVED and decision.final_answer != replaced.final_answer


def add_mission(rows: Rows, numbers: Iterator[int], project: Project, path: str) -> None:
    from decided.ledger.store import Store  # Most queries find nothing to read.

    mission = Mission(project.root, project.root / path)
    mirror = str(folder) if (folder := mission.mirror_folder()) else None
    own_files = stamps.details_among(files.names_in(project.root, mission.decisions))
    while True:
        # Take the stamp before reading anything, even meta.json, so that any later change invalidates it.
        stamp = stamps.of_mission(project.root, path, mirror, sorted(own_files), settled_only=True)
        store = Store(mission.reread())
        ledger = store.ledger
        decisions = {decision_id: ledger.decision(decision_id) for decision_id in ledger.listed()}
        if stamp is None or store.own_files <= own_files:
            break
        own_files |= store.own_files  # Only reading shows which pages are newer than index.json.
    if ledger.read_other_missions or store.mission.mirror_folder() != folder:
        stamp = None  # Its own files cannot show that it is out of date, so read it again next time.
    name = name_of(path)
    for decision_id, decision in decisions.items():
        n, record = next(numbers), ledger[decision_id]
        _add_facts(rows, n, path, decision, record, decisions.get(decision.supersedes or ""))
        rows[_WORDS].append((n, *searched_texts(decision, record.people)))
        if decision.in_force:
            _add_stems(rows, n, decision, indexed(name, *decision.files, *record.people, decision.owner))
    changed_at = max((each.resolved_at or each.created_at for each in decisions.values()), default="")
    has_id = ledger.mission_id is not None
    rows["missions"].append((path, changed_at))
    rows["stamps"].append((path, stamp, mirror, has_id, "/".join(sorted(own_files))))


def _add_facts(
    rows: Rows, n: int, mission: str, d: Decision, record: Record, replaced: Decision | None
) -> None:
    waiting = d.disputed or (d.current and not d.status.final)
    # SQLite takes `str` and `int` several times as fast as it does an enum, a `bool` or None.
    kinds = d.status.value, d.origin_flow, str(d.decided_by or "")
    states = map(int, (d.current, waiting, is_reversal(d, replaced), d.disputed))
    times = d.created_at, d.resolved_at or d.created_at
    others = d.due, (d.owner or "").casefold(), int(bool(d.forbid) and d.in_force)
    rows["decisions"].append((n, mission, d.decision_id.upper(), *times, *kinds, *states, *others))
    rows["as_json"].append((n, msgspec.json.encode(d)))
    for place, name in enumerate(record.people):
        rows["people"].append((n, place, name, name.casefold()))
    for tag in set(map(str.casefold, d.tags)):
        rows["tags"].append((n, tag))
    for pattern in set(d.files):
        rows["files"].append((n, pattern, paths.base(pattern)))
    for fingerprint in fingerprints_of(record.entry):
        rows["signs"].append((n, fingerprint))


def _add_stems(rows: Rows, n: int, d: Decision, about: str) -> None:
    asked = indexed(d.title, d.input_key, *d.tags)
    rows[STEMS].append((n, asked, indexed(*_answers(d), *d.options, d.rationale), about))
    rows["names"] += [(n, name) for name in names.in_decision(d.title, d.final_answer, d.rationale)]


def _answers(d: Decision) -> list[str | None]:
    return [rival.final_answer for rival in d.rivals] or [d.final_answer]
