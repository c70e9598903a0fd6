"""Moments, as the ledger writes them and as people type them."""

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from decided.core.errors import invalid

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LAST_SECOND = 253_402_214_400
_UNITS = {"h": "hours", "d": "days", "w": "weeks"}


def as_utc(moment: datetime) -> datetime:
    """Convert to UTC. A time with no zone is taken to be in UTC."""
    if moment.tzinfo is None:
        return moment.replace(tzinfo=UTC)
    try:
        return moment.astimezone(UTC)
    except OverflowError as error:
        raise ValueError("time out of range") from error


def offset_stamp(moment: datetime) -> str:
    """The `+00:00` form, used in pages and event envelopes."""
    return moment.isoformat(timespec="microseconds")


def stamp(moment: datetime) -> str:
    """The `Z` form, used everywhere else."""
    return offset_stamp(moment).removesuffix("+00:00") + "Z"


def stamp_of(seconds: int) -> str:
    """A Unix time in the `Z` form. Git allows any number, so it is kept within the years 1970 to 9999."""
    return stamp(_EPOCH + timedelta(seconds=min(max(seconds, 0), _LAST_SECOND)))


def seconds_of(written: str | None) -> int | None:
    try:
        return int(as_utc(datetime.fromisoformat(written or "")).timestamp())
    except ValueError:
        return None


def shown(stamped: str, zone: tzinfo | None = None) -> str:
    """A stored time as `2027-01-31 09:00`, by default in the local zone."""
    try:
        return datetime.fromisoformat(stamped).astimezone(zone).isoformat(" ", "minutes")[:16]
    except (OverflowError, OSError, ValueError):
        return stamped[:16].replace("T", " ")


def parse_day(field: str, value: str | date) -> date:
    if isinstance(value, date):
        return value.date() if isinstance(value, datetime) else value
    day = _day(str(value).strip())
    if day is None:
        raise invalid(field, f"{field} must be a real date with the year first, such as 2027-01-31.")
    return day


def parse_bound(field: str, value: str | date, now: datetime, *, end: bool) -> datetime:
    """One end of a period, inclusive. A day, or a time with no zone, is local; `7d` counts back from now."""
    text = value.isoformat() if isinstance(value, date) else str(value).strip()
    try:
        if ago := re.fullmatch(r"(\d{1,6})([hdw])", text.lower()):
            return now - timedelta(**{_UNITS[ago[2]]: int(ago[1])})
        if day := named_day(text, now) or _day(text):
            return datetime.combine(day, time.max if end else time.min).astimezone(UTC)
        return datetime.fromisoformat(text.upper()).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        raise invalid(
            field,
            f"{field} must be a day (2027-01-31, today), a time (2027-01-31T09:00Z) or an age (12h, 7d, 2w).",
        ) from None


def period(since: str | date | None, until: str | date | None, now: datetime) -> tuple[str, str]:
    """The first and last moment of a period, as text that sorts with stored times. Either may be open."""
    start = "" if since is None else stamp(parse_bound("since", since, now, end=False))
    end = "~" if until is None else stamp(parse_bound("until", until, now, end=True))
    return start, end


def named_day(text: str, now: datetime) -> date | None:
    ago = {"today": 0, "yesterday": 1}.get(text.strip().lower())
    return None if ago is None else now.astimezone().date() - timedelta(days=ago)


def _day(text: str) -> date | None:
    parts = re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", text)
    try:
        return date(*map(int, parts.groups())) if parts else date.fromisoformat(text)
    except ValueError:
        return None
