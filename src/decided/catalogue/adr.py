"""Reading architecture decision records: Nygard's and adr-tools', MADR, log4brains, and our own export."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import PurePath

from decided.catalogue import adr_answer, adr_fields, adr_links, exported
from decided.catalogue.adr_links import Link, record_name
from decided.catalogue.markup import TO_MARKDOWN
from decided.catalogue.outline import Outline, Section
from decided.catalogue.reader import Found, Reader, SourceFile
from decided.catalogue.statuses import state_of
from decided.catalogue.vocabulary import Term, exact_term
from decided.catalogue.written import ImportProblem, WrittenDecision, is_undecided, number_in, time_in
from decided.core.model import Status
from decided.core.text import one_line

_NUMBERED_TITLE = (
    r"(?i)^\[?(?:ADR[ #_-]*\d+(?:-\d+)*\]?[\s.:\u2013\u2014-]*|\d+[.:]\s+|\d+\s+[\u2013\u2014-]\s+|0\d+\s+)"
)
_PLACEHOLDER_TITLE = r"\{[^{}]*\}|\[[^\[\]]*\]|<[^<>]*>|(?:NUMBER|N+|X+)\W+TITLE"
_PARTS = {Term.PROPOSAL, Term.CONTEXT, Term.RATIONALE, Term.OPTIONS, Term.CONSEQUENCES}
_STATUSES = {
    Term.PROPOSED: Status.OPEN,  # Not deferred, even if "on hold": the gate would then want a marker.
    Term.ACCEPTED: Status.RESOLVED,
    Term.SUPERSEDED: Status.RESOLVED,
    Term.REJECTED: Status.CANCELED,
    None: Status.OPEN,
}


def _recognises(file: SourceFile) -> bool:
    return file.is_marked_up and (
        file.was_named or file.is_in_a_folder_of_records or not file.is_in_a_mission
    )


def _read(files: list[SourceFile]) -> Iterator[Found]:
    records: list[WrittenDecision] = []
    links: list[Link] = []
    superseded: list[WrittenDecision] = []
    for file in files:
        outline = file.outline
        if isinstance(outline.front_matter.get("decided"), dict):
            yield exported.read(file.path, outline.front_matter["decided"])
            continue
        fields = adr_fields.fields(outline)
        if _is_index_or_template(file, fields):
            continue
        if _is_a_record(file, fields):
            record, problems = _record(file, fields)
            yield from map(record.problem, problems)
            records.append(record)
            links += adr_links.stated_in(record, outline, fields)
            if state_of(fields.get("status", "")) is Term.SUPERSEDED:
                superseded.append(record)
        elif _is_named_as_a_record(file) and any(
            each.title or each.body.strip() for each in outline.sections
        ):
            yield ImportProblem(file.path, 1, "Not imported: an ADR has a status, a context or a decision.")
    adr_links.apply(records, links)
    yield from _cancel_those_without_successor(superseded, records)
    yield from records


def _cancel_those_without_successor(
    superseded: list[WrittenDecision], records: list[WrittenDecision]
) -> Iterator[ImportProblem]:
    accepted = (record for record in records if record.status is Status.RESOLVED)
    with_successor = {key for record in accepted for key in record.supersedes}
    for record in superseded:
        if record.key not in with_successor:
            record.status, record.rationale = Status.CANCELED, f"Superseded. It had decided: {record.answer}"
            cause = "It says that it is superseded, but not by an accepted record here."
            yield record.problem(f"{cause} Imported as canceled.")


def _is_index_or_template(file: SourceFile, fields: dict[str, str]) -> bool:
    """Whether a file is a list of records or a blank form. `0007-email-templates.md` is neither."""
    name = record_name(PurePath(file.path)).lower()
    has_a_subject = number_in(name) and set(re.findall("[a-z]+", re.split(r"\d+", name, maxsplit=1)[1])) - {
        "adr",
        "template",
    }
    says_template = re.search(r"(?<![a-z])templates?(?![a-z])", f"{name} {file.folder_name.lower()}")
    is_blank_form = (says_template and not has_a_subject) or re.fullmatch(
        _PLACEHOLDER_TITLE, _title(file, fields)
    )
    return name in adr_links.INDEX_NAMES or bool(is_blank_form)


def _is_named_as_a_record(file: SourceFile) -> bool:
    name = record_name(PurePath(file.path))
    is_numbered = file.is_in_a_folder_of_records or re.match(r"(?i).*adr|\d{3}", name)
    return file.was_named or bool(is_numbered and number_in(name) is not None)


def _is_a_record(file: SourceFile, fields: dict[str, str]) -> bool:
    """A report or a checklist may have a status too, so the less its name says, the more parts it needs."""
    terms = {section.term for section in file.outline.sections}
    parts = len(terms & _PARTS) + bool(state_of(fields.get("status", "")))
    if _is_named_as_a_record(file):
        return Term.DECISION in terms or parts >= 1
    if re.search(r"(?i)\b(?:checklist|report|tasks|minutes)\W*$", _title(file, fields)):
        return False
    if Term.DECISION in terms:
        return file.is_in_a_folder_of_records or parts >= 1
    return file.is_in_a_folder_of_records and parts >= 2


def _record(file: SourceFile, fields: dict[str, str]) -> tuple[WrittenDecision, list[str]]:
    """The decision in one file, and what a reader should know of how it was read."""
    outline, name, title = file.outline, record_name(PurePath(file.path)), _title(file, fields)
    heading = _title_heading(outline)
    answer, written_status = adr_answer.of(outline, heading), fields.get("status", "")
    usual = Term.PROPOSED if is_undecided(answer.text) and not answer.is_a_guess else Term.ACCEPTED
    state = state_of(written_status) if re.search(r"\w", written_status) else usual
    reasons = outline.with_term(Term.RATIONALE, Term.CONTEXT)
    reason = answer.reason or next(
        filter(None, map(outline.text_of, sorted(reasons, key=lambda each: each.level))), ""
    )
    record = WrittenDecision(
        name=f"adr-{name}",
        path=file.path,
        line=heading.line if heading else 1,
        question=title,
        answer=answer.text or title,
        status=_STATUSES[state],
        at=_date(outline, fields, name),
        rationale=reason or None,
        options=adr_answer.options(outline),
        tags=[tag.strip() for tag in fields.get("tags", "").split(",") if tag.strip()],
        who=one_line(fields.get("deciders", ""), 200) or None,
    )
    if state is Term.REJECTED:
        record.rationale = f"{one_line(written_status, 100)}: {record.answer}\n\n{reason}".strip()
    problems = []
    if state is None:
        problems.append(f"Its status '{one_line(written_status, 40)}' is not known. Imported as open.")
    if fields.get("date") and time_in(fields["date"]) is None:
        problems.append(f"Its date '{one_line(fields['date'], 40)}' is unclear. Write it as YYYY-MM-DD.")
    if answer.is_a_guess:
        taken = "its other sections are" if answer.text else "its title is"
        problems.append(f"No section is named for the decision, so {taken} taken as the answer.")
    return record, problems


def _title_heading(outline: Outline) -> Section | None:
    """The first top-level heading, or else the first of all, unless that names a part such as `Context`."""
    parts_are_top_level = sum(each.level == 1 for each in outline.sections) > 1
    for section in outline.sections[1:]:
        if section.level == 1 and not (parts_are_top_level and exact_term(section.title)):
            return section
        if section.term in (*_PARTS, Term.DECISION, Term.STATUS, Term.SUMMARY):
            break
    return next((each for each in outline.sections[1:2] if not each.term), None)


def _title(file: SourceFile, fields: dict[str, str]) -> str:
    """The heading without its number. If it has none, or a template's, then the Title field or the name."""
    heading = _title_heading(file.outline)
    is_generic = heading is None or re.search(r"decision record(?: template| adr)?$", heading.name)
    named = fields.get("title", "").partition("\n")[0]
    written = (
        named if is_generic or (named and heading and heading.level > 1) else heading.title if heading else ""
    )
    name = record_name(PurePath(file.path))
    from_name = " ".join(re.split(r"[-_ ]+", re.sub(r"(?i)^(?:.*?adr\D*)?[\d_ -]+", "", name) or name))
    return re.sub(_NUMBERED_TITLE, "", written) or from_name[:1].upper() + from_name[1:]


def _date(outline: Outline, fields: dict[str, str], name: str) -> datetime | None:
    """From its date field, else its name, as log4brains has it, else its change log or its status."""
    in_name = re.match(r"\d{8}(?=-)|\d{4}-\d\d-\d\d", name)
    changes = (line for section in outline.with_term(Term.HISTORY) for line in section.body.split("\n"))
    stated = time_in(fields.get("date", "")) or time_in(in_name[0] if in_name else "")
    return stated or min(filter(None, map(time_in, changes)), default=time_in(fields.get("status", "")))


READER = Reader("an ADR or a folder of them", tuple(TO_MARKDOWN), _recognises, _read)
