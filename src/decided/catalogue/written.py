"""A decision as a document holds it, and helpers that read its number and its dates."""

import re
from contextlib import suppress
from datetime import datetime
from hashlib import sha256

from msgspec import Struct

from decided.core.decision import WrittenStatus
from decided.core.model import Status
from decided.core.rules import Rule
from decided.core.times import as_utc

_NAMED_MONTHS = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y", "%B %Y", "%b %Y", "%Y %b %d")


class ImportProblem(Struct, frozen=True):
    """Something in a source that was not imported as it stands."""

    path: str
    line: int
    detail: str


class Unopened(ImportProblem, frozen=True):
    """A document that cannot be read at all. `detail` is the cause."""


class WrittenDecision(Struct, kw_only=True):
    name: str
    """What its source calls it: a file's name, or an entry's time. Other sources may use the same."""
    variant: str | None = None
    """Distinguishes decisions that have the same name. If it is None, the question does."""
    source: str = ""
    """The name of the reader that found it, one of `locations.READER_NAMES`."""
    number: str | None = None
    """The number or label that its author gave it, such as `7` or `D-01`. A list's numbering is none."""
    path: str
    line: int
    question: str
    answer: str | None
    status: Status
    written_status: WrittenStatus | None = None
    """Why it is not in force, if its document says so."""
    at: datetime | None = None
    closed_at: datetime | None = None
    rationale: str | None = None
    options: list[str] = []
    files: list[str] = []
    tags: list[str] = []
    rules: list[Rule] = []
    """Only an exported decision has any, and they hold only once it is imported."""
    who: str | None = None
    supersedes: list[str] = []
    """The decisions that it replaces, by key or name. The first is its predecessor; it settles the rest."""
    decision_id: str | None = None
    """Its id in the ledger that exported it."""
    id_here: str = ""
    """The id that `import` has found for it in this ledger, or will give it."""

    @property
    def key(self) -> str:
        """Identifies the decision from one import to the next. Keys are stored, so keep the formula."""
        return (
            f"{self.name}.{sha256((self.variant or self.question).encode(errors='replace')).hexdigest()[:6]}"
        )

    def problem(self, detail: str) -> ImportProblem:
        return ImportProblem(self.path, self.line, detail)


def number_in(stem: str) -> int | None:
    """A record's number in its file's name, as in `0007-queue`, `adr7` or `ODH-ADR-Operator-0007`."""
    found = re.match(r"(?i)(?:(?:[a-z]+[-_])?adr[-_ ]?(?:[a-z]+[-_])?)?(\d{1,12})", stem)
    return int(found[1]) if found else None


def is_undecided(answer: str) -> bool:
    """Whether an answer is blank, or only says that one is still to come."""
    to_come = r"(?:tbd|tbc|todo|pending|deferred|undecided|to be de(?:cid|termin)ed)(?:\W*$|[*_]* [-\u2014(])"
    return re.match(rf"(?i)\W*(?:needs clarification|{to_come}|$)", answer) is not None


def time_in(text: str) -> datetime | None:
    """The text as a time, or else the first date in it."""
    dates = r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?\w{0,2} [A-Z][a-z]+,? \d{4}"
    dates += r"|[A-Z][a-z]+\.? \d\d?\w{0,2},? \d{4}"
    if not re.search(r"\d{4}", text[:500]):
        return None
    text = re.sub(r"(\d{4})[年년] ?(\d\d?)[月월] ?(\d\d?)[日일]", r"\1-\2-\3", text[:500])
    return next(filter(None, map(parse_time, [text, *re.findall(dates, text)[:1]])), None)


def parse_time(written: str) -> datetime | None:
    """Parse a date, or return None if it is invalid or ambiguous. It is in UTC unless it has a zone."""
    text = written.strip().strip("*_`'\"[]")
    with suppress(ValueError):
        return as_utc(datetime.fromisoformat(text.upper().removesuffix(" UTC")))
    if parts := re.match(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[ T](\d\d?):(\d\d)(?::(\d\d))?)?(?!\d)", text):
        return _time("%Y %m %d %H %M %S", " ".join(parts.groups("0")))
    if parts := re.fullmatch(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})", text):
        if "." in text:  # Nobody who writes dots puts the month first.
            return _time("%d %m %Y", " ".join(parts.groups()))
        readings = {_time(form, " ".join(parts.groups())) for form in ("%d %m %Y", "%m %d %Y")} - {None}
        return readings.pop() if len(readings) == 1 else None
    spelled = " ".join(re.sub(r"(?<=\d)(?:st|nd|rd|th)\b|[,.-]", " ", text).split())
    return next(filter(None, (_time(form, spelled) for form in _NAMED_MONTHS)), None)


def _time(form: str, text: str) -> datetime | None:
    with suppress(ValueError):
        return as_utc(datetime.strptime(text, form))  # noqa: DTZ007
    return None
