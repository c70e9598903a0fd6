"""Reading `decisions/DM-<id>.md`, the page for people: its bullets, its sections and what they show."""

import re
from contextlib import suppress
from datetime import date, datetime

from decided.core.fold import PageFacts
from decided.core.markdown import from_code, from_prose
from decided.core.model import Decider, Details, Entry, Settled, Status
from decided.core.times import as_utc

NONE = "_(none)_"
HEADINGS = QUESTION, OPTIONS, ANSWER, RATIONALE, CHANGES = (
    "## Question",
    "## Options",
    "## Final answer",
    "## Rationale",
    "## Change log",
)
LABELS = (
    *("Mission", "Origin flow", "Step id", "Slot key", "Input key"),
    *("Status", "Created", "Resolved", "Resolved by", "Opened by", "Other answer"),
    *("Decided by", "Files", "Tags", "Due", "Supersedes", "Settles"),
)


def header(text: str) -> list[str]:
    """The lines up to the heading that follows the bullets. That may be one of a person's own."""
    end = text.find("\n#", max(0, text.find("- **")))
    return re.findall(r".*\n|.+", text if end < 0 else text[: end + 1])


def title_id(text: str) -> str | None:
    title = re.search(r"(?m)^# Decision Moment `(.*)`", text)
    return title[1] if title else None


def bullet(line: str) -> tuple[str, str] | None:
    """The label and value of a generated bullet. One that a person added to is theirs."""
    label, _, value = line.rstrip().removeprefix("- **").partition(":** ")
    generated = line.startswith("- **") and label in LABELS and value.startswith("`") and value.endswith("`")
    return (label, value) if generated else None


def bullets(text: str) -> dict[str, str]:
    return dict(filter(None, map(bullet, header(text))))


def sections(text: str) -> dict[str, str]:
    """What follows each heading. What precedes the first is under the empty string."""
    found, heading = {}, ""
    for following in HEADINGS:
        body, separator, rest = text.partition(f"\n{following}\n")
        if separator:
            found[heading], heading, text = body, following, rest
    return found | {heading: text}


def facts(text: str) -> PageFacts:
    get = _values(text).get
    try:
        resolved_at = as_utc(datetime.fromisoformat(get("Resolved", "")))
    except ValueError:
        resolved_at = None
    return PageFacts(get("Step id"), get("Slot key"), get("Status"), resolved_at, get("Resolved by"))


def is_behind(text: str, entry: Entry) -> bool:
    return progress(text) < entry.status.progress and facts(text).status is not None


def progress(text: str) -> int:
    shown = facts(text).status
    return next((status.progress for status in Status if status == shown), 0)


def details(text: str) -> Details:
    shown = {label: re.findall(r"``+ .*? ``+|`[^`]*`", value) for label, value in bullets(text).items()}
    by, files, tags, due, settles = (
        tuple(map(from_code, shown.get(label, ())))
        for label in ("Decided by", "Files", "Tags", "Due", "Settles")
    )
    with suppress(ValueError):
        day, decider = date.fromisoformat(due[0]) if due else None, Decider(by[0]) if by else None
        return Details(decider, files, tags, day, tuple(map(Settled, settles)))
    return Details(files=files, tags=tags)


def entry(decision_id: str, text: str) -> Entry | None:
    """The last resort for a lost entry, since a page does not hold text exactly."""
    values, shown = _values(text), facts(text)
    bodies = {heading: _body_text(body) for heading, body in sections(text).items()}
    options = f"\n{bodies.get(OPTIONS) or ''}".split("\n- ")[1:]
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
            final_answer=bodies[ANSWER] if shown.status == Status.RESOLVED else None,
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
    return None if not body or body.startswith(NONE) else from_prose(body)
