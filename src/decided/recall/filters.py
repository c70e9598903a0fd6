"""The filters that narrow a list of decisions."""

from collections.abc import Iterable
from datetime import UTC, date, datetime
from enum import StrEnum
from typing import Self, TypeVar

from msgspec import Struct

from decided.core import inputs
from decided.core.ledger import Ledger
from decided.core.model import Entry, Flow, Status
from decided.core.times import parse_bound, stamp

OneOrMany = str | Iterable[str] | None
_Choice = TypeVar("_Choice", bound=StrEnum)


class Filters(Struct, frozen=True):
    """Any of the statuses and flows, all of the tags, and a period in which the decision was opened."""

    statuses: frozenset[Status]
    flows: frozenset[Flow]
    tags: frozenset[str]
    since: datetime | None
    until: datetime | None
    current: bool
    limit: int | None

    @classmethod
    def parse(
        cls,
        status: OneOrMany,
        flow: OneOrMany,
        tags: OneOrMany,
        since: str | date | None,
        until: str | date | None,
        current: bool,
        limit: int | None,
    ) -> Self:
        now = datetime.now(UTC)
        return cls(
            choices("status", status, Status),
            choices("flow", flow, Flow),
            frozenset(tag.strip().casefold() for tag in inputs.one_or_many("tags", tags)),
            None if since is None else parse_bound("since", since, now, end=False),
            None if until is None else parse_bound("until", until, now, end=True),
            current,
            inputs.limit(limit),
        )

    def passes(self, ledger: Ledger, entry: Entry) -> bool:
        return (
            (not self.statuses or entry.status in self.statuses)
            and (not self.flows or entry.origin_flow in self.flows)
            and (self.since is None or entry.created_at >= self.since)
            and (self.until is None or entry.created_at <= self.until)
            and not (self.current and ledger.superseded_by(entry.decision_id))
            and (not self.tags or self.tags <= {t.casefold() for t in ledger.details(entry.decision_id).tags})
        )

    def as_sql(self, mission: str | None) -> tuple[str, list[str]]:
        """The same test as a condition on the cache's `decisions`. `mission` is a mission's path."""
        conditions = ["current" if self.current else "1"]
        values: list[str] = []
        missions = [mission] if mission else []
        for column, allowed in (("status", self.statuses), ("flow", self.flows), ("mission", missions)):
            if allowed:
                conditions.append(f"{column} IN ({', '.join('?' * len(allowed))})")
                values += map(str, allowed)
        for comparison, bound in ((">=", self.since), ("<=", self.until)):
            if bound:
                conditions.append(f"created_at {comparison} ?")
                values.append(stamp(bound))
        conditions += ["EXISTS (SELECT 1 FROM tags AS t WHERE t.n = decisions.n AND tag = ?)"] * len(
            self.tags
        )
        return " AND ".join(conditions), [*values, *self.tags]


def choices(field: str, values: OneOrMany, kind: type[_Choice]) -> frozenset[_Choice]:
    return frozenset(
        inputs.choice(field, word, kind)
        for value in inputs.one_or_many(field, values)
        for word in value.split(",")
    )
