"""The filters that narrow a list of decisions.

`FilterArguments` declares each filter once. The arguments of Python, the command line, MCP and HTTP are
derived from it. `Filters` applies them, as conditions in SQL on the index.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, date, datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated, TypedDict, TypeVar, Unpack, get_type_hints

from decided.catalogue.locations import READER_NAMES
from decided.core import inputs
from decided.core.arguments import Argument, OneOrMany, StrPath, with_keywords
from decided.core.decision import LEDGER
from decided.core.details import Decider
from decided.core.model import Flow
from decided.core.times import parse_bound, stamp
from decided.recall.index import Index
from decided.support.root import root_relative

ALL = "all"
_Choice = TypeVar("_Choice", bound=StrEnum)
is_for_people = ContextVar("is_for_people", default=False)


class StatusFilter(StrEnum):
    """A decision's status, or how it ended."""

    OPEN = "open"
    DEFERRED = "deferred"
    RESOLVED = "resolved"
    CANCELED = "canceled"
    WITHDRAWN = "withdrawn"
    REOPENED = "reopened"


STATES = {"disputed": "disputed", "superseded": "NOT current"}
"""The further states that the server's filter accepts, each with its SQL condition."""


class FilterArguments(TypedDict, total=False):
    """A decision must pass every filter that is given."""

    status: Annotated[
        OneOrMany,
        Argument(
            "Any of open, deferred, resolved, canceled, withdrawn, reopened.",
            "STATUS",
            choices=StatusFilter,
        ),
    ]
    flow: Annotated[OneOrMany, Argument("Any of charter, specify and plan.", "FLOW", choices=Flow)]
    tags: Annotated[OneOrMany, Argument("All of these tags.", "TAG", flag="tag")]
    since: Annotated[str | date | None, Argument("Opened from this day, time or age (7d).", "WHEN")]
    until: Annotated[str | date | None, Argument("Opened through this day, time or age.", "WHEN")]
    current: Annotated[bool, Argument("Leave out those that were superseded, withdrawn or reopened.")]
    disputed: Annotated[bool, Argument("Only those with rival answers.")]
    by: Annotated[str | None, Argument("Who decided: human or agent.", "KIND", choices=Decider)]
    person: Annotated[str | None, Argument("Someone who had a part in it.", "WHO")]
    owner: Annotated[str | None, Argument("Who should answer it.", "WHO")]
    source: Annotated[
        OneOrMany, Argument("Where it is kept: ledger, a kind of document such as adr, or all.", "SOURCE")
    ]
    file: Annotated[StrPath | None, Argument("A file or folder that it concerns.", "PATH")]


takes_filters = with_keywords(get_type_hints(FilterArguments, include_extras=True))
"""Decorates a public function that takes `**filters`."""


Conditions = dict[str, list[str]]
"""Conditions in SQL that must all hold, each with the values for its placeholders."""


class Filters:
    """The filters of one call, checked and ready to apply."""

    def __init__(self, root: Path, **given: Unpack[FilterArguments]) -> None:
        now = datetime.now(UTC)
        since, until, by, file = given.get("since"), given.get("until"), given.get("by"), given.get("file")
        self._statuses = choices("status", given.get("status"), StatusFilter)
        self._flows = choices("flow", given.get("flow"), Flow)
        self._sources = sources(given.get("source"))
        self._tags = {tag.strip().casefold() for tag in inputs.one_or_many("tags", given.get("tags"))}
        self._since = None if since is None else parse_bound("since", since, now, end=False)
        self._until = None if until is None else parse_bound("until", until, now, end=True)
        self._current, self._disputed = bool(given.get("current")), bool(given.get("disputed"))
        self._by = None if by is None else inputs.choice("by", by, Decider)
        self._person = (inputs.optional_key("person", given.get("person")) or "").casefold()
        self._owner = (inputs.optional_key("owner", given.get("owner")) or "").strip().casefold()
        self._path = None if file is None else root_relative(root, file)

    @property
    def keeps_to_the_ledger(self) -> bool:
        return self._sources == {LEDGER}

    def as_sql(self, index: Index, mission: str | None) -> Conditions:
        """Return the filters as conditions on the table `decisions`. `mission` is a mission's path."""
        conditions = (
            in_any_state(self._statuses)
            | among("flow", self._flows)
            | among("source", self._sources)
            | among("mission", [mission])
            | among("decided_by", [self._by])
            | among("owner", owners_named(index, self._owner))
            | bounded("created_at >=", self._since)
            | bounded("created_at <=", self._until)
        )
        for condition, wanted in (("current", self._current), ("waiting AND disputed", self._disputed)):
            if wanted:
                conditions[condition] = []
        if self._tags:
            tagged = "EXISTS (SELECT 1 FROM tags AS t WHERE t.n = decisions.n AND tag = ?)"
            conditions[" AND ".join([tagged] * len(self._tags))] = list(self._tags)
        if self._person:
            named, names = where(among("folded", _named(index, "people", "folded", self._person)))
            conditions[f"n IN (SELECT n FROM people WHERE {named})"] = names
        if is_for_people.get():
            conditions["ending != 'withdrawal'"] = []
        if self._path:
            conditions |= numbered(index.concerning([self._path], current=False))
        return conditions


