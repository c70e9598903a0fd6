"""`features move` and `features merge`. Later builds never move a change that a person has placed."""

import re
import time
from collections.abc import Callable, Iterable

from decided.core import inputs, limits
from decided.core.arguments import StrPath
from decided.core.caller import worded
from decided.core.errors import DecisionError, ErrorCode, invalid
from decided.core.text import one_line
from decided.features import queries, store
from decided.features.build import build
from decided.features.gathering import Material
from decided.features.model import UNPLACED, CodeChange, FeatureLog, Placement, Wording
from decided.features.replies import ShownFeature
from decided.ledger.project import Project


@inputs.refusing_secrets
def move_to_feature(
    root: StrPath | None,
    changes: str | Iterable[str],
    feature_id: str | None = None,
    *,
    new: str | None = None,
) -> ShownFeature:
    """Move changes to another feature. No later build undoes this.

    Args:
        root: The repository's root. None finds it as the command line does.
        changes: Pull requests' numbers, commits, branches or missions.
        feature_id: The feature to move them to, or `unplaced`.
        new: Instead of an id, the title of a new feature.
    """
    project, named, title = (
        Project(root),
        inputs.one_or_many("changes", changes),
        inputs.optional_key("new", new),
    )
    if (feature_id is None) == (title is None) or not named:
        raise invalid("feature_id", f"Name what to move, and then either a feature's id or {_as_new()}.")
    [target] = _whole_ids(project, feature_id or UNPLACED)

    def move(log: FeatureLog, material: Material) -> str:
        found = [change for each in named for change in _named(material.changes, each)]
        same = (
            each for each, wording in log.features.items() if wording.own_title and wording.title == title
        )
        feature = next(same, None) if title else log.survivors.get(target, target)
        feature = feature or log.create_feature(f"person:{found[0].key}", Wording(title, own_title=True))
        keys, slugs = [change.key for change in found], {change.mission for change in found}
        work = (key for key, slug in material.missions.items() if slug in slugs)
        keys += [key for key in work if key not in log.placements or not log.placements[key].pinned]
        log.placements |= {key: Placement(feature, "person") for key in keys}
        return feature

    return _corrected(project, move, target)


def merge_features(root: StrPath | None, feature_id: str, into: str) -> ShownFeature:
    """Make two features one. No later build undoes this, and repeating it changes nothing.

    Args:
        root: The repository's root. None finds it as the command line does.
        feature_id: The feature that ends. Its id then leads to the other.
        into: The feature that remains.
    """
    project = Project(root)
    both = _whole_ids(project, feature_id, into)
    if UNPLACED in both:
        raise invalid(
            "feature_id", f"'{UNPLACED}' is no feature. Use `decided features move` for its changes."
        )

    def merge(log: FeatureLog, material: Material) -> str:
        merged, survivor = (log.survivors.get(each, each) for each in both)
        if merged != survivor:
            log.merge({merged: survivor})
            for placement in log.placements.values():
                placement.method = "person" if placement.feature == survivor else placement.method
        return survivor

    return _corrected(project, merge, both[1])


def _whole_ids(project: Project, *written: str) -> list[str]:
    if not queries.is_built(project.root):
        message = "There is no feature log yet. Make it with `decided features build`."
        raise DecisionError(ErrorCode.FEATURE_NOT_FOUND, message, {"feature_id": written[0]})
    with store.opened(project.root) as db:
        whole = [queries.whole_id(db, each) for each in written]
    for given, found in zip(written, whole, strict=True):
        if found == UNPLACED and not UNPLACED.startswith(given.strip().lower()):
            raise invalid("feature_id", f"{given} has no changes any more. Begin another with {_as_new()}.")
    return whole


def _corrected(project: Project, correct: Callable[[FeatureLog, Material], str], target: str) -> ShownFeature:
    """Apply a correction and rebuild. The target feature keeps its present title."""
    title = queries.show_feature(project.root, target).title

    def correction(log: FeatureLog, material: Material) -> None:
        nonlocal target
        if (target := correct(log, material)) in log.features:
            log.features[target].title = log.features[target].title or title

    build(project, int(time.time()), None, use_model=False, online=False, correct=correction)
    return queries.show_feature(project.root, target)


def _named(changes: list[CodeChange], written: str) -> list[CodeChange]:
    """Find the latest change with this name. If it was split between missions, return all of its parts."""
    name = written.strip()
    number = int(found[1]) if (found := re.fullmatch(r"#?([0-9]{1,9})", name)) else -1
    sha = name.lower() if len(name) >= limits.SHORTEST_ID_CHARS else "?"
    tests: list[Callable[[CodeChange], bool]] = [
        lambda change: change.number == number,
        lambda change: change.mission == name,
        lambda change: change.branch == name,
        lambda change: any(commit.sha.startswith(sha) for commit in (*change.commits, *change.drafts)),
    ]
    for test in tests:
        if latest := next(filter(test, reversed(changes)), None):
            return [each for each in changes if each.ended == latest.ended and test(each)]
    message = (
        f"'{one_line(name, 60)}' is no pull request's number, commit, branch or mission in the feature log."
    )
    raise invalid(
        "changes", f"{message} `decided features show ID` lists a feature's changes, and `unplaced` the rest."
    )


def _as_new() -> str:
    return worded(command_line="--new TITLE", elsewhere="a new title")
