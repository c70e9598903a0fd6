"""Finding where a decision's page and the ledger disagree, after a merge or an edit by hand."""

import shlex
from itertools import product

from decided.core.fold import Record
from decided.core.markdown import from_prose, unformatted
from decided.core.model import Entry, Outcome, Status
from decided.ledger.formats import log, page_reader
from decided.ledger.history import LedgerHistory, RevertedRow
from decided.ledger.store import Store

_WHY = "<why>"


def lost_outcomes(record: Record, page: str) -> list[Outcome]:
    """The outcomes that a program wrote into the page and the ledger lacks: later states, and rivals."""
    entry, on_page = record.entry, set(page_reader.closing_times(page))
    times = {outcome.at for outcome in record.outcomes}
    if on_page <= times and len(on_page) < 2:
        return []
    # If the change log goes further than the page's status, that line remains from a reverted change.
    furthest = Status.RESOLVED.progress if page_reader.shows_two_states(page) else page_reader.progress(page)
    closings = page_reader.closings(entry.decision_id, _without_headings_of(entry, page))
    closings = [shown for shown in closings if shown.status.progress <= furthest]
    if is_mixed(record, page):
        return [shown for shown in closings if shown.status.progress == furthest]
    verdicts = set(map(_verdict, record.outcomes))
    return [
        shown
        for shown in closings
        if shown.at not in times
        and (
            shown.status.progress > entry.status.progress
            or (shown.status.final and _verdict(shown) not in verdicts)
        )
    ]


def is_mixed(record: Record, page: str) -> bool:
    """Whether an outcome has the time of one closing on the page and the answer or status of another.

    That comes of keeping one side in some hunks of a conflict, and the other side in the rest.
    """
    closings = page_reader.closings(record.entry.decision_id, _without_headings_of(record.entry, page))
    shown = {closing.at: _verdict(closing) for closing in closings}
    parts = set(product(*zip(*shown.values(), strict=True)))
    return any(
        shown.get(outcome.at, verdict := _verdict(outcome)) != verdict and verdict in parts
        for outcome in record.outcomes
    )


def command_for_typed_outcome(entry: Entry, page: str) -> str | None:
    """If a person closed a waiting decision by typing into its page, the command that tells the ledger."""
    if entry.status.final:
        return None
    page = _without_headings_of(entry, page)
    answer, status = from_prose(page_reader.section(page, page_reader.ANSWER)), page_reader.facts(page).status
    reason = "" if entry.rationale else from_prose(page_reader.section(page, page_reader.RATIONALE))
    if answer or status == Status.RESOLVED:
        words = ["resolve", entry.decision_id, _option("--final-answer", answer or "<the answer>")]
        if reason:
            words.append(_option("--rationale", reason))
    elif status in (Status.CANCELED, Status.DEFERRED) and entry.status is Status.OPEN:
        verb = "cancel" if status == Status.CANCELED else "defer"
        words = [verb, entry.decision_id, _option("--rationale", reason or _WHY)]
    else:
        return None
    return " ".join(["decided", *words])


def revived_rows(store: Store, history: LedgerHistory, record: Record, page: str | None) -> list[RevertedRow]:
    """The decision's rows that a commit reverted and a merge brought back into the log, but not its page."""
    decision_id = record.entry.decision_id
    shown = set(page_reader.closing_times(page or ""))
    unshown = {outcome.at for outcome in record.outcomes} - shown
    in_step = record.indexed and not store.ledger.rivals(decision_id) and page is not None
    if (in_step and not page_reader.is_behind(page or "", record.entry)) or not record.opening_logged:
        return []
    revived = {}
    for reverted in history.reverted_rows(decision_id):
        event = log.event_in(reverted.row)
        if event.at in unshown if isinstance(event, Outcome) else page is None:
            revived[log.event_id(reverted.row)] = reverted
    return list(revived.values())


def _without_headings_of(entry: Entry, page: str) -> str:
    """Spec Kitty copies text into a page unescaped, so a question can hold what looks like a section."""
    for text in (entry.question, *entry.options, entry.rationale or ""):
        page = page.replace(text, "") if "## " in text else page
    return page


def _verdict(outcome: Outcome) -> tuple[Status, str]:
    return outcome.status, unformatted(outcome.final_answer or "")


def _option(name: str, text: str) -> str:
    return f"{name} {shlex.quote(text)}"
