"""The routes for decisions and their leads, across the projects that a server shows."""

import functools
import heapq
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain, zip_longest
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import asdict

from decided.api import sharing
from decided.api.ending import withdraw_decisions
from decided.api.verbs import VERBS
from decided.api.why import quotes_about, read_subject
from decided.capture.overview import cited_turns
from decided.core import arguments, ids, inputs
from decided.core.caller import ignore
from decided.core.decision import Decision, Lead
from decided.core.errors import DecisionError, ErrorCode, invalid
from decided.core.model import DEFAULT_ACTOR
from decided.gate.diff import diff_decisions
from decided.gate.reading import mentions
from decided.gate.verify import left_to_edit, verify
from decided.ledger.project import Project
from decided.ledger.replies import Withdrawn
from decided.ledger.store import mission_of, only_id
from decided.recall import precedent as precedents
from decided.recall import queries, timeline
from decided.recall.filters import STATES, among
from decided.recall.index import Index
from decided.recall.leads import Finder
from decided.recall.review import review
from decided.recall.timeline import Place, Timeline, Watched, one_request
from decided.recall.why import Why
from decided.support import git
from decided.web import parameters, replies
from decided.web.parameters import (
    DecisionPageQuery,
    DecisionQuery,
    DiffQuery,
    InMission,
    InProject,
    PrecedentQuery,
    Prefix,
)
from decided.web.replies import Listed, ListedLead, Precedents
from decided.web.workspace import Shown, Workspace, mission_path_in, missions_like

_Result = TypeVar("_Result")
_Item = TypeVar("_Item")


@one_request()
def page(workspace: Workspace, wanted: DecisionPageQuery) -> replies.DecisionPage:
    """List decisions, newest first."""
    wanted, after = workspace.narrowed(wanted), parameters.place_in(wanted.cursor, Place)
    parts = _selected(
        workspace, wanted, lambda name, it: (it.total(), it.page(name, after, wanted.limit + 1))
    )
    rows = list(heapq.merge(*(rows for _, rows in parts), key=lambda row: row[0], reverse=True))
    listed = [
        replies.Listed(**asdict(decision), project=place.project, people=people)
        for place, decision, people in rows[: wanted.limit]
    ]
    cursor = parameters.cursor_for(rows[wanted.limit - 1][0]) if len(rows) > wanted.limit else None
    near = _leads_for(workspace, wanted, listed, has_more=cursor is not None)
    total = sum(total for total, _ in parts)
    return replies.DecisionPage(listed, cursor, total, near, unreadable=workspace.unreadable(wanted.project))


@one_request()
def activity(workspace: Workspace, wanted: DecisionQuery) -> replies.Activity:
    """Count decisions by day."""
    days = sum(_selected(workspace, workspace.narrowed(wanted), lambda _, it: it.by_day()), Counter[str]())
    return replies.Activity(dict(sorted(days.items())), unreadable=workspace.unreadable(wanted.project))


def show(workspace: Workspace, where: InMission, decision_id: str) -> replies.Detailed:
    """Show a decision with its history and its chain."""
    shown, slug, decision_id = _locate(workspace, where, decision_id)
    project = Project(shown.watched.root)
    decision = queries.show_decision(project.root, slug, decision_id)
    if not decision.in_ledger:
        return replies.Detailed(**asdict(decision), project=shown.name, mentions=[], turns=[])
    mission = project.at((project.root / decision.path).parents[1])
    places = mentions(mission, project.settings.documents).get(decision.decision_id.upper(), [])
    return replies.Detailed(
        **asdict(decision),
        project=shown.name,
        mentions=places,
        to_edit=left_to_edit(mission, decision, places),
        turns=cited_turns(shown.name, decision_id) if shown.registered and decision.evidence else [],
    )


@functools.cache
def _body_of(name: str) -> type[Struct]:
    in_the_address = "mission", "decision_id", "decision_ids", "waiting"
    return VERBS[name].json_arguments(f"{name.capitalize()}Body", {"actor": None}, in_the_address)


