"""The server's pages. Each calls the API's own functions, and renders what they return.

Content that gets slower as the ledger grows is served under `/parts/`, and loaded after the page is shown.
"""

import json
import shlex
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import quote, urlencode

from msgspec.structs import asdict, replace
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from decided.api import sharing
from decided.capture.inbox import waiting_count
from decided.core import limits
from decided.core.decision import Decision
from decided.core.errors import DecisionError
from decided.core.findings import Kind
from decided.core.text import one_line
from decided.recall.filters import for_people, owners_named
from decided.recall.index import Index
from decided.recall.queries import document_of
from decided.recall.timeline import one_request
from decided.support import git
from decided.web import branch, decisions, features, inbox, parameters, rendering
from decided.web.guard import status_of
from decided.web.parameters import (
    DecisionPageQuery,
    DecisionQuery,
    DiffQuery,
    FeatureQuery,
    InMission,
    InProject,
    NoParameters,
    PassageQuery,
    from_query,
)
from decided.web.rendering import Templates
from decided.web.replies import Listed, ListedStale
from decided.web.workspace import Shown, Workspace

_Values = dict[str, Any]
_View = Callable[[Workspace, Request], _Values]

_LABELS = {"q": "Search", "from": "From", "to": "Before", "file": "File or folder", "tag": "Category or tag"}
_ON_THE_CARDS = (Kind.OPEN_DECISION, Kind.OVERDUE_DEFERRAL, Kind.CONFLICTING_OUTCOMES)


def routes(workspace: Workspace) -> list[Route]:
    templates = Templates(None)
    user = one_line(git.user_name(workspace.root) or "")

    def endpoint(template: str, view: _View) -> Callable[[Request], Response]:
        @one_request()
        @for_people()
        def respond(request: Request) -> Response:
            frame = {} if template.startswith("parts/") else _frame(workspace, request)
            try:
                values, status = view(workspace, request) | {"error": None}, 200
            except DecisionError as error:
                values, status = {"error": _message_for_form(error)}, status_of(error)
            return HTMLResponse(
                templates.render(template, links=_Links(request), user=user, **frame, **values), status
            )

        return respond

    return [Route(path, endpoint(template, view)) for path, (template, view) in _PAGES.items()]


class _Links:
    """Builds the links of the server's pages. The static export uses `_SiteLinks` instead."""

    live = True
    top = "/"

    def __init__(self, request: Request) -> None:
        self.query = request.query_params
        self._path = request.scope["path"]

    def decision(self, decision: Decision, project: str, action: str | None = None) -> str:
        path = f"/decisions/{quote(decision.decision_id)}"
        path = f"/api{path}/{action}" if action else path
        return f"{path}?{urlencode({'project': project, 'mission': decision.mission_slug})}"

    def document(self, decision: Listed) -> str:
        return self.decision(decision, decision.project).replace("?", "/document?")

    def to_id(self, decision_id: str, project: str) -> str:
        return f"/decisions/{quote(decision_id)}?{urlencode({'project': project})}"

    def timeline(self, **filters: str) -> str:
        return f"/?{urlencode(filters)}"

    def changed(self, path: str | None = None, **changes: object) -> str:
        """The present query with some values replaced or removed, on this page or another."""
        pairs = [pair for pair in self.query.multi_items() if pair[1] and pair[0] not in changes]
        pairs += [(name, str(value)) for name, value in changes.items() if value is not None]
        return f"{path or self._path}?{urlencode(pairs)}".removesuffix("?")

    def more(self, limit: int, cursor: str) -> str:
        """Return the link to more rows. It lengthens the page up to the limit, so earlier rows stay put."""
        grown = limit + parameters.DEFAULT_LIMIT
        return (
            self.changed(limit=grown)
            if grown <= limits.PAGE_ITEMS
            else self.changed(cursor=cursor, limit=None)
        )


def _message_for_form(error: DecisionError) -> str:
    """Return the error's message, with a leading URL parameter replaced by its label in the form."""
    name, _, rest = error.message.partition(" ")
    return (
        f'"{_LABELS[name]}" {rest}'
        if name == error.details.get("field") and name in _LABELS
        else error.message
    )


def _frame(workspace: Workspace, request: Request) -> _Values:
    in_inbox = 0
    with suppress(DecisionError):
        in_inbox = waiting_count()
    return {
        "projects": decisions.projects(workspace, NoParameters()).projects,
        "in_inbox": in_inbox,
        "browser_pass": getattr(request.state, "browser_pass", None),
    }


def _timeline(workspace: Workspace, request: Request) -> _Values:
    wanted = from_query(request.query_params.multi_items(), DecisionPageQuery)
    return {"wanted": wanted, "page": decisions.page(workspace, wanted)}


def _chart(workspace: Workspace, request: Request) -> _Values:
    days = decisions.activity(workspace, from_query(request.query_params.multi_items(), DecisionQuery)).days
    unit, bars = rendering.bars(days) if days else ("", [])
    return {"unit": unit, "bars": bars}


def _passages(workspace: Workspace, request: Request) -> _Values:
    wanted = workspace.narrowed(from_query(request.query_params.multi_items(), DecisionQuery))
    asked = PassageQuery(q=wanted.q or wanted.file or "", project=wanted.project)
    return {"found": decisions.passages(workspace, asked) if asked.q else None}


def _decision(workspace: Workspace, request: Request) -> _Values:
    where = from_query(request.query_params.multi_items(), InMission)
    return {"d": decisions.show(workspace, where, request.path_params["id"])}


