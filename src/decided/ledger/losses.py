"""Finding where a decision's entry, its page and the log disagree, after a merge or an edit by hand.

Entries look so alike that git's line-by-line merge can move a line from one into another, and leave valid
JSON. A row of the log is one line, and a page is one file, so neither can take another decision's text.
"""

import re
import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import accumulate, product

from decided.core.details import NO_DETAILS, Details
from decided.core.fold import Record
from decided.core.ledger import Ledger
from decided.core.markdown import from_prose, unformatted
from decided.core.model import Entry, Opening, Outcome, Status
from decided.core.rules import RULE_KINDS
from decided.core.text import one_line
from decided.ledger.formats import log, page_reader
from decided.ledger.formats.log import EventLog
from decided.ledger.history import LedgerHistory, RevertedRow
from decided.ledger.store import Store

_WHY = "<why>"
_Fact = tuple[str, object]
_OF_OUTCOME = ("closed", "answer", "rationale")
_TEXTS = ("question", "options", "answer", "rationale")
_MAX_PARAGRAPHS = 100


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


def lost_rules(ledger: Ledger, decision_id: str, page: str) -> Details:
    """The rules that the page lists, and their files, if the details neither have them nor dropped them."""
    if not any(kind.label in page for kind in RULE_KINDS.values()) or not ledger.is_current(decision_id):
        return NO_DETAILS
    had = ledger.details(decision_id)
    lost = had.unaccounted_for(shown := page_reader.details(page))
    # A page escapes some characters, and a formatter may wrap a line inside a rule.
    known = {one_line(text) for text in (*(rule.text for rule in had.rules), *had.files, *had.dropped)}
    rules = [rule for rule in lost.rules if one_line(rule.text) not in known]
    files = shown.files if rules and not had.files else lost.files
    return Details.holding(rules, (each for each in files if one_line(each) not in known))


def is_mixed(record: Record, page: str) -> bool:
    """Whether an outcome has the time of one closing on the page and the answer or status of another.

    That happens when one side is kept in some hunks of a conflict, and the other side in the rest.
    """
    closings = page_reader.closings(record.entry.decision_id, _without_headings_of(record.entry, page))
    shown = {closing.at: _verdict(closing) for closing in closings}
    parts = set(product(*zip(*shown.values(), strict=True)))
    return any(
        shown.get(outcome.at, verdict := _verdict(outcome)) != verdict and verdict in parts
        for outcome in record.outcomes
    )


def command_for_typed_outcome(entry: Entry, page: str) -> str | None:
    """If a person closed a waiting decision by editing its page, return the command that records it."""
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
    """Find reverted rows that a merge brought back into the log, but not into the decision's page."""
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


class Witnesses:
    """The log and the pages, as evidence for or against an entry.

    `page_of` gives the text of a decision's page, or an empty string. `paged_ids` are the ids that have a
    page.
    """

    def __init__(self, logs: Iterable[EventLog], paged_ids: list[str], page_of: Callable[[str], str]) -> None:
        self._paged_ids, self._page_of = paged_ids, page_of
        self._events: dict[str, list[Opening | Outcome]] = {}
        for copy in logs:
            events: list[Opening | Outcome] = [*copy.openings, *copy.closings]
            for event in events:
                self._events.setdefault(event.decision_id, []).append(event)

    def know(self, decision_id: str) -> bool:
        return decision_id in self._events or bool(self._page_of(decision_id))

    def confirm(self, entry: Entry) -> bool:
        """Whether the log and the page back up every fact in the entry, or else know nothing of it."""
        well_formed = (entry.resolved_at is None) == (entry.status is Status.OPEN)
        return not self.know(entry.decision_id) or (well_formed and not self._unconfirmed(entry))

    def find_mixed(self, entries: Sequence[Entry]) -> Entry | None:
        """An entry that holds a value from another decision. A correction by hand does not count."""
        held = cache(lambda: Counter(_plain(fact) for entry in entries for fact in _facts(entry)))
        for entry in entries:
            unconfirmed, decision_id = self._unconfirmed(entry), entry.decision_id
            if not unconfirmed or not self.know(decision_id):
                continue
            foreign = unconfirmed & self._all_facts
            # A write that was killed leaves an entry that is closed when neither the log nor the page is.
            if ("closed", entry.resolved_at) in unconfirmed - foreign or not self._page_of(decision_id):
                foreign = {fact for fact in foreign if fact[0] not in _OF_OUTCOME}
            if decision_id not in self._events:
                # Its page may have been reworded, and decisions often share a text such as "Out of scope".
                foreign = {fact for fact in foreign if fact[0] not in _TEXTS or held()[fact] == 1}
            if foreign:
                return entry
        return None

    def _unconfirmed(self, entry: Entry) -> set[_Fact]:
        events = self._events.get(entry.decision_id, ())
        unconfirmed = set(_facts(entry)) - {fact for event in events for fact in _facts(event)}
        if not unconfirmed:
            return unconfirmed
        return set(map(_plain, unconfirmed)) - self._facts_of(entry.decision_id)

    def _facts_of(self, decision_id: str) -> set[_Fact]:
        text = self._page_of(decision_id)
        shown = page_reader.entry(decision_id, text)
        sources = [*self._events.get(decision_id, ()), *page_reader.closings(decision_id, text)]
        facts = [fact for source in (*sources, *filter(None, [shown])) for fact in _facts(source)]
        # People add notes to a page's sections, so the decision's own text may be only a part of one.
        for name, value in (("question", shown.question), ("rationale", shown.rationale)) if shown else ():
            paragraphs = re.split(r"\n\s*\n", value or "", maxsplit=_MAX_PARAGRAPHS)
            facts += [(name, part) for part in (*paragraphs, *accumulate(paragraphs, "{}\n{}".format))]
        return set(map(_plain, facts))

    @cached_property
    def _all_facts(self) -> set[_Fact]:
        return {fact for each in {*self._events, *self._paged_ids} for fact in self._facts_of(each)}


def _without_headings_of(entry: Entry, page: str) -> str:
    """Remove the entry's texts that look like headings. Spec Kitty copies them into a page unescaped."""
    for text in (entry.question, *entry.options, entry.rationale or ""):
        page = page.replace(text, "") if "## " in text else page
    return page


def _verdict(outcome: Outcome) -> tuple[Status, str]:
    return outcome.status, unformatted(outcome.final_answer or "")


def _option(name: str, text: str) -> str:
    return f"{name} {shlex.quote(text)}"


def _facts(source: Entry | Opening | Outcome) -> Iterator[_Fact]:
    facts: dict[str, object] = {}
    if not isinstance(source, Outcome):
        step, opened = (
            (source.key[1], source.created_at) if isinstance(source, Entry) else (source.step_id, source.at)
        )
        facts = {"question": source.question, "options": "\n".join(source.options), "opened": opened}
        facts |= {"flow": source.origin_flow, "step": step, "input": source.input_key}
    if not isinstance(source, Opening):
        closed = source.resolved_at if isinstance(source, Entry) else source.at
        facts |= {"closed": closed, "answer": source.final_answer, "rationale": source.rationale}
    return ((name, value) for name, value in facts.items() if value)


def _plain(fact: _Fact) -> _Fact:
    name, value = fact
    return name, unformatted(value) if isinstance(value, str) else value