def writing(name: str) -> Callable[..., Any]:
    """Build the route of a verb that writes to the decision whose id is in the path."""
    verb = VERBS[name]
    takes = {each.name for each in arguments.parameters(verb.function)}

    def route(workspace: Workspace, where: InMission, decision_id: str, body: Struct) -> Any:
        shown, mission, whole = _locate(workspace, where, decision_id)
        address = {"mission": mission, "decision_id": whole, "decision_ids": whole}
        which = {name: value for name, value in address.items() if name in takes}
        return verb.call(shown.watched.root, which | _as_arguments(body))

    route.__name__, route.__doc__ = name, verb.summary
    route.__annotations__ |= {"body": _body_of(name), "return": verb.reply}
    return route


def _as_arguments(body: Struct) -> dict[str, Any]:
    """Convert a body to arguments. The actor defaults to `resolved_by`: at the page, one person is both."""
    given = asdict(body)
    if "actor" in given:
        given["actor"] = given["actor"] or given.get("resolved_by") or DEFAULT_ACTOR
    return given


def withdraw_waiting(workspace: Workspace, where: InProject, mission: str, body: Struct) -> Withdrawn:
    """Withdraw every open and deferred question of a mission."""
    holders = [each for each in workspace.projects(where.project) if Project(each.watched.root).find(mission)]
    if not holders:
        raise workspace.no_such_mission(where.project, mission)
    if len(holders) > 1:
        raise invalid("project", f"Several projects have the mission '{mission}'. Name the project.")
    return withdraw_decisions(holders[0].watched.root, mission, waiting=True, **_as_arguments(body))


withdraw_waiting.__annotations__["body"] = _body_of("withdraw")


def share(workspace: Workspace, where: InProject, body: parameters.Sharer) -> sharing.Shared:
    """Commit a project's ledger, and push it if no other commit would go too. The default is the server's."""
    return sharing.share(workspace.projects(where.project)[0].watched.root, body.name)


@one_request()
def files(workspace: Workspace, wanted: Prefix) -> replies.Files:
    """Suggest files and folders."""
    return replies.Files(
        _suggested(workspace, wanted, timeline.files), unreadable=workspace.unreadable(wanted.project)
    )


@one_request()
def people(workspace: Workspace, wanted: Prefix) -> replies.People:
    """Suggest people."""
    return replies.People(
        _suggested(workspace, wanted, timeline.people), unreadable=workspace.unreadable(wanted.project)
    )


@one_request()
def owners(workspace: Workspace, wanted: Prefix) -> replies.Owners:
    """Suggest owners."""
    return replies.Owners(
        _suggested(workspace, wanted, timeline.owners), unreadable=workspace.unreadable(wanted.project)
    )


@one_request()
def tags(workspace: Workspace, wanted: Prefix) -> replies.Tags:
    """Suggest tags and categories."""
    return replies.Tags(
        _suggested(workspace, wanted, timeline.tags), unreadable=workspace.unreadable(wanted.project)
    )


@one_request()
def missions(workspace: Workspace, wanted: Prefix) -> replies.Missions:
    """Suggest missions."""
    return replies.Missions(
        _suggested(workspace, wanted, timeline.missions), unreadable=workspace.unreadable(wanted.project)
    )


@one_request()
def projects(workspace: Workspace, wanted: parameters.NoParameters) -> replies.Projects:
    """List the projects."""
    listed = []
    for name, watched, here, registered in workspace.projects():
        try:
            counts = watched.query(lambda index: (index.count(), index.count("waiting")))
            problems = [f"Left out of the results. {each.error}" for each in watched.check().named()]
        except DecisionError as error:
            gone = f"Its folder, {watched.root}, is gone. `decided project remove` forgets it."
            counts, problems = (0, 0), [error.message if watched.root.is_dir() else gone]
        listed.append(replies.ShownProject(name, str(watched.root), here, registered, *counts, problems))
    return replies.Projects(len(listed), listed, unreadable=workspace.unreadable(None))


def findings(workspace: Workspace, wanted: InProject) -> replies.Gates:
    """Run the gate."""
    gates = []
    for each in workspace.projects(wanted.project):
        try:
            report = verify(each.watched.root, allow_empty=True)
            gates.append(replies.Gate(each.name, report.findings, report.warnings, None))
        except DecisionError as error:
            gates.append(replies.Gate(each.name, [], [], error.message))
    return replies.Gates(gates)


