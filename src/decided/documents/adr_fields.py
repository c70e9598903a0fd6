"""An ADR's status, date and other fields, wherever its template puts them."""

import re
from collections.abc import Iterator

from decided.core.model import Status
from decided.documents.outline import Outline

SUPERSEDE = r"super[ -]?[sc]ee?d(?:e[sd]?|ing)"
_NAMED = re.compile(r"[\W_]*+([A-Za-z][\w -]{1,24}?)[*_]*+ ?:[*_]*+[ \t]*+(.*)")
LONGEST_LINE = 2000
_STATUSES = {
    Status.RESOLVED: rf"accepted|approved|adopted|decided|implemented|active|done|final|agreed"
    rf"|in use|replaced|{SUPERSEDE}",
    # A record "on hold" is not deferred, since it would then fail the gate for want of a marker.
    Status.OPEN: "propos(?:ed|al)|draft|open|pending|wip|rfc|(?:under |in )?(?:review|discussion)"
    "|on hold|deferred",
    Status.CANCELED: "rejected|declined|withdrawn|abandoned|deprecated|obsolete|cancell?ed",
}


def fields(outline: Outline) -> dict[str, str]:
    """From front matter, from bullets, lines or a table below the title, and from sections of their own."""
    found: dict[str, str] = {}
    for section in outline.sections[1:]:
        if re.fullmatch(r"(?:\w+ )?(?:status|date)|title|deciders|supersedes|\w+ by", section.name):
            found.setdefault(section.name, section.body.strip())
        elif section.level > 1 and (named := _NAMED.fullmatch(section.title)):
            found.setdefault(named[1].lower(), f"{named[2]}\n{section.body}".strip())
    for name, value in _in_preamble(outline):
        found.setdefault(name.lower().replace("-", " "), value)
    for name, value in outline.front_matter.items():
        listed = value if isinstance(value, list) else [value]
        if text := ", ".join(each for each in listed if isinstance(each, str)):
            found[re.sub("[-_]", " ", name)] = text
    return {
        re.sub(r"^(?:current|decision|adr) (?=status$|date$)", "", name): text for name, text in found.items()
    }


def status(written: str) -> Status | None:
    """The state that a status field names, or None if its words are not known.

    Of several lines, the last counts. An empty field means accepted.
    """
    written = re.sub(r"~~.*?~~|(?m:^[\s*+-]*\[ \].*)|\[[xX]\]", "", written)
    # A link to an older record, on a line of its own, says nothing of this one's state.
    lines = [
        line
        for line in written.split("\n")
        if not re.match(r"(?i)\W*(?:super.?[sc]ee?des|replaces|amend)", line)
    ]
    for line in reversed(lines):
        for state, words in _STATUSES.items():
            if re.match(rf"(?i)[\W\d_]*(?:{words})(?![a-z])", line):
                return state
    return None if re.search(r"[^\W_]", "".join(lines)) else Status.RESOLVED


def says_superseded(written: str) -> bool:
    return re.search(r"(?im)^\W*(?:super.?[sc]ee?ded|replaced)", written) is not None


def preamble(outline: Outline) -> list[str]:
    return [section.body for section in outline.sections[:2]] + [s.body for s in outline.under("metadata")]


def _in_preamble(outline: Outline) -> Iterator[tuple[str, str]]:
    for body in preamble(outline):
        rows = table_rows(body)
        # A table may have its names across the top.
        if len(rows) > 1 and ({"status", "date"} <= set(map(str.lower, rows[0])) or len(rows[0]) != 2):
            yield from zip(rows[0], rows[1], strict=False)
        yield from ((row[0], row[1]) for row in rows if len(row) == 2)
        parts = (part for line in body.split("\n") for part in re.split(" [|·] ", line[:LONGEST_LINE]))
        yield from ((named[1], named[2]) for part in parts if (named := _NAMED.fullmatch(part)))


def table_rows(body: str) -> list[list[str]]:
    lines = (line.strip().strip("|") for line in body.split("\n") if "|" in line)
    return [
        row for line in lines if "".join(row := [cell.strip("*_: ") for cell in line.split("|")]).strip("-")
    ]
