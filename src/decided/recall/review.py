"""`review` and `stats`: what the ledger shows over time, and which of its decisions have gone stale.

Each stale decision comes with a command that fixes it. If a fix would be a guess, the command only shows the
decision, and the detail gives the choices.
"""

import re
import shlex
import statistics
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

from msgspec.structs import replace

from decided.core import secrets
from decided.core.arguments import StrPath
from decided.core.decision import Decision
from decided.core.errors import DecisionError, ErrorCode
from decided.core.markdown import inert
from decided.core.model import Flow, Origin, Status
from decided.core.paths import excluded, included
from decided.core.rules import on_its_files
from decided.core.text import counted, one_line
from decided.ledger.project import Project
from decided.recall import confirmed_rules
from decided.recall.indexing import is_reversal
from decided.recall.queries import list_decisions, show_decision
from decided.recall.replies import DraftRule, Review, Spread, Stale, Stats, Topic
from decided.rules.search import RuleSearch
from decided.rules.trees import WorkTree
from decided.support.moved_files import MovedFiles
from decided.support.root import typed_path_from_root

_REVERSALS_FOR_A_RULE = 2
_LONGEST_DEFERRAL_DAYS = 90
# Matches a statement that one decision replaces another. Denials take too many forms to list, so only a whole
# clause counts, whose subject is the decision itself and which has no word that could qualify the verb.
_REPLACEMENT = re.compile(
    r"(?i)(?:^|(?P<apart>[;(]|\bso\b)|[,:\u2013\u2014]|\s-\s|\band\b)[\s*_>-]{0,20}+"
    r"(?P<subject>(?:this(?: decision| answer| choice| one)?|it|which|we)\s+)?"
    r"(?:(?:is|was|has|been|now|also|hereby|fully|therefore)\s+)*+"
    r"(?:(?<=, )|(?!\w+ing\b))"  # Only after a comma is "replacing X" a statement.
    r"(?:supersed|replac|overrid|overrul|revers|overturn)(?:es|ed|den|ing|s|(?(subject)e?|(?!)))\b"
    r"(?P<passive>\s+by\b)?"
    r"(?:\W+(?:the|our|earlier|previous|prior|old|decision|answer|DM))*\W+(?P<id>[0-9A-Z]{6,26})\b"
    r"(?=[`*_\]]*+\s*+(?:$|[.!,;:()\u2013\u2014]|-\s|(?:and|because|since|entirely|completely)\b))"
)
_SENTENCE_END = r"(?<=[.!?])(?<!\b[a-z]\.[a-z]\.)\s+|\n\s*\n|\n(?=[A-Z][a-z])"
_CONDITION = (
    r"(?i)\?|\b(?:if|unless|whether|when(?:ever)?|once|until|after|provided|assuming|suppos\w+|in case|only"
    r"|except|but|part(?:ly|ially)?|may(?:be)?|might|could|would|should|perhaps|possibly|probably|later"
    r"|eventually|someday|consider\w*|propos\w+|reject\w*|alternatives?|options?|todo|not yet)\b"
)
_DENIAL = (
    r"(?i)n['\u2019\u02bc`]t\b|\b(?:no|not|never|cannot|neither|nor|without|than|instead|against|avoid\w*)\b"
)
_UNQUOTABLE = frozenset("\\'\"&|<>^%\u2018\u2019\u201a\u201b")
"""Characters that fish, PowerShell or cmd would interpret even inside a POSIX shell's quotes."""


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
    stale = _stale_among(project, decisions)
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
    """Group reversals by chain, and by file where they span several chains. The most reversed come first."""
    by_id = {decision.decision_id: decision for decision in decisions}
    chains: dict[str, list[Decision]] = {}
    places: dict[str, tuple[str, int]] = {}
    for decision in reversed(decisions):
        if is_reversal(decision, by_id.get(decision.supersedes or "")):
            chains.setdefault(_place_in_chain(decision, by_id, places)[0], []).append(decision)
    topics = []
    by_file: dict[str, dict[str, list[Decision]]] = {}
    for first, reversals in chains.items():
        reversals.sort(key=lambda reversal: places[reversal.decision_id][1])
        topics.append((Topic(first, "chain", by_id[first].question, len(reversals)), reversals))
        for reversal in reversals:
            for path in included(reversal.files):
                by_file.setdefault(path, {}).setdefault(first, []).append(reversal)
    for path, by_chain in by_file.items():
        if len(by_chain) > 1:
            reversals = [reversal for chain in by_chain.values() for reversal in chain]
            topics.append((Topic(f"file:{quote(path)}", "file", path, len(reversals)), reversals))
    return sorted(topics, key=lambda topic: -len(topic[1]))


