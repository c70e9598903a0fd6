"""The filters that narrow a list of decisions, as a test on the ledger and as a condition on the cache."""

import json
import sqlite3
from collections.abc import Iterable
from datetime import UTC, date, datetime
from enum import StrEnum
from pathlib import Path
from typing import TypeVar

from decided.core import inputs
from decided.core.details import Decider
from decided.core.fold import Record
from decided.core.ledger import Ledger
from decided.core.model import Flow, Status
from decided.core.times import parse_bound, stamp
from decided.recall import paths
from decided.system.root import StrPath, root_relative

OneOrMany = str | Iterable[str] | None
_Choice = TypeVar("_Choice", bound=StrEnum)


class Filters:
    """Any of the statuses and flows, all of the tags, and a period in which the decision was opened."""

    def __init__(
        self,
        root: Path,
        *,
        status: OneOrMany = None,
        flow: OneOrMany = None,
        tags: OneOrMany = None,
        since: str | date | None = None,
        until: str | date | None = None,
        current: bool = False,
        disputed: bool = False,
        by: str | None = None,
        person: str | None = None,
        file: StrPath | None = None,
    ) -> None:
        now = datetime.now(UTC)
        self._statuses, self._flows = choices("status", status, Status), choices("flow", flow, Flow)
        self._tags = {tag.strip().casefold() for tag in inputs.one_or_many("tags", tags)}
        self._since = None if since is None else parse_bound("since", since, now, end=False)
        self._until = None if until is None else parse_bound("until", until, now, end=True)
        self._current, self._disputed = current, disputed
        self._by = None if by is None else inputs.choice("by", by, Decider)
        self._person = (inputs.optional_key("person", person) or "").casefold()
        self._path = None if file is None else root_relative(root, file)

    def passes(self, ledger: Ledger, record: Record) -> bool:
        entry, decision_id = record.entry, record.entry.decision_id
        return (
            (not self._statuses or entry.status in self._statuses)
            and (not self._flows or entry.origin_flow in self._flows)
            and (self._since is None or entry.created_at >= self._since)
            and (self._until is None or entry.created_at <= self._until)
            and not (self._current and ledger.superseded_by(decision_id))
            and (not self._disputed or ledger.disputed(decision_id))
            and (not self._person or self._person in map(str.casefold, record.people))
            and (not self._by or ledger.details(decision_id).decided_by is self._by)
            and (not self._tags or self._tags <= set(map(str.casefold, ledger.details(decision_id).tags)))
            and (
                not self._path
                or any(paths.concerns(f, self._path) for f in ledger.details(decision_id).files)
            )
        )

    def as_sql(self, db: sqlite3.Connection, mission: str | None) -> dict[str, list[str]]:
        """Conditions on the cache's `decisions`, each with its values. `mission` is a mission's path."""
        conditions: dict[str, list[str]] = {}
        among = {
            "status": self._statuses,
            "flow": self._flows,
            "mission": {mission},
            "decided_by": {self._by},
        }
        for column, allowed in among.items():
            if values := [str(value) for value in allowed if value]:
                conditions[f"{column} IN ({', '.join('?' * len(values))})"] = values
        for condition, wanted in (("current", self._current), ("waiting AND disputed", self._disputed)):
            if wanted:
                conditions[condition] = []
        for comparison, bound in ((">=", self._since), ("<=", self._until)):
            if bound:
                conditions[f"created_at {comparison} ?"] = [stamp(bound)]
        if self._tags:
            tagged = "EXISTS (SELECT 1 FROM tags AS t WHERE t.n = decisions.n AND tag = ?)"
            conditions[" AND ".join([tagged] * len(self._tags))] = list(self._tags)
        if self._person:
            conditions["n IN (SELECT n FROM people WHERE folded = ?)"] = [self._person]
        if self._path:
            numbers = paths.concerning(db, [self._path], current=False)
            conditions["n IN (SELECT value FROM json_each(?))"] = [json.dumps(numbers)]
        return conditions


def where(conditions: dict[str, list[str]]) -> tuple[str, list[str]]:
    """The conditions as one, which is empty if there are none, and their values."""
    return " AND ".join(conditions), [value for values in conditions.values() for value in values]


def choices(field: str, values: OneOrMany, kind: type[_Choice]) -> frozenset[_Choice]:
    words = (word for value in inputs.one_or_many(field, values) for word in value.split(","))
    return frozenset(inputs.choice(field, word, kind) for word in words)