@one_request()
def precedent(workspace: Workspace, wanted: PrecedentQuery) -> Precedents:
    """Find the decisions and leads that are nearest to a question."""
    question = inputs.text("question", wanted.question)

    def ask(name: str, finder: Finder, index: Index) -> Precedents | None:
        mission = mission_path_in(index.project, wanted.mission)
        if wanted.mission and not mission:
            return None
        found = precedents.nearest(index, question, among("mission", [mission]), wanted.limit, finder)
        listed = [
            Listed(**asdict(each), project=name, people=timeline.people_of(index, each))
            for each in found.decisions
        ]
        return Precedents(found.count, found.total, listed, _in_project(name, found.leads))

    results = workspace.of_each(
        wanted.project, lambda shown: shown.watched.query_with_leads(wanted.leads, partial(ask, shown.name))
    )
    if not (parts := list(filter(None, results))) and wanted.mission:
        raise workspace.no_such_mission(wanted.project, wanted.mission)
    decisions = _interleaved(part.decisions for part in parts)[: wanted.limit]
    leads = _interleaved(part.leads for part in parts)[: wanted.leads]
    total, unreadable = sum(part.total for part in parts), workspace.unreadable(wanted.project)
    return Precedents(len(decisions), total, decisions, leads, unreadable=unreadable)


def passages(workspace: Workspace, wanted: parameters.PassageQuery) -> replies.Passages:
    """Quote the commits, comments and documents about a question or a place. They are data, not decisions."""
    asked, notes = inputs.text("q", wanted.q), list[str]()

    def ask(shown: Shown) -> list[replies.ListedPassage]:
        root = shown.watched.root
        # A search is sent as it is typed, and each would otherwise index the same texts.
        with shown.watched.quoting, git.offline():
            quotes, own = quotes_about(root, read_subject(root, asked), wanted.limit, ignore)
        notes.extend(
            own if len(workspace.projects(wanted.project)) == 1 else (f"{shown.name}: {it}" for it in own)
        )
        return [replies.ListedPassage(**asdict(it), project=shown.name, whole=whole) for it, whole in quotes]

    return replies.Passages(_interleaved(workspace.of_each(wanted.project, ask))[: wanted.limit], notes)


def diff(workspace: Workspace, wanted: DiffQuery) -> replies.BranchDiff:
    """Say what a project's work tree decides and touches. The default project is the server's own."""
    name, watched, *_ = workspace.projects(wanted.project)[0]
    return replies.BranchDiff(name, git.branch(watched.root), diff_decisions(watched.root, wanted.refs))


def stale(workspace: Workspace, wanted: InProject) -> replies.StaleDecisions:
    """List the current decisions that no longer fit their repository."""
    found = workspace.of_each(wanted.project, lambda each: (each.name, review(each.watched.root).stale))
    listed = [replies.ListedStale(**asdict(each), project=name) for name, own in found for each in own]
    return replies.StaleDecisions(len(listed), listed, unreadable=workspace.unreadable(wanted.project))


def _selected(
    workspace: Workspace, wanted: DecisionQuery, ask: Callable[[str, Timeline], _Result]
) -> list[_Result]:
    """The result of `ask` for each project, or with a `mission` for each project that has it."""

    def in_project(shown: Shown, index: Index) -> list[_Result]:
        selection = wanted.selection(index.root)
        missions = missions_like(index.project, wanted.mission)
        return (
            [] if wanted.mission and not missions else [ask(shown.name, Timeline(index, selection, missions))]
        )

    found = [result for results in workspace.gather(wanted.project, in_project) for result in results]
    if wanted.mission and not found:
        raise workspace.no_such_mission(wanted.project, wanted.mission)
    return found


def _suggested(workspace: Workspace, wanted: Prefix, count: Callable[[Index], Counter[str]]) -> list[str]:
    counts = sum(workspace.gather(wanted.project, lambda _, index: count(index)), Counter[str]())
    part = wanted.prefix.casefold()
    starting = [name for name in counts if name.casefold().startswith(part)]
    fitting = starting or (name for name in counts if part in name.casefold())
    return heapq.nsmallest(wanted.limit, fitting, key=lambda name: (-counts[name], name))


