"""Turning decisions, and a mission's ledger of them, into rows for the index."""

import json
from collections.abc import Iterator, Sequence
from zlib import crc32

import msgspec
from msgspec.structs import replace

from decided.core import paths
from decided.core.decision import LEDGER, Decision
from decided.core.details import EVERYWHERE
from decided.core.ids import WRITTEN_ID_START
from decided.core.model import Status
from decided.ledger import stamps
from decided.ledger.mission import GENERAL, Mission
from decided.ledger.project import Project, bare_name
from decided.recall import names
from decided.recall.tables import Rows
from decided.support import files
from decided.support.words import indexed

_WORDS = "words (rowid, question, answer, rationale, options, tags, about)"
_STEMS = "stems (rowid, asked, answered, about)"


def name_of(mission_path: str) -> str:
    """The words of a mission's name that say what it is about."""
    name = bare_name(mission_path.rpartition("/")[2])
    return "" if name == GENERAL else name


def searched_texts(d: Decision, people: Sequence[str]) -> tuple[str, ...]:
    """Return the texts that a search looks in, one for each column of the table `words`."""
    rest = indexed(d.mission_slug, *d.files, *people, d.owner, None if d.in_ledger else d.path)
    return (
        indexed(d.title),
        indexed(*_answers(d)),
        indexed(d.rationale, d.ended_because if d.withdrawn else None),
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
    is_included = project.is_included(mission)
    for decision_id, decision in decisions.items():
        reverses = is_reversal(decision, decisions.get(decision.supersedes or ""))
        shown = _with_own_ids(decision) if is_included else decision
        add_read(rows, next(numbers), path, path, shown, ledger[decision_id].people, reverses=reverses)
    changed_at = max((each.resolved_at or each.created_at for each in decisions.values()), default="")
    has_id = ledger.mission_id is not None
    rows["missions"].append((path, changed_at))
    rows["stamps"].append((path, stamp, mirror, has_id, "/".join(sorted(own_files))))


def _with_own_ids(decision: Decision) -> Decision:
    """Give new ids to what a submodule imported, since ADR 1 has the same id in every repository."""
    from decided.catalogue.decisions import derived_id

    links = {name: getattr(decision, name) for name in ("decision_id", "supersedes", "superseded_by")}
    folder = decision.path.rpartition("/")[0]
    own = {
        name: derived_id(folder, it) for name, it in links.items() if it and it.startswith(WRITTEN_ID_START)
    }
    return replace(decision, **own)


def fingerprints_of(decision: Decision) -> set[int]:
    from decided.catalogue.copies import fingerprints  # Most queries find nothing to read.

    return {crc32(each.encode(errors="replace")) for each in fingerprints(decision)}


def add_read(
    rows: Rows, n: int, origin: str, mission: str, d: Decision, people: Sequence[str], *, reverses: bool
) -> None:
    """Add a decision as `origin`, a mission or a home, has it. `mission` is a path, or empty."""
    rows["as_read"].append((n, origin, mission, int(reverses), json.dumps(people), msgspec.json.encode(d)))
    rows["fingerprints"] += [(n, value, int(not d.in_ledger)) for value in fingerprints_of(d)]
    add_shown(rows, n, mission, d, people, reverses=reverses)


def add_shown(
    rows: Rows, n: int, mission: str, d: Decision, people: Sequence[str], *, reverses: bool
) -> None:
    """Add the rows by which queries find a decision."""
    waiting = d.disputed or (d.current and not d.status.final)
    # SQLite takes `str` and `int` several times as fast as it does an enum, a `bool` or None.
    kinds = d.status.value, d.origin_flow, str(d.decided_by or "")
    states = map(int, (d.current, waiting, reverses, d.disputed))
    times = d.created_at, d.resolved_at or d.created_at
    others = d.due, (d.owner or "").casefold(), int(bool(d.rules) and d.in_force)
    is_proposed = d.status is Status.OPEN and (d.document is not None or not d.in_ledger)
    source = d.source, int(is_proposed), int(d.imported)
    ending = "withdrawal" if d.is_withdrawal else d.ending or ""
    rows["decisions"].append(
        (n, mission, d.decision_id.upper(), *times, *kinds, *states, *others, *source, ending)
    )
    for place, name in enumerate(people):
        rows["people"].append((n, place, name, name.casefold()))
    for tag in set(map(str.casefold, d.tags)):
        rows["tags"].append((n, tag))
    # Exclusions alone mean everything else. An exclusion has no base, so no path finds the decision by it.
    named = paths.included(d.files) or ([EVERYWHERE] if d.files else [])
    bases = {each: paths.base(each) for each in (*named, *(rule.path for rule in d.rules)) if each}
    rows["files"] += [(n, pattern, bases.get(pattern)) for pattern in {*d.files, *bases}]
    rows[_WORDS].append((n, *searched_texts(d, people)))
    if d.in_force:
        _add_stems(rows, n, d, indexed(name_of(mission), *d.files, *people, d.owner))


def _add_stems(rows: Rows, n: int, d: Decision, about: str) -> None:
    asked = indexed(d.title, *(() if d.is_markdown else (d.input_key, *d.tags)))
    rows[_STEMS].append((n, asked, indexed(*_answers(d), *d.options, d.rationale), about))
    document = d.document_path or "" if d.source in ("adr", "rfc", LEDGER) else ""
    cited_as = names.of_record(document.rpartition("/")[2])
    rows["names"] += [
        (n, name) for name in names.in_decision(d.title, d.final_answer, d.rationale) | cited_as
    ]


def _answers(d: Decision) -> list[str | None]:
    return [rival.final_answer for rival in d.rivals] or [d.final_answer]
