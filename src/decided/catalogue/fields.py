"""Reading the labelled facts of a record, such as its status, its date and what it supersedes."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from decided.catalogue.reader import Outline, table_rows
from decided.catalogue.vocabulary import Term, exact_term, leading_term, plain
from decided.core.decision import WrittenStatus

LONGEST_LINE = 2000
_NAMED = re.compile(r"[\W_]*+([^\W\d_][\w -]{1,24}?)(?:[*_]*+ ?[:\uff1a][*_:]*+|\*\* )[ \t]*+(.*)")
_FIELDS = (Term.TITLE, Term.STATUS, Term.DATE, Term.DECIDERS)
STATES = (Term.PROPOSED, Term.ACCEPTED, Term.REJECTED, Term.SUPERSEDED)
"""In the order in which a record passes through them."""
# As a heading, each of these words names a part of a record. As a status, it names a state.
_AS_STATE = {Term.PROPOSAL: Term.PROPOSED, Term.DECISION: Term.ACCEPTED}
_STATE_IN_A_SENTENCE = r"(?i)(?<!not )\b(?:accepted|approved|proposed|draft|rejected|deprecated|superseded)\b"
_AFTER_A_STATE = r"$|(?:by|on|in|at|as|since|see|after|with|for|adr|\w+ly)\b|\w+$"
_DEPRECATED = (
    r"deprec|obsole|retired|outdated|inactive|archived|revoked|reverted|veraltet|descontinuado"
    r"|устарело|廃止|非推奨|弃"
)
_SUPERSEDE = r"super[ -]?[sc]ee?d(?:e[sd]?|ing)"
LINK = re.compile(
    rf"(?i)\b(?:(?P<by>(?:{_SUPERSEDE}|replaced)"
    r"(?:,? (?:(?:on|in|for) [\w ,/-]{1,20}?|\w+ly|\([^()]{1,40}\)),?)?[ _-]?by)"
    rf"|{_SUPERSEDE}(?<![dD])|replaces)\b[*_: ]*+(?P<targets>.*?)"
    rf"(?=\b(?:{_SUPERSEDE}|replace[sd]|amend|relate|refine|clarif|see\b)|$)(?![^\[\]]*+\]|[^()]*+\))"
)
_HEDGE = re.compile(r"(?i)(?:\bnot|n't|\bnever|\bmay|\bwill|\bwould)(?: be)?\W*$")
_IN_PART = re.compile(
    r"(?i)\b(?:part(?:ial)?ly|partial(?! \w)|in parts?|(?:parts?|portions?|aspects?|half|some|most) of"
    r"|(?:section|clause|paragraph|point|item|rule|step)s? (?:\d|of\b|in\b|on\b)|mostly|largely|except"
    r"|(?:part|portion|section|clause|aspect)s?\s*+(?:[).,;]|$|is\b|are\b)|only\s*+(?:[).,;]|$|for|the|in|where)"
    r"|the (?:rest|remainder)|otherwise|still (?:stands?|appl|holds?|in force|valid)|remains? (?:in|valid)"
    r"|with (?:respect|regard) to|regarding|insofar|as far as)|\u00a7|\d's\b|\d\)? for (?:the|its)\b"
)


class Supersession(NamedTuple):
    targets: str
    """The words that name the other records."""
    target_is_newer: bool
    is_partial: bool


def fields_of(outline: Outline) -> dict[str, str]:
    """A record's fields by name, such as `status`. A known field has its English name, whatever the language.

    They come from front matter, from sections of their own, and from lines or a table below the title.
    """
    return _by_name(*_in_front_matter(outline), *_in_sections(outline), *_in_preamble(outline))


def fields_in(text: str) -> dict[str, str]:
    """The fields in the lines or the table of a text, named as by `fields_of`."""
    return _by_name(*_in_text(text))


def _by_name(*fields: tuple[str, str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for name, value in fields:
        term = exact_term(name)
        key = term.name.lower() if term and term in _FIELDS else plain(name)
        if not found.get(key):
            found[key] = value.strip()
    return found


def preamble(outline: Outline) -> list[str]:
    """Return the texts around the title, where templates list their fields."""
    top = [each for each in outline.sections[:3] if each.level < 2 or each is outline.sections[1]]
    return [each.body for each in top] + [each.body for each in outline.sections if each.name == "metadata"]


def state_of(written: str) -> Term | None:
    """Return the one of `STATES` that a status means, or None if its words are not known.

    A status may list a record's history, in any order. Then the state that is latest in `STATES` counts.
    """
    first, *later = _statements(written) or [""]
    states = [_opening_state(first)]
    for statement in later:
        term, rest = leading_term(re.split(r"[.,:;(\[]", statement.lstrip("([ "))[0])
        if re.match(_AFTER_A_STATE, rest) and (term is not Term.PROPOSED or not states[0]):
            states.append(term)
    state = max((state for state in states if state in STATES), key=STATES.index, default=None)
    if state is Term.SUPERSEDED:
        links = [
            link for line in written.split("\n") for link in supersessions_in(line) if link.target_is_newer
        ]
        if all(link.is_partial for link in links) if links else _is_partial(written):
            return Term.ACCEPTED
    return state


def why_not_in_force(state: Term | None, written: str) -> WrittenStatus | None:
    """Name a state that is not in force. Its words tell a deprecated record from a rejected one."""
    if state is Term.REJECTED:
        return "deprecated" if re.search(_DEPRECATED, plain(written[:LONGEST_LINE])) else "rejected"
    return "proposed" if state is Term.PROPOSED else "superseded" if state is Term.SUPERSEDED else None


def supersessions_in(line: str) -> Iterator[Supersession]:
    """The supersessions that a line states as facts, and not as plans or denials."""
    line = line[:LONGEST_LINE]
    for link in LINK.finditer(line):
        before = re.split(r"[.;,] ", line[max(link.start() - 80, 0) : link.start()])[-1]
        if re.match(r"(?i)\W*(?:none|n/a|nothing)\b", link["targets"]) or _HEDGE.search(before):
            continue
        # The words just before another link, as in "1. Partly supersedes 2", belong to that one.
        own = link[0] if link.end() == len(line) else re.sub(r"(?:[.;,]| and) [A-Za-z ]{0,40}$", "", link[0])
        is_partial = _is_partial(f"{before}{own}") or re.search(r"(?i)\bpartial\W*$", before)
        yield Supersession(link["targets"], bool(link["by"]), bool(is_partial))


def _is_partial(text: str) -> bool:
    """Whether the words limit a supersession. Those in another record's title or path do not count."""
    titles = r"(?<=\[)[^\[\]]*+(?=\])|(?<=\]\()[^()]*+|(?<=\d): [A-Z][^.;(]*+"
    return _IN_PART.search(re.sub(titles, "", text[:LONGEST_LINE])) is not None


