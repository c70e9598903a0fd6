"""Reading architecture decision records and RFCs: their answers, their statuses and which supersede which."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import PurePath
from typing import NamedTuple

from decided.catalogue import exported
from decided.catalogue.answers import choice_first, rejected_among, with_the_option_named
from decided.catalogue.asides import is_a_placeholder
from decided.catalogue.fields import (
    LINK,
    LONGEST_LINE,
    fields_in,
    fields_of,
    preamble,
    state_of,
    supersessions_in,
    why_not_in_force,
)
from decided.catalogue.locations import RFC_STAGES, TO_MARKDOWN, lasting_path
from decided.catalogue.reader import (
    Found,
    Outline,
    Reader,
    Section,
    SourceFile,
    balanced,
    list_items,
    table_rows,
)
from decided.catalogue.topics import labelled_parts
from decided.catalogue.vocabulary import Term, exact_term, plain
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
_ENDED = (Term.REJECTED, Term.SUPERSEDED)
_CHOSEN = re.compile(
    r"(?is)[*_]*chosen option[*_]*:[*_]*?\s*(.+?)(?:,?\s+[*_]*because\b[*_]*:?\s*(.*)|\.?\n\n(.*)|\.?\Z)"
)
_ENDING = r"\.(?:md|rst|adoc)"
_PATH_FIELDS = r"(?:affect(?:s|ed)|applies ?to|governs|scope|code|related)? ?(?:files?|paths?|globs?)?"
_ABOUT_ITSELF = re.compile(
    r"(?i)\bthis (?:ADR|decision|record) (?:is |was |has been )?(?=(?:part\w+ )?(?:super|replace))"
)
_INDEX_NAMES = ("readme", "index", "_index", "toc", "contents", "summary")


class _Answer(NamedTuple):
    text: str
    reason: str = ""
    is_a_guess: bool = False
    """True if no section is named for the decision, so that the text comes from the unrecognised sections."""


class _Link(NamedTuple):
    record: WrittenDecision
    """The record that states the link."""
    target: str
    """The other record, as a path or a number."""
    target_is_newer: bool
    is_partial: bool


def _recognises(file: SourceFile) -> bool:
    return file.is_marked_up and (
        file.was_named or file.is_in_a_folder_of_records or file.kind == "rfc" or not file.is_among_plans
    )


def _read(files: list[SourceFile]) -> Iterator[Found]:
    records: list[WrittenDecision] = []
    links: list[_Link] = []
    for file in _without_earlier_stages(files):
        outline = file.outline
        if isinstance(outline.front_matter.get("decided"), dict):
            yield exported.read(file.path, outline.front_matter["decided"])
            continue
        fields = fields_of(outline)
        if _is_index_or_template(file, fields):
            continue
        if _is_a_record(file, fields):
            record, problems = _record(file, fields)
            opening = (record.answer or "").partition("\n\n")[0]
            if "YYYY" in fields.get("date", "") and is_a_placeholder(opening):
                continue  # A copy of the template that nobody has filled in.
            yield from map(record.problem, problems)
            records.append(record)
            links += _links_stated_in(record, outline, fields)
        elif _is_named_as_a_record(file) and any(
            each.title or each.body.strip() for each in outline.sections
        ):
            yield ImportProblem(file.path, 1, "Not imported: an ADR has a status, a context or a decision.")
    _apply_links(records, links)
    yield from _cancel_those_without_successor(records)
    yield from records


def _without_earlier_stages(files: list[SourceFile]) -> Iterable[SourceFile]:
    """Of an RFC that is in two folders, such as `proposed` and `accepted`, keep the one that got further."""
    kept: dict[str, SourceFile] = {}
    for file in files:
        path = lasting_path(file.kind or "", file.path)
        kept[path] = max(
            kept.get(path, file),
            file,
            key=lambda it: (state_of(_stage(it)) is not Term.PROPOSED, len(it.text)),
        )
    return kept.values()


def _stage(file: SourceFile) -> str:
    """The status that an RFC has by the folder that it is in, such as `rejected`."""
    is_named_for_one = file.kind == "rfc" and re.fullmatch(RFC_STAGES, file.folder_name)
    return file.folder_name.removesuffix("s").replace("text", "accepted") if is_named_for_one else ""


def _cancel_those_without_successor(records: list[WrittenDecision]) -> Iterator[ImportProblem]:
    standing = (record for record in records if record.status is not Status.CANCELED)
    with_successor = {key for record in standing for key in record.supersedes}
    for record in records:
        if record.written_status == "superseded" and record.key not in with_successor:
            record.status, record.rationale = Status.CANCELED, f"Superseded. It had decided: {record.answer}"
            cause = "It says that it is superseded, but not by an accepted record here."
            yield record.problem(f"{cause} Imported as canceled.")


def _record_name(path: PurePath) -> str:
    """The file's name without its ending. For an index file in a numbered folder, that folder's name."""
    has_own_folder = path.stem.lower() in _INDEX_NAMES and re.match(
        r"(?i)(?:adr[-_]?)?\d+(?:[-_ ]|$)", path.parent.name
    )
    return path.parent.name if has_own_folder else path.stem


def _is_index_or_template(file: SourceFile, fields: dict[str, str]) -> bool:
    """Whether a file is a list of records or a blank template. `0007-email-templates.md` is neither."""
    name = _record_name(PurePath(file.path)).lower()
    has_a_subject = number_in(name) and set(re.findall("[a-z]+", re.split(r"\d+", name, maxsplit=1)[1])) - {
        "adr",
        "template",
    }
    says_template = re.search(r"(?<![a-z])templates?(?![a-z])", f"{name} {file.folder_name.lower()}")
    is_blank_form = (says_template and not has_a_subject) or re.fullmatch(
        _PLACEHOLDER_TITLE, _title(file, fields)
    )
    return name in _INDEX_NAMES or bool(is_blank_form)


def _is_named_as_a_record(file: SourceFile) -> bool:
    name = _record_name(PurePath(file.path))
    is_numbered = file.is_in_a_folder_of_records or file.kind == "rfc" or re.match(r"(?i).*adr|\d{3}", name)
    return file.was_named or bool(is_numbered and number_in(name) is not None)


def _is_a_record(file: SourceFile, fields: dict[str, str]) -> bool:
    """Whether a file is an ADR. Reports have a status too, so a file not named as an ADR needs more parts."""
    terms = {section.term for section in file.outline.sections}
    parts = len(terms & _PARTS) + bool(state_of(fields.get("status", "")))
    if file.kind == "rfc" and not file.was_named:
        parts += Term.SUMMARY in terms
        return Term.DECISION in terms or parts >= (1 if _is_named_as_a_record(file) else 2)
    if file.is_in_a_folder_of_records and (text := _text_without_sections(file.outline)):
        is_about_records = re.search(r"(?i)\b(?:ADRs?|decisions|folder|directory)\b", text)
        if _is_named_as_a_record(file) or not (is_about_records or "\n\n" in text):
            return True
    if _is_named_as_a_record(file):
        return Term.DECISION in terms or parts >= 1
    if re.search(r"(?i)\b(?:checklist|report|tasks|minutes)\W*$", _title(file, fields)):
        return False
    if Term.DECISION in terms:
        return file.is_in_a_folder_of_records or parts >= 1
    return file.is_in_a_folder_of_records and parts >= 2


def _record(file: SourceFile, fields: dict[str, str]) -> tuple[WrittenDecision, list[str]]:
    """Return the decision in one file, and warnings about how it was read."""
    outline, name, title = file.outline, _record_name(PurePath(file.path)), _title(file, fields)
    heading = _title_heading(outline)
    answer = _answer(outline, heading, is_an_rfc=file.kind == "rfc")
    written_status = fields.get("status", "")
    if (stage := _stage(file)) and file.folder_name != "text":
        # Moving an RFC is what accepts or rejects it. Its own status is often left behind.
        written_status = written_status if state_of(written_status) in _ENDED else stage
    usual = Term.PROPOSED if is_undecided(answer.text) and not answer.is_a_guess else Term.ACCEPTED
    state = state_of(written_status) if re.search(r"\w", written_status) else usual
    reasons = outline.with_term(Term.RATIONALE, Term.CONTEXT)
    reason = answer.reason or next(
        filter(None, map(outline.text_of, sorted(reasons, key=lambda each: each.level))), ""
    )
    options = _options(outline)
    record = WrittenDecision(
        name=f"adr-{name}",
        source="rfc" if file.kind == "rfc" else "adr",
        number=_number(name),
        path=file.path,
        line=heading.line if heading else 1,
        question=title,
        answer=answer.text or title,
        status=_STATUSES[state],
        written_status=why_not_in_force(state, written_status) if written_status else None,
        at=_date(outline, fields, name),
        rationale=_without_link_targets(reason) or None,
        options=options if answer.text in options else rejected_among(options, answer.text),
        files=_declared_paths(outline),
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


def _number(name: str) -> str | None:
    """The number in a record's name, as in `0007-queue`, `7b-queue` or `ARCH-001-errors`, but not a date."""
    found = re.match(r"(?i)((?:[a-z]{1,12}[-_ ]?){0,3}?)(\d{1,12})((?:\.\d+)*[a-z]?)(?![^-_ ])", name)
    if not found or re.match(r"(?:19|20)\d\d-?[01]\d-?[0-3]\d", name[found.start(2) :]) or not int(found[2]):
        return None
    series = [
        word for word in re.findall("[A-Z]+", found[1].upper()) if word not in ("ADR", "RFC", "DECISION")
    ]
    is_a_series = not series or found[1].isupper() or "adr" in found[1].lower() or found[2].startswith("0")
    return "-".join([*series, f"{int(found[2])}{found[3].lower()}"]) if is_a_series else None


