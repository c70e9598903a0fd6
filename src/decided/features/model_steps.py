"""What a model is asked to do to the feature log: sort loose changes, tidy features, and describe them.

A feature that a person has corrected is never merged or split. A split is not undone for 90 days.
"""

import heapq
import json
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from functools import cache
from hashlib import sha256
from typing import Any

from decided.capture import store
from decided.capture.costs import model_turn
from decided.capture.replies import Registered
from decided.core.caller import Notify
from decided.features.adviser import OPTIONAL_TEXT, TEXT, Adviser, BuildState, cut, list_of
from decided.features.model import UNPLACED, CodeChange, FeatureLog, Placement, Wording
from decided.features.replies import BuildReply, KeyDecision
from decided.features.stories import MOST_KEY_DECISIONS, Members
from decided.llm.calls import object_schema
from decided.support.sqlite import Db
from decided.support.stems import stems_of
from decided.support.words import FILLERS, words

_CANDIDATES = 16
_CHANGES_PER_CALL, _MOST_FEATURES, _MOST_PLACES, _MOST_TITLES = 25, 60, 200, 200
_NEW, _NONE = "new", "none"
_DISCOVER = (
    "From a repository's files and the titles of its changes, list the features of the product: what its "
    f"users or its team would name, not layers or file types. Give at most {_MOST_FEATURES}, each with a "
    "short title, one sentence, and the listed files or folders where it lives."
)
_CHOOSE = (
    "Say which feature each numbered change belongs to. Give the id of one of that change's own candidates, "
    f'which are listed likeliest first; or "{_NEW}" with a short title if it begins a feature that is not '
    f'among them; or "{_NONE}" for a small chore.'
)
_DAY = 24 * 3600
_WEEK, _RECENT = 7 * _DAY, 90 * _DAY
_MOST_LISTED, _GROUPS_TO_SPLIT, _MOST_SPLITS, _MOST_GROUPS = 150, 12, 5, 200
_MERGE = (
    "List the sets of these features that are really one feature under several names. Features that are "
    "only related stay apart, and an empty list is a good answer."
)
_SPLIT = (
    "If this feature's numbered changes are really several features, give those, each with a short title "
    "and its changes' numbers. If it is one feature, give an empty list."
)
_FEATURES_PER_CALL, _MOST_CHANGES, _MOST_DECISIONS = 8, 30, 20
_DESCRIBE = (
    "For each feature, write a title of a few words, a summary of one or two sentences on what it does for "
    f"its users, and up to {MOST_KEY_DECISIONS} key decisions of one sentence each. Give a decision's id if "
    "it is one of those listed for that feature, and null if a change's text states it. Invent nothing: "
    "none is a good answer."
)
_KEY_DECISIONS_SCHEMA = list_of(object_schema(text=TEXT, decision_id=OPTIONAL_TEXT))
_DESCRIBE_SCHEMA = object_schema(
    features=list_of(object_schema(id=TEXT, title=TEXT, summary=TEXT, key_decisions=_KEY_DECISIONS_SCHEMA))
)


def advise(db: Db, project: Registered, state: BuildState, reply: BuildReply, notify: Notify) -> bool:
    """Run the model's steps. Returns False if it could not be asked, or failed."""
    state.log.asked_at = state.now
    with store.opened() as private, nullcontext(True) if reply.dry_run else model_turn(private) as free:
        adviser = Adviser(db, private, project, reply, notify)
        if obstacle := (None if reply.dry_run else adviser.model.why_unavailable) or (
            None if free else "it is busy"
        ):
            adviser.note(f"No model was asked: {obstacle}.")
            return False
        for step in (_discover, _choose, _tidy, _describe) if state.groups else ():
            step(adviser, state)
    return not adviser.has_failed


