"""Splitting a page of decisions into topics: headings, each with the labelled parts of its text.

A `research.md` is read by fewer rules than other pages. Its questions are in the keys of what users have
imported, so a rule that would reword one must leave it out.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from decided.catalogue.fields import STATES, state_of
from decided.catalogue.reader import Outline, Section, without_code
from decided.catalogue.vocabulary import Term, exact_term, plain, term_of
from decided.catalogue.written import time_in

ANY_NUMBER = r"(?:\u00a7|[A-Z]{1,4}-(?:[A-Z]+-?)?|[A-Z]{1,2})?\d[\w.-]*+"
NUMBERED_DECISION = r"\W*(?:D|DD|AD|ADR|DEC|KD)-?(?:[A-Z]+-?)?\d"
_NUMBERED = re.compile(
    rf"[*_]*(?:[A-Za-z ]{{0,20}}? )??{ANY_NUMBER}(?: \([^()]*\))?[*_]*"
    r"(?:(?<=\.) |\s?[:)] ?| [-\u2013\u2014\u00b7] )"
)
_OWN_PREFIX = r"(?:ADR|DEC|AD|DD|DR|KD|TD|D|Q|R)"
IDENTIFIER = (
    rf"(?:{_OWN_PREFIX}[ -]?|(?!UTF|SHA|ISO|RFC|ERC|EIP|AES|GPT)[A-Z]{{1,5}}\d?-(?:[A-Z]{{1,8}}-)?)"
    r"\d{1,6}(?:[.-]\d{1,4}){0,3}[a-z]?\b"
)
_LABELLED = re.compile(
    rf"[^\w\n]{{0,6}}(?P<word>(?i:(?:\w+ )?decision) #?)?(?P<id>{IDENTIFIER}|\d{{1,4}}(?:\.\d+)*+[a-z]?\b)"
    r"(?: \([^()]*+\))?[*_\]]*+(?P<mark>[.:)](?!\d)| *+[\u2013\u2014\u00b7|:]| -+ |$)?(?:\*\*(?= ))? *+"
)
_DAY = r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d? [A-Z][a-z]{2,8} \d{4}|[A-Z][a-z]{2,8} \d\d?, \d{4}"
_STAMP = rf"(?:{_DAY})(?:[ T,]{{1,2}}\d\d?:\d\d(?::\d\d)?(?: ?(?:Z|UTC|[AP]M))?)?"
DATED = re.compile(rf"[*_\[(]{{0,3}}({_STAMP})[*_\])]{{0,3}}(?: \([^()]*+\))?[ :|\u00b7\u2013\u2014-]*+")
_LISTING = (
    r"(?:\w+ ){0,3}(?:decisions|(?:design|technical|technology|architectur\w+) choices"
    r"|decision (?:log|records))"
    r"(?: (?:and|made|taken|log|for|from|with|so|rationale|trade|tradeoffs|summary)\w*\b.*)?"
    r"|adrs|(?:\w+ )?(?:decisiones|decisoes|entscheidungen|решения)(?: \w+){0,2}"
    r"|\w{0,6}(?:决策|決定事項)\w{0,2}"
)
_NOT_YET_DECIDED = (
    r"\b(?:open|pending|deferred|future|unresolved|outstanding|remaining|related|upcoming|mak(?:e|ing)|how"
    r"|when|record(?:ing)?|document(?:ing)?|logging|prior|no)\b.* decisions"
)
_MORE_LABELS = {
    r"locked|what(?: (?:i|we) (?:chose|decided|did))?|(?:i |we )?(?:chose|picked|went with)": Term.DECISION,
    r"title": Term.QUESTION,
    r"(?:\w+ ){1,2}(?:choice|decisions?)": Term.DECISION,
    r"why it matters": Term.CONTEXT,
    r"rejected(?: \w+)?|why not.*|(?:\w+ ){1,2}(?:considered|rejected)|instead of": Term.OPTIONS,
    r"why .*": Term.RATIONALE,
    r"revisit.*|supersedes|superseded by|relates to": Term.APPENDIX,
}
_LEAD = r"(?P<lead>^[ \t>]{0,12}+(?:[-*+] ++|\d++[.)] ++)?|(?<=[.)] ))"
_BOLD = (
    r"(?:\*\*|__)(?P<bold>[^*\n:\uff1a(]{1,40}+\([^*():]{1,120}+\)(?=[:*])|[^*\n:\uff1a]{1,80}+)"
    r"(?:[:\uff1a](?P<inside>[^*\n]{0,300}+))?(?:\*\*|__)"
)
_AFTER_BOLD = r"(?P<remark> ?\([^()]{0,120}+\))?(?P<colon> ?[:\uff1a]| [-\u2013\u2014] )?"
_PLAIN = r"(?P<plain>[^\W\d_][\w ]{1,30}+(?:\([^()\n]{0,60}+\))?) ?[:\uff1a](?![/:])"
_LABEL = re.compile(rf"(?m){_LEAD}(?:{_BOLD}{_AFTER_BOLD}|{_PLAIN})")
_SHORTEST_WRAPPED_LINE = 50
_FIELDS = (Term.STATUS, Term.DATE, Term.DECIDERS)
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
    """The line on which it starts: first within its section, and in a `Topic`, within the file."""


@dataclass(eq=False)
class Topic:
    """A heading, with the labelled parts of its text and of the subheadings that are only labels."""

    section: Section
    parent: "Topic | None"
    above: tuple[Section, ...]
    """The headings that it is under, outermost first. The page's title is not one of them."""
    names_a_subject: bool
    is_research: bool
    parts: list[Part] = field(default_factory=list)
    children: list["Topic"] = field(default_factory=list)
    has_a_decision_below: bool = False

    @cached_property
    def title(self) -> str:
        """The heading without its number, its date or the word `Decision`. Empty if it names no subject."""
        title = self.section.title
        if not self.names_a_subject:
            return ""
        if not self.is_research:
            title = DATED.sub("", split_number(without_date(title))[1], count=1).strip(" ,(:\u2013\u2014-")
        if term_of(title) in (Term.DECISION, Term.QUESTION):
            title = "".join(re.split(r"[:\uff1a]| [-\u2013\u2014\u00b7] ", title, maxsplit=1)[1:])
        elif self.is_research and (numbered := _NUMBERED.match(title)):
            title = title[numbered.end() :]
        return title.replace("**", "").strip()

    @cached_property
    def number(self) -> str | None:
        return split_number(without_date(self.section.title))[0] if self.names_a_subject else None

    @property
    def is_stamped(self) -> bool:
        """Whether the heading has a number or a date, as an entry of a log has."""
        return bool(self.number or DATED.search(self.section.title))

    @property
    def opens_in_bold(self) -> bool:
        return re.match(r"\s*+(?:[-*] |1\. )?\*\*", self.section.body) is not None

    @property
    def has_fields(self) -> bool:
        """Whether it has a bold label such as `Why` or `Status`, as one decision has and a group has not."""
        known = (part for part in self.parts[1:21] if part.term not in (None, Term.PROPOSAL))
        return any(f"**{part.label}" in self.section.body for part in known)

    @property
    def subject_above(self) -> str:
        """The parent's subject, if this heading is only an answer: `Storage` for `### Decision: SQLite`."""
        is_unnumbered = self.section.term is Term.DECISION and self.section.title.partition(":")[0].isalpha()
        return self.parent.title if self.parent and is_unnumbered else ""

    @property
    def is_numbered_among_decisions(self) -> bool:
        """Whether this is a numbered heading in a list of decisions: `### 1. X` below `## Key Decisions`."""
        above = self.parent.section if self.parent and self.parent.section.level > 1 else None
        is_listed = above and above.term is Term.DECISION and above.name.endswith("decisions")
        return bool(is_listed and _NUMBERED.match(self.section.title))


