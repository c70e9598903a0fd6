"""A decision as a source holds it, before it has an id."""

import re
from contextlib import suppress
from datetime import datetime

from msgspec import Struct

from decided.core.model import Status
from decided.core.reports import ImportProblem
from decided.core.times import as_utc

_NAMED_MONTHS = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")


class Item(Struct, kw_only=True):
    key: str
    """What identifies it in its source, from one import to the next."""
    path: str
    line: int
    question: str
    answer: str | None
    status: Status
    at: datetime | None = None
    closed_at: datetime | None = None
    rationale: str | None = None
    options: list[str] = []
    files: list[str] = []
    tags: list[str] = []
    who: str | None = None
    supersedes: list[str] = []
    """Keys. The first is its place in a chain, and the others are settled by it."""
    decision_id: str | None = None
    """Its id in the ledger that exported it."""

    def problem(self, detail: str) -> ImportProblem:
        return ImportProblem(self.path, self.line, detail)


def parse_time(written: str) -> datetime | None:
    """A date that can be read in only one way, in UTC unless it has a zone."""
    text = written.strip().strip("*_`'\"[]")
    with suppress(ValueError):
        return as_utc(datetime.fromisoformat(text.upper().removesuffix(" UTC")))
    if parts := re.match(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[ T](\d\d?):(\d\d)(?::(\d\d))?)?(?!\d)", text):
        return _time("%Y %m %d %H %M %S", " ".join(parts.groups("0")))
    if parts := re.fullmatch(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})", text):
        readings = {_time(form, " ".join(parts.groups())) for form in ("%d %m %Y", "%m %d %Y")} - {None}
        return readings.pop() if len(readings) == 1 else None
    spelled = " ".join(re.sub(r"(?<=\d)(?:st|nd|rd|th)\b|[,.-]", " ", text).split())
    return next(filter(None, (_time(form, spelled) for form in _NAMED_MONTHS)), None)


def _time(form: str, text: str) -> datetime | None:
    with suppress(ValueError):
        return as_utc(datetime.strptime(text, form))  # noqa: DTZ007
    return None
