"""Reading architecture decision records: Nygard's and adr-tools', MADR, log4brains, and our own export."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from decided.core.model import Status
from decided.core.text import one_line
from decided.documents import adr_fields, adr_links, exported
from decided.documents.adr_links import Link, record_name
from decided.documents.outline import Outline, list_items
from decided.documents.reader import MARKDOWN_ENDINGS, Found, Reader, SourceFile
from decided.documents.written import ImportProblem, WrittenDecision, number_in, parse_time

_NUMBERED_TITLE = (
    r"(?i)^\[?(?:ADR[ #_-]*\d+\]?[\s.:\u2013\u2014-]*|\d+[.:]\s+|\d+\s+[\u2013\u2014-]\s+|0\d+\s+)"
)
_PLACEHOLDER_TITLE = r"\{[^{}]*\}|\[[^\[\]]*\]|<[^<>]*>|(?:NUMBER|N+|X+)\W+TITLE"
_DECISION = r"decision outcome|(?:the |proposed |final )?decisions?(?: and \w+| made)?|outcome|resolution"
_CONTEXT = "rationale", "context", "context and problem statement", "decision drivers"
_OPTIONS = "considered options", "options", "options considered", "alternatives", "alternatives considered"


def _recognises(file: SourceFile) -> bool:
    if file.is_markdown:
        return not file.is_beside_a_spec
    return bool(number_in(PurePath(file.path).stem))


def _read(files: list[SourceFile]) -> Iterator[Found]:
    records: list[WrittenDecision] = []
    links: list[Link] = []
    superseded: list[WrittenDecision] = []
    for file in files:
        outline = Outline(file.text)
        if not file.is_markdown:
            yield ImportProblem(file.path, 1, "Not imported: only records in Markdown can be read.")
        elif isinstance(outline.front_matter.get("decided"), dict):
            yield exported.read(file.path, outline.front_matter["decided"])
        elif not _is_index_or_template(PurePath(file.path)):
            fields = adr_fields.fields(outline)
            record, problems = _record(file.path, outline, fields)
            yield from problems
            if record:
                records.append(record)
                links += adr_links.stated_in(record, outline, fields)
                if adr_fields.says_superseded(fields.get("status", "")):
                    superseded.append(record)
    adr_links.apply(records, links)
    yield from _cancel_those_without_successor(superseded, records)
    yield from records


def _cancel_those_without_successor(
    superseded: list[WrittenDecision], records: list[WrittenDecision]
) -> Iterator[ImportProblem]:
    with_successor = {key for record in records for key in record.supersedes}
    for record in superseded:
        if record.key not in with_successor:
            record.status, record.rationale = Status.CANCELED, f"Superseded. It had decided: {record.answer}"
            yield record.problem(
                "It says that it is superseded, but not by a record here. Imported as canceled."
            )


def _is_index_or_template(path: PurePath) -> bool:
    """Whether a file is a list of records or a blank form. `0007-email-templates.md` is neither."""
    stem = record_name(path).lower()
    words = re.findall("[a-z]+", f"{stem} {path.parent.name.lower()}")
    about_templates = number_in(stem) and len(set(re.findall("[a-z]+", stem)) - {"adr", "template"}) > 0
    return stem in adr_links.INDEX_NAMES or (
        not {"template", "templates"}.isdisjoint(words) and not about_templates
    )


def _record(
    path: str, outline: Outline, fields: dict[str, str]
) -> tuple[WrittenDecision | None, list[ImportProblem]]:
    """The decision in one file, if it holds one, and what was wrong with it."""
    heading = next((section for section in outline.sections if section.level == 1), None)
    title = _title(heading.title if heading else "", heading.name if heading else "", fields)
    if re.fullmatch(_PLACEHOLDER_TITLE, title):
        return None, []
    decided = [section.name for section in outline.sections[1:] if re.fullmatch(_DECISION, section.name)][:1]
    if not title or not (decided or "status" in fields or outline.under(*_CONTEXT)):
        needs = "an ADR has a title, and a status, a context or a decision"
        return None, [ImportProblem(path, 1, f"Not imported: {needs}.")]
    answer, reason = _choice(outline, decided)
    reason, name = reason or outline.text_under(*_CONTEXT), record_name(PurePath(path))
    status = adr_fields.status(fields.get("status", ""))
    day = re.match(r"\d{8}(?=-)|\d{4}-\d\d-\d\d", name)  # log4brains starts names with the date.
    record = WrittenDecision(
        name=f"adr-{name}",
        path=path,
        line=heading.line if heading else 1,
        question=title,
        answer=answer or title,
        status=status or Status.OPEN,
        at=parse_time(fields.get("date") or (day[0] if day else "")),
        rationale=reason or None,
        options=_options(outline),
        tags=[tag.strip() for tag in fields.get("tags", "").split(",") if tag.strip()],
        who=one_line(fields.get("deciders") or fields.get("decision makers") or "", 200) or None,
    )
    if status is Status.CANCELED:
        record.rationale = f"{one_line(fields['status'], 100)}: {record.answer}\n\n{reason}".strip()
    problems = []
    if status is None:
        problems.append(f"Its status '{one_line(fields['status'], 40)}' is not known. Imported as open.")
    if fields.get("date") and record.at is None:
        problems.append(f"Its date '{one_line(fields['date'], 40)}' is unclear. Write it as YYYY-MM-DD.")
    return record, list(map(record.problem, problems))


def _title(heading: str, heading_words: str, fields: dict[str, str]) -> str:
    """The top heading without its number. A heading such as "Decision Record" gives way to a Title field."""
    is_generic = not heading or "decision record" in heading_words[-16:]
    title = fields.get("title", "") if is_generic else heading
    return re.sub(_NUMBERED_TITLE, "", title.partition("\n")[0] or heading)


def _choice(outline: Outline, names: list[str]) -> tuple[str, str]:
    """MADR's `Chosen option: "X", because Y` as an answer and a reason. Other text is all answer."""
    own = "".join(section.body.strip() for section in outline.under(*names)[:1])
    chosen = re.match(
        r"(?is)[*_]*chosen option[*_]*:[*_]*\s*(.+?)(?:,?\s+because\b:?\s*(.*)|\.?\n\n(.*)|\.?\Z)", own
    )
    if chosen is None:
        return outline.text_under(*names), ""
    return chosen[1].strip("* ").strip('"\u201c\u201d'), (chosen[2] or chosen[3] or "").strip()


def _options(outline: Outline) -> list[str]:
    """A list, a table's first column, or the headings below."""
    if not (sections := outline.under(*_OPTIONS)):
        return []
    first, *deeper = sections
    listed = [text.partition("\n")[0] for _, text in list_items(first.body)]
    headed = [section.title for section in deeper if section.level == first.level + 1]
    return listed or [row[0] for row in adr_fields.table_rows(first.body)[1:]] or headed


READER = Reader("an ADR or a folder of them", (*MARKDOWN_ENDINGS, ".adoc", ".rst"), _recognises, _read)