def _in_front_matter(outline: Outline) -> Iterator[tuple[str, str]]:
    for name, value in outline.front_matter.items():
        # To YAML, the `{accepted}` of MADR's template is a map with one key.
        listed = value if isinstance(value, list | dict) else [value]
        yield name, ", ".join(each for each in listed if isinstance(each, str))


def _in_sections(outline: Outline) -> Iterator[tuple[str, str]]:
    """Yield the fields that are headings, outermost first, since a nested option may have its own status."""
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
    body = re.sub(
        r"(?i)(?<=[sc]eded by)[ \t]*+\n(?=\[|ADR|\d)", " ", body
    )  # A status may wrap before its link.
    parts = (part for line in body.split("\n") for part in re.split(" [|·] ", line[:LONGEST_LINE]))
    yield from ((named[1], named[2]) for part in parts if (named := _NAMED.fullmatch(part)))


def _statements(written: str) -> list[str]:
    """Split a status into statements. Join wrapped lines, and drop what is struck out or left unticked."""
    statements: list[str] = []
    previous = ""
    for line in re.sub(r"~~[^~]*+~~|(?m:^[ \t*+-]*+\[ \].*)|\[[xX]\]|</?\w++>|:\w++:", "", written).split(
        "\n"
    ):
        if line.lstrip()[:1].islower() and len(previous.split()) >= 3 and statements:
            statements[-1] += f" {line}"
        elif re.search(r"[^\W\d_]", line):
            statements.append(re.sub(r"^[\W\d_]*+", "", line))
        previous = line
    return statements


def _opening_state(statement: str) -> Term | None:
    term, _ = leading_term(statement)
    if term in STATES:
        return term
    if term in _AS_STATE and not re.search(r"(?i)pending|needed|required", statement):
        return _AS_STATE[term]
    if re.match(r"(?i)super.?[sc]ee?des|replaces|amends", statement):  # Only a link, so it is in force.
        return Term.ACCEPTED
    word = re.search(_STATE_IN_A_SENTENCE, statement.partition(". ")[0])
    conditional = word and re.search(
        r"(?i)\b(?:be|once|when|until|if|not|never|yet)\b", statement[: word.start()]
    )
    return exact_term(word[0]) if word and not conditional else None
