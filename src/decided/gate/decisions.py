"""Checking a mission's ledger by itself: unanswered questions, disputes, losses and files out of step."""

import shlex
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date
from functools import lru_cache
from typing import TYPE_CHECKING

from msgspec.structs import replace

from decided.core import transitions
from decided.core.authority import is_an_agents, waits_for_a_person
from decided.core.decision import Decision
from decided.core.details import Details
from decided.core.errors import DecisionError
from decided.core.findings import Kind
from decided.core.fold import Record
from decided.core.ledger import DUPLICATE_OF, Ledger, with_successors
from decided.core.model import DEFAULT_ACTOR, MCP_ACTOR, Entry, Flow, Outcome, Status
from decided.core.paths import included
from decided.core.questions import asked_twice
from decided.core.rules import as_options
from decided.core.text import one_line
from decided.core.times import stamp
from decided.gate.changes import Changes
from decided.gate.replies import Finding, FixAction
from decided.ledger import losses
from decided.ledger.damage import Damage, RepairableError
from decided.ledger.formats import log, page_reader
from decided.ledger.history import LedgerHistory, RevertedRow
from decided.ledger.losses import Witnesses
from decided.ledger.merge import DRIVER
from decided.ledger.merge_losses import Dropped, dropped_by_mission
from decided.ledger.mission import LOG, Mission
from decided.ledger.project import Project
from decided.ledger.store import Store
from decided.support import files, git

if TYPE_CHECKING:
    from decided.recall.index import Index

_ABOUT_A_QUESTION = (
    Kind.DEFERRED_WITHOUT_MARKER,
    Kind.STALE_MARKER,
    Kind.OPEN_DECISION,
    Kind.OVERDUE_DEFERRAL,
)


def check(store: Store, today: date) -> Iterator[Finding]:
    """Raises `LEDGER_UNREADABLE` on a damaged page or details file, or an index that a merge has mixed."""
    ledger, mission, history = store.ledger, store.mission, LedgerHistory(store.mission)
    store.index.check_unmixed(Witnesses(store.logs, store.paged_ids, store.page_or_nothing).find_mixed)
    for record in ledger.records():
        decision_id, page = record.entry.decision_id, store.page_text(record.entry)
        if revived := losses.revived_rows(store, history, record, page):
            found = [_revived(mission, record, revived)]
        else:
            found = [*_of_state(ledger, record, today), *_of_page(mission, record, page)]
            found += _of_rules(mission, ledger, decision_id, page)
        for kind, detail, fix in found:
            if kind is Kind.CONFLICTING_OUTCOMES or (kind is Kind.LEDGER_OUT_OF_STEP and not record.indexed):
                detail += _foreign_driver_note(mission)
            yield _finding(mission, kind, decision_id, store.page_path(decision_id), detail, fix)
    yield from (_repeated(store, *pair) for pair in asked_twice(ledger))
    yield from _of_orphan_pages(store)
    for copy in store.logs:
        path = files.relative(mission.root, copy.path)
        for line in copy.torn[:10]:
            detail = "This line of the log is not JSON, and Spec Kitty stops on it"
            yield _finding(
                mission, Kind.LEDGER_OUT_OF_STEP, copy.path.name, path, detail, _repair(mission), line
            )


def in_step(project: Project, stored: list[Decision], changed: Changes | None) -> list[Decision]:
    """These decisions, each imported one with the words and the status that its document has now."""
    if not any(each.imported for each in stored):
        return stored
    return _from_index(project, changed, lambda index: list(map(index.in_step, stored)))


def successors(project: Project, old: Decision, changed: Changes | None) -> list[Decision]:
    """The decisions that took this one's place, one after the other, in the ledger or in documents."""
    new_id = old.superseded_by or ""
    return _from_index(project, changed, lambda index: list(with_successors(new_id, index.the_one_with_id)))


def _from_index(
    project: Project, changed: Changes | None, ask: Callable[["Index"], list[Decision]]
) -> list[Decision]:
    from decided.recall.index import Index  # Most checks read nothing but the missions' files.

    places = changed.places_in_head if changed else None
    return Index.query(project, ask, None, left_out=Damage(), places=places)


def dropped_by_merges(
    project: Project, only: list[Mission] | None, changed: Changes | None, known: list[Finding]
) -> Iterator[Finding]:
    """Report what merges dropped from the missions in `only`, or from all. Skip losses already in `known`."""
    scope = (changed.repository, changed.base, changed.head) if changed else ()
    reported = {finding.decision_id_or_ref for finding in known if finding.kind is Kind.LOST_DECISION}
    for path, drops in dropped_by_mission(project, *scope).items():
        if only is not None and path not in (each.path for each in only):
            continue
        mission = project.at(project.root / path)
        try:
            store = Store(mission)
            lost = [
                (each, _what_is_missing(each, store)) for each in drops if each.decision_id not in reported
            ]
        except DecisionError as error:
            if (finding := unreadable(mission, error)) not in known:
                yield finding
            continue
        for dropped, what in lost:
            commit, decision_id = dropped.change.commit, dropped.decision_id
            if what:
                detail = f"{f'Commit {commit[:10]}' if commit else 'The unfinished merge'} dropped {what}"
                page = store.page_path(decision_id)
                fix = _repair(mission) if mission.folder.exists() else "decided repair"
                yield _finding(mission, Kind.LOST_DECISION, decision_id, page, detail, fix)


