"""Turning decisions into HTML: the templates, their Markdown and the chart."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, timedelta, tzinfo
from itertools import groupby
from typing import Any, NamedTuple

import jinja2
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from decided.core import times
from decided.core.decision import chosen
from decided.core.model import DEFAULT_ACTOR
from decided.core.text import counted, one_line, printable, with_lf
from decided.core.times import seconds_of, stamp_of
from decided.features.replies import Feature
from decided.gate.formats import advice
from decided.recall.indexing import searched_texts
from decided.recall.queries import withdrawals_in
from decided.support.words import words
from decided.web.replies import Listed

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; require-trusted-types-for 'script'"
)
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_TAGS = {
    "h3",
    "p",
    "ul",
    "ol",
    "li",
    "blockquote",
    "em",
    "strong",
    "s",
    "table",
    "thead",
    "tbody",
    "tr",
    "th",
    "td",
}
_FEWEST_BARS, _MOST_BARS = 21, 80
_LAST_DAY = date.max.toordinal()


class Templates:
    """Renders the Jinja templates. Times are shown in `zone`, or in local time if that is None."""

    def __init__(self, zone: tzinfo | None) -> None:
        self._zone = zone
        self._jinja = jinja2.Environment(
            loader=jinja2.PackageLoader("decided.web"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            finalize=_as_text,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._jinja.filters.update(
            by_day=self._by_day,
            when=lambda stamped: times.shown(stamped, zone),
            day=_long_day,
            line=one_line,
            counted=counted,
            advice=advice,
            chosen=chosen,
            markdown=_as_html,
            unmarked=_as_plain,
            with_code=_with_code,
            withdrawals=withdrawals_in,
            searched=lambda d: " ".join(words(" ".join(searched_texts(d, d.people)))),
            someone=lambda name: None if name == DEFAULT_ACTOR else name,
        )

    def render(self, name: str, /, **values: Any) -> bytes:
        today = datetime.now().astimezone(self._zone).date().isoformat()
        return self._jinja.get_template(name).render(today=today, **values).encode()

    def _by_day(self, decisions: Iterable[Listed], order: str) -> list[tuple[str, list[tuple[str, Listed]]]]:
        stamps = (((d.resolved_at if order != "opened" else None) or d.created_at, d) for d in decisions)
        timed = ((times.shown(stamped, self._zone), d) for stamped, d in stamps)
        return [(day, list(group)) for day, group in groupby(timed, key=lambda pair: pair[0][:10])]


class Bar(NamedTuple):
    """One bar of the activity chart. `end` is exclusive."""

    start: date
    end: date
    total: int
    label: str


class Axis:
    """Maps the time that some features span onto a scale of 0 to 100."""

    def __init__(self, features: Sequence[Feature]) -> None:
        times = [seconds_of(at) or 0 for each in features for at in (each.started_at, each.changed_at)] or [0]
        self._start, self._length = min(times), max(max(times) - min(times), 1)
        self.ticks = [stamp_of(self._start + self._length * step // 2) for step in range(3)]

    def span(self, feature: Feature) -> tuple[float, float]:
        """Return the feature's start and width. The width is at least 1, so that the bar can be seen."""
        start, end = (
            99 * ((seconds_of(at) or 0) - self._start) / self._length
            for at in (feature.started_at, feature.changed_at)
        )
        return round(start, 2), round(end - start + 1, 2)


def bars(days: Mapping[str, int]) -> tuple[str, list[Bar]]:
    """Return the period of one bar, such as "week", and the bars, which cover the days with no gap."""
    counts = {date.fromisoformat(day): count for day, count in days.items()}
    unit, edges = _edges(min(counts), max(counts))
    totals = [0] * (len(edges) - 1)
    for day, count in counts.items():
        totals[min(bisect_right(edges, day), len(totals)) - 1] += count
    return unit, [
        Bar(start, end, total, _label(unit, start, end))
        for start, end, total in zip(edges, edges[1:], totals, strict=False)
    ]


def _long_day(day: str | date) -> str:
    parsed = date.fromisoformat(str(day)[:10])
    return f"{parsed.day} {parsed:%b} {parsed.year}"


def _as_text(value: object) -> object:
    """Control characters and bidirectional overrides are spelled out, as in a terminal."""
    return printable(with_lf(value)) if isinstance(value, str) and not isinstance(value, Markup) else value


def _as_html(text: str) -> Markup:
    return Markup("").join(_pieces(_PARSER.parse(printable(with_lf(text)))))


def _as_plain(text: str) -> str:
    """Return Markdown as plain text, for a line in a list."""
    return _as_html(text).striptags()


def _with_code(text: str) -> Markup:
    """Show what is between backticks as code. The rest is not Markdown, so `__init__` stays as it is."""
    parts = enumerate(re.split(r"`+([^`\n]+)`+", printable(with_lf(text))))
    return Markup().join(
        Markup("<code>{}</code>").format(part) if place % 2 else part for place, part in parts
    )


def _pieces(tokens: Sequence[Token]) -> list[str]:
    """Render tokens as HTML, with only the tags in `_TAGS` and no attributes. A link's URL becomes text."""
    pieces: list[str] = []
    address = ""
    for token in tokens:
        tag = "h3" if token.type.startswith("heading") else token.tag
        if token.children:
            pieces += _pieces(token.children)
        elif token.type == "link_open":
            address = "" if token.markup == "autolink" else f" ({token.attrGet('href')})"
        elif token.type == "link_close":
            pieces.append(address)
        elif token.nesting and tag in _TAGS:
            pieces.append(Markup(f"<{tag}>" if token.nesting > 0 else f"</{tag}>" + "\n" * token.block))
        elif tag == "code":
            pieces.append(Markup("<{0}>{1}</{0}>").format("pre" if token.block else "code", token.content))
        else:
            pieces.append(escape(token.content or "\n" * (tag == "br")))
    return pieces


def _label(unit: str, start: date, end: date) -> str:
    if unit in ("day", "week"):
        return ("Week of " if unit == "week" else "") + _long_day(start)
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