@one_request()
def _locate(workspace: Workspace, where: InMission, written_id: str) -> tuple[Shown, str | None, str]:
    """A decision's project, mission and whole id. If several clones have it, the server's own is chosen."""
    part = ids.fragment(written_id)

    def in_project(shown: Shown, index: Index) -> list[tuple[Shown, str | None, str]]:
        mission, everywhere = mission_path_in(index.project, where.mission), index.with_id(part)
        found = index.with_id(part, mission) if mission or not where.mission else []
        # A submodule may have a mission of the same name. If only one decision has the id, that is enough.
        found = found or [each for each in everywhere if each.mission_slug == where.mission]
        return [(shown, each.mission_slug if everywhere[1:] else None, each.decision_id) for each in found]

    holders = [holder for found in workspace.gather(where.project, in_project) for holder in found]
    if not (holders and ids.is_ulid(part)):
        for name in {each.project for each in workspace.unreadable(where.project)}:
            _refuse_if_damaged_holder(
                workspace.projects(name)[0], where.mission, part, has_match=bool(holders)
            )
    whole = only_id(part, sorted({decision_id for _, _, decision_id in holders}))
    holders = [holder for holder in holders if holder[0].here] or holders
    if len(holders) > 1:
        places = ", ".join(f"{shown.name} / {slug}" for shown, slug, _ in holders)
        name = "project" if holders[0][0] != holders[-1][0] else "mission"
        raise invalid(name, f"Decision '{whole}' is in several places ({places}). Name the {name}.")
    return holders[0]


def _refuse_if_damaged_holder(shown: Shown, mission: str | None, part: str, *, has_match: bool) -> None:
    """Raise the error of a damaged mission that may hold the decision, since the index lacks its ids."""
    try:
        holder = mission_of(Project(shown.watched.root), mission, part)
        if damage := shown.watched.check().get(holder.path):
            raise damage
    except DecisionError as error:
        if error.code is ErrorCode.LEDGER_UNREADABLE and (shown.here or not has_match):
            raise


def _leads_for(
    workspace: Workspace, wanted: DecisionPageQuery, listed: list[Listed], *, has_more: bool
) -> list[ListedLead]:
    """Return the leads for a list's first page, as `search` gives them for `q`, and `why` for `file`."""
    is_about_time = wanted.start or wanted.end or wanted.waiting or wanted.overdue
    if (
        wanted.cursor
        or (has_more and wanted.q)
        or is_about_time
        or wanted.states() & {*STATES, "withdrawn", "reopened"}
        or not (wanted.leads and (wanted.q or wanted.file))
    ):
        return []
    shown: list[Decision] = [*listed]

    def of_words(name: str, mission: str | None, finder: Finder, index: Index) -> list[ListedLead]:
        scope = wanted.filters(index.root).as_sql(index, mission)
        return _in_project(name, finder.of_words(index, wanted.q or "", scope, shown))

    def of_file(name: str, mission: str | None, search: Why, index: Index) -> list[ListedLead]:
        return _in_project(name, search.about(index, [wanted.path_in(index.root)], mission, 0).leads)

    def of_project(name: str, watched: Watched) -> list[ListedLead]:
        missions = missions_like(Project(watched.root), wanted.mission)
        if wanted.mission and len(missions) != 1:
            return []
        mission = next(iter(missions), None)
        if wanted.q:
            return watched.query_with_leads(wanted.leads, partial(of_words, name, mission))
        search = Why(Project(watched.root), wanted.leads, None)
        return watched.query(partial(of_file, name, mission, search), search.prepare)

    results = workspace.of_each(wanted.project, lambda each: of_project(each.name, each.watched))
    return _interleaved(results)[: wanted.leads]


def _in_project(name: str, leads: list[Lead]) -> list[ListedLead]:
    return [ListedLead(**asdict(lead), project=name) for lead in leads]


def _interleaved(lists: Iterable[list[_Item]]) -> list[_Item]:
    """Scores do not compare across projects, so take each one's best, then each one's second, and so on."""
    return [item for item in chain.from_iterable(zip_longest(*lists)) if item is not None]