def unreadable(mission: Mission, error: DecisionError) -> Finding:
    path, line, way_out = (error.details[key] for key in ("path", "line", "way_out"))
    repairable = isinstance(error, RepairableError)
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


def with_owner_and_alternative(ledger: Ledger, finding: Finding) -> Finding:
    """To a finding about a waiting question, add who should answer it and the command that withdraws it."""
    record = ledger.get(finding.decision_id_or_ref) if finding.kind in _ABOUT_A_QUESTION else None
    if record is None or record.entry.status.final:
        return finding
    decision_id = record.entry.decision_id
    withdraw = f"decided withdraw {decision_id} --rationale '<why>'"
    return replace(finding, owner=ledger.details(decision_id).owner, alternative=withdraw)


def _what_is_missing(dropped: Dropped, store: Store) -> str:
    if dropped.whole_page and dropped.decision_id not in store.ledger:
        question = page_reader.section(dropped.whole_page, page_reader.QUESTION)
        return f"a decision that one side had: {one_line(question, 120)}"
    said = [f"the outcome {_verdict(each)}" for each in dropped.missing_outcomes(store)]
    said += _listed(dropped.missing_rules(store.ledger))
    return f"{' and '.join(said)}, which one side had" if said else ""


def _listed(lost: Details) -> list[str]:
    paths = (f"the guarded path '{one_line(each, 200)}'" for each in included(lost.files))
    return [*(f"the rule that {rule}" for rule in lost.rules), *paths]


def _of_rules(
    mission: Mission, ledger: Ledger, decision_id: str, page: str | None
) -> Iterator[tuple[Kind, str, str]]:
    if lost := _listed(losses.lost_rules(ledger, decision_id, page or "")):
        detail = f"The page has {' and '.join(lost)}, which the details file lacks"
        yield Kind.LOST_DECISION, detail, _repair(mission)
    elif left := transitions.rules_left_behind(ledger, decision_id):
        new_id, needed = left[0].decision_id, left[1]
        detail = (
            f"Its successor {new_id} never got {' and '.join(_listed(needed))}. If that is meant to end, "
            f"drop it with `decided amend {decision_id}`"
        )
        fix = shlex.join(["decided", "amend", new_id, *as_options(needed.rules, needed.files)])
        yield Kind.LOST_DECISION, detail, fix


def _verdict(outcome: Outcome) -> str:
    return f"'{one_line(outcome.final_answer, 200)}'" if outcome.final_answer else outcome.status


def _of_state(ledger: Ledger, record: Record, today: date) -> Iterator[tuple[Kind, str, str]]:
    entry = record.entry
    decision_id, question = entry.decision_id, one_line(entry.question, 120)
    answer_it = f"decided resolve {decision_id} --final-answer '<the answer>'"
    due = ledger.details(decision_id).due
    if entry.status is Status.OPEN:
        yield Kind.OPEN_DECISION, f"Asked and never answered: {question}", answer_it
    if not entry.status.final and due and due < today:
        yield Kind.OVERDUE_DEFERRAL, f"An answer was due on {due}: {question}", answer_it
    if rivals := ledger.rivals(decision_id):
        if rivals[0].decision_id == decision_id:
            detail = f"{len(rivals)} outcomes stand for '{question}': " + "; ".join(
                _describe(each, _by(ledger, each)) for each in rivals
            )
            fix = _supersede(decision_id, "<the answer that stands>", "<why>")
            yield Kind.CONFLICTING_OUTCOMES, detail, fix
    elif (
        len(twins := ledger.twins(decision_id)) > 1
        and twins[0] == decision_id
        and any(map(ledger.is_current, twins))
    ):
        yield (
            Kind.DUPLICATE_KEY,
            f"{' and '.join(twins)} are one question: {question}",
            _deduplicate(ledger, twins),
        )


def _of_page(mission: Mission, record: Record, page: str | None) -> Iterator[tuple[Kind, str, str]]:
    entry = record.entry
    if page and (lost := losses.lost_outcomes(record, page)):
        said = ", ".join(map(_verdict, lost))
        yield Kind.LOST_DECISION, f"The page has an outcome that the ledger lacks: {said}", _repair(mission)
    elif page and (command := losses.command_for_typed_outcome(entry, page)):
        detail = f"An outcome was typed into the page, and the ledger still has the question {entry.status}"
        yield Kind.LOST_DECISION, detail, command
    if not record.indexed:
        yield Kind.LEDGER_OUT_OF_STEP, "The index is behind the log", _repair(mission)
    elif page is None:
        yield Kind.LEDGER_OUT_OF_STEP, "The decision's Markdown file is missing", _repair(mission)
    elif page_reader.shows_two_states(page):
        yield Kind.LEDGER_OUT_OF_STEP, "The Markdown file holds both sides of a merge", _repair(mission)
    elif page_reader.is_behind(page, entry):
        yield Kind.LEDGER_OUT_OF_STEP, "The Markdown file is behind the index", _repair(mission)


