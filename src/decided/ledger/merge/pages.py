"""Merging a decision's Markdown page: one side's state, with both sides' edits and additions."""

from datetime import UTC, datetime
from functools import partial
from typing import Any

import msgspec

from decided.core.details import Details
from decided.ledger.formats import page_reader, page_writer
from decided.ledger.formats.page_reader import ANSWER, HEADINGS, NONE, RATIONALE
from decided.ledger.merge import prose
from decided.ledger.merge.values import merge_objects


def merge(base: str | None, ours: str, theirs: str) -> str:
    """Merge three versions of a page. If both sides changed its state, the further state wins."""
    base = base if base and page_reader.bullets(base) else None
    winner, loser = sorted(
        (ours, theirs), key=lambda text: (_state(text) == _state(base or ""), _precedence(text))
    )
    bullets = _bullets(*(page_reader.bullets(text) for text in (base or "", winner, loser)))
    old, kept, other = (
        page_reader.sections(text and page_writer.with_bullets(text, bullets))
        for text in (base or "", winner, loser)
    )
    closed_otherwise = _state(loser) not in (_state(winner), _state(base or ""))
    merged = []
    for heading in (heading for heading in ("", *HEADINGS) if heading in kept or heading in other):
        has_outcome = heading in (ANSWER, RATIONALE)
        adapt = partial(_set_apart, _state(loser)[0] if has_outcome and closed_otherwise else None)
        # Merge with no base, or the losing answer would look like an edit of the winning one.
        common = None if has_outcome and closed_otherwise else old.get(heading)
        body = prose.merge(common, kept.get(heading, ""), other.get(heading, ""), adapt)
        merged.append(f"{heading}\n{body}" if heading else body)
    details = merge_objects(*(_details(text) for text in (base or "", ours, theirs)))
    return page_writer.with_details("\n".join(merged), msgspec.convert(details, Details))


def _bullets(base: dict[str, str], winner: dict[str, str], loser: dict[str, str]) -> dict[str, str]:
    """The winner's bullets, with the loser's corrections to those that do not tell the outcome."""
    of_outcome = ("Status", "Resolved", "Resolved by", "Other answer")
    same_outcome = all(winner.get(label) == loser.get(label) for label in of_outcome[:2])
    return winner | {
        label: value
        for label, value in loser.items()
        if base and winner.get(label) == base.get(label) and (same_outcome or label not in of_outcome)
    }


def _state(text: str) -> tuple[str | None, datetime | None]:
    shown = page_reader.facts(text)
    return shown.status, shown.resolved_at


def _precedence(text: str) -> tuple[int, datetime, str]:
    return -page_reader.progress(text), _state(text)[1] or datetime.max.replace(tzinfo=UTC), text


def _set_apart(status: str | None, text: str) -> str:
    """Keep the losing side's text, labelled with its state.

    It may be a person's note, so must not be lost.
    """
    text = text.replace(f"\n{NONE}\n", "")
    return f"\n_On a merged branch, where it was {status}:_\n{text}" if status and text.strip() else text


def _details(text: str) -> dict[str, Any]:
    shown = msgspec.json.decode(msgspec.json.encode(page_reader.details(text)))
    return {key: value for key, value in shown.items() if value}
