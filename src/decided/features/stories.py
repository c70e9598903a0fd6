"""Telling each feature's story: its members, its steps and its key decisions."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from operator import attrgetter

from msgspec.structs import replace

from decided.core.decision import Decision
from decided.core.ledger import with_successors
from decided.core.text import counted, one_line
from decided.core.times import seconds_of, stamp_of
from decided.features import terms
from decided.features.gathering import Link, Material
from decided.features.history import is_bot
from decided.features.model import UNPLACED, CodeChange, FeatureLog, Wording
from decided.features.replies import Feature, FeatureStatus, KeyDecision, Step
from decided.features.topics import Topics
from decided.ledger.damage import Damage
from decided.ledger.mission import GENERAL
from decided.ledger.project import Project
from decided.recall.index import Index
from decided.support.masking import mask

_CO_AUTHOR = re.compile(r"(?im)^co-authored-by: *([^<\n]*[^<\s]) *<(?!noreply@)([^>\n]*)>")
_MOST_PAGES = 10
"""A change that touches more decision pages than this only imported or moved them."""
MOST_KEY_DECISIONS = 3


class Members:
    """The changes, conversations and decisions that belong to one feature."""

    def __init__(self, topics: Topics) -> None:
        self.changes: list[CodeChange] = []
        self.mission: CodeChange | None = None
        """The feature's mission, or the first of them if a person has merged several."""
        self.links: list[Link] = []
        self.decisions: dict[str, tuple[Decision, str]] = {}
        """Each decision by its id, with the kind of evidence that ties it to the feature."""
        self._topics = topics

    @cached_property
    def paths(self) -> Counter[str]:
        """How many of the changes touched each path, leaving out housekeeping and mission files."""
        touched = [path for change in self.changes for path in change.paths]
        return Counter(filter(self._topics.paths.__contains__, touched))


class Decisions:
    """The decisions of some features, with whatever has superseded them."""

    def __init__(self, project: Project, features: list[Feature]) -> None:
        wanted = {decision_id for feature in features for decision_id in feature.decisions}
        self.left_out = Damage()
        self._by_id = (
            Index.query(
                project,
                lambda index: _with_successors(index, wanted),
                None,
                left_out=self.left_out,
                documents="if imported",
            )
            if wanted
            else {}
        )

    def of(self, feature: Feature) -> list[Decision]:
        chains = (with_successors(each, self._by_id.get) for each in feature.decisions)
        return list({d.decision_id: d for chain in chains for d in chain if not d.is_withdrawal}.values())

    def with_key_decisions(self, feature: Feature) -> Feature:
        """Fill in the key decisions: those that the model chose and that are still in force.

        Failing that, prefer decisions that supersede another, then those with options, then with a rationale.
        """
        own = self.of(feature)
        holding = {decision.decision_id: decision for decision in own if decision.in_force}
        said = [each for each in feature.key_decisions if each.decision_id in (None, *holding)]
        ranked = sorted(
            holding.values(), key=lambda d: (d.supersedes is None, len(d.options) < 2, d.rationale is None)
        )
        chosen = [KeyDecision(_in_short(d), d.decision_id) for d in ranked[:MOST_KEY_DECISIONS]]
        key = said if said and feature.written_by_model else chosen
        matches = [
            step_of(self._by_id[step.ref], step.method) if step.kind == "decision" else step
            for step in feature.matches
            if step.kind != "decision" or step.ref in self._by_id
        ]
        return replace(feature, key_decisions=key, decisions=[d.decision_id for d in own], matches=matches)


def members(log: FeatureLog, material: Material, topics: Topics) -> dict[str, Members]:
    """Return each feature's members by its id. Changes in no feature are under `UNPLACED`."""
    found = {UNPLACED: Members(topics)}
    homes: dict[str, Members] = {}
    for change in material.changes:
        feature = placement.feature if (placement := log.placements.get(change.key)) else UNPLACED
        if feature not in found:
            found[feature] = Members(topics)
        home = homes[change.key] = found[feature]
        home.changes.append(change)
        if change.state == "planned":
            home.mission = home.mission or change
    for link in material.links:
        homes[link.change.key].links.append(link)
    for decision, key, method in _decisions_of_changes(material) if material.decisions else ():
        if key in homes:
            homes[key].decisions.setdefault(decision.decision_id, (decision, method))
    return found