def _repeated(store: Store, answer: Entry, other: Entry) -> Finding:
    said = f"'{one_line(other.question, 120)}' has the answer '{one_line(answer.final_answer or '', 200)}'"
    ledger = store.ledger
    said += f"{_by(ledger, answer.outcome)} in {answer.decision_id}, and"
    agents = [each for each in (answer, other) if is_an_agents(ledger.decision(each.decision_id))]
    if other.final_answer:
        said += f" '{one_line(other.final_answer, 200)}'{_by(ledger, other.outcome)}"
        detail = f"{said} in {other.decision_id}. Choose the one that stands"
        old, new = sorted((other, answer), key=lambda it: (it not in agents, it.origin_flow == Flow.CHARTER))
        fix = f"decided supersede {old.decision_id} --with {new.decision_id} --rationale '<why>'"
        if old.origin_flow == Flow.CHARTER:  # No other decision can take its place.
            fix = f"decided withdraw {old.decision_id} --rationale 'Answered in {new.decision_id}'"
    else:
        detail = f"{said} is still {other.status} as {other.decision_id}"
        fix = f"decided withdraw {other.decision_id} --rationale 'Answered in {answer.decision_id}'"
        if answer in agents and waits_for_a_person(ledger, other.decision_id):
            fix = f"decided withdraw {answer.decision_id} --rationale 'It waits as {other.decision_id}'"
    page = store.page_path(other.decision_id)
    return _finding(store.mission, Kind.REPEATED_QUESTION, other.decision_id, page, detail, fix)


def _of_orphan_pages(store: Store) -> Iterator[Finding]:
    for decision_id in (each for each in store.paged_ids if each not in store.ledger):
        if page_reader.bullets(page := store.page_or_nothing(decision_id)):
            question = one_line(page_reader.section(page, page_reader.QUESTION), 120)
            path = store.page_path(decision_id)
            detail = f"The ledger lacks this page's decision, as after a merge that kept one side: {question}"
            yield _finding(
                store.mission, Kind.LOST_DECISION, decision_id, path, detail, _repair(store.mission)
            )


def _revived(mission: Mission, record: Record, rows: list[RevertedRow]) -> tuple[Kind, str, str]:
    events = (log.event_in(each.row) for each in rows)
    answers = [
        _describe(event, _named(event))
        for event in events
        if isinstance(event, Outcome) and event.final_answer
    ]
    what = answers[0] if answers else f"a step of '{one_line(record.entry.question, 120)}'"
    detail = (
        f"Commit {rows[0].commit[:10]} reverted {what}, and a merge has brought its row back into the log"
    )
    return Kind.CONFLICTING_OUTCOMES, detail, _repair(mission)


@lru_cache(1)
def _foreign_driver_note(mission: Mission) -> str:
    """Return a sentence to append to a finding if another program is the log's merge driver."""
    with suppress(git.GitError):
        if (driver := git.merge_driver(mission.folder, LOG)) not in (None, DRIVER):
            return f". The log's merge driver, {one_line(driver or '', 60)}, may keep rows that were reverted"
    return ""


def _named(outcome: Outcome) -> str:
    name = outcome.resolved_by
    return f" by {one_line(name)}" if name and name not in (DEFAULT_ACTOR, MCP_ACTOR) else ""


def _by(ledger: Ledger, outcome: Outcome | None) -> str:
    """Who gave this outcome, as far as is known. Rivals under one id share one `decided_by`."""
    if outcome and len(ledger[outcome.decision_id].final_outcomes) < 2:
        if is_an_agents(decision := ledger.decision(outcome.decision_id)):
            return " by an agent"
        return _named(outcome) or (" by a person" if decision.decided_by else "")
    return _named(outcome) if outcome else ""


def _describe(outcome: Outcome, by: str) -> str:
    what = f"'{one_line(outcome.final_answer or '', 200)}'"
    if outcome.status is Status.CANCELED:
        what = f"canceled ({one_line(outcome.rationale or '', 200)})"
    return f"{what}{by} at {stamp(outcome.at)} ({outcome.decision_id})"


def _deduplicate(ledger: Ledger, twins: list[str]) -> str:
    """Return commands that leave one current decision: they cancel duplicates and supersede equal answers."""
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
    return f"decided repair --mission {shlex.quote(mission.handle)}"


def _finding(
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
