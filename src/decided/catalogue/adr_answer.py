"""The part of an ADR that says what was decided, and why."""

import re
from typing import NamedTuple

from decided.catalogue.outline import Outline, Section, balanced, list_items, table_rows
from decided.catalogue.vocabulary import Term, exact_term

_CHOSEN = re.compile(
    r"(?is)[*_]*chosen option[*_]*:[*_]*?\s*(.+?)(?:,?\s+[*_]*because\b[*_]*:?\s*(.*)|\.?\n\n(.*)|\.?\Z)"
)
_ONLY_A_NUMBER = r"(?i)(?:.{0,40}\b(?:option|solution|approach|alternative))?\W*(\d[\d.]{0,4}?|[A-F])\W*"


class Answer(NamedTuple):
    text: str
    reason: str = ""
    is_a_guess: bool = False
    """Whether no section is named for it, so that the text is whatever no other heading claims."""


def of(outline: Outline, title: Section | None) -> Answer:
    """From a section named for the decision, or else for a proposal, or else a summary."""
    for term in (Term.DECISION, Term.PROPOSAL, Term.SUMMARY):
        sections = [each for each in outline.with_term(term) if each is not title and _text(outline, each)]
        if sections := _outermost(sections):
            is_only_a_link = all("://" in word for word in re.findall(r"\w\S*", _text(outline, sections[0])))
            if term is Term.SUMMARY or is_only_a_link:
                sections += _outermost(outline.with_term(Term.DESIGN))
            whole = "\n\n".join(_text(outline, each) for each in sections)
            answer = _chosen_option(sections[0].body.strip()) or Answer(whole)
            return answer._replace(text=_with_the_options_name(answer.text, outline))
    others = [each for each in outline.sections[1:] if each is not title and each.term in (None, Term.DESIGN)]
    unclaimed = (f"{each.title}\n\n{outline.text_of(each)}" for each in _outermost(others))
    return Answer("\n\n".join(unclaimed), is_a_guess=True)


def options(outline: Outline) -> list[str]:
    """A list, a table's first column, or the headings below."""
    for section in outline.with_term(Term.OPTIONS)[:1]:
        listed = [text.partition("\n")[0] for _, text in list_items(section.body)]
        headed = [each.title for each in outline.subsections(section) if each.level == section.level + 1]
        return listed or [row[0] for row in table_rows(section.body)[1:]] or headed
    return []


def _outermost(sections: list[Section]) -> list[Section]:
    """Those at the highest level. If any is named just `Decision`, say, then not those that add a topic."""
    level = min((each.level for each in sections), default=0)
    top = [each for each in sections if each.level == level]
    same_term = len({each.term for each in top}) == 1
    return [each for each in top if same_term and exact_term(each.title)] or top


def _text(outline: Outline, section: Section) -> str:
    """A heading such as `Decision: Use SQLite` may itself hold the answer."""
    stated = "" if exact_term(section.title) else section.title.partition(":")[2].strip()
    return f"{stated}\n\n{outline.text_of(section)}".strip()


def _chosen_option(text: str) -> Answer | None:
    """MADR's `Chosen option: "X", because Y`, as an answer and a reason."""
    if (chosen := _CHOSEN.match(text)) is None:
        return None
    return Answer(_unwrapped(chosen[1]), (chosen[2] or chosen[3] or "").strip())


def _unwrapped(option: str) -> str:
    """The option without the emphasis and the quotes that are round all of it, or that lack a partner."""
    option = balanced(option)
    while wrapped := re.fullmatch(
        r'(\*\*|__|[*_"])((?:(?!\1).)+)\1\.?|\u201c([^\u201d]+)\u201d', option, re.S
    ):
        option = (wrapped[2] or wrapped[3]).strip()
    return option


def _with_the_options_name(answer: str, outline: Outline) -> str:
    """`Option 5` says nothing outside its record, so add what that option is."""
    if not (number := re.fullmatch(_ONLY_A_NUMBER, answer)):
        return answer
    start = r"(?i)\W*(?:(?:option|solution|approach|alternative) )?"
    start += rf"{re.escape(number[1])}(?:[*_]*[.:)]| [-\u2013\u2014])[\s*_]+"
    for name in (*options(outline), *(section.title for section in outline.sections)):
        if found := re.match(start, name):
            return f"{answer.rstrip('.')}: {name[found.end() :].strip('*')}"
    return answer
