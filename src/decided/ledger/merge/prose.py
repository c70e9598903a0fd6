"""A three-way merge of Markdown that never stops: where both sides changed one place, both texts stay."""

import re
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

# A line with the blank lines before it, or a whole fenced block, which must not share its end with another.
_PIECE = re.compile(r"(?ms)\n*+(?:^(`{3,}|~{3,})(?:[^\n]*+\n){1,500}?\1[^\n]*+\n?|[^\n]++\n?)")


class _Edit(NamedTuple):
    start: int
    end: int
    side: int
    pieces: list[str]


def merge(base: str | None, first: str, second: str, adapt: Callable[[str], str]) -> str:
    """Merge two texts. Where both changed one place, `adapt` is applied to the text from `second`.

    With no base, the lines that the two share are used as one.
    """
    sides = _pieces(first), _pieces(second)
    old = _shared(*sides) if base is None else _pieces(base)
    edits = sorted(edit for number, side in enumerate(sides) for edit in _edits(old, side, number))
    merged, at = [], 0
    for group in _touching(edits):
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


def _touching(edits: list[_Edit]) -> list[list[_Edit]]:
    """Edits that overlap, or insert at one place."""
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
