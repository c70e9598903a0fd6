"""`list`, `show` and `mission list`. The last two read the ledger's files, and not its copy in the index."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Unpack

from msgspec.structs import asdict

from decided.core import ids, inputs, limits, secrets
from decided.core.arguments import DecisionId, ItsMission, Limit, OnlyMission, StrPath
from decided.core.caller import Notify
from decided.core.decision import LEDGER, Decision
from decided.core.errors import DecisionError, ErrorCode
from decided.core.ledger import Ledger, whole_chain
from decided.core.model import Status
from decided.core.times import stamp
from decided.ledger.damage import Damage
from decided.ledger.project import Project
from decided.ledger.store import Store, Walk, mission_of, only_id, whole_id
from decided.recall.filters import FilterArguments, Filters, is_for_people, takes_filters, where
from decided.recall.index import Documents, Index
from decided.recall.replies import Change, DecisionList, MissionList, MissionSummary, ShownDecision
from decided.support import files


@takes_filters
def list_decisions(
    root: StrPath | None,
    mission: OnlyMission = None,
    *,
    limit: Limit = None,
    notify: Notify | None = None,
    **filters: Unpack[FilterArguments],
) -> DecisionList:
    """List decisions, the last opened first.

    It keeps to the ledger unless `source` says otherwise, as `all` does.
    """
    filters["source"] = filters.get("source") or LEDGER
    project, limit = Project(root), inputs.limit(limit)
    wanted = Filters(project.root, **filters)
    one = None if mission is None else project.mission(mission)
    within = one.path if one else None

    def ask(index: Index) -> tuple[list[Decision], int]:
        condition, values = where(wanted.as_sql(index, within))
        return index.select(condition, *values, limit=limit), index.count(condition, *values)

    documents: Documents = "if imported" if wanted.keeps_to_the_ledger else "all"
    decisions, total = Index.query(project, ask, notify, within=within, only_lists=True, documents=documents)
    mission_id, slug = (one.mission_id, one.slug) if one else (None, None)
    return DecisionList("decision_list_v1", mission_id, slug, len(decisions), total, decisions)


def show_decision(root: StrPath | None, mission: ItsMission, decision_id: DecisionId) -> ShownDecision:
    """Show a decision with its history and its chain of supersessions."""
    project, part = Project(root), ids.fragment(decision_id)
    try:
        ledger = Store(mission_of(project, mission, part)).ledger
        stored = shown(ledger, whole_id(ledger, part))
    except DecisionError as error:
        if (written := in_a_document(project, part, error)) is None:
            raise
        if written.in_ledger and not is_a_submodules(project, written):
            return show_decision(root, None, written.decision_id)
        stored = shown_as_written(written)
    if (
        is_for_people.get()
        and stored.is_withdrawal
        and stored.supersedes in {d.decision_id for d in stored.chain}
    ):
        return show_decision(root, mission, stored.supersedes or "")
    if not any(each.is_markdown for each in stored.chain):
        return stored
    return Index.query(project, lambda index: _with_documents(index, stored), None, left_out=Damage())


def in_a_document(project: Project, part: str, error: DecisionError) -> Decision | None:
    """After the ledger gave this error for an id, look for a document's decision that has the id.

    If that decision was imported under another id, the result is the ledger's.
    """
    if error.code not in (ErrorCode.DECISION_NOT_FOUND, ErrorCode.LEDGER_UNREADABLE):
        return None
    found = Index.query(project, lambda index: index.with_id(part), None, left_out=Damage())
    found = [
        each
        for each in found
        if not (each.in_ledger and ids.matching(part, [each.decision_id])) or is_a_submodules(project, each)
    ]
    if found:
        only_id(part, sorted({each.decision_id for each in found}))
    return found[0] if found else None


def is_a_submodules(project: Project, decision: Decision) -> bool:
    """Whether a submodule's ledger has imported this decision. It has another id there."""
    return decision.imported and project.is_included(project.at((project.root / decision.path).parents[1]))


def document_of(root: StrPath | None, decision: Decision) -> str | None:
    """The whole document that has a decision, as Markdown with its secrets masked. None if there is none."""
    from decided.catalogue.locations import TO_MARKDOWN

    top = Project(root).root
    path = top / (decision.document_path or "")
    as_markdown = TO_MARKDOWN.get(path.suffix.lower())
    if as_markdown and files.is_inside(top, path):
        with suppress(ValueError):  # It is binary.
            data = files.read(top, path, limits.DOCUMENT_BYTES, links=True)
            return secrets.mask(as_markdown(files.decode(data))) if data else None
    return None


def withdrawals_in(chain: list[Decision]) -> dict[str | None, Decision]:
    """Map the id of each withdrawn answer to the entry that says who withdrew it, when and why."""
    return {each.supersedes: each for each in chain if each.is_withdrawal}


def shown_as_written(written: Decision) -> ShownDecision:
    change = Change(written.created_at, written.status, written.resolved_by, written.final_answer, None)
    return ShownDecision(**asdict(written), history=[change], chain=[written])


def extended(chain: list[Decision], find: Callable[[str], Decision | None]) -> list[Decision]:
    """A chain with the earlier and the later decisions that only documents link to it."""
    linked = {each.unique: each for each in chain}
    while (later := find([*linked.values()][-1].superseded_by or "")) and later.unique not in linked:
        linked[later.unique] = later
    while (earlier := find(next(iter(linked.values())).supersedes or "")) and earlier.unique not in linked:
        linked = {earlier.unique: earlier} | linked
    return list(linked.values())


def _with_documents(index: Index, stored: ShownDecision) -> ShownDecision:
    own = index.in_step(stored)
    chain = extended(list(map(index.in_step, stored.chain)), index.the_one_with_id)
    facts = {name: getattr(own, name) for name in Decision.__struct_fields__}
    return ShownDecision(**facts, history=stored.history, chain=chain)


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

    def count(ledger: Ledger) -> Counter[Status]:
        shown = (
            it for it in ledger.listed() if not (is_for_people.get() and ledger.decision(it).is_withdrawal)
        )
        return Counter(ledger[each].entry.status for each in shown)

    missions, walk = [], Walk.over(Project(root), count)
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
