"""Leads and precedents across the projects that a server shows."""

from collections.abc import Iterable
from functools import partial
from itertools import chain, zip_longest
from typing import TypeVar

from msgspec.structs import asdict

from decided.core import inputs
from decided.core.decision import Decision, Lead
from decided.ledger.project import Project
from decided.recall import precedent as precedents
from decided.recall import timeline
from decided.recall.index import Index
from decided.recall.leads import Finder
from decided.recall.ranking import Scope
from decided.recall.search import scope_of
from decided.recall.watched import Watched, one_request
from decided.recall.why import Why
from decided.web.parameters import DecisionPageQuery, PrecedentQuery
from decided.web.replies import Listed, ListedLead, Precedents
from decided.web.workspace import Workspace, mission_path_in, missions_like

_Item = TypeVar("_Item")


@one_request()
def precedent(workspace: Workspace, wanted: PrecedentQuery) -> Precedents:
    """Find the decisions and leads that are nearest to a question."""
    question = inputs.text("question", wanted.question)

    def ask(name: str, finder: Finder, index: Index) -> Precedents | None:
        mission = mission_path_in(index.project, wanted.mission)
        if wanted.mission and not mission:
            return None
        found = precedents.nearest(index, question, Scope.of_mission(mission), wanted.limit, finder)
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
    decisions = _in_turns(part.decisions for part in parts)[: wanted.limit]
    leads = _in_turns(part.leads for part in parts)[: wanted.leads]
    total, unreadable = sum(part.total for part in parts), workspace.unreadable(wanted.project)
    return Precedents(len(decisions), total, decisions, leads, unreadable=unreadable)


def beside(
    workspace: Workspace, wanted: DecisionPageQuery, listed: list[Listed], *, has_more: bool
) -> list[ListedLead]:
    """The leads of a list's first page, as `search` gives them for `q`, and `why` for `file`."""
    is_about_time = wanted.start or wanted.end or wanted.waiting or wanted.overdue
    if (
        wanted.cursor
        or is_about_time
        or wanted.states() & timeline.STATES.keys()
        or not (wanted.leads and (wanted.q or wanted.file))
    ):
        return []
    shown: list[Decision] = [*listed]

    def of_words(name: str, mission: str | None, finder: Finder, index: Index) -> list[ListedLead]:
        scope = scope_of(index, wanted.filters(index.root), mission, has_more_matches=has_more)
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
    return _in_turns(results)[: wanted.leads]


def _in_project(name: str, leads: list[Lead]) -> list[ListedLead]:
    return [ListedLead(**asdict(lead), project=name) for lead in leads]


def _in_turns(lists: Iterable[list[_Item]]) -> list[_Item]:
    """Scores do not compare across projects, so take each one's best, then each one's second, and so on."""
    return [item for item in chain.from_iterable(zip_longest(*lists)) if item is not None]
