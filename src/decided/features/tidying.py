"""At most weekly, having the model merge duplicates and split what has sprawled.

A feature that a person has shaped is left alone, and so are the parts of a split for 90 days.
"""

from typing import Any

from decided.features.adviser import TEXT, Adviser, BuildState, cut, list_of
from decided.features.members import Members
from decided.features.model import CodeChange, FeatureLog, Placement, Wording
from decided.llm.calls import object_schema

_DAY = 24 * 3600
_WEEK, _RECENT = 7 * _DAY, 90 * _DAY
_MOST_LISTED, _SPRAWLED, _MOST_SPLITS, _MOST_GROUPS = 150, 12, 5, 200

_MERGE = (
    "List the sets of these features that are really one feature under several names. Features that are "
    "only related stay apart, and an empty list is a good answer."
)
_SPLIT = (
    "If this feature's numbered changes are really several features, give those, each with a short title "
    "and its changes' numbers. If it is one feature, give an empty list."
)


def tidy(adviser: Adviser, state: BuildState) -> None:
    log, features = state.log, state.features()
    since = log.tidied_at
    if state.now - since < _WEEK or not any(each.ended >= since for each in state.material.changes):
        return
    corrected = log.corrected()
    free = {feature: own for feature, own in features.items() if feature not in corrected}
    if _merge(adviser, state, free):
        log.tidied_at = state.now
    groups: dict[str, list[list[CodeChange]]] = {}
    for group in state.groups:
        groups.setdefault(state.home(group), []).append(group)
    # Do not split a feature that was only just merged.
    steady = (each for each, own in free.items() if sum(map(len, groups.get(each, ()))) == len(own.changes))
    sprawled = [
        each for each in steady if len(groups[each]) >= _SPRAWLED and free[each].changes[-1].ended >= since
    ]
    for feature in sorted(sprawled, key=lambda each: -len(groups[each]))[:_MOST_SPLITS]:
        _split(adviser, state, state.brief(feature, free[feature]), groups[feature][-_MOST_GROUPS:])


def _merge(adviser: Adviser, state: BuildState, free: dict[str, Members]) -> bool:
    """Merge the features that the model calls duplicates. Returns False if it gave no answer."""
    listed = sorted(free, key=lambda each: -free[each].changes[-1].ended)[:_MOST_LISTED]
    if len(listed) < 2:
        return True
    facts = {"features": [state.brief(each, free[each]) for each in listed]}
    answer = adviser.ask(
        "for duplicates", _MERGE, facts, object_schema(duplicates=list_of(object_schema(ids=list_of(TEXT))))
    )
    with_missions = {each for each in listed if free[each].mission}
    for said in answer["duplicates"] if answer else ():
        named = [each for each in dict.fromkeys(said["ids"]) if each in listed and each in state.log.features]
        named.sort(key=lambda each: (each not in with_missions, free[each].changes[0].started))
        for other in named[1:]:
            if other not in with_missions and not _were_parted(state.log, named[0], other, state.now):
                state.log.merge({other: named[0]})
    return answer is not None


def _were_parted(log: FeatureLog, one: str, other: str, now: int) -> bool:
    mine, theirs = log.features[one].splits, log.features[other].splits
    return any(now - min(mine[origin], theirs[origin]) < _RECENT for origin in mine.keys() & theirs.keys())


def _split(
    adviser: Adviser, state: BuildState, brief: dict[str, Any], groups: list[list[CodeChange]]
) -> None:
    """Split a feature as the model says. The largest part keeps the id, and any change that was not named."""
    log, feature = state.log, brief["id"]
    facts = {
        "feature": brief,
        "changes": [{"change": n, **state.outline(g)} for n, g in enumerate(groups, 1)],
    }
    schema = object_schema(parts=list_of(object_schema(title=TEXT, changes=list_of({"type": "integer"}))))
    answer = adviser.ask("whether a feature is several", _SPLIT, facts, schema)
    parts = sorted(answer["parts"] if answer else [], key=lambda part: -len(part["changes"]))
    numbers = [number for part in parts for number in part["changes"]]
    named = all(part["changes"] and cut(part["title"], 100) for part in parts)
    if len(parts) < 2 or not named or len(set(numbers) & set(range(1, len(groups) + 1))) != len(numbers):
        return
    kept = log.features[feature]
    kept.title, kept.splits = cut(parts[0]["title"], 100), kept.splits | {feature: state.now}
    for part in parts[1:]:
        changes = [change for number in sorted(part["changes"]) for change in groups[int(number) - 1]]
        new = log.create_feature(
            f"split:{changes[0].key}", Wording(cut(part["title"], 100), splits=dict(kept.splits))
        )
        log.placements |= {change.key: Placement(new, "model", True) for change in changes}
