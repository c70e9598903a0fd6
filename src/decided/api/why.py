"""`why`: the decisions about a path, with the feature that it belongs to."""

from collections.abc import Iterable
from typing import Annotated

from msgspec.structs import asdict

from decided.core.arguments import Argument, Leads, Limit, OnlyMission, StrPath
from decided.core.caller import Notify
from decided.core.errors import DecisionError
from decided.core.limits import DEFAULT_LEADS
from decided.features.queries import feature_of
from decided.features.replies import Reasons
from decided.recall import search
from decided.support.root import find_root


def why(
    root: StrPath | None,
    path: Annotated[StrPath | Iterable[StrPath], Argument("Files or folders. They need not exist.", "PATH")],
    mission: OnlyMission = None,
    *,
    limit: Limit = search.DEFAULT_LIMIT,
    leads: Leads = DEFAULT_LEADS,
    notify: Notify | None = None,
) -> Reasons:
    """Show the current decisions about files or folders, and leads to others that may govern them."""
    top = find_root(root)
    wanted = search.relative_paths(top, path)
    found, feature = search.why(top, wanted, mission, limit=limit, leads=leads, notify=notify), None
    try:
        feature = feature_of(top, wanted)
    except DecisionError as error:  # The decisions do not depend on the feature log.
        if notify:
            notify(error.message)
    return Reasons(**asdict(found), feature=feature)
