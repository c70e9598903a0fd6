"""Listing, searching and showing the features of the log."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec.structs import asdict, replace

from decided.capture import store as capture_store
from decided.core import ids, inputs, limits
from decided.core.arguments import Argument, Limit, OneOrMany, Since, StrPath, Until
from decided.core.errors import DecisionError, ErrorCode
from decided.core.text import one_line
from decided.core.times import period
from decided.features import store
from decided.features.model import UNPLACED
from decided.features.replies import (
    Feature,
    FeatureList,
    FeatureName,
    FeatureStatus,
    ShownFeature,
    Step,
)
from decided.features.stories import Decisions, step_of
from decided.ledger.project import Project
from decided.recall.filters import choices
from decided.support.root import find_root, root_relative
from decided.support.sqlite import Db
from decided.support.stems import stems_of
from decided.support.words import words

_MOST_SHOWN = 3


def list_features(
    root: StrPath | None,
    mission: Annotated[
        str | None, Argument("Only this mission, or those with this in their name.", "MISSION")
    ] = None,
    *,
    status: Annotated[
        OneOrMany, Argument("Any of in_progress, shipped and abandoned.", "STATUS", choices=FeatureStatus)
    ] = None,
    person: Annotated[str | None, Argument("Someone who worked on it.", "WHO")] = None,
    file: Annotated[
        StrPath | None, Argument("A file that it changed, by its path or its name, or a folder.", "PATH")
    ] = None,
    words: Annotated[str | None, Argument("Only features that match these, best first.", "WORDS")] = None,
    since: Since = None,
    until: Until = None,
    limit: Limit = None,
) -> FeatureList:
    """List the features, the last begun first, or search them.

    A feature is in a period if it was under way at any time in it.
    """
    (start, end), most = period(since, until, datetime.now(UTC)), inputs.limit(limit)
    project, statuses = Project(root), choices("status", status, FeatureStatus)
    name = (inputs.optional_key("person", person) or "").casefold()
    path = None if file is None else root_relative(project.root, file)
    with store.opened(project.root) as db:
        db.execute("BEGIN")
        counts = None if path is None else _change_counts(db, path) or _counts_by_file_name(db, path)
        heads = {key: _head(head) for key, head in db.execute("SELECT id, head FROM features")}
        unplaced = len(heads.pop(UNPLACED).commits) if heads else 0
        features = list(heads.values())
        features = _matching(db, features, words) if words else features
        built_at = store.load(db, "origin", store.LastBuild).built_at
    slugs = _slugs(project, mission, features) if mission else None
    features = [
        feature
        for feature in features
        if (not statuses or feature.status in statuses)
        and (slugs is None or feature.mission_slug in slugs)
        and (not name or name in map(str.casefold, feature.people))
        and (feature.changed_at >= start and feature.started_at <= end)
        and (counts is None or feature.feature_id in counts)
    ]
    features.sort(key=lambda each: (each.score or 0, each.started_at, each.feature_id), reverse=True)
    listed = features[:most]
    decisions = Decisions(project, listed)
    listed = list(map(decisions.with_key_decisions, listed))
    return FeatureList(len(listed), listed, built_at, unplaced, unreadable=decisions.left_out.named())


def show_feature(
    root: StrPath | None,
    feature_id: Annotated[
        str, Argument("The feature's id or its start, or unplaced for the changes in none.", "ID")
    ],
) -> ShownFeature:
    """Tell a feature's story in order."""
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


def feature_of(root: Path, wanted: list[str]) -> FeatureName | None:
    """The feature that made over a third of the changes to these paths, if there is one."""
    if not store.exists(root):
        return None
    with store.opened(root) as db:
        db.execute("BEGIN")
        counts = sum((Counter(_change_counts(db, path)) for path in wanted), Counter[str]())
        best = max(reversed(counts), key=counts.__getitem__, default=None)
        if best is None or 3 * counts[best] <= sum(counts.values()):
            return None
        feature = _head(db.execute("SELECT head FROM features WHERE id = ?", [best]).fetchone()[0])
    return FeatureName(feature.feature_id, feature.title, feature.status)


