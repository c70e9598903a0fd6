"""Which ADR supersedes which. A link counts whichever of the two records states it."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import NamedTuple

from decided.catalogue.adr_fields import LONGEST_LINE, preamble
from decided.catalogue.outline import Outline
from decided.catalogue.vocabulary import Term
from decided.catalogue.written import WrittenDecision, number_in

_SUPERSEDE = r"super[ -]?[sc]ee?d(?:e[sd]?|ing)"
_ENDING = r"\.(?:md|rst|adoc)"
_LINK = re.compile(
    rf"(?i)\b(?:(?P<by>(?:{_SUPERSEDE}|replaced)(?: (?:on|in) [\w ,/-]{{1,20}}?)?[ _-]?by)"
    rf"|{_SUPERSEDE}(?<![dD])|replaces)\b[*_: ]*+(?P<targets>.*?)"
    rf"(?=\b(?:{_SUPERSEDE}|replace[sd]|amend|relate|refine|clarif|see\b)|$)(?![^\[\]]*+\]|[^()]*+\))"
)


_HEDGE = re.compile(r"(?i)(?:\bnot|n't|\bnever|\bpart(?:ial)?ly|\bin part|\bmay|\bwill|\bwould)(?: be)?\W*$")


_ABOUT_ITSELF = re.compile(r"(?i)\bthis (?:ADR|decision|record) (?:is |was |has been )?(?=super|replace)")


INDEX_NAMES = ("readme", "index", "_index", "toc", "contents", "summary")


class Link(NamedTuple):
    record: WrittenDecision
    """The record that states the link."""
    target: str
    """The other record, as a path or a number."""
    target_is_newer: bool


def record_name(path: PurePath) -> str:
    """The file's name without its ending. For an index file in a numbered folder, that folder's name."""
    has_own_folder = path.stem.lower() in INDEX_NAMES and re.match(
        r"(?i)(?:adr[-_]?)?\d+(?:[-_ ]|$)", path.parent.name
    )
    return path.parent.name if has_own_folder else path.stem


def stated_in(record: WrittenDecision, outline: Outline, fields: dict[str, str]) -> Iterator[Link]:
    """The links that a record states as facts, and not as plans or denials."""
    for line in _lines_that_may_link(outline, fields):
        for link in _LINK.finditer(line[:LONGEST_LINE]):
            names_nothing = re.match(r"(?i)\W*(?:none|n/a|nothing)\b", link["targets"])
            if not names_nothing and not _HEDGE.search(line[: link.start()]):
                yield from (Link(record, target, bool(link["by"])) for target in _targets(link["targets"]))


def apply(records: list[WrittenDecision], links: list[Link]) -> None:
    """Add each link to the `supersedes` of its newer record."""
    by_path = {posixpath.normpath(record.path): record for record in records}
    by_name: dict[tuple[PurePath | None, str | int | None], WrittenDecision] = {}
    for record in records:
        name = record_name(PurePath(record.path)).lower()
        for key in (name, number_in(name)):
            by_name.setdefault((PurePath(record.path).parent, key), record)
            by_name.setdefault((None, key), record)
    # A record's own "supersedes" lines go first, since its first link sets its place in a chain.
    for record, target, target_is_newer in sorted(links, key=lambda link: link.target_is_newer):
        folder, name = PurePath(record.path).parent, record_name(PurePath(target))
        places = [(where, key) for key in (name.lower(), number_in(name) or "") for where in (folder, None)]
        other = by_path.get(posixpath.normpath(f"{folder.as_posix()}/{target}"))
        other = other or next((by_name[place] for place in places if place in by_name), None)
        if other is None and not target_is_newer:
            record.supersedes.append(f"adr-{name}")  # An earlier import may have brought it in.
        elif other is not None and other is not record:
            newer, older = (other, record) if target_is_newer else (record, other)
            newer.supersedes.append(older.key)


def _lines_that_may_link(outline: Outline, fields: dict[str, str]) -> list[str]:
    """Every line of the status. Elsewhere, a line that starts with a link or speaks of "this decision"."""
    sections = outline.with_term(Term.LINKS, Term.CONTEXT, Term.DECISION)
    bodies = [*preamble(outline), *(section.body for section in sections)]
    named = [f"{name} {' '.join(value.split())}" for name, value in fields.items()]
    lines = [
        line for line in (*named, *_lines(*bodies)) if _LINK.match(line[:LONGEST_LINE].lstrip(" \t>*+-_"))
    ]
    lines += _lines(fields.get("status", ""))
    for line in _lines(*(section.body for section in outline.sections)):
        if about := _ABOUT_ITSELF.search(line):  # A link's text may hold a full stop, as "1. Title" does.
            lines.append(re.split(r"(?<!\d)\. ", line[about.end() :])[0])
    return lines


def _lines(*texts: str) -> list[str]:
    """The lines of these texts. One that ends in a colon or "by" is joined to the list or line after it."""
    introduced = r"(?m)(?<=[:y])[*_]*\n++((?:[ \t]*+[-*+] (?:\[|ADR|\d).*\n?)++|(?<=by\n).*)"
    joined = (re.sub(introduced, lambda it: f" {', '.join(it[1].splitlines())}\n", text) for text in texts)
    return [line for text in joined for line in text.split("\n")]


def _targets(text: str) -> list[str]:
    """Paths of documents, or else numbers."""
    paths = [word for word in re.findall(r"[^\s()\[\]#`'\",]++", text) if re.search(rf"{_ENDING}\.?$", word)]
    rest = re.sub(
        rf"\[[^\]]*\]\([^)]*{_ENDING}[^)]*\)|\S+{_ENDING}\b|\]\([^)]*\)|\d{{4}}-\d\d-\d\d", " ", text
    )
    numbers = re.findall(
        r"(?i)(?:^|ADR[ #_-]*|[,#\[&][\s*-]*|and\s+)(\d+(?:-[a-z][\w-]*)?)", rest.strip(" *-")
    )
    return [path.removesuffix(".") for path in paths] + numbers
