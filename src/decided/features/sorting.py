"""Having the model name a first list of features, and choose among the likeliest for each change."""

import heapq
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

from decided.features.adviser import OPTIONAL_TEXT, TEXT, Adviser, BuildState, cut, list_of
from decided.features.model import UNPLACED, CodeChange, Placement, Wording
from decided.llm.calls import object_schema
from decided.support.stems import stems_of
from decided.support.vocabulary import FILLERS
from decided.support.words import words

CANDIDATES = 16
_BATCH, _MOST_FEATURES, _MOST_PLACES, _MOST_TITLES = 25, 60, 200, 200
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


def discover(adviser: Adviser, state: BuildState) -> None:
    """Have the model name the project's features, once.

    One that exists already is renamed and keeps its id.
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
    with_missions = {state.home([change]) for change in changes if change.mission}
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


def choose(adviser: Adviser, state: BuildState) -> None:
    """Have the model place the changes that were placed by a guess, or not at all.

    A choice not on offer is ignored.
    """
    log, chooser = state.log, _Chooser(state)
    waiting = [group for group in state.groups if _is_open_to_choice(state, group)]
    choice = object_schema(change={"type": "integer"}, feature=TEXT, title=OPTIONAL_TEXT)
    for batch, facts in adviser.batches(waiting, _BATCH, chooser.facts):
        answer = adviser.ask("where changes belong", _CHOOSE, facts, object_schema(choices=list_of(choice)))
        if answer is None:
            continue
        said = {each["change"]: each for each in answer["choices"]}
        for number, group in enumerate(batch, 1):
            feature = chooser.meant(group, said.get(number))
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

    def meant(self, group: list[CodeChange], said: dict[str, Any] | None) -> str | None:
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
        own, home = _keywords(*(change.title for change in group)), state.home(group)
        usable = (
            each for each, wording in state.log.features.items() if each in self._members or wording.title
        )

        def score(feature: str) -> float:
            return (
                (feature == home) + alike.get(feature, 0) + len(own & self._words(feature)) / (len(own) + 1)
            )

        return heapq.nlargest(CANDIDATES, usable, key=score)


def _keywords(*texts: str) -> frozenset[str]:
    return frozenset(stems_of(word for word in words(" ".join(texts)) if word not in FILLERS).values())