def _discover(adviser: Adviser, state: BuildState) -> None:
    """Have the model name the project's features, once.

    A feature that exists already is renamed and keeps its id.
    """
    log, changes = state.log, state.material.changes
    if log.discovered:
        return
    tree = Counter(
        "/".join(path.split("/")[:3]) for each in changes for path in each.paths if path in state.topics.paths
    )
    titles = [cut(change.title, 100) for change in changes[:: len(changes) // _MOST_TITLES + 1]]
    facts = {"files": sorted(place for place, _ in tree.most_common(_MOST_PLACES)), "changes": titles}
    schema = object_schema(features=list_of(object_schema(title=TEXT, summary=TEXT, paths=list_of(TEXT))))
    answer = adviser.ask("for a first list of features", _DISCOVER, facts, schema)
    log.discovered = answer is not None
    with_missions = {state.feature_of([change]) for change in changes if change.mission}
    for said in answer["features"][:_MOST_FEATURES] if answer else ():
        paths = [path for path in said["paths"][:20] if state.topics.of_paths([path])]
        wording = Wording(cut(said["title"], 100), cut(said["summary"], 600) or None, paths=paths)
        if (
            not wording.title
            or not paths
            or any(each.title == wording.title for each in log.features.values())
        ):
            continue
        vector = state.topics.of_paths(paths)
        same = state.profiles.nearest(vector)
        if same is None or log.features[same].title:
            state.profiles.add(log.create_feature(f"discovered:{wording.title}", wording), vector)
        elif same not in with_missions:
            log.features[same] = wording


def _choose(adviser: Adviser, state: BuildState) -> None:
    """Have the model place the changes that were placed by a guess, or not at all.

    A feature that was not among a change's candidates is ignored.
    """
    log, chooser = state.log, _Chooser(state)
    waiting = [group for group in state.groups if _is_open_to_choice(state, group)]
    choice = object_schema(change={"type": "integer"}, feature=TEXT, title=OPTIONAL_TEXT)
    for batch, facts in adviser.batches(waiting, _CHANGES_PER_CALL, chooser.facts):
        answer = adviser.ask("where changes belong", _CHOOSE, facts, object_schema(choices=list_of(choice)))
        if answer is None:
            continue
        said = {each["change"]: each for each in answer["choices"]}
        for number, group in enumerate(batch, 1):
            feature = chooser.chosen_feature(group, said.get(number))
            if feature is None:
                adviser.note(
                    "Some of the model's choices were missing or not on offer. The next build asks again."
                )
                continue
            for change in group:
                old = log.placements.get(change.key, Placement(UNPLACED, "paths"))
                log.placements[change.key] = Placement(
                    feature, old.method if feature == old.feature else "model", True
                )


def _is_open_to_choice(state: BuildState, group: list[CodeChange]) -> bool:
    placements = [state.log.placements.get(change.key) for change in group]
    settled = any(each and (each.reviewed or each.pinned) for each in placements)
    return not settled and not any(change.mission for change in group)


class _Chooser:
    def __init__(self, state: BuildState) -> None:
        self._state, self._members = state, state.features()
        self._brief = cache(lambda feature: state.brief(feature, self._members.get(feature)))
        self._words = cache(
            lambda feature: _keywords(self._brief(feature)["title"], self._brief(feature)["summary"])
        )
        self._offered: dict[str, list[str]] = {}

    def facts(self, batch: Sequence[list[CodeChange]]) -> dict[str, Any]:
        self._offered = {group[0].key: self._candidates(group) for group in batch}
        listed = dict.fromkeys(feature for offered in self._offered.values() for feature in offered)
        changes = [
            {"change": number, **self._state.outline(group), "candidates": self._offered[group[0].key]}
            for number, group in enumerate(batch, 1)
        ]
        return {"features": [self._brief(feature) for feature in listed], "changes": changes}

    def chosen_feature(self, group: list[CodeChange], said: dict[str, Any] | None) -> str | None:
        log, feature = self._state.log, said["feature"] if said else None
        if said and feature == _NEW and (title := cut(said["title"], 100)):
            named = (
                each
                for each, wording in log.features.items()
                if (wording.title or "").lower() == title.lower()
            )
            founded = next(named, None) or log.create_feature(f"chosen:{group[0].key}", Wording(title))
            self._state.profiles.add(founded, self._state.topics.of_changes(group))
            return founded
        return UNPLACED if feature == _NONE else feature if feature in self._offered[group[0].key] else None

    def _candidates(self, group: list[CodeChange]) -> list[str]:
        state = self._state
        alike = state.profiles.likeness(state.topics.of_changes(group))
        own, home = _keywords(*(change.title for change in group)), state.feature_of(group)
        usable = (
            each for each, wording in state.log.features.items() if each in self._members or wording.title
        )

        def score(feature: str) -> float:
            return (
                (feature == home) + alike.get(feature, 0) + len(own & self._words(feature)) / (len(own) + 1)
            )

        return heapq.nlargest(_CANDIDATES, usable, key=score)


def _keywords(*texts: str) -> frozenset[str]:
    return frozenset(stems_of(word for word in words(" ".join(texts)) if word not in FILLERS).values())


def _tidy(adviser: Adviser, state: BuildState) -> None:
    """At most once a week, have the model merge duplicate features and split large ones."""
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
        groups.setdefault(state.feature_of(group), []).append(group)
    # Do not split a feature that was only just merged.
    steady = (each for each, own in free.items() if sum(map(len, groups.get(each, ()))) == len(own.changes))
    large = [
        each
        for each in steady
        if len(groups[each]) >= _GROUPS_TO_SPLIT and free[each].changes[-1].ended >= since
    ]
    for feature in sorted(large, key=lambda each: -len(groups[each]))[:_MOST_SPLITS]:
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
            if other not in with_missions and not _recently_split(state.log, named[0], other, state.now):
                state.log.merge({other: named[0]})
    return answer is not None


def _recently_split(log: FeatureLog, one: str, other: str, now: int) -> bool:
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


def _describe(adviser: Adviser, state: BuildState) -> None:
    """Have the model write the title, summary and key decisions of each feature whose facts have changed."""
    features = state.features()
    facts = {feature: _facts_to_describe(feature, own) for feature, own in features.items()}
    digests = {feature: sha256(json.dumps(sent).encode()).hexdigest() for feature, sent in facts.items()}
    stale = [feature for feature in features if state.log.features[feature].digest != digests[feature]]

    def with_titles(batch: Sequence[str]) -> object:
        return {"features": [facts[each] | {"title": state.log.features[each].title} for each in batch]}

    for batch, sent in adviser.batches(stale, _FEATURES_PER_CALL, with_titles):
        answer = adviser.ask("to describe features", _DESCRIBE, sent, _DESCRIBE_SCHEMA)
        said = {each["id"]: each for each in answer["features"]} if answer else {}
        for feature in filter(said.__contains__, batch):
            wording = state.log.features[feature]
            title, summary = cut(said[feature]["title"], 100), cut(said[feature]["summary"], 600)
            if title and summary:
                wording.title = wording.title if wording.own_title else title
                wording.summary, wording.digest = summary, digests[feature]
                wording.key_decisions = [
                    KeyDecision(text, each["decision_id"])
                    for each in said[feature]["key_decisions"]
                    if (text := cut(each["text"], 300))
                    and each["decision_id"] in (None, *features[feature].decisions)
                ][:MOST_KEY_DECISIONS]
        if answer and any(state.log.features[each].digest != digests[each] for each in batch):
            adviser.note("The model left some features undescribed. The next build asks again.")


def _facts_to_describe(feature: str, own: Members) -> dict[str, Any]:
    ends = dict.fromkeys([*own.changes[:5], *own.changes[5 - _MOST_CHANGES :]])
    current = [d for d, _ in own.decisions.values() if d.in_force][-_MOST_DECISIONS:]
    return {
        "id": feature,
        "changes": [
            {"title": cut(c.title, 150), "description": cut(c.body, 300), "state": c.state} for c in ends
        ],
        "paths": [path for path, _ in own.paths.most_common(8)],
        "decisions": [
            {"id": d.decision_id, "question": cut(d.title, 200), "answer": cut(d.final_answer, 200, d.title)}
            | {"rationale": cut(d.rationale, 200, d.title)}
            for d in current
        ],
    }
