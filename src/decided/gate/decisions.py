"""Checking a mission's ledger by itself: unanswered questions, disputes, and files out of step."""

import shlex
from collections.abc import Iterator
from datetime import date

from decided.core.errors import DecisionError
from decided.core.findings import Finding, FixAction, Kind
from decided.core.fold import Record
from decided.core.ledger import DUPLICATE_OF, Ledger
from decided.core.model import Outcome, Status
from decided.core.text import one_line
from decided.core.times import stamp
from decided.ledger import files, page_reader
from decided.ledger.mission import Mission
from decided.ledger.store import Store


def check(store: Store, today: date) -> Iterator[Finding]:
    """Raises `LEDGER_UNREADABLE` on a damaged page or details file."""
    ledger, mission = store.ledger, store.mission
    for record in ledger.records():
        decision_id = record.entry.decision_id
        for kind, detail, fix in (*_of_state(ledger, record, today), *_of_files(store, record)):
            yield _run(mission, kind, decision_id, store.page_path(decision_id), detail, fix)
    for log in store.logs:
        path = files.relative(mission.root, log.path)
        for line in log.torn[:10]:
            detail = "This line of the log is not JSON, and Spec Kitty stops on it"
            yield _run(mission, Kind.LEDGER_OUT_OF_STEP, log.path.name, path, detail, _repair(mission), line)


def unreadable(mission: Mission, error: DecisionError) -> Finding:
    path, line, way_out = (error.details[key] for key in ("path", "line", "way_out"))
    repairable = way_out == files.RUN_REPAIR
    return Finding(
        kind=Kind.LEDGER_UNREADABLE,
        decision_id_or_ref=path.rpartition("/")[2],
        detail=f"Cannot read {path}: {error.details['cause']}",
        mission_slug=mission.slug,
        path=path,
        line=line,
        location=f"{path.removeprefix(mission.path + '/')}:L{line}" if line else None,
        fix=_repair(mission) if repairable else way_out,
        fix_action=FixAction.RUN if repairable else FixAction.EDIT,
    )


def _of_state(ledger: Ledger, record: Record, today: date) -> Iterator[tuple[Kind, str, str]]:
    entry = record.entry
    decision_id, question = entry.decision_id, one_line(entry.question, 120)
    answer_it = f"decided resolve {decision_id} --final-answer '<the answer>'"
    due = ledger.details(decision_id).due
    if entry.status is Status.OPEN:
        yield Kind.OPEN_DECISION, f"Asked and never answered: {question}", answer_it
    if entry.status is Status.DEFERRED and due and due < today:
        yield Kind.OVERDUE_DEFERRAL, f"An answer was due on {due}: {question}", answer_it
    if rivals := ledger.rivals(decision_id):
        if rivals[0].decision_id == decision_id:
            detail = f"{len(rivals)} outcomes stand for '{question}': " + "; ".join(map(_describe, rivals))
            fix = _supersede(decision_id, "<the answer that stands>", "<why>")
            yield Kind.CONFLICTING_OUTCOMES, detail, fix
    elif len(twins := ledger.twins(decision_id)) > 1 and twins[0] == decision_id:
        yield Kind.DUPLICATE_KEY, f"{' and '.join(twins)} are one question: {question}", _join(ledger, twins)


def _of_files(store: Store, record: Record) -> Iterator[tuple[Kind, str, str]]:
    text = store.page_text(record.entry)
    if not record.indexed:
        yield Kind.LEDGER_OUT_OF_STEP, "The index is behind the log", _repair(store.mission)
    elif text is None:
        yield Kind.LEDGER_OUT_OF_STEP, "The decision's Markdown file is missing", _repair(store.mission)
    elif page_reader.is_behind(text, record.entry):
        yield Kind.LEDGER_OUT_OF_STEP, "The Markdown file is behind the index", _repair(store.mission)


def _describe(outcome: Outcome) -> str:
    what = f"'{one_line(outcome.final_answer or '', 200)}'"
    if outcome.status is Status.CANCELED:
        what = f"canceled ({one_line(outcome.rationale or '', 200)})"
    who = one_line(outcome.resolved_by or "unknown")
    return f"{what} by {who} at {stamp(outcome.at)} ({outcome.decision_id})"


def _join(ledger: Ledger, twins: list[str]) -> str:
    """The commands that leave one current decision: withdraw the spare ids, and supersede equal answers."""
    kept, *spare = (ledger[twin].entry for twin in twins)
    commands = [
        f"decided cancel {entry.decision_id} --rationale '{DUPLICATE_OF}{kept.decision_id}'"
        for entry in spare
        if not entry.status.final
    ]
    if any(entry.status.final for entry in spare):
        answer = kept.final_answer or "Not needed"
        commands.append(_supersede(kept.decision_id, answer, "Two branches decided this alike"))
    return " && ".join(commands)


def _supersede(decision_id: str, answer: str, why: str) -> str:
    return shlex.join(["decided", "supersede", decision_id, "--final-answer", answer, "--rationale", why])


def _repair(mission: Mission) -> str:
    return f"decided repair --mission {shlex.quote(mission.slug)}"


def _run(
    mission: Mission, kind: Kind, ref: str, path: str, detail: str, command: str, line: int | None = None
) -> Finding:
    return Finding(
        kind=kind,
        decision_id_or_ref=ref,
        detail=detail,
        mission_slug=mission.slug,
        path=path,
        line=line,
        location=f"{ref}:L{line}" if line else None,
        fix=command,
        fix_action=FixAction.RUN,
    )