def topics_of(outline: Outline, *, is_research: bool) -> list[Topic]:
    topics: list[Topic] = []
    current = None
    above: list[Section] = []
    for section in outline.sections:
        while current and current.section.level >= section.level:
            current = current.parent
        above = [each for each in above if each.level < section.level]
        written = labelled_parts(
            section.body if is_research else _rows_as_labels(section.body), is_research=is_research
        )
        written = written if is_research else _with_short_fields(written)
        lead, *parts = (part._replace(line=section.line + 1 + part.line) for part in written)
        is_the_title = section.level < 2 and (
            is_research or (len(topics) < 2 and not _is_an_entry(section, parts, outline))
        )
        term = None if is_the_title else _term_of_heading(section, parts, is_research=is_research)
        is_a_list = section.name == "decisions" if is_research else lists_decisions(section.title)
        # `### Rationale` continues the previous topic, whether it is a subheading or a sibling.
        continues = term in (Term.RATIONALE, Term.OPTIONS) or (
            current and current.title and term and not is_a_list
        )
        if topics and continues:
            owner = topics[-1] if term is not Term.DECISION or not current else current
            text = lead.text or ("" if parts else outline.text_of(section))
            owner.parts += [Part(section.title, term, text, section.line), *parts]
        else:
            topic = Topic(
                section, current, tuple(above), not (is_the_title or term), is_research, [lead, *parts]
            )
            if current:
                current.children.append(topic)
                current.has_a_decision_below |= Term.DECISION in (
                    section.term,
                    *(part.term for part in parts),
                )
            topics.append(current := topic)
        above += [] if is_the_title else [section]
    return topics


def lists_decisions(heading: str) -> bool:
    """Whether a heading or a label announces decisions that were made, as `Key design decisions` does."""
    name = plain(re.split(r"[(:]| [-\u2013\u2014] ", heading[:200])[0])
    return bool(re.fullmatch(_LISTING, name)) and not re.search(_NOT_YET_DECIDED, name)


def split_number(text: str) -> tuple[str | None, str]:
    """Split the author's label from the start of a text: `ADR-007: Logs` gives `7` and `Logs`."""
    found = _LABELLED.match(text)
    if not found or not (found["mark"] or found["word"] or re.match(r"(?:ADR|DEC|D)-|\d\.\d+$", found["id"])):
        return None, text
    return re.sub(r"^(?:ADR[ -]?)?0*(?=\d)", "", found["id"]).replace(" ", "-"), text[found.end() :]


