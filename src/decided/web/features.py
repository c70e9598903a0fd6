"""The routes for features, across the projects that a server shows."""

from datetime import UTC, datetime, timedelta
from operator import itemgetter
from typing import Any, NamedTuple

from msgspec.structs import asdict

from decided.core.errors import DecisionError, ErrorCode, invalid
from decided.features import queries
from decided.features.replies import FeatureList
from decided.web import parameters
from decided.web.parameters import FeatureQuery, InProject
from decided.web.replies import BuiltLog, DetailedFeature, FeaturePage, ListedFeature
from decided.web.workspace import Workspace

_EARLIEST = datetime(1970, 1, 1, tzinfo=UTC)


class _Place(NamedTuple):
    score: str
    kind: str  # The order is descending, and "feature" sorts after "area".
    started_at: str
    feature_id: str
    project: str


def page(workspace: Workspace, wanted: FeatureQuery) -> FeaturePage:
    """List the best matches first, or else features and then areas, the last begun first."""
    after = parameters.place_in(wanted.cursor, _Place)
    lists = _matching(workspace, workspace.narrowed(wanted))
    found = [
        (
            _Place(
                f"{feature.score or 0:.3f}", feature.kind, feature.started_at, feature.feature_id, project
            ),
            feature,
        )
        for project, own in lists.items()
        for feature in own.features
    ]
    following = sorted(
        (row for row in found if after is None or row[0] < after), key=itemgetter(0), reverse=True
    )
    listed = [
        ListedFeature(**asdict(feature), project=place.project)
        for place, feature in following[: wanted.limit]
    ]
    cursor = parameters.cursor_for(following[wanted.limit - 1][0]) if len(following) > wanted.limit else None
    built = [
        each.name
        for each in workspace.projects()
        if each.name in lists and queries.is_built(each.watched.root)
    ]
    logs = [BuiltLog(name, lists[name].built_at, lists[name].unplaced_commits) for name in built]
    return FeaturePage(listed, cursor, len(found), logs, unreadable=workspace.unreadable(wanted.project))


def show(workspace: Workspace, where: InProject, feature_id: str) -> DetailedFeature:
    """Tell a feature's story."""
    failures = []
    for each in workspace.projects(where.project):
        try:
            return DetailedFeature(
                **asdict(queries.show_feature(each.watched.root, feature_id)), project=each.name
            )
        except DecisionError as error:
            failures.append(error)
    raise failures[0]


def _matching(workspace: Workspace, wanted: FeatureQuery) -> dict[str, FeatureList]:
    """Return each project's matching features. A project that fails is left out, unless all of them fail."""
    shown, found, failures = workspace.projects(wanted.project), {}, []
    start, end = wanted.period()
    filters: dict[str, Any] = {"status": wanted.status, "person": wanted.person, "words": wanted.q}
    filters |= {"since": start, "until": end and max(end, _EARLIEST) - timedelta.resolution}
    for name, watched, _, _ in shown:
        path = wanted.path_in(watched.root)
        try:
            found[name] = queries.list_features(watched.root, wanted.mission, file=path, **filters)
        except DecisionError as error:
            about_mission = error.code in (ErrorCode.MISSION_NOT_FOUND, ErrorCode.MISSION_AMBIGUOUS_SELECTOR)
            failures.append(invalid("mission", error.message) if about_mission else error)
    if len(failures) == len(shown):
        raise failures[0]
    return found
