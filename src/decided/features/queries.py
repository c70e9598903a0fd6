"""Reading the feature log as its last build left it."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, date, datetime
from pathlib import Path

import msgspec
from msgspec.structs import asdict

from decided.capture import store as private
from decided.core import ids, inputs, limits
from decided.core.caller import Notify
from decided.core.errors import DecisionError, ErrorCode
from decided.core.limits import DEFAULT_LEADS
from decided.core.text import one_line
from decided.core.times import period
from decided.features import store
from decided.features.key_decisions import Decisions, step_of
from decided.features.matching import matching
from decided.features.model import UNPLACED
from decided.features.replies import (
    Feature,
    FeatureList,
    FeatureName,
    FeatureStatus,
    Reasons,
    ShownFeature,
    Step,
)
from decided.ledger.project import Project
from decided.recall import search
from decided.recall.filters import OneOrMany, choices
from decided.system.root import StrPath, find_root, root_relative
from decided.system.sqlite import Db


def list_features(
    root: StrPath | None,
    mission: str | None = None,
    *,
    status: OneOrMany = None,
    person: str | None = None,
    file: StrPath | None = None,
    words: str | None = None,
    since: str | date | None = None,
    until: str | date | None = None,
    limit: int | None = None,
) -> FeatureList:
    """List features, the best match for `words` first, or else the last begun.

    One is in a period if it was under way at any time in it.

    Args:
        root: The repository's root. None finds it as the command line does.
        mission: Only this mission, by its name, number or id, or those with this in their name.
        status: Any of `in_progress`, `shipped` and `abandoned`.
        person: Someone who worked on it.
        file: A file that it changed, by its path or its name, or a folder.
        words: Each must be in its titles or its summary, in any form or as the start of a word.
        since: From this day, time or age, such as `7d`.
        until: Through this day, time or age.
        limit: The most to return. None means all.
    """
    (start, end), most = period(since, until, datetime.now(UTC)), inputs.limit(limit)
    project, statuses = Project(root), choices("status", status, FeatureStatus)
    name = (inputs.optional_key("person", person) or "").casefold()
    path = None if file is None else root_relative(project.root, file)
    with store.opened(project.root) as db:
        db.execute("BEGIN")
        holders = None if path is None else _holders(db, path) or _holders_by_name(db, path)
        heads = {key: _head(head) for key, head in db.execute("SELECT id, head FROM features")}
        unplaced = len(heads.pop(UNPLACED).commits) if heads else 0
        features = list(heads.values())
        features = matching(db, features, words) if words else features
        built_at = store.load(db, "origin", store.LastBuild).built_at
    slugs = _slugs(project, mission, features) if mission else None
    features = [
        feature
        for feature in features
        if (not statuses or feature.status in statuses)
        and (slugs is None or feature.mission_slug in slugs)
        and (not name or name in map(str.casefold, feature.people))
        and (feature.changed_at >= start and feature.started_at <= end)
        and (holders is None or feature.feature_id in holders)
    ]
    features.sort(key=lambda each: (each.score or 0, each.started_at, each.feature_id), reverse=True)
    listed = features[:most]
    decisions = Decisions(project, listed)
    listed = list(map(decisions.with_key_decisions, listed))
    return FeatureList(len(listed), listed, built_at, unplaced, unreadable=decisions.left_out.named())


def show_feature(root: StrPath | None, feature_id: str) -> ShownFeature:
    """Get a feature and its story.

    Args:
        root: The repository's root. None finds it as the command line does.
        feature_id: Its id, or `unplaced` for the changes that are in no feature.
    """
    project = Project(root)
    with store.opened(project.root) as db:
        db.execute("BEGIN")
        head, story = db.execute(
            "SELECT head, story FROM features WHERE id = ?", [whole_id(db, feature_id)]
        ).fetchone()
        feature, steps = _head(head), msgspec.json.decode(story, type=list[Step])
    decisions = Decisions(project, [feature])
    methods = {step.ref: step.method for step in steps}
    steps = [step for step in steps if step.kind != "decision"] + _captured(steps)
    steps += [step_of(each, methods.get(each.decision_id, "supersedes")) for each in decisions.of(feature)]
    return ShownFeature(
        **asdict(decisions.with_key_decisions(feature)),
        story=sorted(steps, key=lambda step: step.at),
        unreadable=decisions.left_out.named(),
    )


def why(
    root: StrPath | None,
    path: StrPath | Iterable[StrPath],
    mission: str | None = None,
    *,
    limit: int | None = search.DEFAULT_LIMIT,
    leads: int = DEFAULT_LEADS,
    notify: Notify | None = None,
) -> Reasons:
    """Find the current decisions about a file or a folder, and the feature that changed it most.

    Args:
        root: The repository's root. None finds it as the command line does.
        path: A file or a folder, relative to the root, or several. They need not exist.
        mission: Only this mission, by its name, number or id. None means all.
        limit: The most to return. None means all.
        leads: How many leads to give: decisions, also in documents, that may govern the path.
        notify: Called with each message for the user, such as progress or a warning.
    """
    top = find_root(root)
    wanted = search.relative_paths(top, path)
    found, feature = search.why(top, wanted, mission, limit=limit, leads=leads, notify=notify), None
    try:
        feature = _feature_of(top, wanted)
    except DecisionError as error:  # The decisions do not depend on the feature log.
        if notify:
            notify(error.message)
    return Reasons(**asdict(found), feature=feature)


def is_built(root: StrPath | None) -> bool:
    return store.exists(find_root(root))


def whole_id(db: Db, written: str) -> str:
    part, found = inputs.key("feature_id", written).strip().lower(), []
    if len(part) >= limits.SHORTEST_ID_CHARS and ids.is_file_safe(part):
        merged = "SELECT survivor FROM survivors WHERE id GLOB :part"
        named = f"SELECT id FROM features WHERE id GLOB :part OR id IN ({merged})"
        found = db.execute(named, {"part": f"{part}*"}).fetchall()
    if len(found) != 1:
        message = f"'{one_line(written, 60)}' names {'several features' if found else 'no feature'}."
        raise DecisionError(
            ErrorCode.FEATURE_NOT_FOUND,
            f"{message} `decided features list` shows the ids.",
            {"feature_id": written},
        )
    return str(found[0][0])


def _slugs(project: Project, mission: str, features: list[Feature]) -> set[str]:
    if any(feature.mission_slug == mission for feature in features):  # It may exist only on a branch.
        return {mission}
    return {each.slug for each in project.like(mission) or [project.mission(mission)]}


def _feature_of(root: Path, wanted: list[str]) -> FeatureName | None:
    """The feature that made over a third of the changes to these paths, if there is one."""
    if not store.path(root).exists():
        return None
    with store.opened(root) as db:
        db.execute("BEGIN")
        holders = sum((Counter(_holders(db, path)) for path in wanted), Counter[str]())
        best = max(reversed(holders), key=holders.__getitem__, default=None)
        if best is None or 3 * holders[best] <= sum(holders.values()):
            return None
        feature = _head(db.execute("SELECT head FROM features WHERE id = ?", [best]).fetchone()[0])
    return FeatureName(feature.feature_id, feature.title, feature.status)


def _holders(db: Db, path: str) -> dict[str, int]:
    """How often each feature changed a file, or the files in a folder."""
    folder = "" if path == "." else f"{path}/"
    start = msgspec.json.encode(folder.removesuffix("/"))[:-1]
    rows = db.execute("SELECT id, paths FROM features WHERE id != ? AND instr(paths, ?)", [UNPLACED, start])
    touched = ((feature, msgspec.json.decode(paths, type=dict[str, int])) for feature, paths in rows)
    counts = {f: sum(n for each, n in paths.items() if f"{each}/".startswith(folder)) for f, paths in touched}
    return {feature: count for feature, count in counts.items() if count}


def _holders_by_name(db: Db, name: str) -> dict[str, int]:
    """The features that changed a file of this name, in whichever folder."""
    ending = msgspec.json.encode(f"/{name}")[1:] + b":"
    return dict(db.execute("SELECT id, 1 FROM features WHERE instr(paths, ?)", [ending]))


def _captured(steps: list[Step]) -> list[Step]:
    """The inbox items of these conversations.

    They are read each time, so that `project remove --purge` leaves no copy here.
    """
    talks = {step.ref for step in steps if step.kind == "conversation"}
    if not talks:
        return []
    with private.opened() as db:
        items = [item for item in private.items(db) if item.conversation_id in talks]
    waiting = (item for item in items if item.state == "new" and not item.obsolete)
    return [
        Step(i.ts, "captured", i.id, i.question, "conversation", "in the inbox", i.answer) for i in waiting
    ]


def _head(document: bytes) -> Feature:
    return msgspec.json.decode(document, type=Feature)