def _place_in_chain(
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


def _stale_among(project: Project, decisions: list[Decision]) -> list[Stale]:
    current, tree = [decision for decision in decisions if decision.current], MovedFiles(project.root)
    return [
        *(found for decision in current for found in _unlinked_replacements(project, decision)),
        *(found for decision in current for found in _files_gone(project.root, decision, tree)),
        *(found for decision in current for found in _long_deferred(decision)),
        *_not_yet_so(project, [decision for decision in current if decision.in_force and decision.rules]),
    ]


def _not_yet_so(project: Project, decisions: list[Decision]) -> Iterator[Stale]:
    found = RuleSearch(project, decisions).in_tree(WorkTree(project.root)) if decisions else ()
    counts = Counter((each.decision.path, each.rule) for each in found if not each.excused)
    for decision in decisions:
        broken = (rule for rule in decision.rules if counts[decision.path, rule])
        if said := [f"It {rule}: {counted(counts[decision.path, rule], 'violation')}." for rule in broken]:
            yield Stale("not_yet_so", decision, " ".join(said), _command("verify", "--no-fail-on-stale"))


def _unlinked_replacements(project: Project, decision: Decision) -> Iterator[Stale]:
    # Skip the question: an asked one states nothing, and a recorded one repeats its answer.
    text = "\n\n".join(filter(None, (decision.final_answer, decision.rationale)))
    for part, is_passive in sorted(set(_stated_replacements(text))):
        other = _find_decision(project, part)
        if other and other.decision_id != decision.decision_id:
            old, new = (decision, other) if is_passive else (other, decision)
            if old.current and new.in_force:
                yield _replacement(decision, old, new)


def _stated_replacements(text: str) -> Iterator[tuple[str, bool]]:
    """Yield (id, is_passive) for each plain statement of "replaces ID" or, if passive, "replaced by ID"."""
    for sentence in re.split(_SENTENCE_END, text):
        stated = list(_REPLACEMENT.finditer(sentence))
        if not stated or re.search(_CONDITION, sentence):
            continue
        for said in stated:
            # A negation cancels the statement, unless it is in the reason or in a separate, earlier clause.
            start = said.start() if said["apart"] and said["subject"] else 0
            claim = (
                sentence[start : said.end()] + re.split(r"\b(?:because|since)\b", sentence[said.end() :])[0]
            )
            if not re.search(_DENIAL, claim) and not said["id"].isalpha():
                yield said["id"].upper(), bool(said["passive"])


def _replacement(speaker: Decision, old: Decision, new: Decision) -> Stale:
    detail = f"It says that {new.decision_id} replaces {old.decision_id}, which is current."
    if old.rules:
        detail += " That would end its rules. If it should, use `decided supersede --with`."
        return Stale("unlinked_replacement", speaker, detail, _show(old))
    link = ["supersede", old.decision_id, "--with", new.decision_id]
    verb = link if old.status.final else ["withdraw", old.decision_id]
    fix = _command(*verb, "--rationale", f"{speaker.decision_id} says so")
    return Stale("unlinked_replacement", speaker, detail, fix)


def _find_decision(project: Project, part: str) -> Decision | None:
    try:
        return show_decision(project.root, None, part)
    except DecisionError as error:
        if error.code is ErrorCode.LEDGER_UNREADABLE:
            raise
    return None


def _files_gone(root: Path, decision: Decision, tree: MovedFiles) -> Iterator[Stale]:
    # Ignore a file removed before the decision: it is planned. A successor may inherit older files, though.
    made = 0 if decision.supersedes else int(datetime.fromisoformat(decision.created_at).timestamp())
    missing = (
        each
        for each in included(decision.files)
        if decision.status is not Status.CANCELED and not tree.has(each)
    )
    gone = [each for each in missing if any(at is None or at >= made for at in tree.removed(each).values())]
    if not gone:
        return
    said, changes, is_mended = [], [], True
    for old in gone:
        new = tree.moved(old)
        said.append(f"'{one_line(old)}' " + (f"is now '{one_line(new)}'" if new else "matches no file"))
        change = [f"--drop-file={_as_typed(root, old)}", *([f"--file={_as_typed(root, new)}"] if new else [])]
        if _is_safe_to_amend(decision, tree, old, new) and all(map(_is_quotable, change)):
            changes += change
        else:
            is_mended = False
    detail = f"{'; '.join(said)}."
    if not is_mended:
        detail += " Check where the code went, and give its place with `decided amend`."
    fix = _command("amend", decision.decision_id, *changes) if changes else _show(decision)
    yield Stale("files_gone", decision, detail, fix)


def _is_safe_to_amend(decision: Decision, tree: MovedFiles, old: str, new: str | None) -> bool:
    """Whether the path `old` can be replaced by `new`, or dropped, with nothing lost.

    A rule must go on covering exactly the same files: with no path left, it would cover every file.
    An uncommitted removal may be half of a move, and an exclusion may have to move too.
    """
    if excluded(decision.files):
        return False
    if on_its_files(decision.rules):
        return new is not None and tree.holds_the_same(old, new)
    return new is not None or None not in tree.removed(old).values()


def _as_typed(root: Path, path: str) -> str:
    """Return the path to type. It is absolute if the command line would resolve it from a subfolder."""
    return path if typed_path_from_root(root, path) == path else (root / path).as_posix()


def _is_quotable(argument: str) -> bool:
    return argument.isprintable() and _UNQUOTABLE.isdisjoint(argument)


def _long_deferred(decision: Decision) -> Iterator[Stale]:
    now = datetime.now(UTC)
    if decision.status is Status.DEFERRED and (decision.due or "") < now.astimezone().date().isoformat():
        days = (now - datetime.fromisoformat(decision.resolved_at or decision.created_at)).days
        if days > _LONGEST_DEFERRAL_DAYS:
            detail = (
                f"It was deferred {days} days ago. Answer it with `decided resolve`, give it a day with "
                "`decided amend --due`, or end it with `decided withdraw`."
            )
            yield Stale("old_deferral", decision, detail, _show(decision))


def _show(decision: Decision) -> str:
    return _command("show", decision.decision_id)


def _command(*arguments: str) -> str:
    return shlex.join(["decided", *arguments])
