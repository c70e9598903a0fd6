"""Reading the decisions of a `research.md`.

A decision, its rationale and its alternatives may each be a label in the text, a heading or a table's column.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from decided.catalogue.fields import fields_of, state_of
from decided.catalogue.reader import (
    Found,
    Outline,
    Reader,
    Section,
    SourceFile,
    balanced,
    list_items,
    table_rows,
    without_code,
)
from decided.catalogue.vocabulary import Term, exact_term, term_of
from decided.catalogue.written import ImportProblem, WrittenDecision, is_undecided, time_in
from decided.core import inputs
from decided.core.model import Status
from decided.core.text import one_line

_NUMBER = r"(?:\u00a7|[A-Z]{1,4}-(?:[A-Z]+-?)?|[A-Z]{1,2})?\d[\w.-]*+"
_NUMBERED = re.compile(
    rf"[*_]*(?:[A-Za-z ]{{0,20}}? )??{_NUMBER}(?: \([^()]*\))?[*_]*"
    r"(?:(?<=\.) |\s?[:)] ?| [-\u2013\u2014\u00b7] )"
)
_NUMBERED_DECISION = r"\W*(?:D|DD|AD|ADR|DEC|KD)-?(?:[A-Z]+-?)?\d"
_REVISION = r"(?i)revised|updated|final"
_NONE_LABELLED = "Not imported: found no decision in it. Put `**Decision**:` before each, under a heading."
_NO_LONGER_HOLDS = (
    r"(?i)^\W*~~|[(\[\u2014] ?(?:superseded|withdrawn|rejected|reverted|obsolete)\b"
    r"|^\W*(?:superseded|withdrawn|rejected)\b|\bsuperseded:"
)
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


class _Part(NamedTuple):
    """A label and the text up to the next one. The text before the first has an empty label."""

    label: str
    term: Term | None
    text: str
    line: int
    """The line on which it starts: first within its section, and in a `_Topic`, within the file."""


@dataclass
class _Topic:
    """A heading, with the labelled parts of its text and of the subheadings that are only labels."""

    section: Section
    parent: "_Topic | None"
    parts: list[_Part] = field(default_factory=list)
    has_a_decision_below: bool = False

    @property
    def title(self) -> str:
        """The heading without its number, or the word `Decision`. Empty if it names no subject."""
        title = self.section.title
        if self.section.level < 2 or exact_term(title):
            return ""
        if self.section.term in (Term.DECISION, Term.QUESTION):
            title = "".join(re.split(r"[:\uff1a]| [-\u2013\u2014\u00b7] ", title, maxsplit=1)[1:])
        elif numbered := _NUMBERED.match(title):
            title = title[numbered.end() :]
        return title.replace("**", "").strip()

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


def _recognises(file: SourceFile) -> bool:
    return file.name == "research.md"


def _read(files: list[SourceFile]) -> Iterator[Found]:
    for file in files:
        topics = _topics(file.outline)
        found = [each for topic in topics for each in _in_labelled_parts(file, topic)]
        # Beside full entries, a table or a list of decisions is only a summary of them.
        found = found or [
            each for topic in topics for each in (*_in_table(file, topic), *_in_list(file, topic))
        ]
        if not found:
            yield ImportProblem(file.path, 1, _NONE_LABELLED)
        at = time_in(fields_of(file.outline).get("date", ""))
        for item in found:
            item.at = at
        yield from found


def _topics(outline: Outline) -> list[_Topic]:
    topics: list[_Topic] = []
    current = None
    for section in outline.sections:
        while current and current.section.level >= section.level:
            current = current.parent
        lead, *parts = (
            part._replace(line=section.line + 1 + part.line) for part in _labelled_parts(section.body)
        )
        last = topics[-1] if topics else None
        # `### Rationale` continues the previous topic, whether it is a subheading or a sibling.
        continues = exact_term(section.title) in (Term.RATIONALE, Term.OPTIONS) or (
            current and current.title and exact_term(section.title) and section.name != "decisions"
        )
        if last and continues:
            owner = last if section.term is not Term.DECISION or not current else current
            text = lead.text or ("" if parts else outline.text_of(section))
            owner.parts += [_Part(section.title, section.term, text, section.line), *parts]
        else:
            if current and Term.DECISION in (section.term, *(part.term for part in parts)):
                current.has_a_decision_below = True
            topics.append(current := _Topic(section, current, [lead, *parts]))
    return topics


def _in_labelled_parts(file: SourceFile, topic: _Topic) -> list[WrittenDecision]:
    found: list[WrittenDecision] = []
    question, parts = topic.title, _with_a_decision(topic)
    if parts is not topic.parts and topic.subject_above:
        question = topic.subject_above
    subject = question
    has_several = (
        sum(each.term is Term.DECISION and not re.match(_REVISION, each.label) for each in parts) > 1
    )
    for part in parts:
        if part.term is Term.QUESTION and part.text:
            asked = one_line(part.text.partition("\n\n")[0], 400)
            question = f"{subject}: {asked}" if subject else asked
        elif part.term is Term.DECISION and part.text:
            # Under one heading, several decisions would all have the same question.
            own = (
                f"{question}: {_first_sentence(part.text)}"
                if has_several and question == subject != ""
                else question
            )
            found.append(_decision(file, own, part.text, part.line))
            if len(found) > 1 and re.match(_REVISION, part.label):
                found[-1].variant, found[-1].supersedes = f"{question} revised", [found[-2].key]
        elif found and part.term is Term.RATIONALE:
            found[-1].rationale = found[-1].rationale or part.text or None
        elif found and part.term is Term.OPTIONS:
            found[-1].options += _alternatives(part.text)
    if len(found) == 1:
        found[0].line = topic.section.line if topic.title else found[0].line
    _apply_status(found, topic)
    return found


def _with_a_decision(topic: _Topic) -> list[_Part]:
    """The topic's parts. If none is labelled as the decision, its heading or a recommendation may be it."""
    terms = {part.term for part in topic.parts if part.text}
    if Term.DECISION in terms or topic.has_a_decision_below:
        return topic.parts
    lead, *rest = topic.parts
    if Term.ANSWER in terms or (Term.PROPOSAL in terms and Term.RATIONALE in terms):
        stating = Term.ANSWER if Term.ANSWER in terms else Term.PROPOSAL
        return [part._replace(term=Term.DECISION) if part.term is stating else part for part in topic.parts]
    is_a_decision = topic.section.term is Term.DECISION or re.match(_NUMBERED_DECISION, topic.section.title)
    if (is_a_decision or topic.is_numbered_among_decisions) and topic.title:
        stated = f"{topic.title}\n\n{lead.text}".strip() if topic.subject_above else lead.text or topic.title
        return [_Part("", Term.DECISION, stated, topic.section.line), *rest]
    if topic.section.name == "decision":
        return [lead._replace(term=Term.DECISION), *rest]
    return topic.parts


