"""Checking an entry against what the log and its page say of the same decision.

Entries look so alike that git's line-by-line merge can move a line from one into another, and leave valid
JSON. A row of the log is one line, and a page is one file, so neither can take another decision's text.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import accumulate

from decided.core.markdown import unformatted
from decided.core.model import Entry, Opening, Outcome, Status
from decided.ledger.formats import page_reader
from decided.ledger.formats.log import EventLog

_Fact = tuple[str, object]
_OF_OUTCOME = ("closed", "answer", "rationale")
_TEXTS = ("question", "options", "answer", "rationale")
_PARAGRAPHS = 100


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
            strange, decision_id = self._unconfirmed(entry), entry.decision_id
            if not strange or not self.know(decision_id):
                continue
            foreign = strange & self._all_facts
            # A write that was killed leaves an entry that is closed when neither the log nor the page is.
            if ("closed", entry.resolved_at) in strange - foreign or not self._page_of(decision_id):
                foreign = {fact for fact in foreign if fact[0] not in _OF_OUTCOME}
            if decision_id not in self._events:
                # Its page may have been reworded, and decisions often share a text such as "Out of scope".
                foreign = {fact for fact in foreign if fact[0] not in _TEXTS or held()[fact] == 1}
            if foreign:
                return entry
        return None

    def _unconfirmed(self, entry: Entry) -> set[_Fact]:
        events = self._events.get(entry.decision_id, ())
        strange = set(_facts(entry)) - {fact for event in events for fact in _facts(event)}
        if not strange:
            return strange
        return set(map(_plain, strange)) - self._facts_of(entry.decision_id)

    def _facts_of(self, decision_id: str) -> set[_Fact]:
        text = self._page_of(decision_id)
        shown = page_reader.entry(decision_id, text)
        sources = [*self._events.get(decision_id, ()), *page_reader.closings(decision_id, text)]
        facts = [fact for source in (*sources, *filter(None, [shown])) for fact in _facts(source)]
        # People add notes to a page's sections, so the decision's own text may be only a part of one.
        for name, value in (("question", shown.question), ("rationale", shown.rationale)) if shown else ():
            paragraphs = re.split(r"\n\s*\n", value or "", maxsplit=_PARAGRAPHS)
            facts += [(name, part) for part in (*paragraphs, *accumulate(paragraphs, "{}\n{}".format))]
        return set(map(_plain, facts))

    @cached_property
    def _all_facts(self) -> set[_Fact]:
        return {fact for each in {*self._events, *self._paged_ids} for fact in self._facts_of(each)}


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