@contextmanager
def for_people(wanted: bool = True) -> Iterator[None]:
    """Make the queries in this block give what people are shown. Programs get every stored entry.

    The entry that stores a withdrawal is left out, a withdrawn or reopened decision has only that state, and
    a part of a person's name finds them.
    """
    token = is_for_people.set(wanted)
    try:
        yield
    finally:
        is_for_people.reset(token)


def in_any_state(states: Iterable[str]) -> Conditions:
    """Require one of these values of `StatusFilter` or keys of `STATES`. With none, there is no condition."""
    if not (wanted := sorted(states)):
        return {}
    ended, values = where(among("ending", wanted))
    stored = " OR ".join(STATES.get(state, "status = ?") for state in wanted)
    only_unended = "ending = '' AND " if is_for_people.get() else ""
    return {
        f"({ended} OR {only_unended}({stored}))": values + [each for each in values if each not in STATES]
    }


def owners_named(index: Index, name: str) -> list[str]:
    """The owners that the filter `owner` means, case-folded."""
    return _named(index, "decisions", "owner", name.strip().casefold())


def _named(index: Index, table: str, column: str, name: str) -> list[str]:
    """The name itself. For people, if nobody has exactly that name, every name that contains it."""
    if not (name and is_for_people.get()):
        return [name]
    rows = index.execute(f"SELECT DISTINCT {column} FROM {table} WHERE instr({column}, ?)", [name])
    names = [each for (each,) in rows]
    return names if names and name not in names else [name]


def among(column: str, allowed: Iterable[str | None]) -> Conditions:
    """Require the column to have one of these values. With no values, there is no condition."""
    values = [str(value) for value in allowed if value]
    return {f"{column} IN ({', '.join('?' * len(values))})": values} if values else {}


def bounded(comparison: str, bound: datetime | None) -> Conditions:
    return {f"{comparison} ?": [stamp(bound)]} if bound else {}


def numbered(numbers: list[int]) -> Conditions:
    return {"n IN (SELECT value FROM json_each(?))": [json.dumps(numbers)]}


def where(conditions: Conditions) -> tuple[str, list[str]]:
    """Join the conditions with AND, and return that SQL with its values. The SQL may be empty."""
    return " AND ".join(conditions), [value for values in conditions.values() for value in values]


def sources(values: OneOrMany) -> frozenset[str]:
    """The sources that a filter names. None stand for all."""
    words = (word for value in inputs.one_or_many("source", values) for word in value.split(","))
    named = frozenset(inputs.one_of("source", word, (LEDGER, *READER_NAMES, ALL)) for word in words)
    return frozenset() if ALL in named else named


def choices(field: str, values: OneOrMany, kind: type[_Choice]) -> frozenset[_Choice]:
    words = (word for value in inputs.one_or_many(field, values) for word in value.split(","))
    return frozenset(inputs.choice(field, word, kind) for word in words)
