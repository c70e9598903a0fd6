"""At most weekly, having the model merge duplicates and split what has sprawled.

A feature that a person has shaped is left alone, and so are the parts of a split for 90 days.
"""

from typing import Any

from decided.features.llm_steps.adviser import TEXT, Adviser, Scene, cut, list_of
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


def tidy(adviser: Adviser, scene: Scene) -> None:
    log, features = scene.log, scene.features()
    since = log.tidied_at
    if scene.now - since < _WEEK or not any(each.ended >= since for each in scene.material.changes):
        return
    corrected = log.corrected()
    free = {feature: own for feature, own in features.items() if feature not in corrected}
    if _merge(adviser, scene, free):
        log.tidied_at = scene.now
    groups: dict[str, list[list[CodeChange]]] = {}
    for group in scene.groups:
        groups.setdefault(scene.home(group), []).append(group)
    # What was merged just now is not split again in the same breath.
    steady = (each for each, own in free.items() if sum(map(len, groups.get(each, ()))) == len(own.changes))
    sprawled = [
        each for each in steady if len(groups[each]) >= _SPRAWLED and free[each].changes[-1].ended >= since
    ]
    for feature in sorted(sprawled, key=lambda each: -len(groups[each]))[:_MOST_SPLITS]:
        _split(adviser, scene, scene.brief(feature, free[feature]), groups[feature][-_MOST_GROUPS:])


def _merge(adviser: Adviser, scene: Scene, free: dict[str, Members]) -> bool:
    """False if the model gave no answer."""
    listed = sorted(free, key=lambda each: -free[each].changes[-1].ended)[:_MOST_LISTED]
    if len(listed) < 2:
        return True
    facts = {"features": [scene.brief(each, free[each]) for each in listed]}
    answer = adviser.ask(
        "for duplicates", _MERGE, facts, object_schema(duplicates=list_of(object_schema(ids=list_of(TEXT))))
    )
    with_missions = {each for each in listed if free[each].mission}
    for said in answer["duplicates"] if answer else ():
        named = [each for each in dict.fromkeys(said["ids"]) if each in listed and each in scene.log.features]
        named.sort(key=lambda each: (each not in with_missions, free[each].changes[0].started))
        for other in named[1:]:
            if other not in with_missions and not _were_parted(scene.log, named[0], other, scene.now):
                scene.log.merge({other: named[0]})
    return answer is not None


def _were_parted(log: FeatureLog, one: str, other: str, now: int) -> bool:
    mine, theirs = log.features[one].splits, log.features[other].splits
    return any(now - min(mine[origin], theirs[origin]) < _RECENT for origin in mine.keys() & theirs.keys())


def _split(adviser: Adviser, scene: Scene, brief: dict[str, Any], groups: list[list[CodeChange]]) -> None:
    """The largest part keeps the id, and with it whatever the model did not name."""
    log, feature = scene.log, brief["id"]
    facts = {
        "feature": brief,
        "changes": [{"change": n, **scene.outline(g)} for n, g in enumerate(groups, 1)],
    }
    schema = object_schema(parts=list_of(object_schema(title=TEXT, changes=list_of({"type": "integer"}))))
    answer = adviser.ask("whether a feature is several", _SPLIT, facts, schema)
    parts = sorted(answer["parts"] if answer else [], key=lambda part: -len(part["changes"]))
    numbers = [number for part in parts for number in part["changes"]]
    named = all(part["changes"] and cut(part["title"], 100) for part in parts)
    if len(parts) < 2 or not named or len(set(numbers) & set(range(1, len(groups) + 1))) != len(numbers):
        return
    kept = log.features[feature]
    kept.title, kept.splits = cut(parts[0]["title"], 100), kept.splits | {feature: scene.now}
    for part in parts[1:]:
        changes = [change for number in sorted(part["changes"]) for change in groups[int(number) - 1]]
        new = log.found(f"split:{changes[0].key}", Wording(cut(part["title"], 100), splits=dict(kept.splits)))
        log.placements |= {change.key: Placement(new, "model", True) for change in changes}