def _slugs(project: Project, mission: str, features: list[Feature]) -> set[str]:
    if any(feature.mission_slug == mission for feature in features):  # It may exist only on a branch.
        return {mission}
    return {each.slug for each in project.like(mission) or [project.mission(mission)]}


def _change_counts(db: Db, path: str) -> dict[str, int]:
    """How often each feature changed a file, or the files in a folder."""
    folder = "" if path == "." else f"{path}/"
    start = msgspec.json.encode(folder.removesuffix("/"))[:-1]
    rows = db.execute("SELECT id, paths FROM features WHERE id != ? AND instr(paths, ?)", [UNPLACED, start])
    touched = ((feature, msgspec.json.decode(paths, type=dict[str, int])) for feature, paths in rows)
    counts = {f: sum(n for each, n in paths.items() if f"{each}/".startswith(folder)) for f, paths in touched}
    return {feature: count for feature, count in counts.items() if count}


def _counts_by_file_name(db: Db, name: str) -> dict[str, int]:
    """The features that changed a file of this name, in whichever folder."""
    ending = msgspec.json.encode(f"/{name}")[1:] + b":"
    return dict(db.execute("SELECT id, 1 FROM features WHERE instr(paths, ?)", [ending]))


def _captured(steps: list[Step]) -> list[Step]:
    """The inbox items of these conversations.

    They are read from the inbox each time, so that `project remove --purge` leaves no copy here.
    """
    conversations = {step.ref for step in steps if step.kind == "conversation"}
    if not conversations:
        return []
    with capture_store.opened() as db:
        items = [item for item in capture_store.items(db) if item.conversation_id in conversations]
    waiting = (item for item in items if item.state == "new" and not item.obsolete)
    return [
        Step(i.ts, "captured", i.id, i.question, "conversation", "in the inbox", i.answer) for i in waiting
    ]


def _head(document: bytes) -> Feature:
    return msgspec.json.decode(document, type=Feature)


def _matching(db: Db, features: list[Feature], wanted: str) -> list[Feature]:
    """The features that hold every word, each with its `score` and the steps that matched."""
    texts = {key: _spaced(text) for key, text in db.execute("SELECT id, id || ' ' || words FROM features")}
    query = _Query(wanted, texts.values())
    found = []
    for feature in features:
        if query.share_in(texts[feature.feature_id]) == 1:
            [story] = db.execute("SELECT story FROM features WHERE id = ?", [feature.feature_id]).fetchone()
            found.append(_scored(feature, msgspec.json.decode(story, type=list[Step]), query))
    return found


class _Query:
    def __init__(self, wanted: str, texts: Iterable[str]) -> None:
        asked = words(wanted) or ["?"]
        stems = stems_of({*asked, *(word for text in texts for word in text.split())})
        self._forms = [
            [f" {word}", *(f" {other} " for other, stem in stems.items() if stem == stems[word])]
            for word in asked
        ]

    def share_in(self, spaced: str) -> float:
        """Return the share of the query's words that start a word of the text, or share its stem."""
        return sum(any(form in spaced for form in forms) for forms in self._forms) / len(self._forms)


def _scored(feature: Feature, story: list[Step], query: _Query) -> Feature:
    """Score a feature. Its title counts most, then its best step, then how much of its story matches."""
    shares = {step: share for step in reversed(story) if (share := query.share_in(_spaced(step.title)))}
    score = 2 * query.share_in(_spaced(feature.title)) + max(shares.values(), default=0)
    score += sum(share**2 for share in shares.values()) / (len(story) + 3)
    best = sorted(shares, key=shares.__getitem__, reverse=True)[:_MOST_SHOWN]
    return replace(feature, score=round(score, 3), matches=best)


def _spaced(text: str) -> str:
    return f" {' '.join(words(text))} "
