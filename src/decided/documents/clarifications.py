"""Reading the Clarifications section of a GitHub Spec Kit spec."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime

from decided.core import inputs
from decided.core.model import Status
from decided.documents.outline import Outline, Section
from decided.documents.reader import Found, Reader, SourceFile
from decided.documents.written import ImportProblem, WrittenDecision, parse_time

_START = re.compile(r"(?m)^(?:[-*+]|\d++[.)]) ++|^(?=[*_]*+Q\d*+[*_]*+ ?:)")
_Q, _A = (rf"[*_]*+{letter}\d*+[*_]*+ ?:[*_]*+" for letter in "QA")
_BETWEEN = (rf"(?:→|->|=>)\s*+{_A}", rf"\n[ \t]*+(?:[-*+] )?{_A}", rf"(?<=[?\u2014-])[*_ ]++{_A}")


def _recognises(file: SourceFile) -> bool:
    if not (file.was_named or file.name == "spec.md"):
        return False
    return any(section.name == "clarifications" for section in Outline(file.text).sections)


def _read(files: list[SourceFile]) -> Iterator[Found]:
    for file in files:
        yield from _read_spec(file.path, file.text, feature=file.folder_name)


def _read_spec(path: str, text: str, feature: str) -> Iterator[Found]:
    """`feature` becomes part of each decision's name, since two features may ask the same question."""
    items = []
    for section in _sessions(Outline(text)):
        day = re.search(r"\d{4}.*", section.title)
        for line, written in _entries(section):
            parts = next(
                (found for form in _BETWEEN if len(found := re.split(form, written, maxsplit=1)) == 2), None
            )
            if parts is None or not (asked := re.match(_Q, parts[0])):
                yield ImportProblem(
                    path, line, "Not imported: it is not of the form `- Q: question → A: answer`."
                )
                continue
            question, answer = (
                " ".join(part.split()) for part in (parts[0][asked.end() :].strip("*_ -\u2014"), parts[1])
            )
            waits = re.match(r"(?i)\W*(?:needs clarification|tbd\W*$|$)", answer)
            items.append(
                WrittenDecision(
                    name=inputs.key_for(f"{feature} {question}"),
                    variant=day[0] if day else "undated",
                    path=path,
                    line=line,
                    question=question,
                    answer=None if waits else answer,
                    status=Status.OPEN if waits else Status.RESOLVED,
                    at=parse_time(day[0]) if day else None,
                    tags=[feature],
                )
            )
    latest: dict[str, WrittenDecision] = {}
    for item in sorted(items, key=lambda each: each.at or datetime.max.replace(tzinfo=UTC)):
        if earlier := latest.get(item.name):  # Asking again in a later session changes the answer.
            item.variant = f"{earlier.variant} again" if (earlier.at == item.at) else item.variant
            item.supersedes = [earlier.key]
        latest[item.name] = item
        yield item


def _sessions(outline: Outline) -> Iterator[Section]:
    level = None
    for section in outline.sections:
        if section.name == "clarifications":
            level = section.level
        elif level is not None and section.level <= level:
            level = None
        if level is not None:
            yield section


def _entries(section: Section) -> Iterator[tuple[int, str]]:
    """Each list item, or paragraph that starts with `Q:`, with its line."""
    starts = list(_START.finditer(section.body))
    line, at = section.line + 1, 0
    for start, end in zip(starts, [each.start() for each in starts[1:]] + [len(section.body)], strict=False):
        line, at = line + section.body.count("\n", at, start.start()), start.start()
        yield line, re.split(r"\n\n(?=[^\sA*_])", section.body[start.end() : end])[0].strip()


READER = Reader("a spec with a Clarifications section", ("spec.md",), _recognises, _read)