def _declared_paths(outline: Outline) -> list[str]:
    """The paths and globs in front matter: strings as archgate has them, or maps as adrkit has."""
    paths = []
    for name, value in outline.front_matter.items():
        if plain(name) not in ("", "related", "code") and re.fullmatch(_PATH_FIELDS, plain(name)):
            # A field such as `affects` may also name teams or services.
            names_only_paths = re.search("file|path|glob", name)
            listed = re.split(r",(?![^{}]{0,200}\})", value.strip("[]")) if isinstance(value, str) else value
            for each in listed if isinstance(listed, list) else ():
                is_typed = isinstance(each, dict) and each.get("type", "path") == "path"
                path = (each.get("pattern") or each.get("path")) if is_typed else each
                if isinstance(path, str) and (
                    names_only_paths or is_typed or re.search(r"[/*]|\w\.\w", path)
                ):
                    path = path.strip("\"'` ")
                    is_left_out = path.startswith("!") or (
                        is_typed and str(each.get("negate")).lower() == "true"
                    )
                    if path := path.removeprefix("!").removeprefix("./").lstrip("/"):
                        paths.append(f"!{path}" if is_left_out else path)
    return [path for path in dict.fromkeys(paths) if "://" not in path]


def _text_without_sections(outline: Outline) -> str:
    """The text below a record's title, less its fields. Empty if a later section may hold the decision."""
    remarks = (Term.OPTIONS, Term.CONSEQUENCES, Term.LINKS, Term.STATUS)
    if len(outline.sections) < 2 or any(each.term not in remarks for each in outline.sections[2:]):
        return ""
    fields = {"status", "date", "deciders", "tags", "author", "supersedes", "superseded by"}
    lines = outline.sections[1].body.split("\n")
    return "\n".join(line for line in lines if fields.isdisjoint(fields_in(line))).strip()


