"""Giving a decision once when a home repeats it, as a summary or a second file does."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from decided.catalogue.written import WrittenDecision

_FILLERS = frozenset(
    {"a", "an", "the", "is", "are", "of", "on", "in", "to", "for", "with", "and", "use", "we"}
)
_NEGATIONS = r"(?i)\b(?:no|not|never|without|none|cannot|\w++(?<=n)'t)\b"
_NUMBERS = r"(?i)\d+|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|once|twice)\b"
_COMMONEST = 50
"""A word that this many decisions have finds no more of them, which keeps the time linear."""
_ALIKE, _ALIKE_IN_A_DIGEST = 0.8, 0.6
_FEWEST_SHARED = 3


class _Wording(NamedTuple):
    item: WrittenDecision
    stems: frozenset[str]
    names: frozenset[str]
    """The stems of words with a capital inside a sentence, such as products' names."""
    facts: tuple[frozenset[str], int]
    """Its numbers, and how many negations it has."""


def without_repeats(found: list[WrittenDecision]) -> list[WrittenDecision]:
    """Keep the fullest copy of each decision. Two that differ in a number or a negation are both kept."""
    kept: list[_Wording] = []
    having: dict[str, list[int]] = defaultdict(list)
    linked = {key for item in found if item.supersedes for key in (item.key, *item.supersedes)}
    for item in sorted(
        found, key=lambda each: (_is_in_a_digest(each), -len(f"{each.answer}{each.rationale}"))
    ):
        wording = _wording(item)
        near = Counter(index for stem in sorted(wording.stems) for index in having[stem]).most_common(5)
        if item.key in linked or not any(_repeats(wording, kept[index]) for index, _ in near):
            for stem in wording.stems:
                having[stem] += [len(kept)] if len(having[stem]) < _COMMONEST else []
            kept.append(wording)
    unique = sorted((each.item for each in kept), key=lambda item: (item.path, item.line))
    keys: set[str] = set()
    for item in unique:  # Two entries may have one heading, and each needs a key of its own.
        item.variant = item.answer if item.key in keys else item.variant
        keys.add(item.key)
    return unique


def _is_in_a_digest(item: WrittenDecision) -> bool:
    """GSD's STATE.md and summaries retell, in other words, what its other files decide."""
    return item.source == "gsd" and item.path.lower().endswith(("state.md", "summary.md"))


def _wording(item: WrittenDecision) -> _Wording:
    answer = (item.answer or "")[:2000]
    text = answer if item.question in answer else f"{item.question}\n{answer}"
    stems = (
        word[:4] if word.isalpha() else word
        for word in re.findall(r"[^\W_]+", text.lower())
        if word not in _FILLERS
    )
    names = (word.lower()[:4] for word in re.findall(r"(?<=\w )[A-Z]\w+", text))
    facts = frozenset(re.findall(_NUMBERS, text.lower())), len(re.findall(_NEGATIONS, text))
    return _Wording(item, frozenset(stems), frozenset(names), facts)


def _repeats(copy: _Wording, original: _Wording) -> bool:
    if copy.facts != original.facts or copy.item.status is not original.item.status:
        return False
    if copy.item.path == original.item.path:
        are_numbered_apart = copy.item.number and original.item.number
        return copy.stems == original.stems and not are_numbered_apart
    shared, fewest = len(copy.stems & original.stems), min(len(copy.stems), len(original.stems))
    if copy.stems == original.stems:
        return True
    if shared < _FEWEST_SHARED or (copy.names - original.stems and original.names - copy.stems):
        return False
    if len(copy.stems - original.stems) == 1 == len(original.stems - copy.stems):
        return False  # One word in place of another is a different choice.
    return shared >= fewest * (_ALIKE_IN_A_DIGEST if _is_in_a_digest(copy.item) else _ALIKE)
