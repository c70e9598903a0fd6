"""Splitting a text at its labels, such as `**Decision**:` and `- Rationale:`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from decided.catalogue.outline import without_code
from decided.catalogue.vocabulary import Term, term_of

_LEAD = r"(?P<lead>^[ \t>]{0,12}+(?:[-*+] ++|\d++[.)] ++)?|(?<=[.)] ))"
_BOLD = r"(?:\*\*|__)(?P<bold>[^*\n:\uff1a]{1,80}+)(?:[:\uff1a](?P<inside>[^*\n]{0,300}+))?(?:\*\*|__)"
_AFTER_BOLD = r"(?: ?\([^()\n]{0,120}+\))?(?P<colon> ?[:\uff1a]| [-\u2013\u2014] )?"
_PLAIN = r"(?P<plain>[^\W\d_][\w ]{1,30}+(?:\([^()\n]{0,60}+\))?) ?[:\uff1a](?![/:])"
_LABEL = re.compile(rf"(?m){_LEAD}(?:{_BOLD}{_AFTER_BOLD}|{_PLAIN})")
_SHORTEST_WRAPPED_LINE = 50
_PARTS = {
    *(Term.DECISION, Term.PROPOSAL, Term.RATIONALE, Term.OPTIONS, Term.QUESTION, Term.ANSWER),
    *(Term.STATUS, Term.CONTEXT, Term.CONSEQUENCES, Term.APPENDIX, Term.LINKS),
}


class Part(NamedTuple):
    """A label and the text up to the next one. The text before the first has an empty label."""

    label: str
    term: Term | None
    text: str
    line: int
    """How many lines into the text it starts."""


def parts(body: str) -> Iterator[Part]:
    label, term, lead, prefix = "", None, "", ""
    start = line = counted_to = 0
    for found in _LABEL.finditer(without_code(body)):
        if not label.islower() and _continues_a_sentence(found):
            continue
        name = (found["bold"] or found["plain"]).strip()
        new_term = term_of(name) if len(name) > 2 and term_of(name) in _PARTS else None
        so_far = f"{prefix}{body[start : found.start()]}"
        if _starts_a_part(found, new_term, lead if label else None, has_text=bool(so_far.strip())):
            yield Part(label, term, _tidied(so_far), line)
            line, counted_to = line + body.count("\n", counted_to, found.start()), found.start()
            label, term, lead, prefix, start = (
                name,
                new_term,
                found["lead"],
                found["inside"] or "",
                found.end(),
            )
    yield Part(label, term, _tidied(f"{prefix}{body[start:]}"), line)


def _continues_a_sentence(found: re.Match[str]) -> bool:
    """Wrapping can put a word such as `choice:` at the start of a line, where it looks like a label."""
    text, start = found.string, found.start()
    if not found["plain"] or not found["plain"][0].islower() or found["lead"].strip(" \t>"):
        return False
    above = text[text.rfind("\n", 0, max(start - 1, 0)) + 1 : start]
    return len(above) > _SHORTEST_WRAPPED_LINE and above.endswith("\n") and above[-2] not in ".!?"


def _starts_a_part(
    found: re.Match[str], term: Term | None, current_lead: str | None, *, has_text: bool
) -> bool:
    """A bold phrase may be only emphasis, and a label in a nested list belongs to the part above it."""
    is_mid_line = found.start() > 0 and found.string[found.start() - 1] != "\n"
    is_punctuated = found["plain"] or found["colon"] or found["inside"] is not None
    if term is None:
        is_beside = found["lead"] == current_lead and has_text
        return bool(found["bold"] and is_punctuated and is_beside and not is_mid_line)
    if is_mid_line:
        return term in (Term.DECISION, Term.RATIONALE, Term.OPTIONS) and bool(
            found["bold"] or term is not Term.DECISION
        )
    is_nested = current_lead is not None and len(found["lead"]) > len(current_lead)
    if is_nested and term not in (Term.RATIONALE, Term.OPTIONS) and found["bold"] != "Decision":
        return False
    stands_alone = found.string[found.end() : found.end() + 1] in ("", "\n")
    return bool(is_punctuated or stands_alone or found["bold"].endswith("."))


def _tidied(text: str) -> str:
    """Without the rule that ends a section, and the indentation of wrapped lines in a list item."""
    return re.sub(r"\n  (?=[^\s*+-])", "\n", text.strip().removesuffix("\n---")).strip()
