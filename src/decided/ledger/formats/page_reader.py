"""Reading `decisions/DM-<id>.md`, the page for people: its bullets, its sections and what they show.

A formatter may have changed a page's bullet characters, emphasis and line breaks, so those are ignored.
"""

import re
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from decided.core.details import DETAIL_FIELDS, NO_DETAILS, Details
from decided.core.fold import PageFacts
from decided.core.markdown import from_code, from_prose, unformatted
from decided.core.model import Entry, Outcome, Status
from decided.core.text import with_lf
from decided.core.times import as_utc
from decided.support.files import decode

NONE = "_(none)_"
HEADINGS = QUESTION, OPTIONS, ANSWER, RATIONALE, CHANGES = (
    "## Question",
    "## Options",
    "## Final answer",
    "## Rationale",
    "## Change log",
)
_LINK_LABELS = ("Supersedes", "Settles", "Points to", "Replaces")
LABELS = (
    *("Mission", "Origin flow", "Step id", "Slot key", "Input key"),
    *("Status", "Created", "Resolved", "Resolved by", "Opened by", "Other answer"),
    *(each.label for each in DETAIL_FIELDS.values() if each.label and each.label not in _LINK_LABELS),
    *_LINK_LABELS,
)


_BULLET_START = r"[-*+] ++(?:\*\*|__)"
# A formatter that wraps lines moves a long value to the next one.
_HEADER_ITEM = r".*(?:\n[ \t]++`.*)*+\n|.+"
_BULLET = rf"(?s){_BULLET_START}([A-Za-z ]++):(?:\*\*|__)\s++(`.*`)\s*+"
_CHANGE = r"(?m)^[-*+]\s++`([^`\n]{10,40})`\s++\u2014\s++(opened|deferred|resolved|canceled)\b"
_NONE = r"(?m)^[_*]\(none\)[_*][ \t]*+$"


def text_of(data: bytes) -> str:
    """A page's text. Raises `ValueError` if the file is binary.

    We write pages as UTF-8, and every write reads one. So only a page that an editor has saved in another
    encoding is worth the time that `decode` takes.
    """
    text = data.decode("utf-8-sig", "replace")
    return decode(data) if "\ufffd" in text or "\0" in text else with_lf(text)


def header(text: str) -> list[str]:
    """Return the lines before the first heading after the bullets, even if a person added that heading."""
    first = re.search(_BULLET_START, text)
    end = text.find("\n#", first.start() if first else 0)
    return re.findall(_HEADER_ITEM, text if end < 0 else text[: end + 1])


def title_id(text: str) -> str | None:
    title = re.search(r"(?m)^# Decision Moment `(.*)`", text)
    return title[1] if title else None


def bullet(line: str) -> tuple[str, str] | None:
    """The label and value of a generated bullet. None for other lines, and for one that a person extended."""
    found = re.fullmatch(_BULLET, line)
    if found is None or found[1] not in LABELS:
        return None
    return found[1], re.sub(r"\n[ \t]++", " ", found[2]) if "\n" in found[2] else found[2]


def bullets(text: str) -> dict[str, str]:
    return dict(_all_bullets(text))


@lru_cache(1)  # Each check of a page asks for these.
def _all_bullets(text: str) -> tuple[tuple[str, str], ...]:
    return tuple(filter(None, map(bullet, header(text))))


def shows_two_states(text: str) -> bool:
    """Whether the page has two Status or Resolved lines, as when both sides of a conflict were kept."""
    shown = {found for found in _all_bullets(text) if found[0] in ("Status", "Resolved")}
    return len(shown) > len(dict(shown))


def sections(text: str) -> dict[str, str]:
    """Map each heading to its body. The text before the first heading is under the empty string."""
    found, heading = {}, ""
    for following in HEADINGS:
        body, separator, rest = text.partition(f"\n{following}\n")
        if separator:
            found[heading], heading, text = body, following, rest
    return found | {heading: text}


@lru_cache(1)
def facts(text: str) -> PageFacts:
    get = _values(text).get
    resolved_at = _time(get("Resolved", ""))
    return PageFacts(get("Step id"), get("Slot key"), get("Status"), resolved_at, get("Resolved by"))


def is_behind(text: str, entry: Entry) -> bool:
    return progress(text) < entry.status.progress and facts(text).status is not None


