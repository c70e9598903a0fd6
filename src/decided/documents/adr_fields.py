"""An ADR's status, date and links, wherever its template puts them."""

import re
from collections.abc import Iterator

from decided.core.model import Status
from decided.documents.outline import Outline

_SUPERSEDE = r"super[ -]?[sc]ee?d(?:e[sd]?|ing)"
_LINK = re.compile(
    rf"(?i)\b(?:(?P<by>(?:{_SUPERSEDE}|replaced)(?: (?:on|in) [\w ,/-]{{1,20}}?)?[ _-]?by)"
    rf"|{_SUPERSEDE}(?<![dD])|replaces)\b[*_: ]*+(?P<targets>.*?)"
    rf"(?=\b(?:{_SUPERSEDE}|replace[sd]|amend|relate|refine|clarif|see\b)|$)(?![^\[\]]*+\]|[^()]*+\))"
)
_HEDGE = re.compile(r"(?i)(?:\bnot|n't|\bnever|\bpart(?:ial)?ly|\bin part|\bmay|\bwill|\bwould)(?: be)?\W*$")
_ABOUT_ITSELF = re.compile(r"(?i)\bthis (?:ADR|decision|record) (?:is |was |has been )?(?=super|replace)")
_NAMED = re.compile(r"[\W_]*+([A-Za-z][\w -]{1,24}?)[*_]*+ ?:[*_]*+[ \t]*+(.*)")
_LINK_SECTIONS = ("links", "more information", "related", "related decisions", "references")
_LONGEST_LINE = 2000
_STATUSES = {
    Status.RESOLVED: rf"accepted|approved|adopted|decided|implemented|active|done|final|agreed"
    rf"|in use|replaced|{_SUPERSEDE}",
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
    """The last of a history counts. No status means accepted, and one that is not known gives None."""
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


def links(outline: Outline, found: dict[str, str]) -> Iterator[tuple[bool, str]]:
    """Each link's target, and whether that target is the newer decision."""
    bodies = [
        *_preamble(outline),
        *(section.body for name in _LINK_SECTIONS for section in outline.under(name)),
    ]
    named = [f"{name} {' '.join(value.split())}" for name, value in found.items()]
    # Outside the status, a link must open its line or be about this record.
    lines = [
        line for line in (*named, *_lines(*bodies)) if _LINK.match(line[:_LONGEST_LINE].lstrip(" \t>*+-_"))
    ]
    lines += _lines(found.get("status", ""))
    for line in _lines(*(section.body for section in outline.sections)):
        if about := _ABOUT_ITSELF.search(line):  # A link's text may hold a full stop, as "1. Title" does.
            lines.append(re.split(r"(?<!\d)\. ", line[about.end() :])[0])
    for line in lines:
        for link in _LINK.finditer(line[:_LONGEST_LINE]):
            if not _HEDGE.search(line[: link.start()]) and not re.match(
                r"(?i)\W*(?:none|n/a|nothing)\b", link["targets"]
            ):
                yield from ((bool(link["by"]), target) for target in _targets(link["targets"]))


def _lines(*texts: str) -> list[str]:
    """A line that ends in a colon or "by" takes the list, or the line, that follows it."""
    introduced = r"(?m)(?<=[:y])[*_]*\n++((?:[ \t]*+[-*+] (?:\[|ADR|\d).*\n?)++|(?<=by\n).*)"
    joined = (re.sub(introduced, lambda it: f" {', '.join(it[1].splitlines())}\n", text) for text in texts)
    return [line for text in joined for line in text.split("\n")]


def _targets(text: str) -> list[str]:
    """Paths of Markdown files, or else numbers."""
    paths = re.findall(r"[^\s()\[\]]++(?<=\.md)|[^\s()\[\]#]+\.md(?=[#.,])", text)
    rest = re.sub(r"\[[^\]]*\]\([^)]*\.md[^)]*\)|\S+\.md\b|\]\([^)]*\)|\d{4}-\d\d-\d\d", " ", text)
    return paths + re.findall(
        r"(?i)(?:^|ADR[ #_-]*|[,#\[&][\s*-]*|and\s+)(\d+(?:-[a-z][\w-]*)?)", rest.strip(" *-")
    )


def _preamble(outline: Outline) -> list[str]:
    return [section.body for section in outline.sections[:2]] + [s.body for s in outline.under("metadata")]


def _in_preamble(outline: Outline) -> Iterator[tuple[str, str]]:
    for body in _preamble(outline):
        rows = table_rows(body)
        # A table may have its names across the top.
        if len(rows) > 1 and ({"status", "date"} <= set(map(str.lower, rows[0])) or len(rows[0]) != 2):
            yield from zip(rows[0], rows[1], strict=False)
        yield from ((row[0], row[1]) for row in rows if len(row) == 2)
        parts = (part for line in body.split("\n") for part in re.split(" [|·] ", line[:_LONGEST_LINE]))
        yield from ((named[1], named[2]) for part in parts if (named := _NAMED.fullmatch(part)))


def table_rows(body: str) -> list[list[str]]:
    lines = (line.strip().strip("|") for line in body.split("\n") if "|" in line)
    return [
        row for line in lines if "".join(row := [cell.strip("*_: ") for cell in line.split("|")]).strip("-")
    ]