def _document(workspace: Workspace, request: Request) -> _Values:
    d = _decision(workspace, request)["d"]
    return {"d": d, "text": document_of(workspace.projects(d.project)[0].watched.root, d)}


def _unshared(workspace: Workspace, request: Request) -> _Values:
    def of_project(shown: Shown) -> _Values:
        found = sharing.unshared(shown.watched.root)

        def ask(index: Index) -> list[Decision]:
            among = "ending != 'withdrawal' AND id IN (SELECT upper(value) FROM json_each(?))"
            return index.select(among, json.dumps(sharing.decision_ids(found.paths)))

        return {"project": shown.name, "found": found, "decisions": found.paths and shown.watched.query(ask)}

    return {"ledgers": workspace.of_each(None, of_project)}


def _waiting(workspace: Workspace, request: Request) -> _Values:
    wanted = from_query(request.query_params.multi_items(), DecisionPageQuery)
    kinds: dict[str, _Values] = {
        "Disputed": {"disputed": True},
        "Overdue": {"overdue": True},
        "Open": {"status": ["open"]},
        "Deferred": {"status": ["deferred"]},
    }
    pages = {
        title: decisions.page(workspace, replace(wanted, waiting=True, **kind))
        for title, kind in kinds.items()
    }
    groups, seen = [], set[tuple[str, str]]()
    for title, page in pages.items():
        # List each question once: rivals have several ids, and an overdue question is also open or deferred.
        own = {(d.project, d.rivals[0].decision_id if d.rivals else d.unique): d for d in page.decisions}
        questions = [d for key, d in own.items() if key not in seen]
        seen.update(own)
        total = page.total if page.next_cursor else len(questions)
        if page.next_cursor and "status" in kinds[title]:
            total -= decisions.page(workspace, replace(wanted, overdue=True, **kinds[title])).total
        if questions:
            groups.append((title, questions, total))
    return {"wanted": wanted, "groups": groups}


def _features(workspace: Workspace, request: Request) -> _Values:
    wanted = from_query(request.query_params.multi_items(), FeatureQuery)
    page = features.page(workspace, wanted)
    return {"wanted": wanted, "page": page, "axis": rendering.Axis(page.features)}


def _feature(workspace: Workspace, request: Request) -> _Values:
    where = from_query(request.query_params.multi_items(), InProject)
    return {"f": features.show(workspace, where, request.path_params["id"])}


def _findings(workspace: Workspace, request: Request) -> _Values:
    project, owner = (
        request.query_params.get("project") or None,
        request.query_params.get("owner", "").strip(),
    )
    gates = decisions.findings(workspace, InProject(project=project)).projects
    owners = (
        dict(workspace.gather(project, lambda each, index: (each.name, owners_named(index, owner))))
        if owner
        else {}
    )
    return {"gates": gates, "on_the_cards": _ON_THE_CARDS, "owner": owner, "owners": owners}


def _branch(workspace: Workspace, request: Request) -> _Values:
    found = decisions.diff(workspace, from_query(request.query_params.multi_items(), DiffQuery))
    return {"found": found, "sections": branch.sections(found.diff, found.project)}


def _stale(workspace: Workspace, request: Request) -> _Values:
    found = decisions.stale(workspace, from_query(request.query_params.multi_items(), InProject))
    by_decision: dict[tuple[str, str], list[ListedStale]] = {}
    for each in found.stale:
        by_decision.setdefault((each.project, each.decision.unique), []).append(each)
    stale = [
        (Listed(**asdict(own[0].decision), project=own[0].project, people=[]), own)
        for own in by_decision.values()
    ]
    return {"stale": stale, "as_call": _as_call, "several_projects": len(workspace.projects()) > 1}


def _as_call(fix: str) -> _Values | None:
    """Turn a command that `review` offers into a route's verb, id and body. None if it changes nothing."""
    _, verb, decision_id, *words = shlex.split(fix)
    if verb == "amend":
        flags = {"files": "--file=", "drop_files": "--drop-file="}
        body: _Values = {
            key: [it.removeprefix(flag) for it in words if it.startswith(flag)] for key, flag in flags.items()
        }
    else:
        body = {flag.removeprefix("--"): value for flag, value in zip(words[::2], words[1::2], strict=True)}
    return {"verb": verb, "id": decision_id, "body": body} if body else None


def _frame_alone(workspace: Workspace, request: Request) -> _Values:
    """Give no values, for a page that loads all of its content from `/parts/`."""
    return {}


def _inbox(workspace: Workspace, request: Request) -> _Values:
    return {"state": inbox.state(workspace, from_query(request.query_params.multi_items(), InProject))}


_PAGES: dict[str, tuple[str, _View]] = {
    "/": ("timeline.html", _timeline),
    "/decisions/{id}": ("decision.html", _decision),
    "/decisions/{id}/document": ("document.html", _document),
    "/waiting": ("waiting.html", _waiting),
    "/features": ("features.html", _features),
    "/features/{id}": ("feature.html", _feature),
    "/inbox": ("inbox.html", _inbox),
    "/diff": ("diff.html", _frame_alone),
    "/stale": ("stale.html", _frame_alone),
    "/parts/diff": ("parts/diff.html", _branch),
    "/parts/stale": ("parts/stale.html", _stale),
    "/parts/unshared": ("parts/unshared.html", _unshared),
    "/parts/chart": ("parts/chart.html", _chart),
    "/parts/passages": ("parts/passages.html", _passages),
    "/parts/findings": ("parts/findings.html", _findings),
}