def closings(decision_id: str, text: str) -> list[Outcome]:
    """Read the outcomes that a program wrote into the page, with as much detail as the page has."""
    parts = re.split(_CHANGE, text.rpartition(f"\n{CHANGES}\n")[2])
    found: dict[datetime, Outcome] = {}
    for written_at, status, rest in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        if status != "opened" and (at := _time(written_at)):
            quoted = rest.partition('answer="')[2].rpartition('")')[0]
            answer = from_prose(quoted.replace("\n  ", "\n")) if status == Status.RESOLVED else None
            found[at] = Outcome(decision_id, Status(status), at, answer)
    # The bullets and sections have more detail on the latest closing, unless a merge has mixed two.
    shown = None if shows_two_states(text) else entry(decision_id, text)
    latest = shown.outcome if shown and shown.resolved_at else None
    if latest and (listed := found.get(latest.at, latest)).status is latest.status:
        # The section may hold a person's notes after the answer.
        same = unformatted(latest.final_answer or "") == unformatted(listed.final_answer or "")
        found[latest.at] = latest if same else replace(latest, final_answer=listed.final_answer)
    return list(found.values())


def closing_times(text: str) -> list[datetime]:
    """The times of `closings`, found much more quickly."""
    in_header = re.findall(rf"(?m)^{_BULLET_START}Resolved:\S\S\s++`([^`\n]++)`", text)
    return list({*logged_closings(text), *filter(None, map(_time, in_header))})


def logged_closings(text: str) -> dict[datetime, str]:
    """Map the time of each closing in the change log to its status."""
    lines = re.findall(_CHANGE, text)
    return {at: status for written, status in lines if status != "opened" and (at := _time(written))}


def section(text: str, heading: str) -> str:
    """Return the text from a heading to the next, without HTML comments and the "(none)" placeholder."""
    body = re.split(r"(?m)^#{1,2} ", sections(text).get(heading, ""), maxsplit=1)[0]
    return re.sub(_NONE, "", re.sub(r"<!--(?:[^<-]++|-(?!->))*+-->", "", body)).strip()


def progress(text: str) -> int:
    shown = facts(text).status
    return next((status.progress for status in Status if status == shown), 0)


def details(text: str) -> Details:
    """The details that the page shows. A line that someone has spoiled is left out."""
    shown, fields = bullets(text), dict[str, Any]()
    for name, detail in DETAIL_FIELDS.items():
        spans = re.findall(r"``+ .*? ``+|`[^`]*`", shown.get(detail.label or "", ""))
        with suppress(ValueError):
            if values := tuple(detail.from_text(from_code(span)) for span in spans):
                fields[name] = values if isinstance(getattr(NO_DETAILS, name), tuple) else values[0]
    return Details(**fields)


def entry(decision_id: str, text: str) -> Entry | None:
    """An entry rebuilt from the page. This is a last resort, since a page does not hold text exactly."""
    values, shown = _values(text), facts(text)
    bodies = {heading: _body_text(body) for heading, body in sections(text).items()}
    options = re.split(r"\n[-*+] ++", f"\n{bodies.get(OPTIONS) or ''}")[1:]
    try:
        return Entry(
            decision_id,
            values["Origin flow"],
            values["Input key"],
            bodies[QUESTION] or values["Input key"],
            Status(values["Status"]),
            datetime.fromisoformat(values["Created"]),
            step_id=shown.step_id,
            slot_key=shown.slot_key,
            options=tuple(option.replace("\n  ", "\n") for option in options),
            final_answer=bodies.get(ANSWER) if shown.status == Status.RESOLVED else None,
            other_answer=values.get("Other answer") == "true",
            rationale=bodies.get(RATIONALE),
            resolved_at=shown.resolved_at,
            resolved_by=shown.resolved_by,
            opened_by=values.get("Opened by"),
        )
    except (KeyError, ValueError):
        return None


def _values(text: str) -> dict[str, str]:
    return {label: from_code(value) for label, value in bullets(text).items()}


def _body_text(body: str) -> str | None:
    body = body.strip("\n")
    return None if not body or re.match(_NONE, body) else from_prose(body)


def _time(written: str) -> datetime | None:
    try:
        return as_utc(datetime.fromisoformat(written))
    except ValueError:
        return None
