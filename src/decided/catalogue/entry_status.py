"""The status and the date of the entries in one page, and which of them supersede which."""

import re
from collections.abc import Iterator, Mapping

from decided.catalogue.fields import state_of, supersessions_in, why_not_in_force
from decided.catalogue.topics import IDENTIFIER, Topic
from decided.catalogue.vocabulary import Term
from decided.catalogue.written import WrittenDecision, time_in
from decided.core.model import Status

_NO_LONGER_HOLDS = (
    r"(?i)^\W*~~|[(\[\u2014] ?(?:superseded|withdrawn|rejected|reverted|obsolete)\b"
    r"|^\W*(?:superseded|withdrawn|rejected)\b|\bsuperseded:"
)
_ENDED_IN_PLACE = r"~~[^~]*~~\W*$|\W*SUPERSEDED|\*\*[^*]++\*\*[ *_]*+\(Superseded(?: by|\)| \W)"


def apply(found: list[WrittenDecision], topic: Topic, stated: str) -> None:
    """Give a topic's decisions their date and status. A heading such as `~~Queue~~` also ends them."""
    headings = [
        each.title for each in (topic.section, *reversed(topic.above)) if each.level > 1 or topic.title
    ]
    ended = next(filter(None, (re.search(_NO_LONGER_HOLDS, each) for each in headings[:2])), None)
    state = state_of(stated)
    dates = [part.text for part in topic.parts if part.term is Term.DATE] + headings + [stated]
    at = next(filter(None, map(time_in, dates)), None)
    for item in found:
        item.at = item.at or at
        if state in (Term.SUPERSEDED, Term.REJECTED):
            item.status, item.written_status = Status.CANCELED, why_not_in_force(state, stated)
        elif ended or re.match(_ENDED_IN_PLACE, item.answer or ""):
            words = ended[0] if ended else ""
            item.status = Status.CANCELED
            item.written_status = why_not_in_force(state_of(words), words) or "superseded"
        elif state is Term.PROPOSED:
            item.status, item.written_status = Status.OPEN, "proposed"


def link(found: list[WrittenDecision], texts: Mapping[int, str]) -> None:
    """Link the entries that supersede one another by number. One with no successor here stays canceled.

    `texts` has, by an entry's line, the text in which it may name another.
    """
    by_line = {item.line: item for item in found}
    links: dict[tuple[int, int], bool] = {}
    for lines, is_partial in _stated_links(found, texts):
        links[lines] = links.get(lines, False) or is_partial
    for (newer_line, older_line), is_partial in links.items():
        newer, older = by_line[newer_line], by_line[older_line]
        if older.written_status == "superseded" and (is_partial or newer.written_status != "rejected"):
            older.status, older.written_status = Status.RESOLVED, None if is_partial else "superseded"
        if not is_partial:
            newer.supersedes.append(older.key)
            if newer.status is Status.RESOLVED and older.status is Status.RESOLVED:
                older.written_status = "superseded"
    for item in found:
        if item.status is Status.CANCELED:
            item.rationale = f"No longer holds. It had decided: {item.answer}"


def _stated_links(
    found: list[WrittenDecision], texts: Mapping[int, str]
) -> Iterator[tuple[tuple[int, int], bool]]:
    """Yield the lines of the newer and the older entry, and whether the supersession is partial."""
    numbered = {_comparable(item.number): item for item in found if item.number}
    for item in found if numbered else ():
        for stated in (
            each for line in texts.get(item.line, "").split("\n") for each in supersessions_in(line)
        ):
            for number in _numbers_at_the_start(stated.targets):
                if (other := numbered.get(_comparable(number))) and other is not item:
                    newer, older = (other, item) if stated.target_is_newer else (item, other)
                    yield (newer.line, older.line), stated.is_partial


def _numbers_at_the_start(text: str) -> list[str]:
    """The labels with which a text starts, as in `D-3 and D-4`. A later number may be any quantity."""
    label = rf"(?:{IDENTIFIER}|\d++(?![\w-]| (?!and\b|in\b|for\b|on\b)[a-z]))"
    named = rf"(?i:(?:the |part of )?(?:decision|entry|row) )?[\[#*]*+{label}[\]*]*+"
    found = re.match(rf"{named}(?:(?:, | and |, and ){named})*", text)
    return re.findall(label, found[0]) if found else []


def _comparable(number: str) -> str:
    """A label in the form that all its spellings share: `D-01` and `D1`, or `ADR-7` and `7`."""
    return re.sub(r"^ADR|(?<!\d)0+(?=\d)|(?<!\d)[ -]", "", number.upper())
