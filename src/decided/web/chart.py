"""Decisions over time as bars, each for a day, a week or some months; and features along one axis."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from decided.core.times import seconds_of, stamp_of
from decided.features.replies import Feature
from decided.web.rendering import long_day

_FEWEST_BARS, _MOST_BARS = 21, 80
_LAST_DAY = date.max.toordinal()


class Bar(NamedTuple):
    """`end` is exclusive."""

    start: date
    end: date
    total: int
    label: str


class Axis:
    """The time that some features span, as 0 to 100."""

    def __init__(self, features: Sequence[Feature]) -> None:
        times = [seconds_of(at) or 0 for each in features for at in (each.started_at, each.changed_at)] or [0]
        self._start, self._length = min(times), max(max(times) - min(times), 1)
        self.ticks = [stamp_of(self._start + self._length * step // 2) for step in range(3)]

    def span(self, feature: Feature) -> tuple[float, float]:
        """Its start and its width, which is enough to be seen."""
        start, end = (
            99 * ((seconds_of(at) or 0) - self._start) / self._length
            for at in (feature.started_at, feature.changed_at)
        )
        return round(start, 2), round(end - start + 1, 2)


def bars(days: Mapping[str, int]) -> tuple[str, list[Bar]]:
    """What one bar stands for, and the bars. They cover the days with no gap."""
    counts = {date.fromisoformat(day): count for day, count in days.items()}
    unit, edges = _edges(min(counts), max(counts))
    totals = [0] * (len(edges) - 1)
    for day, count in counts.items():
        totals[min(bisect_right(edges, day), len(totals)) - 1] += count
    return unit, [
        Bar(start, end, total, _label(unit, start, end))
        for start, end, total in zip(edges, edges[1:], totals, strict=False)
    ]


def _label(unit: str, start: date, end: date) -> str:
    if unit in ("day", "week"):
        return ("Week of " if unit == "week" else "") + long_day(start)
    return " to ".join(dict.fromkeys(f"{day:%b} {day.year}" for day in (start, end - timedelta(days=1))))


def _edges(first: date, last: date) -> tuple[str, list[date]]:
    span, end = (last - first).days + 1, last.toordinal() + 1
    if span <= _MOST_BARS:
        return "day", _days(range(max(1, end - max(span, _FEWEST_BARS)), end + 1))
    if span <= 7 * _MOST_BARS:
        return "week", _days(range(first.toordinal() - first.weekday(), end + 7, 7))
    start, stop = (12 * day.year + day.month - 1 for day in (first, last))
    step = (stop - start) // _MOST_BARS + 1
    months = range(start, stop + step + 1, step)
    edges = [date(month // 12, month % 12 + 1, 1) if month < 120_000 else date.max for month in months]
    return "month" if step == 1 else f"{step} months", edges


def _days(ordinals: range) -> list[date]:
    return [date.fromordinal(min(ordinal, _LAST_DAY)) for ordinal in ordinals]
