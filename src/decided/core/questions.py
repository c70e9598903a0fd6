"""Telling when two decisions are about one question, whatever their keys."""

import re
import unicodedata
from collections.abc import Iterator

from decided.core.ledger import Ledger
from decided.core.model import RECORDED, Entry, Status
from decided.core.paths import base, concerns, included

_MEANINGFUL = (
    r"[^\W_\u0e00-\u17ff\u3000-\U0003ffff]+",  # A word. Thai and East Asian scripts go by character.
    r"(?<=\d)[.,:-](?=\d)",  # 1.5, 10:30
    r"(?<![a-z\d.-])(?:-+(?=[a-z\d.])|\.+(?=[a-z\d/]))",  # -1, --force, .env, ../lib
    r"!(?==)|(?<!\w)!(?=[a-z])",  # !=, !important
    r"(?<![a-z\d][\"'`])(?<=[\"'`])[^\w\s\"'`]{1,3}(?=[\"'`])",  # Punctuation that is itself quoted.
    r"[#%&*@/\\_\[\]{}]",  # Unicode counts these as punctuation.
)


def wording(question: str) -> list[str]:
    """Return the words and symbols, without case or punctuation. `C++` is not `C`, nor is `1.5` `15`."""
    text = unicodedata.normalize("NFKC", question).casefold()
    text = re.sub(r"(?<=[a-z])['\u2019](?=[a-z])", "", text)
    return [
        meaningful or character
        for meaningful, character in re.findall(rf"({'|'.join(_MEANINGFUL)})|([^\s`])", text)
        if meaningful or not unicodedata.category(character).startswith("P")
    ]


def short_key(entry: Entry) -> str | None:
    """The key that `open --key` or `record --key` gave. The two verbs store it under different slot keys."""
    slots = RECORDED + entry.input_key, f"{entry.origin_flow}.{entry.input_key}"
    return entry.input_key if entry.slot_key in slots else None


def is_same_question(one: Entry, other: Entry) -> bool:
    """Whether they have the same words, or one was opened and the other recorded under one short key."""
    if one.origin is not other.origin and short_key(one) and short_key(one) == short_key(other):
        return True
    return wording(one.question) == wording(other.question)


def waiting_or_standing(ledger: Ledger, decision_id: str) -> str | None:
    """The id that now holds this decision's question in its mission, unless nothing does."""
    current = ledger.current(decision_id)
    holds = ledger.is_current(current) and ledger[current].entry.status is not Status.CANCELED
    return current if holds else None


def asked_twice(ledger: Ledger) -> Iterator[tuple[Entry, Entry]]:
    """Yield each answer with another decision, answered or waiting, that has its question under another key.

    Documents repeat their headings, and one question may be answered apart for different files.
    """
    groups: dict[object, list[Entry]] = {}
    for entry in (record.entry for record in ledger.records()):
        if not ledger.is_imported(entry.decision_id):
            for subject in filter(None, (tuple(wording(entry.question)), short_key(entry))):
                groups.setdefault(subject, []).append(entry)
    reported: set[str] = set()
    for group in (each for each in groups.values() if len(each) > 1):
        held = [(entry, now) for entry in group if (now := waiting_or_standing(ledger, entry.decision_id))]
        held.sort(key=lambda it: (ledger[it[1]].entry.status.progress, ledger[it[1]].entry.created_at))
        if not held or ledger[held[-1][1]].entry.status is not Status.RESOLVED:
            continue
        asked, answer = held.pop()
        family = set(ledger.family(answer))
        for entry, other in held:
            is_apart = _have_other_files(ledger.details(answer).files, ledger.details(other).files)
            if (
                other not in family
                and other not in reported
                and is_same_question(asked, entry)
                and not is_apart
            ):
                reported.add(other)
                yield ledger[answer].entry, ledger[other].entry


def _have_other_files(ours: tuple[str, ...], theirs: tuple[str, ...]) -> bool:
    pairs = [(one, other) for one in included(ours) for other in included(theirs)]
    return bool(pairs) and not any(concerns(a, base(b)) or concerns(b, base(a)) for a, b in pairs)
