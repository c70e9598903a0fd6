"""An ADR's status, date and other fields, wherever its template puts them."""

import re
from collections.abc import Iterator

from decided.catalogue.outline import Outline, table_rows
from decided.catalogue.vocabulary import Term, exact_term, plain

LONGEST_LINE = 2000
_NAMED = re.compile(r"[\W_]*+([^\W\d_][\w -]{1,24}?)(?:[*_]*+ ?[:\uff1a][*_:]*+|\*\* )[ \t]*+(.*)")
_FIELDS = (Term.TITLE, Term.STATUS, Term.DATE, Term.DECIDERS)


def fields(outline: Outline) -> dict[str, str]:
    """A record's fields by name, such as `status`. A known field has its English name, whatever the language.

    They come from front matter, from sections of their own, and from lines or a table below the title.
    """
    found: dict[str, str] = {}
    for name, value in (*_in_front_matter(outline), *_in_sections(outline), *_in_preamble(outline)):
        term = exact_term(name)
        key = term.name.lower() if term and term in _FIELDS else plain(name)
        if not found.get(key):
            found[key] = value.strip()
    return found


def preamble(outline: Outline) -> list[str]:
    """The texts round the title, where a template lists its fields."""
    top = [each for each in outline.sections[:3] if each.level < 2 or each is outline.sections[1]]
    return [each.body for each in top] + [each.body for each in outline.sections if each.name == "metadata"]


def _in_front_matter(outline: Outline) -> Iterator[tuple[str, str]]:
    for name, value in outline.front_matter.items():
        # To YAML, the `{accepted}` of MADR's template is a map with one key.
        listed = value if isinstance(value, list | dict) else [value]
        yield name, ", ".join(each for each in listed if isinstance(each, str))


def _in_sections(outline: Outline) -> Iterator[tuple[str, str]]:
    """The outermost first, since an option further in may have a status of its own."""
    for section in sorted(outline.sections[1:], key=lambda each: max(each.level, 2)):
        if section.level > 1 and (named := _NAMED.fullmatch(section.title)):
            yield named[1], f"{named[2]}\n{section.body}"
        elif section.term and section.term in _FIELDS:
            yield from _in_text(section.body) if section.term is Term.STATUS else ()
            yield section.term.name, section.body
        elif re.fullmatch(r"supersedes|\w+ by", section.name):
            yield section.name, section.body


def _in_preamble(outline: Outline) -> Iterator[tuple[str, str]]:
    for body in preamble(outline):
        yield from _in_text(body)


def _in_text(body: str) -> Iterator[tuple[str, str]]:
    rows = table_rows(body)
    has_names_across_the_top = len(rows) > 1 and (
        len(rows[0]) != 2 or all(exact_term(cell) in _FIELDS for cell in rows[0])
    )
    if has_names_across_the_top:
        yield from zip(rows[0], rows[1], strict=False)
    yield from ((row[0], row[1]) for row in rows if len(row) == 2)
    parts = (part for line in body.split("\n") for part in re.split(" [|·] ", line[:LONGEST_LINE]))
    yield from ((named[1], named[2]) for part in parts if (named := _NAMED.fullmatch(part)))