def summarise(feature_id: str, own: Members, log: FeatureLog, topics: Topics) -> tuple[Feature, list[Step]]:
    changes, wording = own.changes, log.features.get(feature_id, Wording())
    story = [_step(change, log) for change in changes]
    people = Counter([name for step in story for name in step.people])
    story += _conversation_and_decision_steps(own)
    story.sort(key=attrgetter("at"))
    paths = [path for path, _ in own.paths.most_common(5)]
    begun = min(story[0].at, stamp_of(changes[0].started)) if story else stamp_of(0)
    feature = Feature(
        feature_id=feature_id,
        title="Changes in no feature"
        if feature_id == UNPLACED
        else wording.title or title_of(own, wording, topics),
        summary=wording.summary or (_summary(changes, paths) if changes else "No change is unplaced."),
        status=_status(own),
        mission_slug=own.mission.mission if own.mission else None,
        pull_requests=sorted({change.number for change in changes if change.number}),
        commits=[commit.sha for change in changes for commit in change.commits],
        decisions=list(own.decisions),
        people=_distinct_names([name for name, _ in people.most_common()]),
        started_at=stamp_of(own.mission.started) if own.mission else begun,
        changed_at=story[-1].at if story else stamp_of(0),
        key_decisions=wording.key_decisions,
        paths=paths,
        written_by_model=wording.summary is not None,
        kind="area" if wording.is_area else "feature",
    )
    return feature, story


def title_of(own: Members, wording: Wording, topics: Topics) -> str:
    """Title a feature after its mission, or an area after its topic, or else after an early change."""
    if own.mission:
        title = own.mission.title
    elif wording.area and len(own.changes) > 1:
        title = _leading_topic(own.changes, topics) or terms.best_title(own.changes)
    else:
        title = terms.best_title(own.changes) or _leading_topic(own.changes, topics)
    # Mask before cutting: the title may go to the model, and a cut secret might not be recognised.
    return one_line(mask(title) if len(title) > 100 else title, 100) or "Untitled"


def step_of(decision: Decision, method: str) -> Step:
    d = decision
    answer = None if d.final_answer == d.title else d.final_answer
    people = (d.resolved_by,) if d.resolved_by else ()
    return Step(
        d.resolved_at or d.created_at, "decision", d.decision_id, d.title, method, d.label, answer, people
    )


