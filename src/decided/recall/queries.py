"""`list`, from the index, and `show` and `mission list`, straight from the ledger's files."""

from collections import Counter
from typing import Unpack

from msgspec.structs import asdict

from decided.core import ids, inputs
from decided.core.arguments import DecisionId, ItsMission, Limit, OnlyMission, StrPath
from decided.core.decision import Decision
from decided.core.ledger import Ledger, whole_chain
from decided.core.model import Status
from decided.core.times import stamp
from decided.ledger.project import Project
from decided.ledger.store import Store, Walk, mission_of, whole_id
from decided.recall.filters import FilterArguments, Filters, takes_filters, where
from decided.recall.index import Index
from decided.recall.replies import Change, DecisionList, MissionList, MissionSummary, ShownDecision


@takes_filters
def list_decisions(
    root: StrPath | None,
    mission: OnlyMission = None,
    *,
    limit: Limit = None,
    **filters: Unpack[FilterArguments],
) -> DecisionList:
    """List decisions, the last opened first."""
    project, limit = Project(root), inputs.limit(limit)
    wanted = Filters(project.root, **filters)
    one = None if mission is None else project.mission(mission)
    within = one.path if one else None

    def ask(index: Index) -> tuple[list[Decision], int]:
        condition, values = where(wanted.as_sql(index, within))
        return index.select(condition, *values, limit=limit), index.count(condition, *values)

    decisions, total = Index.query(project, ask, None, within=within, only_lists=True)
    mission_id, slug = (one.mission_id, one.slug) if one else (None, None)
    return DecisionList("decision_list_v1", mission_id, slug, len(decisions), total, decisions)


def show_decision(root: StrPath | None, mission: ItsMission, decision_id: DecisionId) -> ShownDecision:
    """Show a decision with its history and its chain of supersessions."""
    part = ids.fragment(decision_id)
    ledger = Store(mission_of(Project(root), mission, part)).ledger
    return shown(ledger, whole_id(ledger, part))


def shown(ledger: Ledger, decision_id: str) -> ShownDecision:
    return ShownDecision(
        **asdict(ledger.decision(decision_id)),
        history=history(ledger, decision_id),
        chain=[each.decision() for each in whole_chain(ledger, decision_id)],
    )


def list_missions(root: StrPath | None) -> MissionList:
    """List every mission by name, with its decisions counted by state.

    Args:
        root: The repository's root. None finds it as the command line does.
    """
    missions = []
    walk = Walk.over(
        Project(root),
        lambda ledger: Counter(ledger[each].entry.status for each in ledger.listed()),
    )
    for mission, counts in walk.complete().items():
        by_status = {status: counts[status] for status in Status}
        missions.append(MissionSummary(mission.slug, mission.mission_id, mission.path, by_status))
    return MissionList(len(missions), missions)


def history(ledger: Ledger, decision_id: str) -> list[Change]:
    record, reopened_because = ledger[decision_id], ledger.details(decision_id).reopened_because
    opened = Change(
        stamp(record.entry.created_at), Status.OPEN, record.entry.opened_by, None, reopened_because
    )
    closings = (
        Change(stamp(o.at), o.status, o.resolved_by, o.final_answer, o.rationale) for o in record.outcomes
    )
    return [opened, *closings]
