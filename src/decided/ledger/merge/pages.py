"""Merging a decision's page: one side's state, with both sides' edits and additions."""

import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from difflib import SequenceMatcher
from functools import partial
from typing import Any, NamedTuple

import msgspec

from decided.core.details import Details
from decided.ledger.formats import page_reader, page_writer
from decided.ledger.formats.page_reader import ANSWER, HEADINGS, NONE, RATIONALE
from decided.ledger.merge.records import merge_objects

# A line with the blank lines before it, or a whole fenced block, which must not share its end with another.
_PIECE = re.compile(r"(?ms)\n*+(?:^(`{3,}|~{3,})(?:[^\n]*+\n){1,500}?\1[^\n]*+\n?|[^\n]++\n?)")


class _Edit(NamedTuple):
    start: int
    end: int
    side: int
    pieces: list[str]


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
        adapt = partial(_label_losing_text, _state(loser)[0] if has_outcome and closed_otherwise else None)
        # Merge with no base, or the losing answer would look like an edit of the winning one.
        common = None if has_outcome and closed_otherwise else old.get(heading)
        body = _merge_prose(common, kept.get(heading, ""), other.get(heading, ""), adapt)
        merged.append(f"{heading}\n{body}" if heading else body)
    details = merge_objects(*(_details(text) for text in (base or "", ours, theirs)))
    return page_writer.with_details("\n".join(merged), msgspec.convert(details, Details))


def _bullets(base: dict[str, str], winner: dict[str, str], loser: dict[str, str]) -> dict[str, str]:
    """Take the winner's bullets, plus the loser's corrections to any that are not about a rival outcome."""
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


def _label_losing_text(status: str | None, text: str) -> str:
    """Label the losing side's text with its state. It is kept, since it may be a person's note."""
    text = text.replace(f"\n{NONE}\n", "")
    return f"\n_On a merged branch, where it was {status}:_\n{text}" if status and text.strip() else text


def _details(text: str) -> dict[str, Any]:
    shown = msgspec.json.decode(msgspec.json.encode(page_reader.details(text)))
    return {key: value for key, value in shown.items() if value}


def _merge_prose(base: str | None, first: str, second: str, adapt: Callable[[str], str]) -> str:
    """Merge two texts. Where both changed one place, `adapt` is applied to the text from `second`.

    With no base, the lines that the two share are used as one.
    """
    sides = _pieces(first), _pieces(second)
    old = _shared(*sides) if base is None else _pieces(base)
    edits = sorted(edit for number, side in enumerate(sides) for edit in _edits(old, side, number))
    merged, at = [], 0
    for group in _overlapping(edits):
        start, end = group[0].start, max(edit.end for edit in group)
        mine, other = (_applied(old, start, end, [edit for edit in group if edit.side == n]) for n in (0, 1))
        if len({edit.side for edit in group}) == 1:
            mine = other if group[0].side else mine
        elif mine != other:
            was = old[start:end]
            mine = [piece for piece in mine if piece in other or piece not in was]
            mine.append(adapt("".join(piece for piece in other if piece not in was)))
        merged += [*old[at:start], *mine]
        at = end
    return "".join([*merged, *old[at:]])


def _pieces(text: str) -> list[str]:
    return [found[0] if found[0].endswith("\n") else f"{found[0]}\n" for found in _PIECE.finditer(text)]


def _shared(first: list[str], second: list[str]) -> list[str]:
    blocks = SequenceMatcher(None, first, second).get_matching_blocks()
    return [piece for start, _, size in blocks for piece in first[start : start + size]]


def _edits(old: list[str], new: list[str], side: int) -> Iterator[_Edit]:
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            yield _Edit(start, end, side, new[new_start:new_end])


def _overlapping(edits: list[_Edit]) -> list[list[_Edit]]:
    """Group the edits that overlap or that insert at the same place."""
    groups: list[list[_Edit]] = []
    for edit in edits:
        if groups and any(edit.start < other.end or edit[:2] == other[:2] for other in groups[-1]):
            groups[-1].append(edit)
        else:
            groups.append([edit])
    return groups


def _applied(old: list[str], start: int, end: int, edits: list[_Edit]) -> list[str]:
    result = []
    for edit in edits:
        result += [*old[start : edit.start], *edit.pieces]
        start = edit.end
    return result + old[start:end]