def _without_link_targets(text: str) -> str:
    """Remove lines such as `[summary]: #summary`, which Rust's RFC template has in each section."""
    return re.sub(r"(?m)^\[[^\[\]\n]++\]: #\S*+$", "", text).strip()


def _title_heading(outline: Outline) -> Section | None:
    """Find the title: the first top-level heading, or else the very first, unless that is like `Context`."""
    parts_are_top_level = sum(each.level == 1 for each in outline.sections) > 1
    for section in outline.sections[1:]:
        if section.level == 1 and not (parts_are_top_level and exact_term(section.title)):
            return section
        if section.term in (*_PARTS, Term.DECISION, Term.STATUS, Term.SUMMARY):
            break
    return next((each for each in outline.sections[1:2] if not each.term), None)


def _title(file: SourceFile, fields: dict[str, str]) -> str:
    """Return the title heading without its number. Fall back on the Title field, then on the file's name."""
    heading = _title_heading(file.outline)
    is_generic = heading is None or re.search(r"decision record(?: template| adr)?$", heading.name)
    named = fields.get("title", "").partition("\n")[0]
    written = (
        named if is_generic or (named and heading and heading.level > 1) else heading.title if heading else ""
    )
    name = _record_name(PurePath(file.path))
    from_name = " ".join(re.split(r"[-_ ]+", re.sub(r"(?i)^(?:.*?adr\D*)?[\d_ -]+", "", name) or name))
    written = re.sub(r"(?i)^(?:(?:architectur(?:e|al) )?decision record|ADR): ", "", written)
    return re.sub(_NUMBERED_TITLE, "", written) or from_name[:1].upper() + from_name[1:]


