"""`decisions/DM-<id>.md`, the page for people.

People add to a page, so it is edited in place: only the text that a ledger program wrote is replaced.
"""

import re
from collections.abc import Callable, Iterable
from datetime import datetime

from decided.core.fold import PageFacts, Record
from decided.core.markdown import code, from_code, item, prose
from decided.core.model import Details, Entry, Outcome, Status
from decided.core.text import with_lf
from decided.core.times import as_utc, offset_stamp

TITLE = "# Decision Moment "
NONE = "_(none)_"
HEADINGS = QUESTION, OPTIONS, ANSWER, RATIONALE, CHANGES = (
    "## Question",
    "## Options",
    "## Final answer",
    "## Rationale",
    "## Change log",
)
STATE_LABELS = ("Status", "Resolved", "Resolved by", "Other answer")
LABELS = (
    *("Mission", "Origin flow", "Step id", "Slot key", "Input key"),
    *("Status", "Created", "Resolved", "Resolved by", "Opened by", "Other answer"),
    *("Decided by", "Files", "Tags", "Due", "Supersedes", "Settles"),
)


def render(entry: Entry, details: Details) -> str:
    sections = "".join(f"\n{heading}\n\n{body}\n" for heading, body in _bodies(entry).items())
    return f"{TITLE}{code(entry.decision_id)}\n\n" + "".join(_bullets(entry, details)) + sections


def refresh(text: str, record: Record, details: Details, earlier: Iterable[Entry] = ()) -> str:
    """The page brought up to date. `earlier` adds states of the entry that no event tells of."""
    entry = record.entry
    if not any(map(bullet, header(text))):
        return render(entry, details) + (f"\n## Notes\n\n{text.strip()}\n" if text.strip() else "")
    if not shows(text, entry):
        text = _with_bodies(text, entry, [*earlier, *(entry.closed(o) for o in record.outcomes)])
    return with_bullets(text, _bullets(entry, details))


def shows(text: str, entry: Entry) -> bool:
    """Whether the page has the entry's state. Its wording may have been edited since."""
    shown = facts(text)
    return shown.status == entry.status and shown.resolved_at in (entry.resolved_at, None)


def is_behind(text: str, entry: Entry) -> bool:
    shown = facts(text).status
    return any(status == shown and status.progress < entry.status.progress for status in Status)


def facts(text: str) -> PageFacts:
    values = {label: from_code(value) for label, value in filter(None, map(bullet, header(text)))}
    try:
        resolved_at = as_utc(datetime.fromisoformat(values["Resolved"]))
    except (KeyError, ValueError):
        resolved_at = None
    get = values.get
    return PageFacts(get("Step id"), get("Slot key"), get("Status"), resolved_at, get("Resolved by"))


def header(text: str) -> list[str]:
    """The lines before the question."""
    end = text.find(f"\n{QUESTION}\n")
    return re.findall(r".*\n|.+", text if end < 0 else text[: end + 1])


def bullet(line: str) -> tuple[str, str] | None:
    """The label and value of a generated bullet. One that a person added to is theirs."""
    label, _, value = line.rstrip().removeprefix("- **").partition(":** ")
    generated = line.startswith("- **") and label in LABELS and value.startswith("`") and value.endswith("`")
    return (label, value) if generated else None


def with_bullets(text: str, bullets: list[str]) -> str:
    lines = header(text)
    first = next(number for number, line in enumerate(lines) if bullet(line))
    theirs = [line for line in lines[first:] if not bullet(line)]
    return "".join([*lines[:first], *bullets, *theirs]) + text[sum(map(len, lines)) :]


def _bullets(entry: Entry, details: Details) -> list[str]:
    values: tuple[Iterable[object], ...] = (
        *([value] for value in (entry.mission_slug, entry.origin_flow, entry.step_id, entry.slot_key)),
        *([value] for value in (entry.input_key, entry.status, offset_stamp(entry.created_at))),
        [entry.resolved_at and offset_stamp(entry.resolved_at)],
        *([value] for value in (entry.resolved_by, entry.opened_by, str(entry.other_answer).lower())),
        [details.decided_by],
        details.files,
        details.tags,
        [details.due],
        [entry.supersedes],
        dict.fromkeys(settled.decision_id for settled in details.settles),
    )
    spans = (", ".join(code(str(value)) for value in listed if value) for listed in values)
    return [f"- **{label}:** {span}\n" for label, span in zip(LABELS, spans, strict=True) if span]


def _bodies(
    entry: Entry, as_prose: Callable[[str], str] = prose, as_item: Callable[[str], str] = item
) -> dict[str, str]:
    changes = [f"- `{offset_stamp(entry.created_at)}` — opened"]
    if outcome := entry.outcome:
        changes.append(as_item(_change(outcome)))
    return {
        QUESTION: as_prose(entry.question),
        OPTIONS: "\n".join(map(as_item, entry.options)) or NONE,
        ANSWER: as_prose(entry.final_answer or "") or NONE,
        RATIONALE: as_prose(entry.rationale or "") or NONE,
        CHANGES: "\n".join(changes),
    }


def _change(outcome: Outcome) -> str:
    answer = f' (final_answer="{outcome.final_answer}")' if outcome.status is Status.RESOLVED else ""
    return f"`{offset_stamp(outcome.at)}` — {outcome.status}{answer}"


def _with_bodies(text: str, entry: Entry, earlier: list[Entry]) -> str:
    new = _bodies(entry)
    # Spec Kitty writes the same sections without escaping them.
    written = [_bodies(state, with_lf, lambda line: f"- {with_lf(line)}") for state in (entry, *earlier)]
    written += [_bodies(state) for state in earlier]
    text = text if text.endswith("\n") else f"{text}\n"
    at = 0
    for number, heading in enumerate(HEADINGS):
        known = {new[heading], NONE, new[CHANGES].partition("\n")[0], *(old[heading] for old in written)}
        start = text.find(f"\n{heading}\n", at)
        if start < 0:
            text += f"\n{heading}\n\n{new[heading]}\n" if heading in (ANSWER, RATIONALE, CHANGES) else ""
            continue
        start += len(heading) + 1
        found = _find_body(text, start, known, HEADINGS[number + 1 :])
        if heading in (QUESTION, OPTIONS):
            at = found[1] if found else start
        else:
            before, after = (
                (text[: found[0]], text[found[1] :]) if found else (text[:start] + "\n\n", text[start:])
            )
            text, at = before + new[heading] + after, len(before) + len(new[heading])
    return text


def _find_body(text: str, start: int, known: set[str], later: Iterable[str]) -> tuple[int, int] | None:
    """Where the generated text of the section at `start` lies. That text may itself hold a heading."""
    ends = [end for heading in later if (end := text.find(f"\n{heading}\n", start)) >= 0]
    end = min(ends, default=len(text))
    places = [(at + 1, -len(body)) for body in known if 0 <= (at := text.find(f"\n{body}\n", start)) <= end]
    if not places:
        return None
    at, negative_length = min(places)
    return at, at - negative_length
