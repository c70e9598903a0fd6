"""Finding a decision from its id."""

import os
from pathlib import Path

from decided.core import ids
from decided.core.errors import DecisionError, ErrorCode, invalid, not_found
from decided.core.ledger import Ledger
from decided.ledger.mission import GENERAL, Mission
from decided.ledger.project import Project, ambiguous
from decided.ledger.store import Store, ids_in
from decided.ledger.walk import Walk
from decided.support import files


def mission_of(project: Project, handle: str | None, part: str) -> Mission:
    """The mission that `handle` names, or else the one that has a decision whose id starts or ends so."""
    if handle == GENERAL and project.find(handle) is None:
        raise not_found(part)
    if handle is not None:
        return project.mission(handle)
    missions = project.missions()
    if len(part) == ids.ULID_CHARS:
        paged = [mission for mission in missions if os.path.exists(mission.page(part))]
        if len(paged) == 1:
            return paged[0]
    walk = Walk.over(project, lambda ledger: ids.matching(part, ledger))
    holders = walk.found()
    for mission, error in walk.damaged.items():  # Its pages' names still tell which ids it has.
        if ids.matching(part, ids_in(files.names_in(project.root, mission.decisions), ".md")):
            raise error
    for gap in () if holders else project.gaps(deleted_too=False):
        if ids.matching(part, ids_in([gap.path.name], ".md")):
            raise gap.error
    whole = only_id(part, sorted({found for matches in holders.values() for found in matches}))
    if len(holders) > 1:
        raise ambiguous(holders, f"Decision '{whole}' is in several missions.")
    return next(iter(holders))


def ledger_holding(root: Path, decision_id: str) -> Ledger | None:
    """The ledger that has the decision with this whole id. Raises if a damaged mission may have it."""
    try:
        ledger = Store(mission_of(Project(root), None, ids.fragment(decision_id))).ledger
    except DecisionError as error:
        if error.code is ErrorCode.LEDGER_UNREADABLE:
            raise
        return None
    return ledger if decision_id in ledger else None


def whole_id(ledger: Ledger, part: str) -> str:
    return part if part in ledger else only_id(part, ids.matching(part, ledger))


def only_id(part: str, matches: list[str]) -> str:
    if not matches:
        raise not_found(part)
    if len(matches) > 1:
        listed = ", ".join(matches[:5])
        message = f"'{part}' fits {len(matches)} decisions ({listed}). Give more of the id, or its end."
        raise invalid("decision_id", message, candidates=matches[:50])
    return matches[0]
