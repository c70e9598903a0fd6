"""Everything that a feature log is made from."""

from hashlib import sha256
from typing import NamedTuple

import msgspec

from decided.capture.traces import Trace
from decided.core.caller import Notify
from decided.core.decision import Decision
from decided.features import branches, history, links, store
from decided.features.changes import changes_in
from decided.features.history import GitHistory, Tips
from decided.features.links import Link
from decided.features.missions import Missions
from decided.features.model import CodeChange, FeatureLog
from decided.features.pulls import Pull, with_pulls
from decided.features.replies import BuildReply
from decided.ledger.project import Project
from decided.recall.index import Index
from decided.recall.trailers import references_in
from decided.support.sqlite import Db


class Material(NamedTuple):
    changes: list[CodeChange]
    """Oldest first."""
    missions: dict[str, str]
    """Each change's mission, by the change's key."""
    links: list[Link]
    decisions: list[Decision]
    trailers: dict[str, list[CodeChange]]
    """The changes whose messages name each decision."""


def digest(project: Project, db: Db, tips: Tips, traces: list[Trace]) -> str:
    """A checksum of everything that `gather` reads. Empty if a file is too new to tell."""
    stamped = "SELECT path, stamp FROM stamps ORDER BY path"
    ledger = Index.query(project, lambda it: it.execute(stamped).fetchall(), None)
    pulls = db.execute("SELECT json FROM kept WHERE name = 'github'").fetchall()
    # A mission that changed a moment ago has no stamp yet.
    unsettled = any(stamp is None for _, stamp in ledger)
    facts = msgspec.json.encode([tips, ledger, pulls, [trace.size for trace in traces]])
    return "" if unsettled else sha256(facts).hexdigest()


def gather(
    project: Project,
    db: Db,
    log: FeatureLog,
    tips: Tips,
    traces: list[Trace],
    reply: BuildReply,
    notify: Notify,
) -> Material:
    known = store.load(db, "history", GitHistory)
    if known.tips != tips:
        known, reply.new_commits = history.updated(project.root, known, tips, notify)
        store.save(db, "history", known)
    changes, log.branches = branches.followed(project.root, changes_in(known), log.branches)
    pulls = [
        msgspec.json.decode(row, type=Pull) for (row,) in db.execute("SELECT json FROM pulls ORDER BY number")
    ]
    changes = with_pulls(changes, pulls, tips.trunk) if pulls else changes
    missions = Missions(project, changes)
    decisions, trailers = Index.query(project, lambda it: _decisions(it, missions.changes), notify)
    changes = sorted([*missions.planned(decisions), *missions.changes], key=lambda change: change.started)
    return Material(changes, missions.of_change, links.links(changes, traces), decisions, trailers)


def _decisions(index: Index, changes: list[CodeChange]) -> tuple[list[Decision], dict[str, list[CodeChange]]]:
    decisions, trailers = index.select("")[::-1], dict[str, list[CodeChange]]()
    for change in changes if decisions else ():
        for body in {change.body, *(commit.body for commit in change.commits)}:
            for _, found in (
                references_in(index, f"{change.title}\n\n{body}") if "decision" in body.lower() else ()
            ):
                if len({decision.decision_id for decision in found}) == 1:
                    trailers.setdefault(found[0].decision_id, []).append(change)
    return decisions, trailers