def _leading_topic(changes: list[CodeChange], topics: Topics) -> str:
    """Return the topic that is most often the heaviest in these changes."""
    leads = Counter(filter(None, (topics.leading([each]) for each in changes[:: len(changes) // 20 + 1])))
    return topics.spelled(leads.most_common(1)[0][0]) if leads else ""


def _status(own: Members) -> FeatureStatus:
    """A feature's status. Merging only its mission's spec does not count as shipping it."""
    states = {change.state for change in own.changes}
    if "open" in states:
        return FeatureStatus.IN_PROGRESS
    for change in own.changes:
        only_documents = own.mission and change.paths and own.paths.keys().isdisjoint(change.paths)
        if change.state == "merged" and not only_documents:
            return FeatureStatus.SHIPPED
    return FeatureStatus.ABANDONED if "closed" in states else FeatureStatus.IN_PROGRESS


def _summary(changes: list[CodeChange], paths: list[str]) -> str:
    work = [change for change in changes if change.state != "planned"]
    if not work:
        return "Nothing has been committed for it yet."
    where = f", mostly to {' and '.join(paths[:2])}" if paths else ""
    first, last = (one_line(change.title, 80) for change in (work[0], work[-1]))
    span = f', from "{first}" to "{last}"' if len(work) > 1 else ""
    return f"{counted(len(work), 'change')}{where}{span}."


def _step(change: CodeChange, log: FeatureLog) -> Step:
    method = placement.method if (placement := log.placements.get(change.key)) else "none"
    at, title, state, people = stamp_of(change.ended), change.title, change.state, _people(change)
    if state == "planned":
        return Step(at, "mission", change.mission or "", title, method)
    if change.number:
        url = change.url if change.url and change.url.startswith("https://") else None
        return Step(at, "pull_request", f"#{change.number}", title, method, state, change.branch, people, url)
    if change.branch and not change.key.startswith("commit:"):
        return Step(
            at, "branch", change.branch, title, method, state, counted(len(change.commits), "commit"), people
        )
    return Step(at, "commit", change.commits[-1].sha[:12], title, method, state, None, people)


def _people(change: CodeChange) -> tuple[str, ...]:
    """The authors of a change. Whoever only merged it is left out."""
    if len(change.commits) == 1 and (only := change.commits[0]).author and not only.body:
        return (only.author,)
    names = {commit.author: None for commit in change.commits if commit.author and len(commit.parents) < 2}
    for commit in change.commits:
        if commit.body:
            names |= {
                name: None for name, address in _CO_AUTHOR.findall(commit.body) if not is_bot(name, address)
            }
    return tuple(names) if names or not change.author else (change.author,)


def _distinct_names(names: list[str]) -> list[str]:
    """Each name once, ignoring case, since a login is often a person's name in lower case."""
    spellings = {name.casefold(): name for name in sorted(names, reverse=True)}
    return list(dict.fromkeys(spellings[name.casefold()] for name in names))


def _conversation_and_decision_steps(own: Members) -> Iterator[Step]:
    for link in {link.conversation_id: link for link in reversed(own.links)}.values():
        did = "made the commit" if link.method == "committed" else "edited the files just before"
        title = f'A conversation with {link.harness} {did}: "{one_line(link.change.title, 80)}"'
        yield Step(stamp_of(link.at - 1), "conversation", link.conversation_id, title, link.method)
    yield from (step_of(decision, method) for decision, method in own.decisions.values())


def _decisions_of_changes(material: Material) -> Iterator[tuple[Decision, str, str]]:
    """Yield a decision, a change's key and the kind of evidence, for each change tied to a decision."""
    by_conversation: dict[str | None, list[Link]] = {}
    for link in material.links:
        by_conversation.setdefault(link.conversation_id, []).append(link)
    pages = {decision.path for decision in material.decisions if decision.mission_slug == GENERAL}
    committed: dict[str, CodeChange] = {}
    for change in material.changes if pages else ():
        if len(own := pages.intersection(change.paths)) <= _MOST_PAGES:
            committed |= {path: change for path in own if path not in committed}
    for decision in material.decisions:
        keys = {f"mission:{decision.mission_slug}": "mission"} if decision.mission_slug != GENERAL else {}
        keys |= {change.key: "trailer" for change in material.trailers.get(decision.decision_id, ())}
        for evidence in decision.evidence:
            if made := by_conversation.get(evidence.conversation_id):
                at = seconds_of(evidence.at or decision.created_at) or 0
                keys.setdefault(
                    next((each for each in made if each.at >= at), made[-1]).change.key, "conversation"
                )
        if not keys and decision.path in committed:
            keys[committed[decision.path].key] = "commit"
        yield from ((decision, key, method) for key, method in keys.items())


def _with_successors(index: Index, wanted: set[str]) -> dict[str, Decision]:
    found: dict[str, Decision] = {}
    while new := index.select("id IN (SELECT value FROM json_each(?))", json.dumps([*wanted])):
        found |= {decision.decision_id: decision for decision in new}
        wanted = {decision.superseded_by for decision in new if decision.superseded_by} - found.keys()
    return found


def _in_short(decision: Decision) -> str:
    """The question and the answer, or only one if they are the same, as a recorded decision's often are."""
    question, answer = one_line(decision.title, 160), one_line(decision.final_answer or "", 160)
    if answer in ("", question):
        return question
    return f"{question} {answer}" if question.endswith(("?", "\uff1f", ":", ".")) else f"{question}: {answer}"
