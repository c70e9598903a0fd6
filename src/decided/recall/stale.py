"""What in the ledger has gone stale, each with the command that mends it."""

import re
import shlex
from collections.abc import Iterator
from datetime import UTC, datetime

from decided.core.decision import Decision
from decided.core.errors import DecisionError, ErrorCode
from decided.core.model import Status
from decided.core.text import one_line
from decided.ledger.project import Project
from decided.recall.queries import show_decision
from decided.recall.replies import Stale
from decided.system.moved_files import MovedFiles

_LONGEST_DEFERRAL_DAYS = 90
_REPLACEMENT = re.compile(
    r"(?i)(?P<negated>\b(?:not|never|n't|without)\W+)?"
    r"\b(?:supersed|replac|overrid|overrul|revers|overturn)(?:e|es|ed|den|ing|s)?\b(?P<passive> by\b)?"
    r"(?:\W+(?:the|our|earlier|previous|prior|old|decision|answer|DM))*\W+(?P<id>[0-9A-Z]{6,26})\b"
)


def stale_among(project: Project, decisions: list[Decision]) -> list[Stale]:
    current, tree = [decision for decision in decisions if decision.current], MovedFiles(project.root)
    return [
        *(found for decision in current for found in _unlinked(project, decision)),
        *(found for decision in current for found in _files_gone(decision, tree)),
        *(found for decision in current for found in _long_deferred(decision)),
    ]


def _unlinked(project: Project, decision: Decision) -> Iterator[Stale]:
    text = "\n".join(filter(None, (decision.title, decision.final_answer, decision.rationale)))
    said = {(m["id"].upper(), bool(m["passive"])) for m in _REPLACEMENT.finditer(text) if not m["negated"]}
    for part, is_passive in sorted(said):
        other = None if part.isalpha() else _named(project, part)
        if other and other.decision_id != decision.decision_id:
            old, new = (decision, other) if is_passive else (other, decision)
            if old.current and new.in_force:
                reason = f"{decision.decision_id} says so"
                link = ["supersede", old.decision_id, "--with", new.decision_id]
                verb = link if old.status.final else ["withdraw", old.decision_id]
                detail = f"It says that {new.decision_id} replaces {old.decision_id}, which is current."
                yield Stale("unlinked_replacement", decision, detail, _command(*verb, "--rationale", reason))


def _named(project: Project, part: str) -> Decision | None:
    try:
        return show_decision(project.root, None, part)
    except DecisionError as error:
        if error.code is ErrorCode.LEDGER_UNREADABLE:
            raise
    return None


def _files_gone(decision: Decision, tree: MovedFiles) -> Iterator[Stale]:
    gone = [
        pattern
        for pattern in decision.files
        if decision.status is not Status.CANCELED and not tree.has(pattern)
    ]
    if not gone:
        return
    moved = {pattern: new for pattern in gone if (new := tree.moved(pattern))}
    detail = "; ".join(
        f"'{one_line(old)}' " + (f"is now '{one_line(moved[old])}'" if old in moved else "matches no file")
        for old in gone
    )
    changes = [*(f"--drop-file={old}" for old in gone), *(f"--file={new}" for new in moved.values())]
    if not moved and len(gone) == len(decision.files):
        # With no files left, its forbidden patterns would apply to every file.
        changes += [f"--drop-forbid={pattern}" for pattern in decision.forbid]
    yield Stale("files_gone", decision, f"{detail}.", _command("amend", decision.decision_id, *changes))


def _long_deferred(decision: Decision) -> Iterator[Stale]:
    if decision.status is Status.DEFERRED:
        days = (datetime.now(UTC) - datetime.fromisoformat(decision.resolved_at or decision.created_at)).days
        if days > _LONGEST_DEFERRAL_DAYS:
            detail = f"It was deferred {days} days ago. Answer it with `decided resolve`, or withdraw it."
            reason = f"Unanswered for over {_LONGEST_DEFERRAL_DAYS} days"
            yield Stale(
                "old_deferral",
                decision,
                detail,
                _command("withdraw", decision.decision_id, "--rationale", reason),
            )


def _command(*arguments: str) -> str:
    return shlex.join(["decided", *arguments])
