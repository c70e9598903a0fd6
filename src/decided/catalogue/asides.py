"""Telling what in a page of decisions is no decision: a template, an aside, a diary line or a placeholder."""

import re
from itertools import takewhile

from decided.catalogue.reader import Section
from decided.catalogue.topics import NUMBERED_DECISION, lists_decisions
from decided.catalogue.vocabulary import Term, exact_term, plain

_NEVER_DECISIONS = re.compile(
    r"(?:(?:known|key|potential|and|accepted) |(?:risks?|trade ?offs?|mitigations?|limitations|issues)\b ?)+"
    r"|(?:\w+ ){0,3}discretion(?: \w+)?|deferred(?: (?:ideas|decisions|items|to .*))?"
    r"|(?:\w+ )?alternatives?(?: \w+)? considered"
    r"|(?:(?:entry|decision|adr|record) )?(?:template|format for.*|example)(?: for .*)?"
    r"|(?:entry|decision) format|how to .*"
    r"|decision (?:priority|impact|tree|making|process|framework|matrix|criteria|points?).*"
)
_ASIDE = re.compile(
    r"format|index|legend|purpose|about.*|scope|usage|conventions|todo|next steps|future.*|open .*|pending.*"
    r"|(?:\w+ )?(?:summary.*|overview)|(?:session|experiment|work|progress) log|what (?:i|we|would).*"
    r"|with more time|assumptions|lessons.*|implementation sequence"
    r"|cross component.*|time spent|out of scope.*|not .*|how (?:this|we) .*"
)
_ASIDE_TERMS = (
    *(Term.SUMMARY, Term.CONTEXT, Term.APPENDIX, Term.LINKS),
    *(Term.HISTORY, Term.CONSEQUENCES, Term.DESIGN, Term.STATUS),
)
_DIARY = re.compile(
    r"(?i)\W*(?:fixed|released|completed|finished|merged|shipped|deployed|published|ran|tested|verified|bumped"
    r"|committed|pushed|corrected|resolved|initiali[sz]ed|log of updates|(?:bug ?)?fix:)\b"
)
_REASONED = r"(?i)\b(?:because|instead|rather than|over|so that|decided|chose)\b"
_PLACEHOLDER = re.compile(
    r"(?i)\W*+(?:$|(?:none|n/a|no (?:\w+ )?decisions)(?: yet)?\b(?:\W*$| *[-,.(\u2013\u2014])|see \S++\W*$)"
    r"|\[[^\[\]]*+\](?:\([^()]*+\))?\W*$|<[^<>]*+>\W*$|\{[^{}]*+\}+\W*$|what (?:was|we|you) (?:decided|chose)"
)


def holds_no_decisions(heading: Section) -> bool:
    """Whether nothing under a heading is a decision, even if it is labelled as one, as under `Risks`."""
    is_numbered_as_one = re.match(rf"{NUMBERED_DECISION}|Decision \d", heading.title)
    return not is_numbered_as_one and (
        is_never_a_decision(heading.title)
        or "YYYY" in heading.title
        or exact_term(heading.title) is Term.OPTIONS
    )


def is_never_a_decision(title: str) -> bool:
    return _NEVER_DECISIONS.fullmatch(plain(title)) is not None


def lead_to_an_aside(headings: list[Section]) -> bool:
    """Whether one of these nested headings is like `Overview`, with no list of decisions below it."""
    nearest = takewhile(lambda each: not lists_decisions(each.title), reversed(headings))
    return any(exact_term(each.title) in _ASIDE_TERMS or _ASIDE.fullmatch(each.name) for each in nearest)


def is_diary(text: str) -> bool:
    """Whether a text reports work that was done, and gives no reason or alternative."""
    return bool(_DIARY.match(text)) and not re.search(_REASONED, text)


def is_a_placeholder(text: str) -> bool:
    """Whether a text is like `None yet` or `[what was chosen]`."""
    return _PLACEHOLDER.match(text) is not None