def without_date(text: str) -> str:
    return text[found.end() :] if (found := DATED.match(text)) else text


def _term_of_heading(section: Section, parts: list[Part], *, is_research: bool) -> Term | None:
    """The part of a decision that a heading names, or None if it names a subject."""
    term = exact_term(section.title)
    has_a_decision = any(part.term is Term.DECISION for part in parts)
    # "Data" is a date in Italian, and "Review" a status.
    if term in (Term.DATE, Term.HISTORY, *STATES) and has_a_decision:
        return None
    if is_research:
        return term
    if (term is Term.DATE and not time_in(section.body)) or split_number(without_date(section.title))[0]:
        is_a_numbered_part = term in (Term.CONTEXT, Term.RATIONALE, Term.OPTIONS, Term.CONSEQUENCES)
        return term if is_a_numbered_part or re.fullmatch(r"[\d. ]+Decisions?", section.title) else None
    if DATED.search(section.title) or (
        section.name.startswith("why ") and section.title.endswith("?") and not term
    ):
        return None
    is_a_label = section.level > 2 and not has_a_decision and not re.search("decision|choice", section.name)
    return (_other_term(section.name) if is_a_label and not section.name.startswith("why ") else None) or term


def term_of_label(name: str, *, is_research: bool = False, is_bold: bool = True) -> Term | None:
    term = Term.DECISION if re.fullmatch(rf"Decision {IDENTIFIER}", name) else term_of(name)
    if len(name) > 2 and term in _PARTS:
        return term
    if is_research:
        return None
    if term in _FIELDS and name != "Data":
        return term
    return _other_term(plain(name)) if is_bold else None


def _other_term(name: str) -> Term | None:
    return next((term for words, term in _MORE_LABELS.items() if re.fullmatch(words, name)), None)


def _is_an_entry(first: Section, parts: list[Part], outline: Outline) -> bool:
    """Whether a page's first heading is no title, but the first of entries that are all at the top level."""
    if split_number(first.title)[0]:
        return True
    looks_like_one = DATED.match(first.title) or any(part.term is Term.DECISION for part in parts)
    has_others = sum(each.level == 1 for each in outline.sections) > 1
    return bool(first.level and looks_like_one and has_others and "decision" not in first.name)


def _rows_as_labels(body: str) -> str:
    """Rewrite a table that has one field in each row, as in `| Decision | Use SQS |`, line for line."""
    row = r"(?m)^\| *+[*_]*+([^|*\n]{0,30}?)[*_: ]*+\|([^|\n]*+)\| *+$"
    named = {exact_term(name) for name, value in re.findall(row, body) if not exact_term(value)}
    if Term.DECISION not in named or len(named - {None}) < 2:
        return body
    return re.sub(row, lambda found: f"**{found[1]}**:{found[2]}" if exact_term(found[1]) else "", body)


def _with_short_fields(written: Iterator[Part]) -> Iterator[Part]:
    """End a field such as a status with its value. What follows goes on from the text before the field."""
    parts: list[tuple[Part, list[str]]] = []
    resumed: list[str] = []
    for part in written:
        first, *later = part.text.split("\n") if part.term in _FIELDS else [part.text]
        own = list(takewhile(lambda line: re.match(r"[a-z(\[]", line) or state_of(line[:20]), later))
        parts.append((part, ["\n".join([first, *own])]))
        resumed = resumed if part.term in _FIELDS else parts[-1][1]
        resumed.append("\n".join(later[len(own) :]).strip())
    return (part._replace(text="\n\n".join(filter(None, texts))) for part, texts in parts)


def labelled_parts(body: str, *, is_research: bool) -> Iterator[Part]:
    label, term, lead, prefix = "", None, "", ""
    start = line = counted_to = 0
    for found in _LABEL.finditer(without_code(body)):
        if not label.islower() and _continues_a_sentence(found):
            continue
        name = (found["bold"] or found["plain"]).strip()
        new_term = term_of_label(name, is_research=is_research, is_bold=bool(found["bold"]))
        so_far = f"{prefix}{body[start : found.start()]}"
        if _starts_a_part(found, new_term, lead if label else None, has_text=bool(so_far.strip())):
            yield Part(label, term, _tidied(so_far), line)
            line, counted_to = line + body.count("\n", counted_to, found.start()), found.start()
            label, term, lead, start = name, new_term, found["lead"], found.end()
            prefix = f"{found['inside']}{found['colon'] or ''}" if (found["inside"] or "").strip() else ""
            if found["inside"] == "" and found["remark"] and not (found["colon"] or is_research):
                start = found.start("remark")  # After the colon, it is a part of the text.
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
    """Whether a label starts a new part. Bold text may be only emphasis, and a nested label may not count."""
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
    """Strip the `---` that ends a section, and the indentation of wrapped lines in a list item."""
    return re.sub(r"\n  (?=[^\s*+-])", "\n", text.strip().removesuffix("\n---")).strip()