def _date(outline: Outline, fields: dict[str, str], name: str) -> datetime | None:
    """Take the date from its field, else the file name (as in log4brains), else the change log or status."""
    in_name = re.match(r"\d{8}(?=-)|\d{4}-\d\d-\d\d", name)
    changes = (line for section in outline.with_term(Term.HISTORY) for line in section.body.split("\n"))
    stated = time_in(fields.get("date", "")) or time_in(in_name[0] if in_name else "")
    return stated or min(filter(None, map(time_in, changes)), default=time_in(fields.get("status", "")))


def _answer(outline: Outline, title: Section | None, *, is_an_rfc: bool) -> _Answer:
    """Take the answer from a section named for the decision, or else for a proposal, or else a summary."""
    fallbacks = (Term.SUMMARY, Term.PROPOSAL) if is_an_rfc else (Term.PROPOSAL, Term.SUMMARY)
    for term in (Term.DECISION, *fallbacks):
        sections = [
            each for each in outline.with_term(term) if each is not title and _section_text(outline, each)
        ]
        if sections := _outermost(sections):
            is_only_a_link = all(
                "://" in word for word in re.findall(r"\w\S*", _section_text(outline, sections[0]))
            )
            if term is Term.SUMMARY or is_only_a_link:
                sections += _outermost(outline.with_term(Term.DESIGN))
            whole = "\n\n".join(_section_text(outline, each) for each in sections)
            whole = choice_first(_without_link_targets(whole))
            answer = _chosen_option(sections[0].body.strip()) or _chosen_option(whole) or _Answer(whole)
            names = [*_options(outline), *(section.title for section in outline.sections)]
            has_all = any("altern" not in each.name for each in outline.with_term(Term.OPTIONS)[:1])
            numbered = [each for each in _options(outline) if has_all or each[:1].isdigit()]
            return answer._replace(text=with_the_option_named(answer.text, names, numbered))
    if text := _text_without_sections(outline):
        parts = {part.term: part.text for part in labelled_parts(text, is_research=False)}
        reason = parts.get(Term.RATIONALE) or parts.get(Term.CONTEXT, "")
        return _Answer(parts[Term.DECISION], reason) if parts.get(Term.DECISION) else _Answer(text)
    others = [each for each in outline.sections[1:] if each is not title and each.term in (None, Term.DESIGN)]
    unclaimed = (f"{each.title}\n\n{outline.text_of(each)}" for each in _outermost(others))
    return _Answer("\n\n".join(unclaimed), is_a_guess=True)


def _options(outline: Outline) -> list[str]:
    """Take the options from the options section: its list, its table's first column, or its subheadings."""
    for section in outline.with_term(Term.OPTIONS)[:1]:
        listed = [text.partition("\n")[0] for _, text in list_items(section.body)]
        headed = [each.title for each in outline.subsections(section) if each.level == section.level + 1]
        return listed or [row[0] for row in table_rows(section.body)[1:]] or headed
    return []


def _outermost(sections: list[Section]) -> list[Section]:
    """Keep the sections at the highest level. Among them, prefer a plain `Decision` to `Decision: topic`."""
    level = min((each.level for each in sections), default=0)
    top = [each for each in sections if each.level == level]
    same_term = len({each.term for each in top}) == 1
    return [each for each in top if same_term and exact_term(each.title)] or top


def _section_text(outline: Outline, section: Section) -> str:
    """Return a section's text, with any answer that its heading holds, as in `Decision: Use SQLite`."""
    stated = "" if exact_term(section.title) else section.title.partition(":")[2].strip()
    return f"{stated}\n\n{outline.text_of(section)}".strip()


def _chosen_option(text: str) -> _Answer | None:
    """MADR's `Chosen option: "X", because Y`, as an answer and a reason."""
    if (chosen := _CHOSEN.match(text)) is None:
        return None
    return _Answer(_unwrapped(chosen[1]), (chosen[2] or chosen[3] or "").strip())


def _unwrapped(option: str) -> str:
    """Strip the emphasis and quotes that surround the whole option, and any unpaired `**`."""
    option = balanced(option)
    while wrapped := re.fullmatch(
        r'(\*\*|__|[*_"])((?:(?!\1).)+)\1\.?|\u201c([^\u201d]+)\u201d', option, re.S
    ):
        option = (wrapped[2] or wrapped[3]).strip()
    return option


