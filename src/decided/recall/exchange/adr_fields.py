"""An ADR's status, date and links, wherever its template puts them."""

import re
from collections.abc import Iterator
from itertools import pairwise

from decided.recall.exchange.outline import Outline

_SUPERSEDE = r"super[ -]?[sc]ee?d(?:e[sd]?|ing)"
_LINK = re.compile(
    rf"(?i)\b(?:(?P<by>(?:{_SUPERSEDE}|replaced)[ _-]?by)|{_SUPERSEDE}(?<![dD])|replaces)\b"
    r"[*_: ]*+(?P<targets>.*?)"
    rf"(?=\b(?:{_SUPERSEDE}|replace[sd]|amend|relate|refine|clarif)|$)"
    r"(?![^\[\]]*+\]|[^()]*+\))"
)
_NAMED = re.compile(r"[\s>*+-]*+[*_]*+([A-Za-z][\w -]{1,24}?)[*_]*+ ?:[*_]*+[ \t]*+(.*)")
_LINK_SECTIONS = ("links", "more information", "related", "related decisions", "references")


def fields(outline: Outline) -> dict[str, str]:
    """From front matter, from bullets, lines or a table below the title, and from sections of their own."""
    found = {}
    for section in outline.sections[1:]:
        if section.name in ("status", "date", "deciders", "supersedes") or section.name.endswith(" by"):
            found[section.name] = section.body.strip()
        elif section.level > 1 and (named := _NAMED.fullmatch(section.title)):
            found.setdefault(named[1].lower(), f"{named[2]}\n{section.body}".strip())
    for name, value in _in_preamble(outline):
        found.setdefault(name.lower().replace("-", " "), value)
    for name, value in outline.front_matter.items():
        listed = value if isinstance(value, list) else [value]
        if text := ", ".join(each for each in listed if isinstance(each, str)):
            found[re.sub("[-_]", " ", name)] = text
    return found


def links(outline: Outline, found: dict[str, str]) -> Iterator[tuple[bool, str]]:
    """Each link's target, and whether that target is the newer decision."""
    texts = [f"{name} {' '.join(value.split())}" for name, value in found.items() if name != "status"]
    lines = [line for line in texts if _LINK.match(line[:2000])] + re.split(
        r"(?<!by)\n", found.get("status", "")
    )
    # Elsewhere a link must open its line: prose may well say that something replaces something else.
    bodies = [
        *_preamble(outline),
        *(section.body for name in _LINK_SECTIONS for section in outline.under(name)),
    ]
    lines += [
        line for body in bodies for line in body.split("\n") if _LINK.match(line[:2000].lstrip(" \t>*+-_"))
    ]
    for line in lines:
        for link in _LINK.finditer(line[:2000].replace("\n", " ")):
            for target in _targets(link["targets"]):
                yield bool(link["by"]), target


def _targets(text: str) -> list[str]:
    """File names without their folder and ending, or else numbers."""
    names = re.findall(r"([^/\s()\[\]]+)\.md\b", text)
    rest = re.sub(r"\[[^\]]*\]\([^)]*\.md[^)]*\)|\S+\.md\b|\]\([^)]*\)|\d{4}-\d\d-\d\d", " ", text)
    return names + re.findall(r"(?i)(?:^|ADR[ #_-]*|[,#\[&]\s*|and\s+)(\d+(?:-[a-z][\w-]*)?)", rest.strip())


def _preamble(outline: Outline) -> list[str]:
    return [section.body for section in outline.sections[:2]] + [s.body for s in outline.under("metadata")]


def _in_preamble(outline: Outline) -> Iterator[tuple[str, str]]:
    for body in _preamble(outline):
        lines = body.split("\n")
        rows = [
            [cell.strip("*_: ") for cell in line.strip().strip("|").split("|")]
            for line in lines
            if "|" in line
        ]
        rows = [row for row in rows if "".join(row).strip("-")]
        for head, row in pairwise(rows[:2]):  # A table with its names across the top.
            if {"status", "date"} <= {cell.lower() for cell in head} or (len(head) != 2 and len(rows) == 2):
                yield from zip(head, row, strict=False)
        yield from ((row[0], row[1]) for row in rows if len(row) == 2)
        yield from ((named[1], named[2]) for line in lines if (named := _NAMED.fullmatch(line[:2000])))
