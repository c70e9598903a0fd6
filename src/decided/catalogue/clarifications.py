"""Reading the Clarifications section of a GitHub Spec Kit spec."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime

from decided.catalogue.reader import Found, Outline, Reader, Section, SourceFile, balanced, without_code
from decided.catalogue.vocabulary import Term, exact_term, term_of
from decided.catalogue.written import ImportProblem, WrittenDecision, is_undecided, time_in
from decided.core import inputs
from decided.core.model import Status

_LABEL = r"[*_]*+([^\W\d_]{1,10}+) ?\d*+(?: ?\([^()\n]{0,80}+\))?[*_]*+ ?[:\uff1a][*_]*+"
_ENTRY = re.compile(r"(?m)^(?:[-*+]|\d++[.)]) ++|^(?=[*_]*+(?:Q\d*+|Question)[*_]*+ ?:)")
# The answer's label follows an arrow, a line break, a dash or the question mark.
_BEFORE_ANSWER = (r"(?:→|->|=>)\s*+", r"\n[ \t]*+(?:[-*+] )?", r"(?<=[?\uff1f\u2014-])[*_ ]*+")
_NUMBERED_TOPIC = re.compile(r"(?s)[*_]*+Q\d++[*_]*+ ?[-\u2013\u2014.] ?([^:\n]{1,200}+):[*_]*+ (.*)")


def _recognises(file: SourceFile) -> bool:
    if not (file.was_named or file.name == "spec.md"):
        return False
    # Most specs have no such section, and looking at their headings is much quicker than parsing them.
    return any(term_of(title) is Term.CLARIFICATIONS for title in re.findall(r"(?m)^#++ (.*)", file.text))


def _read(files: list[SourceFile]) -> Iterator[Found]:
    for file in files:
        found = list(_answers_in(file))
        yield from (each for each in found if isinstance(each, ImportProblem))
        yield from _chained([each for each in found if isinstance(each, WrittenDecision)])


def _answers_in(file: SourceFile) -> Iterator[Found]:
    for section in _sessions(file.outline):
        day = re.search(r"\d{4}.*", section.title)
        for line, written in _entries(section):
            if (parts := _question_and_answer(written)) is None:
                yield ImportProblem(
                    file.path, line, "Not imported: it is not of the form `- Q: question → A: answer`."
                )
                continue
            question, answer = (" ".join(balanced(part).split()) for part in parts)
            yield WrittenDecision(
                name=inputs.key_for(f"{file.folder_name} {question}"),  # Two features may ask the same.
                variant=day[0] if day else "undated",
                source="clarifications",
                path=file.path,
                line=line,
                question=question,
                answer=None if is_undecided(answer) else answer,
                status=Status.OPEN if is_undecided(answer) else Status.RESOLVED,
                at=time_in(day[0]) if day else None,
                tags=[file.folder_name],
            )


def _chained(items: list[WrittenDecision]) -> Iterator[WrittenDecision]:
    """A question that is asked again in a later session supersedes its earlier answer."""
    latest: dict[str, WrittenDecision] = {}
    for item in sorted(items, key=lambda each: each.at or datetime.max.replace(tzinfo=UTC)):
        if earlier := latest.get(item.name):
            item.variant = f"{earlier.variant} again" if (earlier.at == item.at) else item.variant
            item.supersedes = [earlier.key]
        latest[item.name] = item
        yield item


def _sessions(outline: Outline) -> list[Section]:
    tops = outline.with_term(Term.CLARIFICATIONS)
    return list(dict.fromkeys(each for top in tops for each in (top, *outline.subsections(top))))


def _entries(section: Section) -> Iterator[tuple[int, str]]:
    """Yield each list item or `Q:` paragraph with its line. A heading that asks a question counts too."""
    body = without_code(section.body)
    if _question_and_answer(whole := f"{section.title}\n{body.strip()}") and "?" in section.title:
        yield section.line, whole
        return
    starts = list(_ENTRY.finditer(body))
    line, at = section.line + 1, 0
    for start, end in zip(starts, [each.start() for each in starts[1:]] + [len(body)], strict=False):
        line, at = line + body.count("\n", at, start.start()), start.start()
        yield line, re.split(r"\n\n(?!\s|[*_]|A\w{0,9}+ ?:)", body[start.end() : end])[0].strip()


def _question_and_answer(written: str) -> tuple[str, str] | None:
    asked = re.match(_LABEL, written)
    if asked and exact_term(asked[1]) is Term.QUESTION:
        rest = written[asked.end() :]
        for before in _BEFORE_ANSWER:
            for label in re.finditer(before + _LABEL, rest):
                if exact_term(label[1]) in (Term.ANSWER, Term.DECISION):
                    return rest[: label.start()].strip("*_ -\u2014\n"), rest[label.end() :]
        question, arrow, answer = rest.partition("→")
        return (question.strip("*_ "), answer) if arrow and "?" in question else None
    numbered = _NUMBERED_TOPIC.match(written)
    return (numbered[1].strip("*_ "), numbered[2]) if numbered else None


READER = Reader("a spec with a Clarifications section", ("spec.md",), _recognises, _read)