def _links_stated_in(record: WrittenDecision, outline: Outline, fields: dict[str, str]) -> Iterator[_Link]:
    for line in _lines_that_may_link(outline, fields):
        for link in supersessions_in(line):
            for target in _link_targets(link.targets):
                yield _Link(record, target, link.target_is_newer, link.is_partial)


def _apply_links(records: list[WrittenDecision], links: list[_Link]) -> None:
    """Add each link to the `supersedes` of its newer record, unless either record calls it partial."""
    by_path = {posixpath.normpath(record.path): record for record in records}
    by_name: dict[tuple[PurePath | None, str | int | None], WrittenDecision] = {}
    for record in records:
        name = _record_name(PurePath(record.path)).lower()
        for key in (name, number_in(name)):
            by_name.setdefault((PurePath(record.path).parent, key), record)
            by_name.setdefault((None, key), record)
    whole: list[tuple[WrittenDecision, WrittenDecision]] = []
    partial: set[tuple[str, str]] = set()
    # A record's own "supersedes" lines go first, since its first link sets its place in a chain.
    for record, target, target_is_newer, is_partial in sorted(links, key=lambda link: link.target_is_newer):
        folder, name = PurePath(record.path).parent, _record_name(PurePath(target))
        places = [(where, key) for key in (name.lower(), number_in(name) or "") for where in (folder, None)]
        other = by_path.get(posixpath.normpath(f"{folder.as_posix()}/{target}"))
        other = other or next((by_name[place] for place in places if place in by_name), None)
        if other is None and not target_is_newer and not is_partial:
            record.supersedes.append(f"adr-{name}")  # An earlier import may have brought it in.
        elif other is not None and other is not record:
            newer, older = (other, record) if target_is_newer else (record, other)
            if is_partial:
                partial.add((newer.path, older.path))
                older.written_status = None if older.written_status == "superseded" else older.written_status
            else:
                whole.append((newer, older))
    for newer, older in whole:
        if (newer.path, older.path) not in partial:
            newer.supersedes += [] if older.key in newer.supersedes else [older.key]
            if newer.status is Status.RESOLVED and older.status is Status.RESOLVED:
                older.written_status = "superseded"


def _lines_that_may_link(outline: Outline, fields: dict[str, str]) -> list[str]:
    """Return each line of the status, and other lines that start with a link or say "this decision"."""
    sections = outline.with_term(Term.LINKS, Term.CONTEXT, Term.DECISION)
    bodies = [*preamble(outline), *(section.body for section in sections)]
    named = [f"{name} {' '.join(value.split())}" for name, value in fields.items()]
    lines = [
        line
        for line in (*named, *_joined_lines(*bodies))
        if LINK.match(re.sub(r"(?i)^[ \t>*+_-]*+(?:part(?:ial)?ly )?", "", line[:LONGEST_LINE]))
    ]
    lines += _joined_lines(fields.get("status", ""))
    for line in _joined_lines(*(section.body for section in outline.sections)):
        if about := _ABOUT_ITSELF.search(line):  # A link's text may hold a full stop, as "1. Title" does.
            lines.append(re.split(r"(?<!\d)\. ", line[about.end() :])[0])
    return lines


def _joined_lines(*texts: str) -> list[str]:
    """Split the texts into lines. A line that ends in a colon or "by" is joined to the list or line below."""
    introduced = r"(?m)(?<=[:y])[*_]*\n++((?:[ \t]*+[-*+] (?:\[|ADR|\d).*\n?)++|(?<=by\n).*)"
    joined = (re.sub(introduced, lambda it: f" {', '.join(it[1].splitlines())}\n", text) for text in texts)
    return [line for text in joined for line in text.split("\n")]


def _link_targets(text: str) -> list[str]:
    """Return the records that a link names, as paths of documents or as numbers."""
    paths = [word for word in re.findall(r"[^\s()\[\]#`'\",]++", text) if re.search(rf"{_ENDING}\.?$", word)]
    rest = re.sub(
        rf"\[[^\]]*\]\([^)]*{_ENDING}[^)]*\)|\S+{_ENDING}\b|\]\([^)]*\)|\d{{4}}-\d\d-\d\d", " ", text
    )
    numbers = re.findall(
        r"(?i)(?:^|ADR[ #_-]*|[,#\[&][\s*-]*|and\s+)(\d+(?:-[a-z][\w-]*)?)", rest.strip(" *-")
    )
    return [path.removesuffix(".") for path in paths] + numbers


READER = Reader("an ADR or a folder of them", tuple(TO_MARKDOWN), _recognises, _read)
