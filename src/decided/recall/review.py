"""`review` and `stats`: what the ledger's history can teach."""

import statistics
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from urllib.parse import quote

from msgspec.structs import replace

from decided.core import secrets
from decided.core.decision import Decision
from decided.core.marker import inert
from decided.core.model import Flow, Origin, Status
from decided.ledger.project import Project
from decided.recall import confirmed_rules
from decided.recall.indexing import is_reversal
from decided.recall.queries import list_decisions
from decided.recall.replies import DraftRule, Review, Spread, Stats, Topic
from decided.recall.stale import stale_among
from decided.support.root import StrPath

_REVERSALS_FOR_A_RULE = 2


def review(root: StrPath | None, mission: str | None = None, *, apply: bool = False) -> Review:
    """Draft a rule for each topic whose answer was reversed twice or more, and list what has gone stale.

    Args:
        root: The repository's root. None finds it as the command line does.
        mission: Only this mission, by its name, number or id. None means all.
        apply: Also add the drafts to the rules file.
    """
    project = Project(root)
    decisions = list_decisions(project.root, mission).decisions
    topics = _topics(decisions)
    drafts = [
        _draft(topic, reversals) for topic, reversals in topics if len(reversals) >= _REVERSALS_FOR_A_RULE
    ]
    added = confirmed_rules.add(project, drafts) if apply else []
    text = confirmed_rules.read(project)
    drafts = [replace(draft, in_file=confirmed_rules.mark(draft.topic) in text) for draft in drafts]
    stale = stale_among(project, decisions)
    return Review(len(drafts), drafts, added, project.settings.rules_file, stale)


def stats(root: StrPath | None, mission: str | None = None) -> Stats:
    """Count decisions, and give waiting times and the most reversed topics.

    Args:
        root: The repository's root. None finds it as the command line does.
        mission: Only this mission, by its name, number or id. None means all.
    """
    decisions, now = list_decisions(root, mission).decisions, datetime.now(UTC)
    closed = [(d, datetime.fromisoformat(d.resolved_at)) for d in decisions if d.resolved_at]
    # A recorded decision is answered in the moment that it is made.
    answered = [(d, at) for d, at in closed if d.status is Status.RESOLVED and d.origin is Origin.ASKED]
    return Stats(
        count=len(decisions),
        superseded=sum(d.superseded_by is not None for d in decisions),
        by_status=_counts((d.status for d in decisions), Status),
        by_flow=_counts((d.origin_flow for d in decisions), Flow),
        by_mission=_counts((d.mission_slug for d in decisions), ()),
        time_to_answer=_spread(
            (at - datetime.fromisoformat(d.created_at)).total_seconds() for d, at in answered
        ),
        deferral_age=_spread((now - at).total_seconds() for d, at in closed if d.status is Status.DEFERRED),
        most_reversed=[topic for topic, _ in _topics(decisions)[:5]],
    )


def _topics(decisions: list[Decision]) -> list[tuple[Topic, list[Decision]]]:
    """Chains of supersessions, and files whose reversals span several chains. Most reversed first."""
    by_id = {decision.decision_id: decision for decision in decisions}
    chains: dict[str, list[Decision]] = {}
    places: dict[str, tuple[str, int]] = {}
    for decision in reversed(decisions):
        if is_reversal(decision, by_id.get(decision.supersedes or "")):
            chains.setdefault(_place(decision, by_id, places)[0], []).append(decision)
    topics = []
    by_file: dict[str, dict[str, list[Decision]]] = {}
    for first, reversals in chains.items():
        reversals.sort(key=lambda reversal: places[reversal.decision_id][1])
        topics.append((Topic(first, "chain", by_id[first].question, len(reversals)), reversals))
        for reversal in reversals:
            for path in reversal.files:
                by_file.setdefault(path, {}).setdefault(first, []).append(reversal)
    for path, by_chain in by_file.items():
        if len(by_chain) > 1:
            reversals = [reversal for chain in by_chain.values() for reversal in chain]
            topics.append((Topic(f"file:{quote(path)}", "file", path, len(reversals)), reversals))
    return sorted(topics, key=lambda topic: -len(topic[1]))


def _place(
    decision: Decision, by_id: dict[str, Decision], known: dict[str, tuple[str, int]]
) -> tuple[str, int]:
    """The id that starts this decision's chain, and the number of steps to it. `known` caches the results."""
    walked: dict[str, None] = {}
    while (
        decision.decision_id not in known
        and decision.supersedes in by_id
        and decision.decision_id not in walked
    ):
        walked[decision.decision_id] = None
        decision = by_id[decision.supersedes or ""]
    first, depth = known.get(decision.decision_id, (decision.decision_id, 0))
    for decision_id in reversed(walked):
        known[decision_id] = first, (depth := depth + 1)
    return first, depth


def _draft(topic: Topic, reversals: list[Decision]) -> DraftRule:
    subject = f'"{inert(topic.subject)}"' if topic.kind == "chain" else f"anything in {inert(topic.subject)}"
    rule = f"Before deciding {subject} again, weigh why it was reversed {len(reversals)} times."
    lines = [f"- [ ] {rule} {confirmed_rules.mark(topic.topic)}"]
    for reversal in reversals:
        answer, reason = (
            inert(reversal.final_answer or ""),
            inert(reversal.rationale or "no reason given", None),
        )
        lines.append(f'  - {reversal.created_at[:10]}, to "{answer}": "{reason}" ({reversal.decision_id})')
    return DraftRule(
        topic.topic,
        topic.kind,
        topic.subject,
        topic.reversals,
        secrets.mask("\n".join(lines)),
        [r.decision_id for r in reversals],
    )


def _counts(values: Iterable[str], always: Iterable[str]) -> dict[str, int]:
    return dict.fromkeys(map(str, always), 0) | dict(Counter(map(str, values)).most_common())


def _spread(seconds: Iterable[float]) -> Spread:
    values = [max(0.0, value) for value in seconds]
    return Spread(len(values), statistics.median(values) if values else None, max(values, default=None))
