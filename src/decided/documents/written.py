"""A decision as a source holds it, before it has an id."""

import re
from contextlib import suppress
from datetime import datetime
from hashlib import sha256

from msgspec import Struct

from decided.core.model import Status
from decided.core.times import as_utc

_NAMED_MONTHS = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")


class ImportProblem(Struct, frozen=True):
    """Something in a source that was not imported as it stands."""

    path: str
    line: int
    detail: str


class WrittenDecision(Struct, kw_only=True):
    name: str
    """What its source calls it: a file's name, or an entry's time. Other sources may use the same."""
    variant: str | None = None
    """What tells it from others of its name, if not its question."""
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
    """Keys or names. The first is its place in a chain, and the others are settled by it."""
    decision_id: str | None = None
    """Its id in the ledger that exported it."""

    @property
    def key(self) -> str:
        """What identifies it from one import to the next. Stored keys rely on this staying as it is."""
        return (
            f"{self.name}.{sha256((self.variant or self.question).encode(errors='replace')).hexdigest()[:6]}"
        )

    def problem(self, detail: str) -> ImportProblem:
        return ImportProblem(self.path, self.line, detail)


def number_in(stem: str) -> int | None:
    """The number that a record's file name starts with."""
    found = re.match(r"(?i)(?:adr[-_]?)?(\d{1,12})", stem)
    return int(found[1]) if found else None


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
