"""Writing a decision's page, and keeping what people have added to it.

People add to a page, so it is edited in place: only the text that a ledger program wrote is replaced,
also where a formatter has since changed its look.
"""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import quote

from msgspec.structs import replace

from decided.core.details import DETAIL_FIELDS, Details
from decided.core.fold import Record
from decided.core.ledger import Ledger
from decided.core.markdown import code, item, prose, unformatted
from decided.core.model import Entry, Outcome, Status
from decided.core.text import with_lf
from decided.core.times import offset_stamp
from decided.ledger.formats import page_reader
from decided.ledger.formats.page_reader import (
    ANSWER,
    CHANGES,
    HEADINGS,
    LABELS,
    NONE,
    OPTIONS,
    QUESTION,
    RATIONALE,
)

_NOTICE_START = "No longer current"
_NOTICE = rf"(?m)^> (?:\*\*|__){_NOTICE_START}\b.*+(?:\n>.*+)*+\n*+"
_TITLE = r"(?m)^# Decision Moment .*+\n*+"


def as_shown(entry: Entry, details: Details) -> Entry:
    """The entry with the rationale that `amend` added, if it has none of its own."""
    return entry if entry.rationale else replace(entry, rationale=details.added_rationale)


def refresh(text: str, record: Record, had: Details, details: Details, earlier: Iterable[Entry] = ()) -> str:
    """The page brought up to date. `had` are the details that it was written with.

    `earlier` gives past states that have no event, but whose text may still be on the page.
    """
    entry, shown = as_shown(record.entry, details), page_reader.facts(text)
    if not page_reader.bullets(text):
        return _render(entry, details) + (f"\n## Notes\n\n{text.strip()}\n" if text.strip() else "")
    # The sections of a page that has the right state may have been reworded, and are left as they are.
    lacks_rationale = entry != record.entry and (
        had.added_rationales != details.added_rationales or not page_reader.section(text, RATIONALE)
    )
    if shown.status != entry.status or shown.resolved_at not in (entry.resolved_at, None) or lacks_rationale:
        text = with_outcome(text, replace(record, entry=entry), [as_shown(each, had) for each in earlier])
    return with_bullets(text, _entry_bullets(entry) | _detail_bullets(details))


def with_details(text: str, details: Details) -> str:
    return with_bullets(text, page_reader.bullets(text) | _detail_bullets(details))


def with_bullets(text: str, bullets: dict[str, str]) -> str:
    lines = page_reader.header(text)
    first = next(number for number, line in enumerate(lines) if page_reader.bullet(line))
    theirs = [line for line in lines[first:] if not page_reader.bullet(line)]
    return "".join([*lines[:first], *_lines(bullets), *theirs]) + text[sum(map(len, lines)) :]


def with_outcome(text: str, record: Record, earlier: Iterable[Entry] = ()) -> str:
    """The page with the record's answer, rationale and change log in the place of any earlier ones."""
    entry = record.entry
    earlier = [*earlier, *(entry.closed(outcome) for outcome in record.outcomes)]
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
            # An answer that was typed beside "(none)" must not show twice, or beside it.
            if heading == ANSWER and (spare := _find_body(text, at, {new[ANSWER], NONE}, HEADINGS[3:])):
                text = text[: spare[0]].rstrip("\n") + text[spare[1] :]
    return text


def with_notice(text: str, ledger: Ledger, decision_id: str, *, loose: bool) -> str:
    """The page with a notice under its title, if the decision has been replaced.

    In a loose mission the notice is the same whatever replaced the decision, so that two branches which both
    replace it make the same change, and git merges them with no driver.
    """
    if ledger.successor(decision_id) is None:
        return text
    command = code(f"decided show {decision_id}")
    look = f"To see what holds now, run {command} or search [this folder](./) for that id."
    notice = f"> **{_NOTICE_START}.** {look if loose else _what_ended(ledger, decision_id)}\n\n"
    text = re.sub(_NOTICE, "", text)
    return re.sub(_TITLE, lambda title: f"{title[0].rstrip()}\n\n{notice}", text, count=1)


def _render(entry: Entry, details: Details) -> str:
    bullets = _lines(_entry_bullets(entry) | _detail_bullets(details))
    sections = [f"\n{heading}\n\n{body}\n" for heading, body in _bodies(as_shown(entry, details)).items()]
    return "".join([f"# Decision Moment {code(entry.decision_id)}\n\n", *bullets, *sections])


def _lines(bullets: dict[str, str]) -> list[str]:
    return [f"- **{label}:** {bullets[label]}\n" for label in LABELS if bullets.get(label)]


def _entry_bullets(entry: Entry) -> dict[str, str]:
    values = {
        "Mission": entry.mission_slug,
        "Origin flow": entry.origin_flow,
        "Step id": entry.step_id,
        "Slot key": entry.slot_key,
        "Input key": entry.input_key,
        "Status": entry.status,
        "Created": offset_stamp(entry.created_at),
        "Resolved": offset_stamp(entry.resolved_at) if entry.resolved_at else None,
        "Resolved by": entry.resolved_by,
        "Opened by": entry.opened_by,
        "Other answer": str(entry.other_answer).lower(),
        "Supersedes": entry.supersedes,
    }
    return {label: _spans([value]) for label, value in values.items()}


def _detail_bullets(details: Details) -> dict[str, str]:
    values = {each.label: getattr(details, name) for name, each in DETAIL_FIELDS.items() if each.label}
    return {label: _spans(value if isinstance(value, tuple) else [value]) for label, value in values.items()}


def _spans(values: Iterable[object]) -> str:
    return ", ".join(dict.fromkeys(code(str(value)) for value in values if value and str(value)))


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


def _find_body(text: str, start: int, known: set[str], later: Iterable[str]) -> tuple[int, int] | None:
    """Where the generated text of the section at `start` lies. That text may itself hold a heading."""
    ends = [end for heading in later if (end := text.find(f"\n{heading}\n", start)) >= 0]
    end = min(ends, default=len(text))
    places = [(at + 1, -len(body)) for body in known if 0 <= (at := text.find(f"\n{body}\n", start)) <= end]
    places += [(start + at, at - to) for at, to in _reformatted(text[start:end], known)]
    if not places:
        return None
    at, negative_length = min(places)
    return at, at - negative_length


def _reformatted(section: str, bodies: set[str]) -> Iterator[tuple[int, int]]:
    """For each body, the first run of lines that is the same but for its formatting."""
    # These map a position in the unformatted text to the start or end of its line in the real text.
    starts, ends, pieces, length = {}, {}, [], 0
    for line in re.finditer(".+", section):
        if piece := unformatted(line[0]):
            starts[length], ends[length + len(piece)] = line.span()
            pieces.append(piece)
            length += len(piece)
    whole = "".join(pieces)
    for wanted in filter(None, map(unformatted, bodies)):
        fitting = (at for at in starts if at + len(wanted) in ends and whole.startswith(wanted, at))
        if (at := next(fitting, None)) is not None:
            yield starts[at], ends[at + len(wanted)]


def _what_ended(ledger: Ledger, decision_id: str) -> str:
    new = ledger.superseded_by(decision_id) or ""
    named = code(new)
    if holder := ledger.holder_of(new):
        folder = posixpath.dirname(ledger.decision(decision_id).path)
        named = f"[{named}]({quote(posixpath.relpath(holder.decision(new).path, folder))})"
    if ledger.details(new).reopened_because:
        return f"It was reopened as {named}."
    return f"It was {'withdrawn in' if ledger.is_withdrawn(decision_id) else 'superseded by'} {named}."