def _apply_status(found: list[WrittenDecision], topic: _Topic) -> None:
    states = {state_of(part.text) for part in topic.parts if part.term is Term.STATUS}
    headings = [each.section.title for each in (topic, topic.parent) if each and each.section.level > 1]
    is_withdrawn = any(re.search(_NO_LONGER_HOLDS, heading) for heading in headings)
    for item in found:
        is_struck_out = re.match(r"~~[^~]*~~\W*$|\W*SUPERSEDED", item.answer or "")
        if is_withdrawn or is_struck_out or states & {Term.SUPERSEDED, Term.REJECTED}:
            item.status, item.rationale = Status.CANCELED, f"No longer holds. It had decided: {item.answer}"
        elif Term.PROPOSED in states:
            item.status = Status.OPEN


def _in_table(file: SourceFile, topic: _Topic) -> Iterator[WrittenDecision]:
    """The rows of a table that has a column for the decision, and one for its subject or its reason."""
    for table in re.finditer(r"(?m)(?:^\|.*\n?)++", without_code(topic.section.body)):
        head, *rows = table_rows(table[0]) or [[]]
        terms = list(map(exact_term, head))
        stating = [column for column, term in enumerate(terms) if term in (Term.DECISION, Term.ANSWER)]
        if not stating or not (len(stating) > 1 or {Term.QUESTION, Term.RATIONALE} & set(terms)):
            continue
        first_line = topic.section.line + 3 + topic.section.body.count("\n", 0, table.start())
        for line, row in enumerate(rows, first_line):
            if len(row) == len(head) and row[stating[-1]]:
                cells = dict(zip(terms, row, strict=True))
                subject = cells.get(Term.QUESTION) or (row[stating[0]] if len(stating) > 1 else "")
                item = _decision(file, subject, row[stating[-1]], line)
                item.rationale = cells.get(Term.RATIONALE) or None
                item.options = _alternatives(cells.get(Term.OPTIONS, ""))
                yield item


def _in_list(file: SourceFile, topic: _Topic) -> Iterator[WrittenDecision]:
    if topic.section.term is Term.DECISION and topic.section.level > 1:
        for offset, text in list_items(topic.section.body):
            statement = re.sub(rf"^\*\*{_NUMBER}\*\*\W*? ", "", " ".join(text.split()))
            yield _decision(file, "", statement, topic.section.line + 1 + offset)


def _decision(file: SourceFile, question: str, answer: str, line: int) -> WrittenDecision:
    """Build a decision. If there is no question, the answer's first sentence is used as one."""
    answer = balanced(answer)
    question = question or _first_sentence(answer)
    is_placeholder = re.fullmatch(r"\[[^\[\]]*\]", answer)
    return WrittenDecision(
        name=inputs.key_for(f"{file.folder_name} research {question}"),
        path=file.path,
        line=line,
        question=question,
        answer=answer,
        status=Status.OPEN if is_placeholder or is_undecided(answer) else Status.RESOLVED,
        tags=[file.folder_name],
    )


def _first_sentence(text: str) -> str:
    return one_line(re.split(r"(?<=[a-z`)]\.)[*_]* |\n\n", text)[0].replace("**", ""), 200)


def _alternatives(text: str) -> list[str]:
    """The items of a list, the first column of a table, or else the whole text as one."""
    listed = [item for _, item in list_items(text)] or [row[0] for row in table_rows(text)[1:]] or [text]
    return [one_line(each, 300) for each in listed if each.strip()]


def _labelled_parts(body: str) -> Iterator[_Part]:
    label, term, lead, prefix = "", None, "", ""
    start = line = counted_to = 0
    for found in _LABEL.finditer(without_code(body)):
        if not label.islower() and _continues_a_sentence(found):
            continue
        name = (found["bold"] or found["plain"]).strip()
        new_term = term_of(name) if len(name) > 2 and term_of(name) in _PARTS else None
        so_far = f"{prefix}{body[start : found.start()]}"
        if _starts_a_part(found, new_term, lead if label else None, has_text=bool(so_far.strip())):
            yield _Part(label, term, _tidied(so_far), line)
            line, counted_to = line + body.count("\n", counted_to, found.start()), found.start()
            label, term, lead, prefix, start = (
                name,
                new_term,
                found["lead"],
                found["inside"] or "",
                found.end(),
            )
    yield _Part(label, term, _tidied(f"{prefix}{body[start:]}"), line)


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


READER = Reader("a research.md", ("research.md",), _recognises, _read)
