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
    r"|with more time|assumptions|lessons.*|implementation (?:sequence|details.*)|what (?:this|it) is"
    r"|run(?:ning)? it|getting started"
    r"|cross component.*|time spent|out of scope.*|not .*|how (?:this|we) .*"
)
_ASIDE_TERMS = (
    *(Term.SUMMARY, Term.CONTEXT, Term.APPENDIX, Term.LINKS),
    *(Term.HISTORY, Term.CONSEQUENCES, Term.DESIGN, Term.STATUS),
)
_DIARY = re.compile(
    r"(?i)\W*(?:successfully )?(?:fixed|released|completed|finished|merged|shipped|deployed|published"
    r"|ran|tested|verified|bumped|committed|pushed|corrected|resolved|initiali[sz]ed"
    r"|initiali[sz]e memory bank|log of updates|(?:create|cut|tag) release|(?:bug ?)?fix(?=:| `| bug))\b"
)
_REASONED = r"(?i)\b(?:because|instead|rather than|over|so that|decided|chose)\b"
_BLANKS = r"YYYY-MM-DD|\b(?:ADR|DEC|D)-?(?:N{3}|X{3}|0++x)"
_PLACEHOLDER = re.compile(
    r"(?i)\W*+(?:$|(?:none|n/a|no (?:\w+ )?decisions)(?:(?: \w+)? yet)?\b(?:\W*$| *[-,.(\u2013\u2014])"
    r"|see \S++\W*$)|[-* ]*+\[[^\[\]]*+\](?:\([^()]*+\))?\W*$|<[^<>]*+>\W*$|\{[^{}]*+\}+\W*$"
    r"|what (?:was|we|you) (?:decided|chose)"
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


def explains_the_format(text: str, *, has_a_label: bool) -> bool:
    """Whether a text says how to write an entry: by a choice of statuses, or blanks like `ADR-NNNN`."""
    if re.search(r"(?i)status\W{1,8}proposed ?[|/] ?accepted ?[|/]", text):
        return True
    return not has_a_label and bool(
        re.search(_BLANKS, text) and re.search(r"(?i)\b(?:decision|entry|ADR)", text)
    )


def is_diary(text: str) -> bool:
    """Whether a text reports work that was done, and gives no reason or alternative."""
    return bool(_DIARY.match(text)) and not re.search(_REASONED, text)


def is_a_placeholder(text: str) -> bool:
    """Whether a text is like `None yet` or `[what was chosen]`."""
    return _PLACEHOLDER.match(text) is not None
