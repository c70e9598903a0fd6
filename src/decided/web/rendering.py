"""The templates, which the server and the static copy share. Whatever they print is escaped."""

from collections.abc import Iterable
from datetime import date, datetime, tzinfo
from itertools import groupby
from typing import Any

import jinja2
from markupsafe import Markup

from decided.core import times
from decided.core.model import DEFAULT_ACTOR
from decided.core.options import chosen
from decided.core.text import counted, one_line, printable, with_lf
from decided.gate.formats import advice
from decided.recall.indexing import searched_texts
from decided.support.words import words
from decided.web import markdown
from decided.web.replies import Listed

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; require-trusted-types-for 'script'"
)


class Templates:
    """Times are shown in `zone`, or with none in the local one."""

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
            day=long_day,
            line=one_line,
            counted=counted,
            advice=advice,
            chosen=chosen,
            markdown=markdown.as_html,
            unmarked=markdown.as_plain,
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


def long_day(day: str | date) -> str:
    parsed = date.fromisoformat(str(day)[:10])
    return f"{parsed.day} {parsed:%b} {parsed.year}"


def _as_text(value: object) -> object:
    """Control characters and bidirectional overrides are spelled out, as in a terminal."""
    return printable(with_lf(value)) if isinstance(value, str) and not isinstance(value, Markup) else value
